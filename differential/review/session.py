"""Start a review: make the plan, work out how much of it was seen before, and keep both."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from differential import pipeline
from differential.errors import DifferentialError
from differential.events import Events
from differential.git.history import lookup
from differential.git.lineage import first_commit
from differential.git.repository import Repository
from differential.model.classes import Classification
from differential.pipeline import PlanRequest
from differential.review.last import Review, marks_path, save_review, texts_of

# What deals with marks is imported where it is used: most runs have none.
if TYPE_CHECKING:
    from differential.review.passages import Passage
    from differential.review.rounds import Round
    from differential.review.since import Earlier


def start_review(
    request: PlanRequest, events: Events, *, name: str = "", earlier: "Earlier | None" = None, use_marks: bool = True
) -> Review:
    """`name` tells the change from others in the store, whatever its version."""
    repository = request.repository
    this_round: Round | None = None

    def already_read(classification: Classification) -> set[str]:
        nonlocal this_round
        paths = (file.path for file in classification.change.files)
        marks = readable_marks(repository, paths, events) if use_marks else []
        if not (marks or earlier):
            return set()
        from differential.review.rounds import Round

        this_round = Round(classification, marks, earlier)
        return this_round.already_read()

    plan, classification = pipeline.run(request, events, already_read)
    commit = request.comparison.head or lookup(repository, "HEAD") or ""
    review = Review(plan, texts_of(classification), name, commit, key=name or _key(request, commit))
    if this_round:
        review = replace(review, state=this_round.state(plan), given=this_round.given(plan))
    try:
        save_review(repository, review, classification)
    except OSError as error:
        events.warning(f"Cannot save the plan ({error.strerror}), so show, mark, find and explain will not see it.")
    return readable_comments(repository, review, events) if use_marks else review


def _key(request: PlanRequest, commit: str) -> str:
    """For a change with no name. An amendment or a rebase keeps the date and the subject of its first commit."""
    first = first_commit(request.repository, request.comparison.base, commit) if commit else None
    return first or f"work on {commit[:12] or 'no commit'}"


def readable_comments(repository: Repository, review: Review, events: Events) -> Review:
    """With its comments. If they cannot be read, neither can the marks, whose warning has said so."""
    if not marks_path(repository).exists():
        return review
    from differential.review.comments import with_comments
    from differential.review.store import StoreError

    try:
        return with_comments(repository, review)
    except DifferentialError as error:
        if not isinstance(error, StoreError):
            events.warning(f"The comments cannot be placed. {error.message} {error.hint}")
        return review


def readable_marks(repository: Repository, paths: Iterable[str], events: Events) -> "Sequence[Passage]":
    """Marks that cannot be read cost a warning, never the plan."""
    if not marks_path(repository).exists():
        return []
    from differential.review.marks import stored_marks

    try:
        return stored_marks(marks_path(repository), paths)
    except DifferentialError as error:
        events.warning(f"{error.message} {error.hint}")
        return []
