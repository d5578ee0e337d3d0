"""Post a review's open comments as one review on the forge. adrs/0012 says why a retry cannot post twice."""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence, Set
from contextlib import closing, contextmanager, suppress
from urllib.parse import quote

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.forges.client import RefusedError, UnansweredError
from differential.forges.hosts import FORGES, RequestName, short_name
from differential.forges.login import connect
from differential.forges.request import named_request, request_with_head
from differential.forges.request_api import (
    ForgeNote,
    Patch,
    RequestApi,
    RequestState,
    Thread,
    Verdict,
    head_moved,
    marked,
)
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.model.plan import PullRequest
from differential.model.review import Comment
from differential.review.folders import marks_path
from differential.review.last import Review
from differential.review.outgoing import secrets_of
from differential.review.session import Session
from differential.review.submit.submission import (
    RULE,
    Places,
    Posted,
    Preview,
    ReviewEntry,
    Submission,
    closed,
    in_body,
    sections_of,
    title_of,
    unposted,
    what_stays_here,
    what_was_done,
)
from differential.review.submit.threads import copy_threads, key_of, record_arrivals, record_posted
from differential.text import count
from differential.views.overview import some

MARKER_ROOM = 2000  # Of a comment's limit, for the hidden line: the keys of over a hundred comments.
POLL_SECONDS = 2  # Between looks at a forge that may still be at work.

_VERDICT_WORDS = {"approve": "Approved.", "request_changes": "Changes requested."}


class Submitter:
    """With no `api` to ask, it can only tell what it would post if the request were as planned."""

    def __init__(
        self, repository: Repository, review: Review, head: str, request: PullRequest | None, api: RequestApi | None
    ) -> None:
        self._session, self._review, self._api = Session(repository, review), review, api
        self.forge = FORGES[request.forge if request else "github"]
        self.name = short_name(request) if request else review.plan.source.description
        self.url = request.url if request else None
        self._secrets = secrets_of(repository, review)
        self._in_flight = _InFlight(repository, self.url, self.forge.longest_request)
        self._head = head
        known = [
            Thread(each.forge_id, (ForgeNote(each.id, each.author or "you", "", own=False),), _on_forge(each))
            for each in review.state.comments
            if each.forge_id and not each.reply_to
        ]
        self.state = RequestState(head, (request and request.title) or "", threads=known)
        own = (Patch(file.old_path or file.path, file.path, "") for file in review.plan.files)
        self._places = Places(review, self.forge, api.patches() if api else own, self._secrets)

    def preview(self, summary: str | None, verdict: Verdict | None, events: Events) -> Preview:
        """Changes nothing on the forge. With no `summary`, that of an attempt which failed is used."""
        settled = {each.key for each in self._session.comments() if each.has_unposted_state}
        submission = self._prepare(summary, verdict, events)
        state, comments = self.state, self._session.refresh(events).state.comments
        warnings = [*what_stays_here(self._session, comments), *self._thread_warnings(comments, settled)]
        if submission.verdict == "approve":
            warnings += self._session.approval_warnings()
        nothing = ""
        if not (submission.has_review or submission.threads):
            is_there = summary or verdict or any(each.author is None and each.posted for each in comments)
            why = f"{self.name} already has this review" if is_there else "there is no open comment to post"
            nothing = f"Nothing to submit: {why}."
        facts = filter(None, [self.url, state.head and f"at {state.head[:10]}", state.login and f"as {state.login}"])
        sections = list(sections_of(submission, self._body(submission)))
        return Preview(submission, title_of(submission, self.name, state), list(facts), sections, warnings, nothing)

    def _thread_warnings(self, comments: Sequence[Comment], settled: Set[str]) -> Iterator[str]:
        """`settled` are the keys of those that were to be resolved or reopened, before the forge was read."""
        barred = {thread.id for thread in self.state.threads if not thread.may_be_resolved}
        for each in comments:
            if each.has_unposted_state and each.forge_id in barred:
                verb = "resolve" if each.state == "resolved" else "reopen"
                yield f"{self.forge.label} does not let you {verb} {each.id}, so it stays as it is there."
            elif each.key in settled and not each.has_unposted_state and self._has_news(each, comments):
                yield f"{each.id} has a reply that you have not read, so it stays as it is."

    def _has_news(self, first: Comment, comments: Sequence[Comment]) -> bool:
        known = {each.key for each in self._review.state.comments}
        return any(each.reply_to == first.id and each.key not in known for each in comments)

    def _prepare(self, summary: str | None, verdict: Verdict | None, events: Events) -> Submission:
        if self._api:
            self._read(self._api, events)
            self._await_unanswered(self._api, events)
            self._check(self._api, verdict)
        if summary is None:
            record = self._session.load_submission() or {}
            kept: str = record.get("summary", "")
            summary = "" if key_of(record.get("head", ""), kept) in self.state.arrived() else kept
        submission = self._left(summary.strip(), verdict)
        texts = [(entry.comments[0].id, entry.draft.body) for entry in submission.entries if entry.draft]
        for name, text in [*texts, ("The review's body", self._body(submission))]:
            if len(text) > (limit := self.forge.longest_comment - MARKER_ROOM):
                raise UsageError(
                    f"{name} has {count(len(text), 'character')}, and {self.forge.label} allows {limit:,}.",
                    "Shorten it. To keep a comment for a later review, resolve it and reopen it then.",
                )
        return submission

    def _body(self, submission: Submission, refused: Sequence[ReviewEntry] = ()) -> str:
        """The summary, and the comments that have no other place."""
        entries = [entry for entry in submission.entries if entry.draft is None or entry in refused]
        summary = closed(self._secrets.masked_prose(submission.summary))
        parts = [summary, *(in_body(entry.comments, self._link(entry)) for entry in entries)]
        if (text := RULE.join(filter(None, parts))) or not submission.has_review or not self.forge.needs_body:
            return text
        return _VERDICT_WORDS.get(submission.verdict or "", f"{count(len(submission.ids), 'comment')}.")

    def post(self, preview: Preview, events: Events) -> Posted:
        """Exactly what was previewed, or nothing."""
        api, submission, warnings = self._api, preview.submission, []
        if preview.nothing:
            self._conclude()
            return Posted(preview.nothing, None, [])
        assert api
        with _one_at_a_time(self._session.repository):
            if submission.has_review:
                # On GitLab a draft overwrites a request for changes, so only the first attempt can see one.
                earlier = self._session.load_submission() or {}
                wanted_changes = earlier.get("wanted_changes") or api.has_verdict("request_changes")
                record = {"summary": submission.summary, "head": self._head, "wanted_changes": wanted_changes}
                self._session.save_submission(record)
            # The preview may have stood on the screen for long.
            now = self._prepare(submission.summary, submission.verdict, events)
            if _as_previewed(now) != _as_previewed(submission):
                raise DifferentialError("The review has changed since the preview.", "Run `submit` again to see how.")
            if now.has_review and (refused := self._post_review(api, now, events)):
                ids = ", ".join(comment.id for entry in refused for comment in entry.comments)
                warnings.append(
                    f"{self.forge.label} refused {ids} as inline comments, so the text is in the review's body."
                )
            self._conclude()
            self._set_threads(api, now, events)
        return Posted(what_was_done(now), self.url, warnings)

    def _post_review(self, api: RequestApi, submission: Submission, events: Events) -> list[ReviewEntry]:
        """Returns the entries that the forge would not place after all, which are in the body instead."""
        try:
            refused = self._send(api, submission, events)
        except DifferentialError as error:
            self._recover(api, submission, error, events)
            refused = []
        record_posted(self._session, dict.fromkeys(submission.ids))
        return refused

    def _set_threads(self, api: RequestApi, submission: Submission, events: Events) -> None:
        """After the review, since the forge acts on each at once. To do it twice does no harm."""
        left, failure = {each.forge_id: each for each in submission.threads}, None
        for thread in (thread for thread in self.state.threads if thread.id in left):
            events.progress(f"Updating the threads of {self.name}")
            try:
                api.set_resolved(thread, left[thread.id].state == "resolved")
                del left[thread.id]
            except DifferentialError as error:
                failure = error
                if not isinstance(error, RefusedError):  # The next would fare no better.
                    break
        with suppress(DifferentialError):  # The next read learns the threads just as well.
            self._read(api, events)
            left = {each.forge_id: each for each in self._threads_to_set() if each.forge_id in left}
        if failure and left:
            posted = "The review is posted, but" if submission.has_review else "Nothing is lost, but"
            raise DifferentialError(
                f"{posted} {self.forge.label} still has {some([each.id for each in left.values()])} as before."
                f" {failure.message}",
                f"{failure.hint} `submit` will try those threads again, unless you change them back here.",
            ) from failure

    def _threads_to_set(self) -> tuple[Comment, ...]:
        resolved = {thread.id: thread.resolved for thread in self.state.threads if thread.may_be_resolved}
        return tuple(
            each
            for each in self._session.comments()
            if each.has_unposted_state and resolved.get(each.forge_id or "") == _on_forge(each)
        )

    def _conclude(self) -> None:
        """Ends a review of which everything has arrived, whether now or in an earlier attempt."""
        record = self._session.load_submission() or {}
        if self._api and "wanted_changes" in record:
            try:
                self._api.conclude(record["wanted_changes"])
            except DifferentialError as error:
                hint = f"The review is posted, but {self.forge.label} may show it as unfinished. Run `submit` again."
                raise DifferentialError(error.message, hint) from error
            self._session.save_submission(None)

    def _await_unanswered(self, api: RequestApi, events: Events) -> None:
        while self._in_flight.may_arrive(self.state):
            events.progress(f"Waiting for {self.forge.label} to finish the last attempt")
            time.sleep(POLL_SECONDS)
            self._read(api, events)

    def _read(self, api: RequestApi, events: Events) -> None:
        events.progress(f"Reading {self.name}")
        self.state = api.read()
        record_arrivals(self._session, self.state, events)
        if self.state.head == self._head:
            copy_threads(self._session, self.state.threads)

    def _check(self, api: RequestApi, verdict: Verdict | None) -> None:
        if self.state.head != self._head:
            raise head_moved(self._head, self.state.head)
        if verdict and not self.state.takes_verdict:
            raise UsageError(
                f"{self.forge.label} does not let you approve, or request changes to, your own pull request.",
                "Leave out --approve or --request-changes to post the comments.",
            )
        if api.has_other_drafts():
            raise DifferentialError(
                f"You have a pending review of {self.name} on {self.forge.label}.",
                f"Submit or discard it there first: {self.url}",
            )

    def _left(self, summary: str, verdict: Verdict | None) -> Submission:
        threads = unposted(self._session.comments())
        return Submission(
            tuple(self._places.entry(comments, self.state) for comments in threads),
            "" if key_of(self._head, summary) in self.state.arrived() else summary,
            None if verdict and self._api and self._api.has_verdict(verdict) else verdict,
            self._threads_to_set(),
        )

    def _send(self, api: RequestApi, submission: Submission, events: Events) -> list[ReviewEntry]:
        events.progress(f"Posting the review on {self.name}")
        placed = [
            (entry, entry.draft._replace(body=marked(entry.keys, entry.draft.body)))
            for entry in submission.entries
            if entry.draft
        ]
        api.discard_drafts()
        with self._in_flight.sending([key for entry, _ in placed for key in entry.keys]):
            returned = api.post_drafts([draft for _, draft in placed])
        refused = [entry for entry, draft in placed if draft in returned]
        held = [key for entry in submission.entries if not entry.draft or entry in refused for key in entry.keys]
        held += [key_of(self._head, submission.summary)] if submission.summary else []
        body = self._body(submission, refused)
        with self._in_flight.sending([*held, *(key for entry, _ in placed for key in entry.keys)]):
            api.finish(body and marked(held, body), submission.verdict)
        return refused

    def _recover(self, api: RequestApi, submission: Submission, error: DifferentialError, events: Events) -> None:
        """Returns if all has arrived, and only an answer was lost. Otherwise it says how far things got."""
        outcome = "Your comments are kept, and `submit` will post only what has not arrived."
        with suppress(DifferentialError):
            self._read(api, events)
            left = self._left(submission.summary, submission.verdict)
            if not left.has_review:
                return
            if not self._in_flight.may_arrive(self.state):
                api.discard_drafts()
            if posted := [id for id in submission.ids if id not in left.ids]:
                outcome = f"{count(len(posted), 'comment')} arrived, and `submit` will post only the rest."
        if self.state.head != self._head:  # The cause, whatever the forge's words for it were.
            error = head_moved(self._head, self.state.head)
        raise DifferentialError(error.message, f"{error.hint} {outcome}") from error

    def _link(self, entry: ReviewEntry) -> str | None:
        comment = entry.comments[0]
        if not (self.url and comment.path and comment.line and comment.side == "head"):
            return None
        files = quote(self.forge.files_url(self.url, self._head), safe=":/%")
        return f"{files}/{quote(comment.path, errors='replace')}#L{comment.line}"


class _InFlight:
    """Until the forge answers, a file says what may still arrive. It serves every review, as comments can move."""

    def __init__(self, repository: Repository, url: str | None, seconds: float) -> None:
        """After `seconds`, the forge has given up on a request."""
        self._path = marks_path(repository).with_name("unanswered.json")
        self._url, self._seconds = url, seconds

    @contextmanager
    def sending(self, keys: Sequence[str]) -> Iterator[None]:
        self._note(keys)
        try:
            yield
        except (UnansweredError, KeyboardInterrupt):
            self._note(keys)
            raise
        except DifferentialError:
            self._path.unlink(missing_ok=True)
            raise
        self._path.unlink(missing_ok=True)

    def may_arrive(self, state: RequestState) -> bool:
        """Whether the forge may still be at work on a request whose answer was lost."""
        try:
            noted = json.loads(self._path.read_bytes())
            is_recent = 0 < noted["until"] - time.time() <= self._seconds
            return is_recent and noted["url"] == self._url and not state.arrived().keys() >= set(noted["keys"])
        except (OSError, ValueError, LookupError, TypeError):
            return False

    def _note(self, keys: Sequence[str]) -> None:
        with suppress(OSError):
            self._path.write_text(json.dumps({"url": self._url, "keys": keys, "until": time.time() + self._seconds}))


def planned_head(repository: Repository, review: Review) -> str:
    """A plan of the work tree will do if it holds nothing but the commits, as after `gh pr checkout`."""
    source = review.plan.source
    if source.head:
        return source.head
    if review.commit and review.commit != source.base:
        committed = read_change(repository, Comparison(source.base, review.commit, source.target, ""), source.paths)
        planned = {file.path: review.texts[file.path][1] for file in review.plan.files}
        if planned == {file.path: file.new.data for file in committed.files.values()}:
            return review.commit
    raise UsageError(
        "The last plan includes work that is not committed, so it matches no pull request.",
        "Commit and push it, or plan only commits, as in `differential plan main...HEAD`. Comments are kept.",
    )


def request_of(repository: Repository, review: Review, head: str, name: str | None) -> PullRequest:
    """`name` is a number or a URL. Without it: the plan's own request, or else the one that has that head."""
    planned = review.plan.source.pull_request
    if name is None:
        return planned or request_with_head(repository, head)
    named = named_request(repository, RequestName.parse(name))
    if planned and planned.number != named.number:
        raise UsageError(
            f"The last plan is of {short_name(planned)}, not of {short_name(named)}.",
            f"Leave out --pr, or run `differential plan --pr {named.number}` first.",
        )
    return named


def _as_previewed(submission: Submission) -> object:
    """Without the threads, to which others may add at any time."""
    entries = [
        entry.draft._replace(thread=None) if entry.draft else in_body(entry.comments, None)
        for entry in submission.entries
    ]
    threads = [(each.key, each.state) for each in submission.threads]
    return entries, submission.ids, submission.summary, submission.verdict, threads


def _on_forge(first: Comment) -> bool:
    """Whether its thread was resolved there, when it was last read."""
    return (first.state == "resolved") != first.has_unposted_state


@contextmanager
def _one_at_a_time(repository: Repository) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with its process."""
    path = marks_path(repository).with_name("submit.lock")
    try:
        path.parent.mkdir(exist_ok=True)
        lock = sqlite3.connect(path, timeout=0, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise DifferentialError(f"Cannot use {path}: {error}.", "Check that the folder is writable.") from error
    with closing(lock):
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            hint = "Wait for the other `submit` in this repository to end."
            raise DifferentialError(f"Cannot lock {path}: {error}.", hint) from error
        yield


def open_submitter(
    repository: Repository, review: Review, name: str | None, events: Events, *, dry_run: bool
) -> Submitter:
    """A dry run does without whatever cannot be had: a commit, a remote, a pull request or a login."""
    head, request = "", None
    try:
        head = planned_head(repository, review)
        request = request_of(repository, review, head, name)
        api = connect(request)
    except DifferentialError as error:
        if not dry_run or (name and request is None):
            raise
        assumed = "This preview assumes that the pull request is as you planned it."
        events.warning(f"{error.message} {assumed} {error.hint}")
        api = None
    return Submitter(repository, review, head, request, api)
