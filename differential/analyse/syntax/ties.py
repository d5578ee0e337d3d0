"""What ties an edit to the lines round it. A tied edit is never listed, and repeats only one with the same ties."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from differential.analyse.syntax import nodes
from differential.analyse.syntax.parsed import ParsedFile, TokenExcerpt
from differential.analyse.syntax.position import Position
from differential.analyse.syntax.tree import may_be_directive
from differential.model.kinds import CONTEXT
from differential.model.tokens import KEYWORD, bare, distinctive_names, is_comment, is_name, is_value

FIRST_LINES = 3  # An encoding may be on the second, and a Dockerfile has three directives.

_COMMENT_IN_COMMAND = re.compile(rb"(?:^|\s)(?:#|//)")
_COMMENT_LINE = re.compile(rb"\s*(?:#|//|/\*|<!--|-- )")
_SIGNS_AND_WORD = re.compile(rb"(\W+)\w*")
_FENCE = re.compile(rb"^[ \t]*(?:```|~~~(?!~))", re.MULTILINE)
_WORD = re.compile(rb"\w+")
_GIVEN_A_VALUE = re.compile(rb"""["']?[ \t]*(?:=(?![=>~])|:(?!:))""")
_KEY_OR_ANCHOR = re.compile(rb"(\w+)%b|&(\w+)" % _GIVEN_A_VALUE.pattern)
_ASSIGNED = re.compile(rb"^[ \t]*(?:\w+ )?\$?(\w+)[ \t]*:?=(?![=>~])", re.MULTILINE)
_USING = re.compile(rb"\busing [\w:]+::(\w+);")
_EXPANDED = re.compile(rb"\$[{(]?(\w+)")
_BARE_SETTING = re.compile(rb"(?i)\W*(?:version|value|rev|tag)\W")
_NAMING = re.compile(rb"""(?i)[\W]*(?:name|id|key|artifactId|repo|repository|image|host)["']?\s*[:=>]""")


def ties_of(at: Position) -> tuple[bytes, ...]:
    kinds = (
        _in_continued_command,
        _on_first_lines,
        _among_numbered_members,
        _under_a_remark,
        _in_an_example,
        _leaves_a_mention,
        _belongs_to_a_name,
    )
    return tuple([tie for kind in kinds for tie in kind(at)])


def context_lines(excerpt: TokenExcerpt) -> list[bytes]:
    """As `git diff` would print them, without their indentation."""
    return [excerpt.file.lines[line].strip() for line in _context(excerpt)]


def _context(excerpt: TokenExcerpt) -> list[int]:
    file, first, stop = excerpt.file, excerpt.first, excerpt.stop
    return [*range(max(first - CONTEXT, 0), first), *range(stop, min(stop + CONTEXT, len(file.lines)))]


def _text(excerpt: TokenExcerpt) -> bytes:
    return b"".join(excerpt.file.lines[excerpt.first : excerpt.stop])


def _shifts_lines(at: Position) -> bool:
    return at.old.stop - at.old.first != at.new.stop - at.new.first


def _in_continued_command(at: Position) -> tuple[bytes, ...]:
    if not (at.old.file.has_continued_lines or at.new.file.has_continued_lines):
        return ()
    old, new = _line_shapes(at.old), _line_shapes(at.new)
    edges = [*old[:1], *old[-1:], *new[-1:]]
    if old == new or not any(b"continued" in shape for shape in edges):  # It may hold a whole command.
        return ()
    return b", ".join(old), b", ".join(new)


def _line_shapes(excerpt: TokenExcerpt) -> list[bytes]:
    """For each line and the one above them: whether it carries on, and whether a comment may stop it."""
    sign, shapes = excerpt.file.language.continued_by, []
    for line in excerpt.file.lines[max(excerpt.first - 1, 0) : excerpt.stop]:
        shape = b"continued" if line.rstrip(b"\r\n").endswith(sign) else b"ended"
        shapes.append(shape + b" comment" if _COMMENT_IN_COMMAND.search(line) else shape)
    return shapes


def _on_first_lines(at: Position) -> tuple[bytes, ...]:
    """Lines that come or go there push a shebang, an encoding or front matter out of its place, or into it."""
    file, first = at.old.file, at.old.first
    if not (_shifts_lines(at) and first < FIRST_LINES and file.lines and at.new.file.lines):
        return ()
    above = file.lines[:first]
    if above and not (file.language.hash_is_comment and all(line.strip()[:1] in b"#" for line in above)):
        return ()
    if at.import_source is not None:  # The rules for imports look at what it displaces.
        return ()
    return b"line %d" % (first + 1), *filter(None, map(_opening, file.lines[first : max(first + 1, 2)]))


def _opening(line: bytes) -> bytes:
    """The signs that start a line, with the word after them if a tool may look for it."""
    found = _SIGNS_AND_WORD.match(line.strip())
    if not found:
        return b""
    return found[0] if may_be_directive(line, is_opening=True) else found[1].strip()


def _among_numbered_members(at: Position) -> tuple[bytes, ...]:
    changed, language = at.gone + at.come, at.file.language
    if not at.is_in_tree or all(map(is_comment, changed)):
        return ()
    if not (_shifts_lines(at) or b"," in changed or at.edit.form != "tokens" or any(map(is_value, changed))):
        return ()
    for node in reversed(at.file.path_to(at.first)):
        if language.numbers_members(node):
            is_last = all(each.start_byte <= at.last or each.type in language.comments for each in node.named_children)
            return (b"last member" if is_last else b"inner member",)
        if node.type in language.blocks or node.type in language.functions:
            break
    return ()


def _under_a_remark(at: Position) -> tuple[bytes, ...]:
    """Code comes or goes under an annotation or a comment that stays, and so is now about something else."""
    run = at.run if at.adds_or_removes_lines else None
    if run is None or not run.above or not at.old.first or not at.new.first:
        return ()
    file, language, above = at.file, at.file.language, run.above[-1]
    remarks = language.annotations | language.comments
    if above.type not in remarks or all(node.type in remarks for node in run.inside):
        return ()
    line = file.line_of(above.start_byte)
    has_own_line = not file.data[file.starts[line] : above.start_byte].strip()
    adjoins = file.line_of(above.end_byte - 1) == file.line_of(at.first) - 1
    stays = at.old.file.lines[at.old.first - 1] == at.new.file.lines[at.new.first - 1]
    if not (has_own_line and adjoins and stays):
        return ()
    return (b"under a comment" if above.type in language.comments else file.text(above),)


def _in_an_example(at: Position) -> Iterator[bytes]:
    """In a page, a doctest is run, and a fence turns all that follows from text to code or back."""
    file, first, stop = at.new.file, at.new.first, at.new.stop
    if file.language.content != "prose" or not (file.may_have_examples or at.old.file.may_have_examples):
        return
    if nodes.is_in_doctest(b"".join(file.lines[max(first - CONTEXT, 0) : stop])):
        yield b"in a doctest"
    if (len(_FENCE.findall(_text(at.old))) + len(_FENCE.findall(_text(at.new)))) % 2:
        yield b"a fence"
    elif at.come and _shifts_lines(at) and bisect_left(file.fences, first) % 2:
        yield b"in a block of code"


def _leaves_a_mention(at: Position) -> tuple[bytes, ...]:
    """It takes away what may define a word that its context has. `Position.unbinds` knows scopes, but only in code."""
    if not at.gone or at.file.language.content == "prose" or all(map(is_comment, at.gone)):
        return ()
    is_import = at.has_syntax and nodes.import_over(at.old.file, at.old.offsets[0]) is not None
    if is_import and b"*" in at.gone and not at.come:  # Any name may have come from it.
        return tuple(context_lines(at.new))
    keywords = (bare(token) for token in at.old.tokens if is_import and token[:1] == KEYWORD)
    gone = distinctive_names(_WORD.findall(_text(at.old))).difference(keywords)
    context = b"\n".join(context_lines(at.new))
    words = gone.intersection(_WORD.findall(context)).difference(_WORD.findall(_text(at.new)))
    if words and not is_import:
        words &= _defined(at, context)
    elif words and at.file.language.imports_names:
        statement = next(node for node in at.old.file.path_to(at.old.offsets[0]) if at.file.language.is_import(node))
        words -= {binding.name for binding in at.file.language.bindings(statement)}
    is_mentioned = any(_mentions(at.new.file, line, word) for word in words for line in _context(at.new))
    return (b"a name that goes is mentioned",) if is_mentioned else ()


def _defined(at: Position, context: bytes) -> set[bytes]:
    """The words to which the old lines may give a value."""
    file, text, language = at.old.file, _text(at.old), at.file.language
    expanded = set(_EXPANDED.findall(context))
    if at.slot is None or at.slot.callee is not None:  # A parameter has the sign too, where it is declared.
        expanded.difference_update(_EXPANDED.findall(text))
    if not (at.has_syntax and language.content == "code"):
        return expanded | {key or anchor for key, anchor in _KEY_OR_ANCHOR.findall(text)}
    assigned = _ASSIGNED.finditer(file.data, file.starts[at.old.first], file.starts[at.old.stop])
    return expanded.union(_USING.findall(text), (each[1] for each in assigned if not nodes.is_key(file, each.start(1))))


def _mentions(file: ParsedFile, line: int, word: bytes) -> bool:
    """Outside comments and imports, and other than to give it a value."""
    asides, text = file.language.comments | file.language.imports, file.lines[line]
    for found in re.finditer(rb"(\$\{?)?\b%b\b" % word, text):
        if file.has_syntax(line, line + 1):
            is_aside = any(node.type in asides for node in file.path_to(file.starts[line] + found.start()))
        else:
            is_aside = bool(_COMMENT_LINE.match(text))
        if not is_aside and (found[1] or not _GIVEN_A_VALUE.match(text, found.end())):
            return True
    return False


def _belongs_to_a_name(at: Position) -> tuple[bytes, ...]:
    """A bare `version` or `value` says nothing without the name on a line beside it. Nor does a new setting."""
    language = at.file.language
    if language.content in ("code", "prose") or not any(map(is_name, at.excerpt.tokens)):
        return ()
    is_member = not at.is_in_tree or any(node.type in language.sequences for node in at.file.path_to(at.first))
    is_bare = is_member and _BARE_SETTING.match(_text(at.excerpt))
    is_setting = at.adds_or_removes_lines and at.has_syntax and not all(map(is_comment, at.gone + at.come))
    return tuple(filter(_NAMING.match, context_lines(at.new))) if is_bare or is_setting else ()
