"""Replacing credentials in well-known formats with a marker."""

import re

# Not inside a word; but after a JSON escape, a terminal colour or a percent escape.
_TOKEN_START = r"(?:(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=[0-9;\[][0-9]m)|(?<=%[0-9A-F]{2}))"
_URL_TEXT = r"[!$-&(-+\-.0-9=A-Z^_a-z~]"  # what a user name or password can have, besides `@` and `:`
_PEM_LINE = r"(?:\s|\\[rn])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [ -\[\]-~]*+)"
_HAS_DIGIT = r"(?=[\w./+=-]{0,200}?\d)"

_API_KEYS = (
    rf"sk-{_HAS_DIGIT}[\w-]*?[A-Za-z0-9]{{16}}[\w-]*",  # DeepSeek, Moonshot, DashScope, OpenAI, Anthropic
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
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}",  # JWT
)

# Where a pattern has a group called `kept`, that much stays in front of the marker.
_PATTERNS = [
    (label, re.compile(pattern, re.ASCII))
    for label, pattern in (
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
        ("password", rf"(?P<kept>[?&;](?i:password|passwd|pwd)=)(?![$])(?:(?!&){_URL_TEXT}|[@#]){{1,200}}"),
        ("token", r"(?P<kept>https://)\w{32,}(?=@\w)"),
        ("api key", f"{_TOKEN_START}(?:{'|'.join(_API_KEYS)})"),
        ("token", f"{_TOKEN_START}(?:{'|'.join(_TOKENS)})"),
        ("token", rf"(?P<kept>(?i:\bbearer |authorization: basic )){_HAS_DIGIT}[\w./+=-]{{20,}}"),
        (
            "secret",
            r"(?P<kept>(?i:(?:api|access|secret)[_ -]?key|token|secret)"
            rf"""\\?["']? {{0,20}}[=:：] {{0,20}}\\?["']?){_HAS_DIGIT}(?=[\w/+=-]{{0,60}}?[A-Za-z0-9]{{12}})"""
            r"(?![a-z-]+\d\b)[\w/+=-]{20,}+(?!\(|\.\w)",
        ),
    )
]


def redact(text: str) -> str:
    for label, pattern in _PATTERNS:
        kept = r"\g<kept>" if "kept" in pattern.groupindex else ""
        text = pattern.sub(f"{kept}(redacted {label})", text)
    return text
