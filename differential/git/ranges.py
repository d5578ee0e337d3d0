"""From what the user typed to the two sides that are compared. See docs/reviewing.md."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from differential.errors import DifferentialError, UsageError
from differential.git.history import is_deep_enough, merge_base, parents
from differential.git.refs import branches, default_branch, lookup, merge_heads, unfinished_operation
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.text import decode

_FORMS = "Give BRANCH, A..B, A...B, A B or COMMIT^!. To narrow the plan to a folder, use --path."
_DEEPEN = "Deepen this shallow clone with `git fetch --unshallow`, or check it out with full history."
# A checkout of one of these has no .git, so git takes it for a folder of whatever repository is around it.
_OTHER_SYSTEMS = {".jj": "Jujutsu", ".hg": "Mercurial", ".sl": "Sapling", ".svn": "Subversion", ".pijul": "Pijul"}
_FROM_HEAD = re.compile(r"(HEAD|@)?([~^:].*)?|(HEAD)?@\{.*")  # An empty side of a range is HEAD too.


def resolve(
    repository: Repository, revisions: Sequence[str], *, staged: bool = False, uncommitted: bool = False
) -> Comparison:
    if [bool(revisions), staged, uncommitted].count(True) > 1:
        raise UsageError("A range, --staged and --uncommitted cannot be combined.", "Give only one of them.")
    if not _depends_on_checkout(revisions):
        return _compare(repository, revisions)
    _refuse_other_checkout(repository)
    comparison = _compare(repository, revisions, staged=staged, uncommitted=uncommitted)
    if operation := unfinished_operation(repository):  # The checkout may hold only a part of the branch.
        return replace(comparison, description=f"unfinished {operation}: {comparison.description}")
    return comparison


def _depends_on_checkout(revisions: Sequence[str]) -> bool:
    sides = [side for revision in revisions for side in re.split(r"\.{2,3}", revision)]
    is_work_tree = len(sides) < 2 and not "".join(sides).endswith("^!")
    return is_work_tree or any(_FROM_HEAD.fullmatch(side) for side in sides)


def _refuse_other_checkout(repository: Repository) -> None:
    top = repository.work_tree
    for folder in (repository.directory, *repository.directory.parents):
        if top is None or top not in folder.parents:
            return
        for marker, system in _OTHER_SYSTEMS.items():
            if (folder / marker).is_dir():
                raise UsageError(
                    f"{folder} is a {system} checkout that git cannot see. Git would read {top} instead.",
                    f"Name both commits, as in `differential plan main...COMMIT`, or pass -C {top}.",
                )


def _compare(
    repository: Repository, revisions: Sequence[str], *, staged: bool = False, uncommitted: bool = False
) -> Comparison:
    if staged or uncommitted:
        _need_work_tree(repository)
        head = lookup(repository, "HEAD")
        return Comparison(head, None, head, "staged changes" if staged else "uncommitted changes", staged)
    match list(revisions):
        case []:
            return _work_against(repository, None)
        case [text] if text.endswith("^!"):
            return _one_commit(repository, text.removesuffix("^!"))
        case [text] if "..." in text:
            left, _, right = text.partition("...")
            return _since_fork(repository, left or "HEAD", right or "HEAD")
        case [text] if ".." in text:
            left, _, right = text.partition("..")
            return _two_trees(repository, left or "HEAD", right or "HEAD")
        case [branch]:
            return _work_against(repository, branch)
        case [left, right] if ".." not in left and ".." not in right:
            return _two_trees(repository, left, right)
    raise UsageError(f"'{' '.join(revisions)}' is not a range.", _FORMS)


def commit_id(repository: Repository, revision: str) -> str:
    if found := lookup(repository, revision):
        return found
    raise _unknown(repository, revision)


def _short(name: str) -> str:
    """For people: "origin/main" for its full name, and ten digits for a whole object id."""
    if len(name) in (40, 64) and not name.strip("0123456789abcdef"):
        return name[:10]
    return decode(name.removeprefix("refs/heads/").removeprefix("refs/remotes/").encode(errors="surrogateescape"))


def _work_against(repository: Repository, branch: str | None) -> Comparison:
    _need_work_tree(repository)
    head = lookup(repository, "HEAD")
    if head is None:
        raise UsageError(
            "There is no commit to compare with yet.", "Commit first, or run `differential plan --uncommitted`."
        )
    name = default_branch(repository) if branch is None else branch
    target = commit_id(repository, name)
    base = _fork_point(repository, target, [head, *merge_heads(repository)], name, "HEAD")
    return Comparison(base, None, target, f"{_short(name)}...work tree", named_commit=branch and _short(branch))


def _since_fork(repository: Repository, left: str, right: str) -> Comparison:
    target, head = commit_id(repository, left), commit_id(repository, right)
    base = _fork_point(repository, target, [head], left, right)
    return Comparison(base, head, target, f"{_short(left)}...{_short(right)}")


def _two_trees(repository: Repository, left: str, right: str) -> Comparison:
    base, head = (_commit_or_tree(repository, revision) for revision in (left, right))
    return Comparison(base, head, base, f"{_short(left)}..{_short(right)}")


def _one_commit(repository: Repository, revision: str) -> Comparison:
    head = commit_id(repository, revision)
    parent = next(iter(parents(repository, head)), None)
    if parent and repository.is_shallow and not lookup(repository, parent):
        raise DifferentialError(f"The parent of {_short(revision)} is not in this clone.", _DEEPEN)
    return Comparison(parent, head, parent, f"{_short(revision)}^!")


def _fork_point(repository: Repository, target: str, heads: Sequence[str], left: str, right: str) -> str:
    base = merge_base(repository, target, *heads)
    if base and is_deep_enough(repository, target, *heads):
        return base
    left, right = _short(left), _short(right)
    if base:
        raise DifferentialError(f"This clone is too shallow to find where {right} branched from {left}.", _DEEPEN)
    unrelated = f"Their histories are unrelated. To compare their trees, give {left}..{right}."
    raise DifferentialError(f"{left} and {right} have no merge base.", _DEEPEN if repository.is_shallow else unrelated)


def _commit_or_tree(repository: Repository, revision: str) -> str:
    if found := lookup(repository, revision) or lookup(repository, revision, "tree"):
        return found
    raise _unknown(repository, revision)


def _unknown(repository: Repository, revision: str) -> UsageError:
    import difflib

    names = [_short(name) for name in branches(repository)]
    near = [name for name in names if name.endswith(f"/{revision}")] or difflib.get_close_matches(revision, names, 1)
    if revision and os.path.exists(repository.directory / revision):
        hint = f"To narrow the plan to that path, use --path {revision}."
    elif request := re.fullmatch(r"[#!]?(\d{1,6})|.+/(?:pull|merge_requests)/(\d+).*", revision):
        hint = f"To plan that pull request, use --pr {request[1] or request[2]}."
    elif near and not revision.startswith((f"{near[0]}~", f"{near[0]}^")) and near[0] != revision:
        hint = f"Did you mean {near[0]}?"
    elif repository.is_shallow:
        hint = "This clone is shallow. Fetch that branch, or deepen the clone with `git fetch --unshallow`."
    else:
        hint = "List branches with `git branch --all`, or fetch it first."
    return UsageError(f"No revision named '{revision}'.", hint)


def _need_work_tree(repository: Repository) -> None:
    if repository.work_tree is None:
        raise UsageError(
            "There is no work tree here: this is a bare repository or a .git folder.",
            "Give a range of commits, as in `differential plan main...topic`.",
        )
