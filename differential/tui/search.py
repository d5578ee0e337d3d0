"""Search in the plan's order. The raw text says which entries may match, so that few need rows."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from differential.model.change import NEW, OLD, Texts
from differential.model.plan import Hunk
from differential.text import decode, legible
from differential.views.layout import Block, Placed, Unchanged


class Search:
    def __init__(self, query: str, texts: Texts) -> None:
        """A query with no capital ignores case."""
        self.query, self._texts = query, texts
        self._ignores_case = query == query.lower()
        self.pattern = re.compile(re.escape(query), re.IGNORECASE if self._ignores_case else 0)
        self._lines: dict[tuple[str, int], list[int]] = {}

    def matches(self, text: str) -> bool:
        return bool(self.pattern.search(text))

    def in_hunk(self, hunk: Hunk) -> bool:
        return any(
            self._found(hunk.path, side) and self._in_lines(hunk.path, side, hunk.span.on(side)) for side in (OLD, NEW)
        )

    def in_hunks(self, hunks: Iterable[Hunk]) -> bool:
        return any(self.matches(hunk.path) or self.in_hunk(hunk) for hunk in hunks)

    def may_be_in(self, block: Block) -> bool:
        return self.in_hunks(block.hunks) or any(
            self._in_lines(block.path, NEW, range(part.new_start, part.new_start + part.length))
            if isinstance(part, Unchanged)
            else isinstance(part, Placed) and (part.hunk.original is not None or self.in_hunk(part.hunk))
            for part in block.parts
        )

    def _in_lines(self, path: str, side: int, lines: range) -> bool:
        found = self._found(path, side)
        return bisect_left(found, lines.start) < bisect_left(found, lines.stop)

    def _found(self, path: str, side: int) -> list[int]:
        if (path, side) not in self._lines:
            text = decode(legible(self._texts[path][side]))
            text = text.lower() if self._ignores_case else text
            found = enumerate(text.split("\n")) if self.query in text else ()
            self._lines[path, side] = [at for at, line in found if self.query in line]
        return self._lines[path, side]
