"""Share the files among cores. Parsing holds the GIL, so that takes processes.

A tree cannot be sent from one process to another. So each file stays with the process that first parsed it, and the
stages send their questions there. A child may die of a parse; this process then does its work, behind the guard.
"""

import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self, TypeVar

from differential.analyse.syntax.child import Child, StartMethod, answer
from differential.analyse.syntax.parsed import MOST_KEPT, Parser
from differential.model.change import FileChange

Question = TypeVar("Question")
Answer = TypeVar("Answer")

# Only on Linux is a fork safe. On macOS the system's libraries may be in use by another thread.
START_METHOD: StartMethod = "fork" if sys.platform == "linux" else "spawn"
# Bytes to parse, for each process. Less is done sooner than a process can start and report.
WORTH_A_PROCESS = 30_000 if START_METHOD == "fork" else 150_000
MOST_PROCESSES = 8  # Beyond this, the one process that gathers the results is the limit.
BYTES_A_CHANGED_LINE = 300  # Lexing and aligning one takes about as long as parsing this many.


class Workers:
    def __init__(self, files: Mapping[str, FileChange]) -> None:
        self._parser = Parser(files)
        self._parsing = threading.Lock()  # Questions may come from several threads.
        self._children: list[Child] = []
        self._homes: dict[str, Child] = {}  # By file.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.kill()
        for child in self._children:
            child.close()

    def share_out(self, paths: Sequence[str]) -> None:
        """This process takes no share, since the guard would have each of its files parsed twice."""
        files = self._parser.files
        costs = {at: _cost(files[at]) for at in paths}
        wanted = min(_cores(), MOST_PROCESSES, len(costs), sum(costs.values()) // WORTH_A_PROCESS)
        for _ in range(wanted):
            with suppress(OSError):  # A machine that refuses a process only makes the run slower.
                self._children.append(Child(START_METHOD, Parser(files, MOST_KEPT // wanted), self._children))
        loads = dict.fromkeys(self._children, 0)
        for path in sorted(costs, key=lambda path: -costs[path]) if loads else ():
            home = self._homes[path] = min(loads, key=loads.__getitem__)
            loads[home] += costs[path]

    def start(
        self, work: Callable[[Parser, str, Question], Answer], questions: Mapping[str, Question]
    ) -> Callable[[], dict[str, Answer]]:
        """Has `work` done for each file. The function that it gives waits for the answers, in the order asked."""
        shares = [
            child.start(work, share)
            for child in self._children
            if (share := {at: each for at, each in questions.items() if self._homes.get(at) is child})
        ]

        def answers() -> dict[str, Answer]:
            found = {at: each for share in shares for at, each in share.result().items()}
            with self._parsing:
                found |= {at: answer(self._parser, work, at, each) for at, each in questions.items() if at not in found}
            return {at: found[at] for at in questions}

        return answers

    def ask(
        self, work: Callable[[Parser, str, Question], Answer], questions: Mapping[str, Question]
    ) -> dict[str, Answer]:
        return self.start(work, questions)()


def _cost(file: FileChange) -> int:
    return len(file.old.data) + len(file.new.data) + BYTES_A_CHANGED_LINE * sum(span.size for span in file.spans)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
