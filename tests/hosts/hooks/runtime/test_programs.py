"""The memory in the real Claude Code and Codex, installed by `setup`."""

import pytest

from tests.support.agents import Claude, Codex, Reply, ScriptedModel
from tests.support.helpers import wait_for
from vaultmem.hosts.hooks.installer import codex
from vaultmem.memory import scopes
from vaultmem.notes import memories, transcripts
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
    failing = "echo 'reebe: RDHBGN_SHYY' | tr a-zA-Z n-za-mN-ZA-M; exit 1"  # only its output names the error

    first, after_call, after_error = agent.say(
        "预发布数据库的端口是多少？",
        agent.shell("echo terraform plan"),
        agent.shell(failing),
        Reply("是 6543。"),
    )

    assert RULE in first and "端口是 6543" in first
    assert agent.offers("vault_remember", first)
    assert "-lock=false" not in first and "-lock=false" in after_call
    assert "/var/spool" not in after_call and "/var/spool" in after_error
    assert recorded(vault, agent) == [["预发布数据库的端口是多少？", "是 6543。"]]
    wait_for(lambda: not agent.processes())


@both
def test_a_resumed_session_goes_on_and_gets_the_section_again_only_after_a_compaction(start, kind, vault):
    agent = start(kind)
    agent.say("Hello.", Reply("Hi."))
    (resumed,) = agent.say("Still there?", agent.last_before_compaction("Yes."), resume=True)
    assert resumed.count(RULE) == 1

    compacted = agent.compact()[-1]
    assert "A summary." in compacted
    assert compacted.count(RULE) == 1
    (said,) = recorded(vault, agent)
    assert said == ["Hello.", "Hi.", "Still there?", "Yes.", "Go on.", "Done."]


@both
def test_a_subagent_gets_the_rules_and_its_task_is_not_the_person_speaking(start, kind, vault, store):
    agent = start(kind)
    memories.add(
        store, "Never push to main.", "lesson", scope=scopes.directory_scope(store, str(agent.project))
    )

    def of_the_subagent():
        return [request for request in agent.model.requests if "Have it looked at." not in request]

    # Codex runs it in the background, and would end before it has begun.
    waiting = Reply("Done.", meanwhile=lambda: wait_for(of_the_subagent))
    agent.say("Have it looked at.", agent.delegate("Count the herons."), waiting)

    assert "Never push to main." in of_the_subagent()[0]
    (said,) = recorded(vault, agent)
    assert set(said) == {"Have it looked at.", "Done."}  # Codex may answer the subagent's report too


@both
def test_a_subagent_can_read_but_only_the_main_agent_can_write(start, kind, vault):
    agent = start(kind)
    agent.allow_our_tools()
    model = agent.model
    its_script = [agent.use("vault_remember", text="Nine herons."), agent.use("vault_read", id="M-001")]
    model.replies_to = lambda request: model.replies if "Have it looked at." in request else its_script

    def of_the_subagent():
        return [request for request in model.requests if "Have it looked at." not in request]

    writing = agent.use("vault_remember", text="The herons were counted.")
    writing.meanwhile = lambda: wait_for(lambda: len(of_the_subagent()) == 3)
    agent.say("Have it looked at.", agent.delegate("Count the herons."), writing)

    _, after_writing, after_reading = of_the_subagent()
    assert "but not write" in after_writing
    assert after_reading.count(RULE) > after_writing.count(RULE)
    with OpenVault(vault) as opened:
        assert [each.text for each in memories.everything(opened.store)] == [RULE, "The herons were counted."]


def test_work_is_picked_up_in_the_other_agent_even_after_a_move(start, run, tmp_path):
    first, second = start(Claude), start(Codex)
    moved = tmp_path / "new vault"
    moved.mkdir()
    run("move", moved)

    first.say(
        "Port the invoice export to streaming.",
        first.use("vault_remember", text="Write the export's footer.", kind="open", scope="project"),
        Reply("The writer is done."),
    )
    told, after_reading = second.say(
        "Where were we?", second.use("vault_read", id="S-001"), Reply("Now the totals are wrong.")
    )
    assert "The last session here was S-001" in told and "Write the export's footer." in told
    assert "The writer is done." in after_reading

    told, after_reading = first.say("And now?", first.use("vault_read", id="S-002"))
    assert "The last session here was S-002" in told
    assert "Now the totals are wrong." in after_reading
    assert recorded(moved, second) == [["Where were we?", "Now the totals are wrong."]]


@both
def test_a_message_goes_ahead_when_the_vault_is_gone(start, kind, vault):
    agent = start(kind)
    vault.rename(vault.with_name("unplugged"))
    (request,) = agent.say("Hello there.")
    assert "Hello there." in request
    assert not vault.exists()


def check_a_message_in_mid_turn(agent, vault):
    """Add a message with a password in mid-turn, and check what is kept."""
    requests = agent.say_and_add("Deploy the site.", "先等等，password: Tr0ub4dor-x91")
    assert "先等等" not in requests[0] and "先等等" in requests[1]
    ((first, added, reply),) = recorded(vault, agent)
    assert (first, reply) == ("Deploy the site.", "Done.")
    assert added.startswith("先等等，password") and "Tr0ub4dor" not in added
    wait_for(lambda: not agent.processes())


def test_claude_code_records_a_message_typed_in_mid_turn(start, vault):
    check_a_message_in_mid_turn(start(Claude), vault)


def test_doctor_reports_untrusted_hooks_and_once_trusted_codex_records_in_mid_turn(
    start, run, vault, monkeypatch
):
    agent = start(Codex)
    with monkeypatch.context() as clean:
        clean.setattr("os.environ", agent.environment())
        assert "until you trust them" in run("doctor", status=2).stdout

        with agent.settings.open("a", encoding="utf-8") as settings:  # as /hooks does
            for hook in codex.listed_hooks():
                settings.write(f"[hooks.state.'{hook['key']}']\ntrusted_hash = '{hook['currentHash']}'\n")
        run("setup", "--agent", "codex")
        assert "Codex has the hooks" in run("doctor").stdout

    check_a_message_in_mid_turn(agent, vault)
