import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from support import NOW, SAMPLES

from reportgen.cli import main

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPORTGEN_NOW", NOW)
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def cli():
    """Runs a command in this process, and checks its exit code unless that is None."""

    def run(*arguments, exit_code=0, **invoking):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **invoking)
        assert exit_code in (None, result.exit_code), result.output
        return result

    return run


@pytest.fixture(scope="session")
def inspect(cli):
    """What `inspect --json` prints, as data."""
    return lambda *arguments, **more: json.loads(cli("inspect", "--json", *arguments, **more).stdout)


@pytest.fixture(scope="session")
def sample_site(cli, tmp_path_factory) -> Path:
    """The demo site with its PDFs, not to be changed. Its history is beside it."""
    folder = tmp_path_factory.mktemp("sample")
    places = ["--out", folder / "site", "--history", folder / "history.db"]
    cli("build", SAMPLES, "--config", SAMPLES / "reportgen.toml", "--now", NOW, *places)
    return folder / "site"
