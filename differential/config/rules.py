"""The rules: the only keys that a repository's file may hold."""

import re

from differential.config.table import Table, parse_table
from differential.events import Events
from differential.model.change import Rules

RULE_KEYS = ("generated", "not_generated", "always_close")
MOVE_UP = "Move it above the first [table] of the file."

_BACKEND_KEYS = ("backend", "backends", "kind", "model", "base_url", "api_key_env", "command")

# In "api\new\tests", TOML reads a line break and a tab. No glob means those.
_ESCAPED = str.maketrans({"\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\x1b": "\\e"})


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
