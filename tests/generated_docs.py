"""The pages that are made from the code. `make docs` writes them, and a test keeps them in step."""

import json
import textwrap

import typer

from differential import Plan
from differential.cli.main import build_app
from tests.support import ROOT

WIDTH = 100
INTRODUCTION = """\
# Commands

This page is generated from the help. Options that several commands take are [listed once](#shared-options), at the end.
`plan` and `review` save the *last plan*, which most other commands work on. `differential help COMMAND` prints one
command's help. `git differential` is the same program, but ask it with `-h`, since git takes `--help` to mean
a man page.
"""


def schema():
    return json.dumps(Plan.model_json_schema(mode="serialization"), indent=2) + "\n"


def commands():
    """Each command with the options that it alone has, and then those that several share, once."""
    found = dict(each_command(typer.main.get_command(build_app([]))))
    users = {}
    for name, command in found.items():
        for parameter in command.params:
            users.setdefault((_spelling(parameter), parameter.help), []).append(name)
    sections = {}
    for row, names in users.items():
        sections.setdefault(tuple(names), []).append(row)

    page = INTRODUCTION
    for name, command in found.items():
        page += f"\n## {name}\n\n{_description(command.help)}\n{_table(sections.pop((name,), []))}"
    page += "\n## Shared options\n"
    for names, rows in sections.items():
        others = [name for name in found if name not in names]
        who = f"all but {_series(others)}" if len(others) < len(names) else _series(names)
        page += f"\nFor {who}:\n{_table(rows)}"
    return page


def each_command(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from each_command(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _description(help):
    """In help, a paragraph that starts with a backspace keeps its line breaks. Those hold examples."""
    return "\n\n".join(
        f"```{paragraph[1:]}\n```" if paragraph.startswith("\b") else textwrap.fill(paragraph, WIDTH)
        for paragraph in help.split("\n\n")
    )


def _spelling(parameter):
    flags = ", ".join(parameter.opts) if parameter.param_type_name == "option" else ""
    return f"{flags} {parameter.metavar or ''}".strip()


def _series(names):
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last


def _table(rows):
    if not rows:
        return ""
    column = max(len(spelling) for spelling, _ in rows) + 2
    lines = (
        textwrap.fill(words, WIDTH, initial_indent=spelling.ljust(column), subsequent_indent=" " * column)
        for spelling, words in rows
    )
    return "\n```\n" + "\n".join(lines) + "\n```\n"


if __name__ == "__main__":
    (ROOT / "spec/plan.schema.json").write_text(schema(), encoding="utf-8")
    (ROOT / "docs/commands.md").write_text(commands(), encoding="utf-8")
