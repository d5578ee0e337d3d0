import pytest
from rich.cells import cell_len

from bench.corpus import planned
from differential.model.change import Commit
from differential.model.plan import Location, Notice, PullRequest
from differential.model.review import ReviewState
from differential.views.first_screen import render_text
from differential.views.styled import width_of
from tests.grouping.changes import classify, function
from tests.support import alter
from tests.views.sample import Edit, build, shop, squeezed, without_colour


def text(plan, width=80, **options):
    return render_text(plan, width=width, **{"colour": False, **options})


def test_the_whole_view():
    assert text(shop()[0]) == (
        """\
main...HEAD · 7 files · 23 lines
██████████░░░░░░░░░░░░··  code 10 · skip 11 · generated 2

! api/orders.py:48  also changes 30 → 3000
! jobs/sync.py:12   still says fetch_user
                    also at jobs/mail.py:3

Read closely
  g1  Add RetryPolicy                     1 file   3 lines
      retry.py
  g2  Use RetryPolicy in the client       3 files  5 lines
      orders.py, client.py
      bin/run: mode 100644 → 100755
Skim
  g3  fetch_user → load_user              2 files  read 1 of 4
  g4  Move parse_headers to http/util.py  2 files  moved unchanged, 5 lines
Generated
  g5  uv.lock                             1 file   2 lines

Read it: differential show
"""
    )


def test_colour_adds_nothing_but_colour():
    plan, _ = shop()
    assert without_colour(text(plan, colour=True)) == text(plan) != text(plan, colour=True)


@pytest.mark.parametrize("width", [40, 60, 80, 120])
def test_long_and_wide_text_wraps_and_none_is_lost(width):
    path, label = "深い/" * 30 + "file.py", "Rework 再試行 " + "policy " * 20 + "finally"
    notice = Notice(kind="suppression", message="word " * 40 + "end", path=path, line=1)
    plan, _ = build({path: [Edit("a\n", "b\n")]}, [(label, "close")], notices=(notice,))
    view = text(plan, width)
    assert max(map(cell_len, view.splitlines())) <= width
    assert (view.count("policy"), view.count("word"), view.count("深")) == (20, 40, 30)


def test_a_console_without_unicode_gets_ascii_signs():
    view = text(shop()[0], ascii_only=True)
    assert view.isascii()
    assert "fetch_user -> load_user" in view


def test_a_tiny_share_still_shows_in_the_bar():
    sites = [Edit("a\n", "b\n", repeats="first") for _ in range(500)]
    plan, _ = build({"a.py": [Edit("a\n", "b\n", name="first"), *sites]}, [("a → b", "skim")])
    assert text(plan).splitlines()[1].startswith("█" + "░" * 23 + "  code 2 · skip 1,000")


def test_a_flood_of_notices_is_counted_and_hides_no_other_kind():
    odd = [Notice(kind="odd_one_out", message="differs", path="a.py", line=n) for n in range(1, 30)]
    places = [Location(path="b.py", line=n) for n in range(1, 11)]
    last = Notice(kind="deleted_test", message="deletes a test", path="t.py", line=1, also_at=places)
    view = squeezed(text(build({"a.py": [Edit("a\n", "b\n")]}, notices=(*odd, last))[0]))
    assert view.count("differs") == 5
    assert (
        "deletes a test also at b.py:1, b.py:2, b.py:3, b.py:4, b.py:5, b.py:6 and 4 more ! and 24 more odd_one_out"
        in view
    )


def test_a_notice_stands_with_its_line():
    notice = Notice(kind="dangling_reference", message="still calls it", path="b.py", line=9, text="x = " + "f()" * 40)
    view = text(build({"a.py": [Edit("a\n", "b\n")]}, notices=(notice,))[0])
    assert f"! b.py:9  still calls it\n          x = {'f()' * 21}...\n" in view


def test_a_request_s_title_takes_the_place_of_a_subject():
    plan, _ = shop()
    alter(plan.source, commits=[Commit(id="a", subject="wip")], commit_count=1)
    assert text(plan).splitlines()[1] == '"wip"'
    alter(plan.source, pull_request=PullRequest(forge="github", number=1, url=None, title="Retry failed calls"))
    assert text(plan).splitlines()[1:3] == ['"Retry failed calls"', '  "wip"']


def test_outlines_give_way_so_that_every_group_is_on_the_screen(repo):
    def module(n):
        return "\n\n".join(function(f"a_rather_long_name_{n}_{k}", lines=16) for k in range(20))

    after = {f"area{n}/m{n}.py": module(n) for n in range(11)}
    lines = text(planned(classify(repo, {"README.md": "Hi.\n"}, after))).splitlines()
    groups = [at for at, line in enumerate(lines) if line.startswith("  g")]
    assert (len(groups) > 8, len(lines) <= 40) == (True, True)
    assert all(lines[at + 1].strip().startswith("+ a_rather") for at in groups)


def test_the_last_lines_say_what_has_scrolled_away_and_what_to_do():
    files = {f"{n}.py": [Edit("a\n", "b\n", n + 1)] for n in range(30)}
    notice = Notice(kind="symlink", message="now a link", path="0.py", line=None)
    plan, _ = build(files, [("Edit", "close")] * 30, notices=(notice,))
    assert text(plan).endswith("\nRead it: differential show · 1 notice above\n")
    assert text(plan, state=ReviewState(frozenset(hunk.id for hunk in plan.hunks))).endswith(
        "All seen. To look again: differential show --all\n"
    )


def test_a_backend_that_left_hunks_out_is_not_rounded_up():
    assert "its first answer placed 99% of the hunks" in text(shop(backend="work", coverage=0.999)[0])


def test_widths_agree_with_the_library_that_draws_the_reviewer():
    assert [code for code in range(0x3100) if width_of(chr(code)) != cell_len(chr(code))] == []
