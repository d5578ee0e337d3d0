"""What stands beside or over the diff: the sidebar, the keys, the lists, and a peek at other lines."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from differential.config.keys import TOPICS, Keys
from differential.model.plan import Group, Notice
from differential.review.comments import Place
from differential.tui.paint import BLANK, Paragraph, ScreenRow, comment_summary, in_pieces
from differential.tui.sections import Section
from differential.tui.viewport import Viewport
from differential.views import overview
from differential.views.highlight import HighlightedFile
from differential.views.index import Index
from differential.views.overview import TIER_TITLES, where
from differential.views.rows import comment_rows, comments_on, file_lines, notices_on, notices_on_file
from differential.views.styled import BOLD, CYAN, DIM, GREEN, PLAIN, TIER_STYLES, WARNING, bold

MOST_NOTICES = 4  # More would push the groups off a small screen. A panel lists them all.
PEEK_REACH = 300  # Lines on each side that a peek can scroll to. The editor has the rest.


def sidebar_rows(index: Index) -> list[ScreenRow]:
    parts = [_first_notices(index.plan.notices)]
    if index.withdrawn:
        parts.append([Paragraph("Withdrawn from what you saw", PLAIN, "! ", WARNING, target="withdrawn")])
    column = max((len(group.id) for group in index.plan.groups), default=0) + 1
    for effort, groups in groupby(index.plan.groups, lambda group: group.effort):
        title = Paragraph(TIER_TITLES[effort], bold(TIER_STYLES[effort]))
        parts.append([title, *(_sidebar_group(group, index, column) for group in groups)])
    if comments := [thread[0] for thread in index.threads if thread[0].state != "resolved"]:
        parts.append([Paragraph("Comments", BOLD), *(comment_summary(each, "┃ ") for each in comments)])
    return _spaced(parts) or [BLANK]


def _first_notices(notices: Sequence[Notice]) -> list[ScreenRow]:
    rows: list[ScreenRow] = []
    for notice in notices if len(notices) <= MOST_NOTICES else notices[: MOST_NOTICES - 1]:
        text = f"{overview.place(posixpath.basename(notice.path), notice.line)} {notice.message}"
        rows.append(Paragraph(text, PLAIN, "! ", WARNING, most=3, target=Place(notice.path, notice.line)))
    if more := len(notices) - len(rows):
        rows.append(Paragraph(f"{more:,} more notices", PLAIN, "! ", WARNING, target="notices"))
    return rows


def _sidebar_group(group: Group, index: Index, column: int) -> Paragraph:
    hunks, lines, is_done = index.progress_of(group)
    if is_done:
        return Paragraph(group.label, DIM, "✓".ljust(column), GREEN, most=1, target=group)
    left = f"{lines:,}" if lines else ""
    lead, tail = group.id.ljust(column), left if hunks else "skip"
    return Paragraph(group.label, PLAIN, lead, TIER_STYLES[group.effort], tail, DIM, most=2, target=group)


def _spaced(parts: Iterable[list[ScreenRow]]) -> list[ScreenRow]:
    """With a blank row between each two."""
    return [row for part in parts if part for row in (BLANK, *part)][1:]


@dataclass
class Panel:
    name: str  # The action that opens it, and closes it again.
    title: str
    view: Viewport
    remake: Callable[[int], Section]  # For a width. It is called again when that, or a comment, changes.
    place: Place | None = None  # For a peek, which leaves the top of the diff in sight.
    peek_at_next: Callable[[], None] | None = None  # Where the same key has further things to show.


def key_name(key: str) -> str:
    return {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}.get(key, key)


def help_rows(keys: Keys) -> list[ScreenRow]:
    names = {name: " ".join(map(key_name, each)) for name, each in keys.items()}
    column = max(map(len, names.values())) + 2
    rows: list[ScreenRow] = []
    for topic, actions in TOPICS.items():
        rows.append(Paragraph(topic, BOLD))
        for name, action in actions.items():
            rows.append(Paragraph(action.does, PLAIN, f"  {names[name]:<{column}}", CYAN, name, DIM))
        rows.append(BLANK)
    return [
        *rows,
        Paragraph("Mouse", BOLD),
        Paragraph("The wheel scrolls. A click moves the cursor or opens a fold, and a drag selects lines.", lead="  "),
        Paragraph(
            "A double click on a name peeks at its definition. Hold Shift for your terminal's selection.", lead="  "
        ),
        BLANK,
        Paragraph('To change a key, use the name in the right column under [keys] in your config: mark = "m".', DIM),
    ]


def notice_rows(index: Index) -> list[ScreenRow]:
    rows: list[ScreenRow] = []
    for notice in index.plan.notices:
        target = Place(notice.path, notice.line)
        rows.append(Paragraph(overview.place(notice.path, notice.line), BOLD, "! ", WARNING, target=target))
        rows.append(Paragraph(notice.message, lead="  ", target=target))
        if notice.text:
            rows.append(Paragraph(notice.text.strip(), CYAN, "  ", most=1, target=target))
        for path, line in overview.other_places(notice):
            rows.append(Paragraph(overview.place(path, line), PLAIN, "  also at ", DIM, target=Place(path, line)))
        rows.append(BLANK)
    return rows[:-1]


def comment_list(index: Index, with_resolved: bool = True) -> list[ScreenRow]:
    parts: list[list[ScreenRow]] = []
    for thread in index.threads:
        first, is_resolved = thread[0], thread[0].state == "resolved"
        if with_resolved or not is_resolved:
            parts.append(
                [Paragraph(where(first), DIM if is_resolved else BOLD, "   ", target=first), *comment_rows(thread)]
            )
    return _spaced(parts)


def lines_around(index: Index, place: Place, text: bytes) -> Section:
    """The lines of a file round a place, with their notices and comments."""
    path = place.path or ""
    file = HighlightedFile(path, text, text).new
    middle = min(place.line or 1, len(file.lines))
    numbers = range(middle - PEEK_REACH, middle + PEEK_REACH)

    def make(syntax: bool) -> list[ScreenRow]:
        rows: list[ScreenRow] = [*notices_on_file(index, path)]
        for line in file_lines(index, path, place.side, file.unmarked(numbers, syntax)):
            rows += [line, *notices_on(index, path, line, in_full=True), *comment_rows(comments_on(index, path, line))]
        return list(in_pieces(rows)) or [Paragraph("It has no text to show.", DIM)]

    return Section(make=make)
