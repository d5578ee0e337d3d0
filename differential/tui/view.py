"""A window on entries whose rows are made on demand, with a cursor.

Nothing here knows how long the whole is. A position is an entry and one of its rows, and scrolling walks from there.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from differential.tui.entries import Entry
from differential.tui.rows import Row, identity, is_blank

MARGIN = 3  # Screen lines kept in sight beyond the cursor.


class Position(NamedTuple):
    entry: Entry
    row: int

    @property
    def order(self) -> tuple[int, int]:
        return self.entry.at, self.row


class ScreenLine(NamedTuple):
    position: Position
    part: int  # Of a row that is wrapped.


class View:
    def __init__(
        self, entries: list[Entry], rows: Callable[[Entry], Sequence[Row]], lines_of: Callable[[Row, int], int]
    ) -> None:
        """Each entry has a row at least. `lines_of` gives a row's height at a width."""
        self.entries, self.rows, self._lines_of = entries, rows, lines_of
        self.renumber()
        self.width, self.height = 80, 24
        self.cursor = Position(entries[0], 0)
        self.top = ScreenLine(self.cursor, 0)
        self.stops_at: Callable[[Row], bool] = lambda row: not is_blank(row)
        self.anchor: Position | None = None  # The other end of the range that is being selected.

    def renumber(self) -> None:
        for at, entry in enumerate(self.entries):
            entry.at = at

    def row(self, position: Position | None = None) -> Row:
        entry, row = position or self.cursor
        return self.rows(entry)[row]

    def walk(self, start: Position, direction: int) -> Iterator[Position]:
        """From `start`, which is left out, to one end."""
        entry, row = start
        while True:
            row += direction
            if not 0 <= row < len(self.rows(entry)):
                if not 0 <= entry.at + direction < len(self.entries):
                    return
                entry = self.entries[entry.at + direction]
                row = 0 if direction > 0 else len(self.rows(entry)) - 1
            yield Position(entry, row)

    def screen(self) -> list[ScreenLine]:
        self.top = self.top._replace(part=min(self.top.part, self._height_of(self.top.position) - 1))
        return [self.top, *islice(self._lines(self.top, 1), max(self.height - 1, 0))]

    def selected(self) -> list[Position]:
        """The range, or else the cursor alone. A range stays in the entry where it began."""
        entry, row = self.anchor or self.cursor
        end = self.cursor.row
        if self.cursor.entry is not entry:
            end = 0 if self.cursor.entry.at < entry.at else len(self.rows(entry)) - 1
        return [Position(entry, at) for at in range(min(row, end), max(row, end) + 1)]

    def first_row(self, entry: Entry) -> Position:
        return Position(entry, next((at for at, row in enumerate(self.rows(entry)) if self.stops_at(row)), 0))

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
            self.top = (max if direction > 0 else min)(top, self.top, key=_order)

    def scroll(self, lines: int) -> None:
        """The cursor stays on its row while that is in sight."""
        below = sum(1 for _ in islice(self._lines(self.screen()[-1], 1), max(lines, 0)))
        self.top = self._shifted(self.top, min(lines, below))
        if self._y() is None:
            self._put_cursor(MARGIN if lines > 0 else self.height - 1 - MARGIN)

    def page(self, lines: int) -> None:
        """The cursor stays on its screen line, until there is no more to scroll."""
        y, top, entry = self._y() or 0, self.top, self.cursor.entry
        # It stops at the end of the cursor's entry, or the next mark would fall on another.
        below = islice(self._lines(self.screen()[-1], 1), max(lines, 0))
        lines = sum(line.position.entry is entry for line in below) or lines
        self.scroll(lines)
        self._put_cursor(y if self.top != top else self.height if lines > 0 else 0)

    def jump(self, position: Position, y: int | None = None) -> None:
        """Puts it `y` lines from the top. With None, the screen moves only if it has to."""
        self.cursor = position
        if y is None and self._y() is not None:
            self.reveal()
        else:
            self.top = self._shifted(ScreenLine(position, 0), -(self.height // 3 if y is None else y))

    def to_end(self, direction: int) -> None:
        entry = self.entries[-1 if direction > 0 else 0]
        end = Position(entry, len(self.rows(entry)) - 1) if direction > 0 else self.first_row(entry)
        self.jump(end, self.height - self._height_of(end) if direction > 0 else self.height)

    def fit(self, entry: Entry) -> None:
        """Scrolls as little as will show all of the entry, if the screen can."""
        first, last = ScreenLine(Position(entry, 0), 0), Position(entry, len(self.rows(entry)) - 1)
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
        """While rows or entries change, the cursor keeps its row and its screen line. A range ends."""
        (entry, row), y = self.cursor, self._y()
        known, above = identity(self.row()), self.entries[: entry.at + 1]
        yield
        self.renumber()
        kept = next(each for each in reversed(above) if self.has(each))
        rows = self.rows(kept)
        same = (at for at, each in enumerate(rows) if known & identity(each))
        row = min(same, key=lambda at: abs(at - row), default=min(row, len(rows) - 1)) if kept is entry else 0
        self.anchor = None
        self.jump(Position(kept, row), self.height // 3 if y is None else y)

    def has(self, entry: Entry) -> bool:
        return entry.at < len(self.entries) and self.entries[entry.at] is entry

    def resize(self, width: int, height: int) -> None:
        if (width, height) != (self.width, self.height):
            self.width, self.height = width, max(height, 1)
            if self._y() is None:
                self.reveal()

    def _y(self) -> int | None:
        return next((y for y, line in enumerate(self.screen()) if line.position == self.cursor), None)

    def _put_cursor(self, y: int) -> None:
        lines = [(abs(at - y), line.position) for at, line in enumerate(self.screen())]
        self.cursor = min(lines, key=lambda each: (not self.stops_at(self.row(each[1])), each[0]))[1]

    def _height_of(self, position: Position) -> int:
        return self._lines_of(self.row(position), self.width)

    def _lines(self, start: ScreenLine, direction: int) -> Iterator[ScreenLine]:
        rest = range(start.part + direction, self._height_of(start.position) if direction > 0 else -1, direction)
        yield from (ScreenLine(start.position, part) for part in rest)
        for position in self.walk(start.position, direction):
            yield from (ScreenLine(position, part) for part in range(self._height_of(position))[::direction])

    def _shifted(self, start: ScreenLine, lines: int) -> ScreenLine:
        return [start, *islice(self._lines(start, 1 if lines > 0 else -1), abs(lines))][-1]


def _order(line: ScreenLine) -> tuple[int, int, int]:
    return (*line.position.order, line.part)
