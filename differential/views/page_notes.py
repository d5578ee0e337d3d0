"""What can change on the page while its plan stays: marks, remarks, threads and annotations."""

from collections.abc import Callable, Sequence

from differential.model.kinds import Side
from differential.model.plan import Annotation
from differential.model.review import Comment
from differential.text import count, printable
from differential.views import captions, overview
from differential.views.highlight import HighlightedFile, plain_fragments
from differential.views.index import Index
from differential.views.page_data import Json, PageData, as_data, place_at
from differential.views.rows import CodeLine, Sign

_SIGNS: dict[str, Sign] = {"+": "+", "-": "-", " ": " "}


class PageNotes:
    """`controls` says what the reader may do to a comment."""

    def __init__(self, page: PageData, controls: Callable[[Comment], Json] = lambda _: {}) -> None:
        self._page, self._controls = page, controls
        self._numbers = {each: number for number, each in enumerate(page.index.plan.annotations)}
        self._threads: dict[tuple[Comment, ...], Json] = {}  # Their lines are coloured, which a mark must not wait for.

    def of(self, index: Index) -> Json:
        threads = map(tuple, index.threads)
        self._threads = {each: self._threads.get(each) or self._thread(each) for each in threads}
        return {
            "seen": sorted(index.seen),
            "altered": sorted(index.altered),
            "stale": printable(overview.about_stale(index.stale)) if index.stale else "",
            "remarks": [
                {"text": printable(each.worded()), "warning": each.warning} for each in overview.remarks(index)
            ],
            "threads": list(self._threads.values()),
            "annotations": [self._annotation(each, *at) for at, found in index.findings_at.items() for each in found],
        }

    def _annotation(self, annotation: Annotation, path: str, side: Side, line: int) -> Json:
        index = self._page.index
        hunk = index.nearest_hunk(Comment("", path, line, line, side, "", "open"))
        return place_at(path, line, side) | {
            "key": f"a{self._numbers[annotation]}",
            "number": self._numbers[annotation],
            "end": line,
            "home": hunk and hunk.id,
            "source": printable(annotation.source),
            "level": annotation.level,
            "text": printable(annotation.text),
        }

    def _thread(self, thread: Sequence[Comment]) -> Json:
        first = thread[0]
        hunk = self._page.index.nearest_hunk(first)
        title, rows = self._page.rows.thread(thread)
        return {
            "key": first.id,
            "path": first.path,
            "line": first.line,
            "end": first.end_line,
            "side": first.side,
            "home": hunk and hunk.id,
            "title": printable(title),
            "rows": as_data(rows),
            "isResolved": first.state == "resolved",
            "summary": printable(captions.comment_lines(first)[0]),
            "comments": list(map(self._comment, thread)),
        }

    def _comment(self, comment: Comment) -> Json:
        parts: list[tuple[str, list[Json]]] = []
        if comment.changed and not comment.reply_to:
            parts.append(("It was written on:", _lines(" ", comment.quote)))
        if comment.suggestion is not None:
            parts.append(("Suggested change:", _suggested(comment.path or "", comment.quote, comment.suggestion)))
        if sites := [overview.place(site.path, site.line) for site in comment.also_at]:
            parts.append((f"Also at {count(len(sites), 'other site')}: {overview.some(sites)}", []))
        if change := comment.code_change:
            parts.append((overview.about_code_change(change), [row for line in change.diff for row in _of_diff(line)]))
        facts = [] if comment.reply_to else captions.about_lines_of(comment)
        if comment.posted or comment.is_unsent:
            facts.append("posted" if comment.posted else "not sent")
        return self._controls(comment) | {
            "id": comment.id,
            "who": printable(comment.author or "you"),
            "isOwn": comment.author is None,
            "facts": facts,
            "body": "\n".join(printable(line.expandtabs(4)) for line in overview.lines_of(comment.body)),
            "parts": [{"title": printable(title), "rows": rows} for title, rows in parts],
        }


def _lines(sign: Sign, texts: Sequence[str]) -> list[Json]:
    return as_data(CodeLine(sign, None, None, plain_fragments(text)) for text in texts)


def _suggested(path: str, quote: Sequence[str], suggestion: str) -> list[Json]:
    lines = quote, suggestion.split("\n") if suggestion else []
    file = HighlightedFile(path, *("".join(f"{line}\n" for line in side).encode(errors="replace") for side in lines))
    old, new = file.against(file, range(len(file.old.lines)), range(len(file.new.lines)), syntax=True)
    gone = [CodeLine("-", None, None, fragments) for fragments in old.values()]
    return as_data(gone + [CodeLine("+", None, None, fragments) for fragments in new.values()])


def _of_diff(line: str) -> list[Json]:
    if line[:1] in _SIGNS:
        return _lines(_SIGNS[line[0]], [line[1:]])
    return [{"kind": "gap", "text": printable(line.removeprefix("@@ "))}]
