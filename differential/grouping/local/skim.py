"""The local grouper's skim groups. A large topic has its own row, and the rest are gathered by purpose."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from differential.grouping.local.clusters import divide, group_budget
from differential.grouping.local.line_changes import TYPICAL_SHARE
from differential.grouping.local.purposes import Purpose
from differential.grouping.local.skim_labels import skim_group
from differential.grouping.local.topics import DECISIONS, EDITS, PROSE, Kind, Topic, lines_in, topic_of, topics_of
from differential.model.classes import Classification, Group, ShapeClass

# A topic stands alone with this share of the change, or with so many lines that it is a subject in any change.
STANDING_SHARE, STANDING_LINES = 0.15, 100
# It must also have this many lines, or be a sweep or a move that is no accident. Less is not worth a row.
SMALL_TOPIC = 60
FEWEST_SITES = 8
SHORTEST_MOVE = 16  # Lines, counting both ends.

# What goes with one purpose has a row from so many lines and this share of the change. Less only lengthens the plan.
SMALL_GATHERING, GATHERING_SHARE = 8, 0.05
MOST_GATHERINGS = 2  # Beside the leftovers. A third was no truer to the commits, and hard to name apart.
LARGE_TOPIC = 200  # Lines. A smaller sweep shares its row with the odds and ends of its purpose.
AMPLE_KIND = 500  # Lines. So much of one kind, such as docs, is a sitting apart from the rest of its gathering.
COMPANION_SHARE = 0.8  # A small sweep with this many of its files among a large one's is part of that one.
SKIMMED_LINE = 0.02  # What a line here costs beside one that is read closely.
LARGEST_GATHERING = 10_000  # Lines. More docs or small repeats than this are divided by folder.
MOST_PIECES = 4  # Of one gathering.


class Gathering(NamedTuple):
    topics: list[Topic]
    subject: str  # What they go with. Empty if that has no name.


class Topics(NamedTuple):
    standing: list[Topic]  # Each has a row of its own.
    lesser: list[Topic]  # Decisions whole, and the other kinds file by file.
    most: int  # How many groups they may fill.
    change_lines: int

    @property
    def all(self) -> list[Topic]:
        return self.standing + self.lesser


def sort_topics(by_kind: Mapping[Kind, list[ShapeClass]], close_lines: int, classification: Classification) -> Topics:
    """`close_lines` is the size of the rest of the change."""
    topics = sorted(topics_of(by_kind, classification), key=lambda topic: -topic.lines)
    change_lines = close_lines + lines_in(topics)
    enough = min(STANDING_LINES, STANDING_SHARE * change_lines)
    most = group_budget(SKIMMED_LINE * lines_in(topics))

    standing: list[Topic] = []
    lesser: list[Topic] = []
    for topic in topics:
        stands = topic.lines >= enough and _is_worth_a_row(topic, classification)
        (standing if stands and len(standing) < most - 1 else lesser).append(topic)
    standing, lesser = _with_companions(standing, lesser)
    return Topics(standing, [piece for topic in lesser for piece in _by_file(topic)], most, change_lines)


def skim_groups(
    topics: Topics, purposes: Sequence[Purpose], subjects: Sequence[str], classification: Classification
) -> list[Group]:
    """`subjects` has a name for each purpose, or an empty string."""
    rows = [[topic] for topic in topics.standing]
    gatherings = []
    for purpose, subject in zip(purposes, subjects, strict=True):
        share = [topics.lesser[at - len(rows)] for at in purpose.topics if at >= len(rows)]
        hosts = (rows[at] for at in purpose.topics if at < len(rows) and _can_lead(rows[at][0], share))
        if host := next(hosts, None):
            host += share
        else:
            gatherings.append(Gathering(share, subject))

    groups = [skim_group(row, classification) for row in rows]
    for gathering, subject in _largest(gatherings, topics) if purposes else [Gathering(topics.lesser, "")]:
        for same in _by_kind(gathering):
            pieces = _divided(same, classification)
            groups += [skim_group(piece, classification, subject, name_place=len(pieces) > 1) for piece in pieces]
    return groups


def _can_lead(standing: Topic, lesser: Sequence[Topic]) -> bool:
    """It is most of the two together, so the label is still its own. A move stays alone, to be "moved unchanged"."""
    return standing.kind in EDITS and lines_in(lesser) <= standing.lines < LARGE_TOPIC


def _largest(gatherings: Sequence[Gathering], topics: Topics) -> list[Gathering]:
    """The largest few, then all the rest as one."""
    ordered = sorted(gatherings, key=lambda gathering: -lines_in(gathering.topics))
    enough = max(SMALL_GATHERING, GATHERING_SHARE * topics.change_lines)
    most = min(MOST_GATHERINGS, topics.most - len(topics.standing))
    alone = max(1, sum(lines_in(gathering.topics) >= enough for gathering in ordered[:most]))
    if not (leftovers := [topic for gathering in ordered[alone:] for topic in gathering.topics]):
        return ordered[:alone]
    last, subject = ordered[alone - 1]
    if min(lines_in(last), lines_in(leftovers)) >= enough:
        return [*ordered[:alone], Gathering(leftovers, "")]
    # Too little for a row. The last one takes it, and is still for its subject if most of it is.
    is_true = lines_in(last) >= TYPICAL_SHARE * lines_in(last + leftovers)
    return [*ordered[: alone - 1], Gathering(last + leftovers, subject if is_true else "")]


def _by_kind(topics: Sequence[Topic]) -> list[list[Topic]]:
    """Each kind that is ample is set apart from the rest."""
    kinds: dict[Kind, list[Topic]] = defaultdict(list)
    for topic in topics:
        kinds["docs" if topic.kind in PROSE else "sweep" if topic.kind in EDITS else topic.kind].append(topic)
    ample = [same for same in kinds.values() if lines_in(same) >= AMPLE_KIND]
    rest = [topic for same in kinds.values() if lines_in(same) < AMPLE_KIND for topic in same]
    return sorted(filter(None, [*ample, rest]), key=lambda same: (same[0].kind in PROSE, -lines_in(same)))


def _is_worth_a_row(topic: Topic, classification: Classification) -> bool:
    if topic.kind == "move":
        return topic.lines >= SHORTEST_MOVE and classification.roles[min(topic.files)] != "docs"
    if topic.kind in EDITS and sum(len(shape.hunks) for shape in topic.classes) >= FEWEST_SITES:
        return True
    return topic.kind not in PROSE and topic.lines >= SMALL_TOPIC


def _with_companions(standing: Sequence[Topic], lesser: Sequence[Topic]) -> tuple[list[Topic], list[Topic]]:
    """A sweep brings small ones along, such as the import that it needs. Returns the standing and the rest."""
    # A sweep's label must stay true of most of its group.
    room = {at: topic.lines * (1 / TYPICAL_SHARE - 1) for at, topic in enumerate(standing) if topic.kind in EDITS}
    companions: dict[int, list[ShapeClass]] = defaultdict(list)
    left = []
    for topic in lesser:
        is_edit = topic.kind in (*EDITS, "imports")
        hosts = (at for at in room if is_edit and topic.lines <= room[at] and _is_among(topic, standing[at]))
        if (host := next(hosts, None)) is None:
            left.append(topic)
        else:
            room[host] -= topic.lines
            companions[host] += topic.classes
    return [topic_of(topic.kind, topic.classes + companions[at]) for at, topic in enumerate(standing)], left


def _is_among(small: Topic, large: Topic) -> bool:
    return len(small.files.keys() & large.files.keys()) >= COMPANION_SHARE * len(small.files)


def _divided(topics: list[Topic], classification: Classification) -> list[list[Topic]]:
    """A huge gathering is divided by folder. What is skipped as one topic stays whole, however large."""
    if lines_in(topics) <= LARGEST_GATHERING:
        return [topics]
    by_file: dict[int, list[Topic]] = defaultdict(list)
    for topic in topics:
        by_file[min(topic.files)].append(topic)
    files = sorted(by_file)
    paths = [classification.change.files[file].path for file in files]
    runs = divide(paths, [lines_in(by_file[file]) for file in files], LARGEST_GATHERING, MOST_PIECES)
    return [[piece for at in run for piece in by_file[files[at]]] for run in runs]


def _by_file(topic: Topic) -> list[Topic]:
    if topic.kind in DECISIONS:
        return [topic]
    shapes: dict[int, list[ShapeClass]] = defaultdict(list)
    for shape in topic.classes:
        shapes[shape.hunks[0].file].append(shape)
    return [topic_of(topic.kind, found) for found in shapes.values()]
