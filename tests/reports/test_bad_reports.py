"""Reports that cannot be read, and those that are from another version."""

import gzip
import os

import pytest

from differential import DifferentialError, make_plan
from differential.config import Config
from differential.events import Events, KeptWarnings
from differential.findings.reports.report_file import LARGEST_REPORT
from differential.git.repository import Repository
from differential.pipeline import report_files
from differential.review.planning import PlanArguments
from tests.reports.support import cobertura, code, findings, lcov, planned, result, sarif, saved, uncovered


@pytest.fixture
def edited(repo):
    return repo.change({"a.py": code(), "b.py": code(length=9)}, {"a.py": code(3), "b.py": code(2, length=9)})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "it is empty"),
        ("TOKEN=private\n", "does not start as any known format"),
        (gzip.compress(b"SF:a.py", mtime=0), "compressed"),
        (b"SQLite format 3\0", "a database"),
        (sarif(result())[:-9], "JSON is damaged or cut short"),
        ('{"runs": [], "x": ' + "[" * 100_000, "JSON is damaged"),
        ('[{"filePath": "private"}]', "no SARIF runs"),
        ('{"version": "1.0.0", "runs": []}', "SARIF 1"),
        (sarif(result(), result(line="private")), "result 2 is not valid SARIF"),
        (lcov("a.py", {3: 0})[:-9], "record at line 1 is cut short"),
        ("TN:\nSF:b.py\nDA:1,1\n" + lcov("a.py", {3: 0}), "record at line 2 is cut short"),
        (lcov("a.py", {2: 1, 3: "private"}), "line 3 is not DA:LINE,COUNT"),
        ("mode: set\na.py:3.1,3.4 1 0\nprivate\n", "line 3 is not a block"),
        ("mode: set\na.py:3.1,3.4 1 0\na.py:4.1,4.", "line 3 is not a block"),
        (cobertura("a.py", {3: 0})[:-9], "XML is damaged or cut short"),
        (cobertura("a.py", {"private": 0}), "lacks a valid"),
        ('<report name="private"/>', "JaCoCo"),
        ("<coverage><project/></coverage>", "Clover"),
        ('<!DOCTYPE coverage [<!ENTITY a "a.py">]>' + cobertura("&a;", {3: 0}), "entities"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_report_that_cannot_be_parsed_names_the_cause_and_is_not_quoted(edited, content, cause):
    with pytest.raises(DifferentialError) as caught:
        planned(edited, content)
    message = caught.value.message
    assert message.startswith("Cannot parse the report report: ") and cause in message and "private" not in message


def test_a_dtd_is_not_read(edited):
    definitions = saved(edited, '<!ENTITY name "a.py">', "coverage.dtd")
    plan = planned(edited, f'<!DOCTYPE coverage SYSTEM "{definitions.as_uri()}">' + cobertura("&name;", {3: 0}))
    assert uncovered(plan) == {} and "matches no file" in plan.reports[0].warning


def test_a_report_that_is_missing_or_too_large_is_refused_before_the_change_is_read(edited):
    large = saved(edited, "")
    os.truncate(large, LARGEST_REPORT + 1)
    for report, words in (("none.xml", "No such file"), (large, "larger than 200 MB")):
        done = edited.run("plan", "no-such-branch", "--report", report)
        assert (done.returncode, words in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("stale", "cause"),
    [
        (result(line=40), "line 40, and the file has 12 lines"),
        (result(line=5, region={"startColumn": 30}), "column 30 of line 5"),
        (result(line=3, region={"snippet": {"text": "step_3()"}}), "other code at line 3"),
    ],
)
def test_a_file_that_does_not_fit_costs_only_its_own_findings(edited, stale, cause):
    plan = planned(edited, sarif(result(line=3), stale, result("b.py", 2)))
    assert (findings(plan), plan.reports[0].left_out) == ([("b.py", 2, "Look.")], 2)
    assert "another version of a.py" in plan.reports[0].warning and cause in plan.reports[0].warning


@pytest.mark.parametrize("snippet", ["new,  new", "step_2()\nstep_3(new, new, new, )\n", "REDACTED"])
def test_a_snippet_may_be_more_or_less_than_the_line(edited, snippet):
    assert findings(planned(edited, sarif(result(line=3, region={"snippet": {"text": snippet}}))))


def test_a_checksum_tells_an_edit_that_moves_no_line(edited):
    assert "line 3 has another checksum" in planned(edited, lcov("a.py", {3: "0," + "A" * 22})).reports[0].warning


def test_a_file_that_was_saved_after_the_report_does_not_fit(edited):
    report = saved(edited, sarif(result(line=3), result("b.py", 2)))
    edited.write({"a.py": code(3, 4)})
    assert len(edited.plan("--report", saved(edited, report.read_bytes()))["annotations"]) == 2
    os.utime(report, (0, 1))
    plan = edited.plan("--report", report)
    assert [each["path"] for each in plan["annotations"]] == ["b.py"]
    assert "edited after the report was made" in plan["reports"][0]["warning"]


@pytest.mark.parametrize(("saved_at", "is_doubted"), [(10, False), (30, True), (4_000_000_000, False)])
def test_a_file_that_was_saved_between_the_report_and_the_commit_raises_a_doubt(edited, saved_at, is_doubted):
    report = saved(edited, sarif(result(line=3)))
    os.utime(report, (0, 20))
    os.utime(edited.path / "a.py", (0, saved_at))
    plan = make_plan(edited.path, "main...topic", reports=[report])
    assert len(plan.annotations) == 1
    assert ("older than the last save of a.py" in str(plan.reports[0].warning)) == is_doubted


def test_a_review_knows_what_was_edited_since_it_read_the_report(edited):
    report = saved(edited, sarif(result(line=3), result("b.py", 2)))
    arguments = PlanArguments(["main...topic"], reports=report_files([report], edited.path))

    def take_in():
        events = KeptWarnings(Events(), passes_on=False)
        plan = arguments.review(Repository.open(edited.path), Config(), events).plan
        return [each.path for each in plan.annotations], " ".join(events.warnings)

    assert take_in() == (["a.py", "b.py"], "")
    edited.commit({"a.py": code(3, 4)})
    paths, warning = take_in()
    assert paths == ["b.py"] and "edited after the report was made" in warning
    os.utime(report, (0, 1))  # The tool has run again.
    assert take_in() == (["a.py", "b.py"], "")
    report.unlink()
    paths, warning = take_in()
    assert paths == [] and "Cannot read the report" in warning


@pytest.mark.parametrize("planned_version", ["main...topic", "--staged"])
def test_a_report_of_edits_that_are_not_planned_does_not_land_on_other_lines(edited, planned_version):
    if planned_version == "--staged":
        edited.git("reset", "-q", "--soft", "main")
    edited.write({"a.py": "step_0()\n" + code(3)})
    report = saved(edited, sarif(result(line=3, text="About step_2."), result("b.py", 2)))
    plan = edited.plan(planned_version, "--report", report)
    assert [each["path"] for each in plan["annotations"]] == ["b.py"]
    assert "a.py: it was made after uncommitted edits" in plan["reports"][0]["warning"]


def test_a_report_from_elsewhere_fits_whatever_another_branch_has_checked_out(edited):
    edited.git("checkout", "-q", "main")
    edited.write({"a.py": "other = 1\n"})
    assert findings(planned(edited, sarif(result(line=3)))) == [("a.py", 3, "Look.")]
