"""In CI the checkout is the author's: no config is read from it, and nothing is written through its links."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from differential.config import Config, default_path, load_config, parse_config
from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.repository import Repository
from differential.model.change import Comparison, Rules


def trusted_config(repository: Repository, comparison: Comparison, path: Path | None, events: Events) -> Config:
    """A config inside the work tree is read from the target. That goes for the user's own, if HOME is there."""
    place = _place_in_checkout(repository, path or default_path())
    if place is None:
        return load_config(path and Path(os.path.abspath(path)))
    name, target = place.as_posix(), comparison.target
    saved = repository.file_at(target, name) if target else None
    config = Config() if saved is None else parse_config(saved, f"{name} on the target branch")
    if saved is None and os.path.lexists(path or default_path()):
        events.warning(f"{name} is ignored until it is merged: in CI, config is read from the target branch.")
    elif saved is None and path:
        raise UsageError(f"Neither the target branch nor the checkout has the config {name}.", "Check the path.")
    return replace(config, rules=config.rules + Rules(files=(name,)))


def prepare_folder(repository: Repository, folder: Path, names: Iterable[str]) -> Path:
    """Make the folder ready for files of these names."""
    folder = Path(os.path.abspath(folder))
    place = _place_in_checkout(repository, folder)
    hint = "Choose another folder with --output-dir."
    try:
        if place and repository.work_tree:
            for part in [place, *place.parents[:-1]]:
                if (repository.work_tree / part).is_symlink():
                    raise DifferentialError(
                        f"{part.as_posix()} is a symbolic link, so the plan is not written there.", hint
                    )
            for name in names:
                (folder / name).unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DifferentialError(f"Cannot write in {folder}: {error.strerror}.", hint) from error
    return folder


def _place_in_checkout(repository: Repository, path: Path) -> Path | None:
    """The path from the top of the work tree, or None if it is outside. No link inside the work tree is followed."""
    if repository.work_tree is None:
        return None
    top, whole = repository.work_tree.resolve(), Path(os.path.abspath(path))
    for start in [*reversed(whole.parents), whole]:
        if (real := Path(os.path.realpath(start))).is_relative_to(top):
            return real.relative_to(top) / whole.relative_to(start)
    return None
