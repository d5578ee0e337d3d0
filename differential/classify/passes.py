"""The passes over the ledger, which find the evidence for each changed line. The short ones are here too."""

import posixpath
from collections.abc import Callable, Iterable

from differential.classify.equal_runs import claim_copies, claim_moved_lines
from differential.classify.families import FEWEST_ALIKE
from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.classify.lists import claim_lists
from differential.classify.moves import claim_indented, claim_moved_declarations
from differential.classify.near_copies import claim_near_copies
from differential.classify.nearby import read_nearby_lines
from differential.classify.odd_ones import claim_odd_ones
from differential.classify.removals import claim_removals
from differential.classify.repeats import claim_repeats, find_contexts
from differential.findings.finding import Finding
from differential.model.proof import Format, Rename, SortedImports, lines_of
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
    for find_evidence in PASSES:
        find_evidence(ledger)
