"""What `submit` is about to do, and what it did, as plain text for any front end."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.forges.request_api import RequestState, Verdict
from differential.model.review import Comment
from differential.review.session import Session
from differential.review.submit.placement import ReviewEntry, unposted
from differential.text import count
from differential.views.overview import some, where

_ASKED = {None: "Comment", "approve": "Approve", "request_changes": "Request changes"}
_DONE = {"approve": "your approval", "request_changes": "your request for changes"}


class Submission(NamedTuple):
    """What is not on the forge yet."""

    entries: tuple[ReviewEntry, ...]
    summary: str
    verdict: Verdict | None
    threads: tuple[Comment, ...]  # The first comment of each that the reviewer has resolved or reopened.

    @property
    def ids(self) -> list[str]:
        return [comment.id for entry in self.entries for comment in entry.comments]

    @property
    def has_review(self) -> bool:
        return bool(self.entries or self.summary or self.verdict)

    def threads_to(self, *, resolve: bool) -> list[Comment]:
        return [each for each in self.threads if (each.state == "resolved") == resolve]


class Section(NamedTuple):
    heading: str
    text: str  # The Markdown as it will be posted, but for its hidden first line.


class Preview(NamedTuple):
    submission: Submission
    title: str
    facts: list[str]
    sections: list[Section]
    warnings: list[str]
    nothing: str  # Why there is nothing to submit. Empty if there is something.


class Posted(NamedTuple):
    message: str
    url: str | None
    warnings: list[str]


def title_of(submission: Submission, name: str, state: RequestState) -> str:
    words = [_ASKED[submission.verdict] if submission.has_review else "Update the threads of", name]
    if state.title:
        words.append(f'"{state.title}"')
    if state.closed:
        words.append("(no longer open)")
    return " ".join(words)


def sections_of(submission: Submission, body: str) -> Iterator[Section]:
    for entry in submission.entries:
        if entry.draft:
            yield Section(_heading(entry), entry.draft.body)
    if body:
        held = [comment.id for entry in submission.entries if not entry.draft for comment in entry.comments]
        yield Section(f"The review's body, with {', '.join(held)}" if held else "The review's body", body)
    for verb, resolve in (("Resolve", True), ("Reopen", False)):
        if threads := submission.threads_to(resolve=resolve):
            lines = (f"{each.id}  {where(each)}" for each in threads)
            yield Section(f"{verb} {count(len(threads), 'thread')}", "\n".join(lines))


def _heading(entry: ReviewEntry) -> str:
    first = entry.comments[0]
    place = where(first)
    if first.line and first.side == "base":
        place += " (old)"
    if entry.draft and entry.draft.thread:
        place += f", in reply to {entry.draft.thread.notes[0].author}"
    return f"{', '.join(comment.id for comment in entry.comments)}  {place}"


def what_was_done(submission: Submission) -> str:
    """Such as "Posted 2 comments and your approval, and resolved 1 thread"."""
    parts = [count(len(submission.ids), "comment")] if submission.ids else []
    if submission.summary:
        parts.append("the summary")
    if submission.verdict:
        parts.append(_DONE[submission.verdict])
    deeds = []
    if parts:
        *first, last = parts
        deeds.append(f"posted {', '.join(first)} and {last}" if first else f"posted {last}")
    for verb, resolve in (("resolved", True), ("reopened", False)):
        if threads := submission.threads_to(resolve=resolve):
            deeds.append(f"{verb} {count(len(threads), 'thread')}")
    return ", and ".join(deeds).capitalize()


def what_stays_here(session: Session, comments: Sequence[Comment]) -> Iterator[str]:
    """What the reviewer may take to be part of the review, and is not."""
    going = {each.id for thread in unposted(comments) for each in thread}
    if held := [each.id for each in session.unposted() if each.id not in going]:
        yield f"Not posted, as another author began the thread here: {some(held)}."
    for each in comments:
        if each.resolved_by and not each.reply_to and (each.posted or each.author is None):
            outcome = "it stays open on the pull request" if each.posted else "it is not posted"
            yield f"{each.id} was resolved by {each.resolved_by}, not by you, so {outcome}."
    if not any(each.author is None for each in comments):
        for other, number in session.other_reviews().items():
            yield (
                f"This review has none of your comments, but another has {number}."
                f" To post those: differential comment --take-from {shlex.quote(other)}"
            )
