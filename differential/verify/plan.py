"""Check that the plan is whole, and that what it skips is vouched for. A failure names the hunks it is about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from differential.model.change import NEW, OLD, Change, FileChange, Span
from differential.model.kinds import MOST_SHOWN_BY, Action, Effort
from differential.model.plan import Hunk, Plan
from differential.verify.replay import Failure, are_in_order

_ACTIONS = {"close": {"read"}, "skim": {"read", "skip"}, "noise": {"fold"}}


def plan_failures(plan: Plan, change: Change) -> list[Failure]:
    return piece_failures(plan, change) + list(_evidence_failures(plan))


def piece_failures(plan: Plan, change: Change) -> list[Failure]:
    """Enough for a checked plan whose read hunks were cut up. A repeat then names every piece of its exemplars."""
    return [*_content_failures(plan, change), *_partition_failures(plan)]


def rebuilds(spans: Iterable[Span], file: FileChange) -> bool:
    """The base becomes head when these are applied, and each stands at the line that it says."""
    old, new = file.old, file.new
    old_at = new_at = 0
    last = Span(len(old.starts) - 1, len(old.starts) - 1, len(new.starts) - 1, len(new.starts) - 1)
    spans = [*spans, last]
    if not all(are_in_order([span.on(side) for span in spans], range(last.on(side).stop)) for side in (OLD, NEW)):
        return False
    for span in spans:
        if old.text(old_at, span.old_start) != new.text(new_at, span.new_start):
            return False
        old_at, new_at = span.old_stop, span.new_stop
    return True


def _content_failures(plan: Plan, change: Change) -> Iterator[Failure]:
    by_path: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in plan.hunks:
        by_path[hunk.path].append(hunk)
    for file in change.files.values():
        hunks = by_path[file.path]
        if not hunks:
            yield Failure((), (f"{file.path} has no hunk",))
        elif not rebuilds((hunk.span for hunk in hunks if hunk.kind == "text"), file):
            yield Failure(tuple(hunk.id for hunk in hunks), ("the hunks of its file do not rebuild it",))


def _partition_failures(plan: Plan) -> Iterator[Failure]:
    members = {shape.id: shape.hunk_ids for shape in plan.classes}
    places = {
        "class": Counter(name for shape in plan.classes for name in shape.hunk_ids),
        "group": Counter(name for group in plan.groups for shape in group.class_ids for name in members[shape]),
        "step": Counter(name for step in plan.reading_plan for name in step.hunk_ids),
    }
    for place, times in places.items():
        for hunk in plan.hunks:
            if times.pop(hunk.id, 0) != 1:
                yield Failure((hunk.id,), (f"it is not in exactly one {place}",))
        if times:
            yield Failure((), (f"a {place} has a hunk that does not exist",))


def _evidence_failures(plan: Plan) -> Iterator[Failure]:
    efforts = {name: group.effort for group in plan.groups for name in group.class_ids}
    actions = {hunk.id: hunk.action for hunk in plan.hunks}
    for hunk in plan.hunks:
        for fault in _evidence_faults(hunk, efforts.get(hunk.class_id, "close"), actions):
            yield Failure((hunk.id,), (fault,))


def _evidence_faults(hunk: Hunk, effort: Effort, actions: Mapping[str, Action]) -> Iterator[str]:
    if hunk.action not in _ACTIONS[effort]:
        yield "it does not fit its tier"
    if (hunk.action == "read") != (hunk.why is None):
        yield "its action does not fit its reason"
    if hunk.why == "repeat" and not 1 <= len(hunk.shown_by) <= MOST_SHOWN_BY:
        yield "it repeats no hunk, or too many to keep in mind"
    if any(actions.get(name) != "read" for name in hunk.shown_by):
        yield "a hunk that stands for it is not read"
    if hunk.why == "move" and hunk.size and not hunk.moved_with:
        yield "it is a move with no other end"
    if any(name not in actions for name in hunk.moved_with):
        yield "the other end of its move does not exist"
