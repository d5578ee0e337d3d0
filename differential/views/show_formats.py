"""What `show` draws, for other programs: a diff for a pager, places for an editor, and JSON."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

from differential.git.listing import Entry, Pair
from differential.git.series import raw_paths
from differential.model.change import ABSENT, NEW, OLD, Texts, original_key
from differential.model.plan import Hunk, Original
from differential.text import decode, legible, printable, split_lines
from differential.views import captions
from differential.views.index import Index
from differential.views.json import escape_for_logs
from differential.views.layout import Block, Fold, Layout, Placed
from differential.views.overview import other_places, place, without_lines
from differential.views.patch import NO_NEWLINE, file_header, group_heading, hunk_header, remark, text_header
from differential.views.rows import Line, Note, Rows, of_withdrawn
from differential.views.show import Showing

_REGULAR = 0o100644


def chosen(index: Index, showing: Showing, hunks: Sequence[Hunk]) -> tuple[list[Hunk], list[Hunk]]:
    """Of the hunks that were asked for, those that are left, and those that are set aside as seen."""
    parts: tuple[list[Hunk], list[Hunk]] = [], []
    for hunk in hunks:
        if showing.only is None or hunk.id in showing.only:
            parts[index.is_seen(hunk) and not (showing.everything or hunk.id in showing.opened)].append(hunk)
    return parts


def render_diff(index: Index, texts: Texts, showing: Showing, files: Mapping[str, Pair]) -> Iterator[bytes]:
    """`files` gives the modes."""
    layout, rows = Layout(index), Rows(index, texts)
    paths = None if showing.only is None else {index.hunks[name].path for name in showing.only}
    for notice in index.plan.notices:
        places = [(notice.path, notice.line), *other_places(notice)]
        if where := next((each for each in places if paths is None or each[0] in paths), None):
            yield remark(f"! {place(*where)}: {notice.message}")
    for gone in (gone for gone in index.withdrawn if paths is None or gone.path in paths):
        title, lines = of_withdrawn(gone)
        yield from (remark(title), *(remark(line.sign + _text(line)) for line in lines if isinstance(line, Line)))
    for group in index.plan.groups:
        left, seen = chosen(index, showing, index.in_group[group.id])
        if left or seen:
            yield group_heading(group)
        above: tuple[bytes, int] = b"", 0  # The last file's header, and the line of head that its hunks have reached.
        for entry in layout.entries(left, showing.way, showing.context):
            if isinstance(entry, Fold) or not entry.parts:
                yield _without_rows(entry, index)
                above = b"", 0
                continue
            for old, new, text in _hunks(entry, rows, index):
                header = _header(entry.path, index, files, bool(old))
                yield header * (header != above[0] or new.start < above[1]) + text
                above = header, new.stop
        if seen:
            yield remark(captions.about_seen(seen).text)


def _without_rows(entry: Block | Fold, index: Index) -> bytes:
    if isinstance(entry, Fold):
        return remark(captions.about_fold(entry.hunks, index).text)
    return remark(f"{entry.path}: {without_lines(entry.hunks[0])}")


def _header(path: str, index: Index, files: Mapping[str, Pair], has_old_lines: bool) -> bytes:
    file = index.files[path]
    # A change of mode is a hunk of its own. A new file that is read against an original has old lines.
    mode = (files[path].new.mode or files[path].old.mode) if path in files else _REGULAR
    modes = ABSENT if file.status == "added" and not has_old_lines else mode, mode * (file.status != "deleted")
    old, new = (Entry(name, mode, None) for name, mode in zip(raw_paths(file), modes, strict=True))
    return b"".join(chain(file_header(old, new), text_header(old, new)))


def _hunks(block: Block, rows: Rows, index: Index) -> Iterator[tuple[range, range, bytes]]:
    """One for each run of adjoining lines. Words may stand only after its `@@`."""
    for part in [Block([hunk], [Placed(hunk)], True) for hunk in block.hunks] if block.listed else [block]:
        runs: list[list[Line | Note]] = [[]]
        for row in rows.of(part, syntax=False):
            if isinstance(row, Line):
                # A pager cannot dim a neighbour, so one that was rewritten or seen is drawn as it stands in head.
                is_seen = row.aside and row.new and row.hunk and index.is_seen(row.hunk)
                runs[-1].append(row._replace(sign=" ") if is_seen or row.sign == "~" else row)
            elif isinstance(row, Note) and row.kind != "comment":
                runs[-1].append(row)
            if isinstance(row, Note) and row.kind == "elided":
                runs.append([])
        yield from (_hunk(run, captions.scope_of(part)) for run in runs if run)


def _hunk(run: list[Line | Note], scope: str) -> tuple[range, range, bytes]:
    lines = [row for row in run if isinstance(row, Line)]
    first, hunk = next((at, line.hunk) for at, line in enumerate(lines) if line.hunk)
    sides = []
    for other, start, numbers in (
        ("+", hunk.span.old_start, [None if line.original else line.old for line in lines]),
        ("-", hunk.span.new_start, [line.new for line in lines]),
    ):
        own = [number for line, number in zip(lines, numbers, strict=True) if line.sign != other]
        start = next((number - 1 - at for at, number in enumerate(own) if number), start - first)
        sides.append(range(max(start, 0), max(start, 0) + len(own)))
    notes = (row.text for row in run if isinstance(row, Note) and row.kind != "unended")
    body = [hunk_header(sides[0], sides[1], " · ".join(filter(None, dict.fromkeys([scope, *notes]))))]
    for row in run:
        if isinstance(row, Line):
            body.append(f"{row.sign}{_text(row)}\n".encode())
        elif row.kind == "unended":
            body.append(NO_NEWLINE)
    return sides[0], sides[1], b"".join(body)


def _text(line: Line) -> str:
    return "".join(segment.text for segment in line.segments)


def render_quickfix(index: Index, showing: Showing, locate: Callable[[str], str]) -> Iterator[str]:
    """The notices, and then a line for each stop. `locate` gives a path as the editor can open it."""

    def entry(path: str, line: int | None, *words: str | None) -> str:
        return printable(f"{locate(path)}:{line or 1}: {' · '.join(filter(None, words))}") + "\n"

    paths = _paths(index, showing)
    for notice in index.plan.notices:
        for path, line in [(notice.path, notice.line), *other_places(notice)]:
            if paths is None or path in paths:
                yield entry(path, line, f"! {notice.message}")
    layout = Layout(index)
    for group in index.plan.groups:
        left, _ = chosen(index, showing, index.in_group[group.id])
        for block in layout.entries(left, showing.way, showing.context):
            if isinstance(block, Block):
                for hunks in [[hunk] for hunk in block.hunks] if block.listed else [block.hunks]:
                    first = hunks[0]
                    yield entry(
                        first.path, first.new_start, f"{group.id} {group.label}", first.scope, _size(hunks, index)
                    )


def _size(hunks: list[Hunk], index: Index) -> str:
    if not hunks[0].size:
        return without_lines(hunks[0])
    size = f"+{sum(hunk.new_count for hunk in hunks)} -{sum(hunk.old_count for hunk in hunks)}"
    return size + ", in a deleted file" * (index.files[hunks[0].path].status == "deleted")


def render_hunks_json(index: Index, texts: Texts, showing: Showing) -> bytes:
    cache: dict[str, list[list[bytes]]] = {}

    def text(key: str, side: int, start: int, stop: int) -> str:
        if key not in cache:
            cache[key] = [split_lines(legible(data)) for data in texts[key]]
        return decode(b"".join(cache[key][side][max(start, 0) : stop]))

    def text_of(original: Original) -> str:
        start = original.start - 1
        return text(original_key(original.side, original.path), OLD, start, start + original.count)

    def described(hunk: Hunk) -> dict[str, object]:
        old_start, old_stop, start, stop = hunk.span
        context, original = showing.context * bool(hunk.size), hunk.original
        return hunk.model_dump() | {
            "seen": index.is_seen(hunk),
            "group": index.group_of(hunk).id,
            "old_text": text(hunk.path, OLD, old_start, old_stop),
            "new_text": text(hunk.path, NEW, start, stop),
            "before": text(hunk.path, NEW, start - context, start),
            "after": text(hunk.path, NEW, stop, stop + context),
            "original_text": original and text_of(original),
        }

    plan, paths = index.plan, _paths(index, showing)
    asked = {group.id: chosen(index, showing, index.in_group[group.id])[0] for group in plan.groups}
    notices = (n for n in plan.notices if paths is None or paths & {n.path, *(other.path for other in n.also_at)})
    document = {
        "source": plan.source.model_dump(),
        "notices": [notice.model_dump() for notice in notices],
        "withdrawn": [gone.model_dump() for gone in index.withdrawn if paths is None or gone.path in paths],
        "groups": [group.model_dump(exclude={"outline"}) for group in plan.groups if asked[group.id]],
        "hunks": [described(hunk) for hunks in asked.values() for hunk in hunks if showing.way(hunk) != "fold"],
    }
    return escape_for_logs(json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace")) + b"\n"


def _paths(index: Index, showing: Showing) -> set[str] | None:
    return None if showing.only is None else {index.hunks[name].path for name in showing.only}
