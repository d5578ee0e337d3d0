"""The bytes of changed files, from the object store or from the work tree."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from differential.errors import DifferentialError
from differential.git.blobs import blob_sizes, read_blobs
from differential.git.limits import FILE_BYTES
from differential.git.listing import PathListing, TreeEntry
from differential.git.repository import Repository, quoted
from differential.model.change import SYMLINK
from differential.text import decode


class Contents:
    """Knows every blob's size at once, and reads only those that are asked for."""

    def __init__(self, repository: Repository, listing: PathListing) -> None:
        self._repository = repository
        self._held: dict[str, bytes] = {}
        self._unread = listing.unread
        stored = {pair.old.blob for pair in listing.pairs}
        stored |= {pair.new.blob for pair in listing.pairs if pair.new.path not in listing.unstored}
        self._on_disk = {new.blob: new for _, new, _ in listing.pairs if new.blob and new.blob not in stored}
        self._sizes = blob_sizes(repository, filter(None, stored))
        self._sizes |= {id: self._size_on_disk(entry) for id, entry in self._on_disk.items()}
        if large := self._in_lfs([entry for entry in self._on_disk.values() if self.size(entry) > FILE_BYTES]):
            self._held = self._clean(large)  # What is compared is their pointers.
            self._sizes |= {id: len(data) for id, data in self._held.items()}

    def size(self, entry: TreeEntry) -> int:
        return self._sizes[entry.blob] if entry.blob else 0

    def fits(self, entry: TreeEntry) -> bool:
        """It can be loaded."""
        return self.size(entry) <= FILE_BYTES and not self.fault(entry)

    def fault(self, entry: TreeEntry) -> str | None:
        """Why a file in the work tree is not read."""
        return self._unread.get(entry.id or "")

    def is_stored(self, entry: TreeEntry) -> bool:
        return entry.blob not in self._on_disk

    def is_as_listed(self, entry: TreeEntry, data: bytes) -> bool:
        """A file in the work tree may have changed since its id was taken."""
        return self.is_stored(entry) or self._repository.blob_id(data) == entry.id

    def hold(self, entries: Sequence[TreeEntry]) -> list[bytes]:
        """Read these, and keep them so that they are not read again."""
        found = list(self.read(entries))
        self._held |= {entry.blob: data for entry, data in zip(entries, found, strict=True) if entry.blob}
        return found

    def read(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        """The content of each, in order; empty for an absent side or a submodule."""
        ids = [entry.blob for entry in entries]
        self._held |= self._read_from_disk(id for id in ids if id and id in self._on_disk and id not in self._held)
        held = dict(self._held)
        stored = read_blobs(self._repository, [id for id in ids if id and id not in held])
        for id in ids:
            if id is None:
                yield b""
            else:
                yield held[id] if id in held else next(stored)
        next(stored, None)  # Lets git end.

    def _size_on_disk(self, entry: TreeEntry) -> int:
        try:
            return 0 if self.fault(entry) else self._place(entry).lstat().st_size
        except OSError as error:
            raise _unreadable(entry, error.strerror) from error

    def _in_lfs(self, entries: list[TreeEntry]) -> list[str]:
        if not entries:
            return []
        paths = b"".join(entry.path + b"\0" for entry in entries)
        with self._repository.sheltered() as repository:
            filters = repository.run("check-attr", "-z", "--stdin", "filter", stdin=paths).split(b"\0")[2::3]
        return [entry.blob for entry, name in zip(entries, filters, strict=True) if entry.blob and name == b"lfs"]

    def _read_from_disk(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Most files are stored as they are, which their id proves. The rest go through git's filters."""
        found = {id: self._raw(self._on_disk[id]) for id in ids}
        filtered = [id for id, data in found.items() if self._repository.blob_id(data) != id]
        return found | self._clean(filtered) if filtered else found

    def _raw(self, entry: TreeEntry) -> bytes:
        if fault := self.fault(entry):  # To open a FIFO would wait for ever.
            raise _unreadable(entry, fault)
        place = self._place(entry)
        try:
            is_link = entry.mode == SYMLINK and place.is_symlink()  # Without `core.symlinks` it is a plain file.
            return os.fsencode(os.readlink(place).replace(os.sep, "/")) if is_link else place.read_bytes()
        except OSError as error:
            raise _unreadable(entry, error.strerror) from error

    def _clean(self, ids: list[str]) -> dict[str, bytes]:
        """Line ends, encodings and clean filters, as git applies them on the way into a scratch object store."""
        paths = b"".join(quoted(self._on_disk[id].path) + b"\n" for id in ids)
        with self._repository.scratch_store() as scratch:
            written = scratch.run("hash-object", "-w", "--stdin-paths", stdin=paths).decode().split()
            return dict(zip(ids, read_blobs(scratch, written), strict=True))

    def _place(self, entry: TreeEntry) -> Path:
        assert self._repository.work_tree
        return self._repository.work_tree / os.fsdecode(entry.path)


def _unreadable(entry: TreeEntry, reason: str | None) -> DifferentialError:
    return DifferentialError(
        f"Cannot read {decode(entry.path)}: {reason}.", "Make it readable or add it to .gitignore, and try again."
    )
