"""The reviews of one request, in terms that suit every forge."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from differential.errors import DifferentialError
from differential.forges.patches import Patch, PatchLine

Verdict = Literal["approve", "request_changes"]

# All that `submit` posts starts with this hidden line. By its keys, a later run sees what has arrived.
_MARKER = re.compile(r"<!-- differential:review((?: [0-9a-f]+)*) -->\s*")


def marked(keys: Iterable[str], text: str) -> str:
    return f"{' '.join(['<!-- differential:review', *keys, '-->'])}\n\n{text}"


def is_marked(body: str) -> bool:
    return bool(_MARKER.match(body))


def keys_in(body: str) -> list[str]:
    return found[1].split() if (found := _MARKER.match(body)) else []


def unmarked(body: str) -> str:
    return body[found.end() :] if (found := _MARKER.match(body)) else body


class Note(NamedTuple):
    """One comment in a thread on the forge."""

    id: str
    author: str
    body: str
    own: bool  # It is by the token's user.


class Thread(NamedTuple):
    id: str
    notes: tuple[Note, ...]
    resolved: bool = False
    path: str | None = None
    side: Literal["base", "head"] = "head"
    lines: tuple[int, int] | None = None  # The first and the last, in the request as it is now.
    outdated: bool = False
    quote: tuple[str, ...] = ()  # The lines that an outdated one was on, where the forge tells.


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


class Draft(NamedTuple):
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


class Reviews(Protocol):
    """Faults are DifferentialErrors. `read` comes before all but `overview`."""

    def overview(self) -> Overview: ...

    def read(self) -> RequestState:
        """What everyone can see: no drafts."""

    def patches(self) -> Iterator[Patch]: ...

    def has_verdict(self, verdict: Verdict) -> bool:
        """Whether it stands already, from the token's user."""

    def has_other_drafts(self) -> bool:
        """Whether the user has begun a review elsewhere, which posting would publish or collide with."""

    def discard_drafts(self) -> None:
        """Those that a failed `submit` left behind, and no others."""

    def post_drafts(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Returns those that the forge would not place. The rest may stay hidden until `finish`."""

    def finish(self, body: str, verdict: Verdict | None) -> None: ...

    def conclude(self, wanted_changes: bool) -> None:
        """Leaves the user as having reviewed. `wanted_changes` says that they had asked for some before the drafts."""


def head_moved(planned: str, now: str) -> DifferentialError:
    return DifferentialError(
        f"The pull request is at {now[:10]}, but you planned {planned[:10]}.",
        "Run `differential review --pr N` to read what is new. Your comments are kept.",
    )
