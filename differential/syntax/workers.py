"""Share the files among cores. Parsing holds the GIL, so that takes processes.

A tree cannot be sent from one process to another. So each file stays with the process that first parsed it, and the
stages send their questions there. A child may die of a parse; this process then does its work, behind the guard.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar

from differential.model.change import FileChange
from differential.syntax.guard import become_expendable
from differential.syntax.parsed import Parser

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Question = TypeVar("Question")
Answer = TypeVar("Answer")

WORTH_A_PROCESS = 150_000  # Bytes to parse. Less is done sooner than a process can start and report.
MOST_PROCESSES = 8  # Beyond this, the one process that gathers the results is the limit.
BYTES_A_CHANGED_LINE = 300  # Lexing and aligning one takes about as long as parsing this many.
ORPHAN_SECONDS = 0.2  # How often a child looks whether its parent is gone.


class Workers:
    def __init__(self, files: Sequence[FileChange]) -> None:
        self.parser = Parser(files)
        self._children: list[tuple[BaseProcess, Connection]] = []
        self._homes: dict[int, int] = {}  # By file: 0 for this process, and from 1 for a child.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process, connection in self._children:
            connection.close()
            process.kill()
            process.join()

    def share_out(self, indexes: Sequence[int]) -> None:
        files = self.parser.files
        sizes = {index: len(files[index].old.data) + len(files[index].new.data) for index in indexes}
        # Only on Linux is a fork both safe and free of copying; elsewhere the work is done here.
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
        wanted = min(cores, MOST_PROCESSES, len(sizes), sum(sizes.values()) // WORTH_A_PROCESS)
        for _ in range(wanted if wanted > 1 else 0):
            with suppress(OSError):  # A machine that refuses a process only makes the run slower.
                self._start_child()
        costs = {at: size + BYTES_A_CHANGED_LINE * sum(s.size for s in files[at].spans) for at, size in sizes.items()}
        # This process takes no share, since the guard would have each of its files parsed twice.
        loads = dict.fromkeys(range(1, len(self._children) + 1), 0)
        for index in sorted(costs, key=lambda index: -costs[index]) if loads else ():
            home = self._homes[index] = min(loads, key=loads.__getitem__)
            loads[home] += costs[index]

    def ask(
        self, work: Callable[[Parser, int, Question], Answer], questions: Mapping[int, Question]
    ) -> dict[int, Answer]:
        """`work` for each file, in the order of `questions`. What a child fails to answer is worked out here."""
        shares: list[dict[int, Question]] = [{} for _ in range(len(self._children) + 1)]
        for index, question in questions.items():
            shares[self._homes.get(index, 0)][index] = question
        busy = []
        for (_, connection), share in zip(self._children, shares[1:], strict=True):
            with suppress(OSError):
                if share:
                    connection.send((work, share))
                    busy.append(connection)
        answers = _answer(self.parser, work, shares[0])
        for connection in busy:
            with suppress(OSError, EOFError):
                answers |= connection.recv()
        answers |= _answer(self.parser, work, {at: each for at, each in questions.items() if at not in answers})
        return {index: answers[index] for index in questions}

    def _start_child(self) -> None:
        from multiprocessing import current_process, get_context

        if current_process().daemon:
            return
        context = get_context("fork")
        here, there = context.Pipe()
        others = [here, *(connection for _, connection in self._children)]
        process = context.Process(target=_serve, args=(self.parser, there, others, os.getpid()), daemon=True)
        # Held back, or Ctrl-C would print a traceback from a child that has not yet got to `_serve`.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            process.start()
            there.close()
            self._children.append((process, here))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _answer(parser: Parser, work: Callable[[Parser, int, Any], Answer], share: Mapping[int, Any]) -> dict[int, Answer]:
    answers = {}
    for index, question in share.items():
        try:
            answers[index] = work(parser, index, question)
        except RecursionError:  # Nested too deeply to walk.
            parser.give_up(index)
            answers[index] = work(parser, index, question)
    return answers


def _serve(parser: Parser, connection: "Connection", inherited: Sequence["Connection"], parent: int) -> None:
    """Until the parent ends it, or dies. The parent meets any fault again."""
    become_expendable()
    for other in inherited:
        other.close()
    with suppress(Exception):
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
        while True:
            connection.send(_answer(parser, *connection.recv()))
    os._exit(0)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its children, and a busy child would not notice for a long time."""
    while os.getppid() == parent:
        time.sleep(ORPHAN_SECONDS)
    os._exit(0)
