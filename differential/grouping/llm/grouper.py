"""Grouping by a model: ask, repair what it left out, merge, and let `local` take what it could not."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from differential.errors import DifferentialError
from differential.events import Events
from differential.grouping.audit import backfill
from differential.grouping.backends.connection import Connection
from differential.grouping.backends.errors import BackendError
from differential.grouping.llm.asking import Answer, Asker
from differential.grouping.llm.batches import pack
from differential.grouping.llm.cache import ReplyCache
from differential.grouping.llm.describe import Description, describe
from differential.grouping.llm.merge import join_alike, join_equal
from differential.grouping.llm.question import GROUP, Question
from differential.grouping.local import group_locally
from differential.model.classes import Classification, Group, Grouping, ShapeClass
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
            groups = join_alike(groups, classification, description.secrets, connection, asker)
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
        events.warning(
            f"The backend {name} {asker.failure.message} when asked to complete or merge its groups."
            " The plan still covers the whole change."
        )
    missing = _in_order(offered, (name for answer in first for name in answer.audited.missing))
    return Grouping(
        tuple(groups + backfill(_in_order(offered, unplaced))),
        backend="local" if failure and not first else name,
        model=None if failure and not first else connection.model,
        cache=asker.cache_state,
        degraded=degraded,
        usage=asker.usage,
        coverage=coverage(offered, missing),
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
    first_names = {class_id: name for answer in first for name, class_id in answer.question.ids.items()}
    exchanges = set(map(_exchange, first))
    given_up: set[str] = set()
    for repair in range(1, MOST_REPAIRS + 1):
        wanted = missing - given_up
        if not (entries := [entry for entry in description.entries if entry.id in wanted]):
            break
        labels = [f"Existing {group.effort} group, to join by its label: {group.label}" for group in groups]
        context = description.context._replace(labels=tuple(labels[:MOST_LABELS]))
        questions = [
            replace(question, repair=repair, names=_names(question, first_names))
            for question in pack(GROUP, context, entries, connection)
        ]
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


def _names(question: Question, first_names: Mapping[str, str]) -> tuple[str, ...]:
    """Under its old id, a class cannot be taken for another by a script. Ids from several batches may collide."""
    names = tuple(first_names[entry.id] for entry in question.entries)
    return names if len(set(names)) == len(names) else ()


def _exchange(answer: Answer) -> str:
    """Equal when the same question got the same answer, in whatever order or layout."""
    placed = {name: (group.label, group.effort) for group in answer.audited.groups for name in group.class_ids}
    return canonical_hash((answer.question.request.prompt, placed))


def _next_step(failure: BackendError, name: str) -> str:
    return failure.hint.replace("--check NAME", f"--check {name}")


def _in_order(offered: Sequence[ShapeClass], class_ids: Iterable[str]) -> tuple[str, ...]:
    wanted = set(class_ids)
    return tuple(shape.id for shape in offered if shape.id in wanted)


def coverage(offered: Sequence[ShapeClass], missing: Iterable[str]) -> float:
    hunks = {shape.id: len(shape.hunks) for shape in offered}
    total = sum(hunks.values())
    return (total - sum(hunks[name] for name in missing)) / total if total else 1.0
