"""`differential init`."""

import os
from importlib.resources import files

from differential.cli.output import write_text
from differential.config import default_path
from differential.errors import DifferentialError
from differential.files import write_atomically
from differential.text import printable


def command() -> None:
    """Create your config file, with every setting explained. An existing file is kept."""
    path = default_path()
    if os.path.lexists(path):
        write_text(f"{printable(str(path))} already exists, so it was not changed.\n")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, (files("differential.config") / "template.toml").read_bytes())
    except OSError as error:
        raise DifferentialError(
            f"Cannot write {path}: {error.strerror}.", "Set XDG_CONFIG_HOME to a folder that you can write to."
        ) from error
    write_text(f"Wrote {printable(str(path))}.\nChoose a backend in it, then run `differential backends`.\n")
