"""The comments of one review, as the store keeps them."""

from collections import defaultdict
from typing import NamedTuple

from differential.review.comments.anchors import Anchor
from differential.review.store import Row, Store


class Stored(NamedTuple):
    number: int
    body: str
    path: str | None = None
    quote: tuple[str, ...] = ()
    suggestion: str | None = None
    resolved: bool = False
    reply_to: int | None = None
    author: str | None = None
    forge_id: str | None = None
    forge_comment: str | None = None  # The forge's name for the comment itself, which keeps its number steady.
    posted: bool = False
    forge_resolved: bool = False  # As last fetched.
    key: str = ""


class CommentTable:
    """Inside one transaction."""

    def __init__(self, store: Store, review: str) -> None:
        self.store, self.review = store, review

    def all(self) -> dict[int, Stored]:
        rows = self.store.rows("comments", review=self.review)
        comments = (Stored(**{**row.data, "quote": tuple(row.data["quote"])}) for row in rows)
        return {comment.number: comment for comment in sorted(comments, key=lambda comment: comment.number)}

    def anchors(self) -> dict[int, list[Anchor]]:
        """By number: where it was written, then its other sites. Empty for a reply, and for the whole change."""
        found = defaultdict(list)
        for row in self.store.rows("anchors", review=self.review):
            found[int(row.name)].append(Anchor(**row.data, text=self.store.text(row.head)))
        return found

    def next_number(self) -> int:
        number: int = (self.store.value(self.review, "last_comment") or 0) + 1
        self.store.put_value(self.review, "last_comment", number)
        return number

    def put(self, comment: Stored, anchors: list[Anchor] | None = None) -> None:
        """With None, its anchors stay."""
        name = str(comment.number)
        if anchors is not None:
            self.delete(comment.number)
            for anchor in anchors:
                place = anchor._asdict()
                text = self.store.put_text(place.pop("text"))
                self.store.add("anchors", Row(self.review, name, place, head=text))
        self.store.delete("comments", review=self.review, name=name)
        self.store.add("comments", Row(self.review, name, {k: storable(v) for k, v in comment._asdict().items()}))

    def delete(self, number: int) -> None:
        self.store.delete("comments", review=self.review, name=str(number))
        self.store.delete("anchors", review=self.review, name=str(number))

    def take_from(self, source: "CommentTable") -> int:
        """Moves here what is not on a forge. A reply to what is there needs a copy of its thread. Returns how many."""
        theirs, anchors = source.all(), source.anchors()
        threads = {each.forge_id: each.number for each in self.all().values() if each.forge_id and not each.reply_to}
        numbers = {each.number: threads[each.forge_id] for each in theirs.values() if each.forge_id in threads}
        moved = 0
        for each in theirs.values():
            if not each.posted and (each.reply_to is None or each.reply_to in numbers):
                number = numbers[each.number] = self.next_number()
                self.put(each._replace(number=number, reply_to=numbers.get(each.reply_to or 0)), anchors[each.number])
                source.delete(each.number)
                moved += 1
        return moved

    def others(self) -> list["CommentTable"]:
        """The other reviews that have ever had a comment."""
        rows = self.store.rows("reviews", name="last_comment")
        return [CommentTable(self.store, row.review) for row in rows if row.review != self.review]


def storable(value: object) -> object:
    """A lone surrogate, from an argument or a forge, has no UTF-8 form."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
