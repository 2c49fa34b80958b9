"""The recipes' own shell steps, from a fresh clone each night, against a local git remote."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, entry, files_of, morning, write

RECIPES = ROOT / "recipes"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], str(ROOT / ".tools/bin")])


def github_steps():
    steps = yaml.safe_load((RECIPES / "github-actions.yml").read_text())["jobs"]["nightly"]["steps"]
    return [step["run"] for step in steps if "run" in step and step["name"] != "Install"]


def gitlab_steps():
    jobs = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())
    return [*jobs["pages"]["script"], *jobs["gate"]["script"]]


def jenkins_steps():
    return re.findall(r"^\s*sh '(.*)'$", (RECIPES / "Jenkinsfile").read_text(), re.MULTILINE)


def cron_steps():
    return [(RECIPES / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]]


def git(*arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def night():
    """Runs some steps on the given records, and gives their exit code. The clone is left in data-loads/."""
    git("init", "--bare", "--initial-branch=main", "remote.git")
    git("clone", "remote.git", "seed")
    shutil.copy(RECIPES / "nightly.sh", "seed")
    write("seed/fetch-exports.sh", 'mkdir -p exports && cp "$HOME/vendor.json" exports/')
    for command in (["add", "."], ["commit", "-m", "Set up"], ["push", "origin", "HEAD:main"]):
        git("-C", "seed", *command)

    def run(steps, number, records):
        shutil.rmtree("data-loads", ignore_errors=True)
        git("clone", "--depth=1", Path("remote.git").absolute().as_uri(), "data-loads")
        write("vendor.json", records)
        environment = os.environ | {"PATH": PATH, "HOME": str(Path.cwd()), "REPORTGEN_NOW": morning(number)}
        return subprocess.run(
            ["sh", "-ec", "\n".join(steps)], cwd="data-loads", env=environment, check=False
        ).returncode

    return run


@pytest.mark.parametrize("steps", [github_steps, gitlab_steps, jenkins_steps, cron_steps])
def test_three_nights(night, steps):
    nights = [
        (entry(0), 0, "Passed: The one run is OK", "ok"),
        (entry(1, error="Disk full on pgnode7"), 1, "Failed: 1 new failure", "failed"),
        (entry(2), 0, "Passed: 1 recovered", "ok"),
    ]
    for number, (record, code, headline, standing) in enumerate(nights):
        assert night(steps(), number, [record]) == code
        summary = Path("data-loads/summary/summary.md").read_text()
        assert summary.splitlines()[0].endswith(headline)
        assert ("Disk full on pgnode7" in summary) == (number > 0)
        site = files_of("data-loads/public")
        assert json.loads(site["status.json"])["standing"] == standing
        assert len([name for name in site if re.search(r"/runs/.*html", name)]) == number + 1
        assert not any(b"pgnode7" in content for content in site.values())
    assert git("-C", "remote.git", "rev-list", "--count", "reportgen-history") == "3\n"


def test_an_unreadable_export_is_red_and_still_keeps_history_and_the_site(night):
    assert night(github_steps(), 0, [entry(0), entry(1, startTimeUtc="soon")]) == 3
    assert Path("data-loads/public/index.html").exists()
    assert night(github_steps(), 1, [entry(1)]) == 0


def test_a_damaged_history_is_never_replaced_by_a_shorter_one(night):
    write("seed/history.jsonl.aa", '{"reportgen_history":1}\n{"export":')
    for command in (["add", "."], ["commit", "-m", "Damage"], ["push", "origin", "HEAD:refs/heads/reportgen-history"]):
        git("-C", "seed", *command)
    assert night(github_steps(), 0, [entry(0)]) == 3
    assert git("-C", "remote.git", "log", "-1", "--format=%s", "reportgen-history") == "Damage\n"


def test_actionlint_accepts_the_workflow():
    result = subprocess.run(
        [shutil.which("actionlint", path=PATH), RECIPES / "github-actions.yml"], capture_output=True, check=False
    )
    assert (result.returncode, result.stdout) == (0, b"")
