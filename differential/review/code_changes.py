"""What has become of the code under a comment since it was written, so that a reply of "Done" is easy to check."""

from collections.abc import Iterator, Mapping, Sequence

from differential.model.change import NEW, OLD, Span
from differential.model.kinds import CONTEXT
from differential.model.plan import Location
from differential.model.review import CodeChange
from differential.review.anchors import Anchor, follow, quoted
from differential.review.files import Files
from differential.review.last import differing, version_of
from differential.review.linemap import differences
from differential.text import decode, split_lines


def in_head(files: Files, anchor: Anchor) -> Anchor:
    """The same place in head. Removed lines stand where they were removed, which is where they would come back."""
    if anchor.side == NEW:
        return anchor
    head = files.text(anchor.path, NEW) or b""
    if not anchor.lines:
        return Anchor(anchor.path, NEW, 0, 0, head)
    start = anchor.start
    for span in differences(anchor.text, head):
        if span.old_start <= anchor.start:
            start = span.new_start if anchor.start < span.old_stop else anchor.start + span.new_stop - span.old_stop
    length = len(split_lines(head))
    start = max(min(start, length - 1), 0)
    return Anchor(anchor.path, NEW, start, min(start + len(anchor.lines), length), head)


def version_at(files: Files, path: str | None) -> dict[str, str]:
    """Of one file, or with None of the whole change. It tells of what has no lines to compare."""
    return {name: entry for name, entry in version_of(files.review).items() if path in (None, name)}


def code_change(
    files: Files, since: str, places: Sequence[Anchor], version: Mapping[str, str] | None, stale: Sequence[str]
) -> CodeChange:
    """`places` are in head as it was then: the comment's own, and then its other sites. The whole change has none."""
    path = places[0].path if places else None
    changed = [] if version is None else differing(version_at(files, path), version)
    if not places:
        return CodeChange(since=since, path=None, files=tuple(changed), is_stale=bool(stale))
    diff, other_lines = _diff_at(files, places[0])
    untouched = (follow(files, site) for site in places[1:] if not _diff_at(files, site)[0])
    return CodeChange(
        since=since,
        path=path,
        diff=tuple(diff),
        other_lines=other_lines,
        files=(places[0].path,) if diff or other_lines else tuple(changed),
        unchanged_sites=tuple(
            Location(path=at.path, line=at.lines.start + 1 if at.lines else None) for at in untouched
        ),
        is_stale=any(place.path in stale for place in places),
    )


def _diff_at(files: Files, anchor: Anchor) -> tuple[list[str], int]:
    """The edits in the lines or their context, as a fix is often a line beside them, and how many lines lie further."""
    found = follow(files, anchor)
    has_left_its_file = found.path != anchor.path and files.text(anchor.path, NEW)
    now = files.text(anchor.path if has_left_its_file else found.path, NEW) or b""
    spans = differences(anchor.text, now)
    lines_now = None if has_left_its_file else found.lines
    near = [
        span
        for span in spans
        if not anchor.lines or _is_near(span.on(OLD), anchor.lines) or (lines_now and _is_near(span.on(NEW), lines_now))
    ]
    diff = list(_unified(anchor.text, now, near))
    if has_left_its_file and found.lines:
        diff.append(f"@@ {found.path}:{found.lines.start + 1}")
        diff += (f"+{decode(line)}" for line in quoted(files.text(found.path, NEW) or b"", found.lines))
    return diff, sum(span.size for span in spans) - sum(span.size for span in near)


def _is_near(edited: range, lines: range) -> bool:
    return edited.start < lines.stop + CONTEXT and edited.stop > lines.start - CONTEXT


def _unified(then: bytes, now: bytes, spans: Sequence[Span]) -> Iterator[str]:
    """With no context but the few lines between two edits: the comment stands in its context already."""
    old, new = (quoted(text, range(len(text))) for text in (then, now))
    for above, span in zip([None, *spans], spans, strict=False):
        if above and span.new_start - above.new_stop <= CONTEXT:
            yield from (f" {decode(line)}" for line in new[above.new_stop : span.new_start])
        else:
            yield f"@@ line {span.new_start + 1}"
        yield from (f"-{decode(line)}" for line in old[span.old_start : span.old_stop])
        yield from (f"+{decode(line)}" for line in new[span.new_start : span.new_stop])
