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
        if self.request is None:
            return None
        line = first_line(hunk)
        if self._github:
            return self._to_file(hunk.path) + (f"{'R' if hunk.new_count else 'L'}{line}" if line else "")
        return self._to_file(hunk.path)

    def to_place(self, path: str, line: int | None) -> str | None:
        """A line of head. The forge's diff has only the lines near a change, so others link to the file."""
        head = self._index.plan.source.head
        if self.request is None:
            return None
        hunks = self._index.in_file.get(path, ())
        if hunks and line is None:
            return self._to_file(path)
        for hunk in hunks:
            if line and hunk.new_start <= line < hunk.new_start + hunk.new_count:
                return self._to_file(path) + (f"R{line}" if self._github else "")
        for hunk in hunks:
            if line and not hunk.new_count and hunk.old_start <= line < hunk.old_start + hunk.old_count:
                return self._to_file(path) + (f"L{line}" if self._github else "")
        if head is None:
            return None
        blobs = _REQUEST_PART.sub("", self.request) + ("/blob" if self._github else "/-/blob")
        return f"{blobs}/{head}/{quote(self._exact(path))}" + (f"#L{line}" if line else "")

    def _to_file(self, path: str) -> str:
        if self._github:
            return f"{self.request}/files#diff-{hashlib.sha256(self._exact(path)).hexdigest()}"
        return f"{self.request}/diffs#{hashlib.sha1(self._exact(path), usedforsecurity=False).hexdigest()}"

    def _exact(self, path: str) -> bytes:
        file = self._index.files.get(path)
        return base64.b64decode(file.path_base64) if file and file.path_base64 else path.encode()
