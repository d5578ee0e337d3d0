"""Where each hunk of a group is drawn, and what is drawn around it. `show` and the page both follow this.

The classifier cuts one of git's hunks into pieces, which may be in different groups. A block puts them back
together: the hunks that it is for, and beside them, set aside, any other hunk that its context runs into.
"""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import groupby, pairwise, takewhile
from typing import Literal, NamedTuple, assert_never

from differential.model.change import NEW, Span
from differential.model.kinds import CONTEXT, LONG_RUN, Why
from differential.model.plan import Group, Hunk
from differential.views.index import Index, by_path, seen_original

CONTEXT_OF_AMENDMENT = 2  # The reader has had these lines before, and needs only to find the place again.

Way = Literal["read", "list", "fold"]  # How a view draws a hunk: with context, without, or as part of one row.


class Placed(NamedTuple):
    """A hunk in a block."""

    hunk: Hunk
    aside: range | None = None  # For one that is only context: which of its lines, new ones if it has any.


class Elided(NamedTuple):
    """Changed lines that are beyond the context."""

    hunks: Sequence[Hunk]
    lines: int


class Unchanged(NamedTuple):
    old_start: int  # Zero-based.
    new_start: int
    length: int  # May run past the end of the file.


BlockPart = Placed | Elided | Unchanged


class Block(NamedTuple):
    hunks: list[Hunk]  # Those that it is for, in line order.
    parts: list[BlockPart]
    listed: bool = False

    @property
    def path(self) -> str:
        return self.hunks[0].path

    @property
    def all_hunks(self) -> Iterator[Hunk]:
        """Also those that it sets aside or elides."""
        for part in self.parts:
            if isinstance(part, Placed):
                yield part.hunk
            elif isinstance(part, Elided):
                yield from part.hunks


class Fold(NamedTuple):
    """Hunks that take one row: they are deferred for one reason, or they were seen."""

    hunks: list[Hunk]
    beside: str | None = None  # The open hunk that vouches for them, if there is one in the group.
    is_seen: bool = False


class Showing(NamedTuple):
    """What the user asked to see."""

    only: Set[str] | None = None  # Hunk ids; None is the whole plan.
    opened: Set[str] = frozenset()  # Hunks that were asked for by name, and so are never folded.
    everything: bool = False  # Open the folds too.
    context: int = CONTEXT
    listed: Set[str] = frozenset()  # Skipped hunks to list.
    has_lists: bool = True  # False: what the plan lists is drawn with context.

    def way(self, hunk: Hunk) -> Way:
        if hunk.id in self.listed and hunk.id not in self.opened:
            return "list"
        if self.everything or hunk.id in self.opened or (hunk.listed and not self.has_lists):
            return "read"
        return as_planned(hunk)

    def hunks_of(self, group: Group, index: Index) -> list[Hunk]:
        return [hunk for hunk in index.in_group[group.id] if self.only is None or hunk.id in self.only]

    def hides_as_seen(self, hunk: Hunk, index: Index) -> bool:
        return index.is_seen(hunk) and not (self.everything or hunk.id in self.opened)

    def path_filter(self, index: Index) -> Callable[[str], bool]:
        """Tells whether a file's notices and withdrawn changes are shown."""
        paths = {index.hunks[name].path for name in self.only or ()}
        return lambda path: self.only is None or path in paths


def as_planned(hunk: Hunk) -> Way:
    if hunk.action != "read" and not hunk.drawn_open:
        return "fold"
    return "list" if hunk.listed else "read"


def is_inside(hunk: Hunk) -> bool:
    """It is skipped between edges that are read, so it makes no sense in a list."""
    return bool(hunk.size) and hunk.why in ("move", "removal", "copy")


AS_PLANNED = Showing()


class _FileRows:
    """A file's hunks of text, and the rows that each takes as context: of head, with what is only removed put back."""

    def __init__(self, index: Index, path: str) -> None:
        self.hunks = [hunk for hunk in index.in_file[path] if hunk.size]
        self.is_seen = index.is_seen
        self.position = {hunk.id: at for at, hunk in enumerate(self.hunks)}
        self.whole = [index.git_span(hunk) for hunk in self.hunks]
        self.rows: list[range] = []
        removed = 0
        for hunk in self.hunks:
            start = hunk.span.new_start + removed
            self.rows.append(range(start, start + (hunk.new_count or hunk.old_count)))
            removed += 0 if hunk.new_count else hunk.old_count
        self._seams = [self.rows[at].start for at in range(1, len(self.hunks)) if self._is_seam(at)]

    def _is_seam(self, at: int) -> bool:
        """A declaration starts here, in a long run of new code. Both sides are read, so neither needs the other.

        Declarations of a line or two stay together, or their headings would outnumber their lines.
        """
        above, below = self.hunks[at - 1], self.hunks[at]
        if self.whole[at - 1] != self.whole[at] or len(self.whole[at].on(NEW)) < LONG_RUN or above.scope == below.scope:
            return False
        return (
            max(above.size, below.size) > CONTEXT
            and not below.old_count
            and all(
                hunk.new_count
                and hunk.action == "read"
                and not (hunk.moved_with or hunk.original or self.is_seen(hunk))
                for hunk in (above, below)
            )
        )

    def reach(self, at: int, context: int) -> range:
        """The rows that may be a hunk's context. Whoever asks for more or less than is usual gets it across seams."""
        seams = self._seams if context == CONTEXT else []
        below = bisect_right(seams, self.rows[at].start)
        return range(seams[below - 1] if below else 0, seams[below] if below < len(seams) else sys.maxsize)

    def hunk_at(self, row: int) -> int:
        """The position of the first hunk that ends below this row."""
        return bisect_right(self.rows, row, key=lambda rows: rows.stop)

    def context(self, start: int, stop: int) -> Iterator[BlockPart]:
        at = self.hunk_at(start)
        while start < stop:
            if at < len(self.rows) and start in (rows := self.rows[at]):
                end = min(stop, rows.stop)
                yield Placed(self.hunks[at], range(start - rows.start, end - rows.start))
                at += 1
            else:
                end = min(stop, self.rows[at].start) if at < len(self.rows) else stop
                above, row = (self.hunks[at - 1].span, self.rows[at - 1].stop) if at else (Span(0, 0, 0, 0), 0)
                yield Unchanged(above.old_stop + start - row, above.new_stop + start - row, end - start)
            start = end


class Layout:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._files: dict[str, _FileRows] = {}

    def of_group(self, group: Group, showing: Showing = AS_PLANNED, *, for_screen: bool) -> list[Block | Fold]:
        return self._of(showing.hunks_of(group, self.index), showing, for_screen)

    def of_file(self, path: str, showing: Showing = AS_PLANNED) -> list[Block | Fold]:
        """For a screen: its hunks of every group, from top to bottom."""
        return self._of(self.index.in_file[path], showing._replace(has_lists=False), for_screen=True)

    def _of(self, hunks: Sequence[Hunk], showing: Showing, for_screen: bool) -> list[Block | Fold]:
        """All that is seen is one last fold, whether it was read or deferred."""
        left, seen = [], []
        for hunk in hunks:
            if showing.hides_as_seen(hunk, self.index):
                seen.append(hunk)
            else:
                left.append(hunk)
        entries = self.entries(left, showing)
        shown = list(_without_drawn_insides(entries) if for_screen else entries)
        return [*shown, Fold(seen, is_seen=True)] if seen else shown

    def entries(self, hunks: Sequence[Hunk], showing: Showing = AS_PLANNED) -> Iterator[Block | Fold]:
        """Blocks in reading order, and the list, each followed by the folds that it vouches for; then the others."""
        ways: dict[Way, list[Hunk]] = defaultdict(list)
        for hunk in hunks:
            ways[showing.way(hunk)].append(hunk)
        opened = {hunk.id for hunk in ways["read"] + ways["list"]}
        folds: dict[tuple[str | None, tuple[str, ...]], list[Hunk]] = defaultdict(list)
        for hunk in ways["fold"]:
            voucher = next((name for name in (*hunk.shown_by, *hunk.moved_with) if name in opened), None)
            folds[voucher, self._fold_key(hunk)].append(hunk)
        beside: dict[str | None, list[Fold]] = defaultdict(list)
        for (voucher, _), members in folds.items():
            beside[voucher].append(Fold(members, voucher))
        for block in self.blocks(ways["read"], showing.context) + self.listed(ways["list"]):
            yield block
            for hunk in block.hunks:
                yield from beside.get(hunk.id, ())
        yield from beside[None]

    def blocks(self, hunks: Sequence[Hunk], context: int = CONTEXT) -> list[Block]:
        """Each stands where the first of its hunks does in `hunks`."""
        rank = {hunk.id: at for at, hunk in enumerate(hunks)}
        blocks = []
        for path, members in by_path(hunks).items():
            blocks += [Block([hunk], []) for hunk in members if not hunk.size]
            if path not in self._files:
                self._files[path] = _FileRows(self.index, path)
            file = self._files[path]
            positions = sorted(file.position[hunk.id] for hunk in members if hunk.size)
            for cluster in _clusters(file, positions, context):
                is_amendment = context == CONTEXT and all(seen_original(file.hunks[at]) for at in cluster)
                lines = CONTEXT_OF_AMENDMENT if is_amendment else context
                blocks += [_block(file, near, lines) for near in _clusters(file, cluster, lines)]
        return sorted(blocks, key=lambda block: min(rank[hunk.id] for hunk in block.hunks))

    def listed(self, hunks: Sequence[Hunk]) -> list[Block]:
        """In the order given. Those that follow each other in one declaration share a heading."""
        runs = (list(run) for _, run in groupby(hunks, lambda hunk: (hunk.path, hunk.scope) if hunk.size else hunk.id))
        return [Block(run, [Placed(hunk) for hunk in run if hunk.size], listed=True) for run in runs]

    def _fold_key(self, hunk: Hunk) -> tuple[str, ...]:
        match hunk.why:
            case "move" if hunk.moved_with:  # Both ends get the same key.
                other = self.index.hunks[hunk.moved_with[0]]
                old, new = (other, hunk) if hunk.new_count else (hunk, other)
                return (hunk.why, old.path, new.path)
            case "generated" | "removal" | "copy":
                return (hunk.why, hunk.path)
            case "repeat" | "format" | "move" | None:
                return (hunk.why or "",)
            case _:
                assert_never(hunk.why)


def _without_drawn_insides(entries: Iterator[Block | Fold]) -> Iterator[Block | Fold]:
    """On a screen, the inside of something has its row where it stands, if its edges are drawn. It needs no fold."""
    placed: set[str] = set()
    insides: dict[Why | None, list[Hunk]] = defaultdict(list)
    for entry in entries:
        if isinstance(entry, Block):
            placed.update(hunk.id for hunk in entry.all_hunks)
        elif is_inside(entry.hunks[0]):
            insides[entry.hunks[0].why] += entry.hunks
            continue
        yield entry
    for inside in insides.values():
        if unplaced := [hunk for hunk in inside if hunk.id not in placed]:
            yield Fold(unplaced)


def _clusters(file: _FileRows, positions: list[int], context: int) -> list[list[int]]:
    clusters = [positions[:1]] if positions else []
    for last, at in pairwise(positions):
        # Past text that was seen, a heading says more than a row that counts its lines.
        is_same_run = file.whole[last] == file.whole[at] and not all(map(file.is_seen, file.hunks[last + 1 : at]))
        if file.rows[at].start in file.reach(last, context) and (is_same_run or _is_near(file, last, at, context)):
            clusters[-1].append(at)
        else:
            clusters.append([at])
    return clusters


def _is_near(file: _FileRows, above: int, below: int, context: int) -> bool:
    """A gap of one line is drawn rather than replaced by a row that says so."""
    return file.rows[below].start - file.rows[above].stop <= 2 * context + 1


def _block(file: _FileRows, positions: list[int], context: int) -> Block:
    rows = file.rows
    top, reach = rows[positions[0]].start, file.reach(positions[0], context)
    parts = [*file.context(max(top - context, reach.start), top), Placed(file.hunks[positions[0]])]
    for last, at in pairwise(positions):
        start, stop = rows[last].stop, rows[at].start
        if _is_near(file, last, at, context):
            parts += file.context(start, stop)
        else:
            between = file.hunks[file.hunk_at(start + context) : file.hunk_at(stop - context - 1) + 1]
            elided = Elided(between, stop - start - 2 * context)
            parts += [*file.context(start, start + context), elided, *file.context(stop - context, stop)]
        parts.append(Placed(file.hunks[at]))
    last = positions[-1]
    bottom = min(rows[last].stop + context, reach.stop)
    parts += file.context(rows[last].stop, bottom)
    below = range(file.hunk_at(bottom), len(rows))
    if rest := list(takewhile(lambda at: file.whole[at] == file.whole[last] and is_inside(file.hunks[at]), below)):
        parts.append(Elided([file.hunks[at] for at in rest], rows[rest[-1]].stop - bottom))
    return Block([file.hunks[at] for at in positions], parts)
