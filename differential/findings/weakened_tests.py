"""Tests that still stand, and demand less than they did."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from differential.analyse.syntax.assertions import OUTSIDE, Assertion, Test
from differential.findings.finding import Evidence, Finding, unmatched
from differential.findings.strength import Demand, Strength, demand_of, is_predicate
from differential.model.change import NEW, OLD
from differential.model.proof import Lines

SAME_SHARE = 0.5  # Of the operands of the shorter. With fewer in common, two assertions are about different things.
MOVED_SHARE = 0.75  # Of its operands. With so many in a new assertion elsewhere, it moved there.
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
_LAYOUT = re.compile(r"""[\s,;()'"]+""")
_ANY_FAILURE = frozenset({"Exception", "BaseException", "Throwable", "Error", "StandardError", "RuntimeException"})
_CHECKS = re.compile(r"(?i)assert|check|verify|expect|ensure|validate|compare")


def weakened_tests(evidence: Evidence) -> Iterator[Finding]:
    files = evidence.change.files
    answers = {path: analysis.asserted for path, analysis in evidence.analyses().items() if analysis.asserted}
    if all(files[at].status == "added" for at in answers):
        return
    olds, news = ([a for found in answers.values() for a in found.assertions if a.lines.side == s] for s in (OLD, NEW))
    helpers = {each.test[-1] for each in news if each.test}
    olds, news = unmatched(olds, news, lambda each: (each.lines.file, each.test, _text(each)))
    olds, news = _unmoved([each for each in olds if each.test], news)
    tests: dict[tuple[str, Test], tuple[list[Demand], list[Demand]]] = defaultdict(lambda: ([], []))
    for each in [*olds, *news] if olds else ():
        tests[each.lines.file, each.test][each.lines.side].append(demand_of(each))
    elsewhere = _Elsewhere([new for removed, added in tests.values() if len(added) > len(removed) for new in added])
    for (file, test), (removed, added) in tests.items():
        if (
            removed
            and (test != OUTSIDE or len(removed) == len(added) or all(old.assertion.is_alone for old in removed))
            and len(removed) + len(added) <= MOST_PAIRED
        ):
            calls = answers[file].new_calls.get(test, set()) - {word for new in added for word in _names(new)}
            delegates = any(name in helpers or _CHECKS.search(name) for name in calls)
            yield from _compare(removed, added, elsewhere, delegates)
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


def _names(demand: Demand) -> list[str]:
    return re.findall(r"\w+", demand.assertion.before + demand.assertion.code)


class _Elsewhere:
    """The assertions that other tests gain."""

    def __init__(self, added: Sequence[Demand]) -> None:
        self._holders: dict[str, list[Demand]] = defaultdict(list)
        for new in added:
            for operand in new.operands:
                self._holders[operand].append(new)

    def has(self, old: Demand) -> bool:
        near = (new for operand in old.operands for new in self._holders[operand][:REACH])
        return any(
            len(old.operands & new.operands) >= MOVED_SHARE * len(old.operands) and old.fails == new.fails
            for new in near
        )


def _compare(olds: list[Demand], news: list[Demand], elsewhere: _Elsewhere, delegates: bool) -> Iterator[Finding]:
    """Within one test. It `delegates` if it now calls a helper, which may assert what it no longer does."""
    kept = frozenset().union(*(new.operands for new in news))
    pairs = _pairs(olds, news)
    loses_failure = sum(bool(old.fails) for old in olds) > sum(bool(new.fails) for new in news) and not delegates
    lost = sum(map(_counts, olds)) - sum(new.fails is not False for new in news)
    paired = set(pairs.values())
    # Where new assertions take the place of old ones, the test is rewritten, and their number says little.
    rewritten = {new.assertion.hunk for new in news if new not in paired or new.strength is None}
    for at, old in enumerate(olds):
        new = pairs.get(at)
        both = (*([new.assertion.lines] if new else []), old.assertion.lines)
        if old.fails and loses_failure and not (new and new.fails):
            if not elsewhere.has(old) and not (new and new.fails is None and old.operands <= kept):
                yield _finding("failure", "", *reversed(both))
        elif new:
            if weakening := _weakening(old, new, olds, news, kept):
                yield _finding(*weakening, *both)
        elif lost > 0 and _counts(old) and not delegates and old.assertion.hunk not in rewritten:
            is_merged = old.operands and all(is_predicate(each) or _is_within(each, kept) for each in old.operands)
            is_merged = is_merged or any(olds[other].assertion.code == old.assertion.code for other in pairs)
            is_moved = not old.assertion.is_alone and elsewhere.has(old)
            if not (is_merged or is_moved or old.strength == Strength.NOTHING):
                lost -= 1
                yield _finding("removed", old.assertion.test[-1], *both)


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
    old: Demand, new: Demand, olds: Sequence[Demand], news: Sequence[Demand], kept: frozenset[str]
) -> tuple[Way, str] | None:
    gone, gained = old.operands - kept, new.operands - old.operands
    if old.fails and new.fails:
        if gone and (broad := gained & _ANY_FAILURE):
            return "weaker", f"any {min(broad)} will do"
        loses_message = any(each[0] == '"' for each in gone) and not any(each[0] == '"' for each in new.operands)
        return ("weaker", "any message will do") if loses_message and not gained else None
    is_alike = old.name == new.name and len(gained) <= 2
    if new.slack is not None and len(gone) <= 1 and (is_alike or (new.name.lower() == "approx" and not gone)):
        was = USUAL_TOLERANCE if old.slack is None else old.slack
        if new.slack > was and (old.slack is not None or not gone):
            return (
                "tolerance",
                f"{0 if old.strength == Strength.VALUE and old.slack is None else abs(was):g} → {abs(new.slack):g}",
            )
    if old.strength is None or new.strength is None:
        return None
    if new.strength < old.strength and not _is_restyled(old, new):
        before, after = (sum(e.strength is None or e.strength >= old.strength for e in side) for side in (olds, news))
        if after < before:
            return "weaker", f"{old.name} → {new.name}"
    if new.clauses < old.clauses and len(news) <= len(olds) and (old.operands <= new.operands or not gained):
        return "weaker", "fewer conditions must hold"
    return None


def _is_restyled(old: Demand, new: Demand) -> bool:
    """The new one has a weaker word, and says no less."""
    gone, gained = old.operands - new.operands, new.operands - old.operands
    is_absorbed = gone or any(is_predicate(each) and each.lower() in new.name.lower() for each in old.operands)
    if is_absorbed and all(map(is_predicate, gone)):  # `assertEquals(2, all.size())` and `assertThat(all).hasSize(2)`
        return True
    if new.is_plain and new.strength == Strength.SOMETHING:  # `assertEqual(done, True)` and `assertTrue(done)`
        return (not gone or not all(map(is_predicate, gained))) and "0" not in _names(new)
    return sum(not each.isdigit() for each in gained) > len(gone) + MOST_GAINED
