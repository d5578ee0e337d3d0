"""Who defines and who uses what."""

from collections import defaultdict

from differential.classes import Classification


def symbol_links(classification: Classification) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each class that uses what another defines: that class's id, and the symbols."""
    definers: dict[str, set[str]] = defaultdict(set)
    for shape in classification.classes.values():
        for hunk in shape.hunks:
            for name in hunk.defines:
                definers[name].add(shape.id)
    links: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for shape in classification.classes.values():
        for name in sorted({name for hunk in shape.hunks for name in hunk.uses if len(definers.get(name, ())) == 1}):
            for definer in definers[name] - {shape.id}:
                links[shape.id][definer] = (*links[shape.id].get(definer, ()), name)
    return dict(links)
