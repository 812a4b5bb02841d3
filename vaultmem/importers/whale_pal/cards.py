"""whale-pal's archive cards and their originals."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from vaultmem.errors import InputError
from vaultmem.importers.text_file import read_text
from vaultmem.importers.whale_pal.common import Job
from vaultmem.notes import archive, forgotten
from vaultmem.notes.archive import CardDraft
from vaultmem.notes.messages import ASSISTANT, CALL, CONTEXT, RESULT, USER, Message
from vaultmem.storage import ids
from vaultmem.text import digest
from vaultmem.translation import tr

_MARK = re.compile(r"<!-- *whale-context (.*?)-->")
_FIELD = re.compile(
    r"^- (范围|主题|摘要|关键词|没消化完的|条目)[：:](.*(?:\n(?:  .*|(?=\n)))*)", re.MULTILINE
)
_EVENT = re.compile(r"^### \[seq [^\]\n]*\] *(\S*)(?: · (.*))?$", re.MULTILINE)
_ROLES = {"用户": USER, "助手": ASSISTANT, "工具结果": RESULT}


class _Card(NamedTuple):
    batch: str
    source: str
    time: datetime
    draft: CardDraft


def bring(job: Job, vault: Path) -> None:
    context, batches = vault / "_上下文", defaultdict(list)
    for file in sorted((context / "压缩档案").glob("*.md")):
        with job.attempt(file.name):
            card = _read_card(job, file, [file.parent / "原文" / file.name, context / "原文" / file.name])
            if job.is_new(card.source):
                batches[card.batch or card.source].append(card)
    highest = job.store.highest("C")

    def order(cards: list[_Card]) -> tuple[bool, int]:
        first = min(ids.number_of(card.draft.was) for card in cards)
        return first <= highest, first

    for cards in sorted(batches.values(), key=order):
        drafts = sorted((card.draft for card in cards), key=lambda draft: ids.number_of(draft.was))
        first, source = cards[0], job.source("batch", *(card.source for card in cards))
        archive.write_batch(job.store, drafts, source=source, time=first.time, was=first.batch)
        job.count("cards", len(cards))
        for draft in drafts:
            if draft.was and (new_id := job.store.catalog.from_source(draft.source)[0].id) != draft.was:
                job.renumbered[draft.was] = new_id
    if any((context / "回收站").glob("*")):
        job.leave(tr("_上下文/回收站: batches that were rolled back"))


def _read_card(job: Job, file: Path, originals: list[Path]) -> _Card:
    text = read_text(file)
    if not (mark := _MARK.search(text)):
        raise InputError(tr("it has no whale-context mark."))
    facts = dict(re.findall(r"(\w+)=(\S+)", mark[1]))
    time = job.time(facts.get("at"))
    text = forgotten.scrub(job.store, text, time)
    fields = {name: re.sub(r"(?m)^  ", "", value).strip() for name, value in _FIELD.findall(text)}
    source = job.source("card", facts.get("block", file.stem), facts.get("gen", "1"))
    original = next((read_text(each) for each in originals if each.is_file()), "")
    unfinished = fields.get("没消化完的", "")
    draft = CardDraft(
        title=fields.get("主题") or file.stem,
        summary="\n\n".join(filter(None, [fields.get("摘要"), fields.get("条目")])) or "…",
        original=_messages(job, forgotten.scrub(job.store, original, time), time, source),
        keywords=[word for word in fields.get("关键词", "").split("、") if word.strip()],
        unfinished=[] if re.fullmatch(r"无?\s*(?:[（(\[［].*)?", unfinished, re.DOTALL) else [unfinished],
        source=source,
        was=str(ids.numbered(facts.get("id", "")) or ""),
    )
    return _Card(str(ids.numbered(facts.get("batch", "")) or ""), source, time, draft)


def _messages(job: Job, original: str, card_time: datetime, source: str) -> list[Message]:
    _, *parts = _EVENT.split(original)
    messages = []
    for number, (speaker, time, body) in enumerate(zip(parts[::3], parts[1::3], parts[2::3], strict=True)):
        role = CALL if body.lstrip().startswith("**调用工具**") else _ROLES.get(speaker, CONTEXT)
        key = digest(source, str(number))
        messages.append(Message(role, body.strip("\n"), job.time(time, card_time), key))
    return messages
