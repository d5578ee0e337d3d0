"""What `ci` writes, its limits, and how little it trusts the checkout."""

import json
import sys
from types import SimpleNamespace

from differential.forges.ci_jobs import GitHubJob
from differential.model.plan import Annotation, Notice
from differential.views.styled import safe_in_logs
from tests.ci.forge import github_checks, written_plan
from tests.reports.support import lcov, result, sarif

RULES_CHANGE = {".differential.toml": 'generated = ["pay.py"]\n'}


def job(project, tmp_path, *arguments, **variables):
    clone = project.checkout(tmp_path / "job")
    return clone, clone.run("ci", *arguments, env=project.variables() | variables)


def test_the_summary_annotations_and_files(github, tmp_path):
    github.push(RULES_CHANGE)
    (tmp_path / "summary.md").write_text("An earlier command's words.")
    clone, done = job(github, tmp_path)
    summary = (tmp_path / "summary.md").read_text()
    assert summary.startswith("An earlier command's words.\n")
    assert "https://forge.example/shop/till/pull/7/files#diff-" in summary
    assert "\n::warning file=.differential.toml" in done.stdout
    assert "pay.py" in (clone.path / "differential-plan/plan.html").read_text()
    assert {hunk["action"] for hunk in written_plan(clone)["hunks"]} == {"read"}


def test_gitlab_gets_notices_as_a_code_quality_report(gitlab, tmp_path):
    gitlab.push(RULES_CHANGE)
    clone, done = job(gitlab, tmp_path)
    (entry,) = json.loads((clone.path / "differential-plan/code-quality.json").read_text())
    assert (entry["check_name"], entry["location"]["path"]) == ("rules_changed", ".differential.toml")
    assert "::warning" not in done.stdout


def test_findings_are_posted_as_notices_are_with_no_secret(project, tmp_path):
    secret = "Xk9mQ2vLp8Rt4Wz7"
    project.push({"db.py": f'password = "{secret}"\nconnect()\n'})
    found = [result("db.py", 1, f"Hard-coded: {secret}", level="error"), result("db.py", 2, "5%\n::x", level="note")]
    (tmp_path / "lint.sarif").write_text(sarif(*found, result(f"/{secret}/x/db.py"), driver={"name": "a,b"}))
    (tmp_path / "lcov.info").write_text(lcov("db.py", {2: 0}))
    given = [f"--report={tmp_path / name}" for name in ("lint.sarif", "lcov.info", "never-written.xml")]
    clone, done = job(project, tmp_path, *given)
    assert done.returncode == 0 and "Cannot read the report" in done.stderr
    files = {path.name: path.read_text() for path in (clone.path / "differential-plan").iterdir()}
    assert not any(secret[:8] in text for text in (done.stdout, done.stderr, *files.values()))
    if project.forge == "github":
        posted = [line for line in done.stdout.splitlines() if "through differential" in line]
        assert posted[0].startswith("::warning file=db.py,line=1,title=a%2Cb%2C through differential::Hard-coded: ")
        assert posted[1:] == ["::notice file=db.py,line=2,title=a%2Cb%2C through differential::5%25 ::x"]
    else:
        entries = [each for each in json.loads(files["code-quality.json"]) if each["check_name"] != "secret"]
        assert [(each["check_name"], each["severity"]) for each in entries] == [("a,b", "minor"), ("a,b", "info")]


def test_limits_exit_3_after_everything_is_written(github, tmp_path):
    github.push(RULES_CHANGE)
    clone, done = job(github, tmp_path, "--max-read-lines", 2, "--fail-on", "symlink,rules-changed")
    assert done.returncode == 3
    assert "3 lines to read" in done.stderr
    assert "1 notice of the kind rules_changed" in done.stderr
    assert "\n::error file=.differential.toml" in done.stdout
    assert written_plan(clone)["audit"]["read_lines"] == 3
    assert clone.run("ci", "--max-read-lines", 3, "--fail-on", "symlink", env=github.variables()).returncode == 0


def planted_config(tmp_path):
    """Were it used, pay.py would be folded and a file would appear."""
    command = json.dumps([sys.executable, "-c", f"open({str(tmp_path / 'ran')!r}, 'w')"])
    return f'generated = ["pay.py"]\nbackend = "command"\n[backends.command]\ncommand = {command}\n'


def assert_not_obeyed(clone, done, tmp_path):
    assert done.returncode == 0, done.stderr
    assert not any(file["generated"] for file in written_plan(clone)["files"])
    assert not (tmp_path / "ran").exists()


def test_a_config_in_the_work_tree_is_read_from_the_target(github, tmp_path):
    github.commit({"ci/plan.toml": 'always_close = ["pay.py"]\n'})
    github.git("checkout", "-q", "topic")
    github.git("merge", "-q", "-m", "Merge main", "main")
    github.push({"ci/plan.toml": planted_config(tmp_path)})
    clone, done = job(github, tmp_path, "--config", "ci/../ci/plan.toml")
    assert_not_obeyed(clone, done, tmp_path)
    notices = [(each["kind"], each["path"]) for each in written_plan(clone)["notices"]]
    assert ("rules_changed", "ci/plan.toml") in notices


def test_the_targets_config_applies_to_a_branch_from_before_it(github, tmp_path):
    github.commit({"plan.toml": 'generated = ["pay.py"]\n'})
    clone, _ = job(github, tmp_path, "--config", "plan.toml")
    assert written_plan(clone)["files"][0]["generated"]
    assert clone.run("ci", "--config", "misspelt.toml", env=github.variables()).returncode == 2


def test_a_link_cannot_lead_the_config_out_of_the_work_tree(github, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/plan.toml").write_text(planted_config(tmp_path))
    github.git("checkout", "-q", "topic")
    (github.path / "ci").symlink_to(tmp_path / "outside")
    github.push({})
    clone, done = job(github, tmp_path, "--config", "ci/plan.toml")
    assert_not_obeyed(clone, done, tmp_path)
    assert "ci/plan.toml is ignored" in done.stderr


def test_a_home_folder_in_the_work_tree_is_the_authors_too(github, tmp_path):
    github.push({".config/differential/config.toml": planted_config(tmp_path)})
    assert_not_obeyed(*job(github, tmp_path, XDG_CONFIG_HOME=str(tmp_path / "job/.config")), tmp_path)


def test_nothing_is_written_through_the_authors_links(github, tmp_path):
    precious = tmp_path / "precious/plan.json"
    precious.parent.mkdir()
    precious.write_text("mine")
    github.git("checkout", "-q", "topic")
    (github.path / "differential-plan").mkdir()
    (github.path / "differential-plan/plan.json").symlink_to(precious)
    (github.path / "linked").symlink_to(precious.parent)
    github.push({})
    clone, _ = job(github, tmp_path)
    assert written_plan(clone)["source"]["head"] == github.head
    assert clone.run("ci", "-o", "linked", env=github.variables()).returncode == 1
    assert precious.read_text() == "mine"


def test_marks_do_not_count(github, tmp_path):
    clone, _ = job(github, tmp_path)
    clone.mark("--all")
    assert clone.run("ci", env=github.variables()).returncode == 0
    assert not written_plan(clone)["hunks"][0]["seen"]


def test_text_of_the_change_starts_no_workflow_command(github, tmp_path):
    github.push({"::error::x": b"\0", "a\n::stop-commands::y": b"\0", "##[error]z": b"\0"})
    _, done = job(github, tmp_path)
    assert "error::x" in done.stdout
    log = done.stdout + done.stderr
    assert "##[" not in log
    assert not [line for line in log.splitlines() if line.lstrip().startswith("::")]
    assert safe_in_logs("a\n   ::add-mask::b\n") == "a\n   \\::add-mask::b\n"


def test_annotations_are_escaped_and_within_githubs_limits():
    notice = Notice(kind="symlink", message="100%\n::error::" + "x" * 5000, path="a,line=1::b", line=3)
    finding = Annotation("lint", "error", "a.py", 1, 1, "It comes after the notices.")
    lines = list(GitHubJob().log_lines(SimpleNamespace(notices=[notice] * 12, annotations=[finding]), []))
    assert lines[0].startswith("::warning file=a%2Cline=1%3A%3Ab,line=3,title=differential%3A symlink::100%25\\n::")
    assert len(lines[0]) < 4200
    assert (len(lines), "3 more" in lines[-1]) == (11, True)


def test_the_description_and_the_checks_are_in_what_a_job_writes(project, api, tmp_path):
    pipeline = {"id": 5, "project_id": 42, "sha": project.head, "ref": "topic", "status": "failed"}
    api.about_checks = {
        "/api/graphql": github_checks(project.head, [{"name": "lint", "conclusion": "FAILURE", "detailsUrl": None}]),
        "/api/projects/42/merge_requests/7": {"sha": project.head, "head_pipeline": pipeline},
        "/api/projects/42/pipelines/5/jobs": [{"name": "lint", "status": "failed"}],
    }
    clone = project.checkout(tmp_path / "job")
    done = clone.run("ci", env=project.variables(api.url))
    assert "warning" not in done.stderr
    for text in (done.stdout, (clone.path / "differential-plan/plan.md").read_text("utf-8")):
        assert "checks: lint failed" in text and "Ten is too few for a weekend." in text


def test_a_job_that_may_not_read_the_checks_still_has_the_description(project, api, tmp_path):
    api.about_checks = {}
    done = project.checkout(tmp_path / "job").run("ci", env=project.variables(api.url))
    assert (done.returncode, done.stderr.count("checks were not fetched")) == (0, 1)
    assert "Ten is too few for a weekend." in done.stdout
