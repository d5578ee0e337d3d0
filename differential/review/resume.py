"""Bring to a new plan what earlier rounds have left: the review's identity, its marks and its comments.

A branch and its request are one review, and a new branch with an old name is another.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git import history, listing, refs
from differential.git.history import merge_base
from differential.git.refs import default_branch
from differential.git.repository import Repository
from differential.model.classification import Classification
from differential.model.plan import PullRequest
from differential.model.review import Lineage, ReviewState
from differential.pipeline import PlanRequest
from differential.review import store
from differential.review.comments import CommentTable
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.handover import approval_in, has_uncollected
from differential.review.last import Review, version_of
from differential.review.seen.compare import SeenText
from differential.review.seen.marks import MarkReader, seen_texts
from differential.review.seen.rounds import Earlier, already_read, later_round, sweep_files
from differential.review.store import Store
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
        (key, *others), lineage = _identify(repository, stored, key, lineage)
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


def trace(repository: Repository, name: str, request: PullRequest | None, base: str | None, tip: str) -> Lineage:
    """`base` is the plan's. A branch is traced back to the default one, however little of it is planned."""
    planned = history.commits_between(repository, base, tip) if tip else {}
    lineage, fork = Lineage(stamps=[], paths=[], commits=list(planned)), base
    if request:
        lineage = lineage._replace(request=request.url or name, request_branch=request.branch or "")
    elif _is_patch(name):
        lineage = lineage._replace(branch=name)
    elif name:
        ref = next(iter(refs.refs_of_branch(repository, name)), f"refs/heads/{name}")
        log, fork = refs.reflog(repository, ref), tip and _fork_of(repository, name, tip)
        birth = refs.birth_in(log)
        lineage = lineage._replace(branch=name, birth=birth and f"{ref} {birth}", branch_tip=tip)
        if fork and fork == base:
            former = history.former_commits(repository, log, fork)
            lineage = lineage._replace(commits=list(dict.fromkeys([*planned, *former])))
    else:
        return lineage
    if not fork:
        return lineage._replace(tip=tip)
    commits = planned if fork == base else history.commits_between(repository, fork, tip)
    paths = listing.paths_between(repository, fork, tip) or []
    return lineage._replace(fork=fork, tip=tip, stamps=list(commits.values()), paths=paths)


def _is_patch(name: str) -> bool:
    """A patch file is known by its name as a branch is. No branch has a space in its name."""
    return name.startswith("patch ")


def _fork_of(repository: Repository, branch: str, tip: str) -> str | None:
    """None for the default branch itself, which is never merged and so is always one review."""
    try:
        trunk = default_branch(repository)
    except UsageError:
        return None
    return None if trunk in refs.refs_of_branch(repository, branch) else merge_base(repository, trunk, tip)


def _identify(repository: Repository, stored: Store, name: str, now: Lineage) -> tuple[list[str], Lineage]:
    """The key of the review, then those of any others that turn out to be the same, and all that is known of it."""
    known = {row.review: Lineage(**row.data) for row in stored.rows("value", name="lineage")}
    if not (now.branch or now.request):
        return [name], _joined(known.get(name, Lineage()), now)
    keys = [key for key in known if _goes_on(repository, known[key], now)]
    for key in keys:
        now = _joined(known[key], now)
    if others := [key for key in known if key not in keys and _has_new_name(repository, known[key], now)]:
        keys.append(max(others, key=lambda key: len(set(known[key].stamps).intersection(now.stamps))))
        now = _joined(known[keys[-1]], now)
    keys.sort(key=lambda key: not known[key].request)  # The request's has the copy of the forge's threads.

    def is_untraced(key: str) -> bool:
        """An earlier release knew a review by its name alone."""
        return key not in known and bool(stored.value(key, "version") or stored.value(key, "last_comment"))

    if is_untraced(name):
        keys.insert(0 if now.request and not now.branch else len(keys), name)
    if now.request_branch and is_untraced(now.request_branch) and _is_pushed(repository, now.request_branch):
        keys.append(now.request_branch)
        now = now._replace(branch=now.branch or now.request_branch)
    numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return list(dict.fromkeys(keys)) or [next(key for key in numbered if key not in known)], now


def _goes_on(repository: Repository, then: Lineage, now: Lineage) -> bool:
    """Whether it is the same request, or the same work on a branch of the same name."""
    if now.request:
        return then.request == now.request
    if then.branch != now.branch:
        return False
    same_ref = then.birth.partition(" ")[0] == now.birth.partition(" ")[0]
    is_reborn = same_ref and then.birth != now.birth
    if now.birth and then.branch_tip not in ("", now.tip) and not is_reborn:  # It may be made twice in one second.
        logs = (refs.reflog(repository, ref) for ref in refs.refs_of_branch(repository, now.branch))
        is_reborn = all(move.commit != then.branch_tip for log in logs for move in log)
    if _is_merged(repository, then, now):
        return then.tip == now.tip and not is_reborn
    if then.tip == now.tip:
        return True
    same_commits, same_files = _share(then, now)
    if is_reborn:
        return same_commits and same_files
    return same_commits or same_files or not (then.paths and now.paths)


def _has_new_name(repository: Repository, then: Lineage, now: Lineage) -> bool:
    """Whether it is the request of this branch, the branch of this request, or this branch before it was renamed."""
    same_commits, same_files = _share(then, now)
    if not same_files or (then.request and now.request) or then.branch == now.branch:
        return False
    if _is_patch(then.branch) or _is_patch(now.branch):
        return False
    has_grown = bool(then.stamps) and then.stamps[0] in now.stamps
    if then.branch and now.branch and now.branch != then.request_branch:
        is_same = has_grown and not refs.refs_of_branch(repository, then.branch)
    else:
        branch, on_forge = now.branch or then.branch, then.request_branch or now.request_branch
        is_pushed = _is_pushed(repository, branch)
        # A fork's branch may have any name, so the name alone is not enough.
        is_named = branch == on_forge and (same_commits or is_pushed)
        # A branch that is pushed under its own name has a request of its own, stacked on this one or under it.
        is_same = is_named or (has_grown and not (on_forge and is_pushed))
    return is_same and not _is_merged(repository, then, now)


def _is_pushed(repository: Repository, branch: str) -> bool:
    return any(ref.startswith("refs/remotes/") for ref in refs.refs_of_branch(repository, branch))


def _share(then: Lineage, now: Lineage) -> tuple[bool, bool]:
    return not set(then.stamps).isdisjoint(now.stamps), not set(then.paths).isdisjoint(now.paths)


def _is_merged(repository: Repository, then: Lineage, now: Lineage) -> bool:
    """Whether the present change starts from the earlier one: from its commits or, after a squash, from its files."""
    if not (then.paths and now.fork) or then.fork == now.fork:
        return False
    if history.is_ancestor(repository, then.tip, now.fork):
        return True
    squash = history.first_to_change(repository, then.fork, now.fork, then.paths[0])  # They may have moved on since.
    for commit in filter(None, (now.fork, squash)):
        different = listing.paths_between(repository, then.tip, commit)
        if different is not None and set(different).isdisjoint(then.paths):
            return True
    return False


def _joined(then: Lineage, now: Lineage) -> Lineage:
    """A branch that has no commits for the moment keeps those that it had."""
    newest = now if now.stamps or not then.stamps else then
    return newest._replace(
        branch=now.branch or then.branch,
        request=now.request or then.request,
        request_branch=now.request_branch or then.request_branch,
        birth=now.birth or then.birth,
        branch_tip=now.branch_tip or then.branch_tip,
        stamps=list(dict.fromkeys([*newest.stamps, *then.stamps]))[: history.MOST_FOLLOWED],
        commits=list(dict.fromkeys([*now.commits, *then.commits]))[: history.MOST_FOLLOWED],
    )
