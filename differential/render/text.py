"""The plan on one screen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len

from differential.model.plan import Notice, Plan
from differential.model.review import NOT_STARTED, ReviewState
from differential.render import overview
from differential.render.index import Index
from differential.render.overview import GroupRow, place, some
from differential.render.pen import BOLD, DIM, GREEN, TIER_STYLES, WARNING, YELLOW, Pen, pad, page_of, wrap
from differential.text import count

BAR_CELLS = 24
SCREEN_LINES = 24
NOTICES_OF_A_KIND = 5  # More would push the groups off the screen; `show` has them all.
LINELESS_IN_A_GROUP = 5  # Likewise.
PLACES_OF_A_NOTICE = 10  # In `show`, which also flags each one where its line is drawn.

_BAR_STYLES = (TIER_STYLES["close"], TIER_STYLES["close"], TIER_STYLES["skim"], TIER_STYLES["noise"])


def render_text(
    plan: Plan, state: ReviewState = NOT_STARTED, *, width: int, colour: bool, ascii_only: bool = False
) -> str:
    index, pen = Index(plan, state), Pen(width, colour, ascii_only)
    lines = heading(index, pen)
    if plan.notices:
        lines += ["", *notice_lines(plan.notices, pen, NOTICES_OF_A_KIND)]
    if plan.hunks:
        rows = overview.group_rows(index)
        lines += ["", *_table(rows, pen, describe=plan.generator.backend != "local")]
        lines += ["", *(_recap(index, pen) if len(lines) > SCREEN_LINES else [])]
        done = bool(index.seen) and not any(row.left for row in rows)
        lead, command = (
            ("All seen. To look again", "differential show --all") if done else ("Read it", "differential show")
        )
        lines.append(f"{lead}: {pen.paint(command, BOLD)}")
    return page_of(lines)


def heading(index: Index, pen: Pen) -> list[str]:
    """What was compared, how much of it is read, and the remarks."""
    plan = index.plan
    if plan.hunks:
        lines = [*pen.paragraph(f"{plan.source.description} · {overview.size_of_change(plan)}", BOLD), *_bar(plan, pen)]
    else:
        lines = pen.paragraph(f"{plan.source.description} · no changes", BOLD)
    for remark in overview.remarks(index):
        lines += pen.paragraph(remark.worded(), YELLOW if remark.warning else "")
    if not plan.hunks:
        lines += pen.paragraph(": ".join(overview.suggestion(plan)))
    return lines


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
        if others := overview.other_places(notice):
            listed = _places(others, overview.NAMED_IN_A_LIST if most else PLACES_OF_A_NOTICE)
            yield from pen.paragraph(f"also at {listed}", DIM, indent=indent)
    if left_out := [f"{number - most:,} more {kind}" for kind, number in counts.items() if most and number > most]:
        yield from pen.paragraph(f"and {', '.join(left_out)}: differential show lists them all", "", sign, 2)


def _places(places: list[tuple[str, int | None]], most: int) -> str:
    """Where there are too many, each file is named once."""
    if len(places) <= most:
        return ", ".join(place(*each) for each in places)
    lines: dict[str, list[int | None]] = defaultdict(list)
    for path, line in places:
        lines[path].append(line)
    return some([place(path, at[0]) + (f" +{len(at) - 1}" if at[1:] else "") for path, at in lines.items()], most)


def _table(rows: list[GroupRow], pen: Pen, describe: bool) -> Iterator[str]:
    id_width = max(len(row.group.id) for row in rows)
    indent = id_width + 4
    files_width = max(len(f"{row.files:,}") for row in rows) + len(" files")
    labels = max(cell_len(pen.words(row.group.label)) for row in rows)
    room = pen.width - indent - files_width - 4
    brief = labels + max(len(_figures(row, False)) for row in rows) > room
    # A long label wraps sooner than it pushes every row's figures onto a second line.
    label_width = min(labels, max(room - max(len(_figures(row, brief)) for row in rows), room // 2, 8))
    for effort, tier in groupby(rows, lambda row: row.group.effort):
        yield pen.paint(overview.TIER_TITLES[effort], f"{BOLD};{TIER_STYLES[effort]}")
        for row in tier:
            done = row.progress == "seen"
            name = f"  {pen.paint(pad(row.group.id, id_width), GREEN if done else TIER_STYLES[effort])}  "
            files = pad(count(row.files, "file").rjust(files_width - (row.files == 1)), files_width)
            words, said = pen.words(row.group.label), _figures(row, brief)
            # A label that is a little too long pushes its own row's figures aside, which saves a line.
            width = max(label_width, cell_len(words)) if cell_len(words) + len(said) <= room else label_width
            label, figures = wrap(words, width), wrap(said, room - width)
            for number in range(max(len(label), len(figures))):
                left, right = (part[number] if number < len(part) else "" for part in (label, figures))
                middle = " " * (width - cell_len(left) + 2)
                middle += " " * files_width if number else pen.paint(files, DIM)
                start = " " * indent if number else name
                yield f"{start}{pen.paint(left, DIM if done else '')}{middle}  {right}".rstrip()
            if describe and effort == "close" and row.group.description and not done:
                yield from pen.paragraph(row.group.description, DIM, indent=indent)
            yield from _lineless(row, pen, indent)


def _figures(row: GroupRow, brief: bool) -> str:
    """`brief` names one earlier group, and drops the count from "moved unchanged, 140 lines"."""
    effort = row.effort.partition(", ")[0] if brief else row.effort
    after = list(row.after)
    named = ", ".join(after) if len(after) <= (1 if brief else 2) else f"{after[-1]} +{len(after) - 1}"
    follows = f"after {named}" if after else ""
    return "  ".join(filter(None, [effort, follows * bool(row.left), row.progress]))


def _lineless(row: GroupRow, pen: Pen, indent: int) -> Iterator[str]:
    """A binary, a mode or a submodule adds nothing to any count of lines, so it is named."""
    hunks = [hunk for hunk in row.hunks if not hunk.size and hunk.action == "read"]
    most = LINELESS_IN_A_GROUP + (len(hunks) == LINELESS_IN_A_GROUP + 1)  # "And 1 more" would save nothing.
    for hunk in hunks[:most]:
        yield from pen.paragraph(f"{hunk.path}: {overview.without_lines(hunk)}", DIM, indent=indent + 2)
    if more := len(hunks[most:]):
        yield from pen.paragraph(f"and {more:,} more without lines", DIM, indent=indent + 2)
