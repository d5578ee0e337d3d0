"""Sort the classes into tiers, and make the close groups."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from differential.grouping.causes import causes_in
from differential.grouping.commits import main_commit
from differential.grouping.gate import gate
from differential.grouping.local.affinity import pulls_by_evidence
from differential.grouping.local.clusters import divide, group_budget, join
from differential.grouping.local.labels import Labeller
from differential.grouping.local.neighbours import adjoining, hosts_of
from differential.grouping.local.parts import Part, class_ids, lines_by_path, parts_of
from differential.grouping.local.skim import skim_groups
from differential.grouping.local.topic_labels import odd_labels
from differential.grouping.local.topics import Kind, kind_of, topics_of
from differential.grouping.local.wording import file_names, first_fitting, listed
from differential.grouping.uses import Use, uses_among
from differential.model.classification import Classification
from differential.model.plan import Group, ShapeClass

SITTING = 500  # Lines that a reviewer reads well without a break. A huge change makes groups larger, not more.
WEAKEST_PULL = 0.08  # Where two files come from one commit about as often as not.
TEST_LINE = 0.5  # What a line of a test, or one that is only removed, costs beside new source.
STANDING_SHARE = 0.08  # A cluster with less of the reading is not worth a row, and is gathered with its neighbours.
SMALL_CLUSTER = 25  # Lines. Nor is one under this in a change of many hunks, such as a formatter run.

_NO_COMMIT = -1
_NEW = "Nothing else in the change proves that these edits can be skipped."


def group_locally(offered: Sequence[ShapeClass], classification: Classification) -> list[Group]:
    """Each offered class lands in exactly one group."""
    held: list[str] = []
    code: list[ShapeClass] = []
    skimmed: dict[Kind, list[ShapeClass]] = defaultdict(list)
    for shape in offered:
        if kind := kind_of(shape, classification):
            skimmed[kind].append(shape)
        elif shape.hold in (None, "always_close", "notice"):
            code.append(shape)
        else:
            held.append(shape.id)

    # A comment in a declaration whose code changes is part of that change.
    changing = {(hunk.path, hunk.scope) for shape in code for hunk in shape.hunks if hunk.scope}
    for shape in skimmed.pop("comments", []):
        (code if (shape.hunks[0].path, shape.hunks[0].scope) in changing else skimmed["comments"]).append(shape)

    # The other edits to a manifest are often part of its upgrade.
    upgrades = [shape for shape in offered if shape.hold == "major_upgrade"]
    hosts = hosts_of(code, upgrades)
    code = [shape for shape in code if shape.id not in hosts]
    hosts |= hosts_of([shape for shapes in skimmed.values() for shape in shapes], code + upgrades)
    skimmed = {kind: left for kind, shapes in skimmed.items() if (left := [s for s in shapes if s.id not in hosts])}

    uses = list(uses_among((hunk for shape in code for hunk in shape.hunks), classification))
    causes = causes_in(classification)
    labeller = Labeller(classification, uses, causes)
    close: list[Group] = []
    for parts in _Clustering(code, uses, {cause.hunk.id for cause in causes[:1]}, classification).clusters():
        taken = {group.label for group in close}
        label = first_fitting(sorted(labeller.labels(parts), key=taken.__contains__))
        description = f"In {listed(file_names(lines_by_path(parts)))}."
        close.append(Group(label, description, _NEW, "close", class_ids(parts)))
    topics = list(topics_of(skimmed, classification))
    close_lines = sum(hunk.span.size for shape in code for hunk in shape.hunks)
    return _told_apart(
        [
            *_with_guests([*_held_groups(held, labeller, classification), *close], hosts),
            *skim_groups(topics, close_lines, classification, labeller.outliner),
        ]
    )


def _held_groups(held: Sequence[str], labeller: Labeller, classification: Classification) -> Iterator[Group]:
    """The gate's group for each hold, with what it is about."""
    for group in gate([Group("", "", "", "skim", tuple(held))], classification):
        shapes = [classification.classes[name] for name in group.class_ids]
        parts = parts_of(shapes, classification)
        if shapes[0].hold == "major_upgrade":
            yield replace(group, label=first_fitting(labeller.labels(parts)))
        elif shapes[0].hold == "odd_one_out":
            yield replace(group, label=first_fitting(odd_labels(shapes, lines_by_path(parts), classification)))
        else:
            yield group


class _Clustering:
    def __init__(
        self, code: Sequence[ShapeClass], uses: Sequence[Use], leading: set[str], classification: Classification
    ) -> None:
        """A cluster with one of the `leading` hunks has a row, however small it is."""
        self.code, self.uses, self.leading, self.classification = code, uses, leading, classification
        total = sum(map(_cost, parts_of(code, classification)))
        self.most = group_budget(total)
        self.room = max(SITTING, 2 * total // self.most)
        self.enough = max(
            STANDING_SHARE * min(total, 2 * self.room), min(SMALL_CLUSTER, STANDING_SHARE * len(classification.hunks))
        )

    def clusters(self) -> list[list[Part]]:
        """Each large commit's, in the author's order, and then those of the rest."""
        by_commit = self._by_commit()
        rest = by_commit.pop(_NO_COMMIT, [])
        found: list[list[Part]] = []
        for parts in (parts_of(by_commit[commit], self.classification) for commit in sorted(by_commit)):
            rows = math.ceil(sum(map(_cost, parts)) / self.room)
            found += self._by_evidence(parts, rows + 1) if rows > 1 else [parts]
        return found + self._by_evidence(parts_of(rest, self.classification), max(self.most - len(found), 1))

    def _by_commit(self) -> dict[int, list[ShapeClass]]:
        """A small commit often mends an earlier one, so its work joins that of a large one in the same file."""
        change = self.classification.change
        by_commit: dict[int, list[ShapeClass]] = defaultdict(list)
        for near in adjoining(self.code) if change.history.writers else [list(self.code)]:
            commit = main_commit((hunk for shape in near for hunk in shape.hunks), change, share=0)
            by_commit[_NO_COMMIT if commit is None else commit] += near
        costs = Counter({at: sum(map(_cost, parts_of(each, self.classification))) for at, each in by_commit.items()})
        large = [at for at, cost in costs.most_common(self.most - 1) if at != _NO_COMMIT and cost >= self.enough]
        homes = {shape.hunks[0].path: commit for commit in reversed(large) for shape in by_commit[commit]}
        joined: dict[int, list[ShapeClass]] = defaultdict(list)
        for commit, shapes in by_commit.items():
            for shape in shapes:
                joined[commit if commit in large else homes.get(shape.hunks[0].path, _NO_COMMIT)].append(shape)
        return joined

    def _by_evidence(self, parts: list[Part], most: int) -> list[list[Part]]:
        """The largest clusters first, then the small ones, gathered by folder."""
        costs = list(map(_cost, parts))
        evidence = pulls_by_evidence(parts, self.uses, self.classification)

        def cost(members: list[int]) -> int:
            return sum(costs[at] for at in members)

        def leads(members: list[int]) -> bool:
            return any(hunk.id in self.leading for at in members for hunk in parts[at].hunks)

        def place(members: list[int]) -> str:
            return parts[max(members, key=lambda at: (parts[at].role == "source", costs[at]))].path

        joined = join(costs, evidence, self.room, WEAKEST_PULL)
        joined.sort(key=lambda members: (not leads(members), -cost(members)))
        alone = sum(leads(members) or cost(members) >= self.enough for members in joined[:most])
        while alone and alone + math.ceil(sum(map(cost, joined[alone:])) / self.room) > most:
            alone -= 1
        rest = sorted(joined[alone:], key=place)
        runs = divide(list(map(place, rest)), list(map(cost, rest)), self.room, most - alone)
        gathered = [[at for number in run for at in rest[number]] for run in runs]
        return [[parts[at] for at in sorted(members)] for members in joined[:alone] + gathered]


def _with_guests(groups: Sequence[Group], hosts: Mapping[str, str]) -> list[Group]:
    home = {name: at for at, group in enumerate(groups) for name in group.class_ids}
    guests: dict[int, list[str]] = defaultdict(list)
    for guest, host in hosts.items():
        guests[home[host]].append(guest)
    return [replace(group, class_ids=(*group.class_ids, *guests[at])) for at, group in enumerate(groups)]


def _told_apart(groups: Sequence[Group]) -> list[Group]:
    times = Counter(group.label for group in groups)
    seen: Counter[str] = Counter()
    told = []
    for group in groups:
        seen[group.label] += 1
        suffix = f" (part {seen[group.label]})" if times[group.label] > 1 else ""
        told.append(replace(group, label=group.label + suffix))
    return told


def _cost(part: Part) -> int:
    added = sum(hunk.span.new_stop - hunk.span.new_start for hunk in part.hunks) if part.role == "source" else 0
    return math.ceil(added + TEST_LINE * (part.lines - added))
