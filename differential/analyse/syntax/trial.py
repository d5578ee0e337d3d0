"""The call into tree-sitter. Run as a program, it tries each parse that it is sent, and answers if it is still alive.

It must start in a few milliseconds, so it imports nothing from this package.
"""

import faulthandler
import marshal
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Tree

ALIVE = b"."


@cache
def load_grammar(grammar: str) -> "Language":
    from tree_sitter import Language

    module, _, function = grammar.partition(":")
    return Language(getattr(import_module(f"tree_sitter_{module}"), function or "language")())


def parse(grammar: str, data: bytes, included: Sequence[tuple[int, int]]) -> "Tree":
    from tree_sitter import Parser, Range

    # Only byte offsets are ever asked of the tree, so rows and columns need not be true.
    ranges = [Range((0, start), (0, stop), start, stop) for start, stop in included]
    return Parser(load_grammar(grammar), included_ranges=ranges or None).parse(data)


def parse_or_die(grammar: str, data: bytes, included: Sequence[tuple[int, int]], seconds: float) -> "Tree":
    """A scanner that loops holds the GIL and calls nothing back, so only the end of the process stops it."""
    load_grammar(grammar)
    _die_after(seconds)
    try:
        return parse(grammar, data, included)
    finally:
        _die_after(0)


def _die_after(seconds: float) -> None:
    """Never, for 0. It counts processor time where it can, so that a busy machine gives the same plan."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    else:
        faulthandler.cancel_dump_traceback_later()


def prepare_to_die() -> None:
    """Leave no message and no core file, and hold none of the parent's streams open."""
    faulthandler.disable()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)


def _serve() -> None:
    """Until its input ends, as it does however the parent dies."""
    import_module("tree_sitter")
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb", buffering=0) as answers:
        prepare_to_die()
        while answers.write(ALIVE):
            request = marshal.load(requests)
            with suppress(Exception):  # That is no crash, and the parent will meet it too.
                parse_or_die(*request)


if __name__ == "__main__":
    sys.path[:] = sys.argv[1:]
    _serve()
