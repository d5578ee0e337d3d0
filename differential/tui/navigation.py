"""Actions that go somewhere: to a place, a comment, a match, a definition or the other end."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache, partial

from differential.model.plan import Group, Hunk
from differential.model.review import Comment
from differential.review.comments import Place
from differential.tui import panels
from differential.tui.document import TextSearch, place_of
from differential.tui.paint import (
    BLANK,
    Painted,
    Paragraph,
    Target,
    comment_of,
    line_on,
    lines_of,
    number_on,
    place_of_comment,
    row_at,
    text_of,
)
from differential.tui.reviewer import Reviewer
from differential.tui.sections import BlockSection, FoldSection, GroupSection, Section, WithdrawnSection
from differential.tui.viewport import RowPosition
from differential.views import overview
from differential.views.first_screen import first_screen
from differential.views.index import Index
from differential.views.rows import NoteLine
from differential.views.styled import Pen

NAME = re.compile(r"[^\W\d][\w$]*[?!]?")


def follow(reviewer: Reviewer, target: Target) -> None:
    if target == "notices":
        return list_notices(reviewer)
    if isinstance(target, Comment):
        return to_comment(reviewer, target)
    if isinstance(target, Place):
        return to_place(reviewer, target)
    leave_for_diff(reviewer)
    if isinstance(target, str):
        reviewer.document.show(reviewer.document.withdrawn[0])
    elif isinstance(target, Group):
        reviewer.document.show_group(target)
    else:
        reviewer.document.view.jump(reviewer.document.find_hunk(target))
    return None


def leave_for_diff(reviewer: Reviewer) -> None:
    reviewer.jumps.append(reviewer.document.view.cursor)
    reviewer.focus, reviewer.panel, reviewer.document.view.anchor = "diff", None, None


def back(reviewer: Reviewer) -> None:
    view = reviewer.document.view
    while reviewer.jumps:
        section, row = reviewer.jumps.pop()
        if view.has(section) and (section, row) != view.cursor:
            reviewer.focus, reviewer.panel = "diff", None
            return view.jump(RowPosition(section, min(row, len(view.rows(section)) - 1)))
    return reviewer.say("There is no jump to go back from.")


def to_place(reviewer: Reviewer, place: Place) -> None:
    """A place that the diff does not draw is shown in its file."""
    if position := reviewer.document.find(place):
        leave_for_diff(reviewer)
        reviewer.side = place.side
        reviewer.document.view.jump(position)
    else:
        peek(reviewer, "", "Outside the diff", place)


def to_comment(reviewer: Reviewer, comment: Comment) -> None:
    if position := reviewer.document.find_comment(comment):
        leave_for_diff(reviewer)
        reviewer.document.view.jump(position)
        return
    if comment.line:
        to_place(reviewer, place_of_comment(comment)._replace(line=comment.end_line))
        if _to_row_of(reviewer, comment):
            return
    reviewer.panel = None
    list_comments(reviewer)
    _to_row_of(reviewer, comment)


def _to_row_of(reviewer: Reviewer, comment: Comment) -> bool:
    section = reviewer.view.cursor.section
    found = [
        at for at, row in enumerate(reviewer.view.rows(section)) if isinstance(row, NoteLine) and row.comment == comment
    ]
    if found:
        reviewer.view.jump(RowPosition(section, found[0]))
    return bool(found)


def peek(
    reviewer: Reviewer, name: str, title: str, place: Place, peek_at_next: Callable[[], None] | None = None
) -> None:
    path = place.path or ""
    if (text := reviewer.files.text(path, place.side == "head")) is None:
        reviewer.say(f"{path} is not in this version.")
        return
    title += f" · {overview.on_side(overview.place(path, place.line), place.side)}"
    panel = reviewer.open_panel(name, title, lambda _: panels.lines_around(reviewer.index, place, text), place)
    panel.peek_at_next, section = peek_at_next, panel.view.sections[0]
    panel.view.jump(RowPosition(section, row_at(panel.view.rows(section), place) or 0), 2 if name else 5)


def _peek_in_turn(reviewer: Reviewer, name: str, places: Sequence[tuple[str, Place]], at: int = 0) -> None:
    """The key that opened the peek goes on to the next."""
    title, place = places[at]
    if len(places) == 1:
        return peek(reviewer, name, title, place)
    onward = partial(_peek_in_turn, reviewer, name, places, (at + 1) % len(places))
    return peek(reviewer, name, f"{title} ({at + 1} of {len(places):,})", place, onward)


def place_at(reviewer: Reviewer) -> Place | None:
    """Of the cursor or the range. On a heading it is the file, and on a group's heading the whole change."""
    view = reviewer.view
    section, row = view.selected()[0].section, view.row()
    if comment := comment_of(row):
        return place_of_comment(comment)
    if isinstance(row, Paragraph) and isinstance(row.target, Place):
        return row.target
    if reviewer.panel and reviewer.panel.place and view is reviewer.panel.view:
        path = reviewer.panel.place.path
    elif isinstance(section, BlockSection):
        path = section.block.path
    elif isinstance(section, WithdrawnSection):
        path = section.changes[0].path
        return Place(path) if reviewer.files.text(path, True) is not None else Place()
    else:
        return Place() if reviewer.is_in_diff and not isinstance(section, FoldSection) else None
    rows = [view.row(each) for each in view.selected()]
    if isinstance(row, NoteLine) and not view.anchor:  # A note stands for the line that it is under.
        rows = [each for each in view.rows(section)[: view.cursor.row] if lines_of(each)][-1:]
    lines = [line for each in rows if (line := line_on(each, reviewer.side))]
    for side in ("base", "head") if reviewer.side == "base" and reviewer.maker.is_split else ("head", "base"):
        if numbers := [number for line in lines if (number := number_on(line, side))]:
            return Place(path, min(numbers), max(numbers), side)
    if lines and lines[0].hunk:  # Of an original, so the nearest line of the file itself stands for it.
        return Place(path, max(lines[0].hunk.new_start, 1))
    return Place(path)


def other_end(reviewer: Reviewer) -> None:
    if reviewer.panel and reviewer.panel.name == "other_end":
        return reviewer.panel.peek_at_next() if reviewer.panel.peek_at_next else close_panel(reviewer)
    section, row = reviewer.view.cursor.section, reviewer.view.row()
    line = line_on(row, reviewer.side)
    hunks = [line.hunk] if line and line.hunk else []
    for hunk in hunks + (section.hunks if isinstance(section, BlockSection | FoldSection) else []):
        if ends := _ends(reviewer, hunk):
            return _peek_in_turn(reviewer, "other_end", ends)
    return reviewer.say("Nothing here is moved, repeated or copied.")


def _ends(reviewer: Reviewer, hunk: Hunk) -> list[tuple[str, Place]]:
    index = reviewer.index
    if hunk.moved_with and hunk.id not in hunk.moved_with:
        return [("Moved from" if hunk.new_count else "Moved to", place_of(index.hunks[hunk.moved_with[0]]))]
    if (original := hunk.original) and original.side in ("base", "head"):
        return [("Original", Place(original.path, original.start, side=original.side))]
    exemplars = [("Exemplar", place_of(index.hunks[name])) for name in hunk.shown_by]
    return exemplars or [("Repeat", place_of(each)) for each in index.repeats_of.get(hunk.id, ())]


def definition(reviewer: Reviewer, word: str = "") -> None:
    if reviewer.panel and reviewer.panel.name == "definition" and reviewer.panel.peek_at_next and not word:
        return reviewer.panel.peek_at_next()
    line, place = line_on(reviewer.view.row(), reviewer.side), place_at(reviewer)
    if not (line and place):
        return reviewer.say("Put the cursor on a line of code to look up a name on it.")
    cursor, path, number, side = reviewer.view.cursor, place.path or "", place.line or 0, place.side
    session, file = reviewer.session, reviewer.index.files.get(path)
    asked = file.old_path if side == "base" and file and file.old_path else path

    def look_up() -> list[tuple[str, Place]]:
        """Guesses are offered only where there is nothing else."""
        answers = session.lookup().navigator(side).definitions_at(asked, number)
        answers = [each for each in answers if each.name in (word, word.rstrip("?!")) or not word]
        found = [
            (each.title if answer.is_sure else f"Perhaps {each.title}", answer.is_sure, each)
            for answer in answers
            for each in answer.definitions
            if (each.path, each.line + 1) != (asked, number)
        ]
        renamed = reviewer.files.renamed if side == "base" else {}
        return list(
            dict.fromkeys(
                (title, Place(renamed.get(each.path, each.path), each.line + 1, side=side))
                for title, _, each in [each for each in found if each[1]] or found
            )
        )

    def show(done: Future[list[tuple[str, Place]]]) -> None:
        if reviewer.view.cursor != cursor or reviewer.draft:
            return
        reviewer.message = None
        if places := done.result():
            _peek_in_turn(reviewer, "definition", places)
        else:
            reviewer.say(f"The repository defines {'no ' + word if word else 'no other name on this line'}.")

    reviewer.say("Looking for definitions…")
    reviewer.asking.ask(look_up, show)
    return None


def search(reviewer: Reviewer, query: str) -> None:
    reviewer.search = TextSearch(query, reviewer.review.texts) if query else reviewer.search
    if reviewer.search:
        if reviewer.focus == "sidebar" or not reviewer.panel:
            leave_for_diff(reviewer)
        next_match(reviewer, 1)


def next_match(reviewer: Reviewer, direction: int) -> None:
    view, search = reviewer.view, reviewer.search
    if not search:
        return None
    if reviewer.is_in_diff:
        found = next(reviewer.document.matches(search, direction), None)
    else:
        onward = [*view.walk(view.cursor, direction), *reversed([view.cursor, *view.walk(view.cursor, -direction)])]
        found = next((each for each in onward if search.matches(text_of(view.row(each)))), None)
    if not found:
        reviewer.search = None
        return reviewer.say(f"Nothing matches '{search.query}'.")
    if found == view.cursor:
        reviewer.say("This is the only match.")
    elif (found.order < view.cursor.order) == (direction > 0):
        reviewer.say(f"The search wrapped to the {'top' if direction > 0 else 'end'}.")
    return view.jump(found)


def step(reviewer: Reviewer, direction: int, wanted: Callable[[Section], bool]) -> None:
    """Going up, the top of the one that the cursor is in comes first."""
    document, view = reviewer.document, reviewer.document.view
    reviewer.focus, reviewer.panel, view.anchor = "diff", None, None
    here = view.cursor.section
    inside = [here] if direction < 0 and view.cursor != view.first_row(here) else []
    if section := next(filter(wanted, inside + document.onward(direction)), None):
        document.show(section)
    else:
        view.to_end(direction)


def is_group(section: Section) -> bool:
    return isinstance(section, GroupSection)


def is_block(section: Section) -> bool:
    return isinstance(section, BlockSection | FoldSection | WithdrawnSection)


def next_unread(reviewer: Reviewer) -> None:
    leave_for_diff(reviewer)
    reviewer.document.show_next_unread()


def close_panel(reviewer: Reviewer) -> None:
    reviewer.panel = None


def toggle_panel(reviewer: Reviewer, name: str, title: str, make: Callable[[int], Section]) -> None:
    if reviewer.panel and reviewer.panel.name == name and reviewer.focus == "diff":
        close_panel(reviewer)
    else:
        reviewer.open_panel(name, title, make)


def list_notices(reviewer: Reviewer) -> None:
    rows = panels.notice_rows(reviewer.index) or [Paragraph("The plan has no notices.")]
    toggle_panel(reviewer, "notices", "Notices", lambda _: Section(rows=rows))


def list_comments(reviewer: Reviewer) -> None:
    none = Paragraph(f"No comments yet. Press {reviewer.key('comment')} on a line to write one.")
    toggle_panel(
        reviewer, "comments", "Comments", lambda _: Section(rows=panels.comment_list(reviewer.index) or [none])
    )


def show_keys(reviewer: Reviewer) -> None:
    toggle_panel(reviewer, "help", "Keys", lambda _: Section(rows=panels.help_rows(reviewer.setup.keys)))


def show_overview(reviewer: Reviewer) -> None:
    """It opens empty, since the words for a large plan take longer than a key may."""
    plan, state = reviewer.review.plan, reviewer.review.state._replace(seen=reviewer.index.seen)

    @cache
    def make(width: int) -> Section:
        # The index is its own, since marks go on changing the reviewer's meanwhile.
        items = first_screen(Index(plan, state), Pen(width, True, reviewer.look.ascii_only))
        return Section(rows=[Painted(line) if line else BLANK for item in items for line in item.lines])

    def fill(done: Future[Section]) -> None:
        if panel and panel is reviewer.panel:
            panel.remake = make
            reviewer.remake_panel()

    toggle_panel(reviewer, "overview", "The plan", lambda _: Section(rows=[Paragraph("…")]))
    if panel := reviewer.panel:
        reviewer.asking.ask(partial(make, panel.view.width), fill)
