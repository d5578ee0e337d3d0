"""Sort the classes into tiers, and make the close groups."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.grouping.gate import gate
from differential.grouping.local.affinity import Evidence, Pulls, pulls_by_evidence
from differential.grouping.local.clusters import divide, group_budget, join
from differential.grouping.local.copies import mostly_copied, near_copy_labels
from differential.grouping.local.labels import Labeller
from differential.grouping.local.neighbours import hosts_of
from differential.grouping.local.parts import Part, parts_of
from differential.grouping.local.purposes import purposes_of
from differential.grouping.local.skim import MOST_PIECES, Topics, skim_groups, sort_topics
from differential.grouping.local.sweep_labels import odd_label
from differential.grouping.local.topics import Kind, kind_of
from differential.grouping.local.wording import listed
from differential.grouping.symbols import Symbols
from differential.model.classes import Classification, Group, ShapeClass
from differential.model.proof import Copy

SITTING = 500  # Lines that a reviewer reads well without a break. A huge change makes groups larger, not more.
WEAKEST_PULL = 0.08  # Where two files come from one commit about as often as not.
TEST_LINE = 0.5  # What a line of a test, or one that is only removed, costs beside new source.
STANDING_SHARE = 0.08  # A cluster with less of the reading is not worth a row, and is gathered with its neighbours.
SMALL_CLUSTER = 25  # Lines. Nor is one under this in a change of many hunks, such as a formatter run.
_TIES: dict[Evidence, str] = {
    "symbols": "what they define and use",
    "namesakes": "their names",
    "words": "the words that change in them",
    "folder": "their folder",
}
_NEW = "Nothing else in the change vouches for these edits."
_COPIED = "A near copy is read as its differences from the original, with the lines that it left out."


class Cluster(NamedTuple):
    members: list[int]  # Positions among the parts.
    cost: int


def group_locally(offered: Sequence[ShapeClass], classification: Classification) -> list[Group]:
    """Each offered class lands in exactly one group."""
    held: list[str] = []
    code: list[ShapeClass] = []
    skimmed: dict[Kind, list[ShapeClass]] = defaultdict(list)
    for shape in offered:
        if kind := kind_of(shape, classification):
            skimmed[kind].append(shape)
        elif shape.hold in (None, "always_close", "notice", "major_upgrade"):
            code.append(shape)
        else:
            held.append(shape.id)

    # A comment in a declaration whose code changes is part of that change.
    changing = {(hunk.file, hunk.scope) for shape in code for hunk in shape.hunks if hunk.scope}
    for shape in skimmed.pop("comments", []):
        (code if (shape.hunks[0].file, shape.hunks[0].scope) in changing else skimmed["comments"]).append(shape)

    hosts = hosts_of([shape for shapes in skimmed.values() for shape in shapes], code)
    skimmed = {kind: left for kind, shapes in skimmed.items() if (left := [s for s in shapes if s.id not in hosts])}

    parts = parts_of(code, classification)
    topics = sort_topics(skimmed, sum(part.lines for part in parts), classification)
    symbols = Symbols((hunk for part in parts for hunk in part.hunks), classification)
    purposes = purposes_of(parts, topics.all, symbols, classification) if topics.lesser else []
    labeller = Labeller(parts, symbols, classification)
    copied = mostly_copied(parts, classification)
    close = [
        *_close_groups([part for part in parts if part.file not in copied], symbols, labeller, classification),
        *_copy_groups([part for part in parts if part.file in copied], copied, labeller, classification),
    ]
    subjects = [labeller.subject([parts[at] for at in purpose.parts]) for purpose in purposes]
    return _told_apart(
        [
            *_held_groups(held, topics, classification),
            *_with_guests(close, hosts),
            *skim_groups(topics, purposes, subjects, classification),
        ]
    )


def _held_groups(held: Sequence[str], topics: Topics, classification: Classification) -> Iterator[Group]:
    """The gate's group for each hold. That of the odd ones out names their sweep, where it can."""
    for group in gate([Group("", "", "", "skim", tuple(held))], classification):
        shapes = [classification.classes[name] for name in group.class_ids]
        sweeps = [topic for topic in topics.all if topic.kind == "sweep"] if shapes[0].hold == "odd_one_out" else []
        yield group._replace(label=odd_label(shapes, sweeps) or group.label)


def _close_groups(
    parts: list[Part], symbols: Symbols, labeller: Labeller, classification: Classification
) -> list[Group]:
    """The largest clusters first, then the small ones, gathered by folder."""
    costs = list(map(_cost, parts))
    most = group_budget(sum(costs))
    room = max(SITTING, 2 * sum(costs) // most)
    evidence = pulls_by_evidence(parts, symbols, classification)

    pulled = join(costs, evidence.values(), room, WEAKEST_PULL)
    joined = [Cluster(found, sum(costs[at] for at in found)) for found in pulled]
    clusters = _by_theme(joined, lambda cluster: labeller.theme([parts[at] for at in cluster.members]), room)
    enough = max(
        STANDING_SHARE * min(sum(costs), 2 * room), min(SMALL_CLUSTER, STANDING_SHARE * len(classification.hunks))
    )
    alone = sum(cluster.cost >= enough for cluster in clusters[:most])
    while alone and alone + math.ceil(sum(cluster.cost for cluster in clusters[alone:]) / room) > most:
        alone -= 1

    # A cluster's place is that of its largest source file.
    placed = [
        (parts[max(cluster.members, key=lambda at: (parts[at].role == "source", costs[at]))].path, cluster)
        for cluster in clusters
    ]
    rest = sorted(placed[alone:])
    runs = divide([path for path, _ in rest], [cluster.cost for _, cluster in rest], room, most - alone)

    groups = []
    for found in [[entry] for entry in placed[:alone]] + [rest[run.start : run.stop] for run in runs]:
        members = {at for _, cluster in found for at in cluster.members}
        reason = _reason(members, evidence) if len(found) == 1 else f"{_NEW} They are gathered by place alone."
        if any(classification.policies[parts[at].file].hold for at in members):
            reason += " An always_close rule asks for them to be read."
        assorted = [path for path, _ in found] if len(found) > 1 else []
        groups.append(labeller.group([parts[at] for at in sorted(members)], reason, assorted))
    return groups


def _copy_groups(
    parts: list[Part], copied: Mapping[int, list[Copy]], labeller: Labeller, classification: Classification
) -> Iterator[Group]:
    """Source and tests stand apart, as each has its own originals."""
    for is_test in (False, True):
        same = [part for part in parts if (part.role == "test") == is_test]
        for run in divide([part.path for part in same], list(map(_cost, same)), SITTING, MOST_PIECES):
            members = same[run.start : run.stop]
            shapes = [shape for part in members for shape in part.classes if shape.is_copy]
            copies = [copy for part in members for copy in copied[part.file]]
            yield labeller.named(members, _COPIED, list(near_copy_labels(shapes, copies, classification)))


def _with_guests(groups: Sequence[Group], hosts: Mapping[str, str]) -> list[Group]:
    home = {name: at for at, group in enumerate(groups) for name in group.class_ids}
    guests: dict[int, list[str]] = defaultdict(list)
    for guest, host in hosts.items():
        guests[home[host]].append(guest)
    return [group._replace(class_ids=(*group.class_ids, *guests[at])) for at, group in enumerate(groups)]


def _by_theme(clusters: Sequence[Cluster], theme_of: Callable[[Cluster], str], room: int) -> list[Cluster]:
    """Join the clusters that would all be called "Use X". Returns the largest first."""
    joined: list[Cluster] = []
    open_at: dict[str, int] = {}
    for cluster in clusters:
        theme = theme_of(cluster) if cluster.cost < room else ""
        at = open_at.get(theme) if theme else None
        if at is not None and joined[at].cost + cluster.cost <= room:
            joined[at] = Cluster(joined[at].members + cluster.members, joined[at].cost + cluster.cost)
        else:
            open_at[theme] = len(joined)
            joined.append(cluster)
    return sorted(joined, key=lambda cluster: -cluster.cost)


def _told_apart(groups: Sequence[Group]) -> list[Group]:
    times = Counter(group.label for group in groups)
    seen: Counter[str] = Counter()
    told = []
    for group in groups:
        seen[group.label] += 1
        suffix = f" (part {seen[group.label]})" if times[group.label] > 1 else ""
        told.append(group._replace(label=group.label + suffix))
    return told


def _cost(part: Part) -> int:
    added = sum(hunk.span.new_stop - hunk.span.new_start for hunk in part.hunks) if part.role == "source" else 0
    return math.ceil(added + TEST_LINE * (part.lines - added))


def _reason(members: set[int], evidence: Mapping[Evidence, Pulls]) -> str:
    ties = [_TIES[kind] for kind, pulls in evidence.items() if any(map(members.issuperset, pulls))]
    return f"{_NEW} The files are joined by {listed(ties)}." if ties else _NEW
