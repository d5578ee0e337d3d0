"""What `submit` is to post, and the preview that says so.

Each comment goes in a thread, on lines, on a file, or in the body.
The reviewer's own words stay live, as if typed in the browser. Code and paths are the author's, so they stand in code
spans and fences. They never start a line either, where GitLab would look for a quick action.
"""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from differential.forges.hosts import Forge
from differential.forges.request_api import DraftNote, Patch, PatchLine, RequestState, Verdict, patch_lines
from differential.git.line_diff import unified_diff
from differential.masking import Secrets
from differential.model.review import Comment
from differential.review.last import Review
from differential.review.session import Session
from differential.text import count, decode, listed, printable, shorten, split_lines
from differential.views.markdown import code, fenced
from differential.views.overview import some, where

MOST_QUOTED_LINES = 12  # Enough to find the place again. All that has no place shares one body's limit.
LONGEST_QUOTED_LINE = 200
MOST_SITES = 100  # Past this, a count says as much as a list.

RULE = "\n\n---\n\n"

_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_ASKED = {None: "Comment", "approve": "Approve", "request_changes": "Request changes"}
_DONE = {"approve": "your approval", "request_changes": "your request for changes"}


class ReviewEntry(NamedTuple):
    """What is to be said in one thread. It goes as one note, since GitLab takes only one draft for each thread."""

    comments: tuple[Comment, ...]  # Masked.
    draft: DraftNote | None  # None for the body.

    @property
    def keys(self) -> list[str]:
        return [comment.key for comment in self.comments]


def unposted(comments: Sequence[Comment]) -> list[tuple[Comment, ...]]:
    """The reviewer's own, by thread.

    Resolving a comment before it is posted withdraws it, but a reply to a posted one is always meant. A thread that an
    agent began stays here, since the forge would have only the answers.
    """
    threads: dict[str, list[Comment]] = {}
    for comment in comments:
        threads.setdefault(comment.reply_to or comment.id, []).append(comment)
    entries = []
    for thread in threads.values():
        first, own = thread[0], tuple(each for each in thread if each.author is None and not each.posted)
        if own and (first.posted or (first.author is None and first.state != "resolved")):
            entries.append(own)
    return entries


class Places:
    def __init__(self, review: Review, forge: Forge, patches: Iterable[Patch], secrets: Secrets) -> None:
        """`patches` is read only as far as the comments need."""
        self._review, self._forge, self._secrets = review, forge, secrets
        self._old_paths = {file.path: file.old_path or file.path for file in review.plan.files}
        self._unread = iter(patches)
        self._read: list[Patch] = []

    def entry(self, written: tuple[Comment, ...], state: RequestState) -> ReviewEntry:
        first, comments = written[0], tuple(_masked(comment, self._secrets) for comment in written)
        if first.reply_to:
            thread = next((thread for thread in state.threads if thread.id == first.forge_id), None)
            return ReviewEntry(comments, thread and DraftNote(_in_place(comments, None), thread))
        if not first.path or first.state == "outdated" or not (patch := self._patch(first.path, first.side)):
            return ReviewEntry(comments, None)
        if first.line is None:
            return ReviewEntry(comments, DraftNote(_in_place(comments, None), patch=patch))
        numbers = range(first.line, (first.end_line or first.line) + 1)
        if not (ends := self._ends(patch, first.path, first.side, numbers)):
            return ReviewEntry(comments, None)
        # Applying a suggestion that is masked would put the mask in the code.
        is_whole = [each.suggestion for each in comments] == [each.suggestion for each in written]
        tag = self._forge.suggestion_tag(len(numbers)) if is_whole else None
        return ReviewEntry(comments, DraftNote(_in_place(comments, tag), None, patch, ends))

    def _patch(self, path: str, side: str) -> Patch | None:
        """By the name on that side, as the forge may pair renamed files otherwise than the plan does."""

        def fits(patch: Patch) -> bool:
            return patch.path == path if side == "head" else patch.old_path == self._old_paths.get(path, path)

        if found := next(filter(fits, self._read), None):
            return found
        for patch in self._unread:
            self._read.append(patch)
            if fits(patch):
                return patch
        return None

    def _ends(self, patch: Patch, path: str, side: str, numbers: range) -> tuple[PatchLine, PatchLine] | None:
        """None unless one hunk shows all of the lines."""
        old, new = self._review.texts[path] if path in self._old_paths else (b"", b"")
        # A diff that the forge finds too long to send is likely to be ours. If it is not, the forge will say no.
        shown = patch_lines(patch.text or decode(unified_diff(old, new)))
        if side == "head":
            lines = [line for line in shown if line.sign != "-" and line.new in numbers]
        else:
            # The plan's base need not be the request's, as in a plan of its last commit.
            planned = {number: decode(text).strip() for number, text in enumerate(split_lines(old), 1)}
            lines = [line for line in shown if line.sign != "+" and line.old in numbers]
            lines = [line for line in lines if line.text.strip() == planned.get(line.old)]
        return (lines[0], lines[-1]) if len(lines) == len(numbers) and lines[0].hunk == lines[-1].hunk else None


def _masked(comment: Comment, secrets: Secrets) -> Comment:
    """Every field, though what the reviewer wrote loses less, and the key stays."""
    quote = secrets.masked_file(comment.path or "", "\n".join(comment.quote).encode(errors="replace"))
    masked = secrets.masked(replace(comment, quote=tuple(decode(quote).split("\n")) if quote else ()))
    suggestion = comment.suggestion and secrets.masked_prose(comment.suggestion)
    return replace(masked, body=secrets.masked_prose(comment.body), suggestion=suggestion, key=comment.key)


def _in_place(comments: Sequence[Comment], suggestion_tag: str | None) -> str:
    """A comment and the replies that go with it, for a thread. With no tag, a suggestion cannot be applied."""
    first = comments[0]
    # Applying a suggestion that was made for other text would undo the author's work.
    is_stale = first.changed and not first.reply_to
    then = ["The lines were these when this was written:", _quoted(first.quote)] if is_stale and first.quote else []
    words = [part for comment in comments for part in _words(comment, None if is_stale else suggestion_tag)]
    return "\n\n".join(words + then)


def in_body(comments: Sequence[Comment], link: str | None) -> str:
    """The same for the review's body, where it must say what it is about."""
    first, heading = comments[0], []
    if first.path:
        place = f"[{code(where(first))}]({link})" if link else code(where(first))
        if first.state == "outdated":
            place += ", on code that is gone"
        elif first.line:
            if first.side == "base":
                place += " in the old version"
            if first.changed:
                place += ", which has changed since"
        heading = [f"{'In reply, on' if first.reply_to else 'On'} {place}:"]
    quote = [_quoted(first.quote)] if first.quote else []
    return "\n\n".join([*heading, *quote, *(part for comment in comments for part in _words(comment, None))])


def closed(text: str) -> str:
    """A fence that is left open would be closed by the next one, and bring the code inside that to life."""
    fence = ""
    for found in filter(None, map(_FENCE.fullmatch, re.split(r"\r\n?|\n", text))):
        if not fence:
            fence = found[1]
        elif found[1].startswith(fence) and not found[2].strip():
            fence = ""
    return f"{text}\n{fence}" if fence else text


def _words(comment: Comment, suggestion_tag: str | None) -> Iterator[str]:
    if comment.body.strip():
        yield closed(comment.body.strip("\r\n"))
    if comment.suggestion is not None:
        lines = comment.suggestion.split("\n") if comment.suggestion else []
        if suggestion_tag:
            yield "\n".join(fenced(lines, suggestion_tag))
        else:
            yield f"Suggested instead:\n\n{_set_off(lines)}" if lines else "Suggested: remove these lines."
    if sites := comment.also_at:
        places = [code(f"{at.path}:{at.line}" if at.line else at.path) for at in sites[:MOST_SITES]]
        rest = f", and {len(sites) - MOST_SITES:,} more" if len(sites) > MOST_SITES else ""
        yield f"This also holds for {count(len(sites), 'other site')}: {', '.join(places)}{rest}."


def _quoted(lines: Sequence[str]) -> str:
    shown = [shorten(line, LONGEST_QUOTED_LINE) for line in lines[:MOST_QUOTED_LINES]]
    if len(lines) > MOST_QUOTED_LINES:
        shown.append("…")
    return _set_off(shown)


def _set_off(lines: Sequence[str]) -> str:
    return "\n".join(f"> {line}" for line in fenced([printable(line.removesuffix("\r")) for line in lines], ""))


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
    deeds = [f"posted {listed(parts)}"] if parts else []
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
