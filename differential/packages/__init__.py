"""The packages that a change adds, removes, upgrades and downgrades."""

from typing import NamedTuple

from differential.model.change import Change
from differential.model.codebase import Codebase
from differential.model.plan import Notice, Package


class PackageChanges(NamedTuple):
    changed: tuple[Package, ...] = ()
    notices: tuple[Notice, ...] = ()  # For the files that cannot be parsed.


def package_changes(change: Change, codebase: Codebase) -> PackageChanges:
    return PackageChanges()
