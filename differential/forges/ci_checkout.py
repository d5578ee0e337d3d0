"""A CI job's checkout, which is shallow and is the author's.

The job's range is fetched as deep as it takes, and HEAD decides nothing. No config is read from the checkout, and
nothing is written through its links.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from differential.config import Config, default_path, load_config, parse_config
from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.forges.ci_jobs import Job, JobRange
from differential.forges.hosts import short_name
from differential.forges.request import compare_request
from differential.git import remote as git
from differential.git.history import is_ancestor, parents
from differential.git.refs import lookup
from differential.git.repository import Repository
from differential.model.change import Comparison, Rules

ORIGIN = "origin"
_GIVE_RANGE = "Give a range, as in `differential ci origin/main...HEAD`."


def find_range(repository: Repository, job: Job, wanted: JobRange, events: Events) -> Comparison:
    """The target's merge base with the request's own head: never the trial merge, and never a stale base."""
    events.progress("Finding the range")
    try:
        head = _head(repository, job, wanted)
        target = _target(repository, wanted, head)
        git.deepen(repository, target, head, {target: wanted.target_remote, head: ORIGIN})
    except DifferentialError as error:
        raise DifferentialError(f"Cannot find the range of this job. {error.message}", job.deepen_advice) from error
    name = short_name(job.request) if job.request else head[:10]
    description = f"{wanted.branch or target[:10]}...{name}"
    # A new branch, or a request with no commit yet, as GitLab makes from an issue.
    if wanted.once_on_target == head or (wanted.of_branch and is_ancestor(repository, head, target)):
        return Comparison(head, head, target, description)
    return compare_request(repository, target, head, description)


def deepen_range(repository: Repository, revisions: Sequence[str], job: Job | None) -> None:
    """Make the merge base of a given `A...B` certain. What is not in the clone at all is for `resolve` to report."""
    left, dots, right = revisions[0].partition("...")
    target, head = (lookup(repository, name or "HEAD") for name in (left, right))
    if dots and target and head:
        try:
            git.deepen(repository, target, head, {target: ORIGIN, head: ORIGIN})
        except DifferentialError as error:
            hint = job.deepen_advice if job else "Check out the whole history, or run `git fetch --unshallow`."
            raise DifferentialError(f"The clone is too shallow for {revisions[0]}. {error.message}", hint) from error


def fetch_version(repository: Repository, target: str, old_head: str) -> None:
    """An earlier head of the request, which a force-push may have left on no branch."""
    _obtain(repository, ORIGIN, old_head, "previous")
    git.deepen(repository, target, old_head, {target: ORIGIN, old_head: ORIGIN})


def _head(repository: Repository, job: Job, wanted: JobRange) -> str:
    head = wanted.head
    if head is None and wanted.merge:
        sides = parents(repository, _obtain(repository, ORIGIN, wanted.merge, "merge"))
        head = sides[1] if len(sides) == 2 else None
    if head is None:
        raise DifferentialError("The CI job does not name the pull request's head commit.", _GIVE_RANGE)
    try:
        return _obtain(repository, ORIGIN, head, "head")
    except DifferentialError:
        if job.request is None:
            raise
        # Some servers give out no commit by its id. The ref serves, unless a later push has replaced the commit.
        git.fetch(repository, ORIGIN, {"ci/head": f"{job.forge.request_refs}/{job.request.number}/head"})
        if lookup(repository, head) is None:
            raise
        return head


def _target(repository: Repository, wanted: JobRange, head: str) -> str:
    if wanted.target:
        return _obtain(repository, wanted.target_remote, wanted.target, "target")
    if not wanted.branch:
        raise DifferentialError("The CI job does not name the target branch.", _GIVE_RANGE)
    try:
        branch = {"ci/target": f"refs/heads/{wanted.branch}"}
        return git.fetch(repository, wanted.target_remote, branch, shallow=True)["ci/target"]
    except DifferentialError:
        if (target := _target_at_checkout(repository, wanted, head)) is None:
            raise
        return target


def _target_at_checkout(repository: Repository, wanted: JobRange, head: str) -> str | None:
    """For a job that has no credentials to fetch with. A runner that is kept may hold a stale branch."""
    sides = parents(repository, wanted.merge) if wanted.merge else []
    if sides[1:] == [head] and lookup(repository, sides[0]):
        return sides[0]
    if wanted.target_remote != ORIGIN or wanted.once_on_target is None:
        return None
    tip = lookup(repository, f"refs/remotes/{ORIGIN}/{wanted.branch}")
    return tip if tip and is_ancestor(repository, wanted.once_on_target, tip) else None


def _obtain(repository: Repository, remote: str, commit: str, name: str) -> str:
    if lookup(repository, commit) is None:
        git.fetch(repository, remote, {f"ci/{name}": commit}, shallow=True)
    return commit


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
