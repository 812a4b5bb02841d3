"""Choosing the branch of a conversation that the person last saw. Edits and regenerations make it a tree."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from vaultmem.errors import InputError
from vaultmem.notes.times import UNKNOWN
from vaultmem.translation import tr


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    parent: str | None
    time: datetime | None
    said: list[tuple[str, str]]
    """Roles and texts. Empty for a node that is not conversation."""


def last_seen(nodes: list[Node], current: str | None) -> list[Node]:
    """List the nodes from the root to `current`, or else to the newest leaf."""
    by_id = {node.id: node for node in nodes}
    if not any(node.parent in by_id for node in nodes):  # a plain list
        return list(by_id.values())
    branch: dict[str, Node] = {}
    node: Node | None = by_id[current] if current in by_id else _newest_leaf(list(by_id.values()))
    while node:
        if node.id in branch:
            raise _circle()
        branch[node.id] = node
        node = by_id.get(node.parent or "")
    return list(reversed(branch.values()))


def _newest_leaf(nodes: list[Node]) -> Node:
    """Find the newest leaf. One without a time has its parent's, and among equals the later in the file wins."""
    places = {node.id: place for place, node in enumerate(nodes)}
    children: defaultdict[str | None, list[Node]] = defaultdict(list)
    for node in nodes:
        parent = node.parent if node.parent in places else None
        children[parent].append(node)

    waiting = [(root, root.time or UNKNOWN) for root in children[None]]
    leaves = []
    while waiting:
        node, time = waiting.pop()
        for child in children[node.id]:
            waiting.append((child, child.time or time))
        if not children[node.id]:
            leaves.append((time, places[node.id]))
    if not leaves:
        raise _circle()
    _, place = max(leaves)
    return nodes[place]


def _circle() -> InputError:
    return InputError(tr("its messages answer each other in a circle, so they have no order."))
