"""Keep the exemplar that the user has read, when a push adds a site that the classifier would show instead."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace

from differential.model.classes import Classification, Hunk, ShapeClass


def keep_exemplars(classification: Classification, read: Container[str]) -> Classification:
    """The sites of a sweep make the same edits, so one that was read can stand for a new one, which is skipped."""
    shapes = classification.classes.values()
    # A copy repeats its source's very lines, not only its edits.
    copied = {name for shape in shapes if shape.kind == "copy" for hunk in shape.hunks for name in hunk.shown_by}
    successors: dict[str, tuple[str, ...]] = {}
    for shape in shapes:
        if shape.kind == "sweep" and not shape.hold:
            shown = [hunk for hunk in shape.hunks if not hunk.why]
            if not all(hunk.id in read for hunk in shown) and not any(hunk.id in copied for hunk in shown):
                witness = _witness(classification, shape, shown, read)
                successors |= {hunk.id: witness for hunk in shown if witness}
    if not successors:
        return classification

    promoted = {name for witness in successors.values() for name in witness}

    def recast(hunk: Hunk) -> Hunk:
        if hunk.id in promoted:
            return hunk._replace(why=None, shown_by=())
        if hunk.id in successors:
            return hunk._replace(why="repeat", shown_by=successors[hunk.id])
        if any(name in successors for name in hunk.shown_by):
            shown_by = (each for name in hunk.shown_by for each in successors.get(name, (name,)))
            return hunk._replace(shown_by=tuple(dict.fromkeys(shown_by)))
        return hunk

    hunks = {hunk.id: recast(hunk) for hunk in classification.hunks}
    classes = {
        name: shape._replace(
            hunks=tuple(hunks[hunk.id] for hunk in shape.hunks),
            exemplar=shape.exemplar and hunks[successors.get(shape.exemplar.id, (shape.exemplar.id,))[-1]],
        )
        for name, shape in classification.classes.items()
    }
    return replace(classification, hunks=tuple(hunks.values()), classes=classes)


def _witness(
    classification: Classification, shape: ShapeClass, shown: Sequence[Hunk], read: Container[str]
) -> tuple[str, ...]:
    """The hunks of a site that was read whole. It has no more of them than `shown`, so no `shown_by` grows."""
    sites: dict[int | None, list[Hunk]] = defaultdict(list)
    for hunk in shape.hunks:
        if hunk.why == "repeat":
            sites[hunk.site].append(hunk)
    for site in sites.values():
        if len(site) <= len(shown) and all(
            hunk.id in read and _vouches(classification, hunk, other) for hunk in site for other in shown
        ):
            return tuple(hunk.id for hunk in site)
    return ()


def _vouches(classification: Classification, witness: Hunk, other: Hunk) -> bool:
    """Tests, docs and comments never vouch for source."""
    standing = classification.roles[witness.file], witness.prose
    return standing in (("source", False), (classification.roles[other.file], other.prose))
