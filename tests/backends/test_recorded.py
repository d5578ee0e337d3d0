"""What real servers and models sent: see fixtures/replies/README.md."""

import json

import pytest

from tests.backends.support import plan_with, with_classes, write_config
from tests.support import ROOT

RECORDED = {path.stem: path.read_bytes() for path in sorted((ROOT / "fixtures/replies").glob("*.json"))}


def replay(name, repo, service):
    _, server, classes, *_ = name.split("_")
    kind = server.partition("-")[2].replace("native", "ollama")
    service.script = [(400 if "error" in json.loads(RECORDED[name]) else 200, RECORDED[name])]
    config = write_config(repo.path.parent, kind=kind, base_url=service.url, concurrency=1)
    return plan_with(with_classes(repo, int(classes)), None, config=config)


@pytest.mark.parametrize("name", RECORDED)
def test_each_ends_in_a_whole_plan(name, repo, service):
    plan = replay(name, repo, service)
    assert plan.audit.read_hunks == len(plan.classes)
    if "overflow" in name or "max40" in name:
        assert plan.generator.degraded is None and plan.audit.coverage == 1
        assert len(service.calls) == 3  # The whole, then its halves.


@pytest.mark.parametrize(
    ("name", "missing", "invented"),
    [
        ("smol360_ollama-native_10_enum", 0, False),
        ("smol17_ollama-native_10_enum", 3, False),
        ("smol17_ollama-native_40_enum", 9, False),
        ("smol360_llama-openai_10_schema", 10, True),
    ],
)
def test_the_audit_counts_their_faults(name, missing, invented, repo, service):
    audit = replay(name, repo, service).audit
    assert (len(audit.missing), bool(audit.hallucinated)) == (missing, invented)
