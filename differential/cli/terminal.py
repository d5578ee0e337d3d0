"""What the terminal can show."""

import os
import re
import select
import shutil
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from differential.views.drawer import Theme
    from differential.views.styled import Pen

# Lines longer than this are hard to follow, however wide the window.
WIDEST = 140
ANSWER_SECONDS = 0.3  # For a terminal that answers no question at all. Others say at once that they are done.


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


def dark_theme() -> "Theme":
    from differential.views.drawer import DARK, DARK_TRUE_COLOUR

    return DARK_TRUE_COLOUR if os.environ.get("COLORTERM") in ("truecolor", "24bit") else DARK


def is_said_to_be_light() -> bool:
    """COLORFGBG is "foreground;background", where 7 and 15 are white."""
    return os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")


def has_light_background() -> bool:
    """By COLORFGBG. Without it, the terminal is asked."""
    if os.environ.get("COLORFGBG"):
        return is_said_to_be_light()
    found = re.search(rb"\]11;rgba?:([0-9a-f]+)/([0-9a-f]+)/([0-9a-f]+)", _ask(b"\x1b]11;?\x1b\\"), re.IGNORECASE)
    return bool(found and sum(int(part, 16) / 16 ** len(part) for part in found.groups()) > 1.5)


def _ask(question: bytes) -> bytes:
    """A question that every terminal answers follows it, so there is no wait for one that ignores the first."""
    if sys.platform == "win32":
        return b""
    import termios
    import tty

    keyboard, answer, deadline = sys.stdin.fileno(), b"", time.monotonic() + ANSWER_SECONDS
    with suppress(OSError, termios.error):
        before = termios.tcgetattr(keyboard)
        try:
            tty.setcbreak(keyboard)
            os.write(sys.stdout.fileno(), question + b"\x1b[c")
            while not re.search(rb"\[\?[\d;]*c", answer):
                if not select.select([keyboard], [], [], max(deadline - time.monotonic(), 0))[0]:
                    break
                if not (more := os.read(keyboard, 256)):
                    break
                answer += more
        finally:
            termios.tcsetattr(keyboard, termios.TCSANOW, before)
    return answer
