"""A removed declaration or file is read by its header or outline, once nothing in head names it."""

import pytest

from differential.model.change import Rules
from tests.evidence.planning import Planned

KEPT = "def kept():\n    return 1\n"
HEAD = "def legacy(order):"
GUARD = "    check_owner(order, current_user)\n"


def steps(count=12, indent="    ", end="", name="step"):
    return "".join(f"{indent}{name}_{n}(order){end}\n" for n in range(count))


LEGACY = f"{HEAD}\n{steps()}"


def removed(text, path="a.py", kept=KEPT, others=None, rules=None):
    others = others or {}
    return Planned({path: f"{kept}\n\n{text}"} | others, {path: kept} | others, rules)


def read(planned):
    return planned.lines("read", "old")


@pytest.mark.parametrize(
    ("path", "kept", "head", "body"),
    [
        ("a.py", KEPT, HEAD, steps()),
        ("a.js", "let a\n", "export function legacy(order) {", steps() + "}\n"),
        ("a.go", "package a\n", "func legacy(order int) {", steps() + "}\n"),
        ("a.rs", "use a::A;\n", "fn legacy(order: u8) {", steps(end=";") + "}\n"),
        ("a.c", "int a;\n", "static void legacy(int order) {", steps(end=";") + "}\n"),
        ("a.rb", "A = 1\n", "def legacy(order)", steps() + "end\n"),
    ],
)
def test_only_the_header_of_a_removed_function_is_read(path, kept, head, body):
    planned = removed(f"{head}\n{body}", path, kept)
    assert (read(planned), planned.whys) == ([head], {None, "removal"})
    assert [shape.summary for shape in planned.plan.classes] == ["Remove legacy"]


@pytest.mark.parametrize(
    ("path", "text", "is_skipped"),
    [
        ("jobs/sync.py", "legacy(order)\n", False),
        ("jobs/sync.py", 'getattr(a, "legacy")\n', False),
        ("deploy/cron.yaml", "handler: a.legacy\n", False),
        ("tests/test_a.py", "from a import legacy\n", False),
        ("CMakeLists.txt", "export(legacy)\n", False),
        ("CHANGELOG.md", "`legacy` is gone.\n", True),
        ("jobs/sync.py", "legacy_order = 1\n", True),
    ],
)
def test_a_function_that_head_still_names_is_read(repo, path, text, is_skipped):
    repo.change({"a.py": f"{KEPT}\n\n{LEGACY}", path: text}, {"a.py": KEPT})
    assert ("removal" in {hunk["why"] for hunk in repo.plan()["hunks"]}) == is_skipped


def test_a_name_in_a_file_that_is_not_committed_counts(repo):
    repo.commit({"a.py": f"{KEPT}\n\n{LEGACY}"})
    repo.write({"a.py": KEPT})
    assert "removal" in {hunk["why"] for hunk in repo.plan("HEAD")["hunks"]}
    repo.write({"new.py": "legacy(1)\n"})
    assert "removal" not in {hunk["why"] for hunk in repo.plan("HEAD")["hunks"]}


def test_decorators_are_part_of_the_header():
    planned = removed(f'# It is no longer needed here.\n@app.route(\n    "/health",\n)\n@public\n{LEGACY}')
    assert read(planned) == ["@app.route(", '"/health",', ")", "@public", HEAD]


def test_a_decorator_that_stays_for_the_next_function_keeps_the_removal_read():
    planned = Planned({"a.py": f"@public\n{LEGACY}\n\n{KEPT}"}, {"a.py": f"@public\n{KEPT}"})
    assert planned.whys == {None}


def test_a_header_of_which_git_keeps_a_bracket_is_read_with_the_rest():
    before = f"@route(\n    one,\n)\n{LEGACY}\n\n{KEPT}"
    assert HEAD in read(Planned({"a.py": before}, {"a.py": f"@cached(\n    two,\n)\n{KEPT}"}))


@pytest.mark.parametrize(
    ("path", "kept", "text"),
    [
        ("tests/test_a.py", KEPT, f"def test_refund():\n{steps()}"),
        ("a.test.js", "let a\n", f'it("refunds", () => {{\n{steps()}}})\n'),
        ("a.js", "let a\n", f'it("refunds", () => {{\n{steps()}}})\n'),
        ("a.rs", "use a::A;\n", f"#[cfg(test)]\nmod checks {{\n  fn refunds() {{\n{steps(end=';')}  }}\n}}\n"),
        ("a.py", KEPT, f"if DEBUG:\n{steps()}"),
        ("a.css", "a { top: 0 }\n", ".gone {\n" + "".join(f"  --size-{n}: 0;\n" for n in range(12)) + "}\n"),
    ],
)
def test_tests_statements_and_rules_of_style_are_read(path, kept, text):
    assert removed(text, path, kept).whys == {None}


def test_a_test_in_the_middle_of_a_removed_module_is_read():
    tests = f"  #[cfg(test)]\n  mod checks {{\n    fn refunds() {{\n{steps(end=';', name='verify')}    }}\n  }}\n"
    planned = removed(f"mod old {{\n  fn legacy() {{\n{steps(end=';')}  }}\n{tests}}}\n", "a.rs", "use a::A;\n")
    assert "verify_7(order);" in read(planned)
    assert "step_7(order);" not in read(planned)


def test_a_short_function_is_read():
    assert removed(f"{HEAD}\n{steps(3)}").whys == {None}


def test_a_held_file_is_read():
    assert removed(LEGACY, rules=Rules(always_close=("a.py",))).whys == {None}


def test_a_function_of_which_a_line_stays_is_read():
    planned = Planned({"a.py": f"{KEPT}\n\n{LEGACY}    commit()\n"}, {"a.py": f"{KEPT}    commit()\n"})
    assert planned.whys == {None}


def test_the_methods_of_a_class_that_is_still_named_are_judged_one_by_one():
    methods = "".join(f"    def {name}(self):\n{steps(indent=' ' * 8, name=name)}" for name in ("send", "drop"))
    planned = removed(f"class Client:\n{methods}", others={"b.py": "Client().send()\n"})
    assert "send_7(order)" in read(planned)
    assert "drop_7(order)" not in read(planned)


def test_a_method_outside_its_type_goes_with_the_type():
    text = f"type Old struct{{}}\n\nfunc (o Old) Close() {{\n{steps()}}}\n"
    planned = removed(text, "a.go", "package a\n", {"b.go": "package a\n\nfunc f() { file.Close() }\n"})
    assert read(planned) == ["type Old struct{}", "func (o Old) Close() {"]
    assert "Remove Close" in [shape.summary for shape in planned.plan.classes]


def test_of_many_in_a_row_the_first_header_has_context_and_the_rest_are_a_list():
    planned = removed("\n\n".join(f"def gone_{n}():\n{steps(name=f'do_{n}')}" for n in range(6)))
    assert read(planned) == [f"def gone_{n}():" for n in range(6)]
    assert [hunk.listed for hunk in planned.plan.hunks if not hunk.why] == [False] + [True] * 5


def test_a_deleted_file_is_read_by_its_outline_and_its_statements():
    text = f'"""Old things."""\n\nimport os\n\nregister_hooks()\n\n\n{LEGACY}'
    assert read(Planned({"old.py": text}, {})) == ["register_hooks()", HEAD]


@pytest.mark.parametrize(
    ("path", "part", "outline"),
    [
        ("old.yaml", "part_%s:\n" + "".join(f"  key_{n}: 1\n" for n in range(12)), "part_%s:"),
        ("old.md", "# Part %s\n" + "Some words.\n" * 12, "# Part %s"),
    ],
)
def test_deleted_data_and_prose_are_read_by_their_outline_unless_the_file_is_named(path, part, outline):
    before = {path: part % "a" + (part % "b").replace("1", "2").replace("Some", "More")}
    assert read(Planned(before, {})) == [outline % "a", outline % "b"]
    named = {"a.py": f'load("{path}")\n'}
    assert Planned(before | named, named).whys == {None}


def rewritten(body):
    before = {"a.py": f"{KEPT}\n\n{HEAD}\n{GUARD}{steps()}", "b.py": "B = 1\n"}
    return Planned(before, {"a.py": KEPT, "b.py": f"B = 1\n\n\ndef modern(item):\n{body}"})


def test_a_guard_that_a_rewrite_under_another_name_drops_is_read():
    assert GUARD.strip() in read(rewritten(steps().replace("order", "item")))


def test_a_guard_that_stays_behind_when_the_rest_moves_is_read():
    longer = f"def kept(order):\n{steps(30, name='other')}"
    before = {"a.py": f"X = 1\n\n\n{HEAD}\n{steps(4, name='first')}{GUARD}{steps()}", "b.py": longer}
    assert GUARD.strip() in read(Planned(before, {"a.py": "X = 1\n", "b.py": longer + steps()}))


def test_other_new_code_does_not_keep_a_removal_read():
    assert read(rewritten(steps(name="other").replace("order", "item"))) == [HEAD]


def test_a_key_that_is_lost_when_data_changes_its_format_is_read():
    keys = [f"limit_{n}" for n in range(12)]
    old = "limits:\n" + "".join(f"  {key}: 1\n" for key in [*keys, "verify"])
    new = "[limits]\n" + "".join(f"{key} = 1\n" for key in keys)
    assert "verify: 1" in read(Planned({"old.yaml": old}, {"new.toml": new}))
