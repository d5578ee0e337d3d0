"""How many tokens a text takes, without any model's tokenizer."""

import re

# Each digit, mark and non-ASCII byte counts as one, so that the estimate is seldom low. See docs/figures.md.
_PIECE = re.compile(rb" ?[A-Z]?[a-z]{1,6}| ?[A-Z]{1,2}| ?[!-/:-@\[-`{-~]|.", re.DOTALL)


def estimate_tokens(text: str) -> int:
    return len(_PIECE.findall(text.encode("utf-8", "replace")))
