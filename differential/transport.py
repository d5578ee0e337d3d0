"""HTTP for backends and forges alike: one kind of client, one time limit and one retry loop."""

import random
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import urlsplit

import httpx

from differential.errors import DifferentialError
from differential.version import __version__

ATTEMPTS = 4  # With the waits below, an outage costs under four seconds.
FIRST_WAIT = 0.5  # Doubled each time, as the makers' SDKs do.
CONNECT_TIMEOUT = 5

T = TypeVar("T")


class PassingError(Exception):
    """A fault after which the same request is safe to send again, and may succeed."""

    def __init__(self, failure: DifferentialError, wait: float | None = None) -> None:
        """`wait` is in seconds, where the service named a time."""
        super().__init__(failure)
        self.failure, self.wait = failure, wait


def retrying(
    send: Callable[[], T], first_wait: float, longest_wait: float, pause: Callable[[float], object] = time.sleep
) -> T:
    """Try again while `send` raises a PassingError. `pause` may return true to give up."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return send()
        except PassingError as fault:
            wait = first_wait * 2 ** (attempt - 1) * random.uniform(0.75, 1) if fault.wait is None else fault.wait
            if attempt == ATTEMPTS or wait > longest_wait or pause(wait):
                raise fault.failure from fault.__cause__


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks its caller to wait."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def is_loopback(host: str) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1?", host))


def open_client(url: str, headers: Mapping[str, str], timeout: float) -> httpx.Client:
    """For JSON. It follows no redirect, so a key goes only where its caller sends it."""
    return httpx.Client(
        headers={"content-type": "application/json", "user-agent": f"differential/{__version__}", **headers},
        timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT)),
        # What is meant for this machine must not leave it by a proxy.
        trust_env=not is_loopback(urlsplit(url).hostname or ""),
        # Loading the certificates is slow, and plain HTTP has no use for them.
        verify=url.startswith("https") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )


def exchange(
    client: httpx.Client, method: str, url: str, content: str | None, seconds: float, largest: int
) -> tuple[httpx.Response, bytes | None]:
    """A response and its body, or None for a body of more than `largest` bytes. Past `seconds`, a ReadTimeout.

    httpx times each read alone, so a server that sends a byte now and then would never time out. The request
    therefore runs in a thread, which the caller can leave behind. That ends when the client is closed, at the latest.
    """
    deadline = time.monotonic() + seconds
    outcome: Future[tuple[httpx.Response, bytes | None]] = Future()

    def send() -> None:
        try:
            with client.stream(method, url, content=content) as response:
                body = _read_body(response, deadline, largest)
            outcome.set_result((response, body))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=send, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise httpx.ReadTimeout("timed out") from None


def _read_body(response: httpx.Response, deadline: float, largest: int) -> bytes | None:
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > largest:
            return None
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("timed out")
    return bytes(data)
