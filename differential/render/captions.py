"""What `show`, `explain` and the page say about a file, a hunk or a fold. Nothing here is escaped yet."""

from collections.abc import Sequence
from typing import NamedTuple

from differential.model.plan import File, Hunk, Notice
from differential.render.index import Index, first_line, lines_in
from differential.render.layout import Block
from differential.render.overview import churn, place_of, some
from differential.text import count


class Caption(NamedTuple):
    text: str
    other: Hunk | None = None  # The exemplar or the other end, to which a page can link.


def about_file(file: File) -> str:
    if file.status == "renamed":
        similar = f", {file.rename_similarity}% similar" if file.rename_similarity not in (None, 100) else ""
        return f"renamed from {file.old_path}{similar}"
    return {"added": "new file", "deleted": "deleted file"}.get(file.status, "")


def scope_of(block: Block) -> str:
    """The declaration that the block starts in. The top of a file needs no saying."""
    first = block.hunks[0]
    return "" if first_line(first) == 1 else first.scope or ""


def about_hunk(hunk: Hunk, index: Index) -> list[Caption]:
    """What a reader of a hunk must know, and cannot tell from its lines."""
    captions = []
    for other in (index.hunks[name] for name in hunk.moved_with):
        scope = f" in {other.scope}" if other.scope else ""
        where = f"{place_of(other)}{scope} ({other.id}, {'read' if other.action == 'read' else 'skipped'})"
        captions.append(Caption(f"moved here from {where}" if hunk.new_count else f"moved to {where}", other))
    if repeats := index.repeats_of.get(hunk.id):
        files = len({repeat.path for repeat in repeats})
        captions.append(Caption(f"stands for {count(len(repeats), 'skipped repeat')} in {count(files, 'file')}"))
    # Where marks fold all that is old, it goes without saying that the rest is new.
    if index.since and (news := index.news.get(hunk.id)) and (news == "changed" or not index.seen):
        captions.append(Caption(f"{news} since {index.since.head[:10]}"))
    if hunk.size and hunk.note:
        captions.append(Caption(hunk.note))
    return captions


def tag(hunk: Hunk, index: Index) -> str:
    """In a word, what becomes of a hunk that is set aside: the group that reads it, or that none does."""
    if hunk.action == "read":
        return "seen" if index.is_seen(hunk) else index.group_of(hunk).id
    return hunk.action


def about_notice(notice: Notice, where: tuple[str, int]) -> str:
    """A notice with many places speaks of them all, which is said once."""
    return notice.message if where == (notice.path, notice.line) else notice.kind.replace("_", " ")


def about_elided(hunks: Sequence[Hunk], index: Index) -> Caption:
    ids = hunks[0].id if len(hunks) == 1 else f"{hunks[0].id} to {hunks[-1].id}"
    size = churn(sum(hunk.old_count for hunk in hunks), sum(hunk.new_count for hunk in hunks))
    fates = some(list(dict.fromkeys(_fate(hunk, index) for hunk in hunks)))
    return Caption(f"{ids}: {size}, {fates}", hunks[0])


def _fate(hunk: Hunk, index: Index) -> str:
    if hunk.action == "read":
        return "seen" if index.is_seen(hunk) else f"read in {index.group_of(hunk).id}"
    if hunk.why == "move" and hunk.moved_with:
        path = index.hunks[hunk.moved_with[0]].path
        return "moved within the file" if path == hunk.path else f"moved {'from' if hunk.new_count else 'to'} {path}"
    return {"repeat": "repeated from elsewhere", "format": "layout only"}.get(hunk.why or "", "generated")


def about_fold(hunks: Sequence[Hunk], index: Index) -> Caption:
    """How many hunks are folded, and why."""
    first = hunks[0]
    where, size = _where(hunks), count(lines_in(hunks), "line")
    if first.why == "repeat":
        shown_by = list(dict.fromkeys(name for hunk in hunks for name in hunk.shown_by))
        words = f"{count(len(hunks), 'repeat')} of {some(shown_by)} in {where}, {size}"
        summaries = {index.classes[hunk.class_id].summary for hunk in hunks}
        summary = summaries.pop() if len(summaries) == 1 else None
        return Caption(f"{words}: {summary}" if summary else words, index.hunks[shown_by[0]])
    if first.why == "move":
        return _about_move(hunks, index)
    if first.why == "format":
        return Caption(f"{count(len(hunks), 'hunk')} of layout only in {where}, {size}")
    return Caption(f"{where}: generated, {size if lines_in(hunks) else first.note or 'no lines'}")


def about_seen(hunks: Sequence[Hunk]) -> Caption:
    return Caption(f"{count(len(hunks), 'hunk')} already seen in {_where(hunks)}, {count(lines_in(hunks), 'line')}")


def _where(hunks: Sequence[Hunk]) -> str:
    paths = {hunk.path for hunk in hunks}
    return hunks[0].path if len(paths) == 1 else count(len(paths), "file")


def _about_move(hunks: Sequence[Hunk], index: Index) -> Caption:
    first = hunks[0]
    if not first.moved_with:
        if len(hunks) == 1:
            return Caption(f"{first.path}: {about_file(index.files[first.path])}, unchanged")
        return Caption(f"{count(len(hunks), 'file')} renamed, unchanged")
    other = index.hunks[first.moved_with[0]]
    old, new = (other, first) if first.new_count else (first, other)
    size = count(lines_in(hunks), "line")
    way = f"within {old.path}" if old.path == new.path else f"from {old.path} to {new.path}"
    if other.action == "read":
        return Caption(f"moved {way} and read as {other.id}, {size}", other)
    names = some(list(dict.fromkeys(hunk.scope for hunk in hunks if hunk.scope and hunk.new_count)))
    return Caption(f"moved unchanged {way}, {size}" + (f": {names}" if names else ""))
