"""The commands as one Typer app, and how their help is laid out."""

import re
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from differential.cli.output import writing_to_stdout
from differential.version import __version__


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"differential {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A reading plan for large diffs: nothing you skip is new.

    \b
    Start with one of these, in any git repository:
      differential plan              list what to read on your branch
      differential review            read it in a full-screen view
      differential review --pr 123   read a pull request

    Each saves the plan, and commands such as show and mark work on that last plan. For a command's options, run
    `differential help COMMAND`.
    """


class _AsTyped:
    def coerce(self, value: Any, **_: Any) -> Any:
        return list(value) if isinstance(value, tuple) else value


def _take_values_as_typed(parameters: Iterable[object]) -> None:
    """Typer would convert each with pydantic, which takes 100 ms to load. Here an option's `callback` does it."""
    for parameter in parameters:
        vars(parameter)["get_runtime_param"] = _AsTyped


class _Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """As in git, `help plan` means `plan --help`."""
        if args[:1] == ["help"] and not ctx.resilient_parsing:
            args = [*(word for word in args if word != "help"), "--help"]
        _take_values_as_typed(self.get_params(ctx))
        with writing_to_stdout():  # Typer prints the help while it parses, and takes a closed pipe for a failure.
            return super().parse_args(ctx, args)
        raise typer.Exit


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _take_values_as_typed(self.get_params(ctx))
        with writing_to_stdout():
            return super().parse_args(ctx, args)
        raise typer.Exit

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer puts braces round a required argument, which read as something to type."""
        return [piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer puts a Python type after each argument's name, which tells a user nothing."""
        rows = [(each.param_type_name, row) for each in self.get_params(ctx) if (row := each.get_help_record(ctx))]
        arguments = [(name.partition(" <")[0], words) for kind, (name, words) in rows if kind == "argument"]
        options = [row for kind, row in rows if kind == "option"]
        for title, section in (("Arguments", arguments), ("Options", options)):
            if section:
                with formatter.section(title):
                    formatter.write_dl(section)


def app_of(homes: Mapping[str, str]) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, home in homes.items():
        module, attribute = home.split(".")
        command = getattr(import_module(f"differential.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            for subcommand in command.registered_commands:
                subcommand.cls = _Command
            app.add_typer(command, name=name, cls=_Group)
        else:
            summary = re.split(r"(?<=\.)\s", command.__doc__ or "")[0]  # Whole: typer would cut it to one line.
            app.command(name, cls=_Command, short_help=summary)(command)
    return app
