"""Reading a conversation as DeepSeek, ChatGPT or Claude writes it.

None of them has a specification, so any field may be missing.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from vaultmem.errors import InputError
from vaultmem.importers.conversation import Conversation
from vaultmem.importers.exports import marks
from vaultmem.importers.exports.branches import Node, last_seen
from vaultmem.naming import fields_of
from vaultmem.notes.messages import ASSISTANT, USER, Message
from vaultmem.notes.times import UNKNOWN, parse_time
from vaultmem.text import digest
from vaultmem.translation import tr

Id = str | int | None
T = TypeVar("T")

_ROLES = {"user": USER, "human": USER, "request": USER, "assistant": ASSISTANT, "response": ASSISTANT}


class _Block(Struct):
    """A fragment of DeepSeek's, or a content block of Claude's."""

    type: str | None = None
    content: Any = None
    text: Any = None
    thinking: Any = None


class _Author(Struct):
    role: str | None = None


class _Content(Struct):
    content_type: str | None = None
    parts: list[Any] | None = None


class _Message(Struct):
    """A message in a `mapping`. DeepSeek's has the first two fields, and ChatGPT's the rest."""

    fragments: list[_Block] | None = None
    inserted_at: Any = None
    author: _Author | None = None
    content: _Content | None = None
    create_time: Any = None
    metadata: dict[str, Any] | None = None
    recipient: str | None = None
    channel: str | None = None


class _TreeNode(Struct):
    parent: Id = None
    children: list[Id] | None = None
    message: _Message | None = None


class _ClaudeMessage(Struct):
    uuid: Id = None
    parent_message_uuid: Id = None
    sender: str | None = None
    content: list[_Block] | str | None = None
    text: str | None = None
    created_at: Any = None


class _Conversation(Struct):
    mapping: dict[str, _TreeNode | None] | None = None
    current_node: Id = None
    chat_messages: list[_ClaudeMessage] | None = None
    current_leaf_message_uuid: Id = None


class _DeepSeekMessage(Struct):
    id: int | str
    parent_id: Id = None
    status: str | None = None
    inserted_at: Any = None
    fragments: list[_Block] | None = None


class _DeepSeekSession(Struct):
    """A conversation in DeepSeek's format 3. Its older exports have a `mapping`."""

    messages: list[_DeepSeekMessage]
    current_message_id: Id = None


def is_conversation(item: object) -> bool:
    """Tell whether a value has the shape of a conversation of one of the services."""
    if not isinstance(item, dict):
        return False
    return "mapping" in item or "chat_messages" in item or _is_deepseek_session(item)


def _is_deepseek_session(item: object) -> bool:
    """Tell whether a value is in DeepSeek's format 3. Many other files have a list of `messages` too."""
    if not (isinstance(item, dict) and isinstance(item.get("messages"), list)):
        return False
    has_fragments = any(isinstance(each, dict) and "fragments" in each for each in item["messages"])
    return has_fragments or "current_message_id" in item


def label_of(item: object) -> str:
    """Name a conversation for the person: by its title, or else its id."""
    return _title(item) or _identity(item)


def _title(item: object) -> str:
    return _first(item, "title", "name")


def _identity(item: object) -> str:
    return _first(item, "conversation_id", "id", "uuid")


def _first(item: object, *keys: str) -> str:
    """Give, as text, the first of these fields that has a plain value."""
    if not isinstance(item, dict):
        return ""
    for key in keys:
        value = item.get(key)
        if value and not isinstance(value, dict | list):
            return str(value)
    return ""


def _converted(item: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(item, shape)
    except msgspec.ValidationError as error:
        place = str(error).partition(" - at `$.")[2].rstrip("`")
        if place:
            raise InputError(tr("its {place} is not in a form that is known.", place=place)) from error
        raise InputError(tr("it is not a conversation.")) from error


def _service_and_branch(item: object) -> tuple[str, list[Node]]:
    """Recognise the service that wrote a conversation, and list the branch that was last seen."""
    if _is_deepseek_session(item):
        return "deepseek", _deepseek_branch(_converted(item, _DeepSeekSession))

    whole = _converted(item, _Conversation)
    unknown_fields = "" if is_conversation(item) else fields_of(item)
    if unknown_fields:
        raise InputError(
            tr("it has no text in a form that is known. Its fields are {fields}.", fields=unknown_fields)
        )
    if whole.chat_messages:
        nodes = _claude_nodes(whole.chat_messages)
        return "claude", last_seen(nodes, _name(whole.current_leaf_message_uuid))

    mapping = {name: node for name, node in (whole.mapping or {}).items() if node}
    is_deepseek = any(node.message and node.message.fragments for node in mapping.values())
    service = "deepseek" if is_deepseek else "chatgpt"
    return service, last_seen(_tree_nodes(mapping), _name(whole.current_node))


def conversation_from(item: object) -> Conversation:
    """Read one conversation. A message without a time takes the nearest before it."""
    service, branch = _service_and_branch(item)
    spoken = [node for node in branch if node.said]
    if not spoken:
        raise _no_text(item)

    began = _first(item, "create_time", "inserted_at", "created_at", "update_time", "updated_at")
    _, first_text = spoken[0].said[0]
    identity = _identity(item) or digest(began, spoken[0].id, first_text)
    name = f"{service}/{identity}"

    first_known_time = next((node.time for node in branch if node.time), UNKNOWN)
    time = _time(began) or first_known_time
    messages = []
    for node in spoken:
        time = (node.time or time).replace(microsecond=0)
        for role, text in node.said:
            messages.append(Message(role, text, time, digest(name, node.id, role)))
    return Conversation(name, messages, _title(item))


def _no_text(item: object) -> InputError:
    """Make the error for a conversation without text. It may be empty, or its messages may have a new shape."""
    fields = fields_of(_last_message(item))
    if not fields:
        return InputError(tr("it has no text from you or the assistant."))
    return InputError(
        tr(
            "it has no text from you or the assistant in a form that is known. "
            "Its last message has the fields {fields}.",
            fields=fields,
        )
    )


def _last_message(item: Any) -> object:
    messages = item.get("chat_messages") or item.get("messages")
    if not messages:
        nodes = (item.get("mapping") or {}).values()
        messages = [node.get("message") if node else None for node in nodes]
    return messages[-1] if isinstance(messages, list) and messages else None


def _name(value: Id) -> str | None:
    return None if value is None else str(value)


def _time(value: object) -> datetime | None:
    """Read a time, if it is one. UTC becomes this machine's zone, since Claude writes it wherever the person was."""
    if not value:
        return None
    try:
        time = parse_time(str(value))
    except InputError:
        return None
    return time if time.utcoffset() else time.astimezone()


def _said(texts: list[tuple[str | None, object]], as_shown: Callable[[str], str]) -> list[tuple[str, str]]:
    """Join speakers' pieces into one text for each role. `as_shown` takes a service's marks out of a reply."""
    pieces: dict[str, list[str]] = {}
    for speaker, text in texts:
        role = _ROLES.get((speaker or "").lower())
        if not role or not isinstance(text, str):
            continue
        shown = as_shown(text) if role == ASSISTANT else text
        if shown.strip():
            pieces.setdefault(role, []).append(shown)
    return [(role, "\n\n".join(each)) for role, each in pieces.items()]


def _said_in_fragments(fragments: list[_Block]) -> list[tuple[str, str]]:
    return _said([(each.type, each.content) for each in fragments], marks.as_deepseek_shows)


def _deepseek_branch(session: _DeepSeekSession) -> list[Node]:
    """Follow the branch that was last seen, without unfinished replies and exchanges that were filtered."""
    statuses = {str(each.id): (each.status or "FINISHED").upper() for each in session.messages}
    nodes = []
    for message in session.messages:
        said = _said_in_fragments(message.fragments or [])
        if statuses[str(message.id)] != "FINISHED":
            said = [(role, text) for role, text in said if role == USER]
        nodes.append(Node(str(message.id), _name(message.parent_id), _time(message.inserted_at), said))

    current = _name(session.current_message_id)
    if current not in statuses:
        # Times need not rise, but ids do.
        current = max(statuses, key=lambda number: (len(number), number), default=None)
    branch = last_seen(nodes, current)
    filtered_questions = {node.parent for node in branch if statuses[node.id] == "CONTENT_FILTER"}
    return [node for node in branch if node.id not in filtered_questions]


def _tree_nodes(mapping: dict[str, _TreeNode]) -> list[Node]:
    """Read the nodes of a `mapping`. A node that names no parent may be named as a child."""
    parents = {}
    for name, node in mapping.items():
        for child in node.children or ():
            parents[str(child)] = name

    nodes = []
    for name, node in mapping.items():
        message = node.message or _Message()
        if message.fragments:
            said = _said_in_fragments(message.fragments)
        else:
            said = _said(_chatgpt_texts(message), marks.as_chatgpt_shows)
        time = _time(message.inserted_at or message.create_time)
        nodes.append(Node(name, _name(node.parent) or parents.get(name), time, said))
    return nodes


def _chatgpt_texts(message: _Message) -> list[tuple[str | None, object]]:
    """List the speaker and text of each part of a message, if ChatGPT's page showed it."""
    content = message.content or _Content()
    metadata = message.metadata or {}
    is_shown = (
        content.content_type in (None, "text", "multimodal_text")
        and message.recipient in (None, "all")  # else it is a call to a tool
        and message.channel != "analysis"
        and not metadata.get("is_visually_hidden_from_conversation")
        and not metadata.get("is_user_system_message")
    )
    if not is_shown or not message.author:
        return []
    # A part that is an object is a picture, or speech with its text.
    texts = (part.get("text") if isinstance(part, dict) else part for part in content.parts or ())
    return [(message.author.role, text) for text in texts]


def _claude_nodes(messages: list[_ClaudeMessage]) -> list[Node]:
    """Read Claude's messages. Newer exports name each one's parent; otherwise it is the one before."""
    nodes: list[Node] = []
    previous = None
    for place, message in enumerate(messages):
        said = _said_in_claude_message(message)
        texts = [text for _, text in said]
        name = _name(message.uuid) or digest(str(place), *texts)
        parent = _name(message.parent_message_uuid) or previous
        nodes.append(Node(name, parent, _time(message.created_at), said))
        previous = name
    return nodes


def _said_in_claude_message(message: _ClaudeMessage) -> list[tuple[str, str]]:
    """Read a message's text blocks, or else its flat text without the reasoning that is mixed into it."""
    blocks = message.content if isinstance(message.content, list) else [_Block("text", text=message.content)]
    texts = [(message.sender, block.text) for block in blocks if block.type == "text"]
    said = _said(texts, marks.as_claude_shows)
    if said:
        return said

    flat = message.text or ""
    for block in blocks:
        if isinstance(block.thinking, str):
            flat = flat.replace(block.thinking, "")
    return _said([(message.sender, flat)], marks.as_claude_shows)
