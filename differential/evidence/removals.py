"""A declaration or a file that is removed is read by its header or outline, once nothing in head names it."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from differential.evidence.families import FEWEST_ALIKE
from differential.evidence.ledger import Claim, ClassDraft, Ledger
from differential.languages import language_of
from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT, LONGEST_LISTED
from differential.model.proof import Lines, Removal
from differential.model.tokens import Token, bare, distinctive_names, has_words, is_comment, join, split
from differential.model.vouching import Rank
from differential.syntax.declarations import outline_of

SHORTEST_INSIDE = CONTEXT + 1  # Lines. Fewer are on the screen anyway, as the header's context.
# What lives on elsewhere is not just removed: the lines that it lost on the way are the point.
MOVED_SHARE = 0.25  # Of its lines.
REWRITTEN_SHARE = 0.6  # Of its names and those of something new.
MOST_HOLDERS = 200  # A name that more new declarations hold is not counted. It keeps the search linear.

_REASON = "All of it is removed, its header is read, and nothing in head names it."


class _Candidate(NamedTuple):
    lines: Lines
    headers: tuple[int, ...]
    title: str
    known_by: tuple[str, ...]  # The absence of any one of these from head is enough.


def claim_removals(ledger: Ledger) -> None:
    successors = _Successors(ledger)
    _claim_unused(ledger, lambda lines: not successors.has_one_for(lines))


def removed_names(ledger: Ledger) -> set[str]:
    """Those that `claim_removals` may have to search head for."""
    return {
        name for file in ledger.open_files for each in _removed(ledger, file) for name in each.known_by
    } - _declared(ledger)


def claim_rewritten(ledger: Ledger, originals: Sequence[Lines]) -> None:
    """What lives on can be skipped after all, where a near copy shows all that became of it."""

    def is_shown(lines: Lines) -> bool:
        return any(
            each.file == lines.file and each.first <= lines.first and lines.stop <= each.stop for each in originals
        )

    if originals:
        _claim_unused(ledger, is_shown)


def _claim_unused(ledger: Ledger, is_wanted: Callable[[Lines], bool]) -> None:
    found = {file: [each for each in _candidates(ledger, file) if is_wanted(each.lines)] for file in ledger.open_files}
    names = {name for candidates in found.values() for each in candidates for name in each.known_by}
    in_use = names & _declared(ledger)
    in_use |= ledger.codebase.names_in_use(names - in_use)
    for file, candidates in found.items():
        removals: list[Removal] = []
        titles = []
        for lines, headers, title, known_by in candidates:
            name = next((name for name in known_by if name not in in_use), None)
            if name and not (removals and lines.first < removals[-1].stop):
                removals.append(Removal(file, lines.first, lines.stop, headers, name))
                titles.append(title)
        if removals:
            _claim(ledger, file, removals, titles)


def _declared(ledger: Ledger) -> set[str]:
    """Most names are ruled out by the changed files alone, which saves a search of the whole tree."""
    return {
        each.name for study in ledger.studies.values() for each in study.versions[NEW].declarations if each.is_symbol
    }


def _candidates(ledger: Ledger, file: int) -> Iterator[_Candidate]:
    claims = ledger.claims[file][OLD]
    for each in _removed(ledger, file):
        moved = sum(bool((claim := claims.get(line)) and claim.moved_with) for line in each.lines.numbers)
        if moved < MOVED_SHARE * len(each.lines.numbers) and not any(claims.get(line, True) for line in each.headers):
            yield each


def _removed(ledger: Ledger, file: int) -> Iterator[_Candidate]:
    change, claims = ledger.files[file], ledger.claims[file][OLD]
    tokens, declarations, tests = ledger.studies[file].versions[OLD]
    if change.status == "deleted" and language_of(change.path, change.old.data).content in ("data", "prose"):
        name = posixpath.basename(change.path)
        yield _Candidate(Lines(OLD, file, 0, len(claims)), tuple(outline_of(declarations) or [0]), name, (name,))
        return
    for found in declarations if ledger.policies[file].rank > Rank.TEST else ():
        if not (found.is_removable and found.head in claims):
            continue
        lines = Lines(OLD, file, found.first, found.stop)
        is_gone = all(line in claims or (line in tokens and not has_words(tokens[line])) for line in lines.numbers)
        has_test = any(first < found.stop and found.first < stop for first, stop in tests)
        if is_gone and not has_test and (change.status == "deleted" or found.stop - found.head > SHORTEST_INSIDE):
            headers = tuple(line for line in range(found.first, found.head + 1) if _is_code(tokens[line]))
            yield _Candidate(lines, headers, found.name, found.known_by)


def _is_code(tokens: bytes) -> bool:
    return bool(tokens) and not is_comment(tokens)


class _Successors:
    """The new declarations and files, by the names in them."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def has_one_for(self, lines: Lines) -> bool:
        names = self._names(lines)
        holders, sizes = self._new_names
        found = (holders.get(name, ()) for name in names)
        shared = Counter(chain.from_iterable(each for each in found if len(each) <= MOST_HOLDERS))
        return any(2 * count >= REWRITTEN_SHARE * (len(names) + sizes[at]) for at, count in shared.items())

    @cached_property
    def _new_names(self) -> tuple[dict[Token, list[Lines]], dict[Lines, int]]:
        """The holders of each name, and how many names each has."""
        holders, sizes = defaultdict(list), {}
        for lines in self._new():
            names = self._names(lines)
            sizes[lines] = len(names)
            for name in names:
                holders[name].append(lines)
        return holders, sizes

    def _new(self) -> Iterator[Lines]:
        for file, study in self._ledger.studies.items():
            claims = self._ledger.claims[file][NEW]
            if self._ledger.files[file].status == "added":
                yield Lines(NEW, file, 0, len(claims))
            for found in study.versions[NEW].declarations:
                # One that is moved or repeated is accounted for.
                if found.is_whole and claims.get(found.head, True) is None:
                    yield Lines(NEW, file, found.first, found.stop)

    def _names(self, lines: Lines) -> set[Token]:
        tokens = self._ledger.tokens(lines.side, lines.file)
        found = set(split(join(filter(None, map(tokens.get, lines.numbers)))))
        return {bare(name) for name in distinctive_names(found) if not is_comment(name)}


def _claim(ledger: Ledger, file: int, removals: Sequence[Removal], titles: Sequence[str]) -> None:
    change, tokens = ledger.files[file], ledger.tokens(OLD, file)
    is_deleted = change.status == "deleted"
    what = change.path if is_deleted else " and ".join(list(dict.fromkeys(titles))[:2])
    more = "" if is_deleted or len(removals) <= 2 else f", among {len(removals)} declarations"
    draft = ClassDraft("removal", f"Remove {what}{more}", _REASON)

    def follows(at: int) -> bool:
        between = Lines(OLD, file, removals[at - 1].stop, removals[at].first)
        return at > 0 and ledger.is_free(between) and not any(tokens[line] for line in between.numbers)

    # The first header of a run shows where the run stood. The rest, and a deleted file's outline, can be a list.
    listable = [is_deleted or follows(at) for at in range(len(removals))]
    runs = [_runs(each.headers) for each in removals]
    has_list = sum(len(own) for own, can in zip(runs, listable, strict=True) if can) >= FEWEST_ALIKE
    for removal, own, can in zip(removals, runs, listable, strict=True):
        for run in own:
            ledger.claim_free(Lines(OLD, file, run.start, run.stop), Claim(draft, listed=can and has_list))
        ledger.claim_free(Lines(OLD, file, removal.first, removal.stop), Claim(draft, removal))
    if is_deleted:
        rest = Claim(draft, Removal(file, 0, len(change.old.starts) - 1, removals[0].headers, ""))
        for line in ledger.studies[file].preamble:
            ledger.claim_free(Lines(OLD, file, line, line + 1), rest)


def _runs(lines: Sequence[int]) -> list[range]:
    runs: list[range] = []
    for line in lines:
        if runs and runs[-1].stop == line and len(runs[-1]) < LONGEST_LISTED:
            runs[-1] = range(runs[-1].start, line + 1)
        else:
            runs.append(range(line, line + 1))
    return runs
