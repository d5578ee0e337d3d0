"""A reading plan for large diffs: nothing you skip is new."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from differential.errors import DifferentialError
from differential.version import __version__

if TYPE_CHECKING:
    from differential.api import make_plan
    from differential.grouping.backends.protocol import Backend, Reply, Request
    from differential.model.schema import Plan

__all__ = ["Backend", "DifferentialError", "Plan", "Reply", "Request", "__version__", "make_plan"]

if sys.platform == "win32":
    # Or Windows looks for a program in the current folder first, and would run a git.exe that the change adds.
    os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112

# Loaded on first use, so that a command pays only for the imports that it needs.
_HOMES = {
    "make_plan": "api",
    "Plan": "model.schema",
    "Backend": "grouping.backends.protocol",
    "Reply": "grouping.backends.protocol",
    "Request": "grouping.backends.protocol",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
