"""The one comment in which `ci` keeps a request's plan up to date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from differential.forges.client import RefusedError
from differential.forges.request_api import ForgeNote, RequestApi
from differential.similarity.hashing import canonical_hash

_MARKER = re.compile(r"<!-- differential:plan scope=(\w+) head=([0-9a-f]*) since=([0-9a-f]*) -->")


class PlanMarker(NamedTuple):
    """The comment's hidden first line."""

    scope: str  # Jobs that plan different paths keep a comment each.
    head: str
    since: str

    def __str__(self) -> str:
        return f"<!-- differential:plan scope={self.scope} head={self.head} since={self.since} -->\n\n"


class PlanComment:
    """Anyone can paste the marker, so a comment is ours only if its author is too. Faults are DifferentialErrors."""

    def __init__(self, api: RequestApi, paths: Sequence[str]) -> None:
        self._api = api
        self.scope = canonical_hash(sorted(paths))[:12] if paths else "all"

    def last_marker(self) -> PlanMarker | None:
        return next((marker for note, marker in self._marked() if note.own), None)

    def publish(self, marker: PlanMarker, text: str) -> None:
        """Looks again first: planning takes time, and another job may have commented since."""
        notes, body = [note for note, _ in self._marked()], f"{marker}{text}"
        if own := next((note for note in notes if note.own), None):
            try:
                self._api.edit_comment(own.id, body)
                return
            except RefusedError as error:
                if error.status != 404:  # Deleted a moment ago.
                    raise
        author = self._api.add_comment(body)
        # An app's token cannot ask who it is. Only now is it known which earlier comments are its own.
        for note in notes:
            if author and note.author == author and not note.own:
                self._api.delete_comment(note.id)

    def _marked(self) -> list[tuple[ForgeNote, PlanMarker]]:
        """Oldest first."""
        notes = sorted(self._api.comments(), key=lambda note: int(note.id))
        matches = ((note, _MARKER.match(note.body)) for note in notes)
        return [(note, PlanMarker(*found.groups())) for note, found in matches if found and found[1] == self.scope]
