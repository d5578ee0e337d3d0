"""The local grouper's skim groups. A large topic stands alone under its own label, and the rest are gathered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from differential.classes import Classification, Group, ShapeClass
from differential.grouping.clusters import divide, group_budget
from differential.grouping.skim_labels import TYPICAL_SHARE, skim_group
from differential.grouping.topics import DECISIONS, PROSE, Kind, Topic, lines_in, size_of, topics_of

# A topic stands alone with this share of the change, or with so many lines that it is a subject in any change.
STANDING_SHARE, STANDING_LINES = 0.05, 300
# It must also have this many lines, or be a sweep or a move that is no accident. Less is not worth a row.
SMALL_TOPIC = 40
FEWEST_SITES = 8
SHORTEST_MOVE = 16  # Lines, counting both ends.

COMPANION_SHARE = 0.8  # A small sweep with this many of its files among a large one's is part of that one.
SKIMMED_LINE = 0.05  # What a line here costs beside one that is read closely.
LARGEST_GATHERING = 10_000  # Lines. More docs or small repeats than this are divided by folder.
MOST_PIECES = 4  # Of one gathering.


def skim_groups(
    by_kind: Mapping[Kind, Sequence[ShapeClass]], whole: int, classification: Classification
) -> list[Group]:
    """`whole` is the number of lines being grouped, in every tier."""
    topics = [topic for kind, shapes in by_kind.items() for topic in topics_of(kind, shapes, classification)]
    topics.sort(key=lambda topic: -topic.lines)
    enough = min(STANDING_LINES, STANDING_SHARE * whole)
    most = group_budget(SKIMMED_LINE * lines_in(topics))

    standing: list[Topic] = []
    lesser: list[Topic] = []
    for topic in topics:
        stands = topic.kind not in PROSE and topic.lines >= enough and _is_worth_a_row(topic)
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


def _is_worth_a_row(topic: Topic) -> bool:
    if topic.kind == "sweep" and sum(len(shape.hunks) for shape in topic.classes) >= FEWEST_SITES:
        return True
    return topic.lines >= (SHORTEST_MOVE if topic.kind == "move" else SMALL_TOPIC)


def _files(topic: Topic) -> set[int]:
    return {hunk.file for shape in topic.classes for hunk in shape.hunks}


def _with_companions(standing: Sequence[Topic], lesser: Sequence[Topic]) -> tuple[list[Topic], list[Topic]]:
    """A sweep brings small ones along, such as the import that it needs. Returns the standing and the rest."""
    joined, left = list(standing), []
    sweeps = {at: _files(topic) for at, topic in enumerate(standing) if topic.kind == "sweep"}
    for topic in lesser:
        files = _files(topic) if topic.kind == "sweep" else set()
        for at, others in sweeps.items():
            # A sweep's label must stay true of most of its group.
            has_room = joined[at].lines + topic.lines <= standing[at].lines / TYPICAL_SHARE
            if files and has_room and len(files & others) >= COMPANION_SHARE * len(files):
                joined[at] = Topic("sweep", joined[at].classes + topic.classes, joined[at].lines + topic.lines)
                break
        else:
            left.append(topic)
    return joined, left


def _divided(topics: list[Topic], classification: Classification) -> list[list[Topic]]:
    """A huge gathering is divided by folder. One decision stays whole, however large."""
    if lines_in(topics) <= LARGEST_GATHERING:
        return [topics]
    by_file: dict[int, list[Topic]] = defaultdict(list)
    for topic in topics:
        whole = topic.kind in DECISIONS
        for piece in [topic] if whole else [Topic(topic.kind, [shape], size_of(shape)) for shape in topic.classes]:
            by_file[piece.classes[0].hunks[0].file].append(piece)
    files = sorted(by_file)
    paths = [classification.change.files[file].path for file in files]
    runs = divide(paths, [lines_in(by_file[file]) for file in files], LARGEST_GATHERING, MOST_PIECES)
    return [[piece for at in run for piece in by_file[files[at]]] for run in runs]
