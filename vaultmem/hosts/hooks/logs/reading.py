"""Reading a transcript from a position on."""

from pathlib import Path

from vaultmem.hosts.hooks.logs.claude import ClaudeTranslator
from vaultmem.hosts.hooks.logs.codex import CodexTranslator
from vaultmem.hosts.hooks.logs.lines import lines_of
from vaultmem.hosts.hooks.logs.translator import Translator
from vaultmem.session import host
from vaultmem.session.host import LogPage

TRANSLATORS: dict[str, type[Translator]] = {"claude": ClaudeTranslator, "codex": CodexTranslator}
FIRST_LOOK_BACK_BYTES = 2**18


def read_log(agent: str, transcript: Path, start: int) -> LogPage:
    """Read a transcript from a byte on, which is 0 or an earlier page's end. A file that is not there yet is empty.

    Earlier lines are read only as far back as is needed to name a result's tool, or to say what was compacted.
    """
    look_back = 0
    try:
        if start > transcript.stat().st_size:  # it was written anew; messages are known by key
            start = 0
        while True:
            first = max(0, start - look_back)
            translator = TRANSLATORS[agent](transcript, first)
            page = _page(translator, transcript, first, start)
            if first == 0 or not translator.lacks_earlier_lines:
                return page
            look_back = look_back * 4 or FIRST_LOOK_BACK_BYTES
    except FileNotFoundError:
        return LogPage([], start)


def _page(translator: Translator, transcript: Path, first: int, start: int) -> LogPage:
    for line in lines_of(transcript, first):
        if line.start >= start:
            break
        translator.translate(line)
    translator.begin_page()
    events: list[host.Event] = []
    end = start
    for line in lines_of(transcript, start):
        events += translator.translate(line)
        end = line.end
    return LogPage(events, end)


def session_of(agent: str, transcript: Path) -> host.Session | None:
    """Give a transcript's session, with the directory in which it started. None if the file does not say."""
    try:
        return TRANSLATORS[agent].session_of(transcript)
    except FileNotFoundError:
        return None


def yields_nothing(page: LogPage) -> bool:
    """Tell whether a whole log has lines but no message. After a turn, that means that the format has changed."""
    return page.end > 0 and not any(isinstance(event, host.Said | host.Switched) for event in page.events)
