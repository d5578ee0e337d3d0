"""A window on sections whose rows are made on demand, with a cursor.

Nothing here knows how long the whole is. A position is a section and one of its rows, and scrolling walks from there.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from differential.tui.paint import ScreenRow, identity, is_blank
from differential.tui.sections import Section

MARGIN = 3  # Screen lines kept in sight beyond the cursor.


class RowPosition(NamedTuple):
    section: Section
    row: int

    @property
    def order(self) -> tuple[int, int]:
        return self.section.at, self.row


class ScreenLine(NamedTuple):
    position: RowPosition
    part: int  # Of a row that is wrapped.


class Viewport:
    def __init__(
        self,
        sections: list[Section],
        rows: Callable[[Section], Sequence[ScreenRow]],
        row_height: Callable[[ScreenRow, int], int],
    ) -> None:
        """Each section has a row at least. `row_height` gives a row's height at a width."""
        self.sections, self.rows, self._row_height = sections, rows, row_height
        self.renumber()
        self.width, self.height = 80, 24
        self.cursor = RowPosition(sections[0], 0)
        self.top = ScreenLine(self.cursor, 0)
        self.stops_at: Callable[[ScreenRow], bool] = lambda row: not is_blank(row)
        self.anchor: RowPosition | None = None  # The other end of the range that is being selected.

    def renumber(self) -> None:
        for at, section in enumerate(self.sections):
            section.at = at

    def row(self, position: RowPosition | None = None) -> ScreenRow:
        section, row = position or self.cursor
        return self.rows(section)[row]

    def walk(self, start: RowPosition, direction: int) -> Iterator[RowPosition]:
        """From `start`, which is left out, to one end."""
        section, row = start
        while True:
            row += direction
            if not 0 <= row < len(self.rows(section)):
                if not 0 <= section.at + direction < len(self.sections):
                    return
                section = self.sections[section.at + direction]
                row = 0 if direction > 0 else len(self.rows(section)) - 1
            yield RowPosition(section, row)

    def screen(self) -> list[ScreenLine]:
        self.top = self.top._replace(part=min(self.top.part, self._height_of(self.top.position) - 1))
        return [self.top, *islice(self._lines(self.top, 1), max(self.height - 1, 0))]

    def selected(self) -> list[RowPosition]:
        """The range, or else the cursor alone. A range stays in the section where it began."""
        section, row = self.anchor or self.cursor
        end = self.cursor.row
        if self.cursor.section is not section:
            end = 0 if self.cursor.section.at < section.at else len(self.rows(section)) - 1
        return [RowPosition(section, at) for at in range(min(row, end), max(row, end) + 1)]

    def first_row(self, section: Section) -> RowPosition:
        return RowPosition(section, next((at for at, row in enumerate(self.rows(section)) if self.stops_at(row)), 0))

    def move(self, direction: int) -> None:
        """By a row. One that is taller than the screen is scrolled through first."""
        screen, last = self.screen(), self._height_of(self.cursor) - 1
        edge = ScreenLine(self.cursor, last if direction > 0 else 0)
        if edge not in screen and any(line.position == self.cursor for line in screen):
            self.top = self._shifted(self.top, direction)
            return
        onward = (each for each in self.walk(self.cursor, direction) if self.stops_at(self.row(each)))
        self.cursor, top = next(onward, self.cursor), self.top
        self.reveal()
        if any(line.position == self.cursor for line in screen):  # It never scrolls against the move.
            self.top = max(top, self.top, key=_order) if direction > 0 else min(top, self.top, key=_order)

    def scroll(self, lines: int) -> None:
        """The cursor stays on its row while that is in sight."""
        below = sum(1 for _ in islice(self._lines(self.screen()[-1], 1), max(lines, 0)))
        self.top = self._shifted(self.top, min(lines, below))
        if self.y() is None:
            self._put_cursor(MARGIN if lines > 0 else self.height - 1 - MARGIN)

    def page(self, lines: int) -> None:
        """The cursor stays on its screen line, until there is no more to scroll."""
        y, top, section = self.y() or 0, self.top, self.cursor.section
        # It stops at the end of the cursor's section, or the next mark would fall on another.
        below = islice(self._lines(self.screen()[-1], 1), max(lines, 0))
        lines = sum(line.position.section is section for line in below) or lines
        self.scroll(lines)
        if self.top == top:
            y = self.height if lines > 0 else 0
        self._put_cursor(y)

    def jump(self, position: RowPosition, y: int | None = None) -> None:
        """Puts it `y` lines from the top. With None, the screen moves only if it has to."""
        self.cursor = position
        if y is None and self.y() is not None:
            self.reveal()
        else:
            self.top = self._shifted(ScreenLine(position, 0), -(self.height // 3 if y is None else y))

    def to_end(self, direction: int) -> None:
        section = self.sections[-1 if direction > 0 else 0]
        end = RowPosition(section, len(self.rows(section)) - 1) if direction > 0 else self.first_row(section)
        self.jump(end, self.height - self._height_of(end) if direction > 0 else self.height)

    def fit(self, section: Section) -> None:
        """Scrolls as little as will show all of the section, if the screen can."""
        first, last = ScreenLine(RowPosition(section, 0), 0), RowPosition(section, len(self.rows(section)) - 1)
        highest = self._shifted(ScreenLine(last, self._height_of(last) - 1), 1 - self.height)
        if _order(highest) <= _order(first):
            self.top = min(max(self.top, highest, key=_order), first, key=_order)

    def reveal(self) -> None:
        """Scrolls as little as will show the cursor with its margin."""
        margin = min(MARGIN, (self.height - 1) // 2)
        first, last = ScreenLine(self.cursor, 0), ScreenLine(self.cursor, self._height_of(self.cursor) - 1)
        lowest = self._shifted(first, -margin)
        highest = self._shifted(self._shifted(last, margin), 1 - self.height)
        self.top = min(max(self.top, highest, key=_order), lowest, key=_order)

    @contextmanager
    def holding_still(self) -> Iterator[None]:
        """While rows or sections change, the cursor keeps its row and its screen line. A range ends."""
        (section, row), y = self.cursor, self.y()
        known, above = identity(self.row()), self.sections[: section.at + 1]
        yield
        self.renumber()
        kept = next(each for each in reversed(above) if self.has(each))
        self._return_to(kept, row if kept is section else 0, known if kept is section else set(), y)

    def refill(self, sections: list[Section]) -> None:
        """Other sections take the place of all. The cursor stays in the one that has the number of its own."""
        (section, row), y, known = self.cursor, self.y(), identity(self.row())
        self.sections = sections
        self.renumber()
        self._return_to(sections[min(section.at, len(sections) - 1)], row, known, y)

    def _return_to(self, section: Section, row: int, known: set[object], y: int | None) -> None:
        rows = self.rows(section)
        same = (at for at, each in enumerate(rows) if known & identity(each))
        row = min(same, key=lambda at: abs(at - row), default=min(row, len(rows) - 1))
        position, self.anchor = RowPosition(section, row) if self.stops_at(rows[row]) else self.first_row(section), None
        self.jump(position, self.height // 3 if y is None else y)

    def has(self, section: Section) -> bool:
        return section.at < len(self.sections) and self.sections[section.at] is section

    def resize(self, width: int, height: int) -> None:
        if (width, height) != (self.width, self.height):
            self.width, self.height = width, max(height, 1)
            if self.y() is None:
                self.reveal()

    def y(self) -> int | None:
        """The cursor's screen line, if it is in sight."""
        return next((y for y, line in enumerate(self.screen()) if line.position == self.cursor), None)

    def _put_cursor(self, y: int) -> None:
        lines = [(abs(at - y), line.position) for at, line in enumerate(self.screen())]
        self.cursor = min(lines, key=lambda each: (not self.stops_at(self.row(each[1])), each[0]))[1]

    def _height_of(self, position: RowPosition) -> int:
        return self._row_height(self.row(position), self.width)

    def _lines(self, start: ScreenLine, direction: int) -> Iterator[ScreenLine]:
        rest = range(start.part + direction, self._height_of(start.position) if direction > 0 else -1, direction)
        yield from (ScreenLine(start.position, part) for part in rest)
        for position in self.walk(start.position, direction):
            yield from (ScreenLine(position, part) for part in range(self._height_of(position))[::direction])

    def _shifted(self, start: ScreenLine, lines: int) -> ScreenLine:
        return [start, *islice(self._lines(start, 1 if lines > 0 else -1), abs(lines))][-1]


def _order(line: ScreenLine) -> tuple[int, int, int]:
    return (*line.position.order, line.part)
