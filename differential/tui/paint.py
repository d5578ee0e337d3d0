"""Rows as screen lines of styled segments. Lines and notes are drawn by the drawer of `show`."""

import re
from collections.abc import Hashable
from functools import cache, lru_cache
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from differential.tui.rows import Painted, Pair, Row, Title, Words
from differential.views.index import Index
from differential.views.overview import place
from differential.views.rows import Line
from differential.views.styled import BOLD, DIM, GREEN, Pen, wrap
from differential.views.terminal import Drawer, Theme

# With no colour, the signs tell the sides apart, and changed words are bold and underlined.
MONOCHROME = Theme("39", {}, {"-": ("49", "1;4"), "+": ("49", "1;4")})
MOST_KEPT = 2_000  # Painted rows: many screens, and a few megabytes.

Cells = list[Segment]  # One screen line, or a part of one.

_CODES = re.compile(r"\x1b\[([\d;]*)m")
_ASCII_SIGNS = str.maketrans("✓▾↓│▌▎┃", "xvv||||")


class Painter:
    def __init__(self, index: Index, theme: Theme, ascii_only: bool) -> None:
        self._index, self._theme, self._pen = index, theme, Pen(0, True, ascii_only)
        self._kept: dict[Hashable, tuple[Row, list[Cells]]] = {}  # The row is kept so that its id stays its own.
        self._drawer = lru_cache(8)(self._new_drawer)

    def lines(self, row: Row, width: int) -> list[Cells]:
        """Each is exactly that wide."""
        key = row[:-1] if isinstance(row, Words) else id(row), width  # Words are made anew after each mark.
        if not (kept := self._kept.get(key)):
            if len(self._kept) > MOST_KEPT:
                self._kept.clear()
            kept = self._kept[key] = row, self._paint(row, width)
        return kept[1]

    def words(self, text: str) -> str:
        return self._pen.words(text.translate(_ASCII_SIGNS) if self._pen.ascii_only else text)

    def say(self, text: str, style: str = "") -> str:
        return self._pen.paint(self.words(text), style)

    def _new_drawer(self, width: int) -> Drawer:
        return Drawer(self._index, {}, Pen(width, True, self._pen.ascii_only), self._theme, wraps=True)

    def _paint(self, row: Row, width: int) -> list[Cells]:
        match row:
            case Pair():
                return self._pair(row, width)
            case Words():
                lines = self._words(row, width)
            case Title():
                lines = [self._title(row, width)]
            case Painted():
                lines = [row.text]
            case _:
                lines = list(self._drawer(width).draw([row]))
        return [fitted(cells_of(line), width) for line in lines]

    def _pair(self, pair: Pair, width: int) -> list[Cells]:
        left = left_width(width)
        halves = self._half(pair.old and pair.old._replace(new=None), left), self._half(pair.new, width - left - 1)
        divider, blanks = cells_of(self.say("│", DIM)), (blank(left), blank(width - left - 1))
        return [(old or blanks[0]) + divider + (new or blanks[1]) for old, new in zip_longest(*halves)]

    def _half(self, line: Line | None, width: int) -> list[Cells]:
        return self._paint(line, width) if line else []

    def _words(self, words: Words, width: int) -> list[str]:
        pen = self._pen
        indent, tail = cell_len(pen.words(words.lead)), pen.words(words.tail)
        room = max(width - indent - cell_len(tail) - bool(tail), 8)
        text = self.words(words.text)
        lines = [text] if cell_len(text) <= room else wrap(text, room)
        if words.most and lines[words.most :]:
            for line in lines[: words.most - 1]:
                text = text.removeprefix(line).lstrip(" ")
            lines[words.most - 1 :] = [self.cut(text, room)]
        gap = width - indent - cell_len(lines[0]) - cell_len(tail)
        between = f" {words.rule * (gap - 2)} " if words.rule and gap > 2 else " " * gap
        first, *rest = (pen.paint(line, words.style) for line in lines)
        start = self.say(words.lead, words.lead_style) + first + self.say(between + tail, words.tail_style)
        return [start, *(" " * indent + line for line in rest)]

    def cut(self, text: str, width: int) -> str:
        dots = self._pen.words("…")
        return text if cell_len(text) <= width else set_cell_size(text, max(width - len(dots), 0)) + dots

    def _title(self, title: Title, width: int) -> str:
        """Where it is too long, the outer folders give way first, and then the words after the place."""
        pen, heading = self._pen, title.heading
        sign = self.say("✓ ", GREEN) if title.is_seen else self.say("▸ " if title.is_closed else "──", DIM)
        where, room = pen.words(place(heading.hunks[0].path, heading.line)), width - 4
        said = [heading.scope, title.about]
        if title.is_closed:
            sizes = {"-": sum(h.old_count for h in heading.hunks), "+": sum(h.new_count for h in heading.hunks)}
            said.append(" ".join(f"{sign}{size:,}" for sign, size in sizes.items() if size))
        rest, folders = pen.words("".join(f" · {words}" for words in said if words)), where.split("/")
        while len(folders) > 2 and cell_len(where + rest) > room:
            del folders[0]
            where = "/".join([pen.words("…"), *folders])
        where = self.cut(where[::-1], room)[::-1]
        rest = self.cut(rest, room - cell_len(where) + 1)
        rule = "─" * (room - cell_len(where + rest)) * (not (heading.listed or title.is_closed))
        if title.is_closed:
            return f"{sign} {pen.paint(where + rest, DIM)}"
        return f"{sign} {pen.paint(where, BOLD)}{rest} {self.say(rule, DIM)}"


def left_width(width: int) -> int:
    return (width - 1) // 2


def cells_of(painted: str) -> Cells:
    """Of text from a `Pen`, which resets after each style, and lets no other escape code through."""
    first, *parts = _CODES.split(painted)
    styled = zip(["", *parts[::2]], [first, *parts[1::2]], strict=True)
    return [Segment(text, style_of(codes) if codes else None) for codes, text in styled if text]


def plain_text(cells: Cells) -> str:
    return "".join(segment.text for segment in cells)


def fitted(cells: Cells, width: int) -> Cells:
    return Segment.adjust_line_length(cells, width)


def blank(width: int) -> Cells:
    return [Segment(" " * width)]


@cache
def style_of(codes: str) -> Style:
    spans = Text.from_ansi(f"\x1b[{codes}m ").spans
    return spans[0].style if spans and isinstance(spans[0].style, Style) else Style()


def restyled(cells: Cells, start: int, stop: int, style: Style) -> Cells:
    """With `style` laid over these columns."""
    return [
        *fitted(cells, start),
        *Segment.apply_style(after(fitted(cells, stop), start), None, style),
        *after(cells, stop),
    ]


def after(cells: Cells, start: int) -> Cells:
    """From this column on."""
    for at, segment in enumerate(cells):
        if start < segment.cell_length:
            return [segment.split_cells(start)[1], *cells[at + 1 :]]
        start -= segment.cell_length
    return []
