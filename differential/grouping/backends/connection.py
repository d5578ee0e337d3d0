"""What every kind of backend shares: its limits, its name in the cache, and a guarded way to ask it."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

from differential.config import SMALLEST_WINDOW, Settings
from differential.credentials import quotable
from differential.errors import UsageError
from differential.grouping.backends.protocol import (
    Backend,
    BackendError,
    ObstacleError,
    Reply,
    Request,
)
from differential.similarity.hashing import Value

TOKEN_BUDGET = 500_000  # For one run: several thousand classes, and about a dollar on a small hosted model.
LONGEST_OUTPUT = 16_000  # Room to think. Anthropic's SDK wants a stream for much more.
DEADLINE_IN_TIMEOUTS = 3  # The first requests, a repair and a merge.
UNKNOWN_WINDOW = 32_000  # For a model of which nothing is known. Few have less.
LARGEST_REPLY = 1 << 20  # In characters. The longest reply that is asked for is about a twentieth of this.
LARGEST_BODY = 8 * LARGEST_REPLY  # In bytes, with room for a model's thinking and for JSON's escapes.


class Connection(ABC):
    """`ask` is called from several threads at once, and `close` from yet another. Nothing is contacted before."""

    default_model: ClassVar[str | None] = None
    default_concurrency: ClassVar[int] = 4  # Within the lowest paid rate limits of the hosted services.
    default_timeout: ClassVar[int] = 300  # A reasoning model can think for minutes about a full batch.

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self._settings = name, settings
        self.model = settings.model or self.default_model
        self.timeout = settings.timeout or self.default_timeout
        self.deadline = settings.deadline or DEADLINE_IN_TIMEOUTS * self.timeout
        self.concurrency = settings.concurrency or self.default_concurrency
        self.token_budget = TOKEN_BUDGET if settings.token_budget is None else settings.token_budget

    @property
    @abstractmethod
    def address(self) -> str | tuple[str, ...]:
        """The URL or the command."""

    @property
    def destination(self) -> str:
        """The address, for people."""
        return str(self.address)

    @property
    def setup(self) -> str:
        """How it is set up, for a list of backends."""
        return self.destination

    @property
    def identity(self) -> Value:
        """For the cache. It never holds a key."""
        return self._settings.kind, self.address, self.model

    @property
    def default_window(self) -> int:
        return UNKNOWN_WINDOW

    @property
    def context_window(self) -> int:
        """No request is made larger than the budget, or none could be sent."""
        return min(self._settings.context_window or self.default_window, max(self.token_budget, SMALLEST_WINDOW))

    @property
    def max_output_tokens(self) -> int:
        window = self.context_window
        wanted = self._settings.max_output_tokens or min(window // 4, LONGEST_OUTPUT)
        return min(wanted, max(window // 4, window - SMALLEST_WINDOW))

    @property
    def takes_max_items(self) -> bool:
        """Local servers enforce that part of a schema. Some hosted services refuse it."""
        return False

    def annotates(self, flag: bool | None) -> bool:
        return self._settings.annotate if flag is None else flag

    def obstacle(self) -> ObstacleError | None:
        return None

    def ask(self, request: Request) -> Reply:
        """Whatever goes wrong is a `BackendError`: the backend may be anybody's code."""
        if obstacle := self.obstacle():
            raise obstacle
        try:
            reply = self.complete(request)
        except BackendError:
            raise
        except Exception as error:
            raise BackendError(f"raised {type(error).__name__}: {quotable(str(error))}") from error
        if not isinstance(reply, Reply) or not isinstance(reply.text, str):
            raise BackendError(
                "returned something other than a Reply with text", "Make `complete` return differential.Reply(text)."
            )
        return replace(reply, input_tokens=number(reply.input_tokens), output_tokens=number(reply.output_tokens))

    @abstractmethod
    def complete(self, request: Request) -> Reply: ...

    @abstractmethod
    def close(self) -> None:
        """Abandon what is in flight."""

    def timed_out(self) -> BackendError:
        return BackendError(
            f"did not answer within {self.timeout} s", "Raise `timeout` in your config, or try a faster model."
        )


class PythonBackend(Connection):
    """An object of the caller's."""

    default_concurrency = 1  # It need not be safe for threads.

    def __init__(self, backend: Backend) -> None:
        name, model = getattr(backend, "name", None), getattr(backend, "model", None)
        window = getattr(backend, "context_window", None) or UNKNOWN_WINDOW
        if not isinstance(name, str) or not callable(getattr(backend, "complete", None)):
            raise UsageError("The backend lacks a `name` or a `complete` method.", "See docs/python.md.")
        if not isinstance(window, int) or window < SMALLEST_WINDOW:
            raise UsageError(f"The context_window of {name} must be at least {SMALLEST_WINDOW}.", "See docs/python.md.")
        super().__init__(name, Settings("python", model if isinstance(model, str) else None, context_window=window))
        self._backend = backend

    @property
    def address(self) -> str:
        return self.name

    def complete(self, request: Request) -> Reply:
        return self._backend.complete(request)

    def close(self) -> None:
        """The object stays the caller's."""


def number(value: object) -> int | None:
    """A count of tokens, from a service that may send anything."""
    return value if type(value) is int and 0 <= value < 1 << 40 else None


def text_of(content: object) -> str:
    """A message's content: a string, or parts of which some are thinking."""
    if isinstance(content, list):
        return "".join(str(dig(part, "text")) for part in content if dig(part, "type") == "text")
    return content if isinstance(content, str) else ""


def dig(value: object, *path: str | int) -> object:
    """The value at `path` in parsed JSON, or None where the shape is not the documented one."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def anthropic_tokens(usage: object) -> tuple[int | None, int | None]:
    """Of input and output. Input that the service had cached is counted apart from the rest."""
    fresh = number(dig(usage, "input_tokens"))
    cached = sum(number(dig(usage, f"cache_{how}_input_tokens")) or 0 for how in ("read", "creation"))
    return None if fresh is None else fresh + cached, number(dig(usage, "output_tokens"))
