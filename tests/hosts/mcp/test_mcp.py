"""Other agents' way in, on a real process."""

import re
import shutil
import subprocess
import sys

import pytest
from mcp import MCPError

from tests.support.helpers import contents, replace_in, talk, wait_for, write
from tests.support.local import memory, observation
from vaultmem.interfaces import tools
from vaultmem.notes import memories, observations, projects
from vaultmem.storage.files import retry_if_locked


def test_the_tools_are_dshs_own_with_hints_and_output_schemas(agent):
    listed = agent.tools()
    hints = {name: tool.annotations.read_only_hint for name, tool in listed.items()}
    assert hints == {
        **dict.fromkeys(["vault_context", "vault_search", "vault_read"], True),
        **dict.fromkeys(["vault_remember", "vault_ledger"], False),
    }
    shared = [tool.definition() for tool in tools.TOOLS.values() if tool.name in listed]
    assert len(shared) == 4
    for each in shared:
        tool = listed[each["name"]]
        assert (tool.description, tool.input_schema) == (each["description"], each["parameters"])
    assert all(tool.output_schema["properties"] for tool in listed.values())


def test_only_the_tool_that_corrects_closes_and_undoes_is_marked_destructive(agent):
    destructive = [name for name, tool in agent.tools().items() if tool.annotations.destructive_hint]
    assert destructive == ["vault_remember"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ('["tea", "乌龙"]', ("tea", "乌龙")),
        (" []", ()),
        ("null", ()),
        ("['tea', '乌龙',]", ("tea", "乌龙")),
        ('["tea"，"乌龙"]', ("tea", "乌龙")),
        ('[2024, "tax", null]', ("2024", "tax")),
        ("tea, 乌龙", ("tea", "乌龙")),
        ("[a] b", ("[a] b",)),
    ],
)
def test_a_list_can_come_as_json_text(agent, vm, given, kept):
    agent.use("vault_remember", text='["The user drinks tea."]', keywords=given)
    record = vm.read("M-001")
    assert (record.text, tuple(record.keywords)) == ('["The user drinks tea."]', kept)


def test_an_object_can_come_as_json_text(agent, vm):
    agent.use("vault_ledger", text="Shipped.", kind="task", fields='{"outcome": "It works."}')
    assert "outcome: It works." in vm.read("L-001").text


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_model_is_told_of_no_tool_that_it_lacks_and_that_nothing_is_learned(store, agent, language):
    store.configure({"language": language})
    listed, given = agent.tools(), agent.use("vault_context", message="hello")["text"]
    assert set(re.findall(r"vault_\w+", f"{agent.client.instructions} {listed} {given}")) == set(listed)
    assert store.words["prompt"]["does_not_learn"] in given and store.words["prompt"]["learns"] not in given


def test_context_is_what_a_dsh_session_there_is_given(host, store, vm, app, agent):
    store.configure({"remembered_lines": 1, "catalogue_lines": 0})
    vm.remember("Keep replies short.", kind="preference")
    vm.pin("M-001")
    for text in ("The user is allergic to peanuts.", "The user lives in Hangzhou.", "The user has a cat."):
        vm.remember(text)
    chat = host.chat("a", str(app)).hear("Is there any dish with peanuts that I can order?")

    given = agent.use("vault_context", message="Is there any dish with peanuts that I can order?")

    assert {"M-001", "M-002"} <= set(given["ids"])
    assert re.findall(r"(?m)^- .*", given["text"]) == re.findall(r"(?m)^- .*", chat.section + chat.tail)


def test_search_and_read_answer_in_dshs_words_and_in_fields(host, store, app, agent):
    said = talk(store, "渡轮九点开", "好的", "x" * 2500)
    chat = host.chat("a", str(app))
    for name, arguments in (("vault_search", {"query": "渡轮", "around": 1}), ("vault_read", {"id": "s1.3"})):
        assert agent.call(name, **arguments).content[0].text == chat.tool(name, **arguments)

    hit = agent.use("vault_search", query="渡轮", around=1)["hits"][0]
    assert (hit["id"], hit["snippet"], hit["role"]) == (said[0].id, "渡轮九点开", "user")
    assert "好的" in hit["after"][0]
    assert agent.use("vault_search", limit=1)["next_offset"] == 1
    first = agent.use("vault_read", id=said[2].id)
    rest = agent.use("vault_read", id=said[2].id, offset=first["next_offset"])
    assert first["text"] + rest["text"] == said[2].text and "next_offset" not in rest


def test_the_ledger_lists_an_entry_until_it_is_settled(agent):
    entry = agent.use("vault_ledger", text="Move the cron job", kind="handoff")["id"]
    assert agent.use("vault_ledger")["unfilled"] == [
        {"id": entry, "kind": "handoff", "text": "Move the cron job", "missing": "resolution"}
    ]
    agent.use("vault_ledger", follows=entry, fields={"resolution": "Moved"})
    assert agent.use("vault_ledger") == {"unfilled": []}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_what_it_writes_or_changes_names_the_client(vm, run, vault, connect, mode):
    vm.remember("Choose a retention period.", kind="open")
    agent = connect(mode=mode)
    agent.use("vault_remember", text="Staging is on port 5432.")
    agent.use("vault_remember", id="M-002", text="Staging is on port 6543.")
    agent.use("vault_remember", text="the move", action="dropped_topic")
    agent.use("vault_ledger", text="Skipped the tests", kind="deviation")
    agent.use("vault_remember", id="M-001", action="close")

    for name in ("M-002", "M-003", "M-004", "L-001", "L-002"):
        assert "written_by: claude-code\n" in (vault / run("read", name, "--json")["path"]).read_text("utf-8")
        assert "Written by claude-code." in run("read", name).output
    closed = agent.use("vault_read", id="M-001")["remark"]
    assert closed.endswith("Changed by claude-code.") and "Written" not in closed
    run("undo")
    assert run("read", "M-001", "--json")["remark"] is None
    run("doctor")


@pytest.mark.parametrize(
    "name", ['[[Diary]] <% tp.x %> `= 1`"\npinned: true\n---\n#tag' + "x" * 5000, " ", "通义 灵码"]
)
def test_a_clients_name_stays_text(store, connect, name):
    connect(name=name).use("vault_remember", text="The user drinks oolong.")
    written = memories.get(store, "M-001")
    signature = written.note.text("written_by")
    assert (written.text, written.pinned) == ("The user drinks oolong.", False)
    assert re.fullmatch(r"[^\[<`#\n]{1,60}", signature)
    assert signature == name or not name.startswith("通义")


def test_a_write_reaches_a_running_session_at_its_next_turn(engine, store, host, app, agent):
    engine.watch()
    chat = host.chat("a", str(app)).say("hello")
    agent.use("vault_remember", text="Staging is on port 6543.", scope="project")
    wait_for(lambda: memories.everything(store))
    assert "new: M-001 Staging is on port 6543." in chat.say("go on").tail
    assert "6543" not in host.chat("b", "/code/other").say("staging port?").section


def test_a_project_that_only_a_client_has_worked_in_gets_its_page(store, app, agent):
    scope = agent.use("vault_remember", text="Staging is on port 6543.", scope="project")["scope"]
    assert memories.get(store, "M-001").note.text("project") == projects.link_for(store, scope)
    assert projects.with_scope(store, scope).items("paths") == [app.resolve().as_posix()]


def test_it_sees_edits_made_while_it_runs(vm, store, vault, agent):
    file = vault / vm.remember("The user drinks oolong.").path
    assert "oolong" in agent.use("vault_context", message="tea?")["text"]
    replace_in(file, "drinks oolong", "drinks matcha")
    hits = wait_for(lambda: agent.use("vault_search", query="matcha")["hits"])
    assert [hit["id"] for hit in hits] == ["M-001"]
    retry_if_locked(file.unlink)
    write(vault, store.folder("memories") + "/Bike.md", "The user cycles to work.")
    assert wait_for(lambda: agent.use("vault_context", message="tea?", full=True)["ids"] == ["M-002"])
    assert agent.use("vault_read", id="M-002")["text"] == "The user cycles to work."


@pytest.fixture
def private(host, store, vault, den, tmp_path):
    """Records that a session in `app` must not see. Each says `zebra`. Returns their ids."""
    hidden = []
    for name, directory in (("friend", den), ("other", str(tmp_path / "other"))):
        chat = host.chat(name, directory).say(f"The zebra of {name} is ill. Call me Lin.")
        chat.learn(
            memories=[memory(f"The zebra of {name} is ill.", f"zebra of {name} is ill", scope="project")],
            observations=[observation("Take the zebra to the vet.", f"zebra of {name} is ill")],
        )
        entry = re.search(r"L-\d+", chat.tool("vault_ledger", text="Feed the zebra", kind="handoff"))[0]
        chat.tool("vault_remember", text="Call me Lin." if name == "friend" else "The user is tall.")
        chat.compact("About the zebra.")
        session = chat.conversation.session_id
        hidden += [entry, session, f"{session}.1", observations.of_session(store, session)[0].id]
    write(vault, "Diary/today.md", "The zebra is ill.")
    write(vault, "Work/plan.md", "The giraffe is well.")
    store.configure({"shared_folders": ["Work"]})
    assert [each.scope == "global" for each in memories.everything(store)] == [False, True, False, True]
    return [*hidden, "M-001", "M-003", "B001", "B002", "C001", "C002", "C001.1", "C002.1"]


def everything_shown(agent, hidden):
    results = [
        agent.call("vault_context", message="How is the zebra? Is it still ill?"),
        agent.call("vault_search", query="zebra is ill", around=5, limit=50),
        agent.call("vault_search", query="zebro"),
        agent.call("vault_search", limit=50),
        agent.call("vault_ledger"),
        *(agent.call("vault_read", id=name) for name in ("M-002", "M-004")),
    ]
    refusals = [
        agent.refused(tool, **arguments)
        for name in [*hidden, "Diary/today.md", "Work/../Diary/today.md"]
        for tool, arguments in (
            ("vault_read", {"id": name}),
            ("vault_remember", {"id": name, "action": "close"}),
            ("vault_ledger", {"follows": name, "text": "x"}),
        )
    ]
    return f"{results} {refusals}"


def test_nothing_private_shows_by_any_route(private, vm, agent):
    assert "zebra" not in everything_shown(agent, private)
    assert "shared folders" in agent.refused("vault_read", id=vm.read("M-001").path)
    assert "another scope" in agent.refused("vault_read", id="S-001.99")
    assert agent.use("vault_read", id="M-004")["sources"] == [
        {"id": "S-002.1", "text": "(Said in another project.)"}
    ]
    assert agent.use("vault_read", id="Work/plan.md")["text"] == "The giraffe is well."
    assert agent.use("vault_remember", text="The zebra of other is ill.", scope="project")["id"] == "M-005"


@pytest.mark.parametrize("harm", ["copied", "damaged"])
def test_an_error_does_not_name_a_private_note(private, vault, host, agent, harm):
    for file in list(vault.rglob("*zebra*.md")):
        if harm == "copied":
            shutil.copy(file, file.with_stem(file.stem + " copy"))
        else:
            replace_in(file, "\nscope:", "\nbroken: [\nscope:")
    assert "zebra" not in "".join(
        str(agent.call("vault_read", id=name)) for name in [*private, "M-002", "M-004"]
    )


def test_in_a_companion_directory_it_sees_only_what_is_global_and_cannot_write(private, den, connect):
    agent = connect(directory=den)
    assert "zebra" not in everything_shown(agent, private)
    assert "Call me Lin." in agent.use("vault_context", message="hello", full=True)["text"]
    assert "companion directory" in agent.refused("vault_remember", text="The user is lonely.")


def test_context_quotes_no_other_project_as_a_sample_of_the_users_voice(store, host, app, agent):
    store.configure({"companion_everywhere": True})
    host.chat("other", "/code/other").say("we moved the zebra service today").say("fine").say("bye")
    assert "zebra" in host.chat("a", str(app)).hear("hello").section
    assert "zebra" not in agent.use("vault_context", message="hello")["text"]


def test_directory_names_the_project_for_a_client_that_starts_it_elsewhere(private, tmp_path, connect):
    (tmp_path / "other").mkdir()
    agent = connect("--directory", tmp_path / "other")
    assert agent.use("vault_read", id="M-003")["text"] == "The zebra of other is ill."
    assert "Where S-002 stopped" in agent.use("vault_context", message="go on")["text"]


def test_a_directory_that_does_not_exist_is_refused(run):
    assert "is not a directory" in run("mcp", "--directory", "no such folder", status=2).output


def test_it_follows_the_settings_on_what_may_be_written(store, app, vault, agent):
    store.configure({"ledger": False, "excluded_directories": [str(app.parent)]})
    before = contents(vault)
    assert "vault_ledger" not in agent.tools()
    assert "switched off" in agent.refused("vault_ledger")
    assert "nothing is written" in agent.refused("vault_remember", text="The user drinks oolong.")
    assert contents(vault) == before


def test_it_cannot_forget(vm, agent):
    agent.use("vault_remember", text="The user drinks oolong.")
    assert "Invalid enum value" in agent.refused("vault_remember", id="M-001", action="forget")
    assert "only the user can" in agent.refused("vault_remember", id="M-001", action="undo")
    with pytest.raises(MCPError, match="No tool vault_archive"):
        agent.call("vault_archive", action="rollback", id="B001")
    assert vm.read("M-001").status == "active"


def test_passwords_are_kept_out(engine, vault, connect):
    agent, secret = connect(name="bot --password=Xk7qP2mZ9w"), "数据库密码是 Xk7qP2mZ9w"
    assert "(redacted password)" in agent.use("vault_remember", text=secret, keywords=[secret])["text"]
    agent.use("vault_ledger", text=secret, fields={"outcome": secret})
    assert "Xk7qP2mZ9w" not in str(contents(vault))


def test_without_a_vault_each_call_says_what_to_do_until_there_is_one(run, connect):
    agent = connect(vault=None, LANGUAGE="zh_CN")
    needed = {"vault_context": {"message": "hello"}, "vault_read": {"id": "M-001"}}
    for name in agent.tools():
        assert "run `vaultmem setup`" in agent.refused(name, **needed.get(name, {}))
    run("init")
    assert agent.use("vault_remember", text="The user drinks oolong.")["id"] == "M-001"


def test_a_folder_that_was_never_set_up_says_what_to_do(connect):
    assert "run `vaultmem init`" in connect().refused("vault_search", query="tea")


def test_the_protocol_is_utf8_whatever_the_code_page(store, connect):
    talk(store, "half an emoji \ud83d")
    agent = connect(PYTHONIOENCODING="gbk")
    assert agent.use("vault_read", id="S-001.1")["text"] == "half an emoji ?"
    assert agent.use("vault_remember", text="用户喜欢🐳")["text"] == "用户喜欢🐳"


def test_other_commands_do_without_the_sdk(engine, vault):
    command = [sys.executable, "-X", "importtime", "-m", "vaultmem", "--vault", vault, "--help"]
    imported = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stderr.split()
    assert "vaultmem.interfaces.cli.common" in imported  # the help loads every command
    assert not {"mcp", "mcp_types", "pydantic"} & set(imported)


def test_the_engines_protocol_is_out_of_reach_of_stdin_and_prints():
    program = """
import os, sys
from vaultmem.hosts.stdio import take_standard_streams
incoming, outgoing = take_standard_streams()
print("stray", repr(sys.stdin.read()))
os.write(1, b"raw")
outgoing.write(incoming.read())
outgoing.flush()
"""
    sent = "你好\r\n\x1a\n".encode()
    done = subprocess.run([sys.executable, "-c", program], input=sent, capture_output=True, check=True)
    assert done.stdout == sent
    assert b"stray ''" in done.stderr and b"raw" in done.stderr
