"""The user's pager."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from differential.cli.output import is_closed_pipe, warn, write_text
from differential.git.repository import Repository

_NOT_FOUND = 127  # From the shell.


def page(chunks: Iterable[str], directory: Path, *, wanted: bool = True) -> None:
    """Through the pager that git would use, if stdout is a terminal."""
    command = _pager(directory) if wanted and sys.stdout.isatty() else None
    if command is None:
        for chunk in chunks:
            if not write_text(chunk):
                break
        return
    # As git sets them: leave if it fits one screen, pass colour through, and keep the text on leaving.
    environment = {"LV": "-c", **os.environ, "LESS": f"-R {os.environ.get('LESS', '-FX')}"}
    pager = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, env=environment)
    assert pager.stdin is not None
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the pager's, and only it can tidy the screen.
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
        signal.signal(signal.SIGINT, interrupt)
    if pager.returncode == _NOT_FOUND:
        warn(f"The pager, {command}, was not found. Set GIT_PAGER, or pass --no-pager.")


def _pager(directory: Path) -> str | None:
    """From GIT_PAGER, core.pager or PAGER, or else git's default."""
    command = os.fsdecode(Repository.open(directory).attempt("var", "GIT_PAGER") or b"").strip()
    is_one_word = len(command.split()) == 1
    return (
        None if command in ("", "cat") or (is_one_word and not shutil.which(os.path.expanduser(command))) else command
    )
