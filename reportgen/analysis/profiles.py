"""Jobs as people know them: each with its settings, and a title that no other job has."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import count

from reportgen.config import Config, JobSettings
from reportgen.config.settings import is_pattern
from reportgen.config.values import suggestion
from reportgen.history.identity import SEPARATOR
from reportgen.history.store import History, Job
from reportgen.sources.registry import source_named


@dataclass(frozen=True)
class Profile:
    """A job as people know it."""

    job: Job
    settings: JobSettings
    source_title: str
    title: str


def profiles(history: History, config: Config) -> list[Profile]:
    """Every job in history, and each one that the configuration expects and no export has shown."""
    jobs = history.jobs()
    known = {name for job in jobs for name in names_of(job)}
    expected = [name for name, settings in config.job.items() if settings.is_watched and not is_pattern(name)]
    jobs += [Job(SEPARATOR.join(("", "", "name", name)), (name,), (), 0) for name in expected if name not in known]
    settings = [config.for_job(names_of(job)) for job in jobs]
    titles = [own.display_name or job.name for job, own in zip(jobs, settings, strict=True)]
    namesakes: dict[str, list[Job]] = {}
    for title, job in zip(titles, jobs, strict=True):
        namesakes.setdefault(title, []).append(job)
    return [
        Profile(
            job,
            own,
            source_named(job.source, config).title if job.source else "",
            _told_apart(title, job, namesakes[title], config),
        )
        for job, own, title in zip(jobs, settings, titles, strict=True)
    ]


def _told_apart(title: str, job: Job, namesakes: Sequence[Job], config: Config) -> str:
    """Real names collide, so a shared one gets whatever differs: scope, source or the end of the task id."""
    if len(namesakes) == 1:
        return title
    marks = []
    if len({other.scope for other in namesakes}) > 1:
        marks.append(job.scope)
    if len({other.source for other in namesakes}) > 1:
        marks.append(source_named(job.source, config).title)
    if sum((other.scope, other.source) == (job.scope, job.source) for other in namesakes) > 1:
        ids = {other.id for other in namesakes}
        length = next(length for length in count(4) if len({each[-length:] for each in ids}) == len(ids))
        marks.append(f"…{job.id[-length:]}" if job.id else job.name if job.name != title else "")
    mark = ", ".join(filter(None, marks))
    return f"{title} ({mark})" if mark else title


def names_of(job: Job) -> tuple[str, ...]:
    """Each name by which a setting, a note or a filter may mean a job."""
    return (*job.names, f"{job.scope}/{job.name}", job.id)


def unused_settings(found: Sequence[Profile], config: Config) -> list[str]:
    """A misspelt job's section would switch its thresholds off without a word."""
    names = {name for profile in found for name in names_of(profile.job)}
    unused = [key for key in config.job if key not in names and not any(fnmatchcase(name, key) for name in names)]
    return [
        f"The settings for the job '{key}' match no job in history.{suggestion(key, sorted(names))}"
        for key in unused
        if names
    ]
