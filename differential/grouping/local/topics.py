"""A topic is the classes of one decision that can be skimmed: a sweep in all its forms, or a move to one file."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, assert_never

from differential.model.classes import Classification, Hunk, ShapeClass
from differential.model.edit import Rewrite
from differential.model.tokens import ACCESS, Tokens, bare, is_name
from differential.model.wording import summary_of
from differential.similarity.tiers import sharing_a_key

Kind = Literal["sweep", "move", "copy", "format", "list", "removal", "docs", "comments", "snapshot"]
PROSE: tuple[Kind, ...] = ("docs", "comments")

RENAME_LINES = 10  # What a hunk of no lines counts for: it stands for a whole file.
SHORTEST_SHARED_NAME = 4  # Two sweeps that both bring in `r` or `ctx` need not be one.


class Topic(NamedTuple):
    kind: Kind
    classes: list[ShapeClass]
    files: Counter[int]  # The changed lines in each.
    lines: int


def topic_of(kind: Kind, shapes: list[ShapeClass]) -> Topic:
    files = lines_by_file(hunk for shape in shapes for hunk in shape.hunks)
    return Topic(kind, shapes, files, files.total())


def lines_by_file(hunks: Iterable[Hunk]) -> Counter[int]:
    lines: dict[int, int] = defaultdict(int)
    for hunk in hunks:
        lines[hunk.file] += hunk.span.size or RENAME_LINES
    return Counter(lines)


def lines_in(topics: Iterable[Topic]) -> int:
    return sum(topic.lines for topic in topics)


def size_of(shape: ShapeClass) -> int:
    return sum([hunk.span.size or RENAME_LINES for hunk in shape.hunks])


def kind_of(shape: ShapeClass, classification: Classification) -> Kind | None:
    """None for a class that is read closely."""
    if shape.hold:
        return None
    match shape.kind:
        case "move" | "copy" | "format" | "list" | "removal":
            return shape.kind
        case "sweep" | "combination":
            return "sweep"
        case "unique" | "generated":
            pass
        case _:
            assert_never(shape.kind)
    role = classification.roles[shape.hunks[0].file]
    if role in ("docs", "snapshot"):
        return role
    return "comments" if shape.hunks[0].prose and all(hunk.prose for hunk in shape.hunks) else None


def topics_of(kind: Kind, shapes: list[ShapeClass], classification: Classification) -> list[Topic]:
    """Each kind but sweeps, lists and moves is a single topic."""
    if kind == "list":
        return [topic_of(kind, [shape]) for shape in shapes]
    if kind not in ("sweep", "move"):
        return [topic_of(kind, shapes)]
    keys = _sweep_keys(shapes) if kind == "sweep" else (_move_keys(shape, classification) for shape in shapes)
    return [topic_of(kind, [shapes[at] for at in found]) for found in sharing_a_key(keys)]


def main_rewrites(shape: ShapeClass) -> tuple[Rewrite, ...]:
    """Of a sweep that renames something and does more besides, the rename."""
    is_rename = shape.rewrites and all(_is_a_name(part) for part in shape.rewrites[0])
    return shape.rewrites[:1] if is_rename else shape.rewrites


def _is_a_name(tokens: Tokens) -> bool:
    is_dotted = all(is_name(token) or token in ACCESS for token in tokens)
    return is_dotted and sum(len(bare(token)) for token in tokens) >= SHORTEST_SHARED_NAME


def landing_of(hunk: Hunk, classification: Classification) -> Hunk:
    """The new end of a move."""
    if hunk.span.new_stop > hunk.span.new_start or not hunk.moved_with:
        return hunk
    return classification.hunks[int(hunk.moved_with[0].removeprefix("h"))]


def _move_keys(shape: ShapeClass, classification: Classification) -> list[Hashable]:
    first = shape.hunks[0]
    return [landing_of(first, classification).file if first.span.size else shape.id]


def _sweep_keys(shapes: Sequence[ShapeClass]) -> Iterator[list[Hashable]]:
    """Its words, its family, its exemplar, and the most widespread name that it brings in."""
    brought = [shape.exemplar.uses - shape.exemplar.used if shape.exemplar else frozenset() for shape in shapes]
    spread: Counter[str] = Counter()
    for shape, names in zip(shapes, brought, strict=True):
        for name in names:
            spread[name] += len(shape.hunks)
    for shape, names in zip(shapes, brought, strict=True):
        keys: list[Hashable] = [("summary", summary_of(main_rewrites(shape)))]
        keys += [("exemplar", name) for hunk in shape.hunks[:2] for name in hunk.shown_by[:1]]
        if shape.family is not None:
            keys.append(("family", shape.family))
        if long_names := [name for name in names if len(name) >= SHORTEST_SHARED_NAME]:
            keys.append(("name", max(long_names, key=lambda name: (spread[name], name))))
        yield keys
