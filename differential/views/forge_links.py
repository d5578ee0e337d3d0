"""Links from a place in the change to its lines on the forge."""

import base64
import re
from urllib.parse import quote

from differential.forges.hosts import FORGES, DiffPosition
from differential.model.plan import Hunk
from differential.views.index import Index, first_line

_WEB_ADDRESS = re.compile(r"https?://[^/]+/.+", re.IGNORECASE)


def web_address(url: str | None) -> str | None:
    """None for anything else. No character is left that could end a link in Markdown, HTML or a terminal."""
    return quote(url, safe=":/%?=&#", errors="replace") if url and _WEB_ADDRESS.fullmatch(url) else None


class ForgeLinks:
    """Every link is None unless the plan is of a pull request with a web address."""

    def __init__(self, index: Index) -> None:
        self._index = index
        request = index.plan.source.pull_request
        self._forge = FORGES[request.forge] if request else None
        self.request = web_address(request.url.rstrip("/")) if request and request.url else None

    def to_hunk(self, hunk: Hunk) -> str | None:
        return self._to_line(hunk, first_line(hunk))

    def to_place(self, path: str, line: int | None) -> str | None:
        """A line of head. The forge's diff has only the lines near a change, so others link to the file."""
        head = self._index.plan.source.head
        if not (self._forge and self.request):
            return None
        if line is None and path in self._index.files:
            return self._forge.diff_url(self.request, self._exact(path), None)
        if line and (hunk := self._index.hunk_at(path, line)):
            return self._to_line(hunk, line) if hunk.new_count else self.to_hunk(hunk)
        if head is None:
            return None
        return f"{self._forge.files_url(self.request, head)}/{quote(self._exact(path))}" + (f"#L{line}" if line else "")

    def _to_line(self, hunk: Hunk, line: int | None) -> str | None:
        if not (self._forge and self.request):
            return None
        position = None
        if line is not None:
            # Git's hunk has its removals before its additions.
            span, status = self._index.git_span(hunk), self._index.files[hunk.path].status
            old, new = (span.old_stop + 1, line) if hunk.new_count else (line, span.new_start + 1)
            position = DiffPosition(
                bool(hunk.new_count), 0 if status == "added" else old, 0 if status == "deleted" else new
            )
        return self._forge.diff_url(self.request, self._exact(hunk.path), position)

    def _exact(self, path: str) -> bytes:
        file = self._index.files.get(path)
        return base64.b64decode(file.path_base64) if file and file.path_base64 else path.encode()
