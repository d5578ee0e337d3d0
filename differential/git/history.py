"""Commits: how they are related, and which of them a change is made of."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set

from differential.git.refs import ReflogEntry, merge_heads
from differential.git.repository import Repository
from differential.model.change import Commit, Comparison, History
from differential.text import decode

MOST_COMMITS = 100  # The newest are kept. A longer range is a release, and no one commit of it explains a group.
MOST_FOLLOWED = 1000  # Commits of one change that are followed through a rebase. A release is not reviewed that way.
MOST_PATCH_BYTES = 20_000_000  # Of all the commits' diffs. Past it, no line is traced to its commit.

_KILLED = range(-64, 256)  # Git ends with a broken pipe when we stop reading, and fails with no commit to walk from.


def parents(repository: Repository, commit: str) -> list[str]:
    """From the commit itself: history commands show none at the edge of a shallow clone."""
    header = repository.ask("cat-file", "commit", commit).partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]


def merge_base(repository: Repository, target: str, *heads: str) -> str | None:
    """With several heads, that of the commit that would merge them."""
    return repository.ask("merge-base", "--end-of-options", target, *heads) or None


def is_ancestor(repository: Repository, commit: str, tip: str) -> bool:
    return repository.attempt("merge-base", "--is-ancestor", commit, tip) is not None


def ancestors_among(repository: Repository, commits: Set[str], tip: str) -> set[str]:
    """From one listing of what is not behind the tip. A commit that has been pruned is behind nothing."""
    if not commits:
        return set()
    return set(_walk(repository, commits, "--no-walk")) - set(_walk(repository, [*commits, f"^{tip}"]))


def is_deep_enough(repository: Repository, target: str, *heads: str) -> bool:
    """A shallow clone can give a merge base that is too old, when the way to the true one is cut off."""
    if not repository.is_shallow:
        return True
    boundary = set((repository.common_dir / "shallow").read_text().split())
    bases = repository.ask("merge-base", "--all", target, *heads).split()
    above = decode(repository.run("rev-list", target, *heads, "--not", *bases, "--")).split()
    return not any(parents(repository, commit) for commit in boundary.intersection(above))


def first_commit(repository: Repository, base: str | None, head: str) -> str | None:
    """The author's date and the subject of the oldest commit after `base`. None if there is none."""
    listed = repository.ask("rev-list", "--first-parent", "--format=%ai %s", *_after(base, head))
    return listed.rpartition("\n")[2] or None


def first_to_change(repository: Repository, base: str, head: str, path: str) -> str | None:
    """The oldest commit after `base` that changes the file."""
    listed = repository.ask("--literal-pathspecs", "rev-list", "--first-parent", *_after(base, head), path)
    return listed.rpartition("\n")[2] or None


def commits_between(repository: Repository, base: str | None, head: str) -> dict[str, str]:
    """By id, the author's date and the subject of each, newest first."""
    listed = repository.attempt("rev-list", f"--max-count={MOST_FOLLOWED}", "--format=%H %at %s", *_after(base, head))
    rows = (row.partition(" ") for row in decode(listed or b"").split("\n")[1::2])  # The others say `commit ID`.
    return {id: stamp for id, _, stamp in rows}


def _after(base: str | None, head: str) -> list[str]:
    return [head, f"^{base}", "--"] if base else ["--max-count=1", head, "--"]


def former_commits(repository: Repository, log: Sequence[ReflogEntry], fork: str) -> list[str]:
    """All that a branch has gained since it was last made or remade, though an amendment or a rebase replaced them."""
    names = [f"^{fork}"]
    for move in log:
        if move.reason.startswith("branch: "):
            names.append(f"^{move.commit}")
            break
        names.append(move.commit)
    return _walk(repository, names, f"--max-count={MOST_FOLLOWED}")


def _walk(repository: Repository, names: Iterable[str], *options: str) -> list[str]:
    lines = "".join(f"{name}\n" for name in names).encode()
    return decode(repository.run("rev-list", "--ignore-missing", *options, "--stdin", stdin=lines)).split()


def list_commits(repository: Repository, comparison: Comparison) -> list[str]:
    """Git's arguments. `history_of` reads the output."""
    heads = [comparison.head] if comparison.head else ["HEAD", *merge_heads(repository)]
    excluded = [f"^{comparison.base}^{{commit}}"] if comparison.base else []
    return ["rev-list", "--no-merges", "--encoding=UTF-8", "--format=%s%n%b%x00", *heads, *excluded, "--"]


def history_of(repository: Repository, comparison: Comparison, listing: bytes, paths: Collection[bytes]) -> History:
    """`paths` are those of the changed files, on both sides."""
    entries = listing.split(b"\0\n")[:-1]
    rows = (decode(entry).removeprefix("commit ").split("\n", 2) for entry in reversed(entries[:MOST_COMMITS]))
    commits = tuple(Commit(id, subject.strip(), body.rstrip()) for id, subject, body in rows)
    # A partial clone would fetch every version in between.
    is_traced = 1 < len(entries) <= MOST_COMMITS and not repository.is_partial
    return History(commits, len(entries), _writers(repository, commits, paths) if is_traced else {})


def _writers(
    repository: Repository, commits: tuple[Commit, ...], paths: Collection[bytes]
) -> dict[bytes, dict[bytes, int]]:
    """One diff for each commit costs far less than blaming each file, and tells of removed lines too."""
    options = ["--stdin", "-r", "-p", "-U0", "--root", "--no-renames", "--no-prefix", "--no-ext-diff", "--no-textconv"]
    position = {commit.id.encode() + b"\n": at for at, commit in enumerate(commits)}
    arguments = ["-c", "core.quotePath=false", "diff-tree", *options]
    with repository.stream(*arguments, stdin=b"".join(position), fine=_KILLED) as output:
        lines = output.readlines(MOST_PATCH_BYTES)
    if sum(map(len, lines)) >= MOST_PATCH_BYTES:
        return {}
    writers: dict[bytes, dict[bytes, int]] = defaultdict(dict)
    commit, written = 0, dict[bytes, int]()
    for line in lines:
        if line[:1] in b"+-":
            written[line.rstrip()] = commit
        elif line.startswith(b"diff --git "):
            both = line.removeprefix(b"diff --git ").removesuffix(b"\n")
            path = both[: len(both) // 2]
            written = writers[path] if path in paths else {}
            written[b""] = commit
        else:
            commit = position.get(line, commit)
    return dict(writers)


def commit_time(repository: Repository, revision: str) -> int:
    """In seconds. 0 if it names no commit."""
    return int(repository.ask("rev-list", "-1", "--timestamp", f"{revision}^{{commit}}", "--").partition(" ")[0] or 0)
