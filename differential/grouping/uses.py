"""Which hunks use what other hunks declare, by the links that names/ found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from differential.model.change import NEW
from differential.model.classification import Classification, HunkFinder, once
from differential.model.plan import Hunk, Symbol
from differential.model.proof import Lines


class Use(NamedTuple):
    user: Hunk
    definer: Hunk
    symbol: str


@once
def using_hunks(classification: Classification) -> dict[Symbol, list[Hunk]]:
    finder, found = HunkFinder(classification.hunks), {}
    for symbol, links in classification.links.items():
        lines = (Lines(NEW, each.path, each.line - 1, each.line) for each in links.callers if each.changed)
        found[symbol] = list({hunk.id: hunk for each in lines for hunk in finder.holding(each)}.values())
    return found


def uses_among(hunks: Iterable[Hunk], classification: Classification) -> Iterator[Use]:
    """A hunk declares what it has the name of. One that only edits a body does not."""
    by_id, users = {hunk.id: hunk for hunk in hunks}, using_hunks(classification)
    for definer in by_id.values():
        for each in definer.declarations:
            if each.change != "removed" and each.line in definer.span.on(NEW):
                for user in users.get((definer.path, each.scope), ()):
                    if user.id in by_id and user.id != definer.id:
                        yield Use(by_id[user.id], definer, each.name.rpartition(".")[2])


def symbol_links(classification: Classification) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each class that uses what another defines: that class's id, and the symbols."""
    shapes = [shape for shape in classification.classes.values() if shape.kind != "generated"]
    class_of = {hunk.id: shape.id for shape in shapes for hunk in shape.hunks}
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for user, definer, symbol in uses_among((hunk for shape in shapes for hunk in shape.hunks), classification):
        if class_of[user.id] != class_of[definer.id]:
            found[class_of[user.id]][class_of[definer.id]].add(symbol)
    return {user: {definer: tuple(sorted(names)) for definer, names in of.items()} for user, of in found.items()}
