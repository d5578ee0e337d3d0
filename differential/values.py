"""Plain values as bytes, for what is kept between runs of one build: the cache and the last plan.

It is pickle, which is the quickest way in and out of nested tuples. Loading can name only the classes of plain values,
so a planted file runs nothing.
"""

import hashlib
import io
import os
import pickle
import sys
import zlib
from contextlib import suppress
from enum import EnumType
from functools import cache
from importlib import import_module
from typing import Any

_CONTAINERS = {
    "builtins": {"range", "set", "frozenset", "list", "dict", "int"},  # The last three as a defaultdict's factory.
    "collections": {"Counter", "defaultdict"},
    "array": {"array", "_array_reconstructor"},
}


def dump(value: object) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _seal(body) + b"\n" + body


def load(saved: bytes, *, any_build: bool = False) -> Any:
    """Raises ValueError if it is damaged, is from another build, or holds more than plain values."""
    seal, _, body = saved.partition(b"\n")
    if not any_build and seal != _seal(body):
        raise ValueError("damaged, or saved by another build")
    try:
        return _Unpickler(io.BytesIO(body)).load()
    except Exception as error:  # Pickle documents no end to what bad input can raise.
        raise ValueError(f"not plain values: {error}") from error


@cache
def build_id() -> str:
    """It changes with Python, with this package's source, and with the version of any library or grammar."""
    facts: list[object] = [sys.version]
    for folder, _, names in sorted(os.walk(os.path.dirname(__file__))):
        for name in sorted(names):
            if name.endswith(".py"):
                status = os.stat(os.path.join(folder, name))
                facts.append((name, status.st_size, status.st_mtime_ns))
    installed: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            installed.update(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    return hashlib.sha256(repr((facts, sorted(installed))).encode()).hexdigest()[:16]


def _seal(body: bytes) -> bytes:
    return f"{build_id()} {zlib.crc32(body):08x}".encode()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name in _CONTAINERS.get(module, ()):
            return super().find_class(module, name)
        if (module, name) == ("builtins", "getattr"):  # Early releases of Python 3.11 save an enum's member so.
            return EnumType.__getitem__
        if module.startswith("differential.") and "__" not in module:  # To import `__main__` is to run it.
            found = getattr(import_module(module), name)
            if isinstance(found, type) and found.__module__ == module and _is_plain(found):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not allowed")


def _is_plain(kind: type) -> bool:
    """An enum, a NamedTuple or a frozen dataclass."""
    if isinstance(kind, EnumType) or issubclass(kind, tuple):
        return True
    options = getattr(kind, "__dataclass_params__", None)
    return options is not None and options.frozen and not hasattr(kind, "__post_init__")
