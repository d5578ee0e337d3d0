"""`differential show`, `explain` and `stack`: the last plan, for a reader or for another tool."""

import os
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from differential.cli import options, terminal
from differential.cli.output import say, warn, write_document, write_text
from differential.cli.session import open_session, refreshed_session, warn_if_stale
from differential.cli.user_programs import page
from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.git.series import Series
from differential.model.kinds import CONTEXT
from differential.model.plan import Hunk, Plan
from differential.review.last import Review
from differential.review.select import Selection, select
from differential.review.session import Session
from differential.text import count, decode, printable
from differential.views.drawer import LIGHT, Drawer
from differential.views.explain import explain_class, explain_each, explain_hunk, explain_notices
from differential.views.index import Index
from differential.views.layout import Showing, is_inside
from differential.views.overview import suggestion
from differential.views.patch import render_whole_patch, stack_parts
from differential.views.show import render_show
from differential.views.show_formats import render_diff, render_hunks_json, render_quickfix


class Format(StrEnum):
    text = "text"
    patch = "patch"
    quickfix = "quickfix"
    json = "json"


View = Annotated[
    Format,
    options.format_option(Format, "text (default), patch, quickfix or json. With --all, git can apply the patch."),
]


def show(
    targets: options.Targets = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also show skipped, generated and already seen lines.")
    ] = False,
    as_list: Annotated[
        bool, typer.Option("--list", help="Also list skipped repeats and formatting changes, without context.")
    ] = False,
    context: Annotated[
        int, options.number_option("-U", "--unified", least=0, help=f"Show N lines of context. Default: {CONTEXT}.")
    ] = CONTEXT,
    ids: Annotated[bool, typer.Option("--ids", help="Name the hunks of each block, for `mark` and `explain`.")] = False,
    format: View = Format.text,
    no_pager: options.NoPager = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Print the last plan's diff, in reading order."""
    session = refreshed_session(directory)
    selections = select(session.files, targets or [])
    warn_if_stale(session.check_stale())
    repository, review = session.repository, session.review
    showing = _showing(review.plan, selections, everything=everything, as_list=as_list, context=context)
    if format == Format.text:
        ids = ids or any(each.kind in ("hunk", "class") for each in selections)
        page(render_show(_drawer(review, ids=ids), showing), repository, wanted=not no_pager)
    elif format == Format.patch:
        _write_patch(session, showing, paged=not no_pager)
    elif format == Format.quickfix:
        _write_quickfix(session, showing)
    else:
        write_document(render_hunks_json(Index(review.plan, review.state), review.texts, showing))


def _showing(plan: Plan, selections: list[Selection], *, everything: bool, as_list: bool, context: int) -> Showing:
    only = {hunk.id for each in selections for hunk in each.hunks} if selections else None
    opened = {hunk.id for each in selections if each.kind in ("hunk", "line") for hunk in each.hunks}
    to_list: list[Hunk] = []
    if as_list:
        to_list += plan.hunks
    elif not everything:
        # A file or class that is asked for by name, and has nothing to read, would show no line at all.
        for each in selections:
            if each.kind != "group" and all(hunk.action != "read" for hunk in each.hunks):
                to_list += each.hunks
    listed = {hunk.id for hunk in to_list if hunk.action == "skip" and not is_inside(hunk)}
    return Showing(only, opened, everything, context, listed)


def _drawer(review: Review, *, ids: bool) -> Drawer:
    theme = LIGHT if terminal.is_said_to_be_light() else terminal.dark_theme()
    return Drawer(Index(review.plan, review.state), review.texts, terminal.pen(), theme, sys.stdout.isatty(), ids)


def explain(
    target: Annotated[
        str,
        typer.Argument(
            metavar="PART",
            autocompletion=options.complete_targets,
            help="A group (g1), a file, PATH:LINE, a hunk (h0) or a class of related hunks (C0).",
        ),
    ],
    no_pager: options.NoPager = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Explain why a line is read or skipped, and what calls and tests the code that it changes."""
    session = refreshed_session(directory)
    drawing = _drawer(session.review, ids=True)
    text = explain_notices(drawing, target)
    if text is None:
        [selection] = select(session.files, [target])
        classes = {hunk.class_id for hunk in selection.hunks}
        is_generated_file = selection.kind == "path" and len(classes) == 1 and selection.hunks[0].why == "generated"
        if selection.kind == "class" or is_generated_file:
            text = explain_class(drawing, drawing.index.classes[classes.pop()])
        elif selection.kind == "group":
            text = explain_each(drawing.index, selection.hunks, drawing.pen, drawing.index.group_of(selection.hunks[0]))
        elif len(selection.hunks) == 1:
            text = explain_hunk(drawing, selection.hunks[0])
        else:
            text = explain_each(drawing.index, selection.hunks, drawing.pen)
    page([text], session.repository, wanted=not no_pager)


def stack(directory: options.Directory = options.HERE) -> None:
    """Write the last plan as a series of commits, for any git viewer. It prints their name, and changes no branch."""
    from differential.git.stack import write_stack  # `show` would wait for it.

    session = open_session(directory)
    review = session.review
    if not review.plan.hunks:
        about = review.plan.source.description
        raise DifferentialError(f"The last plan, {about}, is empty.", ": ".join(suggestion(review.plan)))
    series = series_of(session.repository, review)
    base, commits, name = write_stack(series, list(stack_parts(Index(review.plan))))
    write_text(f"{name}\n")
    say(f"{count(commits, 'commit')}. To read: git log --reverse -p {f'{base[:10]}..' if base else ''}{name}")
    _warn_of_left_out(series)
    warn_if_stale(session.check_stale())


def _write_patch(session: Session, showing: Showing, *, paged: bool) -> None:
    repository, review = session.repository, session.review
    index, series = Index(review.plan, review.state), series_of(repository, review)
    if showing.everything:
        chunks = render_whole_patch(index, series, showing.only, showing.context)
    else:
        chunks = render_diff(index, review.texts, showing, series.files)
    if sys.stdout.isatty():
        page(_printable(chunks), repository, wanted=paged)
    else:
        for chunk in chunks:
            write_document(chunk)
    if showing.everything:
        _warn_of_left_out(series)


def _printable(chunks: Iterable[bytes]) -> Iterator[str]:
    return ("\n".join(map(printable, decode(chunk).split("\n"))) for chunk in chunks)


def _write_quickfix(session: Session, showing: Showing) -> None:
    top, review = session.repository.work_tree, session.review

    def locate(path: str) -> str:
        """From where the user really stands, even with -C, since that is where their editor starts."""
        if top is None:
            return path
        return os.path.relpath(top / path) if Path.cwd().resolve().is_relative_to(top) else str(top / path)

    write_document("".join(render_quickfix(Index(review.plan, review.state), showing, locate)).encode())


def series_of(repository: Repository, review: Review) -> Series:
    return Series(repository, review.plan, review.texts, review.origin.staged, review.origin.blobs)


def _warn_of_left_out(series: Series) -> None:
    for path, reason in series.left_out.items():
        warn(f"{path} is left out ({reason}). To include it, run `git add` on it and plan again.")
