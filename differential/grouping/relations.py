"""What relates hunks to each other: one uses what another declares, or one commit wrote both."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from differential.model.change import NEW, Change
from differential.model.classification import Classification, HunkFinder, once
from differential.model.plan import Hunk, Symbol
from differential.model.proof import Lines
from differential.text import split_lines

ONE_COMMIT_SHARE = 0.9  # Of a group's lines. With this much from one commit, the rest is that commit's mending.
SAMPLED_LINES = 40  # Of each side of a hunk.

_WORD = re.compile(rb"\w")  # Every commit writes a lone bracket.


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


def lines_by_commit(hunks: Iterable[Hunk], change: Change) -> Counter[int | None]:
    """By position among the commits. Under None are the lines that no commit wrote, such as uncommitted ones."""
    lines: Counter[int | None] = Counter()
    writers = change.history.writers
    for hunk in hunks if writers else ():
        file, span = change.files[hunk.path], hunk.span
        votes: Counter[int | None] = Counter()
        for sign, version, first, stop in ((b"-", file.old, *span[:2]), (b"+", file.new, *span[2:])):
            written = writers.get(version.raw_path, {})
            texts = map(bytes.rstrip, split_lines(version.text(first, min(stop, first + SAMPLED_LINES))))
            votes.update(written.get(sign + text) for text in texts if _WORD.search(text))
        commit = votes.most_common(1)[0][0] if votes else writers.get(file.new.raw_path, {}).get(b"")
        lines[commit] += span.size or 1
    return lines


def main_commit(hunks: Iterable[Hunk], change: Change, share: float = ONE_COMMIT_SHARE) -> int | None:
    """The one that wrote at least this share of the lines."""
    lines = lines_by_commit(hunks, change)
    return next((commit for commit, size in lines.most_common(1) if size >= share * lines.total()), None)
