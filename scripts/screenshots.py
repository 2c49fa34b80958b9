"""Makes the pictures in docs/images from the samples. It needs what `make test` installs."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_exports"
# Each picture's page, width, height and colour scheme.
SCREENS = {
    "overview": ("index.html", 1280, 1400, "light"),
    "run": ("jobs/erp-*/runs/*.html", 1100, 900, "light"),
    "job": ("jobs/*1b-*/index.html", 1280, 900, "dark"),
    "phone": ("index.html", 390, 900, "dark"),
}


def save(name: str, picture: Image.Image) -> None:
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        ROOT / f"docs/images/{name}.png", optimize=True
    )


def sheet(pdf: Path, pages: list[int], across: int) -> Image.Image:
    def page(number: str) -> Image.Image:
        drawn = subprocess.check_output(["pdftoppm", "-r", "75", "-f", number, "-l", number, pdf])
        return ImageOps.expand(Image.open(io.BytesIO(drawn)), 6, "#c8ccd4")

    pictures = [page(str(number)) for number in pages]
    width, height = pictures[0].size
    whole = Image.new("RGB", (width * across, height * (len(pages) // across)))
    for at, picture in enumerate(pictures):
        whole.paste(picture, (at % across * width, at // across * height))
    return whole


def main(work: Path) -> None:
    def reportgen(*arguments: object) -> None:
        common = [
            "--config",
            SAMPLES / "reportgen.toml",
            "--history",
            work / "history.db",
            "--now",
            "2027-01-02T06:00Z",
        ]
        subprocess.run([sys.executable, "-m", "reportgen", *arguments, *common], cwd=work, check=True)

    reportgen("build", SAMPLES)
    reportgen("audit", "--from", "2026-12-07", "--to", "2027-01-02", "--out", "pack.pdf")
    save("run-pdf", sheet(next(work.glob("site/jobs/carrier-*/runs/*.pdf")), [1, 2], 2))
    last = subprocess.check_output(["pdftotext", work / "pack.pdf", "-"]).count(b"\f")
    save("pack", sheet(work / "pack.pdf", [1, 2, 4, 5, 6, last], 3))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (pattern, width, height, scheme) in SCREENS.items():
            page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=scheme)
            page.clock.set_fixed_time("2027-01-02T06:00:00Z")
            page.goto(next(work.glob(f"site/{pattern}")).as_uri())
            save(name, Image.open(io.BytesIO(page.screenshot())))


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder))
