"""The entry point, and the one place where errors become exit codes.

Whatever is slow to import is imported only once Ctrl-C is handled.
"""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from differential.errors import DifferentialError

if TYPE_CHECKING:
    import typer

# Where each is in this package: a function, or a Typer of subcommands.
COMMANDS = {
    "plan": "plan.plan",
    "review": "review.review",
    "show": "show.show",
    "mark": "mark.mark",
    "comment": "comment.comment",
    "comments": "comment.comments",
    "submit": "submit.submit",
    "find": "find.find",
    "explain": "show.explain",
    "stack": "show.stack",
    "skill": "setup.skill",
    "ci": "ci.ci",
    "backends": "setup.backends",
    "init": "setup.init",
    "cache": "setup.cache",
}

SIGNALLED = 128  # A shell reports a signal as this plus its number, so Ctrl-C is 130.


def build_app(arguments: list[str]) -> "typer.Typer":
    """Only the command that was asked for is imported."""
    from differential.cli.typer_app import app_of

    return app_of({name: home for name, home in COMMANDS.items() if name in arguments[:1]} or COMMANDS)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Ctrl-C, a cancelled job and a closed terminal run `finally` blocks, which end children and remove drafts.

    A library may wrap the exception in one of its own, or drop it. So it is the signal that decides the exit code.
    """
    parent, is_running = os.getpid(), True
    received: list[int] = []

    def leave(number: int, _frame: object) -> None:
        if os.getpid() != parent or not is_running:  # A forked worker has nothing to tidy.
            os._exit(SIGNALLED + number)
        if received and number != signal.SIGINT:  # A closing terminal sends several, which must not stop the tidying.
            return
        received.append(number)
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(SIGNALLED + number)

    try:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # Under nohup, it stays ignored.
                signal.signal(number, leave)
        yield
    finally:
        is_running = False
        if received:
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            # Python would wait for other threads, and the reviewer's never end if the terminal closed under them.
            os._exit(SIGNALLED + received[0])


def main() -> None:
    gc.disable()  # A run is short and builds millions of small values with no cycles; tracing them is wasted time.
    try:
        with _exiting_on_signals():
            from differential.cli.output import prepare_streams

            prepare_streams()
            build_app(sys.argv[1:])(prog_name="differential")
    except DifferentialError as error:
        from differential.cli.output import report_error

        report_error(error)
        sys.exit(error.exit_code)
    finally:
        gc.freeze()  # Or Python would trace them all once more on its way out.
