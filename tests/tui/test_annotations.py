import json
import re

import pytest

from differential.grouping.choose import BackendOptions
from differential.pipeline import report_files
from tests.tui.driving import in_a_loop, reviewing, stored


@pytest.fixture
def reports(repo, tmp_path):
    repo.change(
        {"keep": ""}, {"a.py": "import os\nrate = 2\ntotal = rate / 0\n", "b.py": "def late():\n    return nope\n"}
    )
    findings = [("a.py", 1, "os is unused"), ("a.py", 3, "[b]Division by zero"), ("b.py", 2, "nope is undefined")]
    results = [
        {
            "message": {"text": text},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": path}, "region": {"startLine": line}}}],
        }
        for path, line, text in findings
    ]
    sarif = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}
    (tmp_path / "lint.sarif").write_text(json.dumps(sarif))
    (tmp_path / "lcov.info").write_text("SF:b.py\nDA:1,1\nDA:2,0\nend_of_record\n")
    return report_files([tmp_path / "lint.sarif", tmp_path / "lcov.info"], repo.path)


@in_a_loop
async def test_they_stand_at_their_lines_and_are_stepped_through_in_both_directions(repo, reports):
    async with reviewing(repo, reports=reports) as s:
        assert re.search(r"import os *\n.*lint.*os is unused", s.diff)
        gutters = [re.search(rf"(\d.)\+ +{code}", s.diff)[1] for code in ("def late", "return nope")]
        assert gutters[0] == "1 " and gutters[1] != "2 "
        visited = []
        for key in "}}}}{{":
            await s.press(key)
            visited.append(re.search("unused|zero|undefined", s.cursor)[0])
        assert visited == ["unused", "zero", "undefined", "unused", "undefined", "zero"]


@in_a_loop
async def test_one_is_dismissed_for_good_and_another_becomes_a_comment(repo, reports):
    async with reviewing(repo, reports=reports) as s:
        await s.press("}", "D")
        assert "os is unused" not in s.screen and "2 annotations" in s.screen
        await s.press("u")
        assert "os is unused" in s.diff
        await s.press("a", "D")
        assert "━━ Annotations" in s.diff and "os is unused" not in s.screen
        await s.type("c", "ctrl+s")
    assert [(each.line, "[b]Division by zero" in each.body) for each in stored(repo).comments] == [(3, True)]
    async with reviewing(repo, reports=reports) as s:
        await s.press("a")
        assert "nope is undefined" in s.diff and "a.py" not in s.diff


@in_a_loop
async def test_the_overview_has_an_agent_s_summary_and_leads_to_its_annotation(repo, tmp_path):
    repo.change({"keep": ""}, {"a.py": "rate = 2\ntotal = rate / 0\n"})
    request = repo.run("plan", "--dry-run", "--annotate", "--backend", "local")
    answer = {
        "state": re.search(r"[Ss]tate\W+([0-9a-f]{8,})", request.stdout + request.stderr)[1],
        "summary": "It works out a total.",
        "groups": [{"label": "Totals", "effort": "close", "classes": [each["id"] for each in repo.plan()["classes"]]}],
        "annotations": [{"path": "a.py", "line": 2, "quote": "rate / 0", "text": "This always raises."}],
    }
    (tmp_path / "answer.json").write_text(json.dumps(answer))
    async with reviewing(repo, keeps_overview=True, groups=tmp_path / "answer.json", backend=BackendOptions()) as s:
        assert "It works out a total." in s.screen
        await s.go_to("This always raises.")
        await s.press("enter")
        assert "This always raises." in s.cursor and "total = rate / 0" in s.diff
