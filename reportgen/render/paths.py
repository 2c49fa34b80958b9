"""Where each page of a site lives. A path depends only on the job's and the run's identity, so links are stable."""

from datetime import datetime, timedelta
from functools import lru_cache

from reportgen.config import Config
from reportgen.render.clock import Clock
from reportgen.render.files import key_slug

run_name = lru_cache(maxsize=4096)(key_slug)


@lru_cache(maxsize=4096)
def job_folder(job_key: str) -> str:
    return f"jobs/{key_slug(job_key)}"


def run_path(job_key: str, run_key: str, suffix: str = ".html") -> str:
    return f"{job_folder(job_key)}/runs/{run_name(run_key)}{suffix}"


def incident_path(job_key: str, first_run_key: str) -> str:
    return f"{job_folder(job_key)}/incidents/{run_name(first_run_key)}.html"


def oldest_run_page(config: Config, now: datetime) -> float:
    """Runs last heard of before this have no page."""
    if config.site.run_page_days is None:
        return -1
    clock = Clock(config.zone)
    return clock.midnight(clock.local(now).date() - timedelta(days=config.site.run_page_days))
