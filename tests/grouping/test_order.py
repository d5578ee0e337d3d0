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
def test_a_definition_comes_before_its_user_among_groups_and_inside_one(repo, suffix, user, definer):
    first, last = f"a.{suffix}", f"z.{suffix}"
    classification = classify(repo, START, {first: user, last: definer})
    made = planned(classification, ("user", first), ("definer", last))
    assert list(paths_by_label(made)) == ["definer", "user"]
    assert [(link.group, link.after, link.symbols) for link in made.dependencies] == [("g2", "g1", ("parse_item",))]
    assert made.cycles == ()
    assert paths_by_label(planned(classification, ("both", first, last))) == {"both": [last, first]}


def test_inside_a_file_a_helper_is_drawn_ahead_and_a_function_stays_whole(repo):
    text = "def main():\n    {}\n    keep()\n    {}\n\n\ndef other():\n    pass\n"
    after = text.format("begin(1)", "tidy_up()") + "\n\n" + function("tidy_up")
    made = plan(classify(repo, {"a.py": text.format("start()", "stop()")}, {"a.py": after}))
    assert [step.hunk_ids for step in made.reading_plan] == [("h2", "h0", "h1")]


def test_a_test_follows_its_subject_without_any_shared_symbol(repo):
    after = {"a/test_zebra.py": function("test_one"), "z/zebra.py": function("gallop"), "a/b.py": function("bee")}
    classification = classify(repo, START, after)
    made = planned(classification, ("test", "a/b.py", "a/test_zebra.py"), ("subject", "z/zebra.py"))
    assert list(paths_by_label(made)) == ["subject", "test"]
    assert paths_by_label(planned(classification, ("all", *after))) == {
        "all": ["a/b.py", "z/zebra.py", "a/test_zebra.py"]
    }


def test_the_file_that_others_use_leads_its_group(repo):
    after = {"a.cfg": "on\n", "b.py": "from z import *\n" + function("bee", "the_heart"), "z.py": function("the_heart")}
    assert paths_by_label(planned(classify(repo, START, after), ("all", *after))) == {"all": ["z.py", "a.cfg", "b.py"]}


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
