"""A group's outline, and the commits, in words. Nothing here is escaped yet."""

from collections import Counter
from collections.abc import Sequence

from differential.model.change import Commit
from differential.model.kinds import Verb
from differential.model.plan import Group, OutlineEntry, Plan
from differential.text import count, shorten
from differential.views.index import Index, lines_in

SIGNS: dict[Verb, str] = {"added": "+", "removed": "-", "moved": ">", "changed": "~"}
NAMED_PARAMETERS = 3
LONGEST_TITLE = 50  # Of a test or a heading.
LONGEST_SUBJECT = 100  # Half as much again as git advises.


def entry_words(entry: OutlineEntry) -> str:
    """Such as "+ RetryPolicy" or "~ Client.send(+retry)"."""
    name = shorten(entry.short_name, LONGEST_TITLE) if " " in entry.name else entry.short_name
    if entry.kind == "heading" or (entry.kind == "test" and " " in name):
        name = f'"{name}"'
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


def outline_words(outline: Sequence[OutlineEntry], room: int) -> list[str]:
    """The weightiest entries that fit in so many characters, in the outline's order, and a count of the rest."""
    words = [entry_words(entry) for entry in outline]
    if sum(len(each) + 2 for each in words) <= room:
        return list(dict.fromkeys(words))
    room -= len("99 more, 99 in tests")
    chosen: dict[str, int] = {}
    for at in sorted(range(len(words)), key=lambda at: (not outline[at].is_code, -outline[at].weight)):
        if words[at] not in chosen:
            room -= len(words[at]) + 2
        if room < 0 and chosen:
            break
        chosen.setdefault(words[at], at)
    rest = [entry for entry, said in zip(outline, words, strict=True) if said not in chosen]
    tests = sum(entry.kind == "test" for entry in rest)
    counts = [f"{len(rest) - tests:,} more"] if len(rest) > tests else []
    if tests:
        counts.append(count(tests, "test"))
    shown = sorted(chosen, key=lambda said: chosen[said])
    return [*shown, f"({', '.join(counts)})"] if counts else shown


def worth_saying(group: Group, plan: Plan) -> list[OutlineEntry]:
    """Of a skim group, only what changes for users. Nothing that the label or the row of packages says already."""
    packages = {(place.path, package.name) for package in plan.packages for place in package.locations}
    entries = [
        entry
        for entry in group.outline
        if (group.effort == "close" or (entry.is_code and not entry.is_of_body))
        and not any((entry.path, name) in packages for name in entry.name.split("."))
    ]
    is_said = all(not (entry.new_signature or entry.old_name) and entry.short_name in group.label for entry in entries)
    return [] if is_said else entries


def quoted(subject: str, width: int = LONGEST_SUBJECT + 2) -> str:
    """The width counts the quotes."""
    return f'"{shorten(subject, min(width - 2, LONGEST_SUBJECT))}"' if subject else ""


def main_commit(index: Index) -> Commit | None:
    """The one whose groups are the largest, or else the oldest."""
    lines: Counter[str | None] = Counter()
    for group in index.plan.groups:
        weight = 2 if group.effort == "close" else 1
        lines[group.commit] += weight * lines_in(index.in_group[group.id])
    return max((each for each in index.plan.source.commits if each.subject), key=lambda c: lines[c.id], default=None)


def claim(index: Index) -> tuple[str, str]:
    """What the author says that the change is, and our words after it. Both are empty if nothing is said."""
    request, commits = index.plan.source.pull_request, index.plan.source.commit_count
    if request and request.title:
        return request.title, f" in {count(commits, 'commit')}" if commits > 1 else ""
    if commit := main_commit(index):
        return commit.subject, f" and {count(commits - 1, 'more commit')}" if commits > 1 else ""
    return "", ""


def subject_of(index: Index, commit: str | None) -> str:
    return next((each.subject for each in index.plan.source.commits if each.id == commit), "")
