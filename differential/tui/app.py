"""The Textual application: it passes keys and clicks to the reviewer, and puts its frames on the screen."""

import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import TypeVar

from rich.segment import Segment
from textual import events
from textual.app import App, ComposeResult
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from differential.errors import DifferentialError
from differential.review.comments import Place
from differential.review.comments.drafts import Draft
from differential.review.last import Review
from differential.tui import actions, commenting, mouse
from differential.tui.composer import Composer
from differential.tui.frame import Frame, draw
from differential.tui.paint import fitted
from differential.tui.reviewer import Reviewer, Setting
from differential.views.styled import WARNING

Result = TypeVar("Result")

SMALLEST = (30, 8)  # Columns and lines. On less, the screen is drawn at this size and cut.
SMALLEST_BOX = 3  # Lines.
CHECK_SECONDS = 20  # Between looks at whether the files have changed, while the user is at work. Each runs git.
DOUBLE_CLICK_SECONDS = 0.4
BOOKMARK_SECONDS = 2  # So that even a review that is killed reopens near its place.


class Wake(Message):
    """A job has ended."""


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

    def __init__(self, review: Review, setting: Setting, warnings: str = "") -> None:
        super().__init__()
        self.theme = "ansi-light" if setting.look.is_light else "ansi-dark"  # The terminal's own colours.
        self.canvas, self.composer = Canvas(), Composer()
        self.reviewer = Reviewer(review, setting, self)
        if warnings:
            self.reviewer.say(warnings, WARNING)
        commenting.offer_unfinished(self.reviewer)
        self._draft: Draft | None = None  # The one that is in the composer.
        self._bookmarking: Timer | None = None
        self._is_drawn = self._is_woken = False
        self._checked = time.monotonic()
        self._last_press = -1, -1, 0.0  # Where the mouse was pressed, and when.

    def compose(self) -> ComposeResult:
        yield from (self.canvas, self.composer)

    def on_mount(self) -> None:
        self._is_drawn = True
        self._draw()

    def on_resize(self) -> None:
        self.call_later(self._draw)

    def on_app_focus(self) -> None:
        self._checked = time.monotonic()
        self.reviewer.check_files()

    def on_wake(self) -> None:
        self._is_woken = False
        self.reviewer.collect()
        self._draw()

    async def on_event(self, event: events.Event) -> None:
        """Input is handled here, in order, so a key that is typed ahead never reaches the wrong mode."""
        r = self.reviewer
        if isinstance(event, events.Key):
            with self._acting():
                key = event.character if event.is_printable and event.character != " " else None
                await self._press(event.key if "alt+" in event.key else key or event.key)
        elif isinstance(event, events.Paste):
            with self._acting():
                if r.draft:
                    self.composer.put(event.text)
                elif r.query is not None:
                    r.query += event.text.strip().partition("\n")[0]
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            with self._acting():
                direction = 1 if isinstance(event, events.MouseScrollDown) else -1
                mouse.scroll(self.canvas.frame, *event.screen_offset, direction)
        elif isinstance(event, events.MouseEvent) and not r.draft and not event.is_forwarded:
            self._point(event)
        else:
            await super().on_event(event)

    async def _press(self, key: str) -> None:
        r, composer = self.reviewer, self.composer
        if not r.draft or r.question:
            return actions.press(r, key)
        match actions.action_for(r, key, ["draft"]):
            case "save":
                commenting.save(r, r.draft)
            case "suggest":
                composer.add_fence(r.session.suggestion_for(r.draft))
            case "all_sites":
                commenting.toggle_all_sites(r, r.draft)
            case "write_in_editor":
                keep = partial(self._take_text, r.draft)
                composer.start_with(self._outside(lambda: r.setting.desktop.edit_text(composer.text, keep)))
            case _ if key in ("escape", "ctrl+c") or (len(key) > 1 and key in r.setting.keys["close"]):
                commenting.cancel(r, r.draft)
            case _:
                await composer.take(key)
        return None

    def _take_text(self, draft: Draft, text: str) -> None:
        self.composer.start_with(text)
        commenting.take_text(self.reviewer, draft, text)

    def _point(self, event: events.MouseEvent) -> None:
        r, frame, (x, y) = self.reviewer, self.canvas.frame, event.screen_offset
        if event.button == 1 and isinstance(event, events.MouseDown):
            with self._acting():
                r.question = r.query = None
                is_second = self._last_press[:2] == (x, y) and event.time - self._last_press[2] < DOUBLE_CLICK_SECONDS
                self._last_press = x, y, event.time
                (mouse.double_click if is_second else mouse.press)(r, frame, x, y)
        elif event.button == 1 and isinstance(event, events.MouseMove):
            with self._acting():
                mouse.drag(r, frame, y)

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """A message lasts until the next thing that the user does."""
        self.reviewer.message = None
        try:
            yield
        except DifferentialError as error:
            self.reviewer.report(error)
        if self._draft and self._draft is self.reviewer.draft:
            commenting.take_text(self.reviewer, self._draft, self.composer.text)
        self._draw()
        if not self._bookmarking:
            self._bookmarking = self.set_timer(BOOKMARK_SECONDS, self._save_place)

    def _save_place(self) -> None:
        self._bookmarking = None
        self.reviewer.save_place()
        if time.monotonic() - self._checked > CHECK_SECONDS:
            self.on_app_focus()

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
        return self.reviewer.setting.desktop.copy(text)

    def edit_file(self, place: Place, text: bytes) -> str:
        r = self.reviewer
        return self._outside(lambda: r.setting.desktop.edit_file(r.review, place, text))

    def leave(self) -> None:
        self.exit()

    def pause(self) -> None:
        self.action_suspend_process()
