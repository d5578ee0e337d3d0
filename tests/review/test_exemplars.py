"""A new repeat of a marked exemplar needs no second reading."""

from differential.analyse.workers import Workers
from differential.classify.exemplars import keep_exemplars
from differential.policy.roles import rank_of
from differential.verify.proofs import failed_proofs
from tests.classify.planning import Planned
from tests.classify.planning import sweep as swept
from tests.review.support import function, left

SOURCE = [f"lib/m{n}.py" for n in range(6)]


def sites(paths, call):
    return {path: function(f"use_{n}", f"user_{n} = {call}(key_{n})", f"return user_{n}") for n, path in paths.items()}


def sweep(repo, first):
    """Sites that are renamed at once, and one that is left for a later push. Returns that push."""
    paths, late = dict(enumerate(first)), {9: "a.py"}
    repo.change(sites(paths | late, "fetch_user"), sites(paths, "load_user"))
    return lambda: repo.commit(sites(late, "load_user"))


def by_path(plan):
    return {hunk["path"]: hunk for hunk in plan["hunks"]}


def test_a_new_site_is_skipped_on_the_marked_exemplar_even_if_it_would_be_shown(repo):
    push = sweep(repo, SOURCE)
    ((exemplar, _),) = left(repo.plan())
    repo.mark(exemplar)
    push()
    plan = repo.plan()
    hunks = by_path(plan)
    assert left(plan) == []
    assert (hunks["a.py"]["seen"], hunks["a.py"]["shown_by"]) == (False, [hunks[exemplar]["id"]])
    repo.mark("--undo")
    assert left(repo.plan()) == [("a.py", 2)], "without the mark, the new site is the exemplar"


def test_the_same_holds_for_since(repo):
    sweep(repo, SOURCE)()
    plan = repo.plan("--since", "HEAD~")
    assert left(plan) == []
    assert plan["since"]["new"] == [by_path(plan)["a.py"]["id"]]


def test_a_test_does_not_vouch_for_source(repo):
    push = sweep(repo, [f"tests/test_{n}.py" for n in range(6)])
    repo.plan()
    repo.mark("--all")
    push()
    assert left(repo.plan()) == [("a.py", 2)]


def test_a_repeat_marked_without_its_exemplar_vouches_for_nothing(repo):
    push = sweep(repo, SOURCE)
    repo.mark(*(path for path, hunk in by_path(repo.plan()).items() if hunk["action"] == "skip"))
    push()
    assert len(left(repo.plan())) == 1


def test_a_sweep_stays_read_when_its_exemplar_is_withdrawn(repo):
    sweep(repo, SOURCE)
    ((exemplar, _),) = left(repo.plan())
    repo.mark("--all")
    repo.git("checkout", "main", "--", exemplar)
    assert left(repo.plan()) == []


def test_undoing_the_exemplar_alone_brings_the_edit_back(repo):
    sweep(repo, SOURCE)
    (exemplar,) = left(repo.plan())
    repo.mark("--all")
    repo.mark("--undo", exemplar[0])
    assert left(repo.plan()) == [exemplar]


def shown(planned, *read):
    kept = keep_exemplars(planned.classification, read)
    with Workers(kept.change.files) as workers:
        assert failed_proofs(kept, workers, planned.codebase, rank_of) == []
    return [hunk.id for hunk in kept.hunks if not hunk.evidence]


def test_a_site_of_two_hunks_vouches_only_whole():
    old = "call@(\n    old_first,\n    kept,\n    old_last,\n)\n"
    planned = swept("py", old, old.replace("old_", "new_"), sites=8)
    assert shown(planned, "h2") == ["h0", "h1"]
    assert shown(planned, "h2", "h3") == ["h2", "h3"]


def test_an_exemplar_whose_lines_were_copied_stays():
    steps = "".join(f"    step_{n}()\n" for n in range(20))
    old, new = "def run():\n    begin()\n%s    finish()\n", "def other():\n" + steps
    before, after = ({f"m{n}.py": old % inside for n in range(8)} for inside in ("", steps))
    assert shown(Planned(before, after), "h1") == ["h1"]
    assert shown(Planned(before, after | {"z.py": new}), "h1")[0] == "h0"
