"""The diff in the plan's order."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from rich.cells import cell_len

from differential.model.kinds import CONTEXT
from differential.model.plan import Hunk
from differential.text import count
from differential.views import captions, overview, packages
from differential.views.first_screen import heading, notice_lines
from differential.views.index import Index
from differential.views.layout import Block, Layout, Way, as_planned
from differential.views.overview import GroupRow
from differential.views.rows import nearest_hunk, threads
from differential.views.styled import BOLD, DIM, GREEN, TIER_STYLES, Pen, page_of
from differential.views.terminal import Drawer

MOST_WITHDRAWN_LINES = 40  # Of one change, on each side. Past a screen of them, the reader knows what went.

_TIERS = {"close": "read closely", "skim": "skim", "noise": "generated"}


class Showing(NamedTuple):
    only: Set[str] | None = None  # Hunk ids; None is the whole plan.
    opened: Set[str] = frozenset()  # Hunks that were asked for by name, and so are never folded.
    everything: bool = False  # Open the folds too.
    context: int = CONTEXT
    listed: Set[str] = frozenset()  # Skipped hunks to list.

    def way(self, hunk: Hunk) -> Way:
        if hunk.id in self.listed and hunk.id not in self.opened:
            return "list"
        return "read" if self.everything or hunk.id in self.opened else as_planned(hunk)


def render_show(drawer: Drawer, showing: Showing) -> Iterator[str]:
    """A few lines at a time, so that a pager can start at once."""
    index, pen = drawer.index, drawer.pen
    layout, whole = Layout(index), showing.only is None
    homes = [(thread, nearest_hunk(thread[0], index)) for thread in threads(index)]
    homes = [home for home in homes if showing.everything or home[0][0].state != "resolved"]

    def comments_at(hunks: Sequence[Hunk | None]) -> Iterator[str]:
        """Those that no block has drawn."""
        names = {hunk and hunk.id for hunk in hunks}
        for thread, home in homes:
            if (home and home.id) in names and thread[0].id not in drawer.comments_drawn:
                yield page_of(list(drawer.thread(thread)))

    if whole:
        yield page_of(_preface(index, pen))
    if withdrawn := list(_withdrawn(drawer, showing)):
        yield page_of([""] * whole + withdrawn + [""] * (not whole))
    if whole and (homeless := list(comments_at([None]))):
        yield from ("\n", *homeless)
    folded = after_seen = False
    unread: list[str] = []
    gap = [""] * whole
    for row in overview.group_rows(index):
        hunks = [hunk for hunk in row.hunks if showing.only is None or hunk.id in showing.only]
        if not hunks:
            continue
        if not showing.everything:
            folded |= any(showing.way(h) == "fold" or (index.is_seen(h) and h.id not in showing.opened) for h in hunks)
        if whole and not showing.everything and not row.left and any(map(index.is_seen, hunks)):
            line = pen.paragraph(f"{row.group.id}  {row.group.label}: seen", DIM, pen.say("▸ ", GREEN), 2)
            yield page_of([""] * (not after_seen) + line)
            yield from comments_at(hunks)
            after_seen = True
            continue
        yield page_of([*gap, *_group_heading(row, len(hunks), index, pen)])
        yield from map(page_of, _group_body(hunks, drawer, layout, showing))
        yield from comments_at(hunks)
        gap, after_seen = [""], False
        if row.left and len(hunks) == len(row.hunks):
            unread.append(row.group.id)
    if advice := _advice(unread, folded, whole, bool(withdrawn and not index.since)):
        yield page_of(["", *(line for words in advice for line in pen.paragraph(words, DIM))])


def _group_body(hunks: list[Hunk], drawer: Drawer, layout: Layout, showing: Showing) -> Iterator[list[str]]:
    """All that is seen is one last line, whether it was read or deferred."""
    seen = {
        hunk.id: hunk
        for hunk in hunks
        if drawer.index.is_seen(hunk) and not (showing.everything or hunk.id in showing.opened)
    }
    rest = [hunk for hunk in hunks if hunk.id not in seen]
    for entry in layout.for_a_screen(rest, showing.way, showing.context):
        if isinstance(entry, Block):
            yield list(drawer.block(entry))
        else:
            yield drawer.fold(captions.about_fold(entry.hunks, drawer.index))
            if showing.only is not None and entry.hunks[0].action == "fold":
                yield list(_packages(entry.hunks[0].path, drawer))
    if seen:
        yield drawer.fold(captions.about_seen(list(seen.values())))


def _packages(path: str, drawer: Drawer) -> Iterator[str]:
    """All that change in a folded file."""
    for title, rows in packages.listing(packages.in_file(drawer.index.plan.packages, path)):
        yield from drawer.pen.paragraph(title, BOLD, indent=2)
        yield from (line for row in rows for line in drawer.pen.paragraph(row, indent=4))


def _preface(index: Index, pen: Pen) -> list[str]:
    plan, lines = index.plan, heading(index, pen)
    if plan.notices:
        lines += ["", *notice_lines(plan.notices, pen)]
    return lines


def _withdrawn(drawer: Drawer, showing: Showing) -> Iterator[str]:
    """From the files that are shown."""
    paths = None if showing.only is None else {drawer.index.hunks[name].path for name in showing.only}
    for gone in drawer.index.withdrawn:
        if paths is None or gone.path in paths:
            yield from drawer.withdrawn(gone, None if showing.everything else MOST_WITHDRAWN_LINES)


def _advice(unread: list[str], folded: bool, whole: bool, withdrawn: bool) -> list[str]:
    """`unread` are the groups that were shown whole, with something left to read."""
    is_due = bool(unread) or (whole and withdrawn)
    marks = f"When you have read it: differential mark {'--all' if whole else ' '.join(unread)}" * is_due
    return list(filter(None, ["To see the hidden lines, add --list or --all." * folded, marks]))


def _group_heading(row: GroupRow, shown: int, index: Index, pen: Pen) -> list[str]:
    """One row where it fits. The local grouper's descriptions only restate the label."""
    group, style = row.group, TIER_STYLES[row.group.effort]
    figures = [_TIERS[group.effort], count(row.files, "file"), row.effort, row.progress]
    if shown < len(row.hunks):
        figures = [_TIERS[group.effort], f"{shown:,} of its {len(row.hunks):,} hunks"]
    if row.after:
        figures.append(overview.follows(row))
    lead, label = f"━━ {group.id}  ", pen.words(group.label)
    said = pen.words(" · ".join(filter(None, figures)))
    start, indent = pen.say(lead, f"{BOLD};{style}"), len(lead)
    if (room := pen.width - cell_len(f"{lead}{label}  {said} ")) >= 0:
        lines = [f"{start}{pen.paint(label, BOLD)}  {pen.say(f'{said} ' + '━' * room, style)}".rstrip()]
    else:
        lines = pen.paragraph(label, BOLD, start, indent) + pen.paragraph(said, style, indent=indent)
    if index.plan.generator.backend != "local":
        lines += (
            line
            for words in (group.description, row.reason)
            if words
            for line in pen.paragraph(words, DIM, indent=indent)
        )
    return lines
