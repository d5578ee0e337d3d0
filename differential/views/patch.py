"""A series as a patch that `git apply` takes, and the words of the stack's commits."""

import base64
import re
import zlib
from collections.abc import Iterator, Sequence, Set
from itertools import accumulate

from differential.git.contents import Contents
from differential.git.listing import Pair, TreeEntry
from differential.git.series import DiffLine, FileStep, Series
from differential.git.stack import StackCommit
from differential.model.change import ABSENT, SUBMODULE
from differential.model.plan import Group, Hunk
from differential.text import decode, printable
from differential.views.index import Index
from differential.views.overview import TIER_NAMES, deferral, explanation, place

NO_NEWLINE = b"\\ No newline at end of file\n"
BINARY_LINE = 52  # Bytes, the most that git takes on a line.


def render_whole_patch(index: Index, series: Series, only: Set[str] | None, context: int) -> Iterator[bytes]:
    groups = index.plan.groups
    parts = [[hunk for hunk in index.in_group[group.id] if only is None or hunk.id in only] for group in groups]
    steps, contents = series.steps(parts, as_one_patch=True), series.contents()
    for group, files in zip(groups, steps, strict=True):
        if files:
            yield group_heading(group)
        for step in files:
            yield b"".join(line for half in _of_one_type(step) for line in _file(half, contents, context))


def stack_parts(index: Index) -> Iterator[StackCommit]:
    """For each group, what is read, and then what is not."""
    notices = index.plan.notices
    noticed = [index.hunk_at(n.path, n.line or 0) or next(iter(index.in_file.get(n.path, ())), None) for n in notices]
    for group in index.plan.groups:
        hunks = index.in_group[group.id]
        if read := [hunk for hunk in hunks if hunk.action == "read"]:
            said = explanation(group, index.plan)
            said += (
                f"! {place(notice.path, notice.line)}: {notice.message}"
                for notice, hunk in zip(notices, noticed, strict=True)
                if hunk and index.group_of(hunk) is group
            )
            yield _part(f"{group.id} {TIER_NAMES[group.effort]}: {group.label}", said, read)
        if rest := [hunk for hunk in hunks if hunk.action != "read"]:
            verb = "generated" if group.effort == "noise" else "skip"
            yield _part(f"{group.id} {verb}: {group.label}", [f"{deferral(rest)}."], rest)


def _part(subject: str, paragraphs: Sequence[str], hunks: Sequence[Hunk]) -> StackCommit:
    return StackCommit("\n\n".join(printable(each) for each in (subject, *paragraphs) if each) + "\n", hunks)


def remark(words: str) -> bytes:
    """Git and pagers pass over such a line, if it stands between files."""
    return f"# {printable(words)}\n".encode()


def group_heading(group: Group) -> bytes:
    return b"\n" + remark(f"{group.id} {TIER_NAMES[group.effort]}: {group.label}")


def file_header(old: TreeEntry, new: TreeEntry) -> Iterator[bytes]:
    yield b"diff --git %b %b\n" % (_name(b"a/" + old.path), _name(b"b/" + new.path))
    if old.mode == ABSENT or new.mode == ABSENT:
        yield b"%b file mode %o\n" % (b"deleted" if old.mode else b"new", old.mode or new.mode)
    elif old.mode != new.mode:
        yield b"old mode %o\nnew mode %o\n" % (old.mode, new.mode)
    if old.path != new.path:
        yield b"rename from %b\nrename to %b\n" % (_name(old.path), _name(new.path))


def text_header(old: TreeEntry, new: TreeEntry) -> Iterator[bytes]:
    for signs, prefix, entry in ((b"---", b"a/", old), (b"+++", b"b/", new)):
        name = _name(prefix + entry.path) if entry.mode else b"/dev/null"
        yield b"%b %b%b\n" % (signs, name, b"\t" if b" " in name else b"")


def hunk_header(old: range, new: range, words: str) -> bytes:
    """The ranges are zero-based. A unified diff numbers an empty side by the line before it."""
    old_side, new_side = (f"{lines.start + 1 if lines else lines.start},{len(lines)}" for lines in (old, new))
    return f"@@ -{old_side} +{new_side} @@ {printable(words)}".rstrip().encode() + b"\n"


def _name(path: bytes) -> bytes:
    if printable(decode(path)).encode() == path and not re.search(rb'["\\\t]', path):
        return path
    return b'"%b"' % re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], path)


def _of_one_type(step: FileStep) -> list[FileStep]:
    """A file that becomes a symlink, say, is removed and then added."""
    old, new, lines = step
    if not Pair(old, new).changes_type:
        return [step]
    removed, added = (lines and [line for line in lines if line.sign == sign] for sign in (b"-", b"+"))
    return [
        FileStep(old, TreeEntry(old.path, ABSENT, None), removed),
        FileStep(TreeEntry(new.path, ABSENT, None), new, added),
    ]


def _file(step: FileStep, contents: Contents, context: int) -> Iterator[bytes]:
    old, new, lines = step
    yield from file_header(old, new)
    if old.id and old.id == new.id:
        return
    if all(entry.id or entry.mode == ABSENT for entry in (old, new)):
        ids = (entry.id or "0" * len(old.id or new.id or "") for entry in (old, new))
        yield b"index %b%b\n" % ("..".join(ids).encode(), b" %o" % new.mode if old.mode == new.mode else b"")
    if SUBMODULE in (old.mode, new.mode):
        sides = ((b"-", old.id), (b"+", new.id))
        lines = [DiffLine(sign, f"Subproject commit {id}\n".encode()) for sign, id in sides if id]
    if lines is None:
        yield b"GIT binary patch\n"
        for data in contents.read([new, old]):
            yield from _literal(data)
    elif hunks := list(_hunks(lines, context)):
        yield from (*text_header(old, new), *hunks)


def _hunks(lines: list[DiffLine], context: int) -> Iterator[bytes]:
    windows: list[list[int]] = []  # The first and the last changed line of each.
    for at in (at for at, line in enumerate(lines) if line.sign != b" "):
        if windows and at - windows[-1][1] <= 2 * context + 1:
            windows[-1][1] = at
        else:
            windows.append([at, at])
    olds, news = (list(accumulate((line.sign != other for line in lines), initial=0)) for other in (b"+", b"-"))
    for first, last in windows:
        start, stop = max(first - context, 0), min(last + 1 + context, len(lines))
        yield hunk_header(range(olds[start], olds[stop]), range(news[start], news[stop]), lines[first].scope)
        for sign, text, _ in lines[start:stop]:
            yield sign + (text if text.endswith(b"\n") else text + b"\n" + NO_NEWLINE)


def _literal(data: bytes) -> Iterator[bytes]:
    packed = zlib.compress(data)
    yield b"literal %d\n" % len(data)
    for at in range(0, len(packed), BINARY_LINE):
        piece = packed[at : at + BINARY_LINE]
        length = ord("A") + len(piece) - 1 if len(piece) <= 26 else ord("a") + len(piece) - 27
        yield b"%c%b\n" % (length, base64.b85encode(piece, pad=True))
    yield b"\n"
