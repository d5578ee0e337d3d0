"""Copies, and words for them."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from differential.grouping.local.parts import Part
from differential.grouping.local.wording import NAMED, file_names, listed, main_folder, one_place, places
from differential.model.change import NEW
from differential.model.classes import Classification, Hunk, ShapeClass
from differential.model.proof import Copy
from differential.text import count


def copies_in(hunks: Iterable[Hunk]) -> list[Copy]:
    return list(dict.fromkeys(hunk.proof for hunk in hunks if isinstance(hunk.proof, Copy)))


def mostly_copied(parts: Sequence[Part], classification: Classification) -> dict[int, list[Copy]]:
    """The files in which near copies outweigh the other new work, with their copies."""
    by_file: dict[int, list[Copy]] = {part.file: [] for part in parts if any(shape.is_copy for shape in part.classes)}
    for copy in copies_in(hunk for hunk in classification.hunks if hunk.file in by_file):
        if copy.lines.side == NEW:
            by_file[copy.lines.file].append(copy)

    def is_copied(part: Part) -> bool:
        others = sum(hunk.span.size for shape in part.classes if not shape.is_copy for hunk in shape.hunks)
        return sum(len(copy.lines.numbers) for copy in by_file.get(part.file, ())) > others

    return {part.file: by_file[part.file] for part in parts if is_copied(part)}


def originals_of(copies: Sequence[Copy]) -> Counter[str]:
    """The copied lines, by the path that they come from."""
    lines: Counter[str] = Counter()
    for copy in copies:
        lines[copy.original.version.path] += len(copy.lines.numbers)
    return lines


def near_copy_labels(
    shapes: Sequence[ShapeClass], copies: Sequence[Copy], classification: Classification
) -> Iterator[str]:
    """For the classes that hold what differs. Best first."""
    files = classification.change.files
    lines: Counter[str] = Counter()
    for copy in copies:
        lines[files[copy.lines.file].path] += len(copy.lines.numbers)
    names, originals = file_names(lines), originals_of(copies)
    added = (*names, *(name for hunk in shapes[0].hunks for name in hunk.defines))
    if len(shapes) == 1 and shapes[0].summary.startswith(added):
        yield f"Add {shapes[0].summary}"
    if originals.keys() == lines.keys():
        yield from (f"Add copies within {place}" for place in places(lines))
    elif len(lines) == 1:
        is_new = files[copies[0].lines.file].status == "added"
        sources = [*(places(originals) if len(originals) == 1 else ()), _last_folder(originals)]
        for source in (source for source in sources if source not in ("", names[0])):
            what = "copied from" if source.endswith("/") else "a copy of"
            yield f"Add {names[0]}, {what} {source}" if is_new else f"Add to {names[0]}, copied from {source}"
    else:
        here, there = _last_folder(lines), _last_folder(originals)
        if here and there and here != there:
            yield f"Copies from {there} in {here}"
        yield from [f"Add {listed(names)} as copies"] * (len(names) <= NAMED)
    if len(lines) > 1 and len(originals) <= NAMED and originals.keys().isdisjoint(lines):
        yield f"Copies of {listed(file_names(originals))}"
    what = count(len(copies), "copy", "copies")
    yield from (f"Add {what} to {place}" for place in one_place(lines))
    yield f"Add {what}"


def _last_folder(lines: Counter[str]) -> str:
    folder = main_folder(lines)
    return folder and posixpath.basename(folder[:-1]) + "/"
