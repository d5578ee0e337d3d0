"""A backend together with its limits and with what names it in the cache."""

import shlex
from dataclasses import dataclass

from differential.config import Settings
from differential.config.user import SMALLEST_WINDOW
from differential.credentials import environment_keys, mask_suspects, redact
from differential.errors import UsageError
from differential.grouping.backends.agents import Claude, Codex
from differential.grouping.backends.anthropic import Anthropic
from differential.grouping.backends.builtin import BuiltIn
from differential.grouping.backends.command import Command
from differential.grouping.backends.ollama import Ollama
from differential.grouping.backends.openai import OpenAI
from differential.grouping.backends.protocol import Backend
from differential.similarity.hashing import Value

TOKEN_BUDGET = 500_000  # For one run: several thousand classes, and about a dollar on a small hosted model.
LONGEST_OUTPUT = 16_000  # Room to think. Anthropic's SDK wants a stream for much more.
DEADLINE_IN_TIMEOUTS = 3  # The first requests, a repair and a merge.

_KINDS: dict[str, type[BuiltIn]] = {
    "openai": OpenAI,
    "anthropic": Anthropic,
    "ollama": Ollama,
    "claude": Claude,
    "codex": Codex,
    "command": Command,
}


@dataclass(frozen=True)
class Connection:
    backend: Backend
    model: str | None
    identity: Value  # The kind, the URL or command, and the model. Never a key.
    destination: str  # For people.
    context_window: int
    max_output_tokens: int
    token_budget: int
    concurrency: int
    deadline: int

    @property
    def takes_max_items(self) -> bool:
        """Local servers enforce that part of a schema. Some hosted services refuse it."""
        return isinstance(self.backend, Ollama) or (isinstance(self.backend, OpenAI) and self.backend.loopback)

    def close(self) -> None:
        if isinstance(self.backend, BuiltIn):
            self.backend.close()


def build(name: str, settings: Settings) -> BuiltIn:
    return _KINDS[settings.kind](name, settings)


def connect(name: str, settings: Settings) -> Connection:
    """Nothing is contacted until the first request."""
    backend = build(name, settings)
    settings = settings._replace(
        model=backend.model, concurrency=settings.concurrency or backend.default_concurrency, timeout=backend.timeout
    )
    return _limited(backend, settings, backend.default_window, backend.address, destination(backend))


def adopt(backend: Backend) -> Connection:
    """An object of the caller's is asked one request at a time: it need not be safe for threads."""
    name, model = getattr(backend, "name", None), getattr(backend, "model", None)
    window = getattr(backend, "context_window", None) or Command.default_window
    if not isinstance(name, str) or not callable(getattr(backend, "complete", None)):
        raise UsageError("The backend lacks a `name` or a `complete` method.", "See docs/python.md.")
    if not isinstance(window, int) or window < SMALLEST_WINDOW:
        raise UsageError(f"The context_window of {name} must be at least {SMALLEST_WINDOW}.", "See docs/python.md.")
    settings = Settings("python", model if isinstance(model, str) else None)
    return _limited(backend, settings, window, name, name)


def destination(backend: BuiltIn) -> str:
    if isinstance(backend.address, str):
        return backend.address
    return mask_suspects(redact(shlex.join(backend.address), environment_keys()))


def _limited(backend: Backend, settings: Settings, window: int, address: Value, shown: str) -> Connection:
    budget = TOKEN_BUDGET if settings.token_budget is None else settings.token_budget
    # No request is made larger than the budget, or none could be sent.
    window = min(settings.context_window or window, max(budget, SMALLEST_WINDOW))
    return Connection(
        backend,
        settings.model,
        (settings.kind, address, settings.model),
        shown,
        window,
        min(settings.max_output_tokens or min(window // 4, LONGEST_OUTPUT), max(window // 4, window - SMALLEST_WINDOW)),
        budget,
        settings.concurrency or 1,
        settings.deadline or DEADLINE_IN_TIMEOUTS * (settings.timeout or BuiltIn.default_timeout),
    )
