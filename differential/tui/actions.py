"""What each key does. The names are those of `config/keys.py`."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from differential.config.keys import ACTIONS, Scope
from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.model.comment import Side
from differential.model.plan import Hunk
from differential.review.comments import Place
from differential.review.last import Review
from differential.text import count, decode, legible, split_lines
from differential.tui import commenting, going
from differential.tui.entries import BlockEntry, FoldEntry, GroupEntry, WithdrawnEntry
from differential.tui.reviewer import Reviewer
from differential.tui.rows import Words, comment_of, line_on, lines_of, text_of
from differential.views import overview
from differential.views.index import lines_in
from differential.views.rows import Note
from differential.views.styled import WARNING

# These wait for a reload: they write to the store that it reads, or need its thread.
_WAITING = {"mark", "mark_group", "undo", "comment", "reply", "resolve", "delete", "edit", "reload"}
_WAITING |= {"more_context", "less_context", "definition"}


def action_for(r: Reviewer, key: str, scopes: Sequence[Scope]) -> str | None:
    keys = r.setting.keys
    return next((name for s in scopes for name in keys if ACTIONS[name].scope == s and key in keys[name]), None)


def press(r: Reviewer, key: str) -> None:
    """Any key but those that go to a draft."""
    if question := r.question:
        r.question = None
        if key in ("y", "Y"):
            question.if_yes()
    elif r.query is not None:
        _type(r, r.query, key)
    elif name := action_for(r, key, ("matches", "") if r.search else ("",)):
        if r.is_reloading and (name in _WAITING or (name == "open" and r.is_at_comment_in_place)):
            r.say("Still reloading. Wait a moment.")
        else:
            RUN[name](r)
    elif key.startswith("alt+"):  # That is how a terminal sends a key that follows Esc closely.
        close(r)
        press(r, key[-1].upper() if key[:-1] == "alt+shift+" else key.removeprefix("alt+"))


def _type(r: Reviewer, query: str, key: str) -> None:
    if key in ("enter", "escape", "ctrl+c") or (key == "backspace" and not query):
        r.query = None
        if key == "enter":
            going.search(r, query)
    else:
        edits = {"backspace": query[:-1], "ctrl+u": "", "ctrl+w": query[: query.rstrip().rfind(" ") + 1]}
        r.query = edits.get(key, query + (" " if key == "space" else key * (len(key) == 1)))


def mark(r: Reviewer) -> None:
    entries, here = r.document.in_reach(), r.view.cursor.entry
    if here is r.document.entries[-1]:
        return going.next_unread(r)
    if isinstance(here, WithdrawnEntry):
        return _mark_withdrawn(r, here)
    if not (r.is_in_diff and entries):
        return mark_group(r)
    missed = sum(
        any(line.hunk and not line.aside for line in lines_of(row)) and at not in entry.shown
        for entry in entries
        if isinstance(entry, BlockEntry)
        for at, row in enumerate(r.maker.rows(entry))
    )
    hunks = [hunk for entry in entries for hunk in entry.hunks]
    paths = {hunk.path for hunk in hunks}
    _toggle_mark(
        r, hunks, overview.place_of(hunks[0]).rpartition("/")[2] if len(paths) == 1 else count(len(paths), "file")
    )
    if missed and r.index.is_seen(hunks[0]):
        r.say(f"Marked, but {count(missed, 'line')} of it had not been on the screen. {r.key('undo')} undoes.", WARNING)
    return None


def _mark_withdrawn(r: Reviewer, entry: WithdrawnEntry) -> None:
    document, path = r.document, entry.changes[0].path
    if not entry.is_seen:
        r.marks.settle(path, document.view.cursor)
        r.say(f"Marked what was withdrawn from {path}.")
    entry.is_seen, entry.is_open = True, False
    document.redraw([entry, document.entries[-1]])
    document.show(document.next_unread() or document.entries[-1])


def mark_group(r: Reviewer) -> None:
    row = r.view.row()
    if r.focus == "sidebar":
        group = next((each for each in r.index.plan.groups if isinstance(row, Words) and row.target is each), None)
    else:
        group = None if r.panel else r.document.group
    if group is None:
        return r.say("Put the cursor on a block or a group to mark it.")
    hunks = r.index.in_group[group.id]
    return _toggle_mark(
        r, list(filter(r.index.is_seen, hunks)) if r.maker.progress.of(group).is_done else hunks, group.id
    )


def _toggle_mark(r: Reviewer, hunks: list[Hunk], name: str) -> None:
    document, cursor = r.document, r.document.view.cursor
    if all(map(r.index.is_seen, hunks)):
        is_off = r.marks.take_off(hunks, cursor)
        return r.say(f"Unmarked {name}." if is_off else "This has no mark: it counts as seen because of --since.")
    marked = r.marks.put(hunks, cursor)
    read, deferred = ([hunk for hunk in marked if (hunk.action == "read") == wanted] for wanted in (True, False))
    parts = [count(lines_in(read), "line") * bool(lines_in(read)), overview.deferral(deferred)]
    r.say(f"Marked {name}{': ' * any(parts)}{' and '.join(filter(None, parts))}. {r.key('undo')} undoes.")
    if r.is_in_diff or not document.is_unread(cursor.entry):
        document.show(document.next_unread() or document.entries[-1])
    return None


def undo(r: Reviewer) -> None:
    if not (step := r.marks.undo()):
        return r.say("There is no mark to undo.")
    r.panel = None
    if r.document.view.has(step.position.entry):
        r.document.show(step.position.entry)
    if step.withdrawn_from and isinstance(step.position.entry, WithdrawnEntry):
        step.position.entry.is_open, step.position.entry.is_seen = True, False
        r.document.redraw([step.position.entry, r.document.entries[-1]])
        return r.say("Unmarked what was withdrawn.")
    return r.say(f"{'Unmarked' if step.is_mark else 'Restored the mark on'} {count(len(step.hunks), 'hunk')}.")


def open_or_follow(r: Reviewer) -> None:
    row, entry = r.view.row(), r.view.cursor.entry
    if isinstance(row, Words) and row.target:
        going.follow(r, row.target)
    elif r.is_at_comment_in_place:
        commenting.reply(r)
    elif comment := comment_of(row):
        going.follow(r, comment)
    elif isinstance(row, Note) and row.kind == "caption" and row.other:
        going.follow(r, row.other)
    elif r.is_in_diff and isinstance(entry, BlockEntry | FoldEntry | WithdrawnEntry):
        r.document.toggle()
    elif isinstance(entry, GroupEntry):
        going.step(r, 1, going.is_block)
    elif r.panel and r.panel.place and (place := going.place_at(r)):
        if r.document.find(place):
            going.to_place(r, place)
        else:
            r.say(f"This line is not in the diff. {r.key('edit')} opens it in your editor.")


def widen(r: Reviewer, direction: int) -> None:
    r.asking.finish()  # Each step starts from the last.
    document, entry = r.document, r.view.cursor.entry
    if isinstance(entry, FoldEntry) or (isinstance(entry, BlockEntry) and entry.is_closed(r.index)):
        return document.set_open(entry, direction > 0)
    if not (isinstance(entry, BlockEntry) and entry.block.parts):
        return r.say("Put the cursor in a block of lines to change its context.")

    def take(done: Future[BlockEntry | None]) -> None:
        r.message = None
        if not (other := done.result()):
            r.say("The whole file is already shown." if direction > 0 else "The context is already at its smallest.")
        elif r.view.cursor.entry is entry and not entry.is_closed(r.index):
            document.take_context(entry, other)
            if other.context in ("declaration", "file"):
                r.say(f"Context: the {other.context}.")

    r.say("Reading the file…")
    return r.asking.ask(lambda: document.widened(entry, direction), take)


def select(r: Reviewer) -> None:
    if r.view.anchor:
        r.view.anchor = None
    elif lines_of(r.view.row()):
        r.view.anchor = r.view.cursor
    else:
        r.say("Put the cursor on a line of code to start a selection.")


def copy(r: Reviewer) -> None:
    """Code comes from the file, not the screen, so that its tabs and escapes are as written."""
    row, place = r.view.row(), going.place_at(r)
    if (comment := comment_of(row)) and not r.view.anchor:
        _copy(r, comment.body, comment.id)
    elif place and place.path and place.line and (r.view.anchor or lines_of(row)):
        lines = split_lines(legible(r.files.text(place.path, place.side == "head") or b""))
        lines = lines[place.line - 1 : place.end_line or place.line]
        _copy(r, decode(b"".join(lines)).removesuffix("\n").removesuffix("\r"), count(len(lines), "line"))
    elif place and place.path and not isinstance(row, Note):
        copy_place(r)
    elif text := text_of(row):
        _copy(r, text, "the text")


def copy_place(r: Reviewer) -> None:
    address = commenting.address(_in_a_file(r))
    _copy(r, address, address)


def _copy(r: Reviewer, text: str, what: str) -> None:
    r.view.anchor = None
    r.say(f"Copied {what}." if r.host.copy(text) else f"Sent {what} to the terminal's clipboard.")


def edit(r: Reviewer) -> None:
    if comment_of(r.view.row()):
        return commenting.edit(r)
    place, entry, line = _in_a_file(r), r.view.cursor.entry, line_on(r.view.row(), r.side)
    path = place.path or ""
    if path not in r.index.files or r.index.files[path].status != "deleted":
        hunk = line.hunk if line else entry.hunks[0] if isinstance(entry, BlockEntry) and not place.line else None
        in_head = line.new if line and line.new else max(hunk.new_start, 1) if hunk else place.line
        place = Place(path, in_head)
    else:
        place = place._replace(side="base")
    if said := r.host.edit_file(place, r.files.text(path, place.side == "head") or b""):
        r.say(said)
    return r.check_files()


def _in_a_file(r: Reviewer) -> Place:
    if (place := going.place_at(r)) and place.path:
        return place
    raise UsageError("The cursor is not in a file.", "Put it on a line, or on a block's heading.")


class _Progress(Events):
    def __init__(self, r: Reviewer) -> None:
        self._reviewer = r
        self.warnings: list[str] = []

    def progress(self, message: str) -> None:
        self._reviewer.say(f"{message}…")
        self._reviewer.host.wake()

    def warning(self, message: str) -> None:
        self.warnings.append(message)


def reload(r: Reviewer) -> None:
    """If it fails, the plan on the screen stays."""
    events = _Progress(r)

    def take(done: Future[Review]) -> None:
        r.is_reloading = False
        try:
            review = done.result()
        except DifferentialError as error:
            return r.report(error)
        is_same = [hunk.digest for hunk in review.plan.hunks] == [hunk.digest for hunk in r.review.plan.hunks]
        r.save_place()
        r.load(review)
        said = f"Reloaded{', and nothing has changed' * is_same}. {overview.what_is_left(r.index)}"
        return r.say(" ".join([said, *events.warnings]), WARNING * bool(events.warnings))

    r.saving.finish()
    r.is_reloading = True
    r.say("Reloading…")
    r.asking.start(lambda: r.setting.plan_again(events), take)


def close(r: Reviewer) -> None:
    if r.view.anchor:
        r.view.anchor = None
    elif r.focus == "sidebar":
        r.focus = "diff"
    elif r.panel:
        r.panel = None
    else:
        r.search = None


def close_or_quit(r: Reviewer) -> None:
    if r.panel:
        r.panel = None
    else:
        r.host.leave()


def to_sidebar(r: Reviewer) -> None:
    r.focus = "sidebar" if r.focus == "diff" else "diff"


def hide_sidebar(r: Reviewer) -> None:
    r.saved, r.focus = r.saved.model_copy(update={"has_sidebar": not r.saved.has_sidebar}), "diff"


def split(r: Reviewer) -> None:
    r.saved = r.saved.model_copy(update={"is_split": not r.maker.is_split})
    r.say("Unified." if r.maker.is_split else "Side by side.")


def theme(r: Reviewer) -> None:
    r.look = r.look._replace(is_light=not r.look.is_light)
    r.repaint()
    r.say(f"Colours for a {'light' if r.look.is_light else 'dark'} background.")


def to_side(r: Reviewer, side: Side) -> None:
    r.side = side


def start_search(r: Reviewer) -> None:
    r.query = ""


RUN: dict[str, Callable[[Reviewer], None]] = {
    "mark": mark,
    "mark_group": mark_group,
    "undo": undo,
    "open": open_or_follow,
    "more_context": lambda r: widen(r, 1),
    "less_context": lambda r: widen(r, -1),
    "other_end": going.other_end,
    "definition": going.definition,
    "down": lambda r: r.view.move(1),
    "up": lambda r: r.view.move(-1),
    "half_down": lambda r: r.view.page(r.view.height // 2),
    "half_up": lambda r: r.view.page(-(r.view.height // 2)),
    "page_down": lambda r: r.view.page(max(r.view.height - 2, 1)),
    "page_up": lambda r: r.view.page(-max(r.view.height - 2, 1)),
    "top": lambda r: r.view.to_end(-1),
    "bottom": lambda r: r.view.to_end(1),
    "next_block": lambda r: going.step(r, 1, going.is_block),
    "previous_block": lambda r: going.step(r, -1, going.is_block),
    "next_group": lambda r: going.step(r, 1, going.is_group),
    "previous_group": lambda r: going.step(r, -1, going.is_group),
    "next_unread": going.next_unread,
    "back": going.back,
    "left": lambda r: to_side(r, "base"),
    "right": lambda r: to_side(r, "head"),
    "search": start_search,
    "next_match": lambda r: going.next_match(r, 1),
    "previous_match": lambda r: going.next_match(r, -1),
    "sidebar": to_sidebar,
    "overview": going.show_overview,
    "notices": going.list_notices,
    "comments": going.list_comments,
    "comment": commenting.start,
    "select": select,
    "reply": commenting.reply,
    "resolve": commenting.resolve,
    "delete": commenting.delete,
    "edit": edit,
    "copy": copy,
    "copy_place": copy_place,
    "reload": reload,
    "split": split,
    "hide_sidebar": hide_sidebar,
    "theme": theme,
    "help": going.show_keys,
    "close": close,
    "suspend": lambda r: r.host.pause(),
    "quit": close_or_quit,
}
