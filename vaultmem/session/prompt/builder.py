"""The two channels to the model: a system section that seldom changes, and short messages at the tail.

A changed system prompt throws the provider's prefix cache away, so the section is written when a session
starts and after a compaction, and everything in between is told as a difference from it.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultmem.companion import modes
from vaultmem.learning import consolidation
from vaultmem.memory import ranking
from vaultmem.notes import memories, observations, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.observations import Observation
from vaultmem.notes.scopes import GLOBAL
from vaultmem.session import handover
from vaultmem.session.compaction.cards import first_source
from vaultmem.session.host import Step
from vaultmem.session.prompt import character
from vaultmem.session.prompt.briefing import brief, inline, line_of, within_budget
from vaultmem.text import digest, estimate_tokens

if TYPE_CHECKING:
    from vaultmem.session.conversation import Conversation

IN_SECTION, AT_TAIL, NOT_DELIVERED = "in the system prompt", "at the tail", "not delivered"
MATCHED_CHARACTERS = 2000

_MEMORY_ID = re.compile(r"^- (M-\d+)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Delivery:
    section: str
    tail: str = ""


class Prompt:
    """What one session's model has been told. The caller takes one step at a time."""

    def __init__(self, conversation: "Conversation") -> None:
        self._conversation = conversation
        self._store = conversation.store
        self.section = ""
        self.tails: list[str] = []
        self.route = ""
        """How the section reached the model, once that is known."""
        self.occasion = ""
        """Stands for all that calls for a new section when it changes."""
        self._is_first_section = True
        self._known: dict[str, Memory | None] = {}
        """Each memory as it was when the model was last told; None if that is not known."""
        self._shown: set[str] = set()
        self._mentioned: set[str] = set()
        self._profile: dict[str, str] = {}

    def knows(self, memory: Memory) -> None:
        """The model has just written or read this, so it is no news."""
        self._known[memory.id] = memory
        self._shown.add(memory.id)
        self._mentioned.add(memory.id)

    def _in_reach(self) -> list[Memory]:
        scopes = (GLOBAL, self._conversation.scope)
        return [memory for memory in memories.everything(self._store) if memory.scope in scopes]

    def preview(self) -> str:
        """The section that a new session would get."""
        return Prompt(self._conversation).advance(Step()).section

    def advance(self, step: Step) -> Delivery:
        identity = character.identity(self._conversation)
        occasion = digest(str(step.compactions), self._store.settings.language, identity)
        if self._store.settings.delivery == "system":
            if step.opens_turn or occasion != self.occasion:
                self._write_section(step, identity, occasion)
                self.section += self._tail(step, with_changes=False)
            self.route = NOT_DELIVERED if step.arrived is False else IN_SECTION
            return Delivery(self.section)
        if step.said and self._listens_closely():
            self._conversation.recorder.catch_up_if_possible()
        if occasion != self.occasion:
            self._write_section(step, identity, occasion)
        # A section that missed the first request stays out of the system prompt, to keep that request's prefix.
        was_missed = self._is_first_section and step.section == ""
        tail = ""
        if (was_missed or step.arrived is False) and self.route != AT_TAIL:
            tail, self.route = self.section, AT_TAIL
        tail += self._tail(step) if step.opens_turn else ""
        self.tails += [tail] if tail else []
        return Delivery("" if was_missed else self.section, tail)

    def _listens_closely(self) -> bool:
        """Whether the last turn may have left something that this one must be told."""
        return "workflow" in self._profile or modes.is_personal(
            self._store.settings, self._conversation.scope
        )

    def _write_section(self, step: Step, identity: str, occasion: str) -> None:
        conversation, is_first = self._conversation, not self.occasion
        if not is_first or conversation.recorder.session_id:
            conversation.recorder.catch_up_if_possible()  # for what has left the context
        in_reach = self._in_reach()
        briefing = brief(self._store, in_reach)
        self._known = {memory.id: memory for memory in in_reach}
        self._shown, self._mentioned = briefing.shown, briefing.mentioned
        self.tails = []
        self.route = ""
        self._is_first_section = is_first
        self.occasion = occasion
        self._profile = character.profile_lines(conversation)
        if (
            is_first
            and step.section
            and step.occasion == occasion
            and self._store.settings.delivery != "system"
        ):
            self._adopt(step.section)
            return
        joining = self._unshown(self._observations_out_of_context())
        cards, cards_left_out = handover.card_lines(conversation)
        self.section = self._store.render(
            "prompts/section.md",
            identity=identity,
            profile=self._profile.values(),
            manner=character.manner(conversation),
            briefing=briefing,
            observations=joining,
            cards=cards,
            cards_left_out=cards_left_out,
        )

    def _adopt(self, section: str) -> None:
        """The engine was restarted in mid-session. The host still sends the section that the last one wrote."""
        self.section = section
        self._profile = {name: line for name, line in self._profile.items() if line in section}
        self._mentioned = set(_MEMORY_ID.findall(section))
        self._shown = set(re.findall(r"\b[or][0-9a-f]{11}\b", section)) | self._mentioned
        for name in self._mentioned:
            memory = self._known.get(name)
            if not memory or not memory.is_current or inline(memory.text)[:30].rstrip() not in section:
                self._known[name] = None

    def _active_observations(self) -> list[Observation]:
        found = observations.of_session(self._store, self._conversation.recorder.session_id)
        scopes = self._conversation.reach.scopes
        return consolidation.active([each for each in found if each.scope in scopes], self._store.settings)

    def _observations_out_of_context(self) -> list[Observation]:
        recorder = self._conversation.recorder
        if not (summaries := recorder.summaries):
            return []
        keys = {message.key for message in recorder.messages_in_context}
        in_context = {m.id for m in transcripts.read(self._store, recorder.session_id) if m.key in keys}
        return [
            each
            for each in self._active_observations()
            if each.id not in summaries and first_source(self._store, each) not in in_context
        ]

    def _unshown(self, found: list[Observation]) -> list[str]:
        lines = [inline(each.line) for each in found if each.id not in self._shown]
        self._shown.update(each.id for each in found)
        return lines

    def _tail(self, step: Step, *, with_changes: bool = True) -> str:
        settings, in_reach = self._store.settings, self._in_reach()
        changes, left_out = self._changes(in_reach) if with_changes else ([], 0)
        profile, told = character.profile_lines(self._conversation), self._profile
        changes = [line for name, line in profile.items() if line != told.get(name)] + changes
        self._profile = profile
        room = settings.tail_tokens - sum(map(estimate_tokens, changes))
        related = self._related(step.said, in_reach, max(room, settings.tail_tokens // 2))
        joining = []
        if step.window and step.used >= settings.observation_pressure * step.window:
            summaries = self._conversation.recorder.summaries
            joining = self._unshown(
                [each for each in self._active_observations() if each.id not in summaries]
            )
        if not (changes or left_out or related or joining):
            return ""
        parts = {"changes": changes, "left_out": left_out, "related": related, "observations": joining}
        return self._store.render("prompts/tail.md", **parts)

    def _changes(self, in_reach: list[Memory]) -> tuple[list[str], int]:
        """What takes back something that the model was told is never left out."""
        words, now = self._store.words["news"], {memory.id: memory for memory in in_reach}
        known, self._known = self._known, dict(now)
        retractions = [
            words["gone"].format(id=name) for name in known if name not in now and name in self._mentioned
        ]
        news: dict[str, str] = {}
        for name, memory in reversed(now.items()):
            before = known.get(name)
            if memory is before or (before and _as_told(before) == _as_told(memory)):
                continue
            state = "anchor" if memory.pinned else memory.status if name in known else "new"
            if name in self._mentioned and not memory.is_current:
                retractions.append(words[memory.status].format(id=name))
                self._shown.discard(name)
            elif name in self._mentioned or (memory.pinned and memory.is_current):
                retractions.append(words[state].format(line=line_of(memory)))
                self.knows(memory)
            elif memory.is_current:
                news[words[state].format(line=line_of(memory))] = name
        told = within_budget(news, self._store.settings.tail_tokens)
        for line in told:
            self.knows(now[news[line]])
        return retractions + told, len(news) - len(told)

    def _related(self, said: str, in_reach: list[Memory], tokens: int) -> list[str]:
        if not said:
            return []
        believed = [memory for memory in in_reach if memory.is_believed]
        good = [m.memory for m in ranking.matches(said[:MATCHED_CHARACTERS], believed) if m.is_good]
        chosen = [
            memory
            for memory in good[: self._store.settings.matches_per_message]
            if memory.id not in self._shown
        ]
        lines = within_budget(map(line_of, chosen), tokens)
        for memory in chosen[: len(lines)]:
            self.knows(memory)
        return lines


def _as_told(memory: Memory) -> tuple[object, ...]:
    return memory.text, memory.status, memory.pinned, memory.kind
