"""Getting answers: from the cache, or from the backend within its limits of concurrency, tokens and time."""

import contextlib
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.cache import Cache
from differential.events import Events
from differential.grouping.audit import Audited, audit
from differential.grouping.backends.connection import Connection
from differential.grouping.backends.protocol import (
    BackendError,
    FilteredError,
    Reply,
    TooLongError,
    UnusableReplyError,
    estimate_tokens,
)
from differential.grouping.llm.question import Question
from differential.grouping.llm.reply import Proposal, parse_reply
from differential.model.kinds import CacheState
from differential.model.plan import Usage
from differential.text import count

MOST_UNUSABLE = 3  # Replies in a row. After that the model is taken to be unfit, and is paid no more.
TICK = 0.2  # On Windows, Ctrl-C is noticed only between waits.


class Answer(NamedTuple):
    question: Question
    proposal: Proposal
    audited: Audited  # Its groups.


class Asker:
    """One run's dealings with a backend. Only `Connection.ask` runs outside the calling thread."""

    def __init__(self, connection: Connection, cache: Cache, events: Events) -> None:
        self.failure: BackendError | None = None  # Why the latest question went unanswered.
        self.usage = Usage(requests=0, input_tokens=0, output_tokens=0, estimated=False)
        self.connection = connection
        self._cache = cache
        self._events = events
        self._deadline = time.monotonic() + connection.deadline
        self.stopped_by: BackendError | None = None  # Why no more are sent.
        self.hits = self._misses = self._unusable = 0
        self._waiting: deque[Question] = deque()
        self._flying: dict[int, Question] = {}
        self._landed: queue.SimpleQueue[tuple[int, Reply | BackendError]] = queue.SimpleQueue()
        self._answers: list[Answer] = []

    @property
    def cache_state(self) -> CacheState:
        if self.hits:
            return "partial" if self._misses else "hit"
        return "miss" if self._misses and self._cache.enabled else "off"

    def ask(self, questions: Sequence[Question], doing: str) -> list[Answer]:
        """The answers that could be had, in the order of their entries however they arrived."""
        self._answers, self._waiting = [], deque()
        self._enqueue(questions)
        total = sum(len(question.entries) for question in questions)
        try:
            while self._launch():
                done = sum(len(answer.question.entries) for answer in self._answers)
                self._events.progress(f"{doing} with {self.connection.name}: {done:,} of {total:,}")
                with contextlib.suppress(queue.Empty):
                    self._land(*self._landed.get(timeout=TICK))
        except BaseException:  # Ctrl-C: what has arrived is paid for.
            while not self._landed.empty():
                self._land(*self._landed.get())
            raise
        position = {entry.id: at for at, entry in enumerate(e for question in questions for e in question.entries)}
        return sorted(self._answers, key=lambda answer: position[answer.question.entries[0].id])

    def _enqueue(self, questions: Sequence[Question]) -> None:
        unanswered = []
        for question in as_last_asked(questions, self.connection, self._cache):
            try:
                cached = self._cache.get(question.key(self.connection.identity)) or b""
                self._answer(question, parse_reply(cached.decode(errors="replace"), question.task.asks_for))
                self.hits += 1
            except BackendError:
                unanswered.append(question)
                self._misses += 1
        # Halves go first, so that a backend for which nothing is small enough is found out in a few requests.
        self._waiting.extendleft(reversed(unanswered))

    def _launch(self) -> bool:
        """Send what may be sent now. False once there is nothing to wait for."""
        limits = self.connection
        if (self._waiting or self._flying) and time.monotonic() > self._deadline and self._landed.empty():
            self._stop(BackendError(f"passed its deadline of {limits.deadline} s", _raise_limit("deadline")))
            for question in self._flying.values():
                self._count(question, Reply(""))
            self._flying.clear()
            self._landed = queue.SimpleQueue()  # A late reply lands in the old one.
        while self._waiting and not self.stopped_by and len(self._flying) < limits.concurrency:
            # Each request in flight is taken to use all the output that it may, so the budget is never passed.
            held = sum(asked.tokens + asked.max_output_tokens for asked in (*self._flying.values(), self._waiting[0]))
            if self.usage.input_tokens + self.usage.output_tokens + held > limits.token_budget:
                if not self._flying:
                    reached = f"reached its budget of {count(limits.token_budget, 'token')}"
                    self._stop(BackendError(reached, _raise_limit("token_budget")))
                break
            question = self._waiting.popleft()
            self._flying[id(question)] = question
            # A daemon, since a read from a socket cannot be interrupted and must not hold up the exit.
            threading.Thread(target=self._fly, args=(question, self._landed), daemon=True).start()
        return bool(self._flying)

    def _fly(self, question: Question, landed: "queue.SimpleQueue[tuple[int, Reply | BackendError]]") -> None:
        try:
            landed.put((id(question), self.connection.ask(question.request)))
        except BackendError as error:
            landed.put((id(question), error))
        except BaseException as error:  # Such as SystemExit. Unreported, it would be waited for until the deadline.
            landed.put((id(question), BackendError(f"raised {type(error).__name__}")))

    def _land(self, ticket: int, outcome: Reply | BackendError) -> None:
        question = self._flying.pop(ticket)
        self._count(question, outcome)
        try:
            if isinstance(outcome, BackendError):
                raise outcome
            proposal = proposal_in(outcome, question)
        except TooLongError as error:
            if len(question.entries) > 1:
                self._enqueue(question.halves())
            else:
                self._stop(error)
        except UnusableReplyError as error:
            if not isinstance(error, FilteredError):
                self._unusable += 1
            if self._unusable >= MOST_UNUSABLE:
                self._stop(error)
            elif not self.stopped_by:
                self.failure = error
        except BackendError as error:
            self._stop(error)
        else:
            self._unusable = 0
            self._cache.put(question.key(self.connection.identity), outcome.text.encode(errors="replace"))
            self._answer(question, proposal)

    def _answer(self, question: Question, proposal: Proposal) -> None:
        self._answers.append(Answer(question, proposal, audit(proposal.groups, question.ids)))

    def _stop(self, error: BackendError) -> None:
        if not self.stopped_by:
            self.failure = self.stopped_by = error

    def _count(self, question: Question, outcome: Reply | BackendError) -> None:
        if not isinstance(outcome, Reply | UnusableReplyError):  # An error is not billed; a refusal is.
            return
        reply = outcome if isinstance(outcome, Reply) else Reply("")
        sent = question.tokens if reply.input_tokens is None else reply.input_tokens
        received = estimate_tokens(reply.text) if reply.output_tokens is None else reply.output_tokens
        self.usage = Usage(
            requests=self.usage.requests + 1,
            input_tokens=self.usage.input_tokens + sent,
            output_tokens=self.usage.output_tokens + received,
            estimated=self.usage.estimated or reply.input_tokens is None or reply.output_tokens is None,
        )


def _raise_limit(setting: str) -> str:
    return f"Raise `{setting}` for this backend in your config, or run again to continue from the cache."


def proposal_in(reply: Reply, question: Question) -> Proposal:
    if reply.cut_off:
        raise TooLongError("ran out of room for the request or its reply")
    return parse_reply(reply.text, question.task.asks_for)


def as_last_asked(questions: Sequence[Question], connection: Connection, cache: Cache) -> Iterator[Question]:
    """Rather than be paid for again, a question is put as it was answered: before later commits, or in halves."""

    def answered(question: Question) -> Question | None:
        return next((version for version in question.versions() if cache.get(version.key(connection.identity))), None)

    if not cache.readable:
        yield from questions
        return
    for question in questions:
        part = question
        while not (found := answered(part)) and len(part.entries) > 1:
            part = part.halves()[0]
        if found and part is not question:
            yield from as_last_asked(question.halves(), connection, cache)
        else:
            yield found or question
