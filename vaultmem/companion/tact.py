"""Whether and how to say something. It gives a verdict and its grounds, and never writes the line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from vaultmem.companion import relation, topics
from vaultmem.companion.relation import DISMISSED, Relation
from vaultmem.memory import cues
from vaultmem.notes.messages import USER, Message
from vaultmem.notes.store import NoteStore
from vaultmem.search.question import topic_words
from vaultmem.search.terms import required_terms

SAY = "say"
SOFTEN = "soften"
WARN_THEN_SAY = "warn_then_say"
HOLD = "hold"
STOP = "stop"
TENSE, LOW_TOLERANCE = 0.25, 0.25
MOOD_LASTS = timedelta(hours=6)
DISMISSALS_LAST = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: str
    reason: str
    ids: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.verdict}: {self.reason}" + (f" ({', '.join(self.ids)})" if self.ids else "")


def _is_about(subject: str, text: str) -> bool:
    return bool(set(required_terms(topic_words(subject))) & set(required_terms(topic_words(text))))


def judge(
    draft: str, intent: str, topic: str, between: Relation, latest: Sequence[Message], now: datetime
) -> Verdict:
    """`latest` is the user's last few messages. The first rule that applies decides."""
    is_urgent = cues.has("urgent_intent", intent)
    is_needed = is_urgent or cues.has("needed_intent", intent)
    is_weighty = cues.has("weighty_intent", intent) or cues.has("weighty", draft) or cues.has("stance", draft)
    subject = topic or draft
    dropped = [item.id for item in between.dropped if _is_about(subject, topics.subject_of(item))]
    brushed_off = [
        each.id
        for each in between.reactions
        if each.manner == DISMISSED and now - each.time < DISMISSALS_LAST and _is_about(subject, each.remark)
    ]
    low = [message.id for message in latest if cues.has("distress", message.text)]
    strain = [each.id for each in between.reactions[-5:] if each.manner == DISMISSED]
    strain += [item.id for item in between.dropped]

    if latest and relation.wants_to_stop(latest[-1].text) and not is_urgent:
        reason = "They have asked to stop. Let the subject go, and leave the door open."
        return Verdict(STOP, reason, (latest[-1].id,))
    if is_needed:
        reason = "It may sting, but they need to hear it. Say first that it is hard, then say it plainly."
        return Verdict(WARN_THEN_SAY, reason, (*dropped, *brushed_off, *low))
    last = latest[-1].text if latest else ""
    has_come_back = _is_about(subject, last) and not cues.has("dropping", last)
    if (dropped or len(brushed_off) >= 2) and not has_come_back:
        reason = "They have put this subject down. Wait for them to pick it up."
        return Verdict(HOLD, reason, (*dropped, *brushed_off))
    if is_weighty and between.tolerance < LOW_TOLERANCE:
        return Verdict(HOLD, f"Tolerance is {between.tolerance:.2f}, and this can wait.", tuple(strain))
    if low and not cues.has("comfort_intent", intent):
        return Verdict(SOFTEN, "They seem low. Acknowledge that first.", tuple(low))
    if is_weighty and between.tension >= TENSE:
        reason = f"Tension is {between.tension:.2f}. Acknowledge their side first."
        return Verdict(SOFTEN, reason, tuple(strain))
    return Verdict(SAY, "Nothing on record speaks against it.")


def check(
    store: NoteStore, scope: str, draft: str, intent: str, topic: str, talk: Sequence[Message]
) -> Verdict:
    """`talk` is the end of the conversation."""
    recent = [m for m in talk if m.role == USER and m.scope == scope and store.now() - m.time < MOOD_LASTS]
    return judge(draft, intent, topic, relation.as_seen_in(store, scope), recent[-3:], store.now())
