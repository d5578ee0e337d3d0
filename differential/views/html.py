"""The plan as one page that works offline and loads nothing. Its template, styles and script are in page/."""

import base64
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.resources import files
from itertools import groupby
from typing import Any, assert_never

import jinja2
from markupsafe import Markup

from differential.credentials import is_secret_file
from differential.errors import DifferentialError
from differential.findings.notices import TEXT_WIDTH
from differential.model.change import NEW, OLD, Texts
from differential.model.kinds import CONTEXT
from differential.model.plan import File, Hunk, Notice, Plan
from differential.model.review import NOT_STARTED, Comment, ReviewState
from differential.text import count, decode, legible, printable, shorten
from differential.views import captions, outline, overview, packages
from differential.views.captions import Caption
from differential.views.forge_links import ForgeLinks
from differential.views.highlight import Fragment, HighlightedFile, plain_fragments
from differential.views.index import Index, lines_in, seen_original
from differential.views.json import escape_for_logs
from differential.views.layout import Block, Fold, Layout, Placed, is_inside
from differential.views.messages import messages
from differential.views.overview import GroupRow, other_places, place, place_of
from differential.views.rows import (
    BlockHeading,
    CodeLine,
    DiffRows,
    Excerpt,
    NoteLine,
    Row,
    file_lines,
    notices_on_file,
)

Json = dict[str, Any]
ReadFile = Callable[[str, int], bytes | None]  # A side of any file, changed or not. None if there is no such file.

OPEN_NOTICES = 10  # More would push the groups off the first screen, so the rest are folded.
MOST_EXCERPTS = 100  # Each may cost a run of git. Later places link to the forge.

WIDE_CONTEXT = 25  # Lines, behind "More context": most functions fit.
# What is to be read is always on the page, whole. These keep the rest from making it slow to write and to open.
MOST_HUNKS_WITH_WIDE_CONTEXT = 600
MOST_SKIPPED_WITH_CONTEXT = 3_000
MOST_COLOURED_LINES = {"read": 60_000, "skip": 2_000, "fold": 0}  # By action. Colour is most of a line's cost.
MOST_FOLDED_LINES = 200_000
MOST_GENERATED_LINES = 2_000  # Of one file.
MOST_GENERATED_BYTES = 2_000_000  # Likewise: a minified file has few lines.

TICK_DIGITS = 20  # Of a digest. Enough to tell apart all that one browser will ever hold.

_STYLES = ("page", "diff")
_SCRIPTS = ("dom", "table", "cards", "excerpts", "place", "ticks", "map", "search", "contents", "keys", "page")


def render_html(plan: Plan, texts: Texts, state: ReviewState = NOT_STARTED, read_file: ReadFile | None = None) -> str:
    """Without `read_file`, a notice in a file that did not change has its own line and no context."""
    index = Index(plan, state)
    rows = overview.group_rows(index)
    links, notices = ForgeLinks(index), PageNotices(index, texts, read_file)
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    diffs = PageData(index, texts, notices).build(rows)
    data = escape_for_logs(json.dumps(diffs, separators=(",", ":")).encode()).decode()
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.from_string(_asset("page.html")).render(
        plan=plan,
        index=index,
        rows=rows,
        shades=shades(index, plan.hunks),
        overview=overview,
        outline=outline,
        packages=packages,
        messages=messages(index),
        count=count,
        open_notices=OPEN_NOTICES,
        address=notices.address,
        request_url=links.request,
        policy=_policy(style, script),
        style=Markup(style),
        script=Markup(script),
        data=Markup(data.replace("<", "\\u003c")),  # Only `<` can end a script element.
    )


def _asset(name: str) -> str:
    return files("differential.views").joinpath("page", name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Nothing runs or loads but the page's own style and script, and that script cannot turn text into markup."""
    style, script = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script))
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


class PageNotices:
    """Where the page draws each notice: on a line of the diff, or else among a few lines of its file."""

    def __init__(self, index: Index, texts: Texts, read_file: ReadFile | None = None) -> None:
        self._index, self._texts, self._read_file, self._links = index, texts, read_file, ForgeLinks(index)
        self.excerpts: list[list[Row]] = []  # The address of each is `#n` and its position.
        self._addresses: dict[tuple[int, str, int | None], str | None] = {}
        firsts = [(notice, notice.path, notice.line) for notice in index.plan.notices]
        others = [(notice, *where) for notice in index.plan.notices for where in other_places(notice)]
        for notice, path, line in firsts + others:
            self._addresses[id(notice), path, line] = self._settle(notice, path, line)

    def address(self, notice: Notice, path: str, line: int | None) -> str | None:
        """On this page if it is there, or else on the forge."""
        return self._addresses[id(notice), path, line]

    def _settle(self, notice: Notice, path: str, line: int | None) -> str | None:
        """The address of a place. One outside the diff gets an excerpt."""
        at = next(each for each in notice.places if (each.path, each.line) == (path, line))
        hunks = self._index.in_file.get(path, [])
        if at.old_line and (hunk := next((each for each in hunks if at.old_line - 1 in each.span.on(OLD)), None)):
            return f"#{hunk.id}:-{at.old_line}"
        if line and (hunk := self._index.hunk_at(path, line)) and hunk.new_count:
            return f"#{hunk.id}:{line}"
        if hunks and not line:
            return f"#{hunks[0].id}"
        url = self._links.to_place(path, line)
        text = notice.text if (path, line) == (notice.path, notice.line) else None
        if line and len(self.excerpts) < MOST_EXCERPTS and (lines := self._lines_round(path, line, text)):
            rows: list[Row] = [BlockHeading([], line, f"{place(path, line)} · outside the diff", url, listed=False)]
            for each in lines:
                rows.append(each)
                if each.new == line:
                    rows.append(NoteLine("notice", captions.about_notice(notice, (path, line))))
            self.excerpts.append(rows)
            return f"#n{len(self.excerpts) - 1}"
        return url

    def _lines_round(self, path: str, line: int, text: str | None) -> list[CodeLine]:
        data = legible(self._head(path))
        lines = data.removesuffix(b"\n").split(b"\n")
        if not data or line > len(lines) or is_secret_file(path, data):
            return [CodeLine(" ", None, line, plain_fragments(text))] if text else []
        numbers = range(max(line - 1 - CONTEXT, 0), min(line + CONTEXT, len(lines)))
        cut = [shorten(decode(lines[at]).lstrip("\ufeff").rstrip("\r"), 2 * TEXT_WIDTH).encode() for at in numbers]
        data = b"\n".join([*lines[: numbers.start], *cut, b""])
        return file_lines(
            self._index, path, "head", HighlightedFile(path, b"", data).new.unmarked(numbers, syntax=True)
        )

    def _head(self, path: str) -> bytes:
        if self._read_file:
            with suppress(DifferentialError):  # A partial clone may lack the file.
                return self._read_file(path, NEW) or b""
        return self._texts[path][NEW] if path in self._index.files else b""


def shades(index: Index, hunks: Iterable[Hunk]) -> dict[str, int]:
    """Lines by tier, with what is skipped apart from the rest of skim."""
    lines = dict.fromkeys(("close", "skim", "skip", "noise"), 0)
    for hunk in hunks:
        lines[_shade(index, hunk)] += hunk.size
    return lines


def _shade(index: Index, hunk: Hunk) -> str:
    return "skip" if hunk.action == "skip" else index.group_of(hunk).effort


class PageData:
    """The diffs, as the data that the page's script draws. Drawing them on demand keeps a large page quick."""

    def __init__(self, index: Index, texts: Texts, notices: PageNotices) -> None:
        self.index, self.texts, self.notices = index, texts, notices
        self.layout, self.rows = Layout(index), DiffRows(index, texts)
        self.file_numbers = {file.path: number for number, file in enumerate(index.plan.files)}
        audit = index.plan.audit
        self.widens = {
            "read": audit.read_hunks <= MOST_HUNKS_WITH_WIDE_CONTEXT,
            "skip": audit.skipped_hunks <= MOST_SKIPPED_WITH_CONTEXT,
            "fold": False,
        }
        self.coloured: Counter[str] = Counter()
        self.folded = 0

    def build(self, rows: Sequence[GroupRow]) -> Json:
        first: dict[str, Hunk] = {}
        for hunk in sorted((hunk for row in rows for hunk in row.hunks), key=lambda hunk: hunk.action != "read"):
            first.setdefault(hunk.path, hunk)
        return {
            "files": [self._file(file, first[file.path]) for file in self.index.plan.files],
            "toRead": self._to_read(),
            "groups": [self._group(row) for row in rows],
            "withdrawn": [self._excerpt(self.rows.withdrawn(gone)) for gone in self.index.withdrawn],
            "outside": [self._outside(rows) for rows in self.notices.excerpts],
            "threads": [self._thread(thread) for thread in self.index.threads],
        }

    def _excerpt(self, excerpt: Excerpt) -> Json:
        return {"rows": [{"kind": "scope", "text": printable(excerpt.title)}, *map(self._row, excerpt.rows)]}

    def _outside(self, rows: Sequence[Row]) -> Json:
        line = next(row.line for row in rows if isinstance(row, BlockHeading))
        return {"line": line, "rows": list(map(self._row, rows))}

    def _thread(self, thread: Sequence[Comment]) -> Json:
        """A card may be closed or folded, and a line may be in none, so the page also lists every thread."""
        first = thread[0]
        hunk = (
            self.index.hunk_at(first.path, first.line) if first.path and first.line and first.side == "head" else None
        )
        return {**self._excerpt(self.rows.thread(thread)), "at": hunk and f"{hunk.id}:{first.line}"}

    def _file(self, file: File, first: Hunk) -> Json:
        return {
            "path": printable(file.path),
            "status": file.status,
            "about": printable(captions.about_file(file)),
            "notices": [printable(note.text) for note in notices_on_file(self.index, file.path)],
            "shades": shades(self.index, self.index.in_file[file.path]),
            "shade": _shade(self.index, first),
            "first": first.id,
        }

    def _to_read(self) -> Json:
        """A tick is kept under the digest, so it outlasts a rebase. Equal hunks are told apart by their order.

        Once there are more or fewer of them, the order says nothing, so their number is in the key too.
        """
        read = [hunk for hunk in self.index.plan.hunks if hunk.action == "read"]
        equal = Counter(hunk.digest for hunk in read)
        earlier: Counter[str] = Counter()
        hunks = {}
        for hunk in read:
            key = f"{hunk.digest[:TICK_DIGITS]}.{earlier[hunk.digest]}.{equal[hunk.digest]}"
            hunks[hunk.id] = {"key": key, "seen": self.index.is_seen(hunk), "lines": lines_in([hunk])}
            earlier[hunk.digest] += 1
        return hunks

    def _group(self, row: GroupRow) -> Json:
        # What is left of a file has cards of its own, apart from those that start closed.
        left = {hunk.path for hunk in row.hunks if self.index.is_unread(hunk)}
        done = {h.id: h for h in row.hunks if h.action == "read" and h.path in left and self.index.is_seen(h)}
        entries = list(self.layout.entries([hunk for hunk in row.hunks if hunk.id not in done]))
        parts = entries, self.layout.entries(list(done.values()))
        return {
            "id": row.group.id,
            "cards": [
                card for part in parts for card in self._cards([each for each in part if isinstance(each, Block)])
            ],
            "folds": [self._fold(entry, row.group.id) for entry in entries if isinstance(entry, Fold)],
        }

    def _fold(self, fold: Fold, group: str) -> Json:
        size, first = lines_in(fold.hunks), fold.hunks[0]
        fits = self.folded + size <= MOST_FOLDED_LINES
        if first.why == "generated":
            fits &= size <= MOST_GENERATED_LINES and max(map(len, self.texts[first.path])) <= MOST_GENERATED_BYTES
        if fits:
            self.folded += size
        return {
            **_caption(captions.about_fold(fold, self.index)),
            "beside": fold.beside,
            "hunks": [hunk.id for hunk in fold.hunks],
            "cards": self._folded_cards(fold.hunks) if fits else [],
            "unsearched": [] if fits else sorted({self.file_numbers[hunk.path] for hunk in fold.hunks}),
            "command": f"differential show --all {group}",
        }

    def _folded_cards(self, hunks: list[Hunk]) -> list[Json]:
        if hunks[0].action == "skip" and not is_inside(hunks[0]):
            return self._cards(self.layout.listed(hunks))
        runs: dict[str, tuple[list[Hunk], list[Hunk]]] = defaultdict(lambda: ([], []))  # The old and the new end.
        for hunk in hunks:
            if hunk.why == "move" and hunk.moved_with and hunk.id not in hunk.moved_with:
                old = self.index.hunks[hunk.moved_with[0]] if hunk.new_count else hunk
                runs[self.index.start_of_move(old).id][NEW if hunk.new_count else OLD].append(hunk)
        moves = [ends for ends in runs.values() if all(ends)]
        paired = {hunk.id for old, new in moves for hunk in old + new}
        rest = self.layout.blocks([hunk for hunk in hunks if hunk.id not in paired])
        return [*(self._move(*ends) for ends in moves), *self._cards(rest)]

    def _move(self, old: list[Hunk], new: list[Hunk]) -> Json:
        """A card of one block that has both ends, which the page draws side by side."""
        old = sorted(old, key=lambda hunk: hunk.old_start)
        new = sorted(new, key=lambda hunk: (self.index.hunks[hunk.moved_with[0]].old_start, hunk.new_start))
        ends = [self._block(Block(end, list(map(Placed, end)), listed=True)) for end in (old, new)]
        heading = {"kind": "scope", "text": printable(f"moved from {place_of(old[0])} to {place_of(new[0])}")}
        rows = [heading, *(row for end in ends for row in end["rows"][1:])]
        file, hunks = ends[1]["file"], [hunk.id for hunk in old + new]
        block = {"file": file, "from": ends[0]["file"], "hunks": hunks, "rows": rows}
        return {"file": file, "hunks": hunks, "added": lines_in(new), "removed": lines_in(old), "blocks": [block]}

    def _cards(self, blocks: list[Block]) -> list[Json]:
        """Blocks that follow each other in one file share a card, and so does a whole list."""
        cards = []
        for _, run in groupby(blocks, lambda block: block.listed or block.path):
            own = list(run)
            path, listed = own[0].path, own[0].listed
            hunks = [hunk for block in own for hunk in block.hunks]
            partial = self.index.files[path].status in ("modified", "renamed") or any(map(seen_original, hunks))
            widens = self.widens[hunks[0].action] and (listed or (partial and hunks[0].action == "read"))
            wide = self.layout.blocks(hunks, CONTEXT if listed else WIDE_CONTEXT) if widens and lines_in(hunks) else own
            cards.append(
                {
                    "file": self.file_numbers[path],
                    "list": captions.about_list(hunks) if listed else None,
                    "hunks": [hunk.id for hunk in hunks],
                    "added": sum(hunk.new_count for hunk in hunks),
                    "removed": lines_in(hunks) - sum(hunk.new_count for hunk in hunks),
                    # The wide ones go first: the others then find their lines lexed.
                    "wide": [self._block(block) for block in wide] if wide != own else None,
                    "blocks": [self._block(block) for block in own],
                }
            )
        return cards

    def _block(self, block: Block) -> Json:
        action = block.hunks[0].action
        syntax = self.coloured[action] < MOST_COLOURED_LINES[action]
        rows = self.rows.of(block, syntax=syntax)
        if syntax:
            self.coloured[action] += len(rows)
        hunks = [hunk.id for hunk in block.hunks]
        return {"file": self.file_numbers[block.path], "hunks": hunks, "rows": list(map(self._row, rows))}

    def _row(self, row: Row) -> Json:
        match row:
            case BlockHeading():
                return {"kind": "scope", "text": printable(row.scope), "url": row.url}
            case NoteLine(kind="comment"):  # The class "comment" colours the comments of code.
                return {"kind": "said", "text": printable(row.text), "first": row.opens}
            case NoteLine():
                return {"kind": row.kind, **_caption(Caption(row.text, row.other))}
            case CodeLine():
                data: Json = {"sign": row.sign, "old": row.old, "new": row.new, "code": _code(row.fragments)}
                if row.hunk and row.opens:
                    data["opens"] = row.hunk.id
                if row.original:
                    data["original"] = True
                if row.hunk and row.aside:
                    data["aside"] = captions.tag(row.hunk, self.index)
                return data
            case _:
                assert_never(row)


def _caption(caption: Caption) -> Json:
    return {"text": printable(caption.text), "other": caption.other.id if caption.other else None}


def _code(fragments: Sequence[Fragment]) -> list[str | list[str]]:
    """Plain text, and [text, CSS classes] for the rest."""
    return [
        [text, f"{syntax}{' changed' if changed else ''}".strip()] if syntax or changed else text
        for text, syntax, changed in fragments
    ]
