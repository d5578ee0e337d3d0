"""What a notice may be computed from."""

from collections.abc import Sequence
from typing import NamedTuple

from differential.model.change import Change, Rules
from differential.model.classes import FilePolicy, Hunk
from differential.model.plan import Notice
from differential.model.proof import Site
from differential.packages import PackageChanges


class Findings(NamedTuple):
    change: Change
    policies: Sequence[FilePolicy]
    rules: Rules
    hunks: Sequence[Hunk] = ()
    odd_ones: Sequence[tuple[Site, str]] = ()  # Each with how it differs.
    missed_sites: Sequence[Notice] = ()  # Sought early, since that takes a search of head.
    packages: PackageChanges = PackageChanges()
