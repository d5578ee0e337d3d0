"""Measure each fact of a context. edits/context_rules.py chooses them; the verifier measures them again."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import assert_never

from differential.analyse.syntax import nodes
from differential.analyse.syntax.lexer import TokenLine
from differential.analyse.syntax.parsed import ParsedFile, TokenExcerpt
from differential.analyse.syntax.position import Position
from differential.analyse.syntax.ties import context_lines, ties_of
from differential.model.edit import Fact, Value
from differential.model.kinds import CONTEXT
from differential.model.tokens import (
    ACCESS,
    HERE,
    MEMBER_ACCESS,
    QUOTES,
    Token,
    bare,
    first_level,
    has_words,
    is_comment,
    is_distinctive,
    is_name,
    is_text,
    relative,
)

_CONDITION = re.compile(rb"^[ \t]*#[ \t]*(?:if|el|endif).*", re.MULTILINE)
_COMMENT_OPENER = re.compile(rb"//|#|--|;;|/\*")

NEIGHBOUR_LINES = 12  # How far the statement above or below is followed.
NEAREST_LINES = 3


def measure(fact: Fact, at: Position) -> Value:
    match fact:
        case Fact.NODE:
            return _node(at.old, *at.at.old), _node(at.new, *at.at.new)
        case Fact.HOLDER:
            return _holder(at)
        case Fact.NEIGHBOURS:
            return _neighbours(at)
        case Fact.SURROUNDINGS:
            return relative(_surroundings(at.excerpt), first_level(at.gone, at.come))
        case Fact.STATEMENT:
            return _statement(at)
        case Fact.KEYS:
            return nodes.keys_over(at.file, at.first) if at.is_in_tree else ()
        case Fact.LINES:
            return tuple(context_lines(at.new))
        case Fact.TIES:
            return ties_of(at)
        case Fact.UNBOUND:
            return at.unbound
        case Fact.PATH:
            return nodes.key_path(at.file, at.run.path) if at.run else ()
        case Fact.DECLARATION:
            return nodes.declarations_over(at.file, at.first) if at.is_in_tree else _section(at)
        case Fact.ANNOTATIONS:
            found = nodes.annotations_round(at.file, at.first) if at.is_in_tree else ()
            return tuple(HERE if node.start_byte <= at.first < node.end_byte else at.file.text(node) for node in found)
        case Fact.IMPORT:
            return at.import_source
        case Fact.TYPED:
            return at.typed
        case Fact.ARGUMENT:
            return at.slot
        case Fact.CALL:
            return nodes.call_round(at.file, at.first) if at.is_in_tree else None
        case Fact.NEAREST_NAMES:
            return _nearest_names(at)
        case Fact.NAME_BEFORE:
            return next(filter(is_name, reversed(at.before)), b"")
        case Fact.TOKEN_AFTER:
            return tuple(_solid(at.after)[:1])
        case Fact.ADJACENT_KINDS:
            beside = (b"".join(at.before[-1:]), b"".join(at.after[:1]))
            return tuple(b"word" if is_name(token) else b" " if bare(token).isspace() else token for token in beside)
        case Fact.WORD:
            return _word(at)
        case Fact.OWNER:
            return _owner(at)
        case Fact.LEFTOVER:
            return _has_leftover(at)
        case Fact.REUSE:  # In `copy(buf, sizeof(buf))`, what is added must name what is carried.
            return b"(" in at.come and any(name in at.old.tokens for name in filter(is_distinctive, at.come))
        case Fact.HOLES:
            return tuple(token for hole in at.edit.holes for token in (*hole, HERE))
        case _:
            assert_never(fact)


def _node(excerpt: TokenExcerpt, start: int, stop: int) -> bytes:
    """The kind of the smallest node that holds these tokens. A name is also told by its part: a member, or a key."""
    if start == stop:
        return b""
    tokens, file, language = excerpt.tokens, excerpt.file, excerpt.file.language
    if not excerpt.has_syntax:
        return b"text"
    if all(map(is_comment, tokens[start:stop])):
        return b"comment"
    first, last = excerpt.offsets[start], excerpt.offsets[stop - 1]
    purpose = language.purpose(file.path_to(first))
    part = _part(excerpt, start) + purpose
    string = nodes.to_string(file, first) if is_text(tokens[start]) else []
    if string and last < string[-1].end_byte:
        kind = b"string field" if language.is_name(file.path_to(first)[-1].type) else b"string"
        return b"docstring" if nodes.is_in_docstring(file, first) else part + kind
    kind = nodes.enclosing(file, first, last)[-1].type.encode()
    return (part if stop - start == 1 else purpose) + kind


def _part(excerpt: TokenExcerpt, index: int) -> bytes:
    """What a name is to the code round it, where the kind of its node may not say."""
    file, language, offset = excerpt.file, excerpt.file.language, excerpt.offsets[index]
    path = file.path_to(offset)
    if nodes.is_key(file, offset) or (path[1:] and path[-2].type in language.shorthands):
        return b"key "
    if index and excerpt.tokens[index - 1] in MEMBER_ACCESS:
        return b"member "
    holders = [node for node in path if node.type in language.variables or node.type in language.functions]
    is_field = (
        len(holders) == 1 and holders[0].type in language.variables and any(map(language.is_declaration, path[:-1]))
    )
    return b"field " if is_field and language.declared_name(holders[0]) == path[-1] else b""


def _holder(at: Position) -> tuple[bytes, ...]:
    """The node that holds the lines, and the first line of each statement round it, up to the nearest declaration."""
    if at.run is None:
        return _section(at)
    file, language = at.file, at.file.language
    found = [at.run.path[-1].type.encode()]
    if language.preprocessor:  # Not every grammar makes a node of a condition.
        last = b"".join(_CONDITION.findall(file.data, 0, at.first)[-1:]).strip()
        if last and b"endif" not in last and not last.startswith(b"#ifndef"):
            found.append(last)
    for parent, node in reversed(list(pairwise(at.run.path))):
        if node.type in language.functions or language.is_declaration(node) or language.title(node) is not None:
            return (*found, node.type.encode())
        if language.is_statement(node.type, parent.type in language.blocks) and node is not at.run.path[-1]:
            if any(each.type in language.blocks for each in at.run.path[at.run.path.index(node) + 1 :]):
                found.append(file.lines[file.line_of(node.start_byte)].strip())
        elif node.type in language.clauses:
            found.append(file.lines[file.line_of(node.start_byte)].strip())
    return tuple(found)


def _section(at: Position) -> tuple[bytes, ...]:
    """In plain text, the nearest `[section]` above."""
    file, first = at.file, at.excerpt.first
    index = bisect_left(file.sections, first)
    return (file.lines[file.sections[index - 1]].strip(),) if index else ()


def _neighbours(at: Position) -> tuple[bytes, ...]:
    """The kinds of the nodes above and below. A comment just above counts too: it may be about what was below it."""
    if at.run is None:
        return ()
    file, above = at.file, at.run.above
    adjoins = above and file.line_of(above[-1].end_byte - 1) >= file.line_of(at.first) - 1
    comment = [b"comment"] if adjoins and above[-1].type in file.language.comments else []
    return nodes.nearest_kind(file, above[::-1]), *comment, HERE, nodes.nearest_kind(file, at.run.below)


def _surroundings(excerpt: TokenExcerpt) -> list[Token]:
    """The statement above these lines and the one below. Bare brackets and comments do not count as one."""
    file = excerpt.file
    above: list[Token] = []
    for line in _outwards(file, range(excerpt.first - 1, max(0, excerpt.first - NEIGHBOUR_LINES) - 1, -1)):
        above[:0] = _code(line.tokens)
        if line.starts_unit and any(map(is_name, above)):
            break
    below: list[Token] = []
    for line in _outwards(file, range(excerpt.stop, min(len(file.lines), excerpt.stop + NEIGHBOUR_LINES))):
        if line.starts_unit and any(map(is_name, below)):
            break
        below += _code(line.tokens)
    return [*above, HERE, *below]


def _outwards(file: ParsedFile, lines: range) -> Iterator[TokenLine]:
    """The nearest are mostly enough, so the rest are lexed only when they are reached."""
    for part in filter(None, (lines[:NEAREST_LINES], lines[NEAREST_LINES:])):
        yield from file.lexed(min(part), max(part) + 1)[:: part.step]


def _statement(at: Position) -> tuple[Token, ...]:
    """The rest of the site. Where that, or the key that it is under, names nothing, also the statements round it."""
    rest = [*at.before, HERE, *at.after]
    keys = nodes.keys_over(at.file, at.first)[-1:] if at.is_in_tree else ()
    is_placed = at.new.file.language.content == "prose" or (at.has_syntax and all(map(has_words, keys)))
    if not (is_placed and any(map(is_distinctive, rest))):
        rest += [HERE, *_surroundings(at.new)]
    return relative(rest, first_level(rest))


def _nearest_names(at: Position) -> tuple[Token, ...]:
    """The tokens on each side, as far as the nearest name; in code, to the end of its dotted chain."""
    tokens, start, stop = at.new.tokens, at.at.new_start, at.at.new_stop
    start = next((index for index in reversed(range(start)) if is_name(tokens[index])), 0)
    stop = next((index + 1 for index in range(stop, len(tokens)) if is_name(tokens[index])), len(tokens))
    while at.has_syntax and stop + 1 < len(tokens) and tokens[stop] in ACCESS:
        stop += 2
    near = [*tokens[start : at.at.new_start], HERE, *tokens[at.at.new_stop : stop]]
    return relative(near, first_level(near)) if is_name(near[0]) or is_name(near[-1]) else _statement(at)


def _word(at: Position) -> tuple[Token, ...]:
    """In text: the rest of the word that the edit is in, from space to space; or else the nearest names."""

    def is_inside(token: Token) -> bool:
        return (is_text(token) or not at.has_syntax) and token not in QUOTES and not bare(token).isspace()

    tokens, start, stop = at.new.tokens, at.at.new_start, at.at.new_stop
    while start > 0 and is_inside(tokens[start - 1]):
        start -= 1
    while stop < len(tokens) and is_inside(tokens[stop]):
        stop += 1
    word = (*tokens[start : at.at.new_start], HERE, *tokens[at.at.new_stop : stop])
    return word if any(map(is_distinctive, word)) else _nearest_names(at)


def _owner(at: Position) -> bytes:
    """The callee, key or variable that is given the string or the list. In plain text, any comment that is open."""
    if not at.is_in_tree:
        above = b"".join(at.new.file.lines[max(0, at.new.first - NEIGHBOUR_LINES) : at.new.first])
        in_block = any(
            above.rfind(opener) > above.rfind(closer) for opener, closer in ((b"/*", b"*/"), (b"<!--", b"-->"))
        )
        opener = _COMMENT_OPENER.search(b"".join(map(bare, at.before)))
        return b"/*" if in_block else opener[0] if opener else b""
    if at.adds_or_removes_lines and at.run:
        return nodes.name_before(at.file, at.run.path[-1])
    string = nodes.to_string(at.file, at.first)
    if not string or at.import_source is not None or nodes.is_in_docstring(at.file, at.first):
        return b""
    slot = nodes.call_round(at.file, at.first)
    return slot.callee if slot and slot.callee else nodes.name_before(at.file, string[-1])


def _has_leftover(at: Position) -> bool:
    """The old name stays in the site or its context, or the site has the qualified name bare as well."""
    if at.gone and at.come:
        file, first, stop = at.new.file, at.new.first, at.new.stop
        names = [token for token in at.gone if is_name(token) and file.has_word(bare(token))]
        near = file.tokens(max(first - CONTEXT, 0), min(stop + CONTEXT, len(file.lines))) if names else []
        return any(name in near for name in names)
    name, tokens = b"".join(at.after[:1]), at.excerpt.tokens
    return any(token == name and before not in ACCESS for before, token in pairwise([b"", *tokens]))


def _solid(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if not bare(token).isspace()]


def _code(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if not is_comment(token)]
