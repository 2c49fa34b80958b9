import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SAMPLES, write

from reportgen import load_config
from reportgen.cli import main
from reportgen.config import settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]


def test_every_command_shown_has_the_options_shown():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in re.findall(r"\breportgen \w.*", block)]
    assert len(lines) > 10
    for line in lines:
        command, words = main, shlex.split(line.rstrip("\\"), comments=True)[1:]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert {word for word in words if word.startswith("--")} <= {
            name for each in command.params for name in each.opts
        }, line


def test_every_command_and_setting_is_documented():
    assert [name for name in main.commands if f"`{name}" not in (ROOT / "docs/commands.md").read_text()] == []
    text = (ROOT / "docs/configuration.md").read_text()
    sections = (
        settings.ExportRule,
        settings.JobSettings,
        settings.SiteSettings,
        settings.PdfSettings,
        settings.AuditSettings,
    )
    assert [key for section in sections for key in section.model_fields if f"{key}`" not in text] == []
    config = load_config(write("shown.toml", "\n".join(blocks("docs/configuration.md", "toml"))))
    assert config.for_job(("finance_nightly",)).group == "Finance"


def test_the_python_example_prints_what_the_page_says():
    Path("sample_exports").symlink_to(SAMPLES)
    [example], [printed] = blocks("docs/python.md", "python"), blocks("docs/python.md", "text")
    assert subprocess.check_output([sys.executable, write("example.py", example)], text=True) == printed
