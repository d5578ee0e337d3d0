"""The user's pager, browser, editor and clipboard."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import tee
from pathlib import Path, PurePosixPath

from differential.cli.output import is_closed_pipe, say, warn, write_text
from differential.errors import DifferentialError, UsageError
from differential.git.refs import lookup
from differential.git.repository import Repository
from differential.review.comments import Place
from differential.review.last import Review
from differential.text import decode_saved, printable

_NOT_FOUND = 127  # From the shell.
_CLOSED_PIPE = (-13, 141)  # SIGPIPE, as Python and the shell report it: one part of a pipeline left before another.

SCISSORS = "# ------------------------ >8 ------------------------"  # As in git. Markdown has its own use for `#`.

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


def page(chunks: Iterable[str], repository: Repository, *, wanted: bool = True) -> None:
    """Through the pager that git would use, if stdout is a terminal. If the pager fails, the text is still shown."""
    command = _pager(repository) if wanted and sys.stdout.isatty() else None
    status = 0
    if command:
        for_pager, chunks = tee(chunks)
        if not (status := _run_pager(repository.in_shell(command), for_pager)):
            return
    for chunk in chunks:
        if not write_text(chunk):
            break
    if status:  # Last, where it does not scroll away.
        fault = "was not found" if status == _NOT_FOUND else f"failed with status {status}"
        warn(f"The pager, {command}, {fault}. Set GIT_PAGER, or pass --no-pager.")


def _run_pager(command: list[str], chunks: Iterable[str]) -> int:
    """The pager's status, or 0 if it was the reader who ended it."""
    # As git sets them: leave if it fits one screen, pass colour through, and keep the text on leaving.
    environment = {"LV": "-c", **os.environ, "LESS": f"-R {os.environ.get('LESS', '-FX')}"}
    # Ctrl-C is the pager's, and only it can tidy the screen.
    interrupts: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        pager = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment)
        assert pager.stdin is not None
        try:
            for chunk in chunks:
                pager.stdin.write(chunk.encode(sys.stdout.encoding, "backslashreplace"))
                pager.stdin.flush()
        except OSError as error:
            if not is_closed_pipe(error):
                raise
        finally:
            with suppress(OSError):
                pager.stdin.close()
            pager.wait()
    finally:
        signal.signal(signal.SIGINT, handler)
    return 0 if interrupts or pager.returncode in _CLOSED_PIPE else pager.returncode


def _pager(repository: Repository) -> str | None:
    """From GIT_PAGER, core.pager or PAGER, or else git's default."""
    command = repository.program("GIT_PAGER")
    if command == "less" and subprocess.run(repository.in_shell("command -v less"), capture_output=True).returncode:
        return None  # The user chose nothing, so needs no warning.
    return None if command in ("", "cat") else command


def open_in_browser(address: str) -> None:
    import webbrowser

    if not webbrowser.open(address):
        warn("No browser could be started. Open the page yourself, or set BROWSER.")


@contextmanager
def edited(repository: Repository, text: str, notes: list[str], keep: Callable[[str], None]) -> Iterator[str]:
    """What the user makes of `text`. If the editor or the block fails, or the terminal closes, `keep` gets it."""
    if not os.isatty(0) and "GIT_EDITOR" not in os.environ:  # Most editors would wait for keys for ever.
        raise UsageError("There is no terminal to run your editor in.", "Give the text with -m, or set GIT_EDITOR.")
    editor = repository.program("GIT_EDITOR")
    if not editor:
        raise UsageError("No editor is set.", "Give the text with -m, or set EDITOR.")
    below = [
        SCISSORS,
        *(f"# {printable(note)}".rstrip() for note in ["Everything below the line above is ignored.", *notes]),
    ]
    handle, name = tempfile.mkstemp(prefix="differential-comment-", suffix=".md")
    with open(handle, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write("\n".join([text, "", *below, ""]))

    def written() -> str:
        return as_typed(Path(name).read_bytes() if Path(name).exists() else b"").partition(SCISSORS)[0].strip("\n")

    try:
        if subprocess.run(repository.in_shell(editor, name), check=False).returncode:
            raise DifferentialError(f"The editor, {editor}, failed, so nothing was saved.", "Set EDITOR, or use -m.")
        yield written()
    except BaseException:
        if written().strip() not in ("", text.strip()):
            try:
                keep(written())
            except DifferentialError:
                say(f"Your text is kept in {name}")
                raise
        Path(name).unlink(missing_ok=True)
        raise
    Path(name).unlink(missing_ok=True)


def as_typed(data: bytes) -> str:
    """Without the byte order mark and the line ends that an editor or a shell may add."""
    return decode_saved(data).replace("\r\n", "\n")


class Programs:
    """What the full-screen reviewer asks of the desktop."""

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
        editor = self._repository.program("GIT_EDITOR")
        if not editor:
            raise DifferentialError("No editor is set.", "Set the EDITOR variable, or git's core.editor.")
        if code := subprocess.run(
            self._repository.in_shell(editor, *_editor_arguments(editor, str(file), line))
        ).returncode:
            raise DifferentialError(f"The editor, {editor}, ended with code {code}.", "Check EDITOR and core.editor.")


def _editor_arguments(editor: str, file: str, line: int | None) -> list[str]:
    names = {PurePosixPath(word.replace("\\", "/")).stem.lower() for word in re.findall(r"""[^\s"']+""", editor)}
    if line is None or "notepad" in names:
        return [file]
    if names & _GOTO_EDITORS:
        return ["--goto", f"{file}:{line}"]
    if names & _COLON_EDITORS:
        return [f"{file}:{line}"]
    return ["--line", str(line), file] if names & _FLAG_EDITORS else [f"+{line}", file]
