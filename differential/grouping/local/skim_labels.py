"""Words for a skim group, taken from the summaries of its classes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import assert_never

from differential.grouping.local.copies import copies_in, originals_of
from differential.grouping.local.sweep_labels import LEADING_SHARE, SweepLabel, summaries_of, sweep_label
from differential.grouping.local.topics import (
    DECISIONS,
    EDITS,
    Kind,
    Topic,
    landing_of,
    lines_by_file,
    lines_in,
    size_of,
    topic_of,
)
from differential.grouping.local.wording import (
    LABEL_WIDTH,
    LONGEST_LABEL,
    file_names,
    first_fitting,
    in_a_row,
    listed,
    one_place,
    places,
    ranked,
)
from differential.model.change import NEW
from differential.model.classes import Classification, Group, ShapeClass
from differential.model.proof import Removal
from differential.text import count

_NOUNS: dict[Kind, str] = {
    "docs": "docs",
    "comments": "comments",
    "snapshot": "test snapshots",
    "sweep": "small repeats",
    "list": "small repeats",
    "imports": "imports",
    "removal": "removals",
    "move": "moves",
    "copy": "copies",
    "format": "formatting",
}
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
_CHANGELOG = re.compile(r"(^|/)(change(s|log)|news|rel(ease)?.?notes)([./]|$)", re.IGNORECASE)
MOST_NAMES = 3  # In a label. More are counted.
MOST_SECTIONS = 20  # Hunks. A page with more is reworked as a whole, and no heading speaks for it.


def skim_group(
    topics: Sequence[Topic], classification: Classification, subject: str = "", name_place: bool = False
) -> Group:
    """`subject` names what the topics go with. `name_place` is for one piece of a gathering that was divided."""
    shapes = [shape for topic in topics for shape in topic.classes]
    kinds = _kinds(topics)
    lines = _by_path((topic.files for topic in topics), classification)

    if len(topics) == 1 and kinds[0] in EDITS:
        label = str(sweep_label(topics[0], classification))
    elif name_place:
        label = first_fitting(f"{what.capitalize()} in {place}" for what in _nouns(topics) for place in places(lines))
    elif kinds == ["docs"] and all(classification.roles[file] == "docs" for topic in topics for file in topic.files):
        label = first_fitting(_docs_labels(topics, subject, classification))
    else:
        label = _lead_label(topics, classification) or first_fitting(_gathering_labels(topics, subject, classification))

    said = ranked(summaries_of(shapes, classification))
    description = f"{in_a_row(said)}. " * bool(said) + f"In {listed(file_names(lines))}."
    reason = " ".join(dict.fromkeys(_REASONS[kind] for kind in kinds))
    return Group(label, description, reason, "skim", tuple(shape.id for shape in shapes))


def _kinds(topics: Sequence[Topic]) -> list[Kind]:
    present = {topic.kind for topic in topics}
    return [kind for kind in _NOUNS if kind in present]


def _nouns(topics: Sequence[Topic]) -> list[str]:
    """What kinds they are of, the largest first: all of them, then ever fewer."""
    lines: Counter[str] = Counter()
    for topic in topics:
        lines[_NOUNS[topic.kind]] += topic.lines
    return [listed(ranked(lines)[:most]) for most in range(len(lines), 0, -1)]


def _by_path(lines: Iterable[Mapping[int, int]], classification: Classification) -> Counter[str]:
    total: Counter[str] = Counter()
    for by_file in lines:
        for file, size in by_file.items():
            total[classification.change.files[file].path] += size
    return total


def _docs_labels(topics: Sequence[Topic], subject: str, classification: Classification) -> Iterator[str]:
    files = [classification.change.files[file] for topic in topics for file in topic.files]
    lines = _by_path((topic.files for topic in topics), classification)
    statuses = {file.status for file in files}
    verb = "Add" if statuses == {"added"} else "Remove" if statuses == {"deleted"} else "Update"
    if all(_CHANGELOG.search(file.path) for file in files):
        yield f"Changelog for {subject}" if subject else "Update the changelog"
    elif len(files) == 1 and verb == "Update":
        hunks = [hunk for topic in topics for shape in topic.classes for hunk in shape.hunks]
        headings = {hunk.scope for hunk in hunks}
        if len(headings) == 1 and len(hunks) <= MOST_SECTIONS and (heading := headings.pop()):
            yield from (f"{what}: {heading}" for what in (posixpath.basename(files[0].path), "Docs"))
    if subject and verb == "Update":
        yield f"Docs for {subject}"
    if len(lines) == 1:
        yield from (f"{verb} {place}" for place in places(lines))
    else:
        yield from [f"{verb} {listed(file_names(lines))}"] * (len(lines) <= MOST_NAMES)
        yield from (f"{verb} {count(len(lines), 'page')} in {place}" for place in one_place(lines))
        yield f"{verb} {count(len(lines), 'page')} of docs"


def _gathering_labels(topics: Sequence[Topic], subject: str, classification: Classification) -> Iterator[str]:
    whats = [what.capitalize() for what in _nouns(topics)]
    if subject:
        yield from (f"{what} for {subject}" for what in whats)
    if all(topic.kind in EDITS for topic in topics):
        whats.insert(0, f"{len(topics):,} small repeats")
    where = one_place(_by_path((topic.files for topic in topics), classification))
    for what in whats:
        yield from (f"{what} in {place}" for place in where)
        yield what


def _lead_label(topics: Sequence[Topic], classification: Classification) -> str:
    """Names the largest decision: always if it is most of the group, else if it is much of it and says much."""
    decisions = [[topic] for topic in topics if topic.kind in EDITS]
    decisions += ([topic for topic in topics if topic.kind == kind] for kind in _kinds(topics) if kind not in EDITS)
    decisions = [each for each in decisions if each[0].kind in DECISIONS or len(each) == len(topics)]
    lead, total = max(decisions, key=lines_in, default=[]), lines_in(topics)
    if lines_in(lead) < LEADING_SHARE * total:
        return ""
    others = [topic for topic in topics if not any(topic is each for each in lead)]
    rests = [f", with {what}" if " and " in what else f", and {what}" for what in _nouns(others)] or [""]
    whole = topic_of(lead[0].kind, [shape for topic in lead for shape in topic.classes])
    words, _, has_name = _own_label(whole, classification, LABEL_WIDTH - len(rests[-1]))
    label = first_fitting([words + rest for rest in rests if len(words + rest) <= LONGEST_LABEL] or [words])
    says_much = len(label) <= LABEL_WIDTH and has_name
    return label if words and (says_much or 2 * lines_in(lead) >= total) else ""


def _own_label(topic: Topic, classification: Classification, width: int) -> SweepLabel:
    """Empty where its kind and place say it best."""
    match topic.kind:
        case "sweep" | "list":
            return sweep_label(topic, classification, width)
        case "move":
            labels = _move_labels(topic.classes, classification)
        case "removal":
            labels = _removal_labels(topic, classification)
        case "copy":
            labels = _copy_labels(topic, classification)
        case "format" | "imports":
            return SweepLabel(_NOUNS[topic.kind].capitalize())
        case "docs" | "comments" | "snapshot":
            return SweepLabel("")
        case _:
            assert_never(topic.kind)
    return SweepLabel(first_fitting(labels, width))


def _removal_labels(topic: Topic, classification: Classification) -> Iterator[str]:
    """A deleted file goes by its name, unless all that goes is its one declaration."""
    files: list[str] = []
    declarations: list[str] = []
    for shape in sorted(topic.classes, key=size_of, reverse=True):
        file = classification.change.files[shape.hunks[0].file]
        proven = [hunk.proof.name for hunk in shape.hunks if isinstance(hunk.proof, Removal) and hunk.proof.name]
        names = list(dict.fromkeys(proven or (name for hunk in shape.hunks for name in hunk.removes[:1])))
        name = posixpath.basename(file.path)
        if file.status == "deleted" and (len(names) != 1 or len(topic.classes) > 1):
            files.append(name)
        else:
            declarations += names or [f"lines of {name}"]
    if len(names := list(dict.fromkeys(files + declarations))) <= MOST_NAMES:
        yield f"Remove {listed(names)}"
    if len(files + declarations) > 1:
        kinds = ((files, "file"), (declarations, "declaration"))
        what = listed([found[0] if len(found) == 1 else count(len(found), noun) for found, noun in kinds if found])
        yield from (f"Remove {what} from {place}" for place in one_place(_by_path([topic.files], classification)))
        yield f"Remove {what}"


def _copy_labels(topic: Topic, classification: Classification) -> Iterator[str]:
    copies = copies_in(hunk for shape in topic.classes for hunk in shape.hunks)
    added = originals_of([copy for copy in copies if copy.lines.side == NEW])
    is_added = 2 * added.total() >= originals_of(copies).total()
    if is_added and added:
        yield from (f"Lines copied from {place}" for place in one_place(added))
    what = "Copied lines" if is_added else "Removed duplicates"
    yield from (f"{what} in {place}" for place in one_place(_by_path([topic.files], classification)))
    yield what


def _move_labels(shapes: Sequence[ShapeClass], classification: Classification) -> Iterator[str]:
    hunks = [hunk for shape in shapes for hunk in shape.hunks]
    landings = [landing_of(hunk, classification) for hunk in hunks]
    where = places(_by_path([lines_by_file(landings)], classification))
    if not any(hunk.span.size for hunk in hunks):
        if len(shapes) == 1:
            yield shapes[0].summary
        yield from (f"Move {count(len(hunks), 'file')} to {place}" for place in where)
        return
    sizes: Counter[str] = Counter()
    for hunk in hunks:
        for name in (hunk.defines or hunk.removes)[:1]:
            sizes[name] += hunk.span.size
    names = ranked(sizes)
    way = "within" if all(hunk.file == landing.file for hunk, landing in zip(hunks, landings, strict=True)) else "to"
    whats = [listed(names) or "lines"] * (len(names) <= MOST_NAMES)
    whats += [count(len(names), "declaration")] * (len(names) > 1)
    yield from (f"Move {what} {way} {place}" for what in whats for place in where)
