"""The sidebar: the notices, then the tree of declarations or the files with what is left of each, then the comments."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from differential.model.plan import File, Group, Hunk, Notice
from differential.review.comments import Place
from differential.text import count
from differential.tui.paint import BLANK, BlockTitle, Paragraph, ScreenRow, comment_summary, target_of
from differential.tui.sections import Section, hunks_of
from differential.tui.viewport import RowPosition, Viewport
from differential.views import outline, overview
from differential.views.index import Index
from differential.views.outline import TreeRow
from differential.views.styled import ANNOTATION, BOLD, DIM, GREEN, PLAIN, TIER_STYLES, WARNING, Style, bold

MOST_NOTICES = 4  # More would push the groups off a small screen. A panel lists them all.
DEEPEST = 8  # Columns of the tree's branches. More would leave no room for the names.
TITLES = 6  # Screen lines that the titles of the tiers take, with their gaps.

_STATUS_SIGNS = {"added": "+", "deleted": "-", "renamed": ">"}


class Sidebar:
    """Each group or folder is a section, so only the rows in sight are made after a mark."""

    def __init__(self, index: Index, view_of: Callable[[list[Section]], Viewport], lists_files: bool) -> None:
        self._index, self._lists_files = index, lists_files
        trees = sum(len(group.outline) for group in index.plan.groups if group.effort == "close")
        notices = min(len(index.plan.notices), MOST_NOTICES)
        self._whole_height = trees + 2 * len(index.plan.groups) + 3 * notices + TITLES
        self._tiers = overview.sections(overview.group_rows(index))
        self._trees: dict[str, list[TreeRow]] = {}
        self._unfolded: Group | None = None  # The only one, if the whole tree does not fit.
        self._followed: tuple[Hunk, bool, int] | None = None
        self.has_followed = False
        self._homes: dict[str, Section] = {}  # By a group's id, or by a folder.
        self.view = view_of(self._sections())
        self.view.stops_at = lambda row: target_of(row) is not None

    def refresh(self) -> None:
        self.view.refill(self._sections())

    def take_marks(self, changed: Iterable[str]) -> None:
        for name in changed:
            self._home_of(self._index.hunks[name]).rows = None  # They come back as many as they were.

    def _home_of(self, hunk: Hunk) -> Section:
        return self._homes[posixpath.dirname(hunk.path) if self._lists_files else self._index.group_of(hunk).id]

    def let_go(self) -> None:
        """Its cursor is the user's to move, and has to be put back afterwards."""
        self._followed = None

    def follow(self, hunk: Hunk, is_at_heading: bool, height: int) -> None:
        """Puts the cursor on the hunk's file, or on the first declaration that has it, or on its group."""
        if self._followed == (hunk, is_at_heading, height):
            return
        self._followed, group = (hunk, is_at_heading, height), self._index.group_of(hunk)
        self.has_followed = True
        if (unfolded := group if height < self._whole_height else None) is not self._unfolded:
            self._unfolded = unfolded
            self.refresh()
        section = self._home_of(hunk)
        best = 0
        for at, target in enumerate(map(target_of, self.view.rows(section))):
            is_holder = isinstance(target, TreeRow) and not is_at_heading and any(each is hunk for each in target.hunks)
            if is_holder or target is group or target is self._index.files[hunk.path]:
                best = at
            if is_holder:
                break
        self.view.cursor = RowPosition(section, best)
        self.view.reveal()

    def _sections(self) -> list[Section]:
        index = self._index
        above = _first_notices(index.plan.notices)
        if index.findings:
            above.append(
                Paragraph(count(len(index.findings), "annotation"), PLAIN, "◆ ", ANNOTATION, target="annotations")
            )
        if index.withdrawn:
            above.append(Paragraph("Withdrawn from what you saw", PLAIN, "! ", WARNING, target="withdrawn"))
        self._homes = self._folders() if self._lists_files else self._groups()
        sections = [Section(rows=[*above, BLANK])] if above else []
        sections += self._homes.values()
        if comments := [thread[0] for thread in index.threads if thread[0].state != "resolved"]:
            summaries = (comment_summary(each, "┃ ") for each in comments)
            sections.append(Section(rows=[BLANK, Paragraph("Comments", BOLD), *summaries]))
        return sections or [Section(rows=[BLANK])]

    def _groups(self) -> dict[str, Section]:
        sections: dict[str, Section] = {}
        for title, effort, rows in self._tiers:
            above = [BLANK] if sections else []
            for at, row in enumerate(rows):
                heading = [] if at else [*above, Paragraph(title, bold(TIER_STYLES[effort]))]
                has_tree = row.group is self._unfolded if self._unfolded else effort == "close"
                sections[row.group.id] = Section(make=partial(self._group, heading, row.group, has_tree))
        return sections

    def _group(self, heading: list[Paragraph], group: Group, has_tree: bool, _: bool) -> list[ScreenRow]:
        column = len(self._index.plan.groups[-1].id) + 1
        row = self._row(group, group.label, group.id.ljust(column), TIER_STYLES[group.effort])
        rows: list[ScreenRow] = [*heading, row._replace(most=2)]
        if has_tree:
            rows += (self._row(each, each.words, f" {each.branch[-DEEPEST:]}", DIM) for each in self._tree(group))
        return rows

    def _tree(self, group: Group) -> list[TreeRow]:
        if group.id not in self._trees:
            self._trees[group.id] = outline.tree(group, self._index)
        return self._trees[group.id]

    def _folders(self) -> dict[str, Section]:
        folders = defaultdict(list)
        for file in self._index.plan.files:
            folders[posixpath.dirname(file.path)].append(file)
        return {folder: Section(make=partial(self._folder, folder, files)) for folder, files in folders.items()}

    def _folder(self, folder: str, files: list[File], _: bool) -> list[ScreenRow]:
        rows = (
            self._row(file, posixpath.basename(file.path), f"{_STATUS_SIGNS.get(file.status, '~')} ", DIM)
            for file in files
        )
        return [BlockTitle(folder or ".", None, "", is_listed=True), *rows]

    def _row(self, subject: Group | File | TreeRow, text: str, lead: str, lead_style: Style) -> Paragraph:
        """With the lines that are left to read of it."""
        hunks = hunks_of(subject, self._index)
        left = self._index.progress_in(hunks)
        if hunks and left.is_done:
            return Paragraph(text, DIM, lead, DIM, "✓", GREEN, most=1, target=subject)
        lines = min(left.lines, subject.lines) if isinstance(subject, TreeRow) else left.lines  # It may share a hunk.
        tail = f"{lines:,}" if lines else ""
        return Paragraph(
            text, PLAIN, lead, lead_style, "skip" if hunks and not left.hunks else tail, DIM, most=1, target=subject
        )


def _first_notices(notices: Sequence[Notice]) -> list[ScreenRow]:
    rows: list[ScreenRow] = []
    for notice in notices if len(notices) <= MOST_NOTICES else notices[: MOST_NOTICES - 1]:
        text = f"{overview.place(posixpath.basename(notice.path), notice.line)} {notice.message}"
        rows.append(Paragraph(text, PLAIN, "! ", WARNING, most=3, target=Place(notice.path, notice.line)))
    if more := len(notices) - len(rows):
        rows.append(Paragraph(f"{more:,} more notices", PLAIN, "! ", WARNING, target="notices"))
    return rows
