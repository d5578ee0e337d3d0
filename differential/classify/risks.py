"""The lines that a notice of risk is about are read closely, even as a sweep."""

from collections.abc import Iterable

from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.findings.finding import Finding
from differential.similarity.tiers import merge_equal


def claim_risks(ledger: Ledger, findings: Iterable[Finding]) -> None:
    """A class for each notice in each file, so that a notice ties no unrelated files together."""
    open_files = set(ledger.open_files)  # Any other is read in full anyway, or is folded.
    held = (finding for finding in findings if finding.must_read and finding.must_read[0].file in open_files)
    for same in merge_equal(held, lambda finding: (finding.topic, finding.must_read[0].file)):
        draft = ClassDraft("unique", "", f"A notice is about it: {same[0].kind.replace('_', ' ')}.", "notice")
        for finding in same:
            claim = Claim(draft)
            for lines in finding.must_read:
                ledger.claim_free(lines, claim)
