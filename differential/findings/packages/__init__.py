"""The packages that a change adds, removes, upgrades and downgrades. See spec/plan.md."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from differential.findings.packages.formats import format_of
from differential.model.change import Change, Codebase
from differential.model.plan import Package
from differential.model.proof import Lines

if TYPE_CHECKING:
    from differential.findings.packages.package_files import PackageFile


class MajorUpgrade(NamedTuple):
    summary: str  # "react 17 → 18"
    lines: tuple[Lines, ...]


class PackageChanges(NamedTuple):
    changed: tuple[Package, ...] = ()
    majors: tuple[MajorUpgrade, ...] = ()
    files: Sequence["PackageFile"] = ()
    unparsed: Mapping[str, str] = {}  # For each path, the cause.


def package_changes(change: Change, codebase: Codebase) -> PackageChanges:
    if not any(format_of(side.path) for file in change.files.values() for side in (file.old, file.new)):
        return PackageChanges()
    # Most changes touch no such file, and do not wait for these imports.
    from differential.findings.packages.changes import changed_packages
    from differential.findings.packages.package_files import read_files

    files, unparsed = read_files(change, codebase)
    found = changed_packages(files)
    majors = (MajorUpgrade(each.summary(), each.lines()) for each in found if each.first.majors)
    return PackageChanges(tuple(each.package() for each in found), tuple(majors), files, unparsed)
