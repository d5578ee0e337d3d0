"""What each key and the mouse do. The names of actions are those of `config/keys.py`."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace

from rich.cells import cell_len

from differential.config.keys import ACTIONS, Scope
from differential.errors import DifferentialError, UsageError
from differential.events import Events, KeptWarnings
from differential.review.comments import Place
from differential.review.session import Session
from differential.text import count, decode, legible, split_lines
from differential.tui import navigation, panels, reviewing
from differential.tui.frame import Area, Frame
from differential.tui.paint import (
    BlockTitle,
    SplitLine,
    comment_of,
    is_blank,
    left_width,
    line_on,
    lines_of,
    plain_text,
    target_of,
    text_of,
)
from differential.tui.reviewer import Reviewer
from differential.tui.sections import WIDER, BlockSection, ExcerptSection, FoldSection, HeadingSection, WithdrawnSection
from differential.tui.sidebar import Sidebar
from differential.tui.viewport import Viewport
from differential.views import overview
from differential.views.rows import NoteLine
from differential.views.styled import PLAIN, WARNING

WHEEL_LINES = 3

# These wait for a reload: they write to the store that it reads, or need its thread.
_WAITING = {"mark", "mark_group", "undo", "comment", "reply", "resolve", "delete", "edit", "reload"}
_WAITING |= {"more_context", "less_context", "definition", "callers", "tests", "mentions", "send", "approve"}

_NAME = re.compile(r"[^\W\d][\w$]*[?!]?")


def action_for(reviewer: Reviewer, key: str, scopes: Sequence[Scope]) -> str | None:
    keys = reviewer.setup.keys
    return next((name for s in scopes for name in keys if ACTIONS[name].scope == s and key in keys[name]), None)


def press(reviewer: Reviewer, key: str) -> None:
    """Any key but those that go to a draft."""
    if question := reviewer.question:
        reviewer.question = None
        if key in ("y", "Y"):
            question.if_yes()
    elif reviewer.query is not None:
        _type(reviewer, reviewer.query, key)
    elif name := action_for(reviewer, key, ("matches", "") if reviewer.search else ("",)):
        if reviewer.is_reloading and (name in _WAITING or (name == "open" and reviewer.is_at_comment_in_place)):
            reviewer.say("Still reloading. Wait a moment.")
        else:
            HANDLERS[name](reviewer)
    elif key.startswith("alt+"):  # That is how a terminal sends a key that follows Esc closely.
        close(reviewer)
        press(reviewer, key[-1].upper() if key[:-1] == "alt+shift+" else key.removeprefix("alt+"))


def _type(reviewer: Reviewer, query: str, key: str) -> None:
    if key in ("enter", "escape", "ctrl+c") or (key == "backspace" and not query):
        reviewer.query = None
        if key == "enter" and reviewer.searches_repository:
            navigation.search_repository(reviewer, query.strip())
        elif key == "enter":
            navigation.search(reviewer, query)
    elif len(key) == 1:
        reviewer.query = query + key
    elif key == "tab":
        words = list(dict.fromkeys(re.findall(r"[^\W\d]\w+", text_of(reviewer.view.row())))) or [query]
        reviewer.query = words[(words.index(query) + 1) % len(words) if query in words else 0]
    else:
        without_last_word = query[: query.rstrip().rfind(" ") + 1]
        edits = {"space": query + " ", "backspace": query[:-1], "ctrl+u": "", "ctrl+w": without_last_word}
        reviewer.query = edits.get(key, query)


def open_or_follow(reviewer: Reviewer) -> None:
    row, section = reviewer.view.row(), reviewer.view.cursor.section
    if target := target_of(row):
        navigation.follow(reviewer, target)
    elif reviewer.is_at_comment_in_place:
        reviewing.reply(reviewer)
    elif comment := comment_of(row):
        navigation.follow(reviewer, comment)
    elif isinstance(row, NoteLine) and row.kind == "caption" and row.other:
        navigation.follow(reviewer, row.other)
    elif reviewer.is_in_diff and isinstance(section, BlockSection | FoldSection | WithdrawnSection):
        reviewer.document.toggle()
    elif isinstance(section, HeadingSection) or (reviewer.panel and reviewer.panel.name == "overview"):
        navigation.step(reviewer, 1, navigation.is_block)
    elif isinstance(section, ExcerptSection) and (place := navigation.place_at(reviewer)):
        if len(section.site.lines) < panels.PEEK_REACH or reviewer.document.find(place):
            navigation.to_place(reviewer, place)
        else:
            reviewer.say(f"This line is not in the diff. {reviewer.key('edit')} opens it in your editor.")


def widen(reviewer: Reviewer, direction: int) -> None:
    reviewer.asking.finish()  # Each step starts from the last.
    document, section = reviewer.document, reviewer.view.cursor.section
    if isinstance(section, ExcerptSection):
        return _widen_excerpt(reviewer.view, section, direction)
    if isinstance(section, FoldSection) or (isinstance(section, BlockSection) and section.is_closed(reviewer.index)):
        return document.set_open(section, direction > 0)
    if not (isinstance(section, BlockSection) and section.block.parts):
        return reviewer.say("Put the cursor in a block of lines to change its context.")

    def take(done: Future[BlockSection | None]) -> None:
        reviewer.message = None
        if not (other := done.result()):
            reviewer.say(
                "The whole file is already shown." if direction > 0 else "The context is already at its smallest."
            )
        elif reviewer.view.cursor.section is section and not section.is_closed(reviewer.index):
            document.take_context(section, other)
            if other.context in ("declaration", "file"):
                reviewer.say(f"Context: the {other.context}.")

    reviewer.say("Reading the file…")
    return reviewer.asking.ask(lambda: document.widened(section, direction), take)


def _widen_excerpt(view: Viewport, section: ExcerptSection, direction: int) -> None:
    lines, by = section.site.lines, direction * WIDER
    if section.site.place.line in (wider := range(lines.start - by, lines.stop + by)):
        with view.holding_still():
            section.site = section.site._replace(lines=wider)
            section.forget_rows()


def select(reviewer: Reviewer) -> None:
    if reviewer.view.anchor:
        reviewer.view.anchor = None
    elif lines_of(reviewer.view.row()):
        reviewer.view.anchor = reviewer.view.cursor
    else:
        reviewer.say("Put the cursor on a line of code to start a selection.")


def copy(reviewer: Reviewer) -> None:
    """Code comes from the file, not the screen, so that its tabs and escapes are as written."""
    row, place = reviewer.view.row(), navigation.place_at(reviewer)
    if (comment := comment_of(row)) and not reviewer.view.anchor:
        _copy(reviewer, comment.body, comment.id)
    elif place and place.path and place.line and (reviewer.view.anchor or lines_of(row)):
        lines = split_lines(legible(reviewer.session.files.text(place.path, place.side == "head") or b""))
        lines = lines[place.line - 1 : place.end_line or place.line]
        _copy(reviewer, decode(b"".join(lines)).removesuffix("\n").removesuffix("\r"), count(len(lines), "line"))
    elif place and place.path and not isinstance(row, NoteLine):
        copy_place(reviewer)
    elif text := text_of(row):
        _copy(reviewer, text, "the text")


def copy_place(reviewer: Reviewer) -> None:
    place = _in_a_file(reviewer)
    address = overview.place(place.path or "", place.line, place.end_line)
    _copy(reviewer, address, address)


def _copy(reviewer: Reviewer, text: str, what: str) -> None:
    reviewer.view.anchor = None
    reviewer.say(f"Copied {what}." if reviewer.host.copy(text) else f"Sent {what} to the terminal's clipboard.")


def edit(reviewer: Reviewer) -> None:
    if comment_of(reviewer.view.row()):
        return reviewing.edit_comment(reviewer)
    place = _in_a_file(reviewer)
    path = place.path or ""
    if path not in reviewer.index.files or reviewer.index.files[path].status != "deleted":
        place = Place(path, _line_in_head(reviewer, place))
    else:
        place = place._replace(side="base")
    if said := reviewer.host.edit_file(place, reviewer.session.files.text(path, place.side == "head") or b""):
        reviewer.say(said)
    return None


def _line_in_head(reviewer: Reviewer, place: Place) -> int | None:
    """For a removed line or a heading, where its hunk stands."""
    section, line = reviewer.view.cursor.section, line_on(reviewer.view.row(), reviewer.side)
    if line and line.new:
        return line.new
    if line and line.hunk:
        return max(line.hunk.new_start, 1)
    if isinstance(section, BlockSection) and not place.line:
        return max(section.hunks[0].new_start, 1)
    return place.line


def _in_a_file(reviewer: Reviewer) -> Place:
    if (place := navigation.place_at(reviewer)) and place.path:
        return place
    raise UsageError("The cursor is not in a file.", "Put it on a line, or on a block's heading.")


class _ShownProgress(Events):
    def __init__(self, reviewer: Reviewer) -> None:
        self._reviewer = reviewer

    def progress(self, message: str) -> None:
        self._reviewer.say(f"{message}…")
        self._reviewer.host.wake()


def reload(reviewer: Reviewer) -> None:
    """If it fails, the plan on the screen stays."""
    events = KeptWarnings(_ShownProgress(reviewer), passes_on=False)

    def take(done: Future[Session]) -> None:
        reviewer.is_reloading = False
        try:
            review = done.result().review
        except DifferentialError as error:
            return reviewer.report(error)
        is_same = [hunk.digest for hunk in review.plan.hunks] == [hunk.digest for hunk in reviewer.review.plan.hunks]
        reviewer.save_place()
        reviewer.load()
        said = ["Reloaded, and nothing has changed." if is_same else "Reloaded.", overview.what_is_left(reviewer.index)]
        return reviewer.say(" ".join(said + events.warnings), WARNING if events.warnings else PLAIN)

    reviewer.saving.finish()
    reviewer.is_reloading = True
    reviewer.say("Reloading…")
    reviewer.asking.start(lambda: reviewer.setup.live.take_in(events), take)


def close(reviewer: Reviewer) -> None:
    if reviewer.view.anchor:
        reviewer.view.anchor = None
    elif reviewer.focus == "sidebar":
        reviewer.focus = "diff"
    elif reviewer.search:
        reviewer.search = None
    elif reviewer.panel:
        navigation.leave_panel(reviewer)


def close_or_quit(reviewer: Reviewer) -> None:
    if reviewer.panel and not reviewer.is_at_start:
        navigation.leave_panel(reviewer)
    else:
        reviewer.host.leave()


def to_sidebar(reviewer: Reviewer) -> None:
    reviewer.focus = "sidebar" if reviewer.focus == "diff" else "diff"


def hide_sidebar(reviewer: Reviewer) -> None:
    reviewer.saved = replace(reviewer.saved, has_sidebar=not reviewer.saved.has_sidebar)
    reviewer.focus = "diff"


def sidebar_files(reviewer: Reviewer) -> None:
    reviewer.saved = replace(reviewer.saved, lists_files=not reviewer.saved.lists_files, has_sidebar=True)
    reviewer.sidebar = Sidebar(reviewer.index, reviewer.view_of, reviewer.saved.lists_files)
    if not reviewer.has_room_for_sidebar or reviewer.panel:
        reviewer.focus = "sidebar"


def file_order(reviewer: Reviewer) -> None:
    """The cursor keeps its line."""
    before, in_file_order = reviewer.document, not reviewer.saved.in_file_order
    bookmark = None if reviewer.is_at_start else before.bookmark(reviewer.side)
    reviewer.saved = replace(reviewer.saved, in_file_order=in_file_order, lists_files=in_file_order)
    reviewer.lay_out()
    reviewer.document.take_over(before, bookmark)
    reviewer.say("File order." if in_file_order else "Reading order.")


def split(reviewer: Reviewer) -> None:
    reviewer.saved = replace(reviewer.saved, is_split=not reviewer.maker.is_split)
    reviewer.say("Unified." if reviewer.maker.is_split else "Side by side.")


def theme(reviewer: Reviewer) -> None:
    reviewer.look = reviewer.look._replace(is_light=not reviewer.look.is_light)
    reviewer.repaint()
    reviewer.say(f"Colours for a {'light' if reviewer.look.is_light else 'dark'} background.")


def sideways(reviewer: Reviewer, direction: int) -> None:
    if reviewer.panel and len(reviewer.panel.names) > 1:
        navigation.next_name(reviewer, reviewer.panel, direction)
    else:
        reviewer.side = "head" if direction > 0 else "base"


def start_search(reviewer: Reviewer) -> None:
    reviewer.query, reviewer.searches_repository = "", False


def start_search_of_repository(reviewer: Reviewer) -> None:
    """It offers what was just looked up, since the mentions that could not be resolved are among these."""
    looked_up = reviewer.panel.word if reviewer.panel else ""
    reviewer.query, reviewer.searches_repository = reviewer.search.query if reviewer.search else looked_up, True


HANDLERS: dict[str, Callable[[Reviewer], None]] = {
    "mark": reviewing.mark,
    "mark_group": reviewing.mark_group,
    "undo": reviewing.undo,
    "open": open_or_follow,
    "more_context": lambda reviewer: widen(reviewer, 1),
    "less_context": lambda reviewer: widen(reviewer, -1),
    "other_end": navigation.other_end,
    "definition": lambda reviewer: navigation.look_up(reviewer, "definition"),
    "callers": lambda reviewer: navigation.look_up(reviewer, "callers"),
    "tests": lambda reviewer: navigation.look_up(reviewer, "tests"),
    "mentions": start_search_of_repository,
    "down": lambda reviewer: reviewer.view.move(1),
    "up": lambda reviewer: reviewer.view.move(-1),
    "half_down": lambda reviewer: reviewer.view.page(reviewer.view.height // 2),
    "half_up": lambda reviewer: reviewer.view.page(-(reviewer.view.height // 2)),
    "page_down": lambda reviewer: reviewer.view.page(max(reviewer.view.height - 2, 1)),
    "page_up": lambda reviewer: reviewer.view.page(-max(reviewer.view.height - 2, 1)),
    "top": lambda reviewer: reviewer.view.to_end(-1),
    "bottom": lambda reviewer: reviewer.view.to_end(1),
    "next_block": lambda reviewer: navigation.step(reviewer, 1, navigation.is_block),
    "previous_block": lambda reviewer: navigation.step(reviewer, -1, navigation.is_block),
    "next_group": lambda reviewer: navigation.step(reviewer, 1, navigation.is_heading),
    "previous_group": lambda reviewer: navigation.step(reviewer, -1, navigation.is_heading),
    "next_unread": navigation.next_unread,
    "next_annotation": lambda reviewer: navigation.next_annotation(reviewer, 1),
    "previous_annotation": lambda reviewer: navigation.next_annotation(reviewer, -1),
    "back": navigation.back,
    "left": lambda reviewer: sideways(reviewer, -1),
    "right": lambda reviewer: sideways(reviewer, 1),
    "search": start_search,
    "next_match": lambda reviewer: navigation.next_match(reviewer, 1),
    "previous_match": lambda reviewer: navigation.next_match(reviewer, -1),
    "sidebar": to_sidebar,
    "overview": navigation.show_overview,
    "notices": navigation.list_notices,
    "annotations": navigation.list_annotations,
    "comments": navigation.list_comments,
    "comment": reviewing.begin_comment,
    "select": select,
    "reply": reviewing.reply,
    "resolve": reviewing.resolve,
    "delete": reviewing.delete,
    "send": reviewing.send,
    "approve": reviewing.approve,
    "edit": edit,
    "copy": copy,
    "copy_place": copy_place,
    "reload": reload,
    "file_order": file_order,
    "sidebar_files": sidebar_files,
    "split": split,
    "hide_sidebar": hide_sidebar,
    "theme": theme,
    "help": navigation.show_keys,
    "close": close,
    "suspend": lambda reviewer: reviewer.host.pause(),
    "quit": close_or_quit,
}


def turn_wheel(frame: Frame, x: int, y: int, direction: int) -> None:
    if area := _area_at(frame, x, y):
        area.view.scroll(direction * WHEEL_LINES)


def click(reviewer: Reviewer, frame: Frame, x: int, y: int) -> None:
    area = _area_at(frame, x, y)
    if not area or y - area.y >= len(lines := area.view.screen()):
        return
    view, position = area.view, lines[y - area.y].position
    row = view.row(position)
    if is_blank(row):
        return
    if view is reviewer.document.view:
        reviewer.close_panel()
    reviewer.focus = "sidebar" if view is reviewer.sidebar.view else "diff"
    reviewer.word = _word_at(frame, x, y)
    view.cursor, view.anchor = position, None
    if isinstance(row, SplitLine):
        reviewer.side = "base" if x - area.x <= left_width(view.width) else "head"
    is_link = target_of(row) or (isinstance(row, NoteLine) and row.other and row.kind != "lineless")
    if is_link or isinstance(row, BlockTitle) or isinstance(position.section, FoldSection):
        open_or_follow(reviewer)


def drag(reviewer: Reviewer, frame: Frame, y: int) -> None:
    """Past the top or the bottom, it scrolls."""
    view = reviewer.view
    area = next((each for each in frame.areas if each.view is view), None)
    if not area or not (view.anchor or lines_of(view.row())):
        return
    start = view.anchor or view.cursor
    if not 0 <= y - area.y < view.height:
        view.scroll(1 if y > area.y else -1)
    lines = view.screen()
    view.cursor = lines[min(max(y - area.y, 0), len(lines) - 1)].position
    view.anchor = start if view.anchor or view.cursor != start else None


def double_click(reviewer: Reviewer, frame: Frame, x: int, y: int) -> None:
    if lines_of(reviewer.view.row()) and _word_at(frame, x, y):
        navigation.look_up(reviewer, "definition", only_word=True)


def _word_at(frame: Frame, x: int, y: int) -> str:
    text = plain_text(frame.lines[y]) if y < len(frame.lines) else ""
    found = (
        each for each in _NAME.finditer(text) if cell_len(text[: each.start()]) <= x < cell_len(text[: each.end()])
    )
    return next((each[0] for each in found), "")


def _area_at(frame: Frame, x: int, y: int) -> Area | None:
    inside = (a for a in frame.areas if 0 <= x - a.x <= a.view.width and 0 <= y - a.y < a.view.height)
    return next(inside, None)
