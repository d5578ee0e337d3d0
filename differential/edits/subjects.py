"""What a short site is about, where its own lines tell that. Only such a site may be listed without its context."""

from differential.edits.extract import is_all_imports
from differential.model.change import NEW, OLD
from differential.model.plan import LONGEST_LISTED
from differential.model.proof import Site, Subject
from differential.model.tokens import COMMENT, DIRECTIVE, END, SPACE, START, is_balanced, is_name, is_start, is_text
from differential.syntax import nodes
from differential.syntax.parsed import ParsedFile
from differential.syntax.position import Position

_LAYOUT = (START, END, SPACE)


def subject_of(old_file: ParsedFile, new_file: ParsedFile, site: Site, is_docs: bool) -> Subject | None:
    whole = site.extent
    is_short = all(len(span.on(side)) <= LONGEST_LISTED for span in site.spans for side in (OLD, NEW))
    if is_docs:
        return "prose" if is_short else None
    old, new = old_file.excerpt(*whole[:2]), new_file.excerpt(*whole[2:])
    has_syntax = old.has_syntax and new.has_syntax
    if has_syntax and old_file.language.imports and all(is_all_imports(each) for each in (old, new) if each.tokens):
        return "import" if all(_is_ordinary_import(Position(old, new, edit)) for edit in site.edits) else None
    if not is_short:
        return None
    positions = [Position(old, new, edit) for edit in site.edits]
    changed = [token for at in positions for token in at.gone + at.come]
    if all(token[:1] == COMMENT for token in changed):
        return "prose" if all(token[:1] == COMMENT for token in old.tokens + new.tokens) else "text"
    if all(map(_is_in_docstring, positions)) and all(map(is_text, changed)):
        return "prose"
    if positions[0].adds_or_removes_lines:
        return "entry" if _is_entry(positions[0]) else "lines" if any(map(is_name, changed)) else None
    # Where a statement starts, ends or belongs is told by the lines round it.
    gone, come = ([token for token in each.tokens if token[:1] not in _LAYOUT] for each in (old, new))
    levels = [[token for token in each.tokens if is_start(token)][:1] for each in (old, new)]
    if (has_syntax and gone == come) or levels[OLD] != levels[NEW] :
        return None
    if all(at.typed for at in positions):
        return "type"
    if not any(map(is_name, gone + come)):
        return None
    if new_file.language.content == "data":
        return "entry"
    if has_syntax and all(map(is_text, changed)):
        return "text"
    return "signature" if all(map(_is_in_signature, positions)) else "code"


def _is_in_docstring(at: Position) -> bool:
    path = nodes.to_string(at.file, at.first) if at.is_in_tree else []
    return bool(path) and at.file.language.is_docstring(path)


def _is_in_signature(at: Position) -> bool:
    """In a function's declaration, and not in its body."""
    language = at.file.language
    for node in reversed(at.file.path_to(at.last)) if at.is_in_tree else ():
        if node.type in language.blocks:
            return False
        if node.type in language.parameters:
            return True
        if node.type in language.functions and node.type in language.declarations:
            body = language.body_of(node)
            return body is None or at.last < body.start_byte
    return False


def _is_ordinary_import(at: Position) -> bool:
    """It stands at the top level among other imports, and binds nothing that was bound."""
    file, language = at.file, at.file.language
    path = file.path_to(at.first)
    index = next((n for n, node in enumerate(path) if node.type in language.imports | language.import_groups), None)
    if index is None:  # A comment beside one.
        return not any(token[:1] == DIRECTIVE for token in at.gone + at.come)
    if index != 1 or at.rebinds:
        return False
    if not at.adds_or_removes_lines or at.run is None or len(at.run.path) > 1:
        return True
    above, below = (nodes.nearest_kind(file, siblings) for siblings in (at.run.above[::-1], at.run.below))
    is_before_fixed = below == b"import-fixed" and language.is_sortable(path[1])
    # A statement that runs may have to come first or last, and the first of some languages' imports is special.
    is_first = not above.startswith(b"import") and bool(at.come) and not language.is_sortable(path[1])
    return not (
        is_first or nodes.runs(above) or nodes.runs(below) or below in (b"docstring", b"directive") or is_before_fixed
    )


def _is_entry(at: Position) -> bool:
    """Lines whose order means nothing: keyed entries, fields, or all the annotations of a declaration."""
    run, language = at.run, at.file.language
    if run is None:
        return not at.has_syntax and language.is_manifest and language.content != "data"
    code = [node for node in run.inside if node.type not in language.comments]
    if not code or at.rebinds or not is_balanced(at.gone + at.come):
        return False
    if all(node.type in language.annotations for node in code):
        return len(nodes.annotations_round(at.file, at.first)) == len(code)
    if all(node.type in language.variables for node in code):
        if language.content == "code" and not any(node.type in language.functions for node in run.path):
            return True
    has_spread = any(node.type in language.spreads for node in run.above + run.below)
    return not has_spread and all(node.type in language.entries and language.key_of(node) for node in code)
