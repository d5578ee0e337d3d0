"""The entry point, and the one place where errors become exit codes."""

import gc
import os
import re
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from differential.cli.output import prepare_streams, report_error
from differential.errors import DifferentialError
from differential.version import __version__

# Each is a module in this package with a `command`: a function, or a Typer of subcommands.
COMMANDS = (
    "plan",
    "review",
    "show",
    "mark",
    "comment",
    "comments",
    "submit",
    "find",
    "explain",
    "stack",
    "skill",
    "ci",
    "backends",
    "init",
    "cache",
)

INTERRUPTED = 130  # As a shell reports Ctrl-C.


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"differential {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A reading plan for large diffs: nothing you skip is new."""


def build_app(arguments: list[str]) -> typer.Typer:
    """Only the command that was asked for is imported."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        command = import_module(f"differential.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            summary = re.split(r"(?<=\.)\s", command.__doc__ or "")[0]  # Whole: typer would cut it to one line.
            app.command(name, short_help=summary)(command)
    return app


def _exit_tidily_on_signals() -> None:
    """A cancelled job or a closed terminal runs `finally` blocks too, which end children and remove drafts."""
    parent = os.getpid()

    def leave(number: int, _frame: object) -> None:
        if os.getpid() != parent:  # A forked worker has nothing to tidy, and its pool would catch the exit.
            os._exit(128 + number)
        sys.exit(128 + number)

    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, it stays ignored.
            signal.signal(number, leave)


def main() -> None:
    gc.disable()  # A run is short and builds millions of small values with no cycles; tracing them is wasted time.
    prepare_streams()
    _exit_tidily_on_signals()
    try:
        build_app(sys.argv[1:])(prog_name="differential")
    except DifferentialError as error:
        report_error(error)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:  # While a command is imported. Once it runs, typer does the same.
        sys.exit(INTERRUPTED)
