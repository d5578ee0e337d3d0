"""The last plan made in a worktree, kept with its text so that later commands see what the user saw.

One file, replaced whole: a line of JSON that lists the texts, the plan on a second line, then the text that the
object store may not hold. Committed text is named by its blob id, which keeps saving cheap.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from differential.change import Change, Version
from differential.errors import DifferentialError
from differential.files import write_atomically
from differential.git.repository import Repository
from differential.plan import Plan

FORMAT = 1
_PLAN_AGAIN = "Make it again with `differential plan`."

Texts = Mapping[str, tuple[bytes, bytes]]

# Where one side of a file is kept: a blob id, or a start and a stop in the file's own tail.
_Location = str | list[int]


@dataclass(frozen=True)
class Review:
    plan: Plan
    texts: Texts  # A plan file's path, to its old and new content.


def texts_of(change: Change) -> Texts:
    return {file.path: (file.old.data, file.new.data) for file in change.files}


def last_plan_path(repository: Repository) -> Path:
    return repository.git_dir / "differential" / "last-plan"


def save_review(repository: Repository, review: Review, change: Change) -> None:
    """Raises OSError where the git directory cannot be written."""
    tail = bytearray()

    def locate(version: Version) -> _Location:
        if version.data and version.stored and version.id:
            return version.id
        tail.extend(version.data)
        return [len(tail) - len(version.data), len(tail)]

    texts = {file.path: (locate(file.old), locate(file.new)) for file in change.files}
    header = json.dumps({"format": FORMAT, "texts": texts, "tail": len(tail)})
    path = last_plan_path(repository)
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, b"\n".join([header.encode(), review.plan.model_dump_json().encode(), tail]))


def load_review(repository: Repository) -> Review | None:
    """None if no plan was made here. One that cannot be read is an error, since a fresh one has other ids."""
    path = last_plan_path(repository)
    try:
        first, second, tail = path.read_bytes().split(b"\n", 2)
        header = json.loads(first)
        if header["format"] != FORMAT or header["tail"] != len(tail):
            raise ValueError
        return Review(Plan.model_validate_json(second), _SavedTexts(repository, header["texts"], tail))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise DifferentialError(f"Cannot read the last plan, {path}: {error.strerror}.", _PLAN_AGAIN) from error
    except (ValueError, KeyError, TypeError) as error:
        raise DifferentialError("The last plan is damaged, or is from another release.", _PLAN_AGAIN) from error


class _SavedTexts(Texts):
    """Reads a file's blobs when they are first asked for."""

    def __init__(self, repository: Repository, locations: dict[str, list[_Location]], tail: bytes) -> None:
        self._repository = repository
        self._locations = locations
        self._tail = tail
        self._loaded: dict[str, tuple[bytes, bytes]] = {}

    def __getitem__(self, path: str) -> tuple[bytes, bytes]:
        if path not in self._loaded:
            old, new = self._locations[path]
            self._loaded[path] = self._load(old, path), self._load(new, path)
        return self._loaded[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)

    def _load(self, location: _Location, path: str) -> bytes:
        if isinstance(location, list):
            return self._tail[location[0] : location[1]]
        try:
            return self._repository.blob(location)
        except DifferentialError as error:
            raise DifferentialError(f"Git no longer holds the last plan's text of {path}.", _PLAN_AGAIN) from error
