"""A program that reads the prompt on stdin and prints the reply."""

import contextlib
import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from differential.config import Settings
from differential.credentials import environment_keys, quotable, redact
from differential.grouping.backends.builtin import BuiltIn
from differential.grouping.backends.errors import (
    CHECK_HINT,
    LARGEST_BODY,
    OVERFLOW,
    BackendError,
    TooLongError,
    UnusableReplyError,
)
from differential.grouping.backends.protocol import Reply, Request

POLL = 0.05  # Seconds between looks at the clock and at the size of the output.
LAST_LINES = 2  # Of a failed program's output: the cause, and perhaps a line of advice.

# How shells, Python, Node and git say that what a script expects of its folder is not there.
_NOT_THERE = re.compile(r"no such file|no module named|can(not|'t) (open|find)|not a git repository", re.IGNORECASE)
_FOLDER_HINT = "It runs in an empty folder, not in the repository: give it full paths."


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


class Command(BuiltIn):
    default_window = 32_000
    default_concurrency = 2  # Each may be a large program, or a local model.
    variables: Mapping[str, str] = {}  # Added to its environment.

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._words = settings.command
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()

    @property
    def address(self) -> tuple[str, ...]:
        return tuple(word.replace("{model}", self.model or "{model}") for word in self._words)

    def obstacle(self) -> BackendError | None:
        if not _find(program := self.address[0]):
            if not os.path.isabs(program):
                hint = "Put it on PATH, or give its path."
            elif os.path.isfile(program):
                return BackendError(f"has no program: {program} is not executable", "Run `chmod +x` on it.")
            else:
                hint = "Check its command: a relative path starts at the config's folder."
            return BackendError(f"has no program: {program} was not found", hint)
        if not self.model and any("{model}" in word for word in self._words):
            return BackendError("has no model to fill in for {model}", "Set `model` in your config, or use --model.")
        return None

    def complete(self, request: Request) -> Reply:
        finished = self.run(self.address, request.text)
        return Reply(succeeded(finished, _FOLDER_HINT if _NOT_THERE.search(finished.errors) else CHECK_HINT))

    def close(self) -> None:
        with self._lock:
            self.closed.set()
            for process in self._running:
                _kill(process)

    def run(self, words: Sequence[str], prompt: str) -> Finished:
        """In an empty folder, so that no file of the repository can configure the program or be read by it."""
        if obstacle := self.obstacle():
            raise obstacle
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "OLDPWD"))}
        # Files rather than pipes: neither side can block the other, and a stray grandchild holds nothing up.
        with (
            tempfile.TemporaryDirectory(prefix="differential-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as source,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            source.write(prompt.encode("utf-8", "replace"))
            source.seek(0)
            with self._lock:
                if self.closed.is_set():
                    raise BackendError("was stopped")
                try:
                    process = subprocess.Popen(
                        [_find(words[0]) or words[0], *words[1:]],
                        stdin=source,
                        stdout=output,
                        stderr=errors,
                        cwd=folder,
                        env={**environment, "PWD": folder, **self.variables},
                        start_new_session=True,  # So that its own children can be ended with it.
                    )
                except OSError as error:
                    script = error.errno in (errno.ENOEXEC, errno.ENOENT)  # The program itself was found.
                    hint = "Start the script with a #! line that names its interpreter." if script else CHECK_HINT
                    raise BackendError(f"could not be started: {error.strerror}", hint) from error
                self._running.add(process)
            try:
                return Finished(self._wait(process, (output, errors)), _text(output), _text(errors))
            finally:
                with self._lock:
                    self._running.remove(process)
                    _kill(process)

    def _wait(self, process: subprocess.Popen[bytes], streams: Sequence[IO[bytes]]) -> int:
        started = time.monotonic()
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(POLL)
            if any(os.fstat(stream.fileno()).st_size > LARGEST_BODY for stream in streams):
                raise UnusableReplyError(f"printed more than {LARGEST_BODY >> 20} MiB")
            if process.returncode is not None:
                return process.returncode
            if time.monotonic() - started > self.timeout:
                raise self.timed_out()


def succeeded(finished: Finished, hint: str = CHECK_HINT) -> str:
    """Its output, if it did."""
    if finished.status == 0:
        return finished.output
    said = finished.errors.strip() or finished.output.strip()  # The cause comes last, after any progress or trace.
    last = " ".join(filter(None, map(quotable, said.splitlines()[-LAST_LINES:])))
    message = f"exited with status {finished.status}" + (f": {last}" if last else "")
    raise TooLongError(message) if OVERFLOW.search(last) else BackendError(message, hint)


def _find(program: str) -> str | None:
    """Unlike `shutil.which` alone, it never looks in the current folder, which is the repository."""
    folders = [""] if os.path.isabs(program) else [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    endings = [*os.environ.get("PATHEXT", ".EXE").split(os.pathsep), ""] if sys.platform == "win32" else [""]
    found = (shutil.which(Path(folder, program + ending)) for folder in folders for ending in endings)
    return next((str(path) for path in found if path), None)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With its children. They stay in its process group even when it has exited."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:  # taskkill finds children only through a parent that is running.
        subprocess.run([_find("taskkill") or "taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        process.kill()
    process.wait()


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return redact(stream.read(LARGEST_BODY).decode("utf-8-sig", "replace"), environment_keys())
