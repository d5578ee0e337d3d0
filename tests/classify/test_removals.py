"""A removed declaration or file is read by its header or outline, once nothing in head names it."""

import pytest

from differential.model.change import Rules
from tests.classify.planning import Planned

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


def body(indent, end=";"):
    return steps(indent=indent, end=end)


@pytest.mark.parametrize(
    ("path", "kept", "text"),
    [
        ("a.py", KEPT, f'@app.route(\n    "/health",\n)\n{LEGACY}'),
        ("a.py", KEPT, f"def __getattr__(order):\n{steps()}"),
        ("a.py", KEPT, f"class Legacy(Command):\n    def legacy(self):\n{body(' ' * 8, '')}"),
        ("a.py", KEPT, f"class Legacy:\n    @receiver(saved)\n    def _legacy(self):\n{body(' ' * 8, '')}"),
        ("a.go", "package a\n", f"func init() {{\n{steps()}}}\n"),
        ("a.go", "package a\n", f"//export legacy\nfunc legacy() {{\n{steps()}}}\n"),
        ("a.go", "package a\n\ntype T int\n", f"func (t T) MarshalJSON() {{\n{steps()}}}\n"),
        ("a.js", "let a\n", f"export default function legacy(order) {{\n{steps()}}}\n"),
        ("a.ts", "let a\n", f"class Legacy extends Base {{\n  legacy() {{\n{body('    ')}  }}\n}}\n"),
        ("a.rs", "use a::A;\n", f"#[no_mangle]\nfn legacy() {{\n{body('    ')}}}\n"),
        ("a.c", "int a;\n", f"static void __attribute__((constructor)) legacy(void) {{\n{body('    ')}}}\n"),
        ("a.c", "int a;\n", "enum legacy {\n" + "".join(f"  STEP_{n},\n" for n in range(12)) + "};\n"),
        ("A.java", "class A {}\n", f"class Legacy {{\n  static void main(String[] a) {{\n{body('    ')}  }}\n}}\n"),
        ("a.rb", "A = 1\n", f"def method_missing(order)\n{steps()}end\n"),
        ("a.kt", "val a = 1\n", f"@Bean fun legacy() {{\n{steps()}}}\n"),
        ("a.tf", "locals {}\n", 'resource "bucket" "old" {\n' + "".join(f"  k{n} = 1\n" for n in range(12)) + "}\n"),
    ],
)
def test_code_that_can_run_without_being_named_is_read(path, kept, text):
    assert removed(text, path, kept).whys == {None}


@pytest.mark.parametrize(
    ("path", "top", "head", "bottom", "is_skipped"),
    [
        ("a.py", "class A:\n    x = 1\n", "    def _legacy(self):", "", True),
        ("a.py", "class A:\n    x = 1\n", "    def legacy(self):", "", False),
        ("a.py", "class A:\n    x = 1\n", "    def __eq__(self, order):", "", False),
        ("a.py", "class A(Form):\n    x = 1\n", "    def _legacy(self):", "", False),
        ("A.java", "class A {\n  int x;\n", "  private void legacy() {", "}\n", True),
        ("A.java", "class A {\n  int x;\n", "  private void readObject() {", "}\n", False),
        ("A.java", "class A {\n  int x;\n", "  public void legacy() {", "}\n", False),
        ("a.rs", "impl A {\n  const X: u8 = 1;\n", "  fn legacy(&self) {", "}\n", True),
        ("a.rs", "impl Read for A {\n  const X: u8 = 1;\n", "  fn legacy(&self) {", "}\n", False),
    ],
)
def test_a_method_of_a_type_that_stays_is_read_unless_nothing_else_can_call_it(path, top, head, bottom, is_skipped):
    method = f"{head}\n{body(' ' * 8)}" + ("  }\n" if bottom else "")
    assert ("removal" in Planned({path: top + method + bottom}, {path: top + bottom}).whys) == is_skipped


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
    assert read(Planned({"old.py": text}, {})) == ['"""Old things."""', "import os", "register_hooks()", HEAD]


def test_an_import_for_its_effect_in_a_deleted_file_is_read():
    text = f'package a\n\nimport (\n\t"os"\n\t_ "example.com/driver"\n)\n\nfunc legacy() {{\n{steps()}}}\n'
    assert '_ "example.com/driver"' in read(Planned({"old.go": text}, {}))


def test_a_deleted_document_is_read_by_its_outline_unless_it_is_still_named():
    before = {"old.md": "# Part a\n" + "Some words.\n" * 12 + "# Part b\n" + "More words.\n" * 12}
    assert read(Planned(before, {})) == ["# Part a", "# Part b"]
    named = {"a.py": 'load("old.md")\n'}
    assert Planned(before | named, named).whys == {None}


def test_deleted_data_is_read_unless_it_goes_with_the_code_that_named_it():
    data = {"old.yaml": "part:\n" + "".join(f"  key_{n}: 1\n" for n in range(12))}
    assert Planned(data, {}).whys == {None}, "a tool may find it by its folder"
    assert read(Planned(data | {"old.py": 'load("old.yaml")\n'}, {})) == ['load("old.yaml")', "part:"]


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


CHECKED = f"{HEAD}\n{GUARD}{steps()}"


@pytest.mark.parametrize("after", ["    other(item)\n", ""])
def test_a_function_whose_caller_stays_is_read(after):
    caller = "def caller(item):\n    first()\n%s"
    before = {"a.py": f"{KEPT}\n\n{CHECKED}", "b.py": caller % "    legacy(item)\n"}
    assert GUARD.strip() in read(Planned(before, {"a.py": KEPT, "b.py": caller % after}))


def test_a_function_that_goes_with_its_callers_and_imports_is_skipped():
    caller = f"def caller(item):\n    legacy(item)\n{steps(name='other')}"
    before = {"a.py": f"{KEPT}\n\n{CHECKED}", "b.py": f"from a import kept, legacy\n\nkept()\n\n\n{caller}"}
    planned = Planned(before, {"a.py": KEPT, "b.py": "from a import kept\n\nkept()\n"})
    assert GUARD.strip() in planned.lines("skip", "old")


def test_the_helper_of_a_function_that_was_rewritten_is_read():
    middle = "def middle(item):\n    return legacy(item)\n"
    before = {"a.py": f"{KEPT}\n\n{CHECKED}\n\n{middle}", "b.py": "def top():\n    middle(1)\n"}
    assert GUARD.strip() in read(Planned(before, {"a.py": KEPT, "b.py": "def top():\n    other(1)\n"}))


def test_a_function_of_which_one_telling_line_turns_up_is_read():
    before = {"a.py": f"{KEPT}\n\n{CHECKED}    charge(order, card_of(order))\n", "b.py": "def top(order):\n    go()\n"}
    after = {"a.py": KEPT, "b.py": before["b.py"] + "    charge(order, card_of(order))\n"}
    assert GUARD.strip() in read(Planned(before, after))


def test_a_function_that_is_split_among_files_is_read():
    parts = {f"p{n}.py": f"def part_{n}(item):\n    return step_{n}(item) or step_{n + 6}(item)\n" for n in range(6)}
    assert GUARD.strip() in read(Planned({"a.py": f"{KEPT}\n\n{CHECKED}"}, {"a.py": KEPT} | parts))


def test_a_rewritten_function_is_read_just_before_its_successor(repo):
    modern = "def modern(item):\n" + "".join(f"    item = step_{n}(item, {n})\n" for n in range(12))
    others = {f"{name}/other.py": f"def {name}():\n{steps(40, name=name)}" for name in ("b", "m", "z")}
    repo.change({"a/old.py": f"{KEPT}\n\n{CHECKED}"}, {"a/old.py": KEPT, "x/new.py": modern} | others)
    plan = repo.plan()
    [old] = [hunk for hunk in plan["hunks"] if hunk["successor"]]
    [new] = [hunk for hunk in plan["hunks"] if hunk["path"] == "x/new.py"]
    order = [name for step in plan["reading_plan"] for name in step["hunk_ids"]]
    assert (old["successor"], old["class_id"]) == (new["id"], new["class_id"])
    assert order.index(new["id"]) == order.index(old["id"]) + 1
    assert "replaced by modern at x/new.py:1" in repo.run("show").stdout


def test_a_caller_whose_name_ends_in_the_functions_is_a_caller():
    caller = "def do_legacy(item):\n    first()\n"
    before = {"a.py": f"{KEPT}\n\n{CHECKED}", "b.py": f"{caller}    legacy(item)\n"}
    assert GUARD.strip() in read(Planned(before, {"a.py": KEPT, "b.py": caller}))


def test_a_function_whose_alias_now_stands_for_another_is_read():
    caller = "from a import %s as parse\n\nparse(1)\n"
    before = {"a.py": f"{KEPT}\n\n{CHECKED}", "b.py": caller % "legacy"}
    assert GUARD.strip() in read(Planned(before, {"a.py": KEPT, "b.py": caller % "kept"}))


@pytest.mark.parametrize(("after", "is_read"), [('const check = require("./jwt")\ncheck(1)\n', True), ("", False)])
def test_a_deleted_module_is_read_if_another_is_imported_in_its_place(after, is_read):
    before = {
        "auth.js": f"function legacy(order) {{\n{GUARD}{steps()}}}\nmodule.exports = legacy\n",
        "app.js": 'start()\nconst check = require("./auth")\ncheck(1)\n',
    }
    assert (GUARD.strip() in read(Planned(before, {"app.js": f"start()\n{after}"}))) == is_read


def test_the_end_of_another_files_name_does_not_name_deleted_data():
    data = "part:\n" + "".join(f"  key_{n}: 1\n" for n in range(12))
    assert Planned({"lint.yaml": data, "old.py": 'load("golint.yaml", lint)\n'}, {}).whys == {None}
