"""What opens over the diff: the keys, the plan, the lists of notices and comments, and a peek at other lines."""

from collections.abc import Callable
from dataclasses import dataclass, field

from differential.config.keys import TOPICS, Keys
from differential.model.review import ReviewState
from differential.review.comments import Place
from differential.tui.entries import Entry
from differential.tui.notes import notices_on_file
from differential.tui.rows import BLANK, Painted, Row, Words, in_pieces
from differential.tui.view import View
from differential.views import overview
from differential.views.first_screen import render_text
from differential.views.highlight import StyledFile
from differential.views.index import Index
from differential.views.overview import where
from differential.views.rows import Line, Note, comment_rows
from differential.views.styled import BOLD, CYAN, DIM, WARNING

PEEK_REACH = 300  # Lines on each side that a peek can scroll to. The editor has the rest.


@dataclass
class Panel:
    name: str  # The action that opens it, and closes it again.
    title: str
    view: View
    remake: Callable[[int], Entry]  # For a width. It is called again when that, or a comment, changes.
    place: Place | None = None  # For a peek, which leaves the top of the diff in sight.
    others: list[Callable[[], None]] = field(default_factory=list)  # Further things that the same key peeks at.


def key_name(key: str) -> str:
    return {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}.get(key, key)


def help_rows(keys: Keys) -> list[Row]:
    names = {name: " ".join(map(key_name, each)) for name, each in keys.items()}
    column = max(map(len, names.values())) + 2
    rows: list[Row] = []
    for topic, actions in TOPICS.items():
        rows.append(Words(topic, BOLD))
        for name, action in actions.items():
            rows.append(Words(action.does, "", f"  {names[name]:<{column}}", CYAN, name, DIM))
        rows.append(BLANK)
    return [
        *rows,
        Words("Mouse", BOLD),
        Words("The wheel scrolls. A click moves the cursor or opens a fold, and a drag selects lines.", lead="  "),
        Words("A double click on a name peeks at its definition. Hold Shift for your terminal's selection.", lead="  "),
        BLANK,
        Words('To change a key, use the name in the right column under [keys] in your config: mark = "m".', DIM),
    ]


def overview_rows(index: Index, state: ReviewState, width: int, ascii_only: bool) -> list[Row]:
    """The first screen of `plan`. Its last line, which points to `show`, is left out."""
    lines = render_text(index.plan, state, width=width, colour=True, ascii_only=ascii_only).split("\n")
    return [Painted(line) if line else BLANK for line in lines[:-2]] or [BLANK]


def notice_rows(index: Index) -> list[Row]:
    rows: list[Row] = []
    for notice in index.plan.notices:
        target = Place(notice.path, notice.line)
        rows.append(Words(overview.place(notice.path, notice.line), BOLD, "! ", WARNING, target=target))
        rows.append(Words(notice.message, lead="  ", target=target))
        rows += [Words(notice.text.strip(), CYAN, "  ", most=1, target=target)] if notice.text else []
        for path, line in overview.other_places(notice):
            rows.append(Words(overview.place(path, line), "", "  also at ", DIM, target=Place(path, line)))
        rows.append(BLANK)
    return rows[:-1]


def comment_list(index: Index, with_resolved: bool = True) -> list[Row]:
    rows: list[Row] = []
    for comment in (each for each in index.comments if with_resolved or each.state != "resolved"):
        if not comment.reply_to:
            style = DIM if comment.state == "resolved" else BOLD
            rows += [BLANK] * bool(rows) + [Words(where(comment), style, "   ", target=comment)]
        rows += comment_rows([comment])
    return rows


def excerpt(index: Index, place: Place, text: bytes) -> Entry:
    """The lines of a file round a place, with their notices and comments. Those that are changed have their sign."""
    path, is_head = place.path or "", place.side == "head"
    file = StyledFile(path, text, text).new
    middle = min(place.line or 1, len(file.lines))
    lines = range(max(middle - PEEK_REACH, 0), min(middle + PEEK_REACH, len(file.lines)))
    hunks = {at: hunk for hunk in index.in_file.get(path, ()) for at in hunk.span.on(is_head) if at in lines}

    def make(syntax: bool) -> list[Row]:
        rows: list[Row] = [*notices_on_file(index, path)]
        for at, segments in file.segments([lines], {}, syntax).items():
            line = Line("+", None, at + 1, segments) if is_head else Line("-", at + 1, None, segments)
            rows.append(line._replace(hunk=hunks[at]) if at in hunks else line._replace(sign=" "))
            rows += (Note("notice", each.message) for each in index.notices_at.get((path, at + 1), ()) if is_head)
            rows += comment_rows(index.comments_at.get((path, place.side, at + 1), ()))
        return list(in_pieces(rows)) or [Words("It has no text to show.", DIM)]

    return Entry(make=make)
