"""The reading order, among groups and inside them. See spec/grouping.md."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from differential.grouping.causes import causes_in
from differential.grouping.commits import main_commit
from differential.grouping.graph import arrange, components
from differential.grouping.outline import outliner_of
from differential.grouping.paths import tested_files
from differential.grouping.uses import Use, uses_among
from differential.languages import LANGUAGES
from differential.model.classification import Classification, Ordering
from differential.model.plan import Dependency, Group, Hunk

_TIERS = ("close", "skim", "noise")
_ROLES = ("source", "test", "snapshot", "docs")
_HEADERS = {suffix for language in LANGUAGES for suffix in language.header_suffixes}
_BINDING = 1_000_000  # What a symbol weighs against the name of a test: more than any number of them.


def order(groups: Sequence[Group], classification: Classification, first_number: int = 1) -> Ordering:
    """Where nothing else decides, groups keep the order they came in."""
    group_of = {
        hunk.id: at
        for at, group in enumerate(groups)
        for name in group.class_ids
        for hunk in classification.classes[name].hunks
    }
    read: list[list[Hunk]] = [[] for _ in groups]
    deferred: list[list[Hunk]] = [[] for _ in groups]
    for hunk in classification.hunks:
        if (at := group_of.get(hunk.id)) is not None:  # The check reports a hunk that is in no group.
            (deferred if hunk.evidence and groups[at].effort != "close" else read)[at].append(hunk)

    # Only what is read can come too early or too late.
    inside: list[list[Use]] = [[] for _ in groups]
    between: dict[tuple[int, int], list[str]] = defaultdict(list)
    for use in uses_among((hunk for hunks in read for hunk in hunks), classification):
        user, definer = group_of[use.user.id], group_of[use.definer.id]
        if user == definer:
            inside[user].append(use)
        else:
            between[user, definer].append(use.symbol)

    tested = tested_files(classification)
    causes: dict[int, str] = {}  # By group, the hunk that explains most. The first of them leads the plan.
    for cause in causes_in(classification):
        causes.setdefault(group_of.get(cause.hunk.id, 0), cause.hunk.id)
    leader = next((at for at in causes if groups[at].effort == "close"), None)
    runs = _group_order(groups, read, between, tested, leader, classification)
    ordered = [at for run in runs for at in run]
    position = {at: number for number, at in enumerate(ordered)}
    ids = {at: f"g{number}" for number, at in enumerate(ordered, first_number)}
    return Ordering(
        tuple(_finished(groups[at], ids[at], classification) for at in ordered),
        tuple(
            (
                *_listed_last(
                    _beside_successors(_hunk_order(read[at], inside[at], tested, causes.get(at), classification)),
                    groups[at],
                    classification,
                ),
                *deferred[at],
            )
            for at in ordered
        ),
        tuple(
            Dependency(
                ids[user], ids[definer], tuple(name for name, _ in Counter(between[user, definer]).most_common())
            )
            for user, definer in sorted(between, key=lambda pair: (position[pair[0]], position[pair[1]]))
        ),
        tuple(tuple(ids[at] for at in run) for run in runs if len(run) > 1),
    )


def _finished(group: Group, id: str, classification: Classification) -> Group:
    """With what is computed of it, whichever backend made it."""
    shapes = [classification.classes[name] for name in group.class_ids if group.effort != "noise"]
    change = classification.change
    commit = main_commit((hunk for shape in shapes for hunk in shape.hunks), change)
    outline = tuple(outliner_of(classification).outline(shapes))
    return replace(group, id=id, outline=outline, commit=None if commit is None else change.history.commits[commit].id)


def _group_order(
    groups: Sequence[Group],
    read: Sequence[Sequence[Hunk]],
    between: Mapping[tuple[int, int], Sequence[str]],
    tested: Mapping[str, str],
    leader: int | None,
    classification: Classification,
) -> list[list[int]]:
    """The groups in order, each alone or with the others of its cycle."""
    tiers = [(_TIERS.index(group.effort), group.backfill) for group in groups]
    needs: dict[int, dict[int, int]] = defaultdict(dict)
    for (user, definer), names in between.items():
        if tiers[user] == tiers[definer] and user != leader:
            needs[user][definer] = len(names)

    files = [{hunk.path for hunk in hunks} for hunks in read]
    only_tests = [
        group.effort == "close" and all(classification.roles[file] == "test" for file in held)
        for group, held in zip(groups, files, strict=True)
    ]
    runs = list(components(sorted(range(len(groups)), key=lambda at: (tiers[at], at != leader, only_tests[at])), needs))

    # A test's name is weaker evidence than a symbol, so it orders only what the symbols leave free.
    run_of = {at: number for number, run in enumerate(runs) for at in run}
    holders: dict[str, list[int]] = defaultdict(list)
    for at, held in enumerate(files):
        for file in held:
            holders[file].append(at)
    pairs = [(user, definer, _BINDING) for user in needs for definer in needs[user]]
    pairs += [(user, subject, 1) for test in tested for user in holders[test] for subject in holders[tested[test]]]
    run_needs: dict[int, Counter[int]] = defaultdict(Counter)
    for user, needed, weight in pairs:
        if tiers[user] == tiers[needed] and user != leader and run_of[user] != run_of[needed]:
            run_needs[run_of[user]][run_of[needed]] += weight
    return [runs[number] for number in arrange(range(len(runs)), run_needs)]


def _beside_successors(hunks: Sequence[Hunk]) -> list[Hunk]:
    """Code that was rewritten comes just before what took its place."""
    replaced: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in hunks:
        if hunk.successor:
            replaced[hunk.successor].append(hunk)
    return [each for hunk in hunks if not hunk.successor for each in (*replaced[hunk.id], hunk)]


def _listed_last(hunks: Sequence[Hunk], group: Group, classification: Classification) -> list[Hunk]:
    """In a list, like stands beside like: class by class, and the commonest edit first."""
    classes = (classification.classes[name].hunks for name in group.class_ids)
    listed = [hunk for members in classes for hunk in sorted(members, key=attrgetter("order")) if hunk.listed]
    return [hunk for hunk in hunks if not hunk.listed] + listed


def _hunk_order(
    hunks: Sequence[Hunk],
    uses: Sequence[Use],
    tested: Mapping[str, str],
    cause: str | None,
    classification: Classification,
) -> list[Hunk]:
    """File by file and line by line, but with each definition drawn ahead of its first user."""
    passages: list[list[Hunk]] = []  # The hunks of one declaration are never parted.
    passage_of: dict[str, int] = {}
    in_file: dict[str, list[int]] = defaultdict(list)
    linked = {use.user.path for use in uses} | {use.definer.path for use in uses}
    linked |= {hunk.path for hunk in hunks if hunk.id == cause}
    for file, found in groupby(hunks, key=attrgetter("path")):
        if file not in linked:
            in_file[file].append(len(passages))
            passages.append(list(found))
            continue
        scope = ""
        for hunk in found:
            if hunk.defines or not scope or hunk.scope != scope:
                in_file[file].append(len(passages))
                passages.append([])
            passages[-1].append(hunk)
            passage_of[hunk.id], scope = len(passages) - 1, hunk.scope or ""

    file_needs: dict[str, dict[str, int]] = defaultdict(dict)
    needs: dict[int, dict[int, int]] = defaultdict(dict)
    for user, definer, _ in uses:
        if user.path != definer.path:
            file_needs[user.path][definer.path] = file_needs[user.path].get(definer.path, 0) + 1
        if passage_of[user.id] != passage_of[definer.id]:
            needs[passage_of[user.id]][passage_of[definer.id]] = 1
    users = Counter(definer for found in file_needs.values() for definer in found)
    files = arrange(_file_order(in_file, users, tested, classification), file_needs)
    first = [passage_of[cause]] if cause in passage_of else []
    ordered = dict.fromkeys([*first, *(at for file in files for at in in_file[file])])
    return [hunk for at in arrange(ordered, needs) for hunk in passages[at]]


def _file_order(
    files: Collection[str], users: Counter[str], tested: Mapping[str, str], classification: Classification
) -> list[str]:
    """Source before tests before docs. The file that most others use leads, and a header comes before its source."""

    names = {file: posixpath.splitext(file) for held in files for file in (held, tested.get(held, held))}
    used: Counter[str] = Counter()
    for file, number in users.items():
        used[names[file][0]] += number

    def key(file: str) -> tuple[int, int, str, bool, str]:
        stem, suffix = names[tested.get(file, file)]
        return _ROLES.index(classification.roles[file]), -used[stem], stem, suffix not in _HEADERS, file

    return sorted(files, key=key)
