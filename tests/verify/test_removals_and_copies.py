"""Forge false proofs of removals and copies, and see the verifier reject them."""

from dataclasses import replace

import pytest

from differential.model.change import NEW, OLD, Span
from differential.model.proof import Original, Removal
from tests.evidence.planning import Planned
from tests.evidence.test_near_copies import GUARD, REFUND, copied
from tests.evidence.test_removals import KEPT, LEGACY, removed, steps
from tests.verify.test_proofs import faults


def forged(planned, head=None, **changes):
    """The faults, once the first proof is changed."""
    made = planned.classification
    true = proof_in(planned)
    false = replace(true, **changes)
    return faults(made, {at: false for at, hunk in enumerate(made.hunks) if hunk.proof is true}, head)


def proof_in(planned):
    return next(hunk.proof for hunk in planned.classification.hunks if hunk.proof)


def with_hunk(planned, is_wanted, **changes):
    made = planned.classification
    return faults(made.with_hunks(hunk._replace(**changes) if is_wanted(hunk) else hunk for hunk in made.hunks), {})


def test_the_true_proofs_hold():
    assert forged(removed(LEGACY)) == forged(copied(REFUND)) == ""


def test_a_removal_of_what_head_still_names():
    assert "still names" in forged(removed(LEGACY), head={"b.py": "legacy(1)\n"})


@pytest.mark.parametrize("changes", [{"name": "unheard_of"}, {"name": ""}, {"name": "a.py"}, {"first": 5}])
def test_a_removal_of_something_else_than_it_says(changes):
    assert "not inside a whole declaration" in forged(removed(LEGACY), **changes)


def test_a_removal_whose_header_or_decorator_is_not_shown():
    planned = removed("@public\n" + LEGACY)
    decorator, head = proof_in(planned).headers
    assert "not inside a whole declaration" in forged(planned, headers=(head,))
    assert "header is not read" in forged(planned, headers=(decorator, head, head + 1))
    assert "header is not read" in with_hunk(planned, lambda hunk: head in hunk.span.on(OLD), proof=proof_in(planned))


def claimed_inside(before, after, proof):
    """The faults, once the only hunk is cut below its first line and the rest is given the proof."""
    made = Planned(before, after).classification
    [hunk] = made.hunks
    first, stop, at, _ = hunk.span
    head = hunk._replace(span=Span(first, first + 1, at, at))
    inside = hunk._replace(id="h1", span=Span(first + 1, stop, at, at))
    return faults(replace(made, hunks=(head, inside)), {1: proof})


@pytest.mark.parametrize(
    ("path", "text", "left", "words"),
    [
        ("tests/test_a.py", LEGACY, "", "it is a test"),
        ("a.py", f"if legacy:\n{steps()}", "", "not inside a whole declaration"),
        ("a.py", LEGACY, "    commit()\n", "not inside a whole declaration"),
    ],
)
def test_a_removal_of_a_test_a_statement_or_part_of_a_function(path, text, left, words):
    proof = Removal(0, 2, (KEPT + text + left).count("\n"), (2,), "legacy")
    assert words in claimed_inside({path: KEPT + text + left}, {path: KEPT + left}, proof)


def test_a_deleted_file_whose_outline_is_not_whole():
    planned = Planned({"a.yaml": "".join(f"{p}:\n" + "".join(f"  {p}_{n}: 1\n" for n in range(12)) for p in "ab")}, {})
    assert "not inside a whole" in forged(planned, headers=proof_in(planned).headers[:1])


def with_original(planned, **changes):
    return forged(planned, original=proof_in(planned).original._replace(**changes))


def test_a_copy_of_other_lines():
    planned = copied(REFUND)
    version = proof_in(planned).original.version
    for data in (version.data.replace(b"117", b"118"), version.data.replace(b"    step_17", b"step_17")):
        assert "differ from the original" in with_original(planned, version=replace(version, data=data, id="other"))


def test_a_copy_whose_original_may_not_vouch():
    planned = copied(REFUND)
    version = proof_in(planned).original.version
    assert "may not vouch" in with_original(planned, version=replace(version, path="tests/test_a.py"))
    assert "not in the base" in with_original(planned, side=NEW)


def test_a_copy_of_itself():
    planned = copied(REFUND)
    lines = proof_in(planned).lines
    itself = Original(NEW, planned.classification.change.files[0].new, lines.first, lines.stop, 0)
    assert "original is not read" in forged(planned, original=itself)


def test_a_copy_that_skips_its_last_line_or_a_difference():
    planned = copied(REFUND.replace("117", "1170"))
    proof = proof_in(planned)
    assert "edge or a difference" in with_hunk(
        planned, lambda hunk: hunk.span.new_stop == proof.lines.stop, proof=proof
    )
    assert "does not cover" in with_hunk(planned, lambda hunk: hunk.span.new_start == 18, proof=proof)


def test_a_copy_that_does_not_show_what_it_left_out():
    planned = copied(REFUND.replace(GUARD, ""))
    assert "left out" in with_hunk(planned, lambda hunk: hunk.span.new_start == 21, original=None)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"step_17", b"undo_17", "rename is not shown"),
        (b"117", b"1170", "no name"),
        (b"step_17", b"step_18", "two names one"),
    ],
)
def test_a_copy_that_passes_a_difference_off_as_a_rename(old, new, words):
    planned = copied(REFUND)
    made = planned.classification
    [file] = made.change.files
    head = replace(file.new, data=file.new.data.replace(old, new))
    planned.classification = replace(made, change=replace(made.change, files=(replace(file, new=head),)))
    assert words in forged(planned, renames=((old, new),))
