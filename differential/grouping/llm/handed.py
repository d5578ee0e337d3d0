"""An agent as the backend: one request that it reads, and the answer that it hands in. See spec/backends.md."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.grouping.audit import MOST_ANNOTATIONS, AnnotationAudit, audit, backfill, coverage
from differential.grouping.backends.protocol import BackendError
from differential.grouping.gate import offered_classes
from differential.grouping.kept import AGENT, state_of
from differential.grouping.llm.describe import describe
from differential.grouping.llm.grouper import join_equal
from differential.grouping.llm.passages import Material
from differential.grouping.llm.question import ANNOTATE, GROUP, Preamble, Question
from differential.grouping.llm.reply import Proposal, parse_reply
from differential.model.classification import Classification, Grouping
from differential.model.plan import Annotation, ShapeClass
from differential.text import count, decode_saved, shorten

NAMED = 10  # Ids or annotations, in a warning.
LONGEST_PATH = 200

_STATE = re.compile(r'"state"\s*:\s*"\s*(\w+)\s*"')
_FORM = 'Write {"state": "...", "groups": [...]}, with the "state" from `differential plan --dry-run --format json`.'


def agent_request(classification: Classification, material: Material | None) -> dict[str, Any]:
    """A model's requests in one, under the plan's own ids, so that the agent can ask `show` for more of a class."""
    offered = offered_classes(classification)
    state = state_of(offered)
    context, entries, _ = describe(offered, classification)
    request = Question(GROUP, context, tuple(entries), 0, names=tuple(entry.id for entry in entries)).request
    text, closing = request.text, f'Beside "groups", give "state": "{state}".\n'
    properties = {"state": {"type": "string", "enum": [state]}, **request.schema["properties"]}
    if material:
        context, passages = Preamble(explanation=tuple(chain(*material.explanations))), material.passages
        second = Question(ANNOTATE, context, tuple(passage.entry for passage in passages), 0).request
        text = f"There are two tasks, and one answer for both.\n\n# Task 1\n\n{text}\n# Task 2\n\n{second.text}"
        closing = f'\nAnswer with one JSON object that has "state": "{state}", "groups", "summary" and "annotations".\n'
        properties |= second.schema["properties"]
    schema = request.schema | {"properties": properties, "required": ["state", "groups"]}
    return {"state": state, "request": text + closing, "schema": schema}


def read_groups(data: bytes, name: str) -> tuple[str, Proposal]:
    """The state and the rest, from anything that would pass as a model's reply."""
    text = decode_saved(data)
    try:
        proposal = parse_reply(text)
    except BackendError as error:
        raise UsageError(f"Cannot read the groups in {name}: {_fault(text)}.", _FORM) from error
    if not (states := _STATE.findall(text)):
        raise UsageError(f'There is no "state" in {name}, so its groups could be for a different change.', _FORM)
    return states[-1].lower(), proposal


def _fault(text: str) -> str:
    if not text.strip():
        return "it is empty"
    try:
        json.loads(text[max(text.find("{"), 0) :], strict=False)
    except json.JSONDecodeError as error:
        line = error.lineno + text.count("\n", 0, max(text.find("{"), 0))
        return f"it is not JSON at line {line}, near `{shorten(error.doc[error.pos :].strip() or 'its end', 20)}`"
    except (ValueError, RecursionError):
        pass
    return 'it has no list of "groups" that each have "classes"'


def group_as_handed(
    offered: Sequence[ShapeClass],
    classification: Classification,
    *,
    state: str,
    proposal: Proposal,
    name: str,
    strict: bool,
    events: Events,
) -> Grouping:
    if state != state_of(offered):
        raise DifferentialError(
            f"The groups in {name} were written for a different change, or the code has been edited since.",
            "Plan the same range with --dry-run --format json, and write the groups again. Save both files outside the"
            " repository, or they become part of the change.",
        )
    kept, missing, duplicated, invented = audit(proposal.groups, {shape.id: shape.id for shape in offered})
    faults = [
        f"{words} {count(len(ids), noun)} ({_some(ids, ', ')})"
        for words, noun, ids in (
            ("leave out", "id", missing),
            ("repeat", "id", duplicated),
            ("use", "unknown id", invented),
        )
        if ids
    ]
    if faults:
        message = f"The groups in {name} {' and '.join(faults)}."
        if strict:
            raise DifferentialError(message, "Put each class id from the request in exactly one group.")
        events.warning(f"{message} The classes that were left out are read closely." if missing else message)
    grouping = Grouping(
        tuple(join_equal(kept) + backfill(missing)),
        backend=AGENT,
        coverage=coverage(offered, missing),
        missing=tuple(missing),
        duplicated=tuple(dict.fromkeys(duplicated)),
        hallucinated=tuple(dict.fromkeys(invented)),
        summary=proposal.summary,
    )

    annotation_audit, annotations, dropped = AnnotationAudit(classification, AGENT), [], []
    for proposed in proposal.annotations:
        if isinstance(placed := annotation_audit.placed(proposed), Annotation):
            annotations.append(placed)
        else:
            dropped.append(f"{shorten(proposed.path, LONGEST_PATH) or 'no path'}:{proposed.line}, as {placed}")
    grouping = annotation_audit.added_to(grouping, annotations, len(dropped))
    for each in dict.fromkeys(annotations):
        if each not in grouping.annotations:
            place = f"{shorten(each.path, LONGEST_PATH)}:{each.old_line or each.line}"
            dropped.append(f"{place}, as its group has {MOST_ANNOTATIONS} before it")
    if dropped:
        number = count(grouping.dropped_annotations, "annotation")
        message = f"The audit drops {number} in {name}: {_some(dropped, '; ')}."
        if strict:
            raise DifferentialError(message, "Give each the path, the number and the code of a line in the request.")
        events.warning(message)
    return grouping


def _some(items: Sequence[str], separator: str) -> str:
    return separator.join([*items[:NAMED], "…"] if len(items) > NAMED else items)
