"""The plan on one screen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from differential.model.plan import Hunk, Notice, Plan
from differential.model.review import NOT_STARTED, ReviewState
from differential.text import count, shorten
from differential.views import outline, overview, packages
from differential.views.index import Index
from differential.views.overview import GroupRow, place, some
from differential.views.styled import BOLD, CYAN, DIM, GREEN, TIER_STYLES, WARNING, YELLOW, Pen, pad, page_of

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
    rows = overview.group_rows(index)
    for detail in _DETAILS:
        lines = _screen(index, rows, pen, detail)
        if len(lines) <= SCREEN_ROWS:
            break
    return page_of(lines)


def _screen(index: Index, rows: list[GroupRow], pen: Pen, detail: _Detail) -> list[str]:
    plan, lines = index.plan, heading(index, pen)
    if plan.notices:
        lines += ["", *notice_lines(plan.notices, pen, detail.notices)]
    if about := [*_packages(plan, pen), *_commits(index, pen, detail.commits)]:
        lines += ["", *about]
    if plan.hunks:
        lines += ["", *_table(index, rows, pen, detail)]
        lines += ["", *(_recap(index, pen) if len(lines) > SMALL_SCREEN_ROWS else [])]
        if not index.seen or index.withdrawn or any(row.left for row in rows):
            lead, command = "Read it", "differential show"
        elif all(map(index.is_seen, plan.hunks)):
            lead, command = "All seen. To look again", "differential show --all"
        else:
            lead, command = "To see what is not marked", "differential show --all"
        lines.append(f"{lead}: {pen.paint(command, BOLD)}")
    return lines


def heading(index: Index, pen: Pen) -> list[str]:
    """What was compared, what its author says of it, how much of it is read, and the remarks."""
    plan = index.plan
    if plan.hunks:
        subject, more = outline.claim(index)
        claim = [subject + more] if len(subject + more) <= pen.width else [subject, more.strip()]
        parts = [plan.source.description, *claim, overview.size_of_change(plan)]
        lines = [*_flow(list(filter(None, parts)), pen, " · ", BOLD), *_bar(plan, pen)]
    else:
        lines = pen.paragraph(f"{plan.source.description} · no changes", BOLD)
    for remark in overview.remarks(index):
        lines += pen.paragraph(remark.worded(), YELLOW if remark.warning else "")
    if not plan.hunks:
        lines += pen.paragraph(": ".join(overview.suggestion(plan)))
    return lines


def _flow(parts: Sequence[str], pen: Pen, gap: str, style: str = "", indent: int = 0, title: str = "") -> list[str]:
    """Rows that break between the parts, and inside one only if it is longer than a row."""
    rows: list[str] = []
    for part in parts:
        if rows and cell_len(pen.words(rows[-1] + gap + part)) <= pen.width - indent:
            rows[-1] += gap + part
        else:
            rows.append(part)
    leads = [pen.paint(title, BOLD) + " " * (indent - len(title)), *[""] * len(rows)]
    return [line for row, lead in zip(rows, leads, strict=False) for line in pen.paragraph(row, style, lead, indent)]


def _packages(plan: Plan, pen: Pen) -> list[str]:
    return _flow(packages.summary(plan.packages), pen, " · ", indent=len("Packages  "), title="Packages")


def _commits(index: Index, pen: Pen, most: int) -> list[str]:
    """The subjects that stand nowhere else on the screen."""
    plan, indent = index.plan, len("Commits   ")
    said = {outline.claim(index)[0], *(outline.subject_of(index, group.commit) for group in plan.groups)}
    subjects = [outline.quoted(commit.subject) for commit in plan.source.commits if commit.subject]
    left = [_cut_quote(subject, pen.width - indent) for subject in dict.fromkeys(subjects) if subject not in said]
    more = [f"and {len(left) - most:,} more"] * (len(left) > most > 0)
    return _flow(left[:most] + more, pen, " · ", DIM, indent, "Commits")


def _recap(index: Index, pen: Pen) -> list[str]:
    """For when the top has scrolled away."""
    plan = index.plan
    notices = [f"{count(len(plan.notices), 'notice')} above"] if plan.notices else []
    warnings = ["see the warning at the top"] if any(remark.warning for remark in overview.remarks(index)) else []
    return pen.paragraph(" · ".join([*overview.shares(plan).values(), *notices, *warnings]))


def _bar(plan: Plan, pen: Pen) -> list[str]:
    bar = "".join(map(pen.say, overview.bar(plan, BAR_CELLS), _BAR_STYLES))
    legend = " · ".join(overview.shares(plan).values())
    if BAR_CELLS + 2 + len(legend) > pen.width:
        return [bar, *pen.paragraph(legend)]
    return [f"{bar}  {pen.words(legend)}"]


def notice_lines(notices: Sequence[Notice], pen: Pen, most: int | None = None) -> Iterator[str]:
    """At most `most` of each kind, where there is a limit."""
    counts: Counter[str] = Counter()
    shown = []
    for notice in notices:
        counts[notice.kind] += 1
        if most is None or counts[notice.kind] <= most:
            shown.append((pen.words(place(notice.path, notice.line)), notice))
    column = max((cell_len(where) for where, _ in shown if cell_len(where) <= pen.width * 0.4), default=0)
    sign = pen.paint("!", WARNING) + " "
    for where, notice in shown:
        indent = column + 4
        if cell_len(where) <= column:
            lead = sign + pad(where, column + 2).replace(where, pen.paint(where, BOLD), 1)
            yield from pen.paragraph(notice.message, lead=lead, indent=indent)
        else:
            yield from pen.paragraph(where, BOLD, sign, 2)
            yield from pen.paragraph(notice.message, indent=indent)
        if notice.text:
            yield " " * indent + pen.paint(_cut(pen.words(notice.text.expandtabs(1)), pen.width - indent), CYAN)
        if others := overview.other_places(notice):
            ways = (f"also at {_places(others, notice.path, number)}" for number in range(PLACES_OF_A_NOTICE, -1, -1))
            words = next((each for each in ways if not most or len(each) <= pen.width - indent), "")
            yield from pen.paragraph(words, DIM, indent=indent)
    if left_out := [f"{number - most:,} more {kind}" for kind, number in counts.items() if most and number > most]:
        yield from pen.paragraph(f"and {', '.join(left_out)}: differential show lists them all", "", sign, 2)


def _cut_quote(quoted: str, width: int) -> str:
    """It keeps its closing quote."""
    return shorten(quoted[:-1], width - 1) + '"'


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..."


def _places(places: list[tuple[str, int | None]], own_path: str, most: int) -> str:
    """So many by name, and a count of the rest."""
    named = [f"line {line}" if path == own_path and line else place(path, line) for path, line in places]
    return some(named, most) if most else count(len(places), "other place")


def _table(index: Index, rows: list[GroupRow], pen: Pen, detail: _Detail) -> Iterator[str]:
    id_width = max(len(row.group.id) for row in rows)
    indent = id_width + 4
    files_width = max(len(f"{row.files:,}") for row in rows) + len(" files")
    labels = max(cell_len(pen.words(row.group.label)) for row in rows)
    room = pen.width - indent - files_width - 4
    brief = labels + max(len(_figures(row, False)) for row in rows) > room
    label_width = min(labels, max(room - max(len(_figures(row, brief)) for row in rows), room // 2))
    quoted: set[str | None] = set()
    for effort, tier in groupby(rows, lambda row: row.group.effort):
        yield pen.paint(overview.TIER_TITLES[effort], f"{BOLD};{TIER_STYLES[effort]}")
        for row in tier:
            done = row.progress == "seen"
            name = f"  {pen.paint(pad(row.group.id, id_width), GREEN if done else TIER_STYLES[effort])}  "
            files = pad(count(row.files, "file").rjust(files_width - (row.files == 1)), files_width)
            label, figures, style = pen.words(row.group.label), _figures(row, brief), DIM if done else ""
            # A long label pushes its own row's figures aside, and then takes the place of the count of files.
            over = max(cell_len(label), label_width) + len(figures) - room
            if over <= files_width + 2:
                middle = " " * (label_width - cell_len(label) + 2) if cell_len(label) < label_width else "  "
                yield name + pen.paint(label, style) + middle + (pen.paint(files, DIM) + "  ") * (over <= 0) + figures
            else:
                yield from pen.paragraph(label, style, name, indent)
                yield from pen.paragraph(f"{files.strip()}  {figures}", indent=indent)
            is_news = row.group.commit not in quoted or (effort == "close" and detail.commits)
            if is_news and not done and (subject := outline.subject_of(index, row.group.commit)):
                yield from pen.paragraph(_cut_quote(subject, pen.width - indent), DIM, indent=indent)
            quoted.add(row.group.commit)
            if not done:
                yield from _about(row, index.plan, pen, indent, detail)
            yield from _lineless(row, index, pen, indent, detail.lineless)


def _figures(row: GroupRow, brief: bool) -> str:
    """`brief` drops the count from "moved unchanged, 140 lines"."""
    return "  ".join(filter(None, [row.effort.partition(", ")[0] if brief else row.effort, row.progress]))


def _about(row: GroupRow, plan: Plan, pen: Pen, indent: int, detail: _Detail) -> list[str]:
    """A model describes its close groups. The local grouper says what else is in a skim group."""
    group, width = row.group, pen.width - indent
    is_close, is_local = group.effort == "close", plan.generator.backend == "local"
    most = detail.close if is_close else detail.skim * (group.effort == "skim")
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


def _fitting(phrases: list[str], pen: Pen, indent: int, most: int) -> list[str]:
    """As many as fit in `most` rows, each whole."""
    for shown in range(len(phrases), 0, -1):
        lines = pen.paragraph("; ".join(phrases[:shown] + ["…"] * (shown < len(phrases))), DIM, indent=indent)
        if len(lines) <= most:
            break
    return lines


def _without_lines(hunk: Hunk, index: Index) -> str:
    old_path = index.files[hunk.path].old_path
    if old_path and hunk.kind == "rename":
        return overview.renamed(old_path, hunk.path)
    return f"{hunk.path}: {overview.without_lines(hunk)}"


def _lineless(row: GroupRow, index: Index, pen: Pen, indent: int, most: int) -> Iterator[str]:
    """A binary, a mode or a submodule adds nothing to any count of lines, so it is named."""
    hunks = [hunk for hunk in row.hunks if not hunk.size and hunk.action == "read"]
    most += len(hunks) == most + 1  # "And 1 more" would save nothing.
    for hunk in hunks[:most]:
        yield from pen.paragraph(_without_lines(hunk, index), DIM, indent=indent)
    if more := len(hunks[most:]):
        yield from pen.paragraph(f"and {more:,} more without lines", DIM, indent=indent)
