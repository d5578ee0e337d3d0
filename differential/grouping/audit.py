"""The audit: a reply is a proposal. Only the classes that it validly places, and the lines that it quotes, are kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from differential.credentials import MASK
from differential.grouping.gate import gate
from differential.model.change import NEW, OLD
from differential.model.classification import Classification, Grouping
from differential.model.plan import Annotation, Group, Hunk, ShapeClass
from differential.similarity.hashing import canonical_hash
from differential.text import decode, legible, printable

MOST_ANNOTATIONS = 3  # For each group. People look where a tool points, and stop looking elsewhere.
SHORTEST_QUOTE = 3  # Unless it is the whole line. Less would be found on any line.
FURTHEST = 60  # Lines from an unchanged line that is quoted to the changed one that takes its annotation.

_ROW_START = re.compile(r"^\d* ?[+-] ?|^\d+ ")  # What a request puts before a line.

Line = tuple[int, int]  # A side, and a number from 1.


class Audited(NamedTuple):
    groups: list[Group]  # With the plan's ids, each at most once.
    missing: list[str]
    duplicated: list[str]
    hallucinated: list[str]  # As the backend wrote them.


class ProposedAnnotation(NamedTuple):
    path: str
    line: int
    quote: str
    text: str


class PinnedAnnotation(NamedTuple):
    """As it is stored: with no line number, so that it outlasts edits to other lines."""

    path: str
    pin: str
    text: str


def audit(proposed: Sequence[Group], ids: Mapping[str, str]) -> Audited:
    """`ids` leads from the ids of the request to those of the plan."""
    placed: set[str] = set()
    groups, duplicated, hallucinated = [], [], []
    for group in proposed:
        kept = []
        for written in group.class_ids:
            class_id = ids.get(written.upper())
            if class_id is None:
                hallucinated.append(written)
            elif class_id in placed:
                duplicated.append(class_id)
            else:
                placed.add(class_id)
                kept.append(class_id)
        if kept:
            groups.append(replace(group, class_ids=tuple(kept)))
    return Audited(groups, [name for name in ids.values() if name not in placed], duplicated, hallucinated)


def backfill(class_ids: Sequence[str]) -> list[Group]:
    if not class_ids:
        return []
    description = "Classes that the backend left out of every group."
    return [Group("Carried by no group", description, "Nothing has rated them.", "close", tuple(class_ids), True)]


def coverage(offered: Sequence[ShapeClass], missing: Iterable[str]) -> float:
    hunks = {shape.id: len(shape.hunks) for shape in offered}
    total = sum(hunks.values())
    return (total - sum(hunks[name] for name in missing)) / total if total else 1.0


def line_of(annotation: Annotation) -> Line:
    return (OLD, annotation.old_line) if annotation.old_line else (NEW, annotation.line)


class AnnotationAudit:
    """Puts one source's annotations on the changed lines that they quote."""

    def __init__(self, classification: Classification, source: str) -> None:
        self._classification, self._source = classification, source
        self._files = classification.change.files
        self._paths = {_squeezed(file.old.path): path for path, file in self._files.items()}
        self._paths |= {written(path): path for written in (_squeezed, printable) for path in self._files}
        self._hunks: dict[str, list[Hunk]] = defaultdict(list)
        for hunk in classification.hunks:
            self._hunks[hunk.path].append(hunk)
        self._text, self._changed, self._pins = cache(self._read), cache(self._find_changed), cache(self._make_pins)

    def placed(self, proposed: ProposedAnnotation) -> Annotation | str:
        """Or else why it is dropped. A request numbers a removed line as the base does."""
        written, number, quote, text = proposed
        plain = re.sub(r"^[.ab]/", "", _squeezed(written).replace("\\", "/"))
        path = self._paths.get(written) or self._paths.get(plain)
        if not text:
            return "it has no text, or only approves"
        if not path:
            return "its file is not in the change"
        changed = self._changed(path)
        for line in ((NEW, number), (OLD, number)):
            if line in changed and self._is_quoted(path, line, quote):
                return self._annotation(path, line, text)
        if not self._is_quoted(path, (NEW, number), quote):
            return "its quote is not at its line"
        # Views draw only hunks, so the nearest one takes it.
        nearest = self._nearest_changed(path, number)
        if nearest is None:
            return "it is far from any changed line"
        return self._annotation(path, nearest, f"Nearby, at `{_squeezed(quote)[:80]}`: {text}")

    def pinned(self, annotation: Annotation) -> PinnedAnnotation:
        return PinnedAnnotation(annotation.path, self._pins(annotation.path)[line_of(annotation)], annotation.text)

    def unpinned(self, stored: PinnedAnnotation) -> Annotation | None:
        """None if its line is no longer in the change."""
        line = next((line for line, pin in self._pins(stored.path).items() if pin == stored.pin), None)
        return line and self._annotation(stored.path, line, stored.text)

    def added_to(self, grouping: Grouping, annotations: Iterable[Annotation], dropped: int) -> Grouping:
        """The first few for each group. `dropped` counts those that were dropped before."""
        classes, groups = self._classification.classes, gate(grouping.groups, self._classification)
        group_of = {
            hunk.id: at for at, group in enumerate(groups) for name in group.class_ids for hunk in classes[name].hunks
        }
        kept, counts = [], Counter[int | None]()
        for annotation in dict.fromkeys(annotations):
            group = group_of.get(self._changed(annotation.path)[line_of(annotation)].id)
            counts[group] += 1
            if counts[group] <= MOST_ANNOTATIONS:
                kept.append(annotation)
        return replace(grouping, annotations=tuple(kept), dropped_annotations=dropped + counts.total() - len(kept))

    def _annotation(self, path: str, line: Line, text: str) -> Annotation:
        side, number = line
        if side == NEW:
            return Annotation(self._source, "warning", path, number, number, text)
        following = max(min(self._changed(path)[line].span.new_start + 1, len(self._files[path].new.lines)), 1)
        return Annotation(self._source, "warning", path, following, following, text, old_line=number)

    def _is_quoted(self, path: str, line: Line, quote: str) -> bool:
        side, number = line
        rows = [_squeezed(row) for row in quote.strip().split("\n")]
        lines = self._text(path, side)[number - 1 : number - 1 + len(rows)] if number > 0 else []
        if len(lines) < len(rows) or not rows[0]:
            return False
        texts = (_squeezed(decode(each)) for each in lines)
        return all(
            _is_in(row, text) or _is_in(_ROW_START.sub("", row), text) for row, text in zip(rows, texts, strict=True)
        )

    def _nearest_changed(self, path: str, number: int) -> Line | None:
        distances = {}
        for hunk in self._hunks[path]:
            old, new = hunk.span.on(OLD), hunk.span.on(NEW)
            at = min(max(number, new.start + 1), new.stop)
            if old or new:
                distances[(NEW, at) if new else (OLD, old.start + 1)] = abs(at - number)
        return min((line for line in distances if distances[line] <= FURTHEST), key=distances.__getitem__, default=None)

    def _read(self, path: str, side: int) -> list[bytes]:
        file = self._files[path]
        return legible((file.old, file.new)[side].data).split(b"\n")  # In UTF-16, the last may be left empty.

    def _find_changed(self, path: str) -> dict[Line, Hunk]:
        return {(side, at + 1): hunk for hunk in self._hunks[path] for side in (OLD, NEW) for at in hunk.span.on(side)}

    def _make_pins(self, path: str) -> dict[Line, str]:
        """A line is known by its text and its scope, and by its position among those that share both."""
        alike: dict[tuple[int, str | None, bytes], list[Line]] = defaultdict(list)
        for (side, number), hunk in self._changed(path).items():
            alike[side, hunk.scope, self._text(path, side)[number - 1].strip()].append((side, number))
        return {
            line: canonical_hash((key, at, len(lines))) for key, lines in alike.items() for at, line in enumerate(lines)
        }


def _squeezed(text: str) -> str:
    return " ".join(printable(normalize("NFC", text.strip())).split())


def _is_in(quote: str, line: str) -> bool:
    """A request may have masked some of the line, or cut it short."""
    pieces, position = quote.removesuffix("…").split(MASK), 0
    for piece in pieces:
        position = line.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return quote == line or sum(map(len, pieces)) >= SHORTEST_QUOTE
