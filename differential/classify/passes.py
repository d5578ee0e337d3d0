"""The passes over the ledger, which find the evidence for each changed line, strongest first."""

from collections.abc import Callable, Iterable

from differential.classify.contexts import find_contexts
from differential.classify.format import claim_blank_lines, claim_format
from differential.classify.ledger import Ledger
from differential.classify.lists import claim_lists
from differential.classify.moved_declarations import claim_moved_declarations
from differential.classify.moves import claim_indented
from differential.classify.near_copies import claim_near_copies
from differential.classify.odd import claim_odd_ones
from differential.classify.reach import read_nearby_lines
from differential.classify.removals import claim_removals
from differential.classify.renames import claim_renames
from differential.classify.repeats import claim_repeats
from differential.classify.risks import claim_risks
from differential.classify.runs import claim_copies, claim_moved_lines
from differential.classify.upgrades import claim_major_upgrades
from differential.findings.finding import Finding

# Each leaves alone what an earlier one claimed, but for the last, which gives up the claims that save nothing.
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
    for find_evidence in PASSES:
        find_evidence(ledger)
