"""Finding the groups in whatever a model wrote."""

import json
import re

from differential.credentials import quotable
from differential.grouping.backends.connection import LARGEST_REPLY
from differential.grouping.backends.protocol import TooLongError, UnusableReplyError
from differential.model.plan import Group
from differential.text import printable, shorten

DEEPEST = 32  # The answer itself nests three deep.
MOST_CANDIDATES = 100  # Lists that are tried and do not fit, before the reply is given up.
LONGEST_LABEL = 100
LONGEST_SENTENCE = 500

_LANDMARK = re.compile(r'(?P<named>"groups"\s*:\s*)(?=\[)|(?=\[\s*\{)|<(?P<end>/?)think(?:ing)?>')
# A string, which the end of the text may cut short; a bracket; a comment; a comma that closes nothing.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[\[\]{}]|(?P<stray>//[^\n]*|,(?=\s*+(?://[^\n]*+\s*+)*+[\]}]))', re.S)


def parse_reply(text: str) -> list[Group]:
    """The last list of groups that is whole and outside any `<think>` block. Its ids are not yet audited."""
    if len(text) > LARGEST_REPLY:
        raise UnusableReplyError(f"sent a reply of more than {LARGEST_REPLY:,} characters")
    found: list[Group] | None = None
    thinking = unfinished = False
    position = failures = 0
    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if landmark["end"] is not None:
            # Some chat templates open the block themselves, so only its end is in the reply.
            if landmark["end"] and not thinking:
                found, unfinished = None, False
            thinking = not landmark["end"]
            continue
        value, end = _list_at(text, position)
        groups = _groups(value) if value or landmark["named"] else None
        if groups is not None and end:
            position = end
            if not thinking:
                found, unfinished = groups or found or [], False
            continue
        unfinished |= end is None and not thinking and (bool(landmark["named"]) or found is None)
        position += 1
        failures += 1
        if failures > MOST_CANDIDATES:
            found, thinking = None, False
            break
    if unfinished or (thinking and found is None):
        raise TooLongError("sent an unfinished reply")
    if found is None:
        said = shorten(quotable(text), 80)
        raise UnusableReplyError(f"sent a reply with no groups in it: {said}" if said else "sent an empty reply")
    return found


def _list_at(text: str, start: int) -> tuple[object, int | None]:
    """The JSON that opens here, or None; and where it ends, which is None if the text ends first."""
    pieces = []
    depth, kept = 0, start
    for token in _TOKEN.finditer(text, start):
        if token["stray"]:
            pieces.append(text[kept : token.start()])
            kept = token.end()
        if token[0] in "[{":
            depth += 1
        elif token[0] in "]}":
            depth -= 1
        if depth > DEEPEST:
            return None, token.end()
        if depth == 0:
            try:
                return json.loads("".join(pieces) + text[kept : token.end()], strict=False), token.end()
            except ValueError:
                return None, token.end()
    return None, None


def _groups(value: object) -> list[Group] | None:
    if not isinstance(value, list):
        return None
    groups = [_group(item) for item in value if isinstance(item, dict) and isinstance(item.get("classes"), list | str)]
    return groups if groups or not value else None


def _group(item: dict[str, object]) -> Group:
    ids = item["classes"]
    description = _words(item.get("description"), LONGEST_SENTENCE)
    return Group(
        _words(item.get("label"), LONGEST_LABEL) or shorten(description, LONGEST_LABEL) or "Unlabelled",
        description,
        _words(item.get("reason"), LONGEST_SENTENCE),
        "skim" if _words(item.get("effort"), LONGEST_LABEL).lower() == "skim" else "close",
        tuple(_id(name) for name in (ids if isinstance(ids, list) else re.findall(r"[^\s,]+", str(ids)))),
    )


def _id(value: object) -> str:
    return _words(value if isinstance(value, str) else json.dumps(value), LONGEST_LABEL)


def _words(value: object, width: int) -> str:
    return printable(shorten(" ".join(value.split()), width)) if isinstance(value, str) else ""
