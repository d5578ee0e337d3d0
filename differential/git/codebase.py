"""What lies outside the change, read from git."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

from differential.git.objects import blob_headers, read_blobs
from differential.git.repository import Repository
from differential.git.search import MOST_LINES, Hits, Search, occurrences, search
from differential.languages import language_of
from differential.model.change import Comparison, Occurrence, Version
from differential.text import decode

# These bound what is read of unchanged files. An original past them is not found, so its copies are read.
MOST_NEAR_FILES = 1_000
MOST_NEAR_BYTES = 12_000_000
LARGEST_NEAR_FILE = 500_000


class GitCodebase:
    def __init__(self, repository: Repository, comparison: Comparison) -> None:
        self._repository, self._comparison = repository, comparison
        self._searches: dict[str, Future[Search]] = {}  # By word.

    def search_ahead(self, words: Collection[str]) -> None:
        if unknown := set(words) - self._searches.keys():
            searcher = ThreadPoolExecutor(1)
            self._searches |= dict.fromkeys(
                unknown, searcher.submit(search, self._repository, self._comparison, unknown)
            )
            searcher.shutdown(wait=False)

    def find_words(self, words: Sequence[str]) -> list[Occurrence]:
        return occurrences(self._repository, self._comparison, self._hits(words))

    def names_in_use(self, names: Collection[str]) -> set[str]:
        hits = self._hits(names)
        return {
            name
            for name in names
            if name not in hits
            or not self._searches[name].result().is_whole
            or len(hits[name]) >= MOST_LINES
            or any(language_of(decode(path)).content != "prose" for path, _ in hits[name])
        }

    def _hits(self, words: Collection[str]) -> Hits:
        self.search_ahead(words)
        return {word: hits[word] for word in words if word in (hits := self._searches[word].result().hits)}

    def base_paths(self) -> Iterator[str]:
        return (decode(row.partition(b"\t")[2]) for row in self._base_tree if row)

    def base_files(self, is_wanted: Callable[[str], bool]) -> Iterator[Version]:
        return self._read(self._listed(is_wanted))

    def files_near(self, paths: Collection[str]) -> Iterator[Version]:
        names, kinds = set(map(posixpath.basename, paths)), set(map(_folder_and_suffix, paths))
        near = self._listed(lambda path: posixpath.basename(path) in names or _folder_and_suffix(path) in kinds)
        return self._read(sorted(near, key=lambda version: posixpath.basename(version.path) not in names))

    @cached_property
    def _base_tree(self) -> list[bytes]:
        base = self._comparison.base
        return self._repository.run("ls-tree", "-r", "-z", "--full-tree", base).split(b"\0") if base else []

    def _listed(self, is_wanted: Callable[[str], bool]) -> list[Version]:
        found = []
        for entry, _, raw_path in (row.partition(b"\t") for row in self._base_tree if row.startswith(b"100")):
            if is_wanted(path := decode(raw_path)):
                mode, _, id = entry.decode().split()
                found.append(Version(path, raw_path, int(mode, 8), id))
        return found

    def _read(self, versions: list[Version]) -> Iterator[Version]:
        near = versions[:MOST_NEAR_FILES]
        headers = blob_headers(self._repository, [str(version.id).encode() for version in near])
        chosen, room = [], MOST_NEAR_BYTES
        for version, header in zip(near, headers, strict=True):
            if header and header.size <= min(LARGEST_NEAR_FILE, room):
                chosen.append(version)
                room -= header.size
        blobs = read_blobs(self._repository, [version.id or "" for version in chosen])
        yield from (replace(version, data=data) for version, data in zip(chosen, blobs, strict=True))


def _folder_and_suffix(path: str) -> tuple[str, str]:
    return path.rpartition("/")[0], path.rpartition(".")[2]
