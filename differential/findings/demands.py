"""What an assertion demands. Frameworks borrow each other's words, so one vocabulary serves them all."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from differential.analyse.syntax.checks import Assertion
from differential.languages.base import types
from differential.text import lazy

_NUMBER = r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = lazy(rf""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|{_NUMBER}|\w+|[=!]==?|[<>]=|[-=]>|&&|\|\||\S""")
_WORD = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\w\s]+|\d+")
_INDEX = lazy(r"(?<=[\w)])\[\d+\]")  # A check of the whole list has no need of it.
_OPERATORS = types("== === != !== < <= > >= in is not instanceof")
_INVERSE = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<", "&&": "||"}
# These say no more than that a condition holds.
_PLAIN = types("assert assertion debug expect check require that true ok is to be xct self should t test boost")
_TRIVIAL = types("true false null nil none undefined nullptr 0 t self this not is in and or if await try")
# These loosen a comparison from inside it.
_WILDCARDS = types("approx Approx anything ANY objectContaining stringContaining arrayContaining")
_OF_A_CONDITION = _OPERATORS | _WILDCARDS | types("or || 0 None nil null")

# The rest are patterns for words in lower case, with spaces between them.
_NULL = r"(?:null|nil|none|undefined|nullptr)"
_NOT = r"(?:not|non|no|never|refute|wont|!=|!==|ne)(?: to| be| is| equal)*"
_FAILURE = r"(?:throws?|thrown|raises?|rejects|panics?|fails?|failure|exception|error|err|intercept|class)"
_EXPECTS_NO_FAILURE = lazy(rf"\b(?:{_NOT} {_FAILURE}|err ==? {_NULL}|{_NULL} err)\b")
_EXPECTS_FAILURE = lazy(rf"\b{_FAILURE}\b")
_BELOW, _ABOVE = r"<=?|less|l[te]|most", r">=?|greater|g[te]|least"
_NEAR = r"almost|approx|close|near|delta|within|epsilon"
_SOMETHING = rf"{_NOT} (?:{_NULL}|empty|zero|blank)|defined|truthy|anything|is (?:some|ok)|present|called$|(?:>|!=) 0"
_PART = (
    rf"{_BELOW}|{_ABOVE}|{_NEAR}|{_NOT} (?:equals?|eq|same)|!==?|ne|in$|or|\|\||between|any(?! order)|includes?|subset"
    r"|contain(?:s|ing)?(?! exactly)|match(?:es)?(?! (?:inline )?snapshot)|regexp?|(?:starts?|ends?) ?with"
    r"|prefix|suffix|(?<!same )(?:is)?instance(?:of)?|type(?:of)?|kind|property|grep"
)
_VALUE = rf"===?|equals?|eq[lu]?|same|exactly|snapshot|cmp|{_NULL}|empty|be$|is$|called (?:once|times|with)"
_PREDICATE = rf"{_SOMETHING}|{_PART}|{_VALUE}|len|length|size|count"


class Strength(IntEnum):
    NOTHING = 0  # It cannot fail.
    SOMETHING = 1  # There is a value, or it is true.
    PART = 2  # A bound, a type, a member or a pattern.
    VALUE = 3


class Demand(NamedTuple):
    assertion: Assertion
    name: str  # "assertEqual", "toBe", "=="
    operands: frozenset[str]  # Names, numbers and strings, but for the framework's own words.
    fails: bool | None  # It expects a failure, or expects none.
    strength: Strength | None  # None for a project's own helper, and for what is about failing.
    is_bare: bool  # It says only that something is true or false, and names no comparison.
    slack: float | None  # A tolerance or a bound. The greater lets more pass.


def demand_of(assertion: Assertion) -> Demand:
    tokens = _TOKEN.findall(assertion.code)
    if tokens[1:2] == ["do"]:
        tokens = [{"do": "{", "end": "}"}.get(token, token) for token in tokens]
    if assertion.is_guard:
        tokens = ["assert", *({"||": "&&", **_INVERSE}.get(token, token) for token in tokens[1:] if token != "!")]
    verbs, arguments = _parts(tokens)
    said = [verb for verb in verbs if not _PLAIN.issuperset(_split(verb).split())]
    is_plain = not said and not _says("(?:to|should) be$|^t is$", _split(" ".join(verbs)))
    if is_plain:
        said = _condition(arguments)
        fails = True if re.search(r"\bis err\b|\bthrows\b", _split(" ".join(said))) else None
    else:
        fails = _fails(_split(" ".join(verbs)))
        said = [*(said or verbs[-1:]), *sorted(_WILDCARDS.intersection(tokens))]
    words = _split(" ".join(said))
    if "err" in arguments and "nil" in words:  # An error that is a value.
        fails = bool(re.search(_NOT, words))
    everything = _TOKEN.findall(_INDEX.sub("", assertion.before + assertion.code))
    operands = frozenset(map(_operand, filter(_is_operand, everything))) - set(verbs)
    slack = _slack(tokens, words)
    strength = _strength(words, slack)
    is_bare = strength is None and (is_plain or words == "false")
    if is_bare:
        strength = Strength.SOMETHING
    name = " ".join(said) if is_plain else said[-1]
    condition = " ".join(arguments).lower()
    if is_plain and re.fullmatch(r"(t , |.* (or|\|\|) )?true", condition):
        name, strength, is_bare = "always true", Strength.NOTHING, False
    return Demand(assertion, name or "assert", operands, fails, strength if fails is None else None, is_bare, slack)


def _strength(words: str, slack: float | None) -> Strength | None:
    if _says(_SOMETHING, words):
        return Strength.SOMETHING
    if slack == 0 and _says(_NEAR, words):  # Within nothing is equal.
        return Strength.VALUE
    if _says(_PART, words):
        return Strength.PART
    return Strength.VALUE if _says(_VALUE, words) else None


def is_predicate(name: str) -> bool:
    """Such as `size` or `isEmpty`, which one style calls in an argument and another has in the assertion's name."""
    return name.isidentifier() and _says(_PREDICATE, _split(name))


def _parts(tokens: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that are outside all brackets, and what is inside them. After a bare `assert`, all is inside."""
    if tokens[0] == "assert" and tokens[1:2] not in (["."], ["!"]):
        is_call = tokens[1:2] == ["("] and [depth for depth, _ in _with_depths(tokens)].count(0) <= 4
        return ["assert"], list(tokens[2:-1] if is_call else tokens[1:])
    if len(tokens) > 1 and tokens[1] not in "(.!<{[:":  # A call with no brackets: `assert_equal 3, total`.
        return [tokens[0]], list(tokens[1:])
    outside = (token for depth, token in _with_depths(tokens) if not depth)
    verbs = [token for token in outside if token.isidentifier() or token in _OPERATORS - {"<", ">"}]
    return verbs, [token for depth, token in _with_depths(tokens) if depth]


def _with_depths(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    depth = 0
    for token in tokens:
        if token in (")", "]", "}") and depth > 0:
            depth -= 1
        yield depth, token
        if token in ("(", "[", "{"):
            depth += 1


def _condition(arguments: Sequence[str]) -> list[str]:
    """Its operators, with any zero, null or wildcard; or, with no operator, what it calls last."""
    outer = [token for depth, token in _with_depths(arguments) if not depth]
    if _OPERATORS.intersection(outer[1:]):
        return [token for token in outer if token in _OF_A_CONDITION]
    return [token for token, after in pairwise(outer) if after in "(?!" and token.isidentifier()][-1:]


@lru_cache(maxsize=1 << 12)
def _split(names: str) -> str:
    return " ".join(_WORD.findall(names)).lower()


def _says(pattern: str, words: str) -> bool:
    return bool(re.search(rf"(?<!\S)(?:{pattern})(?!\S)", words))


def _fails(words: str) -> bool | None:
    if _EXPECTS_NO_FAILURE.search(words):
        return False
    return True if _EXPECTS_FAILURE.search(words) else None


def _is_operand(token: str) -> bool:
    is_string = len(token) > 2 and token[0] in "\"'`"
    return (is_string or token[-1].isalnum()) and token.lower() not in _TRIVIAL


def _operand(token: str) -> str:
    """Strings are alike whatever their quotes."""
    return f'"{token[1:-1]}' if token[0] in "'\"`" else token


def _slack(tokens: Sequence[str], words: str) -> float | None:
    """It is the last thing that an assertion says, but for its message."""
    at = max((at for at, token in enumerate(tokens) if token[-1].isalnum()), default=0)
    if at < 2 or not re.fullmatch(_NUMBER, tokens[at]):
        return None
    number, is_whole = float(tokens[at].replace("_", "")), tokens[at].isdigit()
    if _says(_BELOW, words) or _says(_ABOVE, words):
        return number if _says(_BELOW, words) else -number
    is_extra = tokens[at - 1] in (",", "=", ":")
    if is_extra and is_whole and _says("close to|almost", words):  # A number of decimal places.
        return 10 ** -min(number, 99)
    is_third_of_equal = "equal" in words and not is_whole and tokens.count(",") > 1 and "t" not in tokens
    return number if is_extra and (_says(_NEAR, words) or is_third_of_equal) else None
