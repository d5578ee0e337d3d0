"""Keep the exemplar that the user has read, when a push adds a site that the classifier would show instead."""

from collections.abc import Container
from dataclasses import replace

from differential.classes import Classification, Hunk


def keep_exemplars(classification: Classification, read: Container[str]) -> Classification:
    """Members of a sweep make the same edits, so one that was read can stand for a new one, which is skipped."""
    successors: dict[str, str] = {}
    for shape in classification.classes.values():
        if shape.kind != "sweep" or shape.hold:
            continue
        shown = {hunk.id: hunk for hunk in shape.hunks if not (hunk.why or hunk.moved_with or hunk.id in read)}
        for hunk in shape.hunks:
            if hunk.id in read and hunk.why == "repeat" and len(hunk.shown_by) == 1 and not hunk.moved_with:
                exemplar = shown.get(hunk.shown_by[0])
                if exemplar and _vouches(classification, hunk, exemplar):
                    successors.setdefault(exemplar.id, hunk.id)
    if not successors:
        return classification

    promoted = set(successors.values())

    def recast(hunk: Hunk) -> Hunk:
        if hunk.id in promoted:
            return hunk._replace(why=None, shown_by=())
        if hunk.id in successors:
            return hunk._replace(why="repeat", shown_by=(successors[hunk.id],))
        if any(name in successors for name in hunk.shown_by):
            return hunk._replace(shown_by=tuple(successors.get(name, name) for name in hunk.shown_by))
        return hunk

    hunks = {hunk.id: recast(hunk) for hunk in classification.hunks}
    classes = {
        name: shape._replace(
            hunks=tuple(hunks[hunk.id] for hunk in shape.hunks),
            exemplar=shape.exemplar and hunks[successors.get(shape.exemplar.id, shape.exemplar.id)],
        )
        for name, shape in classification.classes.items()
    }
    return replace(classification, hunks=tuple(hunks.values()), classes=classes)


def _vouches(classification: Classification, witness: Hunk, site: Hunk) -> bool:
    """Tests, docs and comments never vouch for source."""
    standing = classification.roles[witness.file], witness.prose
    return standing in (("source", False), (classification.roles[site.file], site.prose))
