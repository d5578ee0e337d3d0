"""The tables of comments. Their format is in spec/storage.md."""

import json
from collections import defaultdict
from typing import NamedTuple

from differential.review.anchors import Anchor
from differential.review.store import Store


class Stored(NamedTuple):
    number: int
    body: str
    path: str | None = None
    quote: tuple[str, ...] = ()
    suggestion: str | None = None
    resolved: bool = False
    reply_to: int | None = None
    author: str | None = None
    forge_id: str | None = None
    forge_comment: str | None = None  # The forge's name for the comment itself, which keeps its number steady.
    posted: bool = False
    forge_resolved: bool = False  # As last fetched.


_COLUMNS = ", ".join(Stored._fields)


class CommentStore:
    """The comments of one review, inside one transaction."""

    def __init__(self, store: Store, review: str) -> None:
        self._store, self._run, self._review = store, store.database.execute, review

    def all(self) -> dict[int, Stored]:
        rows = self._run(f"SELECT {_COLUMNS} FROM comments WHERE review = ? ORDER BY number", (self._review,))
        return {row[0]: Stored(*row)._replace(quote=tuple(json.loads(row[3]))) for row in rows}

    def anchors(self) -> dict[int, list[Anchor]]:
        """By number: where it was written, then its other sites. Empty for a reply, and for the whole change."""
        query = "SELECT number, path, side, start, stop, text FROM anchors WHERE review = ? ORDER BY rowid"
        found = defaultdict(list)
        for number, path, side, start, stop, text in self._run(query, (self._review,)).fetchall():
            found[number].append(Anchor(path, side, start, stop, self._store.text(text)))
        return found

    def next_number(self) -> int:
        self._run("INSERT OR IGNORE INTO reviews VALUES (?, 0, NULL)", (self._review,))
        self._run("UPDATE reviews SET last_comment = last_comment + 1 WHERE review = ?", (self._review,))
        return int(self._run("SELECT last_comment FROM reviews WHERE review = ?", (self._review,)).fetchone()[0])

    def put(self, comment: Stored, anchors: list[Anchor] | None = None) -> None:
        """With None, its anchors stay."""
        if anchors is not None:
            self.delete(comment.number)
            for anchor in anchors:
                row = self._review, comment.number, *anchor[:-1], self._store.put_text(anchor.text)
                self._run("INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        values = [json.dumps(value) if isinstance(value, tuple) else _storable(value) for value in comment]
        self._run(f"INSERT OR REPLACE INTO comments VALUES (?{', ?' * len(values)})", (self._review, *values))

    def delete(self, number: int) -> None:
        for table in ("comments", "anchors"):
            self._run(f"DELETE FROM {table} WHERE review = ? AND number = ?", (self._review, number))

    def submission(self) -> str | None:
        row = self._run("SELECT submission FROM reviews WHERE review = ?", (self._review,)).fetchone()
        return row[0] if row else None

    def put_submission(self, record: str | None) -> None:
        self._run("INSERT OR IGNORE INTO reviews VALUES (?, 0, NULL)", (self._review,))
        self._run("UPDATE reviews SET submission = ? WHERE review = ?", (record, self._review))

    def others(self) -> dict[str, int]:
        """The other reviews that hold comments of the user's own, and how many."""
        query = "SELECT review, count(*) FROM comments WHERE review != ? AND author IS NULL GROUP BY review"
        return dict(self._run(query, (self._review,)))


def _storable(value: object) -> object:
    """A lone surrogate, from an argument or a forge, has no UTF-8 form."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
