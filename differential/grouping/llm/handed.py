"""An agent as the backend: one request that it reads, and the groups that it hands in. See spec/backends.md."""

import json
import re
from collections.abc import Sequence

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.grouping.audit import audit, backfill
from differential.grouping.backends.protocol import BackendError
from differential.grouping.llm.describe import describe
from differential.grouping.llm.grouper import coverage, join_equal
from differential.grouping.llm.question import GROUP, Question
from differential.grouping.llm.reply import parse_reply
from differential.model.classification import Classification, Grouping
from differential.model.plan import Group, ShapeClass
from differential.similarity.hashing import canonical_hash
from differential.text import count, decode_saved, shorten

BACKEND = "agent"
STATE_DIGITS = 16  # Few enough to copy without a slip. It guards against mistakes, and the audit against the rest.
NAMED_IDS = 10

_STATE = re.compile(r'"state"\s*:\s*"\s*(\w+)\s*"')
_FORM = 'Write {"state": "...", "groups": [...]}, with the "state" from `differential plan --dry-run --format json`.'


def state_of(offered: Sequence[ShapeClass]) -> str:
    """Equal while each id stands for the same hunks, so that a rebase, a commit or a mark leaves it as it is."""
    return canonical_hash([(shape.id, [hunk.digest for hunk in shape.hunks]) for shape in offered])[:STATE_DIGITS]


def agent_request(offered: Sequence[ShapeClass], classification: Classification) -> dict[str, object]:
    """Under the plan's own ids, so that the agent can ask `show` for more of a class."""
    state = state_of(offered)
    context, entries, _ = describe(offered, classification)
    task = GROUP._replace(closing=f'{GROUP.closing} Beside "groups", give "state": "{state}".')
    request = Question(task, context, tuple(entries), 0, names=tuple(entry.id for entry in entries)).request
    properties = {"state": {"type": "string", "enum": [state]}, **request.schema["properties"]}
    schema = request.schema | {"properties": properties, "required": list(properties)}
    return {"state": state, "request": request.text, "schema": schema}


def read_groups(data: bytes, name: str) -> tuple[str, list[Group]]:
    """The state and the groups, from anything that would pass as a model's reply."""
    text = decode_saved(data)
    try:
        groups = parse_reply(text)
    except BackendError as error:
        raise UsageError(f"Cannot read the groups in {name}: {_fault(text)}.", _FORM) from error
    if not (states := _STATE.findall(text)):
        raise UsageError(f'There is no "state" in {name}, so its groups could be for a different change.', _FORM)
    return states[-1].lower(), groups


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
    groups: Sequence[Group],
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
    kept, missing, duplicated, invented = audit(groups, {shape.id: shape.id for shape in offered})
    faults = [
        f"{words} {count(len(ids), noun)} ({', '.join(ids[:NAMED_IDS])}{', …' if len(ids) > NAMED_IDS else ''})"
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
    return Grouping(
        tuple(join_equal(kept) + backfill(missing)),
        backend=BACKEND,
        coverage=coverage(offered, missing),
        missing=tuple(missing),
        duplicated=tuple(dict.fromkeys(duplicated)),
        hallucinated=tuple(dict.fromkeys(invented)),
    )
