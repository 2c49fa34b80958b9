"""Opening the history that a configuration names."""

from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.config import Config
from reportgen.errors import OutputError, UsageError
from reportgen.history.store import History, open_history
from reportgen.workers import Progress


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"{error.filename or 'The output'} could not be written: {error.strerror}. What was there is intact."
        ) from None


@contextmanager
def stored_history(config: Config, progress: Progress, *, create: bool = False) -> Iterator[History]:
    if not create and not config.history.is_file():
        raise UsageError(
            f"There is no history at {config.history}. Run `reportgen build EXPORT...` first, or pass --history."
        )
    with (
        writing(),
        open_history(
            config.history, lambda: progress(f"Waiting for another reportgen to finish with {config.history}", 0, 0)
        ) as history,
    ):
        yield history
