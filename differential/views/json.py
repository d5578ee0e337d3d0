"""The plan and other values as JSON that is also safe to print in a terminal or a CI log."""

import json

from differential.model.plan import Plan
from differential.model.published import published_fields
from differential.model.review import NOT_STARTED, ReviewState, with_state
from differential.text import printable

MOST_INDENTED_HUNKS = 2_000  # Nobody reads more by eye, and the encoder that indents is five times slower.

_PLAIN_ASCII = bytes(range(0x7F))


def render_json(plan: Plan, state: ReviewState = NOT_STARTED) -> bytes:
    return to_json(with_state(plan, state), indented=len(plan.hunks) <= MOST_INDENTED_HUNKS)


def to_json(value: object, *, indented: bool = True) -> bytes:
    """Of each record in it, the published fields."""
    document = json.dumps(
        value,
        default=published_fields,
        ensure_ascii=False,
        check_circular=False,
        indent=2 if indented else None,
        separators=None if indented else (",", ":"),
    )
    # A lone surrogate, from a model or an argument, has no UTF-8 form. Python escapes it as JSON does.
    return escape_for_logs(document.encode(errors="backslashreplace")) + b"\n"


def escape_for_logs(document: bytes) -> bytes:
    """The same JSON values, with an escape for all that is invisible or could start a CI command."""
    # Finding the few distinct characters first is ten times quicker than a pattern run over the whole document.
    for character in set(document.translate(None, _PLAIN_ASCII).decode()):
        if printable(character) != character:
            units = character.encode("utf-16-be").hex(" ", 2).split()
            document = document.replace(character.encode(), "".join(f"\\u{unit}" for unit in units).encode())
    return document.replace(b"##[", b"##\\u005b").replace(b"##vso[", b"##vso\\u005b")
