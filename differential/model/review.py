"""How far a review has got. It stands beside a plan, which is never changed once it is checked."""

from typing import NamedTuple

from differential.model.comment import Comment
from differential.model.plan import Plan, Since, Withdrawn


class ReviewState(NamedTuple):
    seen: frozenset[str] = frozenset()  # Hunk ids.
    since: Since | None = None
    comments: tuple[Comment, ...] = ()  # In the order of their places. Replies follow the comment that they answer.
    withdrawn: tuple[Withdrawn, ...] = ()  # Changes that were seen and are no longer made, until they are marked.


NOT_STARTED = ReviewState()


def with_state(plan: Plan, state: ReviewState) -> Plan:
    """A copy with `seen`, `since` and `withdrawn` filled in, since JSON gives all as one object."""
    hunks = [hunk.model_copy(update={"seen": True}) if hunk.id in state.seen else hunk for hunk in plan.hunks]
    return plan.model_copy(update={"hunks": hunks, "since": state.since, "withdrawn": list(state.withdrawn)})
