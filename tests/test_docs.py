import json
import re
from dataclasses import fields
from typing import get_args

import jsonschema
import pytest

from differential import make_plan
from differential.model import kinds
from differential.model.review import Lineage, Mark
from differential.review import search
from differential.review.comments import Stored
from fixtures.build_demo import build
from tests import generated_docs
from tests.support import ROOT, Repo

PAGES = [*ROOT.glob("*.md"), *(page for folder in ("docs", "spec", "adrs") for page in (ROOT / folder).glob("*.md"))]


def text_of(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.fixture
def demo(tmp_path):
    return Repo(build(tmp_path / "demo"))


def test_the_schema_is_in_step_with_the_plan():
    assert json.loads(text_of("spec/plan.schema.json")) == json.loads(generated_docs.schema()), "run `make docs`"


def test_a_real_plan_fits_the_schema(demo):
    jsonschema.validate(demo.plan(), json.loads(text_of("spec/plan.schema.json")))


def test_the_schema_describes_every_field():
    schema = json.loads(generated_docs.schema())
    fields = [field for model in (schema, *schema["$defs"].values()) for field in model.get("properties", {}).items()]
    assert [name for name, field in fields if not field.get("description")] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("plan", [*get_args(kinds.HunkKind), *get_args(kinds.ClassKind), *get_args(kinds.Why)]),
        ("plan", [each.name for kind in (search.Found, search.Hit, search.Line) for each in fields(kind)]),
        ("notices", get_args(kinds.NoticeKind)),
        ("storage", [*Mark._fields, *Lineage._fields, *Stored._fields]),
    ],
)
def test_the_spec_names_every_kind_and_stored_field(page, names):
    assert [name for name in names if f"`{name}`" not in text_of(f"spec/{page}.md")] == []


def examples():
    """Each diff in spec/classes.md, as its parts. A part is headed `# FILE: OUTCOME` or `# FILE ×COPIES: OUTCOME`."""
    pages = text_of("spec/classes.md") + text_of("fixtures/cases/rules.md")
    for diff in re.findall(r"^```diff\n(.*?)^```", pages, re.MULTILINE | re.DOTALL):
        parts = re.findall(r"^# (\S+)(?: ×(\d+))?: (.+)\n((?:[^#].*\n)+)", diff, re.MULTILINE)
        yield pytest.param(parts, id=f"{parts[-1][2]} {diff.splitlines()[-1]}")


def versions(path, diff, number):
    """The old and the new (path, text) of one copy of an example's file."""
    body = "".join(f"\\1step_{step}(value_{step}, limit={step})\n" for step in range(20))
    lines = re.sub(r"(?m)^(.*)⋯ 20 lines\n", body, diff).splitlines(keepends=True)
    if paths := re.findall(r"(?m)^rename \w+ (.*)", diff):
        return [(each.replace(".", f"{number}."), f"size = {number}\n") for each in paths]
    texts = ["".join(line[1:] for line in lines if line[0] != sign) for sign in "+-"]
    return [(f"part{number}/{path}", f"{text}\n") for text in texts]


@pytest.mark.parametrize("parts", list(examples()))
def test_each_example_of_a_rule_is_true(repo, parts):
    files = [[versions(path, diff, n) for n in range(int(copies or 1))] for path, copies, _, diff in parts]
    before, after = (dict(file[side] for copies in files for file in copies) for side in (0, 1))
    repo.change(before, dict.fromkeys(before) | after)
    hunks = make_plan(repo.path, "main...topic").hunks
    for (_, _, outcome, diff), copies in zip(parts, files, strict=True):
        paths = {new_path for _, (new_path, _) in copies}
        found = [hunk.why or ("list" if hunk.listed else "read") for hunk in hunks if hunk.path in paths]
        if "⋯" in diff:  # The first line is read, and the inside is skipped.
            assert found[0] == "read" and set(found) == {"read", outcome}
        elif outcome in ("repeat", "move"):
            assert sorted(found) == sorted(["read", *[outcome] * (len(copies) - 1)])
        else:
            assert set(found) == {outcome.removeprefix("all ")}


def test_the_command_reference_is_in_step_with_the_help():
    assert text_of("docs/commands.md") == generated_docs.commands(), "run `make docs`"


def test_the_readme_shows_the_plan_of_the_demo(demo):
    assert demo.run("plan").stdout in text_of("README.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", text_of(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
