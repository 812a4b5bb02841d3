"""The parts of the prompt that say who the agent is and whom it is talking to. Each is empty until it is used."""

from vaultmem.companion import persona, portrait, relation, voice, workflow
from vaultmem.memory import scopes
from vaultmem.notes.schema import COMPANION
from vaultmem.notes.store import NoteStore
from vaultmem.session.conversation import Conversation
from vaultmem.text import inline


def identity(conversation: Conversation) -> str:
    """The persona and the mode. The system section is rewritten when this changes."""
    store, is_companion = conversation.store, conversation.scope == COMPANION
    written = persona.read(store) if store.settings.persona and not conversation.why_no_persona else {}
    filled = {name: _field_as_given(store, name, text) for name, text in written.items() if text}
    if not filled and not is_companion:
        return ""
    return store.render("prompts/identity.md", persona=filled, is_companion=is_companion)


def _field_as_given(store: NoteStore, name: str, text: str) -> str:
    """Render a field. A scenario and example talk are marked as fiction, or they would pass for memories."""
    text = text[: 2 * persona.LIMITS[name]]
    words = store.words["persona"]
    if name == "example_talk":
        lines = filter(None, map(inline, text.splitlines()))
        return "\n  > ".join([words["example_caveat"], *lines])
    paragraphs = inline(text.replace("\n\n", " / "))
    return f"{words['scenario_caveat']} {paragraphs}" if name == "scenario" else paragraphs


def manner(conversation: Conversation) -> str:
    """Voice and relation drift with every message, so they are given only when the section is written."""
    store, scope = conversation.store, conversation.scope
    found = (
        relation.as_seen_in(store, scope)
        if store.settings.tact and scopes.is_personal(store.settings, scope)
        else None
    )
    return store.render(
        "prompts/manner.md",
        voice=[f"{sample.time:%Y-%m-%d} {inline(sample.text)}" for sample in voice.samples(store, scope)],
        relation=found if found and (found.reactions or found.stances or found.dropped) else None,
        stances=[f"{entry.id} {inline(entry.text)}" for entry in found.stances] if found else [],
    ).lstrip("\n")


def profile_lines(conversation: Conversation) -> dict[str, str]:
    """By name: lines that are told again at the tail whenever they change."""
    store = conversation.store
    lines = {}
    for part, (text, day) in (
        portrait.dated(store, conversation.scope).items() if store.settings.portrait else ()
    ):
        heading = store.words["portrait"][part].format(dated=store.words["portrait"]["dated"].format(day=day))
        lines[part] = f"{heading} {inline(text)[: 2 * portrait.MAX_CHARACTERS]}"
    if (heads := conversation.lineage) and (
        progress := workflow.current(store, heads[0], conversation.scope)
    ):
        lines["workflow"] = inline(progress.line)
    return lines
