"""What the built-in kinds have beyond the protocol."""

import threading
from abc import ABC, abstractmethod
from typing import ClassVar

from differential.config import Settings
from differential.grouping.backends.errors import BackendError
from differential.grouping.backends.protocol import Reply, Request


class BuiltIn(ABC):
    """`complete` is called from several threads at once, and `close` from yet another."""

    default_model: ClassVar[str | None] = None
    default_concurrency: ClassVar[int] = 4  # Within the lowest paid rate limits of the hosted services.
    default_timeout: ClassVar[int] = 300  # A reasoning model can think for minutes about a full batch.

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.model = settings.model or self.default_model
        self.timeout = settings.timeout or self.default_timeout
        self.closed = threading.Event()

    @property
    @abstractmethod
    def address(self) -> str | tuple[str, ...]:
        """The URL or the command."""

    @property
    @abstractmethod
    def default_window(self) -> int: ...

    @abstractmethod
    def obstacle(self) -> BackendError | None:
        """What stops it from working, as far as can be told without calling it."""

    @abstractmethod
    def complete(self, request: Request) -> Reply: ...

    @abstractmethod
    def close(self) -> None:
        """Abandon what is in flight."""

    def timed_out(self) -> BackendError:
        return BackendError(
            f"did not answer within {self.timeout} s", "Raise `timeout` in your config, or try a faster model."
        )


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
