"""Generates `sample_vault/` by putting invented conversations through the engine: `python -m tests.sample`."""

import os
import re
import shutil
import tempfile

from tests.support.helpers import PROJECT, START, Clock, write
from tests.support.local import LocalHost, memory, observation
from vaultmem.companion import persona
from vaultmem.forgetting import execution
from vaultmem.learning import health
from vaultmem.memory import fading
from vaultmem.memory.endings import Endings
from vaultmem.notes import observations, page_upkeep, transcripts
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

WORK, DEN = "D:/code/billing", "D:/chat"
EXPORTS = {"importance": "useful", "about": ["Exports"]}
DATABASE = {"importance": "useful", "about": ["Database"]}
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


def on(host, day, hour, name, directory):
    """A new session on a day of March."""
    host.clock.now = START.replace(day=day, hour=hour)
    fading.sweep(host.engine.store)
    return host.chat(name, directory)


def session(title, summary):
    return {"title": title, "summary": summary}


def left_undone(chat, words):
    """The id of an earlier session's unfinished observation, as the model would read it in its request."""
    store = chat.host.engine.store
    noted = (each for head in transcripts.sessions(store) for each in observations.of_session(store, head.id))
    return next(each.id for each in noted if each.kind == "unfinished" and words in each.text)


def streaming_the_csv_export(host):
    chat = on(host, 9, 14, "export", WORK)
    chat.hear("The CSV export times out on large accounts. Staging is on port 5432. Can you find out why?")
    chat.add("call", '{"path": "src/export/writer.py"}', "read")
    chat.add("result", "def export(rows):\n    return render(list(rows))", "read")
    chat.answer(
        "It loads every row into memory first. I would stream with a cursor; OFFSET gets slow at that size."
    )
    say(
        chat,
        "Do that. And keep replies short, with no customer-service tone.",
        "Done; 14 tests pass. I'll convert the XLSX and PDF exports next.",
    )
    chat.learn(
        session=session(
            "Streaming the CSV export",
            "The CSV export timed out because it loaded every row; it now streams with a cursor.",
        ),
        memories=[
            memory("The staging database is on port 5432.", "port 5432", scope="project", **DATABASE),
            memory(
                "Keep replies short, with no customer-service tone.",
                "keep replies short",
                "preference",
                importance="core",
            ),
            memory(
                "Convert the XLSX and PDF exports to streaming.",
                "convert the XLSX",
                "promise",
                "project",
                **EXPORTS,
            ),
        ],
        subjects=[
            {"name": "Exports", "aliases": ["export rewrite"]},
            {"name": "Database", "aliases": ["staging", "DB"]},
        ],
        observations=[
            observation(
                "Stream the export with a cursor, since OFFSET is slow at that size.", "stream with a cursor"
            ),
            observation("The export is in src/export/writer.py.", "src/export/writer.py", "identifier"),
            observation("The XLSX export is still to be converted.", "convert the XLSX", "unfinished"),
        ],
    )
    chat.tool("vault_ledger", text="Moved the CSV export to streaming.", kind="task")
    say(
        chat,
        "Sorry, staging moved to port 6543 last week. We still need to choose a retention period.",
        "Updated.",
    )
    chat.learn(
        corrected=[{"id": "M-001", "text": "The staging database is on port 6543.", "quote": "port 6543"}],
        memories=[
            memory(
                "Choose how long finished exports are kept.", "retention period", "open", "project", **EXPORTS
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
    chat.compact("The CSV export now streams with a cursor, and its tests pass. XLSX and PDF are next.")
    say(chat, "Try the numbers again with a page size of 100.", "That was slower, so I put it back.").compact(
        "A page size of 100 was slower."
    )
    chat.command("archive rollback B002")
    chat.learn(
        observations=[
            observation("A page size of 100 was slower, and was put back.", "That was slower", "result")
        ]
    )


def an_evening_chat(host):
    chat = on(host, 10, 21, "evening", DEN)
    say(chat, "今天下班路上买了个烤红薯，暖和多了", "听着就香。晚饭吃了吗？")
    say(chat, "还没。对了，我对花生过敏，以后推荐菜谱别带花生", "记住了。说实话，你最近晚饭总是吃得太晚。")
    say(chat, "也是。20 号我要做季度汇报，这阵子都在加班", "那先煮碗面，十分钟就好。")
    chat.learn(
        session=session("烤红薯和晚饭", "聊了下班路上的烤红薯和总是太晚的晚饭，说起花生过敏和 20 号的汇报。"),
        memories=[
            memory(
                "用户 3 月 20 日要做季度汇报。",
                "我要做季度汇报",
                "event",
                date="2026-03-20",
                importance="passing",
                about=["工作"],
            ),
            memory(
                "用户对花生过敏。",
                "我对花生过敏",
                keywords=["外卖", "点菜", "零食", "宫保鸡丁"],
                importance="core",
                about=["吃饭"],
            ),
        ],
    )
    chat.command("pin M-007")


def converting_xlsx(host):
    chat = on(host, 11, 10, "xlsx", WORK)
    chat.hear("Carry on from Monday")
    chat.run("pytest tests/export", "MemoryError in Workbook.save", failed=True)
    chat.run("pytest tests/export", "19 passed")
    chat.answer(
        "XLSX streams now. Saving raised MemoryError until I used Workbook(write_only=True). "
        "I stayed with openpyxl, because the importer needs it anyway. PDF is left."
    )
    say(chat, "Good. In this repo, never run migrations without asking me.", "Understood.")
    chat.command("ledger outcome L-001 No export has timed out since Monday.")
    chat.learn(
        session=session(
            "Streaming the XLSX export", "XLSX streams too, after a MemoryError on saving. PDF is left."
        ),
        corrected=[{"id": "M-003", "text": "Convert the PDF export to streaming.", "quote": "PDF is left"}],
        finished=[{"id": left_undone(chat, "XLSX"), "quote": "XLSX streams now"}],
        memories=[
            memory(
                "Saving XLSX needs write_only, or it raises MemoryError.",
                "write_only=True",
                "lesson",
                "project",
                **EXPORTS,
            ),
            memory(
                "Never run migrations without asking.",
                "never run migrations",
                "preference",
                "project",
                importance="core",
                about=["Database"],
            ),
        ],
        observations=[
            observation("Stay with openpyxl, because the importer needs it anyway.", "stayed with openpyxl"),
            observation("The 19 export tests pass.", "19 passed", "result"),
            observation("The PDF export is still to be converted.", "PDF is left", "unfinished"),
        ],
    )


def a_weekend_chat(host):
    chat = on(host, 14, 22, "weekend", DEN)
    say(chat, "在吗", "在。周末过得怎么样？")
    say(chat, "去西湖走了一圈，我每周六都去。回来我妈又打电话说相亲", "走一圈挺好。电话里聊得还顺利吗？")
    say(chat, "门禁密码是 7741，帮我记一下", "好。")
    chat.learn(memories=[memory("门禁密码是 7741。", "门禁密码是 7741")])
    execution.forget(host.engine.store, host.engine.index, "M-011")
    say(chat, "相亲的事以后别提了", "好，不提。明天有什么安排？")
    say(chat, "在家炖番茄牛腩", "记得今晚先把牛腩拿出来解冻。")
    chat.learn(
        session=session("周六散步之后", "聊了西湖边的散步，周日打算在家炖番茄牛腩。"),
        dropped=[
            {
                "id": "M-012",
                "kind": "lasting",
                "text": "相亲",
                "keywords": ["相亲", "介绍对象"],
                "quote": "以后别提了",
            }
        ],
    )


def choosing_retention(host):
    chat = on(host, 17, 15, "retention", WORK)
    say(chat, "Where were we?", "PDF still has to stream, and the retention period is open.")
    say(
        chat,
        "Keep exports for 30 days. Finance downloads them again at month end, so a week is too short.",
        "Set to 30 days, with a nightly cleanup job. It needs an index on created_at; may I run that migration?",
    )
    say(chat, "Not before Thursday's backup.", "Then it waits.")
    chat.learn(
        session=session(
            "How long exports are kept",
            "Exports are kept for 30 days. The cleanup job is written, and waits for an index.",
        ),
        finished=[{"id": "M-005", "quote": "Keep exports for 30 days"}],
        memories=[
            memory(
                "Exports are kept for 30 days, for Finance's month end.",
                "for 30 days",
                scope="project",
                **EXPORTS,
            )
        ],
        observations=[
            observation(
                "Keep exports for 30 days, not a week: Finance downloads them again at month end.",
                "for 30 days",
            ),
            observation(
                "Add the index on created_at after Thursday's backup.", "Thursday's backup", "unfinished"
            ),
        ],
    )


def releasing(host):
    chat = on(host, 20, 10, "release", WORK)
    say(
        chat,
        "Backup is done, go ahead",
        "The index is in, and the cleanup job ran. PDF cannot stream: it numbers pages last.",
    )
    say(
        chat,
        "Then drop that, and make PDF a background job that mails a link. Ship the rest today, PDF by the 27th.",
        "Released as 2.4.0. I'll write the background job by then.",
    )
    chat.learn(
        session=session(
            "Releasing the new exports",
            "Released the streaming exports and the cleanup job. PDF will be a background job.",
        ),
        corrected=[
            {
                "id": "M-008",
                "text": "Make the PDF export a background job.",
                "quote": "write the background job",
                "date": "2026-03-27",
            }
        ],
        finished=[
            {"id": left_undone(chat, "index"), "quote": "The index is in"},
            {"id": left_undone(chat, "PDF export is"), "quote": "Then drop that"},
        ],
        observations=[
            observation(
                "Make PDF a background job that mails a link: it cannot stream, since it numbers pages last.",
                "a background job",
            ),
            observation("Version 2.4.0 is released.", "Released as 2.4.0", "result"),
            observation("Write the background job for PDF by 2026-03-27.", "PDF by the 27th", "unfinished"),
        ],
    )


def after_the_talk(host):
    chat = on(host, 22, 20, "sunday", DEN)
    say(chat, "我回来了", "周五的汇报怎么样？")
    say(chat, "挺顺利的，白紧张了。这周想试试七点前吃晚饭", "好啊，过几天我问问你。")
    say(chat, "对了，外婆生日是农历三月初八", "记下了，快到的时候我提醒你。")
    chat.learn(
        session=session("忙完之后的周日", "汇报很顺利，这周想试着七点前吃晚饭。"),
        memories=[
            memory(
                "过几天问问晚饭有没有提前。",
                "过几天我问问你",
                "promise",
                date="2026-03-26",
                importance="useful",
                about=["吃饭"],
            ),
            memory(
                "外婆的生日是农历三月初八。", "外婆生日是农历三月初八", lunar="03-08", importance="useful"
            ),
        ],
        subjects=[{"name": "吃饭", "aliases": ["晚饭", "饮食"]}],
    )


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
        for sitting in (
            streaming_the_csv_export,
            an_evening_chat,
            converting_xlsx,
            a_weekend_chat,
            choosing_retention,
            releasing,
            after_the_talk,
        ):
            sitting(host)
        page_upkeep.keep_up(store, Endings(store))
        assert not health.DROPPED_CLAIMS.read(host.engine.root).dropped, "a scripted claim was rejected"
        with store.change("unclaim") as change:  # so that whoever tries it is its first machine
            change.edit(store.single("counters").path, {"machine": None})
            change.edit(store.single("forgotten").path, {"changes": None})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["VAULTMEM_HOME"]:
        shutil.rmtree(PROJECT / "sample_vault", ignore_errors=True)
        generate(PROJECT / "sample_vault")
