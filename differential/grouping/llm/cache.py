"""The reply cache. Whatever goes wrong with it costs a warning, never the plan. See spec/backends.md."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import diskcache
from diskcache.core import DBNAME, DEFAULT_SETTINGS, METADATA, MODE_RAW

from differential.events import Events
from differential.similarity.hashing import DIGEST_BYTES, canonical_hash

LIFETIME = 30 * 24 * 3600  # Since the last use: reviews outlast a week.
MOST_ENTRIES = 5000
LOCK_TIMEOUT = 3  # Seconds. Another run holds the lock for milliseconds.

# Faults of the surroundings. After any other, the database itself is bad.
_PASSING = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM", "PROTOCOL")


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache would unpickle what a row tells it to, and delete the file that a row names."""

    def get(self, key: object, raw: bool) -> object:
        return key if raw else None

    def store(self, value: bytes, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: object, value: object, read: bool) -> object:
        return value if mode == MODE_RAW else b""

    def remove(self, file_path: object) -> None:
        pass


class Contents(NamedTuple):
    entries: int
    size: int  # In bytes, on disk.


class ReplyCache:
    """Used from one thread. It is opened on first use."""

    def __init__(self, common_dir: Path, events: Events, *, enabled: bool = True, refresh: bool = False) -> None:
        self.folder = common_dir / "differential" / "cache"
        self.enabled = enabled  # Turns false on a fault that starting afresh does not mend.
        self._events = events
        self._refresh = refresh
        self._store: Any = None
        self._restarted = False

    @property
    def readable(self) -> bool:
        """Whether it could have a reply for this run."""
        return self.enabled and not self._refresh and os.path.exists(self.folder / DBNAME)

    def peek(self, key: str) -> str | None:
        """The reply, without counting as a use."""
        if not self.readable:
            return None
        with self._guarded():
            value = self._open().get(key)
            if value is not None:
                reply = value[2 * DIGEST_BYTES :] if isinstance(value, bytes) else b""
                if value == _sealed(key, reply):
                    return reply.decode("utf-8", "surrogatepass")
                self._events.warning("A cached reply is damaged, so the backend is asked again.")
                self._store.delete(key)
        return None

    def get(self, key: str) -> str | None:
        reply = self.peek(key)
        if reply is not None:
            with self._guarded():
                self._store.touch(key, LIFETIME)
        return reply

    def put(self, key: str, reply: str) -> None:
        if self.enabled:
            with self._guarded():
                self._open().set(key, _sealed(key, reply.encode("utf-8", "surrogatepass")), LIFETIME)

    def evict(self) -> None:
        if self._store is None:
            return
        with self._guarded():
            store = self._store
            store.expire()
            if len(store) > MOST_ENTRIES:
                # Each use renews an entry's lifetime, so the first to expire is the least recently used.
                for key in sorted(store, key=lambda key: store.get(key, expire_time=True)[1] or 0)[:-MOST_ENTRIES]:
                    store.delete(key)

    def contents(self) -> Contents:
        entries = 0
        if os.path.exists(self.folder / DBNAME):
            with self._guarded():
                entries = len(self._open())
            self.close()
        return Contents(entries, sum(os.path.getsize(path) for path in self._files() if os.path.exists(path)))

    def clear(self) -> None:
        """Raises OSError. It needs no readable database, and removes no file but the database's own."""
        self.close()
        for path in self._files():
            path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._store is not None:
            with contextlib.suppress(sqlite3.Error):
                self._store.close()
            self._store = None

    def _files(self) -> list[Path]:
        return [self.folder / (DBNAME + ending) for ending in ("-wal", "-shm", "-journal", "")]

    def _open(self) -> Any:
        if self._store is None:
            if os.path.expandvars(self.folder) != str(self.folder):  # diskcache would write somewhere else.
                raise OSError("its path contains the name of an environment variable")
            self.folder.mkdir(parents=True, exist_ok=True)
            _inspect(self.folder / DBNAME)
            settings = DEFAULT_SETTINGS | {"eviction_policy": "none", "cull_limit": 0, "sqlite_mmap_size": 0}
            self._store = diskcache.Cache(self.folder, LOCK_TIMEOUT, _BytesOnly, **settings)
        return self._store

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # An altered database can make diskcache raise anything.
            self.enabled = False
            self.close()
            code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
            if isinstance(error, OSError | diskcache.Timeout) or code.startswith(_PASSING):
                cause = getattr(error, "strerror", None) or str(error) or "database is locked"
                self._events.warning(f"The cache in {self.folder} cannot be used: {cause}.")
            else:
                self._events.warning(f"The cache in {self.folder} is damaged, so it is being emptied.")
                with contextlib.suppress(OSError):
                    self.clear()
                    self.enabled, self._restarted = not self._restarted, True  # This run's replies are worth keeping.


def _inspect(path: Path) -> None:
    """On opening, diskcache waits a minute for a lock, and takes each row of Settings as an attribute of its own."""
    if path.is_symlink():
        raise sqlite3.DatabaseError("a link")
    with contextlib.closing(sqlite3.connect(path, LOCK_TIMEOUT, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'Settings'").fetchone():
            names = {name for (name,) in database.execute("SELECT key FROM Settings")}
            if not names <= {*DEFAULT_SETTINGS, *METADATA}:
                raise sqlite3.DatabaseError("unknown settings")


def _sealed(key: str, reply: bytes) -> bytes:
    """A checksum in front, so that a flipped bit or a row under the wrong key is a miss."""
    return canonical_hash((key, reply)).encode() + reply
