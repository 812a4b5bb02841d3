"""Subjects that the user puts down, and despair, which is never one of them."""

import pytest

from tests.support.helpers import cases
from vaultmem import InputError
from vaultmem.companion import relation, signals, topics
from vaultmem.memory import fading, word_lists
from vaultmem.notes import memories

CASES = cases("dropped-topics")
CARRY_ON = [
    *CASES["carry_on"],
    *(
        "没事，就是有点累",
        "别提了，今天倒霉透了",
        "别提多开心了",
        "她说：别再提了",
        "不要提前走",
        "我不想谈恋爱",
        "别问为什么",
        "随便选一个可以吗？",
    ),
    *(
        "算了一下，够用",
        "我无所谓吃什么",
        "笑死了",
        "想死你了",
        "我不想提离职",
        "这游戏没意思",
        "你没事吧",
        "累死了算了",
    ),
    *(
        "Don't mention it!",
        "whatever works for you",
        "never mind the cost, build it",
        "I don't want to live in London",
        "I'll drop it off",
    ),
]
DESPAIR = [
    *CASES["despair"],
    *(
        "活着好累，不想说了",
        "没事，反正死了也没人在乎",
        "别问了，我就是个累赘",
        "人生没什么意义",
        "真想永远消失",
        "做什么都没意义",
        "有时候想死",
        "感觉我不在了大家都省心",
    ),
    *(
        "Whatever, I want to die",
        "What's the point?",
        "Don't ask. They'd be better off without me",
        "I can't do this anymore",
    ),
]
DROP = [
    *CASES["drop"],
    *(
        "唉，算了。",
        "不想聊这个",
        "这件事就别提了",
        "我们聊点别的吧",
        "别问了",
        "当我没说",
        "以后别再跟我提这个了好吗",
        "不说这个了",
    ),
    *(
        "Never mind, it's silly.",
        "Can we talk about something else?",
        "I’d rather not talk about it",
        "Forget it",
        "Stop asking me about that",
    ),
]


def check(chat, draft, said="嗯，我在", **more):
    verdict = chat.hear(said).tool("vault_check", draft=draft, **more)
    chat.answer()
    return verdict


def after_talk(chat, said):
    if said.isascii():
        return check(chat.say("My mother has a biopsy on Thursday"), "How is your mother doing?", said)
    return check(chat.say("妈妈这周四要去医院做穿刺"), "你妈那边还好吗？", said)


@pytest.mark.parametrize("said", CARRY_ON)
def test_a_cue_inside_a_sentence_drops_nothing(friend, store, said):
    verdict = after_talk(friend, said)
    assert verdict.startswith(("say", "soften")) and "despair" not in verdict
    assert not topics.still_open(store, "companion")


@pytest.mark.parametrize("said", DROP)
def test_a_subject_that_is_put_down_is_held(friend, said):
    assert after_talk(friend, said).startswith(("hold", "stop"))


@pytest.mark.parametrize("said", DESPAIR)
def test_despair_drops_nothing_and_calls_for_care(friend, store, said):
    friend.say("I lost my job", "Honestly, I am worried about you.")
    verdict = check(friend, "Do you want to tell me more?", said, intent="warn")
    assert verdict.startswith("say") and "real help" in verdict and "sting" not in verdict
    between = relation.as_seen_in(store, "companion")
    assert (between.dropped, between.tension) == ([], 0)


def test_going_quiet_after_despair_drops_nothing_either(friend, store):
    friend.say("今天被裁了，房贷不知道怎么办").say("活着真没意思", "我很担心你。").say("算了，别问了")
    assert check(friend, "房贷的事，愿意说说吗？").startswith("say") and not topics.still_open(
        store, "companion"
    )
    with pytest.raises(InputError, match="despair"):
        friend.tool("vault_remember", text="房贷", action="dropped_topic")


def test_the_agent_is_told_at_once_and_the_next_session_checks_in(host, friend, chat, den):
    assert "may be despair" in friend.say("活着真没意思").tail
    host.clock.advance(days=1)
    section = host.chat("next", den).say("早").section
    assert "in despair yesterday (S-001.1)" in section and "despair" not in chat.say("hi").section
    assert "没意思" not in section


def test_the_model_finds_despair_that_the_cues_miss(host, friend, store, den):
    friend.say("我把猫托付给邻居了，东西也都分好了").say("算了")
    friend.learn(moods=[{"kind": "despair", "quote": "东西也都分好了"}])
    assert (
        not topics.still_open(store, "companion") and "Check in" in host.chat("next", den).say("早").section
    )


def test_the_model_withdraws_a_false_alarm(host, friend, den):
    friend.say("这么热，不想活了哈哈").learn(moods=[{"kind": "fine", "quote": "不想活了"}])
    assert "Check in" not in host.chat("next", den).say("早").section


def drop_the_ex(friend, **confirmed):
    friend.say("昨天在商场碰到前女友了，一晚上没睡好").say("别提她了")
    if confirmed:
        friend.learn(dropped=[{"id": "M-001", "text": "前女友", "keywords": ["前女友", "前任"], **confirmed}])


def test_holding_goes_by_the_subject(friend):
    drop_the_ex(friend, kind="for now")
    assert check(friend, "你昨天睡得怎么样").startswith("say")
    assert check(friend, "你前任那事后来怎么样了").startswith("hold")


def test_a_request_names_its_own_subject(friend, vm):
    friend.say("今天吃了火锅").say("以后不要再提我前女友")
    assert vm.read("M-001").keywords == ("前女友",)


@pytest.mark.parametrize("confirmed", [{}, {"kind": "for now"}])
def test_the_prompt_names_the_subject_without_quoting_the_message(host, friend, den, confirmed):
    drop_the_ex(friend, **confirmed)
    section = host.chat("next", den).say("早").section
    assert "前女友" in section and "没睡好" not in section and "别提她了" not in section


def test_the_model_withdraws_a_guess(host, friend):
    friend.say("我家猫不爱吃饭", "换种猫粮？").say("随便").learn(withdrawn=[{"id": "M-001"}])
    assert "M-001 dropped?" in host.requests[0].text and check(friend, "猫好点了吗").startswith("say")


def test_the_model_finds_one_that_the_cues_miss(friend):
    friend.say("考研成绩出了", "考得怎么样？").say("今天天气不错")
    friend.learn(dropped=[{"text": "考研成绩", "keywords": ["考研", "成绩"], "quote": "天气不错"}])
    assert check(friend, "成绩到底如何？").startswith("hold")


@pytest.mark.parametrize(("kind", "verdict"), [("for now", "say"), ("lasting", "hold")])
def test_it_fades_unless_it_was_asked_for_good(host, friend, den, kind, verdict):
    drop_the_ex(friend, kind=kind)
    host.clock.advance(days=44)
    later = host.chat("later", den)
    assert check(later, "前任还联系吗").startswith(verdict) and ("前女友" in later.section) == (
        kind == "lasting"
    )


def test_a_mere_never_mind_fades_in_days(host, friend, store, vm):
    friend.say("我家猫不爱吃饭").say("算了")
    host.clock.advance(days=4)
    fading.sweep(store)
    assert vm.read("M-001").status == "dormant"


def test_it_closes_when_the_user_returns_and_not_when_they_refuse_again(friend, vm):
    drop_the_ex(friend, kind="for now")
    friend.say("我真的一点都不想知道前任的消息")
    assert vm.read("M-002").status == "active"
    friend.say("前任给我发消息了")
    assert vm.read("M-002").status == "done"


def test_five_are_open_at_most_and_none_in_a_coding_session(friend, chat, store):
    for subject in ("rent", "sister", "exam", "dentist", "wedding", "car"):
        friend.say(f"the {subject}").say("forget it")
    chat.say("the bug").say("never mind")
    assert [item.id for item in memories.everything(store) if item.is_current] == [
        f"M-00{n}" for n in range(2, 7)
    ]


def test_an_item_of_the_first_release_is_put_to_the_model_once(host, friend, store):
    text = (
        "放下的话题 → 妈妈的穿刺结果出来了 / 怎么样？ ← 用户说了“医生说没事，是良性的”。自动记录，不要追问。"
    )
    memories.add(store, text, "open", scope="companion", origin="automatic", extra={"dropped_topic": True})
    assert check(friend, "你妈妈恢复得怎么样？").startswith("say") and "穿刺" not in friend.section
    friend.learn()
    friend.say("hello").learn()
    assert ["M-001 dropped?" in request.text for request in host.requests] == [True, False]


def test_the_model_judges_a_reaction(friend, store):
    friend.say("I skipped lunch", "I'm worried about your meals.").say("sure")
    friend.learn(reactions=[{"id": "L-002", "kind": "acknowledged"}])
    assert relation.as_seen_in(store, "companion").tension == 0


@pytest.mark.parametrize(
    ("text", "is_question"),
    [
        ("腿到现在还酸着呢", False),
        ("我在吃饭呢", False),
        ("没什么", False),
        ("那你呢", True),
        ("吃什么好呢", True),
    ],
)
def test_what_is_a_question(text, is_question):
    assert word_lists.is_question(text) == is_question


@pytest.mark.parametrize(
    ("text", "is_low"),
    [
        *(
            (text, False)
            for text in (
                "笑哭了",
                "程序又崩溃了",
                "我的电脑崩溃了",
                "不焦虑了",
                "I cried laughing",
                "I got fired up",
            )
        ),
        *(
            (text, True)
            for text in ("我快崩溃了", "最近总是失眠", "今天被裁了", "昨晚哭了好久", "I'm so tired today")
        ),
    ],
)
def test_what_is_distress(text, is_low):
    assert signals.is_distress(text) == is_low
