"""The Textual application: it passes keys and clicks to the reviewer, and puts its frames on the screen."""

import re
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import TypeVar

from rich.segment import Segment
from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import TextArea

from differential.errors import DifferentialError
from differential.review.comments import Draft, Place
from differential.text import printable
from differential.tui import actions, navigation, reviewing
from differential.tui.frame import Frame, draw
from differential.tui.paint import fitted
from differential.tui.reviewer import Reviewer, ReviewerSetup
from differential.views.styled import WARNING

Result = TypeVar("Result")

SMALLEST = (30, 8)  # Columns and lines. On less, the screen is drawn at this size and cut.
SMALLEST_BOX = 3  # Lines.
DOUBLE_CLICK_SECONDS = 0.4
BOOKMARK_SECONDS = 2  # So that even a review that is killed reopens near its place.

_ACTIONS = {key: each.action for each in Binding.make_bindings(TextArea.BINDINGS) for key in each.key.split(",")}
_TYPED = {"space": " ", "enter": "\n", "shift+enter": "\n", "ctrl+j": "\n", "tab": "\t"}
# The text gets saved, so `##[`, which only a CI log obeys, and the joiners of emoji and Persian stay as typed.
_DOUBTFUL = re.compile("[^#\u200c\u200d]+")
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\].*?(\x07|\x1b\\)|\(B)?")  # Colours, links, or the bare character.
_feed = XTermParser.feed


def _feed_whole_pastes(parser: XTermParser, data: str) -> Iterable[Message]:
    """Textual takes what follows an escape code in a paste for keys, and sends them first. So it is given none."""
    if not data:
        return _feed(parser, data)
    rest, ready = vars(parser).pop("unended_paste", "") + data, ""
    while rest:
        typed, start, rest = rest.partition(_PASTE_START)
        pasted, end, rest = rest.partition(_PASTE_END)
        ready += typed
        if end:
            ready += start + _ESCAPE.sub("", pasted) + end
        else:
            vars(parser)["unended_paste"] = start + pasted
    return _feed(parser, ready) if ready else ()


XTermParser.feed = _feed_whole_pastes  # type: ignore[method-assign, assignment]  # Its drivers take no other parser.


class Composer(TextArea):
    """It is handed its keys one at a time. Through its own queue, a quick save could overtake the last letters."""

    DEFAULT_CSS = """
    Composer, Composer:focus {
        display: none;
        dock: bottom;
        layer: above;
        border: none;
        padding: 0 1 0 3;
        scrollbar-size-vertical: 0;
    }
    Composer .text-area--cursor, Composer:dark .text-area--cursor, Composer:light .text-area--cursor {
        color: ansi_default;
        background: ansi_default;
        text-style: reverse;
    }
    """

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = self.match_cursor_bracket = False

    def start_with(self, text: str) -> None:
        self.load_text("")
        self.put(text)

    def put(self, text: str) -> None:
        """What is pasted or quoted may hold escape codes, and the box would pass them to the terminal."""
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self.replace("\n".join(map(_safe, lines)), *self.selection, maintain_selection_offset=False)

    def add_fence(self, fence: str) -> None:
        """At the end, with the cursor after the last line inside it."""
        self.move_cursor(self.document.end)
        self.put(f"\n{fence}" if self.document.get_line(self.document.line_count - 1) else fence)
        row = self.document.line_count - 2
        self.move_cursor((row, len(self.document.get_line(row))))

    async def take(self, key: str) -> None:
        if len(key) == 1 or key in _TYPED:
            self.put(_TYPED.get(key, key))
        elif key in _ACTIONS:
            await self.run_action(_ACTIONS[key])


def _safe(line: str) -> str:
    return _DOUBTFUL.sub(lambda found: printable(found[0]), line)


class Wake(Message):
    """A job has ended, or the review has changed."""


class Canvas(Widget):
    """The whole screen but the composer. With one widget, opening a panel costs no layout."""

    DEFAULT_CSS = "Canvas { width: 1fr; height: 1fr; }"
    frame = Frame([], [], 1)

    def show(self, frame: Frame) -> None:
        before, self.frame = self.frame.lines, frame
        if changed := [y for y, cells in enumerate(frame.lines) if y >= len(before) or cells != before[y]]:
            self.refresh(*(Region(0, y, self.app.size.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Past Textual's styles, which would only copy each line several times."""
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        cells, width = self.frame.lines[y] if y < len(self.frame.lines) else [], self.size.width
        return Strip(fitted(list(Segment.remove_color(cells)) if self.app.no_color else cells, width), width)


class ReviewApp(App[None], inherit_bindings=False):
    CSS = "Screen { layers: below above; overflow: hidden; }"
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(self, setup: ReviewerSetup, warnings: str = "") -> None:
        super().__init__()
        self.theme = "ansi-light" if setup.look.is_light else "ansi-dark"  # The terminal's own colours.
        self.canvas, self.composer = Canvas(), Composer()
        self.reviewer = Reviewer(setup, self)
        if not (self.reviewer.index.seen or self.reviewer.review.key in self.reviewer.saved.bookmarks):
            navigation.show_overview(self.reviewer)
            self.reviewer.jumps.clear()
        if warnings:
            self.reviewer.say(warnings, WARNING)
        reviewing.offer_unfinished(self.reviewer)
        self._draft: Draft | None = None  # The one that is in the composer.
        self._bookmarking: Timer | None = None
        self._is_drawn = self._is_woken = False
        self._last_press = -1, -1, 0.0  # Where the mouse was pressed, and when.

    def compose(self) -> ComposeResult:
        yield from (self.canvas, self.composer)

    def on_mount(self) -> None:
        self._is_drawn = True
        self.reviewer.setup.live.watch(self.wake)
        self._draw()

    def on_resize(self) -> None:
        self.call_later(self._draw)

    def on_wake(self) -> None:
        self._is_woken = False
        self.reviewer.collect()
        self._draw()

    async def on_event(self, event: events.Event) -> None:
        """Input is handled here, in order, so a key that is typed ahead never reaches the wrong mode."""
        reviewer = self.reviewer
        if isinstance(event, events.Key):
            with self._acting():
                key = event.character if event.is_printable and event.character != " " else None
                await self._press(event.key if "alt+" in event.key else key or event.key)
        elif isinstance(event, events.Paste):
            with self._acting():
                if reviewer.draft:
                    self.composer.put(event.text)
                elif reviewer.query is not None:
                    reviewer.query += event.text.strip().partition("\n")[0]
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            with self._acting():
                direction = 1 if isinstance(event, events.MouseScrollDown) else -1
                actions.turn_wheel(self.canvas.frame, *event.screen_offset, direction)
        elif isinstance(event, events.MouseEvent) and not reviewer.draft and not event.is_forwarded:
            self._point(event)
        else:
            await super().on_event(event)

    async def _press(self, key: str) -> None:
        reviewer, composer = self.reviewer, self.composer
        if not reviewer.draft or reviewer.question:
            return actions.press(reviewer, key)
        match actions.action_for(reviewer, key, ["draft"]):
            case "save":
                reviewing.save_draft(reviewer, reviewer.draft)
            case "suggest":
                composer.add_fence(reviewer.session.suggestion_for(reviewer.draft))
            case "all_sites":
                reviewing.toggle_all_sites(reviewer, reviewer.draft)
            case "write_in_editor":
                keep = partial(self._take_text, reviewer.draft)
                composer.start_with(self._outside(lambda: reviewer.setup.desktop.edit_text(composer.text, keep)))
            case _ if key in ("escape", "ctrl+c") or (len(key) > 1 and key in reviewer.setup.keys["close"]):
                reviewing.cancel_draft(reviewer, reviewer.draft)
            case _:
                await composer.take(key)
        return None

    def _take_text(self, draft: Draft, text: str) -> None:
        self.composer.start_with(text)
        reviewing.take_text(self.reviewer, draft, text)

    def _point(self, event: events.MouseEvent) -> None:
        reviewer, frame, (x, y) = self.reviewer, self.canvas.frame, event.screen_offset
        if event.button == 1 and isinstance(event, events.MouseDown):
            with self._acting():
                reviewer.question = reviewer.query = None
                is_second = self._last_press[:2] == (x, y) and event.time - self._last_press[2] < DOUBLE_CLICK_SECONDS
                self._last_press = x, y, event.time
                click = actions.double_click if is_second else actions.click
                click(reviewer, frame, x, y)
        elif event.button == 1 and isinstance(event, events.MouseMove):
            with self._acting():
                actions.drag(reviewer, frame, y)

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """A message lasts until the next thing that the user does."""
        self.reviewer.message = None
        try:
            yield
        except DifferentialError as error:
            self.reviewer.report(error)
        if self._draft and self._draft is self.reviewer.draft:
            reviewing.take_text(self.reviewer, self._draft, self.composer.text)
        self.reviewer.take_state()
        self._draw()
        if not self._bookmarking:
            self._bookmarking = self.set_timer(BOOKMARK_SECONDS, self._save_place)

    def _save_place(self) -> None:
        self._bookmarking = None
        self.reviewer.save_place()

    def _draw(self) -> None:
        if not self._is_drawn:
            return
        draft, composer = self.reviewer.draft, self.composer
        width, height = map(max, self.size, SMALLEST)
        if draft is not self._draft:
            self._draft, composer.display = draft, bool(draft)
            composer.start_with(draft.text if draft else "")
            self.screen.set_focus(composer if draft else None)
        if draft:
            lines = sum(len(line) // (width - 5) + 1 for line in composer.document.lines)
            self.reviewer.draft_height = min(max(lines + 1, SMALLEST_BOX), height // 2 - 1)
        frame = draw(self.reviewer, width, height)
        if draft:
            composer.styles.height, composer.styles.offset = self.reviewer.draft_height, (0, -frame.footer_height)
        self.canvas.show(frame)

    def _outside(self, work: Callable[[], Result]) -> Result:
        """With the terminal handed to another program. Textual takes it back only if the block ends well."""
        done: Future[Result] = Future()
        with self.suspend() if self._driver and self._driver.can_suspend else nullcontext():
            interrupt = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the other program's.
            try:
                done.set_result(work())
            except DifferentialError as error:
                done.set_exception(error)
            signal.signal(signal.SIGINT, interrupt)
        return done.result()

    # What the reviewer asks of its host.

    def wake(self) -> None:
        if not self._is_woken:  # One frame serves all the jobs that have ended by then.
            self._is_woken = True
            with suppress(RuntimeError):  # The application has ended.
                self.post_message(Wake())

    def copy(self, text: str) -> bool:
        self.copy_to_clipboard(text.encode(errors="replace").decode())
        return self.reviewer.setup.desktop.copy(text)

    def edit_file(self, place: Place, text: bytes) -> str:
        reviewer = self.reviewer
        return self._outside(lambda: reviewer.setup.desktop.edit_file(reviewer.review, place, text))

    def leave(self) -> None:
        self.exit()

    def pause(self) -> None:
        self.action_suspend_process()
