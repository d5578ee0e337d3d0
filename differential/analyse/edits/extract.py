"""What a site does to its tokens: these go, those come. This is an edit's fingerprint; its context comes later."""

from differential.analyse.edits.alignment import changes_between
from differential.analyse.edits.templates import template_of
from differential.analyse.syntax.nodes import import_over
from differential.analyse.syntax.parsed import Excerpt, ParsedFile
from differential.model.change import Span
from differential.model.edit import Edit
from differential.model.tokens import (
    END,
    JUMPS,
    KEYWORD,
    Tokens,
    depth_of,
    distinctive_names,
    first_level,
    is_balanced,
    is_comment,
    is_name,
    is_start,
    is_value,
    relative,
)

MOST_TOKENS = 2000  # Aligning is quadratic, and a longer site is no one statement. It is matched whole.
MOST_EDITS = 24  # With more, the site was rewritten. It is matched whole.


def edits_of(old_file: ParsedFile, new_file: ParsedFile, span: Span) -> tuple[Edit, ...]:
    """Empty if the two sides have the same tokens."""
    old, new = old_file.excerpt(*span.old), new_file.excerpt(*span.new)
    before, after = old.tokens, new.tokens
    if before == after:
        return ()
    whole = Span(0, len(before), 0, len(after))
    if len(before) + len(after) > MOST_TOKENS:
        return (_lines_edit(old, new, whole),)
    has_syntax = old.has_syntax and new.has_syntax
    changes = changes_between(before, after) if before and after else []
    if not 0 < len(changes) <= MOST_EDITS:
        return (_lines_edit(old, new, whole),)
    edits = tuple([Edit(tuple(before[slice(*at.old)]), tuple(after[slice(*at.new)]), "tokens", at) for at in changes])
    gone, come = {token for edit in edits for token in edit.old}, {token for edit in edits for token in edit.new}
    rearranges = any(is_name(token) or is_value(token) for token in gone & come)
    regroups = any(map(is_start, gone | come))
    if not has_syntax:
        return (_lines_edit(old, new, whole),) if rearranges or regroups else edits
    if not JUMPS.isdisjoint(gone | come) or KEYWORD + b"goto" in before:
        return (_lines_edit(old, new, whole),)
    if regroups or rearranges or not all(is_balanced(part) for edit in edits for part in edit.rewrite):
        return (_template_edit(old, new, regroups) or _lines_edit(old, new, whole),)
    return edits


def _trades_statements(before: Tokens, after: Tokens) -> bool:
    """Whole statements give way to no more of them, and a name goes with them."""
    no_more = sum(map(is_start, after)) <= sum(map(is_start, before))
    return no_more and bool(distinctive_names(set(before) - set(after))) and is_balanced(before) and is_balanced(after)


def is_all_imports(excerpt: Excerpt) -> bool:
    """The first token of each line of code is in an import."""
    file, next_line = excerpt.file, 0
    for token, offset in zip(excerpt.tokens, excerpt.offsets, strict=True):
        if offset >= next_line and not is_comment(token) and token != END:
            if import_over(file, offset) is None:
                return False
            next_line = file.starts[file.line_of(offset) + 1]
    return next_line > 0


def _lines_edit(old: Excerpt, new: Excerpt, at: Span) -> Edit:
    gone, come = old.tokens[at.old_start : at.old_stop], new.tokens[at.new_start : at.new_stop]
    level = first_level(gone, come)
    return Edit(relative(gone, level), relative(come, level), "lines", at)


def _template_edit(old: Excerpt, new: Excerpt, regroups: bool) -> Edit | None:
    """With `regroups`, statements begin or end elsewhere than they did."""
    before, after = old.tokens, new.tokens
    # Where the other end of a bracket is out of sight, what the edit takes in is not known.
    if depth_of(before) != depth_of(after):
        return None
    if regroups and not _trades_statements(before, after):
        return None
    edit = template_of(old, new)
    return edit if edit.holes or not regroups else None
