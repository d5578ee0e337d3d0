"""What every caller of an HTTP service shares, forges included: one kind of client, and one retry loop."""

import random
import re
import ssl
import time
from collections.abc import Callable, Mapping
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
    exchange: Callable[[], T], first_wait: float, longest_wait: float, pause: Callable[[float], object] = time.sleep
) -> T:
    """Try again while `exchange` raises a PassingError. `pause` may return true to give up."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return exchange()
        except PassingError as fault:
            wait = first_wait * 2 ** (attempt - 1) * random.uniform(0.75, 1) if fault.wait is None else fault.wait
            if attempt == ATTEMPTS or wait > longest_wait or pause(wait):
                raise fault.failure from fault.__cause__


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


def read_body(response: httpx.Response, deadline: float, largest: int) -> bytes | None:
    """None if it has more than `largest` bytes. `deadline` is by the monotonic clock."""
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > largest:
            return None
        if time.monotonic() > deadline:  # httpx times only the gaps between chunks.
            raise httpx.ReadTimeout("timed out")
    return bytes(data)
