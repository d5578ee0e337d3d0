"""Reading the error that an HTTP service gave: what it says, and whether to try again."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from differential.backends.builtin import dig
from differential.backends.errors import CHECK_HINT, BackendError
from differential.backends.secrets import quotable

# A 429 that no wait will mend. The codes are OpenAI's and Anthropic's.
_SPENT = re.compile(r"insufficient_quota|credit.balance|(spend|usage)_limit|API usage limits", re.IGNORECASE)
_BAD_KEY = re.compile(r"(invalid|incorrect).{0,12}api.key|api.key.(is.)?(not.valid|invalid)", re.IGNORECASE)


class StatusError(BackendError):
    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        """`body` is parsed JSON, or text where it is not JSON."""
        error = dig(body, "error") or dig(body, 0, "error") or body  # Gemini wraps its errors in a list.
        if status == 200:  # OpenRouter reports a provider's failure so, with the real status inside.
            code = dig(error, "code")
            status = code if type(code) is int else 200
        self.status = status
        self.words = (error if isinstance(error, str) else json.dumps(error))[:4000]  # With its type, code and param.
        self.spent = status == 402 or bool(_SPENT.search(self.words))
        self.bad_key = status in (401, 403) or bool(_BAD_KEY.search(self.words))
        self.wait = _retry_after(headers)
        self._advice = headers.get("x-should-retry")
        said = quotable(str(dig(error, "message") or self.words))
        answered = "answered with an error" if status == 200 else f"answered HTTP {status}"
        super().__init__(f"{answered}: {said}" if said else answered, self._next_step())

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed after a wait."""
        if self.spent or self.bad_key or self.about_the_request or self._advice == "false":
            return False
        return self._advice == "true" or self.status in (408, 409, 429) or self.status >= 500

    @property
    def about_the_request(self) -> bool:
        """Whether another request may succeed at once."""
        if self.spent or self.bad_key:
            return False
        if self.status == 429:  # OpenAI: this one request is above the account's tokens per minute.
            return "request too large" in self.words.lower()
        if self.status in (500, 501):  # Local servers report a schema that they cannot compile as their own fault.
            return bool(re.search(r"schema|grammar|context (size|length)", self.words, re.IGNORECASE))
        return self.status in (200, 400, 413, 422)

    def _next_step(self) -> str:
        if self.spent:
            return "Add credit or raise the limit with the service."
        if self.bad_key:
            return "Check the key, and that it may use this model. `differential backends` names its variable."
        if self.status == 404 or 300 <= self.status < 400:
            return "Check its base_url, and name a model that the service has with --model."
        return "Try again later, or lower its concurrency." if self.passing else CHECK_HINT


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
