"""Replacing credentials with a marker: those in well-known formats, and those that `passwords` finds."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from vaultmem.redaction import passwords
from vaultmem.redaction.passwords import Found, compiled

# Not inside a word; but after a JSON escape, a terminal colour or a percent escape.
_TOKEN_START = r"(?:(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=[0-9;\[][0-9]m)|(?<=%[0-9A-F]{2}))"
_URL_TEXT = r"[!$-&(-+\-.0-9=A-Z^_a-z~]"  # what a user name or password can have, besides `@` and `:`
_PEM_LINE = r"(?:\s|\\[rn])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [ -\[\]-~]*+)"
_HAS_DIGIT = r"(?=[\w./+=-]{0,200}?\d)"

_API_KEYS = (
    # DeepSeek, Moonshot, DashScope, OpenAI, Anthropic
    rf"sk-{_HAS_DIGIT}[\w-]{{0,200}}?[A-Za-z0-9]{{16}}[\w-]*",
    r"sk-(?:(?:proj|ant|or|svcacct)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}\b",  # Zhipu
    r"LTAI[A-Za-z0-9]{12,}",  # Alibaba Cloud
    r"AKID[A-Za-z0-9]{20,}",  # Tencent Cloud
    r"AKLT[\w-]{20,}",  # Volcengine
    r"bce-v3/ALTAK-[A-Za-z0-9]+/[A-Za-z0-9]+",  # Baidu
    r"ms-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",  # ModelScope
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?:gsk_|xai-)[A-Za-z0-9]{30,}",
)
_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{30,}",
    r"glpat-[\w-]{20,}",
    r"xox[abeprs]-[\w-]{10,}",
    r"(?:hf|npm)_[A-Za-z0-9]{30,}",
    r"pypi-[\w-]{50,}",
)
# Apart from the others, since what it skips may hold one of them.
_JWT = r"eyJ[\w-]{8,}+(*SKIP)\.[\w-]{8,}+\.[\w-]{8,}"

# Where a pattern has a group called `kept`, that much stays in front of the marker.
# A run of any length that can still fail is followed by `(*SKIP)`, so that it is read only once.
_FORMATS = (
    (
        "private key",
        rf"-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----(?:{_PEM_LINE})++"
        r"(?:[\sA-Za-z0-9+/=\\]{0,80}-----END [A-Z ]{0,50}-----)?",
    ),
    (
        "password",
        rf"(?P<kept>://(?:{_URL_TEXT}|@){{0,200}}:)(?!\d{{1,5}}[/?#,;)]|\$\{{|\$[A-Z_]+@)"
        rf"(?:{_URL_TEXT}|[@:#?,;]){{1,200}}(?=@[\w\[])",
    ),
    ("token", r"(?P<kept>https://)\w{32,}(?=@\w)"),
    ("api key", f"{_TOKEN_START}(?:{'|'.join(_API_KEYS)})"),
    ("token", f"{_TOKEN_START}{_JWT}"),
    ("token", f"{_TOKEN_START}(?:{'|'.join(_TOKENS)})"),
    ("token", rf"(?P<kept>(?i:\bbearer |authorization: basic )){_HAS_DIGIT}[\w./+=-]{{20,}}"),
    (
        "secret",
        r"(?P<kept>(?i:(?:api|access|secret)[_ -]?key|token|secret)"
        rf"""\\?["']? {{0,20}}[=:：] {{0,20}}\\?["']?){_HAS_DIGIT}(?=[\w/+=-]{{0,60}}?[A-Za-z0-9]{{12}})"""
        r"(?![a-z-]+\d\b)[\w/+=-]{20,}+(*SKIP)(?!\(|\.\w)",
    ),
)

_JSON_ESCAPE = re.compile(r'\\(?:["\\/nrt]|u[0-9a-fA-F]{4})')
_ESCAPED_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t"}
_JSON_DEPTH = 2  # a tool call that writes a JSON file, which holds a command
_PASSES = 5


def redact(text: str) -> str:
    """Replace each key, token and password in a text with a marker such as `(redacted token)`."""
    # A marker changes what its neighbours look like, so go on until another call would change nothing.
    for _ in range(_PASSES):
        before = text
        text = _hide_passwords(_hide_formats(text))
        if text == before:
            break
    return text


def _hide_formats(text: str) -> str:
    """Replace the credentials that have a well-known format."""
    for label, source in _FORMATS:
        pattern = compiled(source)
        kept = r"\g<kept>" if "kept" in pattern.groupindex else ""
        text = pattern.sub(f"{kept}(redacted {label})", text, concurrent=True)
    return text


def _hide_passwords(text: str) -> str:
    """Replace the secrets that are known by what precedes them. Overlapping ones share a marker."""
    pieces = []
    done = 0
    for start, end, label in sorted(_find(text, _JSON_DEPTH)):
        if start >= done:
            pieces += [text[done:start], f"(redacted {label})"]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _find(text: str, depth: int) -> Iterator[Found]:
    """Find secrets in the text as it is, and as it reads without JSON's escapes, since tool calls are JSON."""
    yield from passwords.find(text)
    if not depth or "\\" not in text:
        return
    places: list[int] = []  # of each escaped character, in the plain text
    removed = [0]  # how much shorter the text has become, after each

    def unescape(match: re.Match[str]) -> str:
        places.append(match.start() - removed[-1])
        removed.append(removed[-1] + len(match[0]) - 1)
        letter = match[0][1]
        return chr(int(match[0][2:], 16)) if letter == "u" else _ESCAPED_CHARACTERS.get(letter, letter)

    def in_escaped_text(place: int) -> int:
        return place + removed[bisect_left(places, place)]

    plain = _JSON_ESCAPE.sub(unescape, text)
    if places:
        for start, end, label in _find(plain, depth - 1):
            yield Found(in_escaped_text(start), in_escaped_text(end), label)
