"""Look-alikes, imports and one-line edits to prose are read in a list, without their context."""

import pytest

from differential.model.change import Rules
from tests.classify.planning import Planned, sweep

TYPES = ("int", "str", "bytes", "Order", "float", "bool")


def ways(planned, path=None):
    hunks = [hunk for hunk in planned.plan.hunks if path in (None, hunk.path)]
    return {"list" if hunk.listed else hunk.action for hunk in hunks}


def typed(count):
    before = {f"m{n}.py": f"def get_{n}(key):\n    return store[key]\n" for n in range(count)}
    return before, {
        path: text.replace("):", f") -> {kind}:") for (path, text), kind in zip(before.items(), TYPES, strict=False)
    }


def test_four_edits_of_one_family_are_one_list():
    planned = Planned(*typed(4))
    assert ways(planned) == {"list"}
    assert [shape.kind for shape in planned.plan.classes] == ["list"]


def test_three_keep_their_context():
    assert ways(Planned(*typed(3))) == {"read"}


def test_listed_lines_are_read_and_counted(repo):
    plan = repo.change(*typed(6)).plan()
    assert {(hunk["action"], hunk["listed"], hunk["why"]) for hunk in plan["hunks"]} == {("read", True, None)}
    assert plan["audit"]["listed_lines"] == 12
    shown = repo.run("show").stdout
    assert all(f"-> {kind}:" in shown for kind in TYPES)
    assert "store[key]" not in shown


def test_a_held_file_is_never_listed():
    planned = Planned(*typed(6), Rules(always_close=("m0.py",)))
    assert (ways(planned, "m0.py"), ways(planned, "m1.py")) == ({"read"}, {"list"})


def test_a_lone_edit_to_logic_keeps_its_context():
    before, after = typed(6)
    planned = Planned(before | {"z.py": "ok = size < limit\n"}, after | {"z.py": "ok = size <= limit\n"})
    assert ways(planned, "z.py") == {"read"}


def test_unlike_edits_to_logic_are_no_family():
    edits = [("a < b", "a <= b"), ("c and d", "c or d"), ("e + f", "e - f"), ("g", "not g"), ("h == i", "h != i")]
    before, after = ({f"m{n}.py": f"ok = {edit[side]}\n" for n, edit in enumerate(edits)} for side in (0, 1))
    assert ways(Planned(before, after)) == {"read"}


def test_a_version_for_each_of_many_keys_is_listed():
    before, after = (
        {f"p{n}/package.json": f'{{\n  "lib{n}": "{n}.{minor}.0"\n}}\n' for n in range(5)} for minor in (1, 2)
    )
    assert ways(Planned(before, after)) == {"list"}


def test_a_translation_for_each_of_many_locales_is_listed():
    words = {"de": "Speichern", "fr": "Enregistrer", "es": "Guardar", "nl": "Opslaan", "it": "Salva"}
    before = {f"locales/{code}.json": '{\n  "open": "x"\n}\n' for code in words}
    after = {f"locales/{code}.json": f'{{\n  "save": "{word}",\n  "open": "x"\n}}\n' for code, word in words.items()}
    assert ways(Planned(before, after)) == {"list"}


def test_the_same_value_for_each_of_seven_keys_is_seven_facts():
    old = '{\n  "argument_@": {\n    "type": "string"\n  }\n}\n'
    assert ways(sweep("json", old, old.replace('    "type"', '    "since": "6.2.0",\n    "type"'), sites=7)) == {"list"}


@pytest.mark.parametrize(("sites", "expected"), [(3, {"read"}), (7, {"list"}), (8, {"read", "skip"})])
def test_a_short_edit_is_skipped_from_eight_sites_on(sites, expected):
    assert ways(sweep("py", "send(key_@)\n", "send(context, key_@)\n", sites=sites)) == expected


def test_a_plain_rename_is_skipped_from_two_sites_on():
    assert ways(sweep("py", "fetch_user(key_@)\n", "load_user(key_@)\n", sites=2)) == {"read", "skip"}


@pytest.mark.parametrize(("others", "expected"), [(3, ["read"] * 3), (4, ["read", "skip", "skip", "skip"])])
def test_a_site_that_its_surroundings_keep_out_of_a_sweep_has_its_context(others, expected):
    """Four in the same other surroundings are a sweep of their own, with an exemplar that shows those."""

    def function(n, call, added=""):
        return f"void f{n}()\n{{\n\t{call}(path);\n{added}\treturn;\n}}\n"

    calls = ["use"] * 9 + ["keep"] * others
    before, after = (
        {f"{call}{n}.c": function(n, call, added) for n, call in enumerate(calls)} for added in ("", "\tfree(path);\n")
    )
    planned = Planned(before, after)
    assert "skip" in ways(planned)
    assert sorted(way for n in range(9, 9 + others) for way in ways(planned, f"keep{n}.c")) == expected


def test_an_import_that_leaves_its_annotation_to_the_next_one_has_its_context():
    text = "use a::one;\n#[cfg(test)]\n%suse c::three;\n"
    assert ways(Planned({"a.rs": text % "use b::two;\n"}, {"a.rs": text % ""})) == {"read"}


def test_a_long_run_of_imports_whose_order_counts_has_its_context():
    text = '#include "a.h"\n%s#include "z.h"\n'
    added = "".join(f'#include "part_{n}.h"\n' for n in range(4))
    assert ways(Planned({"a.c": text % ""}, {"a.c": text % added})) == {"read"}


def test_imports_of_any_length_are_listed():
    added = "".join(f"import part_{n}\n" for n in range(9))
    text = "import a\n%simport z\n\nuse(a, z" + "".join(f", part_{n}" for n in range(9)) + ")\n"
    assert ways(Planned({"a.py": text % ""}, {"a.py": text % added})) == {"list"}


@pytest.mark.parametrize(
    ("path", "text", "added"),
    [
        ("a.py", "if TYPE_CHECKING:\n    import a\n%s    import z\n", "    import b\n"),
        ("a.py", "def f():\n    import a\n%s    import z\n", "    import b\n"),
        ("a.py", "from safe import loads\n%simport z\n", "from fast import loads\n"),
        ("a.py", "import a\n%spatch_all()\nimport z\n", "import b\n"),
        ("a.js", "%simport 'dotenv/config'\n", "import db from './db'\n"),
        ("a.py", "import a\n%simport z\n", "import patch_sockets\n"),
        ("a.py", "import a\n%simport z\n", "import a.signals\n"),
        ("a.py", "import patch_sockets\nimport a\n%simport z\n", "import b\n"),
        ("a.ts", "import a from 'a'\n%simport z from 'z'\n", "import 'reflect-metadata'\n"),
        ("a.ts", "import a from 'a'\n%simport z from 'z'\n", "import * as tracing from './tracing'\n"),
        ("a.c", "#ifdef WIN\n#include <a.h>\n%s#endif\n", "#include <b.h>\n"),
    ],
)
def test_an_import_whose_place_matters_has_its_context(path, text, added):
    text += "" if path == "a.c" else "\nuse(a, b, z, db, loads)\n"
    assert ways(Planned({path: text % ""}, {path: text % added})) == {"read"}


def test_an_edit_to_one_line_of_prose_is_listed_and_a_new_paragraph_is_not():
    before = {"a.md": "# Use\n\nRun it once a day.\n"}
    assert ways(Planned(before, {"a.md": "# Use\n\nRun it twice a week.\n"})) == {"list"}
    paragraph = "".join(f"This is sentence {n}.\n" for n in range(5))
    assert ways(Planned(before, {"a.md": f"{before['a.md']}\n{paragraph}"})) == {"read"}


def test_a_directive_is_no_prose():
    assert ways(Planned({"a.py": "# It runs once.\nrun()\n"}, {"a.py": "# It runs twice.\nrun()\n"})) == {"list"}
    assert ways(Planned({"a.py": "# pyright: strict\nrun()\n"}, {"a.py": "# pyright: basic\nrun()\n"})) == {"read"}


def test_an_edit_of_more_than_three_lines_is_not_listed():
    def entries(n, count):
        return f"LIMITS_{n} = {{\n" + "".join(f'    "key_{k}": {n},\n' for k in range(count)) + "}\n"

    before, short, long = ({f"examples/m{n}.py": entries(n, count) for n in range(5)} for count in (1, 2, 5))
    assert ways(Planned(before, short)) == {"list"}
    assert ways(Planned(before, long)) == {"read"}


def test_like_ones_stand_together(repo):
    before = {f"m{n}.py": f"def get_{n}(key):\n    return store[key]\n" for n in range(6)}
    after = {path: text.replace("):", f") -> {TYPES[n % 2]}:") for n, (path, text) in enumerate(before.items())}
    repo.change(before, after).plan()
    kinds = [line.split("-> ")[1].rstrip(": ") for line in repo.run("show").stdout.splitlines() if "(key) -> " in line]
    assert kinds == ["int"] * 3 + ["str"] * 3


def test_a_family_of_adjoining_edits_is_still_four_entries():
    before = "".join(f"def get_{n}(key): return store[key]\n" for n in range(4))
    after = "".join(f"def get_{n}(key) -> {TYPES[n]}: return store[key]\n" for n in range(4))
    hunks = Planned({"a.py": before}, {"a.py": after}).plan.hunks
    assert [(hunk.listed, hunk.size) for hunk in hunks] == [(True, 2)] * 4


def test_a_listed_line_of_a_docstring_counts_as_prose():
    text = 'def run(model):\n    """Run it.\n\n    The model is optional.\n{}    """\n    return model\n'
    [hunk] = Planned({"a.py": text.format("")}, {"a.py": text.format("    It must be registered.\n")}).plan.hunks
    assert hunk.listed and hunk.prose
