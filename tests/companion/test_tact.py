"""The relation and the verdicts on a draft, through whole conversations."""

from vaultmem.companion import relation


def verdict(chat, said, draft, intent, topic=""):
    result = chat.hear(said).tool("vault_check", draft=draft, intent=intent, topic=topic)
    chat.answer()
    assert draft not in result
    return result


def test_say_soften_and_warn(friend):
    assert verdict(friend, "I might repaint the kitchen", "Go with green.", "advise").startswith("say:")
    softened = verdict(friend, "我今天好累，有点撑不住", "你该早点睡。", "建议")
    assert softened.startswith("soften:") and "(S-001.3)" in softened
    assert verdict(friend, "是啊", "我在呢。", "comfort").startswith("say:")
    assert verdict(friend, "I'll put all my savings in it", "That looks like a scam.", "warn").startswith(
        "warn_then_say:"
    )


def test_hold_and_stop(friend):
    friend.say("my sister called again", "How did that go?").say("never mind")
    held = verdict(friend, "nice weather today", "Did you ring your sister?", "chat", "sister")
    assert held.startswith("hold:") and "M-001" in held
    assert verdict(friend, "so, about my sister", "What did she want?", "chat", "sister").startswith("say:")
    assert verdict(friend, "别问了", "再说说看？", "warn").startswith("stop:")
    assert verdict(friend, "I don't want to talk", "Please call a doctor now.", "safety").startswith(
        "warn_then_say:"
    )


def test_reactions_move_the_relation_and_time_eases_it(host, friend, store, run):
    friend.say("I skipped lunch again", "I'm worried about your meals.").say("哦", "说实话，你熬夜太多了。")
    assert verdict(friend, "我知道，最近项目紧", "Skip the overtime.", "advise", "overtime").startswith(
        "soften:"
    )
    friend.say("I'll just quit", "I disagree with quitting now.").say("whatever")
    assert verdict(friend, "anyway", "Try the gym.", "advise", "gym").startswith("hold:")
    tense = relation.as_seen_in(store, "companion")

    host.clock.advance(days=9)
    friend.say("back again", "Honestly, you sound better.").say("how so?", "To be honest, calmer.").say(
        "thanks, I think so too"
    )
    eased = relation.as_seen_in(store, "companion")

    assert [each.manner for each in eased.reactions] == [
        "dismissed",
        "acknowledged",
        "dismissed",
        "engaged",
        "acknowledged",
    ]
    assert (
        eased.tension == 0 < tense.tension
        and eased.tolerance > tense.tolerance
        and eased.familiarity > tense.familiarity
    )
    assert "I disagree with quitting now." in run("relation").stdout
