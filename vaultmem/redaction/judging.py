"""Telling a secret from a placeholder, a variable or an ordinary word, by the value alone."""

import re

_TERM = r"(?i:b(?:ase)?(?:32|64)|oauth2|sha(?:1|256|512)|md5|utf8|u?int(?:8|16|32|64)|k8s|auth0|ec2|s3(?=_))"
_WORD = rf"(?:{_TERM}|[A-Z]?[a-z]++|[A-Z]++)"
_NAME = rf"_*+{_WORD}(?:_*+{_WORD})*+(?:_?\d{{1,2}})?"  # as people name things: words, and little numbering
_PLACEHOLDER = re.compile(
    rf"\$(?:[{{(].*|\d|env:.*|{_NAME}(?:[-.\[:/].*)?|[A-Z_][A-Z\d_]*+)|%\w++%|%(?:\(\w++\))?[srv]|[#%]?\{{.*"
    r"|<.*|\[.*\]|(?:ENC|env)\(.*|[~.]{0,2}/[a-z_.]++(?:/.*)?|[A-Z]:\\.*|https?://.*|__\w+__|[\W_]*+"
    r"|[A-Z]++(?:_[A-Z]++)++|.*(?:\*\*\*|\.\.\.|\$\{|\(redacted).*"
    r"|(?i:x++|(?:your|enter|insert|replace)[a-z_ -]*+|change[_-]?(?:me|it)"
    r"|[a-z_. -]{0,30}(?:pass(?:word|wd|phrase)?|pwd|pw)(?:[_ -][a-z_ -]*+)?)"
)
# Types, constants and remarks: what follows "password:" when no password does.
_NOT_A_VALUE = re.compile(
    r"(?i:none|null|nil|undefined|true|false|yes|no|on|off|str|string|text|bytes|int|bool|boolean|any|number"
    r"|object|char|varchar|required|optional|empty|blank|hidden|redacted|masked|todo|unknown|unset|value"
    r"|wrong|incorrect|invalid|correct|missing|expired|changed|unchanged|same|prompt|input|hashed|encrypted"
    r"|plaintext|include|omit|files|compat|example|placeholder|secret|token"
    r"|(?:sha|md|aes|rsa|sm|utf|base|argon|pbkdf|oauth|u?int)-?\d{1,4}(?:id|sum|-[a-z\d]{1,8})?"
    r"|\d{1,3}(?:[-~]\d{1,3}|\+|-?(?:char|digit|bit|byte)s?))"
)
_EXPRESSION = re.compile(
    rf"[-*&!@:(\[]{{0,2}}{_NAME}(?:(?:[?!]?\.|->|::|[-/|,]){_NAME})*+(?:[(\[<].*|[?=:])?"
    r"|[a-z_][a-z\d_.]*+\([a-z_]*+|[(\[].*|!!?[a-z]++"
)
_VARIABLE_WITH_DIGITS = re.compile(
    rf"(?i:[a-z]{{0,30}}(?:password|passwd|pass|pwd|pw)\d)|{_TERM}(?:[A-Z][a-z]{{2,}}+)++"
)
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_SENTENCE = re.compile(r"[A-Z][a-z]*+ .*|(?=.* ).*(?i:password|must|should|required|invalid).*|.*[^ -~].*")


def _is_placeholder(value: str) -> bool:
    """Tell whether a value only stands for a secret: `$PASSWORD`, `<password>`, `***`, a file's path."""
    return bool(_PLACEHOLDER.fullmatch(value))


def is_literal(value: str) -> bool:
    """Tell whether a value is a secret where no variable can stand, so that a plain word counts."""
    if len(value) < 3 or _is_placeholder(value):
        return False
    return not _NOT_A_VALUE.fullmatch(value) and not _SENTENCE.fullmatch(value)


def looks_secret(value: str) -> bool:
    """Tell whether a value is a secret where code or an ordinary word could stand as well."""
    shortest = 6 if value.isdigit() else 5
    if len(value) < shortest or not is_literal(value):
        return False
    if value.isalnum():  # `hunter2`, or letters whose case changes too often for camelCase
        if value.isalpha():
            return len(_CASE_CHANGE.findall(value)) * 4 > len(value)
        return not _VARIABLE_WITH_DIGITS.fullmatch(value)
    return not _EXPRESSION.fullmatch(value)


def looks_random(value: str) -> bool:
    """Tell whether a value is a secret after a name such as `token`, which has many harmless meanings."""
    is_number = not value.strip("0123456789.-")
    return len(value) >= 8 and " " not in value and not is_number and looks_secret(value)
