"""What a backend is: something that answers a prompt. See docs/python.md."""

from dataclasses import dataclass
from typing import Any, Protocol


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
