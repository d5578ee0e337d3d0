import json
import re
from typing import get_args

import jsonschema
import pytest

from differential.model import plan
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


def test_the_spec_names_every_field_and_kind():
    schema = json.loads(generated_docs.schema())
    models = [schema, *(model for name, model in schema["$defs"].items() if name != "Audit")]
    names = {name for model in models for name in model.get("properties", ())}
    names |= {kind for kinds in (plan.HunkKind, plan.ClassKind, plan.NoticeKind, plan.Why) for kind in get_args(kinds)}
    spec = "".join(text_of(f"spec/{page}.md") for page in ("plan", "notices", "grouping", "packages"))
    assert names - set(re.findall(r"`(\w+)(?:\[\])?`", spec)) == set()


def test_the_command_reference_has_every_flag():
    # Only the flags are compared: the layout of the help differs between releases of typer.
    def flags(page):
        return re.findall(r"^## .*|^  (?:-\w, )?--?[\w-]+", page, re.MULTILINE)

    assert flags(text_of("docs/commands.md")) == flags(generated_docs.commands()), "run `make docs`"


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
