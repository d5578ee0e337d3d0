"""Text for a terminal: colour, width, and signs that the console can show."""

import re
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells

from differential.model.kinds import Effort
from differential.text import printable

# SGR codes. The terminal's own palette suits a light background and a dark one alike.
BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "1", "2", "31", "32", "33", "34", "35", "36"
WARNING = f"{BOLD};{YELLOW}"
TIER_STYLES: dict[Effort, str] = {"close": MAGENTA, "skim": CYAN, "noise": DIM}

_ASCII_SIGNS = str.maketrans(dict(zip("█▒░·─━┌┆▸↪→…", [*"#+=.-=/|>>", "->", "..."], strict=True)))

# GitHub Actions runs a line that starts with `::`, and `##[` anywhere.
_COMMAND_START = re.compile(r"^((?:[^\S\n]|\x1b\[[\d;]*m)*)::", re.MULTILINE)


@dataclass(frozen=True)
class Pen:
    width: int
    colour: bool
    ascii_only: bool = False

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text

    def words(self, text: str) -> str:
        """Any text as one safe line. Not for code, whose arrows must stay what they are."""
        text = printable(text).replace("\t", "\\t")
        return text.translate(_ASCII_SIGNS) if self.ascii_only else text

    def say(self, text: str, style: str = "") -> str:
        return self.paint(self.words(text), style)

    def paragraph(self, text: str, style: str = "", lead: str = "", indent: int = 0) -> list[str]:
        """Wrapped under `lead`, which is ready to print and `indent` cells wide."""
        first, *rest = (self.paint(line, style) for line in wrap(self.words(text), self.width - indent))
        return [(lead or " " * indent) + first, *(" " * indent + line for line in rest)]


def wrap(text: str, width: int) -> list[str]:
    """By terminal cells, which `textwrap` does not count. A path too long for any line breaks after a slash."""
    width = max(width, 8)
    lines: list[str] = []
    for word in text.split(" "):
        for at, part in enumerate([word] if cell_len(word) <= width else re.split("(?<=/)", word)):
            joined = part if at else " " + part
            if lines and cell_len(lines[-1] + joined) <= width:
                lines[-1] += joined
            else:
                lines += chop_cells(part, width) or [""]
    return lines


def pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def page_of(lines: list[str]) -> str:
    """Wrapping and joining can bring together a CI command that no single piece held."""
    return _COMMAND_START.sub(r"\1\\::", "\n".join(lines)).replace("##[", "##\\[") + "\n"
