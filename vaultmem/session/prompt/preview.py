"""What a new session would be given. It is the plugin's own code, run on a session that has no host."""

from contextlib import nullcontext

from vaultmem.errors import InputError
from vaultmem.learning.model import Reply
from vaultmem.learning.queue import Learner
from vaultmem.memory import adoption, scopes
from vaultmem.memory.caller import Caller
from vaultmem.operations.vault import OpenVault
from vaultmem.reports import Context
from vaultmem.session.conversation import Conversation, Runtime
from vaultmem.session.host import LogPage, Session, Step
from vaultmem.session.prompt import character
from vaultmem.session.prompt.builder import Prompt
from vaultmem.sync import merging
from vaultmem.translation import tr


class _NoHost:
    name = "preview"

    def read_log(self, session: Session, start: int) -> LogPage:
        return LogPage([], start)

    def stored_sessions(self) -> list[Session]:
        return []

    def persona_plugins(self) -> list[str]:
        return []

    def notify(self, session: Session, text: str) -> None:
        pass


def context(vault: OpenVault, caller: Caller, message: str, directory: str) -> Context:
    store = vault.store
    if not caller.sees(scopes.directory_scope(store, directory)):
        raise InputError(tr("{directory} belongs to another scope.", directory=directory))
    vault.wait_for_index()
    runtime = Runtime(
        vault, _NoHost(), None, Learner(store, lambda _request: Reply(ending="interrupted"), _NoHost.name)
    )
    conversation = Conversation(runtime, Session("preview", directory))
    prompt = Prompt(conversation, is_preview=True)
    # A session would first merge what a sync has left, and give the person's new notes their ids.
    with store.dry_run() if adoption.waiting(store) or merging.is_needed(store) else nullcontext():
        merging.merge(store)
        adoption.adopt(store)
        given = prompt.advance(Step(opens_turn=True, said=message))
        text = given.section + given.tail
        text = _for_a_client(conversation, text) if caller.is_confined else text
    reasons = prompt.at_tail | prompt.in_section
    return Context(tuple(prompt.in_section), tuple(prompt.at_tail), text, reasons)


def _for_a_client(conversation: Conversation, text: str) -> str:
    """Nothing is learned there. And with `companion_everywhere`, the manner quotes other projects' messages."""
    words = conversation.store.words["prompt"]
    text = text.replace(words["learns"], words["does_not_learn"], 1)
    return text.replace(character.manner(conversation), "", 1)
