"""From the arguments that `plan` and `review` share to a review."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from differential.config import Config
from differential.errors import UsageError
from differential.events import Events
from differential.git.names import name_of
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions
from differential.pipeline import PlanRequest
from differential.review.last import Review, marks_path
from differential.review.session import start_review

if TYPE_CHECKING:
    from differential.review.since import Earlier

LAST = "last"


@dataclass(frozen=True)
class Arguments:
    """What to plan, as the user named it. Each use looks the names up afresh."""

    revisions: Sequence[str]
    staged: bool
    uncommitted: bool
    number: int | None
    since: str | None
    paths: Sequence[str]
    backend: BackendOptions

    def __post_init__(self) -> None:
        if self.number is not None:
            _check_request(self.number, self.revisions, self.staged or self.uncommitted)

    def request(self, repository: Repository, config: Config, events: Events) -> PlanRequest:
        revisions, pull_request = list(self.revisions), None
        if self.number is None:
            comparison = resolve(repository, revisions, staged=self.staged, uncommitted=self.uncommitted)
        else:
            from differential.forges.request import fetch_request

            comparison, pull_request = fetch_request(repository, self.number, next(iter(revisions), None), events)
        return PlanRequest(repository, comparison, config, self.paths, self.backend, pull_request)

    def review(self, repository: Repository, config: Config, events: Events) -> Review:
        """Makes the plan, and saves it as the last one."""
        request = self.request(repository, config, events)
        if self.number is None:
            name = name_of(repository, request.comparison, list(self.revisions))
        else:
            name = f"pull request {self.number}"
        earlier = None if self.since is None else _earlier(request, self.since, name, events)
        review = start_review(request, events, name=name, earlier=earlier)
        if self.number is None:
            return review
        from differential.review.threads import fetch_threads

        return fetch_threads(repository, review, events)


def _earlier(request: PlanRequest, since: str, name: str, events: Events) -> "Earlier":
    from differential.review.rounds import version_at
    from differential.review.since import version_last_marked

    if since == LAST:
        return version_last_marked(marks_path(request.repository), name)
    return version_at(request, since, events, was_read=True)


def _check_request(number: int, revisions: Sequence[str], local_work: bool) -> None:
    if number < 1:
        raise UsageError(f"No request has the number {number}.", "Give its number as the forge shows it: --pr 123.")
    if local_work:
        raise UsageError("--pr cannot go with --staged or --uncommitted.", "Choose one thing to plan.")
    if len(revisions) > 1 or any(".." in name or name.endswith("^!") for name in revisions):
        raise UsageError("--pr takes no range.", f"At most, name its target: --pr {number} BRANCH.")
