"""Blocks and excerpts as rows. Every view of the diff draws these, and decides only how they look.

Each row knows its hunk and each line its numbers, so a view can mark, search or jump from any of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple

from differential.model.change import NEW, OLD, Texts, original_key
from differential.model.kinds import Side
from differential.model.plan import Annotation, Hunk, Withdrawn
from differential.model.proof import Original
from differential.model.review import Comment
from differential.text import count
from differential.views import captions
from differential.views.forge_links import ForgeLinks
from differential.views.highlight import Fragment, Fragments, HighlightedFile, plain_fragments
from differential.views.index import Index, first_line, seen_original, side_number
from differential.views.layout import CONTEXT_OF_AMENDMENT, Block, Elided, Placed, Unchanged
from differential.views.overview import about_annotation, on_side, where, without_lines

MOST_COMMENTED_LINES = 7  # The last of a long range. With its context, a hunk of one line takes as many.

Sign = Literal[" ", "-", "+", "~"]  # The last is for context that another hunk rewrote, drawn as it is in head.
NoteKind = Literal["caption", "elided", "unended", "notice", "annotation", "lineless", "comment"]


class BlockHeading(NamedTuple):
    hunks: list[Hunk]
    line: int | None
    scope: str
    url: str | None
    listed: bool


class CodeLine(NamedTuple):
    sign: Sign
    old: int | None  # One-based. For a line of an original, in the original's file.
    new: int | None
    fragments: list[Fragment]
    hunk: Hunk | None = None  # None for an unchanged line.
    aside: bool = False  # Its hunk is here only as context.
    opens: bool = False  # It is the first line of its hunk here.
    original: bool = False  # It is a line of what its hunk is read against, and of neither side of this file.
    uncovered: bool = False  # A coverage report says that no test ran it.

    @property
    def text(self) -> str:
        return "".join(fragment.text for fragment in self.fragments)


class NoteLine(NamedTuple):
    """Words among the lines. They are not escaped yet."""

    kind: NoteKind
    text: str
    other: Hunk | None = None  # A hunk that a view can link to.
    comment: Comment | None = None  # The comment that this is a line of.
    opens: bool = False  # It is the comment's first line, which names it.
    annotation: Annotation | None = None


class Excerpt(NamedTuple):
    """What a view draws apart from the hunks: a withdrawn change, or a thread whose lines no block has."""

    title: str  # Not escaped yet.
    rows: list[CodeLine | NoteLine]


Row = BlockHeading | CodeLine | NoteLine


class DiffRows:
    def __init__(self, index: Index, texts: Texts) -> None:
        self._index, self._texts, self._links = index, texts, ForgeLinks(index)
        self._files: dict[str, HighlightedFile] = {}

    def heading(self, block: Block) -> BlockHeading:
        first = block.hunks[0]
        return BlockHeading(
            block.hunks, first_line(first), captions.scope_of(block), self._links.to_hunk(first), block.listed
        )

    def of(self, block: Block, *, syntax: bool = True) -> list[Row]:
        first = block.hunks[0]
        rows: list[Row] = [self.heading(block)]
        if not block.parts:
            return [*rows, NoteLine("lineless", without_lines(first), first)]
        # Those of a list do not adjoin.
        for _, run in groupby(block.parts, lambda part: id(part) if block.listed else isinstance(part, Elided)):
            parts = list(run)
            rows += (NoteLine("elided", *captions.about_elided(p, self._index)) for p in parts if isinstance(p, Elided))
            rows += self._adjoining(block.path, [part for part in parts if not isinstance(part, Elided)], syntax)
        return list(_once(rows))

    def original(self, original: Original, *, syntax: bool = True) -> list[CodeLine]:
        """As unchanged lines."""
        lines = self._file_of(original).old.unmarked(_numbers(original), syntax)
        return [CodeLine(" ", at + 1, None, fragments) for at, fragments in lines.items()]

    def thread(self, thread: Sequence[Comment], *, syntax: bool = True) -> Excerpt:
        """Under the lines that it stands on."""
        first = thread[0]
        lines = []
        if first.path and first.line and first.end_line:
            numbers = range(first.line - 1, first.end_line)
            lines = self._lines(first.path, first.side, numbers, syntax)
            if not lines and not first.changed:
                quoted = zip(numbers, first.quote, strict=False)
                lines = [_numbered(" ", first.side, at, plain_fragments(text)) for at, text in quoted]
        title = on_side(where(first), first.side) if lines else where(first)
        return Excerpt(title, [*lines[-MOST_COMMENTED_LINES:], *comment_rows(thread)])

    def withdrawn(self, gone: Withdrawn, most: int | None = None, *, context: int = CONTEXT_OF_AMENDMENT) -> Excerpt:
        """From the text that was seen to head: what had been added goes, and what had been removed comes back."""
        rows: list[CodeLine | NoteLine] = [_unnumbered("-", text) for text in gone.new_lines[:most]]
        rows += (_unnumbered("+", text) for text in gone.old_lines[:most])
        if more := len(gone.new_lines) + len(gone.old_lines) - len(rows):
            rows.append(NoteLine("elided", f"{count(more, 'more line')}: differential show --all"))
        if context and gone.line:
            start, stop = gone.line - 1, gone.line - 1 + gone.old_count
            above, below = (
                [line._replace(aside=line.sign == "+") for line in self._lines(gone.path, "head", numbers, False)]
                for numbers in (range(start - context, start), range(stop, stop + context))
            )
            rows = [*above, *rows, *below]
        return Excerpt(captions.about_withdrawal(gone), rows)

    def _lines(self, path: str, side: Side, numbers: range, syntax: bool) -> list[CodeLine]:
        """There are none of a file whose text the plan does not have."""
        if not any(hunk.size for hunk in self._index.in_file.get(path, ())):
            return []
        file = self._file(path, path)
        return file_lines(self._index, path, side, (file.new if side == "head" else file.old).unmarked(numbers, syntax))

    def _file(self, key: str, path: str) -> HighlightedFile:
        if key not in self._files:
            self._files[key] = HighlightedFile(path, *self._texts[key])
        return self._files[key]

    def _file_of(self, original: Original) -> HighlightedFile:
        return self._file(original_key(original.side, original.path), original.path)

    def _adjoining(self, path: str, parts: list[Placed | Unchanged], syntax: bool) -> Iterator[Row]:
        """Parts that follow each other with no gap, so that each side is coloured in one pass."""
        file = self._file(path, path)
        ranges = [_ranges(part, len(file.new.lines)) for part in parts]
        hunks = [part.hunk for part in parts if isinstance(part, Placed)]
        old, new = file.fragments(hunks, ranges, syntax)
        for part, (removed, added) in zip(parts, ranges, strict=True):
            if isinstance(part, Unchanged):
                shift = part.old_start - part.new_start
                lines = [CodeLine(" ", at + shift + 1, at + 1, new[at]) for at in added]
            else:
                hunk, aside = part.hunk, part.aside is not None
                lines = [CodeLine("-", at + 1, None, old[at], hunk, aside) for at in removed]
                is_due = not (seen_original(hunk) and self._index.is_seen(hunk))
                if hunk.original and hunk.action == "read" and is_due and not aside:
                    lines = self._against(file, hunk, hunk.original, lines, syntax)
                else:
                    lines += [CodeLine(_sign(part), None, at + 1, new[at], hunk, aside) for at in added]
                lines[0] = lines[0]._replace(opens=True)
                if not aside:
                    yield from (NoteLine("caption", *caption) for caption in captions.about_hunk(hunk, self._index))
            for line in lines:
                yield _with_coverage(self._index, path, line)
                yield from self._notes_under(path, line, file)

    def _against(
        self, file: HighlightedFile, hunk: Hunk, original: Original, old: list[CodeLine], syntax: bool
    ) -> list[CodeLine]:
        """The seen text has already lost the hunk's old lines. A line that it shares with head is drawn once."""
        source, numbers, added = self._file_of(original), _numbers(original), hunk.span.on(NEW)
        theirs, own = file.against(source, numbers, added, syntax)
        gone = [CodeLine("-", at + 1, None, fragments, hunk, original=True) for at, fragments in theirs.items()]
        if original.side != "seen":
            return old + gone + [CodeLine("+", None, at + 1, own[at], hunk) for at in added]
        texts = source.old.lines[numbers.start : numbers.stop]
        if len(added) == 1 < len(texts) and file.new.lines[added[0]] in texts:
            at = texts.index(file.new.lines[added[0]])
            plain = source.old.unmarked(numbers, syntax)
            gone = [line._replace(fragments=plain[number]) for number, line in zip(numbers, gone, strict=True)]
            gone[at] = CodeLine(" ", None, added[0] + 1, gone[at].fragments, hunk)
            return gone
        return gone + [CodeLine("+", None, at + 1, own[at], hunk) for at in added]

    def _notes_under(self, path: str, line: CodeLine, file: HighlightedFile) -> Iterator[NoteLine]:
        is_own = line.hunk and not line.original
        if is_own and (line.new or line.old) == (file.new if line.new else file.old).unended:
            yield NoteLine("unended", "no newline at the end of the file")
        yield from notices_on(self._index, path, line)
        if self._index.comments:
            yield from comment_rows(self._comments_under(path, line))

    def _comments_under(self, path: str, line: CodeLine) -> list[Comment]:
        at, hunk = self._index.comments_at, line.hunk
        if hunk and line.aside and self._index.is_unread(hunk):
            return []  # They are drawn where the hunk is read.
        if not line.original:
            return comments_on(self._index, path, line)
        if not (hunk and (seen := seen_original(hunk)) and line.old):
            return []
        # An outdated comment stands under its own lines once more, as they go, and so need not quote them.
        above = tuple(self._file_of(seen).old.lines[: line.old])
        gone = (each for each in at.get((path, "head", None), ()) if each.quote)
        return [replace(each, quote=()) for each in gone if above[-len(each.quote) :] == each.quote]


def file_lines(index: Index, path: str, side: Side, lines: Fragments) -> list[CodeLine]:
    """Lines of one version of any file, each with its sign and its hunk in the change."""
    sign: Sign = "+" if side == "head" else "-"
    hunks = {at: hunk for hunk in index.in_file.get(path, ()) for at in hunk.span.on(side_number(side)) if at in lines}
    numbered = (
        _numbered(sign if at in hunks else " ", side, at, fragments)._replace(hunk=hunks.get(at))
        for at, fragments in lines.items()
    )
    return [_with_coverage(index, path, line) for line in numbered]


def _with_coverage(index: Index, path: str, line: CodeLine) -> CodeLine:
    return line._replace(uncovered=True) if line.new in index.uncovered.get(path, ()) and not line.aside else line


def _numbered(sign: Sign, side: Side, at: int, fragments: list[Fragment]) -> CodeLine:
    return CodeLine(sign, None, at + 1, fragments) if side == "head" else CodeLine(sign, at + 1, None, fragments)


def _unnumbered(sign: Sign, text: str) -> CodeLine:
    return CodeLine(sign, None, None, plain_fragments(text), original=True)


def notices_on_file(index: Index, path: str) -> list[NoteLine]:
    return [NoteLine("notice", notice.message) for notice in index.notices_at.get((path, "head", None), ())]


def notices_on(index: Index, path: str, line: CodeLine, *, in_full: bool = False) -> list[NoteLine]:
    """The annotations too. Unless `in_full`, a notice with many places has its message only at the first."""
    number = line.new or line.old
    if line.original or not number:
        return []
    side: Side = "head" if line.new else "base"
    rows = [
        NoteLine("notice", notice.message if in_full else captions.about_notice(notice, (path, number)))
        for notice in index.notices_at.get((path, side, number), ())
    ]
    findings = () if line.aside else index.findings_at.get((path, side, number), ())
    return rows + [NoteLine("annotation", about_annotation(each), annotation=each) for each in findings]


def comments_on(index: Index, path: str, line: CodeLine) -> list[Comment]:
    sides: dict[Side, int | None] = {"base": line.old, "head": line.new}
    return [
        each for side, number in sides.items() if number for each in index.comments_at.get((path, side, number), ())
    ]


def comment_rows(comments: Iterable[Comment]) -> list[NoteLine]:
    """A row for each line of each comment."""
    return [
        NoteLine("comment", text, comment=comment, opens=at == 0)
        for comment in comments
        for at, text in enumerate(captions.comment_lines(comment))
    ]


def _once(rows: list[Row]) -> Iterator[Row]:
    """A block names the other end of a move once for each declaration, and not at all if it draws that end too."""
    drawn = {row.hunk.id for row in rows if isinstance(row, CodeLine) and row.hunk}
    named = set()
    for row in rows:
        if isinstance(row, NoteLine) and row.kind == "caption" and (other := row.other):
            end = other.path, other.scope, bool(other.new_count)
            if other.id in drawn or end in named:
                continue
            named.add(end)
        yield row


def _numbers(original: Original) -> range:
    return range(original.first, original.stop)


def _sign(part: Placed) -> Sign:
    """A copy is read against its original, so the lines that equal it are its unchanged ones."""
    if part.aside is None:
        return "+"
    if part.hunk.why == "copy":
        return " "
    return "~" if part.hunk.old_count else "+"


def _ranges(part: Placed | Unchanged, length: int) -> tuple[range, range]:
    """The old and the new lines that are drawn."""
    if isinstance(part, Unchanged):
        return range(0), range(part.new_start, min(part.new_start + part.length, length))
    old, new = part.hunk.span.on(OLD), part.hunk.span.on(NEW)
    if part.aside is None:
        return old, new
    drawn = slice(part.aside.start, part.aside.stop)
    return (range(0), new[drawn]) if new else (old[drawn], range(0))
