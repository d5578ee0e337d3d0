"""The box in which a comment is typed."""

import re
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from differential.text import printable

_ACTIONS = {key: each.action for each in Binding.make_bindings(TextArea.BINDINGS) for key in each.key.split(",")}
_TYPED = {"space": " ", "enter": "\n", "shift+enter": "\n", "ctrl+j": "\n", "tab": "\t"}
# The text gets saved, so `##[`, which only a CI log obeys, and the joiners of emoji and Persian stay as typed.
_DOUBTFUL = re.compile("[^#\u200c\u200d]+")
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\].*?(\x07|\x1b\\)|\(B)?")  # Colours, links, or the bare character.
_feed = XTermParser.feed


def _feed_whole_pastes(parser: XTermParser, data: str) -> Iterable[Message]:
    """Textual takes what follows an escape code in a paste for keys, and sends them first. So it is given none."""
    if not data:
        return _feed(parser, data)
    rest, ready = vars(parser).pop("unended_paste", "") + data, ""
    while rest:
        typed, start, rest = rest.partition(_PASTE_START)
        pasted, end, rest = rest.partition(_PASTE_END)
        ready += typed
        if end:
            ready += start + _ESCAPE.sub("", pasted) + end
        else:
            vars(parser)["unended_paste"] = start + pasted
    return _feed(parser, ready) if ready else ()


XTermParser.feed = _feed_whole_pastes  # type: ignore[method-assign, assignment]  # Its drivers take no other parser.


class Composer(TextArea):
    """It is handed its keys one at a time. Through its own queue, a quick save could overtake the last letters."""

    DEFAULT_CSS = """
    Composer, Composer:focus {
        display: none;
        dock: bottom;
        layer: above;
        border: none;
        padding: 0 1 0 3;
        scrollbar-size-vertical: 0;
    }
    Composer .text-area--cursor, Composer:dark .text-area--cursor, Composer:light .text-area--cursor {
        color: ansi_default;
        background: ansi_default;
        text-style: reverse;
    }
    """

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = self.match_cursor_bracket = False

    def start_with(self, text: str) -> None:
        self.load_text("")
        self.put(text)

    def put(self, text: str) -> None:
        """What is pasted or quoted may hold escape codes, and the box would pass them to the terminal."""
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self.replace("\n".join(map(_safe, lines)), *self.selection, maintain_selection_offset=False)

    def add_fence(self, fence: str) -> None:
        """At the end, with the cursor after the last line inside it."""
        self.move_cursor(self.document.end)
        self.put("\n" * bool(self.document.end[1]) + fence)
        row = self.document.line_count - 2
        self.move_cursor((row, len(self.document.get_line(row))))

    async def take(self, key: str) -> None:
        if len(key) == 1 or key in _TYPED:
            self.put(_TYPED.get(key, key))
        elif key in _ACTIONS:
            await self.run_action(_ACTIONS[key])


def _safe(line: str) -> str:
    return _DOUBTFUL.sub(lambda found: printable(found[0]), line)
