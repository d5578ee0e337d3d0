"""The local grouper's skim groups. A large topic has a group of its own, and the rest are gathered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from differential.grouping.local.clusters import group_budget
from differential.grouping.local.topic_labels import topic_labels
from differential.grouping.local.topics import EDITS, PROSE, Kind, Topic, lines_in
from differential.grouping.local.wording import NAMED, first_fitting
from differential.grouping.outline import Outliner
from differential.model.classification import Classification
from differential.model.plan import Group
from differential.text import count

# A topic stands alone with this share of the change, or with so many lines that it is a subject in any change.
STANDING_SHARE, STANDING_LINES = 0.15, 100
# It must also have this many lines, or be a sweep or a move that is no accident. Less is not worth a row.
SMALL_TOPIC = 60
FEWEST_SITES = 8
SHORTEST_MOVE = 16  # Lines, counting both ends.
LEADING_SHARE = 0.25  # A topic with less of its group is only an example of what is in it.
SKIPPED_LINE = 0.25  # What it says of its group, beside a line that is read.
SKIMMED_LINE = 0.02  # What a line here costs beside one that is read closely.

_PROSE_REASON = "Prose does not run, so it can be read quickly."
_REASONS: dict[Kind, str] = {
    "docs": _PROSE_REASON,
    "comments": _PROSE_REASON,
    "snapshot": "Snapshots record what the code now does.",
    "sweep": "Each edit that is skipped repeats one that is read.",
    "list": "Short edits are shown side by side, without their context.",
    "imports": "Imports are listed, as their context would add nothing.",
    "removal": "What is removed whole, and named nowhere in head, is read by its header.",
    "move": "Moved lines stand in the same order at the other end.",
    "copy": "Copied lines equal those of an original. What differs is read.",
    "format": "Formatting leaves the syntax and the values of literals unchanged.",
}


def skim_groups(
    topics: Sequence[Topic], close_lines: int, classification: Classification, outliner: Outliner
) -> Iterator[Group]:
    """`close_lines` is the size of the rest of the change."""
    enough = min(STANDING_LINES, STANDING_SHARE * (close_lines + lines_in(topics)))
    most = group_budget(SKIMMED_LINE * lines_in(topics))
    standing: list[list[Topic]] = []
    gathered: dict[bool, list[Topic]] = {False: [], True: []}  # By whether it is prose.
    for topic in sorted(topics, key=lambda topic: -topic.lines):
        if topic.lines >= enough and _is_worth_a_row(topic, classification) and len(standing) < most - 1:
            standing.append([topic])
        else:
            gathered[topic.kind in PROSE].append(topic)
    if min(lines_in(gathered[is_prose]) for is_prose in (False, True)) < SMALL_TOPIC:
        gathered = {False: gathered[False] + gathered[True]}

    def label(topic: Topic) -> str:
        return first_fitting(topic_labels(topic, classification, outliner))

    named: dict[str, list[Topic]] = defaultdict(list)  # What would have the same label is one group.
    for members in filter(None, [*standing, *(sorted(each, key=_weight, reverse=True) for each in gathered.values())]):
        words = label(members[0])
        is_example = (
            " → " in words
            and _weight(members[0]) < LEADING_SHARE * sum(map(_weight, members))
            and "such as" not in words
        )
        named[f"Edits such as {words}" if is_example else words] += members
    for words, members in named.items():
        others = [other for other in dict.fromkeys(map(label, members[1 : NAMED + 1])) if other != words]
        others += [count(len(members[NAMED + 1 :]), "smaller edit")] * (len(members) > NAMED + 1)
        description = f"Also: {'; '.join(others)}." if others else ""
        reason = " ".join(dict.fromkeys(_REASONS[topic.kind] for topic in members))
        yield Group(words, description, reason, "skim", tuple(shape.id for each in members for shape in each.classes))


def _weight(topic: Topic) -> float:
    """A group is named for what its reader will see in it."""
    return sum(
        hunk.span.size * (SKIPPED_LINE if hunk.evidence else 1) for shape in topic.classes for hunk in shape.hunks
    )


def _is_worth_a_row(topic: Topic, classification: Classification) -> bool:
    if topic.kind == "move":
        return topic.lines >= SHORTEST_MOVE and classification.roles[min(topic.files)] != "docs"
    if topic.kind in EDITS and sum(len(shape.hunks) for shape in topic.classes) >= FEWEST_SITES:
        return True
    return topic.kind not in PROSE and topic.lines >= SMALL_TOPIC
