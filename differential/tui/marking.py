"""Marks that show at once and are saved in order on another thread, and the undo of them."""

from collections.abc import Callable, Sequence, Set
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.model.plan import Hunk
from differential.render.index import Index
from differential.review.last import Review
from differential.review.marks import mark, unmark
from differential.tui.jobs import Jobs
from differential.tui.view import Position


class Step(NamedTuple):
    hunks: list[Hunk]
    is_mark: bool
    position: Position
    withdrawn_from: str | None = None


class Marks:
    def __init__(
        self,
        path: Path,
        review: Review,
        index: Index,
        jobs: Jobs,
        changed: Callable[[Set[str]], None],
        failed: Callable[[DifferentialError], None],
    ) -> None:
        """`changed` hears the ids of the hunks that gained or lost a mark."""
        self._path, self._review, self._index, self._jobs = path, review, index, jobs
        self._changed, self._failed = changed, failed
        self._saved, self._unsaved = index.seen, 0
        self._steps: list[Step] = []

    def put(self, hunks: Sequence[Hunk], position: Position) -> list[Hunk]:
        """What is skipped goes along, once what vouches for it is seen, or all else in its group."""
        index = self._index
        seen = index.seen | {hunk.id for hunk in hunks}
        group = index.in_group[index.group_of(hunks[0]).id]
        is_done = any(h.action == "read" for h in hunks) and all(h.id in seen for h in group if h.action == "read")
        repeats = [each for h in hunks for each in index.repeats_of.get(h.id, ()) if seen.issuperset(each.shown_by)]
        along = {hunk.id: hunk for hunk in (*hunks, *repeats, *(group if is_done else ()))}
        return self._take_step(Step([hunk for hunk in along.values() if not index.is_seen(hunk)], True, position))

    def take_off(self, hunks: Sequence[Hunk], position: Position) -> list[Hunk]:
        """What `--since` counts as seen has no mark to take off."""
        marked = [hunk for hunk in hunks if self._index.is_seen(hunk) and hunk.id not in self._review.given]
        return self._take_step(Step(marked, False, position))

    def settle(self, path: str, position: Position) -> None:
        """Marks what was withdrawn from a file."""
        self._steps.append(Step([], True, position, path))
        if any(change.path == path for change in self._review.state.withdrawn):
            self._unsaved += 1
            self._jobs.start(partial(mark, self._path, self._review, [], [path]), self._take_result)

    def undo(self) -> Step | None:
        if not self._steps:
            return None
        step = self._steps.pop()
        if step.hunks:
            self._save(step.hunks, not step.is_mark)
        elif step.withdrawn_from:
            self._unsaved += 1
            restore = partial(unmark, self._path, self._review, [], restored=[step.withdrawn_from])
            self._jobs.start(restore, self._take_result)
        return step

    def _take_step(self, step: Step) -> list[Hunk]:
        if step.hunks:
            self._steps.append(step)
            self._save(step.hunks, step.is_mark)
        return step.hunks

    def _save(self, hunks: list[Hunk], is_mark: bool) -> None:
        names, seen = {hunk.id for hunk in hunks}, self._index.seen
        self._show(seen | names if is_mark else seen - names)
        self._unsaved += 1
        self._jobs.start(partial(mark if is_mark else unmark, self._path, self._review, hunks), self._take_result)

    def _take_result(self, done: Future[tuple[Review, list[Hunk]]]) -> None:
        """The store has the last word: a save can fail, and another command can mark too."""
        self._unsaved -= 1
        try:
            self._saved = done.result()[0].state.seen
        except DifferentialError as error:
            self._steps.clear()
            self._failed(error)
        if not self._unsaved:
            self._show(self._saved)

    def _show(self, seen: frozenset[str]) -> None:
        if different := seen ^ self._index.seen:
            self._index.seen = seen
            self._changed(different)
