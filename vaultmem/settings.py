"""Every setting, declared once. Validation, `config`, the settings page and the manual derive from this."""

import difflib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from vaultmem import folder_lists
from vaultmem.errors import InputError
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

Value = str | bool | int | float | tuple[str, ...]


def about(group: str, description: str, least: float | None = None, most: float | None = None) -> Meta:
    return Meta(description=description, ge=least, le=most, extra_json_schema={"group": group})


vault = partial(about, "vault")
directories = partial(about, "directories")
cadence = partial(about, "cadence")
budgets = partial(about, "budgets")
fading = partial(about, "fading")
worker = partial(about, "worker")
compaction = partial(about, "compaction")
behaviour = partial(about, "behaviour")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    language: Annotated[Literal["en", "zh"], vault("Language of new notes and of the prompt.")] = "en"
    shared_folders: Annotated[
        tuple[str, ...], vault("Folders of your own notes that the model may search and read.")
    ] = ()
    bound_directories: Annotated[
        tuple[str, ...], directories("Sessions in exactly these directories are in companion mode.")
    ] = ()
    excluded_directories: Annotated[
        tuple[str, ...], directories("Sessions in or below these directories are never recorded.")
    ] = ()

    extraction: Annotated[
        Literal["off", "important", "every-turn"],
        cadence("When to learn after a turn: never, once there is enough to read, or always."),
    ] = "important"
    debounce_seconds: Annotated[float, cadence("Wait after a turn before learning from it.", 0, 600)] = 1.2
    min_characters: Annotated[int, cadence("Unread characters that make a turn important.", 0, 100_000)] = 80
    idle_minutes: Annotated[float, cadence("Quiet after which a shorter remainder is learned.", 0, 1440)] = 5
    observe_tokens: Annotated[
        int, cadence("Unread tokens that start learning even in mid-turn.", 100, 1_000_000)
    ] = 8000
    reflect_tokens: Annotated[int, cadence("Tokens read between consolidations.", 100, 1_000_000)] = 12_000
    portrait_turns: Annotated[int, cadence("Turns before the portrait is looked at again.", 1, 1000)] = 8
    portrait_minutes: Annotated[
        float, cadence("Minutes before the portrait is looked at again.", 0, 100_000)
    ] = 30
    who_minutes: Annotated[float, cadence("Least time between changes to who you are.", 0, 1_000_000)] = 360
    git_minutes: Annotated[float, cadence("Time between commits of the memory folder.", 1, 100_000)] = 20

    prompt_tokens: Annotated[
        int,
        budgets(
            "Memories in the system prompt, anchors aside. Until you set it, small windows get less.",
            0,
            50_000,
        ),
    ] = 4000
    remembered_lines: Annotated[int, budgets("Ordinary memories shown there in full.", 0, 500)] = 500
    catalogue_lines: Annotated[int, budgets("Further memories listed there in short.", 0, 200)] = 5
    tail_tokens: Annotated[int, budgets("New and matching memories added in one turn.", 0, 10_000)] = 600
    matches_per_message: Annotated[int, budgets("Matching memories shown for a message.", 0, 50)] = 5
    max_observations: Annotated[int, budgets("Active observations of a session.", 0, 1000)] = 80
    max_reflections: Annotated[int, budgets("Active reflections of a session.", 0, 1000)] = 20
    observation_tokens: Annotated[
        int, budgets("Active observations and reflections together.", 0, 50_000)
    ] = 2400
    observation_pressure: Annotated[
        float, budgets("Share of the window in use past which observations join the prompt.", 0, 1)
    ] = 0.6
    memory_characters: Annotated[int, budgets("Longest memory.", 20, 4000)] = 300
    tool_characters: Annotated[
        int, budgets("A tool call or result is clipped to this in the transcript.", 100, 1_000_000)
    ] = 2000

    fade_per_session: Annotated[float, fading("Strength lost in a session without a mention.", 0, 1)] = 0.02
    dormant_below: Annotated[float, fading("Strength below which a memory turns dormant.", 0, 1)] = 0.12
    mentions_to_last: Annotated[int, fading("Mentions that make a memory lasting.", 2, 100)] = 3
    promise_days: Annotated[int, fading("Days after which an unkept promise turns dormant.", 1, 3650)] = 30
    max_facts: Annotated[int, fading("Active facts in each scope.", 0, 100_000)] = 200
    max_preferences: Annotated[int, fading("Active preferences in each scope.", 0, 100_000)] = 60
    max_events: Annotated[int, fading("Active events in each scope.", 0, 100_000)] = 60
    max_open: Annotated[int, fading("Unfinished things in each scope.", 0, 100_000)] = 30
    max_promises: Annotated[int, fading("Open promises in each scope.", 0, 100_000)] = 20
    max_lessons: Annotated[int, fading("Active lessons in each scope.", 0, 100_000)] = 100
    max_lasting: Annotated[int, fading("Lasting memories in each scope.", 0, 100_000)] = 40
    max_model_anchors: Annotated[int, fading("Anchors that the model may add; more await you.", 0, 200)] = 12

    worker_provider: Annotated[str, worker("Provider for background calls. Empty: the session's.")] = ""
    worker_model: Annotated[str, worker("Model for background calls. Empty: the session's.")] = ""
    worker_effort: Annotated[str, worker("Reasoning effort. Empty: the lowest that the model has.")] = ""
    daily_tokens: Annotated[int, worker("Tokens a day for background calls. 0: no cap.", 0, 10**9)] = (
        1_000_000
    )
    piece_characters: Annotated[int, worker("Conversation read in one call.", 500, 500_000)] = 36_000
    output_tokens: Annotated[int, worker("Longest reply to one call, reasoning aside.", 200, 100_000)] = 5000
    earlier_messages: Annotated[int, worker("Messages shown again as context.", 0, 20)] = 2
    related_memories: Annotated[int, worker("Existing memories shown in one call.", 0, 500)] = 30
    memories_per_kind: Annotated[
        int, worker("New memories of one kind from one call, besides what you state yourself.", 1, 20)
    ] = 2
    portrait_messages: Annotated[int, worker("Messages that the portrait is drawn from.", 6, 500)] = 40
    timeout_seconds: Annotated[float, worker("Time allowed for one call.", 0.1, 1800)] = 90
    retry_seconds: Annotated[float, worker("Wait after a failure. It doubles with each.", 0, 3600)] = 30
    max_attempts: Annotated[int, worker("Failures after which a piece is set aside.", 1, 20)] = 4

    auto_compaction: Annotated[bool, compaction("Compact before the host would.")] = True
    ratio: Annotated[
        float,
        compaction(
            "Share of the window at which to compact. Until you set it, small windows get more.", 0.01, 0.8
        ),
    ] = 0.16
    floor_margin: Annotated[
        float, compaction("Share of the window to grow by after a compaction before the next.", 0, 0.8)
    ] = 0.04
    keep_turns: Annotated[int, compaction("Recent turns that a compaction leaves, if they fit.", 1, 50)] = 2
    fast_compaction: Annotated[bool, compaction("Summarise from observations, with no model call.")] = True
    summary_tokens: Annotated[int, compaction("Longest such summary.", 300, 100_000)] = 8000
    card_tokens: Annotated[int, compaction("Conversation that one card stands for.", 200, 500_000)] = 8000
    card_lines: Annotated[int, compaction("Cards listed in the prompt.", 0, 500)] = 24
    auto_handover: Annotated[
        bool, compaction("Open a new session when compaction stops helping. Off leaves /vault new.")
    ] = True

    persona: Annotated[bool, behaviour("Put the persona in the prompt.")] = True
    persona_beside_others: Annotated[
        bool, behaviour("Keep it there even when another persona plugin is active.")
    ] = False
    portrait: Annotated[bool, behaviour("Keep a portrait of you, and put it in the prompt.")] = True
    voice: Annotated[bool, behaviour("Show the model samples of how you talk.")] = True
    dropped_topics: Annotated[bool, behaviour("Note a subject that you drop with a “never mind”.")] = True
    tact: Annotated[bool, behaviour("Keep stances and reactions, and offer vault_check.")] = True
    companion_everywhere: Annotated[
        bool, behaviour("Voice, dropped topics, tact and “lately” in assistant mode too.")
    ] = False
    ledger: Annotated[bool, behaviour("Let the model keep the ledger.")] = True
    workflow: Annotated[bool, behaviour("Offer the six-stage workflow.")] = True
    passive: Annotated[bool, behaviour("Record and recall, but make no background calls.")] = False
    delivery: Annotated[
        Literal["both", "system"],
        behaviour("system: no messages at the tail, at the cost of a system prompt that changes."),
    ] = "both"
    redact_credentials: Annotated[
        bool, behaviour("Replace keys, tokens and passwords with a marker before writing.")
    ] = True
    track_subagents: Annotated[bool, behaviour("Record and learn from subagents too.")] = False
    git_commits: Annotated[bool, behaviour("Commit the memory folder if it is in a git repository.")] = True
    debug_log: Annotated[bool, behaviour("Log each background request and reply, outside the vault.")] = False


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    annotation: Any
    default: Value
    schema: dict[str, Any]

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(get_args(self.annotation)[0]) if "enum" in self.schema else ()

    @property
    def expected(self) -> str:
        """What a good value looks like, to follow "must be"."""
        if "enum" in self.schema:
            return tr("one of {choices}", choices=listed(self.choices))
        kind = {
            "boolean": tr("true or false"),
            "integer": tr("a whole number"),
            "number": tr("a number"),
            "array": tr("a list of text"),
            "string": tr("text"),
        }[self.schema["type"]]
        if "minimum" not in self.schema:
            return kind
        return tr(
            "{kind} from {least:,} to {most:,}",
            kind=kind,
            least=self.schema["minimum"],
            most=self.schema["maximum"],
        )

    def parse(self, given: object) -> Value:
        """A value as it is typed on a command line, in a form or in a note."""
        try:
            value: Value = msgspec.convert(self._tidied(given), self.annotation, strict=False)
        except ValueError as error:
            typed = shorten(str(given), 40)
            raise InputError(
                tr(
                    "{name} must be {expected}, not “{typed}”.",
                    name=self.name,
                    expected=self.expected,
                    typed=typed,
                )
            ) from error
        return value

    def _tidied(self, given: object) -> object:
        if not isinstance(given, str):
            return given
        typed = given.strip()
        if self.schema.get("type") == "array":
            return folder_lists.split(typed)
        if self.schema.get("type") == "string":
            return typed
        word = unicodedata.normalize("NFKC", typed).lower()
        if self.schema.get("type") == "boolean":
            return {"yes": True, "on": True, "no": False, "off": False}.get(word, word)
        return word.replace("_", "-") if "enum" in self.schema else word


@cache
def declared() -> dict[str, Setting]:
    return {
        field.name: Setting(field.name, field.type, field.default, msgspec.json.schema(field.type))
        for field in msgspec.structs.fields(Settings)
    }


def _spelled(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def setting_named(name: str) -> Setting:
    if found := declared().get(_spelled(name)):
        return found
    close = difflib.get_close_matches(_spelled(name), declared(), n=1)
    hint = (
        tr("did you mean {name}?", name=close[0]) if close else tr("`vaultmem config list` shows them all.")
    )
    raise InputError(tr("There is no setting called “{name}”; {hint}", name=shorten(name, 40), hint=hint))


def stored_name(properties: Mapping[str, object], name: str) -> str:
    """The setting's name as the note spells it."""
    return next((key for key in properties if _spelled(key) == name), name)


def read_settings(properties: Mapping[str, object]) -> tuple[Settings, list[str]]:
    """The settings in a note's properties, and a sentence for each bad value, which is left at its default."""
    values: dict[str, Any] = {}
    problems = []
    for key, given in properties.items():
        if (setting := declared().get(_spelled(key))) and given is not None:
            try:
                values[setting.name] = setting.parse(given)
            except InputError as error:
                problems.append(str(error))
    return Settings(**values), problems
