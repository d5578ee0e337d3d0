"""The top line, with the progress, and the bottom line, with a message or the keys that suit the cursor."""

from rich.cells import cell_len

from differential.text import count
from differential.tui.entries import BlockEntry, FoldEntry, GroupEntry, WithdrawnEntry
from differential.tui.reviewer import Reviewer
from differential.tui.rows import Words, comment_of
from differential.views.overview import altered_files
from differential.views.rows import Note
from differential.views.styled import BOLD, CYAN, DIM, GREEN, WARNING

BAR_CELLS = 12

Hint = tuple[str, str]  # An action, and a word or two for it.


def header(r: Reviewer, width: int, has_sidebar: bool) -> str:
    """With no sidebar, it names the group and counts the notices in its place."""
    plan, say = r.index.plan, r.painter.say
    left, lines = r.maker.progress.whole, plan.audit.read_lines
    done = BAR_CELLS if left.is_done else min(BAR_CELLS * max(lines - left.lines, 0) // (lines or 1), BAR_CELLS - 1)
    parts = [(f"changed: {r.key('reload')} reloads  ", WARNING)] * r.is_stale
    if not has_sidebar:
        parts += [(f"! {count(len(plan.notices), 'notice')}  ", WARNING)] * bool(plan.notices)
    rest = " all read "
    if r.withdrawn_left:
        rest = f" {r.withdrawn_left:,} withdrawn "
    elif altered := altered_files(r.index):
        rest = f" {count(len(altered), 'file')} changed "
    amount = count(left.lines, "line") if left.lines else count(left.hunks, "hunk")
    parts += [
        ("━" * done, GREEN),
        ("─" * (BAR_CELLS - done), DIM),
        (f" {amount} left " if left.hunks else rest, ""),
    ]
    request = plan.source.pull_request
    claim = f' · "{request.title}"' if request and request.title else ""
    title = f"{plan.source.description}{claim} · {count(len(plan.files), 'file')}"
    if (group := r.document.group) and not has_sidebar:
        title = f"{group.id} of {len(plan.groups):,} · {group.label}"
    room = width - sum(cell_len(text) for text, _ in parts) - 1
    title = r.painter.cut(r.painter.words(title), room - 2)
    return f" {say(title, BOLD)}{' ' * (room - cell_len(title))}{''.join(say(*part) for part in parts)}"


def footer(r: Reviewer) -> Words | None:
    """What takes the place of the keys."""
    if r.question:
        return Words(f"{r.question.text} y/n", WARNING, " ")
    if r.query is not None:
        return Words(r.query + "▌", "", " /", BOLD, most=3)
    return Words(r.message.text, r.message.style, " ", most=3) if r.message else None


def below(r: Reviewer) -> str:
    """How far the block at the cursor goes on, so that it is not marked half read."""
    view = r.document.view
    entry, last = view.screen()[-1].position
    rows = len(view.rows(entry)) - 1 - last if entry is view.cursor.entry and isinstance(entry, BlockEntry) else 0
    return f" ↓ {rows:,} more " if rows and not (r.panel or r.draft) else ""


def keys(r: Reviewer, width: int) -> str:
    """As many as fit, the most useful first. The ways out and to the help always stay."""
    hints = [(action, r.key(action), words) for action, words in _hints(r) if r.key(action)]
    for hint in reversed([each for each in hints if each[0] not in ("quit", "help", "save")]):
        if sum(cell_len(key + words) + 3 for _, key, words in hints) > width:
            hints.remove(hint)
    return " " + "  ".join(f"{r.painter.say(key, f'{BOLD};{CYAN}')} {words}" for _, key, words in hints)


def _hints(r: Reviewer) -> list[Hint]:
    if draft := r.draft:
        sites = [("all_sites", "only here" if draft.for_all_sites else "all repeats")] * bool(draft.other_sites)
        middle = [*[("suggest", "suggest")] * draft.can_suggest, *sites, ("write_in_editor", "editor")]
        return [("save", "save"), ("close", "cancel"), *middle]
    row, hints = r.view.row(), [("next_match", "next match"), ("previous_match", "previous")] * bool(r.search)
    if r.view.anchor:
        return [("down", "extend"), ("comment", "comment"), ("copy", "copy"), ("close", "cancel"), ("quit", "quit")]
    if r.search and r.is_in_diff:
        hints.append(("close", "end search"))
    if comment := comment_of(row):
        is_own = comment.author is None and not comment.posted
        hints += [("open", "go there")] * (not r.is_at_comment_in_place)
        hints += [("reply", "reply"), ("resolve", "reopen" if comment.state == "resolved" else "resolve")]
        hints += [("edit", "edit"), ("delete", "delete")] * is_own
    elif r.focus == "sidebar":
        hints += [("open", "go there"), ("mark", "mark group")]
    elif panel := r.panel:
        hints += [(panel.name, "next")] * bool(panel.others)
        hints += [("open", "go there")] * (panel.name in ("definition", "other_end", "notices"))
        hints += [("comment", "comment"), ("edit", "editor")] if panel.place else [("page_down", "scroll")]
    else:
        hints += _in_diff(r)
    if r.focus == "sidebar":
        return [*hints, ("sidebar", "back to the diff"), ("quit", "quit"), ("help", "keys")]
    if r.panel:
        return [*hints, ("quit", "close")]
    more = [("next_group", "next group")] * (not r.search) + [("search", "search"), ("split", "split")]
    return [*hints, ("sidebar", "groups"), *more, ("overview", "plan"), ("quit", "quit"), ("help", "keys")]


def _in_diff(r: Reviewer) -> list[Hint]:
    entry, row = r.view.cursor.entry, r.view.row()
    if isinstance(entry, GroupEntry):
        verb = "unmark" if r.maker.progress.of(entry.group).is_done else "mark"
        return [("next_block", "first block"), ("mark", f"{verb} group"), ("comment", "comment on the change")]
    if isinstance(entry, WithdrawnEntry):
        return [("mark", "mark seen")] * (not entry.is_seen) + [("open", "close" if entry.is_open else "open")]
    if not isinstance(entry, BlockEntry | FoldEntry):
        return [
            *[("next_unread", "next unread")] * bool(r.maker.progress.whole.hunks),
            ("comment", "comment on the change"),
            ("reload", "reload"),
        ]
    hints = [("mark", "unmark" if all(map(r.index.is_seen, entry.hunks)) else "mark seen")]
    if isinstance(entry, FoldEntry):
        return [("open", "close" if entry.blocks else "open"), *hints]
    if entry.is_closed(r.index):
        return [("open", "open"), *hints]
    hints += [("page_down", "read on")] * bool(below(r))
    hints += [("open", "open")] * (isinstance(row, Note) and row.kind == "elided")
    hints += [("comment", "comment"), ("more_context", "context")]
    if any(hunk.moved_with for hunk in entry.hunks):
        hints.append(("other_end", "other end"))
    return hints + [("definition", "definition")] * bool(r.view.cursor.row)
