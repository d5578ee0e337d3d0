"""All that the reviewer knows at one moment. Actions change it, and `frame.py` draws it."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Literal, NamedTuple, Protocol

from differential.config.keys import Keys
from differential.errors import DifferentialError
from differential.events import Events
from differential.git.repository import Repository
from differential.model.kinds import Side
from differential.model.plan import Hunk
from differential.review.comments import Draft, Place
from differential.review.files import Files
from differential.review.last import Review
from differential.review.session import Session
from differential.text import count
from differential.tui import panels
from differential.tui.document import DiffDocument, TextSearch, load_bookmarks, save_bookmarks
from differential.tui.jobs import Jobs
from differential.tui.paint import BLANK, Painter, Paragraph, ScreenRow
from differential.tui.panels import Panel, key_name, sidebar_rows
from differential.tui.sections import BlockSection, FoldSection, RowMaker, Section
from differential.tui.viewport import RowPosition, Viewport
from differential.views import overview
from differential.views.drawer import LIGHT, MONOCHROME, Theme
from differential.views.index import Index
from differential.views.rows import NoteLine
from differential.views.styled import BOLD, DIM, GREEN, PLAIN, WARNING, Style, bold


class Desktop(Protocol):
    """The user's other programs."""

    def copy(self, text: str) -> bool:
        """False if no program could take it."""

    def edit_file(self, review: Review, place: Place, text: bytes) -> str:
        """`text` is that side of the file, as planned. Returns anything that the user should be told."""

    def edit_text(self, text: str, keep: Callable[[str], None]) -> str:
        """If the editor fails or the terminal closes, `keep` gets what was written."""


class Host(Protocol):
    """What only the running application can do."""

    def wake(self) -> None:
        """From any thread: collect the jobs, and draw."""

    def copy(self, text: str) -> bool: ...

    def edit_file(self, place: Place, text: bytes) -> str: ...

    def leave(self) -> None: ...

    def pause(self) -> None: ...


class Look(NamedTuple):
    dark: Theme
    is_light: bool = False
    has_colour: bool = True
    ascii_only: bool = False

    @property
    def theme(self) -> Theme:
        if not self.has_colour:
            return MONOCHROME
        return LIGHT if self.is_light else self.dark

    @property
    def band(self) -> Style:
        """Of the top and the bottom line."""
        if not self.has_colour:
            return PLAIN
        return Style(234, 254) if self.is_light else Style(254, 236)


class ReviewerSetup(NamedTuple):
    """What stays the same through reloads."""

    repository: Repository
    plan_again: Callable[[Events], Review]
    keys: Keys
    look: Look
    desktop: Desktop


class Status(NamedTuple):
    text: str
    style: Style


class UndoStep(NamedTuple):
    hunks: list[Hunk]
    is_mark: bool  # They gained a mark, rather than lost one.
    section: Section  # Where the cursor was.
    withdrawn_from: str | None = None


class Confirmation(NamedTuple):
    text: str
    if_yes: Callable[[], None]


class Reviewer:
    def __init__(self, review: Review, setup: ReviewerSetup, host: Host) -> None:
        self.setup, self.host, self.look = setup, host, setup.look
        self.saving, self.colouring, self.asking = (Jobs(host.wake) for _ in range(3))
        self.saved = load_bookmarks(setup.repository)
        self.side: Side = "head"  # Side by side, the half that the cursor is in.
        self.message: Status | None = None
        self.question: Confirmation | None = None
        self.query: str | None = None  # While a search is being typed.
        self.draft: Draft | None = None
        self.draft_height = 0
        self.keeping: Future[None] | None = None  # The latest write of the draft.
        self.is_reloading = False
        self._failure: DifferentialError | None = None
        self.load(review)

    def load(self, review: Review) -> None:
        self.session, self.index = Session(self.setup.repository, review), Index(review.plan, review.state)
        self.files = Files(self.setup.repository, review)
        self.repaint()
        self.maker = RowMaker(self.index, review.texts, self.colouring, self._ending)
        self.document = DiffDocument(self.index, self.maker, self._height_of)
        self.undo_steps: list[UndoStep] = []
        self.unsaved_marks = 0
        self.sidebar = self.view_of(Section(rows=sidebar_rows(self.index)))
        self.sidebar.stops_at = lambda row: isinstance(row, Paragraph) and row.target is not None
        self.is_stale = False
        self.focus: Literal["diff", "sidebar"] = "diff"
        self.panel: Panel | None = None
        self.search: TextSearch | None = None
        self.jumps: list[RowPosition] = []
        self.has_started = False  # Where to start is settled once the size of the screen is known.

    @property
    def review(self) -> Review:
        return self.session.review

    @property
    def view(self) -> Viewport:
        """The one that the keys move in."""
        if self.focus == "sidebar":
            return self.sidebar
        return self.panel.view if self.panel else self.document.view

    @property
    def is_in_diff(self) -> bool:
        return self.view is self.document.view

    @property
    def is_at_comment_in_place(self) -> bool:
        """Rather than in a list of comments, or in a summary."""
        is_peek = self.panel is not None and self.panel.place is not None
        in_place = is_peek or isinstance(self.view.cursor.section, BlockSection | FoldSection)
        return in_place and isinstance(row := self.view.row(), NoteLine) and row.comment is not None

    def view_of(self, section: Section) -> Viewport:
        return Viewport([section], self.maker.rows, self._height_of)

    def key(self, action: str) -> str:
        """For a hint."""
        return next(map(key_name, self.setup.keys[action]), "")

    def say(self, text: str, style: Style = PLAIN) -> None:
        self.message = Status(text, style)

    def report(self, error: DifferentialError) -> None:
        self._failure = error
        self.say(f"{error.message} {error.hint}", WARNING)

    def repaint(self) -> None:
        self.painter = Painter(self.look.theme, self.look.ascii_only)

    def collect(self) -> None:
        for jobs in (self.saving, self.colouring, self.asking):
            try:
                jobs.collect()
            except DifferentialError as error:
                self.report(error)

    def open_panel(self, name: str, title: str, make: Callable[[int], Section], place: Place | None = None) -> Panel:
        self.focus = "diff"
        view = self.view_of(make(self.document.view.width))
        view.width = self.document.view.width
        self.panel = Panel(name, title, view, make, place)
        return self.panel

    def remake_panel(self) -> None:
        if self.panel:
            _refill(self.panel.view, self.panel.remake(self.panel.view.width))

    def take_marks(self, seen: frozenset[str]) -> None:
        if changed := seen ^ self.index.seen:
            self.index.take_marks(seen)
            self.document.take_marks(changed)
            _refill(self.sidebar, Section(rows=sidebar_rows(self.index)))

    def take_comments(self) -> None:
        before, after = self.index.comments, self.review.state.comments
        self.index.take_comments(after)
        self.document.take_comments(
            {each.path for each in (*before, *after) if each not in before or each not in after}
        )
        self.remake_panel()
        _refill(self.sidebar, Section(rows=sidebar_rows(self.index)))

    def check_files(self) -> None:
        """Whether the change has moved on. The diff holds still until the user reloads."""

        def take(done: Future[tuple[str, ...]]) -> None:
            self.is_stale = bool(done.result())

        if not self.asking.is_busy:
            self.asking.start(self.session.check_stale, take)

    @property
    def withdrawn_left(self) -> int:
        return sum(len(section.changes) for section in self.document.withdrawn if not section.is_seen)

    def save_place(self) -> None:
        saved = self.saved.with_bookmark(self.review.key, self.document.bookmark(self.side))
        if saved != load_bookmarks(self.setup.repository):
            save_bookmarks(self.setup.repository, saved)
        self.saved = saved

    def close(self) -> DifferentialError | None:
        """Waits for the last marks, and gives the error if one was not saved."""
        self._failure = None
        self.saving.finish()
        self.save_place()
        self.session.leave()
        for jobs in (self.saving, self.colouring, self.asking):
            jobs.close()
        return self._failure

    def summary(self) -> list[str]:
        """What is left to read, and to send."""
        left = overview.what_is_left(self.index)
        if self.withdrawn_left:
            to_see = f"Left to see: {count(self.withdrawn_left, 'withdrawn change')}."
            left = f"{left} {to_see}" if self.index.progress.hunks else to_see
        if unsent := self.session.unposted():
            ways = "Post with `differential submit`, or print with `differential comments`."
            return [left, f"You have {count(len(unsent), 'open comment')}. {ways}"]
        return [left]

    def _height_of(self, row: ScreenRow, width: int) -> int:
        return len(self.painter.lines(row, width))

    def _ending(self) -> list[ScreenRow]:
        index = self.index
        if not (index.plan.hunks or index.comments or index.withdrawn):
            return [Paragraph("No changes.", BOLD), Paragraph(": ".join(overview.suggestion(index.plan)))]
        left, *rest = self.summary()
        rows: list[ScreenRow]
        if self.index.progress.hunks or self.withdrawn_left:
            rows = [Paragraph(f"{left} Press {self.key('next_unread')} for the next.", DIM, "   ")]
        elif index.altered - index.seen:
            rows = [Paragraph(overview.about_altered(index).worded(), WARNING, "!  ", WARNING)]
        else:
            rows = [Paragraph(left, bold(GREEN), "✓  ", GREEN)]
        rows += (Paragraph(words, lead="   ") for words in rest)
        if comments := panels.comment_list(index, with_resolved=False):
            rows += [BLANK, *comments]
        return [BLANK, *rows]


def _refill(view: Viewport, section: Section) -> None:
    """A view of one section gets the rows of another."""
    with view.holding_still():
        view.sections[0].rows, view.sections[0].make = section.rows, section.make
