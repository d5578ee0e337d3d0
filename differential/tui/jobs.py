"""Work that is done off the thread that answers keys."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")

QUICK_SECONDS = 0.015  # Leaves time to draw, within the 50 ms that feel instant.


class Jobs:
    """One at a time, in order. The thread is a daemon, unlike an executor's, so quitting waits only where it must."""

    def __init__(self, wake: Callable[[], None]) -> None:
        """`wake` is called from the other thread, to ask for a call of `collect`."""
        self._wake = wake
        self._queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._pending: list[tuple[Future[Any], Callable[[Future[Any]], None]]] = []
        threading.Thread(target=self._work, daemon=True).start()

    def start(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> Future[Result]:
        future: Future[Result] = Future()
        self._pending.append((future, then))
        self._queue.put((future, work))
        return future

    def ask(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> None:
        """If it is quick, its result is in the same frame as the key that asked for it."""
        wait([self.start(work, then)], QUICK_SECONDS)
        self.collect()

    @property
    def is_busy(self) -> bool:
        return not all(future.cancelled() for future, _ in self._pending)

    def collect(self) -> None:
        """Calls `then` for each job that has ended."""
        while self._pending and self._pending[0][0].done():
            future, then = self._pending.pop(0)
            if not future.cancelled():
                then(future)

    def finish(self) -> None:
        wait([future for future, _ in self._pending if not future.cancelled()])
        self.collect()

    def close(self) -> None:
        self._queue.put(None)

    def _work(self) -> None:
        while job := self._queue.get():
            future, work = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:  # Whoever asks for the result meets it.
                    future.set_exception(error)
                self._wake()
