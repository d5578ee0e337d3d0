"""The local grouper's skim groups. A large topic stands alone under its own label, and the rest are gathered."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from differential.classes import Classification, Group, ShapeClass
from differential.grouping.local.clusters import divide, group_budget
from differential.grouping.local.skim_labels import TYPICAL_SHARE, skim_group
from differential.grouping.local.topics import PROSE, Kind, Topic, lines_in, topic_of, topics_of

# A topic stands alone with this share of the change, or with so many lines that it is a subject in any change.
STANDING_SHARE, STANDING_LINES = 0.15, 100
# It must also have this many lines, or be a sweep or a move that is no accident. Less is not worth a row.
SMALL_TOPIC = 60
FEWEST_SITES = 8
SHORTEST_MOVE = 16  # Lines, counting both ends.

COMPANION_SHARE = 0.8  # A small sweep with this many of its files among a large one's is part of that one.
SKIMMED_LINE = 0.02  # What a line here costs beside one that is read closely.
LARGEST_GATHERING = 10_000  # Lines. More docs or small repeats than this are divided by folder.
MOST_PIECES = 4  # Of one gathering.


def skim_groups(
    by_kind: Mapping[Kind, list[ShapeClass]], close_lines: int, classification: Classification
) -> list[Group]:
    """`close_lines` is the size of the rest of the change."""
    topics = [topic for kind, shapes in by_kind.items() for topic in topics_of(kind, shapes, classification)]
    topics.sort(key=lambda topic: -topic.lines)
    enough = min(STANDING_LINES, STANDING_SHARE * (close_lines + lines_in(topics)))
    most = group_budget(SKIMMED_LINE * lines_in(topics))

    standing: list[Topic] = []
    lesser: list[Topic] = []
    for topic in topics:
        stands = topic.lines >= enough and _is_worth_a_row(topic, classification)
        (standing if stands and len(standing) < most - 1 else lesser).append(topic)
    standing, lesser = _with_companions(standing, lesser)

    kinds: dict[Kind, list[Topic]] = defaultdict(list)
    for topic in lesser:
        kinds["docs" if topic.kind in PROSE else topic.kind].append(topic)
    prose = kinds.pop("docs", [])
    gatherings = [[topic] for topic in standing]
    small: list[Topic] = []
    ample = max(enough, SMALL_TOPIC)
    for rest in sorted(kinds.values(), key=lines_in, reverse=True):
        if lines_in(rest) >= ample and len(gatherings) < most:
            gatherings.append(rest)
        else:
            small += rest
    gatherings += [small, prose] if lines_in(prose) >= ample else [small + prose]

    groups = []
    for gathering in filter(None, gatherings):
        pieces = _divided(gathering, classification)
        groups += [skim_group(piece, classification, name_place=len(pieces) > 1) for piece in pieces]
    return groups


def _is_worth_a_row(topic: Topic, classification: Classification) -> bool:
    if topic.kind == "move":
        return topic.lines >= SHORTEST_MOVE and classification.roles[min(topic.files)] != "docs"
    if topic.kind == "sweep" and sum(len(shape.hunks) for shape in topic.classes) >= FEWEST_SITES:
        return True
    return topic.kind not in PROSE and topic.lines >= SMALL_TOPIC


def _with_companions(standing: Sequence[Topic], lesser: Sequence[Topic]) -> tuple[list[Topic], list[Topic]]:
    """A sweep brings small ones along, such as the import that it needs. Returns the standing and the rest."""
    # A sweep's label must stay true of most of its group.
    room = {at: topic.lines * (1 / TYPICAL_SHARE - 1) for at, topic in enumerate(standing) if topic.kind == "sweep"}
    companions: dict[int, list[ShapeClass]] = defaultdict(list)
    left = []
    for topic in lesser:
        hosts = (
            at for at in room if topic.kind == "sweep" and topic.lines <= room[at] and _is_among(topic, standing[at])
        )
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
        for piece in _by_file(topic) if topic.kind in (*PROSE, "snapshot") else [topic]:
            by_file[min(piece.files)].append(piece)
    files = sorted(by_file)
    paths = [classification.change.files[file].path for file in files]
    runs = divide(paths, [lines_in(by_file[file]) for file in files], LARGEST_GATHERING, MOST_PIECES)
    return [[piece for at in run for piece in by_file[files[at]]] for run in runs]


def _by_file(topic: Topic) -> list[Topic]:
    shapes: dict[int, list[ShapeClass]] = defaultdict(list)
    for shape in topic.classes:
        shapes[shape.hunks[0].file].append(shape)
    return [
        Topic(topic.kind, found, Counter({file: topic.files[file]}), topic.files[file])
        for file, found in shapes.items()
    ]
