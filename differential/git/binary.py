"""Text or binary, by content and name alone: attributes come from the author, and could hide a file."""

import re

from differential.text import is_utf16

SNIFFED_BYTES = 8000  # As in git.
# Compiled and compressed data is full of these; a text file with a stray NUL is not.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1b"))
MOST_CONTROLS = 0.1

_SOURCE = re.compile(
    rb"(?i)(\.(py[iwx]?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|gradle|[ch](c|h|pp|xx)?|mm?|cs|swift|dart"
    rb"|rb|php|p[lm]|lua|r|exs?|erl|hs|zig|(ba|z)?sh|psm?1|bat|cmd|sql|tf|nix|mk|cmake|proto|html?|s?css"
    rb"|ya?ml|json|toml|ini|cfg)|(^|/)(makefile|dockerfile|gemfile|rakefile|\.gitattributes|\.gitmodules))\Z"
)


def is_binary(path: bytes, data: bytes, other_side: bytes = b"") -> bool:
    """Git's test is a NUL near the start. One NUL in a comment must not hide a program, so more is asked."""
    if not _has_nul(data) or _SOURCE.search(path) or data.startswith(b"#!") or is_utf16(data):
        return False
    try:
        data.decode()
    except UnicodeDecodeError:
        return not (_is_plain(other_side) and _has_few_controls(data))
    has_header = data.startswith(b"\0")  # As packed tables of strings have, and no program.
    return not (_is_plain(other_side) or (b"\n" in data and _has_few_controls(data) and not has_header))


def _has_nul(data: bytes) -> bool:
    return data.find(b"\0", 0, SNIFFED_BYTES) >= 0


def _is_plain(data: bytes) -> bool:
    return bool(data) and not _has_nul(data)


def _has_few_controls(data: bytes) -> bool:
    return len(data) - len(data.translate(None, _CONTROLS)) < MOST_CONTROLS * len(data)
