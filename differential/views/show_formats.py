"""What `show` draws, for other programs: a diff for a pager, places for an editor, and JSON."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain

from differential.git.listing import Pair, TreeEntry
from differential.git.series import raw_paths
from differential.model.change import ABSENT, NEW, OLD, REGULAR, Texts, original_key
from differential.model.plan import Group, Hunk
from differential.model.proof import Original
from differential.model.published import published_fields
from differential.text import decode, legible, printable, split_lines
from differential.views import captions
from differential.views.index import Index
from differential.views.json import to_json
from differential.views.layout import Block, Fold, Layout, Placed, Showing
from differential.views.overview import Flag, dotted, flags, place, without_lines
from differential.views.patch import NO_NEWLINE, file_header, group_heading, hunk_header, remark, text_header
from differential.views.rows import CodeLine, DiffRows, NoteLine


def render_diff(index: Index, texts: Texts, showing: Showing, files: Mapping[str, Pair]) -> Iterator[bytes]:
    """For a pager. Its line numbers are head's, and it is not meant to be applied. `files` gives the modes."""
    layout, rows, is_shown = Layout(index), DiffRows(index, texts), showing.path_filter(index)
    for flag in _flags(index, is_shown):
        yield remark(f"{flag.sign} {place(*flag.places[0])}: {flag.words}")
    for gone in index.withdrawn:
        if is_shown(gone.path):
            title, lines = rows.withdrawn(gone, context=0)
            yield remark(title)
            yield from (remark(line.sign + line.text) for line in lines if isinstance(line, CodeLine))
    for group in index.plan.groups:
        if entries := layout.of_group(group, showing, for_screen=False):
            yield group_heading(group)
            yield from _group_diff(entries, rows, index, files)


def _flags(index: Index, is_shown: Callable[[str], bool]) -> list[Flag]:
    """Each with only the places that are shown."""
    limited = (flag._replace(places=[at for at in flag.places if is_shown(at[0])]) for flag in flags(index))
    return [flag for flag in limited if flag.places]


def _group_diff(
    entries: list[Block | Fold], rows: DiffRows, index: Index, files: Mapping[str, Pair]
) -> Iterator[bytes]:
    """A file's header is written again after a remark, and where the plan goes back up the file."""
    last_header, reached = b"", 0
    for entry in entries:
        if isinstance(entry, Fold):
            yield remark(captions.about_fold(entry, index).text)
            last_header = b""
        elif not entry.parts:
            yield remark(f"{entry.path}: {without_lines(entry.hunks[0])}")
            last_header = b""
        else:
            for old, new, text in _hunks(entry, rows, index):
                header = _header(entry.path, index, files, has_old_lines=bool(old))
                yield text if header == last_header and new.start >= reached else header + text
                last_header, reached = header, new.stop


def _header(path: str, index: Index, files: Mapping[str, Pair], has_old_lines: bool) -> bytes:
    file = index.files[path]
    # A change of mode is a hunk of its own. A new file that is read against an original has old lines.
    mode = (files[path].new.mode or files[path].old.mode) if path in files else REGULAR
    old_path, new_path = raw_paths(file)
    old = TreeEntry(old_path, ABSENT if file.status == "added" and not has_old_lines else mode, None)
    new = TreeEntry(new_path, ABSENT if file.status == "deleted" else mode, None)
    return b"".join(chain(file_header(old, new), text_header(old, new)))


def _hunks(block: Block, rows: DiffRows, index: Index) -> Iterator[tuple[range, range, bytes]]:
    """One for each run of adjoining lines. Words may stand only after its `@@`."""
    for part in [Block([hunk], [Placed(hunk)], True) for hunk in block.hunks] if block.listed else [block]:
        runs: list[list[CodeLine | NoteLine]] = [[]]
        for row in rows.of(part, syntax=False):
            if isinstance(row, CodeLine):
                # A pager cannot dim a neighbour, so one that was rewritten or seen is drawn as it stands in head.
                is_seen = row.aside and row.new and row.hunk and index.is_seen(row.hunk)
                runs[-1].append(row._replace(sign=" ") if is_seen or row.sign == "~" else row)
            elif isinstance(row, NoteLine) and row.kind != "comment":
                runs[-1].append(row)
            if isinstance(row, NoteLine) and row.kind == "elided":
                runs.append([])
        yield from (_hunk(run, captions.scope_of(part)) for run in runs if run)


def _hunk(run: list[CodeLine | NoteLine], scope: str) -> tuple[range, range, bytes]:
    lines = [row for row in run if isinstance(row, CodeLine)]
    above, hunk = next((at, line.hunk) for at, line in enumerate(lines) if line.hunk)
    old = _side(
        [None if line.original else line.old for line in lines if line.sign != "+"], hunk.span.old_start - above
    )
    new = _side([line.new for line in lines if line.sign != "-"], hunk.span.new_start - above)
    notes = (row.text for row in run if isinstance(row, NoteLine) and row.kind != "unended")
    body = [hunk_header(old, new, dotted(*dict.fromkeys([scope, *notes])))]
    for row in run:
        if isinstance(row, CodeLine):
            body.append(f"{row.sign}{row.text}\n".encode())
        elif row.kind == "unended":
            body.append(NO_NEWLINE)
    return old, new, b"".join(body)


def _side(numbers: list[int | None], start_if_unnumbered: int) -> range:
    """The zero-based lines that one side of a hunk takes, counted back from the first that has a number."""
    start = max(next((number - 1 - at for at, number in enumerate(numbers) if number), start_if_unnumbered), 0)
    return range(start, start + len(numbers))


def render_quickfix(index: Index, showing: Showing, locate: Callable[[str], str]) -> Iterator[str]:
    """The notices and annotations, and then a line for each stop. `locate` gives a path as the editor can open it."""

    def stop(path: str, line: int | None, *words: str | None) -> str:
        return printable(f"{locate(path)}:{line or 1}: {dotted(*words)}") + "\n"

    layout, is_shown = Layout(index), showing.path_filter(index)
    for flag in _flags(index, is_shown):
        yield from (stop(path, line, f"{flag.sign} {flag.words}") for path, line in flag.places)
    for group in index.plan.groups:
        for block in layout.of_group(group, showing, for_screen=False):
            if isinstance(block, Block):
                for hunks in [[hunk] for hunk in block.hunks] if block.listed else [block.hunks]:
                    first = hunks[0]
                    yield stop(
                        first.path, first.new_start, f"{group.id} {group.label}", first.scope, _size(hunks, index)
                    )


def _size(hunks: list[Hunk], index: Index) -> str:
    if not hunks[0].size:
        return without_lines(hunks[0])
    size = f"+{sum(hunk.new_count for hunk in hunks)} -{sum(hunk.old_count for hunk in hunks)}"
    return f"{size}, in a deleted file" if index.files[hunks[0].path].status == "deleted" else size


def render_hunks_json(index: Index, texts: Texts, showing: Showing) -> bytes:
    cache: dict[str, list[list[bytes]]] = {}

    def text(key: str, side: int, start: int, stop: int) -> str:
        if key not in cache:
            cache[key] = [split_lines(legible(data)) for data in texts[key]]
        return decode(b"".join(cache[key][side][max(start, 0) : stop]))

    def text_of(original: Original) -> str:
        return text(original_key(original.side, original.path), OLD, original.first, original.stop)

    def described(hunk: Hunk) -> dict[str, object]:
        old_start, old_stop, start, stop = hunk.span
        context, original = showing.context if hunk.size else 0, hunk.original
        return published_fields(hunk) | {
            "seen": index.is_seen(hunk),
            "group": index.group_of(hunk).id,
            "old_text": text(hunk.path, OLD, old_start, old_stop),
            "new_text": text(hunk.path, NEW, start, stop),
            "before": text(hunk.path, NEW, start - context, start),
            "after": text(hunk.path, NEW, stop, stop + context),
            "original_text": original and text_of(original),
        }

    def without_outline(group: Group) -> dict[str, object]:
        return {name: value for name, value in published_fields(group).items() if name != "outline"}

    plan, is_shown = index.plan, showing.path_filter(index)
    asked = {
        group.id: [hunk for hunk in showing.hunks_of(group, index) if not showing.hides_as_seen(hunk, index)]
        for group in plan.groups
    }
    notices = [notice for notice in plan.notices if any(is_shown(at.path) for at in notice.places)]
    uncovered = [each for each in plan.annotations if not each.is_finding]
    document = {
        "source": plan.source,
        "summary": plan.summary,
        "notices": notices,
        "annotations": [each for each in (*index.findings, *uncovered) if is_shown(each.path)],
        "withdrawn": [gone for gone in index.withdrawn if is_shown(gone.path)],
        "groups": [without_outline(group) for group in plan.groups if asked[group.id]],
        "hunks": [described(hunk) for hunks in asked.values() for hunk in hunks if showing.way(hunk) != "fold"],
    }
    return to_json(document)
