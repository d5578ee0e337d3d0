"""A block as rows of styled segments. Every view of the diff draws these, and decides only how they look.

Each row knows its hunk and each line its numbers, so a view can mark, search or jump from any of them.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from differential.model.change import Texts
from differential.model.plan import Hunk
from differential.render import captions
from differential.render.index import Index, first_line
from differential.render.layout import Block, Elided, Placed, Unchanged
from differential.render.links import Links
from differential.render.overview import without_lines
from differential.render.segments import Segment, StyledFile

Sign = Literal[" ", "-", "+"]
NoteKind = Literal["caption", "elided", "unended", "notice", "lineless"]


class Heading(NamedTuple):
    hunk: Hunk
    line: int | None
    scope: str
    url: str | None


class Line(NamedTuple):
    sign: Sign
    old: int | None  # One-based.
    new: int | None
    segments: list[Segment]
    hunk: Hunk | None = None  # None for an unchanged line.
    aside: bool = False  # Its hunk is here only as context.
    opens: bool = False  # It is the first line of its hunk.


class Note(NamedTuple):
    """Words among the lines. They are not escaped yet."""

    kind: NoteKind
    text: str
    other: Hunk | None = None  # A hunk that a view can link to.


Row = Heading | Line | Note


class Rows:
    def __init__(self, index: Index, texts: Texts) -> None:
        self._index, self._texts, self._links = index, texts, Links(index)
        self._files: dict[str, StyledFile] = {}

    def of(self, block: Block, *, syntax: bool = True) -> list[Row]:
        first = block.hunks[0]
        rows: list[Row] = [Heading(first, first_line(first), captions.scope_of(block), self._links.to_hunk(first))]
        if not block.parts:
            return [*rows, Note("lineless", without_lines(first), first)]
        for _, run in groupby(block.parts, lambda part: isinstance(part, Elided)):
            parts = list(run)
            rows += (
                Note("elided", *captions.about_elided(p.hunks, self._index)) for p in parts if isinstance(p, Elided)
            )
            rows += self._adjoining(block.path, [part for part in parts if not isinstance(part, Elided)], syntax)
        return rows

    def _adjoining(self, path: str, parts: list[Placed | Unchanged], syntax: bool) -> Iterator[Row]:
        """Parts that follow each other with no gap, so that each side is coloured in one pass."""
        if path not in self._files:
            self._files[path] = StyledFile(path, *self._texts[path])
        file = self._files[path]
        hunks = [part.hunk for part in parts if isinstance(part, Placed)]
        new_ranges = [_new_range(part, len(file.new.lines)) for part in parts]
        old, new = file.segments(hunks, new_ranges, syntax)
        for part, added in zip(parts, new_ranges, strict=True):
            if isinstance(part, Unchanged):
                shift = part.old_start - part.new_start
                lines = [Line(" ", at + shift + 1, at + 1, new[at]) for at in added]
            else:
                lines = [Line("-", at + 1, None, old[at], *part) for at in range(*part.hunk.span[:2])]
                lines += [Line("+", None, at + 1, new[at], *part) for at in added]
                lines[0] = lines[0]._replace(opens=True)
                if not part.aside:
                    yield from (Note("caption", *caption) for caption in captions.about_hunk(part.hunk, self._index))
            for line in lines:
                yield line
                yield from self._notes_under(path, line, file)

    def _notes_under(self, path: str, line: Line, file: StyledFile) -> Iterator[Note]:
        if line.hunk and (line.new or line.old) == (file.new if line.new else file.old).unended:
            yield Note("unended", "no newline at the end of the file")
        if line.new:
            for notice in self._index.notices_at.get((path, line.new), ()):
                yield Note("notice", captions.about_notice(notice, (path, line.new)))


def _new_range(part: Placed | Unchanged, length: int) -> range:
    if isinstance(part, Placed):
        return range(*part.hunk.span[2:])
    return range(part.new_start, min(part.new_start + part.length, length))
