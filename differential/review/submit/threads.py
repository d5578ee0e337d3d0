"""Bring a review's comments up to date with the threads of its request."""

from collections.abc import Iterator

from differential.credentials import MASK
from differential.errors import DifferentialError
from differential.events import Events
from differential.forges.login import connect
from differential.forges.request_api import RequestState, Thread, head_moved, keys_in, unmarked
from differential.git.repository import Repository
from differential.model.review import Comment
from differential.review.last import Review
from differential.review.session import Session
from differential.similarity.hashing import canonical_hash

THREADS_SECONDS = 8  # For the login and every page. Enough for several hundred threads, and the plan is waiting.
KEY_LENGTH = 16  # Hex digits: far more than the comments of one request need to stay apart.


def fetch_threads(repository: Repository, review: Review, events: Events) -> Review:
    """A fault costs one warning, and the copy from the last time stays."""
    request, head = review.plan.source.pull_request, review.plan.source.head
    if request is None or request.title is None:  # The API was out of reach, and the user has been warned.
        return review
    events.progress("Fetching the pull request's comments")
    try:
        state = connect(request, THREADS_SECONDS).read()
        if state.head != head:
            raise head_moved(head or "", state.head)
        session = Session(repository, review)
        record_arrivals(session, state, events)
        keep_threads(session, state)
        return session.review
    except DifferentialError as error:
        events.warning(f"The pull request's comments were not fetched. {error.message}")
        return review


def keep_threads(session: Session, state: RequestState) -> None:
    if state.threads or session.comments():  # Or there is no call to create the store.
        renamed = {old: new for old, new in session.files.renamed.items() if old not in session.files.planned}
        session.store_threads([each for thread in state.threads for each in _comments(thread, renamed)])


def key_of(*parts: str) -> str:
    return canonical_hash(parts)[:KEY_LENGTH]


def record_arrivals(session: Session, state: RequestState, events: Events) -> None:
    """Record as posted, and in which thread, what a `submit` got to the forge, whatever it was told."""
    arrived, found = state.arrived(), {}
    for comment in session.comments():
        if post := arrived.get(comment.key):
            found[comment.id] = post.thread
            is_there = MASK in post.body or " ".join(comment.body.split()) in " ".join(post.body.split())
            if not comment.posted and not is_there:
                events.warning(f"{comment.id} was posted before you edited it. Make the same edit on the pull request.")
    if found:
        session.record_posted(found)


def _comments(thread: Thread, renamed: dict[str, str]) -> Iterator[Comment]:
    """`renamed` has the plan's name for an old file that the forge takes to be deleted."""
    line, end_line = thread.lines or (None, None)
    for note in thread.notes:
        yield Comment(
            id=note.id,
            path=thread.path and renamed.get(thread.path, thread.path),
            line=line,
            end_line=end_line,
            side=thread.side,
            body=unmarked(note.body).replace("\r\n", "\n").strip(),
            state="resolved" if thread.resolved else "outdated" if thread.outdated else "open",
            quote=thread.quote,
            author=note.author,
            reply_to=None if note is thread.notes[0] else thread.notes[0].id,
            forge_id=thread.id,
            posted=True,
            key=next(iter(keys_in(note.body)), "") if note.own else "",
        )
