"""What lies outside the change, read from git."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

from differential import values
from differential.cache import NO_CACHE, Cache
from differential.errors import DifferentialError
from differential.git.blobs import blob_headers, read_blobs
from differential.git.limits import FILE_BYTES
from differential.git.line_diff import is_binary
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.git.search import Search, absent_blobs, can_search_for, search, whole_words, words_in
from differential.languages import language_of
from differential.model.change import Change, FileChange, Occurrence, Version
from differential.text import decode, lazy, shorten, words_held

# These bound what is read of unchanged files. An original past them is not found, so its copies are read.
MOST_NEAR_FILES = 1_000
MOST_NEAR_BYTES = 12_000_000
LARGEST_NEAR_FILE = 500_000
MOST_HOLDERS = 100  # Files that are read for each word. One that stands in more was not missed: it was left.
MOST_LAID_OVER = 2_000_000  # Bytes. Git searches more of them sooner than Python does.
LINE_WIDTH = 1000  # Enough for any line that a person wrote.

_REGULAR_FILE = lazy(rb"\x00100\d+ blob (\w+)\t([^\0]+)")


class GitCodebase:
    """Where it can be, head is the base's tree with the changed files laid over it, so searches outlast an edit."""

    def __init__(
        self, repository: Repository, change: Change, cache: Cache = NO_CACHE, suffixes: Sequence[str] = ()
    ) -> None:
        self._suffixes = suffixes
        self._repository, self._change, self._cache = repository, change, cache
        self._comparison = change.comparison
        self._is_laid_over = not change.comparison.head or _is_small_and_whole(change)
        self._tree = change.comparison.base if self._is_laid_over else change.comparison.head
        self._searches: dict[str, Future[Search]] = {}  # By word.

    def only(self, suffixes: Sequence[str]) -> "GitCodebase":
        """Even a commit is laid over its base here, since the next version of a change mostly has the same base."""
        change = self._change
        if change.files and not change.left_out_files:
            change = replace(change, comparison=replace(change.comparison, head=None))
        return GitCodebase(self._repository, change, self._cache, suffixes)

    def search_ahead(self, words: Collection[str]) -> None:
        if unknown := sorted(set(filter(can_search_for, words)) - self._searches.keys()):
            searcher = ThreadPoolExecutor(1)
            self._searches |= dict.fromkeys(unknown, searcher.submit(self._search_head, unknown))
            searcher.shutdown(wait=False)

    def find_words(self, words: Sequence[str]) -> list[Occurrence]:
        wanted: dict[bytes, set[str]] = {}
        for word, found in self._searched(words).items():
            for path in sorted(found.holders[word])[:MOST_HOLDERS]:
                wanted.setdefault(path, set()).add(word)
        files = self._head_files(sorted(wanted))
        occurrences = (each for path, data in files for each in _occurrences(path, data, wanted[path]))
        return sorted(occurrences, key=lambda each: each.path)

    def names_in_use(self, names: Collection[str]) -> set[str]:
        unused = {
            name
            for name, found in self._searched(names).items()
            if found.is_whole and all(language_of(decode(path)).content == "prose" for path in found.holders[name])
        }
        return set(names) - unused

    def holders(self, words: Collection[str]) -> dict[str, list[str]]:
        return {word: sorted(map(decode, found.holders[word])) for word, found in self._searched(words).items()}

    def head_paths(self) -> Iterable[str]:
        return self._head

    def head_files(self, paths: Sequence[str]) -> dict[str, bytes]:
        found = {path: self._head[path] for path in paths if path in self._head}
        texts = {path: each.data for path, each in found.items() if isinstance(each, Version)}
        ids = {path: each for path, each in found.items() if isinstance(each, bytes)}
        headers = zip(ids, blob_headers(self._repository, list(ids.values())), strict=True)
        small = {path: header.id for path, header in headers if header and header.size <= FILE_BYTES}
        return texts | dict(zip(small, read_blobs(self._repository, list(small.values())), strict=True))

    @cached_property
    def _head(self) -> dict[str, bytes | Version]:
        """The id of each file's blob, or else its text. To read a blob that a partial clone lacks would fetch it."""
        rows = self._repository.run("ls-tree", "-r", "-z", "--full-tree", self._tree) if self._tree else b""
        absent = absent_blobs(self._repository, self._tree) if self._tree else set()
        stored = {decode(path): id for id, path in _REGULAR_FILE.findall(b"\0" + rows) if id not in absent}
        changed = (self._laid_over or {}).values()
        gone = {file.old.path for file in changed}
        found: dict[str, bytes | Version] = {path: id for path, id in stored.items() if path not in gone}
        for file in changed:
            if file.status != "deleted":
                found[file.path] = stored.get(file.old.path, file.new) if file.old.id == file.new.id else file.new
        return found

    def _searched(self, words: Collection[str]) -> dict[str, Search]:
        self.search_ahead(words)
        return {word: self._searches[word].result() for word in words if word in self._searches}

    def _search_head(self, words: Sequence[str]) -> Search:
        if self._laid_over is None:
            return Search({word: set() for word in words}, is_whole=False)
        holders, is_whole = self._search_tree(words)
        files = self._laid_over.values()
        # A file that was not read, such as one that is only renamed, is taken to hold what it held.
        unread = {file.old.raw_path: file.new.raw_path for file in files if _is_unread(file)}
        gone = {file.old.raw_path for file in files}
        for word, paths in holders.items():
            holders[word] = (paths - gone) | {unread[path] for path in paths & unread.keys()}
        endings = tuple(f".{suffix}" for suffix in self._suffixes) or ""
        for file in files:
            for word in words_held(file.new.data, words) if file.path.endswith(endings) else ():
                holders[word].add(file.new.raw_path)
        return Search(holders, is_whole and not any(file.not_analysed for file in files))

    def _search_tree(self, words: Sequence[str]) -> Search:
        if not self._tree:
            return Search({word: set() for word in words}, is_whole=True)
        keys = {word: f"{values.build_id()} {self._tree} {self._suffixes} {word}" for word in words}
        entries = self._cache.load_all(keys.values())
        known = {word: entries[key] for word, key in keys.items() if key in entries}
        unknown = [word for word in words if word not in known]
        found = search(self._repository, self._tree, unknown, self._suffixes) if unknown else Search({}, is_whole=True)
        if found.is_whole:
            self._cache.put_all({keys[word]: values.dump(paths) for word, paths in found.holders.items()})
        return Search(known | found.holders, found.is_whole)

    @cached_property
    def _laid_over(self) -> Mapping[bytes, FileChange] | None:
        """The files that differ from the tree, with those that `--path` leaves out. None if they are too many."""
        if not self._is_laid_over:
            return {}
        try:
            change = read_change(self._repository, self._comparison) if self._change.left_out_files else self._change
        except DifferentialError:
            return None
        return {file.new.raw_path: file for file in change.files.values()}

    def _head_files(self, paths: Sequence[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """The content of those that are within the size limit."""
        changed = self._laid_over or {}
        in_tree = {}
        for path in paths:
            if path not in changed:
                in_tree[path] = self._blob_name(path)
            elif changed[path].old.id == changed[path].new.id:
                in_tree[path] = self._blob_name(changed[path].old.raw_path)
            else:
                yield path, changed[path].new.data
        headers = zip(in_tree, blob_headers(self._repository, list(in_tree.values())), strict=True)
        ids = {path: header.id for path, header in headers if header and header.size <= FILE_BYTES}
        yield from zip(ids, read_blobs(self._repository, list(ids.values())), strict=True)

    def _blob_name(self, path: bytes) -> bytes:
        """One that fits on a line, as git asks."""
        name = f"{self._tree}:".encode() + path
        if b"\n" in path or path.endswith(b"\r"):
            return self._repository.run("rev-parse", "--verify", os.fsdecode(name)).strip()
        return name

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


def _is_small_and_whole(change: Change) -> bool:
    files = change.files.values()
    is_whole = not (change.left_out_files or any(file.not_analysed or file.binary for file in files))
    return is_whole and 0 < sum(len(file.new.data) for file in files) <= MOST_LAID_OVER


def _is_unread(file: FileChange) -> bool:
    return file.status != "deleted" and not file.spans


def _occurrences(path: bytes, data: bytes, words: set[str]) -> Iterable[Occurrence]:
    if is_binary(path, data):
        return
    starts = sorted({data.rfind(b"\n", 0, at) + 1 for word in words for at in _offsets(word.encode(), data)})
    pattern, number, counted = re.compile(whole_words(words)), 1, 0
    for start in starts:
        number, counted = number + data.count(b"\n", counted, start), start
        stop = data.find(b"\n", start)
        line = data[start:] if stop < 0 else data[start:stop]
        for word in sorted(words.intersection(word for match in pattern.findall(line) for word in words_in(match))):
            yield Occurrence(word, decode(path), number, shorten(decode(line.rstrip(b"\r")), LINE_WIDTH))


def _offsets(word: bytes, data: bytes) -> Iterator[int]:
    return (found.start() for found in re.finditer(re.escape(word), data))


def _folder_and_suffix(path: str) -> tuple[str, str]:
    return path.rpartition("/")[0], path.rpartition(".")[2]
