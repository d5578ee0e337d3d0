"""A block as rows of styled segments. Every view of the diff draws these, and decides only how they look.

Each row knows its hunk and each line its numbers, so a view can mark, search or jump from any of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from differential.model.change import NEW, SIDE_NAMES, Texts, original_key
from differential.model.comment import Comment
from differential.model.plan import Hunk, Original, Withdrawn
from differential.text import count
from differential.views import captions
from differential.views.captions import comment_lines
from differential.views.highlight import Segment, StyledFile, plain_segments
from differential.views.index import Index, first_line, seen_original
from differential.views.layout import CONTEXT_OF_AMENDMENT, Block, Elided, Placed, Unchanged
from differential.views.links import Links
from differential.views.overview import place, where, without_lines

Sign = Literal[" ", "-", "+", "~"]  # The last is for context that another hunk rewrote, drawn as it is in head.
NoteKind = Literal["caption", "elided", "unended", "notice", "lineless", "comment"]


class Heading(NamedTuple):
    hunks: list[Hunk]
    line: int | None
    scope: str
    url: str | None
    listed: bool


class Line(NamedTuple):
    sign: Sign
    old: int | None  # One-based. For a line of an original, in the original's file.
    new: int | None
    segments: list[Segment]
    hunk: Hunk | None = None  # None for an unchanged line.
    aside: bool = False  # Its hunk is here only as context.
    opens: bool = False  # It is the first line of its hunk here.
    original: bool = False  # It is a line of what its hunk is read against, and of neither side of this file.


class Note(NamedTuple):
    """Words among the lines. They are not escaped yet."""

    kind: NoteKind
    text: str
    other: Hunk | None = None  # A hunk that a view can link to.
    comment: Comment | None = None  # The comment that this is a line of. Its first line names it.


Row = Heading | Line | Note


class Rows:
    def __init__(self, index: Index, texts: Texts) -> None:
        self._index, self._texts, self._links = index, texts, Links(index)
        self._files: dict[str, StyledFile] = {}

    def of(self, block: Block, *, syntax: bool = True) -> list[Row]:
        first = block.hunks[0]
        scope, url = captions.scope_of(block), self._links.to_hunk(first)
        rows: list[Row] = [Heading(block.hunks, first_line(first), scope, url, block.listed)]
        if not block.parts:
            return [*rows, Note("lineless", without_lines(first), first)]
        # Those of a list do not adjoin.
        for _, run in groupby(block.parts, lambda part: id(part) if block.listed else isinstance(part, Elided)):
            parts = list(run)
            rows += (Note("elided", *captions.about_elided(p, self._index)) for p in parts if isinstance(p, Elided))
            rows += self._adjoining(block.path, [part for part in parts if not isinstance(part, Elided)], syntax)
        return list(_once(rows))

    def original(self, original: Original, *, syntax: bool = True) -> list[Line]:
        """As unchanged lines."""
        numbers = _numbers(original)
        segments = self._file_of(original).old.segments([numbers], {}, syntax)
        return [Line(" ", at + 1, None, segments[at]) for at in numbers]

    def commented(self, comment: Comment, *, syntax: bool = True) -> list[Line]:
        """The lines that a comment stands on."""
        if not (comment.path and comment.line and comment.end_line):
            return []
        numbers, side = range(comment.line - 1, comment.end_line), SIDE_NAMES.index(comment.side)
        quoted = zip(numbers, () if comment.changed else comment.quote, strict=False)
        return self.lines(comment.path, side, numbers, syntax=syntax) or [
            _numbered(" ", side, at, plain_segments(text)) for at, text in quoted
        ]

    def lines(self, path: str, side: int, numbers: range, *, syntax: bool = True) -> list[Line]:
        """Each with its sign in the change. There are none of a file whose text the plan does not have."""
        if not (hunks := [hunk for hunk in self._index.in_file.get(path, ()) if hunk.size]):
            return []
        file = self._file(path, path)
        text, changed = (file.old, file.new)[side], {at for hunk in hunks for at in hunk.span.on(side)}
        segments = text.segments([range(max(numbers.start, 0), min(numbers.stop, len(text.lines)))], {}, syntax)
        return [_numbered(("+" if side else "-") if at in changed else " ", side, at, segments[at]) for at in segments]

    def _file(self, key: str, path: str) -> StyledFile:
        if key not in self._files:
            self._files[key] = StyledFile(path, *self._texts[key])
        return self._files[key]

    def _file_of(self, original: Original) -> StyledFile:
        return self._file(original_key(original.side, original.path), original.path)

    def _adjoining(self, path: str, parts: list[Placed | Unchanged], syntax: bool) -> Iterator[Row]:
        """Parts that follow each other with no gap, so that each side is coloured in one pass."""
        file = self._file(path, path)
        ranges = [_ranges(part, len(file.new.lines)) for part in parts]
        hunks = [part.hunk for part in parts if isinstance(part, Placed)]
        old, new = file.segments(hunks, ranges, syntax)
        for part, (removed, added) in zip(parts, ranges, strict=True):
            if isinstance(part, Unchanged):
                shift = part.old_start - part.new_start
                lines = [Line(" ", at + shift + 1, at + 1, new[at]) for at in added]
            else:
                hunk, aside = part.hunk, part.aside is not None
                lines = [Line("-", at + 1, None, old[at], hunk, aside) for at in removed]
                is_due = not (seen_original(hunk) and self._index.is_seen(hunk))
                if hunk.original and hunk.action == "read" and is_due and not aside:
                    lines = self._against(file, hunk, hunk.original, lines, syntax)
                else:
                    lines += [Line(_sign(part), None, at + 1, new[at], hunk, aside) for at in added]
                lines[0] = lines[0]._replace(opens=True)
                if not aside:
                    yield from (Note("caption", *caption) for caption in captions.about_hunk(hunk, self._index))
            for line in lines:
                yield line
                yield from self._notes_under(path, line, file)

    def _against(self, file: StyledFile, hunk: Hunk, original: Original, old: list[Line], syntax: bool) -> list[Line]:
        """The seen text has already lost the hunk's old lines. A line that it shares with head is drawn once."""
        source, numbers, added = self._file_of(original), _numbers(original), hunk.span.on(NEW)
        theirs, own = file.against(source, numbers, added, syntax)
        gone = [Line("-", at + 1, None, segments, hunk, original=True) for at, segments in theirs.items()]
        if original.side != "seen":
            return old + gone + [Line("+", None, at + 1, own[at], hunk) for at in added]
        texts = source.old.lines[numbers.start : numbers.stop]
        if len(added) == 1 < len(texts) and file.new.lines[added[0]] in texts:
            at = texts.index(file.new.lines[added[0]])
            plain = source.old.segments([numbers], {}, syntax)
            gone = [line._replace(segments=plain[number]) for number, line in zip(numbers, gone, strict=True)]
            gone[at] = Line(" ", None, added[0] + 1, gone[at].segments, hunk)
            return gone
        return gone + [Line("+", None, at + 1, own[at], hunk) for at in added]

    def _notes_under(self, path: str, line: Line, file: StyledFile) -> Iterator[Note]:
        is_own = line.hunk and not line.original
        if is_own and (line.new or line.old) == (file.new if line.new else file.old).unended:
            yield Note("unended", "no newline at the end of the file")
        if line.new:
            for notice in self._index.notices_at.get((path, line.new), ()):
                yield Note("notice", captions.about_notice(notice, (path, line.new)))
        elif not line.original:
            for notice in self._index.notices_at_removed.get((path, line.old), ()):
                yield Note("notice", captions.about_notice(notice, (path, line.old)))
        if self._index.comments:
            yield from comment_rows(self._comments_under(path, line))

    def _comments_under(self, path: str, line: Line) -> list[Comment]:
        at, hunk = self._index.comments_at, line.hunk
        if hunk and line.aside and hunk.action == "read" and not self._index.is_seen(hunk):
            return []  # They are drawn where the hunk is read.
        if not line.original:
            sides = (("base", line.old), ("head", line.new))
            return [comment for side, number in sides if number for comment in at.get((path, side, number), ())]
        if not (hunk and (seen := seen_original(hunk)) and line.old):
            return []
        # An outdated comment stands under its own lines once more, as they go, and so need not quote them.
        above = tuple(self._file_of(seen).old.lines[: line.old])
        gone = (each for each in at.get((path, "head", None), ()) if each.quote)
        return [each.model_copy(update={"quote": ()}) for each in gone if above[-len(each.quote) :] == each.quote]


def _numbered(sign: Sign, side: int, at: int, segments: list[Segment]) -> Line:
    return Line(sign, None if side else at + 1, at + 1 if side else None, segments)


def plain_line(sign: Sign, text: str) -> Line:
    """With no number."""
    return Line(sign, None, None, plain_segments(text), original=True)


def comment_rows(comments: Iterable[Comment]) -> list[Note]:
    """A row for each line of each comment."""
    return [Note("comment", text, comment=comment) for comment in comments for text in comment_lines(comment)]


def _once(rows: list[Row]) -> Iterator[Row]:
    """A block names the other end of a move once for each declaration, and not at all if it draws that end too."""
    drawn = {row.hunk.id for row in rows if isinstance(row, Line) and row.hunk}
    named = set()
    for row in rows:
        if isinstance(row, Note) and row.kind == "caption" and (other := row.other):
            end = other.path, other.scope, bool(other.new_count)
            if other.id in drawn or end in named:
                continue
            named.add(end)
        yield row


def _numbers(original: Original) -> range:
    return range(original.start - 1, original.start - 1 + original.count)


def _sign(part: Placed) -> Sign:
    """A copy is read against its original, so the lines that equal it are its unchanged ones."""
    if part.aside is None:
        return "+"
    return " " if part.hunk.why == "copy" else "~" if part.hunk.old_count else "+"


def _ranges(part: Placed | Unchanged, length: int) -> tuple[range, range]:
    """The old and the new lines that are drawn."""
    if isinstance(part, Unchanged):
        return range(0), range(part.new_start, min(part.new_start + part.length, length))
    old, new = range(*part.hunk.span[:2]), range(*part.hunk.span[2:])
    if part.aside is None:
        return old, new
    drawn = slice(part.aside.start, part.aside.stop)
    return (range(0), new[drawn]) if new else (old[drawn], range(0))


MOST_COMMENTED_LINES = 7  # The last of a long range. With its context, a hunk of one line takes as many.


class Excerpt(NamedTuple):
    """Not escaped yet."""

    title: str
    rows: list[Line | Note]


def of_withdrawn(gone: Withdrawn, most: int | None = None, source: Rows | None = None) -> Excerpt:
    """From the text that was seen to head: what had been added goes, and what had been removed comes back.

    With a `source`, it stands among the lines of head.
    """
    scope = f" in {gone.scope}" if gone.scope else ""
    fates = [(gone.new_count, "added line", "gone"), (gone.old_count, "removed line", "back")]
    words = ", ".join(f"{count(number, noun)} {fate}" for number, noun, fate in fates if number)
    if gone.note:
        words = f"{words} ({gone.note})" if words else gone.note
    title = f"Withdrawn from {place(gone.path, gone.line)}{scope}: {words}"
    rows: list[Line | Note] = [plain_line("-", text) for text in gone.new_lines[:most]]
    rows += (plain_line("+", text) for text in gone.old_lines[:most])
    if more := len(gone.new_lines) + len(gone.old_lines) - len(rows):
        rows.append(Note("elided", f"{count(more, 'more line')}: differential show --all"))
    if source and gone.line:
        start, stop = gone.line - 1, gone.line - 1 + gone.old_count
        above, below = (
            [line._replace(aside=line.sign == "+") for line in source.lines(gone.path, NEW, numbers, syntax=False)]
            for numbers in (range(start - CONTEXT_OF_AMENDMENT, start), range(stop, stop + CONTEXT_OF_AMENDMENT))
        )
        rows = [*above, *rows, *below]
    return Excerpt(title, rows)


def threads(index: Index) -> list[list[Comment]]:
    found = defaultdict(list)
    for comment in index.comments:
        found[comment.reply_to or comment.id].append(comment)
    return list(found.values())


def of_thread(thread: Sequence[Comment], rows: Rows, *, syntax: bool = True) -> Excerpt:
    first = thread[0]
    lines = rows.commented(first, syntax=syntax)[-MOST_COMMENTED_LINES:]
    return Excerpt(
        where(first) + " in the base" * bool(lines and first.side == "base"), [*lines, *comment_rows(thread)]
    )


def nearest_hunk(comment: Comment, index: Index) -> Hunk | None:
    """The hunk that holds its line, or else the nearest in its file. With no line, the first that is left to read."""
    hunks = index.in_file.get(comment.path or "", [])
    if not comment.end_line:
        return min(hunks, key=lambda hunk: hunk.action != "read" or index.is_seen(hunk), default=None)
    at, side = comment.end_line - 1, comment.side == "head"

    def distance(hunk: Hunk) -> int:
        lines = hunk.span.on(side)
        return 0 if at in lines else 1 + min(abs(at - lines.start), abs(at - lines.stop))

    return min(hunks, key=distance, default=None)
