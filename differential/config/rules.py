"""The rules: the only keys that a repository's file may hold."""

import re

from differential.change import Rules
from differential.config.table import Table, parse_table

RULE_KEYS = ("generated", "not_generated", "always_close")

# In "api\new\tests", TOML reads a line break and a tab. No glob means those.
_ESCAPED = str.maketrans({"\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\x1b": "\\e"})


def parse_rules(data: bytes, origin: str) -> Rules:
    table = parse_table(data, origin)
    for key in ("backend", "backends"):
        if key in table.values:
            raise table.error(
                key,
                "is not allowed: a repository cannot choose a backend",
                "Move it to your own config, which `differential init` writes.",
            )
    table.allow_only(RULE_KEYS)
    return rules_of(table)


def rules_of(table: Table) -> Rules:
    return Rules(*(tuple(glob for text in table.texts(key) if (glob := _clean(text))) for key in RULE_KEYS))


def _clean(text: str) -> str:
    r"""A backslash is a Windows separator, except in `\[id\]` and a leading `\#` or `\!`, as gitignore has them."""
    glob = text.strip(" \u00a0").translate(_ESCAPED)
    glob = re.sub(r"(^\\[#!]|\\\[[^\\/]*\\\])|\\+", lambda found: found[1] or "/", glob)
    return re.sub(r"^(!?)(\./)+", r"\1", re.sub("//+", "/", glob))
