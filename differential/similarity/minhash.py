"""MinHash: which token lists are alike, without comparing every pair."""

import hashlib
import struct
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise
from operator import itemgetter

# The least value of each hash, packed into one integer, so that one operation compares them all. 0 for no tokens.
Sketch = int

HASHES = 64
BAND_ROWS = 2  # With 32 bands, a pair at the threshold is missed once in 10,000 times.
ALIKE = 0.5  # Half of the shingles are shared.
# A seed looks at no more of one band's bucket. It keeps clustering linear when thousands share a shingle.
BUCKET_SAMPLE = 64

# A hash takes five bytes: its own four, and one that catches a carry.
_PLAIN, _SPACED = struct.Struct(f"<{HASHES}I"), struct.Struct("<" + "Ix" * HASHES)
_BAND_BYTES = 5 * BAND_ROWS
_ALL_ONES = int.from_bytes(b"\xff\xff\xff\xff\0" * HASHES, "little")
_CARRIES = int.from_bytes(b"\0\0\0\0\1" * HASHES, "little")

Bucket = dict[int, None]  # The indexes of the sketches that have one band in common, in order.


def sketch(tokens: Sequence[bytes]) -> Sketch:
    """Over two-token shingles; a shorter list is its own shingle set."""
    least = _ALL_ONES if tokens else 0
    for hashes in map(_hashes, pairwise(tokens) if len(tokens) > 1 else zip(tokens)):
        greater = (least + (hashes ^ _ALL_ONES)) & _CARRIES  # It carries wherever `least` is the greater.
        least ^= (least ^ hashes) & (greater - (greater >> 32))
    return least


@lru_cache(maxsize=1 << 15)
def _hashes(shingle: tuple[bytes, ...]) -> Sketch:
    text = b"%d:%b%b" % (len(shingle[0]), shingle[0], shingle[1]) if shingle[1:] else shingle[0]
    return int.from_bytes(_SPACED.pack(*_PLAIN.unpack(hashlib.shake_128(text).digest(_PLAIN.size))), "little")


def likeness(first: Sketch, second: Sketch) -> float:
    """An estimate of the share of shingles in common. An empty sketch is like nothing."""
    differing = ((first ^ second) + _ALL_ONES) & _CARRIES
    return 1 - differing.bit_count() / HASHES if first else 0


def cluster(sketches: Sequence[Sketch], weights: Sequence[int]) -> list[list[int]]:
    """Indexes of alike sketches, each list led by its seed. The heaviest seeds first; no singletons."""
    buckets = _buckets(sketches)
    clusters = []
    taken: set[int] = set()
    for seed in sorted(range(len(sketches)), key=lambda index: -weights[index]):
        if seed in taken:
            continue
        members, found, own = [], [seed], sketches[seed]
        tried: set[int] = set()
        while found:  # Each round that finds some makes room in the samples for more.
            members += found
            for index in found:
                for bucket in buckets[index]:
                    del bucket[index]
            near = set[int]().union(*(islice(bucket, BUCKET_SAMPLE) for bucket in buckets[seed] if bucket)) - tried
            tried |= near
            found = sorted(index for index in near if likeness(own, sketches[index]) >= ALIKE)
        taken.update(members)
        if len(members) > 1:
            clusters.append(members)
    return clusters


def _buckets(sketches: Sequence[Sketch]) -> list[list[Bucket]]:
    """For each sketch, those that it shares with another."""
    packed = [one.to_bytes(_SPACED.size, "little") for one in sketches]
    shared: list[list[Bucket]] = [[] for _ in sketches]
    for start in range(0, _SPACED.size, _BAND_BYTES):
        bands = list(map(itemgetter(slice(start, start + _BAND_BYTES)), packed))
        buckets: dict[bytes, Bucket] = {band: {} for band, times in Counter(bands).items() if times > 1}
        for index, bucket in enumerate(map(buckets.get, bands)):
            if bucket is not None and sketches[index]:
                bucket[index] = None
                shared[index].append(bucket)
    return shared
