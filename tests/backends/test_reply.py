"""The tolerant parser, and that any reply at all ends in a whole plan."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from differential.grouping.backends.connection import LARGEST_REPLY
from differential.grouping.backends.protocol import TooLongError, UnusableReplyError
from differential.grouping.llm.reply import parse_reply
from differential.text import printable
from tests.backends.support import Scripted, answer, group, plan_with

FINAL = answer(group("Final", ["C0", "C1"]))
DRAFT = answer(group("Draft", ["C0"]))


@pytest.mark.parametrize(
    "text",
    [
        FINAL,
        f"It uses ${{{{ x }}}} and [{{ y.\n```json\n{FINAL}\n```\nAsk if {{more}} is needed.",
        f"<think>{DRAFT}</think>{FINAL}",
        f"<think>so {DRAFT[:30]} no</think>{FINAL}",
        f"Hmm, {DRAFT}</think>\n{FINAL}",
        f"{FINAL}<thinking>{DRAFT}</thinking>",
        f"First {DRAFT}, or rather {FINAL}",
        f'{FINAL} and in short {{"groups": ["Final"]}} [{{"note": 1}}]',
        f'{{"thoughts": "a \\"groups\\": [ list", "result": {FINAL}}}',
        f"[{FINAL}]",
        f"{FINAL} With no classes it would be {answer()}",
        json.dumps([group("Final", ["C0", "C1"])]),
        answer(group("Final", ["C0", "C1"]) | {"reason": f"```json\n{DRAFT}\n``` </think> // ,]"}),
        '{"groups": [{"label": "Final", // the only one\n "classes": ["C0", "C1",], }, // done\n]}',
        '{"groups": [{"label": " Final\n", "classes": "C0, C1"}, {"label": "No ids"}, 7]}',
        "\ufeff" + FINAL.replace(", ", ",\r\n"),
    ],
)
def test_the_final_object_that_fits_is_used(text):
    assert [(found.label, found.class_ids) for found in parse_reply(text).groups] == [("Final", ("C0", "C1"))]


@pytest.mark.parametrize(
    "text",
    [
        FINAL[:-3],
        FINAL[:30],
        f"<think>{DRAFT}</think>{FINAL[:-9]}",
        f"{DRAFT} or rather {FINAL[:-9]}",
        f"<think>{DRAFT} and",
        answer(group("Whole", ["C0"]), group("Cut", ["C1"]))[:-20],
    ],
)
def test_a_reply_that_breaks_off_is_not_taken_for_whole(text):
    with pytest.raises(TooLongError):
        parse_reply(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "null",
        f"<think>{DRAFT}</think>",
        '{"groups": [{"label": "No ids"}]}',
        '{"groups": {"label": "x"}}',
        '{"groups": [{"classes": ' + "[" * 40 + "]" * 40 + "}]}",
        '{"groups":' + "[" * 500_000,
        '"groups":[' * 50_000,
        '{"groups": [{"classes": [' + "9" * 5000 + "]}]}",
        FINAL + " " * LARGEST_REPLY,
    ],
    ids=lambda text: text[:40],
)
def test_a_reply_without_groups_or_past_a_limit_is_unusable(text):
    with pytest.raises(UnusableReplyError):
        parse_reply(text)


def test_a_models_words_stay_text():
    [found] = parse_reply(answer(group("\x1b[2J\u202e\ud800\n##[error]" + "x" * 500, ["C0"]))).groups
    assert found.label == printable(found.label) and len(found.label) < 130


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)
ids = st.lists(st.sampled_from(["C0", "C1", "c2", "C3", "C4", "G0"]) | values, max_size=6)
groups = st.fixed_dictionaries({"classes": ids}, optional={"label": values, "effort": st.just("skim") | values})
objects = st.builds(lambda found: json.dumps({"groups": found}), st.lists(groups, max_size=4) | values)
pieces = objects | st.builds(lambda text, end: text[:end], objects, st.integers(0, 60)) | st.text(max_size=9)
replies = objects | st.lists(pieces | st.sampled_from(["<think>", "</think>", "```", '"']), max_size=4).map("".join)


def test_any_reply_at_all_yields_a_whole_plan(small):
    @given(st.lists(replies, min_size=1, max_size=3))
    def holds(texts):
        backend = Scripted(lambda prompt: texts[len(backend.requests) % len(texts)])
        plan = plan_with(small, backend, refresh=True)
        assert plan.audit.read_hunks == 4
        assert json.loads(plan.model_dump_json())["groups"]

    holds()
