"""Annotations stand at their line with their source, and lines that no test ran have a mark."""

import json

import pytest

from differential.model.plan import Annotation
from differential.model.review import ReviewState
from differential.views.drawer import Drawer
from differential.views.explain import explain_each, explain_hunk
from differential.views.first_screen import render_text
from differential.views.index import Index
from differential.views.layout import Showing
from differential.views.markdown import render_markdown
from differential.views.show_formats import render_diff, render_hunks_json, render_quickfix
from differential.views.styled import Pen
from tests.support import alter
from tests.views.sample import shop, show, squeezed

FINDING = Annotation("ruff", "warning", "http/retry.py", 2, 2, "Too many.")


def annotated(*annotations):
    plan, texts = shop()
    alter(plan, annotations=annotations)
    return plan, texts


def test_a_finding_stands_under_the_first_of_its_lines():
    view = show(*annotated(FINDING, Annotation("lint", "note", "http/client.py", 32, 33, "Slow.")))
    assert "   2 +     attempts = 4\n     ◆ ruff: Too many.\n" in view
    assert "run(send, request)\n     ◆ lint (note): Slow.\n" in view


def test_a_finding_on_a_removed_line_stands_under_that():
    gone = Annotation("work", "warning", "api/orders.py", 48, 48, "It was 30.", old_line=48)
    assert "  48 - admin = fetch_user(30)\n     ◆ work: It was 30.\n  48 + " in show(*annotated(gone))


VIEWS = {
    "text": lambda index, _, state: render_text(index.plan, state, width=80, colour=False),
    "markdown": lambda index, _, state: render_markdown(index.plan, state),
    "show": lambda index, texts, state: show(index.plan, texts, state=state),
    "patch": lambda index, texts, _: b"".join(render_diff(index, texts, Showing(), {})).decode(),
    "quickfix": lambda index, *_: "".join(render_quickfix(index, Showing(), str)),
    "json": lambda index, texts, _: json.dumps(json.loads(render_hunks_json(index, texts, Showing()))["annotations"]),
    "group": lambda index, *_: explain_each(index, index.in_group["g1"], Pen(80, False), index.plan.groups[0]),
    "hunk": lambda index, texts, _: explain_hunk(Drawer(index, texts, Pen(80, False)), index.in_group["g1"][0]),
}


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_has_a_finding_with_its_source_until_it_is_dismissed(view):
    plan, texts = annotated(FINDING, Annotation("coverage", "uncovered", "http/retry.py", 1, 1, "Not run."))
    state, dismissed = ReviewState(), ReviewState(dismissed=frozenset([FINDING]))
    said = VIEWS[view](Index(plan, state), texts, state)
    assert "ruff" in said and "Too many." in said and "http/retry.py" in said
    assert ("Not run." in said) == (view == "json")
    assert "Too many." not in VIEWS[view](Index(plan, dismissed), texts, dismissed)


def test_a_flood_from_one_tool_hides_no_other_source():
    flood = [Annotation("lint", "warning", "http/retry.py", 1, 1, f"Fault {number}.") for number in range(50)]
    screen = render_text(annotated(*flood, FINDING)[0], width=80, colour=False)
    assert len(screen.splitlines()) <= 40
    assert "ruff: Too many." in screen and "◆ and 45 more from lint" in screen


def test_coverage_marks_the_gutter_and_takes_the_place_of_the_guess(repo, tmp_path):
    text = "def pay(a):\n    if a:\n        return 1\n    return 2\n\n\ndef fee():\n    return 3\n"
    repo.change({"README.md": "Hi.\n"}, {"pay.py": text})
    report = tmp_path / "lcov.info"
    report.write_text("SF:pay.py\nDA:1,1\nDA:2,1\nDA:3,0\nDA:4,1\nDA:7,1\nDA:8,1\nend_of_record\n")
    screen = squeezed(repo.run("plan", "--report", report).stdout)
    assert "+ pay 4 1 line not run" in screen and "+ fee 2 covered" in screen and "no test found" not in screen
    view = repo.run("show").stdout
    assert "   3°+         return 1\n   4 +     return 2\n" in view and "° marks a line that no test ran." in view


def test_the_first_screen_says_what_to_check_in_a_group_to_skim_too():
    plan, _ = shop(backend="work")
    alter(next(group for group in plan.groups if group.effort == "skim"), check="The callers by name.")
    assert "To check: The callers by name." in render_text(plan, width=80, colour=False)
