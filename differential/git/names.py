"""What a change is called, whichever version of it is being planned."""

import re
from collections.abc import Sequence

from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.text import decode


def name_of(repository: Repository, comparison: Comparison, revisions: Sequence[str]) -> str:
    """The branch on the right of the range, here or on a remote. Empty if that is not a branch."""
    right = revisions[-1].rpartition("..")[2].removesuffix("^!") if revisions and comparison.head else ""
    if re.fullmatch("[0-9a-f]{40,}", right):
        return ""
    ref = repository.attempt("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", right or "HEAD")
    found = re.fullmatch("refs/(?:heads|remotes/[^/]+)/(.+)", decode(ref or b"").strip())
    return found[1] if found else ""


def ref_names(repository: Repository) -> list[str]:
    listed = repository.run("for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
    return ["HEAD", *decode(listed).splitlines()]


def object_id(text: str | None) -> str | None:
    """None for anything else, including the zeros by which a forge says "no commit"."""
    return text if text and text.strip("0") and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text) else None
