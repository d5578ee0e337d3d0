"""Which file of the repository a report's path means.

A tool ran in some folder of some machine, so `/app/src/cart.js` may be `web/src/cart.js`. That is a *root*: `/app/` for
`web/`. A path alone cannot tell which root is right, so all of a report's paths vote for those that would explain them.
"""

import posixpath
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from differential.findings.reports import Names

MOST_VOTES = 200_000  # Half a second of them. A name that thousands of files have is the last to vote.

_DRIVE = re.compile(r"/*([A-Za-z]:)/")
_IN_DEPENDENCY = re.compile(r"(^|/)(node_modules/|vendor/|site-packages/.)")  # A project is in site-packages itself.


class Root(NamedTuple):
    """Each ends with a slash, or is empty."""

    prefix: str  # In the report.
    folder: str  # In the repository.


def normal(path: str) -> str:
    """With slashes, and as macOS and Windows would compare it. A path from any machine's root starts with a slash."""
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    if drive := _DRIVE.match(path):
        path = f"/{drive[1].lower()}/{path[drive.end() :]}"
    return re.sub(r"^(\.\./)+|^/(?=/)", "", posixpath.normpath(path))


def under(folder: str, path: str) -> str:
    return path if not folder or normal(path).startswith("/") else f"{folder}/{path}"


class Locator:
    def __init__(self, files: Iterable[str]) -> None:
        self._files = {normal(path): path for path in files}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self._files:
            self._by_name[posixpath.basename(path)].append(path)
        self._top_folders = {path.partition("/")[0] for path in self._files if "/" in path}

    def files_of(self, report: Collection[Names], known: Sequence[Root], near: Sequence[str]) -> dict[Names, set[str]]:
        """The files that each may be: one, or several if it is ambiguous, or none if it could not be placed.

        One that is plainly not in the repository is left out. `known` roots need no vote, and `near` has the folders
        that settle a tie, the likeliest first.
        """
        paths = {names: [normal(name) for name in names] for names in report}
        found: dict[Names, set[str]] = {}
        certain = _by_prefix(known)
        for is_absolute in (False, True):
            own = {names: each for names, each in paths.items() if each[0].startswith("/") == is_absolute}
            voters = {names: each for names, each in own.items() if not any(_placed(path, certain) for path in each)}
            taken = {root.prefix for root in known} if len(voters) < len(own) else set()
            elected = _by_prefix(self._elect(voters, near, taken, any(found.values())))
            for names, each in own.items():
                places = [place for path in each for place in _placed(path, certain) or _placed(path, elected)]
                files = {self._files[place] for place in places if place in self._files}
                is_foreign = (places and is_absolute) or _IN_DEPENDENCY.search(each[0])
                if files or not is_foreign:
                    found[names] = files
        return found

    def _elect(
        self, paths: Mapping[Names, Sequence[str]], near: Sequence[str], taken: set[str], has_relative: bool
    ) -> Iterator[Root]:
        """The best root, or all that tie for that. A merged report has more, each for paths that the others leave.

        `taken` has the prefixes of the roots so far. Beside relative paths, an absolute one is often a system's file.
        """
        votes, shared = self._votes(paths)
        in_order = sorted(path for each in paths.values() for path in each)

        def rank(root: Root) -> tuple[int, int, int]:
            return -len(votes[root]), -shared[root], near.index(root.folder) if root.folder in near else len(near)

        def is_credible(root: Root, voters: int) -> bool:
            # What a better root does not explain is not in the repository, though its end may look like a file that is.
            is_inside = any(root.prefix.startswith(prefix) for prefix in taken if root.prefix)
            if is_inside or _IN_DEPENDENCY.search(root.prefix) or voters < (2 if taken else 1):
                return False
            is_whole_checkout = root.prefix.startswith("/") and not root.folder
            if not root.prefix or (is_whole_checkout and not taken and not has_relative):
                return True
            last_folders = root.prefix.split("/")[-3:]
            if voters == 1 and (shared[root] == 1 or not self._top_folders.isdisjoint(last_folders)):
                return False  # It may be a file of the same name in another folder.
            under_it = bisect_left(in_order, root.prefix + "\U0010ffff") - bisect_left(in_order, root.prefix)
            return 2 * len(votes[root]) > under_it

        explained: set[Names] = set()
        for _, tied in groupby(sorted(votes, key=rank), key=rank):
            for root in [root for root in tied if is_credible(root, len(votes[root] - explained))]:
                explained |= votes[root]
                taken.add(root.prefix)
                yield root

    def _votes(self, paths: Mapping[Names, Sequence[str]]) -> tuple[dict[Root, set[Names]], dict[Root, int]]:
        """For each root: the paths that it explains, and the most parts that one of them shares with its file."""
        votes: dict[Root, set[Names]] = defaultdict(set)
        shared: dict[Root, int] = defaultdict(int)
        namesakes = {names: self._by_name.get(posixpath.basename(each[0]), ()) for names, each in paths.items()}
        room = MOST_VOTES
        for names in sorted(paths, key=lambda names: len(namesakes[names])):
            for path in paths[names]:
                for file in namesakes[names]:
                    root = _root_of(path, file)
                    votes[root].add(names)
                    shared[root] = max(shared[root], file.count("/", len(root.folder)) + 1)
            room -= len(paths[names]) * len(namesakes[names])
            if room < 0:
                break
        return votes, shared


def _root_of(path: str, file: str) -> Root:
    prefix, folder = path.split("/"), file.split("/")
    while prefix and folder and prefix[-1] == folder[-1]:
        del prefix[-1], folder[-1]
    return Root("/".join([*prefix, ""]), "/".join([*folder, ""]))


def _by_prefix(roots: Iterable[Root]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for root in roots:
        folders[root.prefix].append(root.folder)
    return folders


def folders_above(path: str) -> list[str]:
    """Each with its last slash, from the innermost to the empty one."""
    folders = [path[: slash.end()] for slash in re.finditer("/", path)]
    return [*reversed(folders), ""]


def _placed(path: str, roots: Mapping[str, Sequence[str]]) -> list[str]:
    """Where it would be in the repository, by the longest prefix that it has."""
    for prefix in folders_above(path) if roots else ():
        if prefix in roots:
            return [folder + path.removeprefix(prefix) for folder in roots[prefix]]
    return []
