"""SARIF's results, and which of them are shown."""

import json

import pytest

from differential.findings.reports import reported
from tests.reports.support import code, findings, lcov, planned, result, sarif, saved, uncovered


@pytest.fixture
def edited(repo):
    return repo.change({"a.py": code(), "b.py": code()}, {"a.py": code(3, 4, 9), "new.py": "fresh = 1\n"})


def test_only_findings_on_changed_lines_are_shown_and_the_rest_are_counted(edited):
    nowhere = {"message": {"text": "The project has no licence."}}
    plan = planned(edited, sarif(result(line=2), result(line=3), result(line=5), result("b.py", 3), nowhere))
    assert findings(plan) == [("a.py", 3, "Look.")]
    assert (plan.reports[0].findings, plan.reports[0].left_out, plan.reports[0].warning) == (1, 4, None)


@pytest.mark.parametrize(
    ("uri", "region", "lines"),
    [
        ("a.py", {"startLine": 1, "endLine": 12}, [(3, 9)]),
        ("a.py", {"startLine": 4, "endLine": 8}, [(4, 4)]),
        ("a.py", {"startLine": 5, "endLine": 8}, []),
        ("a.py", {"startLine": 2, "endLine": 3, "endColumn": 1}, []),
        ("a.py", {"startLine": 3, "endLine": 3, "endColumn": 1}, [(3, 3)]),
        ("a.py", {"startLine": "9"}, [(9, 9)]),
        ("a.py", {"startLine": None, "charOffset": 18}, [(3, 3)]),
        ("a.py", {"startLine": None, "byteOffset": 17}, []),
        ("a.py", {"startLine": None}, []),
        ("new.py", {"startLine": None}, [(1, 1)]),
    ],
)
def test_a_finding_stands_on_the_changed_lines_of_its_region(edited, uri, region, lines):
    plan = planned(edited, sarif(result(uri, region=region)))
    assert [(each.line, each.end_line) for each in plan.annotations] == lines


def test_suppressed_and_passing_results_are_not_findings(edited):
    hidden = [{"kind": kind} for kind in ("pass", "notApplicable", "informational")]
    hidden += [{"baselineState": "absent"}, {"suppressions": [{"kind": "inSource"}]}]
    hidden += [{"suppressions": [{"kind": "external", "status": "accepted"}]}]
    shown = [{"kind": "review"}, {"baselineState": "unchanged"}, {"suppressions": []}, {"suppressions": None}]
    shown += [{"suppressions": [{"status": "accepted"}, {"status": status}]} for status in ("underReview", "rejected")]
    plan = planned(edited, sarif(*(result(line=3, text=str(each), **each) for each in hidden + shown)))
    assert {text for _, _, text in findings(plan)} == set(map(str, shown))
    assert plan.reports[0].left_out == 0


def test_a_result_is_completed_from_its_run(edited):
    strings = {"m": {"text": "{0} hides [{1}](1) in {{braces}}"}}
    rule = {"id": "R1", "defaultConfiguration": {"level": "error"}, "messageStrings": strings}
    by_index = result(None, 3, location={"index": 1}, ruleIndex=0, message={"id": "m", "arguments": ["x", "y"]})
    by_index["relatedLocations"] = [{"id": 1}]
    artifacts = [{"location": {"uri": "b.py"}}, {"location": {"uri": "a.py"}}]
    report = sarif(
        by_index, result(line=4, text="Use f[0]({{}}) or f[0](1)."), driver={"rules": [rule]}, artifacts=artifacts
    )
    assert [(each.level, each.text) for each in planned(edited, report).annotations] == [
        ("error", "R1: x hides y in {braces}"),
        ("warning", "Use f[0]({{}}) or f[0](1)."),
    ]


def test_each_run_names_its_own_tool_and_one_that_failed_is_told(edited):
    first, second = json.loads(sarif(result(line=3))), json.loads(sarif(result(line=4), driver={"name": "types"}))
    second["runs"][0]["invocations"] = [{"executionSuccessful": False}]
    plan = planned(edited, json.dumps({**first, "runs": first["runs"] + second["runs"]}))
    assert [each.source for each in plan.annotations] == ["lint", "types"]
    assert "types failed" in plan.reports[0].warning


def test_an_unknown_level_is_told(edited):
    plan = planned(edited, sarif(result(line=3, level="CRITICAL")))
    assert plan.annotations[0].level == "warning" and "level that SARIF lacks" in plan.reports[0].warning


def test_a_clean_report_is_no_cause_for_a_warning(edited):
    assert planned(edited, sarif()).reports[0].warning is None


def test_a_flood_keeps_its_gravest(edited, monkeypatch):
    monkeypatch.setattr(reported, "MOST_FINDINGS", 2)
    levels = ["note", "warning", "note", "error", "note"]
    plan = planned(edited, sarif(*(result(line=3, text=str(at), level=each) for at, each in enumerate(levels))))
    assert [each.level for each in plan.annotations] == ["error", "warning"]
    assert plan.reports[0].left_out == 3 and "only the gravest" in plan.reports[0].warning


def test_a_finding_opens_its_hunk_and_coverage_does_not(repo):
    names = [f"m{number}.py" for number in range(9)]
    repo.change(
        *({name: f"{name[:2]} = 1\nsend({words})\n" for name in names} for words in ("order", "context, order"))
    )
    skipped = [hunk.path for hunk in planned(repo).hunks if hunk.action == "skip"]
    plan = planned(repo, sarif(result(skipped[0], 2)), lcov(skipped[1], {2: 0}))
    assert [hunk.path for hunk in plan.hunks if hunk.action == "skip"] == skipped[1:]
    assert uncovered(plan) == {skipped[1]: [2]}


def test_its_text_stays_text(edited):
    text = "\x1b[2Jgone\n::error::x <script>alert(1)</script> @all [a](https://example.invalid)"
    report = saved(edited, sarif(result(line=3, text=text), result("\x1b[2J/new.py"), driver={"name": "\x1b]0;l\x07"}))
    for format in ("text", "markdown", "html"):
        done = edited.run("plan", "--report", report, "--format", format)
        assert "gone" in done.stdout and "\x1b" not in done.stdout + done.stderr and "\n::error" not in done.stdout
    assert "<script>alert" not in done.stdout


def test_a_report_can_be_piped(edited):
    plan = edited.plan("--report", "-", stdin=sarif(result(line=3)).encode())
    assert (plan["reports"][0]["name"], len(plan["annotations"])) == ("stdin", 1)


def test_reports_from_a_trial_merge_land_on_the_lines_of_head(repo):
    repo.change({"a.py": code()}, {"a.py": code(8, 9)})
    repo.git("checkout", "main")
    repo.write({"a.py": "first()\nsecond()\n" + code()})
    repo.commit()
    repo.git("checkout", "--detach")
    repo.git("merge", "--no-edit", "topic")
    on_target, on_change = result(line=1, text="Not ours."), result(line=11, text="Ours.")
    plan = planned(repo, sarif(on_target, on_change), lcov("a.py", {8: 0, 10: 0, 11: 1}))
    assert findings(plan) == [("a.py", 9, "Ours.")]
    assert uncovered(plan) == {"a.py": [8]}


def test_the_lines_of_a_notebook_s_cells_are_not_taken_for_those_of_its_file(repo):
    def notebook(count, last):
        return json.dumps({"cells": [{"execution_count": count, "source": ["a = 1\n", last]}]}, indent=1)

    repo.change({"old.ipynb": notebook(1, "b")}, {"old.ipynb": notebook(2, "zed"), "new.ipynb": notebook(1, "y\n" * 9)})
    in_cells = [result(path, 4, "In a cell.", {"startColumn": 70}) for path in ("old.ipynb", "new.ipynb")]
    plan = planned(repo, sarif(*in_cells, result("old.ipynb", 7, "In the file.", {"snippet": {"text": "zed"}})))
    assert findings(plan) == [("new.ipynb", 1, "In a cell."), ("old.ipynb", 7, "In the file.")]
    assert (plan.reports[0].left_out, plan.reports[0].warning) == (1, None)


def test_a_tool_that_failed_is_named_briefly(edited):
    report = sarif(driver={"name": "lint " * 9_000}, invocations=[{"executionSuccessful": False}])
    assert len(planned(edited, report).reports[0].warning) < 150
