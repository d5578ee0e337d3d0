"""HTTP for backends and forges alike: one client, one time limit and one retry loop.

httpx is slow to import, so it is loaded with the first request.
"""

import json
import random
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from urllib.parse import urlsplit

from differential.credentials import quotable, redact
from differential.version import __version__

if TYPE_CHECKING:
    import httpx

ATTEMPTS = 4  # With the waits below, an outage costs under four seconds.
FIRST_WAIT = 0.5  # Doubled each time, as the makers' SDKs do.
CONNECT_TIMEOUT = 5

T = TypeVar("T")


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: object  # Parsed JSON, or text where it is not JSON.
    redirect: str | None
    next_page: str | None  # From the Link header.


class NetworkError(Exception):
    """No response came. The message gives the cause."""

    def __init__(self, cause: str, *, sent: bool, timed_out: bool = False, may_pass: bool = True) -> None:
        super().__init__(cause)
        self.sent, self.timed_out, self.may_pass = sent, timed_out, may_pass


class SetupError(Exception):
    """The environment names a proxy or certificates that cannot be used."""

    hint = "Check the proxy and certificate variables, such as HTTPS_PROXY and SSL_CERT_FILE."


class TooLargeError(Exception):
    """A response's body is over the limit."""


class PassingError(Exception):
    """A fault after which the same request is safe to send again, and may succeed."""

    def __init__(self, failure: Exception, wait: float | None = None) -> None:
        """`wait` is in seconds, where the service named a time."""
        super().__init__(failure)
        self.failure, self.wait = failure, wait


class Transport:
    """JSON to and from one service, from any thread. It follows no redirect, so a key goes only where it is sent."""

    def __init__(
        self, url: str, headers: Mapping[str, str], secrets: Sequence[str], timeout: float, largest_body: int
    ) -> None:
        """`secrets` are taken out of all that comes back, since some services quote a key."""
        self._url, self._headers, self._secrets = url, headers, secrets
        self._timeout, self._largest_body = timeout, largest_body
        self._client: httpx.Client | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def send(self, method: str, url: str, payload: object, seconds: float) -> Response:
        """One attempt, which ends within `seconds`.

        httpx times each read alone, so a server that sends a byte now and then would never time out. The request
        therefore runs in a thread, which the caller can leave behind. That ends at `close`, at the latest.
        """
        import httpx

        client, deadline = self._open(), time.monotonic() + seconds
        outcome: Future[Response] = Future()

        def exchange() -> None:
            try:
                with client.stream(method, url, content=None if payload is None else json.dumps(payload)) as response:
                    read = self._read(response, deadline)
                outcome.set_result(read)
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=exchange, daemon=True).start()
        try:
            return outcome.result(seconds)
        except (TimeoutError, httpx.ReadTimeout, httpx.WriteTimeout) as error:
            raise NetworkError("timed out", sent=True, timed_out=True) from error
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:  # Waiting will not start a local server.
            raise NetworkError(self._cause(error), sent=False, may_pass=not is_loopback(self._url)) from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NetworkError(self._cause(error), sent=True) from error

    def retrying(self, attempt: Callable[[], T], longest_wait: float) -> T:
        """Try again while `attempt` raises a PassingError."""
        tries = 0
        while True:
            tries += 1
            try:
                return attempt()
            except PassingError as fault:
                wait = FIRST_WAIT * 2 ** (tries - 1) * random.uniform(0.75, 1) if fault.wait is None else fault.wait
                if tries == ATTEMPTS or wait > longest_wait or self._closed.wait(wait):
                    raise fault.failure from fault.__cause__

    def quotable(self, said: object) -> str:
        """What a server or a library said, fit to stand in an error."""
        return quotable(redact(str(said), self._secrets))

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            if self._client:
                self._client.close()

    def _open(self) -> "httpx.Client":
        import ssl

        import httpx

        usual = {"content-type": "application/json", "user-agent": f"differential/{__version__}"}
        with self._lock:
            try:
                self._client = self._client or httpx.Client(
                    headers={**usual, **self._headers},
                    timeout=httpx.Timeout(self._timeout, connect=min(self._timeout, CONNECT_TIMEOUT)),
                    # What is meant for this machine must not leave it by a proxy.
                    trust_env=not is_loopback(self._url),
                    # Loading the certificates is slow, and plain HTTP has no use for them.
                    verify=self._url.startswith("https") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                )
            except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
                raise SetupError(self._cause(error)) from error
            return self._client

    def _read(self, response: "httpx.Response", deadline: float) -> Response:
        data = bytearray()
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) > self._largest_body:
                raise TooLargeError
            if time.monotonic() > deadline:
                raise TimeoutError
        text = redact(data.decode("utf-8-sig", "replace"), self._secrets)
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = text
        redirect = str(response.next_request.url) if response.next_request else None
        next_page = response.links.get("next", {}).get("url")
        return Response(response.status_code, response.headers, body, redirect, next_page)

    def _cause(self, error: Exception) -> str:
        return self.quotable(error) or type(error).__name__


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks its caller to wait."""
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1?", urlsplit(url).hostname or ""))
