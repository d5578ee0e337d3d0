"""Actions on comments."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial

from differential.errors import DifferentialError, UsageError
from differential.model.comment import Comment
from differential.review.comments import Place
from differential.review.comments.drafts import Draft
from differential.text import count
from differential.tui import going
from differential.tui.reviewer import Question, Reviewer
from differential.tui.rows import comment_of
from differential.views.overview import place as worded
from differential.views.styled import GREEN


def start(r: Reviewer) -> None:
    if comment_of(r.view.row()) and not r.view.anchor:
        reply(r)
    elif place := going.place_at(r) or (Place() if r.panel and r.panel.name == "comments" else None):
        r.draft = r.session.begin(place)
    else:
        r.say("Put the cursor on a line, or on the heading of a file or a group.")


def reply(r: Reviewer) -> None:
    r.draft = r.session.begin_reply(_at_cursor(r))


def edit(r: Reviewer) -> None:
    r.draft = r.session.begin_edit(_at_cursor(r))


def offer_unfinished(r: Reviewer) -> None:
    def go_on(draft: Draft) -> None:
        r.draft = draft

    with suppress(DifferentialError):  # The plan has warned of a store that cannot be read.
        for draft in r.session.unfinished()[-1:]:
            text = f"Your comment on {_where(draft.place)} was left unfinished. Go on with it?"
            r.question = Question(text, partial(go_on, draft))


def resolve(r: Reviewer) -> None:
    comment = _at_cursor(r)
    is_open = comment.state != "resolved"
    r.saving.finish()
    r.session.resolve(comment, is_open)
    r.take_comments()
    r.say(f"{'Resolved' if is_open else 'Reopened'} {comment.reply_to or comment.id}.")


def delete(r: Reviewer) -> None:
    comment = _at_cursor(r)
    r.session.check_editable(comment)
    r.question = Question(f"Delete {comment.id}?", partial(_delete, r, comment))


def _delete(r: Reviewer, comment: Comment) -> None:
    r.saving.finish()
    r.session.delete(comment)
    r.take_comments()
    r.say(f"Deleted {comment.id}.")


def _at_cursor(r: Reviewer) -> Comment:
    if comment := comment_of(r.view.row()):
        return comment
    raise UsageError("The cursor is not on a comment.", f"{r.key('comments')} lists them.")


def take_text(r: Reviewer, draft: Draft, text: str) -> None:
    """Each edit is kept, since the terminal may close at any time. One write serves all that are waiting."""

    def check(done: Future[None]) -> None:
        with suppress(DifferentialError):  # Saving the comment will say so.
            done.result()

    if text != draft.text:
        draft.text, draft.is_kept = text, True
        if r.keeping:
            r.keeping.cancel()
        r.keeping = r.saving.start(partial(r.session.keep, replace(draft)), check)


def save(r: Reviewer, draft: Draft) -> None:
    """If it cannot be saved, the draft stays open."""
    r.saving.finish()
    comment = r.session.save(draft)
    r.draft, r.view.anchor = None, None
    r.take_comments()
    r.say(f"Saved {comment.id} on {_where(draft.place)}.", GREEN)


def cancel(r: Reviewer, draft: Draft) -> None:
    def discard() -> None:
        r.draft = None
        r.saving.finish()
        r.session.discard(draft)

    if draft.is_kept and draft.text.strip():
        r.question = Question("Discard what you wrote?", discard)
    else:
        discard()


def toggle_all_sites(r: Reviewer, draft: Draft) -> None:
    if draft.other_sites:
        draft.for_all_sites = not draft.for_all_sites
    else:
        r.say("This works only in a new comment on an edit that is repeated elsewhere.")


def title_of(draft: Draft) -> str:
    if about := draft.edited or draft.reply_to:
        return f"{'Edit' if draft.edited else 'Reply to'} {about.id} on {_where(draft.place)}"
    sites = f" and {count(draft.other_sites, 'other site')}" if draft.for_all_sites else ""
    return f"Comment on {_where(draft.place)}{sites}"


def _where(place: Place) -> str:
    return address(place) + " in the base" * (place.side == "base") if place.path else "the whole change"


def address(place: Place) -> str:
    return worded(place.path or "", place.line) + f"-{place.end_line}" * (place.end_line not in (None, place.line))
