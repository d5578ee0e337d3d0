"""A review that stays open while others work: it notices what they change, and plans again when it is asked to."""

import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path

from differential.errors import DifferentialError
from differential.events import Events
from differential.git.listing import ignored_paths
from differential.git.refs import files_of_ref
from differential.git.repository import Repository
from differential.review.folders import TICK_SECONDS, Stamps, marks_path
from differential.review.last import Review
from differential.review.session import Session

# Network drives and some containers report no edits, so git is asked now and then anyway, for this share of the time.
UNPROMPTED_SHARE = 0.002
UNPROMPTED_SECONDS = 5  # But no more often than this.
UNWATCHED_SHARE = 0.05  # The same, where it is known that nothing can be watched.


class LiveReview:
    def __init__(self, repository: Repository, review: Review, plan_again: Callable[[Events], Review]) -> None:
        self.session = Session(repository, review)
        self._repository, self._plan_again = repository, plan_again
        self._closed = threading.Event()
        self._watcher: threading.Thread | None = None

    def watch(self, on_change: Callable[[], None]) -> None:
        """Keeps `session.review.state` up to date, and calls `on_change` from another thread whenever it differs."""
        self._watcher = threading.Thread(target=self._watch, args=[on_change], daemon=True)
        self._watcher.start()

    def take_in(self, events: Events) -> Session:
        self.session = Session(self._repository, self._plan_again(events))
        return self.session

    def close(self) -> None:
        self._closed.set()
        if self._watcher:
            self._watcher.join()  # Native code that outlives the interpreter would abort it.
        self.session.leave()

    def _watch(self, on_change: Callable[[], None]) -> None:
        while not self._closed.is_set():
            self._follow(self.session, on_change)

    def _follow(self, session: Session, on_change: Callable[[], None]) -> None:
        """Until the session is replaced or closed."""
        repository, origin, told = self._repository, session.review.origin, session.review.state
        store = Stamps([marks_path(repository)])
        git_files = Stamps([repository.index_file, *files_of_ref(repository, origin.ref or "HEAD")])
        work_tree = repository.work_tree if origin.blobs is not None and not origin.staged else None
        is_due, asked_at, cost = False, 0.0, 0.0
        with closing(_ticks(repository, work_tree, self._closed)) as ticks:
            for was_edited in ticks:
                if self.session is not session:
                    return
                if store.may_have_changed():
                    session.refresh(Events())
                is_due = git_files.may_have_changed() or was_edited or is_due
                if is_due:
                    pause = cost  # While a build writes without a break, git gets at most half the time.
                elif was_edited is None:
                    pause = cost / UNWATCHED_SHARE
                else:
                    pause = max(UNPROMPTED_SECONDS, cost / UNPROMPTED_SHARE)
                if (started := time.monotonic()) >= asked_at + pause:
                    session.check_stale()
                    is_due, asked_at = False, time.monotonic()
                    cost = asked_at - started
                if session.review.state != told:
                    told = session.review.state
                    on_change()


def _ticks(
    repository: Repository, work_tree: Path | None, closed: threading.Event
) -> Generator[bool | None, None, None]:
    """A few times a second until `closed`: whether the work tree was edited meanwhile, or None if nothing tells."""
    while work_tree and not closed.is_set():
        try:
            yield from _edits(repository, work_tree, closed)
        except FileNotFoundError:  # A folder went between being listed and being watched.
            closed.wait(TICK_SECONDS)
            yield True
        except (OSError, RuntimeError, ValueError, DifferentialError):  # As when the system has no watches left.
            break
    while not closed.wait(TICK_SECONDS):
        yield None if work_tree else False


def _edits(repository: Repository, work_tree: Path, closed: threading.Event) -> Generator[bool, None, None]:
    """It ends when the folders to watch are no longer the same."""
    import watchfiles

    ignored = {work_tree / path for path in [".git", *ignored_paths(repository)]}
    # Linux needs a watch for each folder, and has few to give. Left to itself, the library spends them on node_modules.
    by_folder = sys.platform == "linux"
    batches = watchfiles.watch(
        *(_folders(work_tree, ignored) if by_folder else [work_tree]),
        recursive=not by_folder,
        watch_filter=None,
        stop_event=closed,
        debounce=int(TICK_SECONDS * 1000),
        rust_timeout=int(TICK_SECONDS * 1000),
        yield_on_timeout=True,
        force_polling=False,
        ignore_permission_denied=True,
    )
    with closing(batches):
        for number, batch in enumerate(batches):
            edits = {(kind, Path(name)) for kind, name in batch}
            edits = {(kind, path) for kind, path in edits if ignored.isdisjoint([path, *path.parents])}
            yield bool(edits) or number == 0  # Nothing was watched before the first.
            if any(
                path.name == ".gitignore" or (kind == watchfiles.Change.added and os.path.isdir(path))
                for kind, path in edits
            ):
                return


def _folders(top: Path, ignored: set[Path]) -> Iterable[str]:
    for folder, inside, _ in os.walk(top):
        inside[:] = [name for name in inside if name != ".git" and Path(folder, name) not in ignored]
        yield folder
