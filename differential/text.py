"""Bytes from a change, as lines and as text that is safe to show."""

import codecs
import io
import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, AnyStr, cast

# Controls, zero-width and direction-changing characters, line separators and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff"
    "\U000e0000-\U000e01ef]"
)


def split_lines(data: bytes) -> list[bytes]:
    """Lines as git counts them, with their ends: only LF ends one."""
    return io.BytesIO(data).readlines()


def decode(data: bytes) -> str:
    r"""UTF-8, with `\xNN` for each stray byte."""
    return data.decode("utf-8", "backslashreplace")


def decode_saved(data: bytes, errors: str = "replace") -> str:
    """A file that a user gives us. It starts in ASCII, so the standard library can tell how Windows saved it."""
    return data.decode(json.detect_encoding(data), errors)


def is_utf16(data: bytes) -> bool:
    """It says so with a byte order mark."""
    return json.detect_encoding(data) == "utf-16"


def legible(data: bytes) -> bytes:
    """UTF-16 as UTF-8 with no byte order mark, and anything else as it is.

    Lines keep git's numbers, though git ends one at any LF byte, even half of a character. A mark in front of a script
    turns it into Chinese, yet a shell still runs it. So a line that is no line of UTF-16 has its bytes beside it.
    """
    if not is_utf16(data):
        return data
    decoder = codecs.getincrementaldecoder("utf-16")("backslashreplace")
    line_break = b"\n\0" if data.startswith(codecs.BOM_UTF16_LE) else b"\0\n"
    shown, stop = [], 0
    for line in split_lines(data):
        stop += len(line)
        text = decoder.decode(line, final=stop == len(data)).replace("\n", "")
        last_unit = (stop - 1) // 2 * 2
        ends_in_a_character = line.endswith(b"\n") and not data.startswith(line_break, last_unit)
        as_bytes = decode(line.replace(b"\0", b"").strip())
        if (ends_in_a_character or b"\0" not in line) and as_bytes not in text:
            text += f" ⟦{as_bytes}⟧"
        shown.append(text + "\n" if line.endswith(b"\n") else text)
    return "".join(shown).encode()


def printable(text: str) -> str:
    """One line in which nothing is invisible, and nothing can steer a terminal or a CI log."""
    shown = _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return shown.replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, but it waits for the first use. Call its methods: the functions of `re` do not take it.

    Most runs never use most patterns, and compiling them all at import would take a fiftieth of a second.
    """
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(*self._source), name)
        return found


_PARTS_WORDS = bytes(
    byte if byte < 128 and (chr(byte).isalnum() or byte == ord("_")) else ord(" ") for byte in range(256)
)


def places_of(word: bytes, text: bytes, start: int = 0, stop: int | None = None) -> Iterator[int]:
    """The offsets at which it stands as a whole word."""
    at = text.find(word, start, stop)
    while at >= 0:
        if not (text[at - 1 : at] + text[at + len(word) : at + len(word) + 1]).translate(_PARTS_WORDS).strip():
            yield at
        at = text.find(word, at + 1, stop)


def words_held(text: bytes, words: Collection[str]) -> list[str]:
    """Those that stand in the text, with no letter or digit beside them. One pass serves any number of names."""
    held = set(text.translate(_PARTS_WORDS).decode().split()) if words else set()
    odd = (word for word in words if not (word.isascii() and word.isidentifier()))
    held.update(word for word in odd if next(places_of(word.encode(), text), None) is not None)
    return sorted(held.intersection(words))
