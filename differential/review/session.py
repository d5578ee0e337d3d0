"""A review under way. Every front end marks and comments through this, and holds no such rule of its own."""

import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.repository import Repository
from differential.model.change import NEW, OLD
from differential.model.plan import Annotation, Hunk
from differential.model.review import Comment, without_dismissed
from differential.review import handover, store
from differential.review.anchors import Anchor, with_twins
from differential.review.comments import (
    CommentTable,
    Draft,
    Place,
    Stored,
    anchors_at,
    as_typed,
    new_key,
    place_of,
    quote_of,
)
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.last import Review, changed_files, load_review, make_last, version_of
from differential.review.resume import as_warning, trace, with_remarks
from differential.review.seen.marks import Marker, MarkReader, Seen
from differential.review.store import Store
from differential.text import count, shorten
from differential.views.index import Index
from differential.views.overview import about_altered, about_stale, about_withdrawn, what_is_left

if TYPE_CHECKING:
    from differential.review.lookup import Lookup

LONGEST_NAME = 40  # Of an author. It shares a row with a comment's id and state.


class Marked(NamedTuple):
    """What gained or lost a mark."""

    hunks: list[Hunk]
    withdrawn_from: list[str]


class Session:
    """Each method that changes something saves at once, and leaves `review` as it then stands.

    Threads may share one, and other processes may use the store meanwhile.
    """

    def __init__(self, repository: Repository, review: Review) -> None:
        self.repository, self.review = repository, review
        self.author: str | None = None  # None for the reviewer.
        self.files = Files(repository, review)
        self._marks = MarkReader(self.files)
        self._lock = threading.RLock()  # So that `review` takes the changes in the order in which they were saved.
        self._lookup: Lookup | None = None

    def lookup(self) -> "Lookup":
        """Definitions, callers and tests of any name in head or the base."""
        from differential.review.lookup import Lookup

        with self._lock:
            self._lookup = self._lookup or Lookup(self.files)
            return self._lookup

    def act_as(self, author: str) -> None:
        """From now on it comments and resolves for someone other than the reviewer, such as a coding agent."""
        name = " ".join(author.split())
        if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or re.match(r"you\b", name, re.IGNORECASE):
            raise UsageError(
                f"An author cannot be named '{shorten(author, LONGEST_NAME)}'.",
                f"Give a name of at most {LONGEST_NAME} characters. The reviewer is 'you', and needs no --author.",
            )
        self.author = name

    def refresh(self, events: Events) -> Review:
        """Takes the marks and comments as they are now."""
        with self._lock, as_warning(events), self._reading() as table:
            if table:
                self._take_remarks(table)
                self._take_marks(self._marks.seen(table.store))
        return self.review

    def leave(self) -> None:
        """Makes this the plan that commands act on, though another was made while it was open."""
        with suppress(OSError):  # That was warned of when the plan was made.
            make_last(self.repository, self.review)

    def check_stale(self) -> tuple[str, ...]:
        """Asks git which files are no longer as planned, and leaves the answer in `review.state`."""
        stale = tuple(changed_files(self.repository, self.review.origin, version_of(self.review)))
        with self._lock:
            if stale != self.review.state.stale:
                self.review = replace(self.review, state=self.review.state._replace(stale=stale, approved=False))
                with suppress(DifferentialError), self._reading() as table:  # `refresh` warns of it.
                    if table:
                        self._take_remarks(table)
        return stale

    def summary(self, index: Index, withdrawn: int) -> list[str]:
        """What is left to read, and to post. A front end's `index` may have marks that are not saved yet."""
        left = what_is_left(index)
        if withdrawn:
            to_see = f"Left to see: {count(withdrawn, 'withdrawn change')}."
            left = f"{left} {to_see}" if index.progress.hunks or index.stale else to_see
        if unposted := self.unposted():
            ways = "Post with `differential submit`, or print with `differential comments`."
            return [left, f"You have {count(len(unposted), 'open comment')}. {ways}"]
        return [left]

    # Marks

    def mark(self, hunks: Collection[Hunk], withdrawn_from: Collection[str] = ()) -> Marked:
        """Marks the hunks with those that go along, and what was withdrawn from some files."""
        return self._change_marks(
            lambda marker: marker.mark(self.marked_with(hunks, self.review.state.seen), withdrawn_from)
        )

    def unmark(
        self, hunks: Collection[Hunk], restored: Collection[str] = (), forgotten: Collection[str] = ()
    ) -> Marked:
        """What was withdrawn from the `restored` files is news again. Nothing was ever seen of the `forgotten`."""
        return self._change_marks(lambda marker: marker.unmark(self.unmarked_with(hunks), restored, forgotten))

    def undo(self) -> Marked:
        """Takes off the marks that were made last."""
        return self._change_marks(lambda marker: marker.unmark(*marker.last_step(), ()))

    def marked_with(self, hunks: Collection[Hunk], seen: Set[str]) -> list[Hunk]:
        """These, and the skipped hunks that they finish: their repeats, and the rest of a group that is now read."""
        plan, names = self.review.plan, {hunk.id for hunk in hunks}
        group_of = {name: group.id for group in plan.groups for name in group.class_ids}
        seen = names.union(seen)
        finished = {group_of[hunk.class_id] for hunk in hunks if hunk.action == "read"}
        finished -= {group_of[hunk.class_id] for hunk in plan.hunks if hunk.action == "read" and hunk.id not in seen}
        return [
            hunk
            for hunk in plan.hunks
            if hunk.id in names
            or group_of[hunk.class_id] in finished
            or (not names.isdisjoint(hunk.shown_by) and seen.issuperset(hunk.shown_by))
        ]

    def unmarked_with(self, hunks: Collection[Hunk]) -> list[Hunk]:
        """These and their repeats, since an exemplar that is no longer seen stands for nothing."""
        names = {hunk.id for hunk in hunks}
        return [hunk for hunk in self.review.plan.hunks if hunk.id in names or not names.isdisjoint(hunk.shown_by)]

    def would_mark(self, hunks: Collection[Hunk], seen: Set[str]) -> list[Hunk]:
        """Those that gain a mark, for a front end that shows it before it is saved."""
        return [hunk for hunk in self.marked_with(hunks, seen) if hunk.id not in seen]

    def would_unmark(self, hunks: Collection[Hunk], seen: Set[str]) -> list[Hunk]:
        """Those that lose one. What `--since` counts as seen has no mark to take off."""
        return [hunk for hunk in self.unmarked_with(hunks) if hunk.id in seen and hunk.id not in self.review.given]

    def whole_files(self, hunks: Collection[Hunk] | None) -> set[str]:
        """The files that these hunks speak for. Only None, for the whole plan, speaks for a file that has left it."""
        plan = self.review.plan
        if hunks is None:
            return {file.path for file in plan.files} | {each.path for each in self.review.state.withdrawn}
        names = {hunk.id for hunk in hunks}
        return {hunk.path for hunk in hunks} - {hunk.path for hunk in plan.hunks if hunk.id not in names}

    def _change_marks(self, change: Callable[[Marker], None]) -> Marked:
        """It starts from the marks as they are stored, since another process may have changed them."""
        with self._lock:
            with self._writing() as table:
                marker = Marker(table.store, self._marks)
                self._take_marks(marker.seen)
                marked, withdrawn = marker.seen.hunk_ids, self.review.state.withdrawn
                change(marker)
            self._take_marks(marker.seen)
            different, now = marked ^ marker.seen.hunk_ids, self.review.state.withdrawn
        files = {each.path for each in withdrawn} ^ {each.path for each in now}
        return Marked([hunk for hunk in self.review.plan.hunks if hunk.id in different], sorted(files))

    def _take_marks(self, seen: Seen) -> None:
        self.review = replace(self.review, state=seen.state(self.review, seen.hunk_ids))

    # Comments. A draft is begun, then its text is typed, and then it is saved or discarded.

    def comments(self) -> tuple[Comment, ...]:
        """As they are now. Unlike `refresh`, it fails if they cannot be read."""
        with self._reading() as table:
            return table.placed(self.files, self.review.state.stale) if table else ()

    def comment(self, id: str) -> Comment:
        for comment in self.comments():
            if comment.id in (id.lower(), f"c{id}"):
                return comment
        raise _no_such_comment(id)

    def lines_of(self, comment: Comment) -> tuple[str, ...]:
        """Those that it stands on now."""
        return quote_of(anchors_at(self.files, Place.of(comment)))

    def is_editable(self, comment: Comment | Stored) -> bool:
        return comment.author == self.author and not comment.posted

    def is_deletable(self, comment: Comment | Stored) -> bool:
        """The reviewer may clear away what an agent wrote, but not put other words under its name."""
        return self.is_editable(comment) or (self.author is None and not comment.posted)

    def check_editable(self, comment: Comment | Stored) -> None:
        if not self.is_editable(comment):
            raise _not_theirs(comment)

    def check_deletable(self, comment: Comment | Stored) -> None:
        if not self.is_deletable(comment):
            raise _not_theirs(comment)

    def unposted(self) -> list[Comment]:
        """The reviewer's own open comments that are not on a forge."""
        return [each for each in self.review.state.comments if each.state != "resolved" and self.is_editable(each)]

    def begin(self, place: Place, *, suggests: bool = False, all_sites: bool = False) -> Draft:
        """Raises UsageError if no such comment can stand there, which is best known before its text is written."""
        place = place._replace(end_line=place.end_line or place.line)
        anchors = [with_twins(self.files, anchor) for anchor in anchors_at(self.files, place)]
        draft = Draft(place, anchors=anchors + self._other_sites(anchors), for_all_sites=all_sites)
        if suggests:
            _check_suggestable(draft)
        if all_sites and not draft.other_sites:
            raise UsageError("The edit on those lines is not repeated anywhere else.", "Leave out --all-sites.")
        return self._resumed(draft)

    def begin_reply(self, to: Comment) -> Draft:
        return self._resumed(Draft(Place.of(to), reply_to=to))

    def begin_edit(self, comment: Comment) -> Draft:
        self.check_editable(comment)
        return self._resumed(Draft(Place.of(comment), as_typed(comment.body, comment.suggestion), edited=comment))

    def _resumed(self, draft: Draft) -> Draft:
        """With the text of one that was left unfinished at the same place."""
        with suppress(store.StoreError):  # Saving will say so, and the text is still on the screen then.
            for kept in self.unfinished():
                if (kept.place, kept.edited, kept.reply_to) == (draft.place, draft.edited, draft.reply_to):
                    return replace(draft, text=kept.text, key=kept.key, is_kept=True)
        return draft

    def _other_sites(self, anchors: list[Anchor]) -> list[Anchor]:
        """The repeats of the exemplar at these lines. In a close group they are read, and only their class tells."""
        plan = self.review.plan
        here = [
            hunk
            for path, side, start, stop, *_ in anchors
            for hunk in plan.hunks
            if hunk.path == path and max(start, hunk.span.on(side).start) < min(stop, hunk.span.on(side).stop)
        ]
        ids = {hunk.id for hunk in here}
        sweeps = {shape.id for shape in plan.classes if shape.kind == "sweep"} & {hunk.class_id for hunk in here}
        sites = []
        for hunk in plan.hunks:
            if hunk.id not in ids and (hunk.class_id in sweeps or not ids.isdisjoint(hunk.shown_by)):
                side = NEW if hunk.new_count else OLD
                lines = hunk.span.on(side)
                sites.append(Anchor(hunk.path, side, lines.start, lines.stop, self.files.text(hunk.path, side) or b""))
        return sites

    def suggestion_for(self, draft: Draft) -> str:
        """The lines as they stand, in a fence, for the user to change."""
        here = replace(draft, edited=None, anchors=anchors_at(self.files, draft.place) if draft.can_suggest else [])
        _check_suggestable(here)
        if draft.parted()[1] is not None:
            raise UsageError("The comment has a suggestion already.", "Edit the lines in its ```suggestion block.")
        return as_typed("", "\n".join(here.quote))

    def save(self, draft: Draft) -> Comment:
        return self._save(draft, *draft.parted())

    def save_given(self, draft: Draft, text: str | None, suggestion: str | None) -> Comment:
        """For a text and a suggestion that come apart. Of a comment that is edited, what is not given stays."""
        old = draft.edited
        if text is None:
            text = old.body if old else ""
        if suggestion is None:
            text, suggestion = replace(draft, text=text).parted()
        if suggestion is None and old:
            suggestion = old.suggestion
        return self._save(replace(draft, key=new_key()), text.strip("\n").rstrip(), suggestion)  # A kept text stays.

    def _save(self, draft: Draft, body: str, suggestion: str | None) -> Comment:
        """`suggestion` is what should replace the lines, without a last line end. An empty one removes them."""
        if not body.strip() and suggestion is None:
            raise UsageError("The comment is empty, so it was not saved.", "Write something, or suggest a replacement.")
        if suggestion is not None:
            _check_suggestable(draft)
        with self._lock:  # So that no other thread takes the comment away before it is returned.
            key = self._put(draft, body, suggestion)
            return next(each for each in self.review.state.comments if each.key == key)

    def _put(self, draft: Draft, body: str, suggestion: str | None) -> str:
        with self.changing_comments() as table:
            twin = next((each for each in table.all().values() if each.key == draft.key), None)
            if draft.edited:
                comment = _find(table, draft.edited)
                self.check_editable(comment)
            elif twin and (twin.body, twin.suggestion) == (body, suggestion):  # Another window has saved the draft.
                comment = twin
            else:
                comment = self._new_comment(table, draft, new_key() if twin else draft.key)
            is_sent = comment.sent and (comment.body, comment.suggestion) == (body, suggestion)
            table.put(comment._replace(body=body, suggestion=suggestion, sent=is_sent))
            table.store.delete("draft", name=draft.key)
            if draft.annotation and draft.annotation in self.annotations():
                table.dismiss(self.files, draft.annotation)
        return comment.key

    def _new_comment(self, table: CommentTable, draft: Draft, key: str) -> Stored:
        comment = Stored(table.next_number(), "", key, author=self.author)
        if draft.reply_to:
            first = _first_of_thread(table, draft.reply_to)
            if first.resolved and first.state_set_by and self.author is None:  # They do not agree that it is settled.
                table.put(first._replace(resolved=False, state_set_by=None))
            return comment._replace(reply_to=first.number).written_in(self.files, first)
        if draft.anchors:
            anchors = draft.anchors if draft.for_all_sites else draft.anchors[:1]
            comment = comment._replace(anchors=anchors, path=anchors[0].path, quote=draft.quote)
        return comment.written_in(self.files, comment)

    def keep(self, draft: Draft) -> None:
        """So that it outlives the program. Until it is saved or discarded, `unfinished` has it."""
        with self._writing() as table:
            table.keep(replace(draft, author=self.author))
        draft.is_kept = True

    def discard(self, draft: Draft) -> None:
        if draft.is_kept:
            with self._writing() as table:
                table.store.delete("draft", name=draft.key)

    def unfinished(self) -> list[Draft]:
        with self._reading() as table:
            return [each for each in table.drafts(self.files) if each.author == self.author] if table else []

    def resolve(self, comment: Comment, resolved: bool) -> None:
        """Resolves its whole thread, or with False reopens it."""
        with self.changing_comments() as table:
            first = _first_of_thread(table, comment)
            if bool(first.resolved) != resolved or self.author is None:
                is_sent = first.sent and (resolved or not first.resolved)  # What is reopened is to be done after all.
                table.put(first._replace(resolved=resolved, state_set_by=self.author, sent=is_sent))

    def delete(self, comment: Comment) -> None:
        with self.changing_comments() as table:
            found = _find(table, comment)
            self.check_deletable(found)
            if replies := [each.id for each in table.all().values() if each.reply_to == found.number]:
                raise UsageError(f"{found.id} has replies: {', '.join(replies)}.", "Delete them first, or resolve it.")
            table.delete(found)

    def other_reviews(self) -> dict[str, int]:
        """By name, how many of the user's comments in each other review are neither posted nor resolved."""
        with self._reading() as table:
            others = table.others() if table else {}
        counts = {
            name: sum(
                each.author is None and not (each.posted or own.get(each.reply_to or 0, each).resolved)
                for each in own.values()
            )
            for name, own in others.items()
        }
        return {name: number for name, number in counts.items() if number}

    def take_from(self, other: str) -> int:
        """Moves here the comments of another review that are not on a forge, and returns how many."""
        with self.changing_comments() as table:
            names = [name for name, own in table.others().items() if any(each.author is None for each in own.values())]
            if other not in names:
                hint = f"These reviews have comments: {'; '.join(names)}." if names else "No other review has any."
                raise UsageError(f"No other review named '{other}' has comments.", hint)
            return table.take_from(other)

    # Annotations

    def annotations(self) -> Sequence[Annotation]:
        return without_dismissed(self.review.plan, self.review.state).annotations

    def dismiss(self, annotation: Annotation) -> None:
        """For as long as its source says the same of the same line. The hunk that it opened stays open."""
        with self.changing_comments() as table:
            table.dismiss(self.files, annotation)

    def restore(self, annotation: Annotation) -> None:
        with self.changing_comments() as table:
            table.restore(self.files, annotation)

    def begin_from(self, annotation: Annotation) -> Draft:
        """Its words stand in a code span, since a forge acts on the mentions and commands in a comment."""
        from differential.views.markdown import code

        draft = self.begin(place_of(self.files, annotation))
        text = draft.text or f"From {code(annotation.source)}: {code(annotation.text)}"
        return replace(draft, text=text, annotation=annotation)

    # An agent that waits

    def unsent(self) -> list[Comment]:
        return [each for each in self.review.state.comments if each.is_unsent]

    def send(self) -> list[Comment]:
        return self._send(approves=False)

    def approve(self) -> list[Comment]:
        """For the agent, with any comments that are not sent yet. It posts nothing."""
        if stale := self.check_stale():
            raise UsageError(about_stale(stale), "Take the change in and read it, before you approve.")
        return self._send(approves=True)

    def approval_warnings(self) -> list[str]:
        """An approval is of the whole change, so these name what the reviewer has not seen of it."""
        review, warnings = self.review, []
        index = Index(review.plan, review.state)
        if any(map(index.is_unread, review.plan.hunks)):
            warnings.append(f"Not all of the plan is marked as seen. {what_is_left(index)}")
        if review.state.withdrawn:
            warnings.append(f"{about_withdrawn(review.state.withdrawn).worded()} That is not marked as seen.")
        if review.state.altered:
            warnings.append(about_altered(index).worded())
        if left_out := review.plan.source.left_out_files:
            warnings.append(f"You are approving the whole change, but --path left {count(left_out, 'file')} out.")
        return warnings

    def _send(self, *, approves: bool) -> list[Comment]:
        last = None
        with suppress(DifferentialError):
            last = load_review(self.repository)
        if not last or last.key != self.review.key:  # An agent waits on the review of the last plan.
            self.leave()
        with self.changing_comments() as table:
            unsent = [each for each in table.placed(self.files) if each.is_unsent]
            if not (unsent or approves):
                raise UsageError("There is no comment to send.", "Write one, or approve the change.")
            handover.send(table, self.review, unsent, approves=approves)
        return unsent

    # The forge

    def load_submission(self) -> dict[str, Any] | None:
        """What `submit` noted before it began to post."""
        with self._reading() as table:
            return table.store.value(table.review, "submission") if table else None

    def save_submission(self, record: dict[str, Any] | None) -> None:
        """Any JSON object. None clears it."""
        with self._writing() as table:
            table.store.put_value(table.review, "submission", record)

    # Transactions

    @contextmanager
    def _reading(self) -> Iterator[CommentTable | None]:
        with store.reading(marks_path(self.repository)) as database:
            yield self._table_in(database) if database else None

    @contextmanager
    def _writing(self) -> Iterator[CommentTable]:
        with self._lock, store.writing(marks_path(self.repository)) as database:
            table, review = self._table_in(database), self.review
            if database.value(review.key, "lineage") is None:  # A plan that finds no store does not trace its change.
                request, base = review.plan.source.pull_request, review.plan.source.base
                lineage = review.lineage or trace(self.repository, review.name, request, base, review.commit)
                database.put_value(review.key, "lineage", lineage._asdict())
            yield table

    def _table_in(self, database: Store) -> CommentTable:
        table = CommentTable.of(database, self.review.key)
        if table.review != self.review.key:
            with self._lock:
                self.review = replace(self.review, key=table.review)
                self._marks = MarkReader(Files(self.repository, self.review))
        return table

    @contextmanager
    def changing_comments(self) -> Iterator[CommentTable]:
        with self._lock:
            with self._writing() as table:
                yield table
                state = with_remarks(self.review.state, table, self.files)
            self.review = replace(self.review, state=state)

    def _take_remarks(self, table: CommentTable) -> None:
        state = with_remarks(self.review.state, table, self.files)
        self.review = replace(self.review, state=state)


def _not_theirs(comment: Comment | Stored) -> UsageError:
    if comment.posted:
        problem = f"{comment.id} is posted on the pull request, so it cannot be changed here."
        return UsageError(problem, "Reply to it, or change it there.")
    return UsageError(f"{comment.id} is by {comment.author or 'the reviewer'}.", "Reply to it.")


def _find(table: CommentTable, comment: Comment) -> Stored:
    """By its key, since its number changes if it moves to another review."""
    for each in table.all().values():
        if each.key == comment.key:
            return each
    raise _no_such_comment(comment.id)


def _first_of_thread(table: CommentTable, comment: Comment) -> Stored:
    found = _find(table, comment)
    return table.all()[found.reply_to] if found.reply_to else found


def _no_such_comment(id: str) -> UsageError:
    return UsageError(f"This review has no comment {id}.", "`differential comments --all` lists them.")


def _check_suggestable(draft: Draft) -> None:
    if not draft.can_suggest:
        raise UsageError(
            "A suggestion can only replace lines of the new version.", "Comment on those lines, as in PATH:12-14."
        )
