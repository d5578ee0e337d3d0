"""One comment on a request, kept up to date."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import httpx

from differential.errors import DifferentialError
from differential.forges.protocol import Conversation, Forge
from differential.similarity.hashing import canonical_hash
from differential.version import __version__

TIMEOUT_SECONDS = 30
ATTEMPTS = 4
THROTTLE_SECONDS = 60  # GitHub's advice where it gives no time. A longer wait is not worth holding a runner for.
MOST_PAGES = 200  # 20,000 comments; only a server whose pages go round in a circle gets here.

_MARKER = re.compile(r"<!-- differential:plan scope=(\w+) head=([0-9a-f]*) since=([0-9a-f]*) -->")


class Marker(NamedTuple):
    """The comment's hidden first line."""

    scope: str  # Jobs that plan different paths keep a comment each.
    head: str
    since: str

    def __str__(self) -> str:
        return f"<!-- differential:plan scope={self.scope} head={self.head} since={self.since} -->\n\n"


class Comment(NamedTuple):
    id: int
    author: str
    marker: Marker


def scope_of(paths: Sequence[str]) -> str:
    return canonical_hash(sorted(paths))[:12] if paths else "all"


class StickyComment:
    """Anyone can paste the marker, so a comment is ours only if its author is too. Faults are DifferentialErrors."""

    def __init__(self, forge: Forge, conversation: Conversation, scope: str) -> None:
        token = (conversation.token or "").strip()
        if not re.fullmatch(r"[!-~]+", token):  # An error about a malformed header would quote it.
            raise DifferentialError("There is no usable token.", forge.token_advice)
        self._forge, self._conversation = forge, conversation
        self._headers = {
            "Authorization": f"Bearer {token}",
            "User-Agent": f"differential/{__version__}",
            **forge.headers,
        }
        self._scope = scope
        self._author = self._who_am_i()

    def find(self) -> Comment | None:
        return self._own(list(self._marked()))

    def publish(self, marker: Marker, text: str) -> None:
        """Looks again first: planning takes time, and another job may have commented since."""
        marked = list(self._marked())
        body = f"{marker}{text}"
        if own := self._own(marked):
            reply = self._send(self._forge.edit_method, f"{self._conversation.comment}/{own.id}", body)
            if reply.status_code != 404:  # Deleted a moment ago.
                self._parse(reply, dict)
                return
        author = _author_of(self._parse(self._send("POST", self._conversation.comments, body), dict))
        # An app's token cannot ask who it is either. Only now is it known which earlier comments are its own.
        for comment in marked:
            if author and comment.author == author != self._author:
                self._send("DELETE", f"{self._conversation.comment}/{comment.id}")

    def _own(self, comments: Sequence[Comment]) -> Comment | None:
        return min((comment for comment in comments if comment.author == self._author), default=None)

    def _who_am_i(self) -> str:
        reply = self._send("GET", f"{self._conversation.api}/user")
        if self._forge.unnamed_login and reply.status_code in (403, 404):
            return self._forge.unnamed_login
        if author := _author_of({"user": self._parse(reply, dict)}):
            return author
        raise DifferentialError("The forge does not say whose the token is.", self._forge.token_advice)

    def _marked(self) -> Iterator[Comment]:
        url = f"{self._conversation.comments}?per_page=100"
        for _ in range(MOST_PAGES):
            reply = self._send("GET", url)
            for comment in self._parse(reply, list):
                found = _MARKER.match(str(comment.get("body"))) if isinstance(comment, dict) else None
                if found and found[1] == self._scope and isinstance(comment.get("id"), int):
                    yield Comment(comment["id"], _author_of(comment), Marker(*found.groups()))
            url = reply.links.get("next", {}).get("url", "")
            if not url:
                return
            if not url.startswith(f"{self._conversation.api}/"):
                raise DifferentialError("The next page of comments is at another address.", "The token was not sent.")
        raise DifferentialError(f"The comments do not end after {MOST_PAGES} pages.", "Check the forge's API.")

    def _send(self, method: str, url: str, body: str | None = None) -> httpx.Response:
        payload = None if body is None else {"body": body}
        for attempt in range(1, ATTEMPTS + 1):
            try:
                reply = httpx.request(method, url, headers=self._headers, json=payload, timeout=TIMEOUT_SECONDS)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise DifferentialError(f"Cannot reach the forge: {error}.", "The next run will try again.") from error
            wait = _throttled_for(reply)
            if wait is None and reply.is_server_error and method != "POST":  # A failed POST may yet have landed.
                wait = attempt / 2
            if wait is None or wait > THROTTLE_SECONDS or attempt == ATTEMPTS:
                break
            time.sleep(wait)
        if _throttled_for(reply) is not None:
            raise DifferentialError("The forge's rate limit is spent.", "The next run will try again.")
        return reply

    def _parse(self, reply: httpx.Response, shape: type) -> Any:
        try:
            value = reply.json()
        except ValueError:
            value = None
        if reply.is_success and isinstance(value, shape):
            return value
        reason = value.get("message") if isinstance(value, dict) else None
        hint = self._forge.token_advice if reply.status_code in (401, 403, 404) else "The next run will try again."
        raise DifferentialError(f"The forge answered {reply.status_code}: {reason or 'no usable reply'}.", hint)


def _author_of(comment: dict[str, Any]) -> str:
    """Empty for an account that was deleted."""
    user = comment.get("user") or comment.get("author")
    return str(user.get("login") or user.get("username") or "") if isinstance(user, dict) else ""


def _throttled_for(reply: httpx.Response) -> float | None:
    """Seconds to wait. None if the reply is not throttling, as a 403 for want of permission is not."""
    if reply.status_code not in (403, 429):
        return None
    after, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return int(after)
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0)
    return THROTTLE_SECONDS if reply.status_code == 429 or "rate limit" in reply.text.lower() else None
