"""A declaration or a file that is removed is read by its header or outline, once nothing in head names it."""

import posixpath
from collections.abc import Iterator, Sequence

from differential.edits.study import VersionStudy
from differential.evidence.ledger import Claim, ClassDraft, Ledger
from differential.evidence.lists import FEWEST_ALIKE
from differential.languages import language_of
from differential.model.change import OLD
from differential.model.plan import CONTEXT, LONGEST_LISTED
from differential.model.proof import Lines, Removal
from differential.model.tokens import has_words, is_comment
from differential.model.vouching import Rank
from differential.syntax.declarations import outline_of

SHORTEST_INSIDE = CONTEXT + 1  # Lines. Fewer are on the screen anyway, as the header's context.

_REASON = "All of it is removed, its header is read, and nothing in head names it."


def claim_removals(ledger: Ledger) -> None:
    found = {file: candidates for file in ledger.open_files if (candidates := list(_candidates(ledger, file)))}
    names = {
        name for candidates in found.values() for choices in candidates for each in choices for name in [each.name]
    }
    # Most names are ruled out by the changed files alone, which saves a search of the whole tree.
    in_use = names.intersection(name for study in ledger.studies.values() for name in _declared(study.versions[1]))
    in_use |= ledger.codebase.names_in_use(names - in_use)
    for file, candidates in found.items():
        removals: list[Removal] = []
        for choices in candidates:
            removal = next((each for each in choices if each.name not in in_use), None)
            if removal and not (removals and removal.first < removals[-1].stop):
                removals.append(removal)
        if removals:
            _claim(ledger, file, removals)


def _declared(version: VersionStudy) -> Iterator[str]:
    return (found.name for found in version.declarations if found.is_symbol)


def _candidates(ledger: Ledger, file: int) -> Iterator[list[Removal]]:
    """For each thing that is removed, a proof for each name whose absence would be enough."""
    change, claims = ledger.files[file], ledger.claims[file][OLD]
    tokens, declarations, _ = ledger.studies[file].versions[OLD]
    if change.status == "deleted" and language_of(change.path, change.old.data).content in ("data", "prose"):
        yield [Removal(file, 0, len(claims), tuple(outline_of(declarations) or [0]), posixpath.basename(change.path))]
        return
    for found in declarations:
        lines = range(found.first, found.stop)
        if not (found.is_removable and claims.get(found.head, True) is None):
            continue
        is_gone = all(line in claims or not has_words(tokens.get(line, b"?x")) for line in lines)
        is_test = any(ledger.provenance(OLD, file, line).rank <= Rank.TEST for line in (lines[0], lines[-1]))
        if is_gone and not is_test and (change.status == "deleted" or found.stop - found.head > SHORTEST_INSIDE):
            headers = tuple(line for line in range(found.first, found.head + 1) if _is_code(tokens[line]))
            yield [Removal(file, found.first, found.stop, headers, name) for name in found.known_by]


def _is_code(tokens: bytes) -> bool:
    return bool(tokens) and not is_comment(tokens)


def _claim(ledger: Ledger, file: int, removals: Sequence[Removal]) -> None:
    change, claims, tokens = ledger.files[file], ledger.claims[file][OLD], ledger.tokens(OLD, file)
    is_deleted = change.status == "deleted"
    what = change.path if is_deleted else " and ".join(removal.name for removal in removals[:2])
    more = "" if is_deleted or len(removals) <= 2 else f", among {len(removals)} declarations"
    draft = ClassDraft("removal", f"Remove {what}{more}", _REASON)
    # The first header of a run shows where the run stood. The rest, and a deleted file's outline, can be a list.
    follows = [
        is_deleted
        or (
            at > 0
            and all(
                line in claims and not claims[line] and not tokens[line]
                for line in range(removals[at - 1].stop, each.first)
            )
        )
        for at, each in enumerate(removals)
    ]
    runs = [_runs(each.headers) for each in removals]
    listable = [
        is_next and all(len(run) <= LONGEST_LISTED for run in own) for is_next, own in zip(follows, runs, strict=True)
    ]
    has_list = sum(len(own) for own, can in zip(runs, listable, strict=True) if can) >= FEWEST_ALIKE
    for removal, own, can in zip(removals, runs, listable, strict=True):
        for run in own:
            ledger.claim_free(Lines(OLD, file, run.start, run.stop), Claim(draft, listed=can and has_list))
        ledger.claim_free(Lines(OLD, file, removal.first, removal.stop), Claim(draft, removal))
    if is_deleted:
        rest = Claim(draft, Removal(file, 0, len(claims), removals[0].headers, ""))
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
