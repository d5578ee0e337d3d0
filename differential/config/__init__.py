"""The two config files. A repository's may hold only rules, and only the user's may choose a backend."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import NamedTuple
from urllib.parse import urlsplit

from differential.config.table import Table, parse_table, suggest
from differential.errors import UsageError
from differential.events import Events
from differential.model.change import Rules

RULE_KEYS = ("generated", "not_generated", "always_close")
MOVE_UP = "Move it above the first [table] of the file."

_BACKEND_KEYS = ("backend", "backends", "kind", "model", "base_url", "api_key_env", "command")

# In "api\new\tests", TOML reads a line break and a tab. No glob means those.
_ESCAPED = str.maketrans({"\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\x1b": "\\e"})

SMALLEST_WINDOW = 2048  # The instructions, a short reply and a few classes.

_LIMITS = {
    "context_window": (SMALLEST_WINDOW, 100_000_000),
    "max_output_tokens": (256, 1_000_000),
    "token_budget": (0, 1_000_000_000_000),
    "concurrency": (1, 64),
    "timeout": (1, 86_400),
    "deadline": (1, 86_400),
}
_MODEL_KEYS = ("model", "annotate", *_LIMITS)
_HTTP_KEYS = (*_MODEL_KEYS, "base_url", "api_key_env", "headers")
# Each kind, with the keys that it takes.
KINDS = {
    "local": (),
    "openai": _HTTP_KEYS,
    "anthropic": _HTTP_KEYS,
    "ollama": _HTTP_KEYS,
    "claude": _MODEL_KEYS,
    "codex": _MODEL_KEYS,
    "command": (*_MODEL_KEYS, "command"),
}


def parse_rules(data: bytes, origin: str, events: Events | None = None) -> Rules:
    """A reviewer may be unable to mend this file, so only a fault that could lose a rule stops the run."""
    table = parse_table(data, origin)
    table.allow_only(RULE_KEYS, also=_BACKEND_KEYS)
    ignored = [key for key in table.values if key in _BACKEND_KEYS]
    if lost := next((key for name in ignored for key in _keys_in(table.values[name]) if key in RULE_KEYS), None):
        raise table.error(lost, "must not be inside a table", MOVE_UP)
    if ignored and events is not None:
        events.warning(
            f"{origin}: ignored {', '.join(f'`{key}`' for key in ignored)}: a repository cannot choose a backend. "
            "Choose one with --backend, or in the config that `differential init` writes."
        )
    return rules_of(table)


def rules_of(table: Table) -> Rules:
    return Rules(*(tuple(glob for text in table.texts(key) if (glob := _clean(text))) for key in RULE_KEYS))


def _keys_in(value: object) -> list[str]:
    """Those of a table and of the tables directly inside it."""
    tables = [value, *value.values()] if isinstance(value, dict) else []
    return [key for table in tables if isinstance(table, dict) for key in table]


def _clean(text: str) -> str:
    r"""A backslash is a Windows separator, except in `\[id\]` and a leading `\#` or `\!`, as gitignore has them."""
    glob = text.strip(" \u00a0").translate(_ESCAPED)
    glob = re.sub(r"(^\\[#!]|\\\[[^\\/]*\\\])|\\+", lambda found: found[1] or "/", glob)
    return re.sub(r"^(!?)(\./)+", r"\1", re.sub("//+", "/", glob))


class Settings(NamedTuple):
    """One `[backends.NAME]` table. None stands for the kind's default."""

    kind: str
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    command: tuple[str, ...] = ()
    context_window: int | None = None
    max_output_tokens: int | None = None
    token_budget: int | None = None
    concurrency: int | None = None
    timeout: int | None = None
    deadline: int | None = None
    headers: tuple[tuple[str, str], ...] = ()  # Names in lower case. `$NAME` in a value is not yet expanded.
    annotate: bool = False


@dataclass(frozen=True)
class Config:
    rules: Rules = field(default_factory=Rules)
    backend: str | None = None
    backends: dict[str, Settings] = field(default_factory=dict)  # By name, in lower case.
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Of `review`, by action: those that are rebound.

    @property
    def choices(self) -> dict[str, Settings]:
        """Every name that `--backend` takes."""
        return {kind: Settings(kind) for kind in KINDS if kind != "command"} | self.backends


def default_path() -> Path:
    # A relative XDG_CONFIG_HOME is invalid by its spec, and would let the repository supply the file.
    home = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (home if home.is_absolute() else Path(os.path.expanduser("~/.config"))) / "differential" / "config.toml"


def load_config(path: Path | None) -> Config:
    """The file at `path`, which must exist, or else the user's own if there is one."""
    if path is None:
        path = default_path()
        if not (path.is_absolute() and os.path.exists(path)):
            return Config()
    try:
        return parse_config(path.read_bytes(), str(path), os.path.abspath(path.parent))
    except OSError as error:
        raise UsageError(
            f"Cannot read the config {path}: {error.strerror}.", "Check the path. `differential init` writes a config."
        ) from error


def parse_config(data: bytes, origin: str, folder: str | None = None) -> Config:
    """A command's relative paths start at `folder`. A file from a commit has none: the checkout is the author's."""
    table = parse_table(data, origin)
    for key, value in table.values.items():
        if key == "backend" and isinstance(value, dict):
            raise table.error(
                key, "must be a backend's name, not a table", "To define one, write [backends.NAME], with an s."
            )
        if key in Settings._fields:
            raise table.error(key, "is a setting of a backend", "Move it under a line such as [backends.openai].")
    table.allow_only(("backend", "backends", "keys", *RULE_KEYS))
    tables = table.table("backends")
    backends: dict[str, Settings] = {}
    for name in tables.values:
        if name.lower() in backends:
            raise tables.error(name, "is defined twice", "Names ignore case. Rename one of the two.")
        backends[name.lower()] = _settings(name.lower(), tables.table(name), folder)
    chosen = table.text("backend")
    config = Config(rules_of(table), chosen and chosen.lower(), backends, _keys(table))
    if config.backend and config.backend not in config.choices:
        raise table.error("backend", "is not a known backend", suggest(config.backend, config.choices))
    return config


def _keys(table: Table) -> Mapping[str, tuple[str, ...]]:
    if "keys" not in table.values:
        return {}
    from differential.config.keys import keys_of

    if not isinstance(table.values["keys"], dict):
        raise table.error("keys", "must be a table", 'Write [keys], and under it lines such as mark = "m".')
    return keys_of(table.table("keys"))


def url_fault(url: str) -> str | None:
    """What is wrong with a base URL, if anything."""
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or re.search(r"[\x00-\x20\x7f]", url):
        return "must be a URL that starts with http:// or https://"
    if "@" in parts.netloc or re.search(r"(key|token|secret|password|sig)=", parts.query, re.IGNORECASE):
        return "must not hold a password or a key"
    return None


def header_fault(name: str, value: str) -> str | None:
    """What is wrong with a header, if anything. `name` is in lower case."""
    if not re.fullmatch(r"[a-z0-9_.-]+", name):
        return "has a space or a stray character in its name"
    if name in ("content-length", "transfer-encoding"):
        return "is set by each request itself"
    return None if re.fullmatch("[ -~]+", value) else "is empty, or holds a line break or a character outside ASCII"


def _settings(name: str, table: Table, folder: str | None) -> Settings:
    for key, value in table.values.items():
        if isinstance(value, dict) and key not in Settings._fields:
            raise table.error(key, "is a table inside a backend", 'Quote a name that holds a dot: [backends."a.b"].')
        if key in ("backend", *RULE_KEYS):
            raise table.error(key, "is not a setting of a backend", MOVE_UP)
        if key in ("api_key", "key", "token"):
            raise table.error(
                key, "is not allowed", "Put the key in an environment variable, and name it in api_key_env."
            )
    table.allow_only(Settings._fields)
    kind = (table.text("kind") or name).lower()
    if kind not in KINDS:
        raise table.error(
            "kind", "is not a known kind" if "kind" in table.values else "is missing", suggest(kind, KINDS)
        )
    if name == "local" and kind != "local":
        raise table.error("kind", "cannot be changed: local never sends anything", "Give this backend another name.")
    for key in table.values:
        if key != "kind" and key not in KINDS[kind]:
            raise table.error(key, f"does not apply to the {kind} kind", "Remove it, or change the kind.")
    return Settings(
        kind,
        table.text("model"),
        _base_url(table),
        _variable(table),
        _command(table, folder) if kind == "command" else (),
        headers=_headers(table),
        annotate=_annotate(table),
        **{key: table.number(key, *bounds) for key, bounds in _LIMITS.items()},
    )


def _annotate(table: Table) -> bool:
    value = table.values.get("annotate", False)
    if not isinstance(value, bool):
        raise table.error("annotate", "must be true or false", "Write annotate = true, with no quotes.")
    return value


def _base_url(table: Table) -> str | None:
    url = table.text("base_url")
    if url and (fault := url_fault(url)):
        raise table.error("base_url", fault, 'Write base_url = "https://llm.example.com/v1"; see also api_key_env.')
    return url and url.rstrip("/")


def _variable(table: Table) -> str | None:
    name = table.text("api_key_env")
    if name is None:
        return None
    # Later messages print this name, so a key, which is long and has small letters, must not pass for one.
    found = re.fullmatch(r"[$%{]*([A-Z_][A-Z0-9_]*|[A-Za-z_][A-Za-z0-9_]{0,23})[%}]?", name)
    if not found:
        raise table.error("api_key_env", "must name an environment variable", 'Write api_key_env = "WORK_LLM_KEY".')
    return found[1]


def _headers(backend: Table) -> tuple[tuple[str, str], ...]:
    hint = 'Write headers = { x-team = "payments", x-gateway-key = "$GATEWAY_KEY" }.'
    if not isinstance(backend.values.get("headers", {}), dict):
        raise backend.error("headers", "must be a table", hint)
    table, headers = backend.table("headers"), {}
    for key in table.values:
        name, value = key.lower(), table.text(key) or ""
        if key in Settings._fields:  # Under [backends.NAME.headers], it would be sent and not obeyed.
            raise table.error(key, "is a setting, not a header", "Move it above the table of headers.")
        if fault := header_fault(name, value):
            raise table.error(key, fault, hint)
        if re.search("authorization|key|token|secret|password|cookie", name) and not Template(value).get_identifiers():
            raise table.error(key, "must take its secret from an environment variable", hint)
        headers[name] = value
    return tuple(headers.items())


def _command(table: Table, folder: str | None) -> tuple[str, ...]:
    words = table.texts("command")
    hint = 'Write command = ["program", "argument"].'
    if isinstance(table.values.get("command"), str):
        try:
            words = shlex.split(words[0].replace("\\", "\\\\") if os.name == "nt" else words[0])
        except ValueError as error:
            raise table.error("command", "has a quote that is not closed", hint) from error
        if {"|", "&&", "||", ";", "<", ">"}.intersection(words):
            raise table.error(
                "command", "uses shell syntax, but is not run in a shell", 'Write command = ["sh", "-c", "..."].'
            )
    if not words or not words[0].strip():
        raise table.error("command", "is missing", hint)
    program = os.path.expanduser(words[0].strip())
    if os.path.dirname(program) and not os.path.isabs(program):
        if folder is None:
            raise table.error("command", "starts with a relative path", "Give a full path, or a program on PATH.")
        program = os.path.normpath(os.path.join(folder, program))
    return (program, *(_argument(word, folder) for word in words[1:]))


def _argument(word: str, folder: str | None) -> str:
    """The program runs in an empty folder, so `python3 group.py` needs the script's full path."""
    if word.startswith("~/"):
        return os.path.expanduser(word)
    # A plain word, such as `run`, stays one even if a file has its name.
    if folder and re.search(r"[./\\]", word) and os.path.isfile(path := os.path.join(folder, word)):
        return os.path.normpath(path)
    return word
