"""A summary for each destination, within its limits. Export text stays text in all of them."""

import json
import re
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

from reportgen.phrases import counted, shortened
from reportgen.render.clock import Clock
from reportgen.summary.model import HEADINGS, Item, Summary

GITHUB_SUMMARY_BYTES = 2**20
_JUNIT_BYTES = 29 * 10**6
_SLACK_SECTION, _SLACK_HEADER = 3000, 150
_ANNOTATIONS_A_LEVEL = 10
_OUTCOMES = {"passed": "Passed", "tripped": "Failed", "incomplete": "Incomplete", "reported": "Report"}
_SIGNS = {"passed": "✅", "tripped": "❌", "incomplete": "⚠️", "reported": "📋"}


def title(summary: Summary) -> str:
    return f"{_OUTCOMES[summary.outcome]}: {summary.headline}"


def window_text(summary: Summary, clock: Clock) -> str:
    if summary.since is None:
        return f"All runs in the exports given; times in {clock.name}."
    return f"{clock.minute(summary.since)} to {clock.minute(summary.until)}, {clock.name}."


def totals_text(summary: Summary) -> str:
    totals = summary.totals
    words = {
        "ok": "OK",
        "attention": "needing attention",
        "failed": "failed",
        "pending": "in progress",
        "skipped": "skipped",
        "tests": "of a designer's tests",
    }
    verdicts = ", ".join(f"{count:,} {word}" for name, word in words.items() if (count := getattr(totals, name)))
    moved = [
        f" {noun.capitalize()}: "
        + ", ".join(f"{count:,} {key.removeprefix('files_')}" for key, count in counts.items())
        + "."
        for noun, counts in totals.moved.items()
    ]
    runs = f"{counted(totals.runs, 'run')} of {counted(totals.jobs, 'job')}"
    return ": ".join(filter(None, [runs, verdicts])) + "." + "".join(moved)


def left_out_text(summary: Summary) -> str:
    return f"{summary.left_out:,} more left out; the JSON summary has them all." if summary.left_out else ""


def _line(item: Item, quote: Callable[[str], str], link: Callable[[str, str], str]) -> str:
    job = quote(shortened(item.job, 120))
    cause = f": {quote(shortened(item.cause, 240))}" if item.cause else ""
    return f"{link(job, item.link) if item.link else job} ({item.detail or 'no time'}){cause}"


def _blocks(
    summary: Summary, quote: Callable[[str], str], link: Callable[[str, str], str]
) -> Iterator[tuple[str, list[str]]]:
    if summary.problems:
        yield "Could not be read", [quote(shortened(f"{each.file}: {each.message}", 300)) for each in summary.problems]
    for kind, items in summary.sections():
        yield HEADINGS[kind], [_line(item, quote, link) for item in items]


def as_text(summary: Summary, clock: Clock) -> str:
    summary = summary.worst(30)
    lines = [title(summary), summary.gate]
    for heading, entries in _blocks(summary, str, lambda text, url: f"{text} <{url}>"):
        lines += ["", heading, *(f"  - {entry}" for entry in entries)]
    ending = [left_out_text(summary), totals_text(summary), window_text(summary, clock), summary.link]
    return "\n".join([*lines, "", *filter(None, ending)]) + "\n"


def _code(text: str) -> str:
    """Inside a code span, nothing is markup, a link or a mention. The text is on one line already."""
    return "`" + text.replace("`", "'") + "`"


def as_markdown(summary: Summary, clock: Clock, room: int = GITHUB_SUMMARY_BYTES) -> str:
    def render(summary: Summary) -> str:
        parts = [f"## {_SIGNS[summary.outcome]} {title(summary)}", summary.gate]
        for heading, entries in _blocks(summary, _code, lambda text, url: f"[{text}](<{url}>)"):
            parts += [f"**{heading}**", "\n".join(f"- {entry}" for entry in entries)]
        site = f" [Open the site](<{summary.link}>)" if summary.link else ""
        parts += [left_out_text(summary), f"{totals_text(summary)} {window_text(summary, clock)}{site}"]
        return "\n\n".join(filter(None, parts)) + "\n"

    return summary.fitted(render, 200, lambda text: len(text.encode()) <= room)


def as_json(summary: Summary, clock: Clock) -> str:
    return summary.model_dump_json(indent=1) + "\n"


def as_slack(summary: Summary, clock: Clock) -> str:
    def quote(text: str) -> str:
        return _code(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@\u200b"))

    def text_of(text: str) -> dict[str, object]:
        return {"type": "mrkdwn", "text": text, "verbatim": True}  # verbatim: make no links or mentions of bare text

    summary = summary.worst(20)  # with a block each at worst, and their headings, far below Slack's 50
    sections = [summary.gate]
    for heading, entries in _blocks(summary, quote, lambda text, url: f"{text} <{url}|open>"):
        sections.append(f"*{heading}*")
        for entry in entries:
            if len(sections[-1]) + len(entry) + 3 > _SLACK_SECTION:
                sections.append("")
            sections[-1] = f"{sections[-1]}\n• {entry}".lstrip()[:_SLACK_SECTION]
    footer = [
        left_out_text(summary),
        totals_text(summary),
        window_text(summary, clock),
        summary.link and f"<{summary.link}|Open the site>",
    ]
    blocks = [
        {
            "type": "header",
            "text": {
                "type": "plain_text",
                "text": shortened(f"{_SIGNS[summary.outcome]} {title(summary)}", _SLACK_HEADER),
            },
        },
        *({"type": "section", "text": text_of(section)} for section in sections),
        {"type": "context", "elements": [text_of(" ".join(filter(None, footer)))]},
    ]
    return (
        json.dumps({"text": title(summary), "blocks": blocks, "unfurl_links": False}, ensure_ascii=False, indent=1)
        + "\n"
    )


def as_junit(summary: Summary, clock: Clock) -> str:
    """A test case a job. It fails if the job trips the gate, or would but for --fail-on never."""

    def render(kept: Summary) -> str:
        suite = ElementTree.Element("testsuite", name="reportgen", timestamp=f"{kept.until:%Y-%m-%dT%H:%M:%S}")
        names: dict[tuple[str, str], int] = {}

        def case(group: str, name: str, seconds: float | None, result: str = "", text: str = "") -> None:
            # GitLab drops a repeated name, and Jenkins splits the class name at its last dot.
            names[group, name] = turn = names.get((group, name), 0) + 1
            attributes = {
                "classname": f"reportgen.{group.replace('.', '_')}",
                "name": _xml_text(name + (f" ({turn})" if turn > 1 else "")),
            }
            element = ElementTree.SubElement(suite, "testcase", attributes, time=f"{seconds or 0:.3f}")
            if result:
                message = {} if result == "system-out" else {"message": _xml_text(text.partition("\n")[0])}
                ElementTree.SubElement(element, result, message).text = _xml_text(text)

        items: dict[tuple[str, str], list[Item]] = {}
        for item in kept.items:
            items.setdefault((item.source, item.job), []).append(item)
        with_items = {(item.source, item.job) for item in summary.items}
        for job in kept.jobs:
            own = sorted(items.get((job.source, job.job), []), key=lambda item: item.gate is None)
            if kept.left_out and not own and (job.source, job.job) in with_items:
                continue
            text = "\n".join(
                f"{HEADINGS[item.kind]}: {_line(item, str, lambda text, url: f'{text} {url}')}" for item in own
            )
            bad = [item for item in own if item.kind in ("new_failure", "still_failing", "missed")]
            if any(item.gate for item in own) or (
                kept.fail_on == "never" and any(not item.acknowledged for item in bad)
            ):
                result = "failure"
            else:
                result = "skipped" if bad or not job.runs else ("system-out" if text else "")
            case(
                job.source or "expected",
                shortened(job.job, 200),
                job.duration_seconds,
                result,
                text or "No real run in the window.",
            )
        for problem in kept.problems:
            case("input", shortened(problem.file, 200), None, "error", f"Not read: {shortened(problem.message, 500)}")
        if "silence" in kept.tripped or not len(suite):
            case("gate", "runs in the window", None, "failure" if kept.tripped else "skipped", kept.gate)
        if kept.left_out:
            case("gate", "left out", None, "skipped", left_out_text(kept))
        counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
        root = ElementTree.Element("testsuites", suite.attrib)
        root.append(suite)
        ElementTree.indent(root)
        return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"

    return summary.fitted(render, 10**6, lambda text: len(text.encode()) <= _JUNIT_BYTES)


def _xml_text(text: str) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "", text)


def annotations(summary: Summary) -> list[str]:
    """GitHub's workflow commands. It shows ten a level, so the tenth says how many more there are."""
    errors = [("Could not be read", f"{each.file}: {each.message}") for each in summary.problems[:3]]
    if "silence" in summary.tripped:
        errors.append(("Gate", summary.gate))
    warnings: list[tuple[str, str]] = []
    for item in summary.worst(len(summary.items)).items:
        if item.kind != "recovery":
            entry = (
                f"{HEADINGS[item.kind]}: {item.job}",
                f"{item.cause} ({item.detail})" if item.cause else item.detail,
            )
            (errors if item.gate else warnings).append(entry)
    commands = []
    for level, entries in (("error", errors), ("warning", warnings)):
        if len(entries) > _ANNOTATIONS_A_LEVEL:
            shown = _ANNOTATIONS_A_LEVEL - 1
            entries = [*entries[:shown], ("More", f"{len(entries) - shown:,} more left out; see the job summary.")]
        for heading, text in entries:
            name = _escaped(shortened(heading, 150)).replace(":", "%3A").replace(",", "%2C")
            commands.append(f"::{level} title={name}::{_escaped(shortened(text, 800))}")
    return commands


def _escaped(line: str) -> str:
    return line.replace("%", "%25").replace("##[", "## [")


TEXT_FORMATS: dict[str, Callable[[Summary, Clock], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "junit": as_junit,
    "json": as_json,
    "slack": as_slack,
}
