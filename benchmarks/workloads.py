"""Seeded, invented workloads: the same runs as exports for reportgen and as input for each peer."""

import csv
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

LAST_NIGHT = datetime(2026, 11, 3, tzinfo=UTC)
EVENT_COLUMNS = ["Name", "File size", "Status", "Transfer Type", "Start time", "Duration", "Remarks"]
_ERRORS = ("ORA-01653: unable to extend table", "Connection to db-%d timed out", "File /in/part_%d.csv does not exist")


class Step(NamedTuple):
    name: str
    start: datetime
    end: datetime
    rows: int
    error: str


class Run(NamedTuple):
    job: str
    number: int
    steps: list[Step]

    @property
    def error(self):
        return next((step.error for step in self.steps if step.error), "")


def make_run(job: str, number: int, start: datetime, steps: int, seconds: int = 30) -> Run:
    chance = random.Random(f"{job} {start}")
    failing = chance.randrange(steps) if chance.random() < 0.05 else None
    made = []
    for at in range(steps):
        end = start + timedelta(seconds=round(seconds * chance.lognormvariate(0, 0.3)))
        error = chance.choice(_ERRORS).replace("%d", str(chance.randrange(99))) if at == failing else ""
        made.append(Step(f"SALES.TABLE_{at:02}", start, end, round(5000 * chance.lognormvariate(0, 0.3)), error))
        start = end
    return Run(job, number, made)


def night(back: int, jobs: int = 50, steps: int = 20) -> list[Run]:
    day = LAST_NIGHT - timedelta(days=back)
    return [make_run(f"job_{job:04}", 9000 - back, day + timedelta(seconds=job * 7), steps) for job in range(jobs)]


def _text(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}"


def console_rows(runs: list[Run]) -> Iterator[list[object]]:
    """Mass ingestion's pages, one after another: each table has a status, two times and four counts."""
    header = (
        "Ingestion Objects,Status,Start Time,End Time,Source Rows,Source Errors,Target Rows,Target Errors,Error Message"
    )
    for run in runs:
        yield ["Mass Ingestion Specification", run.job]
        yield from (["Start Time", _text(run.steps[0].start)], ["End Time", _text(run.steps[-1].end)])
        yield from (["Status", "Failed" if run.error else "Completed"], [], header.split(","))
        for name, start, end, rows, error in run.steps:
            lost = rows if error else 0
            yield [
                name,
                "Failed" if error else "Completed",
                _text(start),
                _text(end),
                rows,
                0,
                rows - lost,
                lost,
                error,
            ]
        yield []


def write_csv(path: Path, rows) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_nights(folder: Path, nights: range, jobs: int = 50, steps: int = 20) -> Path:
    for back in nights:
        write_csv(folder / f"night_{back:04}.csv", console_rows(night(back, jobs, steps)))
    return folder


def activity_log(runs: list[Run]) -> list[dict[str, object]]:
    def entry(run: Run) -> dict[str, object]:
        rows = sum(step.rows for step in run.steps)
        targets = [{"txName": s.name, "txType": "TARGET", "successRows": s.rows, "failedRows": 0} for s in run.steps]
        common = {"runId": run.number, "state": 3 if run.error else 1, "errorMsg": run.error}
        return common | {
            "id": f"{run.job}-{run.number}",
            "type": "MTT",
            "objectId": f"id-{run.job}",
            "objectName": run.job,
            "startTimeUtc": run.steps[0].start.isoformat(),
            "endTimeUtc": run.steps[-1].end.isoformat(),
            "successSourceRows": rows,
            "failedSourceRows": 0,
            "successTargetRows": rows,
            "failedTargetRows": 0,
            "entries": [common | {"objectName": "", "transformationEntries": targets}],
        }

    return [entry(run) for run in runs]


def write_json(path: Path, data: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))
    return path


def write_allure(folder: Path, runs: list[Run]) -> None:
    def result(name: str, start: datetime, end: datetime, error: str) -> dict[str, object]:
        times = {"start": int(start.timestamp() * 1000), "stop": int(end.timestamp() * 1000)}
        return times | {"name": name, "status": "failed" if error else "passed", "statusDetails": {"message": error}}

    for run in runs:
        name = f"{run.job}-{run.number}"
        steps = [
            result(s.name, s.start, s.end, s.error) | {"parameters": [{"name": "rows", "value": str(s.rows)}]}
            for s in run.steps
        ]
        own = {
            "uuid": name,
            "historyId": name,
            "fullName": name,
            "labels": [{"name": "suite", "value": run.job}],
            "steps": steps,
        }
        write_json(folder / f"{name}-result.json", result(name, run.steps[0].start, run.steps[-1].end, run.error) | own)


def file_events(count: int) -> Iterator[list[object]]:
    chance = random.Random(count)
    for at in range(count):
        failed = chance.random() < 0.01
        start = _text(LAST_NIGHT + timedelta(seconds=at // 20))
        remark = "Access denied for the landing bucket" if failed else ""
        name = f"partner_{at % 97:02}/orders_{at:07}.csv"
        yield [
            name,
            chance.randrange(10**7),
            "Failed" if failed else "Success",
            "S3Upload",
            start,
            chance.randrange(9000),
            remark,
        ]


def file_run(count: int) -> Iterator[list[object]]:
    yield from (["Task Name", "partner_files"], ["Task Type", "File Ingestion and Replication Task"])
    yield from (["Start Time", _text(LAST_NIGHT)], ["State", "Failed"], [], EVENT_COLUMNS)
    yield from file_events(count)


def snapshot(hours: int) -> Iterator[list[object]]:
    """A continuous job's page of 100 tables, so many hours after its start."""
    yield from (["Task Name", "crm"], ["Task Type", "Application Ingestion and Replication Task"])
    yield from (["Load Type", "Incremental Load"], ["Status", "Up and Running"], ["Start Time", "2026-08-01 00:00:00"])
    yield from (["Duration", f"{hours}:00:00"], [], ["Object", "Target Object", "Status", "Inserts", "Updates"])
    yield from ([f"T{at}", f"RAW.T{at}", "Running", hours * at, hours] for at in range(100))


def session_log(commits: int) -> str:
    head = "WRITER_1_*_1> WRT_8167 [2026-11-03 01:00:00.000] "
    block = head + "Commit point\nTarget: T (Instance Name: [T])\n"
    block += "Inserted rows - Requested: %d Applied: %d Rejected: 0 Affected: %d\n"
    opening = head + "Initializing session [s_big] at [Tue Nov 03 01:00:00 2026].\n"
    return (
        opening
        + "".join(block % (at, at, at) for at in range(commits))
        + head
        + "Session run completed successfully.\n"
    )
