"""The caches of model replies and of analyses. Whatever goes wrong with one is a miss. See spec/storage.md."""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from differential import values
from differential.events import Events

DAY = 24 * 3600
LIFETIME = 30 * DAY  # Since the last use: reviews outlast a week.
MOST_REPLY_BYTES = 20_000_000  # Some five thousand replies.
MOST_ANALYSIS_BYTES = 200_000_000  # Thousands of everyday changes, or five of 40,000 lines.
LOCK_TIMEOUT = 3  # Seconds. Another run holds the lock for milliseconds.

_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used REAL, size INT, crc INT, value BLOB)"
_EVICT = """DELETE FROM entries WHERE used < ? OR key IN (
    SELECT key FROM (SELECT key, sum(size) OVER (ORDER BY used DESC, rowid DESC) AS total FROM entries) WHERE total > ?
)"""
# Faults of the surroundings. After any other, the database itself is bad.
_PASSING = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM", "PROTOCOL")


class Usage(NamedTuple):
    entries: int
    size: int  # In bytes, on disk.


class Cache:
    """Bytes by key, in one SQLite file that only its owner can read. It is opened on first use, by any thread."""

    def __init__(
        self, path: Path, most_bytes: int, events: Events, *, enabled: bool = True, refresh: bool = False
    ) -> None:
        self.path, self.most_bytes = path, most_bytes
        self.enabled = enabled  # Turns false on a fault that starting afresh does not mend.
        self._events, self._refresh = events, refresh
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._to_renew: list[str] = []
        self._written = 0
        self._restarted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def readable(self) -> bool:
        """Whether it could have an entry for this run."""
        return self.enabled and not self._refresh and os.path.lexists(self.path)

    def get(self, key: str) -> bytes | None:
        return self.get_all([key]).get(key)

    def get_all(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The entries that it has."""
        found: dict[str, bytes] = {}
        if not self.readable:
            return found
        with self._guarded(), self._open() as database:
            database.execute("BEGIN")
            for key in keys:
                query = "SELECT used < ?, crc, CAST(value AS BLOB) FROM entries WHERE key = ?"
                for is_stale, crc, value in database.execute(query, (time.time() - DAY, key)):
                    if value is None or crc != _checksum(key, value):
                        raise sqlite3.DatabaseError("an entry does not match its checksum")
                    found[key] = value
                    if is_stale:  # Once a day is enough, and a run that only reads then writes nothing.
                        self._to_renew.append(key)
        return found

    def load(self, key: str | None) -> Any:
        """The value that was saved under this key, or None. With no key, nothing is ever saved."""
        return self.load_all([key]).get(key) if key else None

    def save(self, key: str | None, value: object) -> None:
        if key and self.enabled:
            self.put(key, values.dump(value))

    def load_all(self, keys: Iterable[str]) -> dict[str, Any]:
        """Of the entries that `values.dump` made in this build."""
        found = {}
        for key, saved in self.get_all(keys).items():
            with suppress(ValueError):
                found[key] = values.load(saved)
        return found

    def put(self, key: str, value: bytes) -> None:
        self.put_all({key: value})

    def put_all(self, entries: Mapping[str, bytes]) -> None:
        """They are stored at once, so that a run that is cut short keeps what it paid for."""
        size = sum(map(len, entries.values()))
        if not (self.enabled and entries) or self._written + size > self.most_bytes:
            return
        self._written += size
        rows = ((key, time.time(), len(value), _checksum(key, value), value) for key, value in entries.items())
        with self._guarded(), self._open() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)

    def contents(self) -> Usage:
        entries = size = 0
        if os.path.lexists(self.path):
            with self._guarded():
                [(entries,)] = self._open().execute("SELECT count(*) FROM entries")
                size = self.path.stat().st_size
        return Usage(entries, size)

    def clear(self) -> None:
        """Raises OSError. It needs no readable database, and removes no file but the database's own."""
        self._disconnect()
        for ending in ("-wal", "-shm", "-journal", ""):
            self.path.with_name(self.path.name + ending).unlink(missing_ok=True)

    def close(self) -> None:
        """What has long been unused is evicted, and then the least recently used until the rest fits."""
        if self._database and (self._to_renew or self._written):
            with self._guarded(), self._open() as database:
                now = time.time()
                database.executemany("UPDATE entries SET used = ? WHERE key = ?", [(now, k) for k in self._to_renew])
                database.execute(_EVICT, (now - LIFETIME, self.most_bytes))
        self._to_renew, self._written = [], 0
        with self._lock:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            if self.path.is_symlink():
                raise sqlite3.DatabaseError("a link")
            for folder in (self.path.parent.parent, self.path.parent):
                folder.mkdir(mode=0o700, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
            self._database = sqlite3.connect(self.path, LOCK_TIMEOUT, check_same_thread=False)
            self._database.execute("PRAGMA synchronous = OFF")  # The checksums catch what a power cut leaves.
            self._database.execute(_SCHEMA)
        return self._database

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (OSError, sqlite3.Error) as error:
                self._recover(error)

    def _recover(self, error: OSError | sqlite3.Error) -> None:
        self.enabled = False
        self._disconnect()
        code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
        if isinstance(error, OSError) or code.startswith(_PASSING):
            cause = error.strerror if isinstance(error, OSError) else error
            self._events.warning(f"The cache in {self.path.parent} cannot be used: {cause}.")
            return
        self._events.warning(f"The cache in {self.path.parent} is damaged, so it is being emptied.")
        with suppress(OSError):
            self.clear()
            self.enabled, self._restarted = not self._restarted, True  # This run's entries are worth keeping.


def reply_cache(common_dir: Path, events: Events, *, enabled: bool = True, refresh: bool = False) -> Cache:
    path = common_dir / "differential" / "cache" / "cache.db"
    return Cache(path, MOST_REPLY_BYTES, events, enabled=enabled, refresh=refresh)


def analysis_cache(common_dir: Path, *, enabled: bool = True) -> Cache:
    """Its faults cost only time, so they get no warning."""
    return Cache(common_dir / "differential" / "cache" / "analyses.db", MOST_ANALYSIS_BYTES, Events(), enabled=enabled)


def answer_store(common_dir: Path, events: Events) -> Cache:
    """What agents handed in. It cannot be made again, so it stands apart from the caches that can be cleared."""
    return Cache(common_dir / "differential" / "answers.db", MOST_REPLY_BYTES, events)


NO_CACHE = Cache(Path(), 0, Events(), enabled=False)


def _checksum(key: str, value: bytes) -> int:
    """So that a flipped bit, or a row under the wrong key, is a miss."""
    return zlib.crc32(value, zlib.crc32(key.encode()))
