"""What the tests of imports share."""

import pytest

from tests.support.exports import (
    chatgpt,
    claude,
    deepseek,
    deepseek_session,
)
from tests.support.helpers import contents
from vaultmem.notes import transcripts

every_service = pytest.mark.parametrize("service", [deepseek, deepseek_session, chatgpt, claude])


ACCOUNT = {
    "user.json": {"id": "u1", "email": "mo@example.com"},
    "users.json": [{"uuid": "u1", "full_name": "Mo"}],
    "shared_conversations.json": [{"id": "s1", "conversation_id": "a", "title": "Shared"}],
    "chat.html": "<html>unspoken</html>",
    "file-1.png": b"\x89PNG\xff\xfe",
    "__MACOSX/._conversations.json": b"\0\5\x16\7",
}


def said(store):
    return [[m.text for m in transcripts.read(store, each.id)] for each in transcripts.sessions(store)]


def transcripts_in(vault):
    return {path: content for path, content in contents(vault).items() if "/Sessions/" in path}


def circular():
    talk = chatgpt("b", "one", "two", title="Bad one")
    talk["mapping"]["1"]["parent"] = "2"
    return talk
