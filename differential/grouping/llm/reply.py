"""Finding the groups, the annotations and the summary in whatever a model wrote."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from differential.credentials import quotable
from differential.grouping.audit import ProposedAnnotation
from differential.grouping.backends.connection import LARGEST_REPLY
from differential.grouping.backends.protocol import TooLongError, UnusableReplyError
from differential.model.plan import Group
from differential.text import printable, shorten

DEEPEST = 32  # The answer itself nests three deep.
MOST_CANDIDATES = 100  # Lists that are tried and do not fit, before the reply is given up.
LONGEST_LABEL = 100
LONGEST_SENTENCE = 500
SUMMARY_SENTENCES = 3
LONGEST_SUMMARY = 600
MOST_BESIDE_APPROVAL = 5  # Words. A sentence with more says something else too.

_LANDMARK = re.compile(
    r'"(?P<named>groups|annotations)"\s*:\s*(?=\[)|"summary"\s*:\s*(?P<summary>"(?:[^"\\]++|\\.)*+")'
    r"|(?=\[\s*\{)|<(?P<end>/?)think(?:ing)?>"
)
# A string, which the end of the text may cut short; a bracket; a comment; a comma that closes nothing.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[\[\]{}]|(?P<stray>//[^\n]*|,(?=\s*+(?://[^\n]*+\s*+)*+[\]}]))', re.S)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!\.\.)\s+|(?<=[。！？])")
_CODE = re.compile(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'""")
_APPROVAL = re.compile(
    r"(?i)\b(lgtm|(looks?|seems?|appears?) (good|fine|correct|safe|ok(ay)?)|(is|are) (fine|correct|safe|harmless)"
    r"|(?<!with )no (\w+ )?(issues|problems|bugs|concerns|risks?)|nothing to (check|review|see|worry about)"
    r"|(safe|ready|fine|ok(ay)?) to (merge|skip|approve|ship)|no need to (read|review|check)|no review (is )?needed)"
    r"( (to me|here|overall|this|it|found|were found))*(?=\s*([^\w\s]|and |$))"
)
# To drop a finding would be worse than to keep an approval, so any of these saves a sentence.
_DOUBT = re.compile(r"(?i)\b(but|yet|if|unless|only|when|whether|except|not|that|though|check|verify|sure|says)\b")


class Proposal(NamedTuple):
    """What a reply says, not yet audited."""

    groups: Sequence[Group] = ()
    annotations: Sequence[ProposedAnnotation] = ()
    summary: str | None = None


def parse_reply(text: str, asked_for: str = "groups") -> Proposal:
    """Of each part, the last that is whole and outside any `<think>` block."""
    if len(text) > LARGEST_REPLY:
        raise UnusableReplyError(f"sent a reply of more than {LARGEST_REPLY:,} characters")
    found: dict[str, Any] = {}
    thinking = unfinished = has_broken_annotations = False
    position = failures = 0
    while landmark := _LANDMARK.search(text, position):
        position, named = landmark.end(), landmark["named"]
        if landmark["end"] is not None:
            # Some chat templates open the block themselves, so only its end is in the reply.
            if landmark["end"] and not thinking:
                found, unfinished, has_broken_annotations = {}, False, False
            thinking = not landmark["end"]
            continue
        if landmark["summary"]:
            if not thinking:
                with suppress(ValueError):
                    found["summary"] = summary_of(json.loads(landmark["summary"], strict=False))
            continue
        value, end = _list_at(text, position)
        part = named or asked_for
        items = _items(value, part, is_named=bool(named)) if value or named else None
        if items is not None and end:
            position = end
            if not thinking:
                found[part], unfinished = items or found.get(part, []), False
            continue
        unfinished |= end is None and not thinking and (bool(named) or asked_for not in found)
        has_broken_annotations |= named == "annotations" and not thinking
        position += 1
        failures += 1
        if failures > MOST_CANDIDATES:
            found, thinking = {}, False
            break
    # A program that only knows how to group has no annotations.
    is_answered = asked_for in found or "groups" in found
    if unfinished or (thinking and not is_answered):
        raise TooLongError("sent an unfinished reply")
    if not is_answered:
        said = shorten(quotable(text), 80)
        raise UnusableReplyError(f"sent a reply with no {asked_for} in it: {said}" if said else "sent an empty reply")
    if has_broken_annotations and "annotations" not in found:
        raise UnusableReplyError("sent annotations that are not JSON")
    return Proposal(**found)


def summary_of(text: str, sentences: int = SUMMARY_SENTENCES) -> str | None:
    return _words(" ".join(_sentences(text)[:sentences]), LONGEST_SUMMARY) or None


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


def _items(value: object, part: str, *, is_named: bool) -> list[Group] | list[ProposedAnnotation] | None:
    """None if it is not a list of that part. A malformed annotation is left for the audit to count."""
    if not isinstance(value, list):
        return None
    objects = [item if isinstance(item, dict) else {} for item in value]
    if part == "annotations":
        return list(map(_annotation, objects)) if is_named or "quote" in objects[0] else None
    groups = [_group(item) for item in objects if isinstance(item.get("classes"), list | str)]
    return groups if groups or not value else None


def _group(item: dict[str, object]) -> Group:
    ids = item["classes"]
    description, reason = _prose(item.get("description")), _prose(item.get("reason"))
    return Group(
        shorten(_prose(item.get("label")) or description, LONGEST_LABEL) or "Unlabelled",
        description,
        reason,
        "skim" if _words(item.get("effort"), LONGEST_LABEL).lower() == "skim" else "close",
        tuple(_id(name) for name in (ids if isinstance(ids, list) else re.findall(r"[^\s,]+", str(ids)))),
        check=reason or None,
    )


def _annotation(item: dict[str, object]) -> ProposedAnnotation:
    path, quote = item.get("path"), item.get("quote")
    line = re.fullmatch(r"(\d{1,9})(\.0)?", str(item.get("line")).strip())
    return ProposedAnnotation(
        printable(path.strip()) if isinstance(path, str) else "",
        int(line[1]) if line else 0,
        quote if isinstance(quote, str) else "",
        _prose(item.get("text")),
    )


def _prose(value: object) -> str:
    return _words(" ".join(_sentences(value)), LONGEST_SENTENCE) if isinstance(value, str) else ""


def _sentences(text: str) -> list[str]:
    """Without those that only approve. The instructions forbid them, since a reviewer who is reassured looks less."""

    def approves(sentence: str) -> bool:
        rest, approvals = _APPROVAL.subn("", _CODE.sub("code", sentence))
        return approvals > 0 and len(re.findall(r"\w+", rest)) <= MOST_BESIDE_APPROVAL and not _DOUBT.search(rest)

    sentences = _SENTENCE_END.split(" ".join(text.split())[: 2 * LONGEST_SUMMARY])
    return [sentence for sentence in sentences if sentence and not approves(sentence)]


def _id(value: object) -> str:
    return _words(value if isinstance(value, str) else json.dumps(value), LONGEST_LABEL)


def _words(value: object, width: int) -> str:
    return printable(shorten(" ".join(value.split()), width)) if isinstance(value, str) else ""
