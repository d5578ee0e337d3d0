"""The unchanged code without which a hunk cannot be judged: what uses its declarations, and what it uses or is near."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.model.change import NEW
from differential.model.classification import Classification
from differential.model.links import Links, Reference, Symbol
from differential.model.plan import Hunk
from differential.names.navigator import Answer, Navigator
from differential.names.terms import Definition
from differential.similarity.tiers import merge_equal
from differential.text import count

MOST_CALLERS = 6  # Of one declaration.
MOST_IN_TESTS = 2  # Of those. A test that the change breaks will say so itself.
MOST_NOT_CALLS = 2  # Of those. A type is named in many places that its change does not affect.
AROUND_CALLER = 6  # Lines on each side: enough to see what it passes, and what it does with the result.
MOST_DEFINITIONS = 8  # For one hunk.
NEARBY = 12  # Lines on each side of a hunk. What they call runs just before or after the new lines.
MOST_NEARBY = 4  # Functions that those lines call, for one hunk.
LONGEST_FUNCTION = 70  # Lines that are sent of one that is called.
LONGEST_OTHER = 15  # Of a type or a variable, whose start says most.
MOST_RESOLVED = 40  # Files whose names are looked up. Each takes up to a second.


class Excerpt(NamedTuple):
    title: str
    path: str = ""
    lines: range = range(0)  # Of head, from 0.
    is_cut: bool = False


def related_code(
    hunks: Mapping[str, Sequence[Hunk]],
    symbols: Mapping[str, Sequence[Symbol]],
    sent: Mapping[str, Container[int]],
    classification: Classification,
    navigator: Navigator,
) -> dict[str, list[Excerpt]]:
    """By a hunk's id. Each stands with the first hunk that needs it, unless its line of head is `sent` anyway."""
    found: dict[str, list[Excerpt]] = defaultdict(list)
    done: set[object] = set()
    for number, (path, in_file) in enumerate(hunks.items()):
        read = [hunk for hunk in in_file if not hunk.evidence and classification.roles[path] == "source"]
        nearby = {hunk.id: _nearby(hunk, sent[path]) for hunk in read}
        lines = [line + 1 for hunk in read if not hunk.listed for line in (*hunk.span.on(NEW), *nearby[hunk.id])]
        answers = navigator.definitions_on(path, lines) if number < MOST_RESOLVED else {}
        for hunk in read:
            for symbol in (each for each in symbols[hunk.id] if each not in done):
                done.add(symbol)
                is_type = any(each.scope == symbol[1] and each.kind == "type" for each in hunk.declarations)
                found[hunk.id] += _callers(symbol[1], is_type, classification.links.get(symbol, Links()), sent)
            used, near = (_used_on(on, answers, sent, done) for on in (hunk.span.on(NEW), nearby[hunk.id]))
            chosen = sorted(used, key=lambda each: not each.is_function)[:MOST_DEFINITIONS]
            chosen += [each for each in near if each.is_function and each not in chosen][:MOST_NEARBY]
            done.update(chosen)
            found[hunk.id] += map(_definition, chosen)
    return found


def _nearby(hunk: Hunk, sent: Container[int]) -> list[int]:
    """The lines of head round it that are sent, the nearest first."""
    if hunk.listed or hunk.prose:
        return []
    start, stop = hunk.span.new
    return [line for step in range(NEARBY) for line in (start - 1 - step, stop + step) if line in sent]


def _used_on(
    lines: Iterable[int],
    answers: Mapping[int, Sequence[Answer]],
    sent: Mapping[str, Container[int]],
    done: Container[object],
) -> list[Definition]:
    """Those that the request does not have yet."""
    sure = (each for line in lines for each in answers.get(line + 1, ()) if each.is_sure)
    used = dict.fromkeys(definition for answer in sure for definition in answer.definitions)
    return [each for each in used if each not in done and each.line not in sent.get(each.path, ())]


def _callers(name: str, is_type: bool, links: Links, sent: Mapping[str, Container[int]]) -> Iterator[Excerpt]:
    """Product code and calls first, and one from each file before a second from any."""
    others = [each for each in links.callers if not each.changed and each.line - 1 not in sent.get(each.path, ())]
    nth: dict[Reference, int] = {}
    for in_file in merge_equal(others, lambda each: (each.path, each.usage)):
        nth |= {same[0]: at for at, same in enumerate(merge_equal(in_file, lambda each: each.name))}
    in_turn = sorted(nth, key=lambda each: (nth[each], each.in_test))
    ranked = [each for each in in_turn if each.usage != "use"]
    ranked += [each for each in in_turn if each.usage == "use"][: MOST_NOT_CALLS if is_type else None]
    in_tests = [each for each in ranked if each.in_test][:MOST_IN_TESTS]
    shown = [*(each for each in ranked if not each.in_test), *in_tests][:MOST_CALLERS]
    for each in shown:
        title = f"Unchanged {each.usage} of {name}, in {each.path} {each.name}".rstrip()
        yield Excerpt(f"{title}:", each.path, range(max(each.line - 1 - AROUND_CALLER, 0), each.line + AROUND_CALLER))
    if more := len(others) - len(shown):
        yield Excerpt(f"{name} has {count(more, 'more unchanged use')}.")


def _definition(found: Definition) -> Excerpt:
    stop = min(found.stop, found.line + (LONGEST_FUNCTION if found.is_function else LONGEST_OTHER))
    lines = range(max(found.first, found.line - LONGEST_OTHER), stop)  # With the comment above it.
    return Excerpt(f"Definition of {found.title}, in {found.path}:", found.path, lines, stop < found.stop)
