"""A later round of a review: the plan, with its partly seen hunks cut into parts, and what is new since a version."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import NamedTuple

from differential.events import Events
from differential.git.ranges import commit_id, resolve
from differential.git.repository import Repository
from differential.model.change import NEW, OLD, Comparison, Span, original_key
from differential.model.classification import Classification
from differential.model.plan import Hunk, OutlineEntry, Plan, Since
from differential.model.proof import Original
from differential.model.review import ChangedFile, Mark
from differential.pipeline import PlanRequest, classified
from differential.review.files import Files
from differential.review.last import Review, entries_of
from differential.review.seen.compare import Against, FileComparison, SeenText
from differential.review.seen.marks import Seen, seen_texts
from differential.similarity.hashing import canonical_hash


class Earlier(NamedTuple):
    """A whole version of the change, as if all of it were marked."""

    head: str
    texts: Sequence[SeenText]
    was_read: bool = False  # The user says that all of it was read, marked or not.


class HunkPart(NamedTuple):
    span: Span
    against: Against | None = None
    note: str | None = None


class _Run(NamedTuple):
    """Adjoining lines of one side that fare alike."""

    seen: bool
    against: Against | None
    note: str | None
    length: int


def version_at(request: PlanRequest, old_head: str, events: Events, *, was_read: bool) -> Earlier:
    """The change as it was at `old_head`, against that commit's own merge base with the present target."""
    head, target = commit_id(request.repository, old_head), request.comparison.target
    old = resolve(request.repository, [f"{target}...{head}"]) if target else Comparison(None, head, None, old_head)
    classification = classified(replace(request, comparison=old), events)
    marks: list[Mark] = []
    texts: dict[str, bytes] = {}
    for file in _files_of(classification, classification.change.files).values():
        version = Mark("", file.path, original_key("base", file.path), file.path)
        texts |= {version.base: file.base, version.head: file.head}
        for hunk in file.hunks:
            read = hunk.why in (None, "format", "repeat")
            marks.append(file.mark_on(hunk, version)._replace(read=read, id=len(marks)))
    return Earlier(head, seen_texts(marks, "", texts.__getitem__, lambda _: True), was_read)


def sweep_files(classification: Classification) -> dict[str, ChangedFile]:
    """The files in which marks can change which hunk is an exemplar."""
    sweeps = (shape for shape in classification.classes.values() if shape.kind == "sweep")
    return _files_of(classification, {hunk.path for shape in sweeps for hunk in shape.hunks})


def already_read(files: Mapping[str, ChangedFile], texts: Iterable[SeenText]) -> set[str]:
    in_file = defaultdict(list)
    for text in texts:
        in_file[text.path].append(text)
    found = (FileComparison(file, in_file[path]) for path, file in files.items() if in_file[path])
    return {
        hunk.id
        for each in found
        for hunk in each.file.hunks
        if (marks := each.marks_on(hunk)) and all(m.read for m in marks)
    }


def _files_of(classification: Classification, paths: Collection[str]) -> dict[str, ChangedFile]:
    """Before there is a plan."""
    changed, hunks = classification.change.files, defaultdict(list)
    for hunk in classification.hunks:
        if hunk.path in paths:
            hunks[hunk.path].append(hunk.in_plan("skim"))
    return {
        file.path: ChangedFile(
            file.path, file.old.data, file.new.data, hunks[file.path], file.old.path, entries_of(file)
        )
        for file in changed.values()
        if file.path in paths
    }


def later_round(repository: Repository, review: Review, marked: Sequence[SeenText], earlier: Earlier | None) -> Review:
    """With its state, and with the hunks that were partly seen cut into parts."""
    files = Files(repository, review)
    by_marks = Seen(files, marked)
    by_version = Seen(files, earlier.texts) if earlier else None
    sources = [by_version, by_marks] if by_version and earlier and earlier.was_read else [by_marks]
    parts = {}
    for path in {path for source in sources for path in source.paths if path in files.planned}:
        found = [source.of(path) for source in sources]
        for hunk in found[0].file.hunks:
            if hunk.size and hunk.action == "read" and (own := _parts(hunk, found)) != [HunkPart(hunk.span)]:
                parts[hunk.id] = own
    review = _cut(review, parts, sources[0])

    if earlier and by_version:
        given = by_version.seen_among(review.plan.hunks) if earlier.was_read else frozenset()
        since = _since(earlier.head, review.plan, by_version)
        review = replace(review, given=given, state=review.state._replace(since=since))
    return replace(review, state=by_marks.state(review, by_marks.seen_among(review.plan.hunks)))


def _since(head: str, plan: Plan, earlier: Seen) -> Since:
    """A hunk that has, or stands for, something of the earlier version is changed. Any other is new."""
    new, changed, paths = list[str](), list[str](), set(earlier.paths)
    for hunk in plan.hunks:
        found = earlier.of(hunk.path) if hunk.path in paths else None
        if not (found and found.marks_on(hunk)):
            (changed if found and found.retired_by(hunk) else new).append(hunk.id)
    return Since(head=head, new=new, changed=changed, withdrawn=earlier.withdrawn())


def _parts(hunk: Hunk, found: Sequence[FileComparison]) -> list[HunkPart]:
    """They tile the hunk. Each is seen, or is read, as a whole."""
    olds, news = (list(_runs(hunk, side, found)) for side in (OLD, NEW))
    old_at, _, new_at, _ = hunk.span
    parts = []
    while olds or news:
        # A part that is read against the seen text does not draw its old lines, so it takes only seen ones.
        if olds and news and olds[0].seen == bool(news[0].seen or news[0].against):
            old, run = olds.pop(0).length, news.pop(0)
            new = run.length
        elif olds and not (news and news[0].seen and any(not (run.seen or run.against) for run in news)):
            run = olds.pop(0)
            old, new = run.length, 0
        else:
            run = news.pop(0)
            old, new = 0, run.length
        parts.append(HunkPart(Span(old_at, old_at + old, new_at, new_at + new), run.against, run.note))
        old_at, new_at = old_at + old, new_at + new
    return parts


def _runs(hunk: Hunk, side: int, found: Sequence[FileComparison]) -> Iterator[_Run]:
    first = found[0]

    def how_read(at: int) -> tuple[Against | None, str | None]:
        if side == NEW and at in first.against:
            return first.against[at], None
        return None, first.reasons[side].get(at)

    seen = set[int]().union(*(each.seen_lines(hunk, side) for each in found))
    for is_seen, lines in groupby(hunk.span.on(side), seen.__contains__):
        if is_seen:
            yield _Run(True, None, None, len(list(lines)))
        else:
            yield from (_Run(False, *way, len(list(same))) for way, same in groupby(lines, how_read))


def _cut(review: Review, parts: Mapping[str, Sequence[HunkPart]], seen: Seen) -> Review:
    """Classes and groups stay as they are."""
    if not parts:
        return review
    plan, texts = review.plan, dict(review.texts)
    ids: dict[str, list[str]] = {}
    number = 0
    for hunk in plan.hunks:
        size = len(parts[hunk.id]) if hunk.id in parts else 1
        ids[hunk.id] = [f"h{n}" for n in range(number, number + size)]
        number += size

    def renamed(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(new for name in names for new in ids[name])

    # The views have one seen text for each file, so several stand one after another.
    starts: dict[SeenText, int] = {}
    for path in {hunk.path for hunk in plan.hunks if hunk.id in parts}:
        used = list(dict.fromkeys(against.text for against in seen.of(path).against.values()))
        starts.update(zip(used, accumulate((len(text.lines[NEW]) for text in used), initial=0), strict=False))
        joined = b"".join(
            [*(text.head.removesuffix(b"\n") + b"\n" for text in used[:-1]), *(t.head for t in used[-1:])]
        )
        texts[original_key("seen", path)] = (joined, joined)

    declared = defaultdict(list)
    for entry in (entry for group in plan.groups for entry in group.outline):
        declared[entry.path].append(entry)
    hunks: dict[str, Hunk] = {}
    for hunk in plan.hunks:
        successor = hunk.successor and ids[hunk.successor][0]
        linked = replace(
            hunk, shown_by=renamed(hunk.shown_by), moved_with=renamed(hunk.moved_with), successor=successor
        )
        pieces = [_piece(linked, part, seen.of(hunk.path), starts) for part in parts.get(hunk.id, ())] or [linked]
        for name, piece in zip(ids[hunk.id], pieces, strict=True):
            scope = hunk.scope if piece is pieces[0] else _scope_of(piece, declared[hunk.path])
            hunks[name] = replace(piece, id=name, scope=scope)
    classes = tuple(
        replace(
            shape,
            hunks=tuple(hunks[name] for name in renamed(shape.hunk_ids)),
            exemplar=shape.exemplar and ids[shape.exemplar][0],
        )
        for shape in plan.classes
    )
    steps = tuple(replace(step, hunk_ids=renamed(step.hunk_ids)) for step in plan.reading_plan)
    read_hunks = plan.audit.read_hunks + len(hunks) - len(plan.hunks)
    audit = replace(plan.audit, read_hunks=read_hunks, failed_proofs=renamed(plan.audit.failed_proofs))
    plan = replace(plan, hunks=tuple(hunks.values()), classes=classes, reading_plan=steps, audit=audit)
    return replace(review, plan=plan, texts=texts)


def _scope_of(piece: Hunk, declared: Sequence[OutlineEntry]) -> str | None:
    """A later part of a hunk may lie in another declaration than the hunk starts in, which is still its `scope`."""
    lines = piece.span.on(NEW) or range(piece.span.new_start - 1, piece.span.new_start)
    in_head = (each for each in declared if each.change != "removed" and each.kind != "file")
    found = [each for each in in_head if each.line <= lines.stop and lines.start < each.end_line]
    around = [each for each in found if each.line <= lines.start + 1]
    entry = max(around, key=lambda each: each.line) if around else min(found, key=lambda each: each.line, default=None)
    if entry is None:
        return None
    return piece.scope if f".{piece.scope}".endswith(f".{entry.name}") else entry.name


def _piece(hunk: Hunk, part: HunkPart, found: FileComparison, starts: Mapping[SeenText, int]) -> Hunk:
    if part.span == hunk.span and not part.against:
        return replace(hunk, note=part.note)
    sides = [b"".join(map(found.lines[side].__getitem__, part.span.on(side))) for side in (OLD, NEW)]
    original = None
    if part.against:
        text, lines = part.against
        original = Original.in_texts("seen", hunk.path, starts[text] + lines.start, starts[text] + lines.stop)
        sides.append(b"".join(text.lines[NEW][lines.start : lines.stop]))
    digest = canonical_hash((hunk.path, hunk.scope, *sides))
    return replace(hunk, span=part.span, original=original, note=part.note or hunk.note, digest=digest)
