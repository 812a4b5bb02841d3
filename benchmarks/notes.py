"""Whether the right one of the person's own notes comes up unasked. Run: python -m benchmarks.notes DATA"""

import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

import vaultmem
from benchmarks import common
from benchmarks.common import report
from vaultmem.notes.setup import set_up
from vaultmem.operations.vault import OpenVault

QUIET_TARGET = 90
QUESTIONS = 120  # of each language, evenly spread

Questions = list[tuple[str, set[str]]]
"""Each with the paths of the notes that answer it."""


def write(vault: Path, path: str, paragraphs: list[str]) -> None:
    (vault / path).parent.mkdir(parents=True, exist_ok=True)
    (vault / path).write_text("\n\n".join(paragraphs), encoding="utf-8")


def write_articles(data: Path, vault: Path) -> Questions:
    """Make a Chinese note of each CMRC passage."""
    questions = []
    for number, article in enumerate(json.loads((data / "cmrc2018_trial.json").read_bytes())):
        path = f"Notes/zh/{number}.md"
        write(vault, path, [f"# {article['title']}", article["context_text"]])
        questions += [(item["query_text"], {path}) for item in article["qas"]]
    return questions


def write_journals(data: Path, vault: Path) -> Questions:
    """Make an English note of each LoCoMo session."""
    questions = []
    for number, conversation in enumerate(common.locomo(data)):
        paths = [f"Notes/en/{number}/{line['session']}.md" for line in conversation.lines]
        notes = defaultdict(list)
        for path, line in zip(paths, conversation.lines, strict=True):
            notes[path].append(f"{line['name']}: {line['text']}")
        for path, paragraphs in notes.items():
            write(vault, path, paragraphs)
        questions += [(text, {paths[place] for place in places}) for text, places in conversation.questions]
    return questions


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    year = json.loads((data / "year.json").read_bytes())
    quiet = {
        "year.json": [case["message"] for case in year["messages"] if case["set"] == "none"],
        "cues.json": json.loads((data / "cues.json").read_bytes())["quiet"],
    }
    with common.scratch_vault() as folder:
        asked = {"Chinese": write_articles(data, folder), "English": write_journals(data, folder)}
        report("notes", str(len(list(folder.rglob("*.md")))))
        with OpenVault(folder) as opened:
            set_up(opened.store)
            opened.store.configure({"shared_folders": ["Notes"]})
            vm = vaultmem.VaultMemory(opened)

            def brought_up(message: str) -> set[str]:
                return {place.partition(" › ")[0] for place in vm.context(message, folder).tail}

            for name, messages in quiet.items():
                share = 100 * mean(not brought_up(message) for message in messages)
                figure = f"{share:.0f} of 100 ({len(messages)} messages)"
                report(f"quiet, {name}", figure, f"at least {QUIET_TARGET}", share >= QUIET_TARGET)
            for language, questions in asked.items():
                sample = questions[:: len(questions) // QUESTIONS][:QUESTIONS]
                results = [(brought_up(text), right) for text, right in sample]
                found = 100 * mean(bool(given & right) for given, right in results)
                wrong = 100 * mean(bool(given) and not given & right for given, right in results)
                report(f"the right note, {language}", f"{found:.0f} of 100 ({len(sample)} questions)")
                report(f"only other notes, {language}", f"{wrong:.0f} of 100")


if __name__ == "__main__":
    main()
