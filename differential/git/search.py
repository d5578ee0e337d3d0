"""Which files of a tree hold some words."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.text import decode

LONGEST_WORD = 250  # A longer one is data, not a name, and too long a pattern stops git.
WORDS_AT_ONCE = 200  # One pattern for many words is quick, but its size is limited.
BYTES_AT_ONCE = 4_000_000  # Of git's output, which has a row for each mention.

# Every option that config could set is given. Attributes could mark text as binary, so that is decided afterwards.
_GREP = ("grep", "--text", "-z", "--only-matching", "--no-line-number", "--no-column", "--no-color")
_MENTION = re.compile(rb"([^\0]*)\0([^\n]*)\n")
_WORD = re.compile(rb"\w+")

Holders = dict[str, set[bytes]]  # For each word, the paths of the files that hold it.


class Search(NamedTuple):
    holders: Holders
    is_whole: bool  # Every file was searched.


def can_search_for(word: str) -> bool:
    return 0 < len(word) <= LONGEST_WORD and word.isprintable()


def whole_words(words: Collection[str]) -> bytes:
    """A pattern that git and Python read alike."""
    choices = (re.escape(word.encode()) for word in sorted(words, key=len, reverse=True))
    return rb"(?<!\w)(?:%b)(?!\w)" % b"|".join(choices)


def words_in(match: bytes) -> set[str]:
    """Only the longest word at a place is matched, and `a.json` holds `a` too."""
    return {decode(match), *map(decode, _WORD.findall(match))}


def search(repository: Repository, tree: str, words: Sequence[str], suffixes: Sequence[str] = ()) -> Search:
    """In the files that have one of the suffixes, or else in all."""
    paths = [f":(top)*.{suffix}" for suffix in suffixes]
    holders: Holders = {word: set() for word in words}
    with repository.sheltered() as sheltered, _at_hand(sheltered, tree) as (searched, where, is_whole):
        for start in range(0, len(words), WORDS_AT_ONCE):
            some = words[start : start + WORDS_AT_ONCE]
            try:
                _grep(searched, ["--perl-regexp", where], paths, whole_words(some), holders)
            except DifferentialError:  # Git may lack Perl patterns, or this one be too long. Its own are slower.
                _grep(searched, ["--fixed-strings", "--word-regexp", where], paths, "\n".join(some).encode(), holders)
    return Search(holders, is_whole)


def absent_blobs(repository: Repository, tree: str) -> set[bytes]:
    """The ids of those that a partial clone has not fetched."""
    if not repository.is_partial:
        return set()
    objects = repository.attempt("rev-list", "--objects", "--no-object-names", "--missing=print", f"{tree}^{{tree}}")
    return {row[1:] for row in (objects or b"").split() if row.startswith(b"?")}


@contextmanager
def _at_hand(repository: Repository, tree: str) -> Iterator[tuple[Repository, str, bool]]:
    """What points `git grep` at the tree, and whether at all of it.

    Git would fetch each blob that a partial clone lacks on its own, so the others are listed in an index.
    """
    absent = absent_blobs(repository, tree)
    if not absent:
        yield repository, tree, True
        return
    rows = repository.run("ls-tree", "-r", "-z", "--full-tree", tree).split(b"\0")[:-1]
    present = (row + b"\0" for row in rows if absent.isdisjoint(row.partition(b"\t")[0].split()))
    with repository.scratch_index() as scratch:
        scratch.update_index("--index-info", stdin=b"".join(present))
        yield scratch, "--cached", False


def _grep(
    repository: Repository, options: Sequence[str], paths: Sequence[str], patterns: bytes, holders: Holders
) -> None:
    prefix = b"" if options[-1].startswith("--") else options[-1].encode() + b":"
    command = (*_GREP, "--no-recurse-submodules", "-f", "-", *options, "--", *paths)
    with repository.stream(*command, stdin=patterns + b"\n", env={"LC_ALL": "C"}, fine=(0, 1)) as output:
        while rows := output.readlines(BYTES_AT_ONCE):
            for path, match in set(_MENTION.findall(b"".join(rows))):
                for word in holders.keys() & words_in(match):
                    holders[word].add(path.removeprefix(prefix))
