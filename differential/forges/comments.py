"""One comment on a request, kept up to date."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from differential.errors import DifferentialError
from differential.forges.client import Client, RefusedError
from differential.forges.protocol import Conversation, Forge
from differential.similarity.hashing import canonical_hash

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
        self._forge, self._conversation, self._scope = forge, conversation, scope
        self._client = Client(conversation.api, conversation.token or "", forge.headers, forge.token_advice)
        self._author = self._who_am_i()

    def find(self) -> Comment | None:
        return self._own(list(self._marked()))

    def publish(self, marker: Marker, text: str) -> None:
        """Looks again first: planning takes time, and another job may have commented since."""
        marked = list(self._marked())
        payload = {"body": f"{marker}{text}"}
        if own := self._own(marked):
            try:
                self._client.send(self._forge.edit_method, f"{self._conversation.comment}/{own.id}", payload)
                return
            except RefusedError as error:
                if error.status != 404:  # Deleted a moment ago.
                    raise
        author = _author_of(self._client.send("POST", self._conversation.comments, payload))
        # An app's token cannot ask who it is either. Only now is it known which earlier comments are its own.
        for comment in marked:
            if author and comment.author == author != self._author:
                self._client.delete(f"{self._conversation.comment}/{comment.id}")

    def _own(self, comments: Sequence[Comment]) -> Comment | None:
        return min((comment for comment in comments if comment.author == self._author), default=None)

    def _who_am_i(self) -> str:
        try:
            user = self._client.send("GET", f"{self._conversation.api}/user")
        except RefusedError as error:
            if self._forge.unnamed_login and error.status in (403, 404):
                return self._forge.unnamed_login
            raise
        if author := _author_of({"user": user}):
            return author
        raise DifferentialError("Cannot tell which user the token belongs to.", self._forge.token_advice)

    def _marked(self) -> Iterator[Comment]:
        for comment in self._client.pages(self._conversation.comments):
            found = _MARKER.match(str(comment.get("body"))) if isinstance(comment, dict) else None
            if found and found[1] == self._scope and isinstance(comment.get("id"), int):
                yield Comment(comment["id"], _author_of(comment), Marker(*found.groups()))


def _author_of(comment: Any) -> str:
    """Empty for an account that was deleted."""
    user = (comment.get("user") or comment.get("author")) if isinstance(comment, dict) else None
    return str(user.get("login") or user.get("username") or "") if isinstance(user, dict) else ""
