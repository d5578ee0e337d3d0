"""The store of marks and comments: one SQLite database for all worktrees. Its format is in spec/storage.md.

SQLite's transactions make each write whole or absent, under other processes and under a kill.
"""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from differential.errors import DifferentialError
from differential.model.change import Span
from differential.model.review import FileAt, Lineage, Mark
from differential.review import old_formats
from differential.review.folders import keep_private, make_private_folder
from differential.similarity.hashing import canonical_hash

FORMAT = 3
APPLICATION_ID = 0x4466664D  # "DffM"
LOCK_WAIT_SECONDS = 60  # Well above the longest write, which is `mark --all` on a huge change.
KEPT_REVIEWS = 200  # Many more changes than anyone has under review at once. Every write checks the whole file.

Table = Literal["marks", "last_marked", "comments", "anchors", "drafts", "reviews"]
_WITH_TEXTS = ("marks", "last_marked", "anchors", "drafts")


class StoreError(DifferentialError):
    """The file cannot be used."""


class Row(NamedTuple):
    """Every table has these columns."""

    review: str
    name: str
    data: Any  # As JSON has it.
    base: str = ""  # The hashes of the texts that it needs.
    head: str = ""
    id: int = 0


class Store:
    """The database, inside one transaction."""

    def __init__(self, database: sqlite3.Connection, is_writable: bool) -> None:
        self.database, self.is_writable = database, is_writable
        self.is_copy = False  # Of a file in an older format.
        self._texts: dict[str, bytes] = {"": b""}

    def text(self, hash: str) -> bytes:
        if hash not in self._texts:
            row = self.database.execute("SELECT CAST(data AS BLOB) FROM texts WHERE hash = ?", (hash,)).fetchone()
            self._texts[hash] = zlib.decompress(row[0] if row and row[0] else b"")  # Which fails if it is missing.
        return self._texts[hash]

    def put_text(self, text: bytes) -> str:
        """Returns its hash. It is kept for as long as a row holds that."""
        hash = canonical_hash(text)
        self._texts[hash] = text
        if self.is_writable and not self.database.execute("SELECT 1 FROM texts WHERE hash = ?", (hash,)).fetchone():
            self.database.execute("INSERT INTO texts VALUES (?, ?)", (hash, zlib.compress(text, 1)))
        return hash

    def rows(self, table: Table, **where: str) -> list[Row]:
        """Oldest first."""
        query = f"SELECT id, checksum, review, name, data, base, head FROM {table} WHERE {_matching(where)} ORDER BY id"
        rows = []
        for id, checksum, *values in self.database.execute(query, where):
            if checksum != _checksum(values):
                raise sqlite3.DatabaseError("a row has changed")
            review, name, data, base, head = values
            rows.append(Row(review, name, json.loads(data), base, head, id))
        return rows

    def add(self, table: Table, row: Row) -> int:
        values = [row.review, row.name, json.dumps(row.data), row.base, row.head]
        query = f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?)"
        return self.database.execute(query, (row.id or None, *values, _checksum(values))).lastrowid or 0

    def delete(self, table: Table, **where: str | int) -> None:
        self.database.execute(f"DELETE FROM {table} WHERE {_matching(where)}", where)

    def value(self, review: str, name: str) -> Any:
        """One of the things that are kept about a review as a whole, or None."""
        return next((row.data for row in self.rows("reviews", review=review, name=name)), None)

    def put_value(self, review: str, name: str, value: object) -> None:
        self.delete("reviews", review=review, name=name)
        if value is not None:
            self.add("reviews", Row(review, name, value))

    def marks(self, reviews: Sequence[str], paths: Collection[str], file_at: FileAt) -> list[Mark]:
        """All those of the reviews, of which the first is under way, and any other's in these files."""
        recognised = old_formats.recognise_marks(self, reviews[0], paths, file_at)
        rows = [row for review in reviews for row in self.rows("marks", review=review)]
        for path in paths:
            others = self.database.execute("SELECT DISTINCT review FROM marks WHERE name = ?", (path,)).fetchall()
            rows += (
                row
                for (other,) in others
                if other not in reviews
                for row in self.rows("marks", review=other, name=path)
            )
        return list(({mark.id: mark for mark in recognised} | {row.id: _mark(row) for row in rows}).values())

    def reviews_marked_at(self, commits: Iterable[str]) -> list[str]:
        wanted = set(commits)
        return [row.review for row in self.rows("reviews", name="heads") if not wanted.isdisjoint(row.data)]

    def last_marked(self, review: str, file_at: FileAt) -> list[Mark]:
        """Every hunk of the version in which something was last marked."""
        rows = self.rows("last_marked", review=review)
        return [_mark(row) for row in rows] or old_formats.recognise_version(self, review, file_at)

    def add_mark(self, mark: Mark, table: Table = "marks") -> int:
        data = mark._asdict()
        review, path, base, head, _ = (data.pop(name) for name in ("review", "path", "base", "head", "id"))
        return self.add(table, Row(review, path, data, base, head))

    def join(self, other: str, review: str) -> None:
        """The marks and drafts of another review become this one's."""
        for table in ("marks", "drafts"):
            for row in self.rows(table, review=other):
                self.delete(table, id=row.id)
                self.add(table, row._replace(review=review))
        if self.value(review, "version") is None:
            self.put_value(review, "version", self.value(other, "version"))
            for row in self.rows("last_marked", review=other):
                self.add("last_marked", row._replace(review=review, id=0))
        self.delete("last_marked", review=other)
        self.put_value(other, "version", None)
        self.put_value(other, "lineage", Lineage()._asdict())  # Its key stays taken, and no plan finds it again.

    def drop_old_marks(self) -> None:
        for row in self.rows("reviews", name="version")[:-KEPT_REVIEWS]:
            self.delete("reviews", id=row.id)
            self.put_value(row.review, "heads", None)
            self.delete("marks", review=row.review)
            self.delete("last_marked", review=row.review)

    def create_tables(self) -> None:
        self.database.execute("CREATE TABLE IF NOT EXISTS texts (hash PRIMARY KEY, data)")
        for table in get_args(Table):
            columns = "id INTEGER PRIMARY KEY AUTOINCREMENT, review, name, data, base, head, checksum"
            self.database.execute(f"CREATE TABLE {table} ({columns})")
            self.database.execute(f"CREATE INDEX {table}_of_review ON {table} (review, name)")
        self.database.execute("CREATE INDEX marks_of_path ON marks (name)")
        self.database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self.database.execute(f"PRAGMA user_version = {FORMAT}")


def _matching(where: Iterable[str]) -> str:
    return " AND ".join(f"{column} = :{column}" for column in where)


def _checksum(values: Sequence[object]) -> int:
    """SQLite checks none of what it holds, and one changed digit would mark another line."""
    return zlib.crc32("\0".join(map(str, values)).encode())


def _mark(row: Row) -> Mark:
    data = {**row.data, "span": Span(*row.data["span"])}
    return Mark(id=row.id, review=row.review, path=row.name, base=row.base, head=row.head, **data)


@contextmanager
def reading(path: Path) -> Iterator[Store | None]:
    """None if nothing was ever stored. An older format is migrated in memory, so the file need not be writable."""
    if not path.exists():
        yield None
        return
    with _transaction(path, "BEGIN") as database:
        format = _format(database, path)
        if format in (0, FORMAT):
            yield Store(database, is_writable=False) if format else None
            return
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            database.backup(copy)
            store = Store(copy, is_writable=True)
            store.is_copy = True
            old_formats.migrate(store, format)
            yield store


@contextmanager
def writing(path: Path) -> Iterator[Store]:
    """Commits if the block ends well. A file that is damaged or newer is left as it is."""
    with _transaction(path, "BEGIN IMMEDIATE") as database:
        format, store = _format(database, path), Store(database, is_writable=True)
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise _damaged(path)
        if not format:
            store.create_tables()
        elif format < FORMAT:
            old_formats.migrate(store, format)
        yield store
        used = " UNION ".join(f"SELECT {side} FROM {table}" for table in _WITH_TEXTS for side in ("base", "head"))
        database.execute(f"DELETE FROM texts WHERE hash NOT IN ({used})")


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        make_private_folder(path.parent)
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as database:
            keep_private(path)
            database.text_factory = bytes.decode  # So that a byte which is not UTF-8 counts as damage.
            database.execute(begin)
            yield database
            database.execute("COMMIT")
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(
            f"Cannot use the marks and comments in {path}: {getattr(error, 'strerror', error)}.",
            "Nothing was changed. Check that the folder is writable and has room, and that no other run is stuck.",
        ) from error
    except (sqlite3.DatabaseError, zlib.error, UnicodeDecodeError) as error:
        raise _damaged(path) from error


def _format(database: sqlite3.Connection, path: Path) -> int:
    """Zero if the first write has yet to happen. Anything but that or a format of ours is an error."""
    (owner,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if owner == APPLICATION_ID and version > FORMAT:
        raise StoreError(
            f"The marks in {path} are from a later release (format {version}).",
            "They were left as they are. Upgrade differential to use them.",
        )
    if owner == APPLICATION_ID and version > 0:
        return int(version)
    # SQLite takes a file of one byte for an empty database.
    if owner or version or path.stat().st_size:
        raise _damaged(path)
    return 0


def _damaged(path: Path) -> StoreError:
    return StoreError(
        f"The marks in {path} are damaged.", "The file was left as it is. Restore it, or move it away to start afresh."
    )
