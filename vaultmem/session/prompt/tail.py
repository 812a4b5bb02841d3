"""Writing the message at the tail: what is new, and what bears on the user's message or the agent's actions."""

from collections.abc import Callable, Sequence

from vaultmem.companion import signals
from vaultmem.memory import relevance, scopes
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt import agenda, branches, cue, earlier, news, observed, own_notes
from vaultmem.session.prompt.index_wait import IndexWait
from vaultmem.session.state import Given
from vaultmem.session.step import Step
from vaultmem.text import estimate_tokens
from vaultmem.translation import marked

MATCHES_PER_ACTION = 3


class _Room:
    """How many more lines, and how many more tokens, may be spent on matches."""

    def __init__(self, lines: int, tokens: int) -> None:
        self.lines = lines
        self.tokens = tokens

    def take(self, line: str) -> bool:
        """Spend room on a line, if it fits."""
        cost = estimate_tokens(line)
        if self.lines < 1 or cost > self.tokens:
            return False
        self.lines -= 1
        self.tokens -= cost
        return True


class Tail:
    """One step's tail."""

    def __init__(
        self,
        conversation: Conversation,
        given: Given,
        step: Step,
        catch_up: Callable[[], None],
        *,
        is_first: bool,
    ) -> None:
        self._conversation = conversation
        self._store = conversation.store
        self._settings = conversation.store.settings
        self._given = given
        self._step = step
        self._catch_up = catch_up
        self._wait = IndexWait(conversation, is_first=is_first)
        self.reasons: dict[str, str] = {}
        """Why each id was brought up."""
        self.quotations: list[str] = []

    def for_message(self, *, with_news: bool = True) -> str:
        """Write the tail that opens a turn. It is empty if there is nothing to say."""
        conversation = self._conversation
        # The agenda is written first, so that a memory which is on it is not news as well.
        today = []
        if self._given.agenda_day != self._store.now().date().isoformat():
            today = agenda.give(conversation, self._given, is_new_session=False).lines
        for memory in branches.take_left_open(conversation):
            today.append(branches.line(conversation, memory))
            self._given.add(memory)
        of_memories = news.of_memories(conversation, self._given) if with_news else news.News([], 0)
        changes = news.of_profile(conversation, self._given) + of_memories.lines + today
        if self._may_be_despair():
            changes.append(self._store.words["agenda"]["despair"])

        related: list[str] = []
        notes: list[str] = []
        past: list[str] = []
        if not cue.is_small_talk(self._step.said):
            # Much news must not crowd out all matches.
            tokens = self._settings.tail_tokens
            tokens_left = max(tokens - sum(map(estimate_tokens, changes)), tokens // 2)
            room = _Room(self._settings.matches_per_message, tokens_left)
            said = cue.shortened(self._step.said)
            related = self._memories(said, room) + self._memories_of_last_turn(said, room)
            notes = self._own_notes(said, room)
            past = self._earlier_sessions(said, room)
        return self._render(
            changes=changes,
            left_out=of_memories.left_out,
            related=related,
            notes=notes,
            past=past,
            observations=self._observations_under_pressure(),
        )

    def for_actions(self) -> str:
        """Write the tail of a step in mid-turn. Each action is matched alone, so a long one drowns no other."""
        room = _Room(min(self._settings.matches_per_message, MATCHES_PER_ACTION), self._settings.tail_tokens)
        results = [cue.of_result(action) for action in self._step.actions if action.is_result]
        errors = [text for text in results if text]
        calls = [cue.of_call(action) for action in self._step.actions if not action.is_result]
        related = []
        for text in errors + calls:
            related += self._memories(text, room)
        past = self._earlier_sessions(errors[-1], room) if errors else []
        return self._render(related=related, past=past, is_mid_turn=True)

    def _render(
        self,
        *,
        related: Sequence[str],
        past: Sequence[str],
        notes: Sequence[str] = (),
        changes: Sequence[str] = (),
        left_out: int = 0,
        observations: Sequence[str] = (),
        is_mid_turn: bool = False,
    ) -> str:
        if not (related or notes or past or changes or left_out or observations):
            return ""
        self.quotations += [*notes, *past]
        return self._store.render(
            "prompts/tail.md",
            changes=changes,
            left_out=left_out,
            related=related,
            notes=notes,
            earlier=past,
            observations=observations,
            is_mid_turn=is_mid_turn,
        )

    def _may_be_despair(self) -> bool:
        is_personal = scopes.is_personal(self._settings, self._conversation.scope)
        return self._settings.tact and is_personal and signals.is_despair(self._step.said)

    def _memories(self, text: str, room: _Room) -> list[str]:
        """List the memories that match a text, and that the model does not have yet."""
        shown = set(self._given.shown)  # two notes may hold one id, and then both are given
        lines = []
        for memory, _, words in relevance.matches(text, self._conversation.in_scope.believed):
            if memory.id in shown or news.is_from_this_conversation(self._conversation, memory):
                continue
            if room.take(memory.line):
                self._given.add(memory)
                self.reasons[memory.id] = marked("matches {words}", words=", ".join(words))
                lines.append(memory.line)
        return lines

    def _memories_of_last_turn(self, said: str, room: _Room) -> list[str]:
        """Match a follow-up, such as "and tomorrow?", by the words of the turn before it."""
        if not cue.is_follow_up(said) or not self._conversation.session_id:
            return []
        self._catch_up()
        return self._memories(cue.last_turn(self._store, self._conversation.caller), room)

    def _own_notes(self, said: str, room: _Room) -> list[str]:
        """List the passages of the person's notes that bear on a message, and that the model does not have yet."""
        if room.lines < 1:
            return []
        lines = []
        for quote in own_notes.matching(self._conversation, said, self._wait):
            if quote.key not in self._given.shown and room.take(quote.line):
                self._given.shown.add(quote.key)
                self.reasons[quote.place] = marked("your note bears on the message")
                lines.append(quote.line)
        return lines

    def _earlier_sessions(self, text: str, room: _Room) -> list[str]:
        if room.lines < 1:
            return []
        skip = self._given.shown | self._conversation.in_scope.refusals.keys()
        lines = []
        for name, line in earlier.matching(self._conversation, text, skip, self._wait).items():
            if not room.take(line):
                break
            self._given.shown.add(name)
            self.reasons[name] = marked("an earlier session said much the same")
            lines.append(line)
        return lines

    def _observations_under_pressure(self) -> list[str]:
        """List the session's observations once its context is nearly full."""
        pressure = self._step.pressure
        if not pressure.window or pressure.used < self._settings.observation_pressure * pressure.window:
            return []
        return observed.give(self._conversation, self._given, observed.unsummarised(self._conversation))
