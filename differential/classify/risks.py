"""The lines that a notice of risk is about are read closely, even as a sweep."""

from collections.abc import Iterable

from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.findings.finds import Risk


def claim_risks(ledger: Ledger, risks: Iterable[Risk]) -> None:
    """A class for each notice in each file, so that a notice ties no unrelated files together."""
    open_files = set(ledger.open_files)  # Any other is read in full anyway, or is folded.
    for notice, places in risks:
        drafts: dict[str, ClassDraft] = {}
        reason = f"A notice is about it: {notice.kind.replace('_', ' ')}."
        for place in places:
            if (file := place[0].file) in open_files:
                claim = Claim(drafts.setdefault(file, ClassDraft("unique", "", reason, "notice")))
                for lines in place:
                    ledger.claim_free(lines, claim)
