"""Making a plan for someone who may have been through part of the change before."""

from collections.abc import Sequence

from differential.change import Comparison, Rules
from differential.classes import Classification, Grouping, ShapeClass
from differential.events import Events
from differential.git.ranges import commit_id, resolve
from differential.git.repository import Repository
from differential.grouping.noise import offered_classes
from differential.pipeline import Grouper, plan_classes, read_and_classify
from differential.plan import Plan
from differential.review.exemplars import keep_exemplars
from differential.review.last import texts_of
from differential.review.marks import seen_hunks, set_seen
from differential.review.pairing import recognise
from differential.review.passages import Passage, describe_classification
from differential.review.since import Earlier, compare


def version_at(
    repository: Repository, comparison: Comparison, old_head: str, rules: Rules, paths: Sequence[str], events: Events
) -> Earlier:
    """The change as it was at `old_head`, against that commit's own merge base with the present target."""
    head = commit_id(repository, old_head)
    if comparison.target:
        old = resolve(repository, [f"{comparison.target}...{head}"])
    else:
        old = Comparison(None, head, None, old_head)
    classification = read_and_classify(repository, old, rules, paths, events)
    return Earlier(head, list(describe_classification(classification).values()), narrowed=True)


def plan_again(
    classification: Classification,
    grouper: Grouper,
    events: Events,
    *,
    marks: Sequence[Passage] = (),
    earlier: Earlier | None = None,
    was_read: bool = False,
) -> tuple[Plan, set[str]]:
    """The plan with `seen` and `since`, and the hunks that are seen because the user says that `earlier` was read."""
    present = describe_classification(classification, None if earlier else {mark.path for mark in marks})
    texts = texts_of(classification.change)
    marked = recognise(present, marks, texts)
    kept = recognise(present, earlier.passages, texts) if earlier else {}
    read = {name for known in ([marked, kept] if was_read else [marked]) for name in known if known[name].read}

    def group_as_classified(_offered: Sequence[ShapeClass], _classification: Classification) -> Grouping:
        """Marks must not alter a prompt, or they would cost a cached reply."""
        return grouper(offered_classes(classification), classification)

    plan = plan_classes(keep_exemplars(classification, read), group_as_classified, events)
    unchanged = seen_hunks(plan, kept)
    if earlier:
        plan.since = compare(plan, present, earlier, unchanged, texts)
    given = unchanged if was_read else set()
    set_seen(plan, seen_hunks(plan, marked) | given)
    return plan, given
