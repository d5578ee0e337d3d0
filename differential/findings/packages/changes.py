"""Which packages change: first the steps that each file shows, then one change for the files that show the same."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from differential.findings.packages.entries import Entry
from differential.findings.packages.package_files import PackageFile
from differential.findings.packages.versions import VersionNumber, bounds, direction, major_step, may_allow
from differential.model.change import NEW, OLD
from differential.model.kinds import PackageChange
from differential.model.plan import Location, Package
from differential.model.proof import Lines

MOST_PAIRED = 50  # Versions of one package that are tried against each other. Real lockfiles hold a dozen at most.

Pair = tuple[Entry | None, Entry | None]


class VersionStep(NamedTuple):
    file: PackageFile
    name: str
    old: Entry | None
    new: Entry | None
    direct: bool

    @property
    def entry(self) -> Entry:
        """The new one, if there is one."""
        return self.new or self.old or Entry(self.name)

    @property
    def change(self) -> PackageChange:
        if not (self.old and self.new):
            return "added" if self.new else "removed"
        way = direction(self.old.version, self.new.version)
        return "upgraded" if way > 0 else "downgraded" if way < 0 else "changed"

    @property
    def majors(self) -> tuple[str, str] | None:
        return major_step(self.old.version, self.new.version, self.file.ecosystem) if self.old and self.new else None

    @property
    def words(self) -> tuple[str | None, str | None]:
        return self.old.words if self.old else None, self.new.words if self.new else None


def _steps_in(file: PackageFile) -> Iterator[VersionStep]:
    sides: dict[str, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate(file.entries):
        for entry in entries:
            sides[entry.name][side].append(entry)
    for name, (old, new) in sides.items():
        if old == new:
            continue
        if file.kind == "manifest":
            yield from (VersionStep(file, name, *pair, True) for pair in _required(old, new, file.ecosystem))
        else:
            yield from (VersionStep(file, name, *pair, direct) for pair, direct in _locked(old, new, file.ecosystem))


def _required(old: list[Entry], new: list[Entry], ecosystem: str) -> list[Pair]:
    """A manifest may name a package in several sections. One mention more or less is no change."""
    by_key = {_key_of(entry): entry for entry in old}, {_key_of(entry): entry for entry in new}
    before, after = Counter(map(_key_of, old)), Counter(map(_key_of, new))
    gone, came = [by_key[0][key] for key in before - after], [by_key[1][key] for key in after - before]
    pairs = _paired(gone, came, ecosystem)
    if gone and came:  # Several ranges became one, or one became several.
        return [(was or gone[0], now or came[0]) for was, now in pairs]
    return [] if old and new else pairs


def _locked(old: list[Entry], new: list[Entry], ecosystem: str) -> Iterator[tuple[Pair, bool]]:
    """The versions that the project asks for come first, as an old one may stay for some other package."""
    asked_before, asked_after = ([entry for entry in side if entry.direct] for side in (old, new))
    direct = _paired(_without(asked_before, asked_after), _without(asked_after, asked_before), ecosystem)
    for was, now in direct:
        # One member of a workspace has moved, to or from a version that another has.
        was = was or (_compatible(now, asked_before, ecosystem) if now else None)
        now = now or (_compatible(was, asked_after, ecosystem) if was else None)
        yield (was, now), True
    if len(old) == len(new) == 1 and direct:  # It has become direct, or ceased to be.
        return
    told = [entry for pair in direct for entry in pair if entry]
    for was, now in _paired(_without(old, new + told), _without(new, old + told), ecosystem):
        if was and not now:  # Its users now share a later version that was there already.
            now = _compatible(
                was, [each for each in new[:MOST_PAIRED] if direction(was.version, each.version) > 0], ecosystem
            )
        yield (was, now), False


def _key_of(entry: Entry) -> tuple[frozenset[str], str]:
    """Spaces, and the order of a range's clauses, mean nothing."""
    return frozenset(entry.version.replace(" ", "").split(",")), entry.source


def _without(entries: Iterable[Entry], others: Iterable[Entry]) -> list[Entry]:
    taken = set(map(_key_of, others))
    return [entry for key, entry in {_key_of(entry): entry for entry in entries}.items() if key not in taken]


def _compatible(entry: Entry, others: Sequence[Entry], ecosystem: str) -> Entry | None:
    return next(
        (other for other in others[:MOST_PAIRED] if not major_step(entry.version, other.version, ecosystem)), None
    )


def _paired(gone: list[Entry], came: list[Entry], ecosystem: str) -> list[Pair]:
    """Within a major version where that can be, and then the highest with the highest."""
    gone, came = (
        sorted(side, key=lambda e: bounds(e.version).low or VersionNumber(()), reverse=True) for side in (gone, came)
    )
    pairs: list[Pair] = []
    unpaired = []
    for entry in gone:
        if other := _compatible(entry, came, ecosystem):
            came.remove(other)
            pairs.append((entry, other))
        else:
            unpaired.append(entry)
    return [*pairs, *zip_longest(unpaired, came)]


@dataclass
class PackageSteps:
    """One change to a package, with the step that each file shows of it."""

    first: VersionStep  # It gives the versions.
    steps: list[VersionStep]

    def package(self) -> Package:
        first = self.first
        lines: dict[str, int | None] = {}
        for step in sorted(self.steps, key=lambda step: (step.file.kind != "manifest", step.file.path)):
            found = step.file.lines[NEW].of(step.new) if step.new else []
            lines[step.file.path] = lines.get(step.file.path) or (found[0] + 1 if found else None)
        return Package(
            name=first.name,
            ecosystem=first.file.ecosystem,
            change=first.change,
            old=first.words[OLD] or None,
            new=first.words[NEW] or None,
            direct=any(step.direct for step in self.steps),
            major=first.majors is not None,
            locations=[Location(path=path, line=line) for path, line in lines.items()],
        )

    def summary(self) -> str:
        return f"{self.first.name} {' → '.join(self.first.majors or ())}"

    def lines(self) -> tuple[Lines, ...]:
        return tuple(
            Lines(side, step.file.path, number, number + 1)
            for step in self.steps
            for side, entry in ((OLD, step.old), (NEW, step.new))
            if entry
            for number in step.file.lines[side].surely_of(entry)
        )


def changed_packages(files: Sequence[PackageFile]) -> list[PackageSteps]:
    members: dict[tuple[str, str], list[tuple[PackageFile, Entry]]] = defaultdict(list)
    steps: dict[tuple[str, str], list[VersionStep]] = defaultdict(list)
    for file in files:
        for member in (*file.members[NEW], *file.members[OLD]):
            members[file.ecosystem, member.name].append((file, member))
    for step in (step for file in files for step in _steps_in(file)):
        if not _is_member(step, members[step.file.ecosystem, step.name]):
            steps[step.file.ecosystem, step.name].append(step)
    lockfiles = [file for file in files if file.kind == "lockfile"]
    return [found for key in sorted(steps) for found in _of_package(steps[key], lockfiles)]


def _is_member(step: VersionStep, members: Sequence[tuple[PackageFile, Entry]]) -> bool:
    """It asks for one of the project's own packages. An example or a fixture may only share a package's name."""
    return step.file.kind == "manifest" and any(
        file is not step.file
        and (member.version or file.kind == "lockfile")
        and may_allow(step.entry.version, member.version, file.ecosystem)
        for file, member in members
    )


def _of_package(steps: list[VersionStep], lockfiles: Sequence[PackageFile]) -> list[PackageSteps]:
    locked, required = (
        list(_across_files([step for step in steps if step.file.kind == kind])) for kind in ("lockfile", "manifest")
    )
    found = _gathered([(each.first.words, each) for each in locked])
    alone = []
    for each in required:
        if host := _shown_by(each.first, found):
            host.steps += each.steps
        elif not _is_known(each.first, lockfiles):
            alone.append(each)
    for each in _gathered([(_rough(each.first), each) for each in alone]):
        # A member of a workspace has left a version that another keeps, so the lockfile shows half of the change.
        halves = [half for half in found if _is_half(half, each.first)]
        each.steps += (step for half in halves for step in half.steps)
        found = [*(other for other in found if other not in halves), each]
    for step in (step for step in steps if step.file.kind == "checksums"):
        for each in found:
            if any(step.file.covers(other.file) and other.file.covers(step.file) for other in each.steps):
                each.steps.append(step)
    return found


def _is_known(step: VersionStep, lockfiles: Sequence[PackageFile]) -> bool:
    """A whole member of a workspace comes or goes, and other members use this package before and after."""
    return not all(step.file.entries) and any(
        all(
            any(may_allow(step.entry.version, each.version, file.ecosystem) for each in side.get(step.name, ()))
            for side in file.direct
        )
        for file in lockfiles
        if file.ecosystem == step.file.ecosystem and file.covers(step.file)
    )


def _across_files(steps: list[VersionStep]) -> Iterator[PackageSteps]:
    """What leaves one file and enters another has moved, as when a project changes its package manager."""
    left = {_key_of(step.old) for step in steps if step.old and not step.new}
    moved = left & {_key_of(step.new) for step in steps if step.new and not step.old}
    steps = [step for step in steps if (step.old and step.new) or _key_of(step.entry) not in moved]
    gone = [step for step in steps if not step.new]
    taken: set[VersionStep] = set()
    for step in (step for step in steps if step.new):
        others = () if step.old else (other for other in gone[:MOST_PAIRED] if other.file is not step.file)
        near = [other for other in others if other.file.covers(step.file) or step.file.covers(other.file)]
        taken.update(near)
        yield PackageSteps(step._replace(old=near[0].old) if near else step, [step, *near])
    yield from (PackageSteps(step, [step]) for step in gone if step not in taken)


def _gathered(keyed: Sequence[tuple[Hashable, PackageSteps]]) -> list[PackageSteps]:
    found: dict[Hashable, PackageSteps] = {}
    for key, each in keyed:
        if found.setdefault(key, each) is not each:
            found[key].steps += each.steps
    return list(found.values())


def _rough(step: VersionStep) -> Hashable:
    """`^17.0.1` → `^18.2.0` in one manifest and `17.0.2` → `18.2.0` in another are one change."""
    if step.old and step.new:
        return step.change, step.majors, bounds(step.new.version).low, step.new.source
    return step.change


def _allows(required: VersionStep, locked: VersionStep, side: int) -> bool:
    wanted, found = (required.old, locked.old) if side == OLD else (required.new, locked.new)
    return may_allow(wanted.version, found.version, required.file.ecosystem) if wanted and found else wanted == found


def _shown_by(required: VersionStep, found: Sequence[PackageSteps]) -> PackageSteps | None:
    """The change in a lockfile that a change in a manifest led to: that of the nearest lockfile, if there are two."""

    def nearness(each: PackageSteps) -> tuple[int, bool]:
        above = (step.file for step in each.steps if step.file.kind == "lockfile" and step.file.covers(required.file))
        return max((file.path.count("/") for file in above), default=-1), each.first.direct

    fitting = (each for each in found if _allows(required, each.first, OLD) and _allows(required, each.first, NEW))
    return max(fitting, key=nearness, default=None)


def _is_half(half: PackageSteps, required: VersionStep) -> bool:
    locked = half.first
    if any(step.file.kind == "manifest" for step in half.steps) or not locked.file.covers(required.file):
        return False
    if locked.old and locked.new:
        return locked.direct and not locked.majors and not required.old and _allows(required, locked, NEW)
    return locked.direct and _allows(required, locked, NEW if locked.new else OLD)
