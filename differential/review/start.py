"""Start a review: make the plan, work out how much of it was seen before, and keep both."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from differential import pipeline
from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.history import lookup
from differential.git.lineage import first_commit
from differential.git.repository import Repository
from differential.git.staleness import ref_of
from differential.model.change import Change
from differential.model.classes import Classification
from differential.model.review import Lineage
from differential.pipeline import PlanRequest
from differential.review import store
from differential.review.comments.changes import with_comments
from differential.review.comments.table import CommentTable
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.identity import identify, trace
from differential.review.last import Origin, Review, entries_of, save_review, texts_of
from differential.review.seen.compare import SeenText
from differential.review.seen.marks import seen_texts, stored_texts
from differential.review.seen.rounds import Earlier, already_read, later_round, sweep_files
from differential.verify.plan import piece_failures


def start_review(
    request: PlanRequest,
    events: Events,
    *,
    name: str = "",
    earlier: Earlier | None = None,
    since_last: bool = False,
    use_marks: bool = True,
) -> Review:
    """`name` is that of the change's branch, request or patch file."""
    repository, path = request.repository, marks_path(request.repository)
    commit = request.comparison.head or lookup(repository, "HEAD") or ""
    key, lineage = name or _first_commit(request, commit), None
    if use_marks and path.exists():
        with as_warning(events):
            key, lineage = _find_review(request, name, key, commit)
    last = _last_marked(repository, key, name) if since_last else None

    def exemplars_read(classification: Classification) -> set[str]:
        files = sweep_files(classification) if lineage or earlier else {}
        texts = list(earlier.texts) if earlier and earlier.was_read else []
        if lineage and files:
            with suppress(store.StoreError), store.reading(path) as stored:  # The same fault is warned of below.
                if stored:
                    marks = stored.marks([key], files, files.get)
                    texts += seen_texts(marks, key, stored.text, lambda mark: mark.review == key)
        return already_read(files, texts)

    plan, classification = pipeline.run(request, events, exemplars_read)
    origin, entries = _origin(repository, classification.change, name), entries_of(classification)
    review = Review(
        plan, texts_of(classification), name, commit, key=key, lineage=lineage, origin=origin, entries=entries
    )
    marked: list[SeenText] = []
    if lineage:
        with as_warning(events), store.reading(path) as stored:
            if stored:
                files = Files(repository, review)
                review, marked = with_comments(repository, review), stored_texts(stored, files)
                if last:
                    texts = seen_texts(stored.last_marked(last[0], files.changed), "", stored.text, lambda _: True)
                    earlier = Earlier(last[1], texts, narrowed=False)
    if marked or earlier:
        cut = later_round(repository, review, marked, earlier)
        if len(cut.plan.hunks) > len(plan.hunks) and piece_failures(cut.plan, classification.change):
            events.warning("A check failed, so more is read than you have marked. This is a bug in differential.")
        else:
            review = cut
    try:
        return save_review(repository, review, classification)
    except OSError as error:
        events.warning(f"Cannot save the plan ({error.strerror}), so show, mark, find and explain will not see it.")
        return review


@contextmanager
def as_warning(events: Events) -> Iterator[None]:
    """Marks and comments that cannot be read cost a warning, never the plan."""
    try:
        yield
    except DifferentialError as error:
        events.warning(f"{error.message} {error.hint}")


def _first_commit(request: PlanRequest, commit: str) -> str:
    """For a change with no name. An amendment or a rebase keeps the date and the subject of its first commit."""
    first = first_commit(request.repository, request.comparison.base, commit) if commit else None
    return first or f"work on {commit[:12] or 'no commit'}"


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
                CommentTable(stored, key).take_from(CommentTable(stored, other))
                stored.join(other, key)
            stored.put_value(key, "lineage", lineage._asdict())
    return key, lineage


def _last_marked(repository: Repository, key: str, name: str) -> tuple[str, str]:
    """A review and its head. A version that was planned from a bare commit id may be of any change."""
    with store.reading(marks_path(repository)) as stored:
        versions = stored.rows("reviews", name="version")[::-1] if stored else []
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


def _origin(repository: Repository, change: Change, name: str) -> Origin:
    if change.comparison.head:
        return Origin(ref_of(repository, change.comparison, name))
    blobs = dict.fromkeys(file.old.path for file in change.files) | {file.path: file.new.id for file in change.files}
    return Origin("", blobs, change.comparison.staged)
