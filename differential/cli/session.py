"""The review under way in a worktree: what `plan` leaves, and what the other commands pick up."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from differential.change import Change, Comparison, Rules
from differential.cli.output import reporting, say
from differential.config import load_config
from differential.errors import DifferentialError
from differential.events import Events
from differential.git.history import lookup
from differential.git.names import name_of
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.pipeline import Grouper, local_grouper, plan_classes, read_and_classify
from differential.plan import PullRequest
from differential.review.last import Review, load_review, marks_path, save_review, texts_of

# Marks and selectors are imported where they are used: most runs of `plan` have neither.
if TYPE_CHECKING:
    from differential.review.passages import Passage
    from differential.review.select import Selection

LAST = "last"


def start_review(
    repository: Repository,
    comparison: Comparison,
    rules: Rules,
    grouper: Grouper,
    events: Events,
    *,
    revisions: Sequence[str] = (),
    paths: Sequence[str] = (),
    request: PullRequest | None = None,
    since: str | None = None,
) -> Review:
    """Make a plan, with its marks, and keep it as the last one."""
    name = f"pull request {request.number}" if request else name_of(repository, comparison, revisions)
    commit = comparison.head or lookup(repository, "HEAD") or ""
    earlier = None
    if since == LAST:
        from differential.review.since import version_last_marked

        earlier = version_last_marked(marks_path(repository), name)
    elif since is not None:
        from differential.cli.replan import version_at

        earlier = version_at(repository, comparison, since, rules, paths, events)

    classification = read_and_classify(repository, comparison, rules, paths, events)
    marks = _marks(repository, (file.path for file in classification.change.files), events)
    if marks or earlier:
        from differential.cli.replan import plan_again

        # Of the version last marked, only what was marked is known to have been read.
        plan, given = plan_again(classification, grouper, events, marks=marks, earlier=earlier, was_read=since != LAST)
    else:
        plan, given = plan_classes(classification, grouper, events), set()
    plan.source.pull_request = request
    review = Review(plan, texts_of(classification.change), name, commit, tuple(given))
    keep(repository, review, classification.change, events)
    return review


def keep(repository: Repository, review: Review, change: Change, events: Events) -> None:
    try:
        save_review(repository, review, change)
    except OSError as error:
        events.warning(f"Cannot save the plan ({error.strerror}), so show, mark, find and explain will not see it.")


def saved_review(repository: Repository) -> Review:
    """The last plan of this worktree, or the default plan if there is none. Its `seen` may be out of date."""
    if review := load_review(repository):
        return review
    comparison = resolve(repository, [])
    with reporting() as events:
        review = start_review(repository, comparison, load_config(None).rules, local_grouper, events)
    say(f"No plan was made here yet, so this is the default one: {comparison.description}")
    return review


def last_review(directory: Path) -> Review:
    """The last plan of this worktree, or the default plan if there is none, with the marks as they are now."""
    from differential.review.marks import apply_marks

    repository = Repository.open(directory)
    review = saved_review(repository)
    with reporting() as events:
        apply_marks(review, _marks(repository, (file.path for file in review.plan.files), events))
    return review


def selected(review: Review, targets: Sequence[str], directory: Path) -> "list[Selection]":
    """What each of the groups, classes, hunks, paths and lines that the user typed stands for."""
    from differential.review.select import select_from

    return select_from(review.plan, targets, directory, Repository.open(directory).work_tree)


def _marks(repository: Repository, paths: Iterable[str], events: Events) -> "list[Passage]":
    """Marks that cannot be read cost a warning, never the plan."""
    if not marks_path(repository).exists():
        return []
    from differential.review.marks import stored_marks

    try:
        return stored_marks(marks_path(repository), paths)
    except DifferentialError as error:
        events.warning(f"{error.message} {error.hint}")
        return []
