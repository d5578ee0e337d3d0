"""The store of marks and comments: one SQLite database for all worktrees. Its format is in spec/storage.md.

SQLite's transactions make each write whole or absent, under other processes and under a kill.
"""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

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
DECODED_MARKS = 50_000  # Kept, since each new mark reads all the others. No change that is read has more hunks.

Kind = Literal["mark", "last_marked", "comment", "draft", "sending", "dismissal", "value"]
_Record = tuple[int, int, str, str, str, str]  # A row as SQLite has it, with its id and its checksum first.


class StoreError(DifferentialError):
    """The file cannot be used."""


class Row(NamedTuple):
    review: str
    name: str
    data: Any  # As JSON has it.
    texts: Sequence[str] = ()  # The hashes of those that it needs.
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

    def rows(self, kind: Kind, **where: str) -> list[Row]:
        """Oldest first."""
        return list(map(_row, self._records(kind, where)))

    def _records(self, kind: Kind, where: Mapping[str, str]) -> Iterator[_Record]:
        query = f"SELECT id, checksum, review, name, data, texts FROM records WHERE {_matching(where)} ORDER BY id"
        return self.database.execute(query, {"kind": kind, **where})

    def add(self, kind: Kind, row: Row) -> int:
        values = [row.review, row.name, json.dumps(row.data), json.dumps(row.texts)]
        query = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)"
        return self.database.execute(query, (row.id or None, kind, *values, _checksum(values))).lastrowid or 0

    def delete(self, kind: Kind, **where: str | int) -> None:
        self.database.execute(f"DELETE FROM records WHERE {_matching(where)}", {"kind": kind, **where})

    def value(self, review: str, name: str) -> Any:
        """One of the things that are kept about a review as a whole, or None."""
        return next((row.data for row in self.rows("value", review=review, name=name)), None)

    def put_value(self, review: str, name: str, value: object) -> None:
        self.delete("value", review=review, name=name)
        if value is not None:
            self.add("value", Row(review, name, value))

    def marks(self, reviews: Sequence[str], paths: Collection[str], file_at: FileAt) -> list[Mark]:
        """All those of the reviews, of which the first is under way, and any other's in these files."""
        marks = {mark.id: mark for mark in old_formats.recognise_marks(self, reviews[0], paths, file_at)}
        records = [record for review in reviews for record in self._records("mark", {"review": review})]
        for other, path in self.database.execute("SELECT DISTINCT review, name FROM records WHERE kind = 'mark'"):
            if other not in reviews and path in paths:
                records += self._records("mark", {"review": other, "name": path})
        return list((marks | {mark.id: mark for mark in map(_mark, records)}).values())

    def reviews_marked_at(self, commits: Iterable[str]) -> list[str]:
        wanted = set(commits)
        return [row.review for row in self.rows("value", name="heads") if not wanted.isdisjoint(row.data)]

    def last_marked(self, review: str, file_at: FileAt) -> list[Mark]:
        """Every hunk of the version in which something was last marked."""
        each = ((row, data) for row in self.rows("last_marked", review=review) for data in row.data)
        marks = [_mark_in(row._replace(id=id), data) for id, (row, data) in enumerate(each, 1)]
        return marks or old_formats.recognise_version(self, review, file_at)

    def add_mark(self, mark: Mark) -> int:
        return self.add("mark", Row(mark.review, mark.path, _data_of(mark), (mark.base, mark.head)))

    def add_last_marked(self, version: Mark, marks: Iterable[Mark]) -> None:
        """Those of one file. They share a row, since the first mark in each version waits for all to be written."""
        data = list(map(_data_of, marks))
        self.add("last_marked", Row(version.review, version.path, data, (version.base, version.head)))

    def join(self, other: str, review: str) -> None:
        """The marks and drafts of another review become this one's."""
        kinds: list[Kind] = ["mark", "draft", "sending", "dismissal"]
        if self.value(review, "version") is None:
            self.put_value(review, "version", self.value(other, "version"))
            kinds.append("last_marked")
        self.put_value(review, "approval", self.value(review, "approval") or self.value(other, "approval"))
        for kind in kinds:
            for row in self.rows(kind, review=other):
                self.add(kind, row._replace(review=review))
        self.delete("last_marked", review=other)
        self.put_value(other, "version", None)
        self.put_value(other, "lineage", Lineage(joined_to=review)._asdict())

    def drop_old_marks(self) -> None:
        for row in self.rows("value", name="version")[:-KEPT_REVIEWS]:
            self.delete("value", id=row.id)
            self.put_value(row.review, "heads", None)
            self.delete("mark", review=row.review)
            self.delete("last_marked", review=row.review)

    def create_tables(self) -> None:
        self.database.execute("CREATE TABLE IF NOT EXISTS texts (hash PRIMARY KEY, data)")
        columns = "id INTEGER PRIMARY KEY AUTOINCREMENT, kind, review, name, data, texts, checksum"
        self.database.execute(f"CREATE TABLE records ({columns})")
        self.database.execute("CREATE INDEX by_review ON records (kind, review, name)")
        self.database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self.database.execute(f"PRAGMA user_version = {FORMAT}")


def _matching(where: Iterable[str]) -> str:
    return " AND ".join(f"{column} = :{column}" for column in ("kind", *where))


def _checksum(values: Sequence[object]) -> int:
    """SQLite checks none of what it holds, and one changed digit would mark another line."""
    return zlib.crc32("\0".join(map(str, values)).encode())


def _row(record: _Record) -> Row:
    id, checksum, review, name, data, texts = record
    if checksum != _checksum([review, name, data, texts]):
        raise sqlite3.DatabaseError("a row has changed")
    return Row(review, name, json.loads(data), json.loads(texts), id)


@lru_cache(maxsize=DECODED_MARKS)
def _mark(record: _Record) -> Mark:
    row = _row(record)
    return _mark_in(row, row.data)


def _mark_in(row: Row, data: dict[str, Any]) -> Mark:
    base, head = row.texts
    return Mark(row.review, row.name, base, head, id=row.id, **{**data, "span": Span(*data["span"])})


def _data_of(mark: Mark) -> dict[str, Any]:
    """What the other columns of its row do not hold."""
    data = mark._asdict()
    del data["review"], data["path"], data["base"], data["head"], data["id"]
    return data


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
        used = "SELECT value FROM records, json_each(records.texts)"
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
