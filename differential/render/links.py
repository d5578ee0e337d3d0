"""Links from a place in the change to its lines on the forge."""

import base64
import hashlib
import re
from urllib.parse import quote

from differential.plan import Hunk
from differential.render.index import Index, first_line

_WEB_ADDRESS = re.compile(r"https?://[^/]+/.+", re.IGNORECASE)
_REQUEST_PART = re.compile(r"/(pull|(-/)?merge_requests)/\d+$")


class Links:
    """Every link is None unless the plan is of a pull request with a web address."""

    def __init__(self, index: Index) -> None:
        self._index = index
        request = index.plan.source.pull_request
        self._github = request is not None and request.forge == "github"
        self.request: str | None = None
        if request and request.url and _WEB_ADDRESS.fullmatch(request.url):
            # No character is left that could end a link in Markdown, HTML or a terminal.
            self.request = quote(request.url.rstrip("/"), safe=":/%", errors="replace")

    def to_hunk(self, hunk: Hunk) -> str | None:
        return self._to_line(hunk, first_line(hunk)) if self.request else None

    def to_place(self, path: str, line: int | None) -> str | None:
        """A line of head. The forge's diff has only the lines near a change, so others link to the file."""
        head = self._index.plan.source.head
        if self.request is None:
            return None
        if line is None and path in self._index.files:
            return self._to_file(path)
        if line and (hunk := self._index.hunk_at(path, line)):
            return self._to_line(hunk, line) if hunk.new_count else self.to_hunk(hunk)
        if head is None:
            return None
        blobs = _REQUEST_PART.sub("", self.request) + ("/blob" if self._github else "/-/blob")
        return f"{blobs}/{head}/{quote(self._exact(path))}" + (f"#L{line}" if line else "")

    def _to_line(self, hunk: Hunk, line: int | None) -> str:
        if line is None:
            return self._to_file(hunk.path)
        if self._github:
            return f"{self._to_file(hunk.path)}{'R' if hunk.new_count else 'L'}{line}"
        # GitLab names a line by where both sides stand at it, and git's hunk has its removals before its additions.
        span, status = self._index.git_span(hunk), self._index.files[hunk.path].status
        old, new = (span.old_stop + 1, line) if hunk.new_count else (line, span.new_start + 1)
        return f"{self._to_file(hunk.path)}_{0 if status == 'added' else old}_{0 if status == 'deleted' else new}"

    def _to_file(self, path: str) -> str:
        if self._github:
            return f"{self.request}/files#diff-{hashlib.sha256(self._exact(path)).hexdigest()}"
        return f"{self.request}/diffs#{hashlib.sha1(self._exact(path), usedforsecurity=False).hexdigest()}"

    def _exact(self, path: str) -> bytes:
        file = self._index.files.get(path)
        return base64.b64decode(file.path_base64) if file and file.path_base64 else path.encode()
