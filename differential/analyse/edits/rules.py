"""Which facts must match for two edits to be the same. The first rule that applies decides.

The less an edit says by itself, the more of its context it takes along. The kind of syntax node must match under every
rule, and so must any ties and unbound names. spec/classes.md has examples, and model/edit.py says what each fact is.
"""

from collections.abc import Callable
from typing import NamedTuple

from differential.analyse.edits.traits import Names, Traits
from differential.analyse.syntax.facts import measure
from differential.analyse.syntax.position import Position
from differential.model.edit import Context, Fact, Form
from differential.model.proof import Rank
from differential.model.tokens import bare


class Rule(NamedTuple):
    name: str
    applies: Callable[[Traits], object]
    facts: tuple[Fact, ...] = ()


_PLACED = (Fact.HOLDER, Fact.NEIGHBOURS)
_VALUE = (Fact.STATEMENT, Fact.KEYS, Fact.DECLARATION)

RULES: dict[Form, tuple[Rule, ...]] = {
    "lines": (
        Rule("lines of prose", lambda e: e.explains_itself, _PLACED),
        Rule("import for its effect", lambda e: e.is_import and e.at.adds_effect, (*_PLACED, Fact.SURROUNDINGS)),
        Rule("import", lambda e: e.is_import, (*_PLACED, Fact.IMPORT)),
        Rule("top-level declaration", lambda e: e.is_top_level_declaration, _PLACED),
        Rule("entry", lambda e: e.is_keyed_entry, (*_PLACED, Fact.OWNER, Fact.PATH, Fact.DECLARATION)),
        Rule("argument on its own line", lambda e: e.is_argument_line, (*_PLACED, Fact.ARGUMENT)),
        Rule("other lines", lambda e: True, (*_PLACED, Fact.SURROUNDINGS)),
    ),
    "template": (
        Rule("template in a type", lambda e: e.at.typed, (Fact.TYPED, Fact.HOLES)),
        Rule("template with an operator", lambda e: e.brings_operator, (Fact.NEAREST_NAMES, Fact.HOLES)),
        Rule("template of a rare name", lambda e: e.replaces_rare_name),
        Rule("template as an argument", lambda e: e.at.slot and b"!" not in e.changed, (Fact.ARGUMENT,)),
        Rule("other template", lambda e: True, (Fact.NEAREST_NAMES, Fact.HOLES)),
    ),
    "tokens": (
        Rule("line end", lambda e: list(map(bare, e.changed)) == [b"\r"]),
        Rule("setting", lambda e: e.is_setting, (*_VALUE, Fact.LINES)),
        Rule("value", lambda e: e.at.replaces_value, _VALUE),
        Rule("named value", lambda e: e.replaces_named_value, _VALUE),
        Rule("directive", lambda e: e.is_directive, (Fact.STATEMENT,)),
        Rule("number in prose", lambda e: e.is_prose and e.has_value, (Fact.STATEMENT,)),
        Rule("logic in text", lambda e: e.is_logic_in_text, _VALUE),
        Rule("name in a string", lambda e: e.is_source_text and e.renames_compound, (Fact.OWNER, Fact.LEFTOVER)),
        Rule("part of a string", lambda e: e.is_source_text, (Fact.OWNER, Fact.WORD, Fact.LEFTOVER)),
        Rule("renamed declaration", lambda e: e.renames_declaration, (Fact.LEFTOVER,)),
        Rule("qualifier", lambda e: e.is_qualifier, (Fact.TOKEN_AFTER, Fact.LEFTOVER)),
        Rule("type", lambda e: not e.is_text and e.at.typed, (Fact.TYPED,)),
        Rule("plain word", lambda e: e.may_be_a_librarys, (Fact.NAME_BEFORE, Fact.CALL)),
        Rule("rename", lambda e: e.is_plain_rename and e.renames_rare_name, (Fact.LEFTOVER,)),
        Rule("rare word in prose", lambda e: e.is_text and e.says_enough_in_prose, (Fact.ADJACENT_KINDS,)),
        Rule("part of prose", lambda e: e.is_text, (Fact.ADJACENT_KINDS, Fact.WORD)),
        Rule("argument", lambda e: e.is_argument, (Fact.ARGUMENT, Fact.REUSE)),
        Rule("common name", lambda e: e.is_plain_rename, (Fact.NEAREST_NAMES, Fact.LEFTOVER)),
        Rule("operator", lambda e: e.computes or e.has_value, _VALUE),
        Rule("imported name", lambda e: e.at.import_source is not None, (Fact.IMPORT, Fact.HOLDER)),
        Rule("rare name", lambda e: e.has_rare_name, (Fact.CALL,)),
        Rule("other tokens", lambda e: True, (Fact.NEAREST_NAMES, Fact.CALL, Fact.ANNOTATIONS)),
    ),
}


def context_of(at: Position, rank: Rank, names: Names) -> Context | None:
    """None for lines that bind a name anew, which may hide what it stood for, or that leave a used name unbound."""
    if at.rebinds or at.unbinds:
        return None
    traits = Traits(at, rank, names)
    rule = next(rule for rule in RULES[at.edit.form] if rule.applies(traits))
    facts = [(fact, measure(fact, at)) for fact in (Fact.NODE, *rule.facts)]
    facts += [(fact, value) for fact in (Fact.TIES, Fact.UNBOUND) if (value := measure(fact, at))]
    return Context(rule.name, tuple(facts))
