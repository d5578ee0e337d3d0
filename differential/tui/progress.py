"""How much is left to read. It is asked for on every frame, so it is kept by group and not counted each time."""

from collections.abc import Iterable
from typing import NamedTuple

from differential.model.plan import Group
from differential.views.index import Index, lines_in


class Left(NamedTuple):
    hunks: int
    lines: int
    is_done: bool  # With nothing to read, a group is done only if it was marked.


class Progress:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._groups: dict[str, Left] = {}
        self.recount(group.id for group in index.plan.groups)

    def recount(self, groups: Iterable[str]) -> None:
        seen = self._index.seen
        for name in groups:
            hunks = self._index.in_group[name]
            to_read = [hunk for hunk in hunks if hunk.action == "read"]
            left = [hunk for hunk in to_read if hunk.id not in seen]
            self._groups[name] = Left(len(left), lines_in(left), all(hunk.id in seen for hunk in to_read or hunks))
        hunks_left = sum(each.hunks for each in self._groups.values())
        self.whole = Left(hunks_left, sum(each.lines for each in self._groups.values()), not hunks_left)

    def of(self, group: Group) -> Left:
        return self._groups[group.id]
