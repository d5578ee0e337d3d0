"""The options of the commands that make a plan, each declared once."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from differential.cli.options import ConfigFile, ModelName, complete_revisions, path_option
from differential.errors import UsageError
from differential.grouping.choose import BackendOptions
from differential.pipeline import report_files
from differential.review.planning import LAST, PlanArguments

Paths = Annotated[
    list[str] | None, typer.Option("--path", metavar="PATH", help="Plan only this file, folder or glob. Repeatable.")
]
Reports = Annotated[
    list[str] | None,
    typer.Option(
        "--report",
        metavar="FILE",
        help="Show a linter's SARIF, or coverage as LCOV, Cobertura or a Go profile (- for stdin). Repeatable.",
    ),
]


def _complete_earlier_versions(context: typer.Context, incomplete: str) -> list[str]:
    return [LAST, *complete_revisions(context, incomplete)]


@dataclass
class GroupingOptions:
    """How to group a change."""

    backend: Annotated[
        str | None,
        typer.Option(
            "--backend",
            metavar="NAME",
            help="What groups and labels the change; see `backends`. The default, local, sends nothing anywhere.",
        ),
    ] = None
    model: ModelName = None
    annotate: Annotated[
        bool | None,
        typer.Option(
            "--annotate/--no-annotate",
            show_default=False,
            help="Also send the backend all the code that is to be read, and ask it for likely bugs.",
        ),
    ] = None
    config_file: ConfigFile = None
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Do not read or save cached replies and analyses.")] = (
        False
    )
    refresh: Annotated[bool, typer.Option("--refresh", help="Ask the model again, and cache its new replies.")] = False
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if the backend fails, instead of falling back to local.")
    ] = False

    def for_backend(self) -> BackendOptions:
        return BackendOptions(self.backend, self.model, not self.no_cache, self.refresh, self.strict, self.annotate)

    def config_path(self, directory: Path) -> Path | None:
        return self.config_file and directory / self.config_file


@dataclass
class ChangeOptions:
    """Which change to plan."""

    revisions: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RANGE",
            show_default=False,
            autocompletion=complete_revisions,
            help="A...B, A..B, A B or COMMIT^!, as in git diff. A branch or commit alone means all your work since it,"
            " committed or not. Default: your work since the default branch.",
        ),
    ] = None
    staged: Annotated[bool, typer.Option("--staged", help="Plan the staged changes.")] = False
    uncommitted: Annotated[bool, typer.Option("--uncommitted", help="Plan everything not yet committed.")] = False
    request: Annotated[
        str | None,
        typer.Option(
            "--pr",
            metavar="N",
            help="Fetch and plan a pull or merge request, by number or URL. RANGE may name its target branch.",
        ),
    ] = None
    patch: Annotated[
        Path | None,
        path_option(
            "--patch", metavar="FILE", help="Plan a diff or mbox file (- for stdin). RANGE may name its base commit."
        ),
    ] = None
    since: Annotated[
        str | None,
        typer.Option(
            "--since",
            metavar="COMMIT",
            autocompletion=_complete_earlier_versions,
            help="Show what is new since this earlier version of the change. `last` is the version you last marked.",
        ),
    ] = None
    paths: Paths = None
    groups: Annotated[
        Path | None,
        path_option("--groups", metavar="FILE", help="Use the groups a coding agent wrote (- for stdin); see `skill`."),
    ] = None
    reports: Reports = None
    forget_groups: Annotated[
        bool, typer.Option("--forget-groups", help="Drop what was handed in with --groups, which later plans keep.")
    ] = False

    def arguments(self, grouping: GroupingOptions, directory: Path) -> PlanArguments:
        name = None
        if self.request is not None:
            from differential.forges.hosts import RequestName

            name = RequestName.parse(self.request)
        return PlanArguments(
            revisions=self.revisions or [],
            staged=self.staged,
            uncommitted=self.uncommitted,
            pr=name,
            since=self.since,
            paths=self.paths or [],
            backend=grouping.for_backend()._replace(forget_groups=self.forget_groups),
            patch=self.patch,
            groups=self.groups,
            read_stdin=cache(_read_stdin),  # A review plans again.
            reports=report_files(self.reports or [], directory),
        )


def _read_stdin() -> bytes:
    if sys.stdin.isatty():
        raise UsageError("Nothing is piped to stdin.", "Pipe the text in, or give a file name instead of -.")
    return sys.stdin.buffer.read()


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature. This puts a dataclass's fields there in place of it."""
    own = inspect.signature(command).parameters
    shared: dict[str, Any] = {name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)}
    flat = [
        parameter
        for name, each in own.items()
        for parameter in (inspect.signature(shared[name]).parameters.values() if name in shared else [each])
    ]

    def run(**values: Any) -> None:
        for name, kind in shared.items():
            values[name] = kind(**{field.name: values.pop(field.name) for field in fields(kind)})
        command(**values)

    run.__doc__ = command.__doc__
    run.__dict__["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    return run
