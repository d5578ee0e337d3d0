"""The last plan for other tools: `differential stack`, and the formats of `show`."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from differential.cli import options
from differential.cli.output import say, warn, write_document, write_text
from differential.cli.session import open_session, warn_if_stale
from differential.cli.user_programs import page
from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.git.series import Series
from differential.git.stack import write_stack
from differential.review.last import Review
from differential.review.session import Session
from differential.text import count, decode, printable
from differential.views.index import Index
from differential.views.layout import Showing
from differential.views.overview import suggestion
from differential.views.patch import render_whole_patch, stack_parts
from differential.views.show_formats import render_diff, render_hunks_json, render_quickfix


def stack(directory: options.Directory = options.HERE) -> None:
    """Write the last plan as a series of commits, for any git viewer. It prints their name, and changes no branch."""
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
    warn_if_stale(session)


def write_patch(session: Session, showing: Showing, *, paged: bool) -> None:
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


def write_quickfix(session: Session, showing: Showing) -> None:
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


def write_json(review: Review, showing: Showing) -> None:
    write_document(render_hunks_json(Index(review.plan, review.state), review.texts, showing))
