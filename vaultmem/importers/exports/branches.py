"""An edit or a regeneration makes a conversation a tree. The person last saw one branch of it."""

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
    """From the root to `current`, or else to the newest leaf."""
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
    """A leaf without a time has its parent's. Among equals, the later in the file is the newer."""
    places = {node.id: place for place, node in enumerate(nodes)}
    children: defaultdict[str | None, list[Node]] = defaultdict(list)
    for node in nodes:
        children[node.parent if node.parent in places else None].append(node)
    waiting = [(root, root.time or UNKNOWN) for root in children[None]]
    leaves = []
    while waiting:
        node, time = waiting.pop()
        waiting += [(child, child.time or time) for child in children[node.id]]
        if not children[node.id]:
            leaves.append((time, places[node.id]))
    if not leaves:
        raise _circle()
    return nodes[max(leaves)[1]]


def _circle() -> InputError:
    return InputError(tr("its messages answer each other in a circle, so they have no order."))
