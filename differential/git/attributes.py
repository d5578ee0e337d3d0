"""What the target's `.gitattributes` files say is generated."""

import os
from collections.abc import Collection, Iterator

from differential.git.blobs import blob_headers, read_blobs
from differential.git.repository import Repository, scratch_folder

_ATTRIBUTES = ("linguist-generated", "gitlab-generated")


def generated_attributes(repository: Repository, target: str | None, paths: Collection[bytes]) -> dict[bytes, bool]:
    """Only the paths that an attribute speaks of. If the two attributes disagree, false wins."""
    if target is None:
        return {}
    places = sorted({folder + b".gitattributes" for path in paths for folder in _folders(path)})
    headers = blob_headers(repository, [target.encode() + b":" + place for place in places])
    files = {place: header.id for place, header in zip(places, headers, strict=True) if header}
    if b"-generated" not in b"".join(read_blobs(repository, list(files.values()))):
        return {}
    # Git reads attributes from a commit only since 2.40, but from an index in every version.
    with repository.scratch_index() as scratch, scratch_folder() as empty:
        rows = b"".join(b"100644 %b\t%b\0" % (id.encode(), place) for place, id in files.items())
        scratch.update_index("--index-info", stdin=rows)
        answers = scratch.run(
            *("-c", f"core.attributesFile={os.devnull}", "check-attr", "--cached", "-z", "--stdin", *_ATTRIBUTES),
            stdin=b"\0".join(paths) + b"\0",
            env={
                "GIT_DIR": str(repository.git_dir),
                "GIT_WORK_TREE": str(empty),  # Git insists on one, and it must not be the author's.
                "GIT_ATTR_SOURCE": target,
                "GIT_ATTR_NOSYSTEM": "1",
            },
        ).split(b"\0")
    said: dict[bytes, bool] = {}
    for path, value in zip(answers[:-1:3], answers[2::3], strict=True):
        if value != b"unspecified":
            said[path] = said.get(path, True) and value not in (b"unset", b"false")
    return said


def _folders(path: bytes) -> Iterator[bytes]:
    """The root and each folder down to the file, as far as their names fit on a line."""
    folder = b""
    yield folder
    for name in path.partition(b"\n")[0].split(b"/")[:-1]:
        folder += name + b"/"
        yield folder
