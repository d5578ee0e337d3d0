import pytest

from differential.model.change import Rules
from tests.classify.planning import Planned, sweep

CALLS = {
    "py": "def f@(key):\n    return CALL(key, item@)\n",
    "js": "function f@(key) {\n  return CALL(key, item@)\n}\n",
    "ts": "function f@(key: string) {\n  return CALL(key, item@)\n}\n",
    "go": "package a\n\nfunc f@(key string) int {\n\treturn CALL(key, item@)\n}\n",
    "rs": "fn f@(key: u8) -> u8 {\n    CALL(key, item@)\n}\n",
    "java": "class A@ {\n  int f(int key) {\n    return CALL(key, item@);\n  }\n}\n",
    "kt": "fun f@(key: Int): Int {\n    return CALL(key, item@)\n}\n",
    "c": "int f@(int key)\n{\n\treturn CALL(key, item@);\n}\n",
    "cpp": "int A::f@(int key) {\n  return CALL(key, item@);\n}\n",
    "cs": "class A@ {\n  int F(int key) {\n    return CALL(key, item@);\n  }\n}\n",
    "rb": "def f@(key)\n  CALL(key, item@)\nend\n",
    "php": "<?php\nfunction f@(key) {\n  return CALL(key, item@);\n}\n".replace("key", "$key"),
}
TEXTS = {
    "sh": "CALL --key item@\n",
    "yaml": "steps:\n  - run: CALL --key item@\n",
    "json": '{\n  "run": "CALL --key item@"\n}\n',
    "toml": 'run = "CALL --key item@"\n',
    "sql": "select CALL(item@);\n",
}


@pytest.mark.parametrize(("suffix", "text"), (CALLS | TEXTS).items())
def test_a_rename_is_one_class_and_a_slip_in_it_is_read(suffix, text):
    old, new = text.replace("CALL", "fetch_user"), text.replace("CALL", "load_user")
    planned = sweep(suffix, old, new, odd=new.replace("item@", "other"), sites=12)
    [swept] = [shape for shape in planned.plan.classes if shape.kind == "sweep"]
    assert (swept.summary, len(swept.hunk_ids)) == ("fetch_user → load_user", 12)
    assert len(planned.read_paths) == 2
    assert f"odd.{suffix}" in planned.read_paths


@pytest.mark.parametrize(("suffix", "text"), CALLS.items())
def test_an_added_argument_is_tied_to_its_position(suffix, text):
    old = text.replace("CALL", "send")
    new = old.replace("send(", "send(context, ")
    planned = sweep(suffix, old, new, odd=old.replace(", item@", ", context, item@"), sites=12)
    assert len(planned.read_paths) == 2
    [notice] = planned.notices("odd_one_out")
    assert (notice.path, notice.message) == (
        f"odd.{suffix}",
        "differs from its 12 siblings: changes argument 2, not argument 1",
    )


def test_an_added_argument_is_tied_to_its_callee():
    assert sweep("py", "send@(key)\n", "send@(context, key)\n", sites=9).whys == {None}


@pytest.mark.parametrize(
    ("slip", "words"),
    [(("30", "3000"), "30 → 3000"), (("<", "<="), "< → <="), (("read", "write"), "read → write")],
)
def test_a_site_that_also_changes_something_is_the_odd_one_out(slip, words):
    old = 'ok = fetch_user(key@, 30, "read") < limit\n'
    new = old.replace("fetch_user", "load_user")
    planned = sweep("py", old, new, odd=new.replace(*slip))
    [notice] = planned.notices("odd_one_out")
    assert (notice.path, notice.line) == ("odd.py", 1)
    assert notice.message == f"differs from its 60 siblings: also changes {words}"
    [hunk] = [hunk for hunk in planned.plan.hunks if hunk.path == "odd.py"]
    assert [group.effort for group in planned.plan.groups if hunk.class_id in group.class_ids] == ["close"]


@pytest.mark.parametrize(
    ("old", "new", "odd", "words"),
    [
        ('f(a@, "billing")', 'f(a@, "billing-api")', 'f(a@, "billing-worker")', "worker where they say api"),
        ("fetch_user(@)", "load_user(@)", "load_users(@)", "load_users where they say load_user"),
        ("f(a@)", "f(a@, timeout=30)", "f(a@, timeout=3000)", "3000 where they say 30"),
    ],
)
def test_a_near_miss_of_the_sweep_is_the_odd_one_out(old, new, odd, words):
    [notice] = sweep("py", old, new, odd).notices("odd_one_out")
    assert (notice.path, notice.message) == ("odd.py", f"differs from its 60 siblings: says {words}")


@pytest.mark.parametrize(
    ("lines", "words"), [(["lock", "work"], "lacks unlock"), (["work", "lock", "unlock"], "in another order")]
)
def test_part_of_a_sweep_or_another_order_is_read(lines, words):
    def function(*calls):
        return "void f@(void)\n{\n\tbegin();\n" + "".join(f"\t{call}();\n" for call in calls) + "\tfinish();\n}\n"

    planned = sweep("c", function(), function("lock", "work", "unlock"), odd=function(*lines))
    assert len(planned.read_paths) == 2
    [notice] = planned.notices("odd_one_out")
    assert notice.path == "odd.c"
    assert words in notice.message


def test_a_long_sweep_that_lacks_its_last_line_is_read_whole():
    def function(count):
        return "def f@():\n    begin()\n" + "".join(f"    step_{n}()\n" for n in range(count)) + "    finish()\n"

    planned = sweep("py", function(0), function(12), odd=function(11), sites=10)
    assert {hunk.action for hunk in planned.plan.hunks if hunk.path == "odd.py"} == {"read"}


def test_a_site_that_lacks_half_of_an_edit_is_read():
    planned = sweep("py", "x = git_path(key@)\n", "x = repo_path(repo, key@)\n", odd="x = repo_path(key@)\n")
    assert "odd.py" in planned.read_paths
    assert [notice.message for notice in planned.notices("odd_one_out")] == [
        "differs from its 60 siblings: only they add repo"
    ]


def test_a_function_that_lacks_the_companion_edit_is_read():
    old = "int f@(void)\n{\n\tchar *path = borrowed_path(@);\n\tuse_@(path);\n\tcheck_@();\n\treturn 0;\n}\n"
    renamed = old.replace("borrowed", "owned")
    planned = sweep("c", old, renamed.replace("\treturn", "\tfree(path);\n\treturn"), odd=renamed, sites=20)
    [notice] = planned.notices("odd_one_out")
    assert (notice.path, notice.line) == ("odd.c", 3)
    assert "free(path)" in notice.message
    assert "odd.c" in planned.read_paths


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("c", "void f()\n{\n\tuse_@();\n}\n", "void f()\n{\n\tuse_@();\n\tfree(path);\n}\n"),
        ("c", "int f()\n{\n\tif (bad_@)\n\t\treturn -1;\n}\n", "int f()\n{\n\tif (bad_@)\n\t\tgoto out;\n}\n"),
        ("py", "def f():\n    check_auth()\n    act_@()\n", "def f():\n    act_@()\n"),
        ("py", "def rule_@(self):\n    pass\n", "def rule_@(self) -> Callable:\n    pass\n"),
        ("c", "int size_@;\n", "size_t size_@;\n"),
        ("py", "limit_@ = 30\n", "limit_@ = 3000\n"),
        ("py", "ok = value_@ < limit\n", "ok = value_@ <= limit\n"),
        ("js", "assert(ready_@)\n", "assert(!ready_@)\n"),
        ("py", 'open(path_@, "read")\n', 'open(path_@, "write")\n'),
        ("yaml", "flag_@: true\n", "flag_@: false\n"),
        ("py", "@login_required\ndef view_N():\n    pass\n", "def view_N():\n    pass\n"),
        ("yaml", "part_@:\n  enabled: true\n", "part_@:\n  enabled: false\n"),
        ("py", "PART_@ = {\n    'verify': True,\n}\n", "PART_@ = {\n    'verify': False,\n}\n"),
        ("py", "host_@ = '127.0.0.1'\n", "host_@ = '0.0.0.0'\n"),
        ("txt", "package_@==1.2.3\n", "package_@==1.2.4\n"),
        ("py", "async def f():\n    await self.do_@()\n", "async def f():\n    self.do_@()\n"),
        ("py", "ok_@ = any(checks)\n", "ok_@ = all(checks)\n"),
        ("py", "x = f'{name_@}'\n", "x = '{name_@}'\n"),
        ("py", "use(self.limit_@)\n", "use(limit_@)\n"),
        ("go", "package a\nvar size_@ int64\n", "package a\nvar size_@ int32\n"),
        ("sql", "select a from t@ order by b@ ASC;\n", "select a from t@ order by b@ DESC;\n"),
        ("py", "call_@()\n", "call_@()  # type: ignore\n"),
        ("java", "class A {\n  private int field_@;\n}\n", "class A {\n  public int field_@;\n}\n"),
    ],
)
def test_edits_that_only_look_alike_are_each_read(suffix, old, new):
    marker = "N" if "view_N" in old else "@"
    before, after = ({f"m{n}.{suffix}": text.replace(marker, str(n)) for n in range(9)} for text in (old, new))
    assert Planned(before, after).whys == {None}


def test_a_statement_repeats_between_the_same_statements():
    old = "void f@()\n{\n\tuse(path);\n\treturn;\n}\n"
    assert len(sweep("c", old, old.replace("\treturn", "\tfree(path);\n\treturn"), sites=8).read_paths) == 1


def test_a_template_carries_what_it_rearranges():
    test = "class A {\n  void f() {\n    %s;\n  }\n}\n"
    old, new = test % "assertEquals(@, list.get(@))", test % "assertThat(list.get(@)).isEqualTo(@)"
    planned = sweep("java", old, new, odd=test % "assertThat(@).isEqualTo(list.get(@))", sites=20)
    assert len(planned.read_paths) == 2
    assert "odd.java" in planned.read_paths
    assert planned.plan.classes[0].summary == "assertEquals($1, $2) → assertThat($2).isEqualTo($1)"


def test_a_hole_must_stay_a_whole_expression():
    before = {f"m{n}.rs": f"fn f() {{\n    let x = try!(read_{n}());\n}}\n" for n in range(8)}
    after = {f"m{n}.rs": f"fn f() {{\n    let x = read_{n}()?;\n}}\n" for n in range(8)}
    before["odd.rs"], after["odd.rs"] = (
        f"fn f() {{\n    let x = {e};\n}}\n" for e in ("try!(one + two)", "one + two?")
    )
    planned = Planned(before, after)
    assert len(planned.read_paths) == 2
    assert "odd.rs" in planned.read_paths


def test_one_new_line_does_not_force_forty_repeats_to_be_read():
    before = [f"fetch_user(key_{n})\n" for n in range(40)]
    after = [line.replace("fetch", "load") for line in before]
    after.insert(20, "drop_table()\n")
    planned = Planned({"a.py": "".join(before)}, {"a.py": "".join(after)})
    beside = [f"load_user(key_{n})" for n in range(18, 22)]
    assert planned.read[1:] == [*beside[:2], "drop_table()", *beside[2:]]


def test_a_hunk_that_combines_two_sweeps_repeats_both():
    lines = [f"old_{name}(key_{n})\n" for name in ("get", "put") for n in range(3)] + ["old_put(old_get(key))\n"]
    before = {f"m{n}.py": line for n, line in enumerate(lines)}
    planned = Planned(before, {path: line.replace("old_", "new_") for path, line in before.items()})
    both = planned.plan.hunks[-1]
    assert (both.why, len(both.shown_by), len(planned.read)) == ("repeat", 2, 2)


@pytest.mark.parametrize("other", ["tests/test_a.py", "docs/a.md", "comment.py"])
def test_tests_docs_and_comments_never_vouch_for_source(other):
    text = "# fetch_user(key)\n" * 3 if other == "comment.py" else "fetch_user(key)\n" * 3
    before = {other: text, "zoo.py": "value = [\n    fetch_user(\n        key, extra)]\n"}
    planned = Planned(before, {path: text.replace("fetch", "load") for path, text in before.items()})
    assert "zoo.py" in planned.read_paths


def test_a_held_file_neither_joins_a_sweep_nor_drags_it_along():
    before = dict.fromkeys(("a.py", "auth/b.py", "c.py"), "fetch_user(key)\n")
    planned = Planned(before, dict.fromkeys(before, "load_user(key)\n"), Rules(always_close=("auth/**",)))
    assert planned.read_paths == {"a.py", "auth/b.py"}
    assert len(planned.plan.classes) == 2


def test_a_line_that_got_the_rename_only_in_part_is_read():
    planned = sweep("py", "f@(total, total)\n", "f@(amount, amount)\n", odd="f@(amount, total)\n", sites=5)
    assert "odd.py" in planned.read_paths
    assert len(planned.read_paths) == 2
