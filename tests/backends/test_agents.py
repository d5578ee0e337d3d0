"""The `claude` and `codex` presets, with stand-in programs."""

import json
import sys
import tomllib
from itertools import pairwise

import pytest

from tests.backends.support import Program, plan_with, with_classes, write_config

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins are POSIX scripts.")

EVENTS = """
draft = dict(type="assistant", message=dict(groups=[dict(label="Draft", effort="skim", classes=ids)]))
result = dict(type="result", is_error=False, result=reply)
"""

# As `codex features list` prints them, for a user whose config turns plugins off.
FEATURES = """\
WARNING: a line that is no feature
apps                 stable             true
browser_use          stable             true
computer_use         stable             true
next_years_tool      under development  true
plugins              stable             false
secret_auth_storage  stable             true
shell_tool           stable             true
undo                 removed            false
"""


def follows(arguments, flag):
    return arguments[arguments.index(flag) + 1]


def test_claude_runs_with_no_tools(small, programs):
    envelope = "dict(type='result', result='', structured_output=json.loads(reply), usage=dict(input_tokens=9))"
    claude = Program(programs / "claude", f"reply = json.dumps({envelope})")
    plan = plan_with(small, "claude", model="haiku", strict=True)
    [call] = claude.calls
    arguments = call["arguments"]
    assert (follows(arguments, "--tools"), follows(arguments, "--model"), call["files"]) == ("", "haiku", [])
    assert {"-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"} <= set(arguments)
    assert json.loads(follows(arguments, "--json-schema"))["required"] == ["groups", "summary"]
    assert call["variables"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert (plan.groups[0].label, plan.generator.usage.input_tokens) == ("Everything", 9)


@pytest.mark.parametrize(
    "printed",
    [
        "json.dumps([draft, dict(result, result='Earlier'), result, draft], indent=2)",
        "'Welcome [back] {\"home\\n\\x1b[0m' + json.dumps([draft, result]) + '\\nBye'",
        "'\\n'.join(map(json.dumps, [draft, result]))",
    ],
    ids=["array", "banner", "lines"],
)
def test_claudes_last_result_is_the_reply(small, programs, printed):
    Program(programs / "claude", f"{EVENTS}reply = {printed}")
    assert [group.label for group in plan_with(small, "claude", strict=True).groups] == ["Everything"]


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ("dict(result, is_error=True, result='Not logged in')", "Not logged in"),
        ("[draft, result, dict(type='result', is_error=True, errors=['Out of turns'])]", "Out of turns"),
        ("[draft]", "printed no result"),
    ],
)
def test_claude_may_fail_with_status_0(small, programs, events, reason):
    Program(programs / "claude", f"{EVENTS}reply = 'Welcome\\n' + json.dumps({events})")
    assert reason in plan_with(small, "claude").generator.degraded


@pytest.mark.parametrize(("flag", "calls", "works"), [("--json-schema", 2, True), ("--safe-mode", 1, False)])
def test_an_older_release_may_lack_the_schema_but_not_a_safety_flag(small, programs, flag, calls, works):
    old = f"if '{flag}' in sys.argv: sys.exit('unknown option {flag}')\n{EVENTS}reply = json.dumps(result)"
    claude = Program(programs / "claude", old)
    assert (plan_with(small, "claude").generator.degraded is None) == works
    assert len(claude.calls) == calls


@pytest.mark.parametrize(
    "schema",
    ["json.load(open(sys.argv[sys.argv.index('--output-schema') + 1]))", "sys.exit('unknown flag --output-schema')"],
    ids=["with a schema", "without"],
)
def test_codex_runs_read_only_with_every_feature_off(repo, programs, tmp_path, schema):
    code = f"if sys.argv[1] == 'features': reply = {FEATURES!r}\nif '--output-schema' in sys.argv: {schema}"
    codex = Program(programs / "codex", code)
    config = write_config(tmp_path, kind="codex", context_window=2500, concurrency=1)
    assert plan_with(with_classes(repo, 80), None, config=config, strict=True).groups[0].label == "Everything"
    listing, *requests = codex.calls
    assert (listing["arguments"], listing["prompt"], len(requests) > 1) == (["features", "list"], "", True)
    for call in requests:
        arguments = call["arguments"]
        assert (arguments[0], arguments[-1], call["files"]) == ("exec", "-", [])
        assert (follows(arguments, "--sandbox"), "--ignore-user-config" in arguments) == ("read-only", True)
        disabled = sorted(arguments[at + 1] for at, word in enumerate(arguments) if word == "--disable")
        assert disabled == ["apps", "browser_use", "computer_use", "next_years_tool", "plugins", "shell_tool"]


@pytest.mark.parametrize("listing", ["sys.exit('unknown command')", "reply = 'A new layout'"])
def test_codex_is_sent_nothing_unless_it_lists_its_features(small, programs, listing):
    codex = Program(programs / "codex", f"if sys.argv[1] == 'features': {listing}")
    assert plan_with(small, "codex").generator.backend == "local"
    assert [call["prompt"] for call in codex.calls] == [""]


GATEWAY = """
model = "large"
profile = "work"
cli_auth_credentials_store = "keyring"
[profiles.work]
model_provider = "shop.gateway"
[model_providers."shop.gateway"]
base_url = "https://gateway.example/v1"
experimental_bearer_token = "first secret"
http_headers = { "X-Team" = "second secret" }
[mcp_servers.files]
command = "files"
"""


@pytest.fixture
def codex_config(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    return tmp_path / "config.toml"


def test_codex_keeps_the_users_gateway_and_login_and_nothing_else(small, programs, codex_config):
    codex = Program(programs / "codex", f"if sys.argv[1] == 'features': reply = {FEATURES!r}")
    codex_config.write_text(GATEWAY)
    plan_with(small, "codex", strict=True)
    arguments, variables = codex.calls[-1]["arguments"], codex.calls[-1]["variables"]
    given = [value for flag, value in pairwise(arguments) if flag == "-c" and not value.startswith("web_search")]
    settings = tomllib.loads("\n".join(given))
    provider = settings.pop("model_providers")["shop.gateway"]
    assert settings == {"model_provider": "shop.gateway", "model": "large", "cli_auth_credentials_store": "keyring"}
    assert provider["base_url"] == "https://gateway.example/v1"
    secrets = variables[provider["env_key"]], variables[provider["env_http_headers"]["X-Team"]]
    assert (secrets, " secret" in "".join(arguments)) == (("first secret", "second secret"), False)


def test_codex_is_sent_nothing_if_its_config_cannot_be_read(small, programs, codex_config):
    codex = Program(programs / "codex", f"if sys.argv[1] == 'features': reply = {FEATURES!r}")
    codex_config.write_text(GATEWAY + "[oops")
    assert ("cannot be read" in plan_with(small, "codex").generator.degraded, codex.calls) == (True, [])
