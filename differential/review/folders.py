"""Where the last plan and the marks are kept. They hold source text, so only their owner may read them."""

import stat
from contextlib import suppress
from pathlib import Path

from differential.git.repository import Repository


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
