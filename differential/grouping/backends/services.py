"""The HTTP kinds of backend: what each is sent, and how its answer is read."""

import re
from collections.abc import Set
from typing import Any, ClassVar

from differential.config import Settings
from differential.credentials import quotable
from differential.grouping.backends.connection import (
    UNKNOWN_WINDOW,
    anthropic_tokens,
    dig,
    number,
    text_of,
)
from differential.grouping.backends.http import SCHEMA_REFUSED, HttpBackend, StatusError, from_environment
from differential.grouping.backends.protocol import (
    BackendError,
    FilteredError,
    Reply,
    Request,
    UnusableReplyError,
    estimate_tokens,
)

_USUAL_WINDOWS = tuple(1 << power for power in range(11, 19))
_KEPT = 8  # A truncated prompt keeps a few tokens of its start, so its count is near a window and not on it.


class OpenAI(HttpBackend):
    """OpenAI's Chat Completions, and the services that speak it."""

    default_model = "gpt-6-luna"
    default_url = "https://api.openai.com/v1"
    url_variable = "OPENAI_BASE_URL"
    key_variable = "OPENAI_API_KEY"
    endpoint = "/chat/completions"
    features: ClassVar = {
        "store": r"\bstore\b",
        "cap_field": r"max_(completion_)?tokens",
        "schema": SCHEMA_REFUSED,
        "json": r"response_format|json_object|json mode|invalid argument",
        "system": r"system.{0,20}(role|support)|(role|support).{0,20}system|developer instruction|roles must alternate",
    }

    @property
    def default_window(self) -> int:
        return 128_000 if self._hosted else UNKNOWN_WINDOW

    @property
    def takes_max_items(self) -> bool:
        return self.loopback

    @property
    def _azure(self) -> bool:
        return self.host.endswith((".azure.com", ".azure.us", ".azure.cn", ".azure-api.net"))

    @property
    def _hosted(self) -> bool:
        """Whether it is known to be one of OpenAI's own models."""
        return self.official or self._azure or self.host.endswith(".api.openai.com")

    def headers(self, key: str) -> dict[str, str]:
        return {"api-key": key} if key and self._azure else super().headers(key)

    def body(self, request: Request, without: Set[str]) -> dict[str, Any]:
        # Reasoning models refuse the old field. Other servers may ignore the new one, and run on with no cap.
        new_field = self._hosted != ("cap_field" in without)
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}]
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "user", "content": request.text}] if "system" in without else messages,
            "max_completion_tokens" if new_field else "max_tokens": request.max_output_tokens,
        }
        if self._hosted and "store" not in without:  # Other services refuse a field that they do not know.
            body["store"] = False
        if "schema" not in without:
            schema = {"name": "groups", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json" not in without:
            body["response_format"] = {"type": "json_object"}
        return body

    def read(self, body: object, request: Request) -> Reply:
        choice = dig(body, "choices", 0)
        if dig(choice, "error"):
            raise StatusError(200, choice, {})
        finish, text = dig(choice, "finish_reason"), text_of(dig(choice, "message", "content"))
        if finish == "content_filter":
            raise FilteredError("refused because of its content filter")
        if refusal := dig(choice, "message", "refusal"):
            raise UnusableReplyError(f"refused: {quotable(str(refusal))}")
        read = number(dig(body, "usage", "prompt_tokens"))
        # Ollama's endpoint of this protocol cannot be told not to truncate.
        truncated = not self._hosted and was_truncated(request, read)
        return Reply(text, read, number(dig(body, "usage", "completion_tokens")), finish == "length" or truncated)


class Anthropic(HttpBackend):
    """Anthropic's Messages."""

    default_model = "claude-haiku-5-5"
    default_url = "https://api.anthropic.com"
    url_variable = "ANTHROPIC_BASE_URL"
    key_variable = "ANTHROPIC_API_KEY"
    headers_variable = "ANTHROPIC_CUSTOM_HEADERS"
    endpoint = "/v1/messages"
    features: ClassVar = {"schema": SCHEMA_REFUSED + "|output format"}

    def token_variable(self, settings: Settings) -> str | None:
        """A gateway's token goes only where the environment points, and never replaces a key that Anthropic takes."""
        if settings.base_url or settings.api_key_env or (self.official and self._usual_key):
            return None
        return "ANTHROPIC_AUTH_TOKEN" if from_environment("ANTHROPIC_AUTH_TOKEN") else None

    @property
    def default_window(self) -> int:
        return 200_000 if self.official else UNKNOWN_WINDOW

    def headers(self, key: str) -> dict[str, str]:
        # The documentation gives x-api-key and the SDK sends a bearer token; a gateway may know only one.
        api_key = {"x-api-key": self._usual_key} if self._usual_key else {}
        return {"anthropic-version": "2026-10-21"} | super().headers(key) | api_key

    def body(self, request: Request, without: Set[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "max_tokens": request.max_output_tokens,
            "system": request.system,
            "messages": [{"role": "user", "content": request.prompt}],
        }
        if "schema" not in without:
            body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        return body

    def read(self, body: object, request: Request) -> Reply:
        stop = dig(body, "stop_reason")
        if stop == "schema_enforcement_failed":
            raise StatusError(200, stop, {})
        cut_off = stop in ("max_tokens", "model_context_window_exceeded")
        if stop != "end_turn" and not cut_off:
            raise UnusableReplyError("refused" if stop == "refusal" else f"stopped early: {quotable(str(stop))}")
        return Reply(text_of(dig(body, "content")), *anthropic_tokens(dig(body, "usage")), cut_off)


class Ollama(HttpBackend):
    """Ollama's own API, the only one through which its window can be set."""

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
    takes_max_items = True

    @property
    def window(self) -> int:
        return self._settings.context_window or self.default_window

    def choose_url(self, settings: Settings) -> str:
        url = super().choose_url(settings)
        if "://" not in url:  # OLLAMA_HOST may leave out the scheme, the host or the port.
            host, slash, path = url.partition("/")
            port = "" if re.search(r":\d+$", host) else ":11434"
            url = f"http://{'127.0.0.1' if host.startswith(':') else ''}{host}{port}{slash}{path}"
        return url.removesuffix("/v1")  # That is its OpenAI endpoint, which guides often give.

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
