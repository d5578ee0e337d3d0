"""Requests to a forge's API. The token goes to no other address, and a POST that may have landed is not sent again."""

import json
import re
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx

from differential.errors import DifferentialError
from differential.text import shorten
from differential.transport import FIRST_WAIT, PassingError, exchange, is_loopback, open_client, retry_after, retrying

TIMEOUT_SECONDS = 30
THROTTLE_SECONDS = 60  # GitHub's advice where it gives no time. A longer wait is not worth holding a runner for.
MOST_PAGES = 200  # 20,000 entries; only a server whose pages go round in a circle gets here.
MOST_REDIRECTS = 3  # A project that was renamed takes one.
LARGEST_BODY = 128 << 20  # A page of 100 diffs, each at GitLab's highest limit, with room for JSON's escapes.
LONGEST_REASON = 300  # Room for a forge's own words, but not for a proxy's page of HTML.

TRY_LATER = "Try again later."

_THROTTLED = re.compile(r"rate limit|submitted too quickly", re.IGNORECASE)


class RefusedError(DifferentialError):
    """The forge understood the request, and did not do it."""

    def __init__(self, status: int, reason: str, hint: str) -> None:
        super().__init__(f"The API answered HTTP {status}: {reason}.", hint)
        self.status, self.reason = status, reason


class UnansweredError(DifferentialError):
    """A request was sent, and the forge's own answer did not come. It may still be at work on it."""


class Client:
    def __init__(
        self,
        api: str,
        token: str,
        headers: Mapping[str, str],
        token_advice: str,
        deadline: float | None = None,
        write_gap: float = 0,
    ) -> None:
        """With a `deadline`, by the monotonic clock, every request ends by then and none is tried twice.

        `write_gap` is the seconds to leave between requests that change something.
        """
        self._write_gap, self._next_write = write_gap, 0.0
        self.api, self.token_advice, self._token, self._deadline = api, token_advice, token.strip(), deadline
        if not re.fullmatch(r"[!-~]+", self._token):  # An error about a malformed header would quote it.
            raise DifferentialError("The API token is missing or malformed.", token_advice)
        try:
            self._http = open_client(api, {"Authorization": f"Bearer {self._token}", **headers}, TIMEOUT_SECONDS)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            hint = "Check the proxy and certificate variables, such as HTTPS_PROXY and SSL_CERT_FILE."
            raise DifferentialError(f"Cannot reach the API: {self.quotable(error)}.", hint) from error
        weakref.finalize(self, self._http.close)

    def send(self, method: str, url: str, payload: object = None) -> Any:
        """The answer as parsed JSON."""
        if method == "GET":
            return self._request(method, url, payload, repeatable=True)[1]
        time.sleep(max(self._next_write - time.monotonic(), 0))
        try:
            return self._request(method, url, payload, repeatable=method != "POST")[1]
        finally:
            self._next_write = time.monotonic() + self._write_gap

    def query(self, url: str, payload: object) -> Any:
        """A POST that changes nothing."""
        return self._request("POST", url, payload, repeatable=True)[1]

    def delete(self, url: str) -> None:
        try:
            self.send("DELETE", url)
        except RefusedError as error:
            if error.status != 404:  # Gone already, perhaps by an attempt whose answer was lost.
                raise

    def pages(self, url: str, size: int = 100) -> Iterator[Any]:
        """The entries of a list, on all of its pages."""
        first = url = f"{url}?per_page={size}"
        for _ in range(MOST_PAGES):
            reply, entries = self._request("GET", url, None, repeatable=True)
            if not isinstance(entries, list):
                raise _unexpected()
            yield from entries
            # Behind a proxy, GitLab's links can name an inner address. Its page numbers always hold.
            page = reply.headers.get("x-next-page", "")
            url = f"{first}&page={page}" if page.isdecimal() else reply.links.get("next", {}).get("url", "")
            if not url:
                return
            self._check_address(url, "The next page")
        raise endless()

    def quotable(self, said: object) -> str:
        """What a server or a library said, without the token."""
        return shorten(" ".join(str(said).replace(self._token, "[masked]").split()).rstrip("."), LONGEST_REASON)

    def _check_address(self, url: str, what: str) -> None:
        if not url.startswith(f"{self.api}/"):
            raise DifferentialError(
                f"{what} is at another address: {self.quotable(url)}.",
                "The token was not sent there. If the project has moved, correct the remote's URL.",
            )

    def _request(self, method: str, url: str, payload: object, *, repeatable: bool) -> tuple[httpx.Response, Any]:
        content = None if payload is None else json.dumps(payload)
        longest_wait = THROTTLE_SECONDS if self._deadline is None else -1

        def attempt() -> tuple[httpx.Response, Any]:
            return self._attempt(method, url, content, repeatable)

        for _ in range(MOST_REDIRECTS + 1):
            reply, value = retrying(attempt, FIRST_WAIT, longest_wait)
            if reply.next_request is None:
                return reply, value
            url = str(reply.next_request.url)
            self._check_address(url, "The API's answer")
            if method != "GET" and reply.status_code not in (307, 308):  # Only these say that nothing was done.
                break
        raise DifferentialError("The API keeps redirecting.", "If the project has moved, correct the remote's URL.")

    def _attempt(self, method: str, url: str, content: str | None, repeatable: bool) -> tuple[httpx.Response, Any]:
        seconds = self._deadline - time.monotonic() if self._deadline else TIMEOUT_SECONDS
        try:
            reply, data = exchange(self._http, method, url, content, seconds, LARGEST_BODY)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = self.quotable(error) or type(error).__name__
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):  # Nothing was sent.
                failure = DifferentialError(f"Cannot reach the API: {cause}.", "Check the network, and try again.")
                repeatable = not is_loopback(httpx.URL(url).host)
            else:
                failure = UnansweredError(f"The API did not answer: {cause}.", TRY_LATER)
            raise PassingError(failure) if repeatable else failure from error
        if data is None:
            raise _unexpected()
        try:
            value = json.loads(data or "null")
        except (ValueError, RecursionError):
            if reply.is_success:
                raise _unexpected() from None
            value = None
        if _is_throttled(reply, value):  # It did nothing, so even a POST can go again.
            raise PassingError(DifferentialError("The API's rate limit was reached.", TRY_LATER), _wait_for(reply))
        if reply.is_success or reply.next_request:
            return reply, value
        reason = self.quotable(_reason(value)) or "no usable reply"
        if reply.is_client_error:
            about_access = reply.status_code in (401, 403, 404)
            raise RefusedError(
                reply.status_code, reason, self.token_advice if about_access else "Fix that, and try again."
            )
        kind = DifferentialError if reply.status_code == 500 else UnansweredError  # The others come from a proxy.
        failure = kind(f"The API answered HTTP {reply.status_code}: {reason}.", TRY_LATER)
        raise PassingError(failure) if repeatable else failure


@contextmanager
def as_documented() -> Iterator[None]:
    """Round code that picks an answer apart. An answer of another shape is then an error like any other."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise _unexpected() from error


def endless() -> DifferentialError:
    return DifferentialError(
        f"A list from the API has more than {MOST_PAGES} pages.", "Check the remote's URL, and any proxy in between."
    )


def _unexpected() -> DifferentialError:
    return DifferentialError(
        "The API sent an unexpected answer.", "Check that the remote's URL is a GitHub or GitLab project."
    )


def _reason(value: object) -> str:
    """GitHub's message says little, and its list of errors says the rest."""
    if isinstance(value, dict):
        value = [value.get(key) for key in ("message", "error", "error_description", "errors")]
        return ": ".join(str(part) if isinstance(part, dict) else _reason(part) for part in value if part)
    return "; ".join(map(_reason, value)) if isinstance(value, list) else str(value or "")


def _is_throttled(reply: httpx.Response, value: object) -> bool:
    """GitHub says so with 403 or 422, which have other causes too, and in GraphQL even with 200."""
    if reply.is_success:
        return isinstance(value, dict) and bool(_THROTTLED.search(_reason(value.get("errors"))))
    is_spent = retry_after(reply.headers) is not None or reply.headers.get("x-ratelimit-remaining") == "0"
    if reply.status_code == 429 or (reply.status_code == 403 and is_spent):
        return True
    return reply.is_client_error and bool(_THROTTLED.search(_reason(value)))


def _wait_for(reply: httpx.Response) -> float:
    """Seconds, by GitHub's advice."""
    if (wait := retry_after(reply.headers)) is not None:
        return wait
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0)
    return THROTTLE_SECONDS
