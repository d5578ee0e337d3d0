"""What one file shows of each package: from which version to which."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from differential.model.kinds import PackageChange
from differential.packages.listing import Entry
from differential.packages.read import PackageFile
from differential.packages.versions import Version, bounds, direction, major_step

MOST_PAIRED = 50  # Versions of one package that are tried against each other. Real lockfiles hold a dozen at most.

Pair = tuple[Entry | None, Entry | None]


class Step(NamedTuple):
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
    def is_major(self) -> bool:
        return self.majors is not None

    @property
    def words(self) -> tuple[str | None, str | None]:
        return self.old.words if self.old else None, self.new.words if self.new else None


def steps_in(file: PackageFile) -> Iterator[Step]:
    sides: dict[str, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate(file.entries):
        for entry in entries:
            sides[entry.name][side].append(entry)
    for name, (old, new) in sides.items():
        if old == new:
            continue
        if file.kind == "manifest":
            yield from (Step(file, name, *pair, True) for pair in _required(old, new, file.ecosystem))
        else:
            yield from (Step(file, name, *pair, direct) for pair, direct in _locked(old, new, file.ecosystem))


def _required(old: list[Entry], new: list[Entry], ecosystem: str) -> list[Pair]:
    """A manifest may name a package in several sections. One mention more or less is no change."""
    by_key = {key_of(entry): entry for entry in old}, {key_of(entry): entry for entry in new}
    before, after = Counter(map(key_of, old)), Counter(map(key_of, new))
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


def key_of(entry: Entry) -> tuple[frozenset[str], str]:
    """Spaces, and the order of a range's clauses, mean nothing."""
    return frozenset(entry.version.replace(" ", "").split(",")), entry.source


def _without(entries: Iterable[Entry], others: Iterable[Entry]) -> list[Entry]:
    taken = set(map(key_of, others))
    return [entry for key, entry in {key_of(entry): entry for entry in entries}.items() if key not in taken]


def _compatible(entry: Entry, others: Sequence[Entry], ecosystem: str) -> Entry | None:
    return next(
        (other for other in others[:MOST_PAIRED] if not major_step(entry.version, other.version, ecosystem)), None
    )


def _paired(gone: list[Entry], came: list[Entry], ecosystem: str) -> list[Pair]:
    """Within a major version where that can be, and then the highest with the highest."""
    gone, came = (
        sorted(side, key=lambda e: bounds(e.version).low or Version(()), reverse=True) for side in (gone, came)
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
