"""Arguments and options that more than one command takes."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from differential.cli import completion
from differential.errors import UsageError

HERE = Path()

Directory = Annotated[Path, typer.Option("-C", metavar="DIR", show_default=False, help="Run as if started in DIR.")]
ModelName = Annotated[str | None, typer.Option("--model", metavar="NAME", help="The model that the backend uses.")]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Read FILE instead of your own config.")
]
NoPager = Annotated[bool, typer.Option("--no-pager", help="Do not use a pager.")]
Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PART",
        show_default=False,
        autocompletion=completion.targets,
        help="Part of the last plan: a group (g1), class (C0), hunk (h0), file, folder, glob or PATH:LINE.",
    ),
]


# Typer can check choices and numbers itself, but then its help shows `x>=0` and its errors are in pydantic's words.
def format_option(formats: type[StrEnum], help: str) -> Any:
    names = [each.value for each in formats]

    def parse(text: str) -> StrEnum:
        if text.lower() not in names:
            from differential.config.table import suggest

            raise UsageError(f"This command has no format named '{text}'.", suggest(text, names))
        return formats(text.lower())

    return typer.Option(
        "--format", metavar="FORMAT", parser=parse, autocompletion=lambda: names, show_default=False, help=help
    )


def whole_number(flag: str, least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            if (number := int(text)) >= least:
                return number
        except ValueError:
            pass
        raise UsageError(f"{flag} cannot be '{text}'.", f"Give a whole number, {least} or more.")

    return parse
