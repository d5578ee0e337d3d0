"""One plan as the browser sees it, and what its page may ask. The session has the rules; these only translate."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from msgspec import Meta, Struct

from differential.errors import DifferentialError, UsageError
from differential.events import Events, KeptWarnings
from differential.model.kinds import CONTEXT, Side
from differential.model.review import ReviewState
from differential.review.comments import Draft, Place
from differential.review.last import Review
from differential.review.lookup import Name, Related, Relation
from differential.review.session import Session
from differential.text import printable
from differential.views.forge_links import web_address
from differential.views.html import fingerprint
from differential.views.index import Index, side_number
from differential.views.overview import dotted, lines_of
from differential.views.page_data import Json, PageData, withdrawn_id
from differential.views.page_notes import PageNotes

if TYPE_CHECKING:
    from differential.review.submit.submission import Preview
    from differential.review.submit.submitter import Submitter

LINES_AROUND = 150  # On each side of a place in the dock. Colouring more would be felt.

EditFile = Callable[[Review, Place, bytes], str]
Number = Annotated[int, Meta(ge=0)]
_T = TypeVar("_T")


class BadCallError(Exception):
    """The page would never make it."""


class At(Struct):
    path: str | None = None
    line: Number | None = None
    end: Number | None = None
    side: Side = "head"


class Typed(At, rename="camel"):
    """A draft, as the page has it."""

    key: Annotated[str, Meta(pattern="^[0-9a-f]{16}$")] = ""
    text: str = ""
    reply_to: str | None = None
    edited: str | None = None
    annotation: Number | None = None
    all_sites: bool = False


class ServedPlan:
    """Its layout is that of the moment at which it was made, so a reload shows the same page."""

    def __init__(self, session: Session, edit_file: EditFile, warnings: Sequence[str]) -> None:
        review = session.review
        self.session, self.version = session, secrets.token_hex(8)
        self.lines = fingerprint([review.plan.source.base, *(hunk.digest for hunk in review.plan.hunks)])
        self.page = PageData(Index(review.plan, review.state), review.texts, None, is_served=True)
        self._data, self._edit_file, self._warnings = self.page.build(), edit_file, warnings
        self._notes = PageNotes(
            self.page, lambda each: {"isEditable": session.is_editable(each), "isDeletable": session.is_deletable(each)}
        )
        self._withdrawn = {withdrawn_id(each.path): each.path for each in self.page.index.withdrawn}
        # What was withdrawn since an earlier head has no mark in the store.
        self._unread_since = {each.path for each in review.state.since.withdrawn} if review.state.since else set()
        self._told: tuple[ReviewState | None, Json] = None, {"revision": 0}
        self._lock = threading.Lock()
        self._drafts: dict[str, Draft] = {}
        self._names: list[Name] = []
        self._previews: list[tuple[Submitter, Preview]] = []

    def data(self) -> Json:
        try:
            drafts = self.session.unfinished()
        except DifferentialError:  # The plan has warned of a store that cannot be read.
            drafts = []
        return self._data | {
            "served": True,
            "version": self.version,
            "lines": self.lines,
            "repository": fingerprint([self.session.repository.common_dir, self.session.review.key]),
            "state": self.state(),
            "drafts": list(map(self._as_typed, drafts)),
        }

    def state(self) -> Json:
        """Its `revision` grows with each change."""
        with self._lock:
            review, (told, state) = self.session.review, self._told
            if review.state != told:
                unread = self._unread_since | {each.path for each in review.state.withdrawn}
                state = self._notes.of(Index(review.plan, review.state)) | {
                    "revision": state["revision"] + 1,
                    "unsent": len(self.session.unsent()),
                    "approved": review.state.approved,
                    "uncollected": review.state.uncollected,
                }
                state["seen"] += (name for name, path in self._withdrawn.items() if path not in unread)
                warnings = ({"text": printable(words), "warning": True} for words in self._warnings)
                state["remarks"] += [each for each in warnings if each not in state["remarks"]]
                self._told = review.state, state
            return state

    # Lines

    def rows(self, blocks: list[Number], colour: bool) -> Json:
        return {"rows": [self.page.rows_of(_numbered(self.page.blocks, each), syntax=colour) for each in blocks]}

    def wider_rows(self, block: Number, first: Number, last: Number) -> Json:
        """At least these lines of head. Removed lines take up context too."""
        own = _numbered(self.page.blocks, block)[-1]
        start, stop = min(hunk.span.new_start for hunk in own.hunks), max(hunk.span.new_stop for hunk in own.hunks)
        removed = sum(hunk.old_count for hunk in self.page.index.in_file[own.path] if not hunk.new_count)
        return {"rows": self.page.wider_rows(own, max(start + 1 - first, last - stop, CONTEXT + 1) + removed)}

    def declaration(self, block: Number) -> Json:
        lines = self.session.lookup().lines_around(_numbered(self.page.blocks, block)[-1].hunks)
        return {"lines": lines and [lines.start + 1, lines.stop]}

    def lines_at(self, place: At) -> Json:
        line, text = place.line or 1, self._text(place)
        numbers = range(line - 1 - LINES_AROUND, line + LINES_AROUND)
        return {"rows": self.page.lines_of_file(place.path or "", place.side, text, numbers)}

    def edit_file(self, place: At) -> Json:
        file = self.page.index.files.get(place.path or "")
        side: Side = "base" if file and file.status == "deleted" else "head"
        text = self._text(At(place.path, side=side))
        return {"said": printable(self._edit_file(self.session.review, Place(place.path, place.line, side=side), text))}

    def _text(self, place: At) -> bytes:
        text = self.session.files.text(_checked(place).path or "", side_number(place.side)) if place.path else None
        if text is None:
            raise UsageError(f"{place.path} is not in this version of the repository.", "Choose another place.")
        return text

    # Names

    def names(self, place: At, block: Number | None, relation: Relation, word: str) -> Json:
        """Those on a line, or else those that its block changes."""
        lookup, names = self.session.lookup(), []
        if place.line:
            self._text(place)
            names = lookup.names_at(_checked(place), relation, word)
        if not names and block is not None:
            names = lookup.declared_in(_numbered(self.page.blocks, block)[-1].hunks)
        if word:
            names = [name for name in names if name.is_spelt(word)][:1]
        by_title: dict[str, Name] = {}  # Overloads share one.
        for name in names:
            by_title.setdefault(name.title, name)
        with self._lock:
            first = len(self._names)
            self._names += by_title.values()
        return {"names": [{"number": at, "title": printable(title)} for at, title in enumerate(by_title, first)]}

    def related(self, name: Number, relation: Relation) -> Json:
        return self._as_places(self.session.lookup().related(_numbered(self._names, name), relation))

    def linked(self, number: Number) -> Json:
        return {"places": self.page.places_of(_numbered(self.page.linked, number))}

    def mentions(self, text: Annotated[str, Meta(pattern="^[^\\0\\n]+$")]) -> Json:
        return self._as_places(self.session.lookup().mentions(text))

    def _as_places(self, related: Related) -> Json:
        places = [self.page.place(at.path or "", at.line, at.side, note) for at, note, _ in related.sites]
        return {"summary": printable(related.summary), "places": places}

    # Marks

    def mark(self, hunks: list[str], seen: bool) -> Json:
        """Gives those that gained or lost a mark."""
        known = self.page.index.hunks
        if not all(name in known or name in self._withdrawn for name in hunks):
            raise BadCallError("The plan has no such hunk.")
        own = [known[name] for name in hunks if name in known]
        paths = {self._withdrawn[name] for name in hunks if name in self._withdrawn}
        marked = self.session.mark(own, paths) if seen else self.session.unmark(own, restored=paths)
        if paths:
            with self._lock:
                self._unread_since = self._unread_since - paths if seen else self._unread_since | paths
                self._told = None, self._told[1]
        if not (seen or marked.hunks or paths) and self.session.review.given:
            raise UsageError("This has no mark: it counts as seen because of --since.", "Plan without that to read it.")
        return {"changed": [*(hunk.id for hunk in marked.hunks), *map(withdrawn_id, paths)]}

    # Comments

    def begin(self, draft: Typed) -> Json:
        return self._as_typed(self._begun(draft))

    def keep(self, draft: Typed) -> Json:
        own = self._filled(draft)
        if own.text.strip():
            self.session.keep(own)
        else:
            self.session.discard(own)
        return {}

    def suggestion(self, draft: Typed) -> Json:
        return {"text": self.session.suggestion_for(self._filled(draft))}

    def save(self, draft: Typed) -> Json:
        return {"id": self.session.save(self._filled(draft)).id}

    def discard(self, draft: Typed) -> Json:
        self.session.discard(self._begun(draft))
        return {}

    def resolve(self, comment: str, resolved: bool) -> Json:
        self.session.resolve(self.session.comment(comment), resolved)
        return {}

    def delete(self, comment: str) -> Json:
        self.session.delete(self.session.comment(comment))
        return {}

    def dismiss(self, annotation: Number, dismissed: bool) -> Json:
        own = _numbered(self.session.review.plan.annotations, annotation)
        (self.session.dismiss if dismissed else self.session.restore)(own)
        return {}

    def _begun(self, typed: Typed) -> Draft:
        session = self.session
        if typed.key not in self._drafts:
            if kept := [each for each in session.unfinished() if each.key == typed.key]:
                draft = kept[0]
            elif typed.edited:
                draft = session.begin_edit(session.comment(typed.edited))
            elif typed.reply_to:
                draft = session.begin_reply(session.comment(typed.reply_to))
            elif typed.annotation is not None:
                draft = session.begin_from(_numbered(session.review.plan.annotations, typed.annotation))
            else:
                draft = session.begin(_checked(typed))
            self._drafts[typed.key] = draft if draft.is_kept or not typed.key else replace(draft, key=typed.key)
        return self._drafts[typed.key]

    def _filled(self, typed: Typed) -> Draft:
        draft = self._begun(typed)
        draft.text, draft.for_all_sites = typed.text, typed.all_sites
        return draft

    def _as_typed(self, draft: Draft) -> Json:
        path, line, end, side = draft.place
        return {"path": path, "line": line, "end": end, "side": side, "key": draft.key, "text": draft.text} | {
            "replyTo": draft.reply_to and draft.reply_to.id,
            "edited": draft.edited and draft.edited.id,
            "isKept": draft.is_kept,
            "allSites": draft.for_all_sites,
            "canSuggest": draft.can_suggest,
            "otherSites": draft.other_sites,
        }

    # The end of a round

    def send(self) -> Json:
        return {"sent": len(self.session.send())}

    def approval_warnings(self) -> Json:
        return {"warnings": list(map(printable, self.session.approval_warnings()))}

    def approve(self) -> Json:
        return {"sent": len(self.session.approve())}

    def preview(self, summary: str, verdict: Literal["approve", "request_changes"] | None) -> Json:
        from differential.review.submit.submitter import open_submitter

        events = KeptWarnings(Events(), passes_on=False)
        submitter = open_submitter(self.session.repository, self.session.refresh(events), None, events, dry_run=False)
        preview = submitter.preview(summary or None, verdict, events)
        with self._lock:
            self._previews.append((submitter, preview))
            number = len(self._previews) - 1
        return {
            "number": number,
            "title": printable(preview.title),
            "facts": printable(dotted(*preview.facts)),
            "sections": [
                {
                    "heading": printable(each.heading),
                    "text": "\n".join(map(printable, lines_of(each.text.expandtabs(4)))),
                }
                for each in preview.sections
            ],
            "warnings": list(map(printable, [*events.warnings, *preview.warnings])),
            "nothing": printable(preview.nothing),
        }

    def post(self, preview: Number) -> Json:
        submitter, previewed = _numbered(self._previews, preview)
        events = KeptWarnings(Events(), passes_on=False)
        message, url, warnings = submitter.post(previewed, events)
        warnings = [*events.warnings, *warnings]
        return {"message": printable(message), "url": web_address(url), "warnings": list(map(printable, warnings))}


CALLS = {name for name in vars(ServedPlan) if not name.startswith("_")} - {"data", "state"}


def _numbered(values: Sequence[_T], number: int) -> _T:
    if number >= len(values):
        raise BadCallError("The plan has nothing of that number.")
    return values[number]


def _checked(at: At) -> Place:
    """Texts come from git's objects and the plan, never from the disk. This refuses what git would take for a path."""
    if at.path is not None and ("\0" in at.path or {"", ".", ".."}.intersection(at.path.split("/"))):
        raise BadCallError("That is no path inside the repository.")
    return Place(at.path, at.line, at.end, at.side)
