"""What the shell offers on Tab. It makes no plan, and says nothing when it cannot help."""

import re
from pathlib import Path

import typer

from differential.errors import DifferentialError
from differential.git.names import ref_names
from differential.git.repository import Repository
from differential.review.last import load_review

# Shells expand what they are handed, and paths and labels come from the change.
_PLAIN_WORD = re.compile(r"[\w./@+=-]+")
_NOT_PLAIN = re.compile(r"[^\w./@+=, →-]")


def revisions(context: typer.Context, incomplete: str) -> list[str]:
    """Branches and tags, on either side of a range."""
    left = incomplete[: incomplete.rfind("..") + 2] if ".." in incomplete else ""
    try:
        return [left + name for name in ref_names(_repository(context)) if _PLAIN_WORD.fullmatch(name)]
    except DifferentialError:
        return []


def earlier_versions(context: typer.Context, incomplete: str) -> list[str]:
    return ["last", *revisions(context, incomplete)]


def targets(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    """The groups and paths of the last plan."""
    try:
        review = load_review(_repository(context))
    except DifferentialError:
        return []
    if review is None:
        return []
    groups = [(group.id, _NOT_PLAIN.sub(" ", group.label)) for group in review.plan.groups]
    paths = [(file.path, file.status) for file in review.plan.files if _PLAIN_WORD.fullmatch(file.path)]
    return groups + paths if incomplete else groups


def _repository(context: typer.Context) -> Repository:
    return Repository.open(Path(context.params.get("directory") or "."))
