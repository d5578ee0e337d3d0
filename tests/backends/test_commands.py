"""`plan --dry-run`, `backends`, `init` and `cache`, and what the prompt tells."""

import json
import re

import pytest

import differential
from differential.config import Config, default_path, load_config, parse_config
from differential.errors import UsageError
from fixtures.build_demo import build
from tests.backends.support import RANGE, Program, Scripted, plan_with, write_config


def test_a_dry_run_prints_exactly_what_is_then_sent(small, service, tmp_path):
    config = write_config(tmp_path, kind="anthropic", base_url=service.url)
    shown = small.run("plan", RANGE, "--config", config, "--dry-run").stdout
    assert not service.calls and not (small.path / ".git/differential/last-plan").exists()
    assert f"{service.url}/v1/messages" in shown and re.search(r"about [\d,]+ in", shown)
    plan_with(small, None, config=config)
    [call] = service.calls
    assert f"{call.body['system']}\n{call.prompt}" in shown
    assert json.dumps(call.body["output_config"]["format"]["schema"]) in shown
    again = small.run("plan", RANGE, "--config", config, "--dry-run").stdout
    assert "1 more that the cache answers" in again and "<change>" not in again


def test_a_dry_run_says_what_would_stop_a_real_run(small, service, tmp_path):
    config = write_config(tmp_path, kind="openai", base_url=service.url, api_key_env="WORK_KEY")
    assert "no key: WORK_KEY is not set" in small.run("plan", RANGE, "--config", config, "--dry-run").stdout


def test_a_dry_run_of_local_sends_nothing(small):
    assert small.run("plan", RANGE, "--dry-run").stdout.startswith("Nothing would be sent")


def test_the_prompt_gives_subjects_evidence_notices_and_symbols(tmp_path):
    build(tmp_path / "demo")
    backend = Scripted()
    differential.make_plan(tmp_path / "demo", backend=backend)
    [request] = backend.requests
    assert re.search(r"Commit \d: Rename fetch_user to load_user", request.prompt)
    assert re.search(r"^C\d+ (family \d+ )?sweep .* hunks in \d+ files", request.prompt, re.MULTILINE)
    assert re.search(r"Notice, odd_one_out: .*3000", request.prompt)
    assert re.search(r"defines .*RetryPolicy", request.prompt) and re.search(r"uses .*RetryPolicy", request.prompt)
    assert "uv.lock" not in request.prompt


def test_a_failure_is_a_warning_and_is_in_every_view(small, tmp_path):
    config = write_config(tmp_path, kind="command", command=Program(tmp_path / "model.py", "sys.exit('Broke')").command)
    for view in ("text", "json", "markdown", "html"):
        done = small.run("plan", RANGE, "--config", config, "--format", view)
        assert done.returncode == 0 and "Broke" in done.stdout
        assert done.stderr.startswith("warning: The backend work exited with status 1: Broke; local grouped")
    done = small.run("plan", RANGE, "--config", config, "--strict")
    assert (done.returncode, done.stdout) == (1, "") and "backends --check work" in done.stderr


def test_backends_lists_what_is_usable_and_contacts_nothing(repo, service, tmp_path, programs):
    claude = Program(programs / "claude")
    config = write_config(tmp_path, kind="openai", base_url=service.url, model="m", api_key_env="WORK_KEY")
    listed = repo.run("backends", "--config", config, env={"WORK_KEY": "not-a-real-key"}).stdout
    assert re.search(rf"^\* +work +openai +m +set up: {service.url}/chat/completions, key from WORK_KEY$", listed, re.M)
    assert re.search(r"anthropic .* no key: ANTHROPIC_API_KEY is not set", listed)
    assert re.search(r"claude .* set up", listed) and re.search(r"codex .* no program", listed)
    assert "not-a-real-key" not in listed and not service.calls and not claude.calls


def test_check_makes_one_tiny_call(small, service, tmp_path):
    config = write_config(tmp_path, kind="ollama", base_url=service.url, model="m")
    assert small.run("backends", "--check", "work", "--config", config).stdout.startswith("work works: m answered")
    [call] = service.calls
    assert "limit_" not in call.prompt and len(call.prompt) < 300
    service.script = [(404, {"error": "model 'm' not found"})]
    done = small.run("backends", "--check", "work", "--config", config)
    assert done.returncode == 1 and "ollama pull m" in done.stderr


def test_init_writes_a_config_that_changes_nothing_and_never_overwrites(repo):
    assert str(default_path()) in repo.run("init").stdout
    assert load_config(None) == Config()
    uncommented = re.sub(rb"(?m)^# (?=\[|\w+ = )", b"", default_path().read_bytes())
    assert set(parse_config(uncommented, "template").backends) == {"work", "ollama", "llm"}
    default_path().write_text("# mine\n")
    assert "already exists" in repo.run("init").stdout and default_path().read_text() == "# mine\n"


def test_cache_info_and_clear(small):
    assert "0 replies" in small.run("cache", "info").stdout
    plan_with(small, Scripted())
    beside = small.path / ".git/differential/marks"
    beside.write_text("mine")
    assert "1 reply" in small.run("cache", "info").stdout
    assert small.run("cache", "clear").stdout.startswith("Removed 1 reply and ")
    assert plan_with(small, Scripted()).generator.cache == "miss" and beside.read_text() == "mine"


def test_make_plan_prints_nothing_and_stores_nothing_but_the_cache(small, capfd):
    assert isinstance(differential.make_plan(str(small.path), "main topic"), differential.Plan)
    plan_with(small, Scripted(lambda prompt: "No."))
    plan_with(small, Scripted())
    assert [path.name for path in (small.path / ".git/differential").iterdir()] == ["cache"]
    assert capfd.readouterr() == ("", "")


def test_a_range_from_python_may_hold_a_space_inside_braces(small):
    assert differential.make_plan(small.path, "main topic^{/Chan ?ge}").source.head == small.git("rev-parse", "topic")


def test_an_object_without_the_protocol_is_refused(small):
    with pytest.raises(UsageError, match="complete"):
        plan_with(small, object())


def test_a_repositorys_file_runs_nothing_from_the_change_or_from_the_target(repo, tmp_path):
    program = Program(tmp_path / "model.py")
    rules = write_config(tmp_path, kind="command", command=program.command).read_text()
    repo.change({}, {".differential.toml": rules})
    assert plan_with(repo, None).generator.backend == "local"
    repo.commit({"a.py": "x = 1\n"})
    assert differential.make_plan(repo.path, "HEAD^!").generator.backend == "local"
    assert not program.calls
