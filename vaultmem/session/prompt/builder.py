"""The two channels to the model: a system section that seldom changes, and short messages at the tail.

A changed system prompt throws the provider's prefix cache away, so the section is written when a session
starts and after a compaction, and everything in between is told as a difference from it.
"""

from dataclasses import dataclass
from datetime import date

from vaultmem.companion import signals
from vaultmem.learning import consolidation, health
from vaultmem.learning.model import is_refused
from vaultmem.memory import ranking, relevance, scopes
from vaultmem.memory.delivery import AT_TAIL, IN_SECTION, NOT_DELIVERED
from vaultmem.notes import memories, observations, transcripts
from vaultmem.notes.memories import Memory
from vaultmem.notes.observations import Observation
from vaultmem.notes.records import first_source
from vaultmem.notes.schema import GLOBAL
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Step
from vaultmem.session.prompt import agenda, character, cue, earlier, told
from vaultmem.session.prompt.briefing import brief, budget
from vaultmem.session.prompt.told import Told
from vaultmem.text import digest, estimate_tokens, within_budget
from vaultmem.translation import marked

MATCHES_PER_ACTION = 3


@dataclass(frozen=True, slots=True)
class Delivery:
    section: str
    tail: str = ""


class Prompt:
    """The caller takes one step at a time."""

    def __init__(self, conversation: Conversation, *, is_preview: bool = False) -> None:
        self._is_preview = is_preview
        self._conversation = conversation
        self._store = conversation.store
        self.section = ""
        self.tails: list[str] = []
        self.route = ""
        """How the section reached the model, once that is known."""
        self.section_key = ""
        """Stands for all that calls for a new section when it changes."""
        self._is_first_section = True
        self._told = Told()
        self._withheld: dict[str, str] = {}
        self._in_scope: list[Memory] = []
        self._believed = relevance.Candidates()
        self._refused: list[str] = []
        self.withdrawn: list[str] = []
        """The memories that the model was given, and that its provider has refused since."""
        self._in_scope_of: tuple[object, ...] = ()
        self._day: date | None = None
        """The last for which the agenda was given."""
        self._compared: list[Memory] | None = None
        self.in_section: dict[str, str] = {}
        self.at_tail: dict[str, str] = {}
        """Why each id is there, in the section and in the latest step's tail."""

    @property
    def given(self) -> frozenset[str]:
        """The ids of all that the model has in full, from the section or from any tail since."""
        return frozenset(self._told.shown)

    def knows(self, memory: Memory) -> None:
        """The model has just written or read this, so it is no news."""
        self._told.add(memory)
        self._save()

    def _save(self) -> None:
        if not self._is_preview:
            told.save(self._store.root, self._conversation.recorder.source, self._told)

    def _look_at_memories(self) -> None:
        """In most steps nothing has changed, and the lists stay the same objects."""
        everything, here = memories.everything(self._store), (GLOBAL, self._conversation.scope)
        now, contested = self._store.now(), memories.contested(self._store)
        everything = [*everything, *contested] if contested else everything
        if self._in_scope_of != (everything, here, self._withheld, now.date()):
            self._in_scope_of = (everything, here, self._withheld, now.date())
            found = [
                m for m in everything if m.scope in here and not (m.awaits_rewording or m.has_expired(now))
            ]
            self._refused = [memory.id for memory in found if is_refused(memory, self._withheld)]
            self.withdrawn = [name for name in self._refused if name in self._told.mentioned]
            self._in_scope = [memory for memory in found if memory.id not in self._refused]
            self._believed.replace([memory for memory in self._in_scope if memory.is_believed])

    def advance(self, step: Step) -> Delivery:
        identity = character.identity(self._conversation)
        # What the provider refuses would fail every request of the conversation too.
        self._withheld, self.at_tail = health.refused(self._store.root), {}
        self._look_at_memories()
        section_key = digest(str(step.compactions), self._store.settings.language, identity, *self._refused)
        if self._rewrites_each_turn(step):
            if step.opens_turn or section_key != self.section_key:
                self._write_section(step, identity, section_key)
                self.section += self._tail(step, with_changes=False)
            self.route = NOT_DELIVERED if step.arrived is False else IN_SECTION
            return Delivery(self.section)
        if step.said and self._listens_closely():
            self._conversation.recorder.catch_up_if_possible()
        if is_rewritten := section_key != self.section_key:
            self._write_section(step, identity, section_key)
        # A section that missed the first request stays out of the system prompt, to keep that request's prefix.
        was_missed = self._is_first_section and step.section == ""
        tail = ""
        if (was_missed or step.arrived is False) and self.route != AT_TAIL:
            tail, self.route = self.section, AT_TAIL
        tail += self._tail(step) if step.opens_turn else self._tail_for_actions(step)
        self.tails += [tail] if tail else []
        if tail or is_rewritten:
            self._save()
        return Delivery("" if was_missed else self.section, tail)

    def _rewrites_each_turn(self, step: Step) -> bool:
        """Whether the tail goes into the section. Not where the host would keep every version of that."""
        return self._store.settings.delivery == "system" and not step.appends_sections

    def _listens_closely(self) -> bool:
        """Whether the last turn may have left something that this one must be told."""
        return "workflow" in self._told.profile or scopes.is_personal(
            self._store.settings, self._conversation.scope
        )

    def _write_section(self, step: Step, identity: str, section_key: str) -> None:
        conversation, store, is_first = self._conversation, self._store, not self.section_key
        if not is_first or conversation.recorder.session_id:
            conversation.recorder.catch_up_if_possible()  # for what has left the context
        self.tails, self.route, self._is_first_section, self.section_key = [], "", is_first, section_key
        in_scope = self._in_scope
        if (
            is_first
            and step.section
            and step.section_key == section_key
            and not self._rewrites_each_turn(step)
        ):
            # The engine was restarted in mid-session. The host still sends the section that the last one wrote.
            self.section = step.section
            self._told = told.restore(store.root, conversation.recorder.source, step.section, in_scope)
            return
        tokens = budget(store, step.window or step.model_window)
        briefing, profile = brief(store, in_scope, tokens), character.profile_lines(conversation)
        stopped = earlier.where_we_stopped(conversation, tokens, self._withheld)
        self.in_section = briefing.reasons | dict.fromkeys(
            stopped.lines if stopped else (), marked("where we stopped")
        )
        known = {memory.id: memory.version for memory in in_scope}
        lines = {name: digest(line) for name, line in profile.items()}
        self._told = Told("", known, set(self.in_section), briefing.mentioned, lines)
        cards, cards_left_out = conversation.card_lines()
        self.section = store.render(
            "prompts/section.md",
            identity=identity,
            profile=profile.values(),
            manner=character.manner(conversation),
            stopped=stopped,
            agenda=self._agenda(is_new_session=not step.compactions),
            briefing=briefing,
            observations=self._unshown(self._observations_out_of_context()),
            cards=cards,
            cards_left_out=cards_left_out,
        )
        self._told.section = digest(self.section)

    def _agenda(self, *, is_new_session: bool) -> list[str]:
        self._day = self._store.now().date()
        lines, named = agenda.lines(
            self._conversation, self._believed.memories, is_new_session=is_new_session
        )
        for memory in named:
            self._told.add(memory)
        return lines

    def _active_observations(self) -> list[Observation]:
        found = observations.of_session(self._store, self._conversation.recorder.session_id)
        caller = self._conversation.caller
        return consolidation.active([each for each in found if caller.sees(each.scope)], self._store.settings)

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
        lines = [each.line for each in found if each.id not in self._told.shown]
        self._told.shown.update(each.id for each in found)
        return lines

    def _tail(self, step: Step, *, with_changes: bool = True) -> str:
        settings, in_scope = self._store.settings, self._in_scope
        changes, left_out = (
            self._changes(in_scope) if with_changes and in_scope is not self._compared else ([], 0)
        )
        profile = character.profile_lines(self._conversation)
        changes = [
            line for name, line in profile.items() if digest(line) != self._told.profile.get(name)
        ] + changes
        self._told.profile = {name: digest(line) for name, line in profile.items()}
        changes += self._agenda(is_new_session=False) if self._day != self._store.now().date() else []
        is_personal = settings.tact and scopes.is_personal(settings, self._conversation.scope)
        changes += (
            [self._store.words["agenda"]["despair"]] if is_personal and signals.is_despair(step.said) else []
        )
        room = settings.tail_tokens - sum(map(estimate_tokens, changes))
        related, past = self._for_message(step, max(room, settings.tail_tokens // 2))
        joining = []
        if step.window and step.used >= settings.observation_pressure * step.window:
            summaries = self._conversation.recorder.summaries
            joining = self._unshown(
                [each for each in self._active_observations() if each.id not in summaries]
            )
        if not (changes or left_out or related or past or joining):
            return ""
        parts = {"changes": changes, "left_out": left_out, "observations": joining}
        return self._store.render(
            "prompts/tail.md", related=related, earlier=past, is_mid_turn=False, **parts
        )

    def _changes(self, in_scope: list[Memory]) -> tuple[list[str], int]:
        """What takes back something that the model was told is never left out."""
        words, now = self._store.words["news"], {memory.id: memory for memory in in_scope}
        self._compared = in_scope
        known, self._told.known = self._told.known, {name: memory.version for name, memory in now.items()}
        retractions = [
            words["gone"].format(id=name)
            for name in known
            if name not in now and name in self._told.mentioned
        ]
        news: dict[str, str] = {}
        for name, memory in reversed(now.items()):
            if known.get(name) == memory.version:
                continue
            state = "anchor" if memory.pinned else memory.status if name in known else "new"
            if name in self._told.mentioned and not memory.is_current:
                retractions.append(words[memory.status].format(id=name))
                self._told.shown.discard(name)
            elif name in self._told.mentioned or (memory.pinned and memory.is_current):
                retractions.append(words[state].format(line=memory.line))
                self._told.add(memory)
            elif memory.is_current:
                news[words[state].format(line=memory.line)] = name
        fitting = within_budget(news, self._store.settings.tail_tokens)
        for line in fitting:
            self._told.add(now[news[line]])
        return retractions + fitting, len(news) - len(fitting)

    def _for_message(self, step: Step, tokens: int) -> tuple[list[str], list[str]]:
        if cue.is_small_talk(step.said):
            return [], []
        count, said, recorder = (
            self._store.settings.matches_per_message,
            cue.shortened(step.said),
            self._conversation.recorder,
        )
        related = self._matching(said, tokens, count)
        if cue.is_follow_up(said) and recorder.session_id:
            recorder.catch_up_if_possible()
            related += self._matching(
                cue.last_turn(recorder.messages_in_context), _left(tokens, related), count - len(related)
            )
        return related, self._earlier(
            said, _left(tokens, related), count - len(related), is_first=step.section is None
        )

    def _tail_for_actions(self, step: Step) -> str:
        """Each is a cue by itself, errors first, so that a long one does not drown the others."""
        tokens, count = (
            self._store.settings.tail_tokens,
            min(self._store.settings.matches_per_message, MATCHES_PER_ACTION),
        )
        errors = [text for action in step.actions if action.is_result and (text := cue.of_result(action))]
        related: list[str] = []
        for text in (*errors, *(cue.of_call(action) for action in step.actions if not action.is_result)):
            related += self._matching(text, _left(tokens, related), count - len(related))
        past = (
            self._earlier(errors[-1], _left(tokens, related), count - len(related), is_first=False)
            if errors
            else []
        )
        parts = {"changes": (), "left_out": 0, "observations": (), "related": related, "earlier": past}
        return self._store.render("prompts/tail.md", is_mid_turn=True, **parts) if related or past else ""

    def _matching(self, text: str, tokens: int, count: int) -> list[str]:
        chosen = ranking.choose(
            relevance.matches(text, self._believed), tokens=tokens, count=count, skip=self._told.shown
        )
        for choice in chosen:
            self._told.add(choice.memory)
            self.at_tail[choice.memory.id] = choice.reason
        return [choice.memory.line for choice in chosen]

    def _earlier(self, text: str, tokens: int, count: int, *, is_first: bool) -> list[str]:
        skip = self._told.shown | self._withheld.keys()
        found = earlier.matching(self._conversation, text, skip, is_first=is_first) if count > 0 else {}
        lines = within_budget(list(found.values())[:count], tokens)
        for name in list(found)[: len(lines)]:
            self._told.shown.add(name)
            self.at_tail[name] = marked("an earlier session said much the same")
        return lines


def _left(tokens: int, lines: list[str]) -> int:
    return tokens - sum(map(estimate_tokens, lines))
