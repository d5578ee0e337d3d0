"""The local grouper's skim groups. A large topic stands alone under its own label, and the rest are gathered."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from differential.classes import Classification, Group, Hunk, ShapeClass
from differential.grouping.clusters import divide, group_budget
from differential.grouping.topics import RENAME_LINES, Kind, Topic, landing_of, size_of, topics_of
from differential.grouping.wording import LABEL_WIDTH, NAMED, file_names, first_fitting, listed, places, ranked
from differential.text import count, shorten

# A topic stands alone with this share of the change, or with so many lines that it is a subject in any change.
STANDING_SHARE, STANDING_LINES = 0.05, 300
SMALLEST_TOPIC = 6  # Lines: three sites of a rename.
SKIMMED_LINE = 0.05  # What a line here costs beside one that is read closely.
LARGEST_GATHERING = 5_000  # Lines. More docs or small repeats than this are divided by folder.
TYPICAL_SHARE = 0.6  # A summary, or a name, speaks for its whole topic if it covers this much.

_NOUNS: dict[Kind, str] = {
    "docs": "docs",
    "comments": "comments",
    "snapshot": "test snapshots",
    "sweep": "small repeats",
    "move": "moves",
    "copy": "copies",
    "format": "formatting",
}
_REASONS: dict[Kind, str] = {
    "docs": "Prose does not run, so it can be read quickly. None of it is skipped for being prose.",
    "comments": "Prose does not run, so it can be read quickly. None of it is skipped for being prose.",
    "snapshot": "Snapshots record what the code now does, and each new one is read.",
    "sweep": "Each edit that is skipped repeats one that is read.",
    "move": "Moved lines stand in the same order at the other end.",
    "copy": "Each copy is, line for line, a run that is read.",
    "format": "Formatting leaves the syntax and the values of literals unchanged.",
}
_PROSE: tuple[Kind, ...] = ("docs", "comments")


def skim_groups(by_kind: Mapping[Kind, Sequence[ShapeClass]], classification: Classification) -> list[Group]:
    topics = [topic for kind, shapes in by_kind.items() for topic in topics_of(kind, shapes, classification)]
    topics.sort(key=lambda topic: -topic.lines)
    whole = sum(hunk.span.size for hunk in classification.hunks if hunk.why != "generated")
    enough = max(SMALLEST_TOPIC, min(STANDING_LINES, STANDING_SHARE * whole))
    most = group_budget(SKIMMED_LINE * _lines(topics))

    prose = [topic for topic in topics if topic.kind in _PROSE]
    others = [topic for topic in topics if topic.kind not in _PROSE]
    alone = sum(topic.lines >= enough for topic in others[: most - 1])
    gatherings = [[topic] for topic in others[:alone]]
    small: list[Topic] = []
    by_size = sorted(([t for t in others[alone:] if t.kind == kind] for kind in _NOUNS), key=_lines, reverse=True)
    for rest in by_size:
        if _lines(rest) >= enough and len(gatherings) < most:
            gatherings.append(rest)
        else:
            small += rest
    gatherings += [small, prose] if _lines(prose) >= enough or len(small) == 1 == len(others) else [small + prose]
    return [
        _group(piece, len(pieces) > 1, classification)
        for found in filter(None, gatherings)
        for pieces in [_divided(found, most, classification)]
        for piece in pieces
    ]


def _lines(topics: Sequence[Topic]) -> int:
    return sum(topic.lines for topic in topics)


def _divided(topics: list[Topic], most: int, classification: Classification) -> list[list[Topic]]:
    """One sweep or move is one decision however large. Anything else that is huge is divided by folder."""
    if _lines(topics) <= LARGEST_GATHERING or (len(topics) == 1 and topics[0].kind in ("sweep", "move", "format")):
        return [topics]
    by_file: dict[int, list[Topic]] = defaultdict(list)
    for topic in topics:
        whole = topic.kind in ("sweep", "move", "format")
        for piece in [topic] if whole else [Topic(topic.kind, [shape], size_of(shape)) for shape in topic.classes]:
            by_file[piece.classes[0].hunks[0].file].append(piece)
    files = sorted(by_file)
    paths = [classification.change.files[file].path for file in files]
    runs = divide(paths, [_lines(by_file[file]) for file in files], max(LARGEST_GATHERING, _lines(topics) // 3), most // 3)
    return [[piece for at in run for piece in by_file[files[at]]] for run in runs]


def _group(topics: Sequence[Topic], with_place: bool, classification: Classification) -> Group:
    shapes = [shape for topic in topics for shape in topic.classes]
    hunks = [hunk for shape in shapes for hunk in shape.hunks]
    present = {topic.kind for topic in topics}
    kinds = [kind for kind in _NOUNS if kind in present]
    lines = _lines_by_path(hunks, classification)
    summaries: Counter[str] = Counter()
    for shape in shapes:
        if shape.summary:
            summaries[shape.summary] += size_of(shape)

    what = listed([_NOUNS[kind] for kind in kinds]).capitalize()
    if kinds == ["move"]:
        labels = list(_move_labels(hunks, ranked(summaries), classification))
    elif kinds == ["sweep"] and len(topics) == 1:
        labels = list(_sweep_labels(shapes, summaries, lines))
    elif kinds == ["copy"]:
        added = sum(hunk.span.new_stop - hunk.span.new_start for hunk in hunks)
        what = "Copied lines" if 2 * added >= lines.total() else "Duplicate lines removed"
        labels = [*(f"{what} in {place}" for place in places(lines)), what]
    elif with_place or (kinds == ["docs"] and len(lines) == 1):
        labels = [f"{words} in {place}" for words in (what, what.split()[0].rstrip(",")) for place in places(lines)]
    elif kinds == ["sweep"]:
        rest = count(len(topics) - 1, "other repeat")
        labels = [f"{topics[0].classes[0].summary} and {rest}", f"{len(topics):,} small repeated edits"]
    else:
        labels = [what, "Docs and other small edits" if "docs" in kinds else "Comments and other small edits"]
        labels = labels if present.intersection(_PROSE) else [what]

    said = ranked(summaries)
    edits = "; ".join(said[:NAMED]) + (f"; and {len(said) - NAMED:,} more. " if len(said) > NAMED else ". ")
    return Group(
        first_fitting(labels),
        f"{edits if said else ''}In {listed(file_names(lines))}.",
        " ".join(dict.fromkeys(_REASONS[kind] for kind in kinds)),
        "skim",
        tuple(shape.id for shape in shapes),
    )


def _lines_by_path(hunks: Sequence[Hunk], classification: Classification) -> Counter[str]:
    lines: Counter[str] = Counter()
    for hunk in hunks:
        lines[classification.change.files[hunk.file].path] += hunk.span.size or RENAME_LINES
    return lines


def _sweep_labels(shapes: Sequence[ShapeClass], summaries: Counter[str], lines: Counter[str]) -> Iterator[str]:
    """Its own words if they fit and speak for all of it, else the names that most of its sites lose and gain."""
    summary, enough = ranked(summaries)[0], TYPICAL_SHARE * summaries.total()
    if summaries[summary] >= enough:
        if "→" not in summary:
            yield from (f"{summary} in {place}" for place in places(lines) if place.endswith("/") or len(lines) == 1)
        yield summary
    gained: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for shape in shapes:
        site = shape.exemplar or shape.hunks[0]
        gained.update(dict.fromkeys(site.uses - site.used, size_of(shape)))
        lost.update(dict.fromkeys(site.used - site.uses, size_of(shape)))
    old, new = (
        max((name for name in sorted(names) if names[name] >= enough), key=lambda name: (names[name], len(name)), default="")
        for names in (lost, gained)
    )
    if old and new:
        yield f"{old} → {new}"
    if summaries[summary] < enough:
        yield f"{summary}, and the like"
    if old or new:
        yield f"Use {new}" if new else f"Stop using {old}"
    yield shorten(summary, LABEL_WIDTH)


def _move_labels(hunks: Sequence[Hunk], summaries: Sequence[str], classification: Classification) -> Iterator[str]:
    files = classification.change.files
    landings = [landing_of(hunk, classification) for hunk in hunks]
    where = places(_lines_by_path(landings, classification))
    if not any(hunk.span.size for hunk in hunks):
        if len(hunks) == 1:
            old, new = files[hunks[0].file].old.path, files[hunks[0].file].path
            yield f"Rename {old} to {new}"
            same_name = posixpath.basename(old) == posixpath.basename(new)
            verb, goal = ("Move", posixpath.dirname(new) + "/") if same_name else ("Rename", posixpath.basename(new))
            yield f"{verb} {posixpath.basename(old)} to {goal if goal != '/' else './'}"
            return
        if len(summaries) == 1:
            yield summaries[0]
        yield from (f"Move {count(len(hunks), 'file')} to {place}" for place in where)
        return
    sizes: Counter[str] = Counter()
    for hunk in hunks:
        if name := hunk.defines or hunk.removes:
            sizes[name[0]] += hunk.span.size
    names = ranked(sizes)
    way = "within" if all(hunk.file == landing.file for hunk, landing in zip(hunks, landings, strict=True)) else "to"
    whats = [listed(names, 2), listed(names, 1), count(len(names), "declaration")] if names else ["lines"]
    yield from (f"Move {what} {way} {place}" for what in whats for place in where)
