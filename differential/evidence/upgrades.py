"""A major upgrade is read closely."""

from differential.evidence.ledger import Ledger


def claim_major_upgrades(ledger: Ledger) -> None:
    pass
