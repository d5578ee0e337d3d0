"""The store of marks and comments: one SQLite database for all worktrees. Its format is in spec/storage.md.

SQLite's transactions make each `mark` whole or absent, under other processes and under a kill.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.review.passages import Passage
from differential.review.snapshots import Replacement, Snapshot
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines

FORMAT = 2
APPLICATION_ID = 0x4466664D  # "DffM"
LOCK_WAIT_SECONDS = 60  # Well above the longest write, which is `mark --all` on a huge change.
KEPT_VERSIONS = 100  # More changes than anyone has under review at once.

_COLUMNS = ", ".join(f'"{name}"' for name in Passage._fields)
_SLOTS = ", ".join("?" * len(Passage._fields))
# For each format, what makes it from the one before.
_MIGRATIONS = (
    (
        f"CREATE TABLE marks ({_COLUMNS})",
        "CREATE INDEX marks_by_path ON marks (path)",
        "CREATE TABLE versions (name PRIMARY KEY, head, fingerprint, step)",
        f"CREATE TABLE version_passages (name, {_COLUMNS})",
        "CREATE INDEX version_passages_by_name ON version_passages (name)",
        f"PRAGMA application_id = {APPLICATION_ID}",
    ),
    (
        "CREATE TABLE texts (hash PRIMARY KEY, data)",
        "CREATE TABLE snapshots (path, review, base, seen, head, replacements, step, runs, PRIMARY KEY (path, review))",
        "CREATE TABLE reviews (review PRIMARY KEY, last_comment, submission)",
        "CREATE TABLE comments (review, number, body, path, quote, suggestion, resolved, reply_to, author, forge_id,"
        " forge_comment, posted, forge_resolved, PRIMARY KEY (review, number))",
        "CREATE TABLE anchors (review, number, path, side, start, stop, text)",
    ),
)
_DROP_UNUSED_TEXTS = """DELETE FROM texts WHERE hash NOT IN (
    SELECT base FROM snapshots UNION SELECT seen FROM snapshots UNION SELECT text FROM anchors
)"""


class StoreError(DifferentialError):
    """The file cannot be used."""


class MarkedVersion(NamedTuple):
    """The version of a change in which something was last marked."""

    name: str
    head: str
    fingerprint: str
    step: int


class StoredSnapshot(NamedTuple):
    """A row of `snapshots`. Its texts are given by their hashes."""

    path: str
    review: str
    base: str
    seen: str
    head: str
    replacements: str
    step: int
    runs: str

    @property
    def marked_runs(self) -> set[str]:
        """The `run_text` of each passage that this review has marked in the file."""
        return set(json.loads(self.runs))

    @property
    def has_withdrawn(self) -> bool:
        return any(withdrawn for *_, withdrawn in json.loads(self.replacements))


class Store:
    """The marks, inside one transaction."""

    def __init__(self, database: sqlite3.Connection, format: int) -> None:
        self.database = database
        self.has_texts = format >= 2  # Reading never migrates, so that it works where the file cannot be written.
        self._texts: dict[str, bytes] = {}

    def text(self, hash: str) -> bytes:
        if hash not in self._texts:
            row = self.database.execute("SELECT data FROM texts WHERE hash = ?", (hash,)).fetchone()
            self._texts[hash] = zlib.decompress(row[0] if row else b"")  # Which fails if it is missing.
        return self._texts[hash]

    def put_text(self, text: bytes) -> str:
        """Returns its hash. It is kept for as long as a row holds that."""
        hash = canonical_hash(text)
        if not self.database.execute("SELECT 1 FROM texts WHERE hash = ?", (hash,)).fetchone():
            self.database.execute("INSERT INTO texts VALUES (?, ?)", (hash, zlib.compress(text, 1)))
        return hash

    def marks(self, paths: Iterable[str]) -> list[Passage]:
        query = f"SELECT {_COLUMNS} FROM marks WHERE path = ? ORDER BY rowid"
        return [Passage(*row) for path in paths for row in self.database.execute(query, (path,))]

    def replace_marks(self, paths: Iterable[str], marks: Iterable[Passage]) -> None:
        self.database.executemany("DELETE FROM marks WHERE path = ?", ((path,) for path in paths))
        self.database.executemany(f"INSERT INTO marks VALUES ({_SLOTS})", marks)

    def snapshots(self, review: str, paths: Iterable[str] = ()) -> list[StoredSnapshot]:
        """All those of the review, and any other review's for these paths. Oldest first."""
        if not self.has_texts:
            return []
        rows = self.database.execute("SELECT * FROM snapshots WHERE review = ?", (review,)).fetchall()
        for path in paths:
            rows += self.database.execute("SELECT * FROM snapshots WHERE path = ? AND review != ?", (path, review))
        return sorted((StoredSnapshot(*row) for row in rows), key=lambda row: row.step)

    def snapshot(self, row: StoredSnapshot) -> Snapshot:
        lines, growth, replacements = split_lines(self.text(row.seen)), 0, []
        for start, stop, length, *rest in json.loads(row.replacements):
            replacements.append(Replacement(start, stop, lines[start + growth : start + growth + length], *rest))
            growth += length - (stop - start)
        return Snapshot(self.text(row.base), replacements)

    def put_snapshot(
        self, review: str, path: str, snapshot: Snapshot, head: bytes, step: int, runs: Iterable[str] = ()
    ) -> None:
        """Other reviews of the same text get it too, or they would bring back a mark that is undone."""
        changes = [(each.start, each.stop, len(each.lines), *each[3:]) for each in snapshot.replacements]
        base, seen = (self.put_text(text if changes else b"") for text in (snapshot.base, snapshot.text()))
        both = canonical_hash((snapshot.base, head))
        row = StoredSnapshot(path, review, base, seen, both, json.dumps(changes), step, json.dumps(sorted(runs)))
        same = "UPDATE snapshots SET base = ?, seen = ?, replacements = ?, step = ? WHERE path = ? AND head = ?"
        self.database.execute(same, (base, seen, row.replacements, step, path, both))
        self.database.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def drop_old_snapshots(self) -> None:
        newest = "SELECT review FROM snapshots GROUP BY review ORDER BY max(step) DESC LIMIT ?"
        self.database.execute(f"DELETE FROM snapshots WHERE review NOT IN ({newest})", (KEPT_VERSIONS,))

    def last_step(self) -> int:
        tables = ("versions", "snapshots") if self.has_texts else ("versions",)
        return max(self.database.execute(f"SELECT max(step) FROM {table}").fetchone()[0] or 0 for table in tables)

    def versions(self) -> list[MarkedVersion]:
        """Newest first."""
        rows = self.database.execute("SELECT name, head, fingerprint, step FROM versions ORDER BY step DESC")
        return [MarkedVersion(*row) for row in rows]

    def version_passages(self, name: str) -> list[Passage]:
        query = f"SELECT {_COLUMNS} FROM version_passages WHERE name = ? ORDER BY rowid"
        return [Passage(*row) for row in self.database.execute(query, (name,))]

    def put_version(self, version: MarkedVersion, passages: Iterable[Passage] | None) -> None:
        """With None, the passages that are stored under its name stay."""
        self.database.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?)", version)
        if passages is not None:
            self.database.execute("DELETE FROM version_passages WHERE name = ?", (version.name,))
            rows = ((version.name, *passage) for passage in passages)
            self.database.executemany(f"INSERT INTO version_passages VALUES (?, {_SLOTS})", rows)
        for old in self.versions()[KEPT_VERSIONS:]:
            self.database.execute("DELETE FROM versions WHERE name = ?", (old.name,))
            self.database.execute("DELETE FROM version_passages WHERE name = ?", (old.name,))


@contextmanager
def reading(path: Path) -> Iterator[Store | None]:
    """None if nothing was ever marked."""
    if not path.exists():
        yield None
        return
    with _transaction(path, "BEGIN") as database:
        format = _format(database, path)
        yield Store(database, format) if format else None


@contextmanager
def writing(path: Path) -> Iterator[Store]:
    """Commits if the block ends well. A file that is damaged or newer is left as it is."""
    with _transaction(path, "BEGIN IMMEDIATE") as database:
        format = _format(database, path)
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise _damaged(path)
        for number, statements in enumerate(_MIGRATIONS[format:], format + 1):
            for statement in (*statements, f"PRAGMA user_version = {number}"):
                database.execute(statement)
        yield Store(database, FORMAT)
        database.execute(_DROP_UNUSED_TEXTS)


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as database:
            database.execute(begin)
            yield database
            database.execute("COMMIT")
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(
            f"Cannot use the marks and comments in {path}: {getattr(error, 'strerror', error)}.",
            "Nothing was changed. Check that the folder is writable and has room, and that no other run is stuck.",
        ) from error
    except (sqlite3.DatabaseError, zlib.error) as error:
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
