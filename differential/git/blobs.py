"""The one way to read blobs: many from one git process."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.git.repository import Repository


class Header(NamedTuple):
    id: str
    size: int


def blob_headers(repository: Repository, names: list[bytes]) -> list[Header | None]:
    """For each name, such as an id or `commit:path`, its blob; None where it names none."""
    if not names:
        return []
    rows = repository.run("cat-file", "--batch-check", "--buffer", stdin=b"\n".join(names) + b"\n").split(b"\n")
    return [_header(row) for row in rows[:-1]]


def blob_sizes(repository: Repository, ids: Iterable[str]) -> dict[str, int]:
    wanted = list(dict.fromkeys(ids))
    sizes = dict(header for header in blob_headers(repository, [id.encode() for id in wanted]) if header)
    for id in wanted:
        if id not in sizes:
            raise _missing(id)
    return sizes


def read_blobs(repository: Repository, ids: list[str]) -> Iterator[bytes]:
    """Each blob in turn. Git unpacks the next while the caller works on this one."""
    if not ids:
        return
    with repository.stream("cat-file", "--batch", "--buffer", stdin="\n".join(ids).encode() + b"\n") as output:
        for id in ids:
            row = output.readline()
            if not row:  # Git has died, and leaving the block raises its reason.
                break
            if not (header := _header(row)):
                raise _missing(id)
            data = output.read(header.size)
            if output.read(1):
                yield data


def files_at(repository: Repository, commit: str | None, paths: Iterable[str]) -> dict[str, bytes]:
    """A missing one is empty."""
    texts = dict.fromkeys(paths, b"")
    asked = [path for path in texts if commit and "\n" not in path]
    headers = blob_headers(repository, [os.fsencode(f"{commit}:{path}") for path in asked])
    ids = {path: header.id for path, header in zip(asked, headers, strict=True) if header}
    return texts | dict(zip(ids, read_blobs(repository, list(ids.values())), strict=True))


def _header(row: bytes) -> Header | None:
    fields = row.split()
    is_blob = len(fields) == 3 and fields[1] == b"blob" and fields[2].isdigit()
    return Header(fields[0].decode(), int(fields[2])) if is_blob else None


def _missing(id: str) -> DifferentialError:
    return DifferentialError(
        f"The blob {id} is missing from the repository.", "Fetch again from its remote; `git fsck` checks for damage."
    )
