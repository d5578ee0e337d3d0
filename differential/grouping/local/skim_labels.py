"""Words for a skim group, taken from the summaries of its classes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from differential.classes import Classification, Group, ShapeClass
from differential.grouping.local.topics import Kind, Topic, gist_of, landing_of, lines_by_file, lines_in, size_of
from differential.grouping.local.wording import (
    LABEL_WIDTH,
    LONGEST_LABEL,
    NAMED,
    file_names,
    first_fitting,
    listed,
    places,
    ranked,
)
from differential.similarity.words import split_name
from differential.text import count, shorten

TYPICAL_SHARE = 0.6  # A summary speaks for its whole topic if it covers this much.
LEADING_SHARE = 0.25  # A topic with this much of a gathering, or a name with this much of a sweep, is named.
MOST_SWAPS = 4  # A site that changes more names does not say which became which.

_NOUNS: dict[Kind, str] = {
    "docs": "docs",
    "comments": "comments",
    "snapshot": "test snapshots",
    "sweep": "small repeats",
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
    "move": "Moved lines stand in the same order at the other end.",
    "copy": "Each copy is, line for line, a run that is read.",
    "format": "Formatting leaves the syntax and the values of literals unchanged.",
}
_AND_THE_LIKE = ", and the like"
_NAMES_SOMETHING = re.compile(r"→|^(Add|Remove) .*\w{3}")  # Unlike "Add ?" or "White space".


def skim_group(topics: Sequence[Topic], classification: Classification, name_place: bool) -> Group:
    """`name_place` is for one of several groups that would otherwise have the same label."""
    shapes = [shape for topic in topics for shape in topic.classes]
    kinds = _kinds(topics)
    lines = _by_path((topic.files for topic in topics), classification)

    if kinds == ["move"]:
        label = first_fitting(_move_labels(shapes, classification))
    elif kinds == ["sweep"] and len(topics) == 1:
        label = _sweep_label(topics[0], classification)
    elif kinds == ["copy"]:
        added = sum(hunk.span.new_stop - hunk.span.new_start for shape in shapes for hunk in shape.hunks)
        what = "Copied lines" if 2 * added >= lines.total() else "Removed duplicates"
        label = first_fitting(f"{what} in {place}" for place in places(lines))
    elif name_place or (kinds == ["docs"] and len(lines) == 1):
        whats = [_nouns(chosen).capitalize() for chosen in (kinds, kinds[:1])]
        label = first_fitting(f"{what} in {place}" for what in whats for place in places(lines))
    else:
        label = first_fitting(_gathering_labels(topics, classification))

    said = ranked(_summaries(shapes))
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


def _summaries(shapes: Sequence[ShapeClass]) -> Counter[str]:
    lines: Counter[str] = Counter()
    for shape in shapes:
        if shape.summary:
            lines[shape.summary] += size_of(shape)
    return lines


def _gathering_labels(topics: Sequence[Topic], classification: Classification) -> Iterator[str]:
    decisions = [topic for topic in topics if topic.kind in ("sweep", "move")]
    lead = max(decisions, key=lambda topic: topic.lines, default=None)
    if lead and lead.lines >= LEADING_SHARE * lines_in(topics):
        if lead.kind == "move":
            words = first_fitting(_move_labels(lead.classes, classification))
        else:
            words = _sweep_label(lead, classification).removesuffix(_AND_THE_LIKE)
        if _NAMES_SOMETHING.search(words) or lead.kind == "move":
            yield f"{words}, and {_nouns(_kinds([topic for topic in topics if topic is not lead]))}"
            yield f"{words}, and more"
    if _kinds(topics) == ["sweep"]:
        yield f"{len(topics):,} small repeated edits"
    yield _nouns(_kinds(topics)).capitalize()
    for most in (3, 2, 1):
        yield f"{', '.join(_NOUNS[kind] for kind in _kinds(topics)[:most]).capitalize()} and more"


def _sweep_label(topic: Topic, classification: Classification) -> str:
    """Its own words if they fit and speak for it, else the names that most of its sites lose and gain."""
    summaries = _summaries(topic.classes)
    gists: Counter[str] = Counter()
    for summary, lines in summaries.items():
        gists[gist_of(summary)] += lines
    summary, gist, enough = ranked(summaries)[0], ranked(gists)[0], TYPICAL_SHARE * topic.lines
    if summaries[summary] >= enough and len(summary) <= LABEL_WIDTH:
        if _NAMES_SOMETHING.search(summary):
            return summary
        where = places(_by_path([topic.files], classification))
        return first_fitting([*(f"{summary} in {place}" for place in where), summary])
    wordings = [gist if gists[gist] >= enough else gist + _AND_THE_LIKE]
    if gists[gist] < enough or len(gist) > LABEL_WIDTH:
        swaps = _swaps(topic)
        swap = next(iter(ranked(swaps)), "")
        if swaps[swap] >= LEADING_SHARE * topic.lines:
            wordings.insert(0, swap if swaps[swap] >= enough else swap + _AND_THE_LIKE)
    return first_fitting([*wordings, shorten(gist, LABEL_WIDTH)], LONGEST_LABEL)


def _swaps(topic: Topic) -> Counter[str]:
    """Lines by "old → new", for each compound name that a site loses and each that the same site gains."""
    swaps: Counter[str] = Counter()
    for shape in topic.classes:
        site = shape.exemplar or shape.hunks[0]
        lost, gained = (
            [name for name in names if len(split_name(name)) > 1]
            for names in (site.used - site.uses, site.uses - site.used)
        )
        if len(lost) * len(gained) <= MOST_SWAPS:
            swaps.update({f"{old} → {new}": size_of(shape) for old in lost for new in gained})
    return swaps


def _move_labels(shapes: Sequence[ShapeClass], classification: Classification) -> Iterator[str]:
    hunks = [hunk for shape in shapes for hunk in shape.hunks]
    landings = [landing_of(hunk, classification) for hunk in hunks]
    where = places(_by_path([lines_by_file(landings)], classification))
    if not any(hunk.span.size for hunk in hunks):
        if len(hunks) == 1:
            file = classification.change.files[hunks[0].file]
            yield from _rename_labels(file.old.path, file.path)
            return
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


def _rename_labels(old: str, new: str) -> Iterator[str]:
    (_, old_name), (folder, new_name) = posixpath.split(old), posixpath.split(new)
    if old_name == new_name:
        yield from (f"Move {what} to {folder or '.'}/" for what in (old, old_name))
    else:
        yield from (f"Rename {old} to {new}", f"Rename {old_name} to {new_name}")
