"""Making an export's text safe to keep: secrets out, control characters out.

Every pattern starts at a literal or a word boundary and none nests its repeats, so time is linear in the text.
"""

import re
import unicodedata
import zlib
from collections import Counter

MASK = "[redacted]"

_SECRET_WORD = (
    r"(?:pass[ _-]?(?:word|wd|phrase|code)|pwd|secret|token|credentials?|signature|session[_-]?id|"
    r"(?:api|access|account|secret|private|shared|auth|client|encryption|master|licen[sc]e|subscription|signing|"
    r"session|storage|app|db|ssh|sas|functions)[ _.-]?key(?:[ _-]?id)?)"
)
_SECRET_NAME = (
    rf"(?:{_SECRET_WORD}|(?<![a-z])(?:pass|psw|pw|sig|sas|auth|jwt))(?:[_-]?(?:value|string|hash|\d{{1,2}}))?"
)
_QUOTED = (
    r"""\\"(?:[^\\]|\\[^"])*+(?:\\")?|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.|'')*+'?|&quot;[^&]*+|\{(?:[^}]|\}\})*+\}?"""
)
# A parser's "unexpected token was '<'" quotes the input, and no secret.
_CLAUSE = rf"(?<!nexpected ){_SECRET_WORD}(?: (?:for|of)(?: \S{{1,60}}){{1,3}}?)? (?:is|was):?[ \t]{{1,8}}+"
# In a sentence, a secret is told from a word by a digit or a symbol, and ends with its clause or its JSON string.
_NO_WORD = r"""(?=(?:[^\s"']|'\w){0,80}?(?:\d|[!#$%&*+@^_]\w))(?:(?!\\?["'][,}\]]|[.,;:)]?(?:\s|$))\S){4,}+"""
_NO_CODE_OR_FILE = r"(?![(\[]|(?-i:[A-Z]{2,10}[-_]?\d{3,6}[A-Z]?\b)|\S{1,80}\.[a-z]{2,4}(?!\w))"
_ASSIGNMENT = re.compile(
    rf"""(?P<name>{_SECRET_NAME}|(?<=[?&])code|(?<=[?&;])key)"""
    rf"""(?P<sign>(?P<closed>\\?["']|&quot;|\])?[ \t]{{0,8}}(?:=>|:=|=|:|%3D)[ \t]{{0,8}})"""
    # Up to a semicolon, a connection string's value may hold spaces.
    rf"""(?P<value>{_QUOTED}|\[[^\]\n]{{1,200}}\]|(?<==)[^\s;=](?:(?![,:.] )[^;=\n]){{0,80}}+(?=;)|"""
    # Otherwise it ends at a space, at the next parameter or JSON key, or with its clause.
    r"""(?:(?!&[\w.-]{1,40}=|,\\?["'][\w.-]{1,40}\\?["']:|[,:] )[^\s;])++)""",
    re.IGNORECASE,
)
_SECRETS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"(?P<keep>-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----).*?(?=-----END|\Z)",
        r"(?P<keep>://[^\s:/]{0,200}:)(?!\d{1,5}[/?;\s])[^\s]{1,400}(?=@[\w\[])",
        r"(?P<keep>://)[\w.~-]{20,400}(?=@)(?![^/\s]{0,200}\.windows\.net)",
        r"(?P<keep>jdbc:oracle:\w{1,10}:[^\s/@:]{1,100}/)\S{1,200}(?=@)",
        r"""(?P<keep>authorization\\?["']?[ \t]{0,8}[:=][ \t]{0,8}\\?["']?"""
        r"""(?:(?:basic|bearer|digest|token|negotiate|ntlm|apikey) )?+)(?!(?:failed|denied|the|user)\b)[^\s"'\\]++""",
        r"(?P<keep>\bbearer )(?=[\w.~+/=-]{0,60}[\d_.-][\w])[\w.~+/=-]{8,}+",
        r"(?P<keep>\bcookie: ?)[\w.-]{1,80}=[^\n\"']++",
        rf"(?P<keep>(?:identified by|\bwith password|\bpassword(?= '| \"\w)) )(?:{_QUOTED})",
        rf"(?P<keep>(?<!\S)--[a-z-]{{0,20}}{_SECRET_NAME} )(?:{_QUOTED}|[^\s-]\S*+)",
        r"(?P<keep>\bcurl [^\n]{0,200}?(?:-u|--user) [^\s:]{1,100}:)\S++",
        rf"(?P<keep><[\w:]{{0,30}}{_SECRET_NAME}>)[^<]++(?=</)",
        rf"""(?P<keep>"(?:name|key)": ?"[\w$. -]{{0,40}}?{_SECRET_NAME}", {{0,40}}"value": ?")(?:[^"\\]|\\.)++""",
        r"(?P<keep>\bsqlplus (?:-\w{1,10} )?[\w$#]{1,100}/)[^\s@]++",
        r"(?P<keep>\w:)[^\s:]{1,200}?(?=@tcp\()",
        r"(?P<keep>\bpassword )\[[^\]\n]{1,200}\]",
        rf"(?P<keep>{_CLAUSE})(?:{_QUOTED}|{_NO_WORD})",
        rf"(?P<keep>\bpass(?:word|phrase) ){_NO_CODE_OR_FILE}{_NO_WORD}",
        r"(?P<keep>hooks\.slack\.com/services/)[\w/]++",
    )
]
_TOKEN = re.compile(
    r"(?<![\w-])(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|gh[pousr]_\w{30,}+|github_pat_\w{30,}+|glpat-[\w-]{20,}+|"
    r"xox[abprs]-[\w-]{10,}+|[sr]k_(?:live|test)_\w{16,}+|AIza[\w-]{35}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"
)
# Nearly all text has none of these, and is spared the patterns above.
_SUSPECT = re.compile(
    r"pass|pw|psw|secret|token|cred|sig|key|auth|sas|jwt|session|bearer|cookie|identified|://|jdbc|curl|sqlplus|@tcp"
)
# After "password:" these go on with a sentence.
_PROSE = frozenset(
    "a an the is was has have must cannot can could not no null none true false yes invalid expired incorrect "  # noqa: SIM905
    "required missing empty unknown failed error access authentication please unable permission".split()
)
_SECRET_LABEL = re.compile(rf"{_SECRET_NAME}\W*$|authorization|cookie", re.IGNORECASE)
# Names that only look like secrets: "Season Pass: Orders", "Password sync_v2".
_HEADING = re.compile(
    r"(?<!\S)(?:pass|sas|auth|sig|signature) ?: (?=[^\W\d]{1,24}(?!\S))|^password (?=\w++(?!\S))(?!is|was|for|of)",
    re.IGNORECASE,
)
_CONTROLS = re.compile(
    r"\x1b\[[0-9;?]{0,30}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def clean(text: str) -> str:
    """Text as it may be stored and shown."""
    return redact(_tidied(text))


def clean_name(text: str) -> str:
    """The same for the name of a job or a unit. Two that were masked alike would be one, and hide a failure."""
    name = _tidied(text)
    if redact(headless := _HEADING.sub("", name)) == headless:
        return name
    masked = redact(name)
    hidden = Counter(re.findall(r"\w+", name)) - Counter(re.findall(r"\w+", masked))
    if not hidden or "://" in name:  # addresses that differ only in their credentials are of one thing
        return masked
    # Only what was masked is hashed, so however many names hold a secret, they give away just these twelve bits.
    return f"{masked} #{zlib.crc32(' '.join(hidden).encode()) % 16**3:03x}"


def _tidied(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = re.sub(r"\r\n?|[\u2028\u2029\x85]", "\n", text).replace("\xa0", " ").replace("\u202f", " ")
        text = unicodedata.normalize("NFC", _CONTROLS.sub("", text))
    return text.strip()


def redact(text: str) -> str:
    if len(text) >= 15:
        text = _TOKEN.sub(MASK, text)
    if text.isidentifier() or not _SUSPECT.search(text.lower()):
        return text
    for pattern in _SECRETS:
        text = pattern.sub(rf"\g<keep>{MASK}", text)
    return _ASSIGNMENT.sub(_masked_assignment, text)


def is_secret_label(label: str) -> bool:
    return _SECRET_LABEL.search(label) is not None


def _masked_assignment(match: re.Match[str]) -> str:
    value = match["value"]
    if match["sign"].strip() == ":" and value.lower().rstrip(".,)") in _PROSE:
        return match[0]
    # A parser's "unexpected token: ','" quotes the input, and no secret.
    if match["name"].lower() == "token" and match.string.endswith("nexpected ", 0, match.start()) and len(value) < 16:
        return match[0]
    # dbt's "PASS=20" is a count of tests.
    if match["name"] == "PASS" and value.isdigit():
        return match[0]
    quote = next((mark for mark in ('\\"', '"', "'") if value.startswith(mark)), "")
    return f"{match['name']}{match['sign']}{quote}{MASK}{quote}"
