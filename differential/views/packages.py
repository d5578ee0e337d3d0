"""What the views say about packages. Nothing here is escaped yet."""

import re
from collections.abc import Sequence

from differential.model.plan import Package
from differential.text import count, shorten

MOST_NAMED = 5  # With the counts after them, about two rows of 80 columns.
LONGEST_VERSION = 28  # On the first screen. A git source or a range of many clauses is longer, and `show` has it whole.

_REVISION = re.compile(r"[-.]\d{14}-([\da-f]{7})[\da-f]{5}$|@([\da-f]{7})$")  # Go's pseudo-version, or a git source.
_ORDER = ("downgraded", "added", "removed", "changed", "upgraded")  # A small upgrade is the least surprising.


def summary(packages: Sequence[Package], most: int = MOST_NAMED) -> list[str]:
    """The parts of the first screen's row: direct packages by name, majors first, and then counts of the rest."""
    direct = [package for package in _in_order(packages) if package.direct]
    # To count one package takes as much room as to name it.
    named = direct if len(direct) <= most + 1 else direct[:most]
    indirect = [package for package in packages if not package.direct]
    parts = [describe(package, LONGEST_VERSION) for package in named]
    if rest := direct[len(named) :]:
        majors = sum(package.major for package in rest)
        parts.append(f"{len(rest):,} more direct ({majors:,} major)" if majors else f"{len(rest):,} more direct")
    if len(packages) == len(indirect) == 1:
        parts.append(f"{describe(indirect[0], LONGEST_VERSION)}, indirect")
    elif indirect:
        parts.append(f"{len(indirect):,} indirect")
    return parts


def describe(package: Package, width: int | None = None) -> str:
    """Such as "httpx 0.27 → 1.0 (major)" or "+ tenacity 9.1". `width` is the most for each version."""
    old, new = (_short(version, width) if version and width else version for version in (package.old, package.new))
    if package.change == "added":
        return f"+ {package.name} {new or ''}".rstrip()
    if package.change == "removed":
        return f"- {package.name} {old or ''}".rstrip()
    words = f"{package.name} {old or 'any'} → {new or 'any'}"
    remarks = ["major"] if package.major else []
    if package.change == "downgraded":
        remarks.append("downgrade")
    return f"{words} ({', '.join(remarks)})" if remarks else words


def _short(version: str, width: int) -> str:
    """What tells two revisions apart is at their end."""
    if found := _REVISION.search(version):
        return f"@{found[1] or found[2]}"
    return shorten(version, width)


def in_file(packages: Sequence[Package], path: str) -> list[Package]:
    return [package for package in packages if any(place.path == path for place in package.locations)]


def how_many(packages: Sequence[Package]) -> str:
    """For the row of a folded lockfile."""
    return f"{count(len(packages), 'package')} {'changes' if len(packages) == 1 else 'change'}"


def listing(packages: Sequence[Package]) -> list[tuple[str, list[str]]]:
    """Every package, under the headings "Direct" and "Indirect"."""
    ordered = _in_order(packages)
    sections = (
        (heading, [describe(package) for package in ordered if package.direct == direct])
        for heading, direct in (("Direct", True), ("Indirect", False))
    )
    return [(heading, rows) for heading, rows in sections if rows]


def _in_order(packages: Sequence[Package]) -> list[Package]:
    """Among majors, one that many manifests name is more likely the point of the change."""
    return sorted(
        packages,
        key=lambda package: (
            not package.major,
            -len(package.locations) if package.major else 0,
            _ORDER.index(package.change),
            package.name.lstrip("@").casefold(),
        ),
    )
