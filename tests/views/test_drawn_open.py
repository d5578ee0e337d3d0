import pytest


@pytest.mark.parametrize("view", [("show",), ("show", "--format", "patch"), ("plan", "HEAD^!", "--format", "html")])
def test_a_line_added_by_hand_to_a_bundle_is_drawn(repo, view):
    repo.change({"app.min.js": "var a=1\n"}, {"app.min.js": "var a=1\nsteal(everything)\n"})
    [hunk] = repo.plan()["hunks"]
    assert (hunk["action"], hunk["drawn_open"]) == ("fold", True)
    assert "everything" in repo.run(*view).stdout
