"""Who uses each changed declaration, as names/ finds it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from differential.model.published import published, record

Usage = Literal["call", "use", "override"]

# A changed declaration: its file, and its `DeclarationChange.scope`. Overloads share one.
Symbol = tuple[str, str]


@record
class Reference:
    name: str = published("The declaration, such as Client.send, or a test's title. Empty outside any declaration.")
    path: str = published("Its file.")
    line: int = published("In head: the line of the use for a caller, and otherwise that of the declaration.")
    changed: bool = published("The change touches the line of a call or use, and otherwise the declaration.")
    usage: Usage = "use"
    in_test: bool = False
    symbol: Symbol | None = None  # The innermost changed declaration that has the line.


class Links(NamedTuple):
    uses: Sequence[Reference] = ()  # The changed declarations that it uses, in the order of their first use.
    callers: Sequence[Reference] = ()  # One for each line, in the order of paths and lines.
    tests: Sequence[Reference] = ()  # The nearest first.
    unresolved: int = 0
