"""Vendors' status words, and the states that they stand for."""

from functools import lru_cache

from reportgen.exports.labels import plain
from reportgen.model import State

_WORDS: dict[State, str] = {
    "queued": "Queued, Starting, Deploying, On Hold, In Queue, Not Started, Pending, Initialized",
    "running": "Running, Started, Up and Running, Processing, In Progress, Stopping, Aborting, Canceling, Cancelling",
    "degraded": "Running with Warning, Running with Error, Error on Retry, Suspended, Incomplete",
    "succeeded": "Completed, Success, Succeeded, Deferred, Pass",
    "warning": "Warning, Warn, Finished With Errors, Completed with Failures, Deferred with Failures, "
    "Partial Success, In Doubt",
    "failed": "Failed, Fail, Error, Runtime Error, Quarantined",
    "stopped": "Stopped, Aborted, Canceled, Cancelled, Undeployed, Interrupted",
    "skipped": "Skipped, Duplicate, No-op",
    "unknown": "Unknown, Working",
}
_STATES = {plain(word): state for state, words in _WORDS.items() for word in words.split(",")}


@lru_cache(maxsize=1024)
def state_of(word: str) -> State:
    """A word that is not listed is `unknown`: never success."""
    return _STATES.get(plain(word), "unknown")


def is_listed(word: str) -> bool:
    return plain(word) in _STATES
