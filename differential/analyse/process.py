"""One worker process: how it starts, answers questions, and is replaced if a grammar kills it.

`multiprocessing` would spawn a child that runs the caller's script again, and that imports from the folder it starts
in, which holds the code under review. See adrs/0006-tree-sitter.md.
"""

import faulthandler
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import IO, Any, Literal, NamedTuple, NoReturn

from differential import values
from differential.analyse.syntax import grammars
from differential.analyse.syntax.parsed import Parser

StartMethod = Literal["fork", "spawn"]

# A parse that takes longer is taken to hang. Sound files take a third of a second for each megabyte.
LEAST_SECONDS = 3.0
SECONDS_A_BYTE = 10 / 1_000_000
# Each read waits for the GIL while the main thread is busy. A worker that has filled its pipe would wait too.
PIPE_BYTES = 1 << 20
DEATHS_TO_BLAME = 2  # Once may be chance, as when the system runs out of memory.

_SPAWNED = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve_stdin; serve_stdin()"


class WorkerError(Exception):
    """A fault in our own code, met in another process."""


def answer(parser: Parser, request: bytes) -> bytes:
    """With the digests of the files that it rests on, as `values.dump` gives them."""
    work, path, question = pickle.loads(request)
    parser.consulted.clear()
    try:
        value = work(parser, path, question)
    except RecursionError:  # Nested too deeply to walk.
        parser.give_up(path)
        value = work(parser, path, question)
    return values.dump((value, parser.consulted))


class _Pipes(NamedTuple):
    process: "subprocess.Popen[bytes] | int"
    requests: IO[bytes]
    answers: IO[bytes]


class Worker:
    """A fork is made at once, before the caller has threads. A spawn waits until there is a question."""

    def __init__(self, parser: Parser, method: StartMethod | None) -> None:
        """With no method it answers in this process, where nothing guards a parse."""
        self._parser, self._is_isolated = parser, method is not None
        self._talk = ThreadPoolExecutor(1)  # It has no thread before its first task, so a sibling can still fork.
        self._deaths: Counter[int | None] = Counter()  # By the checksum of the text that was last parsed.
        self._is_closed = False
        self._pipes: _Pipes | None = None
        if method == "fork":
            with suppress(OSError):
                self._pipes = _fork(parser)

    def start(self, requests: Sequence[bytes]) -> Future[list[bytes]]:
        return self._talk.submit(self._answer_all, requests)

    def kill(self) -> None:
        self._is_closed = True
        if self._pipes:
            _kill(self._pipes.process)

    def close(self) -> None:
        self._talk.shutdown(cancel_futures=True)
        self._bury()

    def _answer_all(self, requests: Sequence[bytes]) -> list[bytes]:
        answers: list[bytes] = []
        while len(answers) < len(requests) and not self._is_closed:
            # Where no process lives long enough to parse, a plan with no guard is better than one with no syntax.
            if self._is_isolated and not self._pipes and self._deaths[None] < DEATHS_TO_BLAME:
                self._spawn()
            if self._pipes:
                answers += self._exchange(self._pipes, requests[len(answers) :])
            else:
                answers.append(answer(self._parser, requests[len(answers)]))
        return answers

    def _exchange(self, pipes: _Pipes, requests: Sequence[bytes]) -> list[bytes]:
        """If the process dies, these are the answers that it gave until then."""
        answers: list[bytes] = []
        parsing: int | None = None
        try:
            _send(requests, pipes.requests)
            while len(answers) < len(requests):
                message = pickle.load(pipes.answers)
                if isinstance(message, WorkerError):
                    raise message
                if isinstance(message, bytes):
                    answers.append(message)
                else:  # The checksum of a text that it is about to parse.
                    parsing = message
        except (OSError, EOFError, pickle.UnpicklingError):
            self._bury()
            self._deaths[parsing] += 1
        return answers

    def _spawn(self) -> None:
        try:
            self._pipes = _spawn()
        except OSError:
            self._is_isolated = False
            return
        refused = {checksum for checksum, deaths in self._deaths.items() if deaths >= DEATHS_TO_BLAME}
        with suppress(OSError):  # If it has died already, the exchange finds that out.
            _send((self._parser, refused), self._pipes.requests)

    def _bury(self) -> None:
        if pipes := self._pipes:
            self._pipes = None
            _kill(pipes.process)
            for stream in (pipes.requests, pipes.answers):
                with suppress(OSError):
                    stream.close()
            with suppress(ChildProcessError):  # The caller may have asked the system to reap its children.
                if isinstance(pipes.process, int):
                    os.waitpid(pipes.process, 0)
                else:
                    pipes.process.wait()


def _fork(parser: Parser) -> _Pipes:
    assert sys.platform != "win32"
    (their_requests, requests), (answers, their_answers) = os.pipe(), os.pipe()
    if sys.platform == "linux":
        import fcntl

        for pipe in (requests, answers):
            with suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    # Held back for good in the child, which Ctrl-C would otherwise send back into the caller's code.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        if process := os.fork():
            return _Pipes(process, os.fdopen(requests, "wb"), os.fdopen(answers, "rb", PIPE_BYTES))
        # A pipe that stayed open here would never end for the process at its other end.
        low, high = sorted((their_requests, their_answers))
        for first, stop in ((3, low), (low + 1, high), (high + 1, os.sysconf("SC_OPEN_MAX"))):
            os.closerange(first, stop)
        _serve(their_requests, their_answers, parser)
    finally:
        os.close(their_requests)
        os.close(their_answers)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _spawn() -> _Pipes:
    if not sys.executable or getattr(sys, "frozen", False):
        raise OSError("No interpreter to run")
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _SPAWNED, *filter(None, map(str, sys.path))],
        bufsize=PIPE_BYTES,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is the parent's to handle.
    )
    assert process.stdin and process.stdout
    return _Pipes(process, process.stdin, process.stdout)


def _kill(process: "subprocess.Popen[bytes] | int") -> None:
    if not isinstance(process, int):
        process.kill()
    elif sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


def _send(message: object, stream: IO[bytes]) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


# The rest runs in the worker.


def serve_stdin() -> NoReturn:
    _serve(os.dup(0), os.dup(1), None)


def _serve(requests: int, answers: int, inherited: Parser | None) -> NoReturn:
    """Until the parent ends it, or dies."""
    try:
        gc.disable()
        _prepare_to_die()
        inbox: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_receive, args=(os.fdopen(requests, "rb"), inbox), daemon=True).start()
        parser, refused = (inherited, set()) if inherited else inbox.get()
        stream = os.fdopen(answers, "wb")
        grammars.guard = lambda data: _guarded(data, refused, stream)
        while True:
            requests_left = inbox.get()[::-1]
            while requests_left:
                try:
                    _send(answer(parser, requests_left.pop()), stream)
                except Exception:
                    _send(WorkerError(traceback.format_exc()), stream)
    finally:
        os._exit(0)


def _receive(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """The requests end when the parent does, even if it is killed. A busy worker must notice that too."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


@contextmanager
def _guarded(data: bytes, refused: set[int], parent: IO[bytes]) -> Iterator[None]:
    """A scanner that loops holds the GIL and calls nothing back, so only the end of the process stops it."""
    checksum = zlib.crc32(data)
    if checksum in refused:
        raise grammars.UnparsableError
    _send(checksum, parent)
    _die_after(LEAST_SECONDS + SECONDS_A_BYTE * len(data))
    try:
        yield
    finally:
        _die_after(0)


def _die_after(seconds: float) -> None:
    """Never, for 0. It counts processor time where it can, so that a busy machine gives the same plan."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    else:
        faulthandler.cancel_dump_traceback_later()


def _prepare_to_die() -> None:
    """Leave no message and no core file, and hold none of the parent's streams open."""
    faulthandler.disable()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
