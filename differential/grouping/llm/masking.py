"""The text of a change, with its secrets taken out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from differential.backends.secrets import MASK, SECRET_NAME, Masked, environment_keys, is_secret_file, mask_line, redact
from differential.languages import language_of
from differential.model.classes import Classification, Hunk
from differential.text import decode

LONGEST_LINE = 500  # Bytes of a line that are looked at. Far fewer are ever sent.

_WORD = re.compile(r"""[^\s"'`,;()=:<>]+""")


class Masking:
    """A secret is known by the name beside it. A summary, a notice or a commit subject may quote it without one."""

    def __init__(self, classification: Classification, hunks: Iterable[Hunk]) -> None:
        self._files = classification.change.files
        self._keys = environment_keys()
        self.secret_files = {
            index
            for index, file in enumerate(self._files)
            if any(is_secret_file(side.path, side.data) for side in (file.old, file.new))
        }
        self._hidden: dict[str, str] = defaultdict(str)
        for hunk in hunks:
            lines = (self._masked(hunk.file, sign, number) for sign, number in self._suspects(hunk))
            if hidden := " ".join(masked.hidden for masked in lines if masked.hidden):
                self._hidden[hunk.id] = hidden
        self._values = {word for hidden in self._hidden.values() for word in _WORD.findall(hidden) if _is_value(word)}

    def line(self, file: int, sign: str, number: int) -> str:
        return self._without_values(self._masked(file, sign, number).text)

    def text(self, text: str) -> str:
        return self._without_values(mask_line(redact(text, self._keys)[:LONGEST_LINE], code=True).text)

    def about(self, text: str, hunks: Sequence[Hunk]) -> str:
        """Words that were computed from these hunks, and so may hold any piece of them."""
        if any(hunk.file in self.secret_files for hunk in hunks):
            return MASK
        hidden = " ".join(self._hidden[hunk.id] for hunk in hunks if hunk.id in self._hidden)
        return MASK if any(piece in hidden for piece in re.findall(r"[^\W_]+", text)) else self.text(text)

    def _suspects(self, hunk: Hunk) -> Iterator[tuple[str, int]]:
        file, span = self._files[hunk.file], hunk.span
        for sign, lines, start, stop in (
            ("-", file.old.lines, span.old_start, span.old_stop),
            ("+", file.new.lines, span.new_start, span.new_stop),
        ):
            named = False
            for number in range(max(0, start - 1), stop):
                follows, named = named, bool(SECRET_NAME.search(decode(lines[number][:LONGEST_LINE])))
                if number >= start and (named or follows):
                    yield sign, number

    def _masked(self, index: int, sign: str, number: int) -> Masked:
        side = self._files[index].old if sign == "-" else self._files[index].new
        line, previous = (decode(side.lines[at][:LONGEST_LINE]) if at >= 0 else "" for at in (number, number - 1))
        # In code, a value without quotes is an expression. In any other file it is taken for a literal.
        return mask_line(redact(line.strip(), self._keys), previous, code=language_of(side.path).content == "code")

    def _without_values(self, text: str) -> str:
        if not self._values:
            return text
        return _WORD.sub(
            lambda word: MASK if word[0].rstrip(".") in self._values or word[0] in self._values else word[0], text
        )


def _is_value(word: str) -> bool:
    """Masking an ordinary word or name wherever it stands would leave little to read."""
    return (len(word) >= 6 and any(map(str.isdigit, word))) or (len(word) >= 16 and word.isalpha() and word.islower())
