"""Where the page draws each notice: on a line of the diff, or else among a few lines of its file."""

from collections.abc import Callable
from contextlib import suppress

from differential.credentials import is_secret_file
from differential.errors import DifferentialError
from differential.findings.texts import TEXT_WIDTH
from differential.model.change import NEW, OLD, Texts
from differential.model.kinds import CONTEXT
from differential.model.plan import Notice
from differential.text import decode, legible, shorten
from differential.views import captions
from differential.views.index import Index
from differential.views.links import Links
from differential.views.overview import other_places, place
from differential.views.rows import Heading, Line, Note, Row
from differential.views.segments import StyledFile, plain_segments

ReadFile = Callable[[str, int], bytes | None]  # A side of any file, changed or not. None if there is no such file.

MOST_EXCERPTS = 100  # Each may cost a run of git. Later places link to the forge.


class PageNotices:
    def __init__(self, index: Index, texts: Texts, read_file: ReadFile | None = None) -> None:
        self._index, self._texts, self._read_file, self._links = index, texts, read_file, Links(index)
        self.excerpts: list[list[Row]] = []  # The address of each is `#n` and its position.
        self._addresses: dict[tuple[int, str, int | None], str | None] = {}
        firsts = [(notice, notice.path, notice.line) for notice in index.plan.notices]
        others = [(notice, *where) for notice in index.plan.notices for where in other_places(notice)]
        for notice, path, line in firsts + others:
            self._addresses[id(notice), path, line] = self._settle(notice, path, line)

    def address(self, notice: Notice, path: str, line: int | None) -> str | None:
        """On this page if it is there, or else on the forge."""
        return self._addresses[id(notice), path, line]

    def _settle(self, notice: Notice, path: str, line: int | None) -> str | None:
        """The address of a place. One outside the diff gets an excerpt."""
        at = next(each for each in notice.places if (each.path, each.line) == (path, line))
        hunks = self._index.in_file.get(path, [])
        if at.old_line and (hunk := next((each for each in hunks if at.old_line - 1 in each.span.on(OLD)), None)):
            return f"#{hunk.id}:-{at.old_line}"
        if line and (hunk := self._index.hunk_at(path, line)) and hunk.new_count:
            return f"#{hunk.id}:{line}"
        if hunks and not line:
            return f"#{hunks[0].id}"
        url, text = (
            self._links.to_place(path, line),
            notice.text if (path, line) == (notice.path, notice.line) else None,
        )
        if line and len(self.excerpts) < MOST_EXCERPTS and (lines := self._lines_round(path, line, text)):
            rows: list[Row] = [Heading([], line, f"{place(path, line)} · outside the diff", url, listed=False)]
            for each in lines:
                rows += [each, *[Note("notice", captions.about_notice(notice, (path, line)))] * (each.new == line)]
            self.excerpts.append(rows)
            return f"#n{len(self.excerpts) - 1}"
        return url

    def _lines_round(self, path: str, line: int, text: str | None) -> list[Line]:
        data = legible(self._head(path))
        lines = data.removesuffix(b"\n").split(b"\n")
        if not data or line > len(lines) or is_secret_file(path, data):
            return [Line(" ", None, line, plain_segments(text))] if text else []
        numbers = range(max(line - 1 - CONTEXT, 0), min(line + CONTEXT, len(lines)))
        cut = [shorten(decode(lines[at]).lstrip("\ufeff").rstrip("\r"), 2 * TEXT_WIDTH).encode() for at in numbers]
        data = b"\n".join([*lines[: numbers.start], *cut, b""])
        segments = StyledFile(path, b"", data).new.segments([numbers], {}, syntax=True)
        changed = {at for hunk in self._index.in_file.get(path, ()) for at in hunk.span.on(NEW)}
        return [Line("+" if at in changed else " ", None, at + 1, segments[at]) for at in numbers]

    def _head(self, path: str) -> bytes:
        if self._read_file:
            with suppress(DifferentialError):  # A partial clone may lack the file.
                return self._read_file(path, NEW) or b""
        return self._texts[path][NEW] if path in self._index.files else b""
