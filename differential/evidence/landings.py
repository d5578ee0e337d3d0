"""Whether a declaration means the same where it lands. If there is any doubt, the landing is read."""

import posixpath
import re
from collections import Counter
from functools import lru_cache

from differential.model.change import FileChange
from differential.syntax.declarations import Declaration

MOST_CROSSED = 3000  # Lines that are looked through for one move. Past more, the landing is read.

# In these a declaration is a statement that runs, so what stands before it counts, and a second one replaces it.
_INTERPRETED = ("python", "javascript", "ruby", "shell")
_KEYWORDS = rb"(?:def|class|module|function\*?|interface|type|enum)"
_DECLARES = re.compile(
    rb"(?:(?:export|default|async|abstract|declare)\s+)*%b\s+([\w$]+)|([\w-]+)\s*\(\)\s*\{" % _KEYWORDS
)
_BINDS = re.compile(
    rb"^(?:export )?(?:async )?(?:(?:%b|const|let|var) +([\w$]+)|([\w$]+) *(?:=|\(\) *\{))" % _KEYWORDS, re.MULTILINE
)
_HARMLESS = re.compile(
    rb"$|[#@)\]}{]|/[/*]|\*|end\b"
    rb"|(?:describe|context|it|test)[( ]|import\b|from\b|(?:export )?const [\w$]+ = (?:async )?\("
)
_REGISTERS = re.compile(rb"\s*@[\w.]+\(")  # As a route does, where the first match wins.
# In other languages: lines that change the meaning of all that follows them.
_SETS_CONTEXT = re.compile(
    rb"#\s*(?:pragma|define|undef|if|el|endif)|(?:public|protected|private)\s*:|namespace\b|using\b"
)
_FILE_WIDE = re.compile(rb"""^(?://go:build.*|#!\[cfg.*|['"]use (?:server|client)['"])""", re.MULTILINE)
_PLATFORM = re.compile(
    r"_(linux|darwin|windows|(?:free|net|open)bsd|solaris|android|ios|js|wasm|amd64|arm64|arm|386)\b"
)
_COLLECTED = re.compile(r"^test_|[._-](test|spec)\.|Tests?\.|^conftest\.")
_FROM_ITS_FOLDER = re.compile(
    rb"""__file__|__dirname|import\.meta|include(?:_str|_bytes)?!|['"]\.\.?/|\bfrom \.|super::"""
)


def means_the_same(dialect: str, origin: FileChange, old: Declaration, landing: FileChange, new: Declaration) -> bool:
    if old.nest != new.nest or (dialect == "go" and new.name in ("init", "main")):
        return False
    if origin is landing:
        return not _crosses_something(dialect, landing, old, new)
    if _file_context(origin.old.path, origin.old.data) != _file_context(landing.new.path, landing.new.data):
        return False
    text = b"".join(landing.new.lines[new.first : new.stop])
    if posixpath.dirname(origin.old.path) != posixpath.dirname(landing.path) and _FROM_ITS_FOLDER.search(text):
        return False
    return dialect not in _INTERPRETED or _top_level_names(landing.new.data)[new.name.encode()] < 2


@lru_cache(maxsize=8)  # Moves come in runs between the same two files.
def _top_level_names(data: bytes) -> Counter[bytes]:
    return Counter(map(b"".join, _BINDS.findall(data)))


@lru_cache(maxsize=8)
def _file_context(path: str, data: bytes) -> tuple[object, ...]:
    """What a file's name and first lines say of when its code is built or run."""
    name = posixpath.basename(path)
    collected = _COLLECTED.search(name)
    platforms = _PLATFORM.findall(name.replace("_test.", ".")) if name.endswith(".go") else []
    return _FILE_WIDE.findall(data), platforms, collected and collected[0]


def _crosses_something(dialect: str, file: FileChange, old: Declaration, new: Declaration) -> bool:
    lines = file.new.lines
    was = file.span_of_old(old.head).new_start
    if abs(was - new.first) > MOST_CROSSED:
        return True
    crossed = lines[was : new.first] if was <= new.first else lines[new.stop : was]
    if dialect not in _INTERPRETED:
        return any(_SETS_CONTEXT.match(line.lstrip()) for line in crossed)
    header, indent = lines[new.first : new.head + 1], _indent(lines[new.head])
    siblings = [line.strip() for line in crossed if _indent(line) <= indent]
    mentions = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(new.name.encode())).search
    declared = {found[found.lastindex or 0] for line in siblings if (found := _DECLARES.match(line))}
    is_hoisted = new.symbol and (new.nest or not re.search(rb"\b(?:class|const|let|enum)\b", header[-1]))
    if dialect == "javascript" and is_hoisted:
        return new.name.encode() in declared  # Functions, methods and types are hoisted.
    is_class = re.search(rb"\bclass\b", header[-1])
    # The body of a class runs as it is declared; that of a function runs later.
    runs_now = lines[new.first : new.stop] if is_class else header
    return (
        not all(_HARMLESS.match(line) or _DECLARES.match(line) for line in siblings)
        or any(map(mentions, crossed if is_class else siblings))
        or not declared.isdisjoint(re.findall(rb"[\w$]+", b"".join(runs_now)))
        or (any(map(_REGISTERS.match, header)) and any(map(_REGISTERS.match, siblings)))
    )


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))
