"""A later round of a review: which hunks the reviewer has been through before."""

from collections.abc import Sequence
from dataclasses import replace

from differential.events import Events
from differential.git.ranges import commit_id, resolve
from differential.model.change import Comparison
from differential.model.classes import Classification
from differential.model.plan import Plan
from differential.model.review import ReviewState
from differential.pipeline import PlanRequest, read_and_classify
from differential.review.last import texts_of
from differential.review.marks import seen_hunks
from differential.review.pairing import recognise
from differential.review.passages import Passage, describe_classification, rescoped
from differential.review.since import Earlier, compare


def version_at(request: PlanRequest, old_head: str, events: Events, *, was_read: bool) -> Earlier:
    """The change as it was at `old_head`, against that commit's own merge base with the present target."""
    head, target = commit_id(request.repository, old_head), request.comparison.target
    old = resolve(request.repository, [f"{target}...{head}"]) if target else Comparison(None, head, None, old_head)
    classification = read_and_classify(replace(request, comparison=old), events)
    return Earlier(head, list(describe_classification(classification).values()), narrowed=True, was_read=was_read)


class Round:
    def __init__(self, classification: Classification, marks: Sequence[Passage], earlier: Earlier | None) -> None:
        self._texts = texts_of(classification)
        self._present = describe_classification(classification, None if earlier else {mark.path for mark in marks})
        marks = rescoped(marks, self._present.values(), self._texts)
        if earlier:
            earlier = earlier._replace(passages=rescoped(earlier.passages, self._present.values(), self._texts))
        self._earlier = earlier
        self._marked = recognise(self._present, marks, self._texts)
        self._unchanged = recognise(self._present, earlier.passages, self._texts) if earlier else {}
        self._given = self._unchanged if earlier and earlier.was_read else {}

    def already_read(self) -> set[str]:
        return {name for known in (self._marked, self._given) for name in known if known[name].read}

    def given(self, plan: Plan) -> frozenset[str]:
        """The hunks that are seen with no mark, because the user says that the earlier version was read."""
        return seen_hunks(plan, self._given)

    def state(self, plan: Plan) -> ReviewState:
        since = None
        if self._earlier:
            since = compare(plan, self._present, self._earlier, seen_hunks(plan, self._unchanged), self._texts)
        return ReviewState(seen_hunks(plan, self._marked) | self.given(plan), since)
