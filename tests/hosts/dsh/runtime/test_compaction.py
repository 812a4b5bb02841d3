"""Compaction and handover in the real runtime. Each test ends by restarting the host and resuming."""

import json
import re

import pytest

from tests.support.dsh import data_of, emit, ending_of
from tests.support.helpers import wait_for
from tests.support.local import citing, messages_in, observation
from tests.support.model import Reply, call, text_of
from vaultmem.notes import archive, ledger

pytestmark = pytest.mark.host

WINDOW = 200_000  # far above where the tests have vaultmem act, so that the host never does by itself
FILLER = "We go on working through the list, item by item. " * 120
both_profiles = pytest.mark.parametrize("profile", ["sdk", "web"])


def observe_details(request):
    shown = messages_in(request.last_user_text)
    found = [
        observation(f"Noted {name}.", name) for m in shown for name in re.findall(r"detail\d+", m["text"])[:1]
    ]
    return Reply(json.dumps(citing({"observations": found} if found else {}, request.last_user_text)))


@pytest.fixture
def start(make_dsh, store):
    """A session after one turn, with the line so many tokens above what that turn used."""

    def start_host(profile, headroom, rows=(), **settings):
        store.configure({"debounce_seconds": 0, "floor_margin": 0.005, "auto_handover": False, **settings})
        model = {"id": "deepseek-flash", "contextWindow": WINDOW, "systemPromptUpdate": "in-history"}
        dsh = make_dsh(
            profile, rows=[{"id": "llm-deepseek", "config": {"maxTokens": 1000, "models": [model]}}, *rows]
        )
        dsh.model.background = observe_details
        session = dsh.start().session()
        used = data_of(dsh.say(session, "hello"), "assistant/message")[0]["usage"]["inputTokens"]
        set_line(dsh, session, store, used + headroom)
        dsh.opening = used
        return dsh, session

    return start_host


def set_line(dsh, session, store, tokens):
    store.configure({"ratio": tokens / WINDOW})
    wait_for(lambda: f"compacts at {tokens:,}" in dsh.command(session, "/vault status"))


def summaries(dsh, session):
    return [text_of(found["summary"]) for found in data_of(dsh.events(session), "compaction/summary")]


def talk_until_compacted(dsh, session, times, numbers):
    for number in numbers:
        dsh.say(session, f"detail{number} is violet. {FILLER}")
        if len(summaries(dsh, session)) == times:
            return
    raise AssertionError("it was not compacted")


def resumes(dsh, *sessions):
    dsh.restart(*sessions)
    return all(ending_of(dsh.say(session, "still there?")) == "completed" for session in sessions)


@both_profiles
def test_pruning_comes_first_and_the_original_keeps_the_full_result(start, profile, look_again):
    dsh, session = start(profile, 4000)
    dsh.say(session, "read the log", emit("the needle is amber", filler=800), "read")
    assert "the needle is amber" in dsh.model.turns[-1].everything  # the model saw it before it was pruned

    dsh.say(session, "next")
    assert "the needle is amber" not in dsh.model.turns[-1].everything and not summaries(dsh, session)
    assert "the needle is amber" in dsh.use(session, call("vault_read", id="S-001.5", offset=13_000))[0]

    assert not dsh.command(session, "/compact").startswith("error")
    cards = wait_for(lambda: archive.cards(look_again()))
    results = [m.text for card in cards for m in archive.original(look_again(), card.id) if m.name == "emit"]
    assert max(map(len, results)) > 27_000
    assert resumes(dsh, session) and len(archive.batches(look_again())) == 1


@both_profiles
def test_fast_compaction_keeps_what_a_host_summary_held(start, profile, store, look_again):
    dsh, session = start(profile, 6000, fast_compaction=False)
    numbers = iter(range(40))
    talk_until_compacted(dsh, session, 1, numbers)
    assert "- C001 " in dsh.model.turns[-1].system  # in the very request that followed
    assert "vault_archive" in dsh.model.turns[-1].tools
    assert dsh.model.turns[-1].everything.count(FILLER) >= 2  # recent turns are kept

    store.configure({"fast_compaction": True})
    talk_until_compacted(dsh, session, 3, numbers)

    first, second, third = summaries(dsh, session)
    assert first == "host summary" and sum(request.is_compaction for request in dsh.model.requests) == 1
    assert "host summary" in third and set(re.findall(r"o\w{11} .*", second)) < set(
        re.findall(r"o\w{11} .*", third)
    )
    assert resumes(dsh, session) and len(archive.batches(look_again())) == len(summaries(dsh, session))


def test_nothing_is_compacted_while_auto_compaction_is_off(start, store):
    dsh, session = start("sdk", 2000)
    store.configure({"auto_compaction": False})
    wait_for(lambda: "compacts at" not in dsh.command(session, "/vault status"))
    for number in range(5):
        dsh.say(session, f"detail{number} is violet. {FILLER}")
    assert not summaries(dsh, session)

    store.configure({"auto_compaction": True})
    talk_until_compacted(dsh, session, 1, range(5, 7))


@pytest.mark.parametrize("turns", [1, 2])
def test_keep_turns_is_how_many_turns_a_compaction_leaves(start, turns):
    dsh, session = start("sdk", 10_000, keep_turns=turns, passive=True, matches_per_message=0)
    talk_until_compacted(dsh, session, 1, range(20))
    assert dsh.model.turns[-1].everything.count(FILLER) == turns + 1  # and the message that was just sent


def test_failures_are_said_once_and_then_it_stops_trying(start):
    dsh, session = start("sdk", 3000, passive=True)
    dsh.model.summarise = lambda request: Reply("no", status=400)
    for _ in range(8):
        assert ending_of(dsh.say(session, FILLER)) == "completed"

    assert len(data_of(dsh.events(session), "compaction/start")) == 3
    advice, stopped = dsh.notices(session)
    assert "Run /compact" in advice and "has stopped" in stopped
    assert resumes(dsh, session)


def test_a_profile_without_a_compactor_keeps_its_memory(start):
    dsh, session = start("sdk", 1000, rows=[{"id": "compaction-basic", "disabled": True}])
    for number in range(3):
        dsh.say(session, f"detail{number} {FILLER}")
    assert "no compactor" in "".join(dsh.notices(session))
    assert "detail1" in dsh.use(session, call("vault_search", query="detail1"))[0]
    assert resumes(dsh, session)


def test_a_compaction_that_the_engine_missed_is_archived_once(start, look_again):
    dsh, session = start("sdk", 50_000, passive=True)
    dsh.say(session, FILLER)
    dsh.say(session, "and more")
    engine = dsh.engines()[0]
    dsh.model.summarise = lambda request: (engine.suspend(), Reply("host summary"))[1]
    assert not dsh.command(session, "/compact").startswith("error")
    dsh.say(session, "after")
    engine.kill()
    dsh.crash()
    assert not archive.batches(look_again())

    assert resumes(dsh, session) and resumes(dsh, session)
    assert [card.summary for card in archive.cards(look_again())] == ["host summary"]


@both_profiles
def test_handing_over_by_hand(start, profile, look_again):
    dsh, old = start(profile, 50_000)
    (dsh.work / "sub").mkdir()
    dsh.say(old, "detail1 is the plan, which is long enough to be worth learning from straight away")
    dsh.command(old, "/vault learn")
    dsh.command(old, "/permission read-only")
    dsh.probe("move", session=old, directory=str(dsh.work / "sub"))

    outcome = dsh.command(old, "/vault new")

    new = re.fullmatch(r"The work continues in a new session, “hello \(continued\)” \((.+)\)\.", outcome)[1]
    dsh.probe("idle", session=new)
    request, events = dsh.model.turns[-1], dsh.events(new)
    assert request.session == new and request.body["model"] == "deepseek-flash"
    for expected in ("not from the user", "S-001", str(dsh.work / "sub"), "Noted detail1.", "- C001 "):
        assert expected in request.last_user_text
    assert data_of(events, "sandbox/mode")[-1] == {"mode": "read-only"}
    assert data_of(events, "working-directory/change")[-1] == {"cwd": str(dsh.work / "sub")}
    assert "user" not in {message["source"]["kind"] for message in data_of(events, "user/message")}
    assert profile == "sdk" or {old, new} == set(dsh.probe("workspaces")[0])
    assert [entry.kind for entry in ledger.everything(look_again())] == ["handover"]
    assert resumes(dsh, old, new)
    assert "handed over already" in dsh.command(old, "/vault new")


def test_each_way_that_a_handover_fails_is_reported_as_what_it_is(start):
    dsh, _ = start("web", 50_000)
    old = dsh.probe("createOutsideWorkspaces", cwd=str(dsh.work))
    dsh.say(old, "hello")
    dsh.probe("failOnce", service="sessionController", method="create", reason="too many sessions")
    assert dsh.command(old, "/vault new") == "error: DSH refused to open a new session: too many sessions"

    dsh.probe("failOnce", service="permissionPresets", method="set", reason="custom")
    outcome = dsh.command(old, "/vault new")

    new = re.search(r"\((session-.+?)\)", outcome)[1]
    dsh.probe("idle", session=new)
    assert (
        "in no workspace" in outcome and "could not be copied, so it is to be read-only (custom)" in outcome
    )
    assert data_of(dsh.events(new), "sandbox/mode")[-1] == {"mode": "read-only"}
    assert dsh.command(old, "/vault archive").count("\n") == 0  # one batch, for both attempts
    assert resumes(dsh, old, new)


def test_fifty_details_survive_five_compactions_and_a_handover(start, store, look_again):
    dsh, old = start("web", 7000, auto_handover=True)
    details = {f"detail{number}": f"detail{number} = {number * 7919:x}-青{number}" for number in range(50)}
    planted = iter(details.values())
    for said, printed in zip(planted, planted, strict=True):
        dsh.say(old, f"{said}. {FILLER[:2500]}", emit(printed, filler=400), "done")
    assert len(dsh.probe("sessions")) == 1

    set_line(dsh, old, store, dsh.opening - 100)  # now no compaction can get under it
    for _ in range(6):
        dsh.say(old, f"detail99 {FILLER}")
        if len(dsh.probe("sessions")) > 1:
            break
    (new,) = {header["id"] for header in dsh.probe("sessions")} - {old}
    dsh.probe("idle", session=new)
    written = summaries(dsh, old)
    assert len(written) >= 5 and written.count("host summary") <= len(written) / 5
    assert new in dsh.notices(old)[-1]

    found = dsh.use(new, *(call("vault_search", query=name, limit=4) for name in details))
    assert [
        detail for detail, result in zip(details.values(), found, strict=True) if detail not in result
    ] == []
    for session in (new, new, new, new, old, old):
        dsh.say(session, f"detail99 {FILLER}")
    assert summaries(dsh, new) and len(dsh.probe("sessions")) == 2  # no chain, and no second
    assert resumes(dsh, old, new)


def test_fast_summaries_hold_no_copy_of_agents_md_and_dsh_sends_it_again(start, tmp_path):
    instructions = tmp_path / "work/AGENTS.md"
    instructions.parent.mkdir(exist_ok=True)
    instructions.write_text("Indent with tabs.", encoding="utf-8")
    dsh, session = start("sdk", 6000)
    talk_until_compacted(dsh, session, 1, range(12))
    instructions.write_text("Indent with four spaces.", encoding="utf-8")
    talk_until_compacted(dsh, session, 2, range(12, 24))
    dsh.say(session, "go on")

    assert all("<vaultmem-summary>" in each and "Indent" not in each for each in summaries(dsh, session))
    assert "Indent with four spaces." in dsh.model.turns[-1].everything
