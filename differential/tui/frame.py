"""The whole screen, line by line."""

from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from differential.tui import bars, commenting
from differential.tui.entries import BlockEntry, Entry
from differential.tui.paint import Cells, after, blank, cells_of, fitted, left_width, plain_text, restyled, style_of
from differential.tui.reviewer import Reviewer
from differential.tui.rows import Pair, Row, Words, is_blank
from differential.tui.search import Search
from differential.tui.view import Position, View
from differential.views.rows import Line
from differential.views.styled import BLUE, BOLD, CYAN, DIM, MAGENTA

SIDEBAR_FROM = 116  # Columns. On a narrower screen it would leave the code under 80, so it opens only on demand.
SPLIT_FROM = 170  # Columns of diff that give each side about 80 for its code.
GUTTER = 5  # Columns for a line's number.
BELOW_COLUMNS = 14  # Kept free in the bottom line, for how far the block goes on.
AHEAD = 6  # Entries beyond the screen that get their colour in advance.

_REVERSE, _MATCH = style_of("7"), style_of("1;7;33;49")


class Area(NamedTuple):
    """Where a view is on the screen. Its first column is the margin."""

    view: View
    x: int
    y: int


class Frame(NamedTuple):
    lines: list[Cells]
    areas: list[Area]  # The uppermost first.
    footer_height: int


def draw(r: Reviewer, width: int, height: int) -> Frame:
    side_width = min(max(width // 4, 32), 46)
    has_sidebar = width >= SIDEBAR_FROM and r.saved.has_sidebar
    x = side_width if has_sidebar else 0
    _settle(r, width - x - 1, height)
    said = bars.footer(r)
    footer = r.painter.lines(said, width - BELOW_COLUMNS) if said else []
    box = [_rule(r, commenting.title_of(r.draft), width, MAGENTA), *[blank(width)] * r.draft_height] if r.draft else []
    room = max(height - 1 - len(box) - max(len(footer), 1), 1)

    areas, body = [], []
    panel_height = 0 if not r.panel else room * 3 // 5 if r.panel.place else room
    if room > panel_height:
        areas.append(Area(r.document.view, x, 1))
        body += _view(r, r.document.view, width - x, room - panel_height)
    if r.panel and panel_height:
        if r.panel.view.width != width - x - 1:
            r.panel.view.width = width - x - 1
            r.remake_panel()
        areas.append(Area(r.panel.view, x, 2 + len(body)))
        body += [_rule(r, r.panel.title, width - x, CYAN), *_view(r, r.panel.view, width - x, panel_height - 1)]
    if r.focus != "sidebar":
        _follow_group(r)
    if has_sidebar or r.focus == "sidebar":
        side_width = side_width if has_sidebar else min(width * 3 // 5, 50)
        divider, sidebar = cells_of(r.painter.say(" │ ", DIM)), _view(r, r.sidebar, side_width - 3, room)
        body = [left + divider + after(rest, side_width - x) for left, rest in zip(sidebar, body, strict=False)]
        areas.insert(0, Area(r.sidebar, 0, 1))

    below = cells_of(r.painter.say(bars.below(r), BOLD))
    columns = width - Segment.get_line_length(below)
    footer = footer or [cells_of(bars.keys(r, columns))]
    top, *footer = (
        list(Segment.apply_style(fitted(cells, width), style_of(r.look.band)))
        for cells in (cells_of(bars.header(r, width, has_sidebar)), fitted(footer[0], columns) + below, *footer[1:])
    )
    return Frame([top, *body, *box, *footer], areas, len(footer))


def _settle(r: Reviewer, width: int, height: int) -> None:
    """What follows from the size of the screen."""
    document = r.document
    is_split = width >= SPLIT_FROM if r.saved.is_split is None else r.saved.is_split
    if is_split != r.maker.is_split:
        r.maker.is_split = is_split
        document.redraw()
    if not r.has_started:
        r.has_started = True
        document.view.resize(width, height - 2)
        if document.start_at(r.saved.bookmarks.get(r.review.key)) and not r.message:
            r.say(f"You left off here. {r.key('top')} goes to the top, and {r.key('next_unread')} to what is unread.")


def _follow_group(r: Reviewer) -> None:
    view, entry = r.sidebar, r.sidebar.entries[0]
    rows = enumerate(view.rows(entry))
    found = (at for at, row in rows if isinstance(row, Words) and row.target and row.target is r.document.group)
    if (at := next(found, view.cursor.row)) != view.cursor.row:
        view.cursor = Position(entry, at)
        view.reveal()


def _rule(r: Reviewer, title: str, width: int, colour: str) -> Cells:
    return r.painter.lines(Words(title, BOLD, "━━ ", colour, "", colour, "━", most=1), width)[0]


def _view(r: Reviewer, view: View, width: int, height: int) -> list[Cells]:
    view.resize(width - 1, height)
    lines, is_sidebar = view.screen(), view is r.sidebar
    if r.look.has_colour and view is (r.panel.view if r.panel else r.document.view):
        shown = list(dict.fromkeys(line.position.entry for line in lines))
        r.maker.colour(shown, view.entries[shown[-1].at + 1 : shown[-1].at + 1 + AHEAD])
    selected = set(view.selected()) if view is r.view or not is_sidebar else set()
    in_reach: set[Entry] = set()
    if view is r.document.view:
        in_reach = {*r.document.in_reach(), *(each for each in r.document.withdrawn if each is view.cursor.entry)}
    bar, no_bar = cells_of(r.painter.say("▎", BLUE)), blank(1)
    # The heading of a block that has begun to scroll away takes the first line.
    entry, row = lines[0].position
    if isinstance(entry, BlockEntry) and row and lines[0].position != view.cursor:
        lines[0] = lines[0]._replace(position=Position(entry, 0), part=0)
    drawn = []
    for position, part in lines:
        cells = r.painter.lines(view.row(position), view.width)[part]
        if r.search and not is_sidebar:
            cells = _with_matches(cells, r.search)
        if position in selected and not is_blank(view.row(position)):
            columns = (0, view.width) if is_sidebar else _cursor_columns(r, view.row(position), cells, view.width)
            cells = restyled(cells, *columns, _REVERSE)
        if isinstance(position.entry, BlockEntry):
            position.entry.shown.add(position.row)
        has_bar = position.entry in in_reach or (is_sidebar and position == view.cursor and r.document.group)
        drawn.append((bar if has_bar else no_bar) + cells)
    return (drawn + [blank(width)] * height)[:height]


def _cursor_columns(r: Reviewer, row: Row, cells: Cells, width: int) -> tuple[int, int]:
    """They are drawn in reverse, which needs no colour: a line's number, or the start of any other row."""
    if isinstance(row, Pair) and row.new and (r.side == "head" or not row.old):
        return left_width(width) + 1, left_width(width) + 1 + GUTTER
    indent = len(text := plain_text(cells)) - len(text.lstrip())
    return 0, GUTTER if isinstance(row, Line | Pair) or indent >= GUTTER else 2


def _with_matches(cells: Cells, search: Search) -> Cells:
    text = plain_text(cells)
    for found in search.pattern.finditer(text):
        cells = restyled(cells, cell_len(text[: found.start()]), cell_len(text[: found.end()]), _MATCH)
    return cells
