"""What the mouse does."""

from rich.cells import cell_len

from differential.tui import actions, going
from differential.tui.entries import FoldEntry
from differential.tui.frame import Area, Frame
from differential.tui.paint import left_width, plain_text
from differential.tui.reviewer import Reviewer
from differential.tui.rows import Pair, Title, Words, is_blank, lines_of
from differential.views.rows import Note

WHEEL_LINES = 3


def scroll(frame: Frame, x: int, y: int, direction: int) -> None:
    if area := _area_at(frame, x, y):
        area.view.scroll(direction * WHEEL_LINES)


def press(r: Reviewer, frame: Frame, x: int, y: int) -> None:
    area = _area_at(frame, x, y)
    if not area or y - area.y >= len(lines := area.view.screen()):
        return
    view, position = area.view, lines[y - area.y].position
    row = view.row(position)
    if is_blank(row):
        return
    if view is r.document.view:
        r.panel = None
    r.focus = "sidebar" if view is r.sidebar else "diff"
    view.cursor, view.anchor = position, None
    if isinstance(row, Pair):
        r.side = "base" if x - area.x <= left_width(view.width) else "head"
    is_link = (isinstance(row, Words) and row.target) or (
        isinstance(row, Note) and row.other and row.kind != "lineless"
    )
    if is_link or isinstance(row, Title) or isinstance(position.entry, FoldEntry):
        actions.open_or_follow(r)


def drag(r: Reviewer, frame: Frame, y: int) -> None:
    """Past the top or the bottom, it scrolls."""
    view = r.view
    area = next((each for each in frame.areas if each.view is view), None)
    if not area or not (view.anchor or lines_of(view.row())):
        return
    start = view.anchor or view.cursor
    if not 0 <= y - area.y < view.height:
        view.scroll(1 if y > area.y else -1)
    lines = view.screen()
    view.cursor = lines[min(max(y - area.y, 0), len(lines) - 1)].position
    view.anchor = start if view.anchor or view.cursor != start else None


def double_click(r: Reviewer, frame: Frame, x: int, y: int) -> None:
    text = plain_text(frame.lines[y]) if y < len(frame.lines) else ""
    for found in going.NAME.finditer(text) if lines_of(r.view.row()) else ():
        if cell_len(text[: found.start()]) <= x < cell_len(text[: found.end()]):
            going.definition(r, found[0])


def _area_at(frame: Frame, x: int, y: int) -> Area | None:
    inside = (a for a in frame.areas if 0 <= x - a.x <= a.view.width and 0 <= y - a.y < a.view.height)
    return next(inside, None)
