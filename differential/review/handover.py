"""What the reviewer sends to an agent that is waiting: comments, or an approval. It goes through the store."""

import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from differential.errors import TimedOutError
from differential.events import Events
from differential.git.repository import Repository
from differential.model.review import Comment, Delivery
from differential.review import store
from differential.review.comments import CommentTable, new_key
from differential.review.files import Files
from differential.review.folders import TICK_SECONDS, Stamps, last_plan_path, marks_path
from differential.review.last import Origin, Review, changed_files, differing, load_review, version_of
from differential.review.store import Row


class Approval(NamedTuple):
    """It is of one version, and says nothing of any other."""

    version: Mapping[str, str]
    origin: Origin
    left_out_files: int

    def changes(self, repository: Repository, last: Review) -> list[str]:
        """The last plan may know of a push to a pull request, or of edits on top of a commit that was approved."""
        now = version_of(last)
        replanned = set(differing(now, self.version))
        is_followed = self.origin.blobs is not None or bool(self.origin.ref)
        if is_followed or list(last.origin.paths) != list(self.origin.paths) or last.commit == self.origin.head:
            replanned &= now.keys() & self.version.keys()  # The rest may only be out of one plan's sight.
        return sorted(replanned.union(changed_files(repository, self.origin, self.version)))

    def left_out(self, repository: Repository, changed: Collection[str]) -> int:
        """How many changed files `--path` keeps out of it by now. `changed` are those under its paths."""
        anywhere = changed_files(repository, self.origin._replace(paths=()), self.version) if self.origin.paths else ()
        return max(self.left_out_files, len(set(anywhere).difference(changed)))


class Sending(NamedTuple):
    """One press of the key. The store keeps it until it is collected."""

    key: str
    comments: Sequence[str]  # Their keys.
    approves: bool


def send(table: CommentTable, review: Review, comments: Sequence[Comment], *, approves: bool) -> None:
    """Comments that are sent after an approval take it back."""
    keys = [comment.key for comment in comments]
    for comment in table.all().values():
        if comment.key in keys:
            table.put(comment._replace(sent=True))
    for each in table.store.rows("sending", review=table.review):
        if _has_receipt(each.name):
            table.store.delete("sending", id=each.id)
    table.store.add("sending", Row(table.review, new_key(), {"comments": keys, "approves": approves}))
    approval = Approval(version_of(review), review.origin, review.plan.source.left_out_files)
    table.store.put_value(table.review, "approval", approval if approves else None)


def approval_in(table: CommentTable) -> Approval | None:
    if stored := table.store.value(table.review, "approval"):
        version, origin, left_out_files = stored
        return Approval(version, Origin(*origin), left_out_files)
    return None


def _uncollected(table: CommentTable) -> list[Sending]:
    rows = table.store.rows("sending", review=table.review)
    return [Sending(row.name, **row.data) for row in rows if not _has_receipt(row.name)]


def has_uncollected(table: CommentTable, comments: Sequence[Comment]) -> bool:
    """Comments that the reviewer deleted or resolved after sending them do not count."""
    sendings = _uncollected(table)
    return bool(sendings) and (sendings[-1].approves or bool(_threads_of(comments, sendings)))


class Parcel(NamedTuple):
    """All that is waiting to be collected."""

    review: Review
    delivery: Delivery
    sendings: Sequence[Sending]


def wait_for_reviewer(repository: Repository, review: Review, seconds: float, events: Events) -> Parcel:
    """It follows the last plan, since the reviewer may open theirs only later."""
    ends_at, stamps = time.monotonic() + seconds, Stamps([marks_path(repository), last_plan_path(repository)])
    events.progress("Waiting for the reviewer")
    while True:
        if stamps.may_have_changed() and (parcel := _parcel(repository, review)):
            return parcel
        if (left := ends_at - time.monotonic()) <= 0:
            raise TimedOutError(
                f"The reviewer has sent nothing in {seconds:g} s.",
                "Run this again to go on waiting. Nothing is missed.",
            )
        time.sleep(min(left, TICK_SECONDS))


def _parcel(repository: Repository, review: Review) -> Parcel | None:
    with store.reading(marks_path(repository)) as database:
        if not (database and database.rows("sending")):  # Most writes are marks, which are not worth loading a plan.
            return None
    review = load_review(repository) or review
    with store.reading(marks_path(repository)) as database:
        table = database and CommentTable.of(database, review.key)
        if not table or not (sendings := _uncollected(table)):
            return None
        stale = tuple(changed_files(repository, review.origin, version_of(review)))
        review = replace(review, state=review.state._replace(stale=stale))
        approval = approval_in(table) if sendings[-1].approves else None
        comments = _threads_of(table.placed(Files(repository, review), stale), sendings)
    if not (comments or approval):  # They were all deleted or resolved since.
        return None
    changed = approval.changes(repository, review) if approval else []
    delivery = Delivery(
        approved=bool(approval) and not changed,
        commit=approval.origin.head if approval else None,
        changed_since_approval=tuple(changed),
        left_out_files=approval.left_out(repository, changed) if approval else 0,
        comments=comments,
    )
    return Parcel(review, delivery, sendings)


def _threads_of(comments: Sequence[Comment], sendings: Sequence[Sending]) -> tuple[Comment, ...]:
    """Each thread in which something was sent, less what the reviewer has written there and not yet sent."""
    keys = {key for sending in sendings for key in sending.comments}
    threads = {each.reply_to or each.id for each in comments if each.key in keys and not _is_withdrawn(each)}
    return tuple(
        each
        for each in comments
        if each.id in threads or (each.reply_to in threads and (each.key in keys or not each.is_unsent))
    )


def _is_withdrawn(comment: Comment) -> bool:
    """Only by the reviewer. An agent may resolve a thread before it has read their latest reply."""
    return comment.state == "resolved" and not comment.resolved_by


def acknowledge(repository: Repository, parcel: Parcel) -> bool:
    """So that the next wait is for something new. False if there is nowhere to note that."""
    with suppress(store.StoreError), store.writing(marks_path(repository)) as database:
        for sending in parcel.sendings:
            database.delete("sending", name=sending.key)
        return True
    try:
        for sending in parcel.sendings:
            _receipt(sending.key).touch()
    except OSError:
        return False
    return True


def _receipt(key: str) -> Path:
    """An agent's sandbox may keep the git directory read-only, but leaves it a folder for temporary files."""
    return Path(tempfile.gettempdir(), f"differential-collected-{key}")


def _has_receipt(key: str) -> bool:
    try:
        return _receipt(key).exists()
    except OSError:  # There is no folder that can be written.
        return False
