"""The plan on one screen."""

import posixpath
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from differential.model.plan import Annotation, Group, Hunk, Notice, Plan
from differential.model.review import NOT_STARTED, ReviewState
from differential.text import count, shorten
from differential.views import outline, overview, packages
from differential.views.index import Index
from differential.views.messages import Message, about_commits, messages
from differential.views.outline import TreeRow
from differential.views.overview import Flag, GroupRow, dotted, place, some
from differential.views.styled import (
    ANNOTATION,
    BOLD,
    CYAN,
    DIM,
    GREEN,
    PLAIN,
    RED,
    TIER_STYLES,
    WARNING,
    YELLOW,
    Pen,
    Segment,
    Style,
    StyledLine,
    bold,
    cut,
    line_width,
    pad,
    width_of,
)

SCREEN_ROWS = 40  # Detail is left out until the plan fits.
SMALL_SCREEN_ROWS = 24  # Of a longer plan, the top may have scrolled away.
BAR_CELLS = 24
FEWEST_BAR_CELLS = 12  # Beside its legend. Where there is less room, the legend goes under it.
PLACES_OF_A_NOTICE = 10  # In `show`, which also flags each one where its line is drawn.
ROWS_OF_A_COMMIT = 12  # Of one among several, even where there is room. `git log` has the rest.
NAMED_AS_SEEN = 12  # Groups: one row.
SMALLEST_TREE = 3  # Rows. In fewer, a row of names says more.
MOST_NAMES = 12  # In rows of names. More are a heap.

_SHARE_STYLES = {"code": TIER_STYLES["close"], "tests": GREEN, "docs": PLAIN, "generated": DIM}
_SHARE_STYLES |= dict.fromkeys(["list", "skip"], TIER_STYLES["skim"])
_SIGN_STYLES = {"added": GREEN, "removed": RED, "moved": CYAN, "changed": YELLOW}


class Item(NamedTuple):
    """Rows of the screen, and what they stand for."""

    lines: list[StyledLine]
    target: Group | TreeRow | Notice | Annotation | None = None


class _Detail(NamedTuple):
    """The most rows or entries of each part. No group and no kind of notice is ever left out."""

    tree: int  # Under a group of code.
    names: int  # Under any other.
    message: int
    commits: int  # Named beside the first message.
    flags: int  # Notices of one kind, or annotations from one source.
    lineless: int  # In one group.
    spare: int = 0  # More rows for the trees, which are dealt to the groups in turn.
    is_whole: bool = False  # It need not fit a screen.

    @classmethod
    def at(cls, level: int) -> "_Detail":
        """The trees gain most from each level."""
        return cls(
            tree=level,
            names=min((level + 4) // 6, 3),
            message=min(2 + level // 2, 10),
            commits=min(level // 2, 5),
            flags=min(1 + level // 2, 5),
            lineless=min(1 + level // 2, 5),
        )


_WHOLE = _Detail(tree=500, names=500, message=200, commits=100, flags=100_000, lineless=100, is_whole=True)
_GAP = Item([[]])


def render_text(
    plan: Plan, state: ReviewState = NOT_STARTED, *, width: int, colour: bool, ascii_only: bool = False
) -> str:
    index, pen = Index(plan, state), Pen(width, colour, ascii_only)
    lines = _lines(first_screen(index, pen, SCREEN_ROWS - 3))  # A gap, the next step and the shell's prompt follow.
    if plan.hunks:
        lead, command = _next_step(index)
        above = _what_is_above(index) if len(lines) > SMALL_SCREEN_ROWS else ""
        step = [Segment(f"{lead}: "), Segment(command, BOLD), pen.say(f" · {above}" if above else "", YELLOW)]
        lines += [[], *([step] if line_width(step) <= width else pen.paragraph("".join(each.text for each in step)))]
    return pen.render(lines)


def _next_step(index: Index) -> tuple[str, str]:
    if not index.seen or index.withdrawn or index.progress.hunks:
        return "Read it", "differential show"
    if all(map(index.is_seen, index.plan.hunks)):
        return "All seen. To look again", "differential show --all"
    return "To see what is not marked", "differential show --all"


def _what_is_above(index: Index) -> str:
    warnings = sum(remark.warning for remark in overview.remarks(index))
    numbers = {"warning": warnings, "notice": len(index.plan.notices), "annotation": len(index.findings)}
    said = [count(number, noun) for noun, number in numbers.items() if number]
    return f"{', '.join(said)} above" if said else ""


def first_screen(index: Index, pen: Pen, height: int | None = None) -> list[Item]:
    """With as much detail as fits in `height` rows, or else with all of it."""
    screen = _Screen(index, pen)
    if height is None:
        return screen.items(_WHOLE)

    def length(detail: _Detail) -> int:
        return len(_lines(screen.items(detail)))

    groups = len(index.plan.groups)
    if groups < height and len(_lines(items := screen.items(_Detail.at(height)))) <= height:
        return items
    fitting = bisect_right(range(height if groups < height else 0), height, key=lambda at: length(_Detail.at(at)))
    if not fitting:
        return screen.items(_Detail.at(1))  # A screen that scrolls anyway keeps a row of names for each group.
    detail = _Detail.at(fitting - 1)
    spare = bisect_right(range(1, 4 * groups), height, key=lambda at: length(detail._replace(spare=at)))
    return screen.items(detail._replace(spare=spare))


def preface(index: Index, pen: Pen, *, with_messages: bool) -> list[StyledLine]:
    """All that stands above the groups."""
    return _lines(list(_Screen(index, pen).preface(_WHOLE if with_messages else _WHOLE._replace(message=0))))


def _lines(items: Sequence[Item]) -> list[StyledLine]:
    return [line for item in items for line in item.lines]


class _Screen:
    def __init__(self, index: Index, pen: Pen) -> None:
        self._index, self._plan, self._pen = index, index.plan, pen
        self._messages = messages(index)
        self._remarks = list(overview.remarks(index))
        self._shares, self._flags = overview.shares(index), overview.flags(index)
        self._rows = rows = overview.group_rows(index)
        self._seen = [row.group.id for row in rows if index.progress_of(row.group).is_done]
        self._left = [row for row in rows if not index.progress_of(row.group).is_done]
        self._trees: dict[str, list[TreeRow]] = {}

    def items(self, detail: _Detail) -> list[Item]:
        items = list(self.preface(detail))
        if about := self._packages():
            items += [_GAP, Item(about)]
        if self._plan.hunks:
            items += [_GAP, *self._table(detail)]
        return items

    def preface(self, detail: _Detail) -> Iterator[Item]:
        """Once the review has begun, the reader knows what the change is for and how large it is."""
        plan, pen = self._plan, self._pen
        lines = _flow(overview.heading(plan), pen, " · ", BOLD)
        if plan.hunks:
            lines += self._claim(0 if self._index.has_begun and not detail.is_whole else detail.message)
            lines += self._other_commits(detail)
        if plan.hunks and not self._index.has_begun:
            if summary := overview.summary(plan):
                lines += pen.paragraph(summary.worded())
            lines += self._bar()
        for remark in self._remarks:
            lines += pen.paragraph(remark.worded(), YELLOW if remark.warning else PLAIN)
        if not plan.hunks:
            lines += pen.paragraph(": ".join(overview.suggestion(plan)))
        yield Item(lines)
        if self._flags:
            yield from [_GAP, *_flags(self._flags, pen, detail)]

    def _claim(self, most: int) -> list[StyledLine]:
        if not self._messages:
            return []
        claim = self._messages[0]
        title = _flow(list(filter(None, [claim.quoted(), about_commits(self._index)])), self._pen, " ", BOLD)
        return title + _quotation(claim, self._pen, most)

    def _other_commits(self, detail: _Detail) -> list[StyledLine]:
        """On one screen, only their subjects, and only those that no group quotes."""
        pen, others = self._pen, self._messages[1:]
        if detail.is_whole:
            most = min(detail.message, ROWS_OF_A_COMMIT)
            return [line for each in others for line in pen.paragraph(each.quoted()) + _quotation(each, pen, most)]
        quoted = {row.group.commit for row in self._left}
        titles = list(dict.fromkeys(each.quoted(pen.width - 2) for each in others if each.commit not in quoted))
        parts = titles[-detail.commits :] if detail.commits else []  # The latest answer the last review.
        if parts and len(titles) > len(parts):
            parts.insert(0, "…")
        return _flow(parts, pen, " · ", DIM, indent=2)

    def _bar(self) -> list[StyledLine]:
        pen, shares = self._pen, self._shares
        legend = dotted(*(share.words for share in shares))
        room = pen.width - len(legend) - 2
        cells = overview.bar(shares, min(room if room >= FEWEST_BAR_CELLS else pen.width, BAR_CELLS))
        bar = [pen.say(text, _SHARE_STYLES[share.name]) for text, share in zip(cells, shares, strict=True)]
        if room < FEWEST_BAR_CELLS:
            return [bar, *_flow([share.words for share in shares], pen, " · ")]
        return [[*bar, pen.say(f"  {legend}")]]

    def _packages(self) -> list[StyledLine]:
        index = self._index
        paths = {at.path for package in self._plan.packages for at in package.locations}
        seen = {path for path in paths if path in index.files and all(map(index.is_seen, index.in_file[path]))}
        left = [package for package in self._plan.packages if not all(at.path in seen for at in package.locations)]
        return _flow(packages.summary(left), self._pen, " · ", indent=len("Packages  "), title="Packages")

    def _table(self, detail: _Detail) -> Iterator[Item]:
        pen, columns = self._pen, _Columns(self._rows, self._pen)
        unquoted = {each.commit: each for each in self._messages[1:]} if detail.commits else {}
        positions = {row.group.id: at for at, row in enumerate(self._left)}
        for title, effort, rows in overview.sections(self._left):
            yield Item([[Segment(title, bold(TIER_STYLES[effort]))]])
            for row in rows:
                lines = columns.draw(row)
                if (effort == "close" or detail.names > 1) and (message := unquoted.pop(row.group.commit, None)):
                    lines += pen.paragraph(message.quoted(pen.width - columns.indent), DIM, indent=columns.indent)
                yield Item(lines + self._from_model(row.group, columns.indent, detail), row.group)
                yield from self._outline(row.group, positions[row.group.id], columns.indent, detail)
                yield Item(list(_lineless(row, self._index, pen, columns.indent, detail.lineless)), row.group)
        if self._seen:
            yield Item(pen.paragraph(some(self._seen, NAMED_AS_SEEN), DIM, Segment("Seen  ", bold(GREEN))))

    def _from_model(self, group: Group, indent: int, detail: _Detail) -> list[StyledLine]:
        """What to check, and with more room what it does. With none to spare, the start of it."""
        if not group.check or (group.effort != "close" and not detail.names):
            return []
        said = overview.explanation(group, self._plan)[0 if detail.names > 1 else -1 :]
        if not detail.names:
            said = [shorten(said[0], self._pen.width - indent)]
        return [line for words in said for line in self._pen.paragraph(words, DIM, indent=indent)]

    def _outline(self, group: Group, position: int, indent: int, detail: _Detail) -> Iterator[Item]:
        """Code is a tree. Tests, keys, headings and files use no other, so their names share rows."""
        is_code = group.effort == "close" and group.role == "source"
        room = detail.tree + len(range(position, detail.spare, len(self._rows))) if is_code else detail.names
        if not room:
            return
        if group.id not in self._trees:
            self._trees[group.id] = outline.worth_saying(group, self._index)
        rows = self._trees[group.id]
        if not rows and group.effort == "close" and detail.names:
            yield Item(_files(group, self._index, self._pen, indent), group)
            return
        code = list(takewhile(lambda row: row.entry.is_code, rows)) if is_code else []
        if detail.is_whole:
            code = rows
        if not code or room < min(len(rows), SMALLEST_TREE):
            yield Item(_names(rows, self._pen, indent, min(room, max(detail.names, 1))), group)
            return
        shown = outline.pruned(code, room if len(code) == len(rows) <= room else room - 1)
        yield from _tree(shown, self._pen, indent)
        drawn = {id(row.entry) for row in shown}
        rest = [row for row in rows if id(row.entry) not in drawn]
        yield Item(_names(rest, self._pen, indent, 1, "… " if len(shown) < len(code) else ""), group)


def _packed(parts: Sequence[str], pen: Pen, gap: str, room: int) -> list[str]:
    rows: list[str] = []
    for part in parts:
        if rows and width_of(pen.words(rows[-1] + gap + part)) <= room:
            rows[-1] += gap + part
        else:
            rows.append(part)
    return rows


def _flow(
    parts: Sequence[str], pen: Pen, gap: str, style: Style = PLAIN, indent: int = 0, title: str = ""
) -> list[StyledLine]:
    """Rows that break between the parts, and inside one only if it is longer than a row."""
    lines = []
    for row in _packed(parts, pen, gap, pen.width - indent):
        lines += pen.paragraph(row, style, Segment(title, BOLD), Segment(" " * (indent - len(title))))
        title = ""
    return lines


def _quotation(message: Message, pen: Pen, most: int) -> list[StyledLine]:
    """Each row is marked, so that none can pass for our own words."""
    mark = pen.say("│ ", DIM)
    rows = [text for each in message.paragraphs if most for _, text in pen.paragraph(each, PLAIN, mark)]
    if len(rows) <= most + 1:
        return [[mark, text] for text in rows]
    lines = [[mark, text] for text in rows[:most]]
    more = Segment(f" ({count(len(rows) - most, 'more line')})", DIM)
    if line_width([*lines[-1], more]) <= pen.width:
        return [*lines[:-1], [*lines[-1], more]]
    return [*lines, [pen.say("│", DIM), more]]


def _flags(flags: Sequence[Flag], pen: Pen, detail: _Detail) -> Iterator[Item]:
    """The first few of each kind, with their words in one column."""
    counts: Counter[str] = Counter()
    shown = []
    for flag in flags:
        counts[flag.kind] += 1
        if counts[flag.kind] <= detail.flags:
            shown.append((pen.words(place(*flag.places[0])), flag))
    column = max((width_of(where) for where, _ in shown if width_of(where) <= pen.width * 0.4), default=0)
    indent, room = column + 4, pen.width - column - 4
    for where, flag in shown:
        sign = sign_of(flag, pen)
        words = flag.words if detail.is_whole or isinstance(flag.about, Notice) else shorten(flag.words, 2 * room - 10)
        if width_of(where) <= column:
            lines = pen.paragraph(words, PLAIN, sign, Segment(pad(where, column + 2), BOLD))
        else:
            lines = pen.paragraph(where, BOLD, sign) + pen.paragraph(words, indent=indent)
        if flag.code:
            lines.append([Segment(" " * indent), Segment(cut(pen.words(flag.code.expandtabs(1)), room, "..."), CYAN)])
        if flag.places[1:]:
            ways = (f"also at {_places(flag, number)}" for number in range(PLACES_OF_A_NOTICE, -1, -1))
            lines += pen.paragraph(next((w for w in ways if detail.is_whole or len(w) <= room), ""), DIM, indent=indent)
        yield Item(lines, flag.about)
    if more := {kind: number - detail.flags for kind, number in counts.items() if number > detail.flags}:
        words = ", ".join(f"{number:,} more {kind}" for kind, number in more.items())
        sign = sign_of(next(flag for flag in flags if flag.kind in more), pen)
        yield Item(pen.paragraph(f"and {words}: differential show has them all", PLAIN, sign))


def sign_of(flag: Flag, pen: Pen) -> Segment:
    return pen.say(f"{flag.sign} ", WARNING if isinstance(flag.about, Notice) else ANNOTATION)


def _places(flag: Flag, most: int) -> str:
    """After its first: so many by name, and a count of the rest."""
    (own_path, _), *others = flag.places
    named = [f"line {line}" if path == own_path and line else place(path, line) for path, line in others]
    return some(named, most) if most else count(len(others), "other place")


class _Columns:
    """The widths of the table of groups: an id, a label, a count of files, and figures."""

    def __init__(self, rows: list[GroupRow], pen: Pen) -> None:
        self._pen = pen
        self._id = max(len(row.group.id) for row in rows)
        self.indent = self._id + 4
        self._files = max(len(f"{row.files:,}") for row in rows) + len(" files")
        self._room = pen.width - self.indent - self._files - 4  # For a label and the figures.
        labels = max(width_of(pen.words(row.group.label)) for row in rows)
        self._is_brief = labels + max(len(_figures(row, is_brief=False)) for row in rows) > self._room
        figures = max(len(row.brief_effort if self._is_brief else row.effort) for row in rows)
        self._label = min(labels, max(self._room - figures, self._room // 2))

    def draw(self, row: GroupRow) -> list[StyledLine]:
        """A long label pushes its own row's figures aside, then takes the place of the count of files, then wraps."""
        pen, group = self._pen, row.group
        lead = Segment("  "), Segment(pad(group.id, self._id), TIER_STYLES[group.effort]), Segment("  ")
        label, files, figures = pen.words(group.label), count(row.files, "file"), _figures(row, self._is_brief)
        label_width = max(width_of(label), min(self._label, self._room - len(figures)))
        excess = label_width + len(figures) - self._room
        if excess > self._files + 2:
            return pen.paragraph(label, BOLD, *lead) + pen.paragraph(f"{files}  {figures}", indent=self.indent)
        line = [*lead, Segment(label, BOLD), Segment(" " * (label_width - width_of(label) + 2))]
        if excess <= 0:
            aligned = f"{files} " if row.files == 1 else files  # As long as "files", so that the digits line up.
            line += [Segment(aligned.rjust(self._files), DIM), Segment("  ")]
        return [[*line, Segment(figures)]]


def _figures(row: GroupRow, is_brief: bool) -> str:
    effort = row.brief_effort if is_brief else row.effort
    tested = row.tested if row.group.effort == "close" else ""
    return "  ".join(filter(None, [row.left_over or effort, row.news, tested]))


def _tree(rows: Sequence[TreeRow], pen: Pen, indent: int) -> Iterator[Item]:
    """A name, its lines, its links and, with room, each new file. Links with no room go under the name."""
    digits = max(len(f"{row.lines:,}") for row in rows)
    room = pen.width - indent - digits - 4  # For a name and its links.
    longest = max(len(row.links) for row in rows)
    words = [row.words for row in rows]
    if max(width_of(pen.words(row.branch + row.words)) for row in rows) + longest > room:
        words = outline.brief_words(rows)
    widths = [width_of(pen.words(row.branch + name)) for row, name in zip(rows, words, strict=True)]

    def aligned_at(column: int) -> int:
        return sum(width <= column <= room - len(row.brief_links) for row, width in zip(rows, widths, strict=True))

    column = max(sorted(set(widths)), key=aligned_at)
    paths = pairwise(["", *(row.entry.path for row in rows)])
    files = ["" if path == above else pen.words(posixpath.basename(path)) for above, path in paths]
    has_files = column == max(widths) and column + longest + 2 + max(map(width_of, files)) <= room
    for row, name, width, file in zip(rows, words, widths, files, strict=True):
        lead = Segment(" " * indent), pen.say(row.branch, DIM), Segment(name[:2], _SIGN_STYLES[row.entry.change])
        lines = pen.paragraph(name[2:], PLAIN, *lead)
        links = row.links if max(column, width) + len(row.links) <= room else row.brief_links
        beside = links if width + len(links) <= room else ""
        gap = " " * (min(column, room - len(beside)) - width)
        figures = [gap + f"{row.lines:,}".rjust(digits), *([pad(links, longest), file] if has_files else [beside])]
        if width <= room:
            lines[0].append(pen.say("  " + "  ".join(filter(None, figures)).rstrip(), DIM))
        if links and not beside:
            lines += pen.paragraph(row.links, DIM, Segment(" " * indent), pen.say(f"{row.stem}    ", DIM))
        yield Item(lines, row)


def _names(rows: Sequence[TreeRow], pen: Pen, indent: int, most: int, start: str = "") -> list[StyledLine]:
    """As many as fit in `most` rows, and at least one. A name that is too long for a row is cut."""
    if not rows:
        return []
    lead = Segment(" " * indent), pen.say(start, DIM)
    room = pen.width - line_width(lead)

    def packed(number: int) -> list[str]:
        words = outline.names(rows, number)
        more = f"  {words.pop()}" if number < len(rows) else ""  # It never has a row to itself.
        words = [cut(pen.words(each), room - len(more), pen.words("…")) for each in words]
        return _packed([*words[:-1], words[-1] + more], pen, "  ", room)

    number = bisect_right(range(2, min(len(rows), MOST_NAMES) + 1), most, key=lambda number: len(packed(number))) + 1
    return [[*lead, Segment(text)] for text in packed(number)]


def _files(group: Group, index: Index, pen: Pen, indent: int) -> list[StyledLine]:
    """For a group that declares nothing, unless its label names them or their packages."""
    paths = dict.fromkeys(hunk.path for hunk in index.in_group[group.id] if hunk.size and index.is_unread(hunk))
    names = list(dict.fromkeys(map(posixpath.basename, paths)))
    if group.outline or all(name in group.label for name in names):
        return []
    return [[Segment(" " * indent), Segment(cut(pen.words(some(names)), pen.width - indent, pen.words("…")), DIM)]]


def _without_lines(hunk: Hunk, index: Index) -> str:
    old_path = index.files[hunk.path].old_path
    if old_path and hunk.kind == "rename":
        return overview.renamed(old_path, hunk.path)
    return f"{hunk.path}: {overview.without_lines(hunk)}"


def _lineless(row: GroupRow, index: Index, pen: Pen, indent: int, most: int) -> Iterator[StyledLine]:
    """A binary, a mode or a submodule adds nothing to any count of lines, so it is named."""
    hunks = [hunk for hunk in row.hunks if not hunk.size and index.is_unread(hunk)]
    if len(hunks) == most + 1:  # "And 1 more" would save nothing.
        most += 1
    for hunk in hunks[:most]:
        yield from pen.paragraph(_without_lines(hunk, index), DIM, indent=indent)
    if more := len(hunks[most:]):
        yield from pen.paragraph(f"and {more:,} more without lines", DIM, indent=indent)
