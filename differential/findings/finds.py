"""What a notice may be computed from, and how the things that are found become one."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from differential.findings.packages import PackageChanges
from differential.model.change import NEW, Change, FileChange, Rules
from differential.model.classification import FilePolicy
from differential.model.kinds import NoticeKind
from differential.model.plan import Hunk, Location, Notice
from differential.model.proof import Lines, Site
from differential.text import decode, shorten

T = TypeVar("T")

NAMED = 2  # Things that one notice names before it only counts.
NAME_WIDTH = 40


class Risk(NamedTuple):
    """A notice whose lines are read closely, whatever else could be proved of them."""

    notice: Notice
    places: Sequence[Sequence[Lines]]  # The old and new lines of each thing that it is about.


class Findings(NamedTuple):
    change: Change
    policies: Mapping[str, FilePolicy]
    rules: Rules
    hunks: Sequence[Hunk] = ()
    odd_ones: Sequence[tuple[Site, str]] = ()  # Each with how it differs.
    leftovers: Sequence[Notice] = ()  # Names that head still uses. Sought early, since that takes a search.
    packages: PackageChanges = PackageChanges()
    risks: Sequence[Risk] = ()


class Find(NamedTuple):
    """One thing that a notice is about."""

    what: str
    lines: tuple[Lines, ...]  # The notice stands at the first of these.

    @classmethod
    def on_line(cls, what: str, side: int, file: str, line: int) -> "Find":
        return cls(what, (Lines(side, file, line, line + 1),))


def notice_at(kind: NoticeKind, message: str, finds: Sequence[Find], files: Mapping[str, FileChange]) -> Notice:
    """With the text of its first place. For removed lines, the place is the line of head that follows them."""
    first, *rest = (_location(files, find.lines[0]) for find in finds)
    side, file, line, _ = finds[0].lines[0]
    text = decode((files[file].new if side == NEW else files[file].old).text(line, line + 1))
    return Notice(
        kind=kind, message=message, path=first.path, line=first.line, old_line=first.old_line, also_at=rest, text=text
    )


def risk_at(kind: NoticeKind, message: str, finds: Sequence[Find], files: Mapping[str, FileChange]) -> Risk:
    return Risk(notice_at(kind, message, finds, files), [find.lines for find in finds])


def listed(finds: Sequence[Find], most: int = NAMED) -> str:
    names = list(dict.fromkeys(find.what for find in finds))
    return ", ".join(shorten(name, NAME_WIDTH) for name in names[:most]) + (", …" if len(names) > most else "")


def unmatched(olds: Sequence[T], news: Sequence[T], key: Callable[[T], Hashable]) -> tuple[list[T], list[T]]:
    """What is left of each side once those with the same key have cancelled each other, one for one."""

    def beyond(items: Sequence[T], keys: list[Hashable], others: list[Hashable]) -> list[T]:
        spare, left = Counter(others), []
        for item, known_as in zip(items, keys, strict=True):
            if times := spare.get(known_as):
                spare[known_as] = times - 1
            else:
                left.append(item)
        return left

    if not (olds and news):
        return list(olds), list(news)
    before, after = list(map(key, olds)), list(map(key, news))
    return beyond(olds, before, after), beyond(news, after, before)


def _location(files: Mapping[str, FileChange], lines: Lines) -> Location:
    file = files[lines.file]
    if lines.side == NEW:
        return Location(path=file.path, line=lines.first + 1)
    follows = next((span.new_start for span in file.spans if span.old_stop > lines.first), file.spans[-1].new_start)
    return Location(path=file.path, line=min(follows + 1, len(file.new.starts) - 1) or None, old_line=lines.first + 1)
