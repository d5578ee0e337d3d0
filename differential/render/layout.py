"""Where each hunk of a group is drawn, and what is drawn around it. `show` and the page both follow this.

The classifier cuts one of git's hunks into pieces, which may be in different groups. A block puts them back
together: the hunks that it is for, and beside them, set aside, any other hunk that its context runs into.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from differential.model.change import Span
from differential.model.plan import Hunk
from differential.render.index import Index, by_path, lines_in

CONTEXT = 3  # Lines, as in git.
LONGEST_ASIDE = 12  # Lines. Up to here, glancing over them costs less than a gap in the code.
ASIDE_EDGE = 4  # Lines of a longer stretch that stay, as context for the hunk that they touch.


class Placed(NamedTuple):
    """A hunk in a block."""

    hunk: Hunk
    aside: bool  # It is here only as context.


class Elided(NamedTuple):
    """Adjacent hunks that are context, and too long to draw."""

    hunks: Sequence[Hunk]


class Unchanged(NamedTuple):
    old_start: int  # Zero-based.
    new_start: int
    length: int  # May run past the end of the file.


Part = Placed | Elided | Unchanged


class Block(NamedTuple):
    hunks: list[Hunk]  # Those that it is for, in line order.
    parts: list[Part]

    @property
    def path(self) -> str:
        return self.hunks[0].path


class Fold(NamedTuple):
    """Hunks that are deferred for one reason."""

    hunks: list[Hunk]
    beside: str | None  # The open hunk that vouches for them, if there is one in the group.


class _File:
    """A file's hunks of text, and the hunk of git's that each is a piece of."""

    def __init__(self, index: Index, path: str) -> None:
        self.hunks = [hunk for hunk in index.in_file[path] if hunk.size]
        self.spans = [hunk.span for hunk in self.hunks]
        self.position = {hunk.id: at for at, hunk in enumerate(self.hunks)}
        self.whole = [index.git_span(hunk) for hunk in self.hunks]


class Layout:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._files: dict[str, _File] = {}

    def entries(self, hunks: Sequence[Hunk], is_open: Callable[[Hunk], bool], context: int) -> Iterator[Block | Fold]:
        """Blocks in reading order, each followed by the folds that it vouches for, and then the other folds."""
        folds: dict[tuple[str, ...], list[Hunk]] = defaultdict(list)
        for hunk in hunks:
            if not is_open(hunk):
                folds[self._fold_key(hunk)].append(hunk)
        opened = {hunk.id: hunk for hunk in hunks if is_open(hunk)}
        beside: dict[str | None, list[Fold]] = defaultdict(list)
        for members in folds.values():
            vouchers = members[0].shown_by + members[0].moved_with
            voucher = next((name for name in vouchers if name in opened), None)
            beside[voucher].append(Fold(members, voucher))
        for block in self.blocks(list(opened.values()), context):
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
                self._files[path] = _File(self.index, path)
            file = self._files[path]
            positions = sorted(file.position[hunk.id] for hunk in members if hunk.size)
            blocks += [_block(file, near, context) for near in _clusters(file, positions, context)]
        return sorted(blocks, key=lambda block: min(rank[hunk.id] for hunk in block.hunks))

    def _fold_key(self, hunk: Hunk) -> tuple[str, ...]:
        if hunk.why == "repeat":
            return (hunk.why, *hunk.shown_by[:1])
        if hunk.why == "move" and hunk.moved_with:  # Both ends get the same key.
            other = self.index.hunks[hunk.moved_with[0]]
            old, new = (other, hunk) if hunk.new_count else (hunk, other)
            return (hunk.why, old.path, new.path, other.id if other.action == "read" else "")
        return (hunk.why, hunk.path) if hunk.why == "generated" else ("format",)


def _clusters(file: _File, positions: list[int], context: int) -> list[list[int]]:
    clusters: list[list[int]] = []
    for at in positions:
        last = clusters[-1][-1] if clusters else None
        # A gap of one line is drawn rather than replaced by a heading, which is a line too.
        if last is not None and (
            file.whole[last] == file.whole[at]
            or file.spans[at].new_start - file.spans[last].new_stop <= 2 * context + 1
        ):
            clusters[-1].append(at)
        else:
            clusters.append([at])
    return clusters


def _block(file: _File, positions: list[int], context: int) -> Block:
    spans, whole = file.spans, file.whole
    first, last = positions[0], positions[-1]
    top, bottom = max(spans[first].new_start - context, 0), spans[last].new_stop + context
    while first and (whole[first - 1] == whole[first] or spans[first - 1].new_stop > top):
        first -= 1
    while last + 1 < len(spans) and (whole[last + 1] == whole[last] or spans[last + 1].new_start < bottom):
        last += 1

    own = set(positions)
    parts: list[Part] = []
    line = top
    for (is_own, _), run in groupby(range(first, last + 1), lambda at: (at in own, whole[at])):
        stretch = list(run)
        start, stop = stretch[0], stretch[-1] + 1
        parts += _unchanged_before(spans[start], line)
        if is_own:
            parts += [Placed(hunk, aside=False) for hunk in file.hunks[start:stop]]
        else:
            parts += _aside(file.hunks[start:stop], head=start > positions[0], tail=start < positions[-1])
        line = spans[stop - 1].new_stop
    if line < bottom:
        parts.append(Unchanged(spans[last].old_stop, line, bottom - line))
    return Block([file.hunks[at] for at in positions], parts)


def _unchanged_before(span: Span, line: int) -> list[Unchanged]:
    length = span.new_start - line
    return [Unchanged(span.old_start - length, line, length)] if length > 0 else []


def _aside(hunks: list[Hunk], head: bool, tail: bool) -> list[Part]:
    """`head` and `tail` say which ends face a hunk of the block."""
    if lines_in(hunks) <= LONGEST_ASIDE:
        return [Placed(hunk, aside=True) for hunk in hunks]
    start = _edge(hunks) if head else 0
    stop = len(hunks) - (_edge(hunks[::-1]) if tail else 0)
    before, after = ([Placed(hunk, aside=True) for hunk in edge] for edge in (hunks[:start], hunks[stop:]))
    return [*before, Elided(hunks[start:stop]), *after]


def _edge(hunks: list[Hunk]) -> int:
    taken = lines = 0
    while (lines := lines + hunks[taken].size) <= ASIDE_EDGE:
        taken += 1
    return taken
