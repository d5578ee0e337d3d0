"""Bytes from a change, as lines and as text that is safe to show."""

import io
import json
import re

# Controls, zero-width and direction-changing characters, line separators and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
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


def printable(text: str) -> str:
    """One line in which nothing is invisible, and nothing can steer a terminal or a CI log."""
    shown = _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return shown.replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
