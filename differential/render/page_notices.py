"""Where the page draws each notice: on a line of the diff, or else among a few lines of its file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from differential.backends.secrets import MASK, credentials_in, is_secret_file, mask_line
from differential.errors import DifferentialError
from differential.languages import language_of
from differential.model.change import NEW, OLD, Texts
from differential.model.plan import CONTEXT, Hunk, Notice
from differential.notices.texts import SEARCHED_WIDTH, TEXT_WIDTH
from differential.render import captions
from differential.render.index import Index
from differential.render.links import Links
from differential.render.overview import other_places, place
from differential.render.rows import Heading, Line, Note, Row
from differential.render.segments import StyledFile, plain_segments
from differential.text import decode, legible, shorten

ReadFile = Callable[[str, int], bytes | None]  # A side of any file, changed or not. None if there is no such file.

MOST_EXCERPTS = 100  # Each may cost a run of git. Later places link to the forge.
_MAY_BE_OF_REMOVED_LINES = ("deleted_test", "weakened_test", "weakened_check", "swallowed_error")


class _Spot(NamedTuple):
    hunk: Hunk
    side: int
    line: int


class PageNotices:
    def __init__(self, index: Index, texts: Texts, read_file: ReadFile | None = None) -> None:
        self._index, self._texts, self._read_file, self._links = index, texts, read_file, Links(index)
        self.excerpts: list[list[Row]] = []  # The address of each is `#n` and its position.
        self._addresses: dict[tuple[int, str, int | None], str | None] = {}
        self._notes: dict[tuple[str, int, int | None], list[str]] = defaultdict(list)
        firsts = [(notice, notice.path, notice.line) for notice in index.plan.notices]
        others = [(notice, *where) for notice in index.plan.notices for where in other_places(notice)]
        for notice, path, line in firsts + others:
            self._addresses[id(notice), path, line] = self._settle(notice, path, line)

    def address(self, notice: Notice, path: str, line: int | None) -> str | None:
        """On this page if it is there, or else on the forge."""
        return self._addresses[id(notice), path, line]

    def of_file(self, path: str) -> list[str]:
        return self._notes.get((path, NEW, None), [])

    def hung(self, path: str, rows: Sequence[Row]) -> Iterator[Row]:
        """The rows, with each notice under the line that it is about."""
        for row in rows:
            if not (isinstance(row, Note) and row.kind == "notice"):
                yield row
            if isinstance(row, Line) and not row.original and (row.new or row.old):
                key = (path, NEW, row.new) if row.new else (path, OLD, row.old)
                yield from (Note("notice", text) for text in self._notes.get(key, ()))

    def _settle(self, notice: Notice, path: str, line: int | None) -> str | None:
        """Give a place its note or its excerpt, and return its address."""
        is_first = (path, line) == (notice.path, notice.line)
        words = captions.about_notice(notice, (path, line)) if line else notice.message
        text = notice.text if is_first else None
        hunks = self._index.in_file.get(path, [])
        added = self._index.hunk_at(path, line) if line else None
        added = added if added and added.new_count else None
        if spot := self._removed(notice, text, hunks, line, bool(added)):
            self._notes[path, OLD, spot.line].append(words)
            return f"#{spot.hunk.id}:-{spot.line}"
        self._notes[path, NEW, line].append(words)
        if added:
            return f"#{added.id}:{line}"
        if hunks and not line:
            return f"#{hunks[0].id}"
        url = self._links.to_place(path, line)
        if line and len(self.excerpts) < MOST_EXCERPTS and (lines := self._lines_round(path, line, text)):
            title = f"{place(path, line)} · outside the diff"
            self.excerpts.append([Heading([], line, title, url, listed=False), *lines])
            return f"#n{len(self.excerpts) - 1}"
        return url

    def _removed(
        self, notice: Notice, text: str | None, hunks: list[Hunk], line: int | None, is_added: bool
    ) -> _Spot | None:
        """The plan places what was removed at the line of head that follows it, or at the last. This finds it again."""
        if notice.kind not in _MAY_BE_OF_REMOVED_LINES or not any(hunk.old_count for hunk in hunks):
            return None
        old, new = (data.removesuffix(b"\n").split(b"\n") for data in self._texts[hunks[0].path])
        if line and is_added and notice.kind != "deleted_test" and (text is None or _is_quoted(new[line - 1], text)):
            return None
        spots = [
            _Spot(hunk, OLD, at + 1)
            for hunk in hunks
            if hunk.old_count and line in (None, min(self._index.git_span(hunk).new_start + 1, len(new)))
            for at in hunk.span.on(OLD)
            if old[at].strip()
        ]
        quoted = (spot for spot in spots if text and _is_quoted(old[spot.line - 1], text))
        return next(quoted, spots[0] if spots and line else None)

    def _lines_round(self, path: str, line: int, text: str | None) -> list[Line]:
        """Credentials are masked, since a page is passed on and the diff never showed these lines."""
        data = legible(self._head(path))
        lines = data.removesuffix(b"\n").split(b"\n")
        if not data or line > len(lines) or is_secret_file(path, data):
            return [Line(" ", None, line, plain_segments(text))] if text else []
        numbers = range(max(line - 1 - CONTEXT, 0), min(line + CONTEXT, len(lines)))
        masked = [_masked(path, lines[at], lines[at - 1] if at else b"") for at in numbers]
        data = b"\n".join([*lines[: numbers.start], *masked, b""])
        segments = StyledFile(path, b"", data).new.segments([numbers], {}, syntax=True)
        changed = {at for hunk in self._index.in_file.get(path, ()) for at in hunk.span.on(NEW)}
        return [Line("+" if at in changed else " ", None, at + 1, segments[at]) for at in numbers]

    def _head(self, path: str) -> bytes:
        if self._read_file:
            with suppress(DifferentialError):  # A partial clone may lack the file.
                return self._read_file(path, NEW) or b""
        return self._texts[path][NEW] if path in self._index.files else b""


def _is_quoted(line: bytes, text: str) -> bool:
    """A notice's text may be masked or cut, so what comes before that is compared."""
    start = text.partition(MASK)[0].removesuffix("…")
    own = decode(line).lstrip("\ufeff").strip()
    return own == text if start == text else own.startswith(start)


def _masked(path: str, line: bytes, above: bytes) -> bytes:
    text, previous = (decode(each).lstrip("\ufeff").rstrip("\r")[:SEARCHED_WIDTH] for each in (line, above))
    is_code = language_of(path).content == "code"
    for found in list(credentials_in(text, code=is_code)):
        text = text.replace(found.value, MASK)
    return shorten(mask_line(text, previous, code=is_code).text, 2 * TEXT_WIDTH).encode()
