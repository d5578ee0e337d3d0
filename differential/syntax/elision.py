"""C is slow to parse, and most of a changed file is the bodies of functions that did not change."""

import re
from bisect import bisect_right
from collections.abc import Sequence

# A body in the usual style: its braces stand alone at the margin.
_BODY = re.compile(rb"\)\n\{\n")
MARGIN = 200  # Bytes round a change that are always parsed, for the statements next to it.


def untouched_bodies(data: bytes, changed: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Ranges of bytes that a parser can leave out, each from just after a `{` to just before a `}`.

    If the `{` is code, so is the `}`: no comment is left open and no line is continued. The caller checks the `{`.
    """
    stops = [stop + MARGIN for _, stop in changed]
    bodies: list[tuple[int, int]] = []

    def is_untouched(start: int, stop: int) -> bool:
        index = bisect_right(stops, start)
        return index == len(changed) or changed[index][0] - MARGIN >= stop

    at = 0
    while (found := _BODY.search(data, at)) and (stop := data.find(b"\n}\n", found.end() - 1) + 1):
        start, at = found.end() - 1, stop
        # Functions in a row go as one, unless a directive between them could change what encloses the rest.
        joins = bodies and is_untouched(bodies[-1][1], stop) and data.find(b"\n#", bodies[-1][1], start) < 0
        start = bodies[-1][0] if joins else start
        opened = data.rfind(b"/*", start, stop)
        is_closed = opened < 0 or data.find(b"*/", opened + 2, stop) >= 0
        if is_closed and is_untouched(start, stop) and data[stop - 2 : stop] != b"\\\n":
            bodies[len(bodies) - bool(joins) :] = [(start, stop)]
    return bodies
