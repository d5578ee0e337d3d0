"""A block's lines, with their syntax, their changed words and their notices."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from differential.change import Texts
from differential.plan import Hunk
from differential.render.captions import about_notice
from differential.render.index import Index
from differential.render.layout import Block, Elided, Piece, Unchanged
from differential.render.syntax import Colourer, Run, Syntax
from differential.render.words import Marks, changed_words
from differential.text import printable

Sign = Literal[" ", "-", "+"]


class Segment(NamedTuple):
    text: str  # Printable. With the syntax "hidden", it is the escape for something that is not.
    syntax: Syntax
    changed: bool


class Line(NamedTuple):
    sign: Sign
    old: int | None  # One-based.
    new: int | None
    segments: list[Segment]
    unended: bool  # A changed last line with no newline.
    notices: list[str]


class Stretch(NamedTuple):
    """The lines of one hunk, or unchanged lines."""

    piece: Piece | None
    lines: list[Line]


class _Side:
    def __init__(self, path: str, data: bytes, hide_returns: bool) -> None:
        text = data.decode("utf-8", "surrogateescape")
        self.lines = (text.replace("\r\n", "\n") if hide_returns else text).split("\n")
        self.unended = len(self.lines) if self.lines[-1] else None
        if not self.lines[-1]:
            self.lines.pop()
        self._path = path

    @cached_property
    def colourer(self) -> Colourer:
        return Colourer(self._path, self.lines)


class Lines:
    def __init__(self, index: Index, texts: Texts) -> None:
        self._index = index
        self._texts = texts
        self._sides: dict[str, tuple[_Side, _Side]] = {}

    def of(self, block: Block, *, syntax: bool = True) -> list[Stretch | Elided]:
        drawn: list[Stretch | Elided] = []
        for elided, run in groupby(block.parts, lambda part: isinstance(part, Elided)):
            parts = list(run)
            if elided:
                drawn += [part for part in parts if isinstance(part, Elided)]
            else:
                drawn += self._stretches(block.path, [part for part in parts if not isinstance(part, Elided)], syntax)
        return drawn

    def _stretches(self, path: str, parts: list[Piece | Unchanged], syntax: bool) -> list[Stretch]:
        """Of parts that follow each other with no gap, so that each side is lexed once."""
        old, new = self._sides_of(path)
        hunks = [part.hunk for part in parts if isinstance(part, Piece)]
        new_ranges = [_new_range(part, len(new.lines)) for part in parts]
        old_ranges = [range(*hunk.span[:2]) for hunk in hunks]
        old_runs, new_runs = (_runs(old, old_ranges), _runs(new, new_ranges)) if syntax else ({}, {})
        old_marks, new_marks = _marks(hunks, old, new)

        def line(sign: Sign, at: int, old_at: int | None = None) -> Line:
            side, runs, marks = (old, old_runs, old_marks) if sign == "-" else (new, new_runs, new_marks)
            segments = _segments(side.lines[at], runs.get(at, ()), marks.get(at, ()))
            found = self._index.notices_at.get((path, at + 1), ()) if sign != "-" else ()
            notices = [about_notice(notice, (path, at + 1)) for notice in found]
            before, after = (at + 1, None) if sign == "-" else (None if old_at is None else old_at + 1, at + 1)
            return Line(sign, before, after, segments, sign != " " and side.unended == at + 1, notices)

        stretches = []
        for part, added in zip(parts, new_ranges, strict=True):
            if isinstance(part, Unchanged):
                shift = part.old_start - part.new_start
                lines = [line(" ", at, at + shift) for at in added]
                stretches.append(Stretch(None, lines))
            else:
                lines = [line("-", at) for at in range(*part.hunk.span[:2])]
                stretches.append(Stretch(part, lines + [line("+", at) for at in added]))
        return stretches

    def _sides_of(self, path: str) -> tuple[_Side, _Side]:
        if path not in self._sides:
            old, new = self._texts[path]
            # A return at the end of every line is not news. Anywhere else it is drawn.
            uniform = all(data.count(b"\r\n") == data.count(b"\n") for data in (old, new))
            self._sides[path] = _Side(path, old, uniform), _Side(path, new, uniform)
        return self._sides[path]


def _new_range(part: Piece | Unchanged, length: int) -> range:
    if isinstance(part, Piece):
        return range(*part.hunk.span[2:])
    return range(part.new_start, min(part.new_start + part.length, length))


def _runs(side: _Side, ranges: list[range]) -> Mapping[int, list[Run]]:
    if not (filled := [lines for lines in ranges if lines]):
        return {}
    return side.colourer.runs(range(filled[0].start, filled[-1].stop))


def _marks(hunks: list[Hunk], old: _Side, new: _Side) -> tuple[dict[int, list[tuple[int, int]]], ...]:
    """By line, for each side. A removal that an addition follows at once is one replacement to a reader."""
    spans = [hunk.span for hunk in hunks if hunk.old_count and hunk.new_count]
    for first, second in pairwise(hunks):
        touching = first.span.new_stop == second.span.new_start
        if touching and not (first.new_count or second.old_count or first.moved_with or second.moved_with):
            spans.append(first.span._replace(new_stop=second.span.new_stop))
    removed: dict[int, list[tuple[int, int]]] = {}
    added: dict[int, list[tuple[int, int]]] = {}
    for span in spans:
        marks: tuple[Marks, Marks] = changed_words(
            old.lines[span.old_start : span.old_stop], new.lines[span.new_start : span.new_stop]
        )
        removed.update(enumerate(marks[0], span.old_start))
        added.update(enumerate(marks[1], span.new_start))
    return removed, added


def _segments(text: str, runs: Sequence[Run], marks: Sequence[tuple[int, int]]) -> list[Segment]:
    """The text always comes from the file: a lexer only says where to cut it."""
    edges = {edge for mark in marks for edge in mark}
    stops = sorted(stop for stop in {*edges, *(stop for stop, _ in runs), len(text)} if 0 < stop <= len(text))
    segments = []
    start = run = mark = 0
    for stop in stops:
        while run < len(runs) and runs[run][0] <= start:
            run += 1
        while mark < len(marks) and marks[mark][1] <= start:
            mark += 1
        changed = mark < len(marks) and marks[mark][0] <= start
        segments.append(Segment(text[start:stop], runs[run][1] if run < len(runs) else "", changed))
        start = stop
    if printable(text) == text:
        return segments
    return [
        Segment("".join(map(_escape, characters)), "hidden" if hidden else segment.syntax, segment.changed)
        for segment in segments
        for hidden, characters in groupby(segment.text, lambda character: printable(character) != character)
    ]


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # A byte that is not UTF-8.
        return f"\\x{ord(character) - 0xDC00:02x}"
    return printable(character)
