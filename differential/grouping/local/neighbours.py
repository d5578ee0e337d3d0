"""Lines that are on the screen together are read together. Apart, each group would draw their context again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from differential.model.classes import ShapeClass
from differential.model.plan import CONTEXT


def hosts_of(guests: Sequence[ShapeClass], hosts: Sequence[ShapeClass]) -> dict[str, str]:
    """For each guest that has nothing to skip, the host whose context it meets most often, if there is one."""
    free = {shape.id: shape for shape in guests if not any(hunk.proof for hunk in shape.hunks)}
    drawn = sorted(
        (hunk.file, hunk.span.new_start, hunk.span.new_stop, hunk.span.old_start, hunk.span.old_stop, shape.id)
        for shape in (*free.values(), *hosts)
        for hunk in shape.hunks
        if hunk.span.size and not hunk.listed
    )
    met: dict[str, Counter[str]] = defaultdict(Counter)
    for (file, _, new_stop, _, old_stop, above), (next_file, new_start, _, old_start, _, below) in pairwise(drawn):
        if file == next_file and max(new_start - new_stop, old_start - old_stop) <= 2 * CONTEXT:
            for guest, host in ((above, below), (below, above)):
                if guest in free and host not in free:
                    met[guest][host] += 1
    return {guest: found.most_common(1)[0][0] for guest, found in met.items()}
