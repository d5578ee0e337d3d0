"""Actions that go somewhere: to a place, a comment, a match, a definition or the other end."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache, partial

from differential.model.comment import Comment
from differential.model.plan import Group, Hunk
from differential.review.comments import Place
from differential.tui import panels
from differential.tui.declarations import Definition
from differential.tui.document import place_of
from differential.tui.entries import BlockEntry, Entry, FoldEntry, GroupEntry, WithdrawnEntry
from differential.tui.notes import place_of_comment
from differential.tui.reviewer import Reviewer
from differential.tui.rows import Target, Words, comment_of, line_on, lines_of, number_on, text_of
from differential.tui.search import Search
from differential.tui.view import Position
from differential.views.overview import place as worded
from differential.views.rows import Note

NAME = re.compile(r"[^\W\d][\w$]*[?!]?")


def follow(r: Reviewer, target: Target) -> None:
    if target == "notices":
        return list_notices(r)
    if isinstance(target, Comment):
        return to_comment(r, target)
    if isinstance(target, Place):
        return to_place(r, target)
    leave_for_diff(r)
    if isinstance(target, str):
        r.document.show(r.document.withdrawn[0])
    elif isinstance(target, Group):
        r.document.show_group(target)
    else:
        r.document.view.jump(r.document.find_hunk(target))
    return None


def leave_for_diff(r: Reviewer) -> None:
    r.jumps.append(r.document.view.cursor)
    r.focus, r.panel, r.document.view.anchor = "diff", None, None


def back(r: Reviewer) -> None:
    view = r.document.view
    while r.jumps:
        entry, row = r.jumps.pop()
        if view.has(entry) and (entry, row) != view.cursor:
            r.focus, r.panel = "diff", None
            return view.jump(Position(entry, min(row, len(view.rows(entry)) - 1)))
    return r.say("There is no jump to go back from.")


def to_place(r: Reviewer, place: Place) -> None:
    """A place that the diff does not draw is shown in its file."""
    if position := r.document.find(place):
        leave_for_diff(r)
        r.side = place.side
        r.document.view.jump(position)
    else:
        peek(r, "", "Outside the diff", place)


def to_comment(r: Reviewer, comment: Comment) -> None:
    if position := r.document.find_comment(comment):
        leave_for_diff(r)
        r.document.view.jump(position)
        return
    if comment.line:
        to_place(r, place_of_comment(comment)._replace(line=comment.end_line))
        if _to_row_of(r, comment):
            return
    r.panel = None
    list_comments(r)
    _to_row_of(r, comment)


def _to_row_of(r: Reviewer, comment: Comment) -> bool:
    entry = r.view.cursor.entry
    found = [at for at, row in enumerate(r.view.rows(entry)) if isinstance(row, Note) and row.comment == comment]
    if found:
        r.view.jump(Position(entry, found[0]))
    return bool(found)


def peek(r: Reviewer, name: str, title: str, place: Place, others: Sequence[Callable[[], None]] = ()) -> None:
    path = place.path or ""
    if (text := r.files.text(path, place.side == "head")) is None:
        return r.say(f"{path} is not in this version.")
    where = worded(path, place.line) + " in the base" * (place.side == "base")
    panel = r.open_panel(name, f"{title} · {where}", lambda _: panels.excerpt(r.index, place, text), place)
    panel.others, entry = list(others), panel.view.entries[0]
    rows = enumerate(panel.view.rows(entry))
    found = (at for at, row in rows for line in lines_of(row) if number_on(line, place.side) == place.line)
    return panel.view.jump(Position(entry, next(found, 0)), 2 if name else 5)


def _peek_in_turn(r: Reviewer, name: str, places: Sequence[tuple[str, Place]], at: int = 0) -> None:
    """The key that opened the peek goes on to the next."""
    title, place = places[at]
    if len(places) == 1:
        return peek(r, name, title, place)
    onward = partial(_peek_in_turn, r, name, places, (at + 1) % len(places))
    return peek(r, name, f"{title} ({at + 1} of {len(places):,})", place, [onward])


def place_at(r: Reviewer) -> Place | None:
    """Of the cursor or the range. On a heading it is the file, and on a group's heading the whole change."""
    view = r.view
    entry, row = view.selected()[0].entry, view.row()
    if comment := comment_of(row):
        return place_of_comment(comment)
    if isinstance(row, Words) and isinstance(row.target, Place):
        return row.target
    if r.panel and r.panel.place and view is r.panel.view:
        path = r.panel.place.path
    elif isinstance(entry, BlockEntry):
        path = entry.block.path
    elif isinstance(entry, WithdrawnEntry):
        path = entry.changes[0].path
        return Place(path) if r.files.text(path, True) is not None else Place()
    else:
        return Place() if r.is_in_diff and not isinstance(entry, FoldEntry) else None
    rows = [view.row(each) for each in view.selected()]
    if isinstance(row, Note) and not view.anchor:  # A note stands for the line that it is under.
        rows = [each for each in view.rows(entry)[: view.cursor.row] if lines_of(each)][-1:]
    lines = [line for each in rows if (line := line_on(each, r.side))]
    for side in ("base", "head") if r.side == "base" and r.maker.is_split else ("head", "base"):
        if numbers := [number for line in lines if (number := number_on(line, side))]:
            return Place(path, min(numbers), max(numbers), side)
    if lines and lines[0].hunk:  # Of an original, so the nearest line of the file itself stands for it.
        return Place(path, max(lines[0].hunk.new_start, 1))
    return Place(path)


def other_end(r: Reviewer) -> None:
    if r.panel and r.panel.name == "other_end":
        return r.panel.others[0]() if r.panel.others else close_panel(r)
    entry, row = r.view.cursor.entry, r.view.row()
    line = line_on(row, r.side)
    hunks = [line.hunk] if line and line.hunk else []
    for hunk in hunks + (entry.hunks if isinstance(entry, BlockEntry | FoldEntry) else []):
        if ends := _ends(r, hunk):
            return _peek_in_turn(r, "other_end", ends)
    return r.say("Nothing here is moved, repeated or copied.")


def _ends(r: Reviewer, hunk: Hunk) -> list[tuple[str, Place]]:
    index = r.index
    if hunk.moved_with and hunk.id not in hunk.moved_with:
        return [("Moved from" if hunk.new_count else "Moved to", place_of(index.hunks[hunk.moved_with[0]]))]
    if (original := hunk.original) and original.side in ("base", "head"):
        return [("Original", Place(original.path, original.start, side=original.side))]
    exemplars = [("Exemplar", place_of(index.hunks[name])) for name in hunk.shown_by]
    return exemplars or [("Repeat", place_of(each)) for each in index.repeats_of.get(hunk.id, ())]


def definition(r: Reviewer, word: str = "") -> None:
    if r.panel and r.panel.name == "definition" and r.panel.others and not word:
        return r.panel.others[0]()
    line, place = line_on(r.view.row(), r.side), place_at(r)
    if not (line and place):
        return r.say("Put the cursor on a line of code to look up a name on it.")
    names = NAME.findall(word or "".join(segment.text for segment in line.segments))
    names += [name[:-1] for name in names if name[-1] in "?!"]  # They are part of a name only in some languages.
    cursor = r.view.cursor

    def show(done: Future[list[Definition]]) -> None:
        if r.view.cursor != cursor or r.draft:
            return
        places = [(each.scope, Place(path, each.head + 1, side=side)) for path, side, each in done.result()]
        r.message = None
        if places := [each for each in places if each[1] != place._replace(end_line=None)]:
            _peek_in_turn(r, "definition", places)
        else:
            r.say(f"The changed files define {'no ' + word if word else 'no other name on this line'}.")

    r.say("Looking for definitions…")
    r.asking.ask(partial(r.maker.declarations.definitions, names, place.path or "", place.side), show)
    return None


def search(r: Reviewer, query: str) -> None:
    r.search = Search(query, r.review.texts) if query else r.search
    if r.search:
        if r.focus == "sidebar" or not r.panel:
            leave_for_diff(r)
        next_match(r, 1)


def next_match(r: Reviewer, direction: int) -> None:
    view, search = r.view, r.search
    if not search:
        return None
    if r.is_in_diff:
        found = next(r.document.matches(search, direction), None)
    else:
        onward = [*view.walk(view.cursor, direction), *reversed([view.cursor, *view.walk(view.cursor, -direction)])]
        found = next((each for each in onward if search.matches(text_of(view.row(each)))), None)
    if not found:
        r.search = None
        return r.say(f"Nothing matches '{search.query}'.")
    if found == view.cursor:
        r.say("This is the only match.")
    elif (found.order < view.cursor.order) == (direction > 0):
        r.say(f"The search wrapped to the {'top' if direction > 0 else 'end'}.")
    return view.jump(found)


def step(r: Reviewer, direction: int, wanted: Callable[[Entry], bool]) -> None:
    """Going up, the top of the one that the cursor is in comes first."""
    document, view = r.document, r.document.view
    r.focus, r.panel, view.anchor = "diff", None, None
    here = view.cursor.entry
    inside = [here] * (direction < 0 and view.cursor != view.first_row(here))
    if entry := next(filter(wanted, inside + document.onward(direction)), None):
        document.show(entry)
    else:
        view.to_end(direction)


def is_group(entry: Entry) -> bool:
    return isinstance(entry, GroupEntry)


def is_block(entry: Entry) -> bool:
    return isinstance(entry, BlockEntry | FoldEntry | WithdrawnEntry)


def next_unread(r: Reviewer) -> None:
    leave_for_diff(r)
    r.document.show(r.document.next_unread() or r.document.entries[-1])


def close_panel(r: Reviewer) -> None:
    r.panel = None


def toggle_panel(r: Reviewer, name: str, title: str, make: Callable[[int], Entry]) -> None:
    if r.panel and r.panel.name == name and r.focus == "diff":
        close_panel(r)
    else:
        r.open_panel(name, title, make)


def list_notices(r: Reviewer) -> None:
    rows = panels.notice_rows(r.index) or [Words("The plan has no notices.")]
    toggle_panel(r, "notices", "Notices", lambda _: Entry(rows=rows))


def list_comments(r: Reviewer) -> None:
    none = Words(f"No comments yet. Press {r.key('comment')} on a line to write one.")
    toggle_panel(r, "comments", "Comments", lambda _: Entry(rows=panels.comment_list(r.index) or [none]))


def show_keys(r: Reviewer) -> None:
    toggle_panel(r, "help", "Keys", lambda _: Entry(rows=panels.help_rows(r.setting.keys)))


def show_overview(r: Reviewer) -> None:
    """It opens empty, since the words for a large plan take longer than a key may."""
    index, state, ascii_only = r.index, r.review.state._replace(seen=r.index.seen), r.look.ascii_only

    @cache
    def make(width: int) -> Entry:
        return Entry(rows=panels.overview_rows(index, state, width, ascii_only))

    def fill(done: Future[Entry]) -> None:
        if panel and panel is r.panel:
            panel.remake = make
            r.remake_panel()

    toggle_panel(r, "overview", "The plan", lambda _: Entry(rows=[Words("…")]))
    if panel := r.panel:
        r.asking.ask(partial(make, panel.view.width), fill)
