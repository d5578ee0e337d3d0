"""The plan as a list of groups, blocks and folds, in the order of `show`, whose rows are made when first asked for.

Syntax colour is slow, so another thread makes the rows a little ahead of the screen. After a jump they are made plain
at once, and replaced when that thread has caught up.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Literal

from differential.model.kinds import CONTEXT
from differential.model.plan import File, Group, Hunk, Withdrawn
from differential.model.review import Comment
from differential.review.comments import Place
from differential.review.lookup import Site
from differential.review.session import Session
from differential.tui.jobs import Jobs
from differential.tui.paint import (
    BLANK,
    BlockTitle,
    Paragraph,
    ScreenRow,
    comment_of,
    comment_summary,
    in_pieces,
    side_by_side,
)
from differential.views import captions, overview
from differential.views.highlight import HighlightedFile
from differential.views.index import Index, side_number
from differential.views.layout import Block, Fold, Layout, Unchanged, is_inside
from differential.views.outline import TreeRow
from differential.views.overview import TIER_NAMES, dotted
from differential.views.rows import (
    BlockHeading,
    CodeLine,
    DiffRows,
    comment_rows,
    comments_on,
    file_lines,
    notices_on,
    notices_on_file,
)
from differential.views.styled import BOLD, CYAN, DIM, GREEN, MAGENTA, TIER_STYLES, bold

ContextLevel = Literal["list", "near", "declaration", "file"]
CONTEXT_LEVELS: tuple[ContextLevel, ...] = ("list", "near", "declaration", "file")
WIDER = 20  # Lines of context for a hunk that is in no declaration.

Make = Callable[[bool], list[ScreenRow]]


@dataclass(eq=False, kw_only=True)
class Section:
    rows: list[ScreenRow] | None = None
    # Makes the rows, with syntax colour or without. None once they have it, and for those that take none.
    make: Make | None = None
    at: int = 0

    def forget_rows(self) -> None:
        self.rows = self.make = None


@dataclass(eq=False)
class HeadingSection(Section):
    subject: Group | File


@dataclass(eq=False)
class BlockSection(Section):
    heading: HeadingSection
    block: Block
    context: ContextLevel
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
class FoldSection(Section):
    heading: HeadingSection
    fold: Fold
    blocks: list[BlockSection] = field(default_factory=list)  # While it is open, they follow it.

    @property
    def hunks(self) -> list[Hunk]:
        return self.fold.hunks


@dataclass(eq=False)
class WithdrawnSection(Section):
    """What was seen of one file in an earlier version, and is no longer in the change."""

    changes: list[Withdrawn]
    is_seen: bool = False
    is_open: bool = True


@dataclass(eq=False)
class ExcerptSection(Section):
    """Lines of any file, for a panel."""

    site: Site


class EndSection(Section):
    """Says what is left, and what comes next."""


def sections_of(layout: Layout, in_file_order: bool) -> list[Section]:
    """What was seen before is a group's last fold. What is marked from now on closes where it stands."""
    withdrawn = defaultdict(list)
    for change in layout.index.withdrawn:
        withdrawn[change.path].append(change)
    sections: list[Section] = [WithdrawnSection(changes) for changes in withdrawn.values()]
    plan = layout.index.plan
    for subject in plan.files if in_file_order else plan.groups:
        sections.append(heading := HeadingSection(subject))
        for entry in (
            layout.of_file(subject.path) if isinstance(subject, File) else layout.of_group(subject, for_screen=True)
        ):
            if isinstance(entry, Block):
                sections.append(BlockSection(heading, entry, "list" if entry.listed else "near"))
            else:
                sections.append(FoldSection(heading, entry))
    return [*sections, EndSection()]


def hunks_of(subject: Group | File | TreeRow, index: Index) -> list[Hunk]:
    if isinstance(subject, TreeRow):
        return list(subject.hunks)
    return index.in_group[subject.id] if isinstance(subject, Group) else index.in_file[subject.path]


def blocks_of(fold: FoldSection, layout: Layout) -> list[BlockSection]:
    """Repeats and changes of layout open as a list."""
    listed = [hunk for hunk in fold.hunks if hunk.listed or hunk.why in ("repeat", "format")]
    names = {hunk.id for hunk in listed}
    blocks = layout.blocks([hunk for hunk in fold.hunks if hunk.id not in names]) + layout.listed(listed)
    return [BlockSection(fold.heading, block, "list" if block.listed else "near", is_folded=True) for block in blocks]


def draws(block: Block, place: Place) -> bool:
    """With the context that the plan gives it."""
    if place.path != block.path or place.line is None:
        return False
    line, is_head = (place.end_line or place.line) - 1, place.side == "head"
    return any(line in hunk.span.on(side_number(place.side)) for hunk in block.hunks) or any(
        isinstance(part, Unchanged) and 0 <= line - (part.new_start if is_head else part.old_start) < part.length
        for part in block.parts
    )


def homes_of(sections: list[Section]) -> dict[str, BlockSection | FoldSection]:
    """By hunk id. The inside of a move, a copy or a removal is at home in a block that draws its edge."""
    homes: dict[str, BlockSection | FoldSection] = {}
    for section in sections:
        if isinstance(section, BlockSection):
            for hunk in section.block.all_hunks:
                homes.setdefault(hunk.id, section)
        if isinstance(section, BlockSection | FoldSection):
            homes.update((hunk.id, section) for hunk in section.hunks)
    return homes


class RowMaker:
    def __init__(self, index: Index, session: Session, jobs: Jobs, ending: Callable[[], list[ScreenRow]]) -> None:
        self.layout, self.is_split = Layout(index), False
        self._index, self._session, self._jobs, self._ending = index, session, jobs, ending
        self._rows = DiffRows(index, session.review.texts)
        self._highlighted = cache(lambda path, text: HighlightedFile(path, text, text).new)
        self._groups = {row.group.id: row for row in overview.group_rows(index)}
        self.threads = index.threads_by_hunk()
        self._colouring: dict[Make, Future[list[ScreenRow]]] = {}

    def rows(self, section: Section) -> list[ScreenRow]:
        if section.rows is None:
            self._prepare(section)
        if section.rows is None:
            assert section.make
            section.rows = section.make(False)
        return section.rows

    def colour(self, shown: Sequence[Section], ahead: Sequence[Section]) -> None:
        for section in ahead:
            self._prepare(section)
        wanted = {section.make: section for section in (*shown, *ahead) if section.make}
        for make in [make for make in self._colouring if make not in wanted and self._colouring[make].cancel()]:
            del self._colouring[make]
        for make, section in wanted.items():
            if make not in self._colouring:
                self._colouring[make] = self._jobs.start(partial(make, True), partial(self._take_colour, section, make))

    def _take_colour(self, section: Section, make: Make, done: Future[list[ScreenRow]]) -> None:
        del self._colouring[make]
        if section.make is make:
            # A mark elsewhere can add or drop a row meanwhile, and the cursor counts on those that it has.
            is_same = section.rows is None or len(section.rows) == len(done.result())
            section.rows, section.make = done.result() if is_same else section.rows, None

    def _prepare(self, section: Section) -> None:
        """Gives it rows, or the way to make them."""
        match section:
            case Section() if section.rows is not None or section.make:
                pass
            case HeadingSection(subject=subject):
                rows = self._group(subject) if isinstance(subject, Group) else self._file(subject)
                section.rows = [BLANK, *rows] if section.at else rows
            case ExcerptSection():
                section.make = partial(self._excerpt, section.site)
            case FoldSection():
                section.rows = self._fold(section)
            case WithdrawnSection():
                section.rows = self._withdrawn(section)
            case BlockSection():
                self._block(section)
            case _:
                section.rows = self._ending()

    def _group(self, group: Group) -> list[ScreenRow]:
        is_done = self._index.progress_of(group).is_done
        row, style = self._groups[group.id], GREEN if is_done else TIER_STYLES[group.effort]
        lead = f"{'✓ ' if is_done else '━━'} {group.id}  "
        figures = dotted(TIER_NAMES[group.effort], row.effort, row.news)
        return [
            Paragraph(group.label, BOLD, lead, bold(style), tail=figures, tail_style=style, rule="━"),
            *(Paragraph(words, DIM, " " * len(lead)) for words in (row.tested, *row.explanation) if words),
        ]

    def _file(self, file: File) -> list[ScreenRow]:
        hunks = self._index.in_file[file.path]
        lead, style = ("✓  ", GREEN) if self._index.progress_in(hunks).is_done else ("━━ ", MAGENTA)
        groups = overview.some(list(dict.fromkeys(self._index.group_of(hunk).id for hunk in hunks)))
        return [Paragraph(file.path, BOLD, lead, bold(style), tail=groups, tail_style=style, rule="━")]

    def _excerpt(self, site: Site, syntax: bool) -> list[ScreenRow]:
        index, path, side = self._index, site.place.path or "", site.place.side
        file = self._highlighted(path, self._session.files.text(path, side_number(side)) or b"")
        title = BlockTitle(path, site.place.line, dotted(site.note, "in the base" if side == "base" else ""))
        rows: list[ScreenRow] = [title, *notices_on_file(index, path)]
        numbers = range(site.lines.start - 1, site.lines.stop - 1)
        for line in file_lines(index, path, side, file.unmarked(numbers, syntax)):
            rows += [line, *notices_on(index, path, line, in_full=True), *comment_rows(comments_on(index, path, line))]
        return list(in_pieces(rows))

    def _fold(self, section: FoldSection) -> list[ScreenRow]:
        caption = captions.about_fold(section.fold, self._index).text
        style = DIM if all(map(self._index.is_seen, section.hunks)) else CYAN
        if not section.blocks:
            return [Paragraph(caption, style, "▸  ", CYAN), *self._apart(self.threads_of(section), syntax=False)]
        rows: list[ScreenRow] = [Paragraph(caption, style, "▾  ", CYAN)]
        for title, changes in captions.packages_in(section.fold, self._index):
            rows += [Paragraph(title, BOLD, "   "), *(Paragraph(change, lead="     ") for change in changes)]
        return rows

    def _withdrawn(self, section: WithdrawnSection) -> list[ScreenRow]:
        if not section.is_open:
            sign, style = ("✓  ", GREEN) if section.is_seen else ("▸  ", DIM)
            return [Paragraph(overview.about_withdrawn(section.changes).worded(), DIM, sign, style, most=1)]
        rows: list[ScreenRow] = []
        for change in section.changes:
            title, lines = self._rows.withdrawn(change, context=0)
            rows += [Paragraph(title, BOLD, "── ", DIM, tail_style=DIM, rule="─"), *lines]
        return rows

    def _block(self, section: BlockSection) -> None:
        index, first = self._index, section.hunks[0]
        heading, is_closed = self._rows.heading(section.block), section.is_closed(index)
        words = dotted(heading.scope, captions.about_file_of(first, index), _sizes(section.hunks) if is_closed else "")
        is_seen = all(map(index.is_seen, section.hunks))
        title = BlockTitle(first.path, heading.line, words, section.context == "list", is_seen, is_closed)
        threads = self.threads_of(section)
        if title.is_closed:
            section.rows = [title, *(comment_summary(thread[0], "     ┃ ") for thread in threads)]
            return
        notices = notices_on_file(index, first.path)
        blocks, lines = self.widened(section)
        is_split = self.is_split

        def make(syntax: bool) -> list[ScreenRow]:
            body: list[ScreenRow] = []
            for block in blocks:
                rows = self._rows.of(block, syntax=syntax and first.action != "fold")
                body += (row for row in rows if not isinstance(row, BlockHeading))
            body = list(in_pieces(_within(body, lines) if lines else body))
            drawn = {comment.id for row in body if (comment := comment_of(row))} if threads else set()
            rest = [thread for thread in threads if thread[0].id not in drawn]
            above = comment_rows(comment for thread in rest if not thread[0].line for comment in thread)
            below = self._apart([thread for thread in rest if thread[0].line], syntax)
            if is_split and {"-", "+"} <= {row.sign for row in body if isinstance(row, CodeLine) and not row.aside}:
                body = side_by_side(body)  # A block with one side would only lose half its width.
            return [title, *notices, *above, *body, *below]

        section.make = make

    def threads_of(self, section: BlockSection | FoldSection) -> list[list[Comment]]:
        if not self.threads:
            return []
        insides = filter(is_inside, section.block.all_hunks) if isinstance(section, BlockSection) else ()
        names = dict.fromkeys(hunk.id for hunk in (*section.hunks, *insides))
        return [thread for name in names for thread in self.threads.get(name, ())]

    def _apart(self, threads: list[list[Comment]], syntax: bool) -> list[ScreenRow]:
        """Threads whose lines are not drawn bring those lines with them."""
        found = (self._rows.thread(thread, syntax=syntax) for thread in threads)
        return [row for title, rows in found for row in (Paragraph(title, DIM, "   "), *rows)]

    def widened(self, section: BlockSection) -> tuple[list[Block], range | None]:
        """The layout gives as much context above as below, so this also gives the lines of head that are wanted."""
        block = section.block
        if section.context == ("list" if block.listed else "near") and not section.unfolded:
            return [block], None
        hunks = sorted({h.id: h for h in (*block.hunks, *section.unfolded)}.values(), key=lambda hunk: hunk.span)
        if section.context in ("list", "near"):
            return self.layout.blocks(hunks), None
        if section.context == "file":
            return self.layout.blocks(
                hunks, sum(data.count(b"\n") + 1 for data in self._session.review.texts[block.path])
            ), None
        start, stop = hunks[0].span.new_start, hunks[-1].span.new_stop
        lines = self._session.lookup().lines_around(hunks) or range(start - WIDER, stop + WIDER)
        lines = range(min(lines.start, start - CONTEXT), max(lines.stop, stop + CONTEXT))
        removed = sum(hunk.old_count for hunk in self._index.in_file[block.path] if not hunk.new_count)
        return self.layout.blocks(hunks, len(lines) + removed), lines


def _sizes(hunks: Sequence[Hunk]) -> str:
    sizes = {"-": sum(hunk.old_count for hunk in hunks), "+": sum(hunk.new_count for hunk in hunks)}
    return " ".join(f"{sign}{size:,}" for sign, size in sizes.items() if size)


def _within(rows: list[ScreenRow], lines: range) -> list[ScreenRow]:
    """From the first row that is in these lines or is the block's own, to the last, and the notes on those."""
    kept = [
        at
        for at, row in enumerate(rows)
        if isinstance(row, CodeLine) and ((row.new and row.new - 1 in lines) or (row.hunk and not row.aside))
    ]
    if not kept:
        return rows
    others = [at for at, row in enumerate(rows) if isinstance(row, CodeLine) and not kept[0] <= at <= kept[-1]]
    start = kept[0] if others and others[0] < kept[0] else 0
    return rows[start : next((at for at in others if at > kept[-1]), len(rows))]
