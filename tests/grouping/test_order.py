import pytest

from differential.model.plan import Group
from tests.grouping.changes import classes_in, classify, function, paths_by_label, plan

START = {"README.md": "Hello.\n"}


def planned(classification, *groups):
    """Each group is a label and paths. It is close unless its label says skim or backfill."""
    return plan(
        classification,
        [
            Group(
                label,
                "",
                "",
                "skim" if "skim" in label else "close",
                classes_in(classification, *paths),
                label == "backfill",
            )
            for label, *paths in groups
        ],
    )


@pytest.mark.parametrize(
    ("suffix", "user", "definer"),
    [
        ("py", "from z import *\ndef run():\n    return parse_item()\n", "def parse_item():\n    return 1\n"),
        ("js", "import * as z from './z';\nz.parse_item();\n", "export function parse_item() {\n  return 1;\n}\n"),
        ("ts", "import * as z from './z';\nlet a: z.parse_item;\n", "export interface parse_item {\n}\n"),
        ("go", "package p\n\nfunc run() { parse_item() }\n", "package p\n\nfunc parse_item() int {\n\treturn 1\n}\n"),
        ("rs", "mod z;\nfn run() { z::parse_item(); }\n", "pub fn parse_item() -> u8 {\n    1\n}\n"),
        ("java", "class A { parse_item a; }\n", "class parse_item {\n  int id;\n}\n"),
        ("c", "int run(void) { return parse_item(); }\n", "int parse_item(void)\n{\n\treturn 1;\n}\n"),
    ],
)  # fmt: skip
def test_a_group_follows_the_one_that_defines_what_it_uses(repo, suffix, user, definer):
    first, last = f"a.{suffix}", f"z.{suffix}"
    classification = classify(repo, START, {first: user, last: definer})
    made = planned(classification, ("user", first), ("definer", last))
    assert list(paths_by_label(made)) == ["definer", "user"]
    assert [(link.group, link.after, link.symbols) for link in made.dependencies] == [("g2", "g1", ("parse_item",))]
    assert made.cycles == ()


def test_a_file_is_read_from_top_to_bottom(repo):
    text = "def main():\n    {}\n    keep()\n    {}\n\n\ndef other():\n    pass\n"
    after = text.format("begin(1)", "tidy_up()") + "\n\n" + function("tidy_up")
    made = plan(classify(repo, {"a.py": text.format("start()", "stop()")}, {"a.py": after}))
    assert [step.hunk_ids for step in made.reading_plan] == [("h0", "h1", "h2")]


def test_tests_and_then_their_data_leave_a_backends_group_and_follow_all_the_code(repo):
    after = {
        "tests/cassettes/gallop.yaml": "status: 200\n",
        "tests/test_zebra.py": function("test_one"),
        "a/bee.py": function("buzz"),
        "z/zebra.py": function("gallop"),
    }
    made = planned(classify(repo, START, after), ("Bees", *list(after)[:3]), ("Zebras", "z/zebra.py"))
    assert [(group.label, group.role, group.tests_of) for group in made.groups] == [
        ("Bees", "source", ()),
        ("Zebras", "source", ()),
        ("Tests: Bees", "test", ("g2",)),
        ("Test data: Bees", "test", ()),
    ]


def test_the_tests_inside_a_rust_file_are_a_group_of_their_own(repo):
    steps = "".join(f"    step{n}(text, {n});\n" for n in range(40))
    test = "    #[test]\n    fn reads_one() {\n        parse_all(1);\n    }\n"
    tests = f"#[cfg(test)]\nmod tests {{\n    use super::*;\n\n{test}}}\n"
    after = {"src/lib.rs": f"mod other;\n\npub fn parse_all(text: u8) {{\n{steps}}}\n\n{tests}"}
    code, tests = planned(classify(repo, START, after), ("Parser", "src/lib.rs")).groups
    assert (code.role, [entry.name for entry in code.outline]) == ("source", ["parse_all"])
    assert (tests.role, tests.tests_of, [entry.name for entry in tests.outline]) == ("test", ("g1",), ["reads_one"])


def test_files_follow_the_tree_from_the_edit_that_drives_the_rest(repo):
    caller = "from b import *\n" + function("main")
    after = {
        "a.cfg": "on\n",
        "a.py": function("the_heart"),
        "b.py": "from a import *\n" + function("the_way", "the_heart"),
        "z.py": caller + "    the_way()\n",
    }
    made = planned(classify(repo, {"z.py": caller}, after), ("all", *after))
    assert paths_by_label(made) == {"all": ["z.py", "b.py", "a.py", "a.cfg"]}
    tree = [(entry.depth, entry.name) for entry in made.groups[0].outline]
    assert tree == [(0, "main"), (1, "the_way"), (2, "the_heart"), (0, "a.cfg")]


def test_a_header_comes_before_its_source(repo):
    classification = classify(repo, START, {"a.c": "int one = 1;\n", "a.h": "#pragma once\n"})
    assert paths_by_label(planned(classification, ("all", "a.c", "a.h"))) == {"all": ["a.h", "a.c"]}


def test_a_cycle_is_reported_and_what_depends_on_it_follows(repo):
    after = {
        "a.py": "from b import *\n" + function("use_it", "is_even"),
        "b.py": "from c import *\n" + function("is_even", "is_odd"),
        "c.py": "from b import *\n" + function("is_odd", "is_even"),
    }
    made = planned(classify(repo, START, after), ("a", "a.py"), ("b", "b.py"), ("c", "c.py"))
    assert list(paths_by_label(made)) == ["b", "c", "a"]
    assert made.cycles == (("g1", "g2"),)
    assert [(link.group, link.after) for link in made.dependencies] == [("g1", "g2"), ("g2", "g1"), ("g3", "g1")]


def test_tiers_and_the_backfill_outrank_definitions(repo):
    after = {
        "a.py": function("in_skim"),
        "b.py": function("left_out"),
        "c.py": "from a import *\nfrom b import *\n" + function("user", "in_skim", "left_out"),
        "uv.lock": '[[package]]\nname = "a"\nversion = "1"\n',
    }
    made = planned(classify(repo, START, after), ("skim", "a.py"), ("backfill", "b.py"), ("close", "c.py"))
    assert list(paths_by_label(made)) == ["close", "backfill", "skim", "uv.lock"]


def test_unrelated_groups_keep_the_backends_order(repo):
    classification = classify(repo, START, {f"{name}.py": function(name * 3) for name in "abc"})
    assert list(paths_by_label(planned(classification, *((name, f"{name}.py") for name in "bca")))) == list("bca")
