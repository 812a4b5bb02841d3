import pytest

from tests.support.local import memory, observation
from tests.support.windows import needs_git
from vaultmem import NotFoundError
from vaultmem.memory.caller import OWNER
from vaultmem.memory.code import paths
from vaultmem.notes import memories
from vaultmem.operations import team
from vaultmem.storage.git import run_git

pytestmark = needs_git

FACT = "The price lookup lives in api/cache.py."
TO_DO = "Turn the CSP header back on before merge."


@pytest.fixture
def repo(tmp_path):
    top = tmp_path / "商店"
    (top / "api").mkdir(parents=True)
    (top / "api/cache.py").write_text("prices = {}\n")
    (top / "api/app.py").write_text("app = 1\n")
    git(top, "init -b main", "add .", "commit -m start")
    return top


def git(top, *commands):
    for command in commands:
        run_git(top, "-c", "user.name=t", "-c", "user.email=t@example.com", *command.split())


def teach(host, directory, text, kind="fact", **more):
    chat = host.chat("teaching", str(directory)).say(text)
    chat.learn(memories=[memory(text, text, kind, "project", **more)])
    return chat


def told(host, directory, name="next"):
    host.learner.run_upkeep()
    host.restart()
    chat = host.chat(name, str(directory)).say("hello")
    return chat.section + chat.tail


def believed(store):
    return [each.text for each in memories.everything(store) if each.is_believed]


def test_renames_on_the_trunk_correct_the_memory(host, store, repo):
    teach(host, repo, FACT)
    git(repo, "mv api/cache.py api/b.py", "commit -m one", "mv api/b.py api/prices.py", "commit -m two")
    assert "lives in api/prices.py." in told(host, repo)
    assert believed(store) == ["The price lookup lives in api/prices.py."]


@pytest.mark.parametrize(("old", "new"), [("api/部署.md", "api/上线.md"), ("Makefile", "justfile")])
def test_a_chinese_name_and_a_build_file_are_followed(host, store, repo, old, new):
    (repo / old).write_text("steps\n")
    git(repo, "add .", "commit -m one")
    teach(host, repo, f"步骤写在{old}里")
    git(repo, f"mv {old} {new}", "commit -m two")
    told(host, repo)
    assert believed(store) == [f"步骤写在{new}里"]


def test_a_renamed_folder_is_followed(host, store, repo):
    teach(host, repo, "接口都在api/里")
    git(repo, "mv api server", "commit -m one")
    told(host, repo)
    assert believed(store) == ["接口都在server/里"]


@pytest.mark.parametrize(
    ("commands", "remark"),
    [
        (["switch -c x", "mv api/cache.py api/p.py"], "is api/p.py in this checkout"),
        (["switch -c x", "rm api/cache.py"], "is not in this checkout"),
        (["rm api/cache.py"], "has been deleted"),
    ],
)
def test_a_missing_file_is_remarked_on_and_changes_no_note(host, store, repo, commands, remark):
    teach(host, repo, FACT)
    git(repo, *commands, "commit -m one")
    assert f"[api/cache.py {remark}]" in told(host, repo)
    assert believed(store) == [FACT]


def test_a_running_session_is_told_even_without_git(host, repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    teach(host, repo, FACT)
    chat = host.chat("running", str(repo)).say("hello")
    (repo / "api/cache.py").unlink()
    host.learner.run_upkeep()
    assert "is not in this checkout" in chat.say("hello").tail


def test_a_plain_folder_is_checked_and_other_words_are_no_paths(host, tmp_path):
    (tmp_path / "plain/api").mkdir(parents=True)
    teach(host, tmp_path / "plain", "Node.js and/or Deno run api/x.js")
    assert "[api/x.js is not in this checkout]" in told(host, tmp_path / "plain")


@pytest.mark.parametrize(
    "ending", [["merge csp"], ["merge --squash csp", "commit -m squashed"], ["branch -D csp"]]
)
def test_an_ended_branchs_to_do_comes_up_once(host, vm, repo, ending):
    git(repo, "switch -c csp")
    teach(host, repo, TO_DO, "open")
    assert "from branch csp, not yet merged" in told(host, repo, "before")
    git(repo, "rm api/app.py", "commit -m work", "switch main", *ending)
    host.learner.run_upkeep()
    assert "Still open" in vm.context("hello", str(repo)).text
    first = told(host, repo, "first")
    assert "Still open" in first
    assert first.count(TO_DO) == 1
    assert "Still open" not in told(host, repo, "second")


def test_where_we_stopped_is_this_branchs_first(host, repo, clock):
    for branch in ("one", "two"):
        git(repo, f"switch -c {branch}")
        chat = host.chat(branch, str(repo)).say(f"take road {branch}")
        chat.learn(observations=[observation(f"Chose road {branch}", "take road")])
        clock.advance(hours=1)
    git(repo, "switch one")
    assert "Where S-001 stopped" in told(host, repo)
    git(repo, "switch main")
    assert "Where S-002 (on branch two) stopped" in told(host, repo, "on main")


def test_an_export_adds_nothing_about_a_deleted_file(host, repo):
    teach(host, repo, FACT)
    git(repo, "rm api/cache.py", "commit -m gone")
    host.learner.run_upkeep()
    with pytest.raises(NotFoundError, match=r"api/cache\.py has been deleted"):
        team.export(host.engine, OWNER, str(repo), None)


def test_what_holds_on_an_unmerged_branch_is_exported_only_there(host, repo):
    git(repo, "switch -c redis", "rm api/app.py", "commit -m work")
    teach(host, repo, "On the redis branch, prices are kept in Redis.")
    host.learner.run_upkeep()
    assert "kept in Redis" in team.export(host.engine, OWNER, str(repo), None).text
    git(repo, "switch main")
    with pytest.raises(NotFoundError, match="from the branch redis"):
        team.export(host.engine, OWNER, str(repo), None)


def test_a_summary_from_another_branch_names_it(host, repo):
    git(repo, "switch -c fix/csp")
    host.chat("fix", str(repo)).say("turn the header off").learn(
        session={"summary": "Turned the CSP header off."}
    )
    git(repo, "switch main")
    assert "S-001 (on branch fix/csp) (" in told(host, repo)


def test_the_learner_is_told_the_branch_and_the_directory(host, repo):
    git(repo, "switch -c fix/csp")
    teach(host, repo / "api", FACT)
    assert '"branch": "fix/csp", "trunk": "main", "directory": "api"' in host.requests[0].text


@pytest.mark.parametrize("key", ["corrected", "finished"])
@pytest.mark.parametrize(
    ("command", "labels", "stands"),
    [
        ("git log", {}, False),
        ("curl example.com", {}, True),
        ("git log", {"importance": "core"}, True),
        ("git log", {"kind": "preference"}, True),
    ],
)
def test_only_own_commands_change_only_plain_facts(host, store, repo, key, command, labels, stands):
    chat = teach(host, repo, FACT, **labels)
    chat.hear("what changed?").run(command, "rename api/{cache.py => prices.py}")
    chat.answer().learn(**{key: [{"id": "M-001", "text": "It is in api/prices.py", "quote": "rename api/"}]})
    assert (FACT in believed(store)) == stands


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("价格在api\\cache.py里", ("api/cache.py",)),
        ("入口是src/里的main.py", ("src", "main.py")),
        ("See `文档/说明.md` and ./a/b.ts:12.", ("文档/说明.md", "a/b.ts")),
        ("https://example.com/a.py, /etc/a.conf, ../a.py, C:\\a\\b.py", ()),
    ],
)
def test_relative_paths_are_found_in_a_text(text, named):
    assert paths.named_in(text) == named
