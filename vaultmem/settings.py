"""Every setting, declared once. Validation, `config`, the settings page and the manual derive from this."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from vaultmem import folder_lists
from vaultmem.errors import InputError
from vaultmem.text import shorten
from vaultmem.translation import listed, tr

Value = str | bool | int | float | tuple[str, ...]

NO_CAP = 100_000
"""The default of the `max_` settings for memories, which no vault reaches."""

_SWITCH_WORDS = {
    **dict.fromkeys(("yes", "on", "是", "开", "开启"), True),
    **dict.fromkeys(("no", "off", "否", "关", "关闭"), False),
}
_NEAR_MISS = 0.8  # a letter or two; any lower, and properties such as `model` would count
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, _]\d{3})+(?:\.\d+)?")


VAULT = "vault"
DIRECTORIES = "directories"
CADENCE = "cadence"
BUDGETS = "budgets"
FADING = "fading"
WORKER = "worker"
COMPACTION = "compaction"
BEHAVIOUR = "behaviour"


def about(group: str, description: str, least: float | None = None, most: float | None = None) -> Meta:
    """Describe a setting that a person would look for."""
    return Meta(description=description, ge=least, le=most, extra_json_schema={"group": group})


def knob(group: str, description: str, least: float, most: float) -> Meta:
    """Describe a tuning knob. It works like any setting, but the settings page does not show it."""
    return Meta(description=description, ge=least, le=most, extra_json_schema={"group": group, "knob": True})


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    language: Annotated[Literal["en", "zh"], about(VAULT, "Language of new notes and of the prompt.")] = "en"
    shared_folders: Annotated[
        tuple[str, ...], about(VAULT, "Folders of your own notes that the model may search and read.")
    ] = ()
    companion_folders: Annotated[
        tuple[str, ...],
        about(VAULT, "Folders of your own notes that only the companion may search and read."),
    ] = ()
    bound_directories: Annotated[
        tuple[str, ...], about(DIRECTORIES, "Sessions in exactly these directories are in companion mode.")
    ] = ()
    excluded_directories: Annotated[
        tuple[str, ...], about(DIRECTORIES, "Sessions in or below these directories are never recorded.")
    ] = ()

    extraction: Annotated[
        Literal["off", "important", "every-turn"],
        about(CADENCE, "When to learn after a turn: never, once there is enough to read, or always."),
    ] = "important"
    debounce_seconds: Annotated[
        float, knob(CADENCE, "Wait after a turn before learning from it.", 0, 600)
    ] = 1.2
    min_characters: Annotated[
        int, knob(CADENCE, "Unread characters that make a turn important.", 0, 100_000)
    ] = 80
    idle_minutes: Annotated[
        float, knob(CADENCE, "Quiet after which a shorter remainder is learned.", 0, 1440)
    ] = 5
    observe_tokens: Annotated[
        int, knob(CADENCE, "Unread tokens that start learning even in mid-turn.", 100, 1_000_000)
    ] = 8000
    reflect_tokens: Annotated[int, knob(CADENCE, "Tokens read between consolidations.", 100, 1_000_000)] = (
        12_000
    )
    portrait_turns: Annotated[
        int, knob(CADENCE, "Turns before the portrait is looked at again.", 1, 1000)
    ] = 8
    portrait_minutes: Annotated[
        float, knob(CADENCE, "Minutes before the portrait is looked at again.", 0, 100_000)
    ] = 30
    who_minutes: Annotated[
        float, knob(CADENCE, "Least time between changes to who you are.", 0, 1_000_000)
    ] = 360
    git_minutes: Annotated[float, knob(CADENCE, "Time between commits of the memory folder.", 1, 100_000)] = (
        20
    )

    prompt_tokens: Annotated[
        int,
        about(
            BUDGETS,
            "Memories in the system prompt, anchors aside. Until you set it, small windows get less.",
            0,
            50_000,
        ),
    ] = 4000
    remembered_lines: Annotated[int, knob(BUDGETS, "Ordinary memories shown there in full.", 0, 500)] = 500
    catalogue_lines: Annotated[int, knob(BUDGETS, "Further memories listed there in short.", 0, 200)] = 5
    tail_tokens: Annotated[int, knob(BUDGETS, "New and matching memories added in one turn.", 0, 10_000)] = (
        600
    )
    matches_per_message: Annotated[int, knob(BUDGETS, "Matching memories shown for a message.", 0, 50)] = 5
    max_observations: Annotated[int, knob(BUDGETS, "Active observations of a session.", 0, 1000)] = 80
    max_reflections: Annotated[int, knob(BUDGETS, "Active reflections of a session.", 0, 1000)] = 20
    observation_tokens: Annotated[
        int, knob(BUDGETS, "Active observations and reflections together.", 0, 50_000)
    ] = 2400
    observation_pressure: Annotated[
        float, knob(BUDGETS, "Share of the window in use past which observations join the prompt.", 0, 1)
    ] = 0.6
    memory_characters: Annotated[int, knob(BUDGETS, "Longest memory.", 20, 4000)] = 300
    tool_characters: Annotated[
        int, knob(BUDGETS, "A tool call or result is clipped to this in the transcript.", 100, 1_000_000)
    ] = 2000

    fade_per_session: Annotated[
        float, knob(FADING, "Strength lost in a session without a mention.", 0, 1)
    ] = 0.02
    dormant_below: Annotated[float, knob(FADING, "Strength below which a memory turns dormant.", 0, 1)] = 0.0
    mentions_to_last: Annotated[int, knob(FADING, "Mentions that make a memory lasting.", 2, 100)] = 3
    promise_days: Annotated[
        int, knob(FADING, "Days after which an unkept promise turns dormant.", 1, 3650)
    ] = 30
    max_facts: Annotated[int, knob(FADING, "Active facts in each scope.", 0, NO_CAP)] = NO_CAP
    max_preferences: Annotated[int, knob(FADING, "Active preferences in each scope.", 0, NO_CAP)] = NO_CAP
    max_events: Annotated[int, knob(FADING, "Active events in each scope.", 0, NO_CAP)] = NO_CAP
    max_open: Annotated[int, knob(FADING, "Unfinished things in each scope.", 0, NO_CAP)] = NO_CAP
    max_promises: Annotated[int, knob(FADING, "Open promises in each scope.", 0, NO_CAP)] = NO_CAP
    max_lessons: Annotated[int, knob(FADING, "Active lessons in each scope.", 0, NO_CAP)] = NO_CAP
    max_lasting: Annotated[int, knob(FADING, "Lasting memories in each scope.", 0, NO_CAP)] = NO_CAP
    max_model_anchors: Annotated[
        int, knob(FADING, "Anchors that the model may add; more await you.", 0, 200)
    ] = 12

    worker_provider: Annotated[str, about(WORKER, "Provider for background calls. Empty: the session's.")] = (
        ""
    )
    worker_model: Annotated[str, about(WORKER, "Model for background calls. Empty: the session's.")] = ""
    worker_effort: Annotated[
        str, about(WORKER, "Reasoning effort. Empty: the lowest that the model has.")
    ] = ""
    agents_provider: Annotated[
        str, about(WORKER, "DSH's provider that may learn from Claude Code and Codex. Empty: none may.")
    ] = ""
    daily_tokens: Annotated[int, about(WORKER, "Tokens a day for background calls. 0: no cap.", 0, 10**9)] = (
        1_000_000
    )
    piece_characters: Annotated[int, knob(WORKER, "Conversation read in one call.", 500, 500_000)] = 36_000
    output_tokens: Annotated[
        int, about(WORKER, "Longest reply to one call, reasoning aside.", 200, 100_000)
    ] = 5000
    earlier_messages: Annotated[int, knob(WORKER, "Messages shown again as context.", 0, 20)] = 2
    related_memories: Annotated[int, knob(WORKER, "Existing memories shown in one call.", 0, 500)] = 30
    memories_per_kind: Annotated[
        int, knob(WORKER, "New memories of one kind from one call, besides what you state yourself.", 1, 20)
    ] = 2
    portrait_messages: Annotated[int, knob(WORKER, "Messages that the portrait is drawn from.", 6, 500)] = 40
    timeout_seconds: Annotated[float, knob(WORKER, "Time allowed for one call.", 0.1, 1800)] = 90
    retry_seconds: Annotated[float, knob(WORKER, "Wait after a failure. It doubles with each.", 0, 3600)] = 30
    max_attempts: Annotated[int, knob(WORKER, "Failures after which a piece is set aside.", 1, 20)] = 4

    auto_compaction: Annotated[bool, about(COMPACTION, "Compact before the host would.")] = True
    ratio: Annotated[
        float,
        about(
            COMPACTION,
            "Share of the window at which to compact. Until you set it, small windows get more.",
            0.01,
            0.8,
        ),
    ] = 0.16
    floor_margin: Annotated[
        float, knob(COMPACTION, "Share of the window to grow by after a compaction before the next.", 0, 0.8)
    ] = 0.04
    keep_turns: Annotated[
        int, knob(COMPACTION, "Recent turns that a compaction leaves, if they fit.", 1, 50)
    ] = 2
    fast_compaction: Annotated[
        bool, about(COMPACTION, "Summarise from observations, with no model call.")
    ] = True
    summary_tokens: Annotated[int, knob(COMPACTION, "Longest such summary.", 300, 100_000)] = 8000
    card_tokens: Annotated[int, knob(COMPACTION, "Conversation that one card stands for.", 200, 500_000)] = (
        8000
    )
    card_lines: Annotated[int, knob(COMPACTION, "Cards listed in the prompt.", 0, 500)] = 24
    auto_handover: Annotated[
        bool, about(COMPACTION, "Open a new session when compaction stops helping. Off leaves /vault new.")
    ] = True

    persona: Annotated[bool, about(BEHAVIOUR, "Put the persona in the prompt.")] = True
    persona_beside_others: Annotated[
        bool, about(BEHAVIOUR, "Keep it there even when another persona plugin is active.")
    ] = False
    portrait: Annotated[bool, about(BEHAVIOUR, "Keep a portrait of you, and put it in the prompt.")] = True
    voice: Annotated[bool, about(BEHAVIOUR, "Show the model samples of how you talk.")] = True
    dropped_topics: Annotated[bool, about(BEHAVIOUR, "Note a subject that you drop with a “never mind”.")] = (
        True
    )
    tact: Annotated[bool, about(BEHAVIOUR, "Keep stances and reactions, and offer vault_check.")] = True
    companion_everywhere: Annotated[
        bool, about(BEHAVIOUR, "Voice, dropped topics, tact and “lately” in assistant mode too.")
    ] = False
    ledger: Annotated[bool, about(BEHAVIOUR, "Let the model keep the ledger.")] = True
    workflow: Annotated[bool, about(BEHAVIOUR, "Offer the six-stage workflow.")] = True
    passive: Annotated[bool, about(BEHAVIOUR, "Record and recall, but make no background calls.")] = False
    delivery: Annotated[
        Literal["both", "system"],
        about(BEHAVIOUR, "system: no messages at the tail, at the cost of a system prompt that changes."),
    ] = "both"
    redact_credentials: Annotated[
        bool, about(BEHAVIOUR, "Replace keys, tokens and passwords with a marker before writing.")
    ] = True
    brief_subagents: Annotated[
        bool, about(BEHAVIOUR, "Give subagents the project's rules and lessons, read-only.")
    ] = True
    track_subagents: Annotated[bool, about(BEHAVIOUR, "Record and learn from subagents too.")] = False
    git_commits: Annotated[
        bool, about(BEHAVIOUR, "Commit the memory folder if it is in a git repository.")
    ] = True
    debug_log: Annotated[
        bool, about(BEHAVIOUR, "Log each background request and reply, outside the vault.")
    ] = False


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    annotation: Any
    default: Value
    schema: dict[str, Any]

    @property
    def group(self) -> str:
        return str(self.schema["group"])

    @property
    def description(self) -> str:
        return str(self.schema["description"])

    @property
    def is_knob(self) -> bool:
        return "knob" in self.schema

    @property
    def choices(self) -> tuple[str, ...]:
        if "enum" not in self.schema:
            return ()
        literal = get_args(self.annotation)[0]
        return get_args(literal)

    @property
    def expected(self) -> str:
        """Say what a good value looks like, in words that follow "must be"."""
        if "enum" in self.schema:
            return tr("one of {choices}", choices=listed(self.choices))
        kinds = {
            "boolean": tr("true or false"),
            "integer": tr("a whole number"),
            "number": tr("a number"),
            "array": tr("a list of text"),
            "string": tr("text"),
        }
        kind = kinds[self.schema["type"]]
        if "minimum" not in self.schema:
            return kind
        return tr(
            "{kind} from {least:,} to {most:,}",
            kind=kind,
            least=self.schema["minimum"],
            most=self.schema["maximum"],
        )

    def parse(self, given: object) -> Value:
        """Read a value as it is typed on a command line, in a form or in a note."""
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
        if isinstance(given, list) and all(isinstance(item, str) for item in given):
            return folder_lists.from_items(given)
        if not isinstance(given, str):
            return given
        typed = given.strip()
        if self.schema.get("type") == "array":
            return folder_lists.split(typed)
        if self.schema.get("type") == "string":
            return typed
        word = unicodedata.normalize("NFKC", typed).lower()
        if self.schema.get("type") == "boolean":
            return _SWITCH_WORDS.get(word, word)
        if "enum" in self.schema:
            return word.replace("_", "-")
        return _plain_number(word)


def _plain_number(typed: str) -> str:
    """Take the separators out of "2,000,000". Any other comma stays and is refused: "1,5" may mean 1.5."""
    number = typed.replace("。", ".")  # what the full stop key gives in a Chinese input method
    if number.startswith("."):
        return f"0{number}"
    return re.sub("[, _]", "", number) if _IN_THOUSANDS.fullmatch(number) else number


@cache
def declared() -> dict[str, Setting]:
    """List every setting by name, in the order of the declaration."""
    return {
        field.name: Setting(field.name, field.type, field.default, msgspec.json.schema(field.type))
        for field in msgspec.structs.fields(Settings)
    }


def _normal_name(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def setting_named(name: str) -> Setting:
    """Find a setting, however its name is spelled. The error suggests the closest name."""
    found = declared().get(_normal_name(name))
    if found:
        return found
    close = difflib.get_close_matches(_normal_name(name), declared(), n=1)
    hint = tr("`vaultmem config list` shows them all.")
    if close:
        hint = tr("did you mean {name}?", name=close[0])
    raise InputError(tr("There is no setting called “{name}”; {hint}", name=shorten(name, 40), hint=hint))


def misspelt_names(properties: Mapping[str, object]) -> list[str]:
    """Give a sentence for each property that is nearly a setting's name. Any other is the person's own."""
    sentences = []
    for key in properties:
        name = _normal_name(key)
        if name in declared():
            continue
        if close := difflib.get_close_matches(name, declared(), n=1, cutoff=_NEAR_MISS):
            hint = tr("did you mean {name}?", name=close[0])
            sentences.append(tr("There is no setting called “{name}”; {hint}", name=key, hint=hint))
    return sentences


def stored_name(properties: Mapping[str, object], name: str) -> str:
    """Give a setting's name as the note spells it."""
    return next((key for key in properties if _normal_name(key) == name), name)


def read_settings(properties: Mapping[str, object]) -> tuple[Settings, dict[str, str]]:
    """Read the settings in a note's properties. A bad value is left at its default, and gets a sentence."""
    values: dict[str, Any] = {}
    problems = {}
    for key, given in properties.items():
        setting = declared().get(_normal_name(key))
        if not setting or given is None:
            continue
        try:
            values[setting.name] = setting.parse(given)
        except InputError as error:
            problems[setting.name] = str(error)
    return Settings(**values), problems
