"""What stays the same about a change that has no branch, when it is amended or rebased."""

from differential.git.repository import Repository
from differential.text import decode


def first_commit(repository: Repository, base: str | None, head: str) -> str | None:
    """The author's date and the subject of the oldest commit after `base`. None if there is none."""
    commits = [head, f"^{base}"] if base else ["--max-count=1", head]
    listed = repository.attempt("rev-list", "--first-parent", "--format=%ai %s", *commits, "--")
    return decode(listed).rstrip("\n").rpartition("\n")[2].strip() if listed else None
