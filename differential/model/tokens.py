"""Tokens are bytes. A leading control byte tells those that are not plain names, numbers or punctuation."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

Token = bytes
Tokens = Sequence[Token]

STRING = b"\x01"
COMMENT = b"\x02"
KEYWORD = b"\x03"
START = b"\x04"  # Followed by a level: a statement starts here, this deep or this far indented.
END = b"\x05"  # A statement ends here, in a language where a line break can end one.
HOLE = b"\x06"  # Followed by a number: an expression that a template carries over.
DIRECTIVE = b"\x07"  # A comment that may speak to a tool.
SEPARATOR = b"\x1f"

BREAK = END + b"|"  # The edge of a line that a directive covers.
HERE = HOLE + b"?"  # Stands for an edit among the tokens round it.
SPACE = b" "
# Unlike any piece of a string, so a quote inside one is never taken for its end.
OPEN_QUOTE = STRING + b'("'
CLOSE_QUOTE = STRING + b'")'
QUOTES = frozenset((OPEN_QUOTE, CLOSE_QUOTE, STRING + b'"', STRING + b"'", STRING + b"`"))

_WORD = rb"[\w\x80-\xff]"
_NUMBER = rb"\d" + _WORD + rb"*(?:\.\d" + _WORD + rb"*)*"
# Cuts strings, comments and plain text into tokens. Nothing is dropped.
TEXT_TOKEN = re.compile(_NUMBER + rb"|" + _WORD + rb"+|[ \t]+|\\[^\n]|.", re.DOTALL)

_IS_NAME = re.compile(rb"[\x01\x02\x07]?[$@]*[A-Za-z_\x80-\xff]")
_IS_VALUE = re.compile(
    rb"(?i)[\x01-\x03\x07]?(?:[-.]?\d|(?:true|false|null|nil|none|nullptr|undefined|yes|no|on|off)$)"
)
_VERSION = re.compile(rb"(?<![\w.])(?:v\d|\d+\.\d+\.\d)")
_CODE_NAMES = re.compile(rb"(?<![^\x1f\n])[A-Za-z_$][\w$]*")
_HAS_WORDS = re.compile(rb"[A-Za-z\x80-\xff]|(?<![\x04\d-])\d")
_NOT_A_COMMENT = re.compile(rb"\x1f[^\x02]")
_LEVEL = re.compile(rb"\x04(\d+)")

SHORTEST_DISTINCTIVE = 3  # `i`, `r` and `ok` stand for something else in every function.

MEMBER_ACCESS = (b".", b"->", b"?.")
ACCESS = (*MEMBER_ACCESS, b"::")
OPENERS = frozenset((b"(", b"[", b"{"))
CLOSERS = frozenset((b")", b"]", b"}"))
JUMPS = frozenset(KEYWORD + word for word in b"return goto break continue throw raise yield".split())
OPERATORS = frozenset(b"! == != === !== <= >= && || + - / % ^ | ~ << ++ -- ?? ?. ** .. ..=".split())
OPERATORS |= {sign + b"=" for sign in b"+ - * / % | & ^ << >> ?? || &&".split()}
OPERATORS |= {KEYWORD + word for word in b"not and or is in".split()}
# Operators and jumps, where they are spelt as names or there is no grammar to tell.
CONTROL_WORDS = frozenset(b"and not break continue return exit goto else unless".split())


@lru_cache(maxsize=1 << 16)
def is_name(token: Token) -> bool:
    """An identifier in code, or a word in a string, a comment or plain text."""
    return bool(_IS_NAME.match(token)) and not _IS_VALUE.match(token)


@lru_cache(maxsize=1 << 16)
def is_value(token: Token) -> bool:
    return bool(_IS_VALUE.match(token))


@lru_cache(maxsize=1 << 16)
def is_distinctive(token: Token) -> bool:
    """A name that is long enough to mean one thing."""
    return is_name(token) and len(bare(token)) >= SHORTEST_DISTINCTIVE and bare(token).lower() not in CONTROL_WORDS


def distinctive_names(tokens: Iterable[Token]) -> set[Token]:
    return set(filter(is_distinctive, tokens))


def has_version(tokens: Tokens) -> bool:
    """Such as `v4` or `1.2.3`. With one dot, it may be any number."""
    return bool(_VERSION.search(b" ".join(map(bare, tokens))))


def is_start(token: Token) -> bool:
    return token[:1] == START and len(token) > 1


def is_comment(token: Token) -> bool:
    return token[:1] in (COMMENT, DIRECTIVE)


def is_text(token: Token) -> bool:
    """Part of a string or a comment."""
    return token[:1] in (STRING, COMMENT, DIRECTIVE)


def is_prose(joined: bytes) -> bool:
    """Nothing but plain comments."""
    return not joined or (joined[:1] == COMMENT and not _NOT_A_COMMENT.search(joined))


def has_words(joined: bytes) -> bool:
    """It is more than brackets and punctuation."""
    return bool(_HAS_WORDS.search(joined))


def is_balanced(tokens: Tokens) -> bool:
    depth = 0
    for token in tokens:
        if token in OPENERS:
            depth += 1
        elif token in CLOSERS:
            depth -= 1
            if depth < 0:
                return False
    return depth == 0


def depth_of(tokens: Tokens) -> int:
    """How many more brackets open than close."""
    return sum(map(OPENERS.__contains__, tokens)) - sum(map(CLOSERS.__contains__, tokens))


def bare(token: Token) -> bytes:
    """As it is written."""
    return token[1:] if token[:1] in (STRING, COMMENT, DIRECTIVE, KEYWORD) and len(token) > 1 else token


def join(tokens: Iterable[Token]) -> bytes:
    return SEPARATOR.join(tokens)


def split(joined: bytes) -> list[Token]:
    return joined.split(SEPARATOR) if joined else []


def code_names(lines: Iterable[bytes]) -> frozenset[str]:
    """The identifiers in lines of joined tokens, without strings, comments and keywords."""
    return frozenset(map(bytes.decode, set(_CODE_NAMES.findall(b"\n".join(lines)))))


def first_level(*parts: Tokens) -> int | None:
    return next(
        (int(token[1:]) for part in parts for token in part if token[:1] == START and token[1:].isdigit()), None
    )


def relative(tokens: Tokens, level: int | None) -> tuple[Token, ...]:
    """With levels counted from `level`, so that the same code matches at any depth."""
    if level is None:
        return tuple(tokens)
    return tuple([START + b"%+d" % (int(t[1:]) - level) if t[:1] == START and t[1:].isdigit() else t for t in tokens])


def split_level(joined: bytes) -> tuple[bytes, int | None]:
    """Joined tokens with levels counted from their first, and that first level."""
    first = _LEVEL.search(joined) if START in joined else None
    if not first:
        return joined, None
    level = int(first[1])
    if joined.count(START) == 1:
        return joined[: first.start(1)] + b"+0" + joined[first.end() :], level
    return _LEVEL.sub(lambda found: START + b"%+d" % (int(found[1]) - level), joined), level
