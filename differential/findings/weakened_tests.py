"""Tests that still stand, and demand less than they did."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from differential.analyse.syntax.checks import OUTSIDE, Assertion, Test
from differential.findings.demands import Demand, Strength, demand_of, is_predicate
from differential.findings.finding import FinderInput, Finding, unmatched
from differential.model.change import NEW, OLD
from differential.model.proof import Lines
from differential.text import lazy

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
        tests[each.lines.file, each.test][each.lines.side].append(demand_of(each))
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
        gone = {each for each in old.operands if not is_predicate(each) and not _is_within(each, kept)}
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
    gained = {each for each in new.operands - old.operands if not is_predicate(each)}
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
