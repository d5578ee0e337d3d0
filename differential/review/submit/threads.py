"""Bring a review's comments up to date with the threads of its request."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from differential.credentials import MASK
from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.forges.login import connect
from differential.forges.request_api import ForgeNote, RequestState, Thread, head_moved, keys_in, unmarked
from differential.git.repository import Repository
from differential.review.comments import CommentTable, Place, Stored, anchors_at, new_key, quote_of
from differential.review.files import Files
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
        copy_threads(session, state.threads)
        return session.review
    except DifferentialError as error:
        events.warning(f"The pull request's comments were not fetched. {error.message}")
        return review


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
        record_posted(session, found)


def record_posted(session: Session, posted: Mapping[str, str | None]) -> None:
    """By comment id, the forge's name for its thread, or None if that is not known."""
    with session.changing_comments() as table:
        for comment in table.all().values():
            if comment.id in posted:
                table.put(comment._replace(posted=True, forge_id=posted[comment.id] or comment.forge_id))


def copy_threads(session: Session, threads: Sequence[Thread]) -> None:
    """Replaces the copy of the forge's comments. One that the forge has lost stays while it has a reply here."""
    if not (threads or session.comments()):  # There is no call to create the store.
        return
    with session.changing_comments() as table:
        posted = [each for each in table.all().values() if each.posted]
        copied = {number for thread in threads for number in _copy_thread(table, session.files, thread, posted)}
        gone = [each for each in posted if each.author is not None and each.number not in copied]
        answered = {each.reply_to for each in table.all().values() if each not in gone}
        for each in gone:
            if each.number not in answered:
                table.delete(each)


def _copy_thread(table: CommentTable, files: Files, thread: Thread, posted: Sequence[Stored]) -> list[int]:
    """Returns the numbers of its comments."""
    known = [_copy_of(note, posted) for note in thread.notes]
    numbers: list[int] = []
    for note, comment in zip(thread.notes, known, strict=True):
        first = numbers[0] if numbers else None
        comment = comment or Stored(table.next_number(), "", new_key(), reply_to=first, author="")
        if comment.author is not None:
            comment = comment._replace(body=unmarked(note.body).replace("\r\n", "\n").strip(), author=note.author)
            comment = comment if first else _placed(comment, files, thread)
        # What the user resolved or reopened here stays so, until there is news of the thread.
        if bool(comment.forge_resolved) != thread.resolved or None in known:
            comment = comment._replace(resolved=thread.resolved, forge_resolved=thread.resolved, state_set_by=None)
        table.put(comment._replace(forge_id=thread.id, forge_comment=note.id, posted=True))
        numbers.append(comment.number)
    return numbers


def _copy_of(note: ForgeNote, posted: Sequence[Stored]) -> Stored | None:
    """What was posted from here is first known by its key. Anyone else could paste that, or quote its text."""
    keys = keys_in(note.body)[:1] if note.own else []
    same = (each for each in posted if each.forge_comment == note.id or (each.key in keys and not each.forge_comment))
    return next(same, None)


def _placed(first: Stored, files: Files, thread: Thread) -> Stored:
    """With no anchor if its lines are gone."""
    path = thread.path
    if path and path not in files.planned:  # The forge may take a renamed file for a deleted one.
        path = files.renamed.get(path, path)
    line, end_line = thread.lines or (None, None)
    anchors = []
    if line or not thread.outdated:
        with suppress(UsageError):
            anchors = anchors_at(files, Place(path, line, end_line, thread.side))
    return first._replace(anchors=anchors, path=path, quote=thread.quote or quote_of(anchors))
