"""Pair deleted files with added ones, as `git diff -M` does, but without comparing every one with every other.

Git's three passes are kept: equal blobs, then files that alone share a name, then the best scores.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.git.line_diff import SNIFFED_BYTES
from differential.git.listing import Pair, TreeEntry

LEAST_SIMILARITY = 0.5  # Git's default.
LEAST_FOR_SAME_NAME = 0.75  # At which git takes a namesake without looking further.
CANDIDATES = 4  # For each added file, as in git.
# A piece that many deleted files hold says little about which one an added file came from, and following it to them
# all is what takes quadratic time. Up to this many pairs of files every piece is followed, and the result is exact.
EXACT_PAIRS = 50_000
FEWEST_HOLDERS_FOLLOWED = 16
ROUNDS = 4  # What one round leaves over is a smaller problem, and mostly an exact one.

_PIECE = re.compile(rb"[^\n]{0,63}\n|[^\n]{1,64}")  # Git compares lines, cut at 64 bytes.


class _File(NamedTuple):
    entry: TreeEntry
    size: int
    pieces: Counter[bytes]


class _Match(NamedTuple):
    score: float
    same_name: bool
    old: int
    new: int


def exact_renames(deleted: Sequence[TreeEntry], added: Sequence[TreeEntry]) -> list[Pair]:
    """A file with the same name is preferred, then the first."""
    waiting: dict[tuple[str | None, int, bytes | None], deque[TreeEntry]] = defaultdict(deque)
    for old in deleted:
        for name in (_name(old), None):
            waiting[old.id, old.file_type, name].append(old)
    taken: dict[TreeEntry, TreeEntry] = {}
    for new in added:
        for name in (_name(new), None):
            queue = waiting.get((new.id, new.file_type, name))
            while queue and queue[0] in taken:
                queue.popleft()
            if queue:
                taken[queue[0]] = new
                break
    return [Pair(old, new, 100) for old, new in taken.items()]


def edited_renames(deleted: dict[TreeEntry, bytes], added: dict[TreeEntry, bytes]) -> tuple[list[Pair], bool]:
    """The renames, and whether the search was whole."""
    olds, news = ([_file(entry, data) for entry, data in side.items()] for side in (deleted, added))
    pairs: list[Pair] = []
    olds, news = _take(list(_namesakes(olds, news)), olds, news, pairs)
    for _ in range(ROUNDS):
        matches, whole = _best_matches(olds, news)
        olds, news = _take(matches, olds, news, pairs)
        if not (olds and news) or (whole and not matches):
            return pairs, True
        if not matches:
            break
    return pairs, whole


def _name(entry: TreeEntry) -> bytes:
    return entry.path.rpartition(b"/")[2]


def _file(entry: TreeEntry, data: bytes) -> _File:
    text = data if b"\0" in data[:SNIFFED_BYTES] else data.replace(b"\r\n", b"\n")
    return _File(entry, len(data), Counter(_PIECE.findall(text)))


def _score(old: _File, new: _File) -> float:
    """The bytes that both hold, as a share of the larger."""
    before, after = old.pieces, new.pieces
    shared = sum(len(piece) * min(before[piece], after[piece]) for piece in before.keys() & after.keys())
    return shared / max(old.size, new.size, 1)


def _namesakes(olds: list[_File], news: list[_File]) -> Iterator[_Match]:
    sources = _uniquely_named(olds)
    for name, new in _uniquely_named(news).items():
        if name in sources and (score := _score(olds[sources[name]], news[new])) >= LEAST_FOR_SAME_NAME:
            yield _Match(score, True, sources[name], new)


def _uniquely_named(files: list[_File]) -> dict[bytes, int]:
    names = [_name(file.entry) for file in files]
    times = Counter(names)
    return {name: index for index, name in enumerate(names) if times[name] == 1}


def _best_matches(olds: list[_File], news: list[_File]) -> tuple[list[_Match], bool]:
    """A few sources for each added file, and whether none can have been overlooked."""
    holders: dict[bytes, list[int]] = defaultdict(list)
    for index, file in enumerate(olds):
        for piece in file.pieces:
            holders[piece].append(index)
    most_holders = max(FEWEST_HOLDERS_FOLLOWED, EXACT_PAIRS // max(len(news), 1))
    matches, whole = [], True
    for index, new in enumerate(news):
        shared: dict[int, int] = defaultdict(int)
        common = []
        for piece in new.pieces.keys() & holders.keys():
            if len(holders[piece]) > most_holders:
                common.append(piece)
                continue
            times, length = new.pieces[piece], len(piece)
            for old in holders[piece]:
                shared[old] += length if times == 1 else length * min(times, olds[old].pieces[piece])
        unfollowed = sum(len(piece) * new.pieces[piece] for piece in common)
        name = _name(new.entry)
        ceilings = {old: (size + unfollowed) / max(olds[old].size, new.size) for old, size in shared.items()}
        hopeful = [old for old, ceiling in ceilings.items() if ceiling >= LEAST_SIMILARITY]
        hopeful.sort(key=lambda old: (-ceilings[old], _name(olds[old].entry) != name, old))
        del hopeful[CANDIDATES:]
        if unfollowed and unfollowed >= LEAST_SIMILARITY * new.size:
            # Boilerplate alone could make a match. A folder that moves keeps its order, so try the same place in it.
            whole = False
            crowd = holders[min(common, key=lambda piece: (len(holders[piece]), piece))]
            at = bisect_left(crowd, index * len(olds) // len(news))
            hopeful += crowd[max(at - 1, 0) : at + 2]
        for old in dict.fromkeys(hopeful):
            if (score := _score(olds[old], new) if common else ceilings[old]) >= LEAST_SIMILARITY:
                matches.append(_Match(score, _name(olds[old].entry) == name, old, index))
    return matches, whole


def _take(
    matches: list[_Match], olds: list[_File], news: list[_File], pairs: list[Pair]
) -> tuple[list[_File], list[_File]]:
    """Add the best matches to `pairs`, each file once. Return the files that are left."""
    left_old, left_new = dict(enumerate(olds)), dict(enumerate(news))
    for match in sorted(matches, key=lambda match: (-match.score, not match.same_name, match.new, match.old)):
        if match.old in left_old and match.new in left_new:
            percent = min(int(match.score * 100 + 1e-9), 99)  # Lines in another order score 100, yet differ.
            pairs.append(Pair(left_old.pop(match.old).entry, left_new.pop(match.new).entry, percent))
    return list(left_old.values()), list(left_new.values())
