"""Actions on comments. A suggestion is typed as the forges have it, in a fence named `suggestion`."""

import re
from functools import partial

from differential.errors import UsageError
from differential.model.comment import Comment
from differential.render.overview import place as worded
from differential.render.pen import GREEN
from differential.review import comments
from differential.review.comments import Place
from differential.text import count, decode, split_lines
from differential.tui import going
from differential.tui.notes import place_of_comment
from differential.tui.reviewer import Draft, Question, Reviewer
from differential.tui.rows import comment_of

_SUGGESTION = re.compile(r"^(`{3,})suggestion[ \t]*\n(.*?)\n?(?<=\n)\1[ \t]*$", re.MULTILINE | re.DOTALL)


def start(r: Reviewer) -> None:
    if comment_of(r.view.row()) and not r.view.anchor:
        return reply(r)
    place = going.place_at(r) or (Place() if r.panel and r.panel.name == "comments" else None)
    if place is None:
        return r.say("Put the cursor on a line, or on the heading of a file or a group.")
    repository = r.setting.repository
    comments.anchors_at(repository, r.review, place)
    try:
        sites = len(comments.anchors_at(repository, r.review, place, all_sites=True)) - 1
    except UsageError:
        sites = 0
    r.draft = Draft(place, sites=sites)
    return None


def reply(r: Reviewer) -> None:
    comment = _at_cursor(r)
    r.draft = Draft(place_of_comment(comment), reply_to=comment)


def edit(r: Reviewer) -> None:
    comment = _at_cursor(r)
    comments.check_editable(comment.id, comment.author, comment.posted)
    parts = [comment.body, "" if comment.suggestion is None else fenced(comment.suggestion)]
    r.draft = Draft(place_of_comment(comment), "\n".join(filter(None, parts)), edited=comment)


def resolve(r: Reviewer) -> None:
    comment = _at_cursor(r)
    is_open = comment.state != "resolved"
    r.saving.finish()
    r.take_comments(comments.resolve_comment(r.setting.repository, r.review, comment.id, is_open))
    r.say(f"{'Resolved' if is_open else 'Reopened'} {comment.reply_to or comment.id}.")


def delete(r: Reviewer) -> None:
    comment = _at_cursor(r)
    comments.check_editable(comment.id, comment.author, comment.posted)
    r.question = Question(f"Delete {comment.id}?", partial(_delete, r, comment))


def _delete(r: Reviewer, comment: Comment) -> None:
    r.saving.finish()
    r.take_comments(comments.delete_comment(r.setting.repository, r.review, comment.id))
    r.say(f"Deleted {comment.id}.")


def _at_cursor(r: Reviewer) -> Comment:
    if comment := comment_of(r.view.row()):
        return comment
    raise UsageError("The cursor is not on a comment.", f"{r.key('comments')} lists them.")


def save(r: Reviewer, draft: Draft, text: str) -> None:
    """If it cannot be saved, the draft stays open."""
    repository, (body, suggestion) = r.setting.repository, (text.strip(), None)
    if not draft.reply_to and (found := _SUGGESTION.search(text)):
        body, suggestion = (text[: found.start()] + text[found.end() + 1 :]).strip(), found[2]
    r.saving.finish()
    if draft.edited:
        review, comment = comments.edit_comment(repository, r.review, draft.edited.id, body, suggestion), draft.edited
    elif draft.reply_to:
        review, comment = comments.add_reply(repository, r.review, draft.reply_to.id, body)
    else:
        review, comment = comments.add_comment(
            repository, r.review, body, draft.place, suggestion=suggestion, all_sites=draft.for_all_sites
        )
    r.draft, r.view.anchor = None, None
    r.take_comments(review)
    r.say(f"Saved {comment.id} on {_where(draft.place)}.", GREEN)


def cancel(r: Reviewer, draft: Draft, text: str) -> None:
    def discard() -> None:
        r.draft = None

    if text.strip() == draft.text.strip():
        discard()
    else:
        r.question = Question("Discard what you wrote?", discard)


def suggestion_for(r: Reviewer, draft: Draft, text: str) -> str:
    """The lines as they stand, in a fence, for the user to change."""
    place = draft.place
    if draft.reply_to or not (place.path and place.line) or place.side == "base":
        raise UsageError("A suggestion can only replace lines of the new version.", "Comment on those lines.")
    if _SUGGESTION.search(text):
        raise UsageError("The comment has a suggestion already.", "Edit the lines in its ```suggestion block.")
    lines = split_lines(r.files.text(place.path, True) or b"")[place.line - 1 : place.end_line or place.line]
    return fenced("\n".join(decode(line).rstrip("\r\n") for line in lines))


def fenced(lines: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", lines))])
    return f"{fence}suggestion\n{lines}{chr(10) * bool(lines)}{fence}"


def toggle_all_sites(r: Reviewer, draft: Draft) -> None:
    if draft.sites:
        draft.for_all_sites = not draft.for_all_sites
    else:
        r.say("This works only in a new comment on an edit that is repeated elsewhere.")


def title_of(draft: Draft) -> str:
    if about := draft.edited or draft.reply_to:
        return f"{'Edit' if draft.edited else 'Reply to'} {about.id} on {_where(draft.place)}"
    return f"Comment on {_where(draft.place)}" + f" and {count(draft.sites, 'other site')}" * draft.for_all_sites


def _where(place: Place) -> str:
    return address(place) + " in the base" * (place.side == "base") if place.path else "the whole change"


def address(place: Place) -> str:
    return worded(place.path or "", place.line) + f"-{place.end_line}" * (place.end_line not in (None, place.line))
