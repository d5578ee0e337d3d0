"""What the HTTP kinds share: the key, retries, reading an error, and stepping down from what a service refuses."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Mapping, Set
from dataclasses import replace
from string import Template
from typing import Any, ClassVar
from urllib.parse import urlsplit

from differential.config import Settings, header_fault, url_fault
from differential.credentials import quotable
from differential.grouping.backends.connection import LARGEST_BODY, Connection, dig
from differential.grouping.backends.protocol import (
    OVERFLOW,
    BackendError,
    FilteredError,
    ObstacleError,
    Reply,
    Request,
    TooLongError,
    UnusableReplyError,
)
from differential.transport import (
    NetworkError,
    PassingError,
    SetupError,
    TooLargeError,
    Transport,
    is_loopback,
    retry_after,
)

LONGEST_WAIT = 120  # The limit of the makers' SDKs: a longer Retry-After is taken as a no.
SMALLEST_CAP = 1024  # Under this, a refused output cap means that the prompt is too long.

_CAP_TOO_HIGH = re.compile(r"max_(completion_)?tokens.{0,60}(too large|>|at most|less than)|in the completion\)")
_CAP_REACHED = "output limit was reached"  # OpenAI, when thinking has used up the cap.
SCHEMA_REFUSED = r"schema|grammar|structured|response_format|output_config|invalid argument"

# A limit that no short wait will lift, in the words of OpenAI, Anthropic and OpenRouter.
_SPENT = re.compile(r"insufficient_quota|credit.balance|(spend|usage)_limit|API usage limits|(budget|key) limit", re.I)
_BAD_KEY = re.compile(r"(invalid|incorrect).{0,12}api.key|api.key.(is.)?(not.valid|invalid)", re.IGNORECASE)
_FILTERED = re.compile(r"content.(filter|policy|management)|flagged|moderation|prompt.injection", re.IGNORECASE)


class StatusError(BackendError):
    """The error that a service gave: what it says, and whether to try again."""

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
        self._should_retry = headers.get("x-should-retry")
        said = quotable(str(dig(error, "message") or self.words))
        if cause:
            said += f": {quotable(str(dig(cause, 'message') or cause))}"
        answered = "answered with an error" if status == 200 else f"answered HTTP {status}"
        super().__init__(f"{answered}: {said}" if said else answered, self._hint())

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed after a wait."""
        if self.spent or self.bad_key or self.about_the_request or self._should_retry == "false":
            return False
        return self._should_retry == "true" or self.status in (402, 408, 409, 429) or self.status >= 500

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

    def _hint(self) -> str | None:
        if self.spent:
            return "Add credit or raise the limit with the service."
        if "anthropic-workspace-id" in self.words:
            return 'Name the workspace in its config: headers = { anthropic-workspace-id = "wrkspc_..." }.'
        if self.bad_key:
            return "Check the key, and that it may use this model. `differential backends` shows which key is used."
        if self.status == 404 or 300 <= self.status < 400:
            return "Check its base_url, and name a model that the service has with --model."
        return "Try again later, or lower `concurrency` in your config." if self.passing else None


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


class HttpBackend(Connection):
    default_url: ClassVar[str]
    url_variable: ClassVar[str]  # The variables that the maker's own SDK reads.
    key_variable: ClassVar[str]
    headers_variable: ClassVar[str] = ""  # It holds `Name: value` lines.
    needs_key: ClassVar[bool] = True  # At the default URL.
    endpoint: ClassVar[str]
    # What a request can do without, in the order of giving up, each with the words that a refusal of it holds.
    features: ClassVar[dict[str, str]]

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.base_url = self.choose_url(settings)
        self.host = "" if url_fault(self.base_url) else urlsplit(self.base_url).hostname or ""
        self.official = bool(self.host) and urlsplit(self.base_url)[:2] == urlsplit(self.default_url)[:2]
        self.loopback = bool(self.host) and is_loopback(self.base_url)
        # The maker's key never goes to another URL in the config, unless that backend names it.
        inherited = self.key_variable if self.official or not settings.base_url else None
        usual_variable = settings.api_key_env or inherited or ""
        self._usual_key = from_environment(usual_variable)
        self.variable = self.token_variable(settings) or usual_variable
        self._key = from_environment(self.variable)
        self._key_required = bool(settings.api_key_env) or (self.official and self.needs_key)
        lines = from_environment(self.headers_variable).splitlines() if inherited else []
        pairs = (line.split(":", 1) for line in lines if ":" in line)
        self._extra_headers = {name.strip().lower(): value.strip() for name, value in pairs}
        templates = {name: Template(value) for name, value in settings.headers}
        self._header_variables = {
            name: from_environment(name) for each in templates.values() for name in each.get_identifiers()
        }
        secrets = [self._key, self._usual_key, *self._extra_headers.values(), *self._header_variables.values()]
        self._extra_headers |= {name: each.safe_substitute(self._header_variables) for name, each in templates.items()}
        self._refused: set[str] = set()
        headers = self.headers(self._key) | self._extra_headers
        self._transport = Transport(self.address, headers, secrets, self.timeout, LARGEST_BODY)

    @abstractmethod
    def body(self, request: Request, without: Set[str]) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, body: object, request: Request) -> Reply: ...

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def choose_url(self, settings: Settings) -> str:
        return settings.base_url or from_environment(self.url_variable) or self.default_url

    def token_variable(self, settings: Settings) -> str | None:
        """The variable of a token that is to be sent in place of the usual key."""
        return None

    @property
    def address(self) -> str:
        """`base_url` may already hold the start of the endpoint, or all of it."""
        if not self.host:
            return f"${self.url_variable}"
        parts = urlsplit(self.base_url)
        path = parts.path.rstrip("/").removesuffix(self.endpoint).removesuffix(self.endpoint.rpartition("/")[0])
        return parts._replace(path=path + self.endpoint, fragment="").geturl()

    @property
    def setup(self) -> str:
        return f"{self.address}, key from {self.variable}" if self._key else self.address

    def obstacle(self) -> ObstacleError | None:
        if fault := url_fault(self.base_url):
            return ObstacleError(f"no URL: {self.url_variable} {fault}", f"Correct or unset {self.url_variable}.")
        if self._key_required and not self._key:
            return ObstacleError(f"no key: {self.variable} is not set", f"Set {self.variable} to the key.")
        if not re.fullmatch("[!-~]*", self._key):
            return ObstacleError(
                f"no key: {self.variable} holds a space or a stray character", "Set it to the key alone."
            )
        for variable, value in self._header_variables.items():
            if not value:
                return ObstacleError(f"no value for a header: {variable} is not set", f"Set {variable}.")
        if fault := next(filter(None, (header_fault(*header) for header in self._extra_headers.items())), None):
            return ObstacleError(f"a header that {fault}", "Correct the variable that it comes from.")
        return None

    def complete(self, request: Request) -> Reply:
        while True:  # Each turn gives up a feature or halves the cap, so it ends.
            without = frozenset(self._refused)
            try:
                return self.read(self._post(self.body(request, without)), request)
            except StatusError as error:
                if not error.about_the_request:
                    raise
                if error.filtered:
                    raise FilteredError(error.message) from error
                if _CAP_REACHED in error.words:  # Those tokens were spent, as in any reply that is cut off.
                    return Reply("", output_tokens=request.max_output_tokens, cut_off=True)
                if _CAP_TOO_HIGH.search(error.words) and request.max_output_tokens > SMALLEST_CAP:
                    request = replace(request, max_output_tokens=request.max_output_tokens // 2)
                elif error.status == 413 or OVERFLOW.search(error.words):
                    raise TooLongError(error.message) from error
                elif feature := self._blamed(error, without):
                    self._refused.add(feature)
                else:
                    raise

    def close(self) -> None:
        self._transport.close()

    def _blamed(self, error: StatusError, without: Set[str]) -> str | None:
        in_use = (feature for feature in self.features if feature not in without)
        return next((feature for feature in in_use if re.search(self.features[feature], error.words, re.I)), None)

    def _post(self, body: dict[str, Any]) -> object:
        return self._transport.retrying(lambda: self._attempt(body), LONGEST_WAIT)

    def _attempt(self, body: dict[str, Any]) -> object:
        try:
            status, headers, answer, *_ = self._transport.send("POST", self.address, body, self.timeout)
        except TooLargeError:
            raise UnusableReplyError(f"sent more than {LARGEST_BODY >> 20} MiB") from None
        except SetupError as error:
            raise BackendError(f"could not be reached at {self.address}: {error}", error.hint) from error
        except NetworkError as error:
            if error.timed_out:  # The service may still bill it: ask only once.
                raise self.timed_out() from error
            hint = "Check that it is running, and its base_url."
            failure = BackendError(f"could not be reached at {self.address}: {error}", hint)
            raise PassingError(failure) if error.may_pass else failure from error
        if status != 200 or dig(answer, "error") or dig(answer, 0, "error"):
            refusal = StatusError(status, answer, headers)
            raise PassingError(refusal, refusal.wait) if refusal.passing else refusal
        if not isinstance(answer, dict):
            said = quotable(str(answer))
            raise BackendError(f"answered with something other than JSON: {said}", "Check its base_url.")
        return answer


def from_environment(variable: str) -> str:
    return os.environ.get(variable, "").strip()
