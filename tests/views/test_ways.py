"""Lists, removals, moves and near copies, in each view of a real change."""

import json
from textwrap import indent

from tests.views.sample import squeezed

BODY = "".join(f"    total_{n} = order.amount({n}) * rate_{n}\n" for n in range(30))
CHARGE = f"def charge(order):\n{BODY}    check_limit(order)\n{BODY.replace('total', 'fee')}    return order\n"


def reviewed(repo, base, head):
    repo.commit(base)
    repo.commit(head)
    return json.loads(repo.run("plan", "HEAD^!", "--format", "json").stdout)


def typed(annotation):
    return {
        f"billing/m{n}.py": f"import os\n\n\ndef total_{n}(order){annotation(n)}:\n    above = {n}\n    return order\n"
        for n in range(5)
    }


def test_a_list_shows_each_line_under_its_file_and_declaration_with_no_context(repo):
    kinds = ["int", "str", "int", "bytes", "int"]
    plan = reviewed(repo, typed(lambda n: ""), typed(lambda n: f" -> {kinds[n]}"))
    assert [hunk["listed"] for hunk in plan["hunks"]] == [True] * 5
    view = repo.run("show").stdout
    assert "above" not in view
    assert "── billing/m1.py:4 · total_1 4 - def total_1(order): 4 + def total_1(order) -> str:" in squeezed(view)
    added = [line.rpartition("-> ")[2] for line in view.splitlines() if " + def" in line]
    assert added == ["int:", "int:", "int:", "str:", "bytes:"]  # Like beside like.
    assert "above = 1" in repo.run("show", "h1").stdout
    assert "is listed" in repo.run("explain", "h1").stdout
    assert "list 10" in (text := repo.run("plan", "HEAD^!").stdout)
    assert "5 listed" in text
    assert "list 2 lines at L4" in repo.run("plan", "HEAD^!", "--format", "markdown").stdout


def test_a_skipped_sweep_opens_as_a_list_and_so_does_a_file_of_nothing_but_repeats(repo):
    def files(name):
        return {f"m{n}.py": f"def job_{n}(key):\n    above = {n}\n    return {name}(key)\n" for n in range(4)}

    plan = reviewed(repo, files("fetch_user"), files("load_user"))
    skipped = [hunk["path"] for hunk in plan["hunks"] if hunk["action"] == "skip"]
    assert len(skipped) == 3
    assert repo.run("show").stdout.count("+     return load_user") == 1
    listed = repo.run("show", "--list").stdout
    assert (listed.count("+     return load_user"), listed.count("above")) == (4, 1)
    alone = repo.run("show", skipped[0]).stdout
    assert "+     return load_user" in alone
    assert "▸" not in alone


def test_a_removal_is_its_header_and_one_row(repo):
    reviewed(repo, {"pay.py": f"import os\n\n\n{CHARGE}"}, {"pay.py": "import os\n"})
    view = repo.run("show").stdout
    assert "- def charge(order):" in view
    assert [line.strip() for line in view.splitlines() if "▸" in line] == ["▸ 59 more lines, removed with it"]
    assert "check_limit" not in view
    assert "check_limit" in repo.run("show", "--all").stdout


def test_a_near_copy_is_drawn_against_an_original_that_did_not_change(repo):
    refund = CHARGE.replace("charge", "refund").replace("    check_limit(order)\n", "")
    plan = reviewed(repo, {"pay/charge.py": CHARGE}, {"pay/refund.py": refund})
    view = repo.run("show").stdout
    assert "against pay/charge.py:1 in the base" in view
    assert "32 -     check_limit(order)" in view
    assert "rate_15" not in view
    inside = next(hunk["id"] for hunk in plan["hunks"] if hunk["why"] == "copy")
    assert "The original, at pay/charge.py:" in repo.run("explain", inside).stdout
    assert "against `pay/charge.py`" in repo.run("plan", "HEAD^!", "--format", "markdown").stdout
    assert "check_limit" in repo.run("plan", "HEAD^!", "--format", "html").stdout


def test_lines_that_only_change_depth_are_not_each_said_to_move(repo):
    members = "".join(f"    public int Get{n}()\n    {{\n        return Load({n});\n    }}\n\n" for n in range(6))
    body = f"public class Store\n{{\n{members}}}\n"
    reviewed(
        repo,
        {"Store.cs": f"namespace Shop\n{{\n{indent(body, '    ')}}}\n"},
        {"Store.cs": f"namespace Shop;\n\n{body}"},
    )
    assert "┌" not in repo.run("show").stdout
