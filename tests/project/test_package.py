import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import NOW, ROOT, SAMPLES, entry, only, write


def test_the_built_wheel_does_the_main_job_from_another_folder():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path("dist").absolute()], cwd=ROOT, check=True
    )
    wheel = only("dist/*.whl")
    assert "reportgen/py.typed" in zipfile.ZipFile(wheel).namelist()
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", "installed", wheel],
        check=True,
    )
    environment = os.environ | {"PYTHONPATH": str(Path("installed").absolute())}
    where = [sys.executable, "-c", "from reportgen.render.templates import BUILT_IN; print(BUILT_IN)"]
    assert subprocess.check_output(where, env=environment, text=True).startswith(environment["PYTHONPATH"])
    said = subprocess.check_output(
        ["installed/bin/reportgen", "build", SAMPLES / "hevo", "--now", NOW], env=environment, text=True
    )
    assert said.splitlines()[-1] == "Open site/index.html"
    assert len(list(Path("site").rglob("*.pdf"))) == 2


@pytest.mark.parametrize("command", [["inspect"], ["summary"], ["build", "--pdf", "none"]])
def test_commands_that_make_no_pdf_do_not_import_weasyprint(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "reportgen", *command, write("log.json", [entry(0)])]
    imported = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "pydantic" in imported
    assert "weasyprint" not in imported
