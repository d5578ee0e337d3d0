"""Grouping by a model: ask, repair what it left out, merge, and let `local` take what it could not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from differential.backends.connection import Connection
from differential.backends.errors import BackendError
from differential.classes import Classification, Group, Grouping, ShapeClass
from differential.errors import DifferentialError
from differential.events import Events
from differential.grouping.asking import Answer, Asker
from differential.grouping.audit import backfill
from differential.grouping.batches import pack
from differential.grouping.cache import ReplyCache
from differential.grouping.describe import Description, describe
from differential.grouping.local import group_locally
from differential.grouping.merge import join_alike, join_equal
from differential.grouping.question import GROUP, MERGE
from differential.similarity.hashing import canonical_hash
from differential.text import count

MOST_REPAIRS = 3  # Rounds. A model that has left an id out four times will not place it.
MOST_LABELS = 20  # Of the groups so far, which a repair may add to.


def group_with_model(
    offered: Sequence[ShapeClass],
    classification: Classification,
    *,
    connection: Connection,
    cache: ReplyCache,
    strict: bool,
    events: Events,
) -> Grouping:
    name = connection.backend.name
    description = describe(offered, classification)
    asker = Asker(connection, cache, events)
    try:
        first = asker.ask(pack(GROUP, description.context, description.entries, connection), "Grouping classes")
        answered = {entry.id for answer in first for entry in answer.question.entries}
        left = [shape for shape in offered if shape.id not in answered]
        failure, asker.failure = asker.failure, None
        if failure and strict:
            raise DifferentialError(f"The backend {name} {failure.message}.", _next_step(failure, name))
        groups, unplaced = _repair(first, description, connection, asker)
        if len(first) > 1 and len(groups) > 1:
            groups = join_alike(
                groups, classification, lambda found: asker.ask(pack(MERGE, (), found, connection), "Merging groups")
            )
        cache.evict()
    finally:
        connection.close()
        cache.close()

    degraded = None
    if failure:
        taken = f"{len(left):,} of {count(len(offered), 'class', 'classes')}" if first else "every class"
        degraded = f"{name} {failure.message}; local grouped {taken}"
        events.warning(f"The backend {degraded}. {_next_step(failure, name)}")
        groups += group_locally(left, classification)
    elif asker.failure:
        events.warning(f"The backend {name} {asker.failure.message}, while repairing or merging its groups.")
    missing = _in_order(offered, (name for answer in first for name in answer.audited.missing))
    return Grouping(
        tuple(groups + backfill(_in_order(offered, unplaced))),
        backend="local" if failure and not first else name,
        model=None if failure and not first else connection.model,
        cache=asker.cache_state,
        degraded=degraded,
        usage=asker.usage,
        coverage=_hunks(answered - set(missing), classification) / _hunks(answered, classification) if first else 1.0,
        missing=missing,
        duplicated=_in_order(offered, (name for answer in first for name in answer.audited.duplicated)),
        hallucinated=tuple(dict.fromkeys(name for answer in first for name in answer.audited.hallucinated)),
    )


def _repair(
    first: Sequence[Answer], description: Description, connection: Connection, asker: Asker
) -> tuple[list[Group], set[str]]:
    """The groups once the omitted ids have been asked for again, and the ids that are still in none."""
    groups = join_equal([group for answer in first for group in answer.audited.groups])
    missing = {name for answer in first for name in answer.audited.missing}
    asked = Counter(canonical_hash(answer.question.request.prompt) for answer in first)
    exchanges = set(map(_exchange, first))
    given_up: set[str] = set()
    for _ in range(MOST_REPAIRS):
        wanted = missing - given_up
        if not (entries := [entry for entry in description.entries if entry.id in wanted]):
            break
        labels = [f"Existing {group.effort} group, to join by its label: {group.label}" for group in groups]
        questions = [
            replace(question, repeat=asked[canonical_hash(question.request.prompt)])
            for question in pack(GROUP, labels[:MOST_LABELS] + description.context, entries, connection)
        ]
        asked.update(canonical_hash(question.request.prompt) for question in questions)
        answers = asker.ask(questions, "Repairing groups")
        for answer in answers:
            groups += answer.audited.groups
            missing.difference_update(name for group in answer.audited.groups for name in group.class_ids)
            if _exchange(answer) in exchanges:
                given_up.update(answer.audited.missing)
            exchanges.add(_exchange(answer))
        groups = join_equal(groups)
        if asker.failure:
            break
    return groups, missing


def _exchange(answer: Answer) -> str:
    """Equal when the same question got the same answer, in whatever order or layout."""
    placed = {name: (group.label, group.effort) for group in answer.audited.groups for name in group.class_ids}
    return canonical_hash((answer.question.request.prompt, placed))


def _next_step(failure: BackendError, name: str) -> str:
    return failure.hint.replace("--check NAME", f"--check {name}")


def _in_order(offered: Sequence[ShapeClass], class_ids: Iterable[str]) -> tuple[str, ...]:
    wanted = set(class_ids)
    return tuple(shape.id for shape in offered if shape.id in wanted)


def _hunks(class_ids: Iterable[str], classification: Classification) -> int:
    return sum(len(classification.classes[class_id].hunks) for class_id in class_ids)
