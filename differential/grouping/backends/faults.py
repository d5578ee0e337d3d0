"""Reading the error that an HTTP service gave: what it says, and whether to try again."""

import json
import re
from collections.abc import Mapping

from differential.credentials import quotable
from differential.grouping.backends.builtin import dig
from differential.grouping.backends.errors import CHECK_HINT, BackendError
from differential.transport import retry_after

# A limit that no short wait will lift, in the words of OpenAI, Anthropic and OpenRouter.
_SPENT = re.compile(r"insufficient_quota|credit.balance|(spend|usage)_limit|API usage limits|(budget|key) limit", re.I)
_BAD_KEY = re.compile(r"(invalid|incorrect).{0,12}api.key|api.key.(is.)?(not.valid|invalid)", re.IGNORECASE)
_FILTERED = re.compile(r"content.(filter|policy|management)|flagged|moderation|prompt.injection", re.IGNORECASE)


class StatusError(BackendError):
    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        """`body` is parsed JSON, or text where it is not JSON."""
        error = _error_in(body)
        if status == 200:  # OpenRouter reports a provider's failure so, with the real status inside.
            code = dig(error, "code")
            status = code if type(code) is int else 200
        self.status = status
        self.words = (error if isinstance(error, str) else json.dumps(error))[:4000]  # With its type, code and param.
        cause = _providers_error(error)
        waits = (retry_after(headers), _retry_delay(error), _retry_delay(cause))
        self.wait = next((wait for wait in waits if wait is not None), None)
        # A filter's message may quote the change, so its words are searched for nothing else.
        self.filtered = status in (200, 400, 403) and bool(_FILTERED.search(self.words))
        # OpenRouter's 402 names a wait when the credit is only held by requests in flight.
        self.spent = not self.filtered and (self.wait is None if status == 402 else bool(_SPENT.search(self.words)))
        self.bad_key = not self.filtered and (status in (401, 403) or bool(_BAD_KEY.search(self.words)))
        self._advice = headers.get("x-should-retry")
        said = quotable(str(dig(error, "message") or self.words))
        if cause:
            said += f": {quotable(str(dig(cause, 'message') or cause))}"
        answered = "answered with an error" if status == 200 else f"answered HTTP {status}"
        super().__init__(f"{answered}: {said}" if said else answered, self._next_step())

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed after a wait."""
        if self.spent or self.bad_key or self.about_the_request or self._advice == "false":
            return False
        return self._advice == "true" or self.status in (402, 408, 409, 429) or self.status >= 500

    @property
    def about_the_request(self) -> bool:
        """Whether another request may succeed at once."""
        if self.spent or self.bad_key:
            return False
        if self.filtered:
            return True
        if self.status == 429:  # OpenAI: this one request is above the account's tokens per minute.
            return "request too large" in self.words.lower()
        if self.status in (500, 501):  # Local servers report a schema that they cannot compile as their own fault.
            return bool(re.search(r"schema|grammar|context (size|length)", self.words, re.IGNORECASE))
        return self.status in (200, 400, 413, 422)

    def _next_step(self) -> str:
        if self.spent:
            return "Add credit or raise the limit with the service."
        if "anthropic-workspace-id" in self.words:
            return 'Name the workspace in its config: headers = { anthropic-workspace-id = "wrkspc_..." }.'
        if self.bad_key:
            return "Check the key, and that it may use this model. `differential backends` shows which key is used."
        if self.status == 404 or 300 <= self.status < 400:
            return "Check its base_url, and name a model that the service has with --model."
        return "Try again later, or lower `concurrency` in your config." if self.passing else CHECK_HINT


def _error_in(body: object) -> object:
    return dig(body, "error") or dig(body, 0, "error") or body  # Gemini wraps its errors in a list.


def _providers_error(error: object) -> object:
    """OpenRouter says only that its provider failed, and passes the provider's answer on, often as JSON in a string."""
    raw = dig(error, "metadata", "raw")
    try:
        return _error_in(json.loads(raw) if isinstance(raw, str) else raw)
    except (ValueError, RecursionError):
        return raw


def _retry_delay(error: object) -> float | None:
    """Gemini's wait, from the RetryInfo among an error's details."""
    details = dig(error, "details")
    for detail in details if isinstance(details, list) else ():
        if found := re.fullmatch(r"([0-9]{1,12}(\.[0-9]+)?)s", str(dig(detail, "retryDelay"))):
            return float(found[1])
    return None
