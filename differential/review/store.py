"""The marks file: one SQLite database for all worktrees. Its format is in spec/storage.md.

SQLite's transactions make each `mark` whole or absent, under other processes and under a kill.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.review.passages import Passage

FORMAT = 1
APPLICATION_ID = 0x4466664D  # "DffM"
LOCK_WAIT_SECONDS = 60  # Well above the longest write, which is `mark --all` on a huge change.
KEPT_VERSIONS = 100  # More changes than anyone has under review at once.

_COLUMNS = ", ".join(f'"{name}"' for name in Passage._fields)
_SLOTS = ", ".join("?" * len(Passage._fields))
_SCHEMA = (
    f"CREATE TABLE marks ({_COLUMNS})",
    "CREATE INDEX marks_by_path ON marks (path)",
    "CREATE TABLE versions (name PRIMARY KEY, head, fingerprint, step)",
    f"CREATE TABLE version_passages (name, {_COLUMNS})",
    "CREATE INDEX version_passages_by_name ON version_passages (name)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


class MarkedVersion(NamedTuple):
    """The version of a change in which something was last marked."""

    name: str
    head: str
    fingerprint: str
    step: int


class Store:
    """The marks, inside one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def marks(self, paths: Iterable[str]) -> list[Passage]:
        query = f"SELECT {_COLUMNS} FROM marks WHERE path = ? ORDER BY rowid"
        return [Passage(*row) for path in paths for row in self._database.execute(query, (path,))]

    def replace_marks(self, paths: Iterable[str], marks: Iterable[Passage]) -> None:
        self._database.executemany("DELETE FROM marks WHERE path = ?", ((path,) for path in paths))
        self._database.executemany(f"INSERT INTO marks VALUES ({_SLOTS})", marks)

    def versions(self) -> list[MarkedVersion]:
        """Newest first."""
        rows = self._database.execute("SELECT name, head, fingerprint, step FROM versions ORDER BY step DESC")
        return [MarkedVersion(*row) for row in rows]

    def version_passages(self, name: str) -> list[Passage]:
        query = f"SELECT {_COLUMNS} FROM version_passages WHERE name = ? ORDER BY rowid"
        return [Passage(*row) for row in self._database.execute(query, (name,))]

    def put_version(self, version: MarkedVersion, passages: Iterable[Passage] | None) -> None:
        """With None, the passages that are stored under its name stay."""
        self._database.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?)", version)
        if passages is not None:
            self._database.execute("DELETE FROM version_passages WHERE name = ?", (version.name,))
            rows = ((version.name, *passage) for passage in passages)
            self._database.executemany(f"INSERT INTO version_passages VALUES (?, {_SLOTS})", rows)
        for old in self.versions()[KEPT_VERSIONS:]:
            self._database.execute("DELETE FROM versions WHERE name = ?", (old.name,))
            self._database.execute("DELETE FROM version_passages WHERE name = ?", (old.name,))


@contextmanager
def reading(path: Path) -> Iterator[Store | None]:
    """None if nothing was ever marked."""
    if not path.exists():
        yield None
        return
    with _transaction(path, "BEGIN") as database:
        yield None if _is_blank(database, path) else Store(database)


@contextmanager
def writing(path: Path) -> Iterator[Store]:
    """Commits if the block ends well. A file that is damaged or newer is left as it is."""
    with _transaction(path, "BEGIN IMMEDIATE") as database:
        if _is_blank(database, path):
            for statement in _SCHEMA:
                database.execute(statement)
        elif database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise _damaged(path)
        yield Store(database)


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as database:
            database.execute(begin)
            yield database
            database.execute("COMMIT")
    except (OSError, sqlite3.OperationalError) as error:
        raise DifferentialError(
            f"Cannot use the marks in {path}: {getattr(error, 'strerror', error)}.",
            "No mark was changed. Check that the folder is writable and has room, and that no other run is stuck.",
        ) from error
    except sqlite3.DatabaseError as error:
        raise _damaged(path) from error


def _is_blank(database: sqlite3.Connection, path: Path) -> bool:
    """Whether the first write has yet to happen. Anything but that or our own format is an error."""
    (owner,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if owner == APPLICATION_ID and version > FORMAT:
        raise DifferentialError(
            f"The marks in {path} are from a later release (format {version}).",
            "They were left as they are. Upgrade differential to use them.",
        )
    if (owner, version) == (APPLICATION_ID, FORMAT):
        return False
    # SQLite takes a file of one byte for an empty database.
    if owner or version or path.stat().st_size:
        raise _damaged(path)
    return True


def _damaged(path: Path) -> DifferentialError:
    return DifferentialError(
        f"The marks in {path} are damaged.", "The file was left as it is. Restore it, or move it away to start afresh."
    )
