"""Deciding what a step gets by which of the two channels: a new system section, a message at the tail, or both.

A changed system prompt throws the provider's prefix cache away. So the section is written when a session
starts and after a compaction, and everything in between is given as a difference from it.
"""

from collections.abc import Callable

from vaultmem.memory import scopes
from vaultmem.memory.delivery import AT_TAIL, IN_SECTION, NOT_DELIVERED
from vaultmem.session.conversation import Conversation
from vaultmem.session.prompt import character, section
from vaultmem.session.prompt.tail import Tail
from vaultmem.session.state import Given
from vaultmem.session.step import HeldSection, Preparation, Step
from vaultmem.text import digest


def build(conversation: Conversation, given: Given, step: Step, catch_up: Callable[[], None]) -> Preparation:
    """Build one step's section and tail, and note in `given` what they hold."""
    conversation.update_in_scope()
    return _Builder(conversation, given, step, catch_up).build()


class _Builder:
    def __init__(
        self, conversation: Conversation, given: Given, step: Step, catch_up: Callable[[], None]
    ) -> None:
        self._conversation = conversation
        self._settings = conversation.store.settings
        self._given = given
        self._step = step
        self._catch_up = catch_up
        self._held = step.held or HeldSection(key=given.section_key)
        self._identity = character.identity(conversation)
        refused_ids = conversation.in_scope.refused_ids
        self._key = digest(str(step.compactions), self._settings.language, self._identity, *refused_ids)
        self._withdrawn = tuple(name for name in refused_ids if name in given.mentioned)
        self._tail = Tail(conversation, given, step, catch_up, is_first=not self._held.key)
        self._in_section: dict[str, str] = {}
        self._quoted_in_section: list[str] = []

    def build(self) -> Preparation:
        # A host that keeps every version of the section would fill its context with them.
        if self._settings.delivery == "system" and not (self._held.is_appended or self._step.limit):
            return self._all_in_section()
        return self._in_section_and_tail()

    def _all_in_section(self) -> Preparation:
        """Write the section anew for each turn, with the tail inside it."""
        text = None
        if self._step.opens_turn or self._held.key != self._key or self._holds_other_text():
            text = self._write_section() + self._tail.for_message(with_news=False)
            self._given.section_digest = digest(text)
        self._given.channel = NOT_DELIVERED if self._held.arrived is False else IN_SECTION
        return self._preparation(text, "")

    def _in_section_and_tail(self) -> Preparation:
        if self._step.said and self._depends_on_last_turn():
            self._catch_up()
        text = None
        if self._needs_section():
            text = self._write_section()
        elif self._holds_other_text():
            section.recover_given(self._conversation, self._given, self._held)

        tail = ""
        if (self._was_missed() or self._held.arrived is False) and self._given.channel != AT_TAIL:
            tail = text or self._held.text or ""
            self._given.channel = AT_TAIL
        if self._step.opens_turn:
            tail += self._tail.for_message()
        else:
            tail += self._tail.for_actions()
        return self._preparation("" if self._was_missed() else text, tail)

    def _preparation(self, text: str | None, tail: str) -> Preparation:
        quotations = (*self._quoted_in_section, *self._tail.quotations)
        return Preparation(
            text, tail, self._key, self._in_section, self._tail.reasons, self._withdrawn, quotations
        )

    def _was_missed(self) -> bool:
        """Tell whether the first request went out with no section. Adding one now would change its prefix."""
        return self._held.text == "" and self._held.key in ("", self._key)

    def _needs_section(self) -> bool:
        if self._was_missed():
            is_sent_at_tail = self._given.section_key == self._key and self._given.channel == AT_TAIL
            return not is_sent_at_tail
        has_none = self._step.held is not None and self._held.text is None
        return has_none or self._held.key != self._key

    def _holds_other_text(self) -> bool:
        """Tell whether the host has another section than the saved state is about, as when that was lost."""
        return bool(self._held.text and digest(self._held.text) != self._given.section_digest)

    def _depends_on_last_turn(self) -> bool:
        """Tell whether recording the last turn may write something that this one must be told."""
        return "workflow" in self._given.profile or scopes.is_personal(
            self._settings, self._conversation.scope
        )

    def _write_section(self) -> str:
        given = self._given
        if self._held.key or self._conversation.session_id:
            self._catch_up()  # for what has left the context
        # The host dropped the last answer's section, but it does deliver that answer's tail.
        is_written_again = given.section_key == self._key and self._held.key != self._key
        still_mentioned = given.mentioned if is_written_again else set()

        written = section.write(self._conversation, given, self._step, self._identity)
        text, self._in_section, self._quoted_in_section = written
        given.mentioned |= still_mentioned
        given.section_key = self._key
        given.section_digest = digest(text)
        given.channel = ""
        return text
