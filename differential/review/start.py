"""Start a review: make the plan, work out how much of it was seen before, and keep both."""

from dataclasses import replace
from typing import TYPE_CHECKING

from differential import pipeline
from differential.events import Events
from differential.git.history import first_commit
from differential.git.refs import lookup, ref_of
from differential.git.repository import Repository
from differential.model.change import Change
from differential.pipeline import PlanRequest
from differential.review.folders import marks_path
from differential.review.last import Origin, Review, entries_of, save_review, texts_of

if TYPE_CHECKING:
    from differential.review.seen.rounds import Earlier


def start_review(
    request: PlanRequest,
    events: Events,
    *,
    name: str = "",
    earlier: "Earlier | None" = None,
    since_last: bool = False,
    use_marks: bool = True,
) -> Review:
    """`name` is that of the change's branch, request or patch file."""
    repository = request.repository
    commit = request.comparison.head or lookup(repository, "HEAD") or ""
    key, rounds = name or _first_commit(request, commit), None
    if earlier or since_last or (use_marks and marks_path(repository).exists()):
        from differential.review.resume import EarlierRounds  # Most plans have none, and it is slow to import.

        rounds = EarlierRounds(request, events, key, earlier)
        if use_marks:
            rounds.find_review(name, commit, since_last=since_last)

    plan, classification = pipeline.run(request, events, rounds.exemplars_read if rounds else lambda _: set())
    origin = _origin(repository, classification.change, name)
    entries = {path: entries_of(file) for path, file in classification.change.files.items()}
    review = Review(plan, texts_of(classification), name, commit, key=key, origin=origin, entries=entries)
    review = replace(review, without_secrets=classification.without_secrets)
    if rounds:
        review = rounds.apply(review, classification)
    try:
        return save_review(repository, review, classification)
    except OSError as error:
        events.warning(f"Cannot save the plan ({error.strerror}), so show, mark, find and explain will not see it.")
        return review


def _first_commit(request: PlanRequest, commit: str) -> str:
    """For a change with no name. An amendment or a rebase keeps the date and the subject of its first commit."""
    first = first_commit(request.repository, request.comparison.base, commit) if commit else None
    return first or f"work on {commit[:12] or 'no commit'}"


def _origin(repository: Repository, change: Change, name: str) -> Origin:
    if change.comparison.head:
        return Origin(ref_of(repository, change.comparison, name))
    blobs = dict.fromkeys(file.old.path for file in change.files.values()) | {
        file.path: file.new.id for file in change.files.values()
    }
    return Origin("", blobs, change.comparison.staged)
