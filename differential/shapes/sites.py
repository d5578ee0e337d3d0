"""All that can be learnt of one file alone: its sites and their edits, its declarations and its rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from differential.change import FileChange, Span
from differential.plan import Role
from differential.shapes.cutting import cut
from differential.shapes.declarations import Declaration, declarations_in
from differential.shapes.edits import Edit, edits_of
from differential.shapes.imports import reordered_imports
from differential.shapes.side import Side
from differential.shapes.tokens import Token, join
from differential.similarity.tiers import Corpus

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


class SideFacts(NamedTuple):
    rows: dict[int, bytes]  # The joined tokens of each changed line, and of each declaration that may have moved.
    declarations: list[Declaration]


class FileFacts(NamedTuple):
    dialect: str
    parsed: bool
    sites: list[Site]
    sides: tuple[SideFacts, SideFacts]
    carried: Corpus[Token]  # For each site, the tokens that it leaves alone.


def study(index: int, file: FileChange, role: Role, find_sites: bool) -> FileFacts:
    try:
        return _study(index, file, role, find_sites, parse=True)
    except RecursionError:  # Nested too deeply to walk.
        return _study(index, file, role, find_sites, parse=False)


def sides_of(file: FileChange, parse: bool) -> tuple[Side, Side]:
    old, new = Side(file.old, parse=parse), Side(file.new, parse=parse)
    if not old.data:
        old.language, old.dialect = new.language, new.dialect
    elif not new.data:
        new.language, new.dialect = old.language, old.dialect
    elif old.language is not new.language:  # Tokens of two languages cannot be compared.
        return sides_of(file, parse=False)
    return old, new


def _study(index: int, file: FileChange, role: Role, find_sites: bool, parse: bool) -> FileFacts:
    old, new = sides_of(file, parse)
    sites = []
    for spans in _pieces(old, new, file.spans) if find_sites else ():
        if isinstance(spans, _Formatted):
            sites.append(Site(index, index, tuple(spans), ()))
        else:
            sites.append(Site(index, index, tuple(spans), edits_of(old, new, extent(spans), role)))
    carried = Corpus(
        set(old.tokens(*extent(site.spans)[:2])).intersection(new.tokens(*extent(site.spans)[2:]))
        for site in sites
        if site.edits
    )
    facts = _facts(old, [span[:2] for span in file.spans], role), _facts(new, [span[2:] for span in file.spans], role)
    return FileFacts(new.dialect, new.language is not None, sites, facts, carried)


def extent(spans: Sequence[Span]) -> Span:
    return spans[0] if len(spans) == 1 else Span(spans[0][0], spans[-1][1], spans[0][2], spans[-1][3])


def _facts(side: Side, ranges: list[tuple[int, int]], role: Role) -> SideFacts:
    ranges = [(first, stop) for first, stop in ranges if stop > first]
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


class _Formatted(list[Span]):
    """Spans that are known to change nothing but format, when taken together."""


def _pieces(old: Side, new: Side, spans: tuple[Span, ...]) -> Iterator[list[Span]]:
    reordered = reordered_imports(old, new, spans)
    pending: list[Span] = []
    at = 0
    while at < len(spans):
        if joined := _jointly_formatted(old, new, spans, at):
            yield _Formatted(spans[at : at + joined])
            at += joined
            continue
        rest = [spans[at]]
        if reordered[0] or reordered[1]:
            sorted_away, rest = _without(spans[at], *reordered)
            yield from (_Formatted([span]) for span in sorted_away)
        for piece in (piece for span in rest for piece in cut(old, new, span)):
            if pending and not _in_one_statement(old, new, pending[-1], piece, spans[at]):
                yield pending
                pending = []
            pending.append(piece)
        at += 1
        if pending and (pending[-1][1::2] != spans[at - 1][1::2] or _jointly_formatted(old, new, spans, at)):
            yield pending
            pending = []
    if pending:
        yield pending


def _jointly_formatted(old: Side, new: Side, spans: tuple[Span, ...], at: int) -> int:
    """How many hunks from here on hold the same tokens only when taken with the lines between them."""
    if not old.language:
        return 0
    balance = 0
    for taken, span in enumerate(spans[at : at + MOST_JOINED], 1):
        if taken > 1 and span.old_start - spans[at + taken - 2].old_stop > SHORT_GAP:
            break
        balance += sum(len(row.tokens) for row in new.rows(*span[2:])) - sum(len(r.tokens) for r in old.rows(*span[:2]))
        whole = extent(spans[at : at + taken])
        if abs(balance) <= taken and old.tokens(*whole[:2]) == new.tokens(*whole[2:]):
            return taken
    return 0


def _in_one_statement(old: Side, new: Side, last: Span, piece: Span, hunk: Span) -> bool:
    """`last` ended one of git's hunks, and `piece` opens the next before the statement is over."""
    gap = piece.old_start - last.old_stop
    if piece[::2] != hunk[::2] or not 0 < gap <= SHORT_GAP or piece.new_start - last.new_stop != gap:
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
