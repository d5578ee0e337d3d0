"""Rows for entries, made when they are first asked for.

Syntax colour is slow, so another thread makes the rows a little ahead of the screen. After a jump they are made plain
at once, and replaced when that thread has caught up.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from differential.model.change import Texts
from differential.model.comment import Comment
from differential.model.kinds import CONTEXT
from differential.model.plan import Group
from differential.tui.declarations import Declarations
from differential.tui.entries import BlockEntry, Entry, FoldEntry, GroupEntry, WithdrawnEntry
from differential.tui.jobs import Jobs
from differential.tui.notes import notices_on_file, summary, threads_by_hunk
from differential.tui.progress import Progress
from differential.tui.rows import BLANK, Row, Title, Words, comment_of, in_pieces, side_by_side
from differential.views import captions, overview, packages
from differential.views.index import Index, first_line
from differential.views.layout import Block, Layout, is_inside
from differential.views.rows import Heading, Line, Rows, comment_rows, of_thread, of_withdrawn
from differential.views.styled import BOLD, CYAN, DIM, GREEN, TIER_STYLES

WIDER = 20  # Lines of context for a hunk that is in no declaration.

Make = Callable[[bool], list[Row]]


class RowMaker:
    def __init__(self, index: Index, texts: Texts, jobs: Jobs, ending: Callable[[], list[Row]]) -> None:
        self.layout, self.is_split = Layout(index), False
        self._index, self._texts, self._jobs, self._ending = index, texts, jobs, ending
        self.declarations = Declarations(index, texts)
        self._rows = Rows(index, texts)
        self.groups = {row.group.id: row for row in overview.group_rows(index)}
        self.progress, self.threads = Progress(index), threads_by_hunk(index)
        self._colouring: dict[Make, Future[list[Row]]] = {}

    def rows(self, entry: Entry) -> list[Row]:
        if entry.rows is None:
            self._prepare(entry)
        if entry.rows is None:
            assert entry.make
            entry.rows = entry.make(False)
        return entry.rows

    def colour(self, shown: Sequence[Entry], ahead: Sequence[Entry]) -> None:
        for entry in ahead:
            self._prepare(entry)
        wanted = {entry.make: entry for entry in (*shown, *ahead) if entry.make}
        for make in [make for make in self._colouring if make not in wanted and self._colouring[make].cancel()]:
            del self._colouring[make]
        for make, entry in wanted.items():
            if make not in self._colouring:
                self._colouring[make] = self._jobs.start(partial(make, True), partial(self._take_colour, entry, make))

    def _take_colour(self, entry: Entry, make: Make, done: Future[list[Row]]) -> None:
        del self._colouring[make]
        if entry.make is make:
            # A mark elsewhere can add or drop a row meanwhile, and the cursor counts on those that it has.
            is_same = entry.rows is None or len(entry.rows) == len(done.result())
            entry.rows, entry.make = done.result() if is_same else entry.rows, None

    def _prepare(self, entry: Entry) -> None:
        """Gives it rows, or the way to make them."""
        match entry:
            case Entry() if entry.rows is not None or entry.make:
                pass
            case GroupEntry():
                entry.rows = [BLANK] * bool(entry.at) + self._group(entry.group)
            case FoldEntry():
                style = DIM if all(map(self._index.is_seen, entry.hunks)) else CYAN
                entry.rows = [Words(entry.caption, style, "▾  " if entry.blocks else "▸  ", CYAN)]
                entry.rows += self._packages(entry) if entry.blocks else self._apart(self.threads_of(entry), False)
            case WithdrawnEntry():
                entry.rows = _withdrawn(entry)
            case BlockEntry():
                self._block(entry)
            case _:
                entry.rows = self._ending()

    def _group(self, group: Group) -> list[Row]:
        is_done = self.progress.of(group).is_done
        row, style = self.groups[group.id], GREEN if is_done else TIER_STYLES[group.effort]
        figures = [overview.TIER_TITLES[group.effort].lower(), row.effort, row.news]
        lead = f"{'✓ ' if is_done else '━━'} {group.id}  "
        said = [overview.follows(row) * bool(row.after)]
        if self._index.plan.generator.backend != "local":  # Its descriptions only restate the label.
            said += [group.description, row.reason]
        return [
            Words(group.label, BOLD, lead, f"{BOLD};{style}", " · ".join(filter(None, figures)), style, "━"),
            *(Words(words, DIM, " " * len(lead)) for words in said if words),
        ]

    def _block(self, entry: BlockEntry) -> None:
        index, first = self._index, entry.hunks[0]
        heading = Heading(entry.hunks, first_line(first), captions.scope_of(entry.block), None, entry.context == "list")
        about = captions.about_file(index.files[first.path]) * (first.kind != "rename")
        title = Title(heading, about, all(map(index.is_seen, entry.hunks)), entry.is_closed(index))
        threads = self.threads_of(entry)
        if title.is_closed:
            entry.rows = [title, *(summary(thread[0], "     ┃ ") for thread in threads)]
            return
        notices = notices_on_file(index, first.path)
        blocks, lines = self.widened(entry)
        is_split = self.is_split

        def make(syntax: bool) -> list[Row]:
            body: list[Row] = []
            for block in blocks:
                body += self._rows.of(block, syntax=syntax and first.action != "fold")[1:]
            body = list(in_pieces(_within(body, lines) if lines else body))
            drawn = {comment.id for row in body if (comment := comment_of(row))} if threads else set()
            rest = [thread for thread in threads if thread[0].id not in drawn]
            above = comment_rows(comment for thread in rest if not thread[0].line for comment in thread)
            below = self._apart([thread for thread in rest if thread[0].line], syntax)
            if is_split and {"-", "+"} <= {row.sign for row in body if isinstance(row, Line) and not row.aside}:
                body = side_by_side(body)  # A block with one side would only lose half its width.
            return [title, *notices, *above, *body, *below]

        entry.make = make

    def threads_of(self, entry: BlockEntry | FoldEntry) -> list[list[Comment]]:
        if not self.threads:
            return []
        insides = filter(is_inside, entry.block.all_hunks) if isinstance(entry, BlockEntry) else ()
        names = dict.fromkeys(hunk.id for hunk in (*entry.hunks, *insides))
        return [thread for name in names for thread in self.threads.get(name, ())]

    def _packages(self, entry: FoldEntry) -> list[Row]:
        """What changes in a lockfile is easier to read than its lines."""
        first = entry.hunks[0]
        changed = packages.in_file(self._index.plan.packages, first.path) if first.action == "fold" else []
        rows: list[Row] = []
        for title, lines in packages.listing(changed):
            rows += [Words(title, BOLD, "   "), *(Words(line, lead="     ") for line in lines)]
        return rows

    def _apart(self, threads: list[list[Comment]], syntax: bool) -> list[Row]:
        """Threads whose lines are not drawn bring those lines with them."""
        found = (of_thread(thread, self._rows, syntax=syntax) for thread in threads)
        return [row for title, rows in found for row in (Words(title, DIM, "   "), *rows)]

    def widened(self, entry: BlockEntry) -> tuple[list[Block], range | None]:
        """The layout gives as much context above as below, so this also gives the lines of head that are wanted."""
        block = entry.block
        if entry.context == ("list" if block.listed else "near") and not entry.unfolded:
            return [block], None
        hunks = sorted({h.id: h for h in (*block.hunks, *entry.unfolded)}.values(), key=lambda hunk: hunk.span)
        if entry.context in ("list", "near"):
            return self.layout.blocks(hunks), None
        if entry.context == "file":
            return self.layout.blocks(hunks, sum(data.count(b"\n") + 1 for data in self._texts[block.path])), None
        start, stop = hunks[0].span.new_start, hunks[-1].span.new_stop
        lines = self.declarations.around(hunks) or range(start - WIDER, stop + WIDER)
        lines = range(min(lines.start, start - CONTEXT), max(lines.stop, stop + CONTEXT))
        removed = sum(hunk.old_count for hunk in self._index.in_file[block.path] if not hunk.new_count)
        return self.layout.blocks(hunks, len(lines) + removed), lines


def _withdrawn(entry: WithdrawnEntry) -> list[Row]:
    if not entry.is_open:
        sign, style = ("✓  ", GREEN) if entry.is_seen else ("▸  ", DIM)
        return [Words(overview.about_withdrawn(entry.changes).worded(), DIM, sign, style, most=1)]
    found = map(of_withdrawn, entry.changes)
    return [row for title, rows in found for row in (Words(title, BOLD, "── ", DIM, "", DIM, "─"), *rows)]


def _within(rows: list[Row], lines: range) -> list[Row]:
    """From the first row that is in these lines or is the block's own, to the last, and the notes on those."""
    kept = [
        at
        for at, row in enumerate(rows)
        if isinstance(row, Line) and ((row.new and row.new - 1 in lines) or (row.hunk and not row.aside))
    ]
    if not kept:
        return rows
    others = [at for at, row in enumerate(rows) if isinstance(row, Line) and not kept[0] <= at <= kept[-1]]
    start = kept[0] if others and others[0] < kept[0] else 0
    return rows[start : next((at for at in others if at > kept[-1]), len(rows))]
