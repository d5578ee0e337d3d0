"""Look-ups into a plan, shared by the views."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from differential.plan import File, Group, Hunk, Plan, ShapeClass

# A plan file's `path` -> its old and new content.
Texts = Mapping[str, tuple[bytes, bytes]]


class Index:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.hunks: dict[str, Hunk] = {hunk.id: hunk for hunk in plan.hunks}
        self.files: dict[str, File] = {file.path: file for file in plan.files}

    @cached_property
    def classes(self) -> dict[str, ShapeClass]:
        return {shape.id: shape for shape in self.plan.classes}

    @cached_property
    def group_of_class(self) -> dict[str, Group]:
        return {class_id: group for group in self.plan.groups for class_id in group.class_ids}

    @cached_property
    def in_group(self) -> dict[str, list[Hunk]]:
        """Each group's hunks, in reading order."""
        hunks: dict[str, list[Hunk]] = defaultdict(list)
        for step in self.plan.reading_plan:
            hunks[step.group] += (self.hunks[name] for name in step.hunk_ids)
        return hunks

    @cached_property
    def in_file(self) -> dict[str, list[Hunk]]:
        """Each file's hunks, in line order."""
        return by_path(self.plan.hunks)

    def group_of(self, hunk: Hunk) -> Group:
        return self.group_of_class[hunk.class_id]


def by_path(hunks: Iterable[Hunk]) -> dict[str, list[Hunk]]:
    found: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in hunks:
        found[hunk.path].append(hunk)
    return found


def lines_in(hunks: Iterable[Hunk]) -> int:
    return sum(hunk.size for hunk in hunks)


def first_line(hunk: Hunk) -> int | None:
    """In head, unless the hunk only removes."""
    return hunk.new_start if hunk.new_count else hunk.old_start if hunk.old_count else None
