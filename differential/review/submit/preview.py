"""Before a review is posted: where it would go, and what the reviewer should be warned of."""

import shlex
from collections.abc import Iterator

from differential.errors import DifferentialError
from differential.events import Events
from differential.forges.login import connect
from differential.git.repository import Repository
from differential.review.last import Review
from differential.review.session import Session
from differential.review.submit.submitter import Submitter, planned_head, request_of
from differential.text import count
from differential.views.index import Index
from differential.views.overview import about_altered, about_withdrawn, what_is_left


def open_submitter(
    repository: Repository, review: Review, name: str | None, events: Events, *, dry_run: bool
) -> Submitter:
    """A dry run does without whatever cannot be had: a commit, a remote, a pull request or a login."""
    head, request = "", None
    try:
        head = planned_head(repository, review)
        request = request_of(repository, review, head, name)
        api = connect(request)
    except DifferentialError as error:
        if not dry_run or (name and request is None):
            raise
        assumed = "This preview assumes that the pull request is as you planned it."
        events.warning(f"{error.message} {assumed} {error.hint}")
        api = None
    return Submitter(repository, review, head, request, api)


def warnings_about_comments(repository: Repository, review: Review) -> Iterator[str]:
    """The comments that the reviewer means to post may be kept under another name."""
    if any(each.author is None for each in review.state.comments):
        return
    for other, number in Session(repository, review).other_reviews().items():
        yield (
            f"This review has none of your comments, but another has {number}."
            f" To post those: differential comment --take-from {shlex.quote(other)}"
        )


def warnings_about_approval(review: Review) -> Iterator[str]:
    """An approval is of the whole request, so these name what the reviewer has not seen of it."""
    index = Index(review.plan, review.state)
    if any(hunk.action == "read" and not index.is_seen(hunk) for hunk in review.plan.hunks):
        yield f"Not all of the plan is marked as seen. {what_is_left(index)}"
    if review.state.withdrawn:
        yield f"{about_withdrawn(review.state.withdrawn).worded()} That is not marked as seen."
    if review.state.altered:
        yield about_altered(index).worded()
    if left_out := review.plan.source.left_out_files:
        yield f"You are approving the whole pull request, but --path left {count(left_out, 'file')} out of the plan."
