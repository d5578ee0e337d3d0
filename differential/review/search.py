"""Find the hunks of a plan that answer a question. See spec/plan.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from differential.errors import UsageError
from differential.model.change import Texts
from differential.model.kinds import Action, Effort, Role
from differential.model.plan import File, Hunk, Plan
from differential.policy.roles import role_of
from differential.similarity.search import Document, RankedIndex, terms_of
from differential.similarity.words import stems
from differential.text import decode, shorten, split_lines

if TYPE_CHECKING:
    from differential.names.navigator import Navigator

SHOWN_LINES = 3  # Enough to recognise a hit, and ten hits still fit a tall terminal.
LONGEST_LINE = 500  # A minified line is no use whole.

# Tests and docs repeat the words of the code that they are about, and a lockfile holds every word.
_WEIGHTS: dict[Role, float] = {"source": 1.0, "test": 0.7, "docs": 0.7, "snapshot": 0.5}
GENERATED_WEIGHT = 0.25

# Added to a fused score, which is far below either, where the query is a name.
DECLARES = 1.0
INSIDE_DECLARATION = 0.5

_KEYWORDS = (
    "class const def defp enum fn fun func function interface let macro mod module namespace object protocol "
    "record static struct trait type typealias typedef union val var"
)
# Words that ask for a declaration, or say what kind it is, and so are no part of its name.
_ABOUT_DECLARATIONS = frozenset(
    stems(f"{_KEYWORDS} definition define declaration declare implementation implement alias constant method variable")
)
_DECLARATION = re.compile(
    rf"""\s*(?!import\b)(?:(?:[a-z]+|pub\(\w+\))\s+){{0,4}}
    (?:{"|".join(_KEYWORDS.split())}|\#\s*define)\*?\s+
    (?:\([^()]*\)\s*)?(?:self\.)?(\w+)(?!\w|\s*[,*&}}]|\s+(?:as|from)\b)""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"(?:\w+(?:\.|::))*[^\W\d]\w*")
_LOCAL = re.compile(r"\s+(const|let|var|val|struct \w+ \w+)\b")  # `const foo: Foo` is a use, though it has Foo's words.


@dataclass(frozen=True, kw_only=True)
class Line:
    side: Literal["old", "new"]
    line: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Hit:
    hunk: str
    class_id: str
    group: str
    label: str
    effort: Effort
    action: Action
    path: str
    side: Literal["old", "new"]
    line: int | None
    scope: str | None
    score: float
    lines: list[Line]
    repeats: list[str]


@dataclass(frozen=True, kw_only=True)
class Caller:
    name: str
    path: str
    line: int
    changed: bool


@dataclass(frozen=True, kw_only=True)
class Defined:
    name: str
    path: str
    line: int
    callers: list[Caller]
    unresolved: int


@dataclass(frozen=True, kw_only=True)
class Found:
    schema_version: Literal[1] = 1
    query: str
    total: int
    hits: list[Hit]
    definitions: Sequence[Defined] = ()


def check_query(query: str) -> None:
    if not terms_of(query):
        raise UsageError(
            "The query has no word to search for.", 'Give words or names, as in `differential find "retry timeout"`.'
        )


def find(plan: Plan, texts: Texts, query: str, limit: int) -> Found:
    """The best `limit` hits. The members of one class make one hit, so that a sweep cannot fill the list."""
    check_query(query)
    files = {file.path: file for file in plan.files}
    sides = {path: [split_lines(data) for data in texts.get(path, (b"", b""))] for path in files}

    def changed(hunk: Hunk) -> tuple[list[bytes], list[bytes]]:
        (old, new), span = sides[hunk.path], hunk.span
        return old[span.old_start : span.old_stop], new[span.new_start : span.new_stop]

    index = RankedIndex(_document(hunk, files[hunk.path], *changed(hunk)) for hunk in plan.hunks)
    by_class: dict[str, list[tuple[Hunk, float]]] = {}
    names = _names_asked_for(query)
    declared: dict[str, Line] = {}
    matches = []
    for at, score in index.search(query):
        hunk = plan.hunks[at]
        if hunk.action != "fold" and not hunk.prose:
            weight = _WEIGHTS[files[hunk.path].role]
            if header := _header(_numbered(hunk, *changed(hunk)), names):
                declared[hunk.id] = header
                score += DECLARES * weight
            elif hunk.scope and any(tuple(stems(".".join(hunk.scope.split(".")[-n:]))) in names for n in (1, 2)):
                score += INSIDE_DECLARATION * weight
        matches.append((at, score))
    for at, score in sorted(matches, key=lambda match: -match[1]):
        by_class.setdefault(plan.hunks[at].class_id, []).append((plan.hunks[at], score))
    group_of = {class_id: group for group in plan.groups for class_id in group.class_ids}
    hits = []
    for (hunk, score), *repeats in list(by_class.values())[:limit]:
        group = group_of[hunk.class_id]
        lines = _numbered(hunk, *changed(hunk))
        scores = index.line_scores(query, (line.text for line in lines))
        # Where only the path or the enclosing declaration matched, the first lines stand for the hunk.
        best = sorted(
            range(len(lines)), key=lambda at: (lines[at] != declared.get(hunk.id), -scores[at], lines[at].side == "old")
        )
        shown = [at for at in best if scores[at] or not any(scores)][:SHOWN_LINES]
        hits.append(
            Hit(
                hunk=hunk.id,
                class_id=hunk.class_id,
                group=group.id,
                label=group.label,
                effort=group.effort,
                action=hunk.action,
                path=hunk.path,
                side=lines[shown[0]].side if shown else "new",
                line=lines[shown[0]].line if shown else None,
                scope=hunk.scope,
                score=round(score, 6),
                lines=[_shortened(lines[at]) for at in sorted(shown)],
                repeats=[repeat.id for repeat, _ in repeats],
            )
        )
    return Found(query=query, total=len(by_class), hits=hits)


def is_identifier(query: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(query))


def definitions_of(name: str, names: "Navigator", limit: int) -> list[Defined]:
    """Anywhere in head. Those in product code come first, and of them the most used."""
    found = names.definitions_named(name)
    defined = [
        Defined(
            name=each.title,
            path=each.path,
            line=each.line + 1,
            callers=[Caller(name=at.name, path=at.path, line=at.line, changed=at.changed) for at in used.callers],
            unresolved=used.unresolved,
        )
        for each, used in zip(found, names.callers_of(found), strict=True)
    ]
    return sorted(defined, key=lambda each: (role_of(each.path) != "source", -len(each.callers)))[:limit]


def _names_asked_for(query: str) -> set[tuple[str, ...]]:
    """The query as one name, in stems. `user type definition` may ask for `User` or for `UserType`."""
    terms = list(terms_of(query))
    about = [len(term) == 1 and term[0] in _ABOUT_DECLARATIONS for term in terms]
    named = [at for at in range(len(terms)) if not about[at]] or list(range(len(terms)))
    return {
        sum(terms[first:stop], ())
        for first in range(max(named[0] - 1, 0), named[0] + 1)
        for stop in range(named[-1] + 1, named[-1] + 3)
    }


def _header(lines: Sequence[Line], names: set[tuple[str, ...]]) -> Line | None:
    """The line that declares one of the names: a new one, if there is one."""
    for line in reversed(lines):
        found = _DECLARATION.match(line.text[:LONGEST_LINE])
        if found and tuple(stems(found[1])) in names and not _LOCAL.match(line.text):
            return line
    return None


def _document(hunk: Hunk, file: File, old: list[bytes], new: list[bytes]) -> Document:
    return Document(
        decode(b"\n".join(old + new)) or hunk.note or "",
        "\n".join(filter(None, (file.path, file.old_path, hunk.scope))),
        GENERATED_WEIGHT if hunk.action == "fold" else _WEIGHTS[file.role],
    )


def _numbered(hunk: Hunk, old: list[bytes], new: list[bytes]) -> list[Line]:
    sides: tuple[tuple[Literal["old", "new"], int, list[bytes]], ...]
    sides = ("old", hunk.old_start, old), ("new", hunk.new_start, new)
    return [
        Line(side=side, line=number, text=decode(line).rstrip("\r\n"))
        for side, start, lines in sides
        for number, line in enumerate(lines, start)
        if line.strip()
    ]


def _shortened(line: Line) -> Line:
    return replace(line, text=shorten(line.text, LONGEST_LINE))
