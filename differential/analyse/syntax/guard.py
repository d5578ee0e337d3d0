"""Parse so that no crash or hang of a grammar ends this process. See adrs/0006-tree-sitter.md."""

import atexit
import hashlib
import marshal
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from differential.analyse.syntax import trial
from differential.languages.base import Range

if TYPE_CHECKING:
    from tree_sitter import Node

# A parse that takes longer is taken to hang. Sound files take a third of a second for each megabyte.
LEAST_SECONDS = 3.0
SECONDS_A_BYTE = 10 / 1_000_000


class UnparsableError(Exception):
    """The grammar crashes or hangs on this text."""


def parse(grammar: str, data: bytes, included: Sequence[Range]) -> "Node":
    guard, seconds = _guard_of(os.getpid()), LEAST_SECONDS + SECONDS_A_BYTE * len(data)
    if guard.is_expendable:
        return trial.parse_or_die(grammar, data, included, seconds).root_node
    if data and not guard.survives(grammar, data, included, seconds):
        raise UnparsableError
    return trial.parse(grammar, data, included).root_node


def become_expendable() -> None:
    """For a process whose work is done again if it dies. It parses with no trial."""
    trial.prepare_to_die()
    _guard_of(os.getpid()).is_expendable = True


class _Guard:
    def __init__(self) -> None:
        self.is_expendable = False
        self._process: subprocess.Popen[bytes] | None = None
        self._can_start = bool(sys.executable) and not getattr(sys, "frozen", False)
        self._verdicts: dict[bytes, bool] = {}
        self._lock = threading.Lock()

    def survives(self, grammar: str, data: bytes, included: Sequence[Range], seconds: float) -> bool:
        """True too on a machine that refuses the process: a plan with no guard is better than one with no syntax."""
        key = hashlib.sha256(repr((grammar, included)).encode() + data).digest()
        with self._lock:
            if key not in self._verdicts:
                try:
                    request = marshal.dumps((grammar, data, list(included), seconds))
                    self._verdicts[key] = not self._start(grammar) or self._ask(request)
                except BaseException:  # After Ctrl-C, its answer would be taken for that to the next request.
                    self.stop()
                    raise
            return self._verdicts[key]

    def _start(self, grammar: str) -> bool:
        if self._can_start and (self._process is None or self._process.poll() is not None):
            self.stop()
            # Isolated, since the folder that it starts in holds the code under review.
            command = [sys.executable, "-I", "-S", trial.__file__, *map(str, sys.path)]
            with suppress(OSError):
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # Ctrl-C must not pass for a crash.
                )
            trial.load_grammar(grammar)  # While it starts.
            self._can_start = self._ask(b"")
        return self._can_start

    def _ask(self, request: bytes) -> bool:
        if process := self._process:
            assert process.stdin and process.stdout
            with suppress(OSError):
                process.stdin.write(request)
                process.stdin.flush()
                if process.stdout.read(1) == trial.ALIVE:
                    return True
        self.stop()
        return False

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


@cache
def _guard_of(_process_id: int) -> _Guard:
    """One for each process, since a fork must share neither the pipes nor the lock."""
    return _Guard()


atexit.register(lambda: _guard_of(os.getpid()).stop())
