"""Two careful uses of the operating system: writing a file whole or not at all, and finding a program."""

import os
import shutil
import sys
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """After a kill or a full disk, `path` holds either its old content or all of `data`."""
    if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
        path.write_bytes(data)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:  # Not synced to disk: all that is written this way can be made again.
            file.write(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def find_program(program: str) -> str | None:
    """Unlike `shutil.which` alone, it never looks in the current folder, which may be an author's checkout."""
    folders = [""] if os.path.isabs(program) else [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    endings = [*os.environ.get("PATHEXT", ".EXE").split(os.pathsep), ""] if sys.platform == "win32" else [""]
    found = (shutil.which(Path(folder, program + ending)) for folder in folders for ending in endings)
    return next((str(path) for path in found if path), None)
