"""Whether a change's files are still as they were."""

from collections.abc import Mapping

from differential.git.history import lookup
from differential.git.listing import list_changes
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.text import decode


def ref_of(repository: Repository, comparison: Comparison, name: str) -> str:
    """The ref that will move when the author changes a committed head. Empty if it was named by its id."""
    if name and comparison.head:
        patterns = f"refs/heads/{name}", f"refs/remotes/*/{name}"
        found = repository.attempt("for-each-ref", "--format=%(refname)", "--points-at", comparison.head, *patterns)
        return decode(found or b"").partition("\n")[0]
    is_checked_out = comparison.description.removesuffix("^!").endswith("HEAD")
    return "HEAD" if is_checked_out and comparison.head else ""


def changed_on_ref(repository: Repository, head: str, ref: str) -> list[str]:
    tip = lookup(repository, ref)
    listed = repository.run("diff-tree", "-r", "-z", "--name-only", head, tip, "--") if tip and tip != head else b""
    return [decode(path) for path in listed.split(b"\0") if path]


def changed_in_work(repository: Repository, comparison: Comparison, blobs: Mapping[str, str | None]) -> list[str]:
    """`blobs` has what each changed path held then: None if nothing."""
    now = {decode(new.path): new.id for _, new, _ in list_changes(repository, comparison, ()).pairs}
    return sorted({path for path, _ in now.items() ^ blobs.items()})
