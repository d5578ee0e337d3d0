"""What a stream can show."""

import os
import shutil
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from differential.views.styled import Pen

# Lines longer than this are hard to follow, however wide the window.
WIDEST = 140


def is_terminal(stream: TextIO | None) -> bool:
    """A terminal that understands escape sequences."""
    if stream is None or not stream.isatty() or os.environ.get("TERM") == "dumb":
        return False
    # The old Windows console prints them as text. Windows Terminal, editors and Git Bash each set one of these.
    return sys.platform != "win32" or any(name in os.environ for name in ("WT_SESSION", "TERM_PROGRAM", "TERM"))


def wants_colour(stream: TextIO | None) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return os.environ.get("FORCE_COLOR", "0") not in ("", "0") or is_terminal(stream)


def is_ascii_only(stream: TextIO | None) -> bool:
    if os.environ.get("LC_ALL") in ("C", "POSIX"):  # Python would write UTF-8 all the same, which a pager garbles.
        return True
    return not (getattr(stream, "encoding", None) or "utf").lower().startswith("utf")


def width() -> int:
    """Of stdout: COLUMNS, else the terminal's, else 80."""
    return min(shutil.get_terminal_size().columns, WIDEST)


def pen() -> "Pen":
    """For stdout."""
    from differential.views.styled import Pen  # The JSON plan has no use for rich.

    return Pen(width(), wants_colour(sys.stdout), is_ascii_only(sys.stdout))
