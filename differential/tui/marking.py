"""Marks that show at once and are saved in order on another thread, and the undo of them."""

from collections.abc import Callable, Sequence, Set
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.model.plan import Hunk
from differential.review.session import Outcome, Session
from differential.tui.jobs import Jobs
from differential.tui.view import Position
from differential.views.index import Index


class Step(NamedTuple):
    hunks: list[Hunk]
    is_mark: bool
    position: Position
    withdrawn_from: str | None = None


class Marks:
    def __init__(
        self,
        session: Session,
        index: Index,
        jobs: Jobs,
        changed: Callable[[Set[str]], None],
        failed: Callable[[DifferentialError], None],
    ) -> None:
        """`changed` hears the ids of the hunks that gained or lost a mark."""
        self._session, self._index, self._jobs = session, index, jobs
        self._changed, self._failed = changed, failed
        self._unsaved = 0
        self._steps: list[Step] = []

    def put(self, hunks: Sequence[Hunk], position: Position) -> list[Hunk]:
        along = self._session.marked_with(hunks, self._index.seen)
        return self._take_step(Step([hunk for hunk in along if not self._index.is_seen(hunk)], True, position))

    def take_off(self, hunks: Sequence[Hunk], position: Position) -> list[Hunk]:
        """What `--since` counts as seen has no mark to take off."""
        marked = self._index.seen - self._session.review.given
        along = self._session.unmarked_with(hunks)
        return self._take_step(Step([hunk for hunk in along if hunk.id in marked], False, position))

    def settle(self, path: str, position: Position) -> None:
        """Marks what was withdrawn from a file."""
        self._steps.append(Step([], True, position, path))
        self._start(partial(self._session.mark, [], [path]))

    def undo(self) -> Step | None:
        if not self._steps:
            return None
        step = self._steps.pop()
        if step.hunks:
            self._save(step.hunks, not step.is_mark)
        elif step.withdrawn_from:
            self._start(partial(self._session.unmark, [], restored=[step.withdrawn_from]))
        return step

    def _take_step(self, step: Step) -> list[Hunk]:
        if step.hunks:
            self._steps.append(step)
            self._save(step.hunks, step.is_mark)
        return step.hunks

    def _save(self, hunks: list[Hunk], is_mark: bool) -> None:
        names, seen = {hunk.id for hunk in hunks}, self._index.seen
        self._show(seen | names if is_mark else seen - names)
        self._start(partial(self._session.mark if is_mark else self._session.unmark, hunks))

    def _start(self, work: Callable[[], Outcome]) -> None:
        self._unsaved += 1
        self._jobs.start(work, self._take_result)

    def _take_result(self, done: Future[Outcome]) -> None:
        """The store has the last word: a save can fail, and another command can mark too."""
        self._unsaved -= 1
        try:
            done.result()
        except DifferentialError as error:
            self._steps.clear()
            self._failed(error)
        if not self._unsaved:
            self._show(self._session.review.state.seen)

    def _show(self, seen: frozenset[str]) -> None:
        if different := seen ^ self._index.seen:
            self._index.seen = seen
            self._changed(different)
