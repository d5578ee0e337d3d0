"""Actions that mark and comment. The session has the rules; these say what is meant, and show what came of it."""

import posixpath
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial

from differential.errors import DifferentialError, UsageError
from differential.model.plan import Annotation, File, Group, Hunk
from differential.model.review import Comment
from differential.review.comments import Draft, Place
from differential.review.session import Marked
from differential.text import count
from differential.tui import navigation
from differential.tui.paint import annotation_of, comment_of, lines_of, target_of
from differential.tui.reviewer import Confirmation, Reviewer
from differential.tui.sections import BlockSection, Section, WithdrawnSection, hunks_of
from differential.views import overview
from differential.views.index import first_line, lines_in
from differential.views.outline import TreeRow
from differential.views.styled import GREEN, WARNING

# Marks show at once, and are saved in order on another thread.


def mark(reviewer: Reviewer) -> None:
    sections, here = reviewer.document.in_reach(), reviewer.view.cursor.section
    if here is reviewer.document.sections[-1] or (
        reviewer.panel and reviewer.panel.name == "overview" and reviewer.focus == "diff"
    ):
        navigation.next_unread(reviewer)
    elif isinstance(here, WithdrawnSection):
        _mark_withdrawn(reviewer, here)
    elif reviewer.is_in_diff and sections:
        missed = sum(_never_shown(reviewer, section) for section in sections if isinstance(section, BlockSection))
        hunks = [hunk for section in sections for hunk in section.hunks]
        _toggle_mark(reviewer, hunks, _short_name(hunks))
        if missed and reviewer.index.is_seen(hunks[0]):
            warning = f"Marked, but {count(missed, 'line')} of it had not been on the screen."
            reviewer.say(f"{warning} {reviewer.key('undo')} undoes.", WARNING)
    else:
        mark_group(reviewer)


def _never_shown(reviewer: Reviewer, section: BlockSection) -> int:
    """How many rows of its own changed lines have not been on the screen."""
    rows = (row for at, row in enumerate(reviewer.maker.rows(section)) if at not in section.shown)
    return sum(any(line.hunk and not line.aside for line in lines_of(row)) for row in rows)


def _short_name(hunks: list[Hunk]) -> str:
    if (files := len({hunk.path for hunk in hunks})) > 1:
        return count(files, "file")
    return overview.place(posixpath.basename(hunks[0].path), first_line(hunks[0]))


def _mark_withdrawn(reviewer: Reviewer, section: WithdrawnSection) -> None:
    if not section.is_seen:
        path = section.changes[0].path
        reviewer.undo_steps.append(partial(_unmark_withdrawn, reviewer, section))
        _save_marks(reviewer, partial(reviewer.session.mark, [], [path]))
        reviewer.say(f"Marked what was withdrawn from {path}.")
    reviewer.document.set_seen(section, True)
    reviewer.document.show_next_unread()


def _unmark_withdrawn(reviewer: Reviewer, section: WithdrawnSection) -> None:
    _save_marks(reviewer, partial(reviewer.session.unmark, [], restored=[section.changes[0].path]))
    reviewer.say("Unmarked what was withdrawn.")
    reviewer.close_panel()
    reviewer.document.set_seen(section, False)
    reviewer.document.show(section)


def mark_group(reviewer: Reviewer) -> None:
    """Or the file, in file order. In the sidebar, whatever the cursor is on."""
    index = reviewer.index
    subject: Group | File | TreeRow | None = reviewer.document.subject if reviewer.is_in_diff else None
    if reviewer.focus == "sidebar" and isinstance(target := target_of(reviewer.view.row()), Group | File | TreeRow):
        subject = target
    if not subject or not (hunks := hunks_of(subject, index)):
        reviewer.say("Put the cursor on a block or a group to mark it.")
        return
    if index.progress_in(hunks).is_done:
        hunks = list(filter(index.is_seen, hunks))
    _toggle_mark(reviewer, hunks, subject.id if isinstance(subject, Group) else _short_name(hunks))


def _toggle_mark(reviewer: Reviewer, hunks: list[Hunk], name: str) -> None:
    document, seen = reviewer.document, reviewer.index.seen
    here, is_mark = document.view.cursor.section, not all(map(reviewer.index.is_seen, hunks))
    changed = reviewer.session.would_mark(hunks, seen) if is_mark else reviewer.session.would_unmark(hunks, seen)
    if changed:
        reviewer.undo_steps.append(partial(_undo_marks, reviewer, changed, is_mark, hunks[0], here))
        _set_marks(reviewer, changed, is_mark)
    if not is_mark:
        reviewer.say(f"Unmarked {name}." if changed else "This has no mark: it counts as seen because of --since.")
        return
    lines = lines_in(hunk for hunk in changed if hunk.action == "read")
    amounts = [count(lines, "line")] if lines else []
    if deferred := [hunk for hunk in changed if hunk.action != "read"]:
        amounts.append(overview.deferral(deferred))
    marked = f"{name}: {' and '.join(amounts)}" if amounts else name
    reviewer.say(f"Marked {marked}. {reviewer.key('undo')} undoes.")
    if reviewer.is_in_diff or not document.is_unread(here):
        document.show_next_unread()


def undo(reviewer: Reviewer) -> None:
    if reviewer.undo_steps:
        reviewer.undo_steps.pop()()
    else:
        reviewer.say("There is nothing to undo.")


def _undo_marks(reviewer: Reviewer, hunks: list[Hunk], was_mark: bool, first: Hunk, section: Section) -> None:
    """The cursor goes back to its section, or to the first hunk if the order has changed since."""
    document = reviewer.document
    _set_marks(reviewer, hunks, not was_mark)
    reviewer.say(f"{'Unmarked' if was_mark else 'Restored the mark on'} {count(len(hunks), 'hunk')}.")
    reviewer.close_panel()
    document.show(section if document.view.has(section) else document.find_hunk(first).section)


def _set_marks(reviewer: Reviewer, hunks: list[Hunk], is_mark: bool) -> None:
    names, seen = {hunk.id for hunk in hunks}, reviewer.index.seen
    reviewer.take_marks(seen | names if is_mark else seen - names)
    _save_marks(reviewer, partial(reviewer.session.mark if is_mark else reviewer.session.unmark, hunks))


def _save_marks(reviewer: Reviewer, work: Callable[[], Marked]) -> None:
    def take_result(done: Future[Marked]) -> None:
        reviewer.unsaved_marks -= 1
        try:
            done.result()
        except DifferentialError as error:
            reviewer.undo_steps.clear()
            reviewer.report(error)
            reviewer.take_marks(reviewer.review.state.seen)

    reviewer.unsaved_marks += 1
    reviewer.saving.start(work, take_result)


# Comments


def begin_comment(reviewer: Reviewer) -> None:
    if comment_of(reviewer.view.row()) and not reviewer.view.anchor:
        reply(reviewer)
    elif (annotation := annotation_of(reviewer.view.row())) and not reviewer.view.anchor:
        reviewer.draft = reviewer.session.begin_from(annotation)
    elif place := navigation.place_at(reviewer) or (
        Place() if reviewer.panel and reviewer.panel.name == "comments" else None
    ):
        reviewer.draft = reviewer.session.begin(place)
    else:
        reviewer.say("Put the cursor on a line, or on the heading of a file or a group.")


def reply(reviewer: Reviewer) -> None:
    reviewer.draft = reviewer.session.begin_reply(_at_cursor(reviewer))


def edit_comment(reviewer: Reviewer) -> None:
    reviewer.draft = reviewer.session.begin_edit(_at_cursor(reviewer))


def offer_unfinished(reviewer: Reviewer) -> None:
    def go_on(draft: Draft) -> None:
        reviewer.draft = draft

    with suppress(DifferentialError):  # The plan has warned of a store that cannot be read.
        for draft in reviewer.session.unfinished()[-1:]:
            text = f"Your comment on {_where(draft.place)} was left unfinished. Go on with it?"
            reviewer.question = Confirmation(text, partial(go_on, draft))


def resolve(reviewer: Reviewer) -> None:
    comment = _at_cursor(reviewer)
    is_open = comment.state != "resolved"
    reviewer.saving.finish()
    reviewer.session.resolve(comment, is_open)
    reviewer.take_state()
    reviewer.say(f"{'Resolved' if is_open else 'Reopened'} {comment.reply_to or comment.id}.")


def delete(reviewer: Reviewer) -> None:
    if annotation := annotation_of(reviewer.view.row()):
        return _dismiss(reviewer, annotation)
    comment = _at_cursor(reviewer)
    reviewer.session.check_deletable(comment)
    reviewer.question = Confirmation(f"Delete {comment.id}?", partial(_delete, reviewer, comment))
    return None


def _dismiss(reviewer: Reviewer, annotation: Annotation) -> None:
    def restore() -> None:
        reviewer.session.restore(annotation)
        reviewer.say("Restored the annotation.")

    reviewer.saving.finish()
    reviewer.session.dismiss(annotation)
    reviewer.undo_steps.append(restore)
    reviewer.say(f"Dismissed for good. {reviewer.key('undo')} undoes.")


def _delete(reviewer: Reviewer, comment: Comment) -> None:
    reviewer.saving.finish()
    reviewer.session.delete(comment)
    reviewer.take_state()
    reviewer.say(f"Deleted {comment.id}.")


def send(reviewer: Reviewer) -> None:
    reviewer.saving.finish()
    sent = overview.some([each.id for each in reviewer.session.send()])
    reviewer.say(f"Sent {sent} to `differential comments --wait`.", GREEN)


def approve(reviewer: Reviewer) -> None:
    def go_ahead() -> None:
        reviewer.session.approve()
        reviewer.say("Approved, for `differential comments --wait`. Nothing was posted.", GREEN)

    reviewer.saving.finish()
    if stale := reviewer.index.stale:
        raise UsageError(overview.about_stale(stale), f"{reviewer.key('reload')} reloads. Read it before you approve.")
    reviewer.question = Confirmation(" ".join([*reviewer.session.approval_warnings(), "Approve the change?"]), go_ahead)


def _at_cursor(reviewer: Reviewer) -> Comment:
    if comment := comment_of(reviewer.view.row()):
        return comment
    raise UsageError("The cursor is not on a comment.", f"{reviewer.key('comments')} lists them.")


def take_text(reviewer: Reviewer, draft: Draft, text: str) -> None:
    """Each edit is kept, since the terminal may close at any time. One write serves all that are waiting."""

    def check(done: Future[None]) -> None:
        with suppress(DifferentialError):  # Saving the comment will say so.
            done.result()

    if text != draft.text:
        draft.text, draft.is_kept = text, True
        if reviewer.keeping:
            reviewer.keeping.cancel()
        reviewer.keeping = reviewer.saving.start(partial(reviewer.session.keep, replace(draft)), check)


def save_draft(reviewer: Reviewer, draft: Draft) -> None:
    """If it cannot be saved, the draft stays open."""
    reviewer.saving.finish()
    comment = reviewer.session.save(draft)
    reviewer.draft, reviewer.view.anchor = None, None
    reviewer.take_state()
    reviewer.say(f"Saved {comment.id} on {_where(draft.place)}.", GREEN)


def cancel_draft(reviewer: Reviewer, draft: Draft) -> None:
    def discard() -> None:
        reviewer.draft = None
        reviewer.saving.finish()
        reviewer.session.discard(draft)

    if draft.is_kept and draft.text.strip():
        reviewer.question = Confirmation("Discard what you wrote?", discard)
    else:
        discard()


def toggle_all_sites(reviewer: Reviewer, draft: Draft) -> None:
    if draft.other_sites:
        draft.for_all_sites = not draft.for_all_sites
    else:
        reviewer.say("This works only in a new comment on an edit that is repeated elsewhere.")


def title_of(draft: Draft) -> str:
    if about := draft.edited or draft.reply_to:
        return f"{'Edit' if draft.edited else 'Reply to'} {about.id} on {_where(draft.place)}"
    sites = f" and {count(draft.other_sites, 'other site')}" if draft.for_all_sites else ""
    return f"Comment on {_where(draft.place)}{sites}"


def _where(place: Place) -> str:
    if not place.path:
        return "the whole change"
    return overview.on_side(overview.place(place.path, place.line, place.end_line), place.side)
