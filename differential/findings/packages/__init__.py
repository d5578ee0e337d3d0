"""The packages that a change adds, removes, upgrades and downgrades. See spec/plan.md."""

from typing import NamedTuple

from differential.findings.packages.formats import format_of
from differential.model.change import Change, Codebase
from differential.model.plan import Notice, Package
from differential.model.proof import Lines


class MajorUpgrade(NamedTuple):
    summary: str  # "react 17 → 18"
    lines: tuple[Lines, ...]


class PackageChanges(NamedTuple):
    changed: tuple[Package, ...] = ()
    notices: tuple[Notice, ...] = ()  # Of entries with another source, and of files that cannot be parsed.
    majors: tuple[MajorUpgrade, ...] = ()


def package_changes(change: Change, codebase: Codebase) -> PackageChanges:
    if not any(format_of(side.path) for file in change.files.values() for side in (file.old, file.new)):
        return PackageChanges()
    # Most changes touch no such file, and do not wait for these imports.
    from differential.findings.packages.changes import merged
    from differential.findings.packages.read import read_files
    from differential.findings.packages.sources import source_notices

    files, notices = read_files(change, codebase)
    notices += tuple(source_notices(files, change.files))
    found = merged(files)
    majors = (MajorUpgrade(each.summary(), each.lines()) for each in found if each.first.is_major)
    return PackageChanges(tuple(each.package() for each in found), notices, tuple(majors))
