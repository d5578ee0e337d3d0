"""All that the reviewer knows at one moment. Actions change it, and `frame.py` draws it."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Literal, NamedTuple, Protocol, TypeVar

from differential.config.keys import Keys
from differential.errors import DifferentialError
from differential.model.kinds import Side
from differential.model.review import Comment
from differential.review.comments import Draft, Place
from differential.review.last import Review
from differential.review.live import LiveReview
from differential.tui import panels
from differential.tui.document import DiffDocument, TextSearch, load_bookmarks, save_bookmarks
from differential.tui.jobs import Jobs
from differential.tui.paint import BLANK, Painter, Paragraph, ScreenRow
from differential.tui.panels import Panel, key_name
from differential.tui.sections import BlockSection, ExcerptSection, FoldSection, RowMaker, Section
from differential.tui.sidebar import Sidebar
from differential.tui.viewport import RowPosition, Viewport
from differential.views import overview
from differential.views.drawer import LIGHT, MONOCHROME, Theme
from differential.views.index import Index
from differential.views.rows import NoteLine
from differential.views.styled import BOLD, DIM, GREEN, MAGENTA, PLAIN, WARNING, Style, bold

Answer = TypeVar("Answer")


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

    live: LiveReview
    keys: Keys
    look: Look
    desktop: Desktop


class Status(NamedTuple):
    text: str
    style: Style


class Spot(NamedTuple):
    """Where the reader was, to come back to."""

    panel: Panel | None
    cursor: RowPosition  # In the diff. A panel keeps its own.
    y: int | None


class Confirmation(NamedTuple):
    text: str
    if_yes: Callable[[], None]


class Reviewer:
    def __init__(self, setup: ReviewerSetup, host: Host) -> None:
        self.setup, self.host, self.look = setup, host, setup.look
        self.saving, self.colouring, self.asking = (Jobs(host.wake) for _ in range(3))
        self.saved = load_bookmarks(setup.live.session.repository)
        self.side: Side = "head"  # Side by side, the half that the cursor is in.
        self.message: Status | None = None
        self.question: Confirmation | None = None
        self.query: str | None = None  # While a search is being typed.
        self.searches_repository = False  # Rather than the screen.
        self.word = ""  # What was last clicked or searched for. A look-up asks about it before the line's other names.
        self.draft: Draft | None = None
        self.draft_height = 0
        self.keeping: Future[None] | None = None  # The latest write of the draft.
        self.is_reloading = self.has_room_for_sidebar = False
        self._failure: DifferentialError | None = None
        self.load()

    def load(self) -> None:
        self.session = self.setup.live.session
        self._state = self.review.state  # As it is drawn.
        self.index = Index(self.review.plan, self._state)
        self.repaint()
        self.maker = RowMaker(self.index, self.session, self.colouring, self._ending)
        self.undo_steps: list[Callable[[], None]] = []
        self.unsaved_marks = 0
        self.search: TextSearch | None = None
        self.has_started = False  # Where to start is settled once the size of the screen is known.
        self.lay_out()

    def lay_out(self) -> None:
        self.document = DiffDocument(self.index, self.maker, self._height_of, self.saved.in_file_order)
        self.sidebar = Sidebar(self.index, self.view_of, self.saved.lists_files)
        self.focus: Literal["diff", "sidebar"] = "diff"
        self.panel: Panel | None = None
        self.jumps: list[Spot] = []

    @property
    def review(self) -> Review:
        return self.session.review

    @property
    def view(self) -> Viewport:
        """The one that the keys move in."""
        if self.focus == "sidebar":
            return self.sidebar.view
        return self.panel.view if self.panel else self.document.view

    @property
    def is_in_diff(self) -> bool:
        return self.view is self.document.view

    @property
    def is_at_start(self) -> bool:
        """On the overview that a review opens with. Any other panel was jumped to."""
        return self.panel is not None and not self.jumps

    @property
    def is_at_comment_in_place(self) -> bool:
        """Rather than in a list of comments, or in a summary."""
        in_place = isinstance(self.view.cursor.section, BlockSection | FoldSection | ExcerptSection)
        return in_place and isinstance(row := self.view.row(), NoteLine) and row.comment is not None

    def view_of(self, sections: list[Section]) -> Viewport:
        return Viewport(sections, self.maker.rows, self._height_of)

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
        self.take_state()

    def ask(self, waiting: str, work: Callable[[], Answer], show: Callable[[Answer], None]) -> None:
        """Keys go on working meanwhile. If the reader has gone on by then, the answer is dropped."""
        cursor, status = self.view.cursor, Status(waiting, PLAIN)

        def take(done: Future[Answer]) -> None:
            if self.message is status:
                self.message = None
            if self.view.cursor == cursor and not self.draft:
                show(done.result())

        self.message = status
        self.asking.ask(work, take)

    def remember(self) -> None:
        """Before a jump."""
        self.jumps.append(Spot(self.panel, self.document.view.cursor, self.document.view.y()))
        self.focus, self.document.view.anchor = "diff", None

    def open_panel(self, name: str, title: str, sections: list[Section]) -> Panel:
        self.remember()
        self.panel, self.search = Panel(name, title, self.view_of(sections)), None
        self.panel.view.width = self.document.view.width
        return self.panel

    def close_panel(self) -> None:
        """And those that led to it."""
        while self.panel and self.jumps and self.jumps[-1].panel:
            self.jumps.pop()
        self.panel = None

    def remake_panel(self) -> None:
        if panel := self.panel:
            with panel.view.holding_still():
                for section in panel.view.sections:
                    if isinstance(section, ExcerptSection):
                        section.forget_rows()
            if panel.remake:
                panel.view.refill(panel.remake(panel.made_for))

    def take_marks(self, seen: frozenset[str], *, are_own: bool = True) -> None:
        if changed := seen ^ self.index.seen:
            self.index.take_marks(seen)
            self.document.take_marks(changed, are_own)
            self.sidebar.take_marks(changed)

    def take_state(self) -> None:
        """Draws what the session has learnt, here or from elsewhere. Rows wait for a selection to end."""
        before, state, index = self._state, self.review.state, self.index
        index.stale = state.stale
        if state is before or self.unsaved_marks or (self.view.anchor and not self.draft):
            return
        self._state = state
        is_marked_elsewhere = state.seen != index.seen
        self.take_marks(state.seen, are_own=False)
        if state.withdrawn != before.withdrawn:
            self.document.take_withdrawn(
                {each.path for each in before.withdrawn}, {each.path for each in state.withdrawn}
            )
        changed_comments = set(state.comments) ^ set(before.comments)
        touched = {each.path for each in changed_comments} | {each.path for each in state.dismissed ^ before.dismissed}
        if touched:
            index.take_comments(state.comments)
            index.take_dismissed(state.dismissed)
            self.sidebar.refresh()
        self.document.take_notes(touched)
        if touched or is_marked_elsewhere or state.stale != before.stale:
            self.remake_panel()
        known = {each.key for each in before.comments}
        if arrived := [each for each in state.comments if each.author and each.key not in known]:
            self.say(f"{_about_arrivals(arrived)} {self.key('comments')} lists the comments.", MAGENTA)

    @property
    def withdrawn_left(self) -> int:
        return sum(len(section.changes) for section in self.document.withdrawn if not section.is_seen)

    def save_place(self) -> None:
        saved = self.saved.with_bookmark(self.review.key, self.document.bookmark(self.side))
        if saved != load_bookmarks(self.session.repository):
            save_bookmarks(self.session.repository, saved)
        self.saved = saved

    def close(self) -> DifferentialError | None:
        """Waits for the last marks, and gives the error if one was not saved."""
        self._failure = None
        self.saving.finish()
        if self.draft and self.draft.is_kept:  # A closing terminal can kill the git that its last write ran.
            with suppress(DifferentialError):
                self.session.keep(self.draft)
        self.save_place()
        self.setup.live.close()
        self.index.stale = self.session.check_stale()  # The last words must hold for the files as they are now.
        for jobs in (self.saving, self.colouring, self.asking):
            jobs.close()
        return self._failure

    def summary(self) -> list[str]:
        return self.session.summary(self.index, self.withdrawn_left)

    def _height_of(self, row: ScreenRow, width: int) -> int:
        return len(self.painter.lines(row, width))

    def _ending(self) -> list[ScreenRow]:
        index = self.index
        if not (index.plan.hunks or index.comments or index.withdrawn):
            return [Paragraph("No changes.", BOLD), Paragraph(": ".join(overview.suggestion(index.plan)))]
        left, *rest = self.summary()
        rows: list[ScreenRow]
        if index.stale:
            rows = [Paragraph(f"{left} {self.key('reload')} reloads.", WARNING, "!  ", WARNING)]
        elif index.progress.hunks or self.withdrawn_left:
            rows = [Paragraph(f"{left} Press {self.key('next_unread')} for the next.", DIM, "   ")]
        elif index.altered - index.seen:
            rows = [Paragraph(overview.about_altered(index).worded(), WARNING, "!  ", WARNING)]
        else:
            rows = [Paragraph(left, bold(GREEN), "✓  ", GREEN)]
        rows += (Paragraph(words, lead="   ") for words in rest)
        if comments := panels.comment_list(index, with_resolved=False):
            rows += [BLANK, *comments]
        return [BLANK, *rows]


def _about_arrivals(comments: list[Comment]) -> str:
    authors = overview.some(list(dict.fromkeys(each.author or "" for each in comments)))
    if all(each.reply_to for each in comments):
        return f"{authors} replied to {overview.some(list(dict.fromkeys(each.reply_to or '' for each in comments)))}."
    return f"{authors} wrote {overview.some([each.id for each in comments])}."
