"""Questions about commits: what a revision names, what a change is made of, and what git has left unfinished."""

from collections import defaultdict
from collections.abc import Collection

from differential.git.repository import Repository
from differential.model.change import Commit, Comparison, History
from differential.text import decode

MOST_COMMITS = 100  # The newest are kept. A longer range is a release, and no one commit of it explains a group.
MOST_PATCH_BYTES = 20_000_000  # Of all the commits' diffs. Past it, no line is traced to its commit.

_KILLED = range(-64, 256)  # Git ends with a broken pipe when we stop reading, and fails with no commit to walk from.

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
        revision = (repository.attempt("rev-parse", "--quiet", "--verify", revision) or b"").decode().strip()
    found = repository.attempt("rev-parse", "--quiet", "--verify", f"{revision}^{{{kind}}}")
    return found.decode().strip() if found else None


def parents(repository: Repository, commit: str) -> list[str]:
    """From the commit itself: history commands show none at the edge of a shallow clone."""
    header = decode(repository.attempt("cat-file", "commit", commit) or b"").partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]


def is_deep_enough(repository: Repository, target: str, *heads: str) -> bool:
    """A shallow clone can give a merge base that is too old, when the way to the true one is cut off."""
    if not repository.is_shallow:
        return True
    boundary = set((repository.common_dir / "shallow").read_text().split())
    bases = decode(repository.attempt("merge-base", "--all", target, *heads) or b"").split()
    above = decode(repository.run("rev-list", target, *heads, "--not", *bases, "--")).split()
    return not any(parents(repository, commit) for commit in boundary.intersection(above))


def unfinished_operation(repository: Repository) -> str | None:
    return next((name for trace, name in _UNFINISHED.items() if (repository.git_dir / trace).exists()), None)


def merge_heads(repository: Repository) -> list[str]:
    """The commits that are being merged in. With HEAD, they will be the parents of the uncommitted work."""
    listed = repository.git_dir / "MERGE_HEAD"
    return decode(listed.read_bytes()).split() if listed.is_file() else []


def _could_be_revision(text: str) -> bool:
    """Git would take these for an option or a negation, or could not be handed them at all."""
    try:
        return text.encode(errors="surrogateescape")[:1] not in (b"", b"-", b"^") and "\0" not in text
    except UnicodeEncodeError:
        return False


def list_commits(repository: Repository, comparison: Comparison) -> list[str]:
    """Git's arguments. `history_of` reads the output."""
    heads = [comparison.head] if comparison.head else ["HEAD", *merge_heads(repository)]
    excluded = [f"^{comparison.base}^{{commit}}"] if comparison.base else []
    return ["rev-list", "--no-merges", "--encoding=UTF-8", "--format=format: %s", *heads, *excluded, "--"]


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
