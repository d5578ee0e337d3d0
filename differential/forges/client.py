"""Requests to a forge's API. The token goes to no other address, and a POST that may have landed is not sent again."""

import re
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from differential.errors import DifferentialError
from differential.transport import (
    NetworkError,
    PassingError,
    Response,
    SetupError,
    TooLargeError,
    Transport,
    retry_after,
)

TIMEOUT_SECONDS = 30
THROTTLE_SECONDS = 60  # GitHub's advice where it gives no time. A longer wait is not worth holding a runner for.
MOST_PAGES = 200  # 20,000 entries; only a server whose pages go round in a circle gets here.
MOST_REDIRECTS = 3  # A project that was renamed takes one.
LARGEST_BODY = 128 << 20  # A page of 100 diffs, each at GitLab's highest limit, with room for JSON's escapes.

TRY_LATER = "Try again later."

_THROTTLED = re.compile(r"rate limit|submitted too quickly", re.IGNORECASE)


class RefusedError(DifferentialError):
    """The forge understood the request, and did not do it."""

    def __init__(self, status: int, reason: str, hint: str) -> None:
        super().__init__(f"The API answered HTTP {status}: {reason}.", hint)
        self.status = status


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
        self.api, self.token_advice, self._deadline = api, token_advice, deadline
        token = token.strip()
        if not re.fullmatch(r"[!-~]+", token):  # An error about a malformed header would quote it.
            raise DifferentialError("The API token is missing or malformed.", token_advice)
        headers = {"Authorization": f"Bearer {token}", **headers}
        self._transport = Transport(api, headers, [token], TIMEOUT_SECONDS, LARGEST_BODY)
        self.quotable = self._transport.quotable
        weakref.finalize(self, self._transport.close)

    def send(self, method: str, url: str, payload: object = None) -> Any:
        """The answer as parsed JSON."""
        if method == "GET":
            return self._request(method, url, payload, repeatable=True).body
        time.sleep(max(self._next_write - time.monotonic(), 0))
        try:
            return self._request(method, url, payload, repeatable=method != "POST").body
        finally:
            self._next_write = time.monotonic() + self._write_gap

    def query(self, url: str, payload: object) -> Any:
        """A POST that changes nothing."""
        return self._request("POST", url, payload, repeatable=True).body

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
            response = self._request("GET", url, None, repeatable=True)
            if not isinstance(response.body, list):
                raise _unexpected()
            yield from response.body
            # Behind a proxy, GitLab's links can name an inner address. Its page numbers always hold.
            page = response.headers.get("x-next-page", "")
            url = f"{first}&page={page}" if page.isdecimal() else response.next_page or ""
            if not url:
                return
            self._check_address(url, "The next page")
        raise endless()

    def _check_address(self, url: str, what: str) -> None:
        if not url.startswith(f"{self.api}/"):
            raise DifferentialError(
                f"{what} is at another address: {self.quotable(url)}.",
                "The token was not sent there. If the project has moved, correct the remote's URL.",
            )

    def _request(self, method: str, url: str, payload: object, *, repeatable: bool) -> Response:
        longest_wait = THROTTLE_SECONDS if self._deadline is None else -1
        for _ in range(MOST_REDIRECTS + 1):
            response = self._transport.retrying(partial(self._attempt, method, url, payload, repeatable), longest_wait)
            if response.redirect is None:
                return response
            url = response.redirect
            self._check_address(url, "The API's answer")
            if method != "GET" and response.status not in (307, 308):  # Only these say that nothing was done.
                break
        raise DifferentialError("The API keeps redirecting.", "If the project has moved, correct the remote's URL.")

    def _attempt(self, method: str, url: str, payload: object, repeatable: bool) -> Response:
        response = self._exchange(method, url, payload, repeatable)
        status, body = response.status, response.body
        if _is_throttled(response):  # It did nothing, so even a POST can go again.
            raise PassingError(DifferentialError("The API's rate limit was reached.", TRY_LATER), _wait_for(response))
        if status < 300 and body and isinstance(body, str):
            raise _unexpected()
        if status < 300 or response.redirect:
            return response
        # Text that is not JSON is a proxy's page.
        reason = ("" if isinstance(body, str) else self.quotable(_reason(body))) or "no usable reply"
        if 400 <= status < 500:
            hint = self.token_advice if status in (401, 403, 404) else "Fix that, and try again."
            raise RefusedError(status, reason, hint)
        kind = DifferentialError if status == 500 else UnansweredError  # The others come from a proxy.
        failure = kind(f"The API answered HTTP {status}: {reason}.", TRY_LATER)
        raise PassingError(failure) if repeatable else failure

    def _exchange(self, method: str, url: str, payload: object, repeatable: bool) -> Response:
        seconds = self._deadline - time.monotonic() if self._deadline else TIMEOUT_SECONDS
        try:
            return self._transport.send(method, url, payload, seconds)
        except TooLargeError:
            raise _unexpected() from None
        except SetupError as error:
            raise DifferentialError(f"Cannot reach the API: {error}.", error.hint) from error
        except NetworkError as error:
            if error.sent:
                unanswered = UnansweredError(f"The API did not answer: {error}.", TRY_LATER)
                raise PassingError(unanswered) if repeatable else unanswered from error
            failure = DifferentialError(f"Cannot reach the API: {error}.", "Check the network, and try again.")
            raise PassingError(failure) if error.may_pass else failure from error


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


def _is_throttled(response: Response) -> bool:
    """GitHub says so with 403 or 422, which have other causes too, and in GraphQL even with 200."""
    status, headers, body = response.status, response.headers, response.body
    if status < 300:
        return isinstance(body, dict) and bool(_THROTTLED.search(_reason(body.get("errors"))))
    is_spent = retry_after(headers) is not None or headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and is_spent):
        return True
    return 400 <= status < 500 and isinstance(body, dict) and bool(_THROTTLED.search(_reason(body)))


def _wait_for(response: Response) -> float:
    """Seconds, by GitHub's advice."""
    if (wait := retry_after(response.headers)) is not None:
        return wait
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0)
    return THROTTLE_SECONDS
