"""Importing whale-pal's archive cards and their originals."""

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
_INDENT = re.compile(r"^  ", re.MULTILINE)
_SAYS_NONE = re.compile(r"无?\s*(?:[（(\[［].*)?", re.DOTALL)
_ROLES = {"用户": USER, "助手": ASSISTANT, "工具结果": RESULT}


class _Card(NamedTuple):
    batch: str
    source: str
    time: datetime
    draft: CardDraft


def bring(job: Job, vault: Path) -> None:
    """Import the cards that are new, in the batches that they had."""
    context = vault / "_上下文"
    batches: defaultdict[str, list[_Card]] = defaultdict(list)
    for file in sorted((context / "压缩档案").glob("*.md")):
        with job.attempt(file.name):
            originals = [file.parent / "原文" / file.name, context / "原文" / file.name]
            card = _read_card(job, file, originals)
            if job.is_new(card.source):
                batches[card.batch or card.source].append(card)
    highest = job.store.highest("C")

    def free_numbers_first(cards: list[_Card]) -> tuple[bool, int]:
        first = min(ids.number_of(card.draft.was) for card in cards)
        is_taken = first <= highest
        return is_taken, first

    for cards in sorted(batches.values(), key=free_numbers_first):
        _write_batch(job, cards)
    if any((context / "回收站").glob("*")):
        job.leave(tr("_上下文/回收站: batches that were rolled back"))


def _write_batch(job: Job, cards: list[_Card]) -> None:
    drafts = [card.draft for card in cards]
    drafts.sort(key=lambda draft: ids.number_of(draft.was))
    source = job.source("batch", *(card.source for card in cards))
    archive.write_batch(job.store, drafts, source=source, time=cards[0].time, was=cards[0].batch)
    job.count("cards", len(cards))
    for draft in drafts:
        if not draft.was:
            continue
        new_id = job.store.catalog.from_source(draft.source)[0].id
        if new_id != draft.was:
            job.renumbered[draft.was] = new_id


def _read_card(job: Job, file: Path, originals: list[Path]) -> _Card:
    text = read_text(file)
    mark = _MARK.search(text)
    if not mark:
        raise InputError(tr("it has no whale-context mark."))
    facts = dict(re.findall(r"(\w+)=(\S+)", mark[1]))
    time = job.time(facts.get("at"))
    text = forgotten.scrub(job.store, text, time)
    fields = {name: _INDENT.sub("", value).strip() for name, value in _FIELD.findall(text)}
    source = job.source("card", facts.get("block", file.stem), facts.get("gen", "1"))
    original = next((read_text(each) for each in originals if each.is_file()), "")
    unfinished = fields.get("没消化完的", "")
    draft = CardDraft(
        title=fields.get("主题") or file.stem,
        summary="\n\n".join(filter(None, [fields.get("摘要"), fields.get("条目")])) or "…",
        original=_messages(job, forgotten.scrub(job.store, original, time), time, source),
        keywords=[word for word in fields.get("关键词", "").split("、") if word.strip()],
        unfinished=[] if _SAYS_NONE.fullmatch(unfinished) else [unfinished],
        source=source,
        was=str(ids.numbered(facts.get("id", "")) or ""),
    )
    return _Card(str(ids.numbered(facts.get("batch", "")) or ""), source, time, draft)


def _messages(job: Job, original: str, card_time: datetime, source: str) -> list[Message]:
    """Split a card's original into messages, at the heading of each."""
    _, *parts = _EVENT.split(original)
    speakers = parts[0::3]
    times = parts[1::3]
    bodies = parts[2::3]
    messages = []
    for number, (speaker, time, body) in enumerate(zip(speakers, times, bodies, strict=True)):
        is_tool_call = body.lstrip().startswith("**调用工具**")
        role = CALL if is_tool_call else _ROLES.get(speaker, CONTEXT)
        key = digest(source, str(number))
        messages.append(Message(role, body.strip("\n"), job.time(time, card_time), key))
    return messages
