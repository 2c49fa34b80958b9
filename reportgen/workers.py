"""Spreading work over the cores, and telling the user how far it has got."""

import gc
import math
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from reportgen.errors import OutputError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, and of how much

_MOST_WORKERS = 8
_task: Callable[[Any], Any]


def no_progress(label: str, done: int, total: int) -> None:
    """The `Progress` of a caller that wants none."""


def usable_cores() -> int:
    if sys.platform != "linux":
        return min(os.cpu_count() or 1, _MOST_WORKERS)
    # Pango starts threads of its own, without which a forked copy of this process would hang.
    return 1 if "weasyprint" in sys.modules else min(len(os.sched_getaffinity(0)), _MOST_WORKERS)


def in_batches(items: Sequence[Item], weight: Callable[[Item], int], *, most: int) -> list[list[Item]]:
    """Neighbours together, so that they share a task's setting up, yet in enough batches to keep every core busy."""
    share = min(most, sum(map(weight, items)) / (8 * usable_cores()))
    batches: list[list[Item]] = []
    held = math.inf
    for item in items:
        if held + weight(item) > share:
            batches.append([])
            held = 0
        batches[-1].append(item)
        held += weight(item)
    return batches


def spread(task: Callable[[Item], Result], items: Sequence[Item], *, parallel: bool) -> Iterator[Result]:
    """`map`, over processes if `parallel`. Results come in order, and few wait in memory at once."""
    workers = min(usable_cores(), len(items))
    if not parallel or workers < 2:
        yield from map(task, items)
        return

    import multiprocessing
    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    # A forked worker starts with modules and templates already loaded. Forking is safe only on Linux.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    batch = max(1, min(16, len(items) // (workers * 32)))
    others = multiprocessing.active_children()
    pool = ProcessPoolExecutor(workers, context, _start_worker, (task,))
    waiting: deque[Future[list[Result]]] = deque()
    try:
        for start in range(0, len(items), batch):
            waiting.append(pool.submit(_run_batch, items[start : start + batch]))
            if len(waiting) > workers * 4:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenProcessPool:
        raise OutputError("A worker process died, perhaps for lack of memory. Nothing is lost: run again.") from None
    except BaseException:
        for worker in multiprocessing.active_children():
            if worker not in others:
                worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(task: Callable[[Any], Any]) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.freeze()  # collecting the parent's objects would copy their pages
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """A worker that outlived a killed build would write into the next build's site."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_batch(items: Sequence[Any]) -> list[Any]:
    return [_task(item) for item in items]
