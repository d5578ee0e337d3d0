"""What a backend is: something that answers a prompt, or fails in one of a few ways. See docs/python.md."""

import re
from dataclasses import dataclass
from typing import Any, Protocol

# How OpenAI, Anthropic, Gemini, vLLM, llama.cpp, LM Studio and Ollama say that a prompt does not fit.
OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|request[ _]too[ _]large|maximum number of tokens", re.I
)

# Each digit, mark and non-ASCII byte counts as one, so that the estimate is seldom low.
# On real prompts it is 0.97 to 1.17 times the count of SmolLM2's tokenizer.
_PIECE = re.compile(rb" ?[A-Z]?[a-z]{1,6}| ?[A-Z]{1,2}| ?[!-/:-@\[-`{-~]|.", re.DOTALL)


@dataclass(frozen=True)
class Request:
    system: str  # The instructions.
    prompt: str  # The classes, with secrets masked.
    schema: dict[str, Any]  # A JSON Schema of the reply, for a service that can enforce one.
    max_output_tokens: int

    @property
    def text(self) -> str:
        """Both parts, for a model that takes a single prompt."""
        return f"{self.system}\n{self.prompt}"


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int | None = None  # Estimated where they are None.
    output_tokens: int | None = None
    cut_off: bool = False  # The request or the reply did not fit. The classes are sent again in two halves.


class Backend(Protocol):
    """It may also have a `model`, which is reported, and a `context_window` in tokens."""

    @property
    def name(self) -> str:
        """Names it in the plan and, with `model`, in the cache."""

    def complete(self, request: Request) -> Reply:
        """Any exception is a failure of the backend."""


class BackendError(Exception):
    """No further request is worth sending. The message ends a sentence that starts with the backend's name."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message, self.hint = message, hint

    def next_step(self, backend: str) -> str:
        return self.hint or f"Test it with `differential backends --check {backend}`."


class ObstacleError(BackendError):
    """It is not set up to work, which can be told without calling it."""

    def __init__(self, lack: str, hint: str) -> None:
        super().__init__(f"has {lack}", hint)
        self.lack = lack


class TooLongError(BackendError):
    """The request or its reply did not fit. A smaller one may."""

    def __init__(self, message: str, hint: str = "Set context_window and max_output_tokens to the model's limits."):
        super().__init__(message, hint)


class UnusableReplyError(BackendError):
    """This reply is no good. One to another request may be."""

    def __init__(self, message: str, hint: str = "Run it again, or try another model.") -> None:
        super().__init__(message, hint)


class FilteredError(UnusableReplyError):
    """The service will not take this text. That says nothing of the key, the model or any other request."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "Loosen the service's content filter, or use another backend.")


def estimate_tokens(text: str) -> int:
    return len(_PIECE.findall(text.encode("utf-8", "replace")))
