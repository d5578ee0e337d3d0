"""`differential find`."""

import os
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from differential.cli import terminal
from differential.cli.options import HERE, Directory, format_option, number_option
from differential.cli.output import say, write_document, write_text
from differential.cli.session import last_review
from differential.review import search
from differential.review.search import Found, Hit, check_query
from differential.text import count, printable, shorten
from differential.views.json import to_json
from differential.views.overview import TIER_TITLES, place
from differential.views.styled import BOLD, DIM, GREEN, RED, TIER_STYLES, Pen, Segment, StyledLine

NARROWEST = 20  # Less of a label or a line says nothing, so a tiny window wraps instead.

_ACTIONS = {"read": "", "skip": " · skipped", "fold": " · generated"}
_SIDES = {"old": ("-", RED), "new": ("+", GREEN)}


class Format(StrEnum):
    text = "text"
    json = "json"


def find(
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question, some words, or a name.")],
    limit: Annotated[int, number_option("-n", "--limit", least=1, help="Show the best N matches. Default: 10.")] = 10,
    format: Annotated[Format, format_option(Format, "text (default) or json.")] = Format.text,
    directory: Directory = HERE,
) -> None:
    """Search the added and removed lines of the last plan.

    Ask in plain words, as in: differential find "where is the retry timeout handled".
    Names match in any spelling, so "retry timeout" finds retryTimeout and RETRY_TIMEOUT.
    """
    query = os.fsencode(" ".join(words)).decode(errors="replace")
    check_query(query)
    review = last_review(directory)
    found = search.find(review.plan, review.texts, query, limit)
    if format is Format.json:
        write_document(to_json(asdict(found)))
    elif not found.hits:
        say(f"No changed line of {review.plan.source.description} matches. For unchanged lines, use `git grep`.")
    else:
        pen = terminal.pen()
        write_text(pen.render(_listing(found, pen)))


def _listing(found: Found, pen: Pen) -> list[StyledLine]:
    rows = [row for hit in found.hits for row in ([], *_rows(hit, pen))][1:]
    if found.total > len(found.hits):
        rows += [[], [Segment(f"{len(found.hits)} of {count(found.total, 'hit')}. For more: --limit {found.total}")]]
    return rows


def _rows(hit: Hit, pen: Pen) -> list[StyledLine]:
    scope = f"  in {hit.scope}" if hit.scope else ""
    repeats = f" · {count(len(hit.repeats), 'related hunk')}" if hit.repeats else ""
    tier, standing = f"{hit.group} {TIER_TITLES[hit.effort].lower()}", f" · {hit.hunk}{_ACTIONS[hit.action]}{repeats}"
    label = shorten(hit.label, max(NARROWEST, pen.width - len(f"  {tier} · {standing}")))
    rows = [
        [pen.say(place(hit.path, hit.line), BOLD), pen.say(scope)],
        [Segment("  "), pen.say(tier, TIER_STYLES[hit.effort]), pen.say(f" · {label}"), pen.say(standing, DIM)],
    ]
    for line in hit.lines:
        sign, style = _SIDES[line.side]
        number = f"{line.line:>7} "
        text = shorten(f"{sign} {printable(line.text.strip().expandtabs(4))}", max(NARROWEST, pen.width - len(number)))
        rows.append([Segment(number, DIM), Segment(text, style)])
    return rows
