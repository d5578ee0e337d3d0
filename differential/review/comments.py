"""Comments and drafts, and how the store keeps them. What may be done to them is in session.py."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from differential.errors import UsageError
from differential.model.change import NEW, SIDE_NAMES
from differential.model.kinds import Side
from differential.model.plan import Annotation, Location
from differential.model.review import CodeChange, Comment
from differential.review.anchors import Anchor, Located, code_change, follow, in_head, quoted, version_at, with_twins
from differential.review.files import Files
from differential.review.store import Kind, Row, Store
from differential.text import count, decode, split_lines

_SUGGESTION = re.compile(r"^(`{3,})suggestion[ \t]*\n(.*?)\n?(?<=\n)\1[ \t]*$", re.MULTILINE | re.DOTALL)
_ANCHOR_FIELDS = ("anchors", "in_head")  # A row's texts are theirs, in this order.


class Place(NamedTuple):
    """With no path it is the whole change, and with no line the whole file."""

    path: str | None = None  # As the plan names the file, for either side.
    line: int | None = None  # One-based.
    end_line: int | None = None  # The last line, if there are several.
    side: Side = "head"

    @classmethod
    def of(cls, comment: Comment) -> "Place":
        return cls(comment.path, comment.line, comment.end_line, comment.side)

    @classmethod
    def found(cls, found: Located, side: int) -> "Place":
        if not found.lines:
            return cls(found.path, side=SIDE_NAMES[side])
        return cls(found.path, found.lines.start + 1, found.lines.stop, SIDE_NAMES[side])


WHOLE_CHANGE = Place()


def anchors_at(files: Files, place: Place) -> list[Anchor]:
    """None for the whole change, and otherwise one. Raises UsageError if there is no such place."""
    if place.path is None:
        return []
    path, side = place.path, SIDE_NAMES.index(place.side)
    if (text := files.text(path, side)) is None:
        raise UsageError(f"The change has no file {path}.", "Give its path from the top of the repository.")
    if place.line is None:
        return [Anchor(path, side, 0, 0, text)]
    last, length = place.line if place.end_line is None else place.end_line, len(split_lines(text))
    if not 1 <= place.line <= last <= length:
        lines = f"line {last}" if last == place.line else f"lines {place.line} to {last}"
        hint = f"It has {count(length, 'line')}." if length else "Comment on the other version, or on the whole file."
        raise UsageError(f"{path} has no {lines} in the {'new' if side else 'old'} version.", hint)
    return [Anchor(path, side, place.line - 1, last, text)]


def place_of(files: Files, annotation: Annotation) -> Place:
    """The whole file, if it has no such line."""
    if annotation.old_line:
        return Place(annotation.path, annotation.old_line, annotation.old_line, "base")
    length = len(split_lines(files.text(annotation.path, NEW) or b""))
    if not 1 <= annotation.line <= length:
        return Place(annotation.path)
    return Place(annotation.path, annotation.line, min(annotation.end_line, length))


def _gist(annotation: Annotation) -> str:
    """Without its numbers, which are often those of other lines."""
    return f"{annotation.source}: {re.sub(r'(?<![A-Za-z0-9])[0-9]+', '', annotation.text)}"


def quote_of(anchors: Sequence[Anchor]) -> tuple[str, ...]:
    return tuple(map(decode, quoted(anchors[0].text, anchors[0].lines))) if anchors else ()


def new_key() -> str:
    return secrets.token_hex(8)


@dataclass
class Draft:
    """A comment that is being written. A suggestion is typed as the forges have it, in a fence named `suggestion`."""

    place: Place = WHOLE_CHANGE
    text: str = ""
    edited: Comment | None = None
    reply_to: Comment | None = None
    anchors: list[Anchor] = field(default_factory=list)  # Its own place, then the sites that repeat the edit there.
    for_all_sites: bool = False
    key: str = field(default_factory=new_key)  # The comment gets it, so a draft that is saved twice makes one.
    is_kept: bool = False  # The store has it.
    annotation: Annotation | None = None  # The one that it was made from, and will replace.
    author: str | None = None  # Of one that is kept. None for the reviewer.

    @property
    def quote(self) -> tuple[str, ...]:
        return quote_of(self.anchors)

    @property
    def other_sites(self) -> int:
        return len(self.anchors[1:])

    @property
    def can_suggest(self) -> bool:
        """Only lines of the new version can be replaced. Anywhere else, such a fence is just text."""
        if self.edited:
            return bool(self.edited.quote) and self.edited.side == "head" and not self.edited.reply_to
        return self.place.side == "head" and bool(self.anchors and self.anchors[0].lines)

    def parted(self) -> tuple[str, str | None]:
        """Its words, and its suggestion."""
        found = _SUGGESTION.search(self.text) if self.can_suggest else None
        if not found:
            return self.text.strip("\n").rstrip(), None
        around = self.text[: found.start()], self.text[found.end() :]
        return "\n\n".join(part.strip("\n") for part in around if part.strip()).rstrip(), found[2]


def as_typed(body: str, suggestion: str | None) -> str:
    """The text that `Draft.parted` takes apart."""
    if suggestion is None:
        return body
    from differential.views.markdown import fenced  # Not at the top: a plan of a second round would wait for it.

    block = fenced(suggestion.split("\n") if suggestion else [], "suggestion")
    return "\n".join([body, "", *block] if body else block)


class Stored(NamedTuple):
    number: int
    body: str
    key: str
    anchors: Sequence[Anchor] = ()  # Where it was written, then its other sites. A reply has none.
    path: str | None = None  # If it has no anchor too, it is outdated.
    quote: Sequence[str] = ()
    suggestion: str | None = None
    resolved: bool = False
    reply_to: int | None = None
    author: str | None = None
    forge_id: str | None = None
    forge_comment: str | None = None  # The forge's name for the comment itself, which keeps its number steady.
    posted: bool = False
    forge_resolved: bool = False  # As last fetched.
    state_set_by: str | None = None  # The author who last resolved or reopened it here, if not the reviewer.
    sent: bool = False  # To an agent that waits.
    in_head: Sequence[Anchor] = ()  # Its thread's places as they were in head when it was written.
    version: Mapping[str, str] | None = None  # Of its file, or of the whole change, at that time.

    @property
    def id(self) -> str:
        return f"c{self.number}"

    def written_in(self, files: Files, first: "Stored") -> "Stored":
        """With what will later tell how the code has changed. `first` starts its thread."""
        places = []
        for anchor in first.anchors:
            path, lines, _ = follow(files, anchor)
            start, stop = (lines.start, lines.stop) if lines else (0, 0)
            text = files.text(path, anchor.side) or b""
            places.append(in_head(files, anchor._replace(path=path, start=start, stop=stop, text=text)))
        if first.path and not places:  # A forge's thread whose lines are gone.
            return self
        return self._replace(in_head=places, version=version_at(files, places[0].path if places else None))


class CommentTable:
    """The comments, drafts and dismissed annotations of one review, inside one transaction."""

    def __init__(self, store: Store, review: str) -> None:
        self.store, self.review = store, review

    @classmethod
    def of(cls, store: Store, review: str) -> "CommentTable":
        """Since a plan was made, another may have found that its review is one with some other."""
        while key := (store.value(review, "lineage") or {}).get("joined_to"):
            review = key
        return cls(store, review)

    def all(self) -> dict[int, Stored]:
        comments = (Stored(**fields) for fields in self._read("comment"))
        return {comment.number: comment for comment in sorted(comments, key=lambda comment: comment.number)}

    def next_number(self) -> int:
        number: int = (self.store.value(self.review, "last_comment") or 0) + 1
        self.store.put_value(self.review, "last_comment", number)
        return number

    def put(self, comment: Stored) -> None:
        self._write("comment", comment.id, comment._asdict())

    def delete(self, comment: Stored) -> None:
        self.store.delete("comment", review=self.review, name=comment.id)

    def placed(self, files: Files, stale: Sequence[str] = ()) -> tuple[Comment, ...]:
        """In this version, and in its order. Replies follow the comment that they answer, and share its place."""
        comments = self.all().values()
        threads = {each.number: [each] for each in comments if not each.reply_to}
        for each in comments:
            if each.reply_to in threads:
                threads[each.reply_to].append(each)
        placed = (_placed_thread(thread, files, stale) for thread in threads.values())
        ordered = sorted(placed, key=lambda thread: (thread[0].path or "", thread[0].line or 0))
        return tuple(comment for thread in ordered for comment in thread)

    def keep(self, draft: Draft) -> None:
        edited, reply_to = (about and about.key for about in (draft.edited, draft.reply_to))
        fields = {"key": draft.key, "text": draft.text, "for_all_sites": draft.for_all_sites, "author": draft.author}
        fields["annotation"] = draft.annotation and asdict(draft.annotation)
        self._write("draft", draft.key, {**fields, "edited": edited, "reply_to": reply_to, "anchors": draft.anchors})

    def drafts(self, files: Files) -> list[Draft]:
        """Placed in this version. One whose comment is gone, or is now posted, becomes a new comment."""
        drafts = []
        for fields in self._read("draft"):
            annotation = fields.pop("annotation", None)
            drafts.append(Draft(**fields, is_kept=True, annotation=annotation and Annotation(**annotation)))
        comments: dict[object, Comment] = {each.key: each for each in self.placed(files)} if drafts else {}
        for draft in drafts:
            edited, draft.reply_to = comments.get(draft.edited), comments.get(draft.reply_to)  # They were keys.
            draft.edited = edited if edited and not edited.posted else None
            if about := draft.edited or draft.reply_to:
                draft.place = Place.of(about)
            elif draft.anchors:
                draft.place = Place.found(follow(files, draft.anchors[0]), draft.anchors[0].side)
        return drafts

    def dismiss(self, files: Files, annotation: Annotation) -> None:
        """It gets an anchor, so that it follows its line as a comment does, and spares the like on other lines."""
        anchors = [with_twins(files, anchor) for anchor in anchors_at(files, place_of(files, annotation))]
        name = new_key()
        self._write("dismissal", name, {"name": name, "says": _gist(annotation), "anchors": anchors})

    def restore(self, files: Files, annotation: Annotation) -> None:
        for name, _ in self._dismissals(files, [annotation]):
            self.store.delete("dismissal", name=name)

    def dismissed(self, files: Files) -> frozenset[Annotation]:
        return frozenset(annotation for _, annotation in self._dismissals(files, files.review.plan.annotations))

    def _dismissals(self, files: Files, annotations: Sequence[Annotation]) -> Iterator[tuple[str, Annotation]]:
        rows = self._read("dismissal") if annotations else []
        saying = defaultdict(list)
        for annotation in annotations if rows else ():
            saying[_gist(annotation)].append(annotation)
        for row in (row for row in rows if row["says"] in saying):
            (anchor,) = row["anchors"]
            if (found := follow(files, anchor)).lines is not None:
                here = Place.found(found, anchor.side)._replace(end_line=None)
                there = (each for each in saying[row["says"]] if each.path == here.path)
                yield from (
                    (row["name"], each) for each in there if place_of(files, each)._replace(end_line=None) == here
                )

    def take_from(self, other: str) -> int:
        """Moves here what is not on a forge. A reply to what is there needs a copy of its thread. Returns how many."""
        source = CommentTable(self.store, other)
        theirs = source.all().values()
        threads = {each.forge_id: each.number for each in self.all().values() if each.forge_id and not each.reply_to}
        numbers = {each.number: threads[each.forge_id] for each in theirs if each.forge_id in threads}
        moved = 0
        for each in theirs:
            if not each.posted and (each.reply_to is None or each.reply_to in numbers):
                number = numbers[each.number] = self.next_number()
                self.put(each._replace(number=number, reply_to=numbers.get(each.reply_to or 0)))
                source.delete(each)
                moved += 1
        return moved

    def others(self) -> dict[str, dict[int, Stored]]:
        """The comments of the other reviews that have ever had one."""
        names = (row.review for row in self.store.rows("value", name="last_comment") if row.review != self.review)
        return {name: CommentTable(self.store, name).all() for name in names}

    def _read(self, kind: Kind) -> list[dict[str, Any]]:
        rows = self.store.rows(kind, review=self.review)
        for row in rows:
            texts = map(self.store.text, row.texts)
            for name in (name for name in _ANCHOR_FIELDS if name in row.data):
                row.data[name] = [Anchor(**{**place, "text": next(texts)}) for place in row.data[name]]
        return [row.data for row in rows]

    def _write(self, kind: Kind, name: str, fields: dict[str, Any]) -> None:
        data, texts = {key: _storable(value) for key, value in fields.items()}, []
        for key in (key for key in _ANCHOR_FIELDS if key in fields):
            texts += [self.store.put_text(anchor.text) for anchor in fields[key]]
            data[key] = [{**anchor._asdict(), "text": None} for anchor in fields[key]]
        self.store.delete(kind, review=self.review, name=name)
        self.store.add(kind, Row(self.review, name, data, texts))


def _storable(value: object) -> object:
    """A lone surrogate, from an argument or a forge, has no UTF-8 form."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _own_fields(stored: Stored, first: Stored) -> dict[str, Any]:
    """What a reply does not share with its thread."""
    fields = {name: getattr(stored, name) for name in ("id", "body", "suggestion", "author", "key")}
    is_settled = first.resolved and (stored is first or not first.state_set_by)  # An agent may not have read a reply.
    is_unsent = stored.author is None and not (stored.sent or stored.posted or is_settled)
    return {**fields, "posted": bool(stored.posted), "is_unsent": is_unsent}


def _placed_thread(thread: Sequence[Stored], files: Files, stale: Sequence[str]) -> list[Comment]:
    placed = [first := _placed(thread[0], files)]
    for at, reply in enumerate(thread[1:], 1):
        change = _change_under(thread[:at], reply, files, stale)
        own = _own_fields(reply, thread[0])
        placed.append(
            replace(first, reply_to=first.id, also_at=(), code_change=change, has_unposted_state=False, **own)
        )
    return placed


def _change_under(earlier: Sequence[Stored], reply: Stored, files: Files, stale: Sequence[str]) -> CodeChange | None:
    """Since whoever began the thread last asked for something, so that a second "Done" does not pass on the first."""
    first = earlier[0]
    if reply.author == first.author and any(each.author != first.author for each in earlier):
        return None  # It asks again.
    asked = first
    if reply.author != first.author:
        asked = [each for each in earlier if each.author == first.author][-1]
    if asked.version is not None:
        return code_change(files, asked.id, asked.in_head, asked.version, stale)
    if first.author is None and first.anchors and first.anchors[0].side == NEW:  # An earlier release stored it.
        return code_change(files, first.id, first.anchors, None, stale)
    return None  # A forge does not tell what its comments were written on.


def _placed(stored: Stored, files: Files) -> Comment:
    place, is_gone, changed = Place(stored.path), stored.path is not None, False
    found = [follow(files, anchor) for anchor in stored.anchors]
    if found:
        place = Place.found(found[0], stored.anchors[0].side)
        is_gone, changed = found[0].lines is None, found[0].changed
    is_set_here = bool(stored.forge_id) and bool(stored.resolved) != bool(stored.forge_resolved)
    sites = (site for site in found[1:] if site.lines is not None)
    return Comment(
        **_own_fields(stored, stored),
        **place._asdict(),
        state="resolved" if stored.resolved else "outdated" if is_gone else "open",
        quote=tuple(stored.quote),
        changed=changed or is_gone,
        also_at=tuple(Location(path=site.path, line=site.lines.start + 1 if site.lines else None) for site in sites),
        forge_id=stored.forge_id,
        resolved_by=stored.state_set_by if stored.resolved else None,
        has_unposted_state=is_set_here and stored.state_set_by is None,
    )
