"""Reports and a history site from the job exports of data-ingestion tools. docs/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.analysis.assessment import Assessment
    from reportgen.api.building import build_site
    from reportgen.api.reading import read_exports
    from reportgen.api.reporting import render_reports
    from reportgen.api.summarising import summarise_runs
    from reportgen.config import Config, ReadOptions, load_config
    from reportgen.errors import ReportgenError
    from reportgen.model import Finding, Problem, Run, Unit
    from reportgen.publish.reports import ReportOptions, RunFilter

__all__ = [
    "Assessment",
    "Config",
    "Finding",
    "Problem",
    "ReadOptions",
    "ReportOptions",
    "ReportgenError",
    "Run",
    "RunFilter",
    "Unit",
    "__version__",
    "build_site",
    "load_config",
    "read_exports",
    "render_reports",
    "summarise_runs",
]

_MODULES = ("errors", "model", "config", "api.reading", "api.summarising", "api.building", "api.reporting")

if not TYPE_CHECKING:

    def __getattr__(name):
        """Names are imported on first use, so that each command loads only what it needs."""
        for module in _MODULES if name in __all__ else ():
            if found := getattr(import_module(f"reportgen.{module}"), name, None):
                return found
        raise AttributeError(f"module 'reportgen' has no attribute '{name}'")
