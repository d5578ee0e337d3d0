import pytest

from tests.reports.support import cobertura, code, lcov, planned, uncovered


@pytest.fixture
def edited(repo):
    return repo.change({"a.py": code(), "b.py": code()}, {"a.py": code(3, 4, 5, 9)})


def test_reports_add_up_and_only_changed_lines_count(edited):
    unit, whole = lcov("a.py", {1: 0, 3: 0, 4: 0, 5: 2}), cobertura("a.py", {3: 1, 5: 0, 9: 0})
    for plan in (planned(edited, unit, whole), planned(edited, whole, unit)):
        assert uncovered(plan) == {"a.py": [4, 9]}
        assert (plan.audit.measured_lines, plan.audit.uncovered_lines) == (4, 2)


@pytest.mark.parametrize(
    "report",
    [
        lcov("a.py", {3: 0, 4: "1.2e+06", 5: -3}) + "TN:other\n" + lcov("./a.py", {3: 0, 4: 0}),
        "# Merged.\n" + lcov("a.py", {3: 0}) + lcov("b.py", {3: 1}),
        "mode: set\na.py:3.1,4.5 2 0\nmode: set\nb.py:3.1,3.5 1 1\na.py:4.1,4.5 1 1\na.py:9.1,9.2 0 0\n",
    ],
)
def test_a_line_ran_if_any_record_says_so(edited, report):
    assert uncovered(planned(edited, report)) == {"a.py": [3]}


def test_a_function_s_first_line_ran_if_it_was_called(edited):
    functions = "FN:3,5,idle\nFN:4,end_of_record\nFN:9,defined\nFNDA:0,idle\nFNDA:2,end_of_record\nFNDA:0,defined\n"
    plan = planned(edited, f"SF:a.py\n{functions}DA:9,1\nend_of_record\n")
    assert (uncovered(plan), plan.audit.measured_lines) == ({"a.py": [3]}, 3)


def test_a_report_of_other_files_says_so_unless_no_such_file_changed(edited):
    assert (
        "measures none of the changed files, such as a.py" in planned(edited, lcov("b.py", {1: 1})).reports[0].warning
    )
    edited.commit({"a.py": code(), "README.md": "Words.\n"})
    assert planned(edited, lcov("b.py", {1: 1})).reports[0].warning is None


def test_the_outline_counts_a_line_for_the_declaration_that_holds_it(repo):
    old = (
        "def shrunk():\n    a()\n    b(1, 2)\n    del c\n\ndef signed():\n    d()\n\ndef edited():\n    e()\n    f()\n"
    )
    new = "def shrunk():\n    a()\n\ndef signed(x):\n    d()\n\ndef edited():\n    return [x for x in y]\n"
    new += (
        "    f()\nclass Policy:\n    limit = 3\n\n    def delay(self):\n        wait()\n        again()\n\nfinish()\n"
    )
    repo.change({"a.py": old}, {"a.py": new})
    hits = {1: 1, 2: 0, 4: 1, 5: 0, 7: 1, 8: 1, 10: 1, 11: 1, 13: 1, 14: 0, 15: 0, 17: 0}
    counts = {each.name: each.uncovered for group in planned(repo, lcov("a.py", hits)).groups for each in group.outline}
    assert counts == {"shrunk": None, "signed": None, "edited": 0, "Policy": 0, "Policy.delay": 2}
