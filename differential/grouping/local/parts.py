"""A part is what one file brings to a tier. The local grouper never divides one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from differential.model.classification import Classification
from differential.model.kinds import Role
from differential.model.plan import Hunk, ShapeClass


class Part(NamedTuple):
    path: str
    role: Role
    classes: list[ShapeClass]
    hunks: list[Hunk]
    lines: int
    uses: frozenset[str]
    used: frozenset[str]


def parts_of(shapes: Iterable[ShapeClass], classification: Classification) -> list[Part]:
    """In path order. A class that spans files counts for that of its new code."""
    by_file: dict[str, list[ShapeClass]] = defaultdict(list)
    for shape in shapes:
        first = next((hunk for hunk in shape.hunks if not hunk.successor), shape.hunks[0])
        by_file[first.path].append(shape)
    return [_part(file, held, classification) for file, held in sorted(by_file.items())]


def _part(file: str, shapes: list[ShapeClass], classification: Classification) -> Part:
    hunks = [hunk for shape in shapes for hunk in shape.hunks]
    return Part(
        file,
        classification.roles[file],
        shapes,
        hunks,
        sum(hunk.span.size or 1 for hunk in hunks),
        frozenset().union(*(hunk.uses for hunk in hunks)),
        frozenset().union(*(hunk.used for hunk in hunks)),
    )


def class_ids(parts: Iterable[Part]) -> tuple[str, ...]:
    return tuple(shape.id for part in parts for shape in part.classes)


def lines_by_path(parts: Iterable[Part]) -> Counter[str]:
    return Counter({part.path: part.lines for part in parts})
