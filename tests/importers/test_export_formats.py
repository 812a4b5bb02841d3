"""What is particular to each service's export today, and exports that are not known."""

import json
import zipfile

import pytest

from tests.support.exports import chatgpt, claude, deepseek, deepseek_files, deepseek_session, zipped
from tests.support.helpers import write
from vaultmem.notes import transcripts

PLACEHOLDER = "```\nThis block is not supported on your current device yet.\n```\n"
CLAUDE_MANIFEST = {
    "data_files": [
        {"category": name, "filename": f"{name}-000.zip", "export_url": "https://example.com/single-use"}
        for name in ("projects", "conversations")
    ]
}


@pytest.fixture
def imported(vm, store, tmp_path):
    """Imports a ZIP with these members. Gives the texts of all sessions."""

    def run(members):
        assert not vm.import_chat(zipped(tmp_path / "export.zip", members)).skipped
        return [[m.text for m in transcripts.read(store, each.id)] for each in transcripts.sessions(store)]

    return run


@pytest.fixture
def refusal(run, engine):
    return lambda path: run("import", "chat", path, status=2).stderr


def test_deepseeks_sessions_come_in_without_account_files_or_attachments(imported):
    members = deepseek_files(
        deepseek_session("a", "渡轮几点开？", "九点[citation:1]。"), deepseek_session("b", "hi")
    )
    members["chat_sessions/a_files/conversations.json"] = [chatgpt("c", "someone else's")]
    members["chat_sessions/a_files/broken.json"] = "{"
    members = {f"my_files/{name}": content for name, content in members.items()}
    assert imported(members) == [["渡轮几点开？", "九点。"], ["hi"]]


@pytest.mark.parametrize("part", ["", "chat_sessions", "chat_sessions/a.json"])
def test_deepseeks_export_can_be_given_unpacked(part, vm, tmp_path):
    with zipfile.ZipFile(zipped(tmp_path / "x.zip", deepseek_files(deepseek_session("a", "hi")))) as archive:
        archive.extractall(tmp_path / "unpacked")
    assert vm.import_chat(tmp_path / "unpacked" / part).added == 1


@pytest.mark.parametrize(("current", "reply"), [(2, "first"), (None, "regenerated"), (99, "regenerated")])
def test_deepseeks_branch_ends_at_the_current_message_or_else_the_largest_id(current, reply, imported):
    session = deepseek_session("a", "question", "first") | {"current_message_id": current}
    again = deepseek_session("a", "question", "regenerated")["messages"][1]
    session["messages"].insert(0, again | {"id": 10, "inserted_at": "2020-01-01T00:00:00Z"})
    assert imported(deepseek_files(session)) == [["question", reply]]


def test_deepseeks_unfinished_canned_and_filtered_replies_stay_out(imported):
    session = deepseek_session("a", "one", "cut", "two", "canned", "filtered", "sorry", "three", "kept")
    session["messages"][1]["status"] = "INCOMPLETE"
    session["messages"][3]["fragments"][1]["type"] = "TEMPLATE_RESPONSE"
    session["messages"][5]["status"] = "CONTENT_FILTER"
    assert imported(deepseek_files(session)) == [["one", "two", "three", "kept"]]


def test_a_damaged_deepseek_session_is_named_and_the_rest_come_in(vm, tmp_path):
    members = deepseek_files(deepseek_session("b", "hi")) | {"chat_sessions/a.json": '{"id": "a", "mess'}
    done = vm.import_chat(zipped(tmp_path / "x.zip", members))
    assert done.added == 1 and "chat_sessions/a.json is damaged" in done.reasons[0]


@pytest.mark.parametrize("shift", [0, 1, 2, 100])
@pytest.mark.parametrize("is_old_first", [True, False])
def test_a_chat_in_both_of_deepseeks_formats_is_imported_once(is_old_first, shift, imported):
    texts = ["go on", "ok", "go on", "ok"]
    old = {"conversations.json": [deepseek("a", *texts[: 2 if is_old_first else 4])]}
    session = deepseek_session("a", *texts[: 4 if is_old_first else 2]) | {"current_message_id": None}
    for message in session["messages"]:
        message["id"] += shift
        message["parent_id"] = message["id"] - 1
    first, second = (old, deepseek_files(session)) if is_old_first else (deepseek_files(session), old)
    imported(first)
    assert imported(second) == imported(first) == [texts]


@pytest.mark.parametrize("target", ["S-001.1", "花生过敏"])
def test_what_was_forgotten_stays_out_when_a_new_format_numbers_it_anew(target, imported, vm):
    texts = ["我对花生过敏", "ok", "go on", "fine"]
    imported({"conversations.json": [deepseek("a", *texts)]})
    vm.forget(target, as_text=not target.startswith("S-"))
    before = imported({"conversations.json": [deepseek("a", *texts)]})
    session = deepseek_session("a", *texts) | {"current_message_id": None}
    for message in session["messages"]:
        message["id"] += 10
        message["parent_id"] = message["id"] - 1
    assert imported(deepseek_files(session)) == before and "花生" not in str(before)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ('Go to \ue200entity\ue202["place","Lisbon"]\ue201.', "Go to Lisbon."),
        ('\ue200entity\ue202["city", "\\u91cc斯本", 0]\ue201很美', "里斯本很美"),
        ('Buy \ue200product_entity\ue202["turn0product1","Kindle"]\ue201.', "Buy Kindle."),
        (
            "See \ue200url\ue202the map\ue202https://example.com/m\ue201.",
            "See the map (https://example.com/m).",
        ),
        ("See \ue200url\ue202the map\ue202turn0search1\ue201.", "See the map."),
        ('Look.\ue200image_group\ue202{"query":\n["tram"]}\ue201', "Look."),
        ("News.\ue200navlist\ue202More\ue202turn0news1,turn0news2\ue201", "News."),
        ("\ue203Nine.\ue204\ue206", "Nine."),
        ("Nine.【13†source】【4:0†notes.pdf】【注意】", "Nine.【注意】"),
        ("Nine.&#8203;:contentReference[oaicite:0]{index=0}", "Nine."),
        ("Nine.\ue200entity\ue202not JSON\ue201\ue200cite\ue202turn0sea", "Nine."),
    ],
)
def test_chatgpts_marks_read_as_its_page_shows_them(stored, shown, imported):
    assert imported({"conversations.json": [chatgpt("a", stored, stored)]}) == [[stored, shown]]


@pytest.mark.parametrize(
    ("flat", "shown"),
    [
        ("This block is not supported in Safari.", ["This block is not supported in Safari."]),
        (PLACEHOLDER * 2, []),
        (PLACEHOLDER.strip("`\n"), []),
        (f"{PLACEHOLDER}\nAt nine.", ["At nine."]),
    ],
)
def test_claudes_placeholder_is_not_its_words(flat, shown, imported):
    talk = claude("a", "When?", "x")
    talk["chat_messages"][1] |= {"text": flat, "content": [{"type": "tool_use", "name": "search"}]}
    assert imported({"conversations.json": [talk]}) == [["When?", *shown]]


@pytest.mark.parametrize("given", ["downloads", "downloads/manifest-1f.json"])
def test_claudes_manifest_gets_the_name_of_the_zip_to_fetch(given, refusal, tmp_path):
    write(tmp_path, "downloads/manifest-1f.json", json.dumps(CLAUDE_MANIFEST, indent=2))
    message = refusal(tmp_path / given)
    assert "download conversations-000.zip from" in message and "single-use" not in message


def test_claudes_manifest_beside_its_zip_points_to_that(refusal, tmp_path):
    write(tmp_path, "downloads/manifest-1f.json", json.dumps(CLAUDE_MANIFEST))
    zipped(tmp_path / "downloads/conversations-000.zip", {"conversations.json": [claude("a", "hi")]})
    assert "Import conversations-000.zip, which is beside it" in refusal(tmp_path / "downloads")


def test_messages_of_a_later_shape_are_named_with_the_format(refusal, tmp_path):
    session = deepseek_session("a", "hi") | {"messages": [{"id": 1, "blocks": ["private"]}]}
    message = refusal(zipped(tmp_path / "x.zip", deepseek_files(session, version=4)))
    assert "the fields id, blocks" in message and "format 4" in message and "private" not in message


def test_a_later_deepseek_format_is_named_with_its_files(refusal, tmp_path):
    members = deepseek_files(version=4) | {"chats/a.json": {"id": "a", "turns": ["private"]}}
    message = refusal(zipped(tmp_path / "x.zip", members))
    assert "format 4" in message and "chats/a.json (id, turns)" in message and "private" not in message


@pytest.mark.parametrize("name", ["conversations.json", "chat_sessions/a.json", "Takeout/MyActivity.json"])
def test_an_unknown_export_is_named_by_its_files_and_fields(name, refusal, tmp_path):
    message = refusal(zipped(tmp_path / "x.zip", {name: [{"header": "private", "turns": []}]}))
    assert name in message and "header, turns" in message and "private" not in message


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", [lambda one: one, lambda one: [one]])
def test_an_unknown_file_is_named_by_its_fields(shape, indent, refusal, tmp_path):
    file = write(tmp_path, "saved.json", json.dumps(shape({"header": "private", "turns": []}), indent=indent))
    assert "header, turns" in refusal(file)
