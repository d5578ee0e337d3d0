"""`differential show`."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from differential.cli import options, terminal
from differential.cli.pager import page
from differential.cli.session import last_review, selected, warn_if_stale
from differential.git.repository import Repository
from differential.model.kinds import CONTEXT
from differential.review.last import Review
from differential.views.index import Index
from differential.views.layout import is_inside
from differential.views.show import Showing, render_show
from differential.views.terminal import DARK, DARK_TRUE_COLOUR, LIGHT, Drawer, Theme


class Format(StrEnum):
    text = "text"
    patch = "patch"
    quickfix = "quickfix"
    json = "json"


View = Annotated[
    Format,
    options.format_option(Format, "text (default), patch, quickfix or json. With --all, git can apply the patch."),
]


def command(
    targets: options.Targets = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also show skipped, generated and already seen lines.")
    ] = False,
    as_list: Annotated[
        bool, typer.Option("--list", help="Also list skipped repeats and formatting changes, without context.")
    ] = False,
    context: Annotated[
        int,
        typer.Option(
            "-U",
            "--unified",
            metavar="N",
            parser=options.whole_number("--unified", 0),
            show_default=False,
            help=f"Show N lines of context. Default: {CONTEXT}.",
        ),
    ] = CONTEXT,
    format: View = Format.text,
    no_pager: options.NoPager = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Print the last plan's diff, in reading order."""
    review = last_review(directory)
    selections = selected(review, targets, directory) if targets else []
    only = {hunk.id for each in selections for hunk in each.hunks} if targets else None
    opened = {hunk.id for each in selections if each.kind in ("hunk", "line") for hunk in each.hunks}
    # A file or class that is asked for by name, and has nothing to read, would show no line at all.
    wanted = [each.hunks for each in selections if each.kind != "group" and all(h.action != "read" for h in each.hunks)]
    sweeps = [review.plan.hunks] if as_list else [] if everything else wanted
    listed = {hunk.id for hunks in sweeps for hunk in hunks if hunk.action == "skip" and not is_inside(hunk)}
    showing = Showing(only, opened, everything, context, listed)
    repository = Repository.open(directory)
    warn_if_stale(repository, review)
    if format == Format.text:
        page(render_show(drawer(review), showing), directory, wanted=not no_pager)
        return
    from differential.cli import formats

    if format == Format.patch:
        formats.write_patch(repository, review, showing, paged=not no_pager)
    elif format == Format.quickfix:
        formats.write_quickfix(repository, review, showing)
    else:
        formats.write_json(review, showing)


def drawer(review: Review) -> Drawer:
    return Drawer(Index(review.plan, review.state), review.texts, terminal.pen(), _theme(), wraps=sys.stdout.isatty())


def _theme() -> Theme:
    # COLORFGBG is "foreground;background", where 7 and 15 are white.
    if os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15"):
        return LIGHT
    return DARK_TRUE_COLOUR if os.environ.get("COLORTERM") in ("truecolor", "24bit") else DARK
