"""The local grouper's groups and labels for lists, removals and near copies."""

from dataclasses import replace
from textwrap import indent

import pytest

from differential.grouping.gate import offered_classes
from differential.grouping.local import group_locally
from tests.grouping.changes import classify, function, plan, steps

KEPT = "def kept():\n    return 1\n"
CLIENT = "class LegacyClient:\n" + "".join(f"    limit_{n} = {n}\n" for n in range(12))


def tiers(repo, before, after):
    """Each label's tier. Nothing that has a proof may be read again."""
    classification = classify(repo, before, after)
    made = plan(classification)
    assert made.audit.skipped_hunks == sum(bool(hunk.evidence) for hunk in classification.hunks)
    return {group.label: group.effort for group in made.groups}


def test_imports_are_one_group(repo):
    names = ["json", "shutil", "typing"]
    text = "import os\n{}import zlib\n\nx = os, zlib, {}\n"
    before = {f"m{n}.py": text.format("", name) for n, name in enumerate(names)}
    after = {f"m{n}.py": text.format(f"import {name}\n", name) for n, name in enumerate(names)}
    assert tiers(repo, before, after) == {"Imports in m0.py, m1.py and m2.py": "skim"}


def test_a_family_is_named_with_its_place(repo):
    types = ["int", "str", "bytes", "float", "bool"]
    before = {f"billing/m{n}.py": f"def f{n}():\n    return g{n}()\n" for n in range(5)}
    after = {f"billing/m{n}.py": f"def f{n}() -> {name}:\n    return g{n}()\n" for n, name in enumerate(types)}
    [(label, tier)] = tiers(repo, before, after).items()
    assert (label, tier) == ("Types in billing/", "skim")


def test_a_list_joins_the_sweep_that_changes_the_same_word(repo):
    def files(word):
        same = {f"a/s{n}.swift": f"func run{n}(error: {word}Error) {{\n    stop{n}()\n}}\n" for n in range(9)}
        return same | {f"b/t{n}.swift": f"var held{n}: [{word}Kind{n}] = []\n" for n in range(5)}

    assert tiers(repo, files(""), files("any ")) == {"Add any": "skim"}


def test_a_date_at_the_end_of_a_long_line_is_named(repo):
    line = '<p>&copy; <a class="link" href="http://example.org/">A Foundation</a>. All rights reserved. ({})</p>\n'
    before, after = (
        {f"docs/p{n}.html": f"<h1>Page {n}</h1>\n" + line.format(date) for n in range(9)}
        for date in ("2026-04-05", "2026-05-04")
    )
    [group] = plan(classify(repo, before, after)).groups
    assert group.label == "2026-04-05 → 2026-05-04"


@pytest.mark.parametrize(
    ("before", "after", "label"),
    [
        ({"a.py": f"{KEPT}\n\n{CLIENT}"}, {"a.py": KEPT}, "Remove LegacyClient"),
        ({"old.py": CLIENT}, {"old.py": None}, "Remove old.py"),
        (
            {f"old/m{n}.py": function(f"task{n}x", lines=6 + n) for n in range(5)},
            {f"old/m{n}.py": None for n in range(5)},
            "Remove 5 unused files from old/",
        ),
    ],
)
def test_a_removal_is_named_by_what_goes(repo, before, after, label):
    assert tiers(repo, {"kept.py": KEPT, **before}, after) == {label: "skim"}


def test_what_differs_in_a_copy_is_close_and_the_rest_is_skipped(repo):
    before = {"pay.py": steps("charge")}
    after = {"pay.py": steps("charge") + "\n\n" + steps("refund").replace("step15(", "undo(")}
    assert tiers(repo, before, after) == {"Add refund to pay.py": "close", "refund, a copy of charge": "skim"}


@pytest.mark.parametrize(("others", "is_against"), [(0, True), (40, False)])
def test_a_long_new_file_is_not_read_against_another_for_a_few_lines(repo, others, is_against):
    own = [function(f"task{n}x", lines=30) for n in range(others)]
    text = "\n\n".join([*own, steps("refund", lines=20).replace("step19(", "undo(")])
    made = plan(classify(repo, {"pay.py": steps("charge", lines=20)}, {"refunds.py": text}))
    assert any(hunk.original for hunk in made.hunks) == is_against


def test_a_long_new_file_has_a_hunk_for_each_declaration(repo):
    methods = "\n".join(indent(function(name, lines=size), "    ") for name, size in (("get", 1), ("put", 50)))
    parts = [
        "import os\nimport sys\n",
        function("tiny", lines=1),
        function("long", lines=60),
        f"class Store:\n{methods}",
    ]
    made = plan(classify(repo, {"kept.py": KEPT}, {"new.py": "\n\n".join(parts)}))
    assert [hunk.scope for hunk in made.hunks] == [None, "tiny", "long", "Store", "Store.put"]


def test_a_style_sheet_has_no_successor_in_a_workflow(repo):
    rule = "#page_index {\n  publish_dir: pages_branch;\n  deploy_token: build_docs;\n}\n"
    job = "jobs:\n  page_index:\n    publish_dir: pages_branch\n    deploy_token: build_docs\n"
    made = plan(classify(repo, {"a.css": f"a {{\n}}\n{rule}"}, {"a.css": "a {\n}\n", "ci.yml": job}))
    assert not any(hunk.successor for hunk in made.hunks)


def test_a_class_with_nothing_to_skip_is_read_with_the_code_in_its_context(repo):
    moving = function("parse_headers", lines=20)
    before = {"a.py": f"{KEPT}\n\n{moving}", "b.py": "limit = 2\n"}
    after = {"a.py": KEPT.replace("1", "total()"), "b.py": f"limit = 2\n\n\n{moving}"}
    classification = classify(repo, before, after)
    unproven = classification.with_hunks(replace(hunk, evidence=None) for hunk in classification.hunks)
    with_skips, without = (group_locally(offered_classes(each), each) for each in (classification, unproven))
    assert [group.effort for group in with_skips] == ["close", "skim"]
    assert [(group.effort, len(group.class_ids)) for group in without] == [("close", 2)]
