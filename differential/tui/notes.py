"""Notices and comments, where they are not drawn under a line."""

from collections import defaultdict

from differential.model.comment import Comment
from differential.review.comments import Place
from differential.tui.rows import Words
from differential.views.index import Index
from differential.views.rows import Note, nearest_hunk, threads
from differential.views.styled import MAGENTA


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


def notices_on_file(index: Index, path: str) -> list[Note]:
    return [Note("notice", notice.message) for notice in index.notices_at.get((path, None), ())]


def threads_by_hunk(index: Index) -> dict[str, list[list[Comment]]]:
    """The open threads, each with the hunk that is nearest to it."""
    found = defaultdict(list)
    for thread in threads(index):
        if thread[0].state != "resolved" and (hunk := nearest_hunk(thread[0], index)):
            found[hunk.id].append(thread)
    return found
