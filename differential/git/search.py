"""Where words still stand in head, in changed files or not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.git.limits import FILE_BYTES
from differential.git.lines import is_binary
from differential.git.listing import index_work_tree, update_index
from differential.git.objects import blob_headers, read_blobs
from differential.git.repository import Environment, Repository, scratch_folder
from differential.model.change import Comparison, Occurrence
from differential.text import decode, shorten, split_lines

MOST_LINES = 500  # For each word. One that stands more often than this was not missed: it was left.
LINE_WIDTH = 1000  # Enough for any line that a person wrote.
LONGEST_WORD = 250  # A longer one is data, not a name, and too long a pattern stops git.
WORDS_AT_ONCE = 200  # One pattern for many words is quick, but its size is limited.

# Every option that config could set is given. Attributes could mark text as binary, so that is decided afterwards.
_GREP = ("grep", "--text", "-z", "-n", "--only-matching", "--no-column", "--no-color", "--no-recurse-submodules")
_WORD = re.compile(rb"\w+")

Hits = dict[str, set[tuple[bytes, int]]]  # For each word, the paths and numbers of its first MOST_LINES lines.


class Search(NamedTuple):
    hits: Hits
    is_whole: bool  # Every file of head was searched.


class _Head(NamedTuple):
    """What points `git grep` at head."""

    where: str  # A commit, "--cached" for the blobs of the index, or "--no-untracked" for its files.
    env: Environment
    is_whole: bool


def search(repository: Repository, comparison: Comparison, words: Iterable[str]) -> Search:
    """Whole words. One that cannot be searched for is left out."""
    hits: Hits = {word: set() for word in words if 0 < len(word) <= LONGEST_WORD and word.isprintable()}
    wanted = sorted(word.encode() for word in hits)
    if not wanted:
        return Search(hits, is_whole=True)
    with repository.sheltered() as sheltered, _head(sheltered, comparison) as head:
        for start in range(0, len(wanted), WORDS_AT_ONCE):
            _search(sheltered, wanted[start : start + WORDS_AT_ONCE], head.where, head.env, hits)
    return Search(hits, head.is_whole)


def occurrences(repository: Repository, comparison: Comparison, hits: Hits) -> list[Occurrence]:
    """Those in text files, in path and line order."""
    by_path: dict[bytes, list[tuple[int, str]]] = defaultdict(list)
    for word, places in hits.items():
        for path, number in places:
            by_path[path].append((number, word))
    found = []
    with repository.sheltered() as sheltered:
        for path, data in _files(sheltered, comparison, sorted(by_path)):
            lines = [] if is_binary(path, data) else split_lines(data)
            for number, word in sorted(by_path[path]):
                text = decode(b"".join(lines[number - 1 : number]).rstrip(b"\r\n"))
                if word in text:  # A file in the work tree may have changed since git read it.
                    found.append(Occurrence(word, decode(path), number, shorten(text, LINE_WIDTH)))
    return sorted(found, key=lambda each: each.path)


@contextmanager
def _head(repository: Repository, comparison: Comparison) -> Iterator[_Head]:
    is_stored = comparison.head or comparison.staged
    if is_stored and not repository.is_partial:
        yield _Head(comparison.head or "--cached", {}, is_whole=True)
        return
    with scratch_folder() as folder:
        index_head = _index_blobs if is_stored else _index_files
        is_whole = index_head(repository, comparison, folder / "index")
        yield _Head("--cached" if is_stored else "--no-untracked", {"GIT_INDEX_FILE": str(folder / "index")}, is_whole)


def _index_blobs(repository: Repository, comparison: Comparison, index: Path) -> bool:
    """List the blobs of head that are at hand. Return whether that is all of them."""
    absent = _absent_blobs(repository, comparison)
    listing = ("ls-tree", "-r", "-z", comparison.head) if comparison.head else ("ls-files", "--stage", "-z")
    rows = repository.run(*listing).split(b"\0")[:-1]
    at_hand = [row + b"\0" for row in rows if absent.isdisjoint(row.partition(b"\t")[0].split())]
    update_index(repository, index, "--index-info", stdin=b"".join(at_hand))
    return len(at_hand) == len(rows)


def _index_files(repository: Repository, comparison: Comparison, index: Path) -> bool:
    """List the files of uncommitted work that can be read. Return whether that is all of them."""
    _, unread = index_work_tree(repository, index)
    not_checked_out = _not_checked_out(repository)
    absent = _absent_blobs(repository, comparison) if not_checked_out else set()
    left_out = [*unread, *(path for path, id in not_checked_out.items() if id in absent)]
    # Git passes over what is outside a sparse checkout, but reads the blob of a file that is assumed unchanged.
    steps = (
        ("--no-skip-worktree", not_checked_out),
        ("--assume-unchanged", not_checked_out),
        ("--force-remove", left_out),
    )
    for option, paths in steps:
        if paths:
            update_index(repository, index, option, "--stdin", stdin=b"\0".join(paths) + b"\0")
    return not left_out


def _not_checked_out(repository: Repository) -> dict[bytes, bytes]:
    """By path, the blobs that git takes from the index, whatever the work tree holds."""
    rows = (row.partition(b"\t") for row in repository.run("ls-files", "--stage", "-v", "-z").split(b"\0")[:-1])
    return {path: about.split()[2] for about, _, path in rows if about[:1] in b"Ssh"}


def _absent_blobs(repository: Repository, comparison: Comparison) -> set[bytes]:
    """Those that a partial clone lacks. Git would fetch each on its own, so they are not searched."""
    if not repository.is_partial:
        return set()
    tree = f"{comparison.head or comparison.base}^{{tree}}"
    objects = repository.attempt("rev-list", "--objects", "--no-object-names", "--missing=print", tree) or b""
    return {row[1:] for row in objects.split() if row.startswith(b"?")}


def _search(repository: Repository, words: list[bytes], where: str, env: Environment, hits: Hits) -> None:
    choices = b"|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    try:
        _grep(repository, ("--perl-regexp", where), rb"(?<!\w)(?:%b)(?!\w)" % choices, env, hits)
    except DifferentialError:  # Git may lack Perl patterns, or this one be too long for them. Its own are slower.
        _grep(repository, ("--fixed-strings", "--word-regexp", where), b"\n".join(words), env, hits)


def _grep(repository: Repository, options: Sequence[str], patterns: bytes, env: Environment, hits: Hits) -> None:
    prefix = b"" if options[-1].startswith("--") else options[-1].encode() + b":"
    command = (*_GREP, "-f", "-", *options, "--")
    with repository.stream(*command, stdin=patterns + b"\n", env={**env, "LC_ALL": "C"}, fine=(0, 1)) as output:
        record = b""
        for row in output:
            record += row
            if record.count(b"\0") == 2:  # Otherwise the path holds a line break.
                path, number, word = record[len(prefix) : -1].split(b"\0")
                record = b""
                # Git reports only the longest word at a place, and `a.json` holds `a` too.
                for each in hits.keys() & {decode(word), *map(decode, _WORD.findall(word))}:
                    if len(hits[each]) < MOST_LINES:
                        hits[each].add((path, int(number)))


def _files(repository: Repository, comparison: Comparison, paths: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The content of those paths that are within the size limit."""
    if not paths:
        return
    stored = set(paths) if comparison.head or comparison.staged else _not_checked_out(repository).keys()
    in_store = [path for path in paths if path in stored]
    names = [_name(repository, comparison.head or ":0", path) for path in in_store]
    headers = zip(in_store, blob_headers(repository, names), strict=True)
    ids = {path: header.id for path, header in headers if header and header.size <= FILE_BYTES}
    yield from zip(ids, read_blobs(repository, list(ids.values())), strict=True)
    for path in (path for path in paths if path not in stored):
        assert repository.work_tree
        place = repository.work_tree / os.fsdecode(path)
        try:
            if place.stat().st_size <= FILE_BYTES:
                yield path, place.read_bytes()
        except OSError:
            continue  # Gone since git read it.


def _name(repository: Repository, place: str, path: bytes) -> bytes:
    """A name for the blob that fits on a line, as git asks."""
    name = place.encode() + b":" + path
    return (
        repository.run("rev-parse", "--verify", os.fsdecode(name)).strip()
        if b"\n" in path or path.endswith(b"\r")
        else name
    )
