"""The commits of a change, and which of them wrote each changed line."""

from collections import defaultdict
from collections.abc import Collection

from differential.git.repository import Repository
from differential.model.change import Commit, Comparison, History
from differential.text import decode

MOST_COMMITS = 100  # The newest are kept. A longer range is a release, and no one commit of it explains a group.
MOST_PATCH_BYTES = 20_000_000  # Of all the commits' diffs. Past it, no line is traced to its commit.

_KILLED = range(-64, 256)  # Git ends with a broken pipe when we stop reading, and fails with no commit to walk from.


def list_commits(comparison: Comparison) -> list[str]:
    """Git's arguments. `history_of` reads the output."""
    return ["rev-list", "--no-merges", "--encoding=UTF-8", "--format=format: %s", *_range(comparison)]


def _range(comparison: Comparison) -> list[str]:
    return [comparison.head or "HEAD", *([f"^{comparison.base}^{{commit}}"] if comparison.base else []), "--"]


def history_of(repository: Repository, comparison: Comparison, listing: bytes, paths: Collection[bytes]) -> History:
    """`paths` are those of the changed files, on both sides."""
    entries = (b"\n" + listing).split(b"\ncommit ")[1:]
    rows = (decode(entry).partition("\n") for entry in reversed(entries[:MOST_COMMITS]))
    commits = tuple(Commit(id, subject.strip()) for id, _, subject in rows)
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
