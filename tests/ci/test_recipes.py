"""The action, the GitLab job, the hook and the docs' examples. Their scripts are run, on a real checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.ci.forge import written_plan
from tests.support import ROOT, run

needs_bash = pytest.mark.skipif(os.name == "nt", reason="the scripts are run with a POSIX layout")
BIN = Path(sys.executable).parent


def load(name):
    return yaml.safe_load((ROOT / name).read_text())


def bash(script, cwd, variables):
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables}
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=cwd, env=environment, capture_output=True)


def with_the_authors_modules(project, tmp_path):
    """Python would import these if it put the checkout on its path."""
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    project.push(dict.fromkeys(["differential/__init__.py", "typer.py", "sitecustomize.py", "a b/x.py"], trap))
    return project.checkout(tmp_path / "job")


@needs_bash
@pytest.mark.parametrize(("server", "uploads"), [("github.com", True), ("a.ghe.com", True), ("forge.example", False)])
def test_the_actions_steps(github, tmp_path, server, uploads):
    clone, temp, action = with_the_authors_modules(github, tmp_path), tmp_path / "temp", load("action.yml")
    temp.mkdir()
    (temp / "differential-tool").symlink_to(BIN.parent)  # In place of the step that installs it.
    values = {f"inputs.{name}": about.get("default", "") for name, about in action["inputs"].items()}
    values |= {"inputs.paths": "pay.py\na b\n", "inputs.max-read-lines": "2", "runner.temp": str(temp)}
    values["inputs.reports"] = "lint results.sarif\n\nlcov.info\n"
    values["steps.python.outputs.python-path"] = str(tmp_path / "python/bin/python")

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values[found[1]], text)

    codes = []
    for step in action["runs"]["steps"]:
        assert "${{" not in step.get("run", ""), "an input must reach a script as a variable, never as code"
        if step.get("id") in ("places", "plan"):
            outputs = tmp_path / step["id"]
            outputs.touch()
            runner = {"RUNNER_TEMP": str(temp), "GITHUB_WORKSPACE": str(clone.path), "GITHUB_OUTPUT": str(outputs)}
            runner["GITHUB_SERVER_URL"] = f"https://{server}"
            variables = github.variables() | runner | {name: expand(text) for name, text in step["env"].items()}
            codes.append(
                bash(step["run"], expand(step.get("working-directory", str(clone.path))), variables).returncode
            )
            lines = (line.partition("=") for line in outputs.read_text().splitlines())
            values |= {f"steps.{step['id']}.outputs.{name}": value for name, _, value in lines}

    plan = json.loads(Path(expand(action["outputs"]["folder"]["value"]), "plan.json").read_text())
    assert (codes, [file["path"] for file in plan["files"]]) == ([0, 3], ["a b/x.py", "pay.py"])
    assert [each["name"] for each in plan["reports"]] == ["lint results.sarif", "lcov.info"]
    assert action["runs"]["steps"][-1]["if"].endswith("steps.places.outputs.artifact }}")
    assert bool(values.get("steps.places.outputs.artifact")) == uploads
    assert values["steps.places.outputs.cache"] in run("cache", "info", "-C", clone.path, cwd=tmp_path).stdout
    assert not (tmp_path / "ran").exists()


@needs_bash
@pytest.mark.parametrize("name", ["Install differential", "Plan"])
def test_the_actions_python_is_told_where_its_library_is(tmp_path, name):
    """As on a self-hosted runner, where it is not in the place that it was built for."""
    [step] = [step for step in load("action.yml")["runs"]["steps"] if step.get("name") == name]
    assert step["env"]["PYTHON"] == "${{ steps.python.outputs.python-path }}"
    for program in ("python/bin/python", "differential-tool/bin/python", "differential-tool/bin/differential"):
        (tmp_path / program).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / program).write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        (tmp_path / program).chmod(0o755)
    variables = {"PYTHON": f"{tmp_path}/python/bin/python", "LD_LIBRARY_PATH": "/own", "GITHUB_WORKSPACE": "."}
    assert set(bash(step["run"], tmp_path, variables).stdout.decode().split()) == {f"{tmp_path}/python/lib:/own"}


def run_gitlab_job(project, clone, api=""):
    job = load(".gitlab/differential.yml")["differential"]
    done = bash("\n".join(job["script"][1:]), clone.path, job["variables"] | project.variables(api))
    assert done.returncode == 0, done.stderr
    assert bash("\n".join(job["after_script"]), clone.path, {}).returncode == 0
    return job


@needs_bash
@pytest.mark.parametrize("project", ["gitlab"], indirect=True)
def test_the_gitlab_job(project, api, tmp_path):
    clone = with_the_authors_modules(project, tmp_path)
    clone.write({".differential-cache/restored": "x"})
    job = run_gitlab_job(project, clone, api.url)
    assert (written_plan(clone)["source"]["head"], len(api.comments)) == (project.head, 1)
    assert (clone.path / job["artifacts"]["reports"]["codequality"]).exists()
    [kept] = job["cache"]["paths"]
    assert ".git" not in Path(kept).parts and (clone.path / kept / "restored").exists()
    assert ".git/differential/cache" in run("cache", "info", "-C", clone.path, cwd=tmp_path).stdout
    assert not (tmp_path / "ran").exists()


@needs_bash
def test_the_gitlab_job_takes_no_cache_from_the_author(gitlab, tmp_path):
    gitlab.push({".differential-cache/planted": "x"})
    clone = gitlab.checkout(tmp_path / "job")
    run_gitlab_job(gitlab, clone)
    assert not list(clone.path.rglob("planted"))


def test_the_gitlab_jobs_can_never_make_a_pipeline_of_their_own():
    """GitLab makes none for `.post` alone. One that held only the plan would let failing tests merge."""
    jobs = load(".gitlab/differential.yml")
    assert {name: (job["stage"], job["needs"]) for name, job in jobs.items()} == dict.fromkeys(jobs, (".post", []))


@needs_bash
@pytest.mark.parametrize(
    ("pipeline", "jobs"),
    [
        ({"CI_PIPELINE_SOURCE": "merge_request_event"}, ["differential"]),
        ({"CI_COMMIT_BRANCH": "topic", "CI_OPEN_MERGE_REQUESTS": "shop/till!7"}, ["differential"]),
        ({"CI_COMMIT_BRANCH": "topic"}, ["differential"]),
        ({"CI_COMMIT_BRANCH": "main"}, ["differential-baseline"]),
        ({"CI_COMMIT_BRANCH": "release", "CI_COMMIT_REF_PROTECTED": "true"}, ["differential-baseline"]),
        ({"CI_COMMIT_TAG": "v1", "CI_COMMIT_REF_PROTECTED": "true"}, []),
    ],
)
def test_a_request_gets_the_plan_and_a_target_gets_a_report_to_compare_with(tmp_path, pipeline, jobs):
    def holds(rule):  # These rules mean the same to bash.
        return bash(f"[[ {rule['if']} ]]", tmp_path, {"CI_DEFAULT_BRANCH": "main", **pipeline}).returncode == 0

    recipe = load(".gitlab/differential.yml")
    assert [name for name, job in recipe.items() if any(map(holds, job["rules"]))] == jobs
    baseline = recipe["differential-baseline"]
    bash(baseline["script"][0], tmp_path, {})
    assert json.loads((tmp_path / baseline["artifacts"]["reports"]["codequality"]).read_text()) == []


@needs_bash
def test_the_hook_plans_what_is_being_committed(repo):
    (hook,) = load(".pre-commit-hooks.yaml")
    repo.commit({"pay.py": "limit = 10\n"})
    script = repo.path / ".git/hooks/pre-commit"
    script.write_text(f"#!/bin/sh\n{hook['entry']} {' '.join(hook['args'])}\n")
    script.chmod(0o755)
    repo.write({"pay.py": "limit = 25\n", "untracked.py": "import os\n"})
    done = bash("git commit -qam Change", repo.path, {})
    assert (done.returncode, "1 file · 2 lines" in done.stderr.decode()) == (0, True), done.stderr


def test_no_recipe_names_a_tag():
    """The project has none."""
    text = "".join(page.read_text() for page in [ROOT / ".gitlab/differential.yml", *ROOT.glob("docs/*.md")])
    assert set(re.findall(r"/differential(?:@|\s+rev: )(\S+)", text)) == {"COMMIT"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH")
def test_the_workflows_and_the_docs_examples_pass_actionlint(repo):
    """The examples are pointed at the action beside them, so that their inputs are checked too."""
    shutil.copytree(ROOT / ".github", repo.path / ".github")
    shutil.copy(ROOT / "action.yml", repo.path)
    pages = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    examples = [block for block in re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL) if "\njobs:" in block]
    assert examples
    for number, example in enumerate(examples):
        repo.write({f".github/workflows/example{number}.yml": re.sub(r"OWNER/differential@\S+", "./", example)})
    done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
