"""`differential show --format`: the last plan's diff, for other tools."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from differential.cli.output import warn, write_document
from differential.cli.pager import page
from differential.git.repository import Repository
from differential.git.series import Series
from differential.review.last import Review
from differential.text import decode, printable
from differential.views.index import Index
from differential.views.patch import render_whole_patch
from differential.views.show import Showing
from differential.views.show_formats import render_diff, render_hunks_json, render_quickfix


def series_of(repository: Repository, review: Review) -> Series:
    return Series(repository, review.plan, review.texts, review.origin.staged, review.origin.blobs)


def warn_of_left_out(series: Series) -> None:
    for path, reason in series.left_out.items():
        warn(f"{path} is left out ({reason}). To include it, run `git add` on it and plan again.")


def write_patch(repository: Repository, review: Review, showing: Showing, *, paged: bool) -> None:
    index, series = Index(review.plan, review.state), series_of(repository, review)
    if showing.everything:
        chunks = render_whole_patch(index, series, showing.only, showing.context)
    else:
        chunks = render_diff(index, review.texts, showing, series.files)
    if sys.stdout.isatty():
        page(_printable(chunks), repository.directory, wanted=paged)
    else:
        for chunk in chunks:
            write_document(chunk)
    if showing.everything:
        warn_of_left_out(series)


def _printable(chunks: Iterable[bytes]) -> Iterator[str]:
    return ("\n".join(map(printable, decode(chunk).split("\n"))) for chunk in chunks)


def write_quickfix(repository: Repository, review: Review, showing: Showing) -> None:
    top = repository.work_tree

    def locate(path: str) -> str:
        """From where the user really stands, even with -C, since that is where their editor starts."""
        if top is None:
            return path
        return os.path.relpath(top / path) if Path.cwd().resolve().is_relative_to(top) else str(top / path)

    write_document("".join(render_quickfix(Index(review.plan, review.state), showing, locate)).encode())


def write_json(review: Review, showing: Showing) -> None:
    write_document(render_hunks_json(Index(review.plan, review.state), review.texts, showing))
