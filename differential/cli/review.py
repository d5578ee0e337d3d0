"""`differential review`, in the terminal or in a browser. Each front end is imported only when it is used."""

import gc
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Annotated

import typer

from differential.cli import options, terminal
from differential.cli.output import reporting, say, warn, write_lines, write_text
from differential.cli.plan import hint_at_agent, write_plan
from differential.cli.plan_options import ChangeOptions, GroupingOptions, with_shared_options
from differential.cli.user_programs import Programs, open_in_browser
from differential.config import load_config
from differential.config.keys import Keys, bound
from differential.errors import DifferentialError, UsageError
from differential.events import KeptWarnings
from differential.git.repository import Repository
from differential.review.comments import Place
from differential.review.last import Review
from differential.review.live import LiveReview
from differential.review.outgoing import PlanFormat
from differential.views.index import Index

# Seconds that a thread may hold the interpreter. With the default of 5 ms, a key waits that long behind a
# background job at each of its many steps to the screen.
SWITCH_SECONDS = 0.0005
# Collections of young objects between two of all. One of all walks every row that was ever drawn, which takes 40 ms on
# a large change, and finds little: rows hold no cycles.
FULL_COLLECTION_AFTER = 1_000


@with_shared_options
def review(
    change: ChangeOptions,
    grouping: GroupingOptions,
    web: Annotated[bool, typer.Option("--web", help="Review in a browser. Prints the address first.")] = False,
    no_open: Annotated[bool, typer.Option("--no-open", help="With --web, do not start a browser.")] = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Read, mark and comment on a change, in the terminal or a browser. Press ? there for the keys."""
    if no_open and not web:
        raise UsageError("--no-open can only be used with --web.", "Add --web, or leave it out.")
    arguments = change.arguments(grouping, directory)
    config = load_config(grouping.config_path(directory))
    repository = Repository.open(directory)
    if not web and not all(map(terminal.is_terminal, (sys.stdin, sys.stdout, sys.stderr))):
        raise UsageError(
            "`review` needs an interactive terminal, but its input or output is redirected, or TERM is dumb.",
            "Without one, add --web, or run `differential plan` and then `differential show`.",
        )
    with reporting() as shown:
        events = KeptWarnings(shown, passes_on=not web)  # The full screen hides them, and the address comes first.
        review = arguments.review(repository, config, events)
    live = LiveReview(repository, review, partial(arguments.again().review, repository, config))
    if web:
        _serve(live, config.keys, events.warnings, opens=not no_open)
    elif review.plan.hunks or review.state.comments or review.state.withdrawn:
        _run(live, config.keys, events.warnings)
        hint_at_agent(review.plan, config, arguments.backend)
    else:
        write_plan(repository, review, PlanFormat.text, None)


def _prepare_for_long_run() -> None:
    # `main` turned the collector off for a short run. What exists by now is left out of its rounds, to keep them short.
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_AFTER)
    gc.enable()
    sys.setswitchinterval(SWITCH_SECONDS)


def _run(live: LiveReview, keys: Keys, warnings: list[str]) -> None:
    # Textual draws on a timer, and at its 60 frames a second a key would wait up to 17 ms for the next.
    os.environ.setdefault("TEXTUAL_FPS", "250")
    from differential.tui.app import ReviewApp
    from differential.tui.reviewer import Look, ReviewerSetup

    has_colour = terminal.wants_colour(sys.stdout)
    if has_colour:
        os.environ.pop("NO_COLOR", None)  # Textual takes even an empty one to be set.
    is_light = has_colour and terminal.has_light_background()
    look = Look(terminal.dark_theme(), is_light, has_colour, terminal.is_ascii_only(sys.stdout))
    app = ReviewApp(ReviewerSetup(live, bound(keys), look, Programs(live.session.repository)), " ".join(warnings))
    _prepare_for_long_run()
    try:
        app.run()
    finally:
        failure = app.reviewer.close()
    if failure:
        raise failure
    if app.return_code:
        raise typer.Exit(app.return_code)
    write_lines(app.reviewer.summary())


def _serve(live: LiveReview, keys: Keys, warnings: Sequence[str], *, opens: bool) -> None:
    """Until the page or a signal ends it."""
    from differential.web.server import ReviewServer
    from differential.web.site import Site

    def edit_file(review: Review, place: Place, text: bytes) -> str:
        if not (_has_terminal() or "GIT_EDITOR" in os.environ):  # Most editors would wait for keys for ever.
            raise UsageError("The server has no terminal to run your editor in.", "Start it with GIT_EDITOR set.")
        return Programs(live.session.repository).edit_file(review, place, text)

    def listen(site: Site) -> ReviewServer:
        try:
            return ReviewServer(site)
        except OSError as error:
            hint = "A sandbox may forbid it. Run the command outside it, or without --web."
            raise DifferentialError(f"Cannot listen on 127.0.0.1: {error.strerror}.", hint) from error

    _prepare_for_long_run()
    with closing(live), listen(Site(live, bound(keys), edit_file, warnings)) as server:
        write_text(f"{server.address}\n")
        for warning in warnings:
            warn(warning)
        say("The review is at that address until you end it there, or press Ctrl-C.")
        if opens:  # Some browsers do not return until they are closed.
            threading.Thread(target=open_in_browser, args=[server.address_for_once], daemon=True).start()
        try:
            server.serve_forever()
        finally:
            live.session.check_stale()  # The last words must hold for the files as they are now.
            review = live.session.review
            write_lines(live.session.summary(Index(review.plan, review.state), len(review.state.withdrawn)))


def _has_terminal() -> bool:
    """A background job has none: an editor that took it would stop the server too."""
    with suppress(OSError):
        return os.isatty(0) and (os.name == "nt" or os.tcgetpgrp(0) == os.getpgrp())
    return False
