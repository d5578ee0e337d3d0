"""A major upgrade is read closely, in however many manifests it is made."""

from differential.classify.families import FEWEST_ALIKE
from differential.classify.ledger import Claim, ClassDraft, Ledger

_REASON = "It moves a package to another major version, which may break the code that uses it."


def claim_major_upgrades(ledger: Ledger) -> None:
    open_files = set(ledger.open_files)  # The rest are folded, or are read whole.
    for upgrade in ledger.packages.majors:
        # The same bump in many manifests is read as a list, in which one that differs stands out.
        is_listed = len({lines.file for lines in upgrade.lines} & open_files) >= FEWEST_ALIKE and all(
            len(lines.numbers) == 1 for lines in upgrade.lines
        )
        claim = Claim(ClassDraft("unique", upgrade.summary, _REASON, "major_upgrade"), listed=is_listed)
        for lines in upgrade.lines:
            if lines.file in open_files:
                ledger.claim_free(lines, claim)
