"""A comment that is being written. A suggestion is typed as the forges have it, in a fence named `suggestion`."""

import re
import secrets
from dataclasses import dataclass, field

from differential.model.review import Comment
from differential.review.comments.anchors import Anchor, follow
from differential.review.comments.changes import WHOLE_CHANGE, Place, quote_of
from differential.review.comments.table import storable
from differential.review.files import Files
from differential.review.store import Row, Store

_SUGGESTION = re.compile(r"^(`{3,})suggestion[ \t]*\n(.*?)\n?(?<=\n)\1[ \t]*$", re.MULTILINE | re.DOTALL)


@dataclass
class Draft:
    place: Place = WHOLE_CHANGE
    text: str = ""
    edited: Comment | None = None
    reply_to: Comment | None = None
    anchors: list[Anchor] = field(default_factory=list)  # Its own place, then the sites that repeat the edit there.
    for_all_sites: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    is_kept: bool = False  # The store has it.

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
        return not self.reply_to and self.place.side == "head" and any(a.stop > a.start for a in self.anchors[:1])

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
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", suggestion))])
    block = [f"{fence}suggestion", suggestion, fence] if suggestion else [f"{fence}suggestion", fence]
    return "\n".join([body, "", *block] if body else block)


def keep_draft(store: Store, review: str, draft: Draft) -> None:
    store.delete("drafts", name=draft.id)
    data = {
        "text": storable(draft.text),
        "edited": draft.edited and draft.edited.key,
        "reply_to": draft.reply_to and draft.reply_to.key,
        "place": draft.anchors[0][:-1] if draft.anchors else None,
        "for_all_sites": draft.for_all_sites,
    }
    store.add(
        "drafts", Row(review, draft.id, data, head=store.put_text(draft.anchors[0].text if draft.anchors else b""))
    )


def kept_drafts(store: Store, files: Files) -> list[Draft]:
    """Placed in this version. One whose comment is gone, or is now posted, becomes a new comment."""
    comments = {comment.key: comment for comment in files.review.state.comments}
    drafts = []
    for row in store.rows("drafts", review=files.review.key):
        draft = Draft(text=row.data["text"], for_all_sites=row.data["for_all_sites"], id=row.name, is_kept=True)
        edited, draft.reply_to = comments.get(row.data["edited"]), comments.get(row.data["reply_to"])
        draft.edited = edited if edited and not edited.posted else None
        if about := draft.edited or draft.reply_to:
            draft.place = Place(about.path, about.line, about.end_line, about.side)
        elif row.data["place"]:
            path, side, start, stop = row.data["place"]
            draft.anchors = [Anchor(path, side, start, stop, store.text(row.head))]
            found = follow(files, draft.anchors[0])
            draft.place = Place(found.path if found else path, side="head" if side else "base")
            if found and found.lines:
                draft.place = draft.place._replace(line=found.lines.start + 1, end_line=found.lines.stop)
        drafts.append(draft)
    return drafts
