import os
import shutil
import subprocess

import pytest
from support import ROOT


@pytest.fixture(scope="session")
def verapdf():
    """Gives each file's verdict and flavour, such as "PASS 3a"."""
    path = f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools/bin'}"

    def validate(*files):
        command = [shutil.which("verapdf", path=path), "--format", "text", *files]
        lines = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"PATH": path}, check=False
        ).stdout
        return [f"{line.split()[0]} {line.split()[-1]}" for line in lines.splitlines()]

    return validate
