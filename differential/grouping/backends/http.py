"""What the HTTP kinds share: the key, retries, and stepping down from what a service refuses."""

import os
import re
from abc import abstractmethod
from collections.abc import Set
from dataclasses import replace
from functools import cached_property
from string import Template
from typing import Any, ClassVar
from urllib.parse import urlsplit

from differential.config import Settings
from differential.config.user import header_fault, url_fault
from differential.credentials import quotable
from differential.grouping.backends.builtin import BuiltIn, dig
from differential.grouping.backends.errors import (
    LARGEST_BODY,
    OVERFLOW,
    BackendError,
    FilteredError,
    TooLongError,
    UnusableReplyError,
)
from differential.grouping.backends.faults import StatusError
from differential.grouping.backends.protocol import Reply, Request
from differential.transport import NetworkError, PassingError, SetupError, TooLargeError, Transport, is_loopback

LONGEST_WAIT = 120  # The limit of the makers' SDKs: a longer Retry-After is taken as a no.
SMALLEST_CAP = 1024  # Under this, a refused output cap means that the prompt is too long.

_CAP_TOO_HIGH = re.compile(r"max_(completion_)?tokens.{0,60}(too large|>|at most|less than)|in the completion\)")
_CAP_REACHED = "output limit was reached"  # OpenAI, when thinking has used up the cap.
SCHEMA_REFUSED = r"schema|grammar|structured|response_format|output_config|invalid argument"


class HttpBackend(BuiltIn):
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
        self.base_url = settings.base_url or self.url_from_environment() or self.default_url
        self.host = "" if url_fault(self.base_url) else urlsplit(self.base_url).hostname or ""
        self.official = bool(self.host) and urlsplit(self.base_url)[:2] == urlsplit(self.default_url)[:2]
        self.loopback = bool(self.host) and is_loopback(self.base_url)
        # The maker's key never goes to another URL in the config, unless that backend names it.
        inherited = self.key_variable if self.official or not settings.base_url else None
        self.variable = settings.api_key_env or inherited
        self._key = os.environ.get(self.variable, "").strip() if self.variable else ""
        self._key_required = bool(settings.api_key_env) or (self.official and self.needs_key)
        lines = os.environ.get(self.headers_variable, "").splitlines() if inherited and self.headers_variable else []
        pairs = (line.split(":", 1) for line in lines if ":" in line)
        self._extra_headers = {name.strip().lower(): value.strip() for name, value in pairs}
        templates = {name: Template(value) for name, value in settings.headers}
        self._header_variables = {
            name: os.environ.get(name, "").strip() for each in templates.values() for name in each.get_identifiers()
        }
        self._secrets = [self._key, *self._extra_headers.values(), *self._header_variables.values()]
        self._extra_headers |= {name: each.safe_substitute(self._header_variables) for name, each in templates.items()}
        self._refused: set[str] = set()

    @abstractmethod
    def body(self, request: Request, without: Set[str]) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, body: object, request: Request) -> Reply: ...

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def url_from_environment(self) -> str:
        return os.environ.get(self.url_variable, "").strip()

    @property
    def address(self) -> str:
        """`base_url` may already hold the start of the endpoint, or all of it."""
        if not self.host:
            return f"${self.url_variable}"
        parts = urlsplit(self.base_url)
        path = parts.path.rstrip("/").removesuffix(self.endpoint).removesuffix(self.endpoint.rpartition("/")[0])
        return parts._replace(path=path + self.endpoint, fragment="").geturl()

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def obstacle(self) -> BackendError | None:
        if fault := url_fault(self.base_url):
            return BackendError(f"has no URL: {self.url_variable} {fault}", f"Correct or unset {self.url_variable}.")
        if self._key_required and not self._key:
            return BackendError(f"has no key: {self.variable} is not set", f"Set {self.variable} to the key.")
        if not re.fullmatch("[!-~]*", self._key):
            return BackendError(
                f"has no key: {self.variable} holds a space or a stray character", "Set it to the key alone."
            )
        for variable, value in self._header_variables.items():
            if not value:
                return BackendError(f"has no value for a header: {variable} is not set", f"Set {variable}.")
        if fault := next(filter(None, (header_fault(*header) for header in self._extra_headers.items())), None):
            return BackendError(f"has a header that {fault}", "Correct the variable that it comes from.")
        return None

    def complete(self, request: Request) -> Reply:
        if obstacle := self.obstacle():
            raise obstacle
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

    @cached_property
    def _transport(self) -> Transport:
        headers = self.headers(self._key) | self._extra_headers
        return Transport(self.address, headers, self._secrets, self.timeout, LARGEST_BODY)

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
