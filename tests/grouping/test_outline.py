"""What a group's outline says, in each language."""

import pytest

from differential.views.outline import entry_words
from tests.grouping.changes import classify, function, plan


def outline(repo, before, after):
    return [entry for group in plan(classify(repo, before, after)).groups for entry in group.outline]


def words(repo, before, after):
    return [entry_words(entry) for entry in outline(repo, before, after)]


SIGNATURES = {
    "a.py": ("class Client:\n    def send(self, body{}):\n        go(body)\n", ", retry=3", "Client.send"),
    "a.ts": ("export const send = (body: string{}) => {{\n  go(body)\n}}\n", ", retry: number", "send"),
    "a.go": ("package a\n\nfunc (c *Client) Send(body string{}) {{\n\tgo1(body)\n}}\n", ", retry int", "Client.Send"),
    "a.rs": ("impl Client {{\npub fn send(body: &str{}) {{\n go(body);\n}}\n}}\n", ", retry: u8", "Client.send"),
    "a.c": ("int *send(char *body{})\n{{\n\treturn go(body);\n}}\n", ", int retry", "send"),
    "A.java": ("class A {{\n  public void send(String body{}) {{\n    go(body);\n  }}\n}}\n", ", int retry", "A.send"),
    "A.cs": ("namespace N.M {{\nclass A {{\npublic void Send(int b{}) {{}}\n}}\n}}\n", ", int retry", "A.Send"),
    "a.kt": ("fun send(body: String{}) {{\n  go(body)\n}}\n", ", retry: Int", "send"),
    "a.rb": ("module M\nclass A\ndef send(body{})\ngo(body)\nend\nend\nend\n", ", retry: 3", "A.send"),
    "a.swift": ("func send(body: String{}) {{\n  go(body)\n}}\n", ", retry: Int", "send"),
    "a.php": ("<?php\nfunction send($body{}) {{\n  go($body);\n}}\n", ", $retry", "send"),
    "a.scala": ("object A {{\n  def send(body: String{}) = {{\n    go(body)\n  }}\n}}\n", ", retry: Int", "A.send"),
}  # fmt: skip


@pytest.mark.parametrize("path", SIGNATURES)
def test_a_new_parameter_is_named(repo, path):
    text, parameter, name = SIGNATURES[path]
    [entry] = outline(repo, {path: text.format("")}, {path: text.format(parameter)})
    assert (entry_words(entry), entry.kind, entry.public) == (f"~ {name}(+retry)", "function", True)
    assert entry.new_signature.replace(parameter, "") == entry.old_signature


@pytest.mark.parametrize(("old", "new", "said"), [("", "    retry,\n", "+retry"), ("    retry,\n", "", "-retry")])
def test_a_parameter_on_a_line_of_its_own(repo, old, new, said):
    text = "def send(\n    body,  # What is sent.\n{}    timeout,\n):\n    go(body)\n"
    [entry] = outline(repo, {"a.py": text.format(old)}, {"a.py": text.format(new)})
    assert entry_words(entry) == f"~ send({said})"
    assert {entry.old_signature, entry.new_signature} == {"def send(body, timeout)", "def send(body, retry, timeout)"}


def test_a_signature_that_is_only_wrapped_has_not_changed(repo):
    before, after = "def send(a, b):\n    go(1)\n", "def send(\n    a,\n    b,\n):\n    stop(a)\n"
    assert words(repo, {"a.py": before}, {"a.py": after}) == ["~ send"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def _hidden():\n    a()\n    b()\n    c()\n\n\ndef shown():\n    pass\n"),
        ("a.go", "package a\n\nfunc hidden() {\n\ta()\n\tb()\n}\n\nfunc Shown() {}\n"),
        ("a.rs", "fn hidden() {\n    a();\n    b();\n}\n\npub fn shown() {}\n"),
        ("a.js", "function hidden() {\n  a()\n  b()\n}\n\nexport function shown() {}\n"),
        ("a.c", "static int hidden(void)\n{\n\treturn a();\n}\n\nint shown(void) { return 1; }\n"),
        ("a.kt", "private fun hidden() {\n  a()\n  b()\n}\n\nfun shown() {}\n"),
    ],
)
def test_public_declarations_come_first(repo, path, text):
    found = outline(repo, {"README.md": "Hi.\n"}, {path: text})
    assert [(entry.name.lower().strip("_"), entry.public) for entry in found] == [("shown", True), ("hidden", False)]


def test_a_new_class_leads_to_its_methods_and_a_file_of_data_speaks_for_its_keys(repo):
    after = {"a.py": "class Policy:\n    def delay(self):\n        return 1\n", "ci.yml": "on:\n  push:\n    a: 1\n"}
    assert sorted(words(repo, {"README.md": "Hi.\n"}, after)) == ["+ Policy", "+ Policy.delay", "+ ci.yml"]


def test_renamed_moved_and_removed(repo):
    before = {"a.py": f"{function('keep')}\n\n{function('parse')}\n\n{function('old')}", "b.py": "x = 1\n"}
    after = {"a.py": function("keep").replace("def keep", "def kept"), "b.py": f"x = 1\n\n\n{function('parse')}"}
    assert sorted(words(repo, before, after)) == ["- old", "> parse", "~ keep → kept"]


def test_a_function_that_only_takes_the_place_of_another_is_no_rename(repo):
    assert sorted(words(repo, {"a.py": function("one")}, {"a.py": function("other")})) == ["+ other", "- one"]


@pytest.mark.parametrize("view", ["text", "markdown", "json"])
def test_no_label_or_outline_repeats_a_secret(repo, view):
    value = "Zq8vK2mXp4Lr7Tn1"
    text = "def send{n}(body{default}):\n    post(body)\n"
    before, after = (
        {f"app/m{n}.py": text.format(n=n, default=default) for n in range(9)}
        for default in ("", f', api_key="{value}"')
    )
    repo.change(before, after)
    shown = repo.run("plan", "--format", view).stdout
    assert "in 9 places" in shown
    assert value not in shown


def test_a_helper_stands_once_below_all_its_users_and_a_cycle_is_cut(repo):
    functions = [
        function("helper"),
        function("even", "odd", "helper"),
        function("odd", "even"),
        function("top", "even", "helper"),
    ]
    found = outline(repo, {"README.md": "Hi.\n"}, {"a.py": "\n\n".join(functions)})
    names = [entry.name for entry in found]
    assert sorted(names) == ["even", "helper", "odd", "top"]
    assert (names[0], found[0].depth) == ("top", 0)
    assert names.index("helper") > names.index("even")


@pytest.mark.parametrize("ending", ["    return a + 1\n", ""])
def test_an_edit_is_outlined_although_its_hunk_goes_on_into_new_code(repo, ending):
    start = "def old(a):\n    check(a)\n"
    after = f"{start}{ending}\n\n{function('one', lines=9)}"
    found = outline(repo, {"a.py": f"{start}    return a\n"}, {"a.py": after})
    assert [(entry.change, entry.name) for entry in found] == [("changed", "old"), ("added", "one")]
    assert found[0].lines <= 4


def test_an_override_counts_as_changed_if_its_body_is(repo):
    def files(guard):
        text = "class {}:\n    def run(self):\n{}        return {}\n"
        return {
            "base.py": text.format("Agent", guard, 1),
            "kept.py": "from base import Agent\n" + text.format("Kept(Agent)", "", 2),
            "mended.py": "from base import Agent\n" + text.format("Mended(Agent)", guard.replace("()", "(self)"), 3),
        }

    [base] = (each for each in outline(repo, files(""), files("        guard()\n")) if each.name == "Agent.run")
    assert [(each.name, each.changed) for each in base.callers] == [("Kept.run", False), ("Mended.run", True)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test/ATest.java", "class ATest {\n  @Test void adds() {\n    helper();\n  }\n  void helper() {}\n}\n"),
        ("tests/a.rs", '#[tokio::test(flavor = "multi_thread")]\nasync fn adds() {}\n\nfn helper() {}\n'),
        ("tests/A.cs", "class A {\n  [Fact(Timeout = 5)]\n  void adds() {}\n  void helper() {}\n}\n"),
    ],
)
def test_only_the_tests_of_a_test_file_are_outlined(repo, path, text):
    assert [entry.name.split(".")[-1] for entry in outline(repo, {"README.md": "Hi.\n"}, {path: text})] == ["adds"]
