"""What stays the same about a change when it is amended, rebased or merged."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from differential.git.repository import Repository
from differential.text import decode

MOST_COMMITS = 1000  # Of one change. A longer range is a release, and is not reviewed commit by commit.


def first_commit(repository: Repository, base: str | None, head: str) -> str | None:
    """The author's date and the subject of the oldest commit after `base`. None if there is none."""
    commits = [head, f"^{base}"] if base else ["--max-count=1", head]
    listed = repository.attempt("rev-list", "--first-parent", "--format=%ai %s", *commits, "--")
    return decode(listed).rstrip("\n").rpartition("\n")[2].strip() if listed else None


def commits_between(repository: Repository, base: str | None, head: str) -> dict[str, str]:
    """By id, the author's date and the subject of each, newest first."""
    commits = [head, f"^{base}"] if base else ["--max-count=1", head]
    listed = repository.attempt("rev-list", f"--max-count={MOST_COMMITS}", "--format=%H %at %s", *commits, "--")
    rows = (row.partition(" ") for row in decode(listed or b"").split("\n")[1::2])  # The others say `commit ID`.
    return {id: stamp for id, _, stamp in rows}


def is_ancestor(repository: Repository, commit: str, tip: str) -> bool:
    return repository.attempt("merge-base", "--is-ancestor", commit, tip) is not None


def ancestors_among(repository: Repository, commits: Set[str], tip: str) -> set[str]:
    """From one listing of what is not behind the tip. A commit that has been pruned is behind nothing."""
    if not commits:
        return set()
    return set(_listed(repository, commits, "--no-walk")) - set(_listed(repository, [*commits, f"^{tip}"]))


def paths_between(repository: Repository, old: str, new: str) -> list[str] | None:
    """None once either commit is pruned."""
    listed = repository.attempt("diff-tree", "-r", "-z", "--name-only", old, new, "--")
    return None if listed is None else [decode(path) for path in listed.split(b"\0") if path]


def refs_of_branch(repository: Repository, name: str) -> list[str]:
    """The local branch of that name, and then those of remotes."""
    listed = repository.attempt("for-each-ref", "--format=%(refname)", f"refs/heads/{name}", f"refs/remotes/*/{name}")
    return [ref for ref in decode(listed or b"").splitlines() if ref.endswith(f"/{name}")]


class Move(NamedTuple):
    """An entry of a reflog. Deleting a ref deletes its log."""

    time: str
    commit: str
    reason: str


def reflog(repository: Repository, ref: str) -> list[Move]:
    """Newest first."""
    listed = repository.attempt("reflog", "show", "--date=unix", "--format=%gd %H %gs", ref, "--")
    rows = (row.split(" ", 2) for row in decode(listed or b"").split("\n") if row)
    return [Move(time.rpartition("@")[2], commit, reason) for time, commit, reason in rows]


def birth_in(log: Sequence[Move]) -> str:
    """Empty once the entry that made the ref has expired."""
    is_birth = log and (log[-1].reason.startswith("branch: Created from") or log[-1].reason.endswith("storing head"))
    return f"{log[-1].time} {log[-1].commit}" if is_birth else ""


def former_commits(repository: Repository, log: Sequence[Move], fork: str) -> list[str]:
    """All that a branch has gained since it was last made or remade, though an amendment or a rebase replaced them."""
    names = [f"^{fork}"]
    for move in log:
        if move.reason.startswith("branch: "):
            names.append(f"^{move.commit}")
            break
        names.append(move.commit)
    return _listed(repository, names, f"--max-count={MOST_COMMITS}")


def _listed(repository: Repository, names: Iterable[str], *options: str) -> list[str]:
    lines = "".join(f"{name}\n" for name in names).encode()
    return decode(repository.run("rev-list", "--ignore-missing", *options, "--stdin", stdin=lines)).split()


def entries_at(repository: Repository, commit: str) -> dict[str, str]:
    """By path, the mode and the id of every file."""
    rows = (
        decode(row).partition("\t") for row in repository.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")
    )
    return {path: "{0} {2}".format(*about.split()) for about, _, path in rows if path}
