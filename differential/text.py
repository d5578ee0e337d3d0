"""Bytes from a change, as lines and as text that is safe to show."""

import codecs
import io
import json
import re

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


def as_utf8(data: bytes) -> bytes:
    """A file that starts in ASCII, without the byte order mark or the UTF-16 that Windows may have saved it with."""
    encoding = json.detect_encoding(data)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return data.decode(encoding, errors).encode(errors=errors)


def is_utf16(data: bytes) -> bool:
    return _from_utf16(data) is not None


def legible(data: bytes) -> bytes:
    """UTF-16 as UTF-8 with no byte order mark, and anything else as it is. Lines keep git's numbers.

    Git ends a line at any LF byte, even one that is half of a character. That character goes with its other half.
    """
    text = _from_utf16(data)
    if text is None:
        return data
    encoding = "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
    cuts = {}
    for character in set(text) - {"\n"}:
        if breaks := (units := character.encode(encoding)).count(b"\n"):
            before = len(units) - len(units.lstrip(b"\n"))
            cuts[ord(character)] = "\n" * before + character + "\n" * (breaks - before)
    return text.translate(cuts).encode()


def _from_utf16(data: bytes) -> str | None:
    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" not in data:
        return None
    try:
        text = data.decode("utf-16")
    except UnicodeDecodeError:
        return None
    # A mark in front of an ASCII script would turn it into Chinese, and its line ends would be lost.
    return text if "\0" not in text and 2 * text.count("\n") >= data.count(b"\n") else None


def printable(text: str) -> str:
    """One line in which nothing is invisible, and nothing can steer a terminal or a CI log."""
    shown = _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return shown.replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
