"""Whatever DSH changes, a turn goes ahead, and the chat says once what was lost."""

import pytest

from tests.support.dsh import data_of, ending_of
from tests.support.helpers import wait_for
from vaultmem.notes import memories, transcripts

pytestmark = pytest.mark.host

WAYS = ["missing", "throwing", "of another shape"]

# Words from the notice of each loss.
MEMORY = "could not give the agent its memory"
TAIL = "could not bring up"
ARRIVAL = "could not check"
RECORDING = "record"
COMPACTION = "leaves compacting it to DSH"
TOOLS = "could not give the agent its tools"
HIDING = "could not hide"

SEAMS = {
    "system-prompt/assemble": MEMORY,
    "agent/inbox/claimed": TAIL,
    "agent/pre-step": TAIL,
    "llm/stream": ARRIVAL,
    "agent/turn-stopping": COMPACTION,
    "session/event": RECORDING,
    "session.requestContext": COMPACTION,
    "session.requestHeader": COMPACTION,
    "sessionQuery.observeSession": RECORDING,
    "tokenMeter.measure": COMPACTION,
    "workingDirectory.get": MEMORY,
}


@pytest.fixture
def dsh(make_dsh, store, run):
    """A host whose section holds one memory, and whose tail brings up another when a message names psql."""
    store.configure({"prompt_tokens": 0, "catalogue_lines": 0, "passive": True})
    run("pin", run("remember", "The cat is called Doubao", "--json")["id"])
    memories.add(store, "Never connect to production.", keywords=["psql"])
    return make_dsh().start()


def notices_of_two_turns(dsh, session, expected):
    """Checks that both turns reach the model and end well. Gives the notices, once the expected one is there."""
    for text in ("open psql", "and go on"):
        assert ending_of(dsh.say(session, text)) == "completed"
        assert text in dsh.model.turns[-1].last_user_text
    wait_for(lambda: expected in "".join(dsh.notices(session)))
    return dsh.notices(session)


@pytest.mark.parametrize("how", WAYS)
def test_a_broken_seam_fails_no_turn_and_is_reported_once(dsh, how, subtests):
    for number, (seam, loss) in enumerate(SEAMS.items()):
        with subtests.test(seam):
            dsh.probe("mend")
            dsh.probe("reload")  # a loss that names no chat is told to all later ones
            dsh.probe("break", seam=seam, how=how)
            notices = notices_of_two_turns(dsh, f"chat{number}", loss)
            assert len(notices) == len(set(notices)) and all("vaultmem" in each for each in notices)


@pytest.mark.parametrize("how", ["missing", "throwing"])
def test_a_seam_that_is_broken_at_the_start_costs_only_its_own_part(dsh, how, subtests):
    for number, (seam, loss) in enumerate({"tools.register": TOOLS, "systemPrompt.section": MEMORY}.items()):
        with subtests.test(seam):
            dsh.probe("mend")
            dsh.probe("break", seam=seam, how=how)
            dsh.probe("reload")
            assert len(notices_of_two_turns(dsh, f"chat{number}", loss)) == 1
            assert "Never connect" in dsh.model.turns[-1].everything


@pytest.mark.parametrize("how", WAYS)
def test_a_seam_that_memory_can_do_without_costs_none_of_it(dsh, how, subtests):
    seams = [
        "agent/created",
        "commands.execute",
        "llm.resolveModelInfo",
        "session/disposed",
        "systemPrompt.assemble",
        "tokenMeter.measure",
    ]
    for number, seam in enumerate(seams):
        with subtests.test(seam):
            dsh.probe("break", seam=seam, how=how)  # each on top of the others
            assert ending_of(dsh.say(f"chat{number}", "open psql")) == "completed"
            request = dsh.model.turns[-1]
            assert "Doubao" in request.system and "Never connect" in request.last_user_text


def test_a_sound_host_gets_no_notice(dsh):
    dsh.say("a", "open psql")
    dsh.say("a", "and go on")
    assert dsh.notices("a") == []


def test_a_notice_names_the_version_and_the_shape_that_were_found(dsh):
    dsh.probe("break", seam="system-prompt/assemble", how="of another shape")
    (notice,) = notices_of_two_turns(dsh, "a", MEMORY)
    assert "DSH 0.2.1-rc.2" in notice and "assembly is {novel}" in notice


def test_tools_that_cannot_be_hidden_are_reported_and_memory_is_still_given(dsh):
    dsh.probe("simulate", change="no tools in the assembly")
    dsh.probe("break", seam="tools.restrict", how="missing")
    assert len(notices_of_two_turns(dsh, "a", HIDING)) == 1
    assert "Doubao" in dsh.model.turns[-1].system


def test_a_log_of_another_shape_is_named_and_recorded_once_it_can_be_read(dsh, look_again):
    dsh.probe("break", seam="log:assistant/message", how="of another shape")
    notices = notices_of_two_turns(dsh, "a", "assistant/message event with the fields novel")
    assert len(notices) == 1 and not transcripts.sessions(look_again())

    dsh.probe("mend")
    dsh.say("a", "better now")
    wait_for(lambda: len(transcripts.read(look_again(), "S-001")) == 6)


def test_a_summary_that_we_cannot_give_is_left_to_the_host(dsh):
    dsh.say("a", "Some detail. " * 300)
    dsh.say("a", "more")
    dsh.probe("break", seam="tokenMeter.estimateMessage", how="throwing")

    assert not dsh.command("a", "/compact").startswith("error")

    assert data_of(dsh.events("a"), "compaction/summary")[0]["summary"][0]["text"] == "host summary"
    assert COMPACTION in wait_for(lambda: dsh.notices("a"))[0]


def test_a_resumed_session_whose_past_cannot_be_read_is_given_no_memory(dsh):
    dsh.say("a", "hello")
    dsh.restart()
    dsh.probe("break", seam="sessionQuery.observeSession", how="throwing")
    dsh.resume("a")
    notices_of_two_turns(dsh, "a", MEMORY)
    assert "Never connect" not in dsh.model.turns[-1].everything


def test_a_value_that_cannot_be_passed_to_the_engine_does_not_end_the_host(dsh):
    dsh.probe("simulate", change="usage that is no JSON")
    dsh.say("a", "hello")
    assert "BigInt" in dsh.command("a", "/vault learn")
    assert ending_of(dsh.say("a", "still there?")) == "completed"


def test_a_log_that_never_comes_does_not_hang_a_turn(dsh):
    dsh.say("a", "hello")
    dsh.restart()
    dsh.probe("simulate", change="a log that never comes")
    dsh.resume("a")
    assert ending_of(dsh.say("a", "open psql")) == "completed"
    assert "in time" in wait_for(lambda: dsh.notices("a"))[0]
