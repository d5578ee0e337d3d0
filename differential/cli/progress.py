"""One line on a terminal that says what is being done, and is gone afterwards."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle

from differential.cli.terminal import is_ascii_only, is_terminal
from differential.text import printable

QUIET_SECONDS = 0.3  # A quicker run would only flicker.
FRAME_SECONDS = 0.1

_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self) -> None:
        self.message = ""
        self._drawn = False
        self._lock = threading.RLock()
        if sys.platform != "win32":  # A worker forked in the middle of a frame would find stderr locked for good.
            os.register_at_fork(
                before=self._lock.acquire, after_in_parent=self._lock.release, after_in_child=self._lock.release
            )

    @contextmanager
    def shown(self) -> Iterator[None]:
        if not is_terminal(sys.stderr):
            yield
            return
        done = threading.Event()
        spinner = threading.Thread(target=self._spin, args=(done,), daemon=True)
        spinner.start()
        try:
            yield
        finally:
            done.set()
            with self.erased():
                self.message = ""

    @contextmanager
    def erased(self) -> Iterator[None]:
        """Keep the line clear while something else is written."""
        with self._lock:
            if self._drawn:
                self._drawn = False
                _draw("")
            yield

    def _spin(self, done: threading.Event) -> None:
        started = time.monotonic()
        frames = cycle("-\\|/" if is_ascii_only(sys.stderr) else "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
        done.wait(QUIET_SECONDS - FRAME_SECONDS)
        while not done.wait(FRAME_SECONDS):
            with self._lock:
                if self.message:
                    seconds = int(time.monotonic() - started)
                    self._drawn = True
                    _draw(f"{next(frames)} {printable(self.message)}" + (f" ({seconds} s)" if seconds else ""))


def _draw(line: str) -> None:
    with suppress(OSError):  # The terminal may have gone.
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        sys.stderr.write(_ERASE_LINE + line[: columns - 1])  # A line that wrapped could not be erased.
        sys.stderr.flush()
