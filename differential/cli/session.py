"""The review under way in a worktree: what `plan` leaves, and what the other commands pick up."""

from pathlib import Path

from differential.change import Change
from differential.cli.output import reporting, say
from differential.config import load_config
from differential.events import Events
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.pipeline import local_grouper, plan_classes, read_and_classify
from differential.review.last import Review, load_review, save_review, texts_of


def keep(repository: Repository, review: Review, change: Change, events: Events) -> None:
    try:
        save_review(repository, review, change)
    except OSError as error:
        events.warning(f"Cannot save the plan ({error.strerror}), so show, mark, find and explain will not see it.")


def last_review(directory: Path) -> Review:
    """The last plan of this worktree with its marks, or the default plan if there is none."""
    repository = Repository.open(directory)
    if review := load_review(repository):
        return review
    comparison = resolve(repository, [])
    with reporting() as events:
        classification = read_and_classify(repository, comparison, load_config(None).rules, (), events)
        review = Review(plan_classes(classification, local_grouper, events), texts_of(classification.change))
        keep(repository, review, classification.change, events)
    say(f"No plan was made here yet, so this is the default one: {comparison.description}")
    return review
