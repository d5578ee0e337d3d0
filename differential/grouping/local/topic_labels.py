"""Words for a topic. A skim group is labelled by its largest."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import assert_never

from differential.grouping.local.labels import VERBS, package_labels
from differential.grouping.local.topics import Topic, landing_of, size_of
from differential.grouping.local.word_changes import TYPICAL_SHARE, common_changes
from differential.grouping.local.wording import (
    MOST_NAMES,
    leading,
    main_files,
    main_folder,
    placed,
    places,
    ranked,
    whole_files,
)
from differential.grouping.outline import Outliner
from differential.model.change import NEW
from differential.model.classification import Classification
from differential.model.edit import Rewrite, summary_of
from differential.model.kinds import Verb
from differential.model.plan import ShapeClass
from differential.model.proof import Copy
from differential.text import lazy

_CHANGELOG = lazy(r"(^|/)(change(s|log)|news|rel(ease)?.?notes)([./]|$)", re.IGNORECASE)
# Dotted names and calls, whose arguments are names: `assertEquals(x, y) → assertThat(y).isEqualTo(x)`.
_CHAIN = r"\w[\w!]*(?:\((?:\w+(?:, \w+)*)?\))?"
_WHOLE_SWAP = lazy(rf"(?=.*[A-Za-z]{{3}})(?:{_CHAIN}(?:(?:\.|::|->){_CHAIN})*(?: → |\Z)){{2}}")
_BROAD = ("Short edits", "Lines of tests")  # Families whose summary says less than an example does.


def topic_labels(topic: Topic, classification: Classification, outliner: Outliner) -> Iterator[str]:
    """Best first."""
    files = classification.change.files
    lines = topic.files
    match topic.kind:
        case "sweep" | "list":
            yield from package_labels(lines, classification.packages)
            yield from _edit_labels(topic, classification, lines)
        case "move":
            yield from _move_labels(topic, classification, outliner)
        case "removal":
            outline = [entry for entry in outliner.outline(topic.classes) if entry.change == "removed"]
            is_files = all(files[file].status == "deleted" for file in topic.files) and len(outline) != 1
            names = [entry.short_name for entry in sorted(outline, key=lambda entry: -entry.lines)]
            yield from (f"Remove {some}" for some in leading([] if is_files else list(dict.fromkeys(names))))
            yield from whole_files("Remove", "from", lines) if is_files else ()
            yield from (f"Remove code from {some}" for some in main_files(lines))
        case "copy":
            copies = [
                hunk.evidence for shape in topic.classes for hunk in shape.hunks if isinstance(hunk.evidence, Copy)
            ]
            originals = Counter(copy.original.path for copy in copies if copy.lines.side == NEW)
            if 2 * originals.total() >= len(copies) > 0:
                yield from (f"Lines copied from {place}" for place in [*places(originals), *main_files(originals)])
            else:
                yield from placed("Remove duplicates", lines, "from")
        case "docs":
            yield from _docs_labels(topic, lines, outliner)
        case "format" | "imports" | "comments" | "snapshot":
            what = {"format": "Formatting", "snapshot": "Test snapshots"}.get(topic.kind, topic.kind.capitalize())
            yield from placed(what, lines)
        case _:
            assert_never(topic.kind)


def odd_labels(odd: Sequence[ShapeClass], lines: Counter[str], classification: Classification) -> Iterator[str]:
    """By the sweep that they differ from, or else by their place."""
    what = "Odd one out" if len(odd) == 1 else "Odd ones out"
    shared = set.intersection(*(set(shape.rewrites) for shape in odd))
    swept = (each for shape in classification.classes.values() if shape.kind == "sweep" for each in shape.rewrites)
    summaries = (summary_of([rewrite]) for rewrite in dict.fromkeys(swept) if rewrite in shared)
    yield from (f"{what} in {summary}" for summary in summaries if _WHOLE_SWAP.fullmatch(summary))
    yield from placed(what, lines)


def _edit_labels(topic: Topic, classification: Classification, lines: Counter[str]) -> Iterator[str]:
    files = classification.change.files
    names = {posixpath.basename(file) for file in topic.files}
    if len(names) == 1 < len(topic.files) and all(files[file].status == "added" for file in topic.files):
        yield f"Add {min(names)} to {len(topic.files):,} folders"
    sizes: Counter[tuple[Rewrite, ...]] = Counter()
    for shape in topic.classes:
        sizes[shape.rewrites] += size_of(shape)
    [(rewrites, size)] = sizes.most_common(1)
    if size >= TYPICAL_SHARE * topic.lines and _WHOLE_SWAP.fullmatch(summary := summary_of(rewrites, letters=True)):
        yield summary
    hunks = [hunk for shape in topic.classes for hunk in shape.hunks]
    for phrase in common_changes(hunks, classification.change):
        is_one_word = phrase.verb and " " not in phrase.what  # It says more with its place.
        yield from placed(str(phrase), lines) if is_one_word else [str(phrase)]
    family = max(topic.classes, key=size_of)
    summary = family.summary or ""
    what = "Small edits" if family.rewrites or summary.startswith(_BROAD) else summary.split(" in ")[0]
    if what != "Small edits":
        yield from placed(what, lines)
    examples = [phrase for phrase in common_changes(hunks, classification.change, share=0) if phrase.is_telling]
    yield from (f"Edits such as {phrase.as_example}" for phrase in examples[:MOST_NAMES])
    yield from placed("Small edits", lines)


def _move_labels(topic: Topic, classification: Classification, outliner: Outliner) -> Iterator[str]:
    hunks = [hunk for shape in topic.classes for hunk in shape.hunks]
    landings = [landing_of(hunk, classification) for hunk in hunks]
    landed = Counter(hunk.path for hunk in landings)
    where = places(landed) or [main_folder(landed) or "other folders"]
    if not any(hunk.span.size for hunk in hunks):
        yield from [topic.classes[0].summary or ""] * (len(topic.classes) == 1)
        yield from (f"Move {len(hunks):,} files to {place}" for place in where)
        return
    if all(hunk.id in hunk.moved_with for hunk in hunks):
        yield from (f"Indentation in {place}" for place in where)
        return
    sizes: Counter[str] = Counter()
    for hunk in hunks:
        sizes.update(dict.fromkeys((hunk.defines or hunk.removes)[:1], hunk.span.size))
    moved = [entry.short_name for entry in outliner.outline(topic.classes) if entry.change == "moved"]
    way = "within" if all(hunk.path == landing.path for hunk, landing in zip(hunks, landings, strict=True)) else "to"
    whats = leading(moved or ranked(sizes), 2)
    yield from (f"Move {what} {way} {place}" for what in whats for place in where)
    what = "text" if all(hunk.prose for hunk in hunks) else "code"
    if way == "to" and (sources := Counter(hunk.path for hunk in hunks if not hunk.span.on(NEW))):
        yield from (
            f"Move {what} from {source} to {where[-1]}" for source in main_files(sources) if source != where[-1]
        )
    yield from (f"Move {what} {way} {place}" for place in where)


def _docs_labels(topic: Topic, lines: Counter[str], outliner: Outliner) -> Iterator[str]:
    if all(map(_CHANGELOG.search, lines)):
        yield "Update the changelog"
    outline = [entry for entry in outliner.outline(topic.classes) if not _CHANGELOG.search(entry.path)]
    if outline and outline[0].kind == "heading" and 2 * outline[0].lines > sum(entry.lines for entry in outline):
        yield from (f"{what}: {outline[0].name}" for what in (posixpath.basename(outline[0].path), "Docs"))
    weights: Counter[Verb] = Counter()
    for entry in outline:
        weights[entry.change if entry.kind == "file" else "changed"] += entry.lines
    verb = next((VERBS[verb] for verb, size in weights.most_common(1) if verb != "changed"), "Update")
    yield from (f"{verb} {names}" for names in main_files(lines))
