"""Which messages of an exported conversation come in, and with what text and time."""

from datetime import timedelta

import pytest

from tests.importers.helpers import every_service, said
from tests.support.exports import (
    add_node,
    chatgpt,
    chatgpt_message,
    claude,
    deepseek,
    deepseek_message,
)
from tests.support.helpers import START
from vaultmem.notes import transcripts
from vaultmem.notes.times import UNKNOWN


@every_service
def test_a_conversation_keeps_its_title_roles_and_times_and_no_reasoning(service, vm, store, export):
    vm.import_chat(export(service("a", "渡轮几点开？", "Nine.")))
    messages = transcripts.read(store, "S-001")
    assert [(m.role, m.text, m.time) for m in messages] == [
        ("user", "渡轮几点开？", START),
        ("assistant", "Nine.", START + timedelta(minutes=1)),
    ]
    assert messages[0].path.endswith("S-001 Ferry plans.md") and vm.search("渡轮")[0].id == "S-001.1"


def test_the_branch_is_the_current_one_even_if_another_is_newer(vm, store, export):
    talk = chatgpt("a", "question", "kept")
    add_node(talk["mapping"], "again", "1", chatgpt_message(9, "regenerated"))
    vm.import_chat(export(talk))
    assert said(store) == [["question", "kept"]]


@pytest.mark.parametrize("missing", ["children", "parent"])
def test_without_a_current_node_the_newest_leaf_is_taken(missing, vm, store, export):
    talk = deepseek("a", "question", "first", "more", "and more")
    add_node(talk["mapping"], "again", "1", deepseek_message(9, "regenerated"))
    talk["mapping"] = dict(reversed(talk["mapping"].items()))
    for node in talk["mapping"].values():
        del node[missing]
    vm.import_chat(export(talk))
    assert said(store) == [["question", "regenerated"]]


def test_claudes_branches_are_followed_where_it_names_parents(vm, store, export):
    talk = claude("a", "typo", "answer", "edited", "new answer")
    for message, parent in zip(talk["chat_messages"], ["0000", "a-0", "0000", "a-2"], strict=True):
        message["parent_message_uuid"] = parent
    vm.import_chat(export(talk))
    assert said(store) == [["edited", "new answer"]]


def test_claudes_flat_text_is_used_where_it_has_no_blocks(vm, store, export):
    talk = claude("a", "x", "answer")
    talk["chat_messages"][0] |= {"content": None, "text": "flat"}
    del talk["chat_messages"][1]["content"][1]
    vm.import_chat(export(talk))
    assert [text.strip() for text in said(store)[0]] == ["flat", "answer"]


@pytest.mark.parametrize(
    "hidden",
    [
        {"author": {"role": "system"}},
        {"author": {"role": "tool"}},
        {"author": None},
        {"content": None},
        {"recipient": "bio"},
        {"channel": "analysis"},
        {"metadata": {"is_visually_hidden_from_conversation": True}},
        *(
            {"content": {"content_type": kind, "parts": ["unspoken"]}}
            for kind in ("thoughts", "reasoning_recap", "user_editable_context")
        ),
    ],
)
def test_what_chatgpt_did_not_show_stays_out(hidden, vm, store, export):
    talk = chatgpt("a", "question", "unspoken", "thanks")
    talk["mapping"]["2"]["message"] |= hidden
    vm.import_chat(export(talk))
    assert said(store) == [["question", "thanks"]]


def test_pictures_and_citation_marks_go_and_speech_stays(vm, store, export):
    talk = chatgpt("a", "x", "Nine.\ue200cite\ue202turn0search1\ue201")
    parts = [{"asset_pointer": "file-1"}, "Look", {"content_type": "audio_transcription", "text": "here"}]
    talk["mapping"]["1"]["message"]["content"] = {"content_type": "multimodal_text", "parts": parts}
    vm.import_chat(export(talk))
    assert said(store) == [["Look\n\nhere", "Nine."]]


def test_deepseeks_citation_marks_go_unless_the_user_typed_them(vm, store, export):
    vm.import_chat(export(deepseek("a", "What is [citation:1]?", "九点[citation:1][citation:12]。")))
    assert said(store) == [["What is [citation:1]?", "九点。"]]


def test_a_message_without_a_time_takes_the_nearest_before_it(vm, store, export):
    timed, timeless = chatgpt("a", "one", "two", "three"), chatgpt("b", "one") | {"create_time": None}
    for talk, name in ((timed, "1"), (timed, "3"), (timeless, "1")):
        talk["mapping"][name]["message"] |= {"create_time": None, "metadata": None}
    vm.import_chat(export(timed, timeless))
    times = [m.time for name in ("S-001", "S-002") for m in transcripts.read(store, name)]
    assert times == [START, *[START + timedelta(minutes=1)] * 2, UNKNOWN]
