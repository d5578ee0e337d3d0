"""The reviewer under Textual's Pilot, on a real repository. Tests read what a user would see."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from textual import events

from differential.config import Config
from differential.config.keys import bound
from differential.events import Events
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions
from differential.review.live import LiveReview
from differential.review.planning import PlanArguments
from differential.tui.app import ReviewApp
from differential.tui.reviewer import Look, ReviewerSetup
from differential.views.drawer import DARK
from tests.tui.tmux import PATIENCE_SECONDS

WIDE, SMALL = (130, 40), (80, 24)


def in_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


def planner(repo, *revisions, **options):
    arguments = PlanArguments(revisions, **{"backend": BackendOptions("local"), **options})
    return functools.partial(arguments.review, Repository.open(repo.path), Config())


def stored(repo):
    """The marks and comments that any later command finds."""
    return planner(repo)(Events()).state


class Desktop:
    def __init__(self):
        self.edited = []

    def copy(self, text):
        return True

    def edit_file(self, review, place, text):
        self.edited.append((place.path, place.line, place.side))
        return ""

    def edit_text(self, text, keep):
        return text + " And more."


class Session:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def type(self, text, *keys):
        """All at once, as a quick typist or a multiplexer would send them."""
        for key, character in [*((each, each) for each in text), *((each, None) for each in keys)]:
            self.app.post_message(events.Key(key, character))
        await self.settle()

    async def go_to(self, text):
        await self.type(f"/{text}", "enter", "escape")
        assert text in self.cursor, self.screen

    async def down_to(self, text):
        while text not in (before := self.cursor):
            await self.press("j")
            assert self.cursor != before, self.screen

    async def mouse(self, kind, text, button=1):
        y = next(y for y, line in enumerate(self.lines) if text in line)
        x = self.lines[y].index(text)
        self.app.post_message(kind(None, x, y, 0, 0, button, False, False, False))
        await self.settle()

    async def settle(self):
        await self.pilot.pause(0)
        reviewer = self.app.reviewer
        while any(jobs.is_busy for jobs in (reviewer.saving, reviewer.asking, reviewer.colouring)):
            assert self.app.is_running and not self.app._exception, self.app._exception
            await self.pilot.pause(0.005)

    async def wait_for(self, text):
        """For what comes from outside the reviewer."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in self.screen:
            assert time.monotonic() < deadline, f"No {text!r} in:\n{self.screen}"
            await self.pilot.pause(0.02)

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def diff(self):
        """The screen without its sidebar."""
        x = self.app.canvas.frame.areas[-1].x
        return "\n".join(line[x:] for line in self.lines[1:-1])

    @property
    def footer(self):
        return " ".join(" ".join(self.lines[-self.app.canvas.frame.footer_height :]).split())

    @property
    def cursor(self):
        """The lowest line with the cursor's reverse video. That of a match is yellow."""
        styles = [(strip.text, part.style) for strip in self.strips for part in strip if part.style]
        lit = [text for text, style in styles if style.reverse and not (style.color and style.color.number == 3)]
        return lit[-1]


@asynccontextmanager
async def reviewing(repo, size=WIDE, *revisions, keys=None, look=None, keeps_overview=False, **options):
    plan = planner(repo, *revisions, **options)
    live = LiveReview(Repository.open(repo.path), plan(Events()), plan)
    app = ReviewApp(ReviewerSetup(live, bound(keys or {}), look or Look(DARK), Desktop()))
    async with app.run_test(size=size) as pilot:
        session = Session(app, pilot)
        await session.settle()
        if app.reviewer.is_at_start and not keeps_overview:
            await session.press("escape")
        try:
            yield session
        finally:
            failure = app.reviewer.close()
    assert failure is None
