"""The agenda and the months in Obsidian."""

import shutil
from datetime import date

import pytest

from tests.support.bases import rows, shown_on
from tests.support.dated import dated
from tests.support.helpers import PROJECT, START
from vaultmem.memory.caller import OWNER
from vaultmem.notes import page_upkeep
from vaultmem.operations import agenda
from vaultmem.operations.vault import OpenVault

CALENDAR, HOME, COMPANION = "Memory/Views/Calendar.base", "Memory/Home.md", "Memory/Companion.md"


@pytest.mark.parametrize("day", ["2026-03-09", "2026-03-31", "2027-02-01", "2028-02-29", "2028-06-25"])
def test_home_has_the_same_days_as_the_engine_with_nothing_rewritten(engine, store, vault, clock, day):
    dated(store, "Weekly", date="2026-03-21", repeat="weekly", until="2028-06-30")
    dated(store, "Monthly", "open", date="2026-01-31", repeat="monthly")
    dated(store, "Leap day", "fact", date="1996-02-29", repeat="yearly")
    dated(store, "Fifth month", lunar="05-05")
    dated(store, "New Year's Eve", lunar="12-30")
    dated(store, "Overdue", "promise", date="2026-03-20")
    dated(store, "Once", date="2026-03-20")
    dated(store, "A trip", date="2026-03-28", until="2026-04-02")
    dated(store, "Called off", date="2027-03-20", status="done")
    dated(store, "Undated", "fact", until="2030-01-01")
    today = date.fromisoformat(day)
    clock.now = START.replace(today.year, today.month, today.day)
    shown = [(row["When"].date(), row["Memory"][:5]) for row in rows(vault, CALENDAR, "Agenda", HOME, today)]
    assert shown == [(item.day, item.id) for item in agenda.upcoming(engine, OWNER, 800)]


def test_the_companions_days_are_on_its_page_alone(store, vault):
    dated(store, "Therapy", scope="companion", date="2026-03-12")
    assert "Therapy" not in str([shown_on(vault, HOME), rows(vault, CALENDAR, "By month")])
    assert not rows(vault, CALENDAR, "Agenda, in private") + rows(vault, CALENDAR, "By month, in private")
    page = shown_on(vault, COMPANION)
    assert "Therapy" in str(page["Agenda, in private"]) and "Therapy" in str(page["By month, in private"])


def test_a_month_has_its_sessions_and_events_day_by_day(chat, store, vault):
    chat.say("Use pnpm here.").learn(session={"title": "Choosing pnpm", "summary": "Chose pnpm."})
    dated(store, "The fair", date="2026-03-02")
    dated(store, "Called off", date="2026-03-03", status="done")
    dated(store, "A fact", "fact")
    assert [
        (row["Day"], row["Entry"], row["What happened"]) for row in rows(vault, CALENDAR, "By month")
    ] == [
        ("2026-03-02", "M-001 The fair", None),
        ("2026-03-09", "S-001 Choosing pnpm", "Chose pnpm."),
    ]


def test_untouched_pages_of_the_last_release_gain_the_agenda(vault):
    shutil.copytree(PROJECT / "tests/vaults/format-1-5b81124", vault, dirs_exist_ok=True)
    with OpenVault(vault) as engine:
        page_upkeep.keep_up(engine.store)
    assert "Agenda" in shown_on(vault, HOME) and "Agenda, in private" in shown_on(vault, COMPANION)
