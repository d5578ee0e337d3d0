"""The last plan made in a worktree, kept with its text so that later commands see what the user saw.

One file, replaced whole: a line each for a checksum of the rest, JSON that lists the texts, and the plan; then the text
that the object store may not hold. Committed text is named by its blob id, which keeps saving cheap.
"""

import json
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from differential.errors import DifferentialError
from differential.files import write_atomically
from differential.git.objects import read_blobs
from differential.git.repository import Repository
from differential.model.change import ABSENT, SIDE_NAMES, Texts, Version, original_key
from differential.model.classes import Classification
from differential.model.plan import Plan, Since
from differential.model.review import NOT_STARTED, Lineage, ReviewState
from differential.review.folders import keep_private, last_plan_path, make_private_folder, marks_path

FORMAT = 7
ABANDONED_AFTER_SECONDS = 600  # No save takes this long, so an older draft is from a run that was killed.
SINGLE_READS = 8  # Each starts git. A command that asks for more files than this is going through them all.
_PLAN_AGAIN = "Make it again with `differential plan`."


# Where one side of a file is kept: a blob id, or a start and a stop in the file's own tail.
_Location = str | list[int]


class Origin(NamedTuple):
    """Where head came from, to tell later whether it has changed."""

    ref: str = ""  # For a commit.
    blobs: dict[str, str | None] | None = None  # For uncommitted work, by path.
    staged: bool = False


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
    entries: Mapping[str, str] = field(default_factory=dict)  # Of the files that have a hunk of no lines.
    saved: bytes = b""  # As the file of the last plan has it.


def _versions(classification: Classification) -> dict[str, tuple[Version, Version]]:
    """Of the changed files, and of the files that hunks are read against."""
    versions = {file.path: (file.old, file.new) for file in classification.change.files.values()}
    for side, version, *_ in (hunk.original for hunk in classification.hunks if hunk.original):
        versions[original_key(SIDE_NAMES[side], version.path)] = (version, version)
    return versions


def texts_of(classification: Classification) -> Texts:
    return {key: (old.data, new.data) for key, (old, new) in _versions(classification).items()}


def entry_of(version: Version) -> str:
    """As a tree has it."""
    return f"{version.mode:06o} {version.id}" if version.mode != ABSENT else ""


def entries_of(classification: Classification) -> dict[str, str]:
    files = (classification.change.files[hunk.path] for hunk in classification.hunks if not hunk.span.size)
    return {file.path: entry_of(file.new) for file in files}


def save_review(repository: Repository, review: Review, classification: Classification) -> Review:
    """Raises OSError where the git directory cannot be written."""
    tail = bytearray()

    def locate(version: Version) -> _Location:
        if version.data and version.stored and version.id:
            return version.id
        tail.extend(version.data)
        return [len(tail) - len(version.data), len(tail)]

    texts = {key: (locate(old), locate(new)) for key, (old, new) in _versions(classification).items()}
    for key in review.texts.keys() - texts.keys():  # The seen texts.
        at = locate(Version(key, b"", ABSENT, None, review.texts[key][0]))
        texts[key] = (at, at)
    since = review.state.since and review.state.since.model_dump()
    about: dict[str, object] = {
        "name": review.name,
        "key": review.key,
        "commit": review.commit,
        "given": sorted(review.given),
        "since": since,
        "lineage": review.lineage,
        "origin": review.origin,
        "entries": review.entries,
    }
    header = json.dumps({"format": FORMAT, "texts": texts, **about})
    body = b"\n".join([header.encode(), _as_json(review.plan), tail])
    review = replace(review, saved=b"%b\n%b" % (_checksum(body), body))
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


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)


def _as_json(plan: Plan) -> bytes:
    try:
        return to_json(plan)
    except PydanticSerializationError:  # A lone surrogate, from a model or an argument, has no UTF-8 form.
        return json.dumps(plan.model_dump(), ensure_ascii=False).encode(errors="replace")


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
        checksum, body = saved.split(b"\n", 1)
        if checksum != _checksum(body):
            raise ValueError
        first, second, tail = body.split(b"\n", 2)
        header = json.loads(first)
        if header["format"] != FORMAT:
            raise ValueError
        texts = _SavedTexts(repository, header["texts"], tail)
        given, since = frozenset(header["given"]), header["since"] and Since.model_validate(header["since"])
        state = ReviewState(given, since)
        plan = Plan.model_validate_json(second)
        about = {name: header[name] for name in ("name", "commit", "key", "entries")}
        lineage, origin = header["lineage"] and Lineage(*header["lineage"]), Origin(*header["origin"])
        return Review(plan, texts, state=state, given=given, lineage=lineage, origin=origin, saved=saved, **about)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise DifferentialError(f"Cannot read the last plan, {path}: {error.strerror}.", _PLAN_AGAIN) from error
    except (ValueError, KeyError, TypeError) as error:
        raise DifferentialError(
            "The last plan is damaged, or was saved by another version of differential.", _PLAN_AGAIN
        ) from error


class _SavedTexts(Texts):
    """Reads blobs when they are first asked for."""

    def __init__(self, repository: Repository, locations: dict[str, list[_Location]], tail: bytes) -> None:
        self._repository = repository
        self._locations = locations
        self._tail = tail
        self._blobs: dict[str, bytes] = {}
        self._reads = 0

    def __getitem__(self, path: str) -> tuple[bytes, bytes]:
        if self._unread([path]):
            self._reads += 1
            self._read(self._unread([path] if self._reads <= SINGLE_READS else self._locations))
        old, new = (self._blobs[at] if isinstance(at, str) else self._tail[slice(*at)] for at in self._locations[path])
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
