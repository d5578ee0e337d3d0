"""`differential find`."""

import os
from dataclasses import asdict, replace
from enum import StrEnum
from typing import Annotated

import typer

from differential.cli import terminal
from differential.cli.options import HERE, Directory, format_option, number_option
from differential.cli.output import say, write_document, write_text
from differential.cli.session import refreshed_session
from differential.review import search
from differential.review.search import Defined, Found, Hit, check_query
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
    For one identifier, such as send or Client.send, it also lists its definitions and uses anywhere in head.
    """
    query = os.fsencode(" ".join(words)).decode(errors="replace")
    check_query(query)
    session = refreshed_session(directory)
    review = session.review
    found = search.find(review.plan, review.texts, query, limit)
    if search.is_identifier(query):
        found = replace(found, definitions=search.definitions_of(query, session.lookup().navigator("head"), limit))
    if format is Format.json:
        write_document(to_json(asdict(found)))
    elif not (found.hits or found.definitions):
        say(f"No changed line of {review.plan.source.description} matches. For unchanged lines, use `git grep`.")
    else:
        pen = terminal.pen()
        write_text(pen.render(_listing(found, limit, pen)))


def _listing(found: Found, limit: int, pen: Pen) -> list[StyledLine]:
    rows = [row for hit in found.hits for row in ([], *_rows(hit, pen))][1:]
    if found.total > len(found.hits):
        rows += [[], [Segment(f"{len(found.hits)} of {count(found.total, 'hit')}. For more: --limit {found.total}")]]
    for each in found.definitions:
        if rows:
            rows.append([])
        rows += _definition_rows(each, limit, pen)
    return rows


def _definition_rows(defined: Defined, limit: int, pen: Pen) -> list[StyledLine]:
    maybe = f", maybe {defined.unresolved:,} more" if defined.unresolved else ""
    uses = f" · {count(len(defined.callers), 'use')}{maybe}"
    rows = [
        [pen.say(place(defined.path, defined.line), BOLD), pen.say(f"  defines {defined.name}"), pen.say(uses, DIM)]
    ]
    for caller in defined.callers[:limit]:
        scope, changed = f"  in {caller.name}" if caller.name else "", " · changed" if caller.changed else ""
        rows.append([pen.say(f"  {place(caller.path, caller.line)}{scope}"), pen.say(changed, DIM)])
    if len(defined.callers) > limit:
        rows.append([Segment(f"  For all: --limit {len(defined.callers)}")])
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
