"""The diff in the plan's order."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from differential.model.plan import Hunk
from differential.render import captions, overview
from differential.render.index import Index
from differential.render.layout import CONTEXT, Block, Layout
from differential.render.overview import GroupRow
from differential.render.pen import BOLD, DIM, GREEN, TIER_STYLES, Pen, page_of
from differential.render.terminal import Drawer
from differential.render.text import heading, notice_lines
from differential.text import count

_TIERS = {"close": "read closely", "skim": "skim", "noise": "generated"}


class Showing(NamedTuple):
    only: Set[str] | None = None  # Hunk ids; None is the whole plan.
    opened: Set[str] = frozenset()  # Hunks that were asked for by name, and so are never folded.
    everything: bool = False  # Open the folds too.
    context: int = CONTEXT


def render_show(drawer: Drawer, showing: Showing) -> Iterator[str]:
    """A few lines at a time, so that a pager can start at once."""
    index, pen = drawer.index, drawer.pen
    layout, whole = Layout(index), showing.only is None
    if whole:
        yield page_of(_preface(index, pen))
    folded = after_seen = False
    unread: list[str] = []
    gap = [""] * whole
    for row in overview.group_rows(index):
        hunks = [hunk for hunk in row.hunks if showing.only is None or hunk.id in showing.only]
        if not hunks:
            continue
        if not showing.everything:
            folded |= any(
                (index.is_seen(hunk) or hunk.action != "read") and hunk.id not in showing.opened for hunk in hunks
            )
        if whole and not showing.everything and not row.left and any(map(index.is_seen, hunks)):
            line = pen.paragraph(f"{row.group.id}  {row.group.label}: seen", DIM, pen.say("▸ ", GREEN), 2)
            yield page_of([""] * (not after_seen) + line)
            after_seen = True
            continue
        yield page_of([*gap, *_group_heading(row, len(hunks), pen)])
        yield from map(page_of, _group_body(hunks, drawer, layout, showing))
        gap, after_seen = ["", ""], False
        if row.left and len(hunks) == len(row.hunks):
            unread.append(row.group.id)
    if advice := _advice(unread, folded, whole):
        yield page_of(["", *(line for words in advice for line in pen.paragraph(words, DIM))])


def _group_body(hunks: list[Hunk], drawer: Drawer, layout: Layout, showing: Showing) -> Iterator[list[str]]:
    """All that is seen is one last line, whether it was read or deferred."""
    seen = {
        hunk.id: hunk
        for hunk in hunks
        if drawer.index.is_seen(hunk) and not (showing.everything or hunk.id in showing.opened)
    }
    rest = [hunk for hunk in hunks if hunk.id not in seen]
    gap = [""]
    for entry in layout.entries(rest, lambda hunk: hunk.action == "read" or hunk.id in showing.opened, showing.context):
        if isinstance(entry, Block):
            blocks = [entry]
        else:
            yield gap + drawer.fold(captions.about_fold(entry.hunks, drawer.index))
            blocks = layout.blocks(entry.hunks, showing.context) if showing.everything else []
        yield from (["", *drawer.block(block)] for block in blocks)
        gap = [""] if blocks else []
    if seen:
        yield gap + drawer.fold(captions.about_seen(list(seen.values())))


def _preface(index: Index, pen: Pen) -> list[str]:
    plan, lines = index.plan, heading(index, pen)
    if plan.notices:
        lines += ["", *notice_lines(plan.notices, pen)]
    if withdrawn := overview.withdrawn(index):
        lines += ["", pen.paint("Withdrawn", BOLD)]
        lines += (line for words in withdrawn for line in pen.paragraph(words, indent=2))
    return lines


def _advice(unread: list[str], folded: bool, whole: bool) -> list[str]:
    """`unread` are the groups that were shown whole, with something left to read."""
    marks = f"When you have read it: differential mark {'--all' if whole else ' '.join(unread)}" if unread else ""
    return list(filter(None, ["To open what is folded, add --all." * folded, marks]))


def _group_heading(row: GroupRow, shown: int, pen: Pen) -> list[str]:
    group, style = row.group, TIER_STYLES[row.group.effort]
    indent = len(group.id) + 2
    figures = [_TIERS[group.effort], count(row.files, "file"), row.effort, row.progress]
    if shown < len(row.hunks):
        figures.append(f"showing {shown:,} of its {len(row.hunks):,} hunks")
    lines = [pen.say("━" * pen.width, style)]
    lines += pen.paragraph(group.label, BOLD, pen.paint(group.id, f"{BOLD};{style}") + "  ", indent)
    lines += pen.paragraph(" · ".join(filter(None, figures)), style, indent=indent)
    if row.after:
        lines += pen.paragraph(overview.follows(row), DIM, indent=indent)
    for words in filter(None, [group.description, row.reason]):
        lines += pen.paragraph(words, DIM, indent=indent)
    return lines
