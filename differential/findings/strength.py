"""How much an assertion demands. Frameworks borrow each other's words, so one vocabulary serves them all."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from differential.analyse.syntax.assertions import Assertion
from differential.languages.base import types
from differential.text import lazy


class Strength(IntEnum):
    NOTHING = 0  # It cannot fail.
    SOMETHING = 1  # There is a value, or it is true.
    PART = 2  # A bound, a type, a member or a pattern.
    VALUE = 3


class Demand(NamedTuple):
    assertion: Assertion
    name: str  # "assertEqual", "toBe", "=="
    strength: Strength | None  # None for a project's own helper, and for what is about failing.
    fails: bool | None  # It expects a failure, or expects none.
    operands: frozenset[str]  # Names, numbers and strings, but for the framework's own words.
    slack: float | None  # A tolerance or a bound. The greater lets more pass.
    is_plain: bool  # It says only that its condition holds.
    clauses: int  # Conditions that must all hold, less those of which one is enough.


_TOKEN = lazy(
    r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w+"""
    r"|[=!]==?|[<>]=|[-=]>|&&|\|\||\S"
)
_NUMBER = lazy(r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_WORD = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\w\s]+|\d+")
_NULL = r"(?:null|nil|none|undefined|nullptr)"
_NOT = r"(?:not|non|no|never|refute|wont|!=|!==|ne)(?: to| be| is| equal)*"
_FAILURE = r"(?:throws?|thrown|raises?|rejects|panics?|fails?|failure|exception|error|err|intercept|class)"
_EXPECTS_NO_FAILURE = lazy(rf"\b(?:{_NOT} {_FAILURE}|err ==? {_NULL}|{_NULL} err)\b")
_EXPECTS_FAILURE = lazy(rf"\b{_FAILURE}\b")
_IS_EQUAL = lazy(r"(?:to|should) be$|^t is$")
# The first that matches.
_STRENGTHS = [
    (strength, lazy(rf"(?<!\S)(?:{pattern})(?!\S)"))
    for strength, pattern in (
        (Strength.SOMETHING, rf"{_NOT} (?:{_NULL}|empty|zero|blank)|defined|truthy|anything|is (?:some|ok)|present"),
        (Strength.SOMETHING, r"(?:>|>=|!=|greater than(?: or equal)?) 0|called$"),
        (Strength.VALUE, r"contains? exactly|called (?:once|times|with)|same instance"),
        (Strength.PART, rf"{_NOT} (?:equals?|eq|be|same)|!==?|ne|[<>]=?|[gl][te]|greater|less|least|most|between|in"),
        (Strength.PART, r"contains?|containing|includes?|match(?:es)?(?! (?:inline )?snapshot)|regexp?|subset|grep"),
        (Strength.PART, r"(?:starts?|ends?) ?with|prefix|suffix|(?:is)?instance(?:of)?|type(?:of)?|kind|property|any"),
        (Strength.PART, r"length|len|size|count|almost|approx|close|near|delta|within|epsilon"),
        (Strength.VALUE, rf"===?|equals?|eq[lu]?|same|snapshot|cmp|diff|{_NULL}|empty|false|falsy|{_IS_EQUAL.pattern}"),
    )
]
# These say no more than that a condition holds.
_PLAIN = types("assert assertion debug expect check require that true ok is to be xct self should t test boost")
_TRIVIAL = types("true false null nil none undefined nullptr 0 t self this not is in and or if await try")
# These loosen a comparison from inside it.
_LOOSE = types("approx Approx anything ANY objectContaining stringContaining arrayContaining")
_INDEX = lazy(r"(?<=[\w)])\[\d+\]")  # A check of the whole list has no need of it.
_QUALIFIER = lazy(r"[\s\w$.:>-]*(?<![\w)] )")
_TOLERANCE = lazy(r"(?i)(?:is|be_)?within|offset|delta|[ar]?tol(?:erance)?|rel|abs|eps(?:ilon)?|accuracy|margin")
_IS_NEAR = lazy(r"close|near|delta|epsilon")
_DIGITS = lazy(r"places|decimal|digits|precision")
_OPERATORS = frozenset(["==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "is", "not", "instanceof"])
_INVERSE = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}


def demand_of(assertion: Assertion) -> Demand:
    tokens = _TOKEN.findall(assertion.code)
    if tokens[1:2] == ["do"]:
        tokens = [{"do": "{", "end": "}"}.get(token, token) for token in tokens]
    if assertion.is_guard:
        tokens = ["assert", *(_INVERSE.get(token, token) for token in tokens[1:] if token != "!")]
    verbs, arguments = _parts(tokens)
    words = _words(verbs)
    name = next((verb for verb in reversed(verbs) if not _PLAIN.issuperset(_split(verb).split())), [*verbs, ""][0])
    is_plain = _PLAIN.issuperset(words.split()) and not _IS_EQUAL.search(words)
    fails = _fails(words)
    if is_plain and (said := list(_condition(arguments, is_matcher="that" in words))):
        words, name = _words(said), " ".join(said) if _OPERATORS.intersection(said) else said[-1]
        fails = True if re.search(r"\bis err\b|\bthrows\b", words) else None
    elif _IS_EQUAL.search(words):
        name = verbs[-1]
    if "err" in arguments and "nil" in words:  # An error that is a value.
        fails = bool(re.search(_NOT, words))
    strength = _strength(words, is_plain)
    if words.endswith("false") and _OPERATORS.intersection(arguments) - {"<", ">"}:
        strength = Strength.PART  # It rules one thing out.
    if strength == Strength.VALUE and (loose := _LOOSE.intersection(tokens)):
        strength, name = Strength.PART, min(loose)
    slack = _slack(tokens, words, arguments)
    if slack == 0 and _IS_NEAR.search(words):  # Within nothing is equal.
        strength = Strength.VALUE
    whole = assertion.before + assertion.code
    if _QUALIFIER.fullmatch(assertion.before) and _is_tautology(arguments, words):
        strength, name = Strength.NOTHING, "always true"
    operands = frozenset(map(_operand, filter(_is_operand, _TOKEN.findall(_INDEX.sub("", whole)))))
    clauses = sum((token in ("and", "&&")) - (token in ("or", "||")) for token in arguments)
    clauses = -clauses if assertion.is_guard else clauses
    if clauses < 0 and strength == Strength.VALUE:
        strength, name = Strength.PART, "one of several"
    return Demand(
        assertion,
        name,
        strength if fails is None else None,
        fails,
        operands - set(verbs),
        slack,
        is_plain,
        clauses,
    )


def is_predicate(name: str) -> bool:
    """Such as `size` or `isEmpty`, which one style calls in an argument and another has in the assertion's name."""
    return name.isidentifier() and _strength(_split(name), is_plain=False) is not None


def _strength(words: str, is_plain: bool) -> Strength | None:
    known = next((strength for strength, pattern in _STRENGTHS if pattern.search(words)), None)
    if known is None and is_plain:
        return Strength.VALUE if re.search(r"^(?:not|is(?: true)?$|!)", words) else Strength.SOMETHING
    return known


def _parts(tokens: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that are outside all brackets, and what is inside them. After a bare `assert`, all is inside."""
    if tokens[0] == "assert" and tokens[1:2] not in (["."], ["!"]):
        is_call = tokens[1:2] == ["("] and [depth for depth, _ in _with_depths(tokens)].count(0) <= 4
        return ["assert"], list(tokens[2:-1] if is_call else tokens[1:])
    verbs, arguments, is_open = [], [], True
    for depth, token in _with_depths(tokens):
        if depth or not is_open:
            arguments.append(token)
        elif token.isidentifier() or token in _OPERATORS - {"<", ">"}:
            verbs.append(token)
            # A call with no brackets: `assert_equal 3, total`.
            is_open = len(verbs) > 1 or tokens[1:2] in (["("], ["."], ["!"], ["<"], ["{"], ["["], [":"])
    return verbs, arguments


def _with_depths(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    depth = 0
    for token in tokens:
        depth -= token in (")", "]", "}") and depth > 0
        yield depth, token
        depth += token in ("(", "[", "{")


def _condition(arguments: Sequence[str], is_matcher: bool) -> Iterator[str]:
    """Its operators and the constants that follow them; or, with none, what it calls last."""
    outer = [token for depth, token in _with_depths(arguments) if not depth]
    if is_matcher and "," in outer:
        yield from filter(str.isidentifier, outer[outer.index(",") :] + list(arguments[arguments.index(",") :]))
    elif _OPERATORS.intersection(outer[1:]):
        for before, token in zip(["", *outer], outer, strict=False):
            if token in _OPERATORS or (before in _OPERATORS and token.lower() in _TRIVIAL):
                yield token
    else:
        yield from [token for token in outer[:1] if token in ("!", "not")]
        yield from [token for token, after in pairwise(outer) if after in "(?!" and token.isidentifier()][-1:]


def _words(tokens: Sequence[str]) -> str:
    return " ".join(map(_split, tokens))


@lru_cache(maxsize=1 << 12)
def _split(token: str) -> str:
    return " ".join(_WORD.findall(token)).lower()


def _fails(words: str) -> bool | None:
    return False if _EXPECTS_NO_FAILURE.search(words) else True if _EXPECTS_FAILURE.search(words) else None


def _is_operand(token: str) -> bool:
    return ((len(token) > 1 and token[0] in "\"'`") or token[-1].isalnum()) and token.lower() not in _TRIVIAL


def _operand(token: str) -> str:
    return f'"{token[1:-1]}' if token[0] in "'\"`" else token


def _is_tautology(arguments: Sequence[str], words: str) -> bool:
    said = [token.lower() for token in arguments if token not in ("t", ",", ";", ")")]
    is_negative = re.search(r"false|not|refute|null|nil", words)
    return (set(said) == {"true"} and not is_negative) or said[-2:] in (["or", "true"], ["||", "true"])


def _slack(tokens: Sequence[str], words: str, arguments: Sequence[str]) -> float | None:
    numbers = [(at, float(token.replace("_", ""))) for at, token in enumerate(tokens) if _NUMBER.fullmatch(token)]
    for at, number in numbers:
        key, sign = ["", "", *tokens][at : at + 2]
        if sign in ("=", ":", "(") and _DIGITS.fullmatch(key):
            return 10 ** -min(number, 99)
        if sign in ("=", ":", "(") and _TOLERANCE.fullmatch(key) and (key, sign) != ("abs", "("):
            return number
    if not numbers or any(token[-1].isalnum() and len(token) > 1 for token in tokens[numbers[-1][0] + 1 :]):
        return None
    at, last = numbers[-1]
    commas = [token for depth, token in _with_depths(arguments) if not depth].count(",")
    if re.search(r"(?<!\S)(?:<=?|less|l[te]|most)(?!\S)", words):
        return last
    if re.search(r"(?<!\S)(?:>=?|greater|g[te]|least)(?!\S)", words):
        return -last
    if tokens[at - 1] != ",":
        return None
    if re.search(r"close to|almost", words) and last.is_integer():
        return 10 ** -min(last, 99)
    is_near = _IS_NEAR.search(words) or (commas >= 2 and "equal" in words and "t" not in tokens)
    is_tolerance = not tokens[at].isdigit() or (last == 0 and commas >= 2)
    return last if is_near and is_tolerance else None
