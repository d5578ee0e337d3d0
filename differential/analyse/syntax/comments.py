"""Which comments are prose. Any other may be a directive: a shebang, pragma, suppression, build tag or annotation."""

import re

from differential.languages import pattern_of

_OPENER = re.compile(rb"\s*(?:/\*+|//+|#+|--+|\*+(?!/))?")
_CLOSER = re.compile(rb"\s*\*+/\s*\Z")
# Tags that only document.
_DOC_TAG = (
    rb"@(?:param(?!\s*\{)|returns?(?!\s*\{)|throws|exception|see|since|author|link|code|example|brief|note|remarks"
    rb"|copyright|license|file|version|todo|apiNote|implNote)\b"
)
# Words that label prose. Before a colon, any other may be a tool's name or key.
_LABEL = rb"(?i:notes?|todo|fixme|xxx|hack|bug|warning|examples?|safety|see|usage|copyright|authors?|licen[cs]e|spdx)"
_PROSE_LINE = re.compile(
    rb"\W*\Z"  # A rule, or nothing.
    rb"|[ \t]+(?:" + _DOC_TAG + rb"|" + _LABEL + rb"\b|\w+://"
    rb"|(?:[-*+>] +|[(\"'`*\[])+[\w`\"'(\[]"  # A bullet, a quotation or an aside.
    rb"|[A-Z][a-z]+\Z|[\w\x80-\xff'()]+[.,!?)]+\Z|[\x80-\xff]"  # One word, written as a word.
    # Two words or more, of which the first is no key or compound, and the second no order.
    rb"|(?!no(?:qa|sec|lint|semgrep|inspection)|NO[A-Z])[\w\x80-\xff][\w\x80-\xff'.,/()`]*[ \t]+"
    rb"(?![:=%]|(?:ignore|disable|enable|suppress)\b|(?:skip|off|on|next)(?:\Z|[-=:])))"
)
_ENDS_AS_CODE = (b";", b"{", b"}")
_SETTING = re.compile(rb"""[ \t]+[a-z][\w-]* [\w-]+(?:=|: ?["\d\[]|:\w)""")  # A tool's name, then a key.
_FURTHER = re.compile(rb"\s(?=(?:#|//) ?[A-Za-z@])")  # One comment may follow another on its line.
_ANNOTATION = re.compile(rb"\s*(?!" + _DOC_TAG + rb")[@#]\w")


def may_be_directive(line: bytes, *, is_opening: bool) -> bool:
    """Of one line of a comment. Further down in a block, a tool looks only for annotations."""
    opener = _OPENER.match(line)
    assert opener
    text = _CLOSER.sub(b"", line[opener.end() :]).rstrip()
    if pattern_of("suppression").search(line):
        return True
    if not is_opening:
        return bool(_ANNOTATION.match(text))
    own, *further = _FURTHER.split(text, 1)
    if not _PROSE_LINE.match(own) or _SETTING.match(own) or own.endswith(_ENDS_AS_CODE):
        return True
    return any(may_be_directive(each, is_opening=True) for each in further)
