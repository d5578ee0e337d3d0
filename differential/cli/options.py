"""Arguments and options that more than one command takes, and what the shell offers for them on Tab.

A value comes from the parser as it was typed, and an option's `callback` converts it. `typer_app.py` says why.
"""

import re
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from differential.errors import DifferentialError, UsageError
from differential.git.refs import ref_names
from differential.git.repository import Repository

HERE = Path()

# Shells expand what they are handed, and paths and labels come from the change.
_PLAIN_WORD = r"[\w./@+=-]+"
_NOT_PLAIN = r"[^\w./@+=, →-]"


def path_option(*flags: str, metavar: str, help: str) -> Any:
    return typer.Option(*flags, metavar=metavar, callback=_path, show_default=False, help=help)


def _path(text: str | Path | None) -> Path | None:
    return None if text is None else Path(text)


def format_option(formats: type[StrEnum], help: str) -> Any:
    names = [each.value for each in formats]

    def parse(text: str | None) -> StrEnum | None:
        if text is None:
            return None
        if text.lower() not in names:
            from differential.config.table import suggest

            raise UsageError(f"This command has no format named '{text}'.", suggest(text, names))
        return formats(text.lower())

    return typer.Option(
        "--format", metavar="FORMAT", callback=parse, autocompletion=lambda: names, show_default=False, help=help
    )


def number_option(*flags: str, least: int, help: str) -> Any:
    def parse(text: str | int | None) -> int | None:
        if text is None:
            return None
        with suppress(ValueError):
            if (number := int(text)) >= least:
                return number
        raise UsageError(f"{flags[-1]} cannot be '{text}'.", f"Give a whole number, {least} or more.")

    return typer.Option(*flags, metavar="N", callback=parse, show_default=False, help=help)


# Completion makes no plan, and says nothing when it cannot help.


def complete_revisions(context: typer.Context, incomplete: str) -> list[str]:
    """Branches and tags, on either side of a range."""
    left = incomplete[: incomplete.rfind("..") + 2] if ".." in incomplete else ""
    try:
        return [left + name for name in ref_names(_repository(context)) if re.fullmatch(_PLAIN_WORD, name)]
    except DifferentialError:
        return []


def complete_targets(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    """The groups and paths of the last plan."""
    from differential.review.last import load_review

    try:
        review = load_review(_repository(context))
    except DifferentialError:
        return []
    if review is None:
        return []
    groups = [(group.id, re.sub(_NOT_PLAIN, " ", group.label)) for group in review.plan.groups]
    paths = [(file.path, file.status) for file in review.plan.files if re.fullmatch(_PLAIN_WORD, file.path)]
    return groups + paths if incomplete else groups


def _repository(context: typer.Context) -> Repository:
    return Repository.open(Path(context.params.get("directory") or "."))


Directory = Annotated[Path, path_option("-C", metavar="DIR", help="Run as if started in DIR.")]
ModelName = Annotated[str | None, typer.Option("--model", metavar="NAME", help="The model that the backend uses.")]
ConfigFile = Annotated[
    Path | None, path_option("--config", metavar="FILE", help="Read FILE instead of your own config.")
]
NoPager = Annotated[bool, typer.Option("--no-pager", help="Do not use a pager.")]
Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PART",
        show_default=False,
        autocompletion=complete_targets,
        help="Part of the last plan: a group (g1), class (C0), hunk (h0), file, folder, glob or PATH:LINE.",
    ),
]
