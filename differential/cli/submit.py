"""`differential submit`."""

import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from differential.cli import options, terminal
from differential.cli.output import reporting, say, warn, write_text
from differential.cli.session import last_review
from differential.errors import DifferentialError, UsageError
from differential.forges.request_api import Verdict
from differential.git.repository import Repository
from differential.review.folders import last_plan_path
from differential.review.submit.submission import Preview
from differential.review.submit.submitter import open_submitter
from differential.text import decode, printable
from differential.views.styled import BOLD, DIM, Pen, Segment, StyledLine

Message = Annotated[str | None, typer.Option("-m", "--message", metavar="TEXT", help="The review's summary.")]
Request = Annotated[
    str | None,
    typer.Option("--pr", metavar="N", help="The pull request's number or URL. Default: the one you planned."),
]


def submit(
    approve: Annotated[bool, typer.Option("--approve", help="Approve the pull request.")] = False,
    request_changes: Annotated[bool, typer.Option("--request-changes", help="Ask for changes.")] = False,
    message: Message = None,
    name: Request = None,
    yes: Annotated[bool, typer.Option("-y", "--yes", help="Post without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the review, and post nothing.")] = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Post your comments as one review on GitHub or GitLab, and resolve threads there. It asks first."""
    if approve and request_changes:
        raise UsageError("--approve cannot be used with --request-changes.", "Leave out one or the other.")
    verdict: Verdict | None = "approve" if approve else "request_changes" if request_changes else None
    repository = Repository.open(directory)
    if not last_plan_path(repository).exists():
        raise UsageError("There is no review to submit yet.", "Start one with `differential review --pr N`.")
    review = last_review(directory)
    with reporting() as events:
        submitter = open_submitter(repository, review, name, events, dry_run=dry_run)
        preview = submitter.preview(message and decode(os.fsencode(message)), verdict, events)
    pen = terminal.pen()
    write_text(f"{printable(preview.nothing)}\n" if preview.nothing else pen.render(_drawn(pen, preview)))
    for warning in preview.warnings:
        warn(warning)
    if dry_run:
        return
    if not (yes or preview.nothing):
        _confirm()
    with reporting() as events:
        posted = submitter.post(preview, events)
    for warning in posted.warnings:
        say(warning)
    if not preview.nothing:
        write_text(f"\n{posted.message}: {printable(posted.url or '')}\n")


def _confirm() -> None:
    if not sys.stdin.isatty():
        raise UsageError("Nothing was posted: there is no terminal to confirm on.", "Add --yes to post without asking.")
    if not typer.confirm("\nPost this review?", err=True):
        raise DifferentialError("Nothing was posted.", "Your comments are kept. Run `differential submit` when ready.")


def _drawn(pen: Pen, preview: Preview) -> Iterator[StyledLine]:
    yield from pen.paragraph(preview.title, BOLD)
    yield [pen.say(" · ".join(preview.facts), DIM)]
    for heading, text in preview.sections:
        yield []
        yield [pen.say(heading, BOLD)]
        yield from ([Segment(f"    {printable(line)}".rstrip())] for line in text.replace("\r\n", "\n").split("\n"))
