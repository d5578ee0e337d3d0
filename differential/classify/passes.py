"""Classify: find the evidence for each changed line, strongest first, and bucket the hunks into shape classes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from differential.analyse.studies import Studies
from differential.classify.classes import classes_of
from differential.classify.contexts import find_contexts
from differential.classify.format import claim_blank_lines, claim_format
from differential.classify.hunks import cut_hunks
from differential.classify.ledger import Ledger
from differential.classify.lists import claim_lists
from differential.classify.moved_declarations import claim_moved_declarations, link_edits_in_moves
from differential.classify.moves import claim_indented
from differential.classify.near_copies import claim_near_copies
from differential.classify.odd import claim_odd_ones
from differential.classify.reach import read_nearby_lines
from differential.classify.removals import claim_removals, removed_names
from differential.classify.renames import claim_renames
from differential.classify.repeats import claim_repeats, take_sites_apart
from differential.classify.risks import claim_risks
from differential.classify.runs import claim_copies, claim_moved_lines
from differential.classify.upgrades import claim_major_upgrades
from differential.findings.finds import Findings
from differential.findings.leftovers import Leftovers
from differential.findings.notices import notices_of
from differential.findings.packages import package_changes
from differential.findings.risks import risks_in_text, risks_in_trees
from differential.model.classes import Classification
from differential.model.codebase import Codebase
from differential.text import count

# Each leaves alone what an earlier one claimed, but for the last, which gives up the claims that save nothing.
PASSES: tuple[Callable[[Ledger], None], ...] = (
    claim_major_upgrades,
    claim_renames,
    claim_moved_declarations,
    find_contexts,
    claim_odd_ones,
    take_sites_apart,
    claim_format,
    claim_repeats,
    claim_indented,
    claim_moved_lines,
    claim_removals,
    claim_near_copies,
    claim_copies,
    link_edits_in_moves,
    claim_blank_lines,
    claim_lists,
    read_nearby_lines,
)


def classify(studies: Studies, codebase: Codebase) -> Classification:
    change, rules, policies, bulk_files, workers, wait = studies
    packages = package_changes(change, codebase)
    risks = risks_in_text(change.files, policies)
    found = wait()
    ledger = Ledger(change.files, policies, found, workers, rules, codebase, packages)

    declarations = {at: [side.declarations for side in each.versions] for at, each in found.items()}
    leftovers = Leftovers(change, policies, ledger.sites, declarations)
    codebase.search_ahead([*leftovers.words, *removed_names(ledger)])
    asserted = {at: each.asserted for at, each in found.items() if each.asserted}
    risks += risks_in_trees(change.files, policies, asserted, {at: each.handlers for at, each in found.items()})
    with ThreadPoolExecutor(1) as beside:  # It mostly waits for git and the workers.
        left = beside.submit(leftovers.notices, codebase, workers)
        claim_risks(ledger, risks)
        for find_evidence in PASSES:
            find_evidence(ledger)
        claimed = cut_hunks(ledger)
    hunks = tuple(hunk for hunk, _ in claimed)
    notices = notices_of(Findings(change, policies, rules, hunks, ledger.odd_ones, left.result(), packages, risks))
    cut_short = (f"{count(bulk_files, 'large data file')} got no search for repeats.",) * bool(bulk_files)
    classes = classes_of(claimed, policies)
    return Classification(change, policies, hunks, classes, notices, cut_short, packages=packages.changed)
