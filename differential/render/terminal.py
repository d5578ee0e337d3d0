"""Blocks and folds, drawn for a terminal."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from rich.cells import cell_len, chop_cells

from differential.model.change import Texts
from differential.model.plan import Notice
from differential.render import captions
from differential.render.index import Index
from differential.render.layout import Block
from differential.render.overview import place
from differential.render.pen import BLUE, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, WARNING, YELLOW, Pen
from differential.render.rows import Heading, Line, Note, Rows
from differential.render.segments import Segment

TAB = 4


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
_SIGNS = {"-": RED, "+": GREEN, " ": ""}


class _Gutter(NamedTuple):
    name: int
    number: int

    @property
    def width(self) -> int:
        return self.name + 1 + self.number + 2


class Drawer:
    def __init__(self, index: Index, texts: Texts, pen: Pen, theme: Theme = DARK, wraps: bool = False) -> None:
        """`wraps` folds long lines beside the gutter, for a screen. In a pipe each stays one line."""
        self.index, self.pen = index, pen
        self._theme, self._wraps = theme, wraps
        self._rows = Rows(index, texts)
        self._last_path = ""

    def fold(self, caption: captions.Caption) -> list[str]:
        return self.pen.paragraph(caption.text, CYAN, self.pen.say("▸ ", CYAN), 2)

    def block(self, block: Block) -> Iterator[str]:
        rows = self._rows.of(block, syntax=self.pen.colour and block.hunks[0].action != "fold")
        lines = [row for row in rows if isinstance(row, Line)]
        names = max((len(self._name(line)) for line in lines), default=0)
        gutter = _Gutter(names, len(str(max((line.new or line.old or 0 for line in lines), default=0))))
        for row in rows:
            match row:
                case Heading():
                    yield from self._heading(row)
                case Line():
                    yield from self._line(row, gutter)
                case Note():
                    yield from self._note(row, gutter)
                case _:
                    assert_never(row)

    def _name(self, line: Line) -> str:
        hunk = line.hunk
        if not (hunk and line.opens):
            return "┆" if line.aside else ""
        return f"{hunk.id} {captions.tag(hunk, self.index)}" if line.aside or self.index.is_seen(hunk) else hunk.id

    def _heading(self, heading: Heading) -> Iterator[str]:
        pen, first = self.pen, heading.hunk
        where = place(first.path, heading.line)
        title = pen.words(" · ".join(filter(None, [where, heading.scope])))
        is_another_file = first.path != self._last_path
        about = (
            pen.words(captions.about_file(self.index.files[first.path]))
            if is_another_file and first.kind != "rename"
            else ""
        )
        if about and cell_len(f"── {title} · {about} ") <= pen.width:
            title, about = f"{title} {pen.words('·')} {about}", ""
        self._last_path = first.path
        rule = pen.say("── ", DIM)
        if (room := pen.width - cell_len(title) - 4) >= 0:
            named = pen.words(where)
            yield f"{rule}{pen.paint(named, BOLD)}{title[len(named) :]} {pen.say('─' * room, DIM)}".rstrip()
        else:
            yield from pen.paragraph(title, BOLD, rule, 3)
        if about:
            yield from pen.paragraph(about, indent=3)
        if heading.url:
            yield "   " + pen.paint(heading.url, DIM)
        if is_another_file:
            yield from self.notices(self.index.notices_at.get((first.path, None), ()))

    def notices(self, notices: Sequence[Notice]) -> Iterator[str]:
        for notice in notices:
            yield from self.pen.paragraph(notice.message, WARNING, self.pen.paint("! ", WARNING), 2)

    def _note(self, note: Note, gutter: _Gutter) -> list[str]:
        match note.kind:
            case "lineless":
                name = note.other.id if note.other else ""
                return self.pen.paragraph(note.text, lead=self.pen.paint(name, BLUE) + "  ", indent=len(name) + 2)
            case "caption":
                sign, style = "┌", CYAN
            case "elided":
                sign, style = "▸", DIM
            case "unended":
                sign, style = "\\", DIM
            case "notice":
                sign, style = "!", WARNING
            case _:
                assert_never(note.kind)
        lead = " " * (gutter.width - 1) + self.pen.say(sign, style) + " "
        return self.pen.paragraph(note.text, style, lead, gutter.width + 1)

    def _line(self, line: Line, gutter: _Gutter) -> Iterator[str]:
        name, aside = self._name(line), line.aside
        pen = self.pen
        room = max(pen.width - gutter.width - 1, 20)
        tint = "" if aside or line.sign == " " else self._theme.tints[line.sign][0]
        number = str(line.new or line.old)
        for row in self._wrapped(line.segments, room):
            left = pen.say(name.ljust(gutter.name), DIM if aside else BLUE)
            left += " " + pen.say(number.rjust(gutter.number), DIM if aside else _SIGNS[line.sign] or DIM)
            code = "".join(pen.paint(part.text, self._style(part, line.sign, aside)) for part in row)
            if tint and pen.colour:
                filler = " " * (room - sum(cell_len(part.text) for part in row)) if self._wraps else ""
                sign = pen.paint(f"{line.sign} ", f"{self._theme.plain};{tint}")
                yield f"{left} {sign}{code}{pen.paint(filler, tint)}"
            else:
                start = f"{left} {pen.paint(line.sign, _SIGNS[line.sign])}"
                yield f"{start} {code}" if code else start.rstrip()
            name, number = "┆" if aside else "", "↪"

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
