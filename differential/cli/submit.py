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
from differential.review.submit.placement import ReviewEntry
from differential.review.submit.submitter import (
    Submission,
    Submitter,
    open_submitter,
    warnings_about_approval,
    warnings_about_comments,
)
from differential.text import count, decode, printable
from differential.views.overview import where
from differential.views.styled import BOLD, DIM, Pen, Segment, StyledLine

_ASKED = {None: "Comment", "approve": "Approve", "request_changes": "Request changes"}
_DONE = {"approve": "your approval", "request_changes": "your request for changes"}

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
    """Post your comments as one review on GitHub or GitLab. It shows a preview and asks first."""
    if approve and request_changes:
        raise UsageError("--approve cannot be used with --request-changes.", "Leave out one or the other.")
    verdict: Verdict | None = "approve" if approve else "request_changes" if request_changes else None
    repository = Repository.open(directory)
    if not last_plan_path(repository).exists():
        raise UsageError("There is no review to submit yet.", "Start one with `differential review --pr N`.")
    review = last_review(directory)
    with reporting() as events:
        submitter = open_submitter(repository, review, name, events, dry_run=dry_run)
        submission = submitter.prepare(message and decode(os.fsencode(message)), verdict, events)
    for warning in warnings_about_comments(repository, review):
        warn(warning)
    if submission.is_empty:
        if not dry_run:
            submitter.conclude()
        there = message or verdict or any(each.author is None and each.posted for each in review.state.comments)
        why = f"{submitter.name} already has this review" if there else "there is no open comment to post"
        write_text(f"Nothing to submit: {why}.\n")
        return

    pen = terminal.pen()
    write_text(pen.render(_preview(pen, submitter, submission)))
    if approve:
        for warning in warnings_about_approval(review):
            warn(warning)
    if dry_run:
        return
    if not yes:
        _confirm()
    with reporting() as events:
        refused = submitter.post(submission, events)
    if refused:
        ids = ", ".join(comment.id for entry in refused for comment in entry.comments)
        say(f"{submitter.forge.label} refused {ids} as inline comments, so the text is in the review's body.")
    write_text(f"\nPosted {_contents(submission)}: {printable(submitter.url or '')}\n")


def _contents(submission: Submission) -> str:
    parts = []
    if submission.ids:
        parts.append(count(len(submission.ids), "comment"))
    if submission.summary:
        parts.append("the summary")
    if submission.verdict:
        parts.append(_DONE[submission.verdict])
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def _confirm() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("Nothing was posted: there is no terminal to confirm on.", "Add --yes to post without asking.")
    if not typer.confirm("\nPost this review?", err=True):
        raise DifferentialError("Nothing was posted.", "Your comments are kept. Run `differential submit` when ready.")


def _preview(pen: Pen, submitter: Submitter, submission: Submission) -> Iterator[StyledLine]:
    """The Markdown as it will be posted, but for its hidden first lines."""
    state = submitter.state
    about = [_ASKED[submission.verdict], submitter.name]
    if state.title:
        about.append(f'"{state.title}"')
    if state.closed:
        about.append("(no longer open)")
    yield from pen.paragraph(" ".join(filter(None, about)), BOLD)
    facts = [submitter.url, state.head and f"at {state.head[:10]}", state.login and f"as {state.login}"]
    yield [pen.say(" · ".join(filter(None, facts)), DIM)]
    for entry in submission.entries:
        if entry.draft:
            yield from _section(pen, _heading(entry), entry.draft.body)
    if body := submitter.body(submission):
        held = [comment.id for entry in submission.entries if not entry.draft for comment in entry.comments]
        heading = f"The review's body, with {', '.join(held)}" if held else "The review's body"
        yield from _section(pen, heading, body)


def _heading(entry: ReviewEntry) -> str:
    first = entry.comments[0]
    place = where(first)
    if first.line and first.side == "base":
        place += " (old)"
    if entry.draft and entry.draft.thread:
        place += f", in reply to {entry.draft.thread.notes[0].author}"
    return f"{', '.join(comment.id for comment in entry.comments)}  {place}"


def _section(pen: Pen, heading: str, text: str) -> Iterator[StyledLine]:
    yield []
    yield [pen.say(heading, BOLD)]
    yield from ([Segment(f"    {printable(line)}".rstrip())] for line in text.replace("\r\n", "\n").split("\n"))
