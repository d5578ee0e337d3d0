"""The unsafe planner: erase names and literals from each of git's hunks, and read one of those that are then equal."""

import re
from collections.abc import Container, Iterable

from bench.effort import Verdict
from differential.model.change import FileChange

_NAME_OR_LITERAL = re.compile(rb""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+""")


def baseline(files: Iterable[FileChange], generated: Container[str]) -> list[Verdict]:
    """It gets its best case: generated files are folded, and one group holds all that is read."""
    verdicts, seen = [], set()
    for file in files:
        for span in file.spans:
            sides = file.old.lines[span.old_start : span.old_stop], file.new.lines[span.new_start : span.new_stop]
            shape = tuple(b" ".join(_NAME_OR_LITERAL.sub(b"x", b"".join(lines)).split()) for lines in sides)
            why = "generated" if file.path in generated else "repeat" if shape in seen else None
            verdicts.append(Verdict(file.path, span, why))
            seen.add(shape)
    return verdicts
