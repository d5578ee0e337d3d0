"""Fetching and deepening. Only objects, the shallow boundary and refs under refs/differential/ are written."""

from collections.abc import Sequence

from differential.errors import DifferentialError
from differential.git.history import is_deep_enough, parents
from differential.git.repository import Repository
from differential.text import decode

REFS = "refs/differential"
# Most branches fork within the first step. Past the last one, the whole history is fetched.
DEEPENINGS = (100, 1000, 10_000)

# An empty refmap keeps git from also moving the user's remote-tracking branches.
_FETCH = (
    *("-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch", "--quiet", "--refmap="),
    *("--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head"),
)


def remotes(repository: Repository) -> list[str]:
    """The likeliest to have the pull requests first. In a clone of a fork, that is `upstream`."""
    return sorted(_lines(repository, "remote"), key=lambda name: (name != "upstream", name != "origin"))


def remote_setting(repository: Repository, remote: str, key: str) -> str:
    """Its first value. Of several URLs git fetches from the first, though `config --get` gives the last."""
    values = repository.ask("config", "--null", "--get-all", f"remote.{remote}.{key}")
    return values.partition("\0")[0].strip()


def remote_url(repository: Repository, remote: str) -> str:
    """As the user wrote it, and as git rewrites it if that is only an alias. `remote` may itself be a URL."""
    written = remote_setting(repository, remote, "url") or remote
    if "://" in written or "@" in written:
        return written
    return decode(repository.run("ls-remote", "--get-url", "--", remote)).strip()


def list_refs(repository: Repository, remote: str, patterns: Sequence[str]) -> dict[str, str]:
    """The remote's refs with their commits. `HEAD` gives the ref of the default branch."""
    refs: dict[str, str] = {}
    for line in decode(_reach(repository, "ls-remote", "--symref", "--", remote, *patterns)).splitlines():
        value, _, name = line.partition("\t")
        refs.setdefault(name, value.removeprefix("ref: "))
    return refs


def fetch(repository: Repository, remote: str, wanted: dict[str, str], *, shallow: bool = False) -> dict[str, str]:
    """Fetch each ref or commit id to its name under refs/differential/, and return the commits by those names.

    `shallow` keeps a shallow clone shallow; without it, git fetches a new branch down to its root.
    """
    depth = [f"--depth={DEEPENINGS[0]}"] if shallow and repository.is_shallow else []
    _reach(repository, *_FETCH, *depth, "--", remote, *(f"+{source}:{REFS}/{name}" for name, source in wanted.items()))
    commits = _lines(repository, "rev-parse", *(f"{REFS}/{name}^{{commit}}" for name in wanted))
    return dict(zip(wanted, commits, strict=True))


def deepen(repository: Repository, target: str, head: str, sources: dict[str, str]) -> None:
    """Fetch history until the merge base is certain. `sources` gives the remote of each of the two commits."""
    for step in (*(f"--deepen={depth}" for depth in DEEPENINGS), "--unshallow"):
        for remote in dict.fromkeys(sources.values()):
            if is_deep_enough(repository, target, head):
                return
            _reach(
                repository, *_FETCH, step, "--", remote, *(commit for commit in sources if sources[commit] == remote)
            )
    if not is_deep_enough(repository, target, head):
        raise DifferentialError(
            "The remote is itself too shallow to reach the merge base.", "Use a remote that has the full history."
        )


def before_merge(repository: Repository, target: str, head: str) -> str | None:
    """The target as it was just before it took in `head`. None if it did so without a merge commit."""
    descendants = set(_lines(repository, "rev-list", "--ancestry-path", f"{head}..{target}", "--"))
    line = _lines(repository, "rev-list", "--first-parent", f"{head}..{target}", "--")
    merges = [commit for commit in line if commit in descendants]
    before = parents(repository, merges[-1])[0] if merges else head
    return None if before == head else before


def _reach(repository: Repository, *arguments: str) -> bytes:
    """A command that goes to the remote."""
    try:
        return repository.run(*arguments)
    except DifferentialError as error:
        hint = "Check the network and your access: `git fetch` must work here."
        raise DifferentialError(error.message, hint) from error


def _lines(repository: Repository, *arguments: str) -> list[str]:
    return decode(repository.run(*arguments)).split()
