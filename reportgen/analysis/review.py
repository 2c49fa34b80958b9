"""Going through every job's timeline, for commands that read history without building a site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from reportgen.analysis.cache import open_cache, prepare_cache
from reportgen.analysis.profiles import Profile, names_of, profiles
from reportgen.analysis.timeline import Timeline
from reportgen.config import Config
from reportgen.history.store import History, open_for_worker
from reportgen.redact import clean_name
from reportgen.workers import Progress, no_progress, spread

WORTH_WORKERS_RUNS = 300


@dataclass(frozen=True)
class Selection:
    """Patterns for jobs, sources and groups. A job must match one of each kind that is given."""

    jobs: Sequence[str] = ()
    sources: Sequence[str] = ()
    groups: Sequence[str] = ()

    def __call__(self, profile: Profile) -> bool:
        job = profile.job
        asked = [
            (self.jobs, (*names_of(job), profile.title)),
            (self.sources, (job.source, job.source.partition("-")[0])),
            (self.groups, (profile.settings.group,)),
        ]
        return all(
            not patterns
            or any(
                name == clean_name(pattern) or fnmatchcase(name.lower(), pattern.lower())
                for name in names
                if name
                for pattern in patterns
            )
            for patterns, names in asked
        )


def unmatched(selection: Selection, history: History, config: Config) -> list[str]:
    """A notice for each of a selection's patterns that no job has."""
    known = profiles(history, config)
    return [
        f"No job in history matches --{kind.removesuffix('s')} {pattern}."
        for kind, patterns in vars(selection).items()
        for pattern in patterns
        if not any(map(Selection(**{kind: [pattern]}), known))
    ]


@dataclass(frozen=True)
class _Refresher:
    history: Path
    cache: Path
    config: Config

    def __call__(self, profile: Profile) -> None:
        with open_for_worker(self.history) as history, open_cache(self.cache) as cache, cache:
            Timeline(history, cache, profile, self.config).refresh(saving=True).save()


def warm_cache(history: History, config: Config, progress: Progress = no_progress) -> None:
    """Judge, on all cores, the committed runs that the cache lacks."""
    path = prepare_cache(history.path)
    if history.path is None or path is None:
        return
    judge_backlog(backlog(profiles(history, config), path), history.path, path, config, progress)


def backlog(jobs: Sequence[Profile], cache_path: Path) -> list[tuple[Profile, int]]:
    """The jobs that have more runs than the cache has briefs, and how many more."""
    with open_cache(cache_path) as cache:
        known = dict(cache.execute("SELECT job, count(*) FROM briefs GROUP BY job"))
    return [(profile, lacking) for profile in jobs if (lacking := profile.job.size - known.get(profile.job.key, 0)) > 0]


def judge_backlog(
    behind: Sequence[tuple[Profile, int]], history: Path, cache: Path, config: Config, progress: Progress
) -> None:
    jobs, parallel = [profile for profile, _ in behind], sum(runs for _, runs in behind) > WORTH_WORKERS_RUNS
    for done, _ in enumerate(spread(_Refresher(history, cache, config), jobs, parallel=parallel), start=1):
        progress("Judging runs", done, len(jobs))


def timelines(history: History, config: Config, selection: Selection | None = None) -> Iterator[Timeline]:
    """Each job's timeline, up to date. Use each before taking the next: they share a connection."""
    with open_cache(prepare_cache(history.path)) as cache:
        for profile in filter(selection, profiles(history, config)):
            yield Timeline(history, cache, profile, config).refresh()
