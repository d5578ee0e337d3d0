"""MinHash: which token lists are alike, without comparing every pair."""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise
from operator import eq

Sketch = tuple[int, ...]

HASHES = 64
BAND_ROWS = 2  # With 32 bands, a pair at the threshold is missed once in 10,000 times.
ALIKE = 0.5  # Half of the shingles are shared.
# A seed looks at no more of one band's bucket. It keeps clustering linear when thousands share a shingle.
BUCKET_SAMPLE = 64


def sketch(tokens: Sequence[bytes]) -> Sketch:
    """Over two-token shingles; a shorter list is its own shingle set. Empty for no tokens."""
    shingles = {b"%d:%b%b" % (len(first), first, second) for first, second in pairwise(tokens)} or set(tokens)
    return tuple(map(min, zip(*map(_hashes, shingles), strict=True)))


@lru_cache(maxsize=1 << 14)
def _hashes(shingle: bytes) -> Sketch:
    return struct.unpack(f"<{HASHES}I", hashlib.shake_128(shingle).digest(4 * HASHES))


def likeness(first: Sketch, second: Sketch) -> float:
    """An estimate of the share of shingles in common. An empty sketch is like nothing."""
    return sum(map(eq, first, second)) / HASHES


def cluster(sketches: Sequence[Sketch], weights: Sequence[int]) -> list[list[int]]:
    """Indexes of alike sketches, each list led by its seed. The heaviest seeds first; no singletons."""
    buckets: dict[tuple[int, Sketch], dict[int, None]] = defaultdict(dict)
    bands = [[(at, one[at : at + BAND_ROWS]) for at in range(0, len(one), BAND_ROWS)] for one in sketches]
    for index, keys in enumerate(bands):
        for key in keys:
            buckets[key][index] = None
    clusters = []
    taken: set[int] = set()
    for seed in sorted(range(len(sketches)), key=lambda index: -weights[index]):
        if seed in taken:
            continue
        members, found = [], [seed]
        while found:  # Each round that finds some makes room in the samples for more.
            members += found
            for index in found:
                taken.add(index)
                for key in bands[index]:
                    del buckets[key][index]
            near = {index for key in bands[seed] for index in islice(buckets[key], BUCKET_SAMPLE)}
            found = [index for index in sorted(near) if likeness(sketches[seed], sketches[index]) >= ALIKE]
        if len(members) > 1:
            clusters.append(members)
    return clusters
