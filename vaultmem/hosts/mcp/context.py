"""The tool that stands in for the prompt, where vaultmem has no part in writing it."""

from typing import Annotated

from msgspec import Meta

from vaultmem.interfaces.call import Call
from vaultmem.interfaces.tools.tool import Answer, Arguments, Result, Tool
from vaultmem.operations import clients
from vaultmem.session.conversation import Conversation
from vaultmem.session.host import Session
from vaultmem.session.operations import DRY_RUN_HOST, prepare
from vaultmem.session.step import HeldSection, Step

ONLY_NEWS = (
    "This leaves out what vault_context has already returned. If you do not have that, as in a new conversation "
    "or after a compaction, call it again now with full=true."
)
_NO_SECTION = HeldSection(is_appended=True)


class ContextArguments(Arguments):
    message: Annotated[str, Meta(description="The user's latest message, in their own words")]
    full: Annotated[bool, Meta(description="True at a conversation's start and after a compaction")] = False


class Recalled(Result):
    text: str
    ids: Annotated[list[str], Meta(description="The records that the text gives in full")]


class Context:
    """Serves a client as one session that saves nothing: the section once, and then the tail."""

    def __init__(self) -> None:
        self._conversation: Conversation | None = None
        self._held = _NO_SECTION
        self.tool = Tool(
            "vault_context",
            "What to keep in mind before answering: the user's preferences, this project's facts and unfinished "
            "work, and whatever bears on their message. Call it first in a conversation, with full=true, and again "
            "when the subject changes, for only what is new.",
            ContextArguments,
            self._recall,
            Recalled,
            is_read_only=True,
        )

    def _recall(self, call: Call, given: ContextArguments) -> Answer:
        conversation = self._conversation_for(call, starts_again=given.full)
        call.vault.wait_for_index()
        prepared = prepare(conversation, Step(opens_turn=True, said=given.message, held=self._held))
        if prepared.section is None:
            text = f"{prepared.tail}\n\n{ONLY_NEWS}".lstrip()
        else:
            text = prepared.section + prepared.tail
            self._held = HeldSection(prepared.section, prepared.section_key, is_appended=True)
            if not call.caller.directory and not call.caller.write_refusal:
                text += f"\n\n{clients.NO_PROJECT}"
        return Answer(text, Recalled(text, [*prepared.in_section, *prepared.at_tail]))

    def _conversation_for(self, call: Call, *, starts_again: bool) -> Conversation:
        last, directory = self._conversation, call.caller.directory
        if last and last.vault is call.vault and last.directory == directory and not starts_again:
            return last
        session = Session(DRY_RUN_HOST, directory)
        self._held = _NO_SECTION
        self._conversation = Conversation(
            call.vault, DRY_RUN_HOST, session, is_dry_run=True, is_confined=True
        )
        return self._conversation
