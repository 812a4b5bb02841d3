"""The parts of the prompt that say who the agent is and whom it is talking to. Each is empty until it is used."""

from vaultmem.companion import persona, portrait, relation, voice, workflow
from vaultmem.memory import scopes
from vaultmem.memory.caller import Caller
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.session.conversation import Conversation
from vaultmem.text import inline


def identity(conversation: Conversation) -> str:
    """Render the persona and the mode. The system section is rewritten when this changes."""
    store = conversation.store
    is_companion = conversation.scope == COMPANION
    fields = {}
    if store.settings.persona and conversation.takes_persona and not conversation.why_no_persona:
        fields = {
            name: _field_as_given(store, name, text) for name, text in persona.read(store).items() if text
        }
    if not fields and not is_companion:
        return ""
    return store.render("prompts/identity.md", persona=fields, is_companion=is_companion)


def _field_as_given(store: NoteStore, name: str, text: str) -> str:
    """Render a field. A scenario and example talk are marked as fiction, or they would pass for memories."""
    text = text[: 2 * persona.LIMITS[name]]
    words = store.words["persona"]
    if name == "example_talk":
        lines = filter(None, map(inline, text.splitlines()))
        return "\n  > ".join([words["example_caveat"], *lines])
    paragraphs = inline(text.replace("\n\n", " / "))
    return f"{words['scenario_caveat']} {paragraphs}" if name == "scenario" else paragraphs


def manner(store: NoteStore, caller: Caller) -> str:
    """Render the user's voice and the relation. They drift with every message, so only the section has them."""
    if not caller.is_given_manner:
        return ""
    found = None
    if store.settings.tact and scopes.is_personal(store.settings, caller.scope):
        found = relation.as_seen_in(store, caller.scope)
    has_history = found and (found.reactions or found.stances or found.dropped)
    return store.render(
        "prompts/manner.md",
        voice=[
            f"{sample.time:%Y-%m-%d} {inline(sample.text)}" for sample in voice.samples(store, caller.scope)
        ],
        relation=found if has_history else None,
        stances=[f"{entry.id} {inline(entry.text)}" for entry in found.stances] if found else [],
    ).lstrip("\n")


def profile_lines(conversation: Conversation) -> dict[str, str]:
    """Render the portrait and the workflow as named lines, which are given again whenever they change."""
    store = conversation.store
    words = store.words["portrait"]
    lines = {}
    if store.settings.portrait:
        for part, (text, day) in portrait.dated(store, conversation.scope).items():
            heading = words[part].format(dated=words["dated"].format(day=day))
            lines[part] = f"{heading} {inline(text)[: 2 * portrait.MAX_CHARACTERS]}"
    sessions = conversation.lineage
    progress = workflow.current(store, sessions[0], conversation.scope) if sessions else None
    if progress:
        lines["workflow"] = inline(progress.line)
    return lines
