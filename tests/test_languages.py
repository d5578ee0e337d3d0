"""All that is particular to a language is in its own file."""

import ast
from collections import defaultdict

import pytest

from differential.analyse.syntax.grammars import load_grammar
from differential.languages import LANGUAGES
from differential.languages.base import Language
from differential.languages.naming import Naming
from tests.classify.planning import Planned
from tests.support import ROOT


def node_types():
    """By language, over all its dialects."""
    known = defaultdict(set)
    for language in (language for language in LANGUAGES if language.grammar):
        grammar = load_grammar(language.grammar)
        known[language.name] |= {grammar.node_kind_for_id(number) for number in range(grammar.node_kind_count)}
    return known


def test_each_type_that_a_language_names_is_in_its_grammar():
    known = node_types()
    for language in (language for language in LANGUAGES if language.grammar):
        values = (getattr(language, name) for name in dir(language))
        named = set().union(*(value for value in values if isinstance(value, frozenset)), language.unordered)
        assert named - known[language.name] == set(), language.name


def test_each_type_in_a_table_for_names_is_in_its_grammar():
    known = node_types()
    words = "access selves supers module_words vague_types builtin_types wrappers containers item_methods same_methods"
    for language in (language for language in LANGUAGES if language.naming):
        tables = (
            getattr(language.naming, name) for name in dir(Naming) if name[0] != "_" and name not in words.split()
        )
        named = set().union(*(table for table in tables if isinstance(table, frozenset | dict)))
        assert named - known[language.name] == set(), language.name


def test_no_other_module_names_a_language_or_a_node_type():
    known = node_types()
    # Single words, such as "string", are also English. JSON is also one of our own formats.
    names = {kind for kinds in known.values() for kind in kinds if kind and "_" in kind.strip("_")}
    names |= set(known) - {"json", "c", "shell"}
    for path in (ROOT / "differential").rglob("*.py"):
        if (
            path.parent.name not in ("languages", "backends", "packages") and path.name != "lockfiles.py"
        ):  # An ecosystem may have a language's name.
            found = {node.value for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Constant)}
            texts = {each.decode("latin-1") if isinstance(each, bytes) else each for each in found}
            assert texts & names == set(), path


def test_a_language_that_declares_nothing_lets_no_layout_pass(monkeypatch):
    class Bare(Language):
        name = grammar = "java"

    monkeypatch.setattr("differential.analyse.syntax.parsed.language_of", lambda *_: Bare())
    assert Planned({"A.java": "class A { int a=1; }\n"}, {"A.java": "class A { int a = 1; }\n"}).whys == {None}


@pytest.mark.parametrize(
    ("path", "text", "scope"),
    [
        ("a.swift", "extension Client {\n  func send() -> Int {\n    return %d\n  }\n}\n", "Client.send"),
        ("a.tf", 'resource "bucket" "logs" {\n  rule {\n    days = %d\n  }\n}\n', "bucket.logs"),
        ("a.scala", "object Client {\n  def send(): Int = {\n    %d\n  }\n}\n", "Client.send"),
        ("a.css", "@media print {\n  nav > a {\n    top: %dpx;\n  }\n}\n", "nav > a"),
        ("a.sql", "CREATE TABLE shop.orders (\n  size INT DEFAULT %d\n);\n", "orders"),
        ("a.vue", "<template>\n</template>\n<script>\nfunction send() {\n  return %d\n}\n</script>\n", "send"),
        ("a.svelte", '<script lang="ts">\nfunction send(): number {\n  return %d\n}\n</script>\n', "send"),
        ("a.md", "# Guide\n\n## When `send` fails\n\n```sh\n# no heading\nretry %d\n```\n", "When send fails"),
        ("a.md", "---\ntitle: a\n---\n\nGuide\n=====\n\nTry %d times.\n", "Guide"),
        ("a.rst", "Guide\n-----\n\nTry %d times.\n", "Guide"),
    ],
)
def test_scopes(path, text, scope):
    assert [hunk.scope for hunk in Planned({path: text % 1}, {path: text % 2}).plan.hunks] == [scope]
