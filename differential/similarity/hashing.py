"""The canonical hash: the same across processes and Python versions."""

import hashlib
from collections.abc import Mapping, Sequence

Value = bool | int | float | str | bytes | Sequence["Value"] | Mapping[str, "Value"] | None

DIGEST_BYTES = 16  # 128 bits: short enough to print, too long for an author to search for a twin.


def canonical_hash(value: Value) -> str:
    return hashlib.blake2b(_encode(value), digest_size=DIGEST_BYTES).hexdigest()


def _encode(value: Value) -> bytes:
    """Tagged by type and length, so that no two values share an encoding."""
    if isinstance(value, bytes):
        return b"b%d:%b" % (len(value), value)
    if isinstance(value, str):
        tag, body = b"s", value.encode("utf-8", "surrogatepass")
    elif isinstance(value, (tuple, list, Sequence)):  # The concrete types are much quicker to test for.
        tag, body = b"l", b"".join(map(_encode, value))
    elif value is None or isinstance(value, bool):
        tag, body = b"c", repr(value).encode()
    elif isinstance(value, int):
        tag, body = b"i", b"%d" % value
    elif isinstance(value, float):
        tag, body = b"f", value.hex().encode()
    else:
        tag, body = b"m", b"".join(sorted(_encode(pair) for pair in value.items()))
    return b"%b%d:%b" % (tag, len(body), body)
