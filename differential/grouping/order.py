"""The reading order, among groups and inside them. See spec/grouping.md."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from differential.grouping.outline import as_tree, outliner_of, reached_from
from differential.grouping.relations import main_commit, uses_among, using_hunks
from differential.grouping.tests import PURPOSES, purpose_of, tested
from differential.languages import LANGUAGES, language_of
from differential.model.change import DeclarationChange
from differential.model.classification import Classification, Ordering, once
from differential.model.kinds import FEWEST_EXPLAINED, Role
from differential.model.plan import Dependency, Group, Hunk, OutlineEntry
from differential.similarity.words import is_compound

_TIERS = ("close", "skim", "noise")
_ROLES: tuple[Role, ...] = ("source", "test", "snapshot", "docs")
_HEADERS = {suffix for language in LANGUAGES for suffix in language.header_suffixes}

EXPLAINED_SHARE = 0.1  # Of all the hunks of code. In a large change, much is named eight times.
SHORT_TYPE = 40  # Lines. Such a type is an alias, an enum or a record, so any edit to it is to its interface.
FEWEST_FILES = 2  # Beside its own.


class Cause(NamedTuple):
    """A changed type or signature that explains many other edits."""

    hunk: Hunk
    declaration: DeclarationChange
    explained: int  # Other hunks that name it, or a parameter that it gains or loses.


@once
def causes_in(classification: Classification) -> list[Cause]:
    """The one that explains most comes first."""
    code = [hunk for hunk in classification.hunks if hunk.uses or hunk.used]
    old_names = frozenset().union(*(hunk.used for hunk in code))
    candidates = [
        (hunk, each)
        for hunk in code
        if classification.roles[hunk.path] == "source" and not hunk.evidence
        for each in _interface(hunk)
        if each.change != "added" or _names(each)[0] not in old_names  # A new `Error` is not what they all mean.
    ]
    callers = using_hunks(classification)
    naming: dict[str, list[Hunk]] = defaultdict(list)
    wanted = {name for _, change in candidates for name in _names(change)}
    for user in code:
        for name in wanted & (user.uses | user.used):
            naming[name].append(user)
    explained: dict[int, dict[str, str]] = defaultdict(dict)  # By candidate: each hunk's file.
    for at, (hunk, change) in enumerate(candidates):
        own, *others = _names(change)
        users = [(own, user) for user in callers.get((hunk.path, change.scope), ())]
        files = {user.path for _, user in users}
        # Head has no link to a parameter, or to what is gone. A plain name counts only beside a use of its declaration.
        for name in [own, *others] if change.change == "removed" else others:
            users += ((name, user) for user in naming[name] if user.path in files or is_compound(name))
        for name, user in users:
            if user.id != hunk.id and not user.moved_with and _follows(user, change, name):
                explained[at][user.id] = user.path
    enough = max(FEWEST_EXPLAINED, EXPLAINED_SHARE * len(code))
    causes = [
        Cause(*candidates[at], len(users))
        for at, users in sorted(explained.items())
        if len(users) >= enough and len(set(users.values()) - {candidates[at][0].path}) >= FEWEST_FILES
    ]
    return sorted(causes, key=lambda cause: -cause.explained)


def _interface(hunk: Hunk) -> Iterator[DeclarationChange]:
    """A new type, and what changes for the users of an old declaration: its name, its parameters, its members."""
    wholes = {each.scope for each in hunk.declarations if each.change != "changed"}
    for each in hunk.declarations:
        if each.kind not in ("type", "function", "variable") or each.scope.rpartition(".")[0] in wholes:
            continue
        if each.change == "changed":
            is_interface = not each.is_of_body or (each.kind == "type" and each.size <= SHORT_TYPE)
        else:
            is_interface = each.kind == "type" or each.is_field
        if is_interface:
            yield each


def _follows(user: Hunk, change: DeclarationChange, name: str) -> bool:
    """What comes with the cause must come at the site too, and what goes must go."""
    if change.change == "added" or name in change.added_parameters:
        return name not in user.used
    return name not in user.uses if change.change == "removed" or name in change.removed_parameters else True


def _names(change: DeclarationChange) -> tuple[str, ...]:
    own = [name.rpartition(".")[2] for name in (change.name, change.old_name) if name]
    return tuple(dict.fromkeys([*own, *change.added_parameters, *change.removed_parameters]))


def order(groups: Sequence[Group], classification: Classification, first_number: int = 1) -> Ordering:
    """Where nothing else decides, groups keep the order they came in."""
    shapes = [[classification.classes[name] for name in group.class_ids] for group in groups]
    group_of = {hunk.id: at for at, held in enumerate(shapes) for shape in held for hunk in shape.hunks}
    read: list[list[Hunk]] = [[] for _ in groups]
    deferred: list[list[Hunk]] = [[] for _ in groups]
    for hunk in classification.hunks:
        if (at := group_of.get(hunk.id)) is not None:  # The check reports a hunk that is in no group.
            (deferred if hunk.evidence and groups[at].effort != "close" else read)[at].append(hunk)

    # Only what is read can come too early or too late.
    between: dict[tuple[int, int], list[str]] = defaultdict(list)
    for use in uses_among((hunk for hunks in read for hunk in hunks), classification):
        if (user := group_of[use.user.id]) != (definer := group_of[use.definer.id]):
            between[user, definer].append(use.symbol)

    causes: dict[int, Hunk] = {}  # By group, the hunk that explains most. The first of them leads the plan.
    for cause in causes_in(classification):
        causes.setdefault(group_of.get(cause.hunk.id, 0), cause.hunk)
    leader = next((at for at in causes if groups[at].effort == "close"), None)
    purposes = [purpose_of(read[at] + deferred[at], classification) for at in range(len(groups))]
    places = [
        (_TIERS.index(group.effort), PURPOSES.index(purpose), group.backfill)
        for group, purpose in zip(groups, purposes, strict=True)
    ]
    runs = _group_order(places, between, leader)
    ordered = [at for run in runs for at in run]
    ids = {at: f"g{number}" for number, at in enumerate(ordered, first_number)}

    finished, hunks = [], []
    outlined: set[tuple[str, str, int]] = set()
    for at in ordered:
        entries = outliner_of(classification).outline(shapes[at]) if groups[at].effort != "noise" else []
        if fresh := [entry for entry in entries if (entry.path, entry.name, entry.line) not in outlined]:
            entries = entries if len(fresh) == len(entries) else as_tree(fresh)
            outlined.update((entry.path, entry.name, entry.line) for entry in entries)
        subjects = tested(shapes[at], classification) if purposes[at] == "tests" else Counter()
        tests_of = {group_of.get(name) for name in subjects}
        commit = main_commit(read[at] + deferred[at], classification.change) if groups[at].effort != "noise" else None
        finished.append(
            replace(
                groups[at],
                id=ids[at],
                outline=tuple(entries) if fresh else (),
                commit=None if commit is None else classification.change.history.commits[commit].id,
                role="docs" if purposes[at] == "docs" else _role_of(read[at] + deferred[at], classification),
                tests_of=tuple(ids[other] for other in ordered if other in tests_of and other != at),
            )
        )
        hunks.append((*_hunk_order(read[at], groups[at], entries, causes.get(at), classification), *deferred[at]))

    position = {at: number for number, at in enumerate(ordered)}
    dependencies = (
        Dependency(ids[user], ids[definer], tuple(name for name, _ in Counter(between[user, definer]).most_common()))
        for user, definer in sorted(between, key=lambda pair: (position[pair[0]], position[pair[1]]))
    )
    cycles = (tuple(ids[at] for at in run) for run in runs if len(run) > 1)
    return Ordering(tuple(finished), tuple(hunks), tuple(dependencies), tuple(cycles))


def _role_of(hunks: Sequence[Hunk], classification: Classification) -> Role:
    """Of hunks that have several, the one that matters most."""
    roles = classification.roles
    found = {"test" if hunk.in_test and roles[hunk.path] == "source" else roles[hunk.path] for hunk in hunks}
    return next((role for role in _ROLES if role in found), "source")


def _group_order(
    places: Sequence[tuple[int, int, bool]], between: Mapping[tuple[int, int], Sequence[str]], leader: int | None
) -> list[list[int]]:
    """The groups in order, each alone or with the others of its cycle. A use orders only groups of the same place."""
    needs: list[list[int]] = [[] for _ in places]
    for user, definer in between:
        if places[user] == places[definer] and user != leader:
            needs[user].append(definer)
    # Those of one cycle reach the same groups, and any group reaches more than the ones that it needs.
    reach = [frozenset(reached_from([at], needs)) for at in range(len(places))]
    runs: dict[frozenset[int], dict[int, None]] = defaultdict(dict)
    for root in sorted(range(len(places)), key=lambda at: (places[at], at != leader)):
        for at in sorted(reach[root], key=lambda at: (len(reach[at]), at)):
            runs[reach[at]][at] = None
    return [list(run) for run in runs.values()]


def _hunk_order(
    hunks: Sequence[Hunk],
    group: Group,
    outline: Sequence[OutlineEntry],
    cause: Hunk | None,
    classification: Classification,
) -> list[Hunk]:
    """Files follow the tree, and each is read from top to bottom. Lists come last."""
    in_tree = [*([cause.path] if cause else []), *(entry.path for entry in outline if entry.is_code)]
    # A header goes with its source.
    position = {stem: at for at, stem in enumerate(dict.fromkeys(posixpath.splitext(path)[0] for path in in_tree))}

    def place(hunk: Hunk) -> tuple[int, int, bool, str, bool]:
        stem, suffix = posixpath.splitext(hunk.path)
        role, is_code = classification.roles[hunk.path], language_of(hunk.path).content == "code"
        return _ROLES.index(role), position.get(stem, len(position)), not is_code, stem, suffix not in _HEADERS

    places = {path: place(hunk) for path, hunk in {hunk.path: hunk for hunk in hunks}.items()}
    drawn = sorted((hunk for hunk in hunks if not hunk.listed), key=lambda hunk: places[hunk.path])
    # In a list, like stands beside like: class by class, and the commonest edit first.
    classes = (classification.classes[name].hunks for name in group.class_ids)
    listed = [hunk for members in classes for hunk in sorted(members, key=attrgetter("order")) if hunk.listed]
    return _beside_successors(drawn) + listed


def _beside_successors(hunks: Sequence[Hunk]) -> list[Hunk]:
    """Code that was rewritten comes just before what took its place."""
    replaced: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in hunks:
        if hunk.successor:
            replaced[hunk.successor].append(hunk)
    return [each for hunk in hunks if not hunk.successor for each in (*replaced[hunk.id], hunk)]
