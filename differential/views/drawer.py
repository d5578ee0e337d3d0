"""The rows of the diff as styled lines, for `show`, `explain` and the reviewer."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from differential.model.change import Texts
from differential.model.plan import Hunk
from differential.text import shorten
from differential.views import captions
from differential.views.highlight import Fragment
from differential.views.index import Index
from differential.views.layout import Block, Fold
from differential.views.overview import place
from differential.views.rows import (
    BlockHeading,
    CodeLine,
    DiffRows,
    Excerpt,
    NoteKind,
    NoteLine,
    Row,
    Sign,
    notices_on_file,
)
from differential.views.styled import (
    ANNOTATION,
    BLUE,
    BOLD,
    CYAN,
    DIM,
    GREEN,
    MAGENTA,
    PLAIN,
    RED,
    WARNING,
    YELLOW,
    Colour,
    Pen,
    Segment,
    Style,
    StyledLine,
    chop,
    line_width,
    width_of,
)

TAB = 4
UNCOVERED = "°"  # Beside the number of a line that no test ran.
MOST_NAMES = 3  # Of hunks in a heading. Any other is found by its PATH:LINE.
SHORTEST_TITLE = 30  # Characters, to which one is cut so that its heading is one row.
FEWEST_DIGITS = 4  # Of a line number, so that the code of most blocks starts in one column.
LONGEST_DRAWN = 5_000  # Characters. No paragraph is this long, so a longer line is data, such as a picture.
DRAWN_OF_A_CUT_LINE = 400  # Enough to tell what it is.


class Tint(NamedTuple):
    line: Style
    words: Style  # Those that changed.


class Theme(NamedTuple):
    syntax: dict[str, Colour]
    tints: dict[str, Tint]  # By sign.


def _tints(text: Colour, removed: tuple[Colour, Colour], added: tuple[Colour, Colour]) -> dict[str, Tint]:
    """Each sets the colour of the text too, so that a wrong guess at the terminal's background leaves it legible."""
    backgrounds = {"-": removed, "+": added}
    return {sign: Tint(Style(text, line), Style(text, words)) for sign, (line, words) in backgrounds.items()}


DARK = Theme(
    {"keyword": 210, "string": 153, "comment": 248, "number": 117, "function": 183, "type": 215},
    _tints(254, removed=(52, 124), added=(22, 28)),
)
# The darkest red and green of the 256 colours are loud. A terminal that has every colour gets quieter ones.
DARK_TRUE_COLOUR = Theme(
    DARK.syntax, _tints(254, removed=((58, 26, 30), (128, 44, 48)), added=((20, 48, 32), (30, 102, 54)))
)
LIGHT = Theme(
    {"keyword": 124, "string": 24, "comment": 242, "number": 26, "function": 91, "type": 130},
    _tints(234, removed=(224, 217), added=(194, 157)),
)
# With no colour, the signs tell the sides apart.
MONOCHROME = Theme({}, dict.fromkeys("-+", Tint(PLAIN, Style(bold=True, underline=True))))

# Unchanged lines have no tint to stand on, so they use the terminal's own colours, but never red or green.
_UNTINTED = {"keyword": MAGENTA, "string": CYAN, "comment": DIM, "number": CYAN, "function": BLUE, "type": YELLOW}
_HIDDEN = WARNING._replace(reverse=True)
_SIGNS: dict[Sign, Style] = {"-": RED, "+": GREEN, "~": YELLOW, " ": PLAIN}
_NOTES: dict[NoteKind, tuple[str, Style]] = {
    "lineless": (" ", PLAIN),
    "caption": ("┌", CYAN),
    "elided": ("▸", CYAN),
    "unended": ("\\", DIM),
    "notice": ("!", WARNING),
    "annotation": ("◆", ANNOTATION),
    "comment": ("┃", MAGENTA),
}


class Gutter(NamedTuple):
    """Draws a line of code or a note, beside a column of line numbers."""

    pen: Pen
    theme: Theme
    wraps: bool  # For a screen. In a pipe, each row stays one line.
    digits: int = FEWEST_DIGITS

    def draw(self, row: CodeLine | NoteLine) -> list[StyledLine]:
        if isinstance(row, NoteLine):
            return self._note(row)
        fragments, remark = _cut(row.fragments)
        lines = list(self._code(row, fragments))
        return lines + self._note(NoteLine("elided", remark)) if remark else lines

    def wide_enough_for(self, rows: Sequence[Row]) -> "Gutter":
        highest = max((row.new or row.old or 0 for row in rows if isinstance(row, CodeLine)), default=0)
        return self._replace(digits=max(len(str(highest)), FEWEST_DIGITS))

    def _note(self, note: NoteLine) -> list[StyledLine]:
        sign, style = _NOTES[note.kind]
        lead = Segment(" " * (self.digits + 1)), self.pen.say(sign, style), Segment(" ")
        return self.pen.paragraph(note.text, style, *lead) if self.wraps else [[*lead, self.pen.say(note.text, style)]]

    def _code(self, line: CodeLine, fragments: list[Fragment]) -> Iterator[StyledLine]:
        pen, room = self.pen, max(self.pen.width - self.digits - 3, 20)
        tint = self.theme.tints.get(line.sign) if pen.colour and not line.aside else None
        edge = "┆" if line.aside else UNCOVERED if line.uncovered else " "
        number_style = DIM if line.aside or line.sign == " " else _SIGNS[line.sign]
        number = str(line.new or line.old or "")
        segments = [Segment(fragment.text, self._style(fragment, line, tint)) for fragment in fragments]
        for code in _wrap_code(segments, room) if self.wraps else [segments]:
            left = pen.say(number.rjust(self.digits) + edge, number_style)
            if tint:
                filler = " " * (room - line_width(code)) if self.wraps else ""
                rest = Segment(filler, Style(background=tint.line.background))
                yield [left, Segment(f"{line.sign} ", tint.line), *code, rest]
            elif code:
                yield [left, Segment(line.sign, _SIGNS[line.sign]), Segment(" "), *code]
            elif line.sign != " ":
                yield [left, Segment(line.sign, _SIGNS[line.sign])]
            else:
                yield [left if pen.colour else Segment(left.text.rstrip())]
            number = "↪"

    def _style(self, fragment: Fragment, line: CodeLine, tint: Tint | None) -> Style:
        if fragment.syntax == "hidden":
            return _HIDDEN
        if line.aside:
            return Style(dim=True, underline=fragment.changed)
        if not tint:
            return _UNTINTED.get(fragment.syntax, PLAIN)
        if fragment.changed:  # On the stronger tint, only the plain colour has contrast enough.
            return tint.words
        return Style(self.theme.syntax.get(fragment.syntax, tint.line.colour), tint.line.background)


class Drawer:
    """Draws blocks, folds and excerpts one below the other, and remembers what need not be said again."""

    def __init__(
        self, index: Index, texts: Texts, pen: Pen, theme: Theme = DARK, wraps: bool = False, ids: bool = False
    ) -> None:
        """With `ids`, each heading names its hunks."""
        self.index, self.pen, self.rows = index, pen, DiffRows(index, texts)
        self.comments_drawn: set[str] = set()
        self._gutter = Gutter(pen, theme, wraps)
        self._last_path, self._has_ids = "", ids

    def block(self, block: Block) -> Iterator[StyledLine]:
        return self.draw(self.rows.of(block, syntax=self.pen.colour and block.hunks[0].action != "fold"))

    def fold(self, fold: Fold) -> list[StyledLine]:
        return self.pen.paragraph(captions.about_fold(fold, self.index).text, CYAN, self.pen.say("▸ ", CYAN))

    def excerpt(self, excerpt: Excerpt) -> list[StyledLine]:
        return [*self.pen.paragraph(excerpt.title, BOLD, self.pen.say("── ", DIM)), *self.draw(excerpt.rows)]

    def warning(self, text: str) -> list[StyledLine]:
        return self.pen.paragraph(text, WARNING, Segment("! ", WARNING))

    def draw(self, rows: Sequence[Row]) -> Iterator[StyledLine]:
        gutter = self._gutter.wide_enough_for(rows)
        for row in rows:
            yield from self._heading(row) if isinstance(row, BlockHeading) else gutter.draw(row)
            if isinstance(row, NoteLine) and row.comment:
                self.comments_drawn.add(row.comment.id)

    def _heading(self, heading: BlockHeading) -> Iterator[StyledLine]:
        """One row. That of a list has no rule after it, which would outweigh the two lines below."""
        pen, first = self.pen, heading.hunks[0]
        is_another_file = first.path != self._last_path
        self._last_path = first.path
        about = captions.about_file_of(first, self.index) if is_another_file else ""
        lead, where = pen.say("── ", DIM), pen.say(place(first.path, heading.line), BOLD)
        facts = [_names(heading.hunks)] if self._has_ids else []
        if all(map(self.index.is_seen, heading.hunks)):
            facts.append("seen")
        tail = "".join(f" {words}" for words in facts)
        scope = heading.scope
        if " " in (first.scope or ""):  # A test's or a section's title, whose start is enough.
            room = pen.width - line_width([lead, where]) - len(f" · {about} ·{tail}")
            scope = shorten(scope, max(room, SHORTEST_TITLE)) if " · " not in scope else scope
        rest = pen.say("".join(f" · {words}" for words in (scope, about) if words))
        room = pen.width - line_width([lead, where, rest]) - len(f" {tail}")
        if room < -1 and self._gutter.wraps:
            yield from pen.paragraph(f"{where.text}{rest.text} {tail}".rstrip(), BOLD, lead)
        else:
            rule = "" if heading.listed else "─" * room
            yield [lead, where, rest, pen.say(f" {rule}{tail}".rstrip(), DIM)]
        if heading.url and not heading.listed:
            yield [Segment("   "), Segment(heading.url, DIM)]
        if is_another_file:
            for note in notices_on_file(self.index, first.path):
                yield from self.warning(note.text)


def _wrap_code(segments: list[Segment], room: int) -> list[StyledLine]:
    lines: list[StyledLine] = [[]]
    used = 0
    for segment in segments:
        text = (" " * (used % TAB) + segment.text).expandtabs(TAB)[used % TAB :]
        fits = used + width_of(text) <= room
        for word in [text] if fits else re.findall(r" |[^ ]+", text):
            for part in chop(word, room) if width_of(word) > room else [word]:
                if used + width_of(part) > room:
                    lines.append([])
                    used = 0
                lines[-1].append(Segment(part, segment.style))
                used += width_of(part)
    return lines


def _cut(fragments: list[Fragment]) -> tuple[list[Fragment], str]:
    """Of a very long line, the part round its first changed word or else its start, and the words that say so."""
    *starts, length = accumulate((len(fragment.text) for fragment in fragments), initial=0)
    if length <= LONGEST_DRAWN:
        return fragments, ""
    placed = list(zip(starts, fragments, strict=True))
    first = max(next((at for at, fragment in placed if fragment.changed), 0) - DRAWN_OF_A_CUT_LINE // 2, 0)
    stop = min(first + DRAWN_OF_A_CUT_LINE, length)
    parts = (each._replace(text=each.text[max(first - at, 0) : stop - at]) for at, each in placed if at < stop)
    remark = f"line cut to characters {first + 1:,}-{stop:,} of {length:,}; `show --format patch` has them all"
    return [part for part in parts if part.text], remark


def _names(hunks: Sequence[Hunk]) -> str:
    """Their ids, as `mark` and `explain` take them."""
    names = [hunk.id for hunk in hunks]
    return " ".join(names if len(names) <= MOST_NAMES else [names[0], "…", names[-1]])
