"""Tests that still stand, and demand less than they did.

Frameworks borrow each other's words, so one vocabulary tells what the assertions of them all demand.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from differential.analyse.syntax.checks import OUTSIDE, Assertion, Test
from differential.findings.finding import FinderInput, Finding, unmatched
from differential.languages.base import types
from differential.model.change import NEW, OLD
from differential.model.proof import Lines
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

SAME_SHARE = 0.5  # Of the operands of the shorter. With fewer in common, two assertions are about different things.
MOST_PAIRED = 2_000  # Assertions of one test. More are a table that a machine wrote.
REACH = 100  # Assertions that are tried on each side of an old one's place. It keeps the search linear.
MOST_GAINED = 2  # Names. An assertion that gains more than it loses by over this many asks something else.
USUAL_TOLERANCE = 1e-6  # What frameworks allow where none is given.

Way = Literal["weaker", "failure", "tolerance", "removed", "cut short"]

# For each, the message for one and for several.
_WORDING: dict[Way, tuple[str, str]] = {
    "weaker": ("1 assertion got weaker: {}", "{count} assertions got weaker: {names}"),
    "failure": ("no longer expects a failure", "no longer expects {count} failures"),
    "tolerance": ("1 tolerance got wider: {}", "{count} tolerances got wider: {names}"),
    "removed": ("removes 1 assertion from {}", "removes {count} assertions from {names}"),
    "cut short": ("returns early from 1 test", "returns early from {count} tests"),
}
_LAYOUT = lazy(r"""[\s,;()'"]+""")
_ANY_FAILURE = frozenset({"Exception", "BaseException", "Throwable", "Error", "StandardError", "RuntimeException"})
_AND = lazy(r" and |&&")
_CHECKS = lazy(r"(?i)assert|check|verify|expect|ensure|validate|compare")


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


def _demand_of(assertion: Assertion) -> Demand:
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


def _is_predicate(name: str) -> bool:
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


def weakened_tests(given: FinderInput) -> Iterator[Finding]:
    files = given.change.files
    answers = {path: analysis.asserted for path, analysis in given.analyses().items() if analysis.asserted}
    if all(files[at].status == "added" for at in answers):
        return
    olds, news = ([a for found in answers.values() for a in found.assertions if a.lines.side == s] for s in (OLD, NEW))
    helpers = {each.test[-1] for each in news if each.test}
    olds, news = unmatched(olds, news, lambda each: (each.lines.file, each.test, _text(each)))
    olds, news = _unmoved([each for each in olds if each.test], news)
    tests: dict[tuple[str, Test], tuple[list[Demand], list[Demand]]] = defaultdict(lambda: ([], []))
    for each in [*olds, *news] if olds else ():
        tests[each.lines.file, each.test][each.lines.side].append(_demand_of(each))
    for (file, test), (removed, added) in tests.items():
        # Outside any test, assertions that go with other code may be of a test whose heading we do not know.
        is_comparable = test != OUTSIDE or len(removed) == len(added) or all(old.assertion.is_alone for old in removed)
        if removed and is_comparable and len(removed) + len(added) <= MOST_PAIRED:
            asserted = " ".join(new.assertion.before + new.assertion.code for new in added)
            calls = answers[file].new_calls.get(test, set()) - set(re.findall(r"\w+", asserted))
            yield from _compare(removed, added, any(name in helpers or _CHECKS.search(name) for name in calls))
    yield from (_finding("cut short", "", lines) for answer in answers.values() for lines in answer.early_returns)


def _unmoved(olds: Sequence[Assertion], news: Sequence[Assertion]) -> tuple[list[Assertion], list[Assertion]]:
    """One that takes another's place counts there, even if some other test loses the same text."""
    olds_left, news_left = unmatched(olds, news, _text)
    places, unmoved = {(old.lines.file, old.hunk) for old in olds_left}, set(news_left)
    return olds_left, [new for new in news if new in unmoved or (new.lines.file, new.hunk) in places]


def _finding(way: Way, name: str, *lines: Lines) -> Finding:
    message, summary = _WORDING[way]
    return Finding("weakened_test", lines[0], message.format(name), summary, name, must_read=lines)


def _text(assertion: Assertion) -> str:
    return _LAYOUT.sub("", assertion.before + assertion.code)


def _compare(olds: list[Demand], news: list[Demand], delegates: bool) -> Iterator[Finding]:
    """Within one test. It `delegates` if it now calls a helper, which may assert what it no longer does."""
    kept = frozenset().union(*(new.operands for new in news))
    pairs = _pairs(olds, news)
    loses_failure = [old.fails for old in olds].count(True) > [new.fails for new in news].count(True) and not delegates
    lost = sum(map(_counts, olds)) - len([new for new in news if new.fails is not False])
    paired, paired_code = set(pairs.values()), {olds[at].assertion.code for at in pairs}
    # Where new assertions take the place of old ones, the test is rewritten, and their number says little.
    rewritten = {new.assertion.hunk for new in news if new not in paired or new.strength is None}
    for at, old in enumerate(olds):
        new = pairs.get(at)
        gone = {each for each in old.operands if not _is_predicate(each) and not _is_within(each, kept)}
        if old.fails and loses_failure and not (new and new.fails):
            if not new:
                yield _finding("failure", "", old.assertion.lines)
            elif gone or new.fails is False:
                yield _finding("failure", "", old.assertion.lines, new.assertion.lines)
        elif new:
            if weakening := _weakening(old, new, gone, olds, news):
                yield _finding(*weakening, new.assertion.lines, old.assertion.lines)
        elif lost > 0 and _counts(old) and not delegates and old.assertion.hunk not in rewritten:
            is_merged = (old.operands and not gone) or old.assertion.code in paired_code
            if not is_merged and old.strength != Strength.NOTHING:
                lost -= 1
                yield _finding("removed", old.assertion.test[-1], old.assertion.lines)


def _counts(old: Demand) -> bool:
    """That a step does not fail, or that it is deprecated, needs no assertion once the step has changed."""
    is_about_a_step = old.fails is False or "deprecat" in old.assertion.code.lower()
    return old.assertion.is_alone or not is_about_a_step


def _is_within(operand: str, others: frozenset[str]) -> bool:
    return operand in others or (operand[0] == '"' and any(operand[1:] in other for other in others))


def _pairs(olds: Sequence[Demand], news: Sequence[Demand]) -> dict[int, Demand]:
    """For each old assertion, the new one that is most about the same things."""
    scored = []
    for at, old in enumerate(olds):
        start = max(at * len(news) // len(olds) - REACH, 0)
        for to, new in enumerate(news[start : start + 2 * REACH], start):
            shared, sizes = len(old.operands & new.operands), (len(old.operands), len(new.operands))
            if shared >= SAME_SHARE * min(sizes):
                scored.append((-shared / max(*sizes, 1), old.fails != new.fails, abs(at - to), at, to))
    pairs: dict[int, int] = {}
    free = set(range(len(news)))
    for *_, at, to in sorted(scored):
        if at not in pairs and to in free:
            pairs[at] = to
            free.remove(to)
    return {at: news[to] for at, to in pairs.items()}


def _weakening(
    old: Demand, new: Demand, gone: set[str], olds: Sequence[Demand], news: Sequence[Demand]
) -> tuple[Way, str] | None:
    """`gone` has the operands of the old one that no new assertion of its test has."""
    gained = {each for each in new.operands - old.operands if not _is_predicate(each)}
    if old.fails and new.fails:
        if gone and (broad := gained & _ANY_FAILURE):
            return "weaker", f"any {min(broad)} will do"
        loses_message = any(each[0] == '"' for each in gone) and not any(each[0] == '"' for each in new.operands)
        return ("weaker", "any message will do") if loses_message and not gained else None
    if old.name == new.name:
        if new.slack is not None and len(gone) <= (0 if old.slack is None else 1):
            was = USUAL_TOLERANCE if old.slack is None else old.slack
            if new.slack > was:
                return "tolerance", f"{abs(was):g} → {abs(new.slack):g}"
        if gone and not gained and len(_AND.findall(old.assertion.code)) > len(_AND.findall(new.assertion.code)):
            return "weaker", "fewer conditions must hold"
    if old.strength is None or new.strength is None or new.strength >= old.strength:
        return None
    is_restyled = new.is_bare and (not gone or gained)  # `assertEqual(done, True)` and `assertTrue(done)`
    asks_something_else = len([each for each in gained if not each.isdigit()]) > len(gone) + MOST_GAINED
    if is_restyled or asks_something_else or _as_strong(news, old.strength) >= _as_strong(olds, old.strength):
        return None
    return "weaker", f"{old.name} → {new.name}"


def _as_strong(demands: Sequence[Demand], strength: Strength) -> int:
    return len([each for each in demands if each.strength is None or each.strength >= strength])
