"""Grouping by a model: ask, repair what it left out, merge, annotate, and let `local` take what it could not."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from differential.cache import Cache
from differential.errors import DifferentialError
from differential.events import Events
from differential.grouping.audit import AnnotationAudit, backfill, coverage
from differential.grouping.backends.connection import Connection
from differential.grouping.choose import Background
from differential.grouping.llm.annotator import Annotator
from differential.grouping.llm.asking import Answer, Asker
from differential.grouping.llm.describe import Description, describe
from differential.grouping.llm.question import GROUP, MERGE, Preamble, PromptEntry, Question, pack
from differential.grouping.llm.reply import summary_of
from differential.grouping.local import group_locally
from differential.masking import Secrets
from differential.model.classification import Classification, Grouping
from differential.model.plan import Annotation, Group, ShapeClass
from differential.similarity.hashing import canonical_hash
from differential.similarity.tiers import merge_equal
from differential.text import count, printable, shorten

MOST_REPAIRS = 3  # Rounds. A model that has left an id out four times will not place it.
MOST_LABELS = 20  # Of the groups so far, which a repair may add to.
LONGEST_DESCRIPTION = 160  # Of a group, in a request to merge.


def group_with_model(
    offered: Sequence[ShapeClass],
    classification: Classification,
    *,
    connection: Connection,
    cache: Cache,
    annotate_from: Background | None,
    strict: bool,
    events: Events,
) -> Grouping:
    audit = AnnotationAudit(classification, connection.name)
    try:
        annotator = None
        if annotate_from:  # First, so that the deadline is all for the backend.
            events.progress("Gathering the code to annotate")
            annotator = Annotator(classification, annotate_from, connection, cache)
        asker = Asker(connection, cache, events)
        grouping, first = _group(offered, classification, asker, strict, events)
        if annotator:
            grouping = replace(grouping, incomplete=_annotate(annotator, asker, strict, events))
            annotations, dropped = annotator.annotations, annotator.dropped
        else:
            placed = [audit.placed(each) for answer in first for each in answer.proposal.annotations]
            annotations = [each for each in placed if isinstance(each, Annotation)]
            dropped = len(placed) - len(annotations)
    finally:
        connection.close()
        cache.close()
    return audit.added_to(replace(grouping, cache=asker.cache_state, usage=asker.usage), annotations, dropped)


def _group(
    offered: Sequence[ShapeClass], classification: Classification, asker: Asker, strict: bool, events: Events
) -> tuple[Grouping, list[Answer]]:
    """With the first answers."""
    connection, name = asker.connection, asker.connection.name
    description = describe(offered, classification)
    first = asker.ask(pack(GROUP, description.context, description.entries, connection), "Grouping classes")
    answered = {entry.id for answer in first for entry in answer.question.entries}
    left = [shape for shape in offered if shape.id not in answered]
    failure, asker.failure = asker.failure, None
    if failure and strict:
        raise DifferentialError(f"The backend {name} {failure.message}.", failure.next_step(name))
    groups, unplaced = _repair(first, description, asker)
    summaries = list(dict.fromkeys(filter(None, (answer.proposal.summary for answer in first))))
    summary = None
    if len(first) > 1 and (len(groups) > 1 or len(summaries) > 1):
        groups, summary = _join_alike(groups, summaries, classification, description.secrets, asker)
    if len(summaries) > 1:  # In case the merge gave none: a sentence from each part.
        summaries = [summary_of(each, sentences=1) or "" for each in summaries]

    degraded = None
    if failure:
        taken = f"{len(left):,} of {count(len(offered), 'class', 'classes')}" if first else "every class"
        degraded = f"{name} {failure.message}; local grouped {taken}"
        events.warning(f"The backend {degraded}. {failure.next_step(name)}")
        groups += group_locally(left, classification)
    elif asker.failure:
        events.warning(
            f"The backend {name} {asker.failure.message} when asked to complete or merge its groups."
            " The plan still covers the whole change."
        )
    missing = _in_order(offered, (name for answer in first for name in answer.audited.missing))
    grouping = Grouping(
        tuple(groups + backfill(_in_order(offered, unplaced))),
        backend="local" if failure and not first else name,
        model=None if failure and not first else connection.model,
        degraded=degraded,
        coverage=coverage(offered, missing),
        missing=missing,
        duplicated=_in_order(offered, (name for answer in first for name in answer.audited.duplicated)),
        hallucinated=tuple(dict.fromkeys(name for answer in first for name in answer.audited.hallucinated)),
        summary=None if failure else summary or summary_of(" ".join(summaries)),  # That of a part would mislead.
    )
    return grouping, first


def _annotate(annotator: Annotator, asker: Asker, strict: bool, events: Events) -> str | None:
    """Says what got no answer, since a file without annotations could be taken for one that was looked at."""
    annotator.ask(asker)
    paths, name, failure = annotator.unanswered, asker.connection.name, asker.stopped_by or asker.failure
    if not (paths and failure):
        return None
    more = f" and {count(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
    message = f"The backend {name} {failure.message}, so code in {printable(paths[0])}{more} is not annotated."
    if strict:
        raise DifferentialError(message, failure.next_step(name))
    events.warning(f"{message} {failure.next_step(name)}")
    return message


def _repair(first: Sequence[Answer], description: Description, asker: Asker) -> tuple[list[Group], set[str]]:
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
        context = description.context._replace(so_far=tuple(labels[:MOST_LABELS]))
        questions = [
            replace(question, repair=repair, names=_names(question, first_names))
            for question in pack(GROUP, context, entries, asker.connection)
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


def join_equal(groups: Sequence[Group]) -> list[Group]:
    """Those with one label and one effort. A skim group never takes in a close one."""
    same = merge_equal(groups, lambda group: (group.effort, " ".join(group.label.casefold().rstrip(".").split())))
    return [_joined(members[0], members) for members in same]


def _join_alike(
    groups: Sequence[Group], summaries: Sequence[str], classification: Classification, secrets: Secrets, asker: Asker
) -> tuple[list[Group], str | None]:
    """Those that the backend, shown only their labels and folders, says have one purpose; and its one summary."""
    by_id = {str(number): group for number, group in enumerate(groups)}
    # Sorted, so that like labels share a request if there are too many for one.
    ordered = sorted(by_id, key=lambda name: (by_id[name].effort, by_id[name].label.casefold()))
    entries = secrets.masked([_entry(name, by_id[name], classification) for name in ordered])
    context = secrets.masked(Preamble(so_far=tuple(f"Summary of a part: {each}" for each in summaries)))
    answers = asker.ask(pack(MERGE, context, entries, asker.connection), "Merging groups")
    for answer in answers:
        for proposal in answer.audited.groups:
            for names in merge_equal(sorted(proposal.class_ids, key=int), lambda name: by_id[name].effort):
                if len(names) > 1:
                    members = [by_id[names[0]], *map(by_id.pop, names[1:])]
                    by_id[names[0]] = _joined(proposal, members)
    return join_equal(list(by_id.values())), next(filter(None, (each.proposal.summary for each in answers)), None)


def _joined(words: Group, members: Sequence[Group]) -> Group:
    class_ids = tuple(class_id for group in members for class_id in group.class_ids)
    return replace(words, effort=members[0].effort, class_ids=class_ids)


def _entry(name: str, group: Group, classification: Classification) -> PromptEntry:
    files = (classification.classes[class_id].hunks[0].path for class_id in group.class_ids)
    folder = Counter(posixpath.dirname(file) for file in files).most_common(1)[0][0]
    lines = (f"{group.label} (in {printable(folder)}/)", shorten(group.description, LONGEST_DESCRIPTION))
    return PromptEntry(name, f"Effort {group.effort}", lines)


def _in_order(offered: Sequence[ShapeClass], class_ids: Iterable[str]) -> tuple[str, ...]:
    wanted = set(class_ids)
    return tuple(shape.id for shape in offered if shape.id in wanted)
