"""What the author wrote: read from git, cleaned for showing, and masked on its way out."""

import pytest

from differential.views.messages import Message
from tests.views.sample import squeezed

CLEANED = {
    "lines are joined": ("One\r\ntwo.\r\n\r\nThree.", ["One two.", "Three."]),
    "a list keeps its items": ("Why:\n- one\n  more\n- two\n1. three", ["Why:", "- one more", "- two", "1. three"]),
    "trailers": ("Why.\n\nSigned-off-by: A <a@b>\nChange-Id: I1\nFixes: #12", ["Why.", "Fixes: #12"]),
    "a squash": (
        "* Retry\n\nCo-authored-by: A <a@b>\n\n* Wait\n* Wait\n-----\nCc: B",
        ["* Wait"],
    ),
    "a template": (
        "## Summary\n<!-- Say\nwhy. -->\nWhy.\n## Risks\n<!-- Any? -->\n## Tests\n### Unit\nAll.\n## Notes",
        ["Why.", "## Tests", "### Unit", "All."],
    ),
    "a first heading that says something": ("## Breaking change\nIt raises.", ["## Breaking change", "It raises."]),
    "a comment that is spoken of": ("Parse `<!--` up to `-->`.", ["Parse `<!--` up to `-->`."]),
    "a comment that never ends": ("Keep <!-- this", ["Keep <!-- this"]),
    "code": ("Run:\n```sh\nmake\n  ---\n```\n\n    a()\n    b()", ["Run:", "make", "  ---", "    a()", "    b()"]),
    "pictures and tags": (
        "<details>\n\n![after](a.png) <img>\n</details>",
        ["[image] [image]"],
    ),
}


@pytest.mark.parametrize("case", CLEANED)
def test_only_what_the_author_says_is_shown(case):
    text, paragraphs = CLEANED[case]
    assert Message("Retry (#7)", text).paragraphs == paragraphs


@pytest.fixture
def committed(repo):
    def commit(message):
        repo.commit({"a.py": "a = 1\n"}, "Start")
        repo.git("checkout", "-q", "-b", "topic")
        repo.commit({"a.py": "a = 2\n"}, message)
        return repo

    return commit


def test_a_body_is_whole_in_json_and_may_look_like_git_s_own_output(committed):
    body = f"This reverts\ncommit {'a' * 40}\n\nSigned-off-by: A <a@b>"
    source = committed(f"Raise a\n\n{body}").plan()["source"]
    assert [(each["subject"], each["body"]) for each in source["commits"]] == [("Raise a", body)]


def test_a_long_message_is_cut_on_the_first_screen_and_whole_in_show(committed):
    repo = committed("Raise a\n\n" + "\n".join(f"- point {number}" for number in range(60)))
    screen = repo.run("plan").stdout
    assert len(screen.splitlines()) <= 40
    assert "│ - point 0\n" in screen and "more lines)" in screen and "point 59" not in screen
    assert "│ - point 59\n" in repo.run("show").stdout


def test_no_row_of_a_message_can_pass_for_the_plan_s_own(committed):
    screen = committed("Raise a\n\nNothing is left to read.\n\n\x1b[2K! a.py:1  fine").run("plan").stdout
    assert "\n│ Nothing is left to read.\n│ \\x1b[2K! a.py:1  fine\n" in screen


@pytest.mark.parametrize("view", ["text", "markdown", "json", "html"])
def test_a_secret_in_a_message_is_masked(committed, view):
    token, password = "ghp_" + "Zq8vK2mXp4Lr7Tn1" * 2 + "aB3d", "Xk9mQ2vLp8Rt5Wn3"
    repo = committed(f"Raise a\n\nI tried it with\n{token}\nand then\npassword={password}\nwhich worked.")
    document = repo.run("plan", "--format", view).stdout
    assert (token[4:20] in document, password in document) == (False, False)
    assert "which worked." in squeezed(document)
