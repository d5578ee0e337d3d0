"""A review under way. Every front end marks and comments through this, and holds no such rule of its own."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.listing import changed_in_work, changed_on_ref
from differential.git.repository import Repository
from differential.model.change import NEW, OLD, Comparison
from differential.model.plan import Hunk
from differential.model.review import Comment
from differential.review import store
from differential.review.anchors import Anchor, with_twins
from differential.review.comments import CommentTable, Draft, Place, Stored, anchors_at, as_typed, new_key, quote_of
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.identity import trace
from differential.review.last import Review, make_last
from differential.review.resume import as_warning
from differential.review.seen.marks import Marker, Seen, stored
from differential.review.store import Store

if TYPE_CHECKING:
    from differential.review.lookup import Lookup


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
        self.files = Files(repository, review)
        self._lock = threading.RLock()  # So that `review` takes the changes in the order in which they were saved.
        self._lookup: Lookup | None = None

    def lookup(self) -> "Lookup":
        """Definitions, callers and tests of any name in head or the base."""
        from differential.review.lookup import Lookup

        with self._lock:
            self._lookup = self._lookup or Lookup(self.files)
            return self._lookup

    def refresh(self, events: Events) -> Review:
        """Takes the marks and comments as they are now."""
        with self._lock, as_warning(events), self._reading() as table:
            if table:
                self._take_comments(table.placed(self.files))
                self._take_marks(stored(table.store, Files(self.repository, self.review)))
        return self.review

    def leave(self) -> None:
        """Makes this the plan that commands act on, though another was made while it was open."""
        with suppress(OSError):  # That was warned of when the plan was made.
            make_last(self.repository, self.review)

    def changed_files(self) -> list[str]:
        """The files that are no longer as the plan has them. It asks git alone, and never a remote."""
        review = self.review
        source, (ref, blobs, staged) = review.plan.source, review.origin
        try:
            if blobs is not None:
                paths = changed_in_work(self.repository, Comparison(source.base, None, None, "", staged), blobs)
            else:
                paths = changed_on_ref(self.repository, review.commit, ref) if ref else []
        except DifferentialError:  # In the middle of a merge, or once the commit is pruned, nothing is as it was.
            return [file.path for file in review.plan.files]
        planned = {file.path for file in review.plan.files}
        return [path for path in paths if path in planned or not source.paths]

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
                marker = Marker(table.store, self.repository, self.review)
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
            return table.placed(self.files) if table else ()

    def comment(self, id: str) -> Comment:
        for comment in self.comments():
            if comment.id in (id.lower(), f"c{id}"):
                return comment
        raise _no_such_comment(id)

    def lines_of(self, comment: Comment) -> tuple[str, ...]:
        """Those that it stands on now."""
        return quote_of(anchors_at(self.files, Place.of(comment)))

    def is_editable(self, comment: Comment | Stored) -> bool:
        return comment.author is None and not comment.posted

    def check_editable(self, comment: Comment | Stored) -> None:
        if not self.is_editable(comment):
            problem = f"{comment.id} is posted on the pull request, so it cannot be changed here."
            raise UsageError(problem, "Reply to it, or change it there.")

    def unsent(self) -> list[Comment]:
        """The reviewer's own open comments that are not posted."""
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
        with self._changing_comments() as table:
            twin = next((each for each in table.all().values() if each.key == draft.key), None)
            if draft.edited:
                comment = _find(table, draft.edited)
                self.check_editable(comment)
            elif twin and (twin.body, twin.suggestion) == (body, suggestion):  # Another window has saved the draft.
                comment = twin
            else:
                comment = Stored(table.next_number(), body, new_key() if twin else draft.key)
                if draft.reply_to:
                    comment = comment._replace(reply_to=_first_of_thread(table, draft.reply_to).number)
                elif draft.anchors:
                    anchors = draft.anchors if draft.for_all_sites else draft.anchors[:1]
                    comment = comment._replace(anchors=anchors, path=anchors[0].path, quote=draft.quote)
            table.put(comment._replace(body=body, suggestion=suggestion))
            table.store.delete("draft", name=draft.key)
            return next(each for each in table.placed(self.files) if each.id == comment.id)

    def keep(self, draft: Draft) -> None:
        """So that it outlives the program. Until it is saved or discarded, `unfinished` has it."""
        with self._writing() as table:
            table.keep(draft)
        draft.is_kept = True

    def discard(self, draft: Draft) -> None:
        if draft.is_kept:
            with self._writing() as table:
                table.store.delete("draft", name=draft.key)

    def unfinished(self) -> list[Draft]:
        with self._reading() as table:
            return table.drafts(self.files) if table else []

    def resolve(self, comment: Comment, resolved: bool) -> None:
        """Resolves its whole thread, or with False reopens it."""
        with self._changing_comments() as table:
            table.put(_first_of_thread(table, comment)._replace(resolved=resolved))

    def delete(self, comment: Comment) -> None:
        with self._changing_comments() as table:
            found = _find(table, comment)
            self.check_editable(found)
            if replies := [each.id for each in table.all().values() if each.reply_to == found.number]:
                raise UsageError(f"{found.id} has replies: {', '.join(replies)}.", "Delete them first, or resolve it.")
            table.delete(found)

    def other_reviews(self) -> dict[str, int]:
        """By name, how many of the user's comments in each other review are neither posted nor resolved."""
        with self._reading() as table:
            others = table.others() if table else {}
        counts = {
            name: sum(not (each.posted or own.get(each.reply_to or 0, each).resolved) for each in own.values())
            for name, own in others.items()
        }
        return {name: number for name, number in counts.items() if number}

    def take_from(self, other: str) -> int:
        """Moves here the comments of another review that are not on a forge, and returns how many."""
        with self._changing_comments() as table:
            names = [name for name, own in table.others().items() if any(each.author is None for each in own.values())]
            if other not in names:
                hint = f"These reviews have comments: {'; '.join(names)}." if names else "No other review has any."
                raise UsageError(f"No other review named '{other}' has comments.", hint)
            return table.take_from(other)

    # The forge

    def store_threads(self, threads: Sequence[Comment]) -> None:
        """Replaces the copy of the forge's comments. Their `id` and `reply_to` are the forge's, their lines today's.

        Each has an `author` and its thread's `forge_id`, and follows the comment that it answers.
        """
        with self._changing_comments() as table:
            table.copy_threads(self.files, threads)

    def record_posted(self, posted: Mapping[str, str | None]) -> None:
        """By comment id, the forge's name for its thread, or None if that is not known."""
        with self._changing_comments() as table:
            for comment in table.all().values():
                if comment.id in posted:
                    table.put(comment._replace(posted=True, forge_id=posted[comment.id] or comment.forge_id))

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
        """Since this plan was made, another may have found that its review is one with some other."""
        while key := (database.value(self.review.key, "lineage") or {}).get("joined_to"):
            with self._lock:
                self.review = replace(self.review, key=key)
        return CommentTable(database, self.review.key)

    @contextmanager
    def _changing_comments(self) -> Iterator[CommentTable]:
        with self._lock:
            with self._writing() as table:
                yield table
                comments = table.placed(self.files)
            self._take_comments(comments)

    def _take_comments(self, comments: tuple[Comment, ...]) -> None:
        self.review = replace(self.review, state=self.review.state._replace(comments=comments))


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
