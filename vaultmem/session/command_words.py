"""The Chinese words of `/vault`. The recorder needs them too, since it finds `/vault off` in the host's log."""

import re
from collections.abc import Iterable

from vaultmem.storage import ids
from vaultmem.storage.templates import wording
from vaultmem.text import fold
from vaultmem.translation import CHINESE, catalog

VERBS = {
    "help": ("帮助",),
    "status": ("状态",),
    "search": ("搜索", "查找"),
    "read": ("查看", "读取"),
    "subjects": ("人与事",),
    "open": ("打开",),
    "remember": ("记住",),
    "correct": ("纠正", "更正"),
    "close": ("完成",),
    "reopen": ("重新启用",),
    "forget": ("忘记", "忘掉", "遗忘", "删除"),
    "pin": ("置顶",),
    "unpin": ("取消置顶",),
    "importance": ("重要程度",),
    "about": ("关于",),
    "when": ("时间",),
    "why": ("为什么", "依据"),
    "dropped": ("未保留",),
    "view": ("提示词",),
    "agenda": ("日程",),
    "learn": ("学习",),
    "off": ("暂停记录", "停止记录", "暂停"),
    "on": ("恢复记录", "继续记录"),
    "backfill": ("补录",),
    "join": ("合并",),
    "archive": ("档案",),
    "new": ("新会话",),
    "mode": ("模式",),
    "bind": ("绑定",),
    "unbind": ("解绑", "取消绑定"),
    "share": ("共享", "分享"),
    "unshare": ("取消共享", "取消分享"),
    "persona": ("人设",),
    "portrait": ("画像",),
    "relation": ("关系",),
    "check": ("检查",),
    "ledger": ("台账",),
    "progress": ("流程",),
}
"""Each verb's Chinese words. The help shows the first."""

_ACTIONS = {
    "learn": {"全部": "all", "重新": "again", "开始": "start", "停止": "stop", "撤销": "undo"},
    "backfill": {"预览": "preview", "学习": "learn"},
    "archive": {
        "搜索": "search",
        "批次": "batches",
        "卡片": "cards",
        "文件": "files",
        "条目": "entries",
        "查看": "read",
        "原文": "original",
        "打开": "open",
        "同步": "sync",
        "撤回": "rollback",
        "恢复": "restore",
    },
    "persona": {"角色卡": "card", "名字": "name", "性格": "temperament"},
    "portrait": {"重写": "recompute"},
    "ledger": {"新增": "add", "状态": "status"},
    "progress": {"开始": "begin", "确认": "confirm", "返工": "rework", "放弃": "abandon"},
}
"""The words that may follow a verb, besides the headings of fields."""

_WITH_FIELDS = ("persona", "portrait", "ledger")
_BY_WORD = {word: verb for verb, words in VERBS.items() for word in words}
# Chinese has no spaces, so a text often follows these at once.
_BEFORE_TEXT = (*VERBS["search"], *VERBS["remember"], *VERBS["forget"])
_WORD_AND_PUNCTUATION = re.compile(r"(\w+)(?:[，。：！？,:!?]+|\.?$|\s)")
_ANOTHER_ID = re.compile(r"(?<![a-z])[a-z]-?[0-9]")


def actions_of(verb: str) -> dict[str, str]:
    """Give the English of each Chinese word that may follow a verb: an action, or the name of a field."""
    actions = dict(_ACTIONS.get(verb, {}))
    if verb in _WITH_FIELDS:
        for field, heading in wording(CHINESE)["fields"].items():
            actions[heading] = field
            actions[catalog("terms").get(field, heading)] = field  # as our replies name it
    return actions


def split_verb(line: str) -> tuple[str, str]:
    """Split what follows `/vault` into its verb, in English if it is one of ours, and the rest."""
    line = line.strip()
    word = line.split(maxsplit=1)[0] if line else ""
    for opening in _BEFORE_TEXT:
        if word.startswith(opening):
            return _BY_WORD[opening], line.removeprefix(opening).removeprefix("：").strip()
    if opened := _WORD_AND_PUNCTUATION.match(line):
        name = _BY_WORD.get(opened[1], fold(opened[1]))
        if name in VERBS:
            return name, line[opened.end() :].strip()
    word, rest = split_word(line, [*VERBS, *_BY_WORD])
    return _BY_WORD.get(word, word.lower()), rest


def split_word(line: str, known: Iterable[str]) -> tuple[str, str]:
    """Split the first word from the rest. An id may follow a known word at once, or after a colon or a comma."""
    word = line.split(maxsplit=1)[0] if line else ""
    for opening in known:
        rest = line[len(opening) :].lstrip("：:，,")
        if word.lower().startswith(opening) and ids.numbered(ids.split_leading(rest)[0]):
            return opening, rest
    return word, line.removeprefix(word).strip()


def split_id(text: str) -> tuple[str, str]:
    """Split an id from the text after it. If it starts with no id, its first word stands for one."""
    record_id, rest = ids.split_leading(text)
    return (record_id, rest) if record_id else split_word(text, ())


def bare_id(text: str) -> str:
    """Drop the punctuation after an id, and before an offset. Anything else stays: "M1芯片" is a name."""
    record_id, rest = ids.split_leading(text)
    if record_id and (not rest or rest.isdecimal()):
        return f"{record_id} {rest}".strip()
    return text


def without_remark(text: str) -> str:
    """Drop the words after an id, as in "M-002，很重要". "M1 Pro" is no id, and a second id is no remark."""
    record_id, rest = ids.split_leading(text)
    is_plainly_an_id = bool(record_id) and not record_id.isalnum()
    is_remark = not rest[:1].isdecimal() and not _ANOTHER_ID.search(fold(rest))
    return record_id if is_plainly_an_id and is_remark else text
