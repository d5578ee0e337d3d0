"""Put things after what they need, and otherwise leave them in the order given."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

Node = TypeVar("Node", int, str)
# What each node needs before it, and how badly. Only nodes that are being arranged may be needed.
Needs = Mapping[Node, Mapping[Node, int]]


def arrange(nodes: Iterable[Node], needs: Needs[Node]) -> list[Node]:
    return [node for component in components(nodes, needs) for node in component]


def components(nodes: Iterable[Node], needs: Needs[Node]) -> Iterator[list[Node]]:
    """Each node alone, or with the others of its cycle, after all that it needs.

    This is Tarjan's algorithm, without recursion because a chain of calls can be as long as the change.
    """
    rank = {node: at for at, node in enumerate(nodes)}
    done: set[Node] = set()
    lowest: dict[Node, int] = {}  # For an open node, the earliest place on `opened` that it reaches.
    opened: list[Node] = []
    walk: list[tuple[Node, int, Iterator[Node]]] = []

    def enter(node: Node) -> None:
        lowest[node] = len(opened)
        walk.append((node, len(opened), iter(sorted(needs.get(node, ()), key=rank.__getitem__))))
        opened.append(node)

    for root in rank:
        if root in done:
            continue
        if root not in needs:
            done.add(root)
            yield [root]
            continue
        enter(root)
        while walk:
            node, place, pending = walk[-1]
            for needed in pending:
                if needed not in done:
                    if needed not in lowest:
                        enter(needed)
                        break
                    lowest[node] = min(lowest[node], lowest[needed])
            else:
                walk.pop()
                if lowest[node] < place:
                    lowest[walk[-1][0]] = min(lowest[walk[-1][0]], lowest[node])
                else:
                    component, opened[place:] = opened[place:], []
                    done.update(component)
                    yield _break_cycle(component, needs, rank) if len(component) > 1 else component


def _break_cycle(cycle: list[Node], needs: Needs[Node], rank: Mapping[Node, int]) -> list[Node]:
    """Take next the node that lacks least for what it gives."""
    lacks: Counter[Node] = Counter()
    gives: Counter[Node] = Counter()
    left = set(cycle)
    users: dict[Node, list[Node]] = defaultdict(list)
    for node in cycle:
        for needed, weight in needs[node].items():
            if needed in left:
                lacks[node] += weight
                gives[needed] += weight
                users[needed].append(node)

    def entry(node: Node) -> tuple[float, int, Node]:
        return lacks[node] / (gives[node] + 1), rank[node], node

    heap = sorted(map(entry, cycle))
    taken = []
    while left:
        node = (top := heapq.heappop(heap))[-1]
        if node not in left:
            continue
        if top != entry(node):
            heapq.heappush(heap, entry(node))
            continue
        left.remove(node)
        taken.append(node)
        for needed, weight in needs[node].items():
            gives[needed] -= weight
        for user in users[node]:
            lacks[user] -= needs[user][node]
            if user in left:
                heapq.heappush(heap, entry(user))
    return taken
