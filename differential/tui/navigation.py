"""Actions that go somewhere: to a place, a comment, a match, a panel or the other end."""

from collections.abc import Callable, Sequence
from typing import cast

from differential.model.change import NEW
from differential.model.plan import Annotation, File, Hunk
from differential.model.proof import Original
from differential.model.review import Comment
from differential.review.comments import Place
from differential.review.lookup import Name, Related, Relation, Site
from differential.tui import panels
from differential.tui.document import TextSearch, place_of
from differential.tui.paint import (
    BLANK,
    BlockTitle,
    Paragraph,
    Target,
    annotation_of,
    comment_of,
    line_on,
    lines_of,
    number_on,
    row_at,
    target_of,
    text_of,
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
)
from differential.tui.viewport import RowPosition, Viewport
from differential.views.captions import other_ends
from differential.views.index import side_number
from differential.views.outline import TreeRow
from differential.views.rows import NoteLine
from differential.views.styled import Pen

MOST_ABOVE = 6  # Lines of a definition's docs that are in sight above its name.


def follow(reviewer: Reviewer, target: Target) -> None:
    document = reviewer.document
    match target:
        case "notices":
            list_notices(reviewer)
        case "annotations":
            list_annotations(reviewer)
        case Comment():
            to_comment(reviewer, target)
        case Place():
            to_place(reviewer, target)
        case Annotation():
            position = document.find_annotation(target)
            leave_for_diff(reviewer)
            document.view.jump(position or document.view.cursor)
        case "withdrawn":
            leave_for_diff(reviewer)
            document.show(document.withdrawn[0])
        case Hunk():
            leave_for_diff(reviewer)
            document.view.jump(document.find_hunk(target))
        case _:
            leave_for_diff(reviewer)
            document.show_subject(target)


def leave_for_diff(reviewer: Reviewer) -> None:
    reviewer.remember()
    reviewer.panel = None


def back(reviewer: Reviewer) -> None:
    view = reviewer.document.view
    while reviewer.jumps:
        panel, (section, row), y = reviewer.jumps.pop()
        if view.has(section) and (panel is not reviewer.panel or (section, row) != view.cursor):
            reviewer.focus, reviewer.panel = "diff", panel
            reviewer.remake_panel()
            return view.jump(RowPosition(section, min(row, len(view.rows(section)) - 1)), y)
    return reviewer.say("There is no jump to go back from.")


def to_place(reviewer: Reviewer, place: Place) -> None:
    """A place that the diff does not draw is shown in its file."""
    if position := reviewer.document.find(place):
        leave_for_diff(reviewer)
        reviewer.side = place.side
        reviewer.document.view.jump(position)
    elif reviewer.session.files.text(place.path or "", side_number(place.side)) is None:
        reviewer.say(f"{place.path} is not in this version.")
    else:
        peek(reviewer, "open", "Outside the diff", [panels.site_at(place)])


def peek(reviewer: Reviewer, name: str, title: str, sites: Sequence[Site]) -> Panel:
    """One place is shown in its file, with the cursor on it. Several are a list of excerpts."""
    is_peek = not reviewer.panel or reviewer.panel.is_peek
    if_none = "No test uses it directly. Its callers may have tests." if name == "tests" else "None was found."
    whole = [panels.in_its_file(sites[0])] if len(sites) == 1 else sites
    panel = reviewer.open_panel(name, title, _excerpts(whole, if_none))
    panel.is_peek, section = is_peek, panel.view.sections[0]
    if len(sites) == 1:
        above = min(max((sites[0].place.line or 0) - sites[0].lines.start, 1), MOST_ABOVE)
        panel.view.jump(RowPosition(section, row_at(panel.view.rows(section), sites[0].place) or 0), above + 1)
    return panel


def _excerpts(sites: Sequence[Site], if_none: str) -> list[Section]:
    return [ExcerptSection(site) for site in sites] or [Section(rows=[Paragraph(if_none)])]


def to_comment(reviewer: Reviewer, comment: Comment) -> None:
    if position := reviewer.document.find_comment(comment):
        leave_for_diff(reviewer)
        reviewer.document.view.jump(position)
        return
    if comment.line:
        to_place(reviewer, Place.of(comment)._replace(line=comment.end_line))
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


def place_at(reviewer: Reviewer) -> Place | None:
    """Of the cursor or the range. On a heading it is the file, and on a group's heading the whole change."""
    view = reviewer.view
    section, row = view.selected()[0].section, view.row()
    if comment := comment_of(row):
        return Place.of(comment)
    if isinstance(target := target_of(row), Place):
        return target
    if isinstance(target, File):
        return Place(target.path)
    if isinstance(target, TreeRow):
        return Place(target.entry.path, target.entry.line, side="base" if target.entry.change == "removed" else "head")
    if isinstance(section, ExcerptSection):
        if isinstance(row, BlockTitle):
            return section.site.place
        path = section.site.place.path
    elif isinstance(section, HeadingSection) and isinstance(section.subject, File):
        return Place(section.subject.path)
    elif isinstance(section, BlockSection):
        path = section.block.path
    elif isinstance(section, WithdrawnSection):
        path = section.changes[0].path
        return Place(path) if reviewer.session.files.text(path, NEW) is not None else Place()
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
    section, row = reviewer.view.cursor.section, reviewer.view.row()
    line = line_on(row, reviewer.side)
    hunks = [line.hunk] if line and line.hunk else []
    for hunk in hunks + (section.hunks if isinstance(section, BlockSection | FoldSection) else []):
        title, ends = other_ends(hunk, reviewer.index)
        if places := list(map(_place_of_end, ends)):
            peek(reviewer, "other_end", title, list(map(panels.site_at, places)))
            return
    reviewer.say("Nothing here is moved, repeated or copied.")


def _place_of_end(end: Hunk | Original) -> Place:
    if isinstance(end, Hunk):
        return place_of(end)
    return Place(end.path, end.start, side="base" if end.side == "base" else "head")


def look_up(reviewer: Reviewer, relation: Relation, *, only_word: bool = False) -> None:
    """Of the names on a line of code. On a heading or in the tree, of the declaration that it stands for."""
    row, section = reviewer.view.row(), reviewer.view.cursor.section
    place, word, lookup = place_at(reviewer), reviewer.word, reviewer.session.lookup
    if not (place and (place.line or isinstance(section, BlockSection))):
        reviewer.say("Put the cursor on a line of code, a block's heading or a declaration in the tree.")
        return

    def find() -> list[Name]:
        if isinstance(section, BlockSection) and not place.line:
            return sorted(lookup().declared_in(section.hunks), key=lambda name: not name.is_spelt(word))
        if isinstance(row, BlockTitle) or target_of(row):
            return lookup().declared_around(place)
        return [each for each in lookup().names_at(place, relation, word) if each.is_spelt(word) or not only_word]

    _ask(reviewer, relation, find)


def next_name(reviewer: Reviewer, panel: Panel, direction: int) -> None:
    """The same look-up for another name on the line takes the panel's place."""
    names = [*panel.names[direction:], *panel.names[:direction]]
    _ask(reviewer, cast(Relation, panel.name), lambda: names, is_step=False)


def _ask(reviewer: Reviewer, relation: Relation, find: Callable[[], list[Name]], *, is_step: bool = True) -> None:
    session = reviewer.session

    def work() -> tuple[list[Name], Related | None]:
        names = find()
        return names, session.lookup().related(names[0], relation) if names else None

    def show(answer: tuple[list[Name], Related | None]) -> None:
        names, related = answer
        if not related:
            reviewer.say(f"No name here could be resolved. {reviewer.key('mentions')} searches the repository's text.")
            return
        panel = peek(reviewer, relation, related.summary, related.sites)
        panel.names, panel.word = names, names[0].word
        if not is_step:
            reviewer.jumps.pop()

    reviewer.ask(f"Looking for the {relation}…", work, show)


def search_repository(reviewer: Reviewer, text: str) -> None:
    def show(related: Related) -> None:
        peek(reviewer, "mentions", related.summary, related.sites).word = text

    if text:
        lookup = reviewer.session.lookup
        reviewer.ask(f"Looking for {text}…", lambda: lookup().mentions(text), show)


def next_annotation(reviewer: Reviewer, direction: int) -> None:
    if annotation := reviewer.document.next_annotation(direction):
        follow(reviewer, annotation)
    else:
        reviewer.say("There are no annotations.")


def search(reviewer: Reviewer, query: str) -> None:
    reviewer.search = TextSearch(query, reviewer.review.texts) if query else reviewer.search
    if reviewer.search:
        reviewer.word = reviewer.search.query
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
    document, view = reviewer.document, reviewer.view
    if reviewer.panel and reviewer.panel.name == "overview" and reviewer.focus == "diff":
        return reviewer.close_panel()  # What is next is behind it.
    if reviewer.focus == "sidebar" or not (reviewer.panel and len(view.sections) > 1):
        reviewer.focus, view = "diff", document.view
        reviewer.close_panel()
    here, view.anchor = view.cursor.section, None
    inside = [here] if direction < 0 and view.cursor != view.first_row(here) else []
    if reviewer.panel:
        at = min(max(here.at + direction, 0), len(view.sections) - 1)
        return _to_excerpt(view, view.sections[at])
    section = next(filter(wanted, inside + document.onward(direction)), None)
    return document.show(section) if section else view.to_end(direction)


def _to_excerpt(view: Viewport, section: Section) -> None:
    first = view.first_row(section)
    view.jump(first, min(first.row, view.height - 1))


def is_heading(section: Section) -> bool:
    return isinstance(section, HeadingSection)


def is_block(section: Section) -> bool:
    return isinstance(section, BlockSection | FoldSection | WithdrawnSection)


def next_unread(reviewer: Reviewer) -> None:
    is_behind = reviewer.panel and reviewer.document.is_unread(reviewer.document.view.cursor.section)
    leave_for_diff(reviewer)
    if not is_behind:
        reviewer.document.show_next_unread()


def leave_panel(reviewer: Reviewer) -> None:
    """For the diff, or for the overview if the panel was opened from that."""
    reviewer.panel = None
    while not reviewer.panel and reviewer.jumps and (before := reviewer.jumps[-1].panel):
        reviewer.jumps.pop()
        reviewer.panel = before if before.name == "overview" else None
    reviewer.remake_panel()


def _toggle_panel(reviewer: Reviewer, name: str, title: str, make: Callable[[int], list[Section]]) -> None:
    if reviewer.panel and reviewer.panel.name == name and reviewer.focus == "diff":
        leave_panel(reviewer)
    else:
        reviewer.open_panel(name, title, make(0)).remake = make


def list_notices(reviewer: Reviewer) -> None:
    sites = panels.notice_sites(reviewer.index)
    _toggle_panel(reviewer, "notices", "Notices", lambda _: _excerpts(sites, "The plan has no notices."))


def list_annotations(reviewer: Reviewer) -> None:
    def make(_: int) -> list[Section]:
        return _excerpts(panels.annotation_sites(reviewer.index), "There are no annotations.")

    _toggle_panel(reviewer, "annotations", "Annotations", make)
    if panel := reviewer.panel:
        panel.view.stops_at = lambda row: annotation_of(row) is not None
        _to_excerpt(panel.view, panel.view.sections[0])


def list_comments(reviewer: Reviewer) -> None:
    none = Paragraph(f"No comments yet. Press {reviewer.key('comment')} on a line to write one.")
    _toggle_panel(
        reviewer, "comments", "Comments", lambda _: [Section(rows=panels.comment_list(reviewer.index) or [none])]
    )


def show_keys(reviewer: Reviewer) -> None:
    _toggle_panel(reviewer, "help", "Keys", lambda _: [Section(rows=panels.help_rows(reviewer.setup.keys))])


def show_overview(reviewer: Reviewer) -> None:
    """Its rows are made when it is drawn, since only then is its width known."""

    def make(width: int) -> list[Section]:
        pen = Pen(width, True, reviewer.look.ascii_only)
        return [Section(rows=panels.overview_rows(reviewer.index, pen) if width else [BLANK])]

    _toggle_panel(reviewer, "overview", "Overview", make)
