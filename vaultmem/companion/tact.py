"""Whether and how to say something. It gives a verdict and its grounds, and never writes the line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from vaultmem.companion import moods, relation, signals, topics
from vaultmem.companion.moods import Mood
from vaultmem.companion.relation import DISMISSED, Relation
from vaultmem.memory import word_lists
from vaultmem.notes.memories import Memory
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.translation import labelled, listed, sentences, term, tr, with_aside

SAY = "say"
SOFTEN = "soften"
WARN_THEN_SAY = "warn_then_say"
HOLD = "hold"
STOP = "stop"
TENSE = 0.25
LOW_TOLERANCE = 0.25
CHECK_IN_LASTS = timedelta(days=7)
DISMISSALS_LAST = timedelta(days=7)
_DISMISSALS_TO_HOLD = 2
_REACTIONS_CITED = 5
_MESSAGES_FOR_MOOD = 3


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


def _dropped_topics(between: Relation, subject: str, last: Message | None) -> list[Memory]:
    """List the dropped topics that a draft is about.

    Straight after a "never mind", a question that names no subject is about the same one.
    """
    is_vague = word_lists.has("pointing", subject) or not topics.subject_words(subject)
    goes_on = is_vague and word_lists.is_question(subject)
    found = []
    for topic in between.dropped:
        was_just_dropped = last is not None and last.link in topic.sources[:1]
        if topics.is_about(topic, subject) or (goes_on and was_just_dropped):
            found.append(topic)
    return found


def _dismissals(between: Relation, subject: str, now: datetime) -> list[str]:
    """List the ids of recent reactions that dismissed a remark on this subject."""
    found = []
    for reaction in between.reactions:
        is_recent_dismissal = reaction.manner == DISMISSED and now - reaction.time < DISMISSALS_LAST
        if is_recent_dismissal and _shares_subject(subject, reaction.remark):
            found.append(reaction.id)
    return found


def _grounds_of_tension(between: Relation) -> tuple[str, ...]:
    """Give the ids of the latest dismissals and of the dropped topics."""
    latest = between.reactions[-_REACTIONS_CITED:]
    dismissals = [reaction.id for reaction in latest if reaction.manner == DISMISSED]
    dropped = [topic.id for topic in between.dropped]
    return (*dismissals, *dropped)


@dataclass(frozen=True, slots=True)
class _Draft:
    """What the rules need to know of the words that the agent means to say."""

    is_urgent: bool
    is_needed: bool
    is_weighty: bool
    is_comfort: bool
    subject: str
    dropped: list[Memory]
    """The dropped topics that it is about."""
    dismissals: list[str]
    """The ids of recent reactions that dismissed its subject."""

    @property
    def refusals(self) -> tuple[str, ...]:
        """The ids of the records in which the user turned its subject down."""
        dropped = [topic.id for topic in self.dropped]
        return (*dropped, *self.dismissals)


def _examined(text: str, intent: str, topic: str, between: Relation, moment: Moment) -> _Draft:
    is_urgent = word_lists.has("urgent_intent", intent)
    sounds_weighty = word_lists.has("weighty", text) or word_lists.has("stance", text)
    subject = f"{topic}\n{text}"
    return _Draft(
        is_urgent=is_urgent,
        is_needed=is_urgent or word_lists.has("needed_intent", intent),
        is_weighty=sounds_weighty or word_lists.has("weighty_intent", intent),
        is_comfort=word_lists.has("comfort_intent", intent),
        subject=subject,
        dropped=_dropped_topics(between, subject, moment.last),
        dismissals=_dismissals(between, subject, moment.now),
    )


def judge(draft: str, intent: str, topic: str, between: Relation, moment: Moment) -> Verdict:
    """Give the verdict of the first rule that applies to a draft."""
    examined = _examined(draft, intent, topic, between, moment)
    return (
        _hold_despite_despair(examined, moment)
        or _stay_with_despair(moment)
        or _stop_when_asked(examined, moment)
        or _ask_after_despair(examined, moment)
        or _warn_if_needed(examined, moment)
        or _hold_dropped_subject(examined, moment)
        or _hold_at_low_tolerance(examined, between, moment)
        or _soften_when_low(examined, moment)
        or _soften_when_tense(examined, between)
        or Verdict(SAY, tr("Nothing on record speaks against it."))
    )


def _hold_despite_despair(draft: _Draft, moment: Moment) -> Verdict | None:
    """Hold a dropped subject during despair, unless the draft is about the user's safety."""
    staying = _stay_with_despair(moment)
    is_about_safety = draft.is_urgent or signals.is_despair(draft.subject)
    is_named = any(topics.is_about(topic, draft.subject) for topic in draft.dropped)
    held = _hold_dropped_subject(draft, moment)
    if not staying or not held or is_about_safety or not is_named:
        return None
    return Verdict(HOLD, sentences([held.reason, staying.reason]), (*held.ids, *staying.ids))


def _stay_with_despair(moment: Moment) -> Verdict | None:
    despair = moment.despair
    if not despair or moment.now - despair.time >= moods.LASTS:
        return None
    reason = tr(
        "They sound in despair. Stay with them and listen. Ask directly whether they are thinking of ending "
        "their life, and point to real help: someone they trust, a crisis line (12356 in mainland China), or "
        "emergency services. Leave advice and criticism for another day."
    )
    return Verdict(SAY, reason, (despair.message,))


def _stop_when_asked(draft: _Draft, moment: Moment) -> Verdict | None:
    last = moment.last
    if draft.is_urgent or not last or not signals.asks_to_stop(last.text):
        return None
    reason = tr("They have asked to stop. Let the subject go, and leave the door open.")
    return Verdict(STOP, reason, (last.id,))


def _ask_after_despair(draft: _Draft, moment: Moment) -> Verdict | None:
    is_gentle = not draft.dropped and not draft.is_weighty
    if not moment.despair or not (is_gentle or draft.is_urgent):
        return None
    reason = tr("They sounded in despair a short while ago. Asking how they are is welcome; ask directly.")
    return Verdict(SAY, reason, (moment.despair.message,))


def _warn_if_needed(draft: _Draft, moment: Moment) -> Verdict | None:
    if not draft.is_needed:
        return None
    reason = tr("It may sting, but they need to hear it. Say first that it is hard, then say it plainly.")
    return Verdict(WARN_THEN_SAY, reason, (*draft.refusals, *moment.low))


def _hold_dropped_subject(draft: _Draft, moment: Moment) -> Verdict | None:
    """Hold a subject that was dropped or dismissed, unless the user's last message took it up again."""
    last = moment.last
    taken_up = last.text if last and not signals.drops_a_topic(last.text) else ""
    is_still_dropped = any(not topics.is_about(topic, taken_up) for topic in draft.dropped)
    was_dismissed = len(draft.dismissals) >= _DISMISSALS_TO_HOLD
    is_still_dismissed = was_dismissed and not _shares_subject(draft.subject, taken_up)
    if not is_still_dropped and not is_still_dismissed:
        return None
    reason = tr("They have put this subject down. Wait for them to pick it up.")
    return Verdict(HOLD, reason, draft.refusals)


def _hold_at_low_tolerance(draft: _Draft, between: Relation, moment: Moment) -> Verdict | None:
    if moment.despair or not draft.is_weighty or between.tolerance >= LOW_TOLERANCE:
        return None
    reason = tr("Tolerance is {tolerance:.2f}, and this can wait.", tolerance=between.tolerance)
    return Verdict(HOLD, reason, _grounds_of_tension(between))


def _soften_when_low(draft: _Draft, moment: Moment) -> Verdict | None:
    seems_low = moment.low or moment.despair
    if not seems_low or draft.is_comfort:
        return None
    return Verdict(SOFTEN, tr("They seem low. Acknowledge that first."), moment.low)


def _soften_when_tense(draft: _Draft, between: Relation) -> Verdict | None:
    if not draft.is_weighty or between.tension < TENSE:
        return None
    reason = tr("Tension is {tension:.2f}. Acknowledge their side first.", tension=between.tension)
    return Verdict(SOFTEN, reason, _grounds_of_tension(between))


def check(
    store: NoteStore, scope: str, draft: str, intent: str, topic: str, talk: Sequence[Message]
) -> Verdict:
    """Judge a draft by what is on record in a scope. `talk` is the end of the conversation."""
    return judge(draft, intent, topic, relation.as_seen_in(store, scope), _moment(store, scope, talk))


def _moment(store: NoteStore, scope: str, talk: Sequence[Message]) -> Moment:
    now = store.now()
    known = moods.noted(store, scope)
    from_the_user = [message for message in talk if message.role == USER and message.scope == scope]
    recent = [message for message in from_the_user if now - message.time < moods.LASTS]
    low = [message.id for message in recent[-_MESSAGES_FOR_MOOD:] if moods.of(message, known) != moods.FINE]

    despair = moods.last_despair(store, scope, now, CHECK_IN_LASTS)
    # A transcript that an earlier release recorded has no entries for despair, so its words are read too.
    for message in recent:
        if moods.of(message, known) == moods.DESPAIR:
            despair = Mood(moods.DESPAIR, message.id, message.time)
    last = recent[-1] if recent else None
    return Moment(now, last, tuple(low), despair)
