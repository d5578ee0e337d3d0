"""Which facts must match for two edits to be the same. The first rule that applies decides.

The less an edit says by itself, the more of its context it takes along. The kind of syntax node must match under every
rule, and so must any ties and unbound names. spec/classes.md has examples, and model/edit.py says what each fact is.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from differential.analyse.edits.extract import is_all_imports
from differential.analyse.syntax import nodes
from differential.analyse.syntax.facts import measure
from differential.analyse.syntax.position import Position
from differential.languages import pattern_of
from differential.model.edit import Context, Fact, Form
from differential.model.proof import Rank
from differential.model.tokens import (
    ACCESS,
    COMMENT,
    CONTROL_WORDS,
    DIRECTIVE,
    END,
    KEYWORD,
    OPERATORS,
    SPACE,
    Token,
    bare,
    distinctive_names,
    has_version,
    is_balanced,
    is_comment,
    is_name,
    is_start,
    is_text,
    is_value,
    join,
)

SELF_EXPLAINING_WORDS = 4  # A comment or a line of prose this long means the same wherever it is put.

_QUALIFIER = re.compile(rb"(?:\x03?[\w$]+\x1f(?:\.|::|->)\x1f?)+")
_COMPOUND = re.compile(rb"_|[a-z\d][A-Z]|[a-z]\d")
_VALUE_ENDS = (END, b"\n", b",", b";", b")", b"}")
_OTHER_SIGNS = ([b"<"], [b">"], [b"*"], [b"&"])  # Operators too, when one becomes another.


class Names(NamedTuple):
    """What the whole change says of the names in one file's edits. They are sorted, as this is part of a cache key."""

    common: tuple[Token, ...]  # It leaves each alone in over a tenth of its sites.
    redeclared: tuple[Token, ...]  # It changes the line that declared each.


class Traits:
    """What sort of edit one is. The rules ask these questions."""

    def __init__(self, at: Position, rank: Rank, names: Names) -> None:
        self.at, self._names = at, names
        self.gone, self.come = list(at.edit.old), list(at.edit.new)
        self.changed = self.gone + self.come
        self.in_source = rank > Rank.TEST
        self.is_prose = rank < Rank.TEST or all(token[:1] == COMMENT for token in self.changed)
        self.is_text = not at.has_syntax or all(map(is_text, self.changed))
        self.left, self.brought = distinctive_names(self.gone), distinctive_names(self.come)

    def has_rare(self, names: Iterable[Token]) -> bool:
        """A rare name says by itself what an edit is about."""
        return any(name not in self._names.common for name in names)

    @property
    def has_rare_name(self) -> bool:
        return self.has_rare(self.left | self.brought)

    # Whole lines

    @property
    def explains_itself(self) -> bool:
        return self.is_prose and sum(map(is_name, self.changed)) >= SELF_EXPLAINING_WORDS

    @property
    def is_import(self) -> bool:
        filled = [each for each in (self.at.old, self.at.new) if each.tokens]
        return self.at.has_syntax and all(map(is_all_imports, filled))

    @property
    def is_test_annotation(self) -> bool:
        """One that skips a test or silences a check is judged by where it stands."""
        if self.in_source or not self._holds_only(self.at.file.language.annotations):
            return False
        text = b"".join(bare(token) for token in self.changed if not is_start(token))
        return not (pattern_of("suppression").search(text) or pattern_of("skipped_test").search(text))

    @property
    def is_top_level_declaration(self) -> bool:
        """In a class, one could override another."""
        run = self.at.run
        return run is not None and len(run.path) == 1 and self._holds_only(self.at.file.language.declarations)

    @property
    def is_keyed_entry(self) -> bool:
        """Among others whose order means nothing, in something that has a name."""
        run, language = self.at.run, self.at.file.language
        if run is None or not self._holds_only(language.entries) or run.path[-1].type in language.arguments:
            return False
        if any(node.type in language.sequences for node in run.path):
            return False
        has_spread = any(node.type in language.spreads for node in run.above + run.below)
        has_keys = all(language.key_of(node) for node in run.inside if node.type in language.entries)
        return (
            has_keys and not has_spread and (language.content == "data" or nodes.has_name(self.at.file, run.path[-1]))
        )

    @property
    def is_argument_line(self) -> bool:
        is_whole = self.at.adds_or_removes_lines and is_balanced(self.changed) and not any(map(is_start, self.changed))
        return is_whole and self.at.slot is not None

    def _holds_only(self, kinds: frozenset[str]) -> bool:
        """The lines are whole nodes of these types, and take in no line that was there before."""
        at, run = self.at, self.at.run
        if run is None or not at.adds_or_removes_lines or not is_balanced(self.changed):
            return False
        code = [node for node in run.inside if node.type not in at.file.language.comments]
        stop = at.file.starts[at.excerpt.stop]
        is_whole = bool(code) and not at.file.data[stop : code[-1].end_byte].strip()
        return is_whole and all(nodes.unwrapped(at.file, node).type in kinds for node in code)

    # Templates

    @property
    def replaces_rare_name(self) -> bool:
        return self.has_rare(self.left - set(self.come))

    @property
    def brings_operator(self) -> bool:
        """An operator binds with what stands next to it."""
        return not (OPERATORS - {b"!"}).isdisjoint(self.come)

    # Tokens

    @property
    def is_setting(self) -> bool:
        """A value in source, other than a version. Its keys may not tell whose it is, where a line beside it does."""
        is_replaced = (self.at.replaces_value and not self.at.requotes) or self.replaces_named_value
        return is_replaced and self.in_source and not has_version(self.changed)

    @property
    def is_directive(self) -> bool:
        return any(token[:1] == DIRECTIVE for token in self.changed)

    @property
    def has_value(self) -> bool:
        return any(map(is_value, self.changed))

    @cached_property
    def computes(self) -> bool:
        signs = set(self.changed)
        if self.at.file.language.compound_words and self.left | self.brought:
            signs -= {b"-", b"/"}  # Parts of a flag or a path.
        return not OPERATORS.isdisjoint(signs) or (self.gone in _OTHER_SIGNS and self.come in _OTHER_SIGNS)

    @property
    def is_logic_in_text(self) -> bool:
        """A string or plain text may be a program."""
        if self.is_prose or not self.is_text:
            return False
        computes = any(bare(token) in OPERATORS or bare(token) in b"<>" for token in self.changed)
        only_signs = self.in_source and not any(map(is_name, self.changed))
        is_operator = computes and only_signs if self.at.has_syntax else computes or only_signs
        steers = any(bare(token).lower() in CONTROL_WORDS for token in self.changed)
        return self.has_value or is_operator or steers or self.at.fills_string

    @property
    def is_source_text(self) -> bool:
        """A string in source, or source with no grammar."""
        return self.is_text and self.in_source and not self.is_prose

    @property
    def says_enough_in_prose(self) -> bool:
        """A rare word, or nothing but punctuation. A slip here costs only a sentence or a failing test."""
        is_punctuation = not any(is_name(token) or bare(token) in OPERATORS for token in self.changed)
        return is_punctuation or (self.has_rare_name and not self.is_rename)

    @property
    def renames_compound(self) -> bool:
        return self.is_rename and self.is_compound

    @cached_property
    def is_rename(self) -> bool:
        if self.is_text:
            return bool(self.left) and any(map(is_name, self.come))
        names_anew = any(is_name(token) or token[:1] == KEYWORD for token in self.come)
        return names_anew and bool(self.left or (self.brought and any(map(is_name, self.gone))))

    @property
    def is_plain_rename(self) -> bool:
        return self.is_rename and (self.is_text or not (self.computes or self.has_value))

    @property
    def renames_rare_name(self) -> bool:
        return self.has_rare(self.left or self.brought) and not (self.in_source and self.is_choice)

    @property
    def renames_declaration(self) -> bool:
        is_declared = not self.is_text and any(name in self._names.redeclared for name in self.left)
        return is_declared and self.is_plain_rename and not self.is_choice

    @cached_property
    def is_choice(self) -> bool:
        """Both names were in the file and both still are. So this is no rename: one was chosen over the other."""
        old_stays = any(self.at.new.file.has_word(bare(name)) for name in self.left)
        return old_stays and all(self.at.old.file.has_word(bare(name)) for name in filter(is_name, self.come))

    @property
    def is_compound(self) -> bool:
        """A plain word may be a keyword or a setting. Only a compound is surely a name."""
        return any(map(_COMPOUND.search, self.left))

    @property
    def may_be_a_librarys(self) -> bool:
        """A plain word as a function, member, constant or flag: `min`, `.HIGH`, `--force`."""
        before, after = join(self.at.before[-1:]), join(self.at.after[:1])
        is_plain = self.in_source and self.is_plain_rename and not self.is_text and len(self.gone) == 1
        is_plain = is_plain and not self.is_compound
        return is_plain and (before in (*ACCESS, b"-") or after == b"(" or self.gone[0].isupper())

    @property
    def replaces_named_value(self) -> bool:
        """A constant or a symbol that is all of what a key or a variable is given: `level = WARN`, `color: red`."""
        before = [token for token in self.at.before if token != SPACE]
        after = [token for token in self.at.after if not is_comment(token)]
        if not (self.gone and self.come) or self.is_prose or (after and after[0] not in _VALUE_ENDS):
            return False
        start = len(before)
        while start and (before[start - 1] in (*ACCESS, b"#") or is_name(before[start - 1])):
            start -= 1
        is_given = start > 0 and before[start - 1] in (b"=", b":", b"=>")
        is_constant = self.gone[0].isupper() or self.gone[0][:1] == b":" or before[start:] == [b"."]
        return is_given and (is_constant or self.at.file.language.content != "code") and not self.renames_declaration

    @property
    def is_qualifier(self) -> bool:
        return not (self.gone and self.come) and bool(_QUALIFIER.fullmatch(join(self.changed)))

    @property
    def is_argument(self) -> bool:
        """It adds, removes or replaces whole arguments or parameters."""
        slot = self.at.slot
        if slot is None:
            return False
        is_whole = not (self.gone and self.come) or self.is_rename or slot.callee is None
        return b"," in self.changed or (is_whole and not self.computes)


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
        Rule("annotation in a test", lambda e: e.is_test_annotation, (*_PLACED, Fact.ANNOTATIONS)),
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
