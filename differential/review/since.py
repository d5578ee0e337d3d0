"""What is new, changed or withdrawn since an earlier version of a change."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from differential.errors import UsageError
from differential.model.change import Texts
from differential.model.plan import Plan, Since, Withdrawn
from differential.review import store
from differential.review.pairing import find_sources
from differential.review.passages import Passage
from differential.review.snapshots import Snapshot


class Earlier(NamedTuple):
    head: str
    passages: list[Passage]
    narrowed: bool  # Whether the present `--path` was applied to it.
    was_read: bool = False  # The user says that all of it was read, marked or not.
    snapshots: Mapping[str, Snapshot] | None = None  # By path. None if only what was marked has its text.


def version_last_marked(path: Path, name: str) -> Earlier:
    """Of the change with this name. A version planned from a bare commit id has none, and may be of any change."""
    with store.reading(path) as marks:
        versions = marks.versions() if marks else []
        if not marks or not versions:
            raise UsageError(
                "Nothing was marked yet, so --since last has no version to compare with.",
                "Name the commit that you last reviewed: --since COMMIT.",
            )
        fitting = [each for each in versions if each.name == name] or [
            each for each in versions if not (each.name and name)
        ]
        if not fitting:
            raise UsageError(
                f"Nothing was marked in {name} yet; the last mark was in {versions[0].name}.",
                f"If that is the same change, use --since {versions[0].head[:12]}.",
            )
        return Earlier(fitting[0].head, marks.version_passages(fitting[0].name), narrowed=False)


def compare(
    plan: Plan, present: Mapping[str, Passage], earlier: Earlier, unchanged: Collection[str], texts: Texts
) -> Since:
    """A hunk that stands where a vanished one stood is changed. Any other is new, and any other withdrawn."""
    surviving = find_sources(earlier.passages, present.values(), texts)
    planned = {file.path for file in plan.files}
    renamed = {file.old_path: file.path for file in plan.files if file.old_path and file.old_path not in planned}
    gone = [each._replace(path=renamed.get(each.path, each.path)) for each in earlier.passages if each not in surviving]
    fresh = {name: passage for name, passage in present.items() if name not in unchanged}
    vacated = {each for passage in gone for each in _landmarks(passage)}
    taken = {each for passage in fresh.values() for each in _landmarks(passage)}
    changed = {name for name, passage in fresh.items() if not vacated.isdisjoint(_landmarks(passage))}
    return Since(
        head=earlier.head,
        new=[name for name in fresh if name not in changed],
        changed=[name for name in fresh if name in changed],
        withdrawn=[
            Withdrawn(
                path=each.path,
                scope=each.scope or None,
                old_count=each.old_stop - each.old_start,
                new_count=each.new_stop - each.new_start,
            )
            for each in gone
            if taken.isdisjoint(_landmarks(each))
            and (earlier.narrowed or not plan.source.paths or each.path in planned)
        ],
    )


def _landmarks(passage: Passage) -> Iterator[tuple[str, ...]]:
    """What ties a hunk to its place in the base, whatever its new lines say."""
    if passage.removed:
        yield passage.path, passage.scope, "removes", passage.removed
    if passage.before:
        yield passage.path, passage.scope, "follows", passage.before
    if passage.after:
        yield passage.path, passage.scope, "precedes", passage.after
    if not (passage.before or passage.after):  # A whole file, or a hunk of no lines.
        yield passage.path, passage.scope
