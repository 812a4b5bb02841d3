"""The memory in the real Claude Code and Codex, installed by `setup`."""

import pytest

from tests.support.agents import Claude, Codex, Reply, ScriptedModel
from tests.support.helpers import wait_for
from vaultmem.hosts.hooks.installer import codex
from vaultmem.notes import transcripts
from vaultmem.operations.vault import OpenVault

pytestmark = pytest.mark.host

RULE = "Never edit migrations by hand."
both = pytest.mark.parametrize("kind", [Claude, Codex])


@pytest.fixture
def start(run, vm, tmp_path):
    """Install in a program, and give it. The vault holds one rule."""
    vm.remember(RULE, "preference")

    def start_agent(kind):
        agent = kind(model, tmp_path)
        run("setup", "--agent", agent.name)
        return agent

    with ScriptedModel() as model:
        yield start_agent
        model.shutdown()


def recorded(vault, agent):
    """List what the person and the model said in each of an agent's sessions."""
    with OpenVault(vault) as opened:
        sessions = transcripts.sessions(opened.store, agent.name)
        logs = [transcripts.read(opened.store, session.id) for session in sessions]
    return [[each.text for each in log if each.role in ("user", "assistant")] for log in logs]


@both
def test_a_session_is_reminded_and_recorded_and_leaves_no_process(start, kind, vm, vault, store):
    for number in range(40):  # so that the section has no room for the three below
        vm.remember(f"Shelf {number} of the archive holds box {number * 7}.", importance="core")
    store.configure({"prompt_tokens": 500})
    vm.remember("预发布数据库的端口是 6543。", importance="passing")
    vm.remember("Run `terraform plan` only with the flag -lock=false.", "lesson", importance="passing")
    vm.remember("The error EQUOTA_FULL goes away after clearing /var/spool.", "lesson", importance="passing")
    agent = start(kind)
    (agent.project / "job.sh").write_text("echo 'error: EQUOTA_FULL' >&2; exit 1")

    first, after_call, after_error = agent.say(
        "预发布数据库的端口是多少？",
        agent.shell("echo terraform plan"),
        agent.shell("sh job.sh"),
        Reply("是 6543。"),
    )

    assert RULE in first and "端口是 6543" in first
    assert "vault_search" in first
    assert "-lock=false" not in first and "-lock=false" in after_call
    assert "/var/spool" not in after_call and "/var/spool" in after_error
    assert recorded(vault, agent) == [["预发布数据库的端口是多少？", "是 6543。"]]
    wait_for(lambda: not agent.processes())


@both
def test_a_resumed_session_goes_on_and_gets_the_section_again_only_after_a_compaction(start, kind, vault):
    agent = start(kind)
    agent.say("Hello.", Reply("Hi."))
    (resumed,) = agent.say("Still there?", Reply("Yes."), resume=True)
    assert resumed.count(RULE) == 1

    compacted = agent.compact()[-1]
    assert "A summary." in compacted
    assert compacted.count(RULE) == 1
    (said,) = recorded(vault, agent)
    assert said[:4] == ["Hello.", "Hi.", "Still there?", "Yes."]
    assert said[-2:] == ["Go on.", "Done."]
    assert "A summary." not in " ".join(said)


@both
def test_a_subagent_gets_the_rules_and_its_task_is_not_the_person_speaking(start, kind, vault):
    agent = start(kind)
    requests = agent.say("Have it looked at.", *agent.delegate("Count the herons."))
    child = next(request for request in requests if "Have it looked at." not in request)
    assert RULE in child
    (said,) = recorded(vault, agent)
    assert "Count the herons." not in said


@pytest.mark.parametrize(("first", "second"), [(Claude, Codex), (Codex, Claude)])
def test_work_is_picked_up_in_the_other_agent_even_after_a_move(start, first, second, run, tmp_path):
    earlier, later = start(first), start(second)
    moved = tmp_path / "new vault"
    moved.mkdir()
    run("move", moved)

    earlier.say("Port the invoice export to streaming.", Reply("The writer is done; the footer is left."))
    (request,) = later.say("Where were we?")

    assert "the footer is left" in request
    assert recorded(moved, later) == [["Where were we?", "Done."]]


@both
def test_a_message_goes_ahead_when_the_vault_is_gone(start, kind, vault):
    agent = start(kind)
    vault.rename(vault.with_name("unplugged"))
    (request,) = agent.say("Hello there.")
    assert "Hello there." in request
    assert not vault.exists()


def test_doctor_tells_whether_codex_trusts_the_hooks(start, run, monkeypatch):
    agent = start(Codex)
    with monkeypatch.context() as clean:
        clean.setattr("os.environ", agent.environment())
        assert "until you trust them" in run("doctor", status=2).stdout

        with agent.settings.open("a", encoding="utf-8") as settings:  # as /hooks does
            for hook in codex.listed_hooks():
                settings.write(f"[hooks.state.'{hook['key']}']\ntrusted_hash = '{hook['currentHash']}'\n")
        run("setup", "--agent", "codex")
        assert "Codex has the hooks" in run("doctor").stdout
