"""The hunks that `show` draws, for a program: as places for an editor, and as JSON with their text."""

import json
from collections.abc import Callable, Iterator

from differential.model.change import NEW, OLD, Texts, original_key
from differential.model.plan import Hunk, Original
from differential.text import decode, legible, printable, split_lines
from differential.views.diff import chosen
from differential.views.index import Index
from differential.views.json import escape_for_logs
from differential.views.layout import Block, Layout
from differential.views.overview import other_places, without_lines
from differential.views.show import Showing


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
