"""Small invented exports, and ways of looking at what a command wrote."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_exports"
NOW = "2027-01-02T06:00:00Z"
REPORTGEN = [sys.executable, "-m", "reportgen"]
FIRST_NIGHT = datetime(2026, 11, 1, 2, tzinfo=UTC)


def write(name, content) -> Path:
    """Text, bytes, or anything else as JSON."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def entry(night, job="orders", error="", rows=1000, rejected=0, seconds=60, **more):
    """An activity log entry for the run so many nights after `FIRST_NIGHT`."""
    start = FIRST_NIGHT + timedelta(days=night)
    return {
        "id": f"{job}-{night}",
        "type": "MTT",
        "objectId": f"id-{job}",
        "objectName": job,
        "runId": night + 1,
        "state": 3 if error else 2 if rejected else 1,
        "errorMsg": error,
        "startTimeUtc": start.isoformat(),
        "endTimeUtc": (start + timedelta(seconds=seconds)).isoformat(),
        "successSourceRows": rows,
        "failedSourceRows": 0,
        "successTargetRows": rows - rejected,
        "failedTargetRows": rejected,
    } | more


def morning(night) -> str:
    return (FIRST_NIGHT + timedelta(days=night, hours=4)).isoformat()


def file_run(events, job="partner_files", state="Success") -> str:
    """A file ingestion page, from each event's name, status and remark."""
    rows = "".join(
        f'"{name}",100,{status},S3Upload,2026-11-03 02:00:00,5,"{remark}"\n' for name, status, remark in events
    )
    pairs = f'Task Name,"{job}"\nTask Type,File Ingestion\nStart Time,2026-11-03 02:00:00\nState,{state}\n'
    return f"{pairs}\nName,File size,Status,Transfer Type,Start time,Duration,Remarks\n{rows}"


def files_of(folder) -> dict[str, bytes]:
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def only(pattern) -> Path:
    [path] = Path().glob(pattern)
    return path


class Page(HTMLParser):
    """A page's visible text, and its elements as (tag, attributes)."""

    def __init__(self, path):
        super().__init__()
        self.elements, self._pieces = [], []
        self.feed(Path(path).read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self._pieces.append("" if tag in ("a", "strong") else " ")

    def handle_data(self, data):
        if not self.elements or self.elements[-1][0] != "style":
            self._pieces.append(data)

    @property
    def links(self):
        return [
            value for _, attributes in self.elements for name, value in attributes.items() if name in ("href", "src")
        ]


def pdf_pages(path) -> list[str]:
    text = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, check=True).stdout.decode()
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def attachments(path) -> dict[str, bytes]:
    import pikepdf

    with pikepdf.open(path) as pdf:
        return {name: file.get_file().read_bytes() for name, file in pdf.attachments.items()}
