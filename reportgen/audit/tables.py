"""The tables of an audit pack."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from reportgen import phrases
from reportgen.analysis.brief import Brief, time_to_recover
from reportgen.analysis.schedule import gap_text
from reportgen.audit.population import JobCoverage, Member, Population
from reportgen.config import JobSettings
from reportgen.config.settings import Section
from reportgen.model import Export
from reportgen.phrases import counted, listed, number, shortened
from reportgen.render.clock import Clock
from reportgen.render.note_text import plain_text
from reportgen.render.run_lists import day_outcome, shown_verdict, verdict_word
from reportgen.render.tables import TONES, Column, Row, Table, status_word, table_of

_FLOW = ("read", "written", "rejected")
_FILES = {"files_succeeded": "Delivered", "files_failed": "Failed", "files_duplicate": "Duplicates", "bytes": "Bytes"}
_NOT_THRESHOLDS = {"display_name", "owner", "group"}


def inputs_table(exports: Sequence[Export], clock: Clock) -> Table:
    def note(export: Export) -> str:
        problems = [f"Not read: {shortened(problem.message, 300)}" for problem in export.problems[:5]]
        more = [f"… and {len(export.problems) - 5:,} more problems."] if len(export.problems) > 5 else []
        return "\n".join([f"SHA-256 {export.sha256}", *problems, *more])

    columns = [
        Column("Export", "name"),
        Column("Bytes", "number"),
        Column("Records", "number"),
        Column("First time", "number"),
        Column("Last time", "number"),
    ]
    rows = [
        Row(
            (listed(e.names), number(e.size), number(e.records), clock.second(e.first), clock.second(e.last)),
            note=note(e),
        )
        for e in exports
    ]
    return Table(columns, rows)


def thresholds_table(coverage: Sequence[JobCoverage]) -> Table:
    def described(settings: JobSettings) -> str:
        def text(value: object) -> str:
            if isinstance(value, tuple):
                return ", ".join(map(text, value))
            if isinstance(value, Section):
                return " ".join(f"{name} {text(part)}" for name, part in vars(value).items() if part)
            return phrases.duration(value.total_seconds()) if isinstance(value, timedelta) else str(value)

        return "; ".join(
            f"{name.replace('_', ' ')}: {text(value)}"
            for name, value in sorted(settings.given().items())
            if name not in _NOT_THRESHOLDS
        )

    rows = [Row((job.profile.title, text)) for job in coverage if (text := described(job.profile.settings))]
    return Table([Column("Job", "name"), Column("Settings that differ from the defaults")], rows)


def coverage_table(coverage: Sequence[JobCoverage], clock: Clock) -> Table:
    def note(job: JobCoverage) -> str:
        lists = {
            "Missed, due": [clock.minute(lapse.due) for lapse in job.attendance.missed],
            "Late, due": [clock.minute(lapse.due) for lapse in job.attendance.late],
            "Run numbers in no export:": [gap_text(gap) for gap in job.gaps],
        }
        return "\n".join(f"{label} {listed(items, 40)}." for label, items in lists.items() if items)

    def cells(job: JobCoverage) -> tuple[str, ...]:
        settings, attended = job.profile.settings, job.attendance
        watched = settings.is_watched
        counts = (len(attended.missed), len(attended.late)) if watched else (None, None)
        missing = sum(gap.last - gap.first + 1 for gap in job.gaps) if job.numbered else None
        return (
            job.profile.title + (" (tests)" if job.only_tests else ""),
            *map(
                number, (attended.expected if settings.schedule else None, job.runs, *counts, job.unfinished, missing)
            ),
        )

    labels = ("Expected", "Found", "Missed", "Late", "Still running", "Numbers missing")
    return Table(
        [Column("Job", "name"), *(Column(label, "number") for label in labels)],
        [Row(cells(job), note=note(job)) for job in coverage],
    )


def _sum(members: Sequence[Member], key: str) -> str:
    """A total that lacks a figure, or has one of more than the period, is starred, and one with none is N/A."""
    values = [member.data["counts"].get(key) for member in members]
    known = [value for value in values if value is not None]
    lacking = any(
        key in m.data["partial_counts"] or m.reaches_outside or (value is None and m.brief.real)
        for m, value in zip(members, values, strict=True)
    )
    return number(sum(known)) + ("*" if lacking else "") if known else phrases.NOT_AVAILABLE


def _differences(members: Sequence[Member]) -> tuple[str, str]:
    """Explained and unexplained. Their sum is read less written and rejected, where all three are known."""
    measured = [(difference, member.unexplained) for member in members if (difference := member.difference) is not None]
    if not measured:
        return phrases.NOT_AVAILABLE, phrases.NOT_AVAILABLE
    return _signed(sum(whole - unexplained for whole, unexplained in measured)), _signed(
        sum(unexplained for _, unexplained in measured)
    )


def _signed(value: int) -> str:
    return number(value).replace("-", "−")


def control_totals(members: Sequence[Member]) -> list[tuple[str, Table]]:
    """A table for each thing counted, since rows, events and files are never added together."""
    by_noun: dict[str, dict[str, list[Member]]] = {}
    for member in members:
        if any(key in member.data["counts"] for key in (*_FLOW, *_FILES)) or member.measure == "row":
            by_noun.setdefault(member.measure, {}).setdefault(
                member.profile.title + (" (tests)" if member.brief.test else ""), []
            ).append(member)
    tables = []
    for noun, jobs in sorted(by_noun.items(), reverse=True):
        everything = [member for own in jobs.values() for member in own]
        groups = [*sorted(jobs.items(), key=lambda job: job[0].casefold()), ("Total", everything)]
        if tests := [member for member in everything if member.brief.test]:
            groups.append(("Of which designers' tests", tests))
        labels = (
            list(_FILES.values())
            if noun == "file"
            else ["Read", "Written", "Rejected", "Explained difference", "Unexplained difference"]
        )
        rows = [
            Row(
                (
                    title,
                    number(len(own)),
                    *(
                        [_sum(own, key) for key in _FILES]
                        if noun == "file"
                        else [*(_sum(own, key) for key in _FLOW), *_differences(own)]
                    ),
                ),
                strong=own is everything,
            )
            for title, own in groups
        ]
        tables.append(
            (
                f"{noun.capitalize()}s",
                Table([Column("Job", "name"), *(Column(label, "number") for label in ["Runs", *labels])], rows),
            )
        )
    return tables


def exception_register(population: Population, clock: Clock) -> Table:
    numbers = {member.brief.key: at for at, member in enumerate(population.members, start=1)}

    def following(member: Member) -> tuple[str, str]:
        later: Brief | None = member.followed_by
        if later is None:
            return "Open", ""
        named = f"No. {numbers[later.key]}" if later.key in numbers else "After the period"
        when = (
            f"A restart, {clock.minute(later.recovered_at)}"
            if later.key == member.brief.key
            else f"{named}, {clock.minute(later.time)}"
        )
        return when, phrases.duration(time_to_recover(member.exception or member.brief, later))

    def note(member: Member) -> str:
        lines = [f"Error: {shortened(member.error, 500)}"] if member.error else []
        quoting = ("hidden-error",) if member.error else ()
        lines += [
            finding.text
            for finding in member.data["findings"]
            if finding.level != "info" and finding.rule not in quoting
        ]
        if restart := member.brief.restart:
            lines.insert(
                0, f"An earlier export said {restart.status} at {clock.minute(restart.failed)}: {restart.cause}"
            )
        lines = lines or [member.brief.cause]
        if member.profile.settings.owner:
            lines.append(f"Job owner: {member.profile.settings.owner}")
        for each in member.notes:
            facts = [
                f"{label}: {value}"
                for label, value in (("Cause", each.cause), ("Owner", each.owner), ("Ticket", each.ticket))
                if value
            ]
            lines.append(f"A person's note, not checked by reportgen. {'. '.join([*facts, plain_text(each.text)])}")
        return "\n".join(lines)

    columns = [
        Column("No.", "number"),
        Column("Job", "name"),
        Column("Started", "short"),
        Column("Verdict", "status"),
        Column("Recovered by", "short"),
        Column("Time to recover", "number"),
    ]
    rows = [
        Row(
            (
                str(at),
                member.profile.title,
                clock.minute(member.brief.time),
                verdict_word(exception),
                *following(member),
            ),
            TONES[exception.verdict],
            note=note(member),
        )
        for at, member in enumerate(population.members, start=1)
        if (exception := member.exception)
    ]
    return Table(columns, rows)


def open_exceptions(members: Sequence[Member], clock: Clock) -> Table:
    """For page one: a row a job, failures first."""
    jobs: dict[str, list[Brief]] = {}
    for member in members:
        if (exception := member.exception) and member.followed_by is None:
            jobs.setdefault(member.profile.title, []).append(exception)
    worst = {title: max(reversed(own), key=lambda brief: brief.verdict == "failed") for title, own in jobs.items()}
    rows = [
        Row(
            (
                shortened(title, 60),
                verdict_word(brief),
                clock.minute(jobs[title][0].at),
                number(len(jobs[title])),
            ),
            TONES[brief.verdict],
            note=shortened(brief.cause, 125),
        )
        for title, brief in sorted(worst.items(), key=lambda pair: (pair[1].verdict != "failed", -pair[1].time))
    ]
    return Table(
        [Column("Job", "name"), Column("Verdict", "status"), Column("Open since", "short"), Column("Runs", "number")],
        rows,
    )


def population_table(members: Sequence[Member], clock: Clock) -> Table:
    def counts(key: str) -> list[str]:
        return [
            number(m.data["counts"][key]) + ("*" if key in m.data["partial_counts"] or m.reaches_outside else "")
            if key in m.data["counts"]
            else ""
            for m in members
        ]

    differences = [_differences([member]) if member.difference is not None else ("", "") for member in members]
    columns = [
        (Column("No.", "number"), [str(at) for at in range(1, len(members) + 1)]),
        (Column("Job", "name"), [member.profile.title for member in members]),
        (Column("Started", "short"), [clock.second(member.brief.time) for member in members]),
        (Column("Verdict", "status"), [verdict_word(member.brief) for member in members]),
        (Column("Read", "number"), counts("read")),
        (Column("Written", "number"), counts("written")),
        (Column("Rejected", "number"), counts("rejected")),
        (Column("Explained", "number"), [explained for explained, _ in differences]),
        (Column("Unexplained", "number"), [unexplained for _, unexplained in differences]),
    ]

    def note(member: Member) -> str:
        data = member.data
        files = data["counts"].get("files_succeeded")
        facts = [
            f"Run {data['id']}" if data["id"] else "",
            f"vendor says {data['status']}" if data["status"] else f"derived: {status_word('', data['state'])}",
            f"started by {data['started_by']}" if data["started_by"] else "starter not in the export",
            f"continuous: counts are from its start to {clock.minute(member.brief.heard)}"
            if member.reaches_outside
            else "",
            f"{counted(files, 'file')} delivered" if files is not None else "",
        ]
        return " · ".join(filter(None, facts))

    return table_of(
        columns,
        [TONES[shown_verdict(member.brief)] for member in members],
        [0] * len(members),
        list(map(note, members)),
    )


def verdict_counts(members: Sequence[Member]) -> Counter[str]:
    return Counter(day_outcome(member.brief) for member in members)
