"""The declarations in the changed files. A file is parsed when it is first asked about."""

from collections.abc import Sequence

from differential.analyse.file import all_declarations
from differential.analyse.syntax.declarations import Declaration
from differential.analyse.workers import Workers
from differential.model.change import Texts, Version
from differential.model.kinds import Side
from differential.model.plan import Hunk
from differential.views.index import Index

_FILE = 0o100644


class Declarations:
    def __init__(self, index: Index, texts: Texts) -> None:
        self._index, self._texts = index, texts
        self._workers = Workers({})  # Its process starts with the first question, and ends with ours.
        self._workers.start_processes("spawn")
        self._declarations: dict[tuple[str, Side], list[Declaration]] = {}

    def _in(self, path: str, side: Side) -> list[Declaration]:
        if (path, side) not in self._declarations:
            version = Version(path, b"", _FILE, None, self._texts[path][side == "head"])
            self._declarations[path, side] = self._workers.ask(all_declarations, {path: version})[path]
        return self._declarations[path, side]

    def around(self, hunks: Sequence[Hunk]) -> range | None:
        """The lines of head, zero-based, from the start of the first hunk's declaration to the end of the last's."""
        scopes = [each for each in self._in(hunks[0].path, "head") if each.is_scope]
        scopes = [each for each in scopes if each.is_whole] or scopes
        first, last = hunks[0].span, hunks[-1].span
        start = max((each.first for each in scopes if each.first <= first.new_start < each.stop), default=None)
        stop = min((each.stop for each in scopes if each.first < last.new_stop <= each.stop), default=None)
        if start is None and stop is None:
            return None
        return range(first.new_start if start is None else start, stop or last.new_stop)
