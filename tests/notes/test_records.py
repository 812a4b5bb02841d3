"""Memories, ledger entries, cards and transcripts on a real vault."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vaultmem
from tests.support.helpers import START, contents, replace_in, talk, target_of, write
from tests.support.strategies import awkward_text
from vaultmem.errors import InputError, NotFoundError, StorageError
from vaultmem.notes import archive, ledger, memories, records, transcripts
from vaultmem.notes.messages import RESULT, Message
from vaultmem.operations.vault import OpenVault
from vaultmem.redaction.credentials import redact
from vaultmem.storage import home


@settings(max_examples=60)
@given(st.lists(awkward_text, min_size=1, max_size=4))
def test_messages_read_back_exactly(store, texts):
    stored = talk(store, *texts)
    assert [records.read(store, message.id).text for message in stored] == texts
    assert not any(message.is_edited for message in stored)


@settings(max_examples=60)
@given(awkward_text.filter(str.strip), awkward_text.filter(str.strip))
def test_fields_read_back_exactly(store, text, lesson):
    text, lesson = (value.replace("\r\n", "\n").strip().replace("\r\n", "\n") for value in (text, lesson))
    entry = ledger.write(store, text, "task", {"lesson": lesson})
    assert (entry.text, entry.fields) == (text, {"lesson": lesson})
    assert memories.add(store, text, sources=["[[x#^m1]]"]).text == text


def test_a_transcript_survives_windows_line_ends_and_a_bom(store, vault):
    texts = ["two\nlines", "```\ncode\r\n```"]
    file = vault / talk(store, *texts)[0].path
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))

    talk(store, "more")

    assert [message.text for message in transcripts.read(store, "S-001")] == [*texts, "more"]
    assert file.read_bytes().startswith(b"\xef\xbb\xbf") and file.read_bytes().count(
        b"\n"
    ) == file.read_bytes().count(b"\r\n")


def test_no_note_grows_past_500_kb(store, vault):
    huge = "\x01" * 70_000 + "长" * 300_000 + "\n" * 40_000
    talk(store, huge, *map(str, range(250)))
    assert max(map(len, contents(vault).values())) < 500_000
    assert records.read(store, "S-001.1").text == huge
    assert records.read(store, "S-001.251").text == "249"


def test_message_numbers_are_not_reused_after_the_newest_part_is_deleted(store, vault):
    last = talk(store, *map(str, range(120)))[-1]
    (vault / last.path).unlink()
    transcripts.append(store, transcripts.Origin("test:chat"), [Message("user", "later", START, "new")])
    assert transcripts.last_number(store, "S-001") > 120
    with pytest.raises(NotFoundError, match="deleted"):
        records.read(store, last.id)


def test_tool_output_is_folded_and_clipped(store, vault):
    transcripts.append(store, transcripts.Origin("t"), [Message(RESULT, "x" * 2500, START, "k", "bash")])
    record = records.read(store, "S-001.1")
    assert record.text.startswith("x" * 2000 + "\n(clipped at 2000 characters; 500 more")
    assert "> [!abstract]- Tool result · bash" in (vault / record.path).read_text(encoding="utf-8")


def test_a_memory_is_found_after_the_person_moves_and_edits_both_notes(store, vault):
    (said,) = talk(store, "Keep it short, please")
    memory = memories.add(store, "Keep replies short.", "preference", sources=[said.link])
    moved = write(vault, "Elsewhere/Brevity.md", (vault / memory.note.path).read_bytes())
    (vault / memory.note.path).unlink()
    (vault / said.path).rename(vault / "Old chat.md")
    replace_in(moved, "kind: preference", "mine: kept\nkind: Fact")
    replace_in(moved, "Keep replies short.", "Keep replies very short.")

    memories.update(store, memories.get(store, "m-1"), {"pinned": True})
    record = records.read(store, "M-001")

    assert (record.path, record.kind, record.text) == (
        "Elsewhere/Brevity.md",
        "fact",
        "Keep replies very short.",
    )
    assert [(s.id, s.text, target_of(s.uri)) for s in record.sources] == [
        ("S-001.1", "Keep it short, please", ("Old chat.md", "m1"))
    ]
    assert b"mine: kept" in moved.read_bytes()


def test_an_id_gives_its_record_or_the_reason(engine, store, vault):
    first, second = memories.add(store, "one"), memories.add(store, "two")
    (vault / second.note.path).unlink()
    shutil.copy(vault / first.note.path, vault / "copy.md")
    engine.close()
    shutil.rmtree(home.folder())

    with vaultmem.open(vault) as memory:
        with pytest.raises(StorageError, match="held by more than one note"):
            memory.read("M-001")
        with pytest.raises(NotFoundError, match="deleted"):
            memory.read("M-002")
        with pytest.raises(NotFoundError, match="never issued"):
            memory.read("M-003")
        assert memory.remember("three").id == "M-003"


def test_a_newer_format_is_read_but_not_written(store, vault):
    memories.add(store, "kept")
    replace_in(vault / "Memory/Settings.md", "format: 1", "format: 2")
    before = contents(vault)
    with pytest.raises(StorageError, match="newer vaultmem"):
        memories.add(store, "refused")
    assert contents(vault) == before and records.read(store, "M-001").text == "kept"


def test_the_memory_folder_can_be_renamed(store, vault):
    (vault / "Memory").rename(vault / "Agent")
    assert memories.add(store, "here").note.path == "Agent/Memories/M-001 here.md"


def test_a_change_set_is_all_or_none(store, vault):
    before = contents(vault)
    with pytest.raises(InputError), store.change("two things"):
        memories.add(store, "fine")
        ledger.write(store, "", "observation")
    assert contents(vault) == before and not memories.everything(store)
    assert memories.add(store, "fine").id == "M-001"


def test_a_write_does_not_overwrite_an_edit_made_meanwhile(store, vault):
    memory = memories.add(store, "ours")
    with pytest.raises(StorageError, match="edited meanwhile"), store.change("slow"):
        ledger.write(store, "goes with it", "observation")
        memories.update(store, memory, {"pinned": True})
        replace_in(vault / memory.note.path, "ours", "theirs")
    assert memories.get(store, memory.id).text == "theirs" and not ledger.everything(store)


def test_two_engines_never_issue_the_same_id(store, vault):
    with OpenVault(vault) as other:
        issued = [memories.add(either, "x").id for _ in range(3) for either in (store, other.store)]
        assert len(set(issued)) == 6 == len(memories.everything(other.store))


def test_a_later_word_is_a_new_ledger_entry(vm, vault):
    first = vm.ledger_add("Port was wrong", "correction", fields={"judgement": "thought 8080"})
    written = (vault / first.path).read_bytes()
    later = vm.ledger_add("", fields={"outcome": "8081 works"}, follows="l1")

    assert (vault / first.path).read_bytes() == written and later.kind == "correction"
    assert vm.read(first.id).remark == "Followed by L-002."
    with pytest.raises(InputError, match="no “remedy”"):
        vm.ledger_add("x", "task", fields={"remedy": "y"})


def test_a_card_keeps_its_whole_original_and_is_written_once(store):
    (said,) = talk(store, "export it")
    span = [said, replace(said, role=RESULT, text="row\n" * 60_000, key="result")]
    draft = archive.CardDraft("Export <% x %>", "Streamed now.", span, ["export"], ["tests"], [said.link])
    for _ in range(2):
        archive.write_batch(
            store, [draft], source="c:1", summary="", session="S-001", scope="global", time=START
        )

    assert [card.id for card in archive.cards(store)] == ["C001"]
    assert records.read(store, "C1").text == "Streamed now.\nunfinished: - tests\nkeywords: export"
    assert records.read(store, "C001.2").text == "row\n" * 60_000
    assert records.read(store, "B1").remark == "Cards: C001"


# Put together here, so that no scanner takes this file for a leak.
SECRETS = [
    "sk-" + "0123456789abcdef" * 2,
    "sk-ant-api03-" + "Ab1_" * 20,
    "0123456789abcdef" * 2 + ".AbCdEfGh12345678",
    "LTAI" + "5tAbCdEf12345678",
    "AKID" + "a1" * 16,
    "AKIA" + "ABCD1234" * 2,
    "ghp_" + "aB3" * 12,
    "eyJ" + "hbGciOiJI.eyJzdWIiOiIx.c2lnbmF0dXJl",
    "-----BEGIN RSA "
    + "PRIVATE KEY-----\nProc-Type: 4\nMIIEowIBAAKCAQEAxx\nAb==\n-----END RSA PRIVATE KEY-----",
    "-----BEGIN " + "PRIVATE KEY-----\n" + "MIIEowIBAAKCAQEA" * 4,
]


@pytest.mark.parametrize("secret", SECRETS)
def test_credentials_are_replaced_even_inside_chinese(secret):
    assert redact(f"密钥是{secret}，别外传").startswith("密钥是(redacted ")
    assert redact(f"密钥是{secret}，别外传").endswith(")，别外传")


@pytest.mark.parametrize(
    "text",
    [
        "task-" + "a1" * 12,
        "sk-learn-style-estimators-2024",
        "http://localhost:8080/a@b",
        "服务在http://localhost:3000，联系admin@example.com",
        "https://example.com，邮箱:a@b.com",
        "secret: production-database-credentials-v2",
        "From -----BEGIN " + "PRIVATE KEY----- down to -----END PRIVATE KEY-----",
        "api_key = read_key_from_env_2(x)",
    ],
)
def test_ordinary_text_is_not_redacted(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "my api key: {}.",
        'API_KEY  = "{}"',
        "\x1b[32msk-{}",
        "db?user=me&password={}&x=1",
        "pg://me@corp.com:{}@h/db",
        "https://{}@h.com",
    ],
)
def test_credentials_in_their_usual_surroundings(text):
    assert "0123" not in redact(text.format("0123456789abcdef" * 2))


def test_a_message_survives_small_edits_around_it(store, vault):
    file = vault / talk(store, "one", "two")[0].path
    replace_in(file, "\n^m1", "my comment\n\n^m1")
    replace_in(file, "^m2", "^best-bit")
    assert [records.read(store, f"S-1.{number}").text for number in (1, 2)] == ["one", "two"]


def test_no_credential_reaches_the_disk_unless_the_setting_is_off(store, tmp_path):
    text = f"{SECRETS[0]} and postgres://me:p@ss2word@db/x"
    talk(store, text)
    memories.add(store, text)
    ledger.write(store, text, "observation", details={"lesson": text})
    everything = contents(tmp_path)
    assert not [path for path, content in everything.items() if b"0123456789" in content + path.encode()]
    assert memories.get(store, "M-1").text == "(redacted api key) and postgres://me:(redacted password)@db/x"

    store.configure({"redact_credentials": "Off"})
    assert memories.add(store, text).text == text


def test_a_change_is_shown_at_its_local_time(vm):
    vm.remember("The user drinks oolong.")
    times = [vm.history()[0].time, vm.why("M-001").history[0][0], vm.undo().time]
    assert {time.isoformat() for time in times} == {"2026-03-09T14:05:00+08:00"}
