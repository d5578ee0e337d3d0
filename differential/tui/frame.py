"""The whole screen, as one strip for each of its lines."""

from typing import NamedTuple

from rich.cells import cell_len
from textual.strip import Strip

from differential.render.pen import BLUE, BOLD, CYAN, DIM, MAGENTA
from differential.render.rows import Line
from differential.tui import bars, commenting
from differential.tui.entries import BlockEntry
from differential.tui.paint import left_width, restyled, strip_of, style_of
from differential.tui.reviewer import Reviewer
from differential.tui.rows import Pair, Row, Words, is_blank
from differential.tui.view import Position, View

SIDEBAR_FROM = 116  # Columns. On a narrower screen it would leave the code under 80, so it opens only on demand.
SPLIT_FROM = 170  # Columns of diff that give each side about 80 for its code.
NUMBER_CELLS = 4
AHEAD = 6  # Entries beyond the screen that get their colour in advance.

_REVERSE, _MATCH = style_of("7"), style_of("1;7;33;49")


class Area(NamedTuple):
    """Where a view is on the screen. Its first column is the margin."""

    view: View
    x: int
    y: int


class Frame(NamedTuple):
    strips: list[Strip]
    areas: list[Area]  # The uppermost first.
    footer_height: int


def draw(r: Reviewer, width: int, height: int) -> Frame:
    side_width = min(max(width // 4, 32), 46)
    has_sidebar = width >= SIDEBAR_FROM and r.saved.has_sidebar
    x = side_width if has_sidebar else 0
    _settle(r, width - x - 1, height)
    said = bars.footer(r)
    footer = r.painter.strips(said, width) if said else []
    box = (
        [_rule(r, commenting.title_of(r.draft), width, MAGENTA), *[Strip.blank(width)] * r.draft.height]
        if r.draft
        else []
    )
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
    if has_sidebar or r.focus == "sidebar":
        if r.focus != "sidebar":
            _follow_group(r)
        side_width = side_width if has_sidebar else min(width * 3 // 5, 50)
        divider, sidebar = strip_of(r.painter.say(" │ ", DIM)), _view(r, r.sidebar, side_width - 3, room)
        body = [
            Strip.join([left, divider, rest.crop(side_width - x)]) for left, rest in zip(sidebar, body, strict=False)
        ]
        areas.insert(0, Area(r.sidebar, 0, 1))

    top, *footer = (
        strip.adjust_cell_length(width).apply_style(style_of(r.look.band))
        for strip in (strip_of(bars.header(r, width, has_sidebar)), *(footer or [strip_of(bars.keys(r, width))]))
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


def _rule(r: Reviewer, title: str, width: int, colour: str) -> Strip:
    return r.painter.strips(Words(title, BOLD, "━━ ", colour, "", colour, "━", most=1), width)[0]


def _view(r: Reviewer, view: View, width: int, height: int) -> list[Strip]:
    view.resize(width - 1, height)
    if r.look.has_colour:
        shown = list(dict.fromkeys(line.position.entry for line in view.screen()))
        ahead = view.entries[shown[-1].at + 1 : shown[-1].at + 1 + AHEAD]
        if view is not r.sidebar:
            r.maker.colour(shown, ahead)
    lines, is_active = view.screen(), view is r.view
    selected = set(view.selected())
    in_reach = set(r.document.in_reach()) if view is r.document.view else set()
    bar, no_bar = strip_of(r.painter.say("▎", BLUE)), Strip.blank(1)
    # The heading of a block that has begun to scroll away takes the first line.
    entry, row = lines[0].position
    if isinstance(entry, BlockEntry) and row and lines[0].position != view.cursor:
        lines[0] = lines[0]._replace(position=Position(entry, 0), part=0)
    strips = []
    for position, part in lines:
        row_drawn = view.row(position)
        strip = _matches(r, r.painter.strips(row_drawn, view.width)[part])
        if position in selected and (is_active or view is not r.sidebar) and not is_blank(row_drawn):
            strip = restyled(strip, *_cursor_cells(r, row_drawn, strip, view is r.sidebar), _REVERSE)
        if isinstance(position.entry, BlockEntry):
            position.entry.shown.add(position.row)
        has_bar = position.entry in in_reach or (view is r.sidebar and position == view.cursor and r.document.group)
        strips.append(Strip.join([bar if has_bar else no_bar, strip]))
    return (strips + [Strip.blank(width)] * height)[:height]


def _cursor_cells(r: Reviewer, row: Row, strip: Strip, is_whole: bool) -> tuple[int, int]:
    """Those that are drawn in reverse, which needs no colour: a line's number, or the start of any other row."""
    if is_whole:
        return 0, strip.cell_length
    if isinstance(row, Pair) and row.new and (r.side == "head" or not row.old):
        start = left_width(strip.cell_length) + 1
        return start, start + NUMBER_CELLS + 1
    return 0, NUMBER_CELLS + 1 if isinstance(row, Line | Pair) or not strip.text[:2].strip() else 2


def _matches(r: Reviewer, strip: Strip) -> Strip:
    text = strip.text
    for found in r.search.pattern.finditer(text) if r.search else ():
        strip = restyled(strip, cell_len(text[: found.start()]), cell_len(text[: found.end()]), _MATCH)
    return strip
