"""The local grouper's groups and labels for lists, removals and near copies."""

from dataclasses import replace

import pytest

from differential.grouping.local import group_locally
from differential.grouping.noise import offered_classes
from tests.grouping.changes import classify, function, paths_by_label, plan, steps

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
    assert (label.lower().endswith("types in billing/"), tier) == (True, "skim")


def test_a_list_joins_the_sweep_that_changes_the_same_word(repo):
    def files(word):
        same = {f"a/s{n}.swift": f"func run{n}(error: {word}Error) {{\n    stop{n}()\n}}\n" for n in range(9)}
        return same | {f"b/t{n}.swift": f"var held{n}: [{word}Kind{n}] = []\n" for n in range(5)}

    assert tiers(repo, files(""), files("any ")) == {"Add any in a/ and b/": "skim"}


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
        ({"old.py": CLIENT}, {"old.py": None}, "Remove LegacyClient"),
        ({"old.py": CLIENT + function("dial", lines=8)}, {"old.py": None}, "Remove old.py"),
        (
            {f"old/m{n}.py": function(f"task{n}x", lines=6 + n) for n in range(5)},
            {f"old/m{n}.py": None for n in range(5)},
            "Remove 5 files from old/",
        ),
    ],
)
def test_a_removal_is_named_by_what_goes(repo, before, after, label):
    assert tiers(repo, {"kept.py": KEPT, **before}, after) == {label: "skim"}


def test_what_differs_in_a_copy_is_close_and_the_rest_is_skipped(repo):
    before = {"pay.py": steps("charge")}
    after = {"pay.py": steps("charge") + "\n\n" + steps("refund").replace("step15(", "undo(")}
    assert tiers(repo, before, after) == {"Add refund, a copy of charge": "close", "Lines copied from pay.py": "skim"}


def test_a_copied_folder_stands_apart_from_the_new_work_in_it(repo):
    before = {f"pool/{name}.py": steps(name, name) for name in ("queue", "park")}
    after = {f"pool_alt/{name}.py": steps(name, name).replace("step15(", "undo(") for name in ("queue", "park")}
    after["pool_alt/idle.py"] = function("wake_idle", lines=30)
    assert paths_by_label(plan(classify(repo, before, after)), "close") == {
        "Add wake_idle": ["pool_alt/idle.py"],
        "Add pool_alt/, copied from pool/": ["pool_alt/park.py", "pool_alt/queue.py"],
    }


def test_a_class_with_nothing_to_skip_is_read_with_the_code_in_its_context(repo):
    moving = function("parse_headers", lines=20)
    before = {"a.py": f"{KEPT}\n\n{moving}", "b.py": "limit = 2\n"}
    after = {"a.py": KEPT.replace("1", "total()"), "b.py": f"limit = 2\n\n\n{moving}"}
    classification = classify(repo, before, after)
    unproven = classification.with_hunks(replace(hunk, evidence=None) for hunk in classification.hunks)
    with_skips, without = (group_locally(offered_classes(each), each) for each in (classification, unproven))
    assert [group.effort for group in with_skips] == ["close", "skim"]
    assert [(group.effort, len(group.class_ids)) for group in without] == [("close", 2)]


@pytest.mark.parametrize("words", ["try!(", "f(x))", '"name'])
def test_words_that_were_cut_are_no_label(words):
    assert not is_whole(words)
