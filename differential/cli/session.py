"""The review under way in a worktree, as the commands after `plan` pick it up."""

from collections.abc import Sequence
from pathlib import Path

from differential.cli.output import reporting, say, warn
from differential.config import load_config
from differential.git.names import name_of
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions
from differential.pipeline import PlanRequest
from differential.review.last import Review, load_review
from differential.review.select import Selection, select_from
from differential.review.session import Session
from differential.review.start import start_review
from differential.views.overview import some


def saved_review(repository: Repository) -> Review:
    """The last plan of this worktree, or the default plan if there is none."""
    if review := load_review(repository):
        return review
    comparison = resolve(repository, [])
    request = PlanRequest(repository, comparison, load_config(None), backend=BackendOptions("local"))
    with reporting() as events:
        review = start_review(request, events, name=name_of(repository, comparison, []))
    say(f"You have not run `differential plan` here yet, so this uses the default range: {comparison.description}")
    return review


def open_session(directory: Path) -> Session:
    repository = Repository.open(directory)
    return Session(repository, saved_review(repository))


def last_review(directory: Path) -> Review:
    """The saved review, with the marks and comments as they are now."""
    session = open_session(directory)
    with reporting() as events:
        return session.refresh(events)


def warn_if_stale(repository: Repository, review: Review) -> None:
    if paths := Session(repository, review).changed_files():
        what = f"{some(paths)} {'has' if len(paths) == 1 else 'have'}"
        warn(f"{what} changed since the plan was made. Run `differential plan` again to see the edits.")


def selected(review: Review, targets: Sequence[str], directory: Path) -> list[Selection]:
    """What each of the groups, classes, hunks, paths and lines that the user typed stands for."""
    return select_from(review.plan, targets, directory, Repository.open(directory).work_tree)
