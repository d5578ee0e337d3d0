"""Blocks and folds, drawn for a terminal."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, assert_never

from rich.cells import cell_len, chop_cells

from differential.model.change import Texts
from differential.model.comment import Comment
from differential.model.plan import Hunk, Notice, Original, Withdrawn
from differential.views import captions
from differential.views.highlight import Segment
from differential.views.index import Index
from differential.views.layout import Block
from differential.views.overview import place
from differential.views.rows import Excerpt, Heading, Line, Note, Row, Rows, of_thread, of_withdrawn
from differential.views.styled import BLUE, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, WARNING, YELLOW, Pen

TAB = 4
MOST_NAMES = 3  # Of hunks in a heading. Any other is found by its PATH:LINE.
FEWEST_DIGITS = 4  # Of a line number, so that the code of most blocks starts in one column.
LONGEST_DRAWN = 5_000  # Characters. No paragraph is this long, so a longer line is data, such as a picture.
DRAWN_OF_A_CUT_LINE = 400  # Enough to tell what it is.


class Theme(NamedTuple):
    plain: str  # Set with every tint, so that a wrong guess at the terminal's background still leaves it legible.
    syntax: dict[str, str]
    tints: dict[str, tuple[str, str]]  # By sign: the background of a line, and of its changed words.


def _foregrounds(**colours: int) -> dict[str, str]:
    return {syntax: f"38;5;{colour}" for syntax, colour in colours.items()}


DARK = Theme(
    "38;5;254",
    _foregrounds(keyword=210, string=153, comment=248, number=117, function=183, type=215),
    {"-": ("48;5;52", "48;5;124"), "+": ("48;5;22", "48;5;28")},
)
# The darkest red and green of the 256 colours are loud. A terminal that has every colour gets quieter ones.
DARK_TRUE_COLOUR = DARK._replace(
    tints={"-": ("48;2;58;26;30", "48;2;128;44;48"), "+": ("48;2;20;48;32", "48;2;30;102;54")}
)
LIGHT = Theme(
    "38;5;234",
    _foregrounds(keyword=124, string=24, comment=242, number=26, function=91, type=130),
    {"-": ("48;5;224", "48;5;217"), "+": ("48;5;194", "48;5;157")},
)

# Unchanged lines have no tint to stand on, so they use the terminal's own colours, but never red or green.
_UNTINTED = {"keyword": MAGENTA, "string": CYAN, "comment": DIM, "number": CYAN, "function": BLUE, "type": YELLOW}
_UNDERLINED = "4"
_HIDDEN = "1;7;33"
_SIGNS = {"-": RED, "+": GREEN, "~": YELLOW, " ": ""}


class Drawer:
    def __init__(self, index: Index, texts: Texts, pen: Pen, theme: Theme = DARK, wraps: bool = False) -> None:
        """`wraps` folds long lines beside the gutter, for a screen. In a pipe each stays one line."""
        self.index, self.pen = index, pen
        self._theme, self._wraps = theme, wraps
        self._rows = Rows(index, texts)
        self.comments_drawn: set[str] = set()
        self._last_path = ""

    def fold(self, caption: captions.Caption) -> list[str]:
        return self.pen.paragraph(caption.text, CYAN, self.pen.say("▸ ", CYAN), 2)

    def block(self, block: Block) -> Iterator[str]:
        return self.draw(self._rows.of(block, syntax=self.pen.colour and block.hunks[0].action != "fold"))

    def original(self, original: Original) -> Iterator[str]:
        return self.draw(self._rows.original(original, syntax=self.pen.colour))

    def thread(self, thread: Sequence[Comment]) -> Iterator[str]:
        return self.excerpt(of_thread(thread, self._rows, syntax=self.pen.colour))

    def withdrawn(self, gone: Withdrawn, most: int | None) -> Iterator[str]:
        return self.excerpt(of_withdrawn(gone, most, self._rows))

    def excerpt(self, excerpt: Excerpt) -> Iterator[str]:
        yield from self.pen.paragraph(excerpt.title, BOLD, self.pen.say("── ", DIM), 3)
        yield from self.draw(excerpt.rows)

    def draw(self, rows: Sequence[Row]) -> Iterator[str]:
        numbers = (row.new or row.old or 0 for row in rows if isinstance(row, Line))
        digits = max(len(str(max(numbers, default=0))), FEWEST_DIGITS)
        for row in rows:
            match row:
                case Heading():
                    yield from self._heading(row)
                case Line():
                    segments, remark = _cut(row.segments)
                    yield from self._line(row._replace(segments=segments), digits)
                    yield from self._note(Note("elided", remark), digits) if remark else ()
                case Note():
                    self.comments_drawn.update([row.comment.id] if row.comment else [])
                    yield from self._note(row, digits)
                case _:
                    assert_never(row)

    def _heading(self, heading: Heading) -> Iterator[str]:
        """One row. That of a list has no rule after it, which would outweigh the two lines below."""
        pen, first = self.pen, heading.hunks[0]
        is_another_file = first.path != self._last_path
        self._last_path = first.path
        about = captions.about_file(self.index.files[first.path]) * (is_another_file and first.kind != "rename")
        where = pen.words(place(first.path, heading.line))
        rest = pen.words("".join(f" · {words}" for words in (heading.scope, about) if words))
        names = _names(heading.hunks) + " seen" * all(map(self.index.is_seen, heading.hunks))
        room = pen.width - cell_len(f"── {where}{rest}  {names}")
        if room < 0 and self._wraps:
            yield from pen.paragraph(f"{where}{rest}  {names}", BOLD, pen.say("── ", DIM), 3)
        else:
            rule = "─" * max(room, 0) * (not heading.listed)
            yield f"{pen.say('── ', DIM)}{pen.paint(where, BOLD)}{rest} {pen.say(f'{rule} {names}', DIM)}"
        if heading.url and not heading.listed:
            yield "   " + pen.paint(heading.url, DIM)
        if is_another_file:
            yield from self.notices(self.index.notices_at.get((first.path, None), ()))

    def notices(self, notices: Sequence[Notice]) -> Iterator[str]:
        for notice in notices:
            yield from self.pen.paragraph(notice.message, WARNING, self.pen.paint("! ", WARNING), 2)

    def _note(self, note: Note, digits: int) -> list[str]:
        match note.kind:
            case "lineless":
                sign, style = " ", ""
            case "caption":
                sign, style = "┌", CYAN
            case "elided":
                sign, style = "▸", CYAN
            case "unended":
                sign, style = "\\", DIM
            case "notice":
                sign, style = "!", WARNING
            case "comment":
                sign, style = "┃" if not self.pen.ascii_only else "|", MAGENTA
            case _:
                assert_never(note.kind)
        lead = " " * (digits + 1) + self.pen.say(sign, style) + " "
        return (
            self.pen.paragraph(note.text, style, lead, digits + 3)
            if self._wraps
            else [lead + self.pen.say(note.text, style)]
        )

    def _line(self, line: Line, digits: int) -> Iterator[str]:
        pen, aside = self.pen, line.aside
        room = max(pen.width - digits - 3, 20)
        tint = "" if aside or line.sign == " " else self._theme.tints[line.sign][0]
        number = str(line.new or line.old or "")
        for row in self._wrapped(line.segments, room):
            left = pen.say(number.rjust(digits) + ("┆" if aside else " "), DIM if aside else _SIGNS[line.sign] or DIM)
            code = "".join(pen.paint(part.text, self._style(part, line.sign, aside)) for part in row)
            if tint and pen.colour:
                filler = " " * (room - sum(cell_len(part.text) for part in row)) if self._wraps else ""
                sign = pen.paint(f"{line.sign} ", f"{self._theme.plain};{tint}")
                yield f"{left}{sign}{code}{pen.paint(filler, tint)}"
            else:
                start = left + pen.paint(line.sign, _SIGNS[line.sign])
                yield f"{start} {code}" if code else start.rstrip()
            number = "↪"

    def _style(self, segment: Segment, sign: str, aside: bool) -> str:
        if segment.syntax == "hidden":
            return _HIDDEN
        if aside:
            return f"{DIM};{_UNDERLINED}" if segment.changed else DIM
        if sign == " ":
            return _UNTINTED.get(segment.syntax, "")
        # On the stronger tint only the plain colour has contrast enough.
        colour = self._theme.plain if segment.changed else self._theme.syntax.get(segment.syntax, self._theme.plain)
        return f"{colour};{self._theme.tints[sign][segment.changed]}"

    def _wrapped(self, segments: list[Segment], room: int) -> list[list[Segment]]:
        if not self._wraps:
            return [segments]
        rows: list[list[Segment]] = [[]]
        used = 0
        for segment in segments:
            text = (" " * (used % TAB) + segment.text).expandtabs(TAB)[used % TAB :]
            fits = used + cell_len(text) <= room
            for word in [text] if fits else re.findall(r" |[^ ]+", text):
                for part in chop_cells(word, room) if cell_len(word) > room else [word]:
                    if used + cell_len(part) > room:
                        rows.append([])
                        used = 0
                    rows[-1].append(segment._replace(text=part))
                    used += cell_len(part)
        return rows


def _cut(segments: list[Segment]) -> tuple[list[Segment], str]:
    """Of a very long line, the part round its first changed word or else its start, and the words that say so."""
    *starts, length = accumulate((len(segment.text) for segment in segments), initial=0)
    if length <= LONGEST_DRAWN:
        return segments, ""
    placed = list(zip(starts, segments, strict=True))
    first = max(next((at for at, segment in placed if segment.changed), 0) - DRAWN_OF_A_CUT_LINE // 2, 0)
    stop = min(first + DRAWN_OF_A_CUT_LINE, length)
    parts = (each._replace(text=each.text[max(first - at, 0) : stop - at]) for at, each in placed if at < stop)
    remark = f"line cut to characters {first + 1:,}-{stop:,} of {length:,}; `show --format patch` has them all"
    return [part for part in parts if part.text], remark


def _names(hunks: Sequence[Hunk]) -> str:
    """Their ids, as `mark` and `explain` take them."""
    names = [hunk.id for hunk in hunks]
    return " ".join(names if len(names) <= MOST_NAMES else [names[0], "…", names[-1]])
