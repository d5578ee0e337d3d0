"""The rows of `show`, and the few that only a full screen has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from differential.model.comment import Comment, Side
from differential.model.plan import Group, Hunk
from differential.review.comments import Place
from differential.views import rows
from differential.views.rows import Line, Note

Target = Place | Hunk | Group | Comment | Literal["notices", "withdrawn"]


class Words(NamedTuple):
    """Text that wraps between a lead and a tail. None of it is escaped yet, and styles are SGR codes."""

    text: str = ""
    style: str = ""
    lead: str = ""
    lead_style: str = ""
    tail: str = ""
    tail_style: str = ""
    rule: str = ""  # Fills the room before the tail.
    most: int = 0  # Screen lines, past which it is cut. Zero is no limit.
    target: Target | None = None  # Where it leads.


class Title(NamedTuple):
    """A block's heading. It is one screen line, so that it can stay at the top while the block scrolls."""

    heading: rows.Heading
    about: str
    is_seen: bool
    is_closed: bool


class Pair(NamedTuple):
    """Side by side."""

    old: Line | None
    new: Line | None


class Painted(NamedTuple):
    """A line that another view has drawn, with its escape codes."""

    text: str


Row = rows.Row | Words | Title | Pair | Painted

BLANK = Words()
LONGEST_ROW = 2_000  # Characters, which is about a screen.


def is_blank(row: Row) -> bool:
    return row is BLANK


def lines_of(row: Row) -> list[Line]:
    return [row] if isinstance(row, Line) else [line for line in row if line] if isinstance(row, Pair) else []


def line_on(row: Row, side: Side) -> Line | None:
    """Of a pair with one line, that one."""
    lines = lines_of(row)
    return lines[-(side == "head")] if lines else None


def number_on(line: Line, side: Side) -> int | None:
    """In the block's own file. A line of an original has none."""
    return None if line.original else line.new if side == "head" else line.old


def comment_of(row: Row) -> Comment | None:
    about = row.comment if isinstance(row, Note) else row.target if isinstance(row, Words) else None
    return about if isinstance(about, Comment) else None


def text_of(row: Row) -> str:
    if lines := lines_of(row):
        return "\n".join("".join(segment.text for segment in line.segments) for line in lines)
    if isinstance(row, Title):
        return f"{row.heading.hunks[0].path} {row.heading.scope}"
    return row.text if isinstance(row, Words | Note) else ""


def identity(row: Row) -> set[object]:
    """Two rows that share any of this are the same one, drawn in another way."""
    if isinstance(row, Note) and row.comment:
        return {row.comment.id}
    return {(line.old, line.new, line.original) for line in lines_of(row)} or {(type(row), text_of(row))}


def in_pieces(whole: Iterable[Row]) -> Iterator[Row]:
    """A row is painted whole, so a line of minified code becomes several, each with the line's number."""
    for row in whole:
        if not isinstance(row, Line) or sum(len(segment.text) for segment in row.segments) <= LONGEST_ROW:
            yield row
            continue
        pieces, at = defaultdict(list), 0
        for segment in row.segments:
            for start in range(0, len(segment.text), LONGEST_ROW):
                text = segment.text[start : start + LONGEST_ROW]
                pieces[at // LONGEST_ROW].append(segment._replace(text=text))
                at += len(text)
        yield from (row._replace(segments=each, opens=row.opens and not number) for number, each in pieces.items())


def side_by_side(unified: Iterable[Row]) -> list[Row]:
    """Added lines stand opposite the removed ones that they follow."""
    drawn: list[Row] = []
    waiting: list[tuple[int, Line]] = []  # Removed lines with nothing opposite them yet.
    previous = " "
    for row in unified:
        if not isinstance(row, Line):
            if isinstance(row, Note) and row.kind in ("caption", "elided"):
                waiting = []
            drawn.append(row)
            continue
        if row.sign not in "+-" or (row.opens and previous == "+"):
            waiting = []
        if row.sign == "-":
            waiting.append((len(drawn), row))
            drawn.append(Pair(row, None))
        elif waiting:
            at, old = waiting.pop(0)
            drawn[at] = Pair(old, row)
        else:
            drawn.append(Pair(row if row.old else None, row))
        previous = row.sign
    return drawn
