"""What the end of a line means, where a grammar is more forgiving than its language."""

import re
from typing import TYPE_CHECKING

from differential.model.tokens import END, KEYWORD, STRING, Token, is_mark
from differential.syntax.languages import Language

if TYPE_CHECKING:
    from tree_sitter import Node

# A blank line after the first kind of line, or before the second, changes what that line does.
_BINDS_BELOW = re.compile(rb"(?:\\|\?>)\r?\n\Z|^//\s?(?:go:|\+build)")
_BINDS_ABOVE = re.compile(rb'import "C"')
_FIRST_BYTES = re.compile(rb"\s+(?:#|<\?)")  # A shebang, a coding line or a PHP tag works only at the very start.
_GO_SEMICOLON = re.compile(rb"""(?:[\w\x80-\xff)\]}"'`]|\+\+|--)\Z""")
_JS_RESTRICTED = re.compile(rb"(?<![\w.$])(?:throw|get|set|static|async)\Z")
_STARTS_ANEW = {"kotlin": re.compile(rb"\s*[-+\[(]"), "ruby": re.compile(rb"\s*(?:&&|\|\|)")}
_FUNCTION_MACRO = re.compile(rb"#\s*define\s+\w+\(")


def blank_line_counts(data: bytes, starts: list[int], line: int) -> bool:
    if line == 0:
        return bool(_FIRST_BYTES.match(data))
    return bool(
        _BINDS_BELOW.search(data[starts[line - 1] : starts[line]]) or _BINDS_ABOVE.match(data, starts[line + 1])
    )


def ending(language: Language, root: "Node", data: bytes, code: bytes, stop: int, tokens: list[Token]) -> Token | None:
    """The token that a line's end adds. `code` is the line without its comment, `tokens` are those of `code`."""
    last, text = tokens[-1], code.strip()
    if last == STRING + b"\n":
        return None
    if data.endswith((b"\\\n", b"\\\r\n"), 0, stop) and language.name != "yaml":
        # It may carry a macro on, or a command that the grammar took as ended, or join two words.
        counts = language.directives or last == END or (language.spaced and not text[-2:-1].isspace())
        return b"\\" if counts else None
    if language.directives and text.startswith(b"#"):  # `#define F (x)` is not `#define F(x)`.
        return END + b"(" if _FUNCTION_MACRO.match(text) else END
    if language.name == "javascript" and _JS_RESTRICTED.search(text[-8:]):
        return END + b"?"
    if last == END:
        return None
    match language.name:
        case "python":
            ends = text[-1:] not in b":([{" and not _is_in_brackets(root, stop - 1)
        case "go":
            ends = bool(_GO_SEMICOLON.search(text[-2:])) and (last not in (KEYWORD + b"else", KEYWORD + b"func"))
        case "shell":
            ends = not text.endswith((b"&&", b"|"))
        case "kotlin" | "ruby":
            ends = text[-1:] not in b",([{=" and bool(_STARTS_ANEW[language.name].match(data, stop))
        case "yaml":  # The grammar leaves the last spaces of a block of text out of it.
            ends = not any(map(is_mark, tokens)) and code.rstrip(b"\r\n")[-1:].isspace()
        case _:
            ends = False
    return END if ends else None


def _is_in_brackets(root: "Node", offset: int) -> bool:
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node and node.type != "block":
        if node.child_count and (closer := node.child(node.child_count - 1)) and closer.type in (")", "]", "}"):
            return True
        node = node.parent
    return False
