"""Lines that are on the screen together are read together. Apart, each group would draw their context again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from differential.model.kinds import CONTEXT
from differential.model.plan import ShapeClass
from differential.similarity.tiers import sharing_a_key


def hosts_of(guests: Sequence[ShapeClass], hosts: Sequence[ShapeClass]) -> dict[str, str]:
    """For each guest that has nothing to skip, the host whose context it meets most often, if there is one."""
    free = {shape.id: shape for shape in guests if not any(hunk.evidence for hunk in shape.hunks)}
    met: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in _meetings([*free.values(), *hosts]):
        for guest, host in (pair, pair[::-1]):
            if guest in free and host not in free:
                met[guest][host] += 1
    return {guest: found.most_common(1)[0][0] for guest, found in met.items()}


def adjoining(shapes: Sequence[ShapeClass]) -> list[list[ShapeClass]]:
    """Each class with those whose context it meets, and theirs in turn."""
    keys: dict[str, list[tuple[str, str]]] = {shape.id: [] for shape in shapes}
    for pair in _meetings(shapes):
        for name in pair:
            keys[name].append(pair)
    return [[shapes[at] for at in found] for found in sharing_a_key(keys.values())]


def _meetings(shapes: Sequence[ShapeClass]) -> Iterator[tuple[str, str]]:
    drawn = sorted(
        (hunk.path, hunk.span.new_start, hunk.span.new_stop, hunk.span.old_start, hunk.span.old_stop, shape.id)
        for shape in shapes
        for hunk in shape.hunks
        if hunk.span.size and not hunk.listed
    )
    for (file, _, new_stop, _, old_stop, above), (next_file, new_start, _, old_start, _, below) in pairwise(drawn):
        if file == next_file and max(new_start - new_stop, old_start - old_stop) <= 2 * CONTEXT:
            yield above, below
