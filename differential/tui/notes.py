"""Notices and comments, where they are not drawn under a line."""

from differential.model.comment import Comment
from differential.render.index import Index
from differential.render.pen import MAGENTA
from differential.render.rows import Note, comment_rows
from differential.review.comments import Place
from differential.tui.rows import Words


def open_threads(index: Index) -> list[Comment]:
    """The first comment of each."""
    return [comment for comment in index.comments if comment.state != "resolved" and not comment.reply_to]


def place_of_comment(comment: Comment) -> Place:
    return Place(comment.path, comment.line, comment.end_line, comment.side)


def summary(comment: Comment, lead: str) -> Words:
    """One screen line that leads to it."""
    state = " (outdated)" if comment.state == "outdated" else " (changed)" * comment.changed
    text = f"{comment.id}{state} {' '.join(comment.body.split()) or 'A suggestion'}"
    return Words(text, "", lead, MAGENTA, most=1, target=comment)


def notes_on_file(index: Index, path: str) -> list[Note]:
    """Those that are about no line of it, outdated comments among them."""
    notices = [Note("notice", notice.message) for notice in index.notices_at.get((path, None), ())]
    return notices + comment_rows(c for side in ("base", "head") for c in index.comments_at.get((path, side, None), ()))
