"""The sidebar's rows: notices, groups and comments."""

import posixpath
from itertools import groupby

from differential.review.comments import Place
from differential.tui.notes import open_threads, summary
from differential.tui.progress import Progress
from differential.tui.rows import BLANK, Row, Words
from differential.views.index import Index
from differential.views.overview import TIER_TITLES, place
from differential.views.styled import BOLD, DIM, GREEN, TIER_STYLES, WARNING

MOST_NOTICES = 4  # More would push the groups off a small screen. A panel lists them all.


def sidebar_rows(index: Index, progress: Progress) -> list[Row]:
    rows: list[Row] = []
    notices = index.plan.notices
    for notice in notices[: MOST_NOTICES - (len(notices) > MOST_NOTICES)]:
        target, where = Place(notice.path, notice.line), place(posixpath.basename(notice.path), notice.line)
        rows.append(Words(f"{where} {notice.message}", "", "! ", WARNING, most=3, target=target))
    if more := len(notices) - len(rows):
        rows.append(Words(f"{more:,} more notices", "", "! ", WARNING, target="notices"))
    if index.withdrawn:
        rows += [BLANK] * bool(rows) + [Words("Withdrawn from what you saw", "", "! ", WARNING, target="withdrawn")]
    digits = max((len(group.id) for group in index.plan.groups), default=0)
    for effort, groups in groupby(index.plan.groups, lambda group: group.effort):
        rows += [BLANK] * bool(rows) + [Words(TIER_TITLES[effort], f"{BOLD};{TIER_STYLES[effort]}")]
        for group in groups:
            if progress.of(group).is_done:
                rows.append(Words(group.label, DIM, "✓".ljust(digits + 1), GREEN, most=1, target=group))
            else:
                hunks, lines, _ = progress.of(group)
                left = f"{lines:,}" if lines else "" if hunks else "skip"
                lead = group.id.ljust(digits + 1)
                rows.append(Words(group.label, "", lead, TIER_STYLES[effort], left, DIM, most=2, target=group))
    if threads := open_threads(index):
        rows += [BLANK, Words("Comments", BOLD), *(summary(each, "┃ ") for each in threads)]
    return rows or [BLANK]
