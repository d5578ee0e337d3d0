"""Results go to stdout or a file; progress, warnings and errors go to stderr."""

import errno
import io
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

from differential.cli.terminal import is_ascii_only, is_terminal
from differential.errors import DifferentialError
from differential.events import Events
from differential.system import write_atomically
from differential.text import printable

QUIET_SECONDS = 0.3  # A quicker run would only flicker.
FRAME_SECONDS = 0.1

_ERASE_LINE = "\r\x1b[K"


class _ProgressLine:
    """One line on a terminal that says what is being done, and is gone afterwards."""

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


_progress = _ProgressLine()


def prepare_streams() -> None:
    """A console that cannot show a character gets an escape, not a traceback."""
    if sys.stdin is None:  # Closed by the caller, as with `<&-`.
        sys.stdin = open(os.devnull, encoding="utf-8")  # noqa: SIM115
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # Closed by the caller, as with `>&-`.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8", errors="backslashreplace"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", newline="\n")  # On Windows, `$(…)` would keep a return.


def say(message: str) -> None:
    """One line on stderr, which may be a CI log."""
    from differential.credentials import mask_message

    with _progress.erased(), suppress(OSError):  # There is nowhere left to report that stderr failed.
        sys.stderr.write(printable(mask_message(message)) + "\n")
        sys.stderr.flush()


def warn(message: str) -> None:
    say(f"warning: {message}")


def report_error(error: DifferentialError) -> None:
    say(f"error: {error.message}")
    say(f"hint: {error.hint}")


def write_text(text: str) -> bool:
    """Text for a person, in the console's encoding. False if the reader has gone."""
    with writing_to_stdout():
        sys.stdout.write(text)
        sys.stdout.flush()
        return True
    return False


def write_lines(lines: Iterable[str]) -> None:
    """Plain text, which may quote the change."""
    write_text("".join(f"{printable(line)}\n" for line in lines))


def write_document(data: bytes, path: Path | None = None) -> bool:
    """UTF-8 for a program, to a file or to stdout. False if the reader has gone."""
    if path is None:
        with writing_to_stdout():
            rest = memoryview(data)
            while rest:  # Unbuffered, as under PYTHONUNBUFFERED, one write may take only a part.
                rest = rest[sys.stdout.buffer.write(rest) :]
            sys.stdout.buffer.flush()
            return True
        return False
    try:
        write_atomically(path, data)
    except OSError as error:
        raise DifferentialError(
            f"Cannot write {path}: {error.strerror}.", "Check that its folder exists, is writable and has free space."
        ) from error
    return True


def is_closed_pipe(error: OSError) -> bool:
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


@contextmanager
def writing_to_stdout() -> Iterator[None]:
    """A reader that has had enough, such as `head`, is no failure: the command goes on, and keeps its exit code."""
    with _progress.erased():
        try:
            yield
        except OSError as error:
            # Python flushes stdout once more on exit, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not is_closed_pipe(error):
                raise DifferentialError(
                    f"Cannot write the output: {error.strerror}.",
                    "Check that the destination is writable and has free space.",
                ) from error


class _Shown(Events):
    def progress(self, message: str) -> None:
        _progress.message = message

    def warning(self, message: str) -> None:
        warn(message)


@contextmanager
def reporting() -> Iterator[Events]:
    """Events shown on stderr while the block runs."""
    with _progress.shown():
        yield _Shown()
