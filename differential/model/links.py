"""From a proof, which names lines, to the hunks that hold them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import assert_never

from differential.model.change import NEW, OLD
from differential.model.classes import Hunk
from differential.model.proof import Copy, Format, Generated, Lines, Move, Proof, Removal, Rename, Repeat, SortedImports


class HunkFinder:
    def __init__(self, hunks: Iterable[Hunk]) -> None:
        self._in_file: dict[tuple[int, str], list[Hunk]] = defaultdict(list)
        self.renames: dict[str, Hunk] = {}
        self._held: dict[Lines, Sequence[Hunk]] = {}  # All the sites of a sweep ask for the same lines.
        for hunk in hunks:
            if hunk.kind == "rename":
                self.renames[hunk.path] = hunk
            old_start, old_stop, new_start, new_stop = hunk.span
            if old_start < old_stop:
                self._in_file[OLD, hunk.path].append(hunk)
            if new_start < new_stop:
                self._in_file[NEW, hunk.path].append(hunk)

    def holding(self, lines: Lines) -> Sequence[Hunk]:
        if lines not in self._held:
            hunks, start, stop = self._in_file[lines[:2]], 2 * lines.side, 2 * lines.side + 1
            first = bisect_right(hunks, lines.first, key=lambda hunk: hunk.span[stop])
            self._held[lines] = hunks[first : bisect_right(hunks, lines.stop - 1, key=lambda hunk: hunk.span[start])]
        return self._held[lines]

    def shown_by(self, proof: Proof) -> tuple[str, ...]:
        """The hunks that are read in place of those that have this proof."""
        match proof:
            case Repeat(_, exemplars):
                found = [hunk for site in exemplars for lines in site.lines for hunk in self.holding(lines)]
            case Copy(_, (side, _, first, stop, file)):
                found = [] if file is None else list(self.holding(Lines(side, file, first, stop)))
            case Rename(_, exemplar):
                found = [self.renames[exemplar]]
            case Format() | SortedImports() | Move() | Removal() | Generated():
                found = []
            case _:
                assert_never(proof)
        return tuple(dict.fromkeys(hunk.id for hunk in found))
