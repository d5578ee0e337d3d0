"""Tokens are bytes. A leading control byte tells those that are not plain names, numbers or punctuation."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from differential.text import decode, shorten

Token = bytes
Tokens = Sequence[Token]

STRING = b"\x01"
COMMENT = b"\x02"
KEYWORD = b"\x03"
MARK = b"\x04"  # Followed by a level: a statement starts here, this deep or this far indented.
END = b"\x05"  # A statement ends here, in a language where a line break can end one.
HOLE = b"\x06"  # Followed by a number: an expression that a template carries over.
SEPARATOR = b"\x1f"

# Unlike any piece of a string, so a quote inside one is never taken for its end.
OPEN_QUOTE = STRING + b'("'
CLOSE_QUOTE = STRING + b'")'
QUOTES = frozenset((OPEN_QUOTE, CLOSE_QUOTE, STRING + b'"', STRING + b"'", STRING + b"`"))

_WORD = rb"[\w\x80-\xff]"
_NUMBER = rb"\d" + _WORD + rb"*(?:\.\d" + _WORD + rb"*)*"
# For strings, comments and unknown languages: nothing is dropped.
PIECE = re.compile(_NUMBER + rb"|" + _WORD + rb"+|[ \t]+|\\[^\n]|.", re.DOTALL)

_IS_NAME = re.compile(rb"[\x01\x02]?[$@]*[A-Za-z_\x80-\xff]")
_CODE_NAMES = re.compile(rb"(?<![^\x1f\n])[A-Za-z_$][\w$]*")
_HAS_WORDS = re.compile(rb"[A-Za-z\x80-\xff]|(?<![\x04\d-])\d")
_CODE_AFTER_COMMENT = re.compile(rb"\x1f[^\x02]")
_LEVELS = re.compile(rb"\x04(\d+)")
_MARKS = re.compile(rb"\x04-?\d+")
_IS_VALUE = re.compile(rb"(?i)[\x01-\x03]?(?:[-.]?\d|(?:true|false|null|nil|none|nullptr|undefined|yes|no|on|off)$)")

ACCESS = (b".", b"->", b"::", b"?.")
OPENERS = frozenset((b"(", b"[", b"{"))
CLOSERS = frozenset((b")", b"]", b"}"))
JUMPS = frozenset(KEYWORD + word for word in b"return goto break continue throw raise yield".split())
OPERATORS = frozenset(b"! == != === !== <= >= && || + - / % ^ | ~ << ++ -- ?? ?. ** .. ..=".split())
OPERATORS |= {sign + b"=" for sign in b"+ - * / % | & ^ << >> ?? || &&".split()}
OPERATORS |= {KEYWORD + word for word in b"not and or is in".split()}


@lru_cache(maxsize=1 << 16)
def is_name(token: Token) -> bool:
    """An identifier in code, or a word in a string, a comment or plain text."""
    return bool(_IS_NAME.match(token)) and not _IS_VALUE.match(token)


@lru_cache(maxsize=1 << 16)
def is_value(token: Token) -> bool:
    return bool(_IS_VALUE.match(token))


def is_mark(token: Token) -> bool:
    return token[:1] == MARK and len(token) > 1


def is_comment(token: Token) -> bool:
    return token[:1] == COMMENT


def is_all_comment(joined: bytes) -> bool:
    return not joined or (joined[:1] == COMMENT and not _CODE_AFTER_COMMENT.search(joined))


def has_words(joined: bytes) -> bool:
    """It is more than brackets and punctuation."""
    return bool(_HAS_WORDS.search(joined))


def is_balanced(tokens: Tokens) -> bool:
    depth = 0
    for token in tokens:
        depth += (token in OPENERS) - (token in CLOSERS)
        if depth < 0:
            return False
    return depth == 0


def depth_of(tokens: Tokens) -> int:
    """How many more brackets open than close."""
    return sum(map(OPENERS.__contains__, tokens)) - sum(map(CLOSERS.__contains__, tokens))


def bare(token: Token) -> bytes:
    """As it is written."""
    return token[1:] if token[:1] in (STRING, COMMENT, KEYWORD) and len(token) > 1 else token


def join(tokens: Iterable[Token]) -> bytes:
    return SEPARATOR.join(tokens)


def split(joined: bytes) -> list[Token]:
    return joined.split(SEPARATOR) if joined else []


def code_names(rows: Iterable[bytes]) -> frozenset[str]:
    """The identifiers in joined rows, without strings, comments and keywords."""
    return frozenset(map(bytes.decode, set(_CODE_NAMES.findall(b"\n".join(rows)))))


def levelled(joined: bytes) -> bytes:
    """With levels counted from the first, so the same code matches at any depth."""
    return levelled_together(joined)[0] if MARK in joined else joined


def levelled_together(*parts: bytes) -> list[bytes]:
    first = next(filter(None, map(_LEVELS.search, parts)), None)
    if not first:
        return list(parts)
    base = int(first[1])
    return [_LEVELS.sub(lambda mark: MARK + b"%+d" % (int(mark[1]) - base), part) for part in parts]


def unlevelled(joined: bytes) -> tuple[bytes, int | None]:
    """A joined row without its levels, and the level at which it starts."""
    if MARK not in joined:
        return joined, None
    first = _MARKS.match(joined)
    return _MARKS.sub(MARK, joined), int(first[0][1:]) if first else None


def spell(tokens: Tokens, width: int = 48) -> str:
    """Tokens as a person would write them, on one line."""
    text = b""
    for token in tokens:
        if token in (OPEN_QUOTE, CLOSE_QUOTE):
            piece = b'"'
        elif token[:1] in (MARK, END):
            piece = b" "
        elif token[:1] == HOLE:
            piece = b"$" + token[1:]
        elif token in (b"=", b"=>", b":=") or (token in OPERATORS and token not in (b"!", b"~", b"?.", b"++", b"--")):
            piece = b" " + bare(token) + b" "
        else:
            piece = bare(token) + b" " * (token in (b",", b":"))
        apart = token[:1] not in (STRING, COMMENT) and re.match(rb"[\w$][\w$\"]", text[-1:] + piece[:1])
        text += b" " + piece if apart else piece
        if len(text) > 8 * width:
            break
    return shorten(" ".join(decode(text).split()), width)
