"""The plan as the data that the page's script draws. Drawing it on demand keeps a large page quick.

Paths are as the plan has them, and identify a file. All other text is printable.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, assert_never

from differential.credentials import is_secret_file
from differential.errors import DifferentialError
from differential.findings.notices import TEXT_WIDTH
from differential.model.change import NEW, OLD, Texts
from differential.model.kinds import CONTEXT, Side
from differential.model.plan import File, Group, Hunk, OutlineEntry, Withdrawn
from differential.text import decode, legible, printable, shorten
from differential.views import captions, outline, overview
from differential.views.forge_links import ForgeLinks
from differential.views.highlight import Fragment, HighlightedFile, plain_fragments
from differential.views.index import Index, lines_in, seen_original, side_number
from differential.views.layout import Block, Fold, Layout, Placed, Unchanged, is_inside
from differential.views.outline import Linked, TreeRow
from differential.views.rows import CodeLine, DiffRows, NoteLine, Row, file_lines, notices_on, notices_on_file

Json = dict[str, Any]
ReadFile = Callable[[str, int], bytes | None]  # A side of any file, changed or not. None if there is no such file.

MOST_IN_MAP = 10  # Rows of one group's tree, until all are asked for.
TICK_DIGITS = 20  # Of a digest. Enough to tell apart all that one browser will ever hold.

# Offline, what is to be read is always on the page, whole. These keep the rest from making it slow to write and open.
MOST_EXCERPTS = 100  # Of places outside the diff. Each may cost a run of git. Later places link to the forge.
WIDE_CONTEXT = 25  # Lines, behind "More context": most functions fit.
MOST_HUNKS_WITH_WIDE_CONTEXT = 600
MOST_SKIPPED_WITH_CONTEXT = 3_000
MOST_COLOURED_LINES = {"read": 60_000, "skip": 2_000, "fold": 0}  # By action. Colour is most of a line's cost.
# Beyond these, a fold is not searched, and offline it has no lines.
MOST_FOLDED_LINES = 200_000
MOST_GENERATED_LINES = 2_000  # Of one file.
MOST_GENERATED_BYTES = 2_000_000  # Likewise: a minified file has few lines.


def withdrawn_id(path: str) -> str:
    """The page marks what was withdrawn from a file as if it were one hunk."""
    return f"withdrawn {path}"


class PageData:
    """If `is_served`, the data has no lines: the page asks for them by a block's number, or by a place."""

    def __init__(self, index: Index, texts: Texts, read_file: ReadFile | None, *, is_served: bool = False) -> None:
        self.index, self.rows = index, DiffRows(index, texts)
        self.blocks: list[list[Block]] = []  # By number. A move has two, one for each end.
        self.linked: list[Linked] = []
        self._texts, self._read_file, self._is_served = texts, read_file, is_served
        self._layout, self._links = Layout(index), ForgeLinks(index)
        self._file_numbers = {file.path: number for number, file in enumerate(index.plan.files)}
        self._coloured: Counter[str] = Counter()
        self._folded = self._excerpts = 0
        self._text = cache(self._read)

    def build(self) -> Json:
        plan = self.index.plan
        places = self._notices()  # First, since excerpts are few.
        withdrawn: dict[str, list[Withdrawn]] = defaultdict(list)
        for gone in self.index.withdrawn:
            withdrawn[gone.path].append(gone)
        groups = [self._group(group) for group in plan.groups]
        if withdrawn:
            groups.insert(0, {"id": "withdrawn", "tree": [], "entries": list(map(self._withdrawn, withdrawn.values()))})
        hunks = self._hunks()
        for path, changes in withdrawn.items():
            key = hashlib.sha256(ascii(changes).encode()).hexdigest()[:TICK_DIGITS]
            lines = sum(gone.old_count + gone.new_count for gone in changes)
            hunks[withdrawn_id(path)] = {"key": key, "lines": lines, "read": True, "head": [0, 0], "base": [0, 0]}
        return {"files": list(map(self._file, plan.files)), "hunks": hunks, "groups": groups, "places": places}

    def _file(self, file: File) -> Json:
        old, new = (text.count(b"\n") + (text[-1:] not in b"\n") for text in self._texts[file.path])
        return {
            "path": file.path,
            "name": printable(file.path),
            "status": file.status,
            "about": printable(captions.about_file(file)),
            "notices": [printable(note.text) for note in notices_on_file(self.index, file.path)],
            "length": new,
            "digits": len(str(max(old, new))),
        }

    def _hunks(self) -> Json:
        """A tick is kept under the digest, so it outlasts a rebase. Equal hunks are told apart by their order.

        Once there are more or fewer of them, the order says nothing, so their number is in the key too.
        """
        equal = Counter((hunk.digest, hunk.action) for hunk in self.index.plan.hunks)
        earlier: Counter[tuple[str, str]] = Counter()
        hunks = {}
        for hunk in self.index.plan.hunks:
            alike = hunk.digest, hunk.action
            hunks[hunk.id] = {
                "key": f"{hunk.digest[:TICK_DIGITS]}.{hunk.action}.{earlier[alike]}.{equal[alike]}",
                "lines": lines_in([hunk]),
                "read": hunk.action == "read",
                "file": self._file_numbers[hunk.path],
                "base": hunk.span[:2],
                "head": hunk.span[2:],
                "ends": self._ends(hunk),
            }
            earlier[alike] += 1
        return hunks

    def _ends(self, hunk: Hunk) -> Json | None:
        title, ends = captions.other_ends(hunk, self.index)
        to = [
            end.id
            if isinstance(end, Hunk)
            else self.place(end.path, end.start, "base" if end.side == "base" else "head")
            for end in ends
        ]
        return {"title": title, "to": to} if to else None

    # Groups and their trees

    def _group(self, group: Group) -> Json:
        entries = self._layout.of_group(group, for_screen=False)
        news = outline.worth_saying(group, self.index)
        brief = {id(row.entry) for row in outline.pruned(news, MOST_IN_MAP)}
        mapped = {
            id(row.entry): {"depth": row.depth, "lines": row.lines, "isBrief": id(row.entry) in brief} for row in news
        }
        rows = outline.tree(group, self.index) if group.effort == "close" else news
        return {
            "id": group.id,
            "tree": [self._node(row, mapped.get(id(row.entry))) for row in rows],
            "entries": [self._block(each) if isinstance(each, Block) else self._fold(each, group) for each in entries],
        }

    def _node(self, row: TreeRow, in_map: Json | None) -> Json:
        entry = row.entry
        sign, _, name = row.words.partition(" ")
        linked = {"tests": row.tests, "callers": row.callers} if in_map and entry.kind != "test" else {}
        return {
            "sign": sign,
            "name": printable(name),
            "change": entry.change,
            "isTest": entry.kind == "test",
            "depth": row.depth,
            "hunks": [hunk.id for hunk in row.hunks],
            "place": place_at(entry.path, entry.line, "base" if entry.change == "removed" else "head"),
            "inMap": in_map,
            "facts": [self._fact(kind, each, entry) for kind, each in linked.items() if each.words],
        }

    def _fact(self, kind: str, linked: Linked, entry: OutlineEntry) -> Json:
        """Served, its places are asked for by number. Those of a large change would be most of its page."""
        fact = {"kind": kind, "words": linked.words, "hasPlaces": bool(linked.references)}
        if not self._is_served:
            return fact | {"places": self.places_of(linked)}
        if kind == "callers" and entry.unresolved:  # Only a search for the word shows these.
            fact["mentioned"] = entry.name.rpartition(".")[2]
        self.linked.append(linked)
        return fact | {"number": len(self.linked) - 1}

    def places_of(self, linked: Linked) -> list[Json]:
        return [self.place(each.path, each.line, note=each.name) for each in linked.references]

    # Places

    def _notices(self) -> list[Json]:
        """`at` is the line by which the overview names the place."""
        notices = self.index.plan.notices
        firsts = [(notice, notice.places[0], notice.text) for notice in notices]
        others = [(notice, at, None) for notice in notices for at in notice.also_at]
        return [
            self.place(at.path, at.old_line or at.line, "base" if at.old_line else "head", notice.message, text)
            | {"at": at.line}
            for notice, at, text in firsts + others
        ]

    def place(self, path: str, line: int | None, side: Side = "head", note: str = "", text: str | None = None) -> Json:
        """Offline, one that is in no hunk brings a few lines with it, or at least its own `text`."""
        place = place_at(path, line, side, note)
        if side == "head" and (url := self._links.to_place(path, line)):
            place["url"] = url
        if line and not self._is_served and self._excerpts < MOST_EXCERPTS:
            hunks = self.index.in_file.get(path, ())
            if not any(line - 1 in hunk.span.on(side_number(side)) for hunk in hunks):
                self._excerpts += 1
                place["rows"] = self._excerpt(path, line, side, text)
        return place

    def _excerpt(self, path: str, line: int, side: Side, text: str | None) -> list[Json]:
        data = self._text(path, side)
        lines = data.removesuffix(b"\n").split(b"\n")
        if not data or line > len(lines) or is_secret_file(path, data):
            return as_data([CodeLine(" ", None, line, plain_fragments(text))] if text else [])
        numbers = range(max(line - 1 - CONTEXT, 0), min(line + CONTEXT, len(lines)))
        cut = [shorten(decode(lines[at]).lstrip("\ufeff").rstrip("\r"), 2 * TEXT_WIDTH).encode() for at in numbers]
        return self.lines_of_file(path, side, b"\n".join([*lines[: numbers.start], *cut, b""]), numbers)

    def _read(self, path: str, side: Side) -> bytes:
        if self._read_file:
            with suppress(DifferentialError):  # A partial clone may lack the file.
                return legible(self._read_file(path, side_number(side)) or b"")
        return legible(self._texts[path][side_number(side)]) if path in self.index.files else b""

    def lines_of_file(self, path: str, side: Side, text: bytes, numbers: range) -> list[Json]:
        lines = file_lines(self.index, path, side, HighlightedFile(path, b"", text).new.unmarked(numbers, syntax=True))
        rows: list[Row] = []
        for line in lines:
            rows += [line, *notices_on(self.index, path, line, in_full=True)]
        return as_data(rows)

    # Blocks and folds

    def _fold(self, fold: Fold, group: Group) -> Json:
        size, first = lines_in(fold.hunks), fold.hunks[0]
        fits = self._folded + size <= MOST_FOLDED_LINES
        if first.why == "generated":
            fits &= size <= MOST_GENERATED_LINES and max(map(len, self._texts[first.path])) <= MOST_GENERATED_BYTES
        if fits:
            self._folded += size
        caption = captions.about_fold(fold, self.index)
        return {
            "text": printable(caption.text),
            "isOfRepeats": first.why == "repeat" and not fold.is_seen,
            "beside": fold.beside,
            "hunks": [hunk.id for hunk in fold.hunks],
            "blocks": self._folded_blocks(fold) if fits or self._is_served else [],
            "packages": [
                (title, list(map(printable, words))) for title, words in captions.packages_in(fold, self.index)
            ],
            "unsearched": [] if fits else sorted({self._file_numbers[hunk.path] for hunk in fold.hunks}),
            "command": f"differential show --all {group.id}",
        }

    def _folded_blocks(self, fold: Fold) -> list[Json]:
        listed = [hunk for hunk in fold.hunks if hunk.listed or (hunk.action == "skip" and not is_inside(hunk))]
        runs: dict[str, tuple[list[Hunk], list[Hunk]]] = defaultdict(lambda: ([], []))  # The old and the new end.
        for hunk in fold.hunks:
            if hunk.size and hunk.why == "move" and hunk.moved_with and hunk.id not in hunk.moved_with:
                old = self.index.hunks[hunk.moved_with[0]] if hunk.new_count else hunk
                runs[self.index.start_of_move(old).id][NEW if hunk.new_count else OLD].append(hunk)
        moves = [ends for ends in runs.values() if all(ends)]
        taken = {hunk.id for old, new in moves for hunk in old + new} | {hunk.id for hunk in listed}
        rest = self._layout.blocks([hunk for hunk in fold.hunks if hunk.id not in taken]) + self._layout.listed(listed)
        return [*(self._move(*ends) for ends in moves), *map(self._block, rest)]

    def _move(self, old: list[Hunk], new: list[Hunk]) -> Json:
        """One block that has both ends, which the page draws side by side."""
        old = sorted(old, key=lambda hunk: hunk.old_start)
        new = sorted(new, key=lambda hunk: (self.index.hunks[hunk.moved_with[0]].old_start, hunk.new_start))
        return self._block(*(Block(end, list(map(Placed, end)), listed=True) for end in (old, new))) | {
            "scope": printable(f"moved from {overview.place_of(old[0])} to {overview.place_of(new[0])}"),
            "from": self._file_numbers[old[0].path],
            "listed": False,
        }

    def _block(self, *ends: Block) -> Json:
        block, hunks = ends[-1], [hunk for end in ends for hunk in end.hunks]
        heading, action = self.rows.heading(block), hunks[0].action
        added = sum(hunk.new_count for hunk in hunks)
        data: Json = {
            "number": len(self.blocks),
            "file": self._file_numbers[block.path],
            "hunks": [hunk.id for hunk in hunks],
            "listed": block.listed,
            "line": heading.line,
            "lines": self._head_lines(block),
            "scope": printable(heading.scope),
            "url": heading.url,
            "added": added,
            "removed": lines_in(hunks) - added,
            "size": lines_in(hunks) + (0 if block.listed else 2 * CONTEXT),  # About how many rows it has.
            "canWiden": len(ends) == 1 and bool(block.parts) and self.index.files[block.path].status != "deleted",
        }
        self.blocks.append(list(ends))
        if self._is_served:
            return data
        syntax = self._coloured[action] < MOST_COLOURED_LINES[action]
        if data["canWiden"] and self._has_room_to_widen(block):  # These go first: the rest then find their lines lexed.
            context = CONTEXT if block.listed else WIDE_CONTEXT
            spans = [hunk.span for hunk in hunks]
            data["wide"] = self.wider_rows(block, context, syntax=syntax)
            data["reach"] = (
                min(each.new_start for each in spans) + 1 - context,
                max(each.new_stop for each in spans) + context,
            )
        rows = self.rows_of(ends, syntax=syntax)
        if syntax:
            self._coloured[action] += len(rows) + len(data.get("wide", ()))
        return data | {"rows": rows}

    def _head_lines(self, block: Block) -> tuple[int, int]:
        """The first and the last that it draws, counted from 1. The last may be beyond the end of the file."""
        drawn = [hunk.span.on(NEW) for hunk in block.hunks]
        for part in block.parts:
            if isinstance(part, Unchanged):
                drawn.append(range(part.new_start, part.new_start + part.length))
            elif isinstance(part, Placed) and part.aside and part.hunk.new_count:
                drawn.append(part.hunk.span.on(NEW)[part.aside.start : part.aside.stop])
        return min(lines.start for lines in drawn) + 1, max(lines.stop for lines in drawn)

    def _has_room_to_widen(self, block: Block) -> bool:
        audit, action = self.index.plan.audit, block.hunks[0].action
        if action == "skip":
            return block.listed and audit.skipped_hunks <= MOST_SKIPPED_WITH_CONTEXT
        is_whole = self.index.files[block.path].status == "added" and not any(map(seen_original, block.hunks))
        return action == "read" and not is_whole and audit.read_hunks <= MOST_HUNKS_WITH_WIDE_CONTEXT

    def rows_of(self, blocks: Sequence[Block], *, syntax: bool) -> list[Json]:
        syntax = syntax and blocks[0].hunks[0].action != "fold"
        drawn = (self.rows.of(block, syntax=syntax) for block in blocks)
        return as_data((row for rows in drawn for row in rows), self.index)

    def wider_rows(self, block: Block, context: int, *, syntax: bool = True) -> list[Json]:
        """Hunks that are still far apart have a gap between them."""
        blocks = self._layout.blocks(sorted(block.hunks, key=lambda hunk: hunk.span), context)
        return [row for each in blocks for row in ({"kind": "gap"}, *self.rows_of([each], syntax=syntax))][1:]

    def _withdrawn(self, changes: list[Withdrawn]) -> Json:
        path = changes[0].path
        rows: list[Json] = []
        for title, lines in map(self.rows.withdrawn, changes):
            rows += [{"kind": "gap", "text": printable(title)}, *as_data(lines)]
        return {
            "file": {"path": path, "name": printable(path), "about": "", "notices": [], "digits": 4},
            "hunks": [withdrawn_id(path)],
            "scope": rows[0]["text"],
            "added": sum(gone.old_count for gone in changes),
            "removed": sum(gone.new_count for gone in changes),
            "rows": rows[1:],
        }


def place_at(path: str, line: int | None, side: Side, note: str = "") -> Json:
    title = printable(overview.on_side(overview.place(path, line), side))
    return {"path": path, "line": line, "side": side, "title": title, "note": printable(note)}


def as_data(rows: Iterable[Row], index: Index | None = None) -> list[Json]:
    """Without headings, comments and annotations, which the page places itself."""
    return [
        _row(row, index)
        for row in rows
        if isinstance(row, CodeLine) or (isinstance(row, NoteLine) and not (row.comment or row.annotation))
    ]


def _row(row: CodeLine | NoteLine, index: Index | None) -> Json:
    match row:
        case NoteLine():
            other = row.other.id if row.other and row.kind != "lineless" else None
            return {"kind": row.kind, "text": printable(row.text), "other": other}
        case CodeLine():
            data: Json = {"sign": row.sign, "old": row.old, "new": row.new, "code": _code(row.fragments)}
            if row.hunk and row.opens:
                data["opens"] = row.hunk.id
            if row.aside:
                data["aside"] = captions.tag(row.hunk, index) if row.hunk and index else " "
            return data | {flag: True for flag in ("original", "uncovered") if getattr(row, flag)}
        case _:
            assert_never(row)


def _code(fragments: Sequence[Fragment]) -> list[str | list[str]]:
    """Plain text, and [text, CSS classes] for the rest."""
    return [
        [text, f"{syntax}{' changed' if changed else ''}".strip()] if syntax or changed else text
        for text, syntax, changed in fragments
    ]
