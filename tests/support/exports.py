"""Conversations as DeepSeek, ChatGPT and Claude export them. The texts are the user's and the assistant's by turns."""

import json
import zipfile
from datetime import UTC, timedelta

from tests.support.helpers import START


def _linked(messages):
    mapping, parent = {"root": {"id": "root", "parent": None, "children": [], "message": None}}, "root"
    for number, message in enumerate(messages, 1):
        parent = add_node(mapping, str(number), parent, message)
    return mapping


def add_node(mapping, name, parent, message):
    mapping[name] = {"id": name, "parent": parent, "children": [], "message": message}
    mapping[parent]["children"].append(name)
    return name


def deepseek_message(number, text, start=START):
    fragments = [{"type": "THINK", "content": "unspoken"}, {"type": "RESPONSE", "content": text}]
    return {
        "inserted_at": (start + timedelta(minutes=number, microseconds=505000)).isoformat(),
        "fragments": fragments if number % 2 else [{"type": "REQUEST", "content": text}],
    }


def deepseek(name, *texts, title="Ferry plans", start=START):
    mapping = _linked(deepseek_message(number, text, start) for number, text in enumerate(texts))
    return {"id": name, "title": title, "inserted_at": start.isoformat(), "mapping": mapping}


def deepseek_session(name, *texts, title="Ferry plans", start=START):
    """A conversation in DeepSeek's format 3."""
    messages = [
        {
            "id": number + 1,
            "parent_id": number or None,
            "role": ("USER", "ASSISTANT")[number % 2],
            "status": "FINISHED",
            "inserted_at": f"{(start + timedelta(minutes=number)).astimezone(UTC):%Y-%m-%dT%H:%M:%S}.505000123Z",
            "fragments": deepseek_message(number, text)["fragments"],
        }
        for number, text in enumerate(texts)
    ]
    facts = {"id": name, "title": title, "inserted_at": start.isoformat()}
    return {**facts, "current_message_id": len(texts), "messages": messages}


def deepseek_files(*sessions, version=3):
    """The members of an export in that format."""
    index = [{key: each[key] for key in ("id", "title", "current_message_id")} for each in sessions]
    return {
        "manifest.json": {"export_format_version": version},
        "user.json": {"id": "u1", "email": "mo@example.com"},
        "chat_session_index.json": index,
        **{f"chat_sessions/{each['id']}.json": each for each in sessions},
    }


def chatgpt_message(number, text, start=START, **more):
    return {
        "author": {"role": ("user", "assistant")[number % 2], "name": None, "metadata": {}},
        "create_time": start.timestamp() + 60 * number + 0.25,
        "content": {"content_type": "text", "parts": [text]},
        "status": "finished_successfully",
        "metadata": {},
        "recipient": "all",
        **more,
    }


def chatgpt(name, *texts, title="Ferry plans", start=START):
    mapping = _linked(chatgpt_message(number, text, start) for number, text in enumerate(texts))
    facts = {"conversation_id": name, "title": title, "create_time": start.timestamp()}
    return {**facts, "mapping": mapping, "current_node": str(len(texts))}


def claude(name, *texts, title="Ferry plans", start=START):
    messages = [
        {
            "uuid": f"{name}-{number}",
            "sender": ("human", "assistant")[number % 2],
            "text": f"unspoken {text}",
            "content": [{"type": "thinking", "thinking": "unspoken"}, {"type": "text", "text": text}],
            "created_at": f"{(start + timedelta(minutes=number)).astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        }
        for number, text in enumerate(texts)
    ]
    return {"uuid": name, "name": title, "created_at": start.isoformat(), "chat_messages": messages}


def zipped(file, members):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes | str) else json.dumps(content))
    return file
