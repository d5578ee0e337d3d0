"""Ollama's own API, the only one through which its window can be set."""

import re
from collections.abc import Set
from typing import Any, ClassVar

from differential.config import Settings
from differential.grouping.backends.builtin import dig, number, text_of
from differential.grouping.backends.errors import BackendError
from differential.grouping.backends.faults import StatusError
from differential.grouping.backends.http import HttpBackend
from differential.grouping.backends.protocol import Reply, Request
from differential.grouping.backends.tokens import estimate_tokens

_USUAL_WINDOWS = tuple(1 << power for power in range(11, 19))
_KEPT = 8  # A truncated prompt keeps a few tokens of its start, so its count is near a window and not on it.


class Ollama(HttpBackend):
    default_model = "gemma4"
    default_url = "http://127.0.0.1:11434"
    url_variable = "OLLAMA_HOST"
    key_variable = "OLLAMA_API_KEY"
    needs_key = False
    endpoint = "/api/chat"
    default_window = 16_384  # A larger one costs memory that a laptop may not have.
    default_concurrency = 1  # It queues the rest, whose time would then run out while they wait.
    default_timeout = 900  # On a CPU, reading a full window takes minutes.
    features: ClassVar = {"think": r"\bthink", "schema": r"format|schema|grammar", "json": r"format"}

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.base_url = self.base_url.removesuffix("/v1")  # That is its OpenAI endpoint, which guides often give.
        self.window = settings.context_window or self.default_window

    def url_from_environment(self) -> str:
        """OLLAMA_HOST may leave out the scheme, the host or the port."""
        value = super().url_from_environment()
        if not value or "://" in value:
            return value
        host, slash, path = value.partition("/")
        port = "" if re.search(r":\d+$", host) else ":11434"
        return f"http://{'127.0.0.1' if host.startswith(':') else ''}{host}{port}{slash}{path}"

    def body(self, request: Request, without: Set[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}],
            "stream": False,
            "truncate": False,  # Or it drops the start of a prompt that is too long, and says nothing.
            "shift": False,
            "options": {"num_ctx": self.window, "num_predict": request.max_output_tokens, "temperature": 0},
        }
        if "think" not in without:
            body["think"] = False
        if "json" not in without:
            body["format"] = "json" if "schema" in without else request.schema
        return body

    def complete(self, request: Request) -> Reply:
        try:
            return super().complete(request)
        except StatusError as error:
            if error.status == 404 and "model" in error.words:
                raise BackendError(error.message, f"Run `ollama pull {self.model}`, or use --model.") from error
            raise

    def read(self, body: object, request: Request) -> Reply:
        content, read = dig(body, "message", "content"), number(dig(body, "prompt_eval_count"))
        unfinished = dig(body, "done_reason") == "length" or dig(body, "done") is False
        cut_off = unfinished or was_truncated(request, read, self.window, self.window // 2)
        return Reply(text_of(content), read, number(dig(body, "eval_count")), cut_off)


def was_truncated(request: Request, read: int | None, *windows: int) -> bool:
    """A server that truncates in silence reports having read a whole window, or half of one, of a longer prompt."""
    if read is None or all(abs(read - window) > _KEPT for window in _USUAL_WINDOWS + windows):
        return False
    return estimate_tokens(request.text) > read - _KEPT
