"""The plan as a list of groups, blocks and folds, in the order of `show`. None of them has rows until it is drawn."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from differential.model.plan import Group, Hunk, Withdrawn
from differential.review.comments import Place
from differential.tui.rows import Row
from differential.views import captions
from differential.views.index import Index
from differential.views.layout import Block, Layout, Unchanged

Context = Literal["list", "near", "declaration", "file"]
CONTEXTS: tuple[Context, ...] = ("list", "near", "declaration", "file")


@dataclass(eq=False, kw_only=True)
class Entry:
    rows: list[Row] | None = None
    # Makes the rows, with syntax colour or without. None once they have it, and for those that take none.
    make: Callable[[bool], list[Row]] | None = None
    at: int = 0

    def forget_rows(self) -> None:
        self.rows = self.make = None


@dataclass(eq=False)
class GroupEntry(Entry):
    group: Group


@dataclass(eq=False)
class BlockEntry(Entry):
    group: Group
    block: Block
    context: Context
    is_folded: bool = False  # It comes from a fold that was opened.
    is_open: bool | None = None  # With None, it closes when it is marked.
    unfolded: tuple[Hunk, ...] = ()  # Hunks in its elided rows that were asked for.
    shown: set[int] = field(default_factory=set)  # The rows that have been on the screen.

    @property
    def hunks(self) -> list[Hunk]:
        return self.block.hunks

    def is_closed(self, index: Index) -> bool:
        if self.is_open is None:
            return not self.is_folded and all(map(index.is_seen, self.hunks))
        return not self.is_open


@dataclass(eq=False)
class FoldEntry(Entry):
    group: Group
    hunks: list[Hunk]
    caption: str
    blocks: list[BlockEntry] = field(default_factory=list)  # While it is open, they follow it.


@dataclass(eq=False)
class WithdrawnEntry(Entry):
    """What was seen of one file in an earlier version, and is no longer in the change."""

    changes: list[Withdrawn]
    is_seen: bool = False
    is_open: bool = True


class EndEntry(Entry):
    """Says what is left, and what comes next."""


def entries_of(layout: Layout) -> list[Entry]:
    withdrawn = defaultdict(list)
    for change in layout.index.withdrawn:
        withdrawn[change.path].append(change)
    entries: list[Entry] = [WithdrawnEntry(changes) for changes in withdrawn.values()]
    for group in layout.index.plan.groups:
        entries += [GroupEntry(group), *_body(group, layout)]
    return [*entries, EndEntry()]


def _body(group: Group, layout: Layout) -> Iterator[Entry]:
    """What was seen before is one last fold. What is marked from now on closes where it stands."""
    index = layout.index
    hunks = index.in_group[group.id]
    for entry in layout.for_a_screen([hunk for hunk in hunks if not index.is_seen(hunk)]):
        if isinstance(entry, Block):
            yield BlockEntry(group, entry, "list" if entry.listed else "near")
        else:
            yield FoldEntry(group, entry.hunks, captions.about_fold(entry.hunks, index).text)
    if seen := list(filter(index.is_seen, hunks)):
        yield FoldEntry(group, seen, captions.about_seen(seen).text)


def blocks_of(fold: FoldEntry, layout: Layout) -> list[BlockEntry]:
    """Repeats and changes of layout open as a list."""
    listed = [hunk for hunk in fold.hunks if hunk.listed or hunk.why in ("repeat", "format")]
    names = {hunk.id for hunk in listed}
    blocks = layout.blocks([hunk for hunk in fold.hunks if hunk.id not in names]) + layout.listed(listed)
    return [BlockEntry(fold.group, block, "list" if block.listed else "near", is_folded=True) for block in blocks]


def draws(block: Block, place: Place) -> bool:
    """With the context that the plan gives it."""
    if place.path != block.path or place.line is None:
        return False
    line, is_head = (place.end_line or place.line) - 1, place.side == "head"
    return any(line in hunk.span.on(is_head) for hunk in block.hunks) or any(
        isinstance(part, Unchanged) and 0 <= line - (part.new_start if is_head else part.old_start) < part.length
        for part in block.parts
    )


def homes_of(entries: list[Entry]) -> dict[str, BlockEntry | FoldEntry]:
    """By hunk id. The inside of a move, a copy or a removal is at home in a block that draws its edge."""
    homes: dict[str, BlockEntry | FoldEntry] = {}
    for entry in entries:
        if isinstance(entry, BlockEntry):
            for hunk in entry.block.all_hunks:
                homes.setdefault(hunk.id, entry)
        if isinstance(entry, BlockEntry | FoldEntry):
            homes.update((hunk.id, entry) for hunk in entry.hunks)
    return homes
