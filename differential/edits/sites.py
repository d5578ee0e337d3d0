"""All that can be learnt of one file alone: its sites and their edits, its declarations and its rows."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from differential.edits.cutting import cut, cut_by_line
from differential.edits.edits import edits_of
from differential.edits.imports import reordered_imports
from differential.edits.piece import Edit
from differential.model.change import FileChange, Span
from differential.model.plan import Role
from differential.model.tokens import Token, has_words, join
from differential.similarity.tiers import Corpus
from differential.syntax.declarations import Declaration, declarations_in
from differential.syntax.languages import Language, suffix_of
from differential.syntax.parsed import ParsedFile, language_for, sides_of

SHORT_GAP = 4  # Git splits a rewrapped statement at lines that happen to match; they are few in a row.
MOST_JOINED = 8  # Hunks that are tried together for being one piece of formatting.
MOVED_SHARE = 0.5  # A declaration with fewer of its lines changed was edited where it stands.


class Site(NamedTuple):
    """Old and new lines that belong together. It has several spans where git split one statement."""

    old_file: int
    new_file: int  # Another file where the site is inside a moved declaration.
    spans: tuple[Span, ...]
    edits: tuple[Edit, ...]  # Empty where only the format changes.
    moved: str = ""  # The moved declaration that it is in.
    parts: tuple["Site", ...] = ()  # Its lines taken apart, for when the whole repeats nothing.


class SideFacts(NamedTuple):
    rows: dict[int, bytes]  # The joined tokens of each changed line, and of each declaration that may have moved.
    declarations: list[Declaration]


class FileFacts(NamedTuple):
    dialect: str
    sites: list[Site]
    sides: tuple[SideFacts, SideFacts]
    carried: Corpus[Token]  # For each site, the tokens that it leaves alone.


def study(index: int, file: FileChange, role: Role, find_sites: bool) -> FileFacts:
    try:
        return _study(index, file, role, find_sites, language_for(file))
    except RecursionError:  # Nested too deeply to walk.
        return _study(index, file, role, find_sites, None)


def _study(index: int, file: FileChange, role: Role, find_sites: bool, language: Language | None) -> FileFacts:
    old, new = sides_of(file, language)
    sites = []
    carried: list[set[Token]] = []
    for spans, is_format in _pieces(old, new, file.spans) if find_sites else ():
        whole = extent(spans)
        edits = () if is_format else edits_of(old, new, whole, role)
        parts = tuple(_parts(index, old, new, spans, role)) if edits and language and whole.size > 3 else ()
        sites.append(Site(index, index, tuple(spans), edits, "", parts))
        if edits:
            carried.append(set(old.tokens(*whole[:2])).intersection(new.tokens(*whole[2:])))
    facts = _facts(old, role), _facts(new, role)
    # Edits match only within one dialect.
    return FileFacts(new.dialect or "." + suffix_of(file.path), sites, facts, Corpus(carried))


def _parts(index: int, old: ParsedFile, new: ParsedFile, spans: list[Span], role: Role) -> Iterator[Site]:
    paired = [span for span in spans if span.old_stop > span.old_start and span.new_stop > span.new_start]
    for part in (part for span in paired for part in cut_by_line(old, new, span)):
        if [part] != spans and part.old_stop > part.old_start and part.new_stop > part.new_start:
            edits = edits_of(old, new, part, role)
            before, after = b"".join(old.lines[slice(*part[:2])]), b"".join(new.lines[slice(*part[2:])])
            # Beside an edit, a comma that was optional may no longer be.
            if edits or (b"".join(before.split()) == b"".join(after.split()) and has_words(before)):
                yield Site(index, index, (part,), edits)


def extent(spans: Sequence[Span]) -> Span:
    return spans[0] if len(spans) == 1 else Span(spans[0][0], spans[-1][1], spans[0][2], spans[-1][3])


def _facts(side: ParsedFile, role: Role) -> SideFacts:
    ranges = [(first, stop) for first, stop in side.changed if stop > first]
    if role == "docs" and not side.language:  # Most of a huge change can be this, and nothing needs its tokens.
        return SideFacts({line: side.lines[line] for first, stop in ranges for line in range(first, stop)}, [])
    rows = {line: join(row.tokens) for first, stop in ranges for line, row in enumerate(side.rows(first, stop), first)}
    declarations = [] if role == "docs" else declarations_in(side, ranges)
    changed = set(rows)
    for found in declarations:
        if may_have_moved(found, changed) and not changed.issuperset(range(found.first, found.stop)):
            lexed = enumerate(side.rows(found.first, found.stop), found.first)
            rows.update((line, join(row.tokens)) for line, row in lexed)
    return SideFacts(rows, declarations)


def may_have_moved(found: Declaration, changed: set[int]) -> bool:
    lines = range(found.first, found.stop)
    return found.movable and found.head in changed and len(changed.intersection(lines)) >= MOVED_SHARE * len(lines)


def _pieces(old: ParsedFile, new: ParsedFile, spans: tuple[Span, ...]) -> Iterator[tuple[list[Span], bool]]:
    """The spans of each site, and whether they are already known to change nothing but format."""
    reordered = reordered_imports(old, new, spans)
    growth = [len(new.tokens(*span[2:])) - len(old.tokens(*span[:2])) for span in spans] if old.language else []
    pending: list[Span] = []
    at = 0
    while at < len(spans):
        if growth and (
            joined := _jointly_formatted(old, new, spans[at : at + MOST_JOINED], growth[at : at + MOST_JOINED])
        ):
            yield list(spans[at : at + joined]), True
            at += joined
            continue
        sorted_away, rest = _without(spans[at], *reordered) if reordered[0] or reordered[1] else ([], [spans[at]])
        yield from (([span], True) for span in sorted_away)
        for piece in (piece for span in rest for piece in cut(old, new, span)):
            is_next = pending and at and pending[-1][1::2] == spans[at - 1][1::2] and piece[::2] == spans[at][::2]
            if pending and not (is_next and _in_one_statement(old, new, pending[-1], piece)):
                yield pending, False
                pending = []
            pending.append(piece)
        at += 1
    if pending:
        yield pending, False


def _jointly_formatted(old: ParsedFile, new: ParsedFile, spans: tuple[Span, ...], growth: list[int]) -> int:
    """How many of these hunks, from the first on, hold the same tokens when taken with the lines between them."""
    before, after = old.tokens(*spans[0][:2]), new.tokens(*spans[0][2:])
    if before[: len(after)] != after[: len(before)]:
        return 0
    for taken, balance in enumerate(accumulate(growth), 1):
        if taken > 1 and spans[taken - 1].old_start - spans[taken - 2].old_stop > SHORT_GAP:
            break
        whole = extent(spans[:taken])
        if abs(balance) < taken and old.tokens(*whole[:2]) == new.tokens(*whole[2:]):
            return taken
    return 0


def _in_one_statement(old: ParsedFile, new: ParsedFile, last: Span, piece: Span) -> bool:
    """`last` ended one of git's hunks, and `piece` opens the next before the statement is over."""
    if not old.language or piece.old_start - last.old_stop > SHORT_GAP:
        return False
    rows = old.rows(last.old_stop, min(piece.old_start + 1, piece.old_stop))
    rows += new.rows(last.new_stop, min(piece.new_start + 1, piece.new_stop))
    return not any(row.starts_unit or not row.tokens for row in rows)


def _without(span: Span, old_lines: set[int], new_lines: set[int]) -> tuple[list[Span], list[Span]]:
    """The parts of `span` that are among these lines, and the rest."""
    olds = [(taken, list(run)) for taken, run in groupby(range(*span[:2]), old_lines.__contains__)]
    news = [(taken, list(run)) for taken, run in groupby(range(*span[2:]), new_lines.__contains__)]
    if not any(taken for taken, _ in olds + news):
        return [], [span]
    parts: dict[bool, list[Span]] = {True: [], False: []}
    for taken, run in olds:
        parts[taken].append(Span(run[0], run[-1] + 1, span.new_start, span.new_start))
    for taken, run in news:
        parts[taken].append(Span(span.old_stop, span.old_stop, run[0], run[-1] + 1))
    return parts[True], parts[False]
