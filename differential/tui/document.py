"""The diff of one plan as it stands on the screen: what is open, how much context it has, and where things are."""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace

from differential.model.comment import Comment, Side
from differential.model.plan import Group, Hunk
from differential.review.comments import Place
from differential.tui.bookmark import Bookmark
from differential.tui.entries import (
    CONTEXTS,
    BlockEntry,
    Entry,
    FoldEntry,
    GroupEntry,
    WithdrawnEntry,
    blocks_of,
    draws,
    entries_of,
    homes_of,
)
from differential.tui.maker import RowMaker
from differential.tui.notes import threads_by_hunk
from differential.tui.rows import Row, comment_of, line_on, lines_of, number_on, text_of
from differential.tui.search import Search
from differential.tui.view import MARGIN, Position, View
from differential.views import captions
from differential.views.captions import comment_lines
from differential.views.index import Index, first_line
from differential.views.layout import Elided
from differential.views.rows import Note, nearest_hunk


class Document:
    def __init__(self, index: Index, maker: RowMaker, lines_of: Callable[[Row, int], int]) -> None:
        self.index, self.maker = index, maker
        self.entries = entries_of(maker.layout)
        self.view = View(self.entries, maker.rows, lines_of)
        self.withdrawn = [entry for entry in self.entries if isinstance(entry, WithdrawnEntry)]
        self._homes = homes_of(self.entries)
        self._headings = {entry.group.id: entry for entry in self.entries if isinstance(entry, GroupEntry)}

    @property
    def group(self) -> Group | None:
        entry = self.view.cursor.entry
        return entry.group if isinstance(entry, GroupEntry | BlockEntry | FoldEntry) else None

    def onward(self, direction: int, start: Entry | None = None) -> list[Entry]:
        at = (start or self.view.cursor.entry).at
        return self.entries[at + 1 :] if direction > 0 else self.entries[:at][::-1]

    def is_unread(self, entry: Entry) -> bool:
        if isinstance(entry, WithdrawnEntry):
            return not entry.is_seen
        if isinstance(entry, FoldEntry) and entry.blocks:
            return False  # Its blocks answer for it.
        hunks = entry.hunks if isinstance(entry, BlockEntry | FoldEntry) else []
        return any(hunk.action == "read" and not self.index.is_seen(hunk) for hunk in hunks)

    def next_unread(self) -> Entry | None:
        """Below the cursor, or else from the top."""
        at = self.view.cursor.entry.at + 1
        return next(filter(self.is_unread, self.entries[at:] + self.entries[:at]), None)

    def show(self, entry: Entry) -> None:
        """Puts it at the top of the screen, under its group's heading if it is the first there."""
        view, above = self.view, self.entries[entry.at - 1]
        top = above if isinstance(above, GroupEntry) and not isinstance(entry, GroupEntry) else entry
        if entry is self.entries[-1]:
            view.jump(view.first_row(entry), max(view.height - len(self.maker.rows(entry)) - MARGIN, MARGIN))
        else:
            view.jump(view.first_row(top), 0)
        view.cursor = view.first_row(entry)

    def show_group(self, group: Group) -> None:
        self.show(self._headings[group.id])

    def in_reach(self) -> list[BlockEntry | FoldEntry]:
        """What a mark would be put on: the block or fold at the cursor. In a list, as much as is on the screen."""
        entry = self.view.cursor.entry
        if not isinstance(entry, BlockEntry) or not self._is_pending(entry):
            return [entry] if isinstance(entry, BlockEntry | FoldEntry) else []
        whole = {at.entry for at, _ in self.view.screen() if at.row == len(self.maker.rows(at.entry)) - 1}
        reach = [entry]
        for below in self.entries[entry.at + 1 : entry.at + self.view.height]:
            if not (isinstance(below, BlockEntry) and self._is_pending(below)):
                break
            is_body = not reach[-1].block.parts and below.block.path == reach[-1].block.path  # Of a renamed file.
            if not (is_body or (below in whole and _is_brief(reach[-1]) and _is_brief(below))):
                break
            reach.append(below)
        return [*reach]

    def _is_pending(self, entry: BlockEntry) -> bool:
        return self.is_unread(entry) and not entry.is_closed(self.index)

    def redraw(self, entries: Iterable[Entry] | None = None) -> None:
        with self.view.holding_still():
            for entry in self.entries if entries is None else entries:
                entry.forget_rows()

    def take_marks(self, changed: Set[str]) -> None:
        homes = {self._homes[name] for name in changed}
        inside = [each for home in homes if isinstance(home, FoldEntry) for each in home.blocks]
        blocks = [each for each in (*homes, *inside) if isinstance(each, BlockEntry)]
        touched = [each for each in blocks if any(hunk.id in changed for hunk in each.hunks)]
        for entry in touched:
            entry.is_open = None
        groups = {self.index.group_of(self.index.hunks[name]).id for name in changed}
        self.maker.progress.recount(groups)
        folds = [home for home in homes if isinstance(home, FoldEntry)]
        for fold in filter(self.is_unread, folds):  # What was seen before has lost its mark.
            self.set_open(fold, True)
        self.redraw([*touched, *folds, *(self._headings[name] for name in groups), self.entries[-1]])

    def take_comments(self, paths: Set[str | None]) -> None:
        self.maker.threads = threads_by_hunk(self.index)
        made = (each for each in self.entries if isinstance(each, BlockEntry | FoldEntry) and (each.rows or each.make))
        self.redraw([*(each for each in made if any(hunk.path in paths for hunk in each.hunks)), self.entries[-1]])

    def toggle(self) -> None:
        """Opens or closes what is at the cursor."""
        entry, row = self.view.cursor.entry, self.view.row()
        if isinstance(entry, WithdrawnEntry):
            entry.is_open = not entry.is_open
            self.redraw([entry])
        elif isinstance(entry, FoldEntry):
            self.set_open(entry, not entry.blocks)
        elif isinstance(entry, BlockEntry) and isinstance(row, Note) and row.kind == "elided":
            self._unfold(entry, row.other)
        elif isinstance(entry, BlockEntry):
            if self.view.cursor.row:
                self.view.jump(Position(entry, 0))
            self.set_open(entry, entry.is_closed(self.index))
        last = entry.blocks[-1] if isinstance(entry, FoldEntry) and entry.blocks else entry
        if self.view.screen()[-1].position.order < (last.at, len(self.maker.rows(last)) - 1):
            self.view.jump(self.view.cursor, min(self.view.cursor.row, MARGIN))  # So that what opened is in sight.

    def set_open(self, entry: BlockEntry | FoldEntry, is_open: bool) -> None:
        with self.view.holding_still():
            if isinstance(entry, BlockEntry):
                entry.is_open = is_open
            else:
                stop = entry.at + 1 + len(entry.blocks)
                entry.blocks = blocks_of(entry, self.maker.layout) if is_open else []
                self.entries[entry.at + 1 : stop] = entry.blocks
            entry.forget_rows()

    def _unfold(self, entry: BlockEntry, hunk: Hunk | None) -> None:
        """The elided row that holds this hunk."""
        parts = (part for block in self.maker.widened(entry)[0] for part in block.parts if isinstance(part, Elided))
        entry.unfolded += next((tuple(part.hunks) for part in parts if hunk in part.hunks), (hunk,) if hunk else ())
        self.redraw([entry])

    def widened(self, entry: BlockEntry, direction: int) -> BlockEntry | None:
        """A copy, with its rows, that has the next context that draws something else. Any thread may ask."""
        at, before = CONTEXTS.index(entry.context), len(entry.rows or ())
        for context in CONTEXTS[at + 1 :] if direction > 0 else CONTEXTS[not entry.block.listed : at][::-1]:
            other = replace(entry, context=context, rows=None, make=None)
            if len(self.maker.rows(other)) != before:
                return other
        return None

    def take_context(self, entry: BlockEntry, other: BlockEntry) -> None:
        with self.view.holding_still():
            entry.context, entry.rows, entry.make, entry.shown = other.context, other.rows, other.make, set()
        self.view.fit(entry)

    def find_hunk(self, hunk: Hunk, place: Place | None = None) -> Position:
        """Opens whatever hides it."""
        place = place or place_of(hunk)
        entry = self._homes[hunk.id]
        if isinstance(entry, FoldEntry):
            if not entry.blocks:
                self.set_open(entry, True)
            entry = next(each for each in entry.blocks if any(own is hunk for own in each.hunks))
        if entry.is_closed(self.index):
            self.set_open(entry, True)
        if hunk.size and self._row_of(entry, place) is None and hunk not in entry.hunks:
            self._unfold(entry, hunk)
        return Position(entry, self._row_of(entry, place) or 0)

    def find(self, place: Place) -> Position | None:
        """None for a place that the diff does not draw."""
        hunks = self.index.in_file.get(place.path or "", [])
        if place.line is None:
            return Position(self.find_hunk(hunks[0]).entry, 0) if hunks else None
        line, is_head = place.line - 1, place.side == "head"
        if hunk := next((hunk for hunk in hunks if line in hunk.span.on(is_head)), None):
            return self.find_hunk(hunk, place)
        for entry in dict.fromkeys(self._homes[hunk.id] for hunk in hunks):
            if isinstance(entry, BlockEntry) and draws(entry.block, place):
                return self.find_hunk(entry.hunks[0], place)
        return None

    def find_comment(self, comment: Comment) -> Position | None:
        """None for one that the diff does not draw."""
        if not (hunk := nearest_hunk(comment, self.index)):
            return None
        homes = dict.fromkeys(self._homes[each.id] for each in (hunk, *self.index.in_file[hunk.path]))
        for entry in (each for home in homes for each in (home, *(home.blocks if isinstance(home, FoldEntry) else ()))):
            if any(comment_of(row) == comment for row in self.maker.rows(entry)):
                if isinstance(entry, BlockEntry) and entry.is_closed(self.index):
                    self.set_open(entry, True)
                return Position(entry, [comment_of(row) for row in self.maker.rows(entry)].index(comment))
        return None

    def _row_of(self, entry: Entry, place: Place) -> int | None:
        rows = enumerate(self.maker.rows(entry))
        return next(
            (at for at, row in rows for line in lines_of(row) if number_on(line, place.side) == place.line), None
        )

    def matches(self, search: Search, direction: int) -> Iterator[Position]:
        """From the cursor, round to it again. Opens what it finds a match in."""
        entry, row = self.view.cursor
        yield from (at for at in self._matches_in(entry, search, direction) if (at.row - row) * direction > 0)
        for each in [*self.onward(direction, entry), *self.onward(-direction, entry)[::-1], entry]:
            yield from self._matches_in(each, search, direction)
            if isinstance(each, FoldEntry) and not each.blocks and search.in_hunks(each.hunks):
                self.set_open(each, True)
                yield from (
                    at for block in each.blocks[::direction] for at in self._matches_in(block, search, direction)
                )

    def _matches_in(self, entry: Entry, search: Search, direction: int) -> list[Position]:
        if isinstance(entry, BlockEntry):
            elided = [h for part in entry.block.parts if isinstance(part, Elided) for h in part.hunks]
            hidden = [h for h in elided if self._homes[h.id] is entry and h not in entry.unfolded and search.in_hunk(h)]
            is_widened = entry.context in ("declaration", "file") or entry.unfolded
            if not (hidden or is_widened or search.may_be_in(entry.block) or search.matches(self._words_of(entry))):
                return []
            if hidden:
                self._unfold(entry, hidden[0])
            if entry.is_closed(self.index):
                self.set_open(entry, True)
                found = self._matches_in(entry, search, direction)
                self.set_open(entry, bool(found))
                return found
        elif entry is self.entries[-1]:
            return []
        found = [Position(entry, at) for at, row in enumerate(self.maker.rows(entry)) if search.matches(text_of(row))]
        return found[::direction]

    def _words_of(self, entry: BlockEntry) -> str:
        """What is said among its lines."""
        said = [caption.text for hunk in entry.hunks for caption in captions.about_hunk(hunk, self.index)]
        said += (line for thread in self.maker.threads_of(entry) for each in thread for line in comment_lines(each))
        return "\n".join([*said, entry.hunks[0].scope or ""])

    def bookmark(self, side: Side) -> Bookmark | None:
        entry = self.view.cursor.entry
        entry = self.entries[entry.at + 1] if isinstance(entry, GroupEntry) else entry
        if not isinstance(entry, BlockEntry | FoldEntry):
            return None
        line, first = line_on(self.view.row(), side), entry.hunks[0]
        return Bookmark(
            path=first.path,
            line=line and (line.new or line.old),
            side="base" if line and not line.new else "head",
            digest=first.digest,
            is_seen=all(map(self.index.is_seen, entry.hunks)),
            is_open=isinstance(entry, BlockEntry) and not entry.is_closed(self.index),
        )

    def start_at(self, mark: Bookmark | None) -> bool:
        """At the bookmark, or at what stands there now. Otherwise at the first thing to read, and False."""
        self.show(next(filter(self.is_unread, self.entries), self.entries[-bool(self.index.seen)]))
        if not mark or self.withdrawn:
            return False
        hunks = self.index.in_file.get(mark.path, [])
        same = [hunk for hunk in hunks if hunk.digest == mark.digest]
        near = same or [hunk for hunk in hunks if hunk.action == "read" and not self.index.is_seen(hunk)]
        hunk = min(near, key=lambda hunk: abs(hunk.new_start - (mark.line or 0)), default=None)
        if not hunk or (self.index.is_seen(hunk) and not (mark.is_seen and mark.is_open)):
            return False
        before = self.view.cursor
        position = Position(self._homes[hunk.id], 0)
        if mark.is_open:
            position = self.find_hunk(hunk, Place(mark.path, mark.line, side=mark.side) if mark.line else None)
        self.show(position.entry)
        if mark.line:
            self.view.jump(position)
        return self.view.cursor != before


def _is_brief(entry: BlockEntry) -> bool:
    return entry.context == "list" or not entry.block.parts


def place_of(hunk: Hunk) -> Place:
    return Place(hunk.path, first_line(hunk), side="base" if hunk.old_count and not hunk.new_count else "head")
