"""What a view draws apart from the hunks: withdrawn changes, and comments whose lines it does not draw."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from differential.model.change import NEW
from differential.model.comment import Comment
from differential.model.plan import Hunk, Withdrawn
from differential.text import count
from differential.views.comments import where
from differential.views.index import Index
from differential.views.layout import CONTEXT_OF_AMENDMENT
from differential.views.overview import place
from differential.views.rows import Line, Note, Rows, comment_rows, plain_line

MOST_COMMENTED_LINES = 7  # The last of a long range. With its context, a hunk of one line takes as many.


class Excerpt(NamedTuple):
    """Not escaped yet."""

    title: str
    rows: list[Line | Note]


def of_withdrawn(gone: Withdrawn, most: int | None = None, source: Rows | None = None) -> Excerpt:
    """From the text that was seen to head: what had been added goes, and what had been removed comes back.

    With a `source`, it stands among the lines of head.
    """
    scope = f" in {gone.scope}" if gone.scope else ""
    fates = [(gone.new_count, "added line", "gone"), (gone.old_count, "removed line", "back")]
    words = ", ".join(f"{count(number, noun)} {fate}" for number, noun, fate in fates if number)
    if gone.note:
        words = f"{words} ({gone.note})" if words else gone.note
    title = f"Withdrawn from {place(gone.path, gone.line)}{scope}: {words}"
    rows: list[Line | Note] = [plain_line("-", text) for text in gone.new_lines[:most]]
    rows += (plain_line("+", text) for text in gone.old_lines[:most])
    if more := len(gone.new_lines) + len(gone.old_lines) - len(rows):
        rows.append(Note("elided", f"{count(more, 'more line')}: differential show --all"))
    if source and gone.line:
        start, stop = gone.line - 1, gone.line - 1 + gone.old_count
        above, below = (
            [line._replace(aside=line.sign == "+") for line in source.lines(gone.path, NEW, numbers, syntax=False)]
            for numbers in (range(start - CONTEXT_OF_AMENDMENT, start), range(stop, stop + CONTEXT_OF_AMENDMENT))
        )
        rows = [*above, *rows, *below]
    return Excerpt(title, rows)


def threads(index: Index) -> list[list[Comment]]:
    found = defaultdict(list)
    for comment in index.comments:
        found[comment.reply_to or comment.id].append(comment)
    return list(found.values())


def of_thread(thread: Sequence[Comment], rows: Rows, *, syntax: bool = True) -> Excerpt:
    first = thread[0]
    lines = rows.commented(first, syntax=syntax)[-MOST_COMMENTED_LINES:]
    return Excerpt(
        where(first) + " in the base" * bool(lines and first.side == "base"), [*lines, *comment_rows(thread)]
    )


def nearest_hunk(comment: Comment, index: Index) -> Hunk | None:
    """The hunk that holds its line, or else the nearest in its file. With no line, the first that is left to read."""
    hunks = index.in_file.get(comment.path or "", [])
    if not comment.end_line:
        return min(hunks, key=lambda hunk: hunk.action != "read" or index.is_seen(hunk), default=None)
    at, side = comment.end_line - 1, comment.side == "head"

    def distance(hunk: Hunk) -> int:
        lines = hunk.span.on(side)
        return 0 if at in lines else 1 + min(abs(at - lines.start), abs(at - lines.stop))

    return min(hunks, key=distance, default=None)
