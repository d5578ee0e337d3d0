"""A topic is the classes of one decision that can be skimmed: an edit in all its forms, or a move to one file."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, assert_never

from differential.grouping.local.word_changes import common_changes
from differential.model.classification import Classification
from differential.model.edit import Rewrite, summary_of
from differential.model.plan import Hunk, ShapeClass
from differential.model.tokens import ACCESS, Tokens, bare, is_name
from differential.similarity.tiers import sharing_a_key

Kind = Literal["sweep", "move", "copy", "format", "list", "imports", "removal", "docs", "comments", "snapshot"]
PROSE: tuple[Kind, ...] = ("docs", "comments")
EDITS: tuple[Kind, ...] = ("sweep", "list")  # One edit, or one family of edits, at many sites.

RENAME_LINES = 10  # What a hunk of no lines counts for: it stands for a whole file.
SHORTEST_SHARED_NAME = 4  # Two sweeps that both bring in `r` or `ctx` need not be one.


class Topic(NamedTuple):
    kind: Kind
    classes: list[ShapeClass]
    files: Counter[str]  # The changed lines in each.
    lines: int


def topic_of(kind: Kind, shapes: list[ShapeClass]) -> Topic:
    files = lines_by_file(hunk for shape in shapes for hunk in shape.hunks)
    return Topic(kind, shapes, files, files.total())


def lines_by_file(hunks: Iterable[Hunk]) -> Counter[str]:
    lines: dict[str, int] = defaultdict(int)
    for hunk in hunks:
        lines[hunk.path] += hunk.span.size or RENAME_LINES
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
        case "move" | "copy" | "format" | "removal":
            return shape.kind
        case "list":
            return _kind_of_list(shape, classification)
        case "sweep" | "combination":
            return "sweep"
        case "unique" | "generated":
            pass
        case _:
            assert_never(shape.kind)
    role = classification.roles[shape.hunks[0].path]
    if role in ("docs", "snapshot"):
        return role
    return "comments" if shape.hunks[0].prose and all(hunk.prose for hunk in shape.hunks) else None


def _kind_of_list(shape: ShapeClass, classification: Classification) -> Kind:
    if shape.is_imports:
        return "imports"
    if shape.rewrites or not all(hunk.prose for hunk in shape.hunks):
        return "list"
    return "docs" if any(classification.roles[hunk.path] == "docs" for hunk in shape.hunks) else "comments"


def topics_of(by_kind: Mapping[Kind, list[ShapeClass]], classification: Classification) -> Iterator[Topic]:
    """A list joins the sweep that makes its edit. Each other kind but moves is a single topic."""
    edits = [shape for kind in EDITS for shape in by_kind.get(kind, ())]
    for found in sharing_a_key(_edit_keys(edits, classification)):
        yield topic_of("list" if edits[found[0]].kind == "list" else "sweep", [edits[at] for at in found])
    moves = by_kind.get("move", [])
    for found in sharing_a_key(_move_keys(shape, classification) for shape in moves):
        yield topic_of("move", [moves[at] for at in found])
    yield from (topic_of(kind, shapes) for kind, shapes in by_kind.items() if kind not in (*EDITS, "move"))


def _main_rewrites(shape: ShapeClass) -> tuple[Rewrite, ...]:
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
    return [landing_of(first, classification).path if first.span.size else shape.id]


def _edit_keys(shapes: Sequence[ShapeClass], classification: Classification) -> Iterator[list[Hashable]]:
    """Its summary, the word that it changes, its family, its exemplar, and the commonest name that it brings in."""
    brought = list(map(_brought_in, shapes))
    spread: Counter[str] = Counter()
    for shape, names in zip(shapes, brought, strict=True):
        for name in names:
            spread[name] += len(shape.hunks)
    for shape, names in zip(shapes, brought, strict=True):
        keys: list[Hashable] = [("summary", summary_of(_main_rewrites(shape)) if shape.rewrites else shape.summary)]
        keys += [("summary", str(words)) for words in common_changes(shape.hunks, classification.change)[:1]]
        keys += [("exemplar", name) for hunk in shape.hunks[:2] for name in hunk.shown_by[:1]]
        if shape.family is not None:
            keys.append(("family", shape.family))
        if long_names := [name for name in names if len(name) >= SHORTEST_SHARED_NAME]:
            keys.append(("name", max(long_names, key=lambda name: (spread[name], name))))
        yield keys


def _brought_in(shape: ShapeClass) -> frozenset[str]:
    """The sites of a list differ, so only what they all bring in counts."""
    sites = shape.hunks if shape.kind == "list" else [shape.exemplar_hunk] if shape.exemplar_hunk else []
    return frozenset.intersection(*(site.uses - site.used for site in sites)) if sites else frozenset()
