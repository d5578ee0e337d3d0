"""The plan on one screen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from differential.model.plan import Hunk, Notice, Plan
from differential.model.review import NOT_STARTED, ReviewState
from differential.text import count
from differential.views import outline, overview, packages
from differential.views.index import Index
from differential.views.overview import GroupRow, dotted, place, some
from differential.views.styled import (
    BOLD,
    CYAN,
    DIM,
    GREEN,
    PLAIN,
    TIER_STYLES,
    WARNING,
    YELLOW,
    Pen,
    Segment,
    Style,
    StyledLine,
    bold,
    cut,
    pad,
    width_of,
)

BAR_CELLS = 24
SCREEN_ROWS = 40  # Detail is left out until the plan fits.
SMALL_SCREEN_ROWS = 24  # Of a longer plan, the top may have scrolled away.
PLACES_OF_A_NOTICE = 10  # In `show`, which also flags each one where its line is drawn.

_BAR_STYLES = (TIER_STYLES["close"], TIER_STYLES["close"], TIER_STYLES["skim"], TIER_STYLES["noise"])


class _Detail(NamedTuple):
    close: int  # Rows of the outline under a close group.
    skim: int  # Rows under a skim group.
    notices: int  # Of one kind. `show` has them all.
    lineless: int  # Named in one group.
    commits: int  # Listed beside those that the heading and the groups quote.


# From the most to the least. No group and no kind of notice is ever left out.
_DETAILS = (
    _Detail(3, 2, 5, 5, 5),
    _Detail(2, 2, 3, 3, 3),
    _Detail(2, 1, 2, 2, 0),
    _Detail(1, 1, 1, 1, 0),
    _Detail(1, 0, 1, 1, 0),
)


def render_text(
    plan: Plan, state: ReviewState = NOT_STARTED, *, width: int, colour: bool, ascii_only: bool = False
) -> str:
    index, pen = Index(plan, state), Pen(width, colour, ascii_only)
    lines = first_screen(index, pen)
    if plan.hunks:
        lead, command = _next_step(index)
        lines.append([Segment(f"{lead}: "), Segment(command, BOLD)])
    return pen.render(lines)


def _next_step(index: Index) -> tuple[str, str]:
    if not index.seen or index.withdrawn or index.progress.hunks:
        return "Read it", "differential show"
    if all(map(index.is_seen, index.plan.hunks)):
        return "All seen. To look again", "differential show --all"
    return "To see what is not marked", "differential show --all"


def first_screen(index: Index, pen: Pen) -> list[StyledLine]:
    """It leaves a row free, for the caller to say what comes next."""
    rows = overview.group_rows(index)
    for detail in _DETAILS:
        lines = _screen(index, rows, pen, detail)
        if len(lines) < SCREEN_ROWS:
            break
    return lines


def _screen(index: Index, rows: list[GroupRow], pen: Pen, detail: _Detail) -> list[StyledLine]:
    lines = preface(index, pen, detail.notices)
    if about := [*_packages(index.plan, pen), *_commits(index, pen, detail.commits)]:
        lines += [[], *about]
    if index.plan.hunks:
        lines += [[], *_table(index, rows, pen, detail)]
        lines += [[], *(_recap(index, pen) if len(lines) > SMALL_SCREEN_ROWS else [])]
    return lines


def preface(index: Index, pen: Pen, most_notices: int | None = None) -> list[StyledLine]:
    """What was compared, what its author says of it, how much of it is read, the remarks and the notices."""
    plan = index.plan
    if plan.hunks:
        subject, more = outline.claim(index)
        subject = outline.quoted(subject)
        claim = [subject + more] if len(subject + more) <= pen.width else [subject, more.strip()]
        parts = [plan.source.description, *claim, overview.size_of_change(plan)]
        lines = [*_flow(list(filter(None, parts)), pen, " · ", BOLD), *_bar(plan, pen)]
    else:
        lines = pen.paragraph(f"{plan.source.description} · no changes", BOLD)
    for remark in overview.remarks(index):
        lines += pen.paragraph(remark.worded(), YELLOW if remark.warning else PLAIN)
    if not plan.hunks:
        lines += pen.paragraph(": ".join(overview.suggestion(plan)))
    if plan.notices:
        lines += [[], *_notices(plan.notices, pen, most_notices)]
    return lines


def _flow(
    parts: Sequence[str], pen: Pen, gap: str, style: Style = PLAIN, indent: int = 0, title: str = ""
) -> list[StyledLine]:
    """Rows that break between the parts, and inside one only if it is longer than a row."""
    rows: list[str] = []
    for part in parts:
        if rows and width_of(pen.words(rows[-1] + gap + part)) <= pen.width - indent:
            rows[-1] += gap + part
        else:
            rows.append(part)
    lines = []
    for row in rows:
        lines += pen.paragraph(row, style, Segment(title, BOLD), Segment(" " * (indent - len(title))))
        title = ""
    return lines


def _packages(plan: Plan, pen: Pen) -> list[StyledLine]:
    return _flow(packages.summary(plan.packages), pen, " · ", indent=len("Packages  "), title="Packages")


def _commits(index: Index, pen: Pen, most: int) -> list[StyledLine]:
    """The subjects that stand nowhere else on the screen."""
    plan, indent = index.plan, len("Commits   ")
    said = {outline.claim(index)[0], *(outline.subject_of(index, group.commit) for group in plan.groups)}
    subjects = dict.fromkeys(commit.subject for commit in plan.source.commits if commit.subject)
    left = [outline.quoted(subject, pen.width - indent) for subject in subjects if subject not in said]
    parts = left[:most]
    if parts and len(left) > most:
        parts.append(f"and {len(left) - most:,} more")
    return _flow(parts, pen, " · ", DIM, indent, "Commits")


def _recap(index: Index, pen: Pen) -> list[StyledLine]:
    """For when the top has scrolled away."""
    plan = index.plan
    notices = [f"{count(len(plan.notices), 'notice')} above"] if plan.notices else []
    warnings = ["see the warning at the top"] if any(remark.warning for remark in overview.remarks(index)) else []
    return pen.paragraph(" · ".join([*overview.shares(plan).values(), *notices, *warnings]))


def _bar(plan: Plan, pen: Pen) -> list[StyledLine]:
    bar = list(map(pen.say, overview.bar(plan, BAR_CELLS), _BAR_STYLES))
    legend = dotted(*overview.shares(plan).values())
    if BAR_CELLS + 2 + len(legend) > pen.width:
        return [bar, *pen.paragraph(legend)]
    return [[*bar, pen.say(f"  {legend}")]]


def _notices(notices: Sequence[Notice], pen: Pen, most: int | None) -> Iterator[StyledLine]:
    """At most `most` of each kind, where there is a limit."""
    counts: Counter[str] = Counter()
    shown = []
    for notice in notices:
        counts[notice.kind] += 1
        if most is None or counts[notice.kind] <= most:
            shown.append((pen.words(place(notice.path, notice.line)), notice))
    column = max((width_of(where) for where, _ in shown if width_of(where) <= pen.width * 0.4), default=0)
    sign, indent = (Segment("!", WARNING), Segment(" ")), column + 4
    for where, notice in shown:
        if width_of(where) <= column:
            gap = Segment(" " * (column + 2 - width_of(where)))
            yield from pen.paragraph(notice.message, PLAIN, *sign, Segment(where, BOLD), gap)
        else:
            yield from pen.paragraph(where, BOLD, *sign)
            yield from pen.paragraph(notice.message, indent=indent)
        if notice.text:
            code = cut(pen.words(notice.text.expandtabs(1)), pen.width - indent, "...")
            yield [Segment(" " * indent), Segment(code, CYAN)]
        if others := overview.other_places(notice):
            ways = (f"also at {_places(others, notice.path, number)}" for number in range(PLACES_OF_A_NOTICE, -1, -1))
            words = next((each for each in ways if not most or len(each) <= pen.width - indent), "")
            yield from pen.paragraph(words, DIM, indent=indent)
    if left_out := [f"{number - most:,} more {kind}" for kind, number in counts.items() if most and number > most]:
        yield from pen.paragraph(f"and {', '.join(left_out)}: differential show lists them all", PLAIN, *sign)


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
        figures = max(len(_figures(row, self._is_brief)) for row in rows)
        self._label = min(labels, max(self._room - figures, self._room // 2))

    def draw(self, row: GroupRow) -> list[StyledLine]:
        """A long label pushes its own row's figures aside, then takes the place of the count of files, then wraps."""
        pen, group = self._pen, row.group
        id_style, style = (GREEN, DIM) if row.is_seen else (TIER_STYLES[group.effort], PLAIN)
        lead = Segment("  "), Segment(pad(group.id, self._id), id_style), Segment("  ")
        label, files, figures = pen.words(group.label), count(row.files, "file"), _figures(row, self._is_brief)
        label_width = max(width_of(label), self._label)
        excess = label_width + len(figures) - self._room
        if excess > self._files + 2:
            return pen.paragraph(label, style, *lead) + pen.paragraph(f"{files}  {figures}", indent=self.indent)
        line = [*lead, Segment(label, style), Segment(" " * (label_width - width_of(label) + 2))]
        if excess <= 0:
            aligned = f"{files} " if row.files == 1 else files  # As long as "files", so that the digits line up.
            line += [Segment(aligned.rjust(self._files), DIM), Segment("  ")]
        return [[*line, Segment(figures)]]


def _figures(row: GroupRow, is_brief: bool) -> str:
    return f"{row.brief_effort if is_brief else row.effort}  {row.progress}".rstrip()


def _places(places: list[tuple[str, int | None]], own_path: str, most: int) -> str:
    """So many by name, and a count of the rest."""
    named = [f"line {line}" if path == own_path and line else place(path, line) for path, line in places]
    return some(named, most) if most else count(len(places), "other place")


def _table(index: Index, rows: list[GroupRow], pen: Pen, detail: _Detail) -> Iterator[StyledLine]:
    columns = _Columns(rows, pen)
    indent = columns.indent
    quoted: set[str | None] = set()
    for effort, tier in groupby(rows, lambda row: row.group.effort):
        yield [Segment(overview.TIER_TITLES[effort], bold(TIER_STYLES[effort]))]
        for row in tier:
            yield from columns.draw(row)
            if not row.is_seen:
                is_news = row.group.commit not in quoted or (effort == "close" and detail.commits)
                if is_news and (subject := outline.subject_of(index, row.group.commit)):
                    yield from pen.paragraph(outline.quoted(subject, pen.width - indent), DIM, indent=indent)
                yield from _about(row, index.plan, pen, indent, detail)
            quoted.add(row.group.commit)
            yield from _lineless(row, index, pen, indent, detail.lineless)


def _about(row: GroupRow, plan: Plan, pen: Pen, indent: int, detail: _Detail) -> list[StyledLine]:
    """A model describes its close groups. The local grouper says what else is in a skim group."""
    group, width = row.group, pen.width - indent
    is_close, is_local = group.effort == "close", plan.generator.backend == "local"
    most = {"close": detail.close, "skim": detail.skim, "noise": 0}[group.effort]
    lines = []
    if group.description and is_close and not is_local:
        lines = pen.paragraph(group.description, DIM, indent=indent)
    elif group.description and is_local and not is_close and most:
        return _fitting(group.description.removesuffix(".").split("; "), pen, indent, most)
    entries = outline.worth_saying(group, plan)
    for room in range(most * width, 0, -width // 4):  # The ends of the rows are ragged, so they hold less.
        if len(flowed := _flow(outline.outline_words(entries, room), pen, "  ", indent=indent)) <= most:
            return lines + flowed
    return lines


def _fitting(phrases: list[str], pen: Pen, indent: int, most: int) -> list[StyledLine]:
    """As many as fit in `most` rows, each whole."""
    for shown in range(len(phrases), 0, -1):
        kept = [*phrases[:shown], "…"] if shown < len(phrases) else phrases
        lines = pen.paragraph("; ".join(kept), DIM, indent=indent)
        if len(lines) <= most:
            break
    return lines


def _without_lines(hunk: Hunk, index: Index) -> str:
    old_path = index.files[hunk.path].old_path
    if old_path and hunk.kind == "rename":
        return overview.renamed(old_path, hunk.path)
    return f"{hunk.path}: {overview.without_lines(hunk)}"


def _lineless(row: GroupRow, index: Index, pen: Pen, indent: int, most: int) -> Iterator[StyledLine]:
    """A binary, a mode or a submodule adds nothing to any count of lines, so it is named."""
    hunks = [hunk for hunk in row.hunks if not hunk.size and hunk.action == "read"]
    if len(hunks) == most + 1:  # "And 1 more" would save nothing.
        most += 1
    for hunk in hunks[:most]:
        yield from pen.paragraph(_without_lines(hunk, index), DIM, indent=indent)
    if more := len(hunks[most:]):
        yield from pen.paragraph(f"and {more:,} more without lines", DIM, indent=indent)
