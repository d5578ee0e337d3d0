"""Join parts into clusters that one can read at a sitting."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise, takewhile
from operator import eq

SMALL_SHARE = 1 / 8  # Of the room. Less may overfill a cluster, since it would be lost alone.
MOST_GROUPS = 40  # In one tier. A longer list is no longer an overview.


def join(
    sizes: Sequence[int], evidence: Iterable[Mapping[tuple[int, int], float]], room: int, weakest: float
) -> list[list[int]]:
    """Join the two clusters whose members pull hardest on average, for as long as they pull and fit the room."""
    members = {at: [at] for at in range(len(sizes))}
    size = dict(enumerate(sizes))
    near: dict[int, dict[int, float]] = {at: {} for at in members}
    for pulls in evidence:
        for (first, second), pull in pulls.items():
            near[first][second] = near[second][first] = near[first].get(second, 0) + pull

    def strength(first: int, second: int) -> float:
        return near[first][second] / (len(members[first]) * len(members[second]))

    heap = sorted(
        (-pull, at, other) for at in near for other, pull in near[at].items() if at < other and pull >= weakest
    )
    while heap:
        claimed, first, second = heapq.heappop(heap)
        if first not in members or second not in members:
            continue
        now = strength(first, second)
        small, large = sorted((size[first], size[second]))
        if now < weakest or (small + large > room and small > SMALL_SHARE * room):
            continue
        if now < -claimed:
            heapq.heappush(heap, (-now, first, second))
            continue
        kept, gone = (first, second) if len(near[first]) >= len(near[second]) else (second, first)
        members[kept] += members.pop(gone)
        size[kept] += size.pop(gone)
        for other, pull in near.pop(gone).items():
            del near[other][gone]
            if other != kept:
                near[kept][other] = near[other][kept] = near[kept].get(other, 0) + pull
                heapq.heappush(heap, (-strength(kept, other), kept, other))
    return sorted(sorted(found) for found in members.values())


def divide(paths: Sequence[str], sizes: Sequence[int], room: int, most: int) -> list[range]:
    """Cut sorted paths into at most `most` runs, between folders where it can, until each fits the room."""
    folders = [path.split("/")[:-1] for path in paths]
    depth = [0, *(sum(takewhile(bool, map(eq, *pair))) for pair in pairwise(folders))]
    before = [0, *accumulate(sizes)]

    def size(run: range) -> int:
        return before[run.stop] - before[run.start]

    runs = [range(len(paths))] if paths else []
    while len(runs) < most and (crowded := [run for run in runs if size(run) > room and len(run) > 1]):
        run = max(crowded, key=size)

        def cost(at: int, run: range = run) -> tuple[bool, int, int]:
            smaller = min(before[at] - before[run.start], before[run.stop] - before[at])
            return smaller < SMALL_SHARE * room, depth[at], -smaller

        cut = min(run[1:], key=cost)
        runs.remove(run)
        runs += [range(run.start, cut), range(cut, run.stop)]
    return sorted(runs, key=lambda run: run.start)


def group_budget(lines: float) -> int:
    """How many groups so many lines may fill: 5 for 200, 8 for 3,000, 20 for 50,000."""
    return min(MOST_GROUPS, 4 + round(math.sqrt(lines / 200)))
