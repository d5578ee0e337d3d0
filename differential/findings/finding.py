"""What a finder is given, and what it yields."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from differential.analyse.file import FileAnalysis
from differential.findings.packages import PackageChanges
from differential.model.change import Change, FileChange, Rules
from differential.model.classification import FilePolicy
from differential.model.kinds import NoticeKind
from differential.model.plan import Location
from differential.model.proof import Lines

T = TypeVar("T")


class FinderInput(NamedTuple):
    change: Change
    policies: Mapping[str, FilePolicy]
    rules: Rules
    packages: PackageChanges = PackageChanges()
    analyses: Callable[[], Mapping[str, FileAnalysis]] = dict  # Waits until the workers have parsed every file.

    def files(self) -> Iterator[tuple[FileChange, FilePolicy]]:
        return ((file, self.policies[path]) for path, file in self.change.files.items())

    def written_files(self) -> Iterator[tuple[FileChange, FilePolicy]]:
        """Those with changed lines that a person wrote."""
        return ((file, policy) for file, policy in self.files() if file.spans and not policy.generated)


class Finding(NamedTuple):
    """One place that deserves a look. Those with the same summary, or else the same message, become one notice."""

    kind: NoticeKind
    place: Lines | Location  # Changed lines; or a whole file, or a line of head.
    message: str
    # The message for several, with `{count}`, `{names}` or `{first_name}`. It must hold no text from the change.
    summary: str = ""
    name: str = ""
    text: str | None = None  # The line, if its file may be outside the change.
    must_read: tuple[Lines, ...] = ()  # These are read closely, whatever could be proved of them.

    @property
    def topic(self) -> tuple[NoticeKind, str]:
        return self.kind, self.summary or self.message


def in_head(path: str, line: int | None = None) -> Location:
    return Location(path=path, line=line)


def one_line(side: int, path: str, line: int) -> Lines:
    return Lines(side, path, line, line + 1)


def unmatched(olds: Sequence[T], news: Sequence[T], key: Callable[[T], Hashable]) -> tuple[list[T], list[T]]:
    """What is left of each side once those with the same key have cancelled each other, one for one."""
    if not (olds and news):
        return list(olds), list(news)
    old_keys, new_keys = list(map(key, olds)), list(map(key, news))
    return _without(olds, old_keys, Counter(new_keys)), _without(news, new_keys, Counter(old_keys))


def _without(items: Sequence[T], keys: Sequence[Hashable], spare: Counter[Hashable]) -> list[T]:
    left = []
    for item, key in zip(items, keys, strict=True):
        if times := spare.get(key):
            spare[key] = times - 1
        else:
            left.append(item)
    return left
