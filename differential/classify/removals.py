"""A declaration or a file that is removed is read by its header or outline, if nothing took its place."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.analyse.syntax.declarations import outline_of
from differential.classify.families import FEWEST_ALIKE
from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.classify.rewrites import Rewrites, removed_declarations
from differential.languages import language_of
from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT, LONGEST_LISTED
from differential.model.proof import Lines, Rank, Removal
from differential.model.tokens import is_comment

SHORTEST_INSIDE = CONTEXT + 1  # Lines. Fewer are on the screen anyway, as the header's context.

_REASON = "All of it is removed, its header is read, and nothing in head names it."


class _Candidate(NamedTuple):
    lines: Lines
    headers: tuple[int, ...]
    title: str
    known_by: tuple[str, ...]  # The absence of any one of these from head is enough.
    is_data: bool = False


def claim_removals(ledger: Ledger) -> None:
    rewrites = Rewrites(ledger)

    def is_unused(found: _Candidate) -> bool:
        if found.is_data and not any(rewrites.calls_of(found.title, found.lines)):
            return False  # Nothing named it before either, so a tool finds it by its folder.
        return not rewrites.is_rewritten(found.lines, found.title)

    found = {file: [each for each in _candidates(ledger, file) if is_unused(each)] for file in ledger.open_files}
    names = {name for candidates in found.values() for each in candidates for name in each.known_by}
    in_use = names & _declared(ledger)
    in_use |= ledger.codebase.names_in_use(names - in_use)
    for file, candidates in found.items():
        removals: list[Removal] = []
        titles = []
        for lines, headers, title, known_by, _ in candidates:
            name = next((name for name in known_by if name not in in_use), None)
            if name and not (removals and lines.first < removals[-1].stop):
                removals.append(Removal(file, lines.first, lines.stop, headers, name))
                titles.append(title)
        if removals:
            _claim(ledger, file, removals, titles)


def removed_names(ledger: Ledger) -> set[str]:
    """Those that `claim_removals` may have to search head for."""
    return {
        name for file in ledger.open_files for each in _removed(ledger, file) for name in each.known_by
    } - _declared(ledger)


def _declared(ledger: Ledger) -> set[str]:
    """Most names are ruled out by the changed files alone, which saves a search of the whole tree."""
    return {
        each.name
        for analysis in ledger.analyses.values()
        for each in analysis.versions[NEW].declarations
        if each.is_symbol
    }


def _candidates(ledger: Ledger, file: str) -> Iterator[_Candidate]:
    claims = ledger.claims[file][OLD]
    return (each for each in _removed(ledger, file) if not any(claims.get(line, True) for line in each.headers))


def _removed(ledger: Ledger, file: str) -> Iterator[_Candidate]:
    change, policy, analysis = ledger.files[file], ledger.policies[file], ledger.analyses[file]
    tokens, declarations, tests = analysis.versions[OLD]
    if change.status == "deleted" and language_of(change.path, change.old.data).content in ("data", "prose"):
        name, whole = posixpath.basename(change.path), Lines(OLD, file, 0, len(tokens))
        yield _Candidate(whole, tuple(outline_of(declarations) or [0]), name, (name,), is_data=policy.role != "docs")
        return
    if policy.rank <= Rank.TEST:
        return
    for found in removed_declarations(ledger, file):
        known_by = analysis.needed_names.get(found.offset)
        has_test = any(first < found.stop and found.first < stop for first, stop in tests)
        if known_by and not has_test and (change.status == "deleted" or found.stop - found.head > SHORTEST_INSIDE):
            headers = tuple(line for line in range(found.first, found.head + 1) if _is_code(tokens[line]))
            yield _Candidate(Lines(OLD, file, found.first, found.stop), headers, found.name, known_by)


def _is_code(tokens: bytes) -> bool:
    return bool(tokens) and not is_comment(tokens)


def _claim(ledger: Ledger, file: str, removals: Sequence[Removal], titles: Sequence[str]) -> None:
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


def _runs(lines: Sequence[int]) -> list[range]:
    runs: list[range] = []
    for line in lines:
        if runs and runs[-1].stop == line and len(runs[-1]) < LONGEST_LISTED:
            runs[-1] = range(runs[-1].start, line + 1)
        else:
            runs.append(range(line, line + 1))
    return runs
