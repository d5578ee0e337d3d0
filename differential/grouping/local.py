"""The `local` grouper: no model and no network. See spec/grouping.md."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from differential.classes import Classification, Group, ShapeClass
from differential.grouping.affinity import Evidence, Pulls, pulls_by_evidence
from differential.grouping.clusters import divide, group_budget, join
from differential.grouping.gate import gate
from differential.grouping.labels import Labeller
from differential.grouping.parts import Part, parts_of
from differential.grouping.skim import skim_groups
from differential.grouping.symbols import Symbols
from differential.grouping.topics import Kind, kind_of
from differential.grouping.wording import listed

SITTING = 500  # Lines that a reviewer reads well without a break. A huge change makes groups larger, not more.
TEST_LINE = 0.5  # What a line of a test, or one that is only removed, costs beside new source.
STANDING_SHARE = 0.08  # A cluster with less of the reading is not worth a row, and is gathered with its neighbours.
SMALL_CLUSTER = 25  # Lines. Nor is one under this, beside a large sweep.

_TIES: dict[Evidence, str] = {
    "symbols": "what they define and use",
    "namesakes": "their names",
    "words": "the words that change in them",
    "folder": "their folder",
}
_NEW = "Nothing else in the change vouches for these edits."


def group_locally(offered: Sequence[ShapeClass], classification: Classification) -> list[Group]:
    """Each offered class lands in exactly one group."""
    held: list[str] = []
    code: list[ShapeClass] = []
    skimmed: dict[Kind, list[ShapeClass]] = defaultdict(list)
    for shape in offered:
        if kind := kind_of(shape, classification):
            skimmed[kind].append(shape)
        elif shape.hold in (None, "always_close"):
            code.append(shape)
        else:
            held.append(shape.id)

    # A comment in a declaration whose code changes is part of that change.
    changing = {(hunk.file, hunk.scope) for shape in code for hunk in shape.hunks if hunk.scope}
    for shape in skimmed.pop("comments", []):
        (code if (shape.hunks[0].file, shape.hunks[0].scope) in changing else skimmed["comments"]).append(shape)

    whole = sum(hunk.span.size for shape in offered for hunk in shape.hunks)
    return [
        # The gate has a group for each hold, under words that are the same with every backend.
        *gate([Group("", "", "", "skim", tuple(held))], classification),
        *_close_groups(parts_of(code, classification), whole, classification),
        *skim_groups(skimmed, whole, classification),
    ]


def _close_groups(parts: list[Part], whole: int, classification: Classification) -> list[Group]:
    """The largest clusters first, then the small ones, gathered by folder."""
    costs = list(map(_cost, parts))
    most = group_budget(sum(costs))
    room = max(SITTING, 2 * sum(costs) // most)
    symbols = Symbols((hunk for part in parts for hunk in part.hunks), classification)
    evidence = pulls_by_evidence(parts, symbols, classification)

    def cost(*clusters: list[int]) -> int:
        return sum(costs[at] for cluster in clusters for at in cluster)

    def main_part(cluster: list[int]) -> int:
        return max(cluster, key=costs.__getitem__)

    labeller = Labeller(parts, symbols, classification)
    clusters = []
    themed: dict[str, list[int]] = {}
    for cluster in sorted(join(costs, evidence.values(), room), key=cost, reverse=True):
        theme = labeller.theme([parts[at] for at in cluster]) if cost(cluster) < room else ""
        if theme and theme in themed and cost(themed[theme], cluster) <= room:
            themed[theme] += cluster
        else:
            themed[theme] = cluster
            clusters.append(cluster)
    clusters.sort(key=cost, reverse=True)

    enough = max(STANDING_SHARE * min(sum(costs), 2 * room), min(SMALL_CLUSTER, STANDING_SHARE * whole / 2))
    alone = sum(cost(cluster) >= enough for cluster in clusters[:most])
    while alone and alone + math.ceil(cost(*clusters[alone:]) / room) > most:
        alone -= 1
    rest = sorted(clusters[alone:], key=main_part)
    runs = divide([parts[main_part(cluster)].path for cluster in rest], list(map(cost, rest)), room, most - alone)

    groups = []
    for found in [[cluster] for cluster in clusters[:alone]] + [rest[run.start : run.stop] for run in runs]:
        members = sorted(at for cluster in found for at in cluster)
        reason = _reason(set(members), evidence) if len(found) == 1 else f"{_NEW} They are gathered by place alone."
        if any(shape.hold for at in members for shape in parts[at].classes):
            reason += " An always_close rule names some of its files."
        groups.append(labeller.group([parts[at] for at in members], reason, assorted=len(found) > 1))
    return groups


def _cost(part: Part) -> int:
    added = sum(hunk.span.new_stop - hunk.span.new_start for hunk in part.hunks) if part.role == "source" else 0
    return math.ceil(added + TEST_LINE * (part.lines - added))


def _reason(members: set[int], evidence: Mapping[Evidence, Pulls]) -> str:
    ties = [_TIES[kind] for kind, pulls in evidence.items() if any(map(members.issuperset, pulls))]
    return f"{_NEW} The files are joined by {listed(ties)}." if ties else _NEW
