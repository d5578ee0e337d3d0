"""Both config files, as people save them and as they get them wrong."""

from pathlib import Path

import pytest

from differential.config import Config, Settings, default_path, load_config, parse_config, parse_rules
from differential.errors import UsageError
from differential.grouping.choose import choose
from differential.model.change import Rules
from tests.backends.support import Warnings

RULES = """# Règles
generated = ["api/client/**"]
not_generated = ["vendor/new/tools/**"]
always_close = ["auth/**"]
"""
USER = f"""{RULES}backend = "work"

[backends.work]
kind = "openai"
base_url = "https://llm.example.com/v1"
model = "some-model"
api_key_env = "WORK_LLM_KEY"
timeout = 60

[backends.script]
kind = "command"
command = ["my-llm", "--json"]
"""
CLEAN = Config(
    Rules(("api/client/**",), ("vendor/new/tools/**",), ("auth/**",)),
    "work",
    {
        "work": Settings("openai", "some-model", "https://llm.example.com/v1", "WORK_LLM_KEY", timeout=60),
        "script": Settings("command", command=("my-llm", "--json")),
    },
)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
def test_any_encoding_and_line_ending(encoding, ending):
    assert parse_config(USER.replace("\n", ending).encode(encoding), "file") == CLEAN
    assert parse_rules(RULES.replace("\n", ending).encode(encoding), "file") == CLEAN.rules


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('["auth/**"]', '"auth/**"'),
        ('["auth/**"]', '[" ./auth/** ", ""]'),
        ('"api/client/**"', r"'.\api\client\**'"),
        ('"api/client/**"', r'"api\\client\\**"'),
        ('"api/client/**"', r'"api\client\**"'),
        ('"vendor/new/tools/**"', r'"vendor\new\tools/**"'),
        ("/v1", "/v1/"),
        ('"openai"', '"OpenAI"'),
        ("backends.work", "backends.Work"),
        ('= "work"', '= "WORK"'),
        ('= "work"', "=\u00a0“work”"),
        ('"WORK_LLM_KEY"', '"${WORK_LLM_KEY}"'),
        ("60", '"60"'),
        ('["my-llm", "--json"]', '"my-llm --json"'),
    ],
)
def test_what_people_type_gives_the_clean_result(clean, typed):
    assert clean in USER
    assert parse_config(USER.replace(clean, typed).encode(), "file") == CLEAN


def test_gitignores_own_escapes_are_kept():
    rules = parse_rules(rb"generated = ['app/\[id\]/**', '\#notes', '!./kept']", "file")
    assert rules.generated == (r"app/\[id\]/**", r"\#notes", "!kept")


@pytest.mark.parametrize(
    ("clean", "typed", "message", "hint"),
    [
        ("always_close", "allways-close", "`allways-close` is not a known key", "Did you mean `always_close`?"),
        ("base_url", "baseurl", "`backends.work.baseurl` is not a known key", "Did you mean `base_url`?"),
        ('"openai"', '"opnai"', "`backends.work.kind` is not a known kind", "Did you mean `openai`?"),
        ('kind = "openai"', "", "`backends.work.kind` is missing", "anthropic"),
        ('= "work"', '= "wrok"', "`backend` is not a known backend", "Did you mean `work`?"),
        ("timeout = 60", 'generated = "x"', "`backends.work.generated` is not a setting", "above the first"),
        ('backend = "work"', 'model = "x"', "`model` is a setting of a backend", "[backends."),
        ('["my-llm", "--json"]', '"my-llm | jq .text"', "uses shell syntax", '"sh", "-c"'),
        ("timeout = 60", 'command = "x"', "does not apply to the openai kind", "Remove it"),
        ("60", "true", "must be a whole number", "timeout = "),
        ("60", "nan", "must be a whole number", "timeout = "),
        ('["auth/**"]', "[1]", "must be a list of strings", "always_close = "),
        ("auth/**", "caf\udce9/**", "is not UTF-8", "Save the file"),
        ("https://", "", "must be a URL", "https://"),
        ("example.com", "example.com:port", "must be a URL", "https://"),
        ("backends.script", "backends.gpt-4.1", "`backends.gpt-4.1` is a table inside", "Quote a name"),
        ('backend = "work"', "[backend.other]", "`backend` must be a backend's name", "[backends.NAME]"),
        ("backends.script", "backends.WORK", "is defined twice", "Rename"),
        ("backends.script", "backends.local", "local never sends anything", "another name"),
        ('"my-llm"', '"./my-llm"', "starts with a relative path", "full path"),
        ('["my-llm", "--json"]', "[]", "`backends.script.command` is missing", "command = "),
        ('"work"', "work", "not valid TOML: Invalid value (at line 5", "key = "),
        ("60", "[" * 5000, "not valid TOML", "key = "),
        ("timeout = 60", 'headers = "a: b"', "`backends.work.headers` must be a table", "headers = {"),
        ("timeout = 60", 'headers = { "a b" = "c" }', "stray character in its name", "headers = {"),
        ("timeout = 60", 'headers = { a = "b\\nc: d" }', "holds a line break", "headers = {"),
        ("timeout = 60", '[backends.work.headers]\ntimeout = "60"', "is a setting, not a header", "above"),
        # A key in the wrong place is never printed.
        (
            "timeout = 60",
            'headers = { x-api-key = "s3cret" }',
            "must take its secret from an environment",
            "$GATEWAY_KEY",
        ),
        ('api_key_env = "WORK_LLM_KEY"', 'api_key = "s3cret"', "is not allowed", "api_key_env"),
        ("WORK_LLM_KEY", "sk-s3cret", "must name an environment variable", "api_key_env"),
        ("https://", "https://me:s3cret@", "must not hold a password", "api_key_env"),
        ("/v1", "/v1?key=s3cret", "must not hold a password", "api_key_env"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_mistake_names_the_file_the_key_and_the_next_step(clean, typed, message, hint):
    with pytest.raises(UsageError) as raised:
        parse_config(USER.replace(clean, typed).encode(errors="surrogateescape"), "my.toml")
    error = raised.value
    assert error.message.startswith("my.toml") and message in error.message and hint in error.hint
    assert "s3cret" not in error.message + error.hint


@pytest.mark.parametrize("text", ['backend = "openai"', '[backends.x]\ncommand = ["x"]', 'base_url = "http://x"'])
def test_a_repositorys_choice_of_backend_is_ignored_with_a_warning(text):
    assert parse_rules((RULES + text).encode(), ".differential.toml", warnings := Warnings()) == CLEAN.rules
    assert len(warnings) == 1 and "cannot choose a backend" in warnings[0]


@pytest.mark.parametrize(
    ("text", "hint"),
    [('alwaysclose = "a"', "Did you mean `always_close`?"), ('[backends.x]\nalways_close = "a"', "above the first")],
)
def test_a_repositorys_rule_is_never_lost_in_silence(text, hint):
    with pytest.raises(UsageError) as raised:
        parse_rules(text.encode(), ".differential.toml")
    assert hint in raised.value.hint


def test_a_commands_relative_paths_start_at_its_config(tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    for name in ("mine/group.py", "mine/run", "here.py"):
        (tmp_path / name).touch()
    (tmp_path / "mine/my.toml").write_text('backends.command.command = "./bin/python run group.py here.py gpt-4.1"')
    monkeypatch.chdir(tmp_path)
    assert load_config(Path("mine/my.toml")).backends["command"].command == (
        *(str(tmp_path / "mine/bin/python"), "run", str(tmp_path / "mine/group.py"), "here.py", "gpt-4.1"),
    )


def test_a_relative_config_home_cannot_lead_into_the_repository(tmp_path, monkeypatch):
    (tmp_path / "differential").mkdir()
    (tmp_path / "differential/config.toml").write_text(USER, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for value, config in ((".", Config()), ("", Config()), (str(tmp_path), CLEAN)):
        monkeypatch.setenv("XDG_CONFIG_HOME", value)
        assert load_config(None) == config


def test_only_a_named_file_must_exist():
    assert load_config(None) == Config()
    with pytest.raises(UsageError, match="Cannot read the config"):
        load_config(default_path())


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    def chosen(backend=None, model=None):
        choice = choose(CLEAN, backend, model)
        return choice.name, choice.settings.model

    assert choose(Config(), None, None).name == "local"
    assert chosen() == ("work", "some-model")
    monkeypatch.setenv("DIFFERENTIAL_BACKEND", "Ollama")
    monkeypatch.setenv("DIFFERENTIAL_MODEL", "small")
    assert chosen() == ("ollama", "small")
    assert chosen("script", "large") == ("script", "large")


@pytest.mark.parametrize(
    ("backend", "model", "hint"),
    [
        ("antropic", None, "Did you mean `anthropic`?"),
        ("command", None, "[backends.command]"),
        (None, "m", "--backend"),
    ],
)
def test_a_choice_that_cannot_work_is_bad_usage(backend, model, hint):
    with pytest.raises(UsageError) as raised:
        choose(Config(), backend, model)
    assert hint in raised.value.hint
