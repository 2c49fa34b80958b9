"""Grouping errors by cause: what is left of a message without the values that vary from one failure to the next."""

import re
from functools import lru_cache

from reportgen.history.identity import digest

_READ_CHARACTERS = 1500  # a cause is stated at the start; the rest is SQL or a stack trace
_KEPT_WORDS = 24

# A database's own code names the cause better than the wrappers that each tool puts around it.
_DATABASE_CODE = re.compile(r"\bORA-\d{5}\b|\bSQL\d{4,5}N\b")
_TOOL_CODE = re.compile(r"[A-Z]{2,10}[_-]\d{3,6}|[45]\d\d")
_QUOTED = re.compile(r"""(?<!\w)'([^'\n]{0,300})'|"([^"\n]{0,300})"|`([^`\n]{0,300})`|\[([^\[\]\s]{0,300})\]""")
_SQL = re.compile(r"\[\W*(?:select|insert|update|delete|merge)\b[^\]]*\]?", re.IGNORECASE)
_NAMED = re.compile(
    r"\b(?:bucket|table|column|host|database|schema|user|model|stream|queue|topic) "
    r"(?!(?:is|was|has|does|not|name)\b)[^\s\[]+",
    re.IGNORECASE,
)
_FILLER = frozenset({"the", "a", "an", "task", "mapping", "job", "error", "s"})


@lru_cache(maxsize=4096)
def _signature(message: str) -> str:
    if code := _DATABASE_CODE.search(message):
        return code[0]
    text = _SQL.sub(" ", message)
    values = {value.lower() for groups in _QUOTED.findall(text) for value in groups}
    words: list[str] = []
    for word in re.findall(r"[^\s\[\](){}<>,;:!=]+", _NAMED.sub(" ", _QUOTED.sub(" ", text))):
        word = word.strip(".'\"")
        is_http_status = bool(words) and words[-1] in ("http", "status", "code")
        if _TOOL_CODE.fullmatch(word) and (is_http_status or not word.isdigit()):
            words.append(word)
        elif word.isalpha() and word.lower() not in values and word.lower() not in _FILLER:
            words.append(word.lower() if word.lower() == "status" else word.lower().removesuffix("s"))
    return " ".join(list(dict.fromkeys(words))[:_KEPT_WORDS]) or message[:80]


def cause_id(message: str) -> str:
    """The same for messages that differ only in numbers, ids, paths and quoted values."""
    return f"{digest(_signature(message[:_READ_CHARACTERS])):016x}"[:10]
