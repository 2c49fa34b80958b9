"""Timing one command, with its child processes. Linux only: memory is read from /proc."""

import os
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def _tree_megabytes(pid: int) -> float:
    """Proportional set sizes, so that pages which forked workers share are counted once."""
    with suppress(OSError, StopIteration):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        own = int(next(line for line in lines if line.startswith("Pss:")).split()[1]) / 1024
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
        return own + sum(_tree_megabytes(int(child)) for child in children)
    return 0


def once(command: list[object], folder: Path) -> Cost:
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            peak[0] = max(peak[0], _tree_megabytes(process.pid))

    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        done.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"{command} exited with {process.returncode}: {errors.read().decode()[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(peak[0], usage.ru_maxrss / 1024))


def measure(label: str, command: list[object], folder: Path, *, repeats: int = 1, before=lambda: None) -> Cost:
    """Prints a row of a Markdown table, and gives the run with the median wall time."""
    costs = []
    for _ in range(repeats):
        before()
        os.sync()
        costs.append(once(command, folder))
    cost = sorted(costs)[len(costs) // 2]
    print(f"| {label} | {cost.wall:.2f} | {cost.cpu:.2f} | {cost.megabytes:,.0f} |", flush=True)
    return cost
