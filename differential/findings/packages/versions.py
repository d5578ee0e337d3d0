"""The order of versions and ranges, and what makes a change major. One reading serves every ecosystem."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

FIRST_YEAR = 1990  # A version that starts with this number or a higher one is a date, such as 2024.2 or 20240806.
# Their package managers take 0.3 and 0.4 to be incompatible. Elsewhere a 0.x release is routine.
_STRICT_ABOUT_ZERO = ("npm", "cargo", "php")

_CLAUSE = re.compile(
    r"(?<![^\s,(])([<>=!~^]{0,3}) ?v?(?:\d!)?(\d{1,20}(?:\.\d{1,20})*)(?:\.[*xX])*([-.]?[a-zA-Z][\w.-]*|-[\w.-]+)?"
)
_COMMIT = re.compile(r"[a-z][-.][\da-f]{7,}(?<!\d{8})\b|[a-z][-.][\da-f]{7,}-\d{8}")  # As in 19.0.0-canary-b4546cd0.
_AFTER_RELEASE = ("post", "p", "pl", "patch")

Numbers = tuple[float, ...]


class VersionNumber(NamedTuple):
    numbers: Numbers  # Without zeros at the end, so that 1.0 equals 1.0.0.
    stage: int = 0  # Below zero for a pre-release, and above for a post-release.
    suffix: tuple[tuple[str, int], ...] = ()


class Bounds(NamedTuple):
    """The lowest version that a range allows, and the highest that it names. None where it is open."""

    low: VersionNumber | None
    high: VersionNumber | None


@lru_cache(maxsize=1 << 14)
def bounds(text: str) -> Bounds:
    """A plain version is both bounds."""
    choices = [_of_choice(choice) for choice in text.replace(" - ", " <=").split("|") if choice]
    choices = [choice for choice in choices if any(choice)]
    lows, highs = [low for low, _ in choices if low], [high for _, high in choices if high]
    return Bounds(
        min(lows, default=None) if len(lows) == len(choices) else None,
        max(highs, default=None) if len(highs) == len(choices) else None,
    )


def _of_choice(text: str) -> Bounds:
    lows, highs = [], []
    for operator, numbers, suffix in _CLAUSE.findall(text):
        version = _version(numbers, suffix)
        if operator == "<" and version.numbers:  # Below 2.0 is 1.anything.
            highs.append(VersionNumber((*version.numbers[:-1], version.numbers[-1] - 1, math.inf)))
        elif operator != "!=":
            if "<" not in operator:
                lows.append(version)
            if not operator.startswith(">"):
                highs.append(version)
    return Bounds(max(lows, default=None), max(highs, default=None))


def _version(dotted: str, suffix: str) -> VersionNumber:
    numbers = list(map(int, dotted.split(".")))
    while numbers and not numbers[-1]:
        numbers.pop()
    parts = re.findall(r"([a-z]+)|(\d{1,20})", suffix.lower())
    stage = 0 if not parts else 1 if parts[0][0] in _AFTER_RELEASE else -2 if parts[0][0] == "dev" else -1
    return VersionNumber(tuple(numbers), stage, tuple((word, int(number or 0)) for word, number in parts))


def series(version: VersionNumber, ecosystem: str) -> Numbers:
    """The numbers that compatible versions share."""
    numbers = version.numbers
    if ecosystem in _STRICT_ABOUT_ZERO:
        return next((numbers[: at + 1] for at, number in enumerate(numbers) if number), (0,))
    return numbers[:1] or (0,)


def _compared(old: str, new: str) -> list[tuple[VersionNumber, VersionNumber]]:
    """The lower bounds and the upper, where both sides have one and they differ. The greater difference is first."""
    pairs = [(a, b) for a, b in zip(bounds(old), bounds(new), strict=True) if a and b and a != b]
    return sorted(pairs, key=lambda pair: pair[0].numbers[:1] == pair[1].numbers[:1])


def direction(old: str, new: str) -> int:
    """1 for an upgrade, -1 for a downgrade, and 0 where the two have no order."""
    for before, after in _compared(old, new):
        if before.numbers != after.numbers or not (_COMMIT.search(old) and _COMMIT.search(new)):
            return 1 if after > before else -1
    return 0


def major_step(old: str, new: str, ecosystem: str) -> tuple[str, str] | None:
    """The two major versions, such as ("17", "18"), if they differ."""
    for pair in _compared(old, new):
        before, after = (series(version, ecosystem) for version in pair)
        if before != after and min(before[0], after[0]) < FIRST_YEAR:
            return _name(before), _name(after)
    return None


def _name(numbers: Numbers) -> str:
    return ".".join("x" if number == math.inf else str(number) for number in numbers)


def may_allow(wanted: str, version: str, ecosystem: str) -> bool:
    """The version's series lies within the range's."""
    (low, high), found = bounds(wanted), bounds(version).low
    if not found:
        return True
    own = series(found, ecosystem)
    return (not low or series(low, ecosystem) <= own) and (not high or own <= series(high, ecosystem))
