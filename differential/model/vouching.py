"""Who may vouch for whom."""

from enum import IntEnum
from typing import NamedTuple


class Rank(IntEnum):
    """How closely lines are read. A slip in one of a lower rank matters less, so it gets less attention."""

    DOCS = 0
    SNAPSHOT = 1
    TEST = 2
    EXAMPLE = 3
    SOURCE = 4


class Provenance(NamedTuple):
    language: str
    rank: Rank

    def in_a_test(self) -> "Provenance":
        return Provenance(self.language, min(self.rank, Rank.TEST))


def may_vouch(shown: Provenance, skipped: Provenance) -> bool:
    """The one rule for every proof. Comments need none: their tokens never equal those of code."""
    return shown.language == skipped.language and shown.rank >= skipped.rank
