"""Tokens and edits, as a person would write them."""

import re
from collections.abc import Iterable

from differential.model.edit import Rewrite
from differential.model.tokens import (
    CLOSE_QUOTE,
    END,
    HOLE,
    OPEN_QUOTE,
    OPERATORS,
    START,
    Tokens,
    bare,
    depth_of,
    is_text,
)
from differential.text import decode, shorten

LONGEST_SUMMARY = 90
LEAD = 4  # Tokens that are kept before the first difference.

_TIGHT = (b"!", b"~", b"?.", b"++", b"--")  # Operators that are written without spaces.
_WORD_PAIR = re.compile(rb"[\w$][\w$\"]")


def spell(tokens: Tokens, width: int = 48, *, letters: bool = False) -> str:
    """On one line. A template's holes are $1 and $2, or with `letters` x and y."""
    text = b""
    for token in tokens:
        if token in (OPEN_QUOTE, CLOSE_QUOTE):
            written = b'"'
        elif token[:1] in (START, END):
            written = b" "
        elif token[:1] == HOLE and token[1:].isdigit():
            written = (letters and b"xyz"[int(token[1:]) - 1 :][:1]) or b"$" + token[1:]
        elif token in (b"=", b"=>", b":=") or (token in OPERATORS and token not in _TIGHT):
            written = b" " + bare(token) + b" "
        else:
            written = bare(token) + b" " * (token in (b",", b":"))
        apart = not is_text(token) and _WORD_PAIR.match(text[-1:] + written[:1])
        text += b" " + written if apart else written
        if len(text) > 8 * width:
            break
    return shorten(" ".join(decode(text).split()), width)


def describe(rewrite: Rewrite, *, letters: bool = False) -> str:
    """Empty for a change of nothing but space."""
    gone, come = rewrite
    closing = (b")",) * min(depth_of(gone), depth_of(come))  # A template stops short of the bracket that both share.
    before, after = spell(gone + closing, letters=letters), spell(come + closing, letters=letters)
    shared = next((at for at, pair in enumerate(zip(gone, come, strict=False)) if pair[0] != pair[1]), 0)
    if before == after and before.endswith("…") and shared > LEAD:  # They differ beyond what a summary has room for.
        return "…" + describe((gone[shared - LEAD :], come[shared - LEAD :]), letters=letters)
    if before and after:
        return f"{before} → {after}" if before != after else f"the layout of {before}"
    return f"Add {after.strip(' ,')}" if after else f"Remove {before.strip(' ,')}" if before else ""


def summary_of(rewrites: Iterable[Rewrite], *, letters: bool = False) -> str:
    described = filter(None, dict.fromkeys(describe(rewrite, letters=letters) for rewrite in rewrites))
    return shorten(", ".join(described) or "White space", LONGEST_SUMMARY)
