"""Start a review: make the plan, work out how much of it was seen before, and keep both."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from differential import pipeline
from differential.errors import DifferentialError
from differential.events import Events
from differential.git.history import lookup
from differential.git.lineage import first_commit
from differential.git.repository import Repository
from differential.git.staleness import changed_in_work, changed_on_ref, ref_of
from differential.model.change import Change, Comparison
from differential.model.classes import Classification
from differential.pipeline import PlanRequest
from differential.review.folders import marks_path
from differential.review.last import Origin, Review, save_review, texts_of

# What deals with marks is imported where it is used: most runs have none.
if TYPE_CHECKING:
    from differential.review.passages import Passage
    from differential.review.rounds import Round
    from differential.review.since import Earlier


def start_review(
    request: PlanRequest, events: Events, *, name: str = "", earlier: "Earlier | None" = None, use_marks: bool = True
) -> Review:
    """`name` tells the change from others in the store, whatever its version."""
    repository, comparison = request.repository, request.comparison
    commit = comparison.head or lookup(repository, "HEAD") or ""
    key = name or _key(request, commit)
    this_round: Round | None = None

    def already_read(classification: Classification) -> set[str]:
        nonlocal this_round
        is_stored = use_marks and marks_path(repository).exists()
        if not (is_stored or earlier):
            return set()
        from differential.review.carry import Snapshots
        from differential.review.marks import stored_marks
        from differential.review.rounds import Round

        marks: tuple[Sequence[Passage], Snapshots] = [], Snapshots({})
        if is_stored:
            with _as_warning(events):
                marks = stored_marks(marks_path(repository), key, [file.path for file in classification.change.files])
        this_round = Round(classification, *marks, earlier)
        return this_round.already_read()

    plan, classification = pipeline.run(request, events, already_read)
    origin = _origin(repository, classification.change, name)
    review = Review(plan, texts_of(classification), name, commit, key=key, origin=origin)
    if this_round:
        review = this_round.apply(repository, review)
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
            events.warning(f"Cannot load the comments. {error.message} {error.hint}")
        return review


def readable_marks(repository: Repository, review: Review, events: Events) -> Review:
    """With its marks as they are now."""
    from differential.review.marks import with_marks

    with _as_warning(events):
        return with_marks(marks_path(repository), review)
    return review


@contextmanager
def _as_warning(events: Events) -> Iterator[None]:
    """Marks that cannot be read cost a warning, never the plan."""
    try:
        yield
    except DifferentialError as error:
        events.warning(f"{error.message} {error.hint}")


def _origin(repository: Repository, change: Change, name: str) -> Origin:
    if change.comparison.head:
        return Origin(ref_of(repository, change.comparison, name))
    blobs = dict.fromkeys(file.old.path for file in change.files) | {file.path: file.new.id for file in change.files}
    return Origin("", blobs, change.comparison.staged)


def changed_files(repository: Repository, review: Review) -> list[str]:
    """The files that are no longer as the plan has them. It asks git alone, and never a remote."""
    source, (ref, blobs, staged) = review.plan.source, review.origin
    try:
        if blobs is not None:
            paths = changed_in_work(repository, Comparison(source.base, None, None, "", staged), blobs)
        else:
            paths = changed_on_ref(repository, review.commit, ref) if ref else []
    except DifferentialError:  # In the middle of a merge, or once the commit is pruned, nothing is as it was.
        return [file.path for file in review.plan.files]
    planned = {file.path for file in review.plan.files}
    return [path for path in paths if path in planned or not source.paths]
