"""The rows of `show` and the few that only a full screen has, and each as cells for the screen."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from itertools import zip_longest
from typing import Literal, NamedTuple

from rich.color import Color
from rich.segment import Segment as RichSegment
from rich.style import Style as RichStyle

from differential.model.kinds import Side
from differential.model.plan import Annotation, File, Group, Hunk
from differential.model.review import Comment
from differential.review.comments import Place
from differential.views.drawer import Gutter, Theme
from differential.views.outline import TreeRow
from differential.views.overview import place
from differential.views.rows import CodeLine, NoteLine
from differential.views.styled import (
    BOLD,
    DIM,
    GREEN,
    MAGENTA,
    NARROWEST,
    PLAIN,
    Colour,
    Pen,
    Segment,
    Style,
    StyledLine,
    cut,
    width_of,
    wrap,
)

Target = Place | Hunk | Group | File | TreeRow | Comment | Annotation | Literal["notices", "annotations", "withdrawn"]
Cells = list[RichSegment]  # One screen line, or a part of one.


class Paragraph(NamedTuple):
    """Text that wraps between a lead and a tail. None of it is escaped yet."""

    text: str = ""
    style: Style = PLAIN
    lead: str = ""
    lead_style: Style = PLAIN
    tail: str = ""
    tail_style: Style = PLAIN
    rule: str = ""  # Fills the room before the tail.
    most: int = 0  # Screen lines, past which it is cut. Zero is no limit.
    target: Target | None = None  # Where it leads.


class BlockTitle(NamedTuple):
    """Of a block or an excerpt. It is one screen line, so that it can stay at the top while the rest scrolls."""

    path: str
    line: int | None
    words: str  # Not escaped yet.
    is_listed: bool = False
    is_seen: bool = False
    is_closed: bool = False


class SplitLine(NamedTuple):
    """Side by side."""

    old: CodeLine | None
    new: CodeLine | None


class Painted(NamedTuple):
    """A line that another view has laid out."""

    line: StyledLine
    target: Target | None = None


ScreenRow = CodeLine | NoteLine | Paragraph | BlockTitle | SplitLine | Painted

BLANK = Paragraph()
LONGEST_ROW = 2_000  # Characters, which is about a screen.
MOST_KEPT = 2_000  # Painted rows: many screens, and a few megabytes.


def is_blank(row: ScreenRow) -> bool:
    return row is BLANK


def lines_of(row: ScreenRow) -> list[CodeLine]:
    if isinstance(row, SplitLine):
        return [line for line in row if line]
    return [row] if isinstance(row, CodeLine) else []


def line_on(row: ScreenRow, side: Side) -> CodeLine | None:
    """Of a split line with one half, that one."""
    if not (lines := lines_of(row)):
        return None
    return lines[-1] if side == "head" else lines[0]


def number_on(line: CodeLine, side: Side) -> int | None:
    """In the block's own file. A line of an original has none."""
    if line.original:
        return None
    return line.new if side == "head" else line.old


def row_at(rows: Iterable[ScreenRow], place: Place) -> int | None:
    found = (at for at, row in enumerate(rows) for line in lines_of(row) if number_on(line, place.side) == place.line)
    return next(found, None)


def comment_of(row: ScreenRow) -> Comment | None:
    if isinstance(target := target_of(row), Comment):
        return target
    return row.comment if isinstance(row, NoteLine) else None


def annotation_of(row: ScreenRow) -> Annotation | None:
    if isinstance(target := target_of(row), Annotation):
        return target
    return row.annotation if isinstance(row, NoteLine) else None


def text_of(row: ScreenRow) -> str:
    if lines := lines_of(row):
        return "\n".join(line.text for line in lines)
    if isinstance(row, BlockTitle):
        return f"{row.path} {row.words}"
    if isinstance(row, Painted):
        return "".join(each.text for each in row.line)
    return row.text if isinstance(row, Paragraph | NoteLine) else ""


def identity(row: ScreenRow) -> set[object]:
    """Two rows that share any of this are the same one, drawn in another way."""
    if isinstance(row, NoteLine) and row.comment:
        return {row.comment.id}
    if isinstance(row, BlockTitle):
        return {(row.path, row.line)}
    return {(line.old, line.new, line.original) for line in lines_of(row)} or {(type(row), text_of(row))}


def in_pieces(whole: Iterable[ScreenRow]) -> Iterator[ScreenRow]:
    """A row is painted whole, so a line of minified code becomes several, each with the line's number."""
    for row in whole:
        if not isinstance(row, CodeLine) or len(row.text) <= LONGEST_ROW:
            yield row
            continue
        pieces, at = defaultdict(list), 0
        for fragment in row.fragments:
            for start in range(0, len(fragment.text), LONGEST_ROW):
                text = fragment.text[start : start + LONGEST_ROW]
                pieces[at // LONGEST_ROW].append(fragment._replace(text=text))
                at += len(text)
        yield from (row._replace(fragments=each, opens=row.opens and not number) for number, each in pieces.items())


def side_by_side(unified: Iterable[ScreenRow]) -> list[ScreenRow]:
    """Added lines stand opposite the removed ones that they follow."""
    drawn: list[ScreenRow] = []
    waiting: list[tuple[int, CodeLine]] = []  # Removed lines with nothing opposite them yet.
    previous = " "
    for row in unified:
        if not isinstance(row, CodeLine):
            if isinstance(row, NoteLine) and row.kind in ("caption", "elided"):
                waiting = []
            drawn.append(row)
            continue
        if row.sign not in "+-" or (row.opens and previous == "+"):
            waiting = []
        if row.sign == "-":
            waiting.append((len(drawn), row))
            drawn.append(SplitLine(row, None))
        elif waiting:
            at, old = waiting.pop(0)
            drawn[at] = SplitLine(old, row)
        else:
            drawn.append(SplitLine(row if row.old else None, row))
        previous = row.sign
    return drawn


def target_of(row: ScreenRow) -> Target | None:
    return row.target if isinstance(row, Paragraph | Painted) else None


def comment_summary(comment: Comment, lead: str) -> Paragraph:
    """One screen line that leads to it."""
    name = comment.id
    if comment.state == "outdated":
        name += " (outdated)"
    elif comment.changed:
        name += " (changed)"
    text = f"{name} {' '.join(comment.body.split()) or 'A suggestion'}"
    return Paragraph(text, PLAIN, lead, MAGENTA, most=1, target=comment)


class Painter:
    def __init__(self, theme: Theme, ascii_only: bool) -> None:
        self._theme, self._ascii_only = theme, ascii_only
        self.pen = Pen(0, True, ascii_only)  # For words. It wraps nothing.
        self._kept: dict[Hashable, tuple[ScreenRow, list[Cells]]] = {}  # The row is kept so that its id stays its own.

    def lines(self, row: ScreenRow, width: int) -> list[Cells]:
        """Each is exactly that wide."""
        # Paragraphs are made anew after each mark, so they are known by their looks.
        key = row._replace(target=None) if isinstance(row, Paragraph) else id(row), width
        if not (kept := self._kept.get(key)):
            if len(self._kept) > MOST_KEPT:
                self._kept.clear()
            kept = self._kept[key] = row, self._paint(row, width)
        return kept[1]

    def cells(self, text: str, style: Style) -> Cells:
        return cells_of([self.pen.say(text, style)])

    def cut(self, text: str, width: int) -> str:
        return cut(text, width, self.pen.words("…"))

    def _paint(self, row: ScreenRow, width: int) -> list[Cells]:
        match row:
            case SplitLine():
                return self._split_line(row, width)
            case Paragraph():
                lines = self._paragraph(row, width)
            case BlockTitle():
                lines = [self._title(row, width)]
            case Painted():
                lines = [row.line]
            case _:
                lines = (
                    Gutter(Pen(width, True, self._ascii_only), self._theme, wraps=True).wide_enough_for([row]).draw(row)
                )
        return [fitted(cells_of(line), width) for line in lines]

    def _split_line(self, split: SplitLine, width: int) -> list[Cells]:
        left = left_width(width)
        right = width - left - 1
        olds = self._paint(split.old._replace(new=None), left) if split.old else []
        news = self._paint(split.new, right) if split.new else []
        divider = self.cells("│", DIM)
        return [(old or blank(left)) + divider + (new or blank(right)) for old, new in zip_longest(olds, news)]

    def _paragraph(self, paragraph: Paragraph, width: int) -> list[StyledLine]:
        pen, most = self.pen, paragraph.most
        lead, text, tail = (
            pen.say(paragraph.lead, paragraph.lead_style),
            pen.words(paragraph.text),
            pen.words(paragraph.tail),
        )
        indent = width_of(lead.text)
        room = max(width - indent - (width_of(tail) + 1 if tail else 0), NARROWEST)
        lines = wrap(text, room)
        if most and len(lines) > most:
            for line in lines[: most - 1]:
                text = text.removeprefix(line).lstrip(" ")
            lines[most - 1 :] = [self.cut(text, room)]
        gap = width - indent - width_of(lines[0]) - width_of(tail)
        between = f" {paragraph.rule * (gap - 2)} " if paragraph.rule and gap > 2 else " " * gap
        first, *rest = (Segment(line, paragraph.style) for line in lines)
        return [
            [lead, first, pen.say(between + tail, paragraph.tail_style)],
            *([Segment(" " * indent), line] for line in rest),
        ]

    def _title(self, title: BlockTitle, width: int) -> StyledLine:
        """Where it is too long, the outer folders give way first, and then the words after the place."""
        pen = self.pen
        sign = pen.say("✓ ", GREEN) if title.is_seen else pen.say("▸ " if title.is_closed else "──", DIM)
        where, room = pen.words(place(title.path, title.line)), width - 4
        rest, folders = pen.words(f" · {title.words}" if title.words else ""), where.split("/")
        while len(folders) > 2 and width_of(where + rest) > room:
            del folders[0]
            where = "/".join([pen.words("…"), *folders])
        where = self.cut(where[::-1], room)[::-1]  # Its end tells more than its start.
        rest = self.cut(rest, room - width_of(where) + 1)
        if title.is_closed:
            return [sign, Segment(" "), Segment(where + rest, DIM)]
        rule = "" if title.is_listed else "─" * (room - width_of(where + rest))
        return [sign, Segment(" "), Segment(where, BOLD), Segment(f"{rest} "), pen.say(rule, DIM)]


def left_width(width: int) -> int:
    return (width - 1) // 2


def cells_of(line: StyledLine) -> Cells:
    return [RichSegment(text, rich_style(style)) for text, style in line if text]


@cache
def rich_style(style: Style) -> RichStyle:
    """What is off is left unset, so that one style can be laid over another."""
    return RichStyle(
        color=_rich_colour(style.colour),
        bgcolor=_rich_colour(style.background),
        bold=style.bold or None,
        dim=style.dim or None,
        underline=style.underline or None,
        reverse=style.reverse or None,
    )


def _rich_colour(colour: Colour | None) -> Color | str | None:
    if isinstance(colour, tuple):
        return Color.from_rgb(*colour)
    return Color.from_ansi(colour) if isinstance(colour, int) else colour


def plain_text(cells: Cells) -> str:
    return "".join(segment.text for segment in cells)


def fitted(cells: Cells, width: int) -> Cells:
    return RichSegment.adjust_line_length(cells, width)


def blank(width: int) -> Cells:
    return [RichSegment(" " * width)]


def restyled(cells: Cells, start: int, stop: int, style: Style) -> Cells:
    """With `style` laid over these columns."""
    return [
        *fitted(cells, start),
        *RichSegment.apply_style(after(fitted(cells, stop), start), None, rich_style(style)),
        *after(cells, stop),
    ]


def after(cells: Cells, start: int) -> Cells:
    """From this column on."""
    for at, segment in enumerate(cells):
        if start < segment.cell_length:
            return [segment.split_cells(start)[1], *cells[at + 1 :]]
        start -= segment.cell_length
    return []
