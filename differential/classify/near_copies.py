"""A new declaration or file that is mostly a copy of another is read as its differences from the original."""

import posixpath
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from differential.analyse.edits.alignment import Pair, at_one_level, equal_pairs, equal_spans, gaps_between
from differential.analyse.file import analyse_original
from differential.analyse.syntax.parsed import language_for
from differential.classify.ledger import JUMP, Claim, ClassDraft, Ledger
from differential.classify.surroundings import unadapted_in_copy
from differential.findings.finding import Finding, one_line
from differential.model.change import NEW, OLD, SYMLINK, Span
from differential.model.edit import spell
from differential.model.kinds import CONTEXT
from differential.model.proof import Copy, Lines, Original, Provenance, Rank, may_vouch
from differential.model.tokens import Token, is_name, is_text, join, split
from differential.policy.roles import rank_of
from differential.policy.rulebook import Rulebook

SHORTEST_CLUE = 10  # Bytes. A shorter line is found everywhere.
FEWEST_CLUES = 4
CLUE_SHARE = 0.25  # Of the copy's lines. Renames change many, and the alignment decides.
MOST_SOURCES = 30  # A line that stands in more tells nothing.

SHORTEST_COPY = 14  # Lines. The two edges of a shorter one, with their context, leave nothing to skip.
LONGEST_COPY = 5_000  # Aligning is quadratic. Anything longer is tried one declaration at a time.
EQUAL_SHARE = 0.6  # With fewer of its lines equal it is no copy, and is better read whole.
GONE_SHARE = 0.8  # An original that loses this much of its lines is removed, not edited.
FEWEST_ROWS_SAVED = 6
SAVED_SHARE = 0.2  # Of its rows. A second file to keep in mind must be worth it.
NEW_FILE_SHARE = 0.03  # Of a new file's rows. For less it is better read as it is, without a second file.
FEWEST_RENAMED = 2  # A name that is replaced once is a difference like any other.
FEWEST_RENAMED_FOR_A_NOTICE = 3

_DIFFERS = "It is an edge of a copy, or differs from the original."
_EQUAL = "These lines equal the original's, but for depth and the renames that are read."


class _Originals:
    """Where an original may be: in the changed files, their folders, or files of the same name."""

    def __init__(self, ledger: Ledger, runs: Sequence[Lines]) -> None:
        self._ledger = ledger
        self._wanted = set[bytes]().union(*map(self._clues, runs))
        self._sources: list[tuple[Original, str]] = []  # Lines that may hold an original, and their language.
        self._holders: dict[bytes, list[int]] = defaultdict(list)  # The sources that have each clue.
        changed = {file.old.path for file in ledger.files.values()}
        book = Rulebook(ledger.rules)
        near = ledger.codebase.files_near({run.file for run in runs})
        olds = [ledger.files[path].old for path in ledger.open_files]
        for version in chain(olds, (version for version in near if version.path not in changed)):
            shared = self._wanted.intersection(_stripped(version.data))
            is_usable = len(shared) >= FEWEST_CLUES and version.mode != SYMLINK
            if is_usable and (version.path in changed or book.is_ordinary(version)):
                self._add(Original("base", version, 0, len(version.starts) - 1), shared)

    def add_new(self, lines: Lines) -> None:
        """Added lines that are read."""
        version = self._ledger.files[lines.file].new
        self._add(Original("head", version, lines.first, lines.stop, lines.file), self._clues(lines))

    def best_for(self, lines: Lines) -> Original | None:
        """The source that has most of their lines."""
        provenance, clues = self._ledger.provenance_of(lines), self._clues(lines)
        holders = (self._holders.get(clue, []) for clue in clues)
        votes = Counter(at for found in holders if len(found) <= MOST_SOURCES for at in found)
        for at in sorted(votes, key=lambda at: (-votes[at], at)):
            source, language = self._sources[at]
            is_alike = votes[at] >= max(FEWEST_CLUES, CLUE_SHARE * len(clues))
            if is_alike and may_vouch(Provenance(language, rank_of(source.path)), provenance):
                return source
        return None

    def _clues(self, lines: Lines) -> set[bytes]:
        text = self._ledger.files[lines.file].new.text(lines.first, lines.stop)
        return {clue for clue in _stripped(text) if len(clue) >= SHORTEST_CLUE}

    def _add(self, source: Original, clues: set[bytes]) -> None:
        for clue in clues:
            self._holders[clue].append(len(self._sources))
        self._sources.append((source, language_for([source.version]).name))


def _stripped(text: bytes) -> Iterator[bytes]:
    return map(bytes.strip, text.split(b"\n"))


class _NearCopy(NamedTuple):
    lines: Lines
    original: Original
    olds: list[int]  # The original's lines that are not blank.
    news: list[int]  # The copy's.
    pairs: list[Pair]  # Positions among those, of the lines that are equal and do not show a rename.
    renames: dict[Token, Token]
    summary: str
    head: int | None  # The line of the original's name, unless it is a whole file.


def claim_near_copies(ledger: Ledger) -> None:
    runs = [run for file in ledger.open_files for run, claim in ledger.runs(NEW, file, SHORTEST_COPY) if not claim]
    runs = [run for run in runs if _is_file(ledger, run) or any(_declarations_inside(ledger, run, is_whole=False))]
    if not runs:
        return
    originals = _Originals(ledger, runs)

    def claim_in(lines: Lines, is_whole: bool) -> bool:
        """It, or else the declarations in it. What has no copy in it is read, and so can be an original."""
        match = _match(ledger, originals, lines) if is_whole else None
        if match and _claim(ledger, match):
            return True
        inside = [claim_in(each, is_whole=True) for each in _declarations_inside(ledger, lines, is_whole)]
        if not any(inside):
            originals.add_new(lines)
        return any(inside)

    for run in sorted(runs, key=lambda run: -ledger.provenance_of(run).rank):
        claim_in(run, is_whole=_is_file(ledger, run))


def _is_file(ledger: Ledger, lines: Lines) -> bool:
    return lines.first == 0 and lines.stop == len(ledger.files[lines.file].new.starts) - 1


def _declarations_inside(ledger: Ledger, lines: Lines, is_whole: bool) -> Iterator[Lines]:
    """The outermost ones that are long enough."""
    done = lines.first
    for each in ledger.analyses[lines.file].versions[NEW].declarations:
        own = Lines(NEW, lines.file, each.first, each.stop)
        is_inside = done <= each.first and each.stop <= lines.stop and not (is_whole and own == lines)
        if each.is_whole and is_inside and len(own.numbers) >= SHORTEST_COPY:
            yield own
            done = each.stop


def _match(ledger: Ledger, originals: _Originals, lines: Lines) -> _NearCopy | None:
    source = originals.best_for(lines) if len(lines.numbers) <= LONGEST_COPY else None
    if source is None:
        return None
    [found] = ledger.workers.ask(analyse_original, {lines.file: (source, lines)}).values()
    is_source = any(ledger.provenance(NEW, lines.file, line).rank > Rank.TEST for line in lines.numbers)
    if found is None or (found.has_tests and is_source):
        return None
    tokens = ledger.tokens(NEW, lines.file)
    news = [line for line in lines.numbers if tokens[line]]
    before, after = at_one_level(list(found.tokens.values())), at_one_level([tokens[line] for line in news])
    renames = _renames(before, after)
    pairs = equal_pairs([join([renames.get(token, token) for token in split(line)]) for line in before], after)
    if len(pairs) < EQUAL_SHARE * len(news):
        return None
    pairs, renames = _showing_renames(pairs, before, renames)
    if pairs and pairs[-1][NEW] == len(after) - 1 and pairs[-1][OLD] < len(before) - 1:
        pairs.pop()  # The lines that the copy left out at its end are drawn with its last line.

    original = replace(source, first=found.first, stop=found.stop)
    own = ledger.declaration_at(NEW, lines.file, news[0])
    what = own.name if own and own.stop > news[-1] else posixpath.basename(lines.file)
    others = (each for each in (found.name, posixpath.basename(source.path)) if each not in ("", what))
    summary = f"{what}, a copy of {next(others, source.path)}"
    return _NearCopy(lines, original, list(found.tokens), news, pairs, renames, summary, found.head)


def _renames(olds: Sequence[bytes], news: Sequence[bytes]) -> dict[Token, Token]:
    """Between the equal lines, those that differ only in names say which name became which."""
    equal = equal_spans(olds, news)
    became = Counter((token, token) for span in equal for line in span.on(OLD) for token in split(olds[line]))
    for gap in gaps_between(equal, Span(0, len(olds), 0, len(news))):
        before, after = [split(olds[line]) for line in gap.on(OLD)], [split(news[line]) for line in gap.on(NEW)]
        for old, new in equal_pairs(list(map(_without_names, before)), list(map(_without_names, after))):
            became.update(zip(before[old], after[new], strict=False))
    renames: dict[Token, Token] = {}
    for (old_name, new_name), times in became.most_common():
        is_usual = times >= FEWEST_RENAMED and times > became[old_name, old_name]
        is_same_kind = old_name[:1].isalnum() == new_name[:1].isalnum()
        if is_usual and is_same_kind and old_name not in renames and new_name not in renames.values():
            renames[old_name] = new_name
    return renames


def _without_names(line: list[Token]) -> bytes:
    return join([b"" if is_name(token) else token for token in line])


def _showing_renames(
    pairs: Sequence[Pair], olds: Sequence[bytes], renames: dict[Token, Token]
) -> tuple[list[Pair], dict[Token, Token]]:
    """The pairs without the first use of each rename, which is read; and the renames that they need."""
    used = {token for old, _ in pairs for token in split(olds[old])}
    # A rename to a name that the equal lines keep makes two things one, so no line is equal by it.
    merged = {old for old, new in renames.items() if new in used and new not in renames}
    needed = {old: new for old, new in renames.items() if old in used and old not in merged}
    kept, unshown = [], set(needed)
    for old, new in pairs:
        tokens = split(olds[old])
        if unshown.isdisjoint(tokens) and merged.isdisjoint(tokens):
            kept.append((old, new))
        unshown.difference_update(tokens)
    return kept, needed


def _claim(ledger: Ledger, match: _NearCopy) -> bool:
    """Unless it would save too little."""
    lines, original, olds, news, pairs, renames, summary, head = match
    equal = _stretches(pairs)
    # For each stretch of the copy that is read, the original's lines in whose place it stands.
    shown: dict[range, Original | None] = {}
    for gap in gaps_between(equal, Span(0, len(olds), 0, len(news))):
        if gap.size:
            gone = olds[gap.old_start : gap.old_stop]
            own = gap.on(NEW) or range(gap.new_start, gap.new_start + 1)  # What was left out goes with the line below.
            shown[own] = replace(original, first=gone[0], stop=gone[-1] + 1) if gone else None
    read = {0, len(news) - 1}.union(*shown)
    equalled = [olds[old] for old, _ in pairs]
    for line in _outdated(ledger, original):
        if (at := bisect_left(equalled, line)) < len(pairs):
            read.add(pairs[at][NEW])
    copy, same = ledger.files[lines.file].new, {news[new]: new for _, new in pairs}
    read.update(same[line] for line in unadapted_in_copy(original.version, head, copy, lines.numbers, list(same)))
    folds = (news[below] - news[above] - 1 for above, below in pairwise(sorted(read)))
    saved = sum(max(0, rows - 2 * CONTEXT - JUMP) for rows in folds)
    saved -= sum(each.count for each in shown.values() if each)
    if saved < max(FEWEST_ROWS_SAVED, SAVED_SHARE * len(lines.numbers)):
        return False
    is_new_file = ledger.files[lines.file].status == "added"
    if is_new_file and original.path != copy.path and saved < NEW_FILE_SHARE * len(copy.starts):
        return False

    differences = ClassDraft("unique", summary, _DIFFERS, is_copy=True)
    ledger.claim(lines, Claim(differences))
    for own, stands_for in shown.items():
        ledger.claim(Lines(NEW, lines.file, news[own[0]], news[own[-1]] + 1), Claim(differences, original=stands_for))
    stretches = tuple(Span(olds[a], olds[b - 1] + 1, news[c], news[d - 1] + 1) for a, b, c, d in equal)
    draft, proof = ClassDraft("copy", summary, _EQUAL), Copy(lines, original, stretches, tuple(renames.items()))
    for old_start, old_stop, start, stop in _stretches([pair for pair in pairs if pair[NEW] not in read]):
        stands_for = replace(original, first=olds[old_start], stop=olds[old_stop - 1] + 1)
        with_blanks = Lines(NEW, lines.file, news[start - 1] + 1, news[stop])  # Both edges are read, so those exist.
        ledger.claim(with_blanks, Claim(draft, proof, original=stands_for))
    if original.lines:
        ledger.pin(original.lines)
    ledger.odd_ones += _names_left(match, ledger.tokens(NEW, lines.file))
    return True


def _stretches(pairs: Sequence[Pair]) -> list[Span]:
    spans: list[Span] = []
    for old, new in pairs:
        if spans and (spans[-1].old_stop, spans[-1].new_stop) == (old, new):
            spans[-1] = spans[-1]._replace(old_stop=old + 1, new_stop=new + 1)
        else:
            spans.append(Span(old, old + 1, new, new + 1))
    return spans


def _outdated(ledger: Ledger, original: Original) -> set[int]:
    """Its lines that the change edits, or adds lines beside. A copy of them may lack a fix, and so is read."""
    file = next((file for file in ledger.open_files if ledger.files[file].old.path == original.path), None)
    if file is None or original.side != "base":
        return set()
    lines, removed = range(original.first, original.stop), ledger.claims[file][OLD]
    if sum(line in removed for line in lines) >= GONE_SHARE * len(lines):
        return set()
    spans = (span for span in ledger.files[file].spans if lines.start < span.old_stop and span.old_start < lines.stop)
    return {line for span in spans for line in span.on(OLD) or [span.old_start]}


def _names_left(match: _NearCopy, tokens: dict[int, bytes]) -> Iterator[Finding]:
    """A name that the copy renamed everywhere but once."""
    file = match.lines.file
    for old, new in match.renames.items():
        if not is_text(old):
            renamed, left = (
                [line for line in match.lines.numbers if name in split(tokens[line])] for name in (new, old)
            )
            if len(left) == 1 and len(renamed) >= FEWEST_RENAMED_FOR_A_NOTICE:
                message = (
                    f"keeps {spell([old])}, which this copy renames to {spell([new])} on {len(renamed)} other lines"
                )
                yield Finding("odd_one_out", one_line(NEW, file, left[0]), message)
