import hashlib

import pytest

from differential.views.markdown import render_markdown
from tests.support import alter
from tests.views.sample import GITHUB, GITLAB, Edit, build, shop


def linked(request):
    plan, _ = shop()
    alter(plan.source, pull_request=request)
    return render_markdown(plan)


def test_the_headline_then_notices_then_groups_with_details_folded():
    document = render_markdown(shop()[0])
    order = ["code 10 · skip 11", "### 2 notices", "### Read closely", "**g1**", "### Skim", "### Generated"]
    assert sorted(order, key=document.index) == order
    assert document.count("<details>") == document.count("</details>") == 5
    assert "- `api/orders.py`: **read 2 lines** at L6; 1 repeat (2 lines)" in document
    assert "left out" not in document


def test_links_to_github():
    document = linked(GITHUB)
    anchor = f"{GITHUB.url}/files#diff-{hashlib.sha256(b'api/orders.py').hexdigest()}"
    assert f"[`api/orders.py:48`]({anchor}R48)" in document
    assert f"[L6]({anchor}R6)" in document
    assert f"[`jobs/sync.py:12`](https://forge.example/shop/api/blob/{'b' * 40}/jobs/sync.py#L12)" in document


def test_links_to_gitlab_name_a_line_by_both_sides_of_the_uncut_hunk():
    document = linked(GITLAB)
    assert f"{GITLAB.url}/diffs#{hashlib.sha1(b'api/orders.py').hexdigest()}_49_48)" in document
    assert f"{hashlib.sha1(b'http/retry.py').hexdigest()}_0_1)" in document
    assert "https://forge.example/shop/api/-/blob/" in document


@pytest.fixture(scope="module")
def huge():
    files = {f"src/{'長' * 20}/{n}.py": [Edit("a\n", "b\n", n % 300 + 1)] for n in range(3000)}
    plan, _ = build(files, [(f"Purpose {n} " + "é" * 80, "close") for n in range(300)])
    alter(plan.source, pull_request=GITHUB)
    return plan


@pytest.mark.parametrize("limit", [250_000, 65_536, 40_000])
def test_detail_is_dropped_before_any_group(huge, limit):
    document = render_markdown(huge, limit=limit)
    assert len(document.encode()) <= limit
    assert all(f"**{group.id}** " in document for group in huge.groups)
    assert "Some detail was left out" in document


def test_groups_that_cannot_each_have_a_line_are_still_counted(huge):
    document = render_markdown(huge, limit=1_000)
    assert len(document.encode()) <= 1_000
    assert "300 groups: g1 to g300, 6,000 lines" in document
