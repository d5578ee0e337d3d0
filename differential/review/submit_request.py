"""The commit and the request that a review is submitted for."""

from differential.errors import UsageError
from differential.forges import RequestName
from differential.forges.request import named_request, request_with_head, short_name
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.model.plan import PullRequest
from differential.review.last import Review


def planned_head(repository: Repository, review: Review) -> str:
    """A plan of the work tree will do if it holds nothing but the commits, as after `gh pr checkout`."""
    source = review.plan.source
    if source.head:
        return source.head
    if review.commit and review.commit != source.base:
        committed = read_change(repository, Comparison(source.base, review.commit, source.target, ""), source.paths)
        planned = {file.path: review.texts[file.path][1] for file in review.plan.files}
        if planned == {file.path: file.new.data for file in committed.files}:
            return review.commit
    raise UsageError(
        "The last plan includes work that is not committed, so it matches no pull request.",
        "Commit and push it, or plan only commits, as in `differential plan main...HEAD`. Comments are kept.",
    )


def request_of(repository: Repository, review: Review, head: str, name: str | None) -> PullRequest:
    """`name` is a number or a URL. Without it: the plan's own request, or else the one that has that head."""
    planned = review.plan.source.pull_request
    if name is None:
        return planned or request_with_head(repository, head)
    named = named_request(repository, RequestName.parse(name))
    if planned and planned.number != named.number:
        raise UsageError(
            f"The last plan is of {short_name(planned)}, not of {short_name(named)}.",
            f"Leave out --pr, or run `differential plan --pr {named.number}` first.",
        )
    return named
