"""Results go to stdout or a file; progress, warnings and errors go to stderr."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from differential.errors import DifferentialError
from differential.events import Events
from differential.files import write_atomically
from differential.text import printable


def prepare_streams() -> None:
    """A console that cannot show a character gets an escape, not a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(message: str) -> None:
    """One line on stderr."""
    sys.stderr.write(printable(message) + "\n")


def warn(message: str) -> None:
    say(f"warning: {message}")


def report_error(error: DifferentialError) -> None:
    say(f"error: {error.message}")
    say(f"hint: {error.hint}")


def write_text(text: str) -> None:
    """Text for a person, in the console's encoding."""
    sys.stdout.write(text)
    sys.stdout.flush()


def write_document(data: bytes, path: Path | None = None) -> None:
    """UTF-8 for a program, to a file or to stdout."""
    if path is None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        write_atomically(path, data)
    except OSError as error:
        raise DifferentialError(
            f"Cannot write {path}: {error.strerror}.", "Name a file in a folder that exists, is writable and has room."
        ) from error


class _Warnings(Events):
    def warning(self, message: str) -> None:
        warn(message)


@contextmanager
def reporting() -> Iterator[Events]:
    """Events shown on stderr while the block runs."""
    yield _Warnings()
