"""The call into tree-sitter."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from differential.languages.base import Range

if TYPE_CHECKING:
    from tree_sitter import Language, Node


class UnparsableError(Exception):
    """The grammar crashes or hangs on this text."""


# It is given each text to parse. A worker replaces it, to time the parse, and to refuse a text that has killed it.
guard: Callable[[bytes], AbstractContextManager[object]] = nullcontext


def parse(grammar: str, data: bytes, included: Sequence[Range]) -> "Node":
    """`included` are the ranges of bytes to parse, if not all."""
    import tree_sitter

    # Only byte offsets are ever asked of the tree, so rows and columns need not be true.
    ranges = [tree_sitter.Range((0, start), (0, stop), start, stop) for start, stop in included]
    parser = tree_sitter.Parser(load_grammar(grammar), included_ranges=ranges or None)
    with guard(data):
        return parser.parse(data).root_node


@cache
def load_grammar(grammar: str) -> "Language":
    from tree_sitter import Language

    module, _, function = grammar.partition(":")
    return Language(getattr(import_module(f"tree_sitter_{module}"), function or "language")())
