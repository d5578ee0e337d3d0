"""Questions about commits, answered rightly in a shallow clone too."""

from differential.git.repository import Repository
from differential.text import decode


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


def is_deep_enough(repository: Repository, target: str, head: str) -> bool:
    """A shallow clone can give a merge base that is too old, when the way to the true one is cut off."""
    if not repository.is_shallow:
        return True
    boundary = set((repository.common_dir / "shallow").read_text().split())
    bases = decode(repository.attempt("merge-base", "--all", target, head) or b"").split()
    above = decode(repository.run("rev-list", target, head, "--not", *bases, "--")).split()
    return not any(parents(repository, commit) for commit in boundary.intersection(above))


def _could_be_revision(text: str) -> bool:
    """Git would take these for an option or a negation, or could not be handed them at all."""
    try:
        return text.encode(errors="surrogateescape")[:1] not in (b"", b"-", b"^") and "\0" not in text
    except UnicodeEncodeError:
        return False
