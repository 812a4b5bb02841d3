"""Importing from whale-pal and headwater. The files are invented, in those plugins' formats."""

import json

import pytest

from tests.support.helpers import chat_file, contents, replace_in, write
from tests.support.links import broken_links

CARD = """<!-- whale-context block=aa id=C003 gen=1 batch=B002 source=native at=2026-11-18T04:00:00.000Z -->
### C003 · 账单导出
- 范围：120–488
- 主题：账单导出
- 摘要：改成了分批写入。
  第二行。
- 关键词：账单、分批
- 没消化完的：无（自动）
"""
ORIGINAL = """<!-- whale-context-raw block=aa gen=1 -->
---
### [seq 218] 用户 · 2026-11-18T03:10:00.000Z

我养了只鹦鹉
### 不是新的一条

### [seq ?] 助手

**调用工具** read
"""
EVENTS = """# 事件
| 时间 | 类型 | 事 | 判断 | 结果 | 教训 |
|---|---|
| 2026-11-18 上午 | 纠正 | a\\|b | 以为 | 待补 |
| x | 怪 | y |
"""


@pytest.fixture
def whale(tmp_path, engine):
    old = tmp_path / "old vault"
    config = {
        "bot_name": "小舟",
        "core_temperament": "安静；诚实",
        "assessor_mode": "every-turn",
        "assessor_model": "acme/small",
        "whaleWorkspaces": ["D:\\聊天"],
        "knowledge": {"vaultPath": str(old)},
        "compaction": {"ratio": 0.3},
        "mystery": 1,
    }
    state = {
        "createdAt": 1794000000000,
        "titleName": {"current": "队长"},
        "memory": {
            "facts": [
                {"id": "M-004", "text": "用户养了一只鹦鹉", "at": 1794100000000, "hits": 2},
                {"id": "M-005", "text": "用 pnpm", "scene": "project:shop"},
                {"id": "M-007", "text": "群里的事", "scene": "group:qq:1"},
                {"id": "M-002", "text": "提交说明写英文", "promoted": True},
                "没有编号的旧条目",
                {"text": "[object Object]"},
            ],
            "openTopics": [{"id": "M-009", "text": "心事", "resolved": True, "scene": "chat"}],
        },
        "longMemory": [{"id": "M-002", "kind": "preferences", "text": "提交说明写英文", "pinned": True}],
        "commitments": [{"text": "补测试", "status": "open", "at": 1794250000000}],
        "memoryTombstones": [{"id": "M-001", "kind": "", "topic": "去过牙科", "reason": "faded"}],
        "scenes": {"projects": [{"id": "p1", "name": "shop", "dirs": ["D:\\code\\shop"]}]},
    }
    for name, data in (("config", config), ("state", state)):
        write(
            tmp_path,
            f"dsh-home/whale-pal/desktop/{name}.json",
            "\ufeff" + json.dumps(data, ensure_ascii=False),
        )
    write(old, "台账/事件.md", EVENTS.replace("\n", "\r\n"))
    write(old, "台账/待交接.md", "| 时间 | 键 | 事 | 状态 |\n| 2026-11-19 | lapse:3#0 | 回邮件 | 待处理 |\n")
    write(old, "_上下文/压缩档案/aa.md", CARD)
    write(old, "_上下文/压缩档案/原文/aa.md", ORIGINAL)
    return old


def test_whale_pal_comes_over_whole_and_says_what_it_left(whale, run, vault, tmp_path):
    run("remember", "mine first")
    source, before = (contents(whale), contents(tmp_path / "dsh-home")), contents(vault)
    previewed = run("import", "whale-pal", "--preview", "--json")
    assert contents(vault) == before

    report = run("import", "whale-pal", "--json")

    assert report == previewed and (contents(whale), contents(tmp_path / "dsh-home")) == source
    assert [
        word
        for word in ("mystery", "[object Object]", "group:qq:1", "“怪”")
        if word not in str(report["left_out"])
    ] == []
    records = [run("read", f"wp:M-{number}", "--json") for number in (1, 2, 4, 5, 9)]
    assert [(record["id"], record["status"], record["scope"]) for record in records] == [
        (report["renumbered"]["M-001"], "dormant", "global"),
        ("M-002", "lasting", "global"),
        ("M-004", "active", "global"),
        ("M-005", "active", "project:D:/code/shop"),
        ("M-009", "done", "companion"),
    ]
    assert "never issued" in run("read", "M-003", status=1).stderr
    assert run("persona", "--json").items() >= {"name": "小舟", "address": "队长", "values": "诚实"}.items()
    settings = run("config", "list", "--json")
    assert [settings[name] for name in ("ratio", "worker_model", "bound_directories")] == [
        0.3,
        "small",
        ["D:\\聊天"],
    ]
    assert (
        run("read", "L-001", "--json")["text"] == "a|b\njudgement: 以为"
        and "回邮件" in run("ledger", "status").stdout
    )
    assert run("read", "C003", "--json")["text"] == "改成了分批写入。\n第二行。\nkeywords: 账单, 分批"
    assert run("read", "wp:C003.1", "--json")["text"] == "我养了只鹦鹉\n### 不是新的一条"
    assert broken_links(vault) == []


def test_whale_pal_is_safe_to_repeat_and_can_be_undone(whale, run, vault):
    before = contents(vault)
    run("import", "whale-pal")
    imported = contents(vault)
    assert run("import", "whale-pal", "--json")["imported"] == {} and contents(vault) == imported
    run("undo")
    assert [path for path, content in contents(vault).items() if before.get(path) != content] == [
        "Memory/Counters.md"
    ]

    run("import", "whale-pal")
    run("forget", "wp:M-004", "--yes")
    replace_in(whale / "台账/事件.md", "待补", "好了")
    assert run("import", "whale-pal", "--json")["imported"] == {"ledger entries": 1}


def test_a_chat_with_other_field_names_and_epoch_times(engine, run, tmp_path):
    lines = [
        {"ts": 1794100000000, "who": "Human", "said": {"text": "渡轮"}},
        {"ts": 1794300000, "who": "AI", "said": {"text": "渡轮"}},
    ]
    file = chat_file(tmp_path, *lines, name="episodes.jsonl")
    assert "give it with --field" in run("import", "chat", file, status=2).stderr
    run(
        "import",
        "chat",
        file,
        "--field",
        "time=ts",
        "--field",
        "role=who",
        "--field",
        "text=said.text",
        "--by-day",
    )
    assert {(hit["id"], hit["role"], hit["time"][:7]) for hit in run("search", "渡轮", "--json")} == {
        ("S-001.1", "user", "2026-11"),
        ("S-002.1", "assistant", "2026-11"),
    }
