"""The diff of one plan as it stands on the screen: what is open, where things are, and where the reader left off."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from differential.git.repository import Repository
from differential.model.change import NEW, OLD, Texts
from differential.model.kinds import Side
from differential.model.plan import Annotation, File, Group, Hunk
from differential.model.review import Comment
from differential.review.comments import Place
from differential.system import write_atomically
from differential.text import decode, legible
from differential.tui.paint import (
    BlockTitle,
    ScreenRow,
    annotation_of,
    comment_of,
    line_on,
    lines_of,
    row_at,
    text_of,
)
from differential.tui.sections import (
    CONTEXT_LEVELS,
    BlockSection,
    FoldSection,
    HeadingSection,
    RowMaker,
    Section,
    WithdrawnSection,
    blocks_of,
    draws,
    homes_of,
    hunks_of,
    sections_of,
)
from differential.tui.viewport import MARGIN, RowPosition, ScreenLine, Viewport
from differential.views import captions
from differential.views.captions import comment_lines
from differential.views.index import Index, first_line, side_number
from differential.views.layout import Block, Elided, Placed, Unchanged
from differential.views.outline import TreeRow
from differential.views.rows import NoteLine

MOST_BOOKMARKS = 50  # More changes than anyone has under review at once.


@dataclass(frozen=True)
class Bookmark:
    path: str
    line: int | None
    side: Side
    digest: str  # Of the first hunk of the block or fold.
    is_seen: bool
    is_open: bool  # The cursor was in a block, rather than on a fold.

    @property
    def is_sound(self) -> bool:
        return isinstance(self.path, str) and isinstance(self.line, int | None) and self.side in ("base", "head")


@dataclass(frozen=True)
class Bookmarks:
    """Where each review of a worktree was left, and how it looked. Losing this costs nothing but the place."""

    bookmarks: dict[str, Bookmark] = field(default_factory=dict)  # By the name of the change, the latest last.
    is_split: bool | None = None  # None follows the width.
    has_sidebar: bool = True
    lists_files: bool = False  # In the sidebar, in place of the tree.
    in_file_order: bool = False

    def with_bookmark(self, name: str, bookmark: Bookmark | None) -> "Bookmarks":
        kept = [(key, each) for key, each in self.bookmarks.items() if key != name][-MOST_BOOKMARKS:]
        return replace(self, bookmarks=dict([*kept, (name, bookmark)] if bookmark else kept))


def load_bookmarks(repository: Repository) -> Bookmarks:
    try:
        saved = json.loads(_bookmarks_path(repository).read_bytes())
        bookmarks = {name: Bookmark(**each) for name, each in saved.pop("bookmarks").items()}
        return Bookmarks({name: each for name, each in bookmarks.items() if each.is_sound}, **saved)
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return Bookmarks()


def save_bookmarks(repository: Repository, saved: Bookmarks) -> None:
    with suppress(OSError, ValueError):
        write_atomically(_bookmarks_path(repository), json.dumps(asdict(saved)).encode())


def _bookmarks_path(repository: Repository) -> Path:
    return repository.git_dir / "differential" / "bookmarks.json"


class TextSearch:
    """The raw text says which sections may match, so that few need rows."""

    def __init__(self, query: str, texts: Texts) -> None:
        """A query with no capital ignores case."""
        self.query, self._texts = query, texts
        self._ignores_case = query == query.lower()
        self.pattern = re.compile(re.escape(query), re.IGNORECASE if self._ignores_case else 0)
        self._lines: dict[tuple[str, int], list[int]] = {}

    def matches(self, text: str) -> bool:
        return bool(self.pattern.search(text))

    def in_hunk(self, hunk: Hunk) -> bool:
        return any(
            self._found(hunk.path, side) and self._in_lines(hunk.path, side, hunk.span.on(side)) for side in (OLD, NEW)
        )

    def in_hunks(self, hunks: Iterable[Hunk]) -> bool:
        return any(self.matches(hunk.path) or self.in_hunk(hunk) for hunk in hunks)

    def may_be_in(self, block: Block) -> bool:
        return self.in_hunks(block.hunks) or any(
            self._in_lines(block.path, NEW, range(part.new_start, part.new_start + part.length))
            if isinstance(part, Unchanged)
            else isinstance(part, Placed) and (part.hunk.original is not None or self.in_hunk(part.hunk))
            for part in block.parts
        )

    def _in_lines(self, path: str, side: int, lines: range) -> bool:
        found = self._found(path, side)
        return bisect_left(found, lines.start) < bisect_left(found, lines.stop)

    def _found(self, path: str, side: int) -> list[int]:
        if (path, side) not in self._lines:
            text = decode(legible(self._texts[path][side]))
            text = text.lower() if self._ignores_case else text
            found = enumerate(text.split("\n")) if self.query in text else ()
            self._lines[path, side] = [at for at, line in found if self.query in line]
        return self._lines[path, side]


class DiffDocument:
    def __init__(
        self, index: Index, maker: RowMaker, height_of: Callable[[ScreenRow, int], int], in_file_order: bool
    ) -> None:
        self.index, self.maker = index, maker
        self.sections = sections_of(maker.layout, in_file_order)
        self.view = Viewport(self.sections, maker.rows, height_of)
        self.withdrawn = [section for section in self.sections if isinstance(section, WithdrawnSection)]
        self._homes = homes_of(self.sections)

    @property
    def subject(self) -> Group | File | None:
        """Of the heading that the cursor is under."""
        section = self.view.cursor.section
        section = section.heading if isinstance(section, BlockSection | FoldSection) else section
        return section.subject if isinstance(section, HeadingSection) else None

    @property
    def hunk(self) -> Hunk | None:
        """The one at the cursor, or else the first of its block, or of the block below its heading."""
        section, line = self.view.cursor.section, line_on(self.view.row(), "head")
        section = self.sections[section.at + 1] if isinstance(section, HeadingSection) else section
        if not isinstance(section, BlockSection | FoldSection):
            return None
        return line.hunk if line and line.hunk and not line.aside else section.hunks[0]

    def onward(self, direction: int, start: Section | None = None) -> list[Section]:
        at = (start or self.view.cursor.section).at
        return self.sections[at + 1 :] if direction > 0 else self.sections[:at][::-1]

    def is_unread(self, section: Section) -> bool:
        if isinstance(section, WithdrawnSection):
            return not section.is_seen
        if isinstance(section, FoldSection) and section.blocks:
            return False  # Its blocks answer for it.
        hunks = section.hunks if isinstance(section, BlockSection | FoldSection) else []
        return any(map(self.index.is_unread, hunks))

    def show(self, section: Section) -> None:
        """Puts it at the top of the screen, under its group's heading if it is the first there."""
        view, above = self.view, self.sections[section.at - 1]
        top = above if isinstance(above, HeadingSection) and not isinstance(section, HeadingSection) else section
        if section is self.sections[-1]:
            view.jump(view.first_row(section), max(view.height - len(self.maker.rows(section)) - MARGIN, MARGIN))
        else:
            view.jump(view.first_row(top), 0)
        view.cursor = view.first_row(section)

    def show_next_unread(self) -> None:
        """Below the cursor, or else from the top, or else the end."""
        at = self.view.cursor.section.at + 1
        self.show(next(filter(self.is_unread, self.sections[at:] + self.sections[:at]), self.sections[-1]))

    def set_seen(self, section: WithdrawnSection, is_seen: bool) -> None:
        section.is_seen, section.is_open = is_seen, not is_seen
        self.redraw([section, self.sections[-1]])

    def show_subject(self, subject: Group | File | TreeRow) -> None:
        """Its heading if it has one, and otherwise its first hunk: one that is left to read, if there is any."""
        headings = (each for each in self.sections if isinstance(each, HeadingSection) and each.subject is subject)
        hunks = hunks_of(subject, self.index)
        if heading := next(headings, None):
            self.show(heading)
        elif hunks:
            position = self.find_hunk(next(filter(self.index.is_unread, hunks), hunks[0]))
            self.show(position.section)
            if position.row > self.view.height // 3:
                self.view.jump(position, MARGIN)

    def in_reach(self) -> list[BlockSection | FoldSection]:
        """What a mark would be put on: the block or fold at the cursor. In a list, as much as is on the screen."""
        section = self.view.cursor.section
        if not isinstance(section, BlockSection) or not self._is_pending(section):
            return [section] if isinstance(section, BlockSection | FoldSection) else []
        whole = {at.section for at, _ in self.view.screen() if at.row == len(self.maker.rows(at.section)) - 1}
        reach = [section]
        for below in self.sections[section.at + 1 : section.at + self.view.height]:
            if not (isinstance(below, BlockSection) and self._is_pending(below)):
                break
            is_body = not reach[-1].block.parts and below.block.path == reach[-1].block.path  # Of a renamed file.
            if not (is_body or (below in whole and _is_brief(reach[-1]) and _is_brief(below))):
                break
            reach.append(below)
        return [*reach]

    def _is_pending(self, section: BlockSection) -> bool:
        return self.is_unread(section) and not section.is_closed(self.index)

    def redraw(self, sections: Iterable[Section] | None = None) -> None:
        with self.view.holding_still():
            for section in self.sections if sections is None else sections:
                section.forget_rows()
        if self.view.cursor.section is self.sections[-1]:  # One waits there for replies, which make it longer.
            self.view.fit(self.sections[-1])

    def take_marks(self, changed: Set[str], are_own: bool) -> None:
        """A mark that was made elsewhere closes nothing that is in sight."""
        homes = {self._homes[name] for name in changed}
        inside = [each for home in homes if isinstance(home, FoldSection) for each in home.blocks]
        blocks = [each for each in (*homes, *inside) if isinstance(each, BlockSection)]
        touched = [each for each in blocks if any(hunk.id in changed for hunk in each.hunks)]
        still = set() if are_own else {line.position.section for line in self.view.screen()}
        for section in touched:
            title = self.maker.rows(section)[0] if section in still else None
            section.is_open = True if isinstance(title, BlockTitle) and not title.is_closed else None
        folds = [home for home in homes if isinstance(home, FoldSection)]
        for fold in filter(self.is_unread, folds):  # What was seen before has lost its mark.
            self.set_open(fold, True)
        self.redraw([*touched, *folds, *(home.heading for home in homes), self.sections[-1]])

    def take_withdrawn(self, before: Set[str], after: Set[str]) -> None:
        """The paths from which something was withdrawn and is not marked."""
        for section in self.withdrawn:
            if (path := section.changes[0].path) in before ^ after:
                self.set_seen(section, path not in after)

    def take_notes(self, paths: Set[str | None]) -> None:
        """The comments or the annotations of these files have changed."""
        self.maker.threads = self.index.threads_by_hunk()
        made = (
            each for each in self.sections if isinstance(each, BlockSection | FoldSection) and (each.rows or each.make)
        )
        self.redraw([*(each for each in made if any(hunk.path in paths for hunk in each.hunks)), self.sections[-1]])

    def toggle(self) -> None:
        """Opens or closes what is at the cursor."""
        section, row = self.view.cursor.section, self.view.row()
        if isinstance(section, WithdrawnSection):
            section.is_open = not section.is_open
            self.redraw([section])
        elif isinstance(section, FoldSection):
            self.set_open(section, not section.blocks)
        elif isinstance(section, BlockSection) and isinstance(row, NoteLine) and row.kind == "elided":
            self._unfold(section, row.other)
        elif isinstance(section, BlockSection):
            if self.view.cursor.row:
                self.view.jump(RowPosition(section, 0))
            self.set_open(section, section.is_closed(self.index))
        last = section.blocks[-1] if isinstance(section, FoldSection) and section.blocks else section
        if self.view.screen()[-1].position.order < (last.at, len(self.maker.rows(last)) - 1):
            self.view.jump(self.view.cursor, min(self.view.cursor.row, MARGIN))  # So that what opened is in sight.

    def set_open(self, section: BlockSection | FoldSection, is_open: bool) -> None:
        with self.view.holding_still():
            if isinstance(section, BlockSection):
                section.is_open = is_open
            else:
                stop = section.at + 1 + len(section.blocks)
                section.blocks = blocks_of(section, self.maker.layout) if is_open else []
                self.sections[section.at + 1 : stop] = section.blocks
            section.forget_rows()

    def _unfold(self, section: BlockSection, hunk: Hunk | None) -> None:
        """The elided row that holds this hunk."""
        parts = (part for block in self.maker.widened(section)[0] for part in block.parts if isinstance(part, Elided))
        section.unfolded += next((tuple(part.hunks) for part in parts if hunk in part.hunks), (hunk,) if hunk else ())
        self.redraw([section])

    def widened(self, section: BlockSection, direction: int) -> BlockSection | None:
        """A copy, with its rows, that has the next context that draws something else. Any thread may ask."""
        at, before = CONTEXT_LEVELS.index(section.context), len(section.rows or ())
        least = CONTEXT_LEVELS.index("list" if section.block.listed else "near")
        for context in CONTEXT_LEVELS[at + 1 :] if direction > 0 else reversed(CONTEXT_LEVELS[least:at]):
            other = replace(section, context=context, rows=None, make=None)
            if len(self.maker.rows(other)) != before:
                return other
        return None

    def take_context(self, section: BlockSection, other: BlockSection) -> None:
        with self.view.holding_still():
            section.context, section.rows, section.make, section.shown = other.context, other.rows, other.make, set()
        self.view.fit(section)

    def find_hunk(self, hunk: Hunk, place: Place | None = None) -> RowPosition:
        """Opens whatever hides it."""
        place = place or place_of(hunk)
        section = self._homes[hunk.id]
        if isinstance(section, FoldSection):
            if not section.blocks:
                self.set_open(section, True)
            section = next(each for each in section.blocks if any(own is hunk for own in each.hunks))
        if section.is_closed(self.index):
            self.set_open(section, True)
        if hunk.size and row_at(self.maker.rows(section), place) is None and hunk not in section.hunks:
            self._unfold(section, hunk)
        return RowPosition(section, row_at(self.maker.rows(section), place) or 0)

    def find(self, place: Place) -> RowPosition | None:
        """None for a place that the diff does not draw."""
        hunks = self.index.in_file.get(place.path or "", [])
        if place.line is None:
            return RowPosition(self.find_hunk(hunks[0]).section, 0) if hunks else None
        line, side = place.line - 1, side_number(place.side)
        if hunk := next((hunk for hunk in hunks if line in hunk.span.on(side)), None):
            return self.find_hunk(hunk, place)
        for section in dict.fromkeys(self._homes[hunk.id] for hunk in hunks):
            if isinstance(section, BlockSection) and draws(section.block, place):
                return self.find_hunk(section.hunks[0], place)
        return None

    def find_comment(self, comment: Comment) -> RowPosition | None:
        """None for one that the diff does not draw."""
        if not (hunk := self.index.nearest_hunk(comment)):
            return None
        homes = dict.fromkeys(self._homes[each.id] for each in (hunk, *self.index.in_file[hunk.path]))
        for section in (
            each for home in homes for each in (home, *(home.blocks if isinstance(home, FoldSection) else ()))
        ):
            if any(comment_of(row) == comment for row in self.maker.rows(section)):
                if isinstance(section, BlockSection) and section.is_closed(self.index):
                    self.set_open(section, True)
                return RowPosition(section, [comment_of(row) for row in self.maker.rows(section)].index(comment))
        return None

    def find_annotation(self, annotation: Annotation) -> RowPosition | None:
        path, side, line = next(at for at, found in self.index.findings_at.items() if annotation in found)
        if not (position := self.find(Place(path, line, side=side))):
            return None
        rows = list(map(annotation_of, self.maker.rows(position.section)))
        return position._replace(row=rows.index(annotation)) if annotation in rows else position

    def next_annotation(self, direction: int) -> Annotation | None:
        """From the cursor, in the order of the screen, going round at the ends."""
        hunks = {each: self.index.hunk_at(each.path, each.line) for each in self.index.findings}
        order = {each: (self._homes[hunk.id].at, each.line) for each, hunk in hunks.items() if hunk}
        ordered = sorted(order, key=order.__getitem__)
        section, row = self.view.cursor
        if (here := annotation_of(self.view.row())) and here in order:
            at = ordered.index(here) + direction
        else:
            above = [line.new for each in self.maker.rows(section)[: row + 1] for line in lines_of(each) if line.new]
            at = bisect_left(ordered, (section.at, above[-1] if above else 0), key=order.__getitem__)
            at += min(direction, 0)
        return ordered[at % len(ordered)] if ordered else None

    def matches(self, search: TextSearch, direction: int) -> Iterator[RowPosition]:
        """From the cursor, round to it again. Opens what it finds a match in."""
        section, row = self.view.cursor
        yield from (at for at in self._matches_in(section, search, direction) if (at.row - row) * direction > 0)
        for each in [*self.onward(direction, section), *self.onward(-direction, section)[::-1], section]:
            yield from self._matches_in(each, search, direction)
            if isinstance(each, FoldSection) and not each.blocks and search.in_hunks(each.hunks):
                self.set_open(each, True)
                yield from (
                    at for block in each.blocks[::direction] for at in self._matches_in(block, search, direction)
                )

    def _matches_in(self, section: Section, search: TextSearch, direction: int) -> list[RowPosition]:
        if isinstance(section, BlockSection):
            elided = [h for part in section.block.parts if isinstance(part, Elided) for h in part.hunks]
            hidden = [
                h for h in elided if self._homes[h.id] is section and h not in section.unfolded and search.in_hunk(h)
            ]
            is_widened = section.context in ("declaration", "file") or section.unfolded
            if not (hidden or is_widened or search.may_be_in(section.block) or search.matches(self._words_of(section))):
                return []
            if hidden:
                self._unfold(section, hidden[0])
            if section.is_closed(self.index):
                self.set_open(section, True)
                found = self._matches_in(section, search, direction)
                self.set_open(section, bool(found))
                return found
        elif section is self.sections[-1]:
            return []
        found = [
            RowPosition(section, at) for at, row in enumerate(self.maker.rows(section)) if search.matches(text_of(row))
        ]
        return found[::direction]

    def _words_of(self, section: BlockSection) -> str:
        """What is said among its lines."""
        said = [caption.text for hunk in section.hunks for caption in captions.about_hunk(hunk, self.index)]
        said += (line for thread in self.maker.threads_of(section) for each in thread for line in comment_lines(each))
        said += (each.text for each in self.index.findings if each.path == section.block.path)
        return "\n".join([*said, section.hunks[0].scope or ""])

    def bookmark(self, side: Side) -> Bookmark | None:
        section = self.view.cursor.section
        section = self.sections[section.at + 1] if isinstance(section, HeadingSection) else section
        if not isinstance(section, BlockSection | FoldSection):
            return None
        line, first = line_on(self.view.row(), side), section.hunks[0]
        return Bookmark(
            path=first.path,
            line=line and (line.new or line.old),
            side="base" if line and not line.new else "head",
            digest=first.digest,
            is_seen=all(map(self.index.is_seen, section.hunks)),
            is_open=isinstance(section, BlockSection) and not section.is_closed(self.index),
        )

    def take_over(self, other: "DiffDocument", mark: Bookmark | None) -> None:
        """From the same plan in another order, in which what was withdrawn stands at the top too."""
        self.sections[: len(self.withdrawn)] = self.withdrawn = other.withdrawn
        self.view.cursor = RowPosition(self.sections[0], 0)
        self.view.top = ScreenLine(self.view.cursor, 0)
        self.view.resize(other.view.width, other.view.height)
        self.start_at(mark)

    def start_at(self, mark: Bookmark | None) -> bool:
        """At the bookmark, or at what stands there now. Otherwise at the first thing to read, and False."""
        if_all_read = self.sections[-1] if self.index.seen else self.sections[0]
        self.show(next(filter(self.is_unread, self.sections), if_all_read))
        if not mark:
            return False
        hunks = self.index.in_file.get(mark.path, [])
        same = [hunk for hunk in hunks if hunk.digest == mark.digest]
        near = same or list(filter(self.index.is_unread, hunks))
        hunk = min(near, key=lambda hunk: abs(hunk.new_start - (mark.line or 0)), default=None)
        if not hunk or (self.index.is_seen(hunk) and not (mark.is_seen and mark.is_open)):
            return False
        before = self.view.cursor
        position = RowPosition(self._homes[hunk.id], 0)
        if mark.is_open:
            position = self.find_hunk(hunk, Place(mark.path, mark.line, side=mark.side) if mark.line else None)
        self.show(position.section)
        if mark.line:
            self.view.jump(position)
        return self.view.cursor != before


def _is_brief(section: BlockSection) -> bool:
    return section.context == "list" or not section.block.parts


def place_of(hunk: Hunk) -> Place:
    return Place(hunk.path, first_line(hunk), side="base" if hunk.old_count and not hunk.new_count else "head")
