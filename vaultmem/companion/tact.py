"""Whether and how to say something. It gives a verdict and its grounds, and never writes the line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from vaultmem.companion import moods, relation, signals, topics
from vaultmem.companion.moods import Mood
from vaultmem.companion.relation import DISMISSED, Relation
from vaultmem.memory import word_lists
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.translation import labelled, listed, term, tr, with_aside

SAY = "say"
SOFTEN = "soften"
WARN_THEN_SAY = "warn_then_say"
HOLD = "hold"
STOP = "stop"
TENSE, LOW_TOLERANCE = 0.25, 0.25
CHECK_IN_LASTS = timedelta(days=7)
DISMISSALS_LAST = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: str
    reason: str
    ids: tuple[str, ...] = ()

    def __str__(self) -> str:
        return with_aside(labelled(term(self.verdict), self.reason), listed(self.ids))


@dataclass(frozen=True, slots=True)
class Moment:
    """How things stand with the user just now."""

    now: datetime
    last: Message | None
    low: tuple[str, ...]
    """The ids of their last few messages that sounded low."""
    despair: Mood | None


def _shares_subject(text: str, other: str) -> bool:
    return topics.mentions(text, topics.subject_words(other))


def _dropped(between: Relation, subject: str, last: Message | None) -> list[str]:
    """Straight after a "never mind", a question that names no subject is about the same one."""
    is_vague = word_lists.has("pointing", subject) or not topics.subject_words(subject)
    goes_on = is_vague and word_lists.is_question(subject)
    return [
        item.id
        for item in between.dropped
        if topics.is_about(item, subject) or (goes_on and last and last.link in item.sources[:1])
    ]


def judge(draft: str, intent: str, topic: str, between: Relation, moment: Moment) -> Verdict:
    """The first rule that applies decides."""
    is_urgent = word_lists.has("urgent_intent", intent)
    is_needed = is_urgent or word_lists.has("needed_intent", intent)
    is_weighty = (
        word_lists.has("weighty_intent", intent)
        or word_lists.has("weighty", draft)
        or word_lists.has("stance", draft)
    )
    subject, last, despair = f"{topic}\n{draft}", moment.last, moment.despair
    dropped = _dropped(between, subject, last)
    dismissals = [each for each in between.reactions if each.manner == DISMISSED]
    brushed_off = [
        each.id
        for each in dismissals
        if moment.now - each.time < DISMISSALS_LAST and _shares_subject(subject, each.remark)
    ]
    strain = (
        *(each.id for each in between.reactions[-5:] if each in dismissals),
        *(item.id for item in between.dropped),
    )

    if despair and moment.now - despair.time < moods.LASTS:
        reason = tr(
            "They sound in despair. Stay with them and listen. Ask directly whether they are thinking of ending "
            "their life, and point to real help: someone they trust, a crisis line (12356 in mainland China), or "
            "emergency services. Leave advice and criticism for another day."
        )
        return Verdict(SAY, reason, (despair.message,))
    if last and signals.asks_to_stop(last.text) and not is_urgent:
        return Verdict(
            STOP, tr("They have asked to stop. Let the subject go, and leave the door open."), (last.id,)
        )
    if despair and not (dropped and not is_urgent) and (is_urgent or not is_weighty):
        reason = tr(
            "They sounded in despair a short while ago. Asking how they are is welcome; ask directly."
        )
        return Verdict(SAY, reason, (despair.message,))
    if is_needed:
        reason = tr("It may sting, but they need to hear it. Say first that it is hard, then say it plainly.")
        return Verdict(WARN_THEN_SAY, reason, (*dropped, *brushed_off, *moment.low))
    said = "" if not last or signals.drops_a_topic(last.text) else last.text
    is_still_dropped = any(item.id in dropped and not topics.is_about(item, said) for item in between.dropped)
    if is_still_dropped or (len(brushed_off) >= 2 and not _shares_subject(subject, said)):
        reason = tr("They have put this subject down. Wait for them to pick it up.")
        return Verdict(HOLD, reason, (*dropped, *brushed_off))
    if is_weighty and between.tolerance < LOW_TOLERANCE and not despair:
        return Verdict(
            HOLD, tr("Tolerance is {tolerance:.2f}, and this can wait.", tolerance=between.tolerance), strain
        )
    if (moment.low or despair) and not word_lists.has("comfort_intent", intent):
        return Verdict(SOFTEN, tr("They seem low. Acknowledge that first."), moment.low)
    if is_weighty and between.tension >= TENSE:
        return Verdict(
            SOFTEN,
            tr("Tension is {tension:.2f}. Acknowledge their side first.", tension=between.tension),
            strain,
        )
    return Verdict(SAY, tr("Nothing on record speaks against it."))


def check(
    store: NoteStore, scope: str, draft: str, intent: str, topic: str, talk: Sequence[Message]
) -> Verdict:
    """`talk` is the end of the conversation."""
    now, known = store.now(), moods.noted(store, scope)
    recent = [m for m in talk if m.role == USER and m.scope == scope and now - m.time < moods.LASTS]
    low = tuple(message.id for message in recent[-3:] if moods.of(message, known) != moods.FINE)
    # A transcript that an earlier release recorded has no entries for this.
    heard = [Mood(moods.DESPAIR, m.id, m.time) for m in recent if moods.of(m, known) == moods.DESPAIR]
    despair = heard[-1] if heard else moods.last_despair(store, scope, now, CHECK_IN_LASTS)
    moment = Moment(now, recent[-1] if recent else None, low, despair)
    return judge(draft, intent, topic, relation.as_seen_in(store, scope), moment)
