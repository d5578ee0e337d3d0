"""A cause is a changed type or signature that explains many other edits."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from differential.grouping.once import once
from differential.grouping.uses import using_hunks
from differential.model.change import DeclarationChange
from differential.model.classification import Classification
from differential.model.kinds import FEWEST_EXPLAINED
from differential.model.plan import Hunk
from differential.similarity.words import is_compound

EXPLAINED_SHARE = 0.1  # Of all the hunks of code. In a large change, much is named eight times.
SHORT_TYPE = 40  # Lines. Such a type is an alias, an enum or a record, so any edit to it is to its interface.
FEWEST_FILES = 2  # Beside its own.


class Cause(NamedTuple):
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
