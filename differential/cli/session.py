"""The review under way in a worktree, as the commands after `plan` pick it up."""

from collections.abc import Sequence
from pathlib import Path

from differential.cli.output import reporting, say, warn
from differential.config import load_config
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions
from differential.review.last import Review, load_review
from differential.review.session import Session
from differential.views.overview import about_stale


def open_session(directory: Path) -> Session:
    """On the last plan of this worktree, or the default plan if there is none."""
    repository = Repository.open(directory)
    if review := load_review(repository):
        return Session(repository, review)
    from differential.review.planning import PlanArguments

    with reporting() as events:
        review = PlanArguments(backend=BackendOptions("local")).review(repository, load_config(None), events)
    about = review.plan.source.description
    say(f"You have not run `differential plan` here yet, so this uses the default range: {about}")
    return Session(repository, review)


def refreshed_session(directory: Path) -> Session:
    """With the marks and comments as they are now."""
    session = open_session(directory)
    with reporting() as events:
        session.refresh(events)
    return session


def last_review(directory: Path) -> Review:
    return refreshed_session(directory).review


def warn_if_stale(paths: Sequence[str]) -> None:
    if paths:
        warn(f"{about_stale(paths)} Run `differential plan` again to see the edits.")
