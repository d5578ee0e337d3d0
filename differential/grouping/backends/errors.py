"""The ways in which a backend fails, sorted by what can be done about them."""

import re

from differential.errors import DifferentialError

LARGEST_REPLY = 1 << 20  # In characters. The longest reply that is asked for is about a twentieth of this.
LARGEST_BODY = 8 * LARGEST_REPLY  # In bytes, with room for a model's thinking and for JSON's escapes.

# How OpenAI, Anthropic, Gemini, vLLM, llama.cpp, LM Studio and Ollama say that a prompt does not fit.
OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|request[ _]too[ _]large|maximum number of tokens", re.I
)

CHECK_HINT = "Test it with `differential backends --check NAME`."


class BackendError(DifferentialError):
    """No further request is worth sending. The message ends a sentence that starts with the backend's name."""

    def __init__(self, message: str, hint: str = CHECK_HINT) -> None:
        super().__init__(message, hint)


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
