"""One pull or merge request through its forge's API, in terms that suit every forge."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from differential.errors import DifferentialError
from differential.forges.client import Client, RefusedError, as_documented
from differential.model.plan import Annotation, Check

Verdict = Literal["approve", "request_changes"]

NOTICE_TITLE = "differential: "  # Starts the title of a notice that `ci` has posted as an annotation.

# All that `submit` posts starts with this hidden line. By its keys, a later run sees what has arrived.
_MARKER = re.compile(r"<!-- differential:review((?: [0-9a-f]+)*) -->\s*")

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


def marked(keys: Iterable[str], text: str) -> str:
    return f"{' '.join(['<!-- differential:review', *keys, '-->'])}\n\n{text}"


def is_marked(body: str) -> bool:
    return bool(_MARKER.match(body))


def keys_in(body: str) -> list[str]:
    return found[1].split() if (found := _MARKER.match(body)) else []


def unmarked(body: str) -> str:
    return body[found.end() :] if (found := _MARKER.match(body)) else body


class PatchLine(NamedTuple):
    """A side that lacks the line stands at its next one, or at 0 if it has no file."""

    sign: str  # "+", "-" or a space.
    old: int
    new: int
    text: str
    hunk: int


class Patch(NamedTuple):
    """A file's diff as the forge shows it. Only its lines take comments."""

    old_path: str
    path: str
    text: str  # Empty for a file that is binary or only renamed, and where the forge finds it too long to send.


def patch_lines(text: str) -> Iterator[PatchLine]:
    old = new = hunk = 0
    for line in text.split("\n"):
        sign = line[:1]
        if header := _HUNK_HEADER.match(line):
            old, new, hunk = int(header[1]), int(header[2]), hunk + 1
        elif hunk and sign in ("+", "-", " "):
            yield PatchLine(sign, old, new, line[1:].removesuffix("\r"), hunk)
            if sign != "+":
                old += 1
            if sign != "-":
                new += 1


class ForgeNote(NamedTuple):
    """One comment on the forge."""

    id: str
    author: str
    body: str
    own: bool  # It is by the token's user.


class Thread(NamedTuple):
    id: str
    notes: tuple[ForgeNote, ...]
    resolved: bool = False
    path: str | None = None
    side: Literal["base", "head"] = "head"
    lines: tuple[int, int] | None = None  # The first and the last, in the request as it is now.
    outdated: bool = False
    quote: tuple[str, ...] = ()  # The lines that an outdated one was on, where the forge tells.
    may_be_resolved: bool = True  # Or reopened, by the token's user, as far as the forge tells beforehand.


class Post(NamedTuple):
    body: str
    thread: str | None = None  # Its id.


class RequestState(NamedTuple):
    head: str
    title: str = ""
    closed: bool = False
    login: str = ""  # The token's user.
    takes_verdict: bool = True  # GitHub takes none from the request's own author.
    threads: Sequence[Thread] = ()
    bodies: Sequence[str] = ()  # What the token's user has posted outside any thread.

    def arrived(self) -> dict[str, Post]:
        """What the token's user has posted, by key. Anyone else could paste a key."""
        in_threads = (Post(note.body, thread.id) for thread in self.threads for note in thread.notes if note.own)
        return {key: post for post in [*map(Post, self.bodies), *in_threads] for key in keys_in(post.body)}


class DraftNote(NamedTuple):
    """A comment to post: in a thread that is there, on lines of a patch, or on the patch as a whole."""

    body: str
    thread: Thread | None = None
    patch: Patch | None = None
    lines: tuple[PatchLine, PatchLine] | None = None


class Overview(NamedTuple):
    """What git cannot tell of a request."""

    title: str = ""
    branch: str = ""
    target: str = ""  # A branch.
    ends: tuple[str, str] = ("", "")  # The commits of the target and the head, as the forge last compared them.
    description: str = ""


class RequestApi(ABC):
    """Faults are DifferentialErrors. For a review, `read` comes before the methods that follow it."""

    headers: ClassVar[Mapping[str, str]] = {}
    edit_method: ClassVar[str]
    unnamed_login: ClassVar[str | None] = None  # Whose a token is that may not ask who it is.

    def __init__(self, client: Client, project: str, number: int) -> None:
        self._client, self._project, self._number = client, project, number

    @cached_property
    def login(self) -> str:
        """The token's user."""
        try:
            user = self._client.send("GET", f"{self._client.api}/user")
        except RefusedError as error:
            if self.unnamed_login and error.status in (403, 404):
                return self.unnamed_login
            raise
        if name := _author_of({"user": user}):
            return name
        raise DifferentialError("Cannot tell which user the token belongs to.", self._client.token_advice)

    @as_documented()
    def comments(self) -> list[ForgeNote]:
        """Those on the request as a whole."""
        login = self.login
        return [
            ForgeNote(str(int(each["id"])), _author_of(each), each["body"] or "", _author_of(each) == login)
            for each in self._client.pages(self._comments_url())
        ]

    def add_comment(self, body: str) -> str:
        """Returns its author."""
        return _author_of(self._client.send("POST", self._comments_url(), {"body": body}))

    def edit_comment(self, id: str, body: str) -> None:
        self._client.send(self.edit_method, self._comment_url(id), {"body": body})

    def delete_comment(self, id: str) -> None:
        self._client.delete(self._comment_url(id))

    @abstractmethod
    def _comments_url(self) -> str: ...

    @abstractmethod
    def _comment_url(self, id: str) -> str: ...

    @abstractmethod
    def overview(self) -> Overview: ...

    @abstractmethod
    def checks(self, head: str) -> list[Check]:
        """None if the forge has them only for another commit."""

    def annotations(self, head: str) -> list[Annotation]:
        """What the checks say of lines. Only GitHub has these."""
        return []

    @abstractmethod
    def read(self) -> RequestState:
        """What everyone can see: no drafts."""

    @abstractmethod
    def patches(self) -> Iterator[Patch]: ...

    @abstractmethod
    def has_verdict(self, verdict: Verdict) -> bool:
        """Whether it stands already, from the token's user."""

    @abstractmethod
    def has_other_drafts(self) -> bool:
        """Whether the user has begun a review elsewhere, which posting would publish or collide with."""

    @abstractmethod
    def discard_drafts(self) -> None:
        """Those that a failed `submit` left behind, and no others."""

    @abstractmethod
    def post_drafts(self, drafts: Sequence[DraftNote]) -> list[DraftNote]:
        """Returns those that the forge would not place. The rest may stay hidden until `finish`."""

    @abstractmethod
    def finish(self, body: str, verdict: Verdict | None) -> None: ...

    @abstractmethod
    def set_resolved(self, thread: Thread, resolved: bool) -> None: ...

    @abstractmethod
    def conclude(self, wanted_changes: bool) -> None:
        """Leaves the user as having reviewed. `wanted_changes` says that they had asked for some before the drafts."""


def _author_of(comment: Any) -> str:
    """Empty for an account that was deleted."""
    user = (comment.get("user") or comment.get("author")) if isinstance(comment, dict) else None
    return str(user.get("login") or user.get("username") or "") if isinstance(user, dict) else ""


def head_moved(planned: str, now: str) -> DifferentialError:
    return DifferentialError(
        f"The pull request is at {now[:10]}, but you planned {planned[:10]}.",
        "Run `differential review --pr N` to read what is new. Your comments are kept.",
    )
