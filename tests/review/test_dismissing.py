"""Dismissing an annotation, and making a comment of one."""

import json
from dataclasses import replace

import pytest

from differential.cli.session import refreshed_session

CODE = "def load(path):\n    try:\n        return read(path)\n    except:\n        pass\n"
OTHER = CODE.replace("load", "save").replace("read", "write")


@pytest.fixture
def linted(repo, tmp_path):
    """Plans with a finding at each bare `except`, and gives the session."""
    repo.change({"README": "Hello\n"}, {"a.py": CODE + "\n\n" + OTHER})

    def plan(*options, words="Bare except"):
        results = [
            {
                "message": {"text": f"{words} of the try on line {number - 2}"},
                "locations": [
                    {"physicalLocation": {"artifactLocation": {"uri": file.name}, "region": {"startLine": number}}}
                ],
            }
            for file in repo.path.glob("*.py")
            for number, line in enumerate(file.read_text().split("\n"), 1)
            if line.endswith("except:")
        ]
        report = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}
        (tmp_path / "lint.sarif").write_text(json.dumps(report))
        done = repo.run("plan", "--report", tmp_path / "lint.sarif", *options)
        assert done.returncode == 0, done.stderr
        return done.stdout if options else refreshed_session(repo.path)

    return plan


def places(session):
    return [(each.path, each.line) for each in session.annotations()]


def test_it_stays_away_as_its_line_moves_and_the_like_elsewhere_stays(repo, linted):
    session = linted()
    session.dismiss(session.annotations()[0])
    assert places(session) == places(linted()) == [("a.py", 11)]
    repo.write({"a.py": "import os\n" + CODE + "\n\n" + OTHER})
    assert places(linted()) == [("a.py", 12)]
    repo.write({"a.py": None, "b.py": "import os\nimport re\n" + CODE + "\n\n" + OTHER})
    session = linted()
    assert places(session) == [("b.py", 13)]
    assert len(linted(words="Something else").annotations()) == 2
    session.restore(session.review.plan.annotations[0])
    assert places(session) == [("b.py", 6), ("b.py", 13)]


def test_no_view_has_it(repo, linted):
    session = linted()
    session.dismiss(session.annotations()[0])
    views = [linted("--format", format) for format in ("text", "json", "markdown", "html")]
    for view in [*views, repo.run("show").stdout, repo.run("show", "--format", "quickfix").stdout]:
        assert ("try on line 2" in view, "try on line 9" in view) == (False, True), view[:300]


def test_a_comment_takes_its_place_and_its_words_stay_text(repo, linted):
    session = linted(words="@everyone `see` /merge")
    session.keep(session.begin_from(session.annotations()[0]))
    assert len(session.annotations()) == 2
    (draft,) = (session := refreshed_session(repo.path)).unfinished()
    assert draft.text == "From `lint`: `` @everyone `see` /merge of the try on line 2 ``"
    comment = session.save(replace(draft, text=f"{draft.text}\n\nPlease mend."))
    assert (comment.path, comment.line, comment.author, places(session)) == ("a.py", 4, None, [("a.py", 11)])
