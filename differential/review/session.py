"""A review under way. Every front end marks and comments through this, and holds no such rule of its own."""

from collections.abc import Callable, Collection, Set
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.listing import changed_in_work, changed_on_ref
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.model.plan import Hunk
from differential.model.review import Comment
from differential.review import store
from differential.review.comments import changes
from differential.review.comments.changes import Place
from differential.review.comments.drafts import Draft, as_typed, keep_draft, kept_drafts
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.identity import writing
from differential.review.last import Review, make_last
from differential.review.resume import as_warning
from differential.review.seen.marks import Marker, Seen, stored


class Outcome(NamedTuple):
    """What gained or lost a mark."""

    hunks: list[Hunk]
    withdrawn_from: list[str]


class Session:
    """Each method that changes something saves at once, and leaves `review` as it then stands."""

    def __init__(self, repository: Repository, review: Review) -> None:
        self.repository, self.review = repository, review

    def refresh(self, events: Events) -> Review:
        """Takes the marks and comments as they are now."""
        with as_warning(events), store.reading(marks_path(self.repository)) as database:
            if database:
                self.review = changes.with_comments(self.repository, self.review)
                self._take_marks(stored(database, Files(self.repository, self.review)))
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

    def mark(self, hunks: Collection[Hunk], withdrawn_from: Collection[str] = ()) -> Outcome:
        """Marks the hunks with those that go along, and what was withdrawn from some files."""
        return self._change_marks(
            lambda marker: marker.mark(self.marked_with(hunks, self.review.state.seen), withdrawn_from)
        )

    def unmark(
        self, hunks: Collection[Hunk], restored: Collection[str] = (), forgotten: Collection[str] = ()
    ) -> Outcome:
        """What was withdrawn from the `restored` files is news again. Nothing was ever seen of the `forgotten`."""
        return self._change_marks(lambda marker: marker.unmark(self.unmarked_with(hunks), restored, forgotten))

    def undo(self) -> Outcome:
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

    def _change_marks(self, change: Callable[[Marker], None]) -> Outcome:
        """It starts from the marks as they are stored, since another process may have changed them."""
        with writing(self.repository, self.review) as database:
            marker = Marker(database, self.repository, self.review)
            self._take_marks(marker.seen)
            marked, withdrawn = marker.seen.hunk_ids(), self.review.state.withdrawn
            change(marker)
        self._take_marks(marker.seen)
        different, now = marked ^ marker.seen.hunk_ids(), self.review.state.withdrawn
        files = {each.path for each in withdrawn} ^ {each.path for each in now}
        return Outcome([hunk for hunk in self.review.plan.hunks if hunk.id in different], sorted(files))

    def _take_marks(self, seen: Seen) -> None:
        self.review = replace(self.review, state=seen.state(self.review.state, self.review.given))

    # Comments. A draft is begun, then its text is typed, and then it is saved or discarded.

    def comment(self, id: str) -> Comment:
        for comment in changes.list_comments(self.repository, self.review):
            if comment.id in (id.lower(), f"c{id}"):
                return comment
        raise changes.no_such_comment(id)

    def begin(self, place: Place, *, suggests: bool = False, all_sites: bool = False) -> Draft:
        """Raises UsageError if no such comment can stand there, which is best known before its text is written."""
        place = place._replace(end_line=place.end_line or place.line)
        draft = Draft(place, anchors=changes.anchors_at(self.repository, self.review, place))
        if suggests:
            changes.check_suggestable(draft.anchors)
        draft.anchors += changes.other_sites(self.repository, self.review, draft.anchors)
        if all_sites and not draft.anchors[1:]:
            raise UsageError("The edit on those lines is not repeated anywhere else.", "Leave out --all-sites.")
        draft.for_all_sites = all_sites
        return self._resumed(draft)

    def begin_reply(self, to: Comment) -> Draft:
        return self._resumed(Draft(Place(to.path, to.line, to.end_line, to.side), reply_to=to))

    def is_editable(self, comment: Comment) -> bool:
        return comment.author is None and not comment.posted

    def unsent(self) -> list[Comment]:
        """The reviewer's own open comments that are not posted."""
        return [each for each in self.review.state.comments if each.state != "resolved" and self.is_editable(each)]

    def check_editable(self, comment: Comment) -> None:
        changes.check_editable(comment.id, comment.author, comment.posted)

    def begin_edit(self, comment: Comment) -> Draft:
        self.check_editable(comment)
        place = Place(comment.path, comment.line, comment.end_line, comment.side)
        return self._resumed(Draft(place, as_typed(comment.body, comment.suggestion), edited=comment))

    def _resumed(self, draft: Draft) -> Draft:
        """With the text of one that was left unfinished at the same place."""
        with suppress(store.StoreError):  # Saving will say so, and the text is still on the screen then.
            for kept in self.unfinished():
                if (kept.place, kept.edited, kept.reply_to) == (draft.place, draft.edited, draft.reply_to):
                    return replace(draft, text=kept.text, id=kept.id, is_kept=True)
        return draft

    def suggestion_for(self, draft: Draft) -> str:
        """The lines as they stand, in a fence, for the user to change."""
        anchors = changes.anchors_at(self.repository, self.review, draft.place) if draft.can_suggest else []
        changes.check_suggestable(anchors)
        if draft.parted()[1] is not None:
            raise UsageError("The comment has a suggestion already.", "Edit the lines in its ```suggestion block.")
        return as_typed("", "\n".join(changes.quote_of(anchors)))

    def save(self, draft: Draft) -> Comment:
        comment = self._store(draft, *draft.parted())
        self.discard(draft)
        return comment

    def save_given(self, draft: Draft, text: str | None, suggestion: str | None) -> Comment:
        """For a text and a suggestion that come apart. Of a comment that is edited, what is not given stays."""
        old = draft.edited
        if text is None:
            text = old.body if old else ""
        if suggestion is None:
            text, suggestion = replace(draft, text=text).parted()
        if suggestion is None and old:
            suggestion = old.suggestion
        return self._store(draft, text.strip("\n").rstrip(), suggestion)

    def _store(self, draft: Draft, body: str, suggestion: str | None) -> Comment:
        repository, review = self.repository, self.review
        if draft.edited:
            self.review = changes.edit_comment(repository, review, draft.edited.id, body, suggestion)
            return draft.edited
        if draft.reply_to:
            self.review, saved = changes.add_reply(repository, review, draft.reply_to.id, body)
        else:
            anchors = draft.anchors if draft.for_all_sites else draft.anchors[:1]
            self.review, saved = changes.add_comment(repository, review, body, anchors, suggestion)
        return saved

    def keep(self, draft: Draft) -> None:
        """So that it outlives the program. Until it is saved or discarded, `unfinished` has it."""
        with writing(self.repository, self.review) as database:
            keep_draft(database, self.review.key, draft)
        draft.is_kept = True

    def discard(self, draft: Draft) -> None:
        if draft.is_kept:
            with writing(self.repository, self.review) as database:
                database.delete("drafts", name=draft.id)

    def unfinished(self) -> list[Draft]:
        with store.reading(marks_path(self.repository)) as database:
            if not (database and database.rows("drafts", review=self.review.key)):
                return []
            drafts = kept_drafts(database, Files(self.repository, changes.with_comments(self.repository, self.review)))
        for draft in drafts:
            if draft.anchors and draft.place.line:
                here = changes.anchors_at(self.repository, self.review, draft.place)
                draft.anchors += changes.other_sites(self.repository, self.review, here)
        return drafts

    def resolve(self, comment: Comment, resolved: bool) -> None:
        self.review = changes.resolve_comment(self.repository, self.review, comment.id, resolved)

    def delete(self, comment: Comment) -> None:
        self.review = changes.delete_comment(self.repository, self.review, comment.id)

    def take_from(self, other: str) -> int:
        """Moves another review's comments here, and returns how many."""
        self.review, moved = changes.take_comments(self.repository, self.review, other)
        return moved
