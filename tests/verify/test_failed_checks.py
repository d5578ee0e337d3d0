"""A check that fails, or stops, makes its hunks read. The user still gets a plan."""

from dataclasses import replace

import pytest

from differential import checked, pipeline
from differential.checked import set_aside
from differential.classify import passes
from differential.classify.ledger import ClassDraft
from differential.events import Events
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.grouping import gate as gating
from differential.grouping.choose import local_grouper
from differential.grouping.gate import offered_classes
from differential.model.proof import Format
from differential.pipeline import PlanRequest, run
from differential.review.last import texts_of
from differential.verify import proofs
from differential.verify.replay import Failure
from differential.verify.sites import format_faults
from differential.views.first_screen import render_text
from differential.views.html import render_html
from differential.views.markdown import render_markdown


class Heard(Events):
    said = ""

    def warning(self, message):
        self.said += message


@pytest.fixture(autouse=True)
def checks_must_hold():
    """Here they fail as they do for a user."""


def plan_of(repo):
    repository, events = Repository.open(repo.path), Heard()
    return run(PlanRequest(repository, resolve(repository, ["main...topic"])), events).plan, events.said


def actions(plan):
    return {hunk.path: hunk.action for hunk in plan.hunks}


def stop(*_):
    raise KeyError("lost")


@pytest.fixture
def small(repo):
    """A new value, and two changes of format."""
    return repo.change(
        {"a.py": "wait = 30\n", "b.py": "b=1\n", "c.py": "c=1\n"},
        {"a.py": "wait = 3000\n", "b.py": "b = 1\n", "c.py": "c = 1\n"},
    )


def test_a_hunk_whose_proof_fails_is_read_first_with_a_warning(small, monkeypatch):
    def careless(ledger):
        draft = ClassDraft("format", "Formatting", "")
        for site in ledger.sites:
            ledger.claim_site(site, draft, Format(site))

    monkeypatch.setattr(passes, "PASSES", [careless])
    plan, said = plan_of(small)
    assert (actions(plan), plan.audit.failed_proofs) == ({"a.py": "read", "b.py": "skip", "c.py": "skip"}, ("h0",))
    assert "h0 in a.py: its bytes differ in more than layout" in said
    assert (plan.groups[0].label, plan.reading_plan[0].hunk_ids) == ("Failed checks", ("h0",))
    assert "a check failed" in render_text(plan, width=100, colour=False)


def stops_except_in_c(parser, site):
    return format_faults(parser, site) if site.file == "c.py" else stop()


def test_a_check_that_stops_costs_only_its_own_hunks(small, monkeypatch):
    monkeypatch.setattr(proofs, "format_faults", stops_except_in_c)
    plan, said = plan_of(small)
    assert actions(plan) == {"a.py": "read", "b.py": "read", "c.py": "skip"}
    assert "KeyError" in said


@pytest.mark.parametrize(("module", "check"), [(proofs, "failed_proofs"), (checked, "plan_failures")])
def test_nothing_is_skipped_if_all_the_checks_stop(small, monkeypatch, module, check):
    monkeypatch.setattr(module, check, stop)
    plan, said = plan_of(small)
    assert actions(plan) == {"a.py": "read", "b.py": "read", "c.py": "read"}
    assert "KeyError" in said


@pytest.mark.parametrize(
    "damage",
    [lambda hunks: hunks[1:], lambda hunks: (replace(hunks[0], span=hunks[0].span._replace(new_stop=0)), *hunks[1:])],
)
def test_a_file_that_its_hunks_do_not_rebuild_is_read_as_git_gives_it(small, monkeypatch, damage):
    true = pipeline.classify_change

    def damaged(*arguments):
        made = true(*arguments)
        return replace(made, hunks=damage(made.hunks))

    monkeypatch.setattr(pipeline, "classify_change", damaged)
    plan, said = plan_of(small)
    assert [(hunk.path, hunk.size, hunk.action) for hunk in plan.hunks] == [
        ("a.py", 2, "read"),
        ("b.py", 2, "skip"),
        ("c.py", 2, "skip"),
    ]
    assert "do not rebuild" in said


@pytest.mark.parametrize(
    ("damage", "words"),
    [(lambda groups: groups[:-1], "in no group"), (lambda groups: [*groups, groups[-1]], "one group")],
)
def test_hunks_that_are_not_in_one_group_are_read(small, monkeypatch, damage, words):
    gate = gating.gate
    monkeypatch.setattr(
        gating,
        "gate",
        lambda *arguments: damage(gate(*arguments)) if len(arguments[1].hunks) == 3 else gate(*arguments),
    )
    plan, said = plan_of(small)
    assert sorted(name for step in plan.reading_plan for name in step.hunk_ids) == ["h0", "h1", "h2"]
    assert {hunk.action for hunk in plan.hunks if hunk.id in plan.audit.failed_proofs} == {"read"}
    assert words in said


def function(name, word):
    return f"def {name}(order):\n" + "".join(f"    {word}_{n}(order, {n})\n" for n in range(30))


def test_any_one_hunk_can_be_set_aside(repo):
    moved, copied = function("pack", "fold"), function("charge", "bill")
    before = {f"m{n}.py": f"import a\n\nfetch_user({n})\n" for n in range(4)}
    after = {path: text.replace("fetch", "load") for path, text in before.items()}
    before |= {
        "a.py": "A = 1\n" + moved,
        "b.py": "B = 1\n",
        "c.py": copied,
        "d.py": "D = 1\n" + function("old", "undo"),
    }
    after |= {"a.py": "A = 1\n", "b.py": "B = 1\n" + moved.replace("15)", "150)"), "d.py": "D = 1\n"}
    after |= {"e.py": copied.replace("charge", "refund").replace("12)", "120)")}
    repository = Repository.open(repo.change(before, after).path)
    whole, made = run(PlanRequest(repository, resolve(repository, ["main...topic"])), Events())
    assert {hunk.why for hunk in whole.hunks} == {None, "move", "copy", "removal", "repeat"}
    grouping, texts = local_grouper(offered_classes(made), made), texts_of(made)
    for failed in made.hunks:
        aside = set_aside(made, [Failure((failed.id,), ("forged",))], Events())
        plan = pipeline.planned(aside, grouping, Events())
        read = set(plan.audit.failed_proofs)
        assert {failed.id} <= read <= {failed.id, *failed.moved_with}
        assert [hunk.action for hunk in plan.hunks] == ["read" if h.id in read else h.action for h in whole.hunks]
        for view in (render_text(plan, width=100, colour=False), render_markdown(plan), render_html(plan, texts)):
            assert "Failed checks" in view
