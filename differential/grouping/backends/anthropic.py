"""Anthropic's Messages."""

import os
from collections.abc import Set
from typing import Any, ClassVar

from differential.config import Settings
from differential.credentials import quotable
from differential.grouping.backends.builtin import dig, number, text_of
from differential.grouping.backends.errors import UnusableReplyError
from differential.grouping.backends.faults import StatusError
from differential.grouping.backends.http import SCHEMA_REFUSED, HttpBackend
from differential.grouping.backends.protocol import Reply, Request

TOKEN_VARIABLE = "ANTHROPIC_AUTH_TOKEN"


class Anthropic(HttpBackend):
    default_model = "claude-haiku-5-5"
    default_url = "https://api.anthropic.com"
    url_variable = "ANTHROPIC_BASE_URL"
    key_variable = "ANTHROPIC_API_KEY"
    headers_variable = "ANTHROPIC_CUSTOM_HEADERS"
    endpoint = "/v1/messages"
    features: ClassVar = {"schema": SCHEMA_REFUSED + "|output format"}

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._api_key = self._key
        # A gateway's token goes only where the environment points, and never in place of a key that Anthropic takes.
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if token and not (settings.base_url or settings.api_key_env or (self.official and self._key)):
            self.variable, self._key = TOKEN_VARIABLE, token
            self._secrets.append(token)

    @property
    def default_window(self) -> int:
        return 200_000 if self.official else 32_000

    def headers(self, key: str) -> dict[str, str]:
        # The documentation gives x-api-key and the SDK sends a bearer token; a gateway may know only one.
        api_key = {"x-api-key": self._api_key} if self._api_key else {}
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
        return Reply(text_of(dig(body, "content")), *tokens_used(dig(body, "usage")), cut_off)


def tokens_used(usage: object) -> tuple[int | None, int | None]:
    """Input that the service had cached is counted apart from the rest."""
    fresh = number(dig(usage, "input_tokens"))
    cached = sum(number(dig(usage, f"cache_{how}_input_tokens")) or 0 for how in ("read", "creation"))
    return None if fresh is None else fresh + cached, number(dig(usage, "output_tokens"))
