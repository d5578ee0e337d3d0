"""A major upgrade is read closely, in however many manifests it is made."""

from differential.evidence.ledger import Claim, ClassDraft, Ledger

_REASON = "It moves a package to another major version, which may break the code that uses it."


def claim_major_upgrades(ledger: Ledger) -> None:
    open_files = set(ledger.open_files)  # The rest are folded, or are read whole.
    for upgrade in ledger.packages.majors:
        claim = Claim(ClassDraft("unique", upgrade.summary, _REASON, "major_upgrade"))
        for lines in upgrade.lines:
            if lines.file in open_files:
                ledger.claim_free(lines, claim)
