"""Forge a false proof of each kind, and see the verifier reject it."""

from dataclasses import replace

import pytest

from bench.corpus import classified
from differential import checked
from differential.events import Events
from differential.evidence import format as format_pass
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.model.change import Span
from differential.model.edit import Context, Fact
from differential.model.proof import Format, Generated, Move, Rename, Repeat, Site, SortedImports
from differential.pipeline import PlanRequest, run
from differential.policy.roles import rank_of
from differential.render.text import render_text
from differential.syntax.workers import Workers
from differential.verify.proofs import failed_proofs, without_proofs
from tests.evidence.planning import Planned, Texts, sweep


def faults(classification, proofs, head=None):
    """`proofs` maps the positions of some hunks to what they are to carry. `head` is where names are sought."""
    hunks = list(classification.hunks)
    for at, proof in proofs.items():
        hunks[at] = hunks[at]._replace(proof=proof)
    with Workers(classification.change.files) as workers:
        failures = failed_proofs(classification.with_hunks(hunks), workers, Texts({}, head or {}), rank_of)
    return " ".join(failure.fault for failure in failures)


def site_of(hunk):
    return Site(hunk.file, hunk.file, (hunk.span,))


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("a.py", "wait = 30\n", "wait = 3000\n", "trees differ"),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n", "trees differ"),
        ("a.py", "x = 'a b'\n", "x = 'a  b'\n", "text differs"),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", "layout that has a meaning"),
        ("a.c", "int a b;\n", "int a  b;\n", "syntax error"),
        ("a.txt", "a b\n", "a  b\n", "no grammar"),
    ],
)
def test_a_false_proof_of_format(path, old, new, words):
    made = Planned({path: old}, {path: new}).classification
    assert words in faults(made, {0: Format(site_of(made.hunks[0]))})


def test_a_true_proof_for_other_lines():
    made = Planned(
        {"a.py": "a=1\n" + "keep()\n" * 9 + "b = 1\n"}, {"a.py": "a = 1\n" + "keep()\n" * 9 + "b = 2\n"}
    ).classification
    assert "does not cover" in faults(made, {1: made.hunks[0].proof})


def test_a_statement_that_moves_is_not_format():
    made = Planned({"a.py": "a()\nb()\nc()\n"}, {"a.py": "b()\nc()\na()\n"}).classification
    proof = Format(Site(0, 0, (Span(0, 1, 2, 3),)))
    assert "not at one place" in faults(made, {0: proof, 1: proof})


@pytest.mark.parametrize(
    ("moving", "crossed", "words"),
    [
        ("import b\n", "patch()\nimport a\n", "leaves its run"),
        ("from b import x\n", "from a import x\nimport c\n", "may be sorted"),
    ],
)
def test_a_false_proof_of_sorted_imports(moving, crossed, words):
    made = Planned({"a.py": moving + crossed}, {"a.py": crossed + moving}).classification
    proof = SortedImports(0, (Span(0, 1, 2, 3),))
    assert words in faults(made, {0: proof, 1: proof})


def with_odd_site(old, new, odd_old, odd_new, odd="odd.py"):
    """A sweep, and a last hunk that claims the edits of its first repeat."""
    before, after = (
        {f"m{n}.py": text for n in range(9)} | {odd: other} for text, other in ((old, odd_old), (new, odd_new))
    )
    made = Planned(before, after).classification
    true = made.hunks[1].proof
    return made, Repeat(site_of(made.hunks[-1])._replace(edits=true.site.edits), true.exemplars)


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (("old_call(30)\n", "new_call(30)\n", "old_call(30)\n", "new_call(3000)\n"), "more than its edits"),
        (("old_call(30)\n", "new_call(30)\n", "old_call(30)\n", "bad_call(30)\n"), "does not make the edit"),
        (("send(a)\n", "send(a, b)\n", "drop(a)\n", "drop(a, b)\n"), "not as stated (argument)"),
        (
            (
                "class A:\n  is_on = 1\n",
                "class A:\n  is_on = 0\n",
                "class B:\n  is_on = 1\n",
                "class B:\n  is_on = 0\n",
            ),
            "(declaration)",
        ),
        (("import a\n", "import a\nimport b\n", "import c as b\n", "import c as b\nimport b\n"), "already bound"),
    ],
)
def test_a_false_repeat(texts, words):
    made, proof = with_odd_site(*texts)
    assert words in faults(made, {-1: proof})


def test_a_repeat_whose_rule_leaves_out_the_declaration_of_a_value():
    made, proof = with_odd_site(
        "class A:\n  is_on = 1\n", "class A:\n  is_on = 0\n", "class B:\n  is_on = 1\n", "class B:\n  is_on = 0\n"
    )

    def lax(site):
        [edit] = site.edits
        return site._replace(edits=(edit._replace(context=Context("lax", ((Fact.NODE, edit.fact(Fact.NODE)),))),))

    assert "leaves out part" in faults(made, {-1: Repeat(lax(proof.site), (lax(proof.exemplars[0]),))})


def test_a_template_whose_hole_is_no_whole_expression():
    made, proof = with_odd_site("x = wrap(a)\n", "x = a.wrap()\n", "x = wrap(a + b)\n", "x = a + b.wrap()\n")
    [edit] = proof.site.edits
    at = edit.at._replace(old_stop=edit.at.old_stop + 2, new_stop=edit.at.new_stop + 2)
    forged = proof.site._replace(edits=(edit._replace(at=at, holes=((b"a", b"+", b"b"),)),))
    assert "does not make the edit" in faults(made, {-1: replace(proof, site=forged)})


def test_a_repeat_of_what_is_not_read_or_may_not_vouch_or_does_another_thing():
    made = sweep("py", "old_call(@)\n", "new_call(@)\n", sites=9).classification
    assert "is not read" in faults(made, {1: Repeat(made.hunks[1].proof.site, (made.hunks[2].proof.site,))})
    assert "no exemplar makes" in faults(made, {1: Repeat(made.hunks[1].proof.site, ())})
    made, _ = with_odd_site("old_call()\n", "new_call()\n", "old_call()\n", "new_call()\n", "test_a.py")
    reverse = Repeat(made.hunks[1].proof.site, (made.hunks[-1].proof.site,))
    assert "may not vouch" in faults(made, {1: reverse, -1: None})


STEPS = "".join(f"    step_{n}(data)\n" for n in range(30))


def test_a_false_move():
    before = {"a.py": "def run(data):\n" + STEPS}
    made = Planned(before, {"b.py": before["a.py"]}).classification
    move = made.hunks[1].proof
    assert "first line" in faults(made, {0: move})
    assert "counted twice" in faults(made, {1: replace(move)})
    made = Planned(before, {"b.py": before["a.py"].replace("step_9", "skip_9")}).classification
    whole = Move(0, 1, (Span(0, 31, 0, 31),))
    assert "not the same" in faults(
        made, {at: whole for at, hunk in enumerate(made.hunks) if hunk.span.size and hunk.proof}
    )


def test_a_move_whose_origin_stays():
    text = "def run(data):\n" + STEPS
    made = Planned({"a.py": "x = 1\n" + text}, {"a.py": "x = 2\n" + text, "b.py": text}).classification
    assert faults(made, {-1: Move(0, 1, (Span(1, 32, 0, 31),))})


def test_a_false_rename(repo):
    before = {path: f"{path}\n" * 9 for path in ("lib/a.py", "lib/b.py", "lib/c.py")}
    moves = dict(zip(("src/a.py", "src/b.py", "src/d.py"), before.values(), strict=True))
    repo.change(before, dict.fromkeys(before) | moves)
    made = classified(repo.path, "main", "topic")
    assert faults(made, {}) == ""
    assert "does not change folder" in faults(made, {2: Rename(2, 0)})
    assert "no rename is read" in faults(made, {0: Rename(0, 1)})


def test_a_false_claim_to_be_generated():
    assert "no rule" in faults(Planned({}, {"a.py": "a = 1\n"}).classification, {0: Generated(0)})


def test_a_hunk_whose_proof_fails_is_read_with_a_warning(repo, monkeypatch):
    class Heard(Events):
        def warning(self, message):
            self.said = message

    def careless(ledger):
        for site in ledger.sites:
            ledger.claim_site(site, format_pass.ClassDraft("format", "Formatting", ""), Format(site))

    monkeypatch.setattr("differential.evidence.classify.PASSES", [careless])
    monkeypatch.setattr(checked, "without_proofs", without_proofs)
    repo.change({"a.py": "wait = 30\n", "b.py": "a=1\n"}, {"a.py": "wait = 3000\n", "b.py": "a = 1\n"})
    repository, events = Repository.open(repo.path), Heard()
    plan = run(PlanRequest(repository, resolve(repository, ["main...topic"])), events).plan
    assert ([hunk.action for hunk in plan.hunks], plan.audit.failed_proofs) == (["read", "skip"], ["h0"])
    assert "h0 in a.py: its syntax trees differ" in events.said
    assert "a proof failed" in render_text(plan, width=100, colour=False)


def test_explain_prints_the_proof(repo):
    before = {f"m{n}.py": f"send(key_{n})\n" for n in range(9)}
    repo.change(before, {path: text.replace("(", "(context, ") for path, text in before.items()})
    repo.plan()
    said = " ".join(repo.run("explain", "m3.py:1").stdout.split())
    assert "Proof It makes only these edits, and you read each of them in h0." in said
    assert "context, is added (rule: argument). Both places have the same kind of syntax node" in said
    assert "position (argument 1 of send)" in said
