"""TOML as people save it, and errors that name the file and the key."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from differential.errors import UsageError
from differential.text import decode_saved, shorten

LARGEST_FILE = 1 << 20  # Room for tens of thousands of globs.

_COMMENT_OR_STRING = r"""#.*|'[^'\n]*'|"(?:[^"\\\n]|\\.)*"|[“”][^“”\n]*[“”]|‘[^’\n]*’|[\u00a0\u200b\ufeff\x1a]"""


@dataclass(frozen=True)
class Table:
    values: dict[str, Any]
    origin: str
    prefix: str = ""  # Such as "backends.work."

    def error(self, key: str, fault: str, hint: str) -> UsageError:
        """The value is left out of the message: it may be a key that was pasted in the wrong place."""
        return UsageError(f"{self.origin}: `{self.prefix}{shorten(key, 60)}` {fault}.", hint)

    def allow_only(self, keys: Collection[str], also: Collection[str] = ()) -> None:
        """Those in `also` pass, but are never suggested."""
        for key in self.values:
            if key not in keys and key not in also:
                raise self.error(key, "is not a known key", suggest(key, keys))

    def text(self, key: str) -> str | None:
        value = self.values.get(key, "")
        if not isinstance(value, str):
            raise self.error(key, "must be a string", f'Write {key} = "...".')
        return self._readable(key, value).strip() or None

    def texts(self, key: str) -> list[str]:
        value = self.values.get(key, [])
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise self.error(key, "must be a list of strings", f'Write {key} = ["...", "..."].')
        return [self._readable(key, item) for item in items]

    def number(self, key: str, least: int, most: int) -> int | None:
        value = self.values.get(key)
        if value is None:
            return None
        if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,12}\s*", value):
            value = int(value)
        if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most or value % 1:
            raise self.error(key, f"must be a whole number from {least:,} to {most:,}", f"Write {key} = {least}.")
        return int(value)

    def table(self, key: str) -> "Table":
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise self.error(key, "must be a table", "Start each backend with a line such as [backends.work].")
        return Table(value, self.origin, f"{self.prefix}{key}.")

    def _readable(self, key: str, value: str) -> str:
        """Bytes of an unknown encoding do no harm in a comment. In a value, a guess could change its meaning."""
        if "\ufffd" in value or "\0" in value:
            raise self.error(key, "holds a character that is not UTF-8 text", "Save the file as UTF-8.")
        return value


def suggest(word: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    choices = f"The choices are {', '.join(known)}."
    return f"Did you mean `{nearest[0]}`? {choices}" if nearest else choices


def parse_table(data: bytes, origin: str) -> Table:
    import tomli  # Most runs have no config file.

    if len(data) > LARGEST_FILE:
        raise UsageError(
            f"{origin} is larger than 1 MiB.", "Check that it is the right file, or use globs to shorten it."
        )
    text = re.sub(r"\r+\n?", "\n", decode_saved(data))
    try:
        try:
            return Table(tomli.loads(text), origin)
        except tomli.TOMLDecodeError:
            return Table(tomli.loads(re.sub(_COMMENT_OR_STRING, _as_meant, text)), origin)
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{origin} is not valid TOML: {error}.", 'Each line is key = "value", key = ["a", "b"] or a [table].'
        ) from error


def _as_meant(found: re.Match[str]) -> str:
    """Mend a Windows path in double quotes, and the quotes and spaces of text that was pasted from a page."""
    piece = found[0]
    if piece[0] in "#'":
        return piece
    if len(piece) == 1:
        return " "
    body = re.sub(r'\\[\\"]?', lambda escape: escape[0] if len(escape[0]) == 2 else "\\\\", piece[1:-1])
    return f'"{body}"'
