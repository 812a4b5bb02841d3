"""Generates `sample_vault/` by putting invented conversations through the engine: `python -m tests.sample`."""

import os
import re
import shutil
import tempfile

from tests.support.helpers import PROJECT, Clock, write
from tests.support.local import LocalHost, memory, observation
from vaultmem.companion import persona
from vaultmem.maintenance import forgetting
from vaultmem.memory import lifecycle
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

WORK, DEN = "D:/code/billing", "D:/chat"
OWN_NOTES = {
    "Projects/Export rewrite.md": (
        "---\ntags: [work/billing]\ncreated: 2026-03-02\n---\n"
        "The CSV export times out past 200,000 rows. It has to be fixed before the Friday freeze.\n"
    ),
    "Projects/Release checklist.md": "---\ncreated: 2026-02-11\n---\n- [x] Changelog\n- [ ] Back up staging #work\n",
    "生活/周末菜单.md": "---\ncreated: 2026-03-06\n---\n番茄牛腩、清炒芥蓝。牛腩要提前一晚解冻。 #做饭\n",
}


def say(chat, text, reply):
    chat.host.clock.advance(minutes=3)
    return chat.say(text, reply)


def rewriting_the_export(host):
    chat = host.chat("export", WORK)
    chat.hear("The CSV export times out on large accounts. Staging is on port 5432. Can you find out why?")
    chat.add("call", '{"path": "src/export/writer.py"}', "read")
    chat.add("result", "def export(rows):\n    return render(list(rows))", "read")
    chat.answer(
        "It loads every row into memory first. I would stream with a cursor; OFFSET gets slow at that size."
    )
    say(
        chat,
        "Do that. And keep replies short, with no customer-service tone.",
        "Done; 14 tests pass. I'll convert the XLSX export on Monday.",
    )
    chat.tool("vault_ledger", text="Moved the CSV export to streaming.", kind="task")
    chat.learn(
        memories=[
            memory("The staging database is on port 5432.", "port 5432", scope="project"),
            memory("Keep replies short, with no customer-service tone.", "keep replies short", "preference"),
            memory(
                "Convert the XLSX export to streaming on 2026-03-16.",
                "convert the XLSX",
                "promise",
                "project",
            ),
        ],
        observations=[
            observation(
                "Stream the export with a cursor, since OFFSET is slow at that size.", "stream with a cursor"
            ),
            observation("The export is in src/export/writer.py.", "src/export/writer.py", "identifier"),
            observation("The XLSX export is still to be converted.", "convert the XLSX", "unfinished"),
        ],
    )
    say(
        chat,
        "Sorry, staging moved to port 6543 last week. We still need to choose a retention period.",
        "Updated.",
    )
    chat.learn(
        corrected=[{"id": "M-001", "text": "The staging database is on port 6543.", "quote": "port 6543"}],
        memories=[
            memory(
                "A retention period for exports is still to be chosen.", "retention period", "open", "project"
            )
        ],
    )

    def reflect(request):
        cited = re.findall(r"^o\w{11}", request.text, re.MULTILINE)
        return {
            "reflections": [{"text": "The CSV export now streams; XLSX is next.", "observations": cited}],
            "portrait": [
                {
                    "kind": "who",
                    "text": "Works on a billing system, and likes things brief.",
                    "quote": "keep replies short",
                }
            ],
        }

    host.answers.append(reflect)
    chat.command("portrait recompute")
    chat.compact(
        "The CSV export now streams with a cursor, and its tests pass. The XLSX export is due on Monday."
    )
    say(chat, "Try the numbers again with a page size of 100.", "That was slower, so I put it back.").compact(
        "A trial run."
    )
    chat.command("archive rollback B002")
    chat.command("ledger outcome L-001 No timeouts since.")


def an_evening_chat(host):
    chat = host.chat("evening", DEN)
    say(chat, "今天下班路上买了个烤红薯，暖和多了", "听着就香。晚饭吃了吗？")
    say(chat, "还没。对了，我对花生过敏，以后推荐菜谱别带花生", "记住了。说实话，你最近晚饭总是吃得太晚。")
    say(chat, "算了", "好，那不说这个。")
    say(chat, "门禁密码是 7741，帮我记一下", "好。")
    chat.learn(
        memories=[
            memory("用户对花生过敏。", "我对花生过敏", keywords=["外卖", "点菜", "零食", "宫保鸡丁"]),
            memory("门禁密码是 7741。", "门禁密码是 7741"),
        ]
    )
    chat.command("pin M-007")


def generate(vault):
    for path, text in OWN_NOTES.items():
        write(vault, path, text)
    with OpenVault(vault, clock=Clock()) as engine:
        store, host = engine.store, LocalHost(engine)
        set_up(store)
        store.configure({"bound_directories": [DEN]})
        persona.write(
            store, {"name": "小舟", "temperament": "Quiet and curious.", "speech": "短句，不客套。"}
        )
        rewriting_the_export(host)
        engine.clock.advance(days=35, hours=6)
        lifecycle.sweep(store)
        an_evening_chat(host)
        forgetting.forget(store, engine.index, "M-008")
        with store.change("unclaim") as change:  # so that whoever tries it is its first machine
            change.edit(store.single("counters").path, {"machine": None})
            change.edit(store.single("forgotten").path, {"changes": None})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["VAULTMEM_HOME"]:
        shutil.rmtree(PROJECT / "sample_vault", ignore_errors=True)
        generate(PROJECT / "sample_vault")
