"""Which backend groups the classes: the flag, else the environment, else the user's file."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from differential.config import Config, Settings
from differential.config.table import suggest
from differential.errors import UsageError
from differential.events import Events

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from differential.backends.protocol import Backend
    from differential.classes import Classification, Grouping, ShapeClass


class Choice(NamedTuple):
    name: str
    settings: Settings


def choose(config: Config, backend: str | None, model: str | None) -> Choice:
    name = (backend or os.environ.get("DIFFERENTIAL_BACKEND", "").strip() or config.backend or "local").strip().lower()
    if name == "command" and name not in config.choices:
        raise UsageError(
            "The command backend has no command to run.",
            'Add [backends.command] with command = ["program"] to your config, which `differential init` writes.',
        )
    if name not in config.choices:
        raise UsageError(f"No backend is named `{name}`.", suggest(name, config.choices))
    settings = config.choices[name]
    if model and settings.kind == "local" and not backend:
        raise UsageError("A model was named, but no backend to run it.", "Add --backend: see `differential backends`.")
    model = model or os.environ.get("DIFFERENTIAL_MODEL", "").strip() or settings.model
    return Choice(name, settings._replace(model=model))


def choose_grouper(
    config: Config,
    *,
    backend: "str | Backend | None",
    model: str | None,
    common_dir: Path,
    use_cache: bool,
    refresh: bool,
    strict: bool,
    events: Events,
) -> "Callable[[Sequence[ShapeClass], Classification], Grouping] | None":
    """None stands for `local`, whose runs import nothing of the model side."""
    choice = choose(config, backend, model) if backend is None or isinstance(backend, str) else backend
    if isinstance(choice, Choice) and choice.settings.kind == "local":
        return None

    from differential.backends.connection import adopt, connect
    from differential.grouping.cache import ReplyCache
    from differential.grouping.model import group_with_model

    return partial(
        group_with_model,
        connection=connect(*choice) if isinstance(choice, Choice) else adopt(choice),
        cache=ReplyCache(common_dir, events, enabled=use_cache, refresh=refresh),
        strict=strict,
        events=events,
    )
