"""Finding secrets that have no format of their own, by what stands in front of them.

A rule finds a place where a secret could be, and a judge looks at the value there. Every repetition is
bounded, or is possessive and consumes what it reads, which keeps the time linear. Where a match can still
fail after a run of any length, `(*SKIP)` makes the search go on after that run instead of inside it.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import regex

from vaultmem.redaction.judging import is_literal, looks_random, looks_secret

_Judge = Callable[[regex.Match[str]], bool]


class Found(NamedTuple):
    start: int
    end: int
    label: str


@cache
def compiled(pattern: str) -> regex.Pattern[str]:
    """Compile a pattern for whole texts. Unlike `re`, `regex` lets a turn's thread run while it reads megabytes."""
    return regex.compile(pattern, regex.ASCII)


# Judges


def _group(match: regex.Match[str]) -> str:
    """Name the group that holds a match's value."""
    return "quoted" if match.groupdict().get("quoted") else "bare"


def _literal(match: regex.Match[str]) -> bool:
    return is_literal(match[_group(match)])


def _secret(match: regex.Match[str]) -> bool:
    return looks_secret(match[_group(match)])


def _random(match: regex.Match[str]) -> bool:
    return looks_random(match[_group(match)])


def _argument(match: regex.Match[str]) -> bool:
    """Judge a flag's value. Help texts put capitals there, and sentences about the flag go on with a word."""
    value = match[_group(match)]
    if match["bare"] and match.string[match.start("bare") - 1] == " " and value.isalpha():
        return looks_secret(value) or (is_literal(value) and not _NEXT_WORD.fullmatch(value))
    return is_literal(value)


def _said(match: regex.Match[str]) -> bool:
    """Judge a value in a sentence. In quotes, even a plain word is the secret."""
    value = match[_group(match)]
    if match["quoted"] and not value.isdigit():
        return is_literal(value)
    return looks_secret(value)


_NEXT_WORD = re.compile(
    r"[A-Z]++|and|the|for|are|was|with|without|flag|option|argument|parameter|switch|will|can|does|when|then"
    r"|prompts?|asks?|instead|from|but|that|which|takes|sets"
)
_ENVIRONMENT_NAME = re.compile(r"[A-Z\d_]++")
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n#]|\Z)")
_YAML_KEY = re.compile(r"[ \t-]*+[a-z_.-]*+|[ \t-]*+[A-Z_]++")
_PROPERTY_KEY = re.compile(r"(?!self\.|this\.)[\w.-]++")


def _assigned(match: regex.Match[str]) -> bool:
    """Judge a value that is assigned to a name. Unquoted, a plain word is mostly a variable."""
    value = match[_group(match)]
    line = match.string[max(0, match.start() - 80) : match.end("name")].rpartition("\n")[2]
    if match["quoted"]:
        # In `"Password: " + name + "!"` and `ok ? "password" : "text"`, the quotes only seem to pair up.
        before = line.removesuffix(match["name"])
        is_mispaired = before.endswith(('? "', "? '")) or value[0] in "+.%"
        return is_literal(value) and not is_mispaired
    if looks_secret(value):
        return True
    is_plain = value.replace("-", "").replace("_", "").isalnum()
    return is_plain and is_literal(value) and _is_configuration(match, line)


def _is_configuration(match: regex.Match[str], line: str) -> bool:
    """Tell whether an unquoted assignment has a shape that code lacks. `line` runs to the end of the name."""
    ends_line = bool(_LINE_END.match(match.string, match.end()))
    if match["sign"] == "=":
        is_parameter = line.removesuffix(match["name"]).endswith(("?", "&", ";", "--"))
        if is_parameter or _ENVIRONMENT_NAME.fullmatch(match["name"]):
            return True
        return ends_line and bool(_PROPERTY_KEY.fullmatch(line))
    is_word = match["bare"].islower() and "_" not in match["bare"]
    return match["sign"].strip() == ":" and is_word and ends_line and bool(_YAML_KEY.fullmatch(line))


# Where a value is

_QUOTED = r"""(?P<quote>["'`])(?P<quoted>(?![\s,;:)\]}])(?:\\.|(?!(?P=quote))[^\\\n]){1,512}+)(?P=quote)"""
_PLAIN = r"[!#$%(*+\-/-9=@-\[^_a-z{|~]"
_BOLD_END = r"(?<!\*)\*\*(?![\w*])"
_BARE = (
    # Punctuation belongs to the value only in its middle, and not where the next setting begins.
    rf"(?P<bare>(?:(?!{_BOLD_END}){_PLAIN}|<(?![/a-z])|\\(?![\\nrtu\"'\s])"
    rf"|(?![,;&] ?[A-Za-z_][\w. -]{{0,30}}[=:]|&&)[,;&.:?>)\]}}]{{1,3}}(?={_PLAIN}))++)"
)
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_GAP = r"[ \t]{0,40}+"
_SPACE = r"(?:[ \t]|\\\r?\n){1,40}+"
_START = r"(?<![A-Za-z0-9])"

_PASSWORD_NAME = (
    r"(?P<name>(?i:pass(?:word|wd|phrase)|(?<!old)pwd|(?<=[a-z][_.-])(?:pass|pw|psk)"
    r"|(?:ssh|db|require|store|key)pass)"
    r"(?:_?\d|_(?i:prod|dev|test|confirmation))?)"
)
_SECRET_NAME = (
    r"(?i:secret|token|(?:api|app|access|secret|account|private|signing|encryption|master)[_-]?key"
    r"|\b(?-i:pass)|auth|credentials?|sess(?:ion)?_?id)"
)
_SIGN = rf"""["']?\]?(?P<sign>=(?![=>]|[ \t]+\w+=)|{_GAP}(?::=|=>|[=!]==?(?= ?["'])|[:：＝]|(?<=[ \t])=(?!=)){_GAP})"""
_TYPE = r"(?::[ ]?&?(?:str|[Ss]tring|SecretStr)|[ ]string|\[\])?"  # between the name and `=`
_STRING_PREFIX = r"""(?:[bruN@](?=["']))?"""
_SQL_STRING = rf"N?(?=['\"]){_VALUE}"
_ACCOUNT = r"""["']?[\w.@\\+-]{0,80}+[:%](?!//)"""
_URL_SECRET = r"(?P<bare>[\w-]{10,}+)"


def _command(programs: str, flag: str) -> str:
    """Make the pattern for a flag whose meaning depends on the program: `-p` is a port to ssh and psql."""
    word = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|(?:(?!\\n)[^\s|;&]){1,200}+)"""
    return rf"{_START}(?:{programs})(?:\.exe)?(?:{_SPACE}(?!(?:{programs})\s+-){word}){{0,24}}?{_SPACE}{flag}"


def _spoken(lead: str) -> str:
    """Make the pattern for a value that follows these words in a sentence."""
    return rf"{lead}(?:\*\*)?{_GAP}(?:\n(?=[!-~]{{1,80}}+(?:\n|\Z)))?(?:\*\*|[“‘「『【])?{_VALUE}"


class _Rule(NamedTuple):
    label: str
    keywords: list[str]  # in lower case; the pattern is tried only near one
    pattern: str
    judge: _Judge


def _rule(label: str, keywords: str, pattern: str, judge: _Judge = _literal) -> _Rule:
    return _Rule(label, keywords.split(), pattern, judge)


def _flag(programs: str, flag: str) -> _Rule:
    """Make the rule for a password that follows a flag of one of these programs."""
    keywords = " ".join(program.split()[0] for program in programs.split("|"))
    return _rule("password", keywords, _command(rf"(?:{programs})[a-z]{{0,8}}", flag) + _VALUE, _argument)


_SECRET_WORDS = "secret token key pass auth credential sess"
_RULES = (
    # Configuration and code
    _rule("password", "pass pw psk", rf"{_PASSWORD_NAME}{_TYPE}{_SIGN}{_STRING_PREFIX}{_VALUE}", _assigned),
    _rule("secret", _SECRET_WORDS, rf"{_SECRET_NAME}{_TYPE}{_SIGN}{_STRING_PREFIX}{_VALUE}", _random),
    _rule(
        "password",
        "pass pwd",
        rf"<(?:[\w:.-]{{0,40}}?){_PASSWORD_NAME}(?: [^<>]{{0,200}}+)?>\s{{0,40}}+(?:<!\[CDATA\[)?"
        r"(?P<bare>(?:(?!\]\]>)[^<\s]){1,512}+)(?:\]\]>)?\s{0,40}+</",
    ),
    _rule("secret", _SECRET_WORDS, rf"{_SECRET_NAME}>(?P<bare>[^<>\s]{{1,512}}+)</", _random),
    _rule(  # the name and the value as two fields, as in Spring, .NET and Kubernetes
        "password",
        "pass pwd",
        rf"""{_PASSWORD_NAME}["']?,?\s{{1,40}}+["']?value["']?{_GAP}[=:]{_GAP}{_VALUE}""",
    ),
    _rule("password", "pass", rf"""(?i:name|key)="[\w.-]{{0,40}}(?i:password)">{_BARE}(?=</)"""),
    _rule(
        "password",
        "pass",
        rf"""(?:[Ss]et_?[Pp]assword\(|\.password\(|PASSWORD["'], ?)(?=["']){_VALUE}""",
    ),
    _rule("password", "auth", rf"""(?:auth ?= ?|BasicAuth)\(["'][\w@.-]{{1,80}}+["'], ?(?=["']){_VALUE}"""),
    _rule("password", "@tcp(", r":(?P<bare>[^\s:]{1,100})@tcp\("),  # Go's MySQL driver
    _rule("password", "jdbc:oracle sqlplus", r"(?:thin:|sqlplus )\w{1,40}+/(?P<bare>[^\s@]{1,100}+)"),
    _rule(
        "password", "login machine", rf"\b(?:login|machine) \S{{1,200}}+\s{{1,40}}+password {_VALUE}", _secret
    ),
    _rule(
        "password",
        "machine",
        rf"\bmachine \S{{1,200}}+\s{{1,40}}+login \S{{1,200}}+\s{{1,40}}+password {_VALUE}",
    ),
    _rule("password", "requirepass masterauth", rf"(?:requirepass|masterauth){_SPACE}{_VALUE}", _said),
    _rule("password", "5432:", r"(?m:^[\w.*-]{1,100}+:5432:[\w*-]{1,64}+:[\w*-]{1,64}+:(?P<bare>[^\s\\]++))"),
    # Command lines
    _rule(
        "password",
        "pass pwd",
        rf"(?<![\w-])--?(?i:[a-z-]{{0,20}}?(?<!no-)(?<!ask-)(?:password|passwd|passphrase|pwd)|pass|storepass|keypass)"
        rf"{_SPACE}(?!-){_VALUE}",
        _argument,
    ),
    _rule("secret", "secret token key", rf"--[a-z-]{{0,20}}?{_SECRET_NAME}{_SPACE}(?!-){_VALUE}", _random),
    _flag("mysql|mariadb|7z|unrar", "-p"),
    _flag("mongo|docker login|podman login|registry login|az login|oc login", rf"-p(?:{_SPACE}|=)?(?!-)"),
    _rule("password", "sshpass", rf"sshpass{_SPACE}-p{_GAP}{_VALUE}", _argument),
    _flag("redis-cli|valkey-cli", rf"(?:-a|(?i:auth)){_SPACE}(?!-)"),
    _flag("sqlcmd|bcp|zip|unzip|mosquitto_pub|mosquitto_sub", rf"-P{_GAP}(?!-)"),
    _flag("ldapsearch|ldapadd|ldapmodify", rf"-w{_SPACE}"),
    _flag("mysqladmin", rf"password{_SPACE}"),
    _flag("curl|smbclient", rf"(?:-[a-zA-Z]{{0,4}}[uU]|--user|--proxy-user)(?:{_SPACE}|=)?{_ACCOUNT}"),
    _rule(
        "password",
        "/user:",
        rf"(?i:/user:)[^\s/]{{1,100}}+{_SPACE}(?i:/pass:)?(?!/){_VALUE}",
        _argument,
    ),
    _rule("password", "net", rf"(?i:\bnet use(?:r| [a-z*]:)?) [^\s/]{{1,200}}+ (?![/\\]){_VALUE}", _secret),
    _rule(
        "password",
        "securestring",
        rf"(?i:ConvertTo-SecureString(?: -(?:String|AsPlainText|Force)){{0,3}}) (?!-){_VALUE}",
        _said,
    ),
    _rule(
        "password",
        "securestring --password-stdin sudo chpasswd --stdin",
        rf"""(?:echo (?:-n )?(?:["']?\w{{1,32}}:)?|(?=["'])){_VALUE}["']? ?\| ?"""
        r"(?:ConvertTo-SecureString|sudo -S|(?:sudo )?chpasswd|passwd --stdin|[^\n|]{0,200}?--password-stdin)",
    ),
    # SQL
    _rule("password", "identified", rf"(?i:identified (?:with \w{{1,40}} )?(?:by|as) ){_SQL_STRING}"),
    _rule(
        "password", "identified", rf"(?:IDENTIFIED BY|(?i:user \w{{1,40}} identified by)) {_BARE}", _argument
    ),
    _rule(
        "password",
        "password",
        rf"(?:PASSWORD|(?i:(?:with|encrypted|login|=) ?password))(?: | ?\(| FOR \S{{1,100}}+ = ){_SQL_STRING}",
    ),
    # HTTP
    _rule(
        "token",
        "authorization",
        rf"""(?i:authorization["']?\]?{_GAP}[:=,]{_GAP}["']?(?:(?:basic|bearer|token|bot|apikey|ntlm|negotiate) )?+)"""
        r"(?P<bare>[\w.~+/=:-]{8,}+)(*SKIP)(?!\()",
        lambda match: _random(match) or match["bare"].endswith("="),
    ),
    _rule("token", "/bot/v2/hook/", rf"/open-apis/bot/v2/hook/{_URL_SECRET}", _random),  # Feishu and Lark
    _rule("token", "qyapi.weixin", rf"/webhook/\w{{1,20}}\?key={_URL_SECRET}", _random),  # WeCom
    _rule("token", "dingtalk", rf"/robot/send\?access_token={_URL_SECRET}", _random),
    _rule(
        "token", "hooks.slack", rf"hooks\.slack\.com/[a-z]{{1,20}}/(?:[A-Z\d]{{1,24}}/){{0,3}}{_URL_SECRET}"
    ),
    _rule("token", "discord", rf"discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/\d{{1,24}}/{_URL_SECRET}"),
    _rule("token", "telegram", rf"api\.telegram\.org/(?:file/)?bot(?:\d{{1,16}}:)?{_URL_SECRET}", _random),
    _rule("token", ":aa", r":(?<=\d{8}:)(?P<bare>AA[\w-]{30,}+)"),  # a Telegram bot's token by itself
    # Prose
    _rule(
        "password",
        "密码 密碼 口令 密钥 秘钥 授权码",
        _spoken(
            r"(?:密码|密碼|口令|密钥|秘钥|授权码)(?:\*\*|[\"'])? ?(?:[就也还都]|已经?|默认|现在|应该)?"
            r"(?:是|为|為|(?:修改|重置|设置|[改设换])[为成了]了?|用)? ?[:：=＝]?"
        ),
        _said,
    ),
    _rule(
        "password",
        "pass pwd",
        _spoken(
            r"(?i:\b(?:pass(?:word|phrase|code)|pwd)(?:\*\*)?(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}+){1,4}?)?"
            r"(?: (?:is|was)(?: now| still| set to)?:?| (?:(?:has been )?(?:changed|reset|set) )?to"
            r"| ?[是为]|:(?=\*\*|\n)|(?<=\*\*):))(?![a-z])"
        ),
        _said,
    ),
)
_REACH = 300  # how far from its keyword a rule looks, in characters
_KEYWORDS = {keyword for rule in _RULES for keyword in rule.keywords}

_COOKIE_HEADER = re.compile(
    r"""(?:(?i:cookie)["']?\]?[ ]?[:=：][ ]?["']?|(?:--cookie|[ ]-b)[ =]["']?)"""
    r"""(?P<pairs>(?:[\w.%$-]{1,100}+=(?:"[^\s";]++"|\(redacted [a-z ]{1,12}\)|[!#-&*-:<-\[\]-_a-~]*+)(?:;[ ]?)?)++)""",
    re.ASCII,
)
_COOKIE = re.compile(r'(?P<name>[^\s;=]++)="?(?P<value>[^;"]*+)', re.ASCII)
_COOKIE_ATTRIBUTES = {"path", "domain", "expires", "max-age", "samesite"}
_SESSION_COOKIE = re.compile(r"(?i:sess|sid|token|auth)")


def _cookies(text: str) -> Iterator[Found]:
    """Find the cookies that could sign someone in. `theme=dark` stays."""
    for header in _COOKIE_HEADER.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span("pairs")):
            judge = looks_secret if _SESSION_COOKIE.search(cookie["name"]) else looks_random
            if cookie["name"].lower() not in _COOKIE_ATTRIBUTES and judge(cookie["value"]):
                yield Found(*cookie.span("value"), "token")


def _stretches(text: str, places: list[int]) -> Iterator[tuple[int, int]]:
    """List the stretches around these places, without overlap.

    Each ends with a line, so that no value is cut.
    """
    start = end = 0
    for place in sorted(places):
        if place - _REACH > end:
            yield start, end
            start = place - _REACH
        if place + _REACH > end and end < len(text):
            end = text.find("\n", place + _REACH) + 1 or len(text)
    yield start, end


def _places(text: str, keyword: str) -> Iterator[int]:
    place = text.find(keyword)
    while place >= 0:
        yield place
        place = text.find(keyword, place + 1)


def find(text: str) -> Iterator[Found]:
    """Find the secrets in a text, in no order. They may overlap."""
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    places = {keyword: list(_places(lowered, keyword)) for keyword in _KEYWORDS if keyword in lowered}
    for rule in _RULES:
        if places.keys().isdisjoint(rule.keywords):
            continue
        near = [place for keyword in rule.keywords for place in places.get(keyword, ())]
        for start, end in _stretches(text, near):
            for match in compiled(rule.pattern).finditer(text, start, end, concurrent=True):
                if rule.judge(match):
                    yield Found(*match.span(_group(match)), rule.label)
    if "cookie" in lowered or "curl" in lowered:
        yield from _cookies(text)
