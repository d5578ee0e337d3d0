"""The plan as JSON that is also safe to print in a terminal or a CI log."""

import json

from pydantic_core import PydanticSerializationError, to_json

from differential.model.plan import Plan
from differential.model.review import NOT_STARTED, ReviewState, with_state
from differential.text import printable

MOST_INDENTED_HUNKS = 10_000  # Nobody reads more by eye, and indenting adds half to the size and the time.

_PLAIN_ASCII = bytes(range(0x7F))


def render_json(plan: Plan, state: ReviewState = NOT_STARTED) -> bytes:
    plan = with_state(plan, state)
    indent = 2 if len(plan.hunks) <= MOST_INDENTED_HUNKS else None
    try:
        document = to_json(plan, indent=indent)
    except PydanticSerializationError:  # A lone surrogate, from a model or an argument, has no UTF-8 form.
        document = json.dumps(plan.model_dump(), indent=indent).encode()
    return escape_for_logs(document) + b"\n"


def escape_for_logs(document: bytes) -> bytes:
    """The same JSON values, with an escape for all that is invisible or could start a CI command."""
    # Finding the few distinct characters first is ten times quicker than a pattern run over the whole document.
    for character in set(document.translate(None, _PLAIN_ASCII).decode()):
        if printable(character) != character:
            units = character.encode("utf-16-be").hex(" ", 2).split()
            document = document.replace(character.encode(), "".join(f"\\u{unit}" for unit in units).encode())
    return document.replace(b"##[", b"##\\u005b")
