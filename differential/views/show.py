"""The diff in the plan's order."""

from collections.abc import Iterable, Iterator

from differential.text import count
from differential.views import captions, overview
from differential.views.drawer import UNCOVERED, Drawer
from differential.views.first_screen import preface
from differential.views.layout import Block, Layout, Showing
from differential.views.overview import TIER_NAMES, GroupRow, dotted
from differential.views.styled import BOLD, DIM, GREEN, TIER_STYLES, Pen, Segment, StyledLine, bold, line_width

MOST_WITHDRAWN_LINES = 40  # Of one change, on each side. Past a screen of them, the reader knows what went.


def render_show(drawer: Drawer, showing: Showing) -> Iterator[str]:
    """A few lines at a time, so that a pager can start at once."""
    return map(drawer.pen.render, _Show(drawer, showing).parts())


class _Show:
    def __init__(self, drawer: Drawer, showing: Showing) -> None:
        self.drawer, self.showing = drawer, showing
        self.index, self.pen, self.layout = drawer.index, drawer.pen, Layout(drawer.index)
        self.is_whole = showing.only is None
        self.threads = self.index.threads_by_hunk(with_resolved=showing.everything)

    def parts(self) -> Iterator[Iterable[StyledLine]]:
        withdrawn = list(self._withdrawn())
        if self.is_whole:
            yield preface(self.index, self.pen, with_messages=self.showing.everything or not self.index.has_begun)
            if withdrawn:
                yield [[], *withdrawn]
            if on_no_file := self._threads_at([None]):
                yield [[], *on_no_file]
        elif withdrawn:
            yield [*withdrawn, []]
        rows = [row for row in overview.group_rows(self.index) if self.showing.hunks_of(row.group, self.index)]
        needs_gap, is_after_seen = self.is_whole, False
        for row in rows:
            is_seen = self._is_one_line(row)
            if needs_gap and not (is_seen and is_after_seen):
                yield [[]]
            if is_seen:
                yield self.pen.paragraph(f"{row.group.id}  {row.group.label}: seen", DIM, self.pen.say("▸ ", GREEN))
            else:
                yield from self._group(row)
            yield self._threads_at(hunk.id for hunk in self.showing.hunks_of(row.group, self.index))
            needs_gap, is_after_seen = True, is_seen
        if advice := list(self._advice(rows, has_withdrawn=bool(withdrawn))):
            yield [[], *(line for words in advice for line in self.pen.paragraph(words, DIM))]

    def _is_one_line(self, row: GroupRow) -> bool:
        is_seen = not row.left and any(map(self.index.is_seen, row.hunks))
        return is_seen and self.is_whole and not self.showing.everything

    def _withdrawn(self) -> Iterator[StyledLine]:
        is_shown = self.showing.path_filter(self.index)
        most = None if self.showing.everything else MOST_WITHDRAWN_LINES
        for gone in self.index.withdrawn:
            if is_shown(gone.path):
                yield from self.drawer.excerpt(self.drawer.rows.withdrawn(gone, most))

    def _threads_at(self, hunk_ids: Iterable[str | None]) -> list[StyledLine]:
        """Those that no block has drawn."""
        near = {thread[0].id for name in hunk_ids for thread in self.threads.get(name, ())}
        due = near - self.drawer.comments_drawn
        lines = []
        for thread in self.index.threads:
            if thread[0].id in due:
                lines += self.drawer.excerpt(self.drawer.rows.thread(thread, syntax=self.pen.colour))
        return lines

    def _group(self, row: GroupRow) -> Iterator[Iterable[StyledLine]]:
        yield _group_heading(row, len(self.showing.hunks_of(row.group, self.index)), self.pen)
        for entry in self.layout.of_group(row.group, self.showing, for_screen=True):
            if isinstance(entry, Block):
                yield self.drawer.block(entry)
                continue
            yield self.drawer.fold(entry)
            if not (self.is_whole or entry.is_seen):
                for title, changes in captions.packages_in(entry, self.index):
                    yield self.pen.paragraph(title, BOLD, indent=2)
                    yield from (self.pen.paragraph(change, indent=4) for change in changes)

    def _advice(self, rows: list[GroupRow], has_withdrawn: bool) -> Iterator[str]:
        index, showing = self.index, self.showing
        shown = {row.group.id: showing.hunks_of(row.group, index) for row in rows}
        hunks = (hunk for members in shown.values() for hunk in members)
        if any(showing.way(hunk) == "fold" or showing.hides_as_seen(hunk, index) for hunk in hunks):
            yield "To see the hidden lines, add --list or --all."
        if any(index.uncovered.get(hunk.path) for members in shown.values() for hunk in members):
            yield f"{UNCOVERED} marks a line that no test ran."
        unread = [row.group.id for row in rows if row.left and len(shown[row.group.id]) == len(row.hunks)]
        if unread or (self.is_whole and has_withdrawn and not index.since):
            yield f"When you have read it: differential mark {'--all' if self.is_whole else ' '.join(unread)}"


def _group_heading(row: GroupRow, shown: int, pen: Pen) -> list[StyledLine]:
    """One row where it fits."""
    group, style = row.group, TIER_STYLES[row.group.effort]
    figures = [count(row.files, "file"), row.left_over or row.effort, "seen" if row.is_seen else row.news]
    if shown < len(row.hunks):
        figures = [f"{shown:,} of its {len(row.hunks):,} hunks"]
    said = pen.words(dotted(TIER_NAMES[group.effort], *figures, row.tested))
    lead, label = pen.say(f"━━ {group.id}  ", bold(style)), pen.say(group.label, BOLD)
    indent = len(lead.text)
    if (room := pen.width - line_width([lead, label, Segment(f"  {said} ")])) >= 0:
        lines = [[lead, label, Segment("  "), pen.say(f"{said} {'━' * room}".rstrip(), style)]]
    else:
        lines = pen.paragraph(group.label, BOLD, lead) + pen.paragraph(said, style, indent=indent)
    for words in row.explanation:
        lines += pen.paragraph(words, DIM, indent=indent)
    return lines
