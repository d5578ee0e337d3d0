"""Text for a terminal, as lines of styled segments. `Pen.render` is the one place that writes escape codes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from differential.model.kinds import Effort
from differential.text import printable

Colour = int | tuple[int, int, int] | Literal["default"]  # One of the terminal's 256, or red, green and blue.


class Style(NamedTuple):
    colour: Colour | None = None
    background: Colour | None = None
    bold: bool = False
    dim: bool = False
    underline: bool = False
    reverse: bool = False


class Segment(NamedTuple):
    text: str  # Printable: `Pen.say` makes it so.
    style: Style = Style()


StyledLine = list[Segment]

PLAIN, BOLD, DIM = Style(), Style(bold=True), Style(dim=True)
# The terminal's own palette suits a light background and a dark one alike.
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = (Style(colour) for colour in range(1, 7))
WARNING = YELLOW._replace(bold=True)
ANNOTATION = BLUE._replace(bold=True)
TIER_STYLES: dict[Effort, Style] = {"close": MAGENTA, "skim": CYAN, "noise": DIM}

NARROWEST = 8  # Columns to wrap to, however little room a lead leaves.

_ONE_FOR_ONE = dict(zip("█▓▚▒░·─━┌├└┆▸↪✓▾↓│▌▎┃◆°", "#*%+=.-=/|`|>>xvv||||*o", strict=True))
_ASCII_SIGNS = str.maketrans(_ONE_FOR_ONE | {"→": "->", "…": "..."})
# Latin letters and our own signs, which take one column each. Only other text is worth the time to import rich.
_NARROW = re.compile("[ -~\xa0-\xac\xae-\u02ff\u2500-\u25fc…→↪✓↓]*")
# GitHub Actions runs a line that starts with `::`, and `##[` anywhere.
_COMMAND_START = re.compile(r"^((?:[^\S\n]|\x1b\[[\d;]*m)*)::", re.MULTILINE)


@dataclass(frozen=True)
class Pen:
    """What a terminal can show."""

    width: int
    colour: bool
    ascii_only: bool = False

    def words(self, text: str) -> str:
        """Any text as one safe line. Not for code, whose arrows must stay what they are."""
        text = printable(text).replace("\t", "\\t")
        return text.translate(_ASCII_SIGNS) if self.ascii_only else text

    def say(self, text: str, style: Style = PLAIN) -> Segment:
        return Segment(self.words(text), style)

    def paragraph(self, text: str, style: Style = PLAIN, *lead: Segment, indent: int = 0) -> list[StyledLine]:
        """Wrapped beside `lead`, or else indented."""
        if lead:
            indent = line_width(lead)
        margin = Segment(" " * indent)
        first, *rest = (Segment(line, style) for line in wrap(self.words(text), self.width - indent))
        return [[*(lead or [margin]), first], *([margin, line] for line in rest)]

    def render(self, lines: Iterable[StyledLine]) -> str:
        """Ready to print."""
        return safe_in_logs("".join("".join(map(self._coded, line)) + "\n" for line in lines))

    def _coded(self, segment: Segment) -> str:
        text, style = segment
        return f"\x1b[{_codes(style)}m{text}\x1b[0m" if self.colour and text and style != PLAIN else text


def bold(style: Style) -> Style:
    return style._replace(bold=True)


def safe_in_logs(document: str) -> str:
    """Wrapping and joining can bring together a CI command that no single piece held."""
    return _COMMAND_START.sub(r"\1\\::", document).replace("##[", "##\\[")


@cache
def _codes(style: Style) -> str:
    """The parameters of ECMA-48's "select graphic rendition"."""
    switches = {1: style.bold, 2: style.dim, 4: style.underline, 7: style.reverse}
    codes = [code for code, is_on in switches.items() if is_on]
    for first, colour in ((30, style.colour), (40, style.background)):
        match colour:
            case "default":
                codes.append(first + 9)
            case (red, green, blue):
                codes += [first + 8, 2, red, green, blue]
            case int():
                codes += [first + colour] if colour < 8 else [first + 8, 5, colour]
    return ";".join(map(str, codes))


def width_of(text: str) -> int:
    """In columns of a terminal."""
    if _NARROW.fullmatch(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def line_width(line: Sequence[Segment]) -> int:
    return sum(width_of(segment.text) for segment in line)


def chop(text: str, width: int) -> list[str]:
    """Into pieces of at most so many columns."""
    if _NARROW.fullmatch(text):
        return [text[start : start + width] for start in range(0, len(text), width)]
    from rich.cells import chop_cells

    return chop_cells(text, width)


def wrap(text: str, width: int) -> list[str]:
    """By columns, which `textwrap` does not count. A path too long for any line breaks after a slash."""
    width = max(width, NARROWEST)
    if width_of(text) <= width:
        return [text]
    lines: list[str] = []
    for word in text.split(" "):
        for at, part in enumerate([word] if width_of(word) <= width else re.split("(?<=/)", word)):
            joined = part if at else " " + part
            if lines and width_of(lines[-1] + joined) <= width:
                lines[-1] += joined
            else:
                lines += chop(part, width) or [""]
    return lines


def pad(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def cut(text: str, width: int, dots: str) -> str:
    if width_of(text) <= width:
        return text
    room = width - len(dots)
    return pad(chop(text, room)[0], room) + dots if room > 0 else dots
