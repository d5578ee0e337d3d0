"""The step through which annotations enter a plan, whatever their source."""

import pytest

from differential.findings.annotations import annotated
from differential.model.plan import Annotation
from tests.grouping.changes import classify, plan, sites


@pytest.fixture
def sweep(repo):
    built = "".join(f"build({n})\n" for n in range(60))
    before = {".differential.toml": 'generated = ["out/**"]\n', "out/a.js": "", **sites("fetch_user", 12)}
    return classify(repo, before, {"out/a.js": built, **sites("load_user", 12)})


def at(path, line, level="warning", text="Look here.", old_line=None):
    return Annotation("ruff", level, path, line, line, text, old_line)


def shown(made):
    return {hunk.path for hunk in made.hunks if hunk.action == "read" or hunk.drawn_open}


@pytest.mark.parametrize("finding", [at("jobs/job7.py", 2), at("jobs/job7.py", 3, old_line=2), at("out/a.js", 30)])
def test_a_finding_opens_its_hunk_and_no_other(sweep, finding):
    before, after = plan(sweep), plan(annotated(sweep, [finding]))
    assert finding.path not in shown(before)
    assert shown(after) == shown(before) | {finding.path}
    assert (after.annotations, after.audit.failed_proofs) == ((finding,), ())
    assert after.audit.read_hunks == sum(hunk.action == "read" for hunk in after.hunks)


def test_coverage_opens_nothing(sweep):
    assert shown(plan(annotated(sweep, [at("jobs/job7.py", 2, "uncovered")]))) == shown(plan(sweep))


def test_annotations_add_up_in_order_each_once_and_only_in_changed_files(sweep):
    first, second, third = at("jobs/job1.py", 1), at("jobs/job1.py", 2), at("jobs/job2.py", 2)
    twice = annotated(annotated(sweep, [third, second]), [at("other.py", 1), first, third])
    assert twice.annotations == (first, second, third)


def test_their_text_is_one_short_line_that_no_terminal_obeys(sweep):
    [kept] = annotated(sweep, [at("jobs/job1.py", 2, text="a\x1b[2J\n::error::b" + "c" * 9000)]).annotations
    assert kept.text.startswith("a\\x1b[2J ::error::bc")
    assert len(kept.text) < 600
