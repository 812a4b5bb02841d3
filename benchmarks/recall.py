"""How often `recall` finds a question's evidence, beside SQLite FTS5. Run: python -m benchmarks.recall DATA"""

from collections import Counter
from statistics import mean

import vaultmem
from benchmarks import common
from benchmarks.common import Conversation


def message_ids(conversation: Conversation) -> dict[str, int]:
    """Import numbers sessions and messages in the order of the file."""
    sessions: dict[str, int] = {}
    counts: Counter[str] = Counter()
    places = {}
    for place, line in enumerate(conversation.lines):
        number = sessions.setdefault(line["session"], len(sessions) + 1)
        counts[line["session"]] += 1
        places[f"S-{number:03d}.{counts[line['session']]}"] = place
    return places


def shares_found(conversation: Conversation, k: int) -> list[tuple[float, float]]:
    """For each question, the share of its evidence in the first k hits: ours, and the baseline's."""
    baseline = common.fts5_index(":memory:", (line["text"] for line in conversation.lines))
    places, shares = message_ids(conversation), []
    with common.scratch_vault() as vault:
        common.import_lines(vault, conversation.lines)
        with vaultmem.open(vault) as memory:
            for question, evidence in conversation.questions:
                ours = {places.get(hit.id or "") for hit in memory.recall(question, k)}
                theirs = set(common.fts5_top_ten(baseline, question)[:k])
                shares.append((len(evidence & ours) / len(evidence), len(evidence & theirs) / len(evidence)))
    return shares


def percentages(shares: list[tuple[float, float]]) -> tuple[float, float, str]:
    ours, theirs = (100 * mean(column) for column in zip(*shares, strict=True))
    return ours, theirs, f"{ours:.1f} (FTS5 {theirs:.1f}; {len(shares)} questions)"


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    ours, _, figure = percentages([share for each in common.locomo(data) for share in shares_found(each, 10)])
    common.report("English R@10, tuning half", figure, "77", ours >= 77)
    ours, theirs, figure = percentages(shares_found(common.cmrc(data), 5))
    common.report("Chinese R@5, tuning half", figure, "above FTS5", ours > theirs)


if __name__ == "__main__":
    main()
