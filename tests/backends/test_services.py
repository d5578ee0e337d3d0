"""What is particular to one hosted service, against a loopback server that answers as it does."""

import json
import time

import pytest

from differential import DifferentialError
from differential.config import Settings
from differential.grouping.backends.http import StatusError
from differential.grouping.backends.protocol import Request
from differential.grouping.choose import Choice
from tests.backends.support import ids_in, plan_with, with_classes, write_config

SECRET = "not-a-real-key-0123456789"
REQUEST = Request("Group.", "C0", {}, 1000)
FILTERED = {
    "azure": (400, {"error": {"message": "The response was filtered", "param": "prompt", "code": "content_filter"}}),
    "openrouter": (
        403,
        {"error": {"message": "Your input was flagged", "code": 403, "metadata": {"flagged_input": "invalid api key"}}},
    ),
    "reply": (200, {"choices": [{"message": {}, "finish_reason": "content_filter"}]}),
}


@pytest.fixture
def config(service, tmp_path):
    def write(kind="openai", more="", **settings):
        path = write_config(tmp_path, kind=kind, base_url=service.url, model="m", **settings)
        path.write_text(path.read_text() + more)
        return path

    return write


@pytest.mark.parametrize("name", FILTERED)
def test_a_filtered_prompt_is_not_blamed_on_the_key(small, service, config, name):
    service.always = FILTERED[name]
    with pytest.raises(DifferentialError) as raised:
        plan_with(small, None, config=config(), strict=True)
    assert "content filter" in raised.value.hint and len(service.calls) == 1


@pytest.mark.parametrize("name", FILTERED)
def test_filtered_prompts_do_not_stop_the_other_batches(repo, service, config, name):
    service.script = [FILTERED[name]] * 4
    plan = plan_with(with_classes(repo, 250), None, config=config(context_window=2500, concurrency=1))
    refused = sum(len(ids_in(call.prompt)) for call in service.calls[:4])
    assert plan.generator.backend == "work" and f"local grouped {refused} of 250" in plan.generator.degraded


def test_openrouters_cause_is_quoted(small, service, config):
    raw = json.dumps({"error": {"message": "The region is closed"}})
    service.always = (400, {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}})
    assert "Provider returned error: The region is closed" in plan_with(small, None, config=config()).generator.degraded


def test_openrouters_spent_budget_is_not_blamed_on_the_key():
    body = {"error": {"message": "Budget limit exceeded", "metadata": {"limit_source": "openrouter_guardrail_budget"}}}
    assert "raise the limit" in StatusError(403, body, {}).hint


@pytest.mark.parametrize(
    "reply",
    [
        (402, {"error": {"message": "Your credit balance is held", "code": 402}}, {"retry-after": 0.3}),
        (429, [{"error": {"message": "Quota", "details": [{"violations": []}, {"retryDelay": "0.3s"}]}}]),
    ],
    ids=["openrouter", "gemini"],
)
def test_a_named_wait_is_waited_for(small, service, config, reply):
    times = []
    service.always = lambda call: times.append(time.monotonic()) or (reply if len(times) == 1 else None)
    plan_with(small, None, config=config(), strict=True)
    assert times[1] - times[0] >= 0.3


def test_geminis_wait_for_tomorrow_is_a_no(small, service, config):
    service.always = (429, [{"error": {"message": "Quota", "details": [{"retryDelay": "52758s"}]}}])
    assert plan_with(small, None, config=config()).generator.degraded and len(service.calls) == 1


def test_openais_output_limit_splits_the_batch_and_counts_as_spent(small, service, config):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    service.script = [(400, {"error": {"message": said}})]
    usage = plan_with(small, None, config=config(), strict=True).generator.usage
    assert [len(ids_in(call.prompt)) for call in service.calls] == [4, 2, 2]
    assert all(call.body["max_tokens"] == 8000 for call in service.calls)
    assert usage.output_tokens == 8000 + 2 * 30


@pytest.mark.parametrize(
    ("url", "store"),
    [
        (None, False),
        ("https://eu.api.openai.com/v1", False),
        ("https://example.openai.azure.com/openai/v1", False),
        ("https://generativelanguage.googleapis.com/v1beta/openai", None),
    ],
)
def test_openai_is_asked_not_to_store_the_change(url, store):
    backend = Choice("work", Settings("openai", base_url=url)).connect()
    assert backend.body(REQUEST, set()).get("store") is store
    assert "store" not in backend.body(REQUEST, {"store"})


@pytest.mark.parametrize("kind", ["openai", "anthropic", "ollama"])
def test_headers_are_sent_and_a_variable_in_one_is_never_printed(small, service, config, monkeypatch, kind):
    path = config(kind, 'headers = { Anthropic-Workspace-Id = "wrkspc_1", authorization = "Basic ${GATE}" }')
    assert "GATE is not set" in plan_with(small, None, config=path).generator.degraded
    monkeypatch.setenv("GATE", f"{SECRET}\nx")
    assert "holds a line break" in plan_with(small, None, config=path).generator.degraded
    monkeypatch.setenv("GATE", SECRET)
    service.always = (401, {"error": f"Unknown: {SECRET}"})
    assert "Unknown: [masked]" in plan_with(small, None, config=path).generator.degraded
    [call] = service.calls
    assert (call.headers["anthropic-workspace-id"], call.headers["authorization"]) == ("wrkspc_1", f"Basic {SECRET}")


def test_anthropics_own_variable_for_headers_goes_only_where_its_key_would(small, service, config, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", service.url)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "anthropic-workspace-id: wrkspc_1\r\nX-Other: a:b\n")
    plan_with(small, "anthropic", strict=True)
    plan_with(small, None, config=config("anthropic"), strict=True)
    sent = [(call.headers["anthropic-workspace-id"], call.headers["x-other"]) for call in service.calls]
    assert sent == [("wrkspc_1", "a:b"), (None, None)]


def test_a_key_that_spans_workspaces_is_told_how_to_name_one():
    said = "This API key is not scoped to a workspace, so this request must include the anthropic-workspace-id header"
    assert "headers = { anthropic-workspace-id" in StatusError(400, {"error": {"message": said}}, {}).hint


def test_a_gateways_token_is_a_bearer_token_for_that_gateway_only(small, service, config, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", service.url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", SECRET)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    plan_with(small, "anthropic", strict=True)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-makers-key")
    plan_with(small, "anthropic", strict=True, refresh=True)
    plan_with(small, None, config=write_config(small.path.parent, kind="anthropic", base_url=service.url), refresh=True)
    sent = [(call.headers["authorization"], call.headers["x-api-key"]) for call in service.calls]
    assert sent == [(f"Bearer {SECRET}", None), (f"Bearer {SECRET}", "the-makers-key"), (None, None)]
