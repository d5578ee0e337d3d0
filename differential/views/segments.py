"""A file's lines, cut into segments by their syntax and their changed words."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from differential.model.change import NEW, OLD
from differential.model.plan import Hunk
from differential.text import legible, printable
from differential.views.syntax import Colourer, Run, Syntax
from differential.views.words import Marks, changed_words


class Segment(NamedTuple):
    text: str  # Printable. With the syntax "hidden", it is the escape for something that is not.
    syntax: Syntax
    changed: bool


Segments = dict[int, list[Segment]]  # By zero-based line.


class _Text:
    def __init__(self, path: str, data: bytes, shown: bytes, hide_returns: bool) -> None:
        text = shown.decode("utf-8", "surrogateescape")
        self.lines = (text.replace("\r\n", "\n") if hide_returns else text).split("\n")
        self.unended = len(self.lines) if self.lines[-1] else None
        if data[-1:] in (b"", b"\n") and not self.lines[-1]:  # In UTF-16, half of the last LF can be a line to git.
            self.lines.pop()
        self._path, self._data, self._shown = path, data, shown
        self.hides_returns = hide_returns and b"\r\n" in shown

    @cached_property
    def with_returns(self) -> "_Text":
        return _Text(self._path, self._data, self._shown, hide_returns=False)

    @cached_property
    def colourer(self) -> Colourer:
        return Colourer(self._path, self.lines)

    def segments(self, ranges: Sequence[range], marks: Mapping[int, list[tuple[int, int]]], syntax: bool) -> Segments:
        filled = [lines for lines in ranges if lines]
        runs = self.colourer.runs(range(filled[0].start, filled[-1].stop)) if syntax and filled else {}
        return {at: _segments(self.lines[at], runs.get(at, ()), marks.get(at, ())) for lines in filled for at in lines}


class StyledFile:
    def __init__(self, path: str, old: bytes, new: bytes) -> None:
        sides = [(data, legible(data)) for data in (old, new)]
        marks = [data[:2] * (shown != data) for data, shown in sides]
        if old and new and marks[OLD] != marks[NEW]:  # The encoding changes, and nothing else would show it.
            sides = [(data, mark + shown) for mark, (data, shown) in zip(marks, sides, strict=True)]
        # A return at the end of every line is not news. Anywhere else it is drawn.
        uniform = all(shown.count(b"\r\n") == shown.count(b"\n") for _, shown in sides)
        self.old, self.new = (_Text(path, data, shown, uniform) for data, shown in sides)

    def segments(
        self, hunks: list[Hunk], ranges: Sequence[tuple[range, range]], syntax: bool
    ) -> tuple[Segments, Segments]:
        """Of these old and new lines, with the words that `hunks` change."""
        old_marks, new_marks = _marks(hunks, self.old, self.new)
        olds, news = ([pair[side] for pair in ranges] for side in (OLD, NEW))
        return self.old.segments(olds, old_marks, syntax), self.new.segments(news, new_marks, syntax)

    def against(self, original: "StyledFile", theirs: range, own: range, syntax: bool) -> tuple[Segments, Segments]:
        """Of an original's lines, and of the new lines that stand in their place."""
        old, new = original.old, self.new
        if old.hides_returns != new.hides_returns:  # One of the two ends its lines otherwise.
            old, new = old.with_returns, new.with_returns
        marks = changed_words(old.lines[theirs.start : theirs.stop], new.lines[own.start : own.stop])
        return (
            old.segments([theirs], dict(enumerate(marks[OLD], theirs.start)), syntax),
            new.segments([own], dict(enumerate(marks[NEW], own.start)), syntax),
        )


def plain_segments(text: str) -> list[Segment]:
    """Of a line whose file is not at hand."""
    return _segments(text, (), ())


def _marks(hunks: list[Hunk], old: _Text, new: _Text) -> tuple[dict[int, list[tuple[int, int]]], ...]:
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
