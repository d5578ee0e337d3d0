"""The user's pager."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import tee
from pathlib import Path

from differential.cli.output import is_closed_pipe, warn, write_text
from differential.git.repository import Repository

_NOT_FOUND = 127  # From the shell.
_CLOSED_PIPE = (-13, 141)  # SIGPIPE, as Python and the shell report it: one part of a pipeline left before another.


def page(chunks: Iterable[str], directory: Path, *, wanted: bool = True) -> None:
    """Through the pager that git would use, if stdout is a terminal. If the pager fails, the text is still shown."""
    repository = Repository.open(directory) if wanted and sys.stdout.isatty() else None
    command = _pager(repository) if repository else None
    status = 0
    if repository and command:
        for_pager, chunks = tee(chunks)
        if not (status := _run(repository.in_shell(command), for_pager)):
            return
    for chunk in chunks:
        if not write_text(chunk):
            break
    if status:  # Last, where it does not scroll away.
        fault = "was not found" if status == _NOT_FOUND else f"failed with status {status}"
        warn(f"The pager, {command}, {fault}. Set GIT_PAGER, or pass --no-pager.")


def _run(command: list[str], chunks: Iterable[str]) -> int:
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
    command = os.fsdecode(repository.attempt("var", "GIT_PAGER") or b"").strip()
    if command == "less" and subprocess.run(repository.in_shell("command -v less"), capture_output=True).returncode:
        return None  # The user chose nothing, so needs no warning.
    return None if command in ("", "cat") else command
