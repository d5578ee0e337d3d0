"""The reports in fixtures/reports, as their tools wrote them."""

import codecs

import pytest

from differential import make_plan
from tests.reports.support import REAL, add_shop, findings, planned, uncovered

PYTHON, SCRIPT, GO = "api/shop/cart.py", "web/src/cart.js", "server/price/cart.go"
UNCOVERED = {
    "coverage.xml": {PYTHON: [10, 11, 16]},
    "coverage.lcov": {PYTHON: [10, 11, 16]},
    "c8.lcov": {SCRIPT: [8, 9, 12, 13, 14, 15, 16, 17]},
    "nyc.xml": {SCRIPT: [8, 9, 14, 16]},
    "go.out": {GO: [10, 12, 14, 19, 20, 21]},
}
ALL = [REAL / name for name in ("ruff.sarif", "eslint.sarif", *UNCOVERED)]


@pytest.fixture
def shop(repo):
    return add_shop(repo)


@pytest.mark.parametrize("name", UNCOVERED)
def test_coverage(shop, name):
    plan = make_plan(shop.path, "main...topic", reports=[REAL / name])
    assert (uncovered(plan), plan.reports[0].warning) == (UNCOVERED[name], None)


def test_linters_and_coverage_through_the_command_line(shop):
    given = [f"--report={REAL / name}" for name in ("ruff.sarif", "eslint.sarif", "coverage.xml")]
    plan = shop.plan(*given)
    assert [(each["source"], each["level"], each["line"], each["text"]) for each in plan["annotations"]] == [
        ("ruff", "error", 3, "F401: `os` imported but unused"),
        ("ruff", "error", 8, "E711: Comparison to `None` should be `cond is None`"),
        ("ruff", "error", 10, "F841: Local variable `unused` is assigned to but never used"),
        ("coverage", "uncovered", 10, "Not run by any test."),
        ("coverage", "uncovered", 16, "Not run by any test."),
        ("ESLint", "error", 1, "no-unused-vars: 'path' is assigned a value but never used."),
        ("ESLint", "warning", 5, "eqeqeq: Expected '===' and instead saw '=='."),
        ("ESLint", "error", 8, "no-unused-vars: 'unused' is assigned a value but never used."),
    ]
    assert [(each["name"], each["format"], each["findings"], each["left_out"]) for each in plan["reports"]] == [
        ("ruff.sarif", "sarif", 3, 0),
        ("eslint.sarif", "sarif", 3, 0),
        ("coverage.xml", "cobertura", 0, 0),
    ]
    assert (plan["audit"]["measured_lines"], plan["audit"]["uncovered_lines"]) == (9, 3)
    counts = {(each["path"], each["name"]): each["uncovered"] for group in plan["groups"] for each in group["outline"]}
    assert [counts[PYTHON, "total"], counts[PYTHON, "refund"], counts[SCRIPT, "total"]] == [2, 1, None]
    again = shop.plan()
    assert again["annotations"] == again["reports"] == []


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"\n\n{text}\n\n".encode(),
        lambda text: text.rstrip().encode(),
    ],
    ids=["notepad", "powershell", "blank lines", "no last line break"],
)
def test_the_way_that_a_report_is_saved_makes_no_difference(shop, save):
    plan = planned(shop, *(save(path.read_text()) for path in ALL))
    assert len(findings(plan)) == 6
    assert plan.annotations == make_plan(shop.path, "main...topic", reports=ALL).annotations


@pytest.mark.parametrize("above", [1, -2])
def test_reports_of_another_version_are_not_used(shop, above):
    for path in (PYTHON, SCRIPT, GO):
        lines = (shop.path / path).read_text().splitlines(keepends=True)
        shop.commit({path: "".join(["\n", *lines] if above > 0 else lines[-above:])})
    plan = make_plan(shop.path, "main...topic", reports=ALL)
    assert plan.annotations == []
    assert all("is from another version of" in each.warning for each in plan.reports)
