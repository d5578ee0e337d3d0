"""`differential find`."""

import os
import shutil
import sys
from enum import StrEnum
from typing import Annotated

import typer

from differential.cli.options import HERE, Directory
from differential.cli.output import say, write_document, write_text
from differential.cli.session import last_review
from differential.review.search import Found, Hit, check_query, find
from differential.text import count, printable, shorten

_TIER_COLOURS = {"close": "yellow", "skim": "cyan", "noise": "bright_black"}
_ACTIONS = {"read": "", "skip": " · skipped", "fold": " · folded"}
_SIDES = {"old": ("-", "red"), "new": ("+", "green")}


class Format(StrEnum):
    text = "text"
    json = "json"


def command(
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question, some words, or a name.")],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="Show the best N hits.")] = 10,
    format: Annotated[Format, typer.Option("--format", help="Text for people, or JSON.")] = Format.text,
    directory: Directory = HERE,
) -> None:
    """Search the last plan's hunks, removed lines included.

    Ask in plain words, as in: differential find "where is the retry timeout handled".
    Names match in any spelling, so "retry timeout" finds retryTimeout and RETRY_TIMEOUT.
    """
    query = os.fsencode(" ".join(words)).decode(errors="replace")
    check_query(query)
    review = last_review(directory)
    found = find(review.plan, review.texts, query, limit)
    if format is Format.json:
        write_document(found.model_dump_json(indent=2).encode() + b"\n")
    elif not found.hits:
        say(f"No changed line of {review.plan.source.description} matches.")
    else:
        text = _listing(found, shutil.get_terminal_size((120, 24)).columns)
        write_text(text if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else typer.unstyle(text))


def _listing(found: Found, width: int) -> str:
    blocks = ["\n".join(_rows(hit, width)) for hit in found.hits]
    if found.total > len(found.hits):
        blocks.append(f"{len(found.hits)} of {count(found.total, 'hit')}. For more: --limit {found.total}")
    return "\n\n".join(blocks) + "\n"


def _rows(hit: Hit, width: int) -> list[str]:
    place = hit.path if hit.line is None else f"{hit.path}:{hit.line}"
    scope = f"  in {hit.scope}" if hit.scope else ""
    repeats = f" · {len(hit.repeats):,} more in its class" if hit.repeats else ""
    tier, standing = f"{hit.group} {hit.effort}", f" · {hit.hunk}{_ACTIONS[hit.action]}{repeats}"
    label = shorten(printable(hit.label), max(20, width - len(tier) - len(standing) - 5))
    rows = [
        typer.style(printable(place), bold=True) + printable(scope),
        f"  {typer.style(tier, fg=_TIER_COLOURS[hit.effort])} · {label}{typer.style(standing, dim=True)}",
    ]
    for line in hit.lines:
        sign, colour = _SIDES[line.side]
        text = shorten(printable(line.text.strip().expandtabs(4)), max(20, width - 10))
        rows.append(f"{typer.style(f'{line.line:>7}', dim=True)} {typer.style(f'{sign} {text}', fg=colour)}")
    return rows
