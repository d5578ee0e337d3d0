"""OpenAI's Chat Completions, and the services that speak it."""

from collections.abc import Set
from typing import Any, ClassVar

from differential.credentials import quotable
from differential.grouping.backends.builtin import dig, number, text_of
from differential.grouping.backends.errors import FilteredError, UnusableReplyError
from differential.grouping.backends.faults import StatusError
from differential.grouping.backends.http import SCHEMA_REFUSED, HttpBackend
from differential.grouping.backends.ollama import was_truncated
from differential.grouping.backends.protocol import Reply, Request


class OpenAI(HttpBackend):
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
        return 128_000 if self._hosted else 32_000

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
