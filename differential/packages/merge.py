"""One entry for each change to a package, however many files show it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from differential.model.change import NEW, OLD
from differential.model.plan import Location, Package
from differential.model.proof import Lines
from differential.packages.listing import Entry
from differential.packages.read import PackageFile
from differential.packages.steps import MOST_PAIRED, Step, key_of, steps_in
from differential.packages.versions import bounds, may_allow


@dataclass
class Merged:
    first: Step  # It gives the versions.
    steps: list[Step]

    def package(self) -> Package:
        first, lines = self.first, dict[str, int | None]()
        for step in sorted(self.steps, key=lambda step: (step.file.kind != "manifest", step.file.index)):
            found = step.file.lines[NEW].of(step.new) if step.new else []
            lines[step.file.path] = lines.get(step.file.path) or (found[0] + 1 if found else None)
        return Package(
            name=first.name,
            ecosystem=first.file.ecosystem,
            change=first.change,
            old=first.words[OLD] or None,
            new=first.words[NEW] or None,
            direct=any(step.direct for step in self.steps),
            major=first.is_major,
            locations=[Location(path=path, line=line) for path, line in lines.items()],
        )

    def summary(self) -> str:
        return f"{self.first.name} {' → '.join(self.first.majors or ())}"

    def lines(self) -> tuple[Lines, ...]:
        return tuple(
            Lines(side, step.file.index, number, number + 1)
            for step in self.steps
            for side, entry in ((OLD, step.old), (NEW, step.new))
            if entry
            for number in step.file.lines[side].surely_of(entry)
        )


def merged(files: Sequence[PackageFile]) -> list[Merged]:
    members: dict[tuple[str, str], list[tuple[PackageFile, Entry]]] = defaultdict(list)
    steps: dict[tuple[str, str], list[Step]] = defaultdict(list)
    for file in files:
        for member in file.members:
            members[file.ecosystem, member.name].append((file, member))
    for step in (step for file in files for step in steps_in(file)):
        if not _is_member(step, members[step.file.ecosystem, step.name]):
            steps[step.file.ecosystem, step.name].append(step)
    lockfiles = [file for file in files if file.kind == "lockfile"]
    return [found for key in sorted(steps) for found in _of_package(steps[key], lockfiles)]


def _is_member(step: Step, members: Sequence[tuple[PackageFile, Entry]]) -> bool:
    """It asks for one of the project's own packages. An example or a fixture may only share a package's name."""
    return step.file.kind == "manifest" and any(
        file is not step.file
        and (member.version or file.kind == "lockfile")
        and may_allow(step.entry.version, member.version, file.ecosystem)
        for file, member in members
    )


def _of_package(steps: list[Step], lockfiles: Sequence[PackageFile]) -> list[Merged]:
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


def _is_known(step: Step, lockfiles: Sequence[PackageFile]) -> bool:
    """A whole member of a workspace comes or goes, and other members use this package before and after."""
    return not all(step.file.entries) and any(
        all(
            any(may_allow(step.entry.version, each.version, file.ecosystem) for each in side.get(step.name, ()))
            for side in file.direct
        )
        for file in lockfiles
        if file.ecosystem == step.file.ecosystem and file.covers(step.file)
    )


def _across_files(steps: list[Step]) -> Iterator[Merged]:
    """What leaves one file and enters another has moved, as when a project changes its package manager."""
    left = {key_of(step.old) for step in steps if step.old and not step.new}
    moved = left & {key_of(step.new) for step in steps if step.new and not step.old}
    steps = [step for step in steps if (step.old and step.new) or key_of(step.entry) not in moved]
    gone = [step for step in steps if not step.new]
    taken: set[Step] = set()
    for step in (step for step in steps if step.new):
        others = () if step.old else (other for other in gone[:MOST_PAIRED] if other.file is not step.file)
        near = [other for other in others if other.file.covers(step.file) or step.file.covers(other.file)]
        taken.update(near)
        yield Merged(step._replace(old=near[0].old) if near else step, [step, *near])
    yield from (Merged(step, [step]) for step in gone if step not in taken)


def _gathered(keyed: Sequence[tuple[Hashable, Merged]]) -> list[Merged]:
    found: dict[Hashable, Merged] = {}
    for key, each in keyed:
        if found.setdefault(key, each) is not each:
            found[key].steps += each.steps
    return list(found.values())


def _rough(step: Step) -> Hashable:
    """`^17.0.1` → `^18.2.0` in one manifest and `17.0.2` → `18.2.0` in another are one change."""
    return step.change, step.majors, step.old and step.new and (bounds(step.new.version).low, step.new.source)


def _allows(required: Step, locked: Step, side: int) -> bool:
    wanted, found = (required.old, locked.old) if side == OLD else (required.new, locked.new)
    return may_allow(wanted.version, found.version, required.file.ecosystem) if wanted and found else wanted == found


def _shown_by(required: Step, found: Sequence[Merged]) -> Merged | None:
    """The change in a lockfile that a change in a manifest led to: that of the nearest lockfile, if there are two."""

    def nearness(each: Merged) -> tuple[int, bool]:
        above = (step.file for step in each.steps if step.file.kind == "lockfile" and step.file.covers(required.file))
        return max((file.path.count("/") for file in above), default=-1), each.first.direct

    fitting = (each for each in found if _allows(required, each.first, OLD) and _allows(required, each.first, NEW))
    return max(fitting, key=nearness, default=None)


def _is_half(half: Merged, required: Step) -> bool:
    locked = half.first
    if any(step.file.kind == "manifest" for step in half.steps) or not locked.file.covers(required.file):
        return False
    if locked.old and locked.new:
        return locked.direct and not locked.is_major and not required.old and _allows(required, locked, NEW)
    return locked.direct and _allows(required, locked, NEW if locked.new else OLD)
