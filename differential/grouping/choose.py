"""Which backend groups the classes: the flag, else the environment, else the user's file."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from differential.cache import Cache, reply_cache
from differential.config import Config, Settings
from differential.config.table import suggest
from differential.errors import UsageError
from differential.events import Events
from differential.git.repository import Repository
from differential.model.classification import Classification, Grouping
from differential.model.plan import PullRequest, ShapeClass

if TYPE_CHECKING:
    from differential.grouping.backends.connection import Connection
    from differential.grouping.backends.protocol import Backend

# Groups the offered classes and audits its own answer.
Grouper = Callable[[Sequence[ShapeClass], Classification], Grouping]


class Handed(NamedTuple):
    """The file that `--groups` names."""

    name: str
    data: bytes


class BackendOptions(NamedTuple):
    backend: "str | Backend | None" = None
    model: str | None = None
    use_cache: bool = True
    refresh: bool = False
    strict: bool = False
    annotate: bool | None = None  # None: as the backend's settings say.
    groups: Handed | None = None
    forget_groups: bool = False


class Background(NamedTuple):
    """Where to find what a backend needs, beside the change itself, in order to annotate it."""

    repository: Repository
    pull_request: PullRequest | None
    analyses: Cache


class Choice(NamedTuple):
    name: str
    settings: Settings

    def connect(self) -> "Connection":
        from differential.grouping.backends.programs import Claude, Codex, Command
        from differential.grouping.backends.services import Anthropic, Ollama, OpenAI

        kinds: dict[str, Callable[[str, Settings], Connection]] = {
            "openai": OpenAI,
            "anthropic": Anthropic,
            "ollama": Ollama,
            "claude": Claude,
            "codex": Codex,
            "command": Command,
        }
        return kinds[self.settings.kind](self.name, self.settings)


def named_backend(config: Config) -> str | None:
    return os.environ.get("DIFFERENTIAL_BACKEND", "").strip() or config.backend


def choose(config: Config, backend: str | None, model: str | None) -> Choice:
    name = (backend or named_backend(config) or "local").strip().lower()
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


def local_grouper(offered: Sequence[ShapeClass], classification: Classification) -> Grouping:
    from differential.grouping.local import group_locally

    return Grouping(tuple(group_locally(offered, classification)))


def choose_grouper(config: Config, options: BackendOptions, background: Background, events: Events) -> Grouper:
    if handed := options.groups:
        from differential.grouping.llm.handed import group_as_handed, read_groups

        state, proposal = read_groups(handed.data, handed.name)
        return partial(
            group_as_handed, state=state, proposal=proposal, name=handed.name, strict=options.strict, events=events
        )
    backend = options.backend
    choice = choose(config, backend, options.model) if backend is None or isinstance(backend, str) else backend
    if isinstance(choice, Choice) and choice.settings.kind == "local":
        if options.annotate:
            raise UsageError(
                "Annotations need a model, and the backend is local.",
                "Add --backend: see `differential backends`. For a coding agent, see `differential skill`.",
            )
        return local_grouper

    # A run of `local` imports nothing of the model side.
    from differential.grouping.backends.connection import PythonBackend
    from differential.grouping.llm.grouper import group_with_model

    common_dir = background.repository.common_dir
    connection = choice.connect() if isinstance(choice, Choice) else PythonBackend(choice)
    return partial(
        group_with_model,
        connection=connection,
        cache=reply_cache(common_dir, events, enabled=options.use_cache, refresh=options.refresh),
        annotate_from=background if connection.annotates(options.annotate) else None,
        strict=options.strict,
        events=events,
    )


def with_kept_answer(
    grouper: Grouper, classification: Classification, options: BackendOptions, store: Cache, review: str
) -> Grouper:
    """What is handed in is kept. While any of it fits, it then stands in for a backend that no flag names."""
    if not (options.groups or store.readable):
        return grouper
    from differential.grouping.gate import offered_classes
    from differential.grouping.kept import KeptAnswer

    with store:
        kept = KeptAnswer(store, review, classification)
        if options.forget_groups:
            kept.forget()
        grouping = None
        if options.groups:
            grouping = grouper(offered_classes(classification), classification)
            kept.keep(grouping)
        elif not (options.backend or options.model or options.annotate or options.refresh):
            grouping = kept.grouping()
    return (lambda *_: grouping) if grouping else grouper
