"""Bring to a new plan what earlier rounds have left: the review's identity, its marks and its comments."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.repository import Repository
from differential.model.classification import Classification
from differential.model.review import Lineage, ReviewState
from differential.pipeline import PlanRequest
from differential.review import store
from differential.review.comments import CommentTable
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.handover import approval_in, has_uncollected
from differential.review.identity import identify, trace
from differential.review.last import Review, version_of
from differential.review.seen.compare import SeenText
from differential.review.seen.marks import MarkReader, seen_texts
from differential.review.seen.rounds import Earlier, already_read, later_round, sweep_files
from differential.verify.plan import piece_failures


class EarlierRounds:
    """It is used before the plan is made, while it is made, and after."""

    def __init__(self, request: PlanRequest, events: Events, key: str, earlier: Earlier | None) -> None:
        self._request, self._events, self._key, self._earlier = request, events, key, earlier
        self._path = marks_path(request.repository)
        self._lineage: Lineage | None = None  # None if there is no store to use.
        self._last: tuple[str, str] | None = None

    def find_review(self, name: str, commit: str, *, since_last: bool) -> None:
        if self._path.exists():
            with as_warning(self._events):
                self._key, self._lineage = _find_review(self._request, name, self._key, commit)
        if since_last:
            self._last = _last_marked(self._request.repository, self._key, name)

    def exemplars_read(self, classification: Classification) -> set[str]:
        key, earlier, files = self._key, self._earlier, sweep_files(classification)
        texts = list(earlier.texts) if earlier and earlier.was_read else []
        if self._lineage and files:
            with suppress(store.StoreError), store.reading(self._path) as stored:  # `apply` warns of the same fault.
                if stored:
                    marks = stored.marks([key], files, files.get)
                    texts += seen_texts(marks, key, stored.text, lambda mark: mark.review == key)
        return already_read(files, texts)

    def apply(self, review: Review, classification: Classification) -> Review:
        repository, earlier = self._request.repository, self._earlier
        review = replace(review, key=self._key, lineage=self._lineage)
        marked: list[SeenText] = []
        if self._lineage:
            with as_warning(self._events), store.reading(self._path) as stored:
                if stored:
                    files = Files(repository, review)
                    review = replace(review, state=with_remarks(review.state, CommentTable(stored, review.key), files))
                    marked = MarkReader(files).texts(stored)
                    if self._last:
                        marks = stored.last_marked(self._last[0], files.changed)
                        earlier = Earlier(self._last[1], seen_texts(marks, "", stored.text, lambda _: True))
        if not (marked or earlier):
            return review
        cut = later_round(repository, review, marked, earlier)
        if len(cut.plan.hunks) > len(review.plan.hunks) and piece_failures(cut.plan, classification.change):
            self._events.warning("A check failed, so more is read than you have marked. This is a bug in differential.")
            return review
        return cut


def with_remarks(state: ReviewState, table: CommentTable, files: Files) -> ReviewState:
    """With all that the store has of the review, but for its marks."""
    approval, comments = approval_in(table), table.placed(files, state.stale)
    return state._replace(
        comments=comments,
        approved=approval is not None and not state.stale and approval.version == version_of(files.review),
        uncollected=has_uncollected(table, comments),
        dismissed=table.dismissed(files),
    )


@contextmanager
def as_warning(events: Events) -> Iterator[None]:
    """Marks and comments that cannot be read cost a warning, never the plan."""
    try:
        yield
    except DifferentialError as error:
        events.warning(f"{error.message} {error.hint}")


def _find_review(request: PlanRequest, name: str, key: str, commit: str) -> tuple[str, Lineage]:
    """Its key and its lineage. Reviews that turn out to be one are joined."""
    repository, path = request.repository, marks_path(request.repository)
    lineage = trace(repository, name, request.pull_request, request.comparison.base, commit)
    with store.reading(path) as stored:
        if not stored:
            return key, lineage
        (key, *others), lineage = identify(repository, stored, key, lineage)
        known = stored.value(key, "lineage")
        has_work = known is not None or bool(stored.reviews_marked_at(lineage.commits))
        is_news = has_work and not stored.is_copy and known != lineage._asdict()
    if others or is_news:
        with suppress(store.StoreError), store.writing(path) as stored:  # A store that is read-only still serves.
            for other in others:
                CommentTable(stored, key).take_from(other)
                stored.join(other, key)
            stored.put_value(key, "lineage", lineage._asdict())
    return key, lineage


def _last_marked(repository: Repository, key: str, name: str) -> tuple[str, str]:
    """A review and its head. A version that was planned from a bare commit id may be of any change."""
    with store.reading(marks_path(repository)) as stored:
        versions = stored.rows("value", name="version")[::-1] if stored else []
        if not (stored and versions):
            raise UsageError(
                "Nothing was marked yet, so --since last has no version to compare with.",
                "Name the commit that you last reviewed: --since COMMIT.",
            )
    fitting = [row for row in versions if row.review == key] or [r for r in versions if not (name and r.data["name"])]
    if not fitting:
        raise UsageError(
            f"Nothing was marked in {name} yet; the last mark was in {versions[0].review}.",
            f"If that is the same change, use --since {versions[0].data['head'][:12]}.",
        )
    return fitting[0].review, fitting[0].data["head"]
