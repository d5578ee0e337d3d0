"""A group's outline as the rows of a tree, which every view draws. Nothing here is escaped yet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from differential.languages import language_of
from differential.model.kinds import Verb
from differential.model.plan import Group, Hunk, OutlineEntry, Reference
from differential.text import count, shorten
from differential.views.index import Index, lines_in

SIGNS: dict[Verb, str] = {"added": "+", "removed": "-", "moved": ">", "changed": "~"}
NAMED_PARAMETERS = 3
LONGEST_TITLE = 68  # Of a test or a heading.
MOST_TESTS = 99  # The search for them stops soon after.
DEEPEST = 8  # Levels that are indented. A longer chain would leave no room for its names.
# What an edit to existing code gains, where rows compete: as much as four new lines, or ten if unchanged code uses it.
EDITED_WEIGHT = 10
CALLED_WEIGHT = 25  # No removal has more, however long it was.


class Linked(NamedTuple):
    words: str  # "3 other callers, maybe 5 more". Empty where there is nothing to say.
    references: Sequence[Reference] = ()


class TreeRow(NamedTuple):
    entry: OutlineEntry
    hunks: Sequence[Hunk]
    lines: int
    depth: int
    words: str
    weight: tuple[bool, float]  # Where rows compete for room.
    branch: str = ""  # What joins it to the rows above: "│ └ ".

    @property
    def stem(self) -> str:
        """In place of the branch, on a row below its own."""
        return self.branch.replace("├", "│").replace("└", " ")

    @property
    def tests(self) -> Linked:
        entry = self.entry
        if entry.uncovered is not None:  # A coverage report knows better than the names.
            return Linked(f"{count(entry.uncovered, 'line')} not run" if entry.uncovered else "covered", entry.tests)
        if len(entry.tests) > MOST_TESTS:
            return Linked(f"{MOST_TESTS}+ tests", entry.tests)
        if entry.tests:
            return Linked(count(len(entry.tests), "test"), entry.tests)
        was_searched = entry.kind == "function" and entry.change != "removed" and language_of(entry.path).naming
        return Linked("no test found" if was_searched else "")

    @property
    def callers(self) -> Linked:
        entry, others = self.entry, _other_callers(self.entry)
        noun = "other caller" if entry.kind == "function" else "other use"
        if others:
            doubt = f", maybe {entry.unresolved:,} more" if entry.unresolved else ""
            return Linked(count(len(others), noun) + doubt, others)
        # Old code that mentions a new name means something else by it.
        return Linked(f"maybe {count(entry.unresolved, noun)}" if entry.unresolved and entry.change != "added" else "")

    @property
    def links(self) -> str:
        return " · ".join(filter(None, [self.tests.words, self.callers.words]))

    @property
    def brief_links(self) -> str:
        """For a narrow screen: "3 other callers (+5?)"."""
        doubt = f"{self.entry.unresolved:,}"
        return self.links.replace(f", maybe {doubt} more", f" (+{doubt}?)")


def _other_callers(entry: OutlineEntry) -> list[Reference]:
    """Those outside the changed lines and the tests: what now behaves differently, though no hunk shows it."""
    return [each for each in entry.callers if not (each.changed or each.in_test)]


def _weight(entry: OutlineEntry) -> tuple[bool, float]:
    weight = min(entry.weight, CALLED_WEIGHT) if entry.change == "removed" else entry.weight
    if entry.change == "changed":
        weight += CALLED_WEIGHT if _other_callers(entry) else EDITED_WEIGHT
    return entry.is_code, weight


def entry_words(entry: OutlineEntry) -> str:
    """Such as "+ RetryPolicy" or "~ Client.send(+retry)"."""
    name = shorten(entry.short_name, LONGEST_TITLE) if " " in entry.name else entry.short_name
    if entry.kind == "heading" or (entry.kind == "test" and " " in name):
        name = f'"{name}"'
    elif entry.kind == "test":
        name = name.rpartition(".")[2]
    if entry.old_name:
        name = f"{entry.old_name.rpartition('.')[2]} → {name}"
    changes = [*(f"+{each}" for each in entry.added_parameters), *(f"-{each}" for each in entry.removed_parameters)]
    if changes:
        if len(changes) > NAMED_PARAMETERS:
            changes[NAMED_PARAMETERS:] = ["…"]
        name += f"({', '.join(changes)})"
    elif entry.new_signature and not entry.old_name and entry.kind == "function":
        name += "(…)"
    return f"{SIGNS[entry.change]} {name}"


def brief_words(rows: Sequence[TreeRow]) -> list[str]:
    """For a narrow screen. A member goes without its type if its parent or the row above names it: "└ ~ .send"."""
    words: list[str] = []
    for row, parent in zip(rows, _parents(rows), strict=True):
        owner = row.entry.short_name.rpartition(".")[0] if row.entry.is_code else ""
        near = words[-1:] if parent is None else [words[-1], words[parent]]
        is_named = owner and any(f"{each}.".startswith(f"{owner}.", len("+ ")) for each in near)
        words.append(row.words.replace(f" {owner}.", " .", 1) if is_named else row.words)
    return words


def tree(group: Group, index: Index) -> list[TreeRow]:
    """The whole outline, in its order."""
    pairs = zip(group.outline, index.outline_hunks(group), strict=True)
    rows = [TreeRow(each, hunks, each.lines, each.depth, entry_words(each), _weight(each)) for each, hunks in pairs]
    return _joined(rows)


def worth_saying(group: Group, index: Index) -> list[TreeRow]:
    """For an overview. Nothing that the row of packages says, and of a skim group only what users would notice.

    Once a part of the group is seen, it is what is left, which is no longer a tree.
    """
    packages = defaultdict(list)
    for package in index.plan.packages:
        for at in package.locations:
            packages[at.path].append((package.name, at.line or 0))

    def is_news(entry: OutlineEntry) -> bool:
        parts = entry.name.split(".")
        if any(name in parts or entry.line <= line <= entry.end_line for name, line in packages[entry.path]):
            return False
        if entry.is_code and group.effort == "close":
            return True
        is_outward = not entry.is_of_body if entry.is_code else group.role == "docs"
        return (group.effort == "close" or is_outward) and entry_words(entry)[2:].strip('"') not in group.label

    rows = [row for row in tree(group, index) if is_news(row.entry)]
    if index.is_begun(index.in_group[group.id]):
        left = ((row, lines_in(filter(index.is_unread, row.hunks))) for row in rows)
        return [row._replace(lines=min(lines, row.lines), depth=0, branch="") for row, lines in left if lines]
    return rows


def pruned(rows: Sequence[TreeRow], most: int) -> list[TreeRow]:
    """At most so many: the weightiest, each with those above it."""
    chosen: set[int] = set()
    parents = _parents(rows)
    for at in sorted(range(len(rows)), key=lambda at: rows[at].weight, reverse=True):
        chain = [at]
        while len(chain) <= most and (parent := parents[chain[-1]]) is not None and parent not in chosen:
            chain.append(parent)
        if len(chosen.union(chain)) <= most:
            chosen.update(chain)
    return _joined([rows[at] for at in sorted(chosen)])


def names(rows: Sequence[TreeRow], most: int) -> list[str]:
    """Where there is no room for a tree: the words of the weightiest rows, in order, and a count of the rest."""
    heaviest = sorted(range(len(rows)), key=lambda at: rows[at].weight, reverse=True)[:most]
    words = list(dict.fromkeys(rows[at].words for at in sorted(heaviest)))
    return [*words, f"({len(rows) - most:,} more)"] if len(rows) > most else words


def _parents(rows: Sequence[TreeRow]) -> list[int | None]:
    parents: list[int | None] = []
    above: list[int] = []
    for at, row in enumerate(rows):
        while above and rows[above[-1]].depth >= row.depth:
            above.pop()
        parents.append(above[-1] if above else None)
        above.append(at)
    return parents


def _joined(rows: Sequence[TreeRow]) -> list[TreeRow]:
    """With their branches."""
    parents = _parents(rows)
    last_child = {parent: at for at, parent in enumerate(parents)}
    joined: list[TreeRow] = []
    for at, (row, parent) in enumerate(zip(rows, parents, strict=True)):
        branch = ""
        if parent is not None:
            branch = joined[parent].stem[: 2 * (DEEPEST - 1)] + ("└ " if last_child[parent] == at else "├ ")
        joined.append(row._replace(branch=branch))
    return joined
