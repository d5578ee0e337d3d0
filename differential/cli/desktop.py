"""The user's editor, clipboard and terminal, as `review` uses them."""

import os
import re
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from differential.cli.editor import edited
from differential.errors import DifferentialError
from differential.git.history import lookup
from differential.git.repository import Repository
from differential.review.comments import Place
from differential.review.last import Review

ANSWER_SECONDS = 0.3  # For a terminal that answers no question at all. Others say at once that they are done.
COPY_SECONDS = 1

# Each with the variable that must be set for it to reach the user's clipboard.
_CLIPBOARDS = (
    ("TMUX", "tmux load-buffer -w -"),  # By default tmux drops the escape code that asks the terminal to copy.
    ("WAYLAND_DISPLAY", "wl-copy"),
    ("DISPLAY", "xclip -selection clipboard"),
    ("DISPLAY", "xsel --clipboard --input"),
    ("PATH", "pbcopy"),
)
_GOTO_EDITORS = {"code", "code-insiders", "codium", "cursor", "windsurf"}
_COLON_EDITORS = {"subl", "sublime_text", "zed", "hx", "helix"}
_FLAG_EDITORS = {"idea", "pycharm", "webstorm", "goland", "clion", "rider", "rubymine", "phpstorm", "kate", "mate"}


class Programs:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def copy(self, text: str) -> bool:
        is_copied = False
        for variable, command in _CLIPBOARDS:
            if os.environ.get(variable):
                with suppress(OSError, subprocess.SubprocessError):  # It need not be installed.
                    data, quiet = text.encode(errors="replace"), subprocess.DEVNULL
                    subprocess.run(
                        command.split(), input=data, stdout=quiet, stderr=quiet, timeout=COPY_SECONDS, check=True
                    )
                    is_copied = True
        return is_copied

    def edit_file(self, review: Review, place: Place, text: bytes) -> str:
        """The file in the work tree if this version is checked out, and otherwise a copy."""
        top, name = self._repository.work_tree, Path(place.path or "")
        if top and place.side == "head" and (file := top / name).is_file() and file.resolve().is_relative_to(top):
            with suppress(OSError):
                if lookup(self._repository, "HEAD") == review.commit or file.read_bytes() == text:
                    self._edit(file, place.line)
                    return ""
        with tempfile.TemporaryDirectory(prefix="differential-") as folder:
            file = Path(folder, name.name)
            file.write_bytes(text)
            file.chmod(0o400)
            self._edit(file, place.line)
        return f"That was a read-only copy: this version of {name.name} is not checked out."

    def edit_text(self, text: str, keep: Callable[[str], None]) -> str:
        with edited(self._repository, text, [], keep) as written:
            return written

    def _edit(self, file: Path, line: int | None) -> None:
        """With the editor that git would use."""
        editor = os.fsdecode(self._repository.attempt("var", "GIT_EDITOR") or b"").strip()
        if not editor:
            raise DifferentialError("No editor is set.", "Set the EDITOR variable, or git's core.editor.")
        if code := subprocess.run(self._repository.in_shell(editor, *_arguments(editor, str(file), line))).returncode:
            raise DifferentialError(f"The editor, {editor}, ended with code {code}.", "Check EDITOR and core.editor.")


def _arguments(editor: str, file: str, line: int | None) -> list[str]:
    names = {PurePosixPath(word.replace("\\", "/")).stem.lower() for word in re.findall(r"""[^\s"']+""", editor)}
    if line is None or "notepad" in names:
        return [file]
    if names & _GOTO_EDITORS:
        return ["--goto", f"{file}:{line}"]
    if names & _COLON_EDITORS:
        return [f"{file}:{line}"]
    return ["--line", str(line), file] if names & _FLAG_EDITORS else [f"+{line}", file]


def has_light_background() -> bool:
    """By COLORFGBG, which is "foreground;background" with 7 and 15 for white. Without it, the terminal is asked."""
    if said := os.environ.get("COLORFGBG"):
        return said.rpartition(";")[2] in ("7", "15")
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
