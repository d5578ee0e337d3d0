"""The whole screen, line by line: the progress on top, the views, and a message or the keys below."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rich.segment import Segment as RichSegment

from differential.model.plan import File, Group
from differential.review.comments import Draft
from differential.text import count, shorten
from differential.tui import reviewing
from differential.tui.paint import (
    Cells,
    Paragraph,
    ScreenRow,
    SplitLine,
    after,
    annotation_of,
    blank,
    cells_of,
    comment_of,
    fitted,
    is_blank,
    left_width,
    lines_of,
    plain_text,
    restyled,
    rich_style,
    target_of,
)
from differential.tui.panels import Panel
from differential.tui.reviewer import Reviewer
from differential.tui.sections import (
    BlockSection,
    ExcerptSection,
    FoldSection,
    HeadingSection,
    Section,
    WithdrawnSection,
    hunks_of,
)
from differential.tui.viewport import RowPosition, Viewport
from differential.views.outline import TreeRow
from differential.views.overview import altered_files, dotted
from differential.views.rows import CodeLine, NoteLine
from differential.views.styled import (
    BLUE,
    BOLD,
    CYAN,
    DIM,
    GREEN,
    MAGENTA,
    PLAIN,
    WARNING,
    Segment,
    Style,
    StyledLine,
    bold,
    line_width,
    width_of,
)

SIDEBAR_FROM = 116  # Columns. On a narrower screen it would leave the code under 80, so it opens only on demand.
SPLIT_FROM = 170  # Columns of diff that give each side about 80 for its code.
GUTTER = 5  # Columns for a line's number.
BELOW_COLUMNS = 14  # Kept free in the bottom line, for how far the block goes on.
AHEAD = 6  # Sections beyond the screen that get their colour in advance.
BAR_CELLS = 12
LONGEST_HINT = 30  # Characters of a name in the bottom line.

_REVERSE = Style(reverse=True)
_MATCH = WARNING._replace(reverse=True, background="default")
_LOOKED_UP = Style(bold=True, underline=True)

Hint = tuple[str, str]  # An action, and a word or two for it.
_LOOK_UPS = ("definition", "definition"), ("callers", "callers"), ("tests", "tests")


class Area(NamedTuple):
    """Where a view is on the screen. Its first column is the margin."""

    view: Viewport
    x: int
    y: int


class Frame(NamedTuple):
    lines: list[Cells]
    areas: list[Area]  # The uppermost first.
    footer_height: int


def draw(reviewer: Reviewer, width: int, height: int) -> Frame:
    reviewer.has_room_for_sidebar = width >= SIDEBAR_FROM
    x = min(max(width // 4, 32), 46) if reviewer.has_room_for_sidebar and reviewer.saved.has_sidebar else 0
    _settle(reviewer, width - x - 1, height)
    if reviewer.panel and reviewer.panel.name == "overview":  # It has the tree already.
        x = 0
    has_sidebar = x > 0
    said = _footer(reviewer)
    footer = reviewer.painter.lines(said, width - BELOW_COLUMNS) if said else []
    box = []  # The composer is laid over it.
    if reviewer.draft:
        box = [_rule(reviewer, reviewing.title_of(reviewer.draft), width, MAGENTA)]
        box += [blank(width)] * reviewer.draft_height
    room = max(height - 1 - len(box) - max(len(footer), 1), 1)

    body, areas = _diff_and_panel(reviewer, x, width - x, room)
    _follow(reviewer, room)
    if has_sidebar or reviewer.focus == "sidebar":
        side_width = x if has_sidebar else min(width * 3 // 5, 50)  # On a narrow screen it covers part of the diff.
        divider, sidebar = (
            reviewer.painter.cells(" │ ", DIM),
            _view(reviewer, reviewer.sidebar.view, side_width - 3, room),
        )
        body = [left + divider + after(rest, side_width - x) for left, rest in zip(sidebar, body, strict=False)]
        areas.insert(0, Area(reviewer.sidebar.view, 0, 1))

    below = reviewer.painter.cells(_rows_below(reviewer), BOLD)
    columns = width - RichSegment.get_line_length(below)
    footer = footer or [cells_of(_key_hints(reviewer, columns))]
    footer = [fitted(footer[0], columns) + below, *footer[1:]]
    top, *footer = (
        list(RichSegment.apply_style(fitted(cells, width), rich_style(reviewer.look.band)))
        for cells in (cells_of(_header(reviewer, width, has_sidebar)), *footer)
    )
    return Frame([top, *body, *box, *footer], areas, len(footer))


def _diff_and_panel(reviewer: Reviewer, x: int, width: int, height: int) -> tuple[list[Cells], list[Area]]:
    """A peek leaves the top of the diff in sight. Any other panel covers it."""
    panel, lines, areas = reviewer.panel, [], []
    panel_height = 0
    if panel:
        panel_height = height * 3 // 5 if panel.is_peek else height
    if height > panel_height:
        areas.append(Area(reviewer.document.view, x, 1))
        lines += _view(reviewer, reviewer.document.view, width, height - panel_height)
    if panel and panel_height:
        if panel.made_for != width - 1:
            panel.made_for = panel.view.width = width - 1
            if panel.remake:
                reviewer.remake_panel()
        areas.append(Area(panel.view, x, 2 + len(lines)))
        lines += [_rule(reviewer, panel.title, width, CYAN), *_view(reviewer, panel.view, width, panel_height - 1)]
    return lines, areas


def _settle(reviewer: Reviewer, width: int, height: int) -> None:
    """What follows from the size of the screen."""
    document = reviewer.document
    is_split = width >= SPLIT_FROM if reviewer.saved.is_split is None else reviewer.saved.is_split
    if is_split != reviewer.maker.is_split:
        reviewer.maker.is_split = is_split
        document.redraw()
    if not reviewer.has_started:
        reviewer.has_started = True
        document.view.resize(width, height - 2)
        bookmark = None if document.withdrawn else reviewer.saved.bookmarks.get(reviewer.review.key)
        if document.start_at(bookmark) and not reviewer.message:
            top, unread = reviewer.key("top"), reviewer.key("next_unread")
            reviewer.say(f"You left off here. {top} goes to the top, and {unread} to what is unread.")


def _follow(reviewer: Reviewer, height: int) -> None:
    document, sidebar = reviewer.document, reviewer.sidebar
    if document.hunk and (reviewer.focus != "sidebar" or not sidebar.has_followed):
        sidebar.follow(document.hunk, isinstance(document.view.cursor.section, HeadingSection), height)
    if reviewer.focus == "sidebar":
        sidebar.let_go()


def _rule(reviewer: Reviewer, title: str, width: int, colour: Style) -> Cells:
    return reviewer.painter.lines(Paragraph(title, BOLD, "━━ ", colour, tail_style=colour, rule="━", most=1), width)[0]


def _view(reviewer: Reviewer, view: Viewport, width: int, height: int) -> list[Cells]:
    view.resize(width - 1, height)
    lines, is_sidebar = view.screen(), view is reviewer.sidebar.view
    if reviewer.look.has_colour and view is (reviewer.panel.view if reviewer.panel else reviewer.document.view):
        shown = list(dict.fromkeys(line.position.section for line in lines))
        reviewer.maker.colour(shown, view.sections[shown[-1].at + 1 : shown[-1].at + 1 + AHEAD])
    selected = set(view.selected()) if view is reviewer.view or not is_sidebar else set()
    in_reach: set[Section] = set()
    if view is reviewer.document.view:
        in_reach = {
            *reviewer.document.in_reach(),
            *(each for each in reviewer.document.withdrawn if each is view.cursor.section),
        }
    bar, no_bar = reviewer.painter.cells("▎", BLUE), blank(1)
    # The heading of a block that has begun to scroll away takes the first line.
    section, row = lines[0].position
    if isinstance(section, BlockSection | ExcerptSection) and row and lines[0].position != view.cursor:
        lines[0] = lines[0]._replace(position=RowPosition(section, 0), part=0)
    drawn, panel = [], reviewer.panel
    for position, part in lines:
        cells = reviewer.painter.lines(view.row(position), view.width)[part]
        if reviewer.search and not is_sidebar:
            cells = _with_matches(cells, reviewer.search.pattern, _MATCH)
        if panel and view is panel.view and panel.word and lines_of(view.row(position)):
            cells = _with_matches(cells, re.compile(rf"(?<!\w){re.escape(panel.word)}(?!\w)"), _LOOKED_UP)
        if position in selected and not is_blank(view.row(position)):
            columns = (
                (0, view.width) if is_sidebar else _cursor_columns(reviewer, view.row(position), cells, view.width)
            )
            cells = restyled(cells, *columns, _REVERSE)
        if isinstance(position.section, BlockSection):
            position.section.shown.add(position.row)
        has_bar = position.section in in_reach or (is_sidebar and position == view.cursor and reviewer.document.hunk)
        drawn.append((bar if has_bar else no_bar) + cells)
    return (drawn + [blank(width)] * height)[:height]


def _cursor_columns(reviewer: Reviewer, row: ScreenRow, cells: Cells, width: int) -> tuple[int, int]:
    """They are drawn in reverse, which needs no colour: a line's number, or the start of any other row."""
    if isinstance(row, SplitLine) and row.new and (reviewer.side == "head" or not row.old):
        return left_width(width) + 1, left_width(width) + 1 + GUTTER
    indent = len(text := plain_text(cells)) - len(text.lstrip())
    return 0, GUTTER if isinstance(row, CodeLine | SplitLine) or indent >= GUTTER else 2


def _with_matches(cells: Cells, pattern: re.Pattern[str], style: Style) -> Cells:
    text = plain_text(cells)
    for found in pattern.finditer(text):
        cells = restyled(cells, width_of(text[: found.start()]), width_of(text[: found.end()]), style)
    return cells


def _header(reviewer: Reviewer, width: int, has_sidebar: bool) -> StyledLine:
    """With no sidebar, it names the group and counts the notices in its place."""
    plan, pen = reviewer.index.plan, reviewer.painter.pen
    right = []
    if stale := reviewer.index.stale:
        right.append(pen.say(f"{count(len(stale), 'file')} changed: {reviewer.key('reload')} reloads  ", WARNING))
    elif reviewer.review.state.approved:
        right.append(pen.say("approved  ", GREEN))
    if plan.notices and not has_sidebar:
        right.append(pen.say(f"! {count(len(plan.notices), 'notice')}  ", WARNING))
    left, lines = reviewer.index.progress, plan.audit.read_lines
    done = (
        BAR_CELLS
        if left.is_done and not stale
        else min(BAR_CELLS * max(lines - left.lines, 0) // (lines or 1), BAR_CELLS - 1)
    )
    right += [pen.say("━" * done, GREEN), pen.say("─" * (BAR_CELLS - done), DIM), Segment(f" {_left(reviewer)} ")]
    if isinstance(group := reviewer.document.subject, Group) and not (has_sidebar or reviewer.is_at_start):
        title = f"{group.id} of {len(plan.groups):,} · {group.label}"
    else:
        request = plan.source.pull_request
        claim = f'"{request.title}"' if request and request.title else ""
        title = dotted(plan.source.description, claim, count(len(plan.files), "file"))
    room = width - line_width(right) - 1
    title = reviewer.painter.cut(pen.words(title), room - 2)
    return [Segment(" "), Segment(title, BOLD), Segment(" " * (room - width_of(title))), *right]


def _left(reviewer: Reviewer) -> str:
    hunks, lines, _ = reviewer.index.progress
    if hunks:
        return f"{count(lines, 'line') if lines else count(hunks, 'hunk')} left"
    if reviewer.withdrawn_left:
        return f"{reviewer.withdrawn_left:,} withdrawn"
    if reviewer.index.stale:
        return "out of date"
    altered = altered_files(reviewer.index)
    return f"{count(len(altered), 'file')} changed" if altered else "all read"


def _footer(reviewer: Reviewer) -> Paragraph | None:
    """What takes the place of the keys."""
    if reviewer.question:
        return Paragraph(f"{reviewer.question.text} y/n", WARNING, " ")
    if reviewer.query is not None:
        return Paragraph(
            reviewer.query + "▌", PLAIN, " In the repository: " if reviewer.searches_repository else " /", BOLD, most=3
        )
    return Paragraph(reviewer.message.text, reviewer.message.style, " ", most=3) if reviewer.message else None


def _rows_below(reviewer: Reviewer) -> str:
    """How far the block at the cursor goes on, so that it is not marked half read."""
    view = reviewer.document.view
    section, last = view.screen()[-1].position
    rows = (
        len(view.rows(section)) - 1 - last
        if section is view.cursor.section and isinstance(section, BlockSection)
        else 0
    )
    return f" ↓ {rows:,} more " if rows and not (reviewer.panel or reviewer.draft) else ""


def _key_hints(reviewer: Reviewer, width: int) -> StyledLine:
    """As many as fit, the most useful first. The ways out and to the help always stay."""
    hints = [(action, reviewer.key(action), words) for action, words in _hints(reviewer) if reviewer.key(action)]
    for hint in reversed([each for each in hints if each[0] not in ("quit", "help", "save", "back")]):
        if sum(width_of(key + words) + 3 for _, key, words in hints) > width:
            hints.remove(hint)
    line = [Segment(" ")]
    for _, key, words in hints:
        line += [reviewer.painter.pen.say(key, bold(CYAN)), reviewer.painter.pen.say(f" {words}  ")]
    return line


def _hints(reviewer: Reviewer) -> Iterator[Hint]:
    if reviewer.draft:
        yield from _draft_hints(reviewer.draft)
        return
    if reviewer.view.anchor:
        yield from (("down", "extend"), ("comment", "comment"), ("copy", "copy"), ("close", "cancel"), ("quit", "quit"))
        return
    if reviewer.search:
        yield from (("next_match", "next match"), ("previous_match", "previous"), ("close", "end search"))
    yield from _cursor_hints(reviewer)
    if reviewer.focus == "sidebar":
        yield "sidebar_files", "tree" if reviewer.saved.lists_files else "files"
        yield "sidebar", "back to the diff"
    elif reviewer.panel and not reviewer.is_at_start:
        yield from (("back", "back"), ("quit", "close"))
        return
    else:
        if unsent := reviewer.session.unsent():
            yield "send", f"send {len(unsent):,}"
        if reviewer.index.findings:
            yield "next_annotation", "annotation"
        yield "file_order", "reading order" if reviewer.saved.in_file_order else "file order"
        if not reviewer.panel:
            yield from (("overview", "overview"), ("sidebar", "sidebar"))
        yield "search", "search"
    yield from (("quit", "quit"), ("help", "keys"))


def _draft_hints(draft: Draft) -> Iterator[Hint]:
    yield from (("save", "save"), ("close", "cancel"))
    if draft.can_suggest:
        yield "suggest", "suggest"
    if draft.other_sites:
        yield "all_sites", "only here" if draft.for_all_sites else "all repeats"
    yield "write_in_editor", "editor"


def _cursor_hints(reviewer: Reviewer) -> Iterator[Hint]:
    row, section = reviewer.view.row(), reviewer.view.cursor.section
    if comment := comment_of(row):
        if not reviewer.is_at_comment_in_place:
            yield "open", "go there"
        yield from (("reply", "reply"), ("resolve", "reopen" if comment.state == "resolved" else "resolve"))
        if reviewer.session.is_editable(comment):
            yield "edit", "edit"
        if reviewer.session.is_deletable(comment):
            yield "delete", "delete"
    elif annotation_of(row):
        yield from (("comment", "make it a comment"), ("delete", "dismiss"))
    elif target := target_of(row):
        yield "open", "go there"
        if isinstance(target, TreeRow):
            yield from _LOOK_UPS[1:]
        if reviewer.focus == "sidebar" and isinstance(target, Group | File | TreeRow):
            yield "mark", "mark"
    elif reviewer.panel:
        yield from _panel_hints(reviewer.panel)
    else:
        yield from _section_hints(reviewer, section)


def _panel_hints(panel: Panel) -> Iterator[Hint]:
    if len(panel.names) > 1:
        yield "right", shorten(panel.names[1].title, LONGEST_HINT)
    if len(panel.view.sections) > 1:
        yield "next_block", f"next ({panel.view.cursor.section.at + 1:,} of {len(panel.view.sections):,})"
    if isinstance(panel.view.cursor.section, ExcerptSection):
        yield from (("open", "go there"), *_LOOK_UPS, ("mentions", "mentions"), ("comment", "comment"))
    elif panel.word:
        yield "mentions", "mentions"
    elif panel.name == "overview":
        yield from (("open", "read the diff"), ("down", "choose where"))
    else:
        yield "page_down", "scroll"


def _section_hints(reviewer: Reviewer, section: Section) -> Iterator[Hint]:
    index = reviewer.index
    if isinstance(section, HeadingSection):
        verb = "unmark" if index.progress_in(hunks_of(section.subject, index)).is_done else "mark"
        noun = "group" if isinstance(section.subject, Group) else "file"
        yield from (("next_block", "first block"), ("mark", f"{verb} {noun}"), ("next_group", f"next {noun}"))
        yield "comment", "comment on the change" if noun == "group" else "comment"
    elif isinstance(section, WithdrawnSection):
        if not section.is_seen:
            yield "mark", "mark seen"
        yield "open", "close" if section.is_open else "open"
    elif isinstance(section, BlockSection | FoldSection):
        mark = "mark", "unmark" if all(map(index.is_seen, section.hunks)) else "mark seen"
        if isinstance(section, FoldSection):
            yield from (("open", "close" if section.blocks else "open"), mark)
        elif section.is_closed(index):
            yield from (("open", "open"), mark)
        else:
            yield from (mark, *_open_block_hints(reviewer, section))
    else:
        if index.progress.hunks:
            yield "next_unread", "next unread"
        yield from (
            ("comment", "comment on the change"),
            ("reload", "reload") if index.stale else ("approve", "approve"),
        )


def _open_block_hints(reviewer: Reviewer, section: BlockSection) -> Iterator[Hint]:
    if _rows_below(reviewer):
        yield "page_down", "read on"
    if isinstance(row := reviewer.view.row(), NoteLine) and row.kind == "elided":
        yield "open", "open"
    yield "comment", "comment"
    if any(hunk.moved_with for hunk in section.hunks):
        yield "other_end", "other end"
    yield from _LOOK_UPS if reviewer.view.cursor.row else _LOOK_UPS[1:]
    yield "more_context", "context"
