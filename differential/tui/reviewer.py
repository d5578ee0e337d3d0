"""All that the reviewer knows at one moment. Actions change it, and `frame.py` draws it."""

from collections.abc import Callable, Set
from concurrent.futures import Future
from typing import Literal, NamedTuple, Protocol

from differential.config.keys import Keys
from differential.errors import DifferentialError
from differential.events import Events
from differential.git.repository import Repository
from differential.model.comment import Side
from differential.review.comments import Place
from differential.review.comments.drafts import Draft
from differential.review.files import Files
from differential.review.last import Review
from differential.review.session import Session
from differential.text import count
from differential.tui import bookmark, panels
from differential.tui.document import Document
from differential.tui.entries import BlockEntry, Entry, FoldEntry
from differential.tui.jobs import Jobs
from differential.tui.maker import RowMaker
from differential.tui.marking import Marks
from differential.tui.paint import MONOCHROME, Painter
from differential.tui.panels import Panel, key_name
from differential.tui.rows import BLANK, Row, Words
from differential.tui.search import Search
from differential.tui.sidebar import sidebar_rows
from differential.tui.view import Position, View
from differential.views import overview
from differential.views.index import Index
from differential.views.rows import Note
from differential.views.styled import BOLD, DIM, GREEN, WARNING
from differential.views.terminal import LIGHT, Theme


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
        return MONOCHROME if not self.has_colour else LIGHT if self.is_light else self.dark

    @property
    def band(self) -> str:
        """The style of the top and the bottom line."""
        return "" if not self.has_colour else f"{self.theme.plain};48;5;{254 if self.is_light else 236}"


class Setting(NamedTuple):
    """What stays the same through reloads."""

    repository: Repository
    plan_again: Callable[[Events], Review]
    keys: Keys
    look: Look
    desktop: Desktop


class Message(NamedTuple):
    text: str
    style: str = ""


class Question(NamedTuple):
    text: str
    if_yes: Callable[[], None]


class Reviewer:
    def __init__(self, review: Review, setting: Setting, host: Host) -> None:
        self.setting, self.host, self.look = setting, host, setting.look
        self.saving, self.colouring, self.asking = (Jobs(host.wake) for _ in range(3))
        self.saved = bookmark.load(setting.repository)
        self.side: Side = "head"  # Side by side, the half that the cursor is in.
        self.message: Message | None = None
        self.question: Question | None = None
        self.query: str | None = None  # While a search is being typed.
        self.draft: Draft | None = None
        self.draft_height = 0
        self.keeping: Future[None] | None = None  # The latest write of the draft.
        self.is_reloading = False
        self._failure: DifferentialError | None = None
        self.load(review)

    def load(self, review: Review) -> None:
        self.session, self.index = Session(self.setting.repository, review), Index(review.plan, review.state)
        self.files = Files(self.setting.repository, review)
        self.repaint()
        self.maker = RowMaker(self.index, review.texts, self.colouring, self._ending)
        self.document = Document(self.index, self.maker, self._height_of)
        self.marks = Marks(self.session, self.index, self.saving, self._take_marks, self.report)
        self.sidebar = self.view_of(Entry(rows=sidebar_rows(self.index, self.maker.progress)))
        self.sidebar.stops_at = lambda row: isinstance(row, Words) and row.target is not None
        self.is_stale = False
        self.focus: Literal["diff", "sidebar"] = "diff"
        self.panel: Panel | None = None
        self.search: Search | None = None
        self.jumps: list[Position] = []
        self.has_started = False  # Where to start is settled once the size of the screen is known.

    @property
    def review(self) -> Review:
        return self.session.review

    @property
    def view(self) -> View:
        """The one that the keys move in."""
        return self.sidebar if self.focus == "sidebar" else self.panel.view if self.panel else self.document.view

    @property
    def is_in_diff(self) -> bool:
        return self.view is self.document.view

    @property
    def is_at_comment_in_place(self) -> bool:
        """Rather than in a list of comments, or in a summary."""
        is_peek = self.panel is not None and self.panel.place is not None
        in_place = is_peek or isinstance(self.view.cursor.entry, BlockEntry | FoldEntry)
        return in_place and isinstance(row := self.view.row(), Note) and row.comment is not None

    def view_of(self, entry: Entry) -> View:
        return View([entry], self.maker.rows, self._height_of)

    def key(self, action: str) -> str:
        """For a hint."""
        return next(map(key_name, self.setting.keys[action]), "")

    def say(self, text: str, style: str = "") -> None:
        self.message = Message(text, style)

    def report(self, error: DifferentialError) -> None:
        self._failure = error
        self.say(f"{error.message} {error.hint}", WARNING)

    def repaint(self) -> None:
        self.painter = Painter(self.index, self.look.theme, self.look.ascii_only)

    def collect(self) -> None:
        for jobs in (self.saving, self.colouring, self.asking):
            try:
                jobs.collect()
            except DifferentialError as error:
                self.report(error)

    def open_panel(self, name: str, title: str, make: Callable[[int], Entry], place: Place | None = None) -> Panel:
        self.focus = "diff"
        view = self.view_of(make(self.document.view.width))
        view.width = self.document.view.width
        self.panel = Panel(name, title, view, make, place)
        return self.panel

    def remake_panel(self) -> None:
        if self.panel:
            _refill(self.panel.view, self.panel.remake(self.panel.view.width))

    def take_comments(self) -> None:
        review = self.review
        before, after = self.index.comments, review.state.comments
        self.index.comments = after
        self.index.comments_at = Index(review.plan, review.state).comments_at
        self.document.take_comments(
            {each.path for each in (*before, *after) if each not in before or each not in after}
        )
        self.remake_panel()
        _refill(self.sidebar, Entry(rows=sidebar_rows(self.index, self.maker.progress)))

    def check_files(self) -> None:
        """Whether the change has moved on. The diff holds still until the user reloads."""

        def take(done: Future[list[str]]) -> None:
            self.is_stale = bool(done.result())

        if not self.asking.is_busy:
            self.asking.start(self.session.changed_files, take)

    @property
    def withdrawn_left(self) -> int:
        return sum(len(entry.changes) for entry in self.document.withdrawn if not entry.is_seen)

    def save_place(self) -> None:
        saved = self.saved.with_bookmark(self.review.key, self.document.bookmark(self.side))
        if saved != bookmark.load(self.setting.repository):
            bookmark.save(self.setting.repository, saved)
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
        own = [each for each in self.index.comments if each.state != "resolved" and not (each.posted or each.author)]
        ways = "Post with `differential submit`, or print with `differential comments`."
        left = overview.what_is_left(self.index)
        if withdrawn := self.withdrawn_left:
            left = (
                f"{left * bool(self.maker.progress.whole.hunks)} Left to see: {count(withdrawn, 'withdrawn change')}."
            )
        return [left.strip(), *[f"You have {count(len(own), 'open comment')}. {ways}"] * bool(own)]

    def _height_of(self, row: Row, width: int) -> int:
        return len(self.painter.lines(row, width))

    def _take_marks(self, changed: Set[str]) -> None:
        self.document.take_marks(changed)
        _refill(self.sidebar, Entry(rows=sidebar_rows(self.index, self.maker.progress)))

    def _ending(self) -> list[Row]:
        index = self.index
        if not (index.plan.hunks or index.comments or index.withdrawn):
            return [Words("No changes.", BOLD), Words(": ".join(overview.suggestion(index.plan)))]
        left, *rest = self.summary()
        if self.maker.progress.whole.hunks or self.withdrawn_left:
            rows = [Words(f"{left} Press {self.key('next_unread')} for the next.", DIM, "   ")]
        elif index.altered - index.seen:
            rows = [Words(overview.about_altered(index).worded(), WARNING, "!  ", WARNING)]
        else:
            rows = [Words(left, f"{BOLD};{GREEN}", "✓  ", GREEN)]
        rows += (Words(words, lead="   ") for words in rest)
        comments = panels.comment_list(index, with_resolved=False)
        return [BLANK, *rows, *[BLANK] * bool(comments), *comments]


def _refill(view: View, entry: Entry) -> None:
    """A view of one entry gets the rows of another."""
    with view.holding_still():
        view.entries[0].rows, view.entries[0].make = entry.rows, entry.make
