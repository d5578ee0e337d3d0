"""Words for a skim group, taken from the summaries of its classes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from differential.grouping.local.sweep_labels import LEADING_SHARE, summaries_of, sweep_label
from differential.grouping.local.topics import Kind, Topic, landing_of, lines_by_file, lines_in
from differential.grouping.local.wording import (
    LABEL_WIDTH,
    NAMED,
    file_names,
    first_fitting,
    listed,
    main_folder,
    places,
    ranked,
)
from differential.model.classes import Classification, Group, ShapeClass
from differential.text import count

_NOUNS: dict[Kind, str] = {
    "docs": "docs",
    "comments": "comments",
    "snapshot": "test snapshots",
    "sweep": "small repeats",
    "list": "lists",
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
    "removal": "What is removed whole, and named nowhere in head, is read by its header.",
    "move": "Moved lines stand in the same order at the other end.",
    "copy": "Each copy is, line for line, a run that is read.",
    "format": "Formatting leaves the syntax and the values of literals unchanged.",
}
_AND_MORE = ", and more"
_CHANGELOG = re.compile(r"(^|/)(change(s|log)|news|rel(ease)?.?notes)([./]|$)", re.IGNORECASE)
MOST_SECTIONS = 20  # Hunks. A page with more is reworked as a whole, and no heading speaks for it.


def skim_group(
    topics: Sequence[Topic], classification: Classification, subject: str = "", name_place: bool = False
) -> Group:
    """`subject` names what the topics go with. `name_place` is for one piece of a gathering that was divided."""
    shapes = [shape for topic in topics for shape in topic.classes]
    kinds = _kinds(topics)
    lines = _by_path((topic.files for topic in topics), classification)

    if kinds == ["move"]:
        label = first_fitting(_move_labels(shapes, classification))
    elif kinds == ["sweep"] and len(topics) == 1:
        label = str(sweep_label(topics[0], classification))
    elif kinds == ["copy"]:
        added = sum(hunk.span.new_stop - hunk.span.new_start for shape in shapes for hunk in shape.hunks)
        what = "Copied lines" if 2 * added >= lines.total() else "Removed duplicates"
        label = first_fitting(f"{what} in {place}" for place in places(lines))
    elif kinds == ["format"] and not name_place:
        label = "Formatting"
    elif name_place:
        whats = [_nouns(chosen).capitalize() for chosen in (kinds, kinds[:1])]
        label = first_fitting(f"{what} in {place}" for what in whats for place in places(lines))
    elif kinds == ["docs"]:
        label = first_fitting(_docs_labels(topics, subject, classification))
    else:
        label = _lead_label(topics, classification) or first_fitting(_gathering_labels(topics, subject, classification))

    said = ranked(summaries_of(shapes))
    edits = "; ".join(said[:NAMED]) + (f"; and {len(said) - NAMED:,} more. " if len(said) > NAMED else ". ")
    description = f"{edits if said else ''}In {listed(file_names(lines))}."
    reason = " ".join(dict.fromkeys(_REASONS[kind] for kind in kinds))
    return Group(label, description, reason, "skim", tuple(shape.id for shape in shapes))


def _kinds(topics: Sequence[Topic]) -> list[Kind]:
    present = {topic.kind for topic in topics}
    return [kind for kind in _NOUNS if kind in present]


def _nouns(kinds: Sequence[Kind]) -> str:
    return listed([_NOUNS[kind] for kind in kinds])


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
        yield from (f"{verb} {listed(file_names(lines), most)}" for most in (3, 2))
        yield from (f"{verb} {count(len(lines), 'page')} in {place}" for place in _one_place(lines))
        yield f"{verb} {count(len(lines), 'page')} of docs"


def _gathering_labels(topics: Sequence[Topic], subject: str, classification: Classification) -> Iterator[str]:
    kinds = _kinds(topics)
    # The largest kinds are named first.
    kinds.sort(key=lambda kind: -lines_in(topic for topic in topics if topic.kind == kind))
    whats = [
        _nouns(kinds),
        *(f"{', '.join(map(_NOUNS.__getitem__, kinds[:most]))} and more" for most in (2, 1) if most < len(kinds)),
    ]
    whats = [what.capitalize() for what in whats]
    if subject:
        yield from (f"{what} for {subject}" for what in whats)
    if kinds == ["sweep"]:
        whats.insert(0, f"{len(topics):,} small repeats")
    lines = _by_path((topic.files for topic in topics), classification)
    yield from (f"{what} in {place}" for what in whats[:2] for place in _one_place(lines))
    yield from whats


def _lead_label(topics: Sequence[Topic], classification: Classification) -> str:
    """Names the largest sweep or move: always if it is most of the group, else if it is much of it and says much."""
    decisions = [topic for topic in topics if topic.kind in ("sweep", "move")]
    lead = max(decisions, key=lambda topic: topic.lines, default=None)
    if not lead or lead.lines < LEADING_SHARE * lines_in(topics):
        return ""
    width = LABEL_WIDTH - len(_AND_MORE)
    if lead.kind == "move":
        words, has_name = first_fitting(_move_labels(lead.classes, classification), width), True
    else:
        words, _, has_name = sweep_label(lead, classification, width)
    others = _kinds([topic for topic in topics if topic is not lead])
    label = first_fitting([f"{words}, and {_nouns(others)}"] * (len(others) == 1) + [words + _AND_MORE])
    says_much = len(label) <= LABEL_WIDTH and has_name
    return label if says_much or 2 * lead.lines >= lines_in(topics) else ""


def _one_place(lines: Mapping[str, int]) -> list[str]:
    """Ways to name the one file or folder that holds the lines. Empty if there is none."""
    return [place for place in places(lines) if " and " not in place and (len(lines) == 1 or main_folder(lines))]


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
    whats = [listed(names, 2), listed(names, 1)] if names else ["lines"]
    whats += [count(len(names), "declaration")] if len(names) > 1 else []
    yield from (f"Move {what} {way} {place}" for what in whats for place in where)
