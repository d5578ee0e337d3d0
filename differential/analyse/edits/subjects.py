"""What a short site is about, where its own lines tell that. Only such a site may be listed without its context."""

from differential.analyse.edits.extract import is_all_imports
from differential.analyse.syntax import nodes
from differential.analyse.syntax.parsed import ParsedFile
from differential.analyse.syntax.position import Position
from differential.analyse.syntax.ties import ties_of
from differential.analyse.syntax.tree import children_in
from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT, LONGEST_LISTED
from differential.model.proof import Site, Subject
from differential.model.tokens import COMMENT, DIRECTIVE, END, SPACE, START, is_balanced, is_name, is_start, is_text

_LAYOUT = (START, END, SPACE)
_GIVES_VALUE = frozenset((b"=", b"#define"))


def subject_of(old_file: ParsedFile, new_file: ParsedFile, site: Site, is_docs: bool) -> Subject | None:
    whole = site.extent
    is_short = all(len(span.on(side)) <= LONGEST_LISTED for span in site.spans for side in (OLD, NEW))
    if is_docs and not is_short:
        return None
    old, new = old_file.excerpt(*whole.old), new_file.excerpt(*whole.new)
    has_syntax = old.has_syntax and new.has_syntax
    is_import = (
        has_syntax and old_file.language.imports and all(is_all_imports(each) for each in (old, new) if each.tokens)
    )
    if not (is_short or is_import):
        return None
    edits = site.edits
    if is_docs and new_file.language.content == "prose":  # Its ties are about lines, so one edit that adds finds all.
        edits = (next((edit for edit in edits if edit.new), edits[0]),)
    positions = [Position(old, new, edit) for edit in edits]
    if any(ties_of(at) or at.unbinds for at in positions):
        return None
    if is_docs:
        return "prose"
    if is_import:
        return "import" if all(_is_ordinary_import(at, is_short) for at in positions) else None
    changed = [token for at in positions for token in at.gone + at.come]
    if positions[0].adds_or_removes_lines and all(token[:1] == DIRECTIVE for token in changed):
        return None  # It is about the line below.
    if all(token[:1] == COMMENT for token in changed):
        return "prose" if all(token[:1] == COMMENT for token in old.tokens + new.tokens) else "text"
    if all(map(_is_in_docstring, positions)) and all(map(is_text, changed)):
        return "prose"
    if positions[0].adds_or_removes_lines:
        return _of_lines(positions[0]) if any(map(is_name, changed)) else None
    # Where a statement starts, ends or belongs is told by the lines round it.
    gone, come = ([token for token in each.tokens if token[:1] not in _LAYOUT] for each in (old, new))
    levels = [[token for token in each.tokens if is_start(token)][:1] for each in (old, new)]
    if (has_syntax and gone == come) or levels[OLD] != levels[NEW]:
        return None
    if all(at.typed or _is_type_argument(at) for at in positions):
        return "type"
    if not any(map(is_name, gone + come)):
        return None
    if new_file.language.content == "data":
        return "entry"
    if has_syntax and all(map(is_text, changed)):
        return "text"
    parts = set(map(_part_of_code, positions))
    return parts.pop() if len(parts) == 1 else "code"


def _is_in_docstring(at: Position) -> bool:
    return at.is_in_tree and nodes.is_in_docstring(at.file, at.first) and nodes.is_in_docstring(at.file, at.last)


def _is_type_argument(at: Position) -> bool:
    held = nodes.enclosing(at.file, at.first, at.last) if at.is_in_tree else []
    return any(at.file.language.lists_types(node.type) for node in held)


def _part_of_code(at: Position) -> Subject:
    language = at.file.language
    path = at.file.path_to(at.last) if at.is_in_tree else []
    if any(node.type in language.annotations for node in path):
        return "annotation"
    for node in reversed(path):
        if node.type in language.blocks:
            break
        if node.type in language.parameters:
            return "signature"
        if node.type in language.functions and node.type in language.declarations:
            body = language.body_of(node)
            return "signature" if body is None or at.last < body.start_byte else "code"
    is_argument = at.slot is not None and at.slot.callee and b"," in at.gone + at.come
    return "argument" if is_argument else "code"


def _is_ordinary_import(at: Position, is_short: bool) -> bool:
    """It binds nothing that was bound. If it is a new line, it stands at the top level among other imports."""
    file, language = at.file, at.file.language
    path = file.path_to(at.first)
    index = next((n for n, node in enumerate(path) if node.type in language.imports | language.import_groups), None)
    if index is None:  # A comment beside one.
        return not any(token[:1] == DIRECTIVE for token in at.gone + at.come)
    is_there_for_effect = path[index].type in language.imports and not language.is_sortable(path[index])
    if is_there_for_effect and not is_short:
        return False
    if at.adds_or_removes_lines and at.come and (at.adds_effect or _is_near_an_effect(at)):
        return False
    if at.come and (at.rebinds or (index != 1 and at.adds_or_removes_lines)):
        return False
    if not (at.come and at.adds_or_removes_lines) or at.run is None or len(at.run.path) > 1:
        return True
    if any(nodes.unwrapped(file, node).type in language.variables for node in at.run.above[-1:]):
        return False  # That may need it.
    above, below = (nodes.nearest_kind(file, siblings) for siblings in (at.run.above[::-1], at.run.below))
    is_before_fixed = below == b"import-fixed" and language.is_sortable(path[1])
    # A statement that runs may have to come first or last, and the first of some languages' imports is special.
    is_first = not above.startswith(b"import") and not language.is_sortable(path[1])
    return not (
        is_first or nodes.runs(above) or nodes.runs(below) or below in (b"docstring", b"directive") or is_before_fixed
    )


def _is_near_an_effect(at: Position) -> bool:
    """An import that is there for its effect stands in its context, and may have to come before it or after it."""
    file, first, stop = at.new.file, at.new.first, at.new.stop
    near = children_in(
        file.root, file.starts[max(first - CONTEXT, 0)], file.starts[min(stop + CONTEXT, len(file.lines))]
    )
    return any(node.type in file.language.imports and nodes.is_for_effect(file, node) for _, node in near)


def _of_lines(at: Position) -> Subject:
    """Order means nothing among keyed entries and fields, nor for all the annotations of a declaration."""
    run, language = at.run, at.file.language
    if run is None:
        return "entry" if not at.has_syntax and language.is_manifest and language.content != "data" else "lines"
    code = [node for node in run.inside if node.type not in language.comments]
    if not code or at.rebinds or not is_balanced(at.gone + at.come):
        return "lines"
    if all(node.type in language.annotations for node in code):
        return "annotation" if len(nodes.annotations_round(at.file, at.first)) == len(code) else "lines"
    is_local = any(node.type in language.functions for node in run.path)
    if language.content == "code" and not is_local and all(node.type in language.variables for node in code):
        return "entry" if _GIVES_VALUE.intersection(at.gone + at.come) else "type"
    has_spread = any(node.type in language.spreads for node in run.above + run.below)
    is_keyed = all(node.type in language.entries and language.key_of(node) for node in code)
    return "entry" if is_keyed and not has_spread else "lines"
