"""One worker process: how it starts, answers questions and ends.

`multiprocessing` would spawn a child that runs the caller's script again, and that imports from the folder it starts
in, which holds the code under review.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, Literal, NoReturn, TypeVar

from differential.analyse.syntax.guard import become_expendable
from differential.analyse.syntax.parsed import Parser

Question = TypeVar("Question")
Answer = TypeVar("Answer")
StartMethod = Literal["fork", "spawn"]

_SPAWNED = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve_stdin; serve_stdin()"


def answer(parser: Parser, work: Callable[[Parser, str, Question], Answer], path: str, question: Question) -> Answer:
    try:
        return work(parser, path, question)
    except RecursionError:  # Nested too deeply to walk.
        parser.give_up(path)
        return work(parser, path, question)


class Child:
    def __init__(self, method: StartMethod, parser: Parser, siblings: Sequence["Child"]) -> None:
        """Raises OSError if it cannot start."""
        self._talk = ThreadPoolExecutor(1)  # It has no thread before its first task, so a sibling can still fork.
        self._process: subprocess.Popen[bytes] | int
        self._requests: IO[bytes]
        self._answers: IO[bytes]
        if method == "fork":
            self._fork(parser, siblings)
        else:
            self._spawn()
            self._talk.submit(self._send, parser)

    def start(
        self, work: Callable[[Parser, str, Question], Answer], share: Mapping[str, Question]
    ) -> Future[dict[str, Answer]]:
        """If the child dies, the result has the answers that it gave until then."""

        def exchange() -> dict[str, Answer]:
            answers = {}
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                for path, question in share.items():  # Each stays bytes, which are small, until its turn comes.
                    self._send(pickle.dumps((work, path, question), pickle.HIGHEST_PROTOCOL))
                for path in share:
                    answers[path] = pickle.load(self._answers)
            return answers

        return self._talk.submit(exchange)

    def kill(self) -> None:
        if not isinstance(self._process, int):
            self._process.kill()
        elif sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.kill(self._process, signal.SIGKILL)

    def close(self) -> None:
        self._talk.shutdown(cancel_futures=True)
        for stream in (self._requests, self._answers):
            with suppress(OSError):
                stream.close()
        with suppress(ChildProcessError):  # The caller may have asked the system to reap its children.
            os.waitpid(self._process, 0) if isinstance(self._process, int) else self._process.wait()

    def _send(self, message: object) -> None:
        _send(message, self._requests)

    def _fork(self, parser: Parser, siblings: Sequence["Child"]) -> None:
        assert sys.platform != "win32"
        (their_requests, requests), (answers, their_answers) = os.pipe(), os.pipe()
        self._requests, self._answers = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")
        # Held back for good in the child, which Ctrl-C would otherwise send back into the caller's code.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._process = os.fork()
            if not self._process:
                _serve(their_requests, their_answers, parser, [self, *siblings])
        finally:
            os.close(their_requests)
            os.close(their_answers)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _spawn(self) -> None:
        if not sys.executable or getattr(sys, "frozen", False):
            raise OSError("No interpreter to run")
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SPAWNED, *filter(None, map(str, sys.path))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle.
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout


def serve_stdin() -> NoReturn:
    _serve(os.dup(0), os.dup(1), None, [])


def _serve(requests: int, answers: int, parser: Parser | None, inherited: Sequence[Child]) -> NoReturn:
    """Until the parent ends it, or dies. The parent meets any fault again."""
    try:
        for other in inherited:
            other._requests.close()
            other._answers.close()
        gc.disable()
        become_expendable()
        inbox: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_receive, args=(os.fdopen(requests, "rb"), inbox), daemon=True).start()
        parser, stream = parser or inbox.get(), os.fdopen(answers, "wb")
        while True:
            _send(answer(parser, *pickle.loads(inbox.get())), stream)
    finally:
        os._exit(0)


def _receive(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """The requests end when the parent does, even if it is killed. A busy child must notice that too."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


def _send(message: object, stream: IO[bytes]) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()
