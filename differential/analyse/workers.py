"""Answer questions about files: from the cache, or else in worker processes, since parsing holds the GIL and can crash.

A tree cannot be sent from one process to another. So each file stays with the process that first parsed it, and the
stages send their questions there.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self, TypeVar

from differential import values
from differential.analyse.process import StartMethod, Worker
from differential.analyse.syntax.parsed import MOST_KEPT, Parser
from differential.cache import NO_CACHE, Cache
from differential.model.change import FileChange

Question = TypeVar("Question")
Answer = TypeVar("Answer")

# It must be a pure function of the question, and of the files that it gets from the parser.
Work = Callable[[Parser, str, Question], Answer]

# Only on Linux is a fork safe. On macOS the system's libraries may be in use by another thread.
START_METHOD: StartMethod = "fork" if sys.platform == "linux" else "spawn"
# Bytes to parse, for each further process. Less is done sooner than a process can start and report.
WORTH_A_PROCESS = 90_000 if START_METHOD == "fork" else 450_000
MOST_PROCESSES = 8  # Beyond this, the one process that gathers the results is the limit.
BYTES_A_CHANGED_LINE = 2_000  # Lexing and aligning one takes about as long as parsing this many.
HUGE_COST = 500_000_000  # So few trees of such a change could be kept that they are not worth their memory.
USUAL_COST = 20_000  # Of a file that is not in the change.


class Workers:
    """Until `start_processes`, questions are answered in this process."""

    def __init__(self, files: Mapping[str, FileChange], cache: Cache = NO_CACHE) -> None:
        self._files, self._cache = files, cache
        self._loads = {Worker(Parser(files), None): 0}
        self._homes: dict[str, Worker] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._loads:
            worker.kill()
        for worker in self._loads:
            worker.close()

    def start_processes(self, method: StartMethod | None = None) -> None:
        """A caller that has threads must ask for "spawn"."""
        cost = sum(map(_cost, self._files.values()))
        worth = min(MOST_PROCESSES, len(self._files), cost // WORTH_A_PROCESS)
        # However small the change, the files that use its names are parsed too, and a fork costs next to nothing.
        fewest = 2 if (method or START_METHOD) == "fork" else 1
        wanted = min(_cores(), max(fewest, worth))
        room = MOST_KEPT // wanted if cost < HUGE_COST else 0
        parsers = (Parser(self._files, room) for _ in range(wanted))
        self._loads = {Worker(parser, method or START_METHOD): 0 for parser in parsers}

    def ask(self, work: Work[Question, Answer], questions: Mapping[str, Question]) -> dict[str, Answer]:
        return self.start(work, questions)()

    def start(self, work: Work[Question, Answer], questions: Mapping[str, Question]) -> Callable[[], dict[str, Answer]]:
        """Has `work` done for each file. The function that it gives waits for the answers, in the order asked."""
        requests = {path: pickle.dumps((work, path, question)) for path, question in questions.items()}
        keys = {path: self._key(path, request) for path, request in requests.items()} if self._cache.enabled else {}
        known = self._recall(keys)
        shares = self._share_out([path for path in requests if path not in known])
        started = [(paths, worker.start([requests[path] for path in paths])) for worker, paths in shares.items()]
        asked = list(questions)

        def answers() -> dict[str, Answer]:
            while started:
                paths, future = started.pop()
                fresh = dict(zip(paths, future.result(), strict=True))
                self._cache.put_all({keys[path]: fresh[path] for path in paths if path in keys})
                for path in paths:  # The package may have been upgraded between our start and the worker's.
                    known[path], _ = values.load(fresh.pop(path), any_build=True)
            return {path: known[path] for path in asked}

        return answers

    def _share_out(self, paths: Collection[str]) -> dict[Worker, list[str]]:
        """A file that has no home yet goes to the worker with the least to do, the largest file first."""
        homeless = (path for path in paths if path not in self._homes)
        costs = {path: _cost(self._files[path]) if path in self._files else USUAL_COST for path in homeless}
        for path in sorted(costs, key=costs.__getitem__, reverse=True):
            home = self._homes[path] = min(self._loads, key=self._loads.__getitem__)
            self._loads[home] += costs[path]
        shares: dict[Worker, list[str]] = {}
        for path in paths:
            shares.setdefault(self._homes[path], []).append(path)
        return shares

    def _key(self, path: str, request: bytes) -> str:
        """Equal questions nearly always pickle alike. If they do not, as with a set, that costs only a miss."""
        return hashlib.sha256(f"{values.build_id()} {self._digest(path)}".encode() + request).hexdigest()

    def _digest(self, path: str) -> str | None:
        return self._files[path].digest if path in self._files else None

    def _recall(self, keys: Mapping[str, str]) -> dict[str, Any]:
        """An answer holds while every file that it rests on is as it was."""
        entries, known = self._cache.load_all(keys.values()), {}
        for path in (path for path, key in keys.items() if key in entries):
            value, digests = entries[keys[path]]
            if all(self._digest(other) == digest for other, digest in digests.items()):
                known[path] = value
        return known


def _cost(file: FileChange) -> int:
    return len(file.old.data) + len(file.new.data) + BYTES_A_CHANGED_LINE * sum(span.size for span in file.spans)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
