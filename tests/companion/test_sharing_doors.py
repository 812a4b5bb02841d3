"""Sharing through each door, and what follows from it."""

import json

import pytest

from tests.support.exports import chatgpt
from tests.support.helpers import contents
from tests.support.local import memory, observation
from vaultmem import InputError
from vaultmem.notes import memories

ALLERGY = "用户对青霉素过敏"


@pytest.fixture
def confided(friend):
    friend.say("我对青霉素过敏，是小王发现的")
    friend.learn(memories=[memory(ALLERGY, "我对青霉素过敏", scope="private")])
    return friend


def known_at_work(host, name):
    return "青霉素" in host.chat(name).say("你好").section


@pytest.mark.parametrize("door", ["chat", "cli", "api"])
def test_the_person_shares_and_unshares_without_a_companion(door, host, store, vm, run):
    memories.add(store, ALLERGY, scope="companion")
    use = {
        "chat": lambda verb, name: host.chat("own").command(f"{verb} {name}"),
        "cli": run,
        "api": lambda verb, name: getattr(vm, verb)(name),
    }[door]
    use("share", "M-001")
    store.root.announce([""])
    assert known_at_work(host, "shared")
    use("unshare", "M-002")
    store.root.announce([""])
    assert not known_at_work(host, "unshared")


def test_unsharing_says_that_the_source_message_stays(chat):
    chat.hear(ALLERGY).tool("vault_remember", text=ALLERGY)
    assert "can still be found" in chat.command("unshare M-001")


def test_the_tool_takes_a_memory_back_only_in_private(confided, host):
    confided.command("share M-001")
    with pytest.raises(InputError):
        host.chat("work").hear("你好").tool("vault_remember", id="M-002", action="unshare")
    confided.hear("青霉素的事还是别让工作那边知道").tool("vault_remember", id="M-002", action="unshare")
    assert not known_at_work(host, "later")


@pytest.mark.parametrize("target", ["M-001", "M-002"])
def test_forgetting_takes_the_shared_memory_and_its_original(confided, vm, vault, target):
    vm.share("M-001")
    vm.forget(target)
    assert [path for path, data in contents(vault).items() if "青霉素".encode() in data] == []


def test_the_source_of_a_shared_memory_is_not_outdated(confided):
    confided.command("share M-001")
    found = confided.hear("嗯").tool("vault_search", query="青霉素")
    assert "superseded" not in next(line for line in found.splitlines() if "S-001.1" in line)


@pytest.mark.parametrize("summary", ["正在玩武侠角色扮演", "女侠要去杀负心汉"])
def test_a_role_play_is_not_told_to_the_next_session(friend, host, den, summary):
    friend.say("我们来玩武侠角色扮演吧").say("今夜我便要去杀了那负心汉")
    noted = observation("女侠今夜要去杀负心汉", "杀了那负心汉", "unfinished")
    friend.learn(observations=[noted], session={"title": "闲聊", "summary": summary})
    host.wait(days=1)
    section = host.chat("next", den).say("早").section
    assert "负心汉" not in section and "角色扮演" not in section


def test_a_withdrawn_guess_is_not_the_first_hit(friend, vm):
    friend.say("妈妈这周四要去医院做穿刺").say("算了")
    friend.learn(withdrawn=[{"id": "M-001"}])
    assert vm.search("妈妈")[0].id != "M-001"
    assert vm.recall("妈妈")[0].id != "M-001"


def test_the_command_line_changes_the_scope_of_an_import(engine, run, tmp_path):
    export = tmp_path / "conversations.json"
    export.write_text(json.dumps([chatgpt("a", "How does SUMIFS work?", "Like this.")]))
    run("import", "chat", export)
    assert run("import", "scope", "global", "S-001", "--json") == {"moved": 1}
    assert run("read", "S-001", "--json")["scope"] == "global"
    assert run("import", "scope", "companion", "--all", "--json") == {"moved": 1}
    assert "--all" in run("import", "scope", "global", status=2).output


def test_a_message_of_which_one_fact_changed_is_partly_outdated(chat, vm):
    chat.say("I live in Oslo and my cat is called Miso")
    chat.learn(
        memories=[
            memory("The user lives in Oslo.", "I live in Oslo"),
            memory("The cat is Miso.", "called Miso"),
        ]
    )
    vm.correct("M-001", "The user lives in Bergen.")
    assert "S-001.1 (user, partly outdated" in chat.hear("hm").tool("vault_search", query="Miso")
    vm.correct("M-002", "The cat is Tofu.")
    assert "S-001.1 (user, superseded" in chat.tool("vault_search", query="Miso")


def test_the_last_session_is_named_once(chat, host):
    chat.say("Stream the export").learn(session={"title": "Export", "summary": "Made the export stream."})
    host.wait(days=2)
    section = host.chat("next").say("hello").section
    assert section.count("S-001") == 1 and "You last spoke 2 days ago" in section


@pytest.mark.parametrize(
    "said", ["让办公室那边的助手知道我青霉素过敏", "把这条同步到工作那边", "共享 M-001", "Make M-001 global"]
)
def test_the_tool_shares_at_the_users_request(confided, host, said):
    confided.hear(said).tool("vault_remember", id="M-001", action="share")
    assert known_at_work(host, "later")


@pytest.mark.parametrize(
    "said",
    [
        "青霉素过敏的事让工作会话也知道？千万别",
        "我青霉素过敏，工作群里大家都知道",
        "青霉素过敏的事，要是告诉工作那边我就完了",
        "把我的新地址告诉工作那边",
        "我青霉素过敏，上班时要记得带药",
        "青霉素过敏的事公司那边已经知道",
        "我怕工作那边也知道这件事",
        "工作会话知道这件事吗",
        "其他助手都知道这件事吗",
        "请推荐一个共享文档，记一下青霉素过敏",
        "I'm afraid to let work know about M-001",
        "Should I share this with work?",
    ],
)
def test_the_tool_does_not_share_at_a_mere_mention_of_work(confided, said):
    with pytest.raises(InputError, match="stays private"):
        confided.hear(said).tool("vault_remember", id="M-001", action="share")


def test_taking_a_memory_back_takes_its_ledger_entries(confided, vm, host):
    vm.share("M-001")
    vm.correct("M-002", "用户对青霉素和头孢过敏")
    vm.unshare("M-003")
    assert "青霉素" not in host.chat("work").hear("你好").tool("vault_search", type="ledger")


def test_a_work_memory_made_private_is_not_retold_unasked(chat, host, vm):
    said = "I take sertraline every morning before the standup"
    chat.say(said).say("Second turn").say("Third turn")
    chat.learn(
        memories=[memory("The user takes sertraline every morning.", said)],
        observations=[observation("Takes sertraline every morning.", said)],
        session={"title": "Standup", "summary": "The user takes sertraline every morning."},
    )
    host.answers.append(
        {"portrait": [{"kind": "who", "text": "Takes sertraline every morning.", "quote": said}]}
    )
    chat.command("portrait recompute")
    vm.unshare("M-001")
    later = host.chat("later").hear(said)
    assert "sertraline" not in later.section + later.tail + later.tool("vault_profile")
