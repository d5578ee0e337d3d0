"""The check on every run: the plan is whole, and what it skips is vouched for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from differential.errors import DifferentialError
from differential.model.change import Change, FileChange
from differential.model.kinds import MOST_SHOWN_BY
from differential.model.plan import Hunk, Plan

_ACTIONS = {"close": {"read"}, "skim": {"read", "skip"}, "noise": {"fold"}}


def check(plan: Plan, change: Change) -> None:
    _refuse(_content_faults(plan, change), _partition_faults(plan), _evidence_faults(plan))


def check_pieces(plan: Plan, change: Change) -> None:
    """For a checked plan, after hunks that are read were cut up. A repeat then names every piece of its exemplars."""
    _refuse(_content_faults(plan, change), _partition_faults(plan))


def _refuse(*searches: Iterator[str]) -> None:
    for faults in searches:
        for fault in faults:
            raise DifferentialError(
                f"The plan failed its own check: {fault}.",
                "This is a bug in differential. Please report it, and review this change with `git diff`.",
            )


def _content_faults(plan: Plan, change: Change) -> Iterator[str]:
    by_path: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in plan.hunks:
        by_path[hunk.path].append(hunk)
    for file in change.files:
        if not by_path[file.path]:
            yield f"{file.path} has no hunk"
        elif _apply(by_path[file.path], file) != file.new.data:
            yield f"the hunks of {file.path} do not rebuild it"


def _apply(hunks: list[Hunk], file: FileChange) -> bytes | None:
    """The base with the hunks applied; None if they overlap or stand at the wrong line."""
    old, new = file.old, file.new
    built: list[bytes] = []
    old_at = new_at = 0
    for old_start, old_stop, new_start, new_stop in (hunk.span for hunk in hunks if hunk.kind == "text"):
        is_inside = old_stop < len(old.starts) and new_stop < len(new.starts)
        if not (is_inside and 0 <= old_start - old_at == new_start - new_at):
            return None
        built += old.text(old_at, old_start), new.text(new_start, new_stop)
        old_at, new_at = old_stop, new_stop
    return b"".join(built) + old.data[old.starts[old_at] :]


def _partition_faults(plan: Plan) -> Iterator[str]:
    hunk_ids = [hunk.id for hunk in plan.hunks]
    if not _each_once(hunk_ids, (name for shape in plan.classes for name in shape.hunk_ids)):
        yield "a hunk is not in exactly one class"
    if not _each_once([shape.id for shape in plan.classes], (name for g in plan.groups for name in g.class_ids)):
        yield "a class is not in exactly one group"
    if not _each_once(hunk_ids, (name for step in plan.reading_plan for name in step.hunk_ids)):
        yield "a hunk is not in exactly one step"


def _each_once(ids: list[str], placed: Iterable[str]) -> bool:
    placed = list(placed)
    return len(placed) == len(ids) == len(distinct := set(placed)) and distinct == set(ids)


def _evidence_faults(plan: Plan) -> Iterator[str]:
    effort = {name: group.effort for group in plan.groups for name in group.class_ids}
    read = {hunk.id for hunk in plan.hunks if hunk.action == "read"}
    for hunk in plan.hunks:
        action, why = hunk.action, hunk.why
        if action not in _ACTIONS[effort[hunk.class_id]] or (action == "read") != (why is None):
            yield f"{hunk.id} in {hunk.path} does not fit its tier"
        if why == "repeat" and not (1 <= len(hunk.shown_by) <= MOST_SHOWN_BY and read.issuperset(hunk.shown_by)):
            yield f"{hunk.id} in {hunk.path} repeats no hunk that is read"
        if why == "move" and hunk.size and not hunk.moved_with:
            yield f"{hunk.id} in {hunk.path} is a move with no other end"
