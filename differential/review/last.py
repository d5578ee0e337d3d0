"""The last plan made in a worktree, kept with its text so that later commands see what the user saw.

It is one file, replaced whole. Committed text is named by its blob id, which keeps saving cheap.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from differential import values
from differential.errors import DifferentialError
from differential.git.blobs import read_blobs
from differential.git.listing import changed_in_work, changed_on_ref
from differential.git.repository import Repository
from differential.model.change import ABSENT, NEW, Comparison, FileChange, Texts, Version, original_key
from differential.model.classification import Classification
from differential.model.plan import Plan
from differential.model.review import NO_ENTRY, NOT_STARTED, Lineage, ReviewState
from differential.review.folders import keep_private, last_plan_path, make_private_folder, marks_path
from differential.system import write_atomically

ABANDONED_AFTER_SECONDS = 600  # No save takes this long, so an older draft is from a run that was killed.
SINGLE_READS = 8  # Each starts git. A command that asks for more files than this is going through them all.
_PLAN_AGAIN = "Make it again with `differential plan`."


# One side of a file: a blob id, or the text itself where the object store may not hold it.
_Location = str | bytes


class Origin(NamedTuple):
    """Where head came from, to tell later whether it has changed."""

    ref: str = ""  # For a commit.
    blobs: dict[str, str | None] | None = None  # For uncommitted work, by path.
    staged: bool = False
    base: str | None = None
    head: str | None = None
    paths: Sequence[str] = ()  # What `--path` says,
    folder: str = ""  # and where it was said.


@dataclass(frozen=True)
class Review:
    plan: Plan
    texts: Texts  # A plan file's path, to its old and new content.
    name: str = ""  # Of the change, whatever its version: its pull request or its branch. Empty if it has none.
    commit: str = ""  # Its head; for uncommitted work, the commit that was checked out.
    state: ReviewState = NOT_STARTED
    given: frozenset[str] = frozenset()  # Hunks that are seen by `--since OLD_HEAD`, with no mark.
    key: str = ""  # What its marks and comments are stored under.
    lineage: Lineage | None = None  # None if there was no store to compare it with.
    origin: Origin = field(default_factory=Origin)
    entries: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # By path, as `ChangedFile` has them.
    without_secrets: frozenset[str] = frozenset()  # Changed files that were searched, and hold none.
    saved: bytes = b""  # As the file of the last plan has it.


def version_of(review: Review) -> dict[str, str]:
    """By path, the mode and id that each changed file has in head."""
    return {path: entries[NEW] for path, entries in review.entries.items()}


def differing(one: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    """The paths at which two versions differ."""
    return sorted({path for path, _ in one.items() ^ other.items()})


def changed_files(repository: Repository, origin: Origin, version: Mapping[str, str]) -> list[str]:
    """The files that are no longer as in the version that was planned. It asks git alone, and never a remote."""
    if origin.paths:
        repository = replace(repository, directory=Path(origin.folder))
    try:
        if origin.blobs is not None:
            planned = {path: version.get(path, NO_ENTRY) for path in origin.blobs}  # With the old names of renames.
            work = changed_in_work(
                repository, Comparison(origin.base, None, None, "", origin.staged), origin.paths, planned
            )
            return differing(planned, {path: _entry(each.mode, each.id) for path, each in work.items()})
        return changed_on_ref(repository, origin.head, origin.ref, origin.paths) if origin.head and origin.ref else []
    except DifferentialError:  # In the middle of a merge, or once the commit is pruned, nothing is as it was.
        return list(version)


def _versions(classification: Classification) -> dict[str, tuple[Version, Version]]:
    """Of the changed files, and of the files that hunks are read against."""
    versions = {file.path: (file.old, file.new) for file in classification.change.files.values()}
    for original in (hunk.original for hunk in classification.hunks if hunk.original):
        versions[original_key(original.side, original.path)] = (original.version, original.version)
    return versions


def texts_of(classification: Classification) -> Texts:
    return {key: (old.data, new.data) for key, (old, new) in _versions(classification).items()}


def entries_of(file: FileChange) -> tuple[str, str]:
    return _entry(file.old.mode, file.old.id), _entry(file.new.mode, file.new.id)


def _entry(mode: int, id: str | None) -> str:
    return NO_ENTRY if mode == ABSENT else f"{mode:06o} {id}"


def save_review(repository: Repository, review: Review, classification: Classification) -> Review:
    """Raises OSError where the git directory cannot be written."""

    def locate(version: Version) -> _Location:
        return version.id if version.data and version.stored and version.id else version.data

    locations = {key: (locate(old), locate(new)) for key, (old, new) in _versions(classification).items()}
    locations |= {key: review.texts[key] for key in review.texts.keys() - locations.keys()}  # The seen texts.
    kept = replace(review, texts={}, state=ReviewState(review.given, review.state.since), saved=b"")
    review = replace(review, saved=values.dump((kept, locations)))
    make_last(repository, review)
    return review


def make_last(repository: Repository, review: Review) -> None:
    """Raises OSError where the git directory cannot be written."""
    path = last_plan_path(repository)
    if not review.saved:
        return
    try:
        make_private_folder(path.parent)
        keep_private(marks_path(repository).parent)
        _sweep_drafts(path)
        write_atomically(path, review.saved)
        keep_private(path)
    except OSError:
        with suppress(OSError):
            path.unlink()  # Or `g3` would mean a group of the plan before this one.
        raise


def _sweep_drafts(path: Path) -> None:
    for draft in path.parent.glob(f".{path.name}.*.tmp"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                draft.unlink()


def load_review(repository: Repository) -> Review | None:
    """Without its marks. None if there is none. A damaged one is an error, since a fresh plan has other ids."""
    path = last_plan_path(repository)
    try:
        saved = path.read_bytes()
        kept, locations = values.load(saved)
        review: Review = replace(kept, texts=_SavedTexts(repository, locations), saved=saved)
        return review
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise DifferentialError(f"Cannot read the last plan, {path}: {error.strerror}.", _PLAN_AGAIN) from error
    except ValueError as error:
        raise DifferentialError(
            "The last plan is damaged, or was saved by another version of differential.", _PLAN_AGAIN
        ) from error


class _SavedTexts(Texts):
    """Reads blobs when they are first asked for."""

    def __init__(self, repository: Repository, locations: Mapping[str, tuple[_Location, _Location]]) -> None:
        self._repository = repository
        self._locations = locations
        self._blobs: dict[str, bytes] = {}
        self._reads = 0

    def __getitem__(self, path: str) -> tuple[bytes, bytes]:
        if self._unread([path]):
            self._reads += 1
            self._read(self._unread([path] if self._reads <= SINGLE_READS else self._locations))
        old, new = (self._blobs[at] if isinstance(at, str) else at for at in self._locations[path])
        return old, new

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)

    def _unread(self, paths: Iterable[str]) -> list[str]:
        return [at for path in paths for at in self._locations[path] if isinstance(at, str) and at not in self._blobs]

    def _read(self, ids: list[str]) -> None:
        try:
            self._blobs.update(zip(ids, read_blobs(self._repository, ids), strict=True))
        except DifferentialError as error:
            raise DifferentialError(f"The last plan's text cannot be read. {error.message}", _PLAN_AGAIN) from error
