"""The passes over the ledger, which find the evidence for each changed line. The short ones are here too."""

import math
import posixpath
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from differential.classify.equal_runs import claim_copies, claim_moved_lines
from differential.classify.families import FEWEST_ALIKE
from differential.classify.ledger import (
    FEWEST_ROWS_SAVED,
    JUMP,
    Claim,
    ClaimedSpan,
    ClassDraft,
    Ledger,
    is_drawn,
    is_new_work,
    parts_of,
)
from differential.classify.lists import claim_lists
from differential.classify.moves import claim_indented, claim_moved_declarations
from differential.classify.near_copies import claim_near_copies
from differential.classify.odd_ones import claim_odd_ones
from differential.classify.removals import claim_removals
from differential.classify.repeats import claim_repeats, find_contexts
from differential.findings.finding import Finding
from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT, LONGEST_LISTED
from differential.model.proof import Copy, Format, Lines, Rename, Repeat, SortedImports, lines_of
from differential.similarity.tiers import merge_equal

_UPGRADE = "It moves a package to another major version, which may break the code that uses it."


def claim_risks(ledger: Ledger, findings: Iterable[Finding]) -> None:
    """The lines that a notice of risk is about are read closely, even as a sweep.

    There is a class for each notice in each file, so that a notice ties no unrelated files together.
    """
    open_files = set(ledger.open_files)  # Any other is read in full anyway, or is folded.
    held = (finding for finding in findings if finding.must_read and finding.must_read[0].file in open_files)
    for same in merge_equal(held, lambda finding: (finding.topic, finding.must_read[0].file)):
        draft = ClassDraft("unique", "", f"A notice is about it: {same[0].kind.replace('_', ' ')}.", "notice")
        for finding in same:
            claim = Claim(draft)
            for lines in finding.must_read:
                ledger.claim_free(lines, claim)


def claim_major_upgrades(ledger: Ledger) -> None:
    """A major upgrade is read closely, in however many manifests it is made."""
    open_files = set(ledger.open_files)  # The rest are folded, or are read whole.
    for upgrade in ledger.packages.majors:
        # The same bump in many manifests is read as a list, in which one that differs stands out.
        is_listed = len({lines.file for lines in upgrade.lines} & open_files) >= FEWEST_ALIKE and all(
            len(lines.numbers) == 1 for lines in upgrade.lines
        )
        claim = Claim(ClassDraft("unique", upgrade.summary, _UPGRADE, "major_upgrade"), listed=is_listed)
        for lines in upgrade.lines:
            if lines.file in open_files:
                ledger.claim_free(lines, claim)


def claim_renames(ledger: Ledger) -> None:
    """Of files that change folder together, one rename is read and vouches for the rest."""

    def folders(path: str) -> tuple[str, str] | None:
        file, policy = ledger.files[path], ledger.policies[path]
        old, new = file.old.path.split("/"), file.path.split("/")
        kept = len(posixpath.commonprefix([old[::-1], new[::-1]]))
        if not kept or policy.crosses_rule:
            return None
        return "/".join(old[:-kept]) or ".", "/".join(new[:-kept]) or "."

    renamed = [
        path
        for (path, file), policy in zip(ledger.files.items(), ledger.policies.values(), strict=True)
        if file.status == "renamed" and not (policy.hold or policy.generated)
    ]
    for together in merge_equal(renamed, folders):
        if together[1:] and (way := folders(together[0])):
            reason = "Each file keeps its name and its role, and changes folder as the one that is read does."
            draft = ClassDraft("move", "Move files from {}/ to {}/".format(*way), reason)
            exemplar = max(together, key=lambda path: ledger.policies[path].rank)
            for path in together:
                ledger.renames[path] = Claim(draft, None if path == exemplar else Rename(path, exemplar))


def claim_format(ledger: Ledger) -> None:
    draft = ClassDraft("format", "Formatting", "The syntax and the values of literals are the same on both sides.")
    for site in ledger.sites:
        if not site.edits and ledger.site_is_free(site):
            ledger.claim_site(site, draft, Format(site))
    for file, analysis in ledger.analyses.items():
        claim = Claim(draft, SortedImports(file, tuple(analysis.sorted_imports)))
        for lines in lines_of(file, file, tuple(analysis.sorted_imports)):
            claims = ledger.claims[file][lines.side]
            claims.update({line: claim for line in lines.numbers if line in claims})


def claim_blank_lines(ledger: Ledger) -> None:
    """Blank lines that are left between claims go with the claim beside them, rather than stand as hunks."""
    for file in ledger.open_files:
        for side, claims in enumerate(ledger.claims[file]):
            tokens = ledger.tokens(side, file)
            if not (any(claims.values()) and b"" in tokens.values()):
                continue
            for lines, claim in list(ledger.runs(side, file)):
                neighbour = claims.get(lines.first - 1) or claims.get(lines.stop)
                may_join = neighbour and not (claim or neighbour.listed or neighbour.original)
                if may_join and not any(tokens[line] for line in lines.numbers):
                    ledger.claim(lines, neighbour)


def _distances(parts: Sequence[ClaimedSpan], others: Sequence[ClaimedSpan]) -> list[tuple[float, float]]:
    """For each part, the rows between it and the nearest of `others` above, and below."""
    starts = [*(other.first_row for other in others), math.inf]
    stops = [-math.inf, *(other.stop_row for other in others)]
    found = []
    for _, _, first, stop in parts:
        at = bisect_right(starts, first)
        found.append((first - stops[at], starts[at] - stop))
    return found


def _release(ledger: Ledger, file: str, part: ClaimedSpan) -> None:
    ledger.claim(Lines(OLD, file, *part.span.old), None)
    ledger.claim(Lines(NEW, file, *part.span.new), None)


def read_nearby_lines(ledger: Ledger) -> None:
    """Give up each claim that would cut a hunk and save no rows. Its lines are read with the new work beside them."""
    for file in ledger.open_files:
        sides = ledger.claims[file]
        if any(claim.proof for claims in sides for claim in filter(None, claims.values())):
            _read_nearby_lines(ledger, file, parts_of(ledger.files[file].spans, sides))


def _read_nearby_lines(ledger: Ledger, file: str, parts: list[ClaimedSpan]) -> None:
    skipped = [part for part in parts if part.claim and part.claim.proof and _may_give_up(part.claim)]
    to_work = _distances(skipped, [part for part in parts if is_new_work(part.claim)])
    to_drawn = _distances(skipped, [part for part in parts if is_drawn(part.claim)])
    given_up = set()
    for part, work, (above, below) in zip(skipped, to_work, to_drawn, strict=True):
        assert part.claim
        rows, is_site = part.rows, isinstance(part.claim.proof, Format | Repeat)
        saved = above + rows + below - 2 * CONTEXT - JUMP
        # A marker beside new code interrupts it, so there it must save more.
        saves_nothing = saved < (FEWEST_ROWS_SAVED if min(work) <= CONTEXT else 1)
        # It would be drawn as context anyway, and is better read than greyed.
        is_within_reach = is_site and min(work) < CONTEXT and rows <= 2 * LONGEST_LISTED
        # Far from new work, a repeat is still skipped: read, it would leave its sweep for a group of its own.
        is_lone_site = is_site and min(work) > 2 * CONTEXT
        if is_within_reach or (saves_nothing and not is_lone_site):
            given_up.add(part.claim)
    pieces = Counter(part.claim for part in parts)
    for part in parts:
        claim = part.claim
        if claim and claim in given_up and (isinstance(claim.proof, Format | Repeat) or _is_small(part)):
            if claim.moved_with and claim.moved_with is not claim:  # The other end must still find it.
                claim.proof = None
            # Git may put the old lines of an indented block in one piece and its new ones in the next.
            elif claim.moved_with is None or pieces[claim] == 1:
                _release(ledger, file, part)


def _is_small(part: ClaimedSpan) -> bool:
    return part.rows < 2 * CONTEXT + JUMP + FEWEST_ROWS_SAVED


def _may_give_up(claim: Claim) -> bool:
    """Sorted imports stand or fall together. In a near copy, the equal lines are the context of its differences."""
    proof = claim.proof
    return not (isinstance(proof, SortedImports) or (isinstance(proof, Copy) and proof.has_differences))


# Strongest first. Each leaves alone what an earlier one claimed, but for the last, which gives up some claims.
PASSES: tuple[Callable[[Ledger], None], ...] = (
    claim_major_upgrades,
    claim_renames,
    claim_moved_declarations,
    find_contexts,
    claim_odd_ones,
    claim_format,
    claim_repeats,
    claim_indented,
    claim_moved_lines,
    claim_removals,
    claim_near_copies,
    claim_copies,
    claim_blank_lines,
    claim_lists,
    read_nearby_lines,
)


def run_passes(ledger: Ledger, findings: Iterable[Finding]) -> None:
    claim_risks(ledger, findings)
    for run_pass in PASSES:
        run_pass(ledger)
