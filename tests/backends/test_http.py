"""Each HTTP kind, against a loopback server that answers as the makers document."""

import json
import socket
import time
from email.utils import formatdate

import jsonschema
import pytest

from differential.config import Settings
from differential.grouping.choose import Choice
from tests.backends.support import RANGE, ids_in, one_group, plan_with, success, with_classes, write_config

KEY = "not-a-real-key-0123456789"
each_kind = pytest.mark.parametrize("kind", ["openai", "anthropic", "ollama"])


@pytest.fixture
def ask(small, service, tmp_path, monkeypatch):
    monkeypatch.setenv("WORK_VARIABLE", KEY)

    def generator(kind, *script, **settings):
        service.script = list(script)
        settings = {"base_url": service.url, "model": "m", "api_key_env": "WORK_VARIABLE"} | settings
        return plan_with(small, None, config=write_config(tmp_path, kind=kind, **settings)).generator

    return generator


def error(message, **more):
    return {"error": {"message": message, **more}}


@each_kind
def test_a_reply_is_used_and_its_tokens_reported(ask, kind):
    generator = ask(kind)
    assert (generator.backend, generator.model, generator.degraded, generator.cache) == ("work", "m", None, "miss")
    assert generator.usage.model_dump() == {"requests": 1, "input_tokens": 120, "output_tokens": 30, "estimated": False}


def test_the_openai_request(ask, service):
    ask("openai", base_url=f"{service.url}/v1/?api-version=2")
    [call] = service.calls
    assert (call.path, call.headers["authorization"]) == ("/v1/chat/completions?api-version=2", f"Bearer {KEY}")
    assert set(call.body) == {"model", "messages", "max_tokens", "response_format"}
    wanted = call.body["response_format"]["json_schema"]
    assert wanted["strict"] is True
    jsonschema.validate(json.loads(one_group(call.prompt)) | {"summary": ""}, wanted["schema"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(one_group("C4")) | {"summary": ""}, wanted["schema"])


def test_the_anthropic_request(ask, service):
    ask("anthropic", base_url=f"{service.url}/v1")
    [call] = service.calls
    assert (call.path, call.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert call.headers["anthropic-version"] == "2026-10-21"
    assert set(call.body) == {"model", "max_tokens", "system", "messages", "output_config"}
    assert call.body["output_config"]["format"]["type"] == "json_schema"
    assert "maxItems" not in json.dumps(call.body)


def test_the_ollama_request(ask, service):
    ask("ollama", base_url=f"{service.url}/v1", context_window=5000)
    [call] = service.calls
    assert call.path == "/api/chat"
    assert [call.body[option] for option in ("stream", "truncate", "shift", "think")] == [False] * 4
    assert call.body["options"] == {"num_ctx": 5000, "num_predict": 1250, "temperature": 0}
    groups = call.body["format"]["properties"]["groups"]
    assert groups["maxItems"] == groups["items"]["properties"]["classes"]["maxItems"] == 4


def test_azure_takes_its_own_header():
    azure = Choice("work", Settings("openai", base_url="https://example.openai.azure.com/openai/v1")).connect()
    assert azure.headers(KEY) == {"api-key": KEY}
    assert azure.address == "https://example.openai.azure.com/openai/v1/chat/completions"


@pytest.mark.parametrize(
    ("value", "url"),
    [("box", "http://box:11434"), (":80", "http://127.0.0.1:80"), ("https://box/x/", "https://box/x")],
)
def test_ollama_host_may_be_partial(monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert Choice("ollama", Settings("ollama")).connect().address == f"{url}/api/chat"


@pytest.mark.parametrize(
    ("kind", "variable"),
    [("openai", "OPENAI_BASE_URL"), ("anthropic", "ANTHROPIC_BASE_URL"), ("ollama", "OLLAMA_HOST")],
)
def test_a_kind_works_with_no_config(small, service, monkeypatch, kind, variable):
    monkeypatch.setenv(variable, service.url)
    monkeypatch.setenv(f"{kind.upper()}_API_KEY", KEY + "\r\n")
    assert plan_with(small, kind, strict=True).generator.backend == kind
    assert service.calls[0].headers["authorization"] == f"Bearer {KEY}" and service.calls[0].body["model"]


@each_kind
def test_the_makers_key_is_not_sent_to_another_url(ask, service, monkeypatch, kind):
    monkeypatch.setenv(f"{kind.upper()}_API_KEY", KEY)
    assert ask(kind, api_key_env="").degraded is None
    assert KEY not in str(service.calls[0].headers)


@pytest.mark.parametrize(("value", "reason"), [("", "is not set"), (f"{KEY}\né", "holds a space or a stray")])
def test_without_a_usable_key_nothing_is_sent(ask, service, monkeypatch, value, reason):
    monkeypatch.setenv("WORK_VARIABLE", value)
    assert f"WORK_VARIABLE {reason}" in ask("openai").degraded
    assert not service.calls


@each_kind
def test_the_key_reaches_no_output_and_no_file(small, service, tmp_path, kind):
    config = write_config(tmp_path, kind=kind, base_url=service.url, api_key_env="WORK_VARIABLE")
    service.script = [
        (401, error(f"Incorrect API key provided: {KEY}")),
        lambda call: (200, success(kind, one_group(call.prompt).replace("Everything", KEY))),
    ]
    for _ in service.script[:]:
        done = small.run("plan", RANGE, "--config", config, "--format", "json", env={"WORK_VARIABLE": KEY})
        assert "[masked]" in done.stdout and KEY not in done.stdout + done.stderr
    assert not any(KEY.encode() in path.read_bytes() for path in (small.path / ".git").rglob("*") if path.is_file())


@each_kind
def test_passing_faults_are_retried(ask, service, kind):
    busy = (429, error("Slow down", code="rate_limit_exceeded"))
    overloaded = (529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    assert ask(kind, busy, overloaded, (503, {"error": "server busy"})).degraded is None
    inside = (200, error("Provider returned error", code=502))
    assert ask(kind, "drop", "drop_midway", inside, model="other").degraded is None
    assert len(service.calls) == 8


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"retry-after": 0.3},
        lambda: {"retry-after-ms": 300},
        lambda: {"retry-after": formatdate(time.time() + 1.4)},
    ],
)
def test_retry_after_is_waited_for(ask, headers):
    times = []

    def busy(call):
        times.append(time.monotonic())
        return (429, error("Slow down"), headers()) if len(times) == 1 else None

    assert ask("openai", busy, busy).degraded is None
    assert times[1] - times[0] >= 0.3


@each_kind
def test_retries_end(ask, service, kind):
    service.always = (502, b"<html>Bad\x1b[2J gateway</html>")
    assert "HTTP 502: <html>Bad\\x1b[2J gateway" in ask(kind).degraded
    assert len(service.calls) == 4


@each_kind
def test_lasting_faults_are_not_retried(ask, service, kind):
    faults = {
        "HTTP 401: Bad key": (401, error("Bad key")),
        "HTTP 400: API key not valid": (400, [error("API key not valid", status="invalid argument")]),
        "HTTP 402: No credit": (200, error("No credit", code=402)),
        "HTTP 429: Quota": (429, error("Quota", type="insufficient_quota")),
        "HTTP 429: Limit": (429, error("Limit", details={"error_code": "enforced_spend_limit_reached"})),
        "HTTP 429: Tomorrow": (429, error("Tomorrow"), {"retry-after": 86_400}),
        "HTTP 500: Never": (500, error("Never"), {"x-should-retry": "false"}),
        "HTTP 404: model 'm' not found": (404, {"error": "model 'm' not found"}),
        "HTTP 307": (307, b"", {"location": f"{service.url}/elsewhere"}),
        "with an error: Odd": (200, error("Odd")),
        "other than JSON: <html>": (200, b"<html>"),
        "other than JSON: [[[": (200, b"[" * 100_000),
        "more than 8 MiB": (200, b" " * (9 << 20)),
    }
    for number, (reason, reply) in enumerate(faults.items(), 1):
        assert reason in ask(kind, reply).degraded
        assert len(service.calls) == number


@pytest.mark.parametrize(
    ("kind", "body", "reason"),
    [
        ("openai", {"choices": [{"message": {"content": None, "refusal": "I cannot."}}]}, "refused: I cannot"),
        (
            "openai",
            {"choices": [{"message": {}, "finish_reason": "content_filter"}]},
            "refused because of its content filter",
        ),
        ("openai", {"choices": [{"error": {"code": 403, "message": "Flagged"}}]}, "Flagged"),
        ("openai", success("openai", None), "an empty reply"),
        ("openai", {"choices": [], "usage": {"prompt_tokens": "many"}}, "an empty reply"),
        ("anthropic", success("anthropic", one_group("C0")) | {"stop_reason": "refusal"}, "refused"),
        ("anthropic", success("anthropic", one_group("C0")) | {"stop_reason": "new"}, "stopped early: new"),
        ("anthropic", {"content": None, "stop_reason": "end_turn"}, "an empty reply"),
        ("ollama", success("ollama", None), "an empty reply"),
    ],
)
def test_a_refusal_or_no_content_falls_back(ask, kind, body, reason):
    assert reason in ask(kind, (200, body)).degraded


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("openai", "hang"),
        ("anthropic", "hang"),
        ("ollama", "hang"),
        ("openai", "trickle"),
        ("openai", "trickle_headers"),
    ],
)
def test_a_hang_times_out(ask, service, kind, fault):
    assert "did not answer within 1 s" in ask(kind, fault, timeout=1, deadline=60).degraded
    assert len(service.calls) == 1


def test_the_deadline_ends_a_wait(ask):
    assert (
        "passed its deadline of 1 s" in ask("openai", (429, error("Wait"), {"retry-after": 100}), deadline=1).degraded
    )


def test_nothing_listening(ask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert (
            "could not be reached at" in ask("ollama", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}").degraded
        )


def test_a_loopback_request_ignores_proxies(ask, service, monkeypatch):
    monkeypatch.setenv("http_proxy", service.url)
    monkeypatch.setenv("no_proxy", "")
    ask("ollama")
    assert service.calls[0].path == "/api/chat"  # A proxy is sent the whole URL.


def test_openai_steps_down_from_what_is_refused(ask, service):
    generator = ask(
        "openai",
        (400, error("Unsupported parameter", param="max_tokens", code="unsupported_parameter")),
        (400, error("'response_format' of type 'json_schema' is not supported with this model")),
        (400, {"error": "'response_format.type' must be 'json_schema' or 'text'"}),
        (400, error("System role not supported")),
        (400, error("max_completion_tokens is too large: 8000")),
    )
    assert generator.degraded is None
    formats = [call.body.get("response_format", {}).get("type") for call in service.calls]
    assert formats == ["json_schema", "json_schema", "json_object", None, None, None]
    last = service.calls[-1].body
    assert (len(last["messages"]), last["max_completion_tokens"], "max_tokens" in last) == (1, 4000, False)


@pytest.mark.parametrize(
    ("kind", "refusal", "field"),
    [
        ("anthropic", (400, error("output_config: Extra inputs are not permitted")), "output_config"),
        ("anthropic", (200, {"stop_reason": "schema_enforcement_failed"}), "output_config"),
        ("ollama", (400, {"error": "cannot unmarshal object into ChatRequest.format of type string"}), "format"),
        ("ollama", (400, {"error": "invalid think value"}), "think"),
    ],
)
def test_a_step_down_is_remembered(repo, service, tmp_path, kind, refusal, field):
    service.always = lambda call: refusal if call.body.get(field, "json") != "json" else None
    config = write_config(tmp_path, kind=kind, base_url=service.url, context_window=2500, concurrency=1)
    usage = plan_with(with_classes(repo, 80), None, config=config, strict=True).generator.usage
    assert usage.requests > 1 and len(service.calls) == usage.requests + 1


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("openai", (400, error("Too long", code="context_length_exceeded"))),
        ("openai", (429, error("Request too large for m on tokens per min", code="rate_limit_exceeded"))),
        ("openai", (200, success("openai", one_group("C0"), cut_off=True))),
        ("anthropic", (400, error("prompt is too long: 9 tokens > 8 maximum"))),
        ("anthropic", (413, b"")),
        ("anthropic", (200, success("anthropic", one_group("C0"), cut_off=True))),
        ("ollama", (400, {"error": "the input length exceeds the context length"})),
        ("ollama", (200, success("ollama", one_group("C0"), cut_off=True))),
    ],
)
def test_an_overflow_or_a_cut_off_reply_splits_the_batch(ask, service, kind, reply):
    assert ask(kind, reply).degraded is None
    assert [len(ids_in(call.prompt)) for call in service.calls] == [4, 2, 2]


@pytest.mark.parametrize("kind", ["ollama", "openai"])
def test_a_prompt_that_ollama_cuts_in_silence_is_sent_in_smaller_batches(repo, service, tmp_path, kind):
    def window_of_2048(call):
        ids = ids_in(call.prompt)
        return 200, success(kind, one_group("\n".join(ids[-40:])), read=2048 if len(ids) > 40 else 1500)

    service.always = window_of_2048
    plan = plan_with(with_classes(repo, 120), None, config=write_config(tmp_path, kind=kind, base_url=service.url))
    assert (plan.audit.coverage, plan.generator.degraded) == (1, None)
