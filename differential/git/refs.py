"""Revisions, branches and their logs: what a name leads to, and what a change is called."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from differential.errors import UsageError
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.text import decode

# A fork's changes are meant for upstream, and its own default branch is often stale.
_REMOTES = ("upstream", "origin")
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")

# What git keeps in its directory while an operation waits for the user. A rebase can be waiting for a merge.
_UNFINISHED = {
    "rebase-apply/applying": "git am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "sequencer": "cherry-pick or revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "SQUASH_MSG": "squash merge",
    "BISECT_LOG": "bisect",
}


def lookup(repository: Repository, revision: str, kind: str = "commit") -> str | None:
    """The id of the object of that kind that a revision leads to, if this repository has it."""
    if not _could_be_revision(revision):
        return None
    if revision.startswith(":/"):  # A search of commit messages would swallow the suffix.
        revision = repository.ask("rev-parse", "--quiet", "--verify", revision)
    return repository.ask("rev-parse", "--quiet", "--verify", f"{revision}^{{{kind}}}") or None


def _could_be_revision(text: str) -> bool:
    """Git would take these for an option or a negation, or could not be handed them at all."""
    try:
        return text.encode(errors="surrogateescape")[:1] not in (b"", b"-", b"^") and "\0" not in text
    except UnicodeEncodeError:
        return False


def object_id(text: str | None) -> str | None:
    """None for anything else, including the zeros by which a forge says "no commit"."""
    return text if text and text.strip("0") and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text) else None


def unfinished_operation(repository: Repository) -> str | None:
    return next((name for trace, name in _UNFINISHED.items() if (repository.git_dir / trace).exists()), None)


def merge_heads(repository: Repository) -> list[str]:
    """The commits that are being merged in. With HEAD, they will be the parents of the uncommitted work."""
    listed = repository.git_dir / "MERGE_HEAD"
    return decode(listed.read_bytes()).split() if listed.is_file() else []


def ref_names(repository: Repository) -> list[str]:
    listed = repository.run("for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
    return ["HEAD", *decode(listed).splitlines()]


def branches(repository: Repository) -> dict[str, str]:
    """Each branch's full name, and the branch that it points to if it is symbolic."""
    listed = repository.run("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    rows = (row.partition(" ") for row in listed.decode(errors="surrogateescape").split("\n") if row)
    return {name: pointer for name, _, pointer in rows}


def default_branch(repository: Repository) -> str:
    """A remote's HEAD; failing that a branch with a usual name, on a remote or here; failing that the only branch."""
    pointers = branches(repository)
    for name in _default_candidates(repository, pointers):
        if name in pointers:
            return pointers[name] or name
    raise UsageError(
        "Cannot tell which branch is the default.",
        "Name one to compare with, as in `differential plan BRANCH`, or run `git remote set-head origin --auto`.",
    )


def _default_candidates(repository: Repository, known: Collection[str]) -> Iterator[str]:
    remotes = {name.split("/")[2] for name in known if name.startswith("refs/remotes/")}
    for remote in (*_REMOTES, *(remotes if len(remotes) == 1 else ())):
        yield from (f"refs/remotes/{remote}/{name}" for name in ("HEAD", *_USUAL_BRANCHES))
    yield from (f"refs/heads/{name}" for name in _USUAL_BRANCHES)
    yield f"refs/heads/{repository.ask('config', 'init.defaultBranch')}"
    local = [name for name in known if name.startswith("refs/heads/")]
    if len(local) == 1 and not remotes:
        yield local[0]


def ref_of(repository: Repository, comparison: Comparison, revisions: Sequence[str]) -> str:
    """The ref on the right of the range: a branch, here or on a remote, or a detached HEAD. Empty for anything else."""
    right = revisions[-1].rpartition("..")[2].removesuffix("^!") if revisions and comparison.head else ""
    if object_id(right):
        return ""
    ref = repository.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", right or "HEAD")
    return ref if ref == "HEAD" or branch_name(ref) else ""


def branch_name(ref: str) -> str:
    found = re.fullmatch("refs/(?:heads|remotes/[^/]+)/(.+)", ref)
    return found[1] if found else ""


def refs_of_branch(repository: Repository, name: str) -> list[str]:
    """The local branch of that name, and then those of remotes."""
    patterns = f"refs/heads/{name}", f"refs/remotes/*/{name}"
    listed = repository.ask("for-each-ref", "--format=%(refname)", *patterns)
    return [ref for ref in listed.splitlines() if ref.endswith(f"/{name}")]


def files_of_ref(repository: Repository, ref: str) -> list[Path]:
    """One of these is written whenever the ref moves, in either of git's ways to keep refs."""
    names = ["HEAD", "logs/HEAD", "packed-refs", "reftable/tables.list", ref]
    if ref == "HEAD":
        names.append(repository.ask("symbolic-ref", "--quiet", "HEAD") or "HEAD")
    return [folder / name for folder in {repository.git_dir, repository.common_dir} for name in dict.fromkeys(names)]


class ReflogEntry(NamedTuple):
    """An entry of a reflog. Deleting a ref deletes its log."""

    time: str
    commit: str
    reason: str


def reflog(repository: Repository, ref: str) -> list[ReflogEntry]:
    """Newest first."""
    listed = repository.attempt("reflog", "show", "--date=unix", "--format=%gd %H %gs", ref, "--")
    rows = (row.split(" ", 2) for row in decode(listed or b"").split("\n") if row)
    return [ReflogEntry(time.rpartition("@")[2], commit, reason) for time, commit, reason in rows]


def birth_in(log: Sequence[ReflogEntry]) -> str:
    """Empty once the entry that made the ref has expired."""
    is_birth = log and (log[-1].reason.startswith("branch: Created from") or log[-1].reason.endswith("storing head"))
    return f"{log[-1].time} {log[-1].commit}" if is_birth else ""
