"""Where each review of a worktree was left, and how it looked. Losing this costs nothing but the place."""

from contextlib import suppress
from pathlib import Path

from pydantic import Field, ValidationError

from differential.files import write_atomically
from differential.git.repository import Repository
from differential.model.comment import Side
from differential.model.plan import Model

MOST_KEPT = 50  # More changes than anyone has under review at once.


class Bookmark(Model):
    path: str
    line: int | None
    side: Side
    digest: str  # Of the first hunk of the block or fold.
    is_seen: bool
    is_open: bool  # The cursor was in a block, rather than on a fold.


class Saved(Model):
    bookmarks: dict[str, Bookmark] = Field(default_factory=dict)  # By the name of the change, the latest last.
    is_split: bool | None = None  # None follows the width.
    has_sidebar: bool = True

    def with_bookmark(self, name: str, bookmark: Bookmark | None) -> "Saved":
        kept = [(key, each) for key, each in self.bookmarks.items() if key != name][-MOST_KEPT:]
        return self.model_copy(update={"bookmarks": dict([*kept, (name, bookmark)] if bookmark else kept)})


def load(repository: Repository) -> Saved:
    try:
        return Saved.model_validate_json(_path(repository).read_bytes())
    except (OSError, ValidationError):
        return Saved()


def save(repository: Repository, saved: Saved) -> None:
    with suppress(OSError, ValueError):
        write_atomically(_path(repository), saved.model_dump_json().encode())


def _path(repository: Repository) -> Path:
    return repository.git_dir / "differential" / "bookmarks.json"
