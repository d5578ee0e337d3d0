"""Where the last plan and the marks are kept. They hold source text, so only their owner may read them."""

import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from differential.git.repository import Repository

TICK_SECONDS = 0.2  # Between looks at a few files of the git directory. Sooner than a person looks up.
COARSEST_CLOCK_SECONDS = 2  # FAT's. Within this of a write, another may leave the file's time as it is.


def last_plan_path(repository: Repository) -> Path:
    return repository.git_dir / "differential" / "last-plan"


def marks_path(repository: Repository) -> Path:
    return repository.common_dir / "differential" / "marks.sqlite"


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=stat.S_IRWXU, exist_ok=True)
    keep_private(folder)


def keep_private(path: Path) -> None:
    """Earlier releases left what they wrote open to others."""
    with suppress(OSError):  # It is missing or another user's, or the file system has no modes.
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & (stat.S_IRWXG | stat.S_IRWXO):
            path.chmod(mode & stat.S_IRWXU)


class Stamps:
    """Tells whether some files were written, without opening them: closing one would drop SQLite's locks on it."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = list(paths)
        self._last: object = None
        self._settles_at: float | None = None

    def may_have_changed(self) -> bool:
        """True the first time, after each write, and once more when a write can no longer hide behind that one."""
        stamps, now = list(map(_stamp, self._paths)), time.monotonic()
        if stamps != self._last:
            self._last, self._settles_at = stamps, now + COARSEST_CLOCK_SECONDS
            return True
        if self._settles_at is not None and now > self._settles_at:
            self._settles_at = None
            return True
        return False


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns
