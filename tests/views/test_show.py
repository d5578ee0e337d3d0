import hashlib

from rich.cells import cell_len

from differential.model.edit import Fact
from differential.model.plan import Since, Withdrawn
from differential.model.review import ReviewState
from differential.views.drawer import DARK, Drawer
from differential.views.explain import FACTS_IN_WORDS, explain_class, explain_hunk, explain_notices
from differential.views.index import Index
from differential.views.styled import Pen
from tests.support import alter
from tests.views.sample import GITHUB, Edit, build, filler, shop, show, squeezed, without_colour


def group(plan, name):
    return {hunk.id for hunk in Index(plan).in_group[name]}


def test_an_exemplar_and_its_fold():
    plan, texts = shop()
    assert show(plan, texts, Pen(72, False), only=group(plan, "g3"), context=1) == (
        """\
━━ g3  fetch_user → load_user  skim · 2 files · read 1 of 4 ━━━━━━━━━━━━
── api/orders.py:6 · checkout ──────────────────────────────────────────
   5   keep_4 = 4
   6 - buyer = fetch_user(30)
   6 + buyer = load_user(30)
   7   gap_0 = 0
▸ 3 repeats of orders.py:6 in 2 files

To see the hidden lines, add --list or --all.
When you have read it: differential mark g3
"""
    )


def test_groups_come_in_plan_order_and_deferred_text_only_with_all():
    plan, texts = shop()
    brief, whole = show(plan, texts), show(plan, texts, everything=True)
    labels = [f"{group.id}  {group.label}" for group in plan.groups]
    assert sorted(labels, key=brief.index) == labels
    for deferred in ("+ guest = load_user", "- def parse_headers", "+ def parse_headers", "+ httpx 0.28"):
        assert deferred in whole
        assert deferred not in brief
    assert "▸ moved unchanged from http/client.py to http/util.py, 5 lines" in brief
    assert "▸ uv.lock: generated, 2 lines" in brief


def test_a_skipped_piece_stays_beside_the_one_that_is_read_and_a_notice_under_its_line():
    assert (
        """\
  46   gap_39 = 39
  47┆~ seller = load_user(30)
  48 - admin = fetch_user(30)
  48 + admin = load_user(3000)
     ! also changes 30 → 3000
"""
    ) in show(*shop())


def test_a_long_run_of_other_pieces_keeps_its_edges():
    others = [Edit(f"a{n}\n", f"b{n}\n", 2) for n in range(20)]
    plan, texts = build({"a.py": [Edit("x\n", "y\n"), *others, Edit("v\n", "w\n")]}, [("A", "close"), ("B", "close")])
    view = squeezed(show(plan, texts, only=group(plan, "g1")))
    assert "3┆~ b1 4┆~ b2 ▸ 14 more lines, read in g2 19┆~ b17 20┆~ b18 21┆~ b19 22 - v" in view


def test_a_landing_that_is_read_says_where_it_came_from():
    assert "moved here from http/client.py:13 in get 21 + check_auth()" in squeezed(show(*shop()))


def test_what_was_seen_is_folded_unless_it_is_named():
    plan, texts = shop()
    state = ReviewState(frozenset({"h0", "h10"}))
    assert "\n▸ g3  fetch_user → load_user: seen\n" in show(plan, texts, state=state)
    assert "▸ 1 hunk already seen in http/retry.py, 2 lines" in show(plan, texts, state=state)
    assert "─ seen 1 + class RetryPolicy" in squeezed(show(plan, texts, only={"h10"}, opened={"h10"}, state=state))


def test_seen_repeats_join_the_line_of_what_was_seen_and_a_new_one_does_not():
    plan, texts = shop()
    repeats = [hunk for hunk in plan.hunks if hunk.why == "repeat"]
    state = ReviewState(frozenset(hunk.id for hunk in [plan.hunks[0], *repeats[1:]]))
    view = show(plan, texts, state=state, only={"h0", *(hunk.id for hunk in repeats)})
    assert [line.partition(" in ")[0] for line in view.splitlines() if line.startswith("▸")] == [
        "▸ 1 repeat of orders.py:6",
        "▸ 3 hunks already seen",
    ]


def test_what_was_withdrawn_is_listed():
    plan, texts = shop()
    gone = Withdrawn(path="auth.py", scope="login", old_count=0, new_count=2)
    state = ReviewState(since=Since(head="c" * 40, new=[], changed=[], withdrawn=[gone]))
    assert "Withdrawn from auth.py in login: 2 added lines gone\n" in show(plan, texts, state=state)


def test_changed_words_and_syntax_are_coloured():
    plan, texts = shop()
    view = show(plan, texts, Pen(100, True))
    assert f"48;5;{DARK.tints['+'].words.background}m3000\x1b" in view
    assert f"38;5;{DARK.syntax['keyword']};48;5;{DARK.tints['+'].line.background}mclass\x1b" in view
    assert squeezed(without_colour(view)) == squeezed(show(plan, texts))


def test_on_a_screen_long_lines_wrap_beside_the_gutter():
    line = "\tcall(" + "'幅広い', value,\t" * 30 + ")"
    plan, texts = build({"a.py": [filler(2), Edit("", line + "\n")]})
    view = without_colour(show(plan, texts, Pen(60, True), wraps=True))
    assert max(map(cell_len, view.splitlines())) <= 60
    assert "".join(line.split()) in "".join(view.replace("↪ +", "").split())


def test_a_missing_last_newline_is_said():
    view = squeezed(show(*build({"a.txt": ["a\n", Edit("b", "b\n")]})))
    assert "2 - b \\ no newline at the end of the file 2 + b" in view


def test_hunks_link_to_the_forge():
    plan, texts = shop()
    alter(plan.source, pull_request=GITHUB)
    anchor = f"{GITHUB.url}/files#diff-{hashlib.sha256(b'http/client.py').hexdigest()}"
    view = show(plan, texts, everything=True)
    assert f"{anchor}R21\n" in view
    assert f"{anchor}L13\n" in view


def drawer():
    plan, texts = shop()
    return Drawer(Index(plan), texts, Pen(100, False))


def explained(hunk):
    drawing = drawer()
    return squeezed(explain_hunk(drawing, drawing.index.hunks[hunk]))


def test_explain_a_repeat_shows_it_and_its_exemplar():
    view = explained("h4")
    assert view.startswith(
        "h4 at api/users.py:25 is skipped: it repeats h0. Class C0 · repeated edit · 4 hunks in 2 files, 8 lines"
        " Edit fetch_user → load_user Why The reason for a sweep class. Group g3 · fetch_user → load_user Skim:"
    )
    assert (
        view.index("+ guest = load_user") < view.index("The code that it repeats") < view.index("+ buyer = load_user")
    )


def test_explain_an_exemplar_a_move_and_a_generated_hunk():
    assert "is read, and stands for 3 skipped repeats." in explained("h0")
    move = explained("h6")
    assert "is skipped: it moved unchanged to h12." in move
    assert move.index("- def parse_headers") < move.index("The other end") < move.index("+ def parse_headers")
    assert "is not shown: its file is generated." in explained("h13")


def test_explain_a_class_lists_its_members():
    drawing = drawer()
    view = squeezed(explain_class(drawing, drawing.index.classes["C0"]))
    assert "h3 at api/users.py:4 is skipped: it repeats h0" in view
    assert "+ buyer = load_user" in view


def test_explain_a_missed_site():
    assert "still says fetch_user" in explain_notices(drawer(), "jobs/mail.py:3")
    assert explain_notices(drawer(), "api/orders.py:48") is None


def test_every_fact_of_a_proof_has_its_words():
    assert set(FACTS_IN_WORDS) == set(Fact)
