"""`differential review`."""

import gc
import os
import sys
from collections.abc import Mapping
from functools import partial
from typing import Annotated

import typer

from differential.cli import options, terminal
from differential.cli.output import reporting, write_lines
from differential.cli.plan import hint_at_agent, write_plan
from differential.cli.plan_options import ChangeOptions, GroupingOptions, with_shared_options
from differential.config import load_config
from differential.errors import UsageError
from differential.events import KeptWarnings
from differential.git.repository import Repository
from differential.review.live import LiveReview
from differential.review.outgoing import PlanFormat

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
        from differential.cli.serve import serve

        _prepare_for_long_run()
        serve(live, config.keys, events.warnings, opens=not no_open)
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


def _run(live: LiveReview, keys: Mapping[str, tuple[str, ...]], warnings: list[str]) -> None:
    # Textual draws on a timer, and at its 60 frames a second a key would wait up to 17 ms for the next.
    os.environ.setdefault("TEXTUAL_FPS", "250")
    from differential.cli.user_programs import Programs
    from differential.config.keys import bound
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
