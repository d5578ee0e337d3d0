"""Each kind of comment arrives where it belongs, and says what it should."""

import pytest
from markdown_it import MarkdownIt

from differential.forges.request_api import unmarked
from tests.submit.support import PAY, numbered, push, thread_with, times_posted

only_gitlab = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)

# Where a comment is written, and the path, side, first line of a range and last line that the forge then has.
PLACED = {
    "an added line": (("pay.py", 10), ("pay.py", "head", None, 10)),
    "a range": (("pay.py", 10, 12), ("pay.py", "head", 10, 12)),
    "context whose numbers differ": (("pay.py", 14), ("pay.py", "head", None, 14)),
    "from context into new lines": (("pay.py", 8, 11), ("pay.py", "head", 8, 11)),
    "a removed line": (("pay.py", 40, None, "base"), ("pay.py", "base", None, 40)),
    "removed lines": (("pay.py", 10, 11, "base"), ("pay.py", "base", 10, 11)),
    "context by its old number": (("pay.py", 13, None, "base"), ("pay.py", "head", None, 14)),
    "new in a renamed file": (("new_name.py", 5), ("new_name.py", "head", None, 5)),
    "old in a renamed file": (("new_name.py", 5, None, "base"), ("new_name.py", "base", None, 5)),
    "in a deleted file": (("gone.py", 1, None, "base"), ("gone.py", "base", None, 1)),
    "in an added file": (("added.py", 1, 3), ("added.py", "head", 1, 3)),
    "all of a file": (("pay.py",), ("pay.py", "head", None, None)),
    "all of a deleted file": (("gone.py",), ("gone.py", "head", None, None)),
}


def where(thread):
    return thread.path, thread.side, thread.start, thread.line


@pytest.mark.parametrize("too_long", [False, True])
def test_comments_on_the_diff_arrive_in_place(forge, me, too_long):
    forge.too_long = {file.path for file in forge.files} if too_long else set()
    for name, (place, _) in PLACED.items():
        me.comment(f"<{name}>", *place)
    done = me.submit()
    assert {name: where(thread_with(forge, f"<{name}>")) for name in PLACED} == {n: PLACED[n][1] for n in PLACED}
    assert (done.stderr, forge.drafts()) == ("", [])
    assert len(forge.summaries()) == {"github": 1, "gitlab": 0}[forge.name]
    assert [(each.posted, each.forge_id) for each in me.comments()] == [
        (True, thread_with(forge, each.body).id) for each in me.comments()
    ]
    assert len(me.comments()) == len(PLACED)


@pytest.mark.parametrize("too_long", [False, True])
def test_what_the_diff_does_not_show_goes_into_the_body_with_its_place(forge, me, too_long):
    forge.too_long = {"pay.py"} if too_long else set()
    me.comment("Far from any change.", "pay.py", 25, suggestion="pay_24 = 0")
    me.comment("Over two hunks.", "pay.py", 12, 39)
    me.comment("Old, and not shown.", "pay.py", 55, None, "base")
    me.comment("Not in the change.", "untouched.py", 1)
    me.comment("About all of it.")
    assert me.submit("-m", "Close.").stderr == "", "the preview knew, so the forge had nothing to refuse"
    (body,) = map(unmarked, forge.summaries())
    assert body.startswith("Close.\n\n---\n\nAbout all of it.")
    link = f"{forge.site}/shop/till/{'-/' * (forge.name == 'gitlab')}blob/{forge.head}/pay.py#L25"
    assert f"On [`pay.py:25`]({link}):\n\n> ```\n> pay_24 = 24\n> ```\n\nFar from any change." in body
    assert "Suggested instead:\n\n> ```\n> pay_24 = 0\n> ```" in body
    assert all(place in body for place in ("`pay.py:12-39`", "`pay.py:55` in the old version", "`untouched.py:1`"))
    assert [thread for thread in forge.threads if thread.path] == []
    assert all(each.posted for each in me.comments())


@pytest.mark.parametrize("keeps_failed_drafts", [False, True])
def test_a_line_that_the_forge_refuses_after_all_goes_into_the_body(forge, me, keeps_failed_drafts):
    forge.unplaceable, forge.keeps_failed_drafts = {"added.py"}, keeps_failed_drafts
    refused = me.comment("Why negative?", "added.py", 3, suggestion="    return total")
    me.comment("Which limit?", "pay.py", 10)
    assert f"refused {refused} as inline" in me.submit().stderr
    (body,) = forge.summaries()
    assert ("`added.py:3`" in body, "Why negative?" in body, "```suggestion" in body) == (True, True, False)
    assert (thread_with(forge, "Which limit?").line, times_posted(forge, "Which limit?"), forge.drafts()) == (10, 1, [])


def test_suggestions_replace_exactly_their_lines(forge, me):
    me.comment("Simpler.", "pay.py", 10, 12, suggestion='doc = """\n```\n"""')
    me.comment("", "added.py", 2, suggestion="")
    me.submit()
    three, one = ("suggestion", "suggestion") if forge.name == "github" else ("suggestion:-2+0", "suggestion:-0+0")
    fences = [token for text in forge.visible() for token in MarkdownIt().parse(text) if token.type == "fence"]
    assert [(fence.info, fence.content) for fence in fences] == [(one, ""), (three, 'doc = """\n```\n"""\n')]


def test_after_a_push_outdated_and_changed_comments_say_what_they_were_about(forge, me):
    me.comment("Is this needed?", "added.py", 2)
    me.comment("Name it.", "pay.py", 10, suggestion="limit = compute(LIMIT)")
    push(forge, {"added.py": None, "pay.py": numbered("pay", 60, **PAY | {"at10": "limit = compute(10, strict)"})})
    me.plan("--pr", 7)
    me.submit()
    assert "`added.py`, on code that is gone:\n\n> ```\n>     total = order.total\n" in forge.summaries()[0]
    text = thread_with(forge, "Name it.").notes[0].body
    assert ("> limit = compute(10)\n" in text, "```suggestion" in text) == (True, False)


def test_a_comment_for_all_sites_is_posted_once_and_names_them(forge, me):
    me.comment("It can return None now.", "jobs/job0.py", 2, all_sites=True)
    me.submit()
    thread = thread_with(forge, "It can return None now.")
    assert (thread.path, thread.line) == ("jobs/job0.py", 2)
    assert "8 other sites: " + ", ".join(f"`jobs/job{n}.py:2`" for n in range(1, 9)) in thread.notes[0].body


def test_resolved_comments_stay_here_and_own_replies_go_with_their_comment(forge, me):
    me.resolve(me.comment("Never mind.", "pay.py", 10))
    me.reply(me.comment("First thought.", "pay.py", 11), "Second thought.")
    me.submit()
    assert [unmarked(note.body) for thread in forge.threads for note in thread.notes] == [
        "First thought.\n\nSecond thought."
    ]
    assert [(each.body, each.posted) for each in me.comments()] == [
        ("Never mind.", False),
        ("First thought.", True),
        ("Second thought.", True),
    ]


def test_old_lines_of_another_base_are_not_pinned_on_the_requests_old_lines(forge, clone):
    forge.project.commit({"pay.py": numbered("pay", 60, **PAY | {"at10": "limit = 99"})})
    forge.push()
    clone.git("fetch", "-q")
    clone.plan("origin/topic^!")
    clone.comment("This was better.", "pay.py", 10, None, "base")
    clone.submit()
    assert "> limit = compute(10)" in forge.summaries()[0]


def test_quoted_code_and_paths_stay_text(forge, clone):
    path = "@team/`x`](#1) <img>.md"
    lines = ["```", "/approve", "@everyone #1 <img src=x>", "````", "\x1b[2J\r/merge", "<!-- -->"]
    push(forge, {path: "\n".join(lines) + "\n"})
    forge.unplaceable = {path}
    clone.plan("--pr", 7)
    clone.comment("A fence that I forgot to close:\n```", "added.py", 1, 3)
    clone.comment("Look.", path, 1, 6, suggestion="/close")
    done = clone.submit("-m", "And another:\n```python")
    assert "\x1b" not in done.stdout + "".join(forge.visible())
    (body,) = forge.summaries()
    tokens = MarkdownIt().parse(unmarked(body))
    inline = [child for token in tokens for child in token.children or []]
    assert not any(token.type.startswith("html") for token in tokens + inline)
    assert [child.content for child in inline if child.type == "text" and child.content] == [
        *("And another:", "On ", ":", "Look.", "Suggested instead:")
    ]
    assert [child.content for child in inline if child.type == "code_inline"] == [f"{path}:1-6"]
    assert set(getattr(forge, "quick_actions", [])) <= {"/submit_review reviewed"}


@only_gitlab
def test_a_suggestion_longer_than_gitlab_applies_is_shown_as_text(forge, clone):
    push(forge, {"long.py": numbered("long", 120)})
    clone.plan("--pr", 7)
    clone.comment("A loop.", "long.py", 1, 120, suggestion="long = list(range(120))")
    clone.submit()
    assert "Suggested instead" in thread_with(forge, "A loop.").notes[0].body
