"""A change of any size: batches, splits, merges and the budget."""

import json
import threading
import time

import pytest

from differential import DifferentialError, Reply
from differential.grouping.backends.connection import PythonBackend
from differential.grouping.backends.protocol import estimate_tokens
from differential.grouping.llm.question import GROUP, Preamble, PromptEntry, pack
from tests.backends.support import (
    Scripted,
    answer,
    files_in,
    group,
    ids_in,
    one_group,
    placed,
    plan_with,
    success,
    with_classes,
    write_config,
)


def tokens_of(request):
    return estimate_tokens(request.text + json.dumps(request.schema)) + request.max_output_tokens


def test_5000_classes_go_through_a_window_of_8000_tokens(repo):
    def source(part, call):
        return "".join(f"def rule_{part}_{n}():\n    return {call}_{part}_{n}({n})\n\n\n" for n in range(100))

    repo.change(*({f"rules/part{part}.py": source(part, call) for part in range(50)} for call in ("old", "new")))
    backend = Scripted(context_window=8000)
    plan = plan_with(repo, backend)
    assert len(plan.classes) == 5000
    assert sum(len(ids_in(request.prompt)) for request in backend.requests) == 5000
    assert all(f"new_{part}_{n}(" in sent for sent in [backend.sent] for part in range(50) for n in (0, 57, 99))
    assert max(map(tokens_of, backend.requests)) <= 8000
    assert max(len(request.text) for request in backend.requests) / 3 + 2000 <= 8000  # By the usual rule of thumb too.
    assert (plan.generator.degraded, plan.audit.coverage, len(plan.groups)) == (None, 1, 1)


def test_families_stay_together_unless_they_fill_a_request():
    entries = [PromptEntry(str(n), f"File {n}.py", ("+1", "+x = 1"), family=n % 40 or None) for n in range(400)]
    entries += [PromptEntry(f"big{n}", "File big.py", ("+1", "+x = 1"), family=99) for n in range(300)]
    questions = pack(GROUP, Preamble(), entries, PythonBackend(Scripted(context_window=4000)))
    homes = {}
    for number, question in enumerate(questions):
        for entry in question.entries:
            homes.setdefault(entry.family, set()).add(number)
    assert len(homes.pop(99)) > 1 and homes.pop(None)
    assert {len(numbers) for numbers in homes.values()} == {1}
    assert sorted(e.id for question in questions for e in question.entries) == sorted(e.id for e in entries)
    assert max(tokens_of(question.request) for question in questions) <= 4000


def test_the_longest_texts_fit_the_smallest_window():
    entries = [PromptEntry(str(n), "File " + "排" * 900, ("排" * 200,) * 15) for n in range(3)]
    context = Preamble(*[("排" * 20,) * 20] * 3)
    questions = pack(GROUP, context, entries, PythonBackend(Scripted(context_window=2048)))
    assert sum(len(question.entries) for question in questions) == 3
    assert max(tokens_of(question.request) for question in questions) <= 2048


@pytest.mark.parametrize("cut", [lambda text: Reply(text, cut_off=True), lambda text: text[:-9]])
def test_a_cut_off_reply_splits_the_batch_and_the_split_is_not_paid_for_twice(repo, cut):
    backend = Scripted(lambda prompt: cut(one_group(prompt)) if len(ids_in(prompt)) > 2 else one_group(prompt))
    plan = plan_with(with_classes(repo, 8), backend)
    assert [len(ids_in(request.prompt)) for request in backend.requests] == [8, 4, 2, 2, 4, 2, 2]
    assert (len(plan.groups), plan.generator.degraded, plan.generator.usage.requests) == (1, None, 7)
    again = plan_with(repo, backend)
    assert (again.groups, again.generator.cache, len(backend.requests)) == (plan.groups, "hit", 7)


@pytest.mark.parametrize(("reply", "most"), [(Reply("", cut_off=True), 8), ("No.", 3)])
def test_a_hopeless_backend_is_given_up_early(repo, reply, most):
    backend = Scripted(lambda prompt: reply, context_window=2500)
    assert plan_with(with_classes(repo, 200), backend).generator.backend == "local"
    assert len(backend.requests) <= most


def test_groups_of_one_purpose_from_different_batches_are_merged(repo):
    labels = iter(["Add limits", "Introduce the limits", "add limits.", "Something else"])

    def script(prompt):
        if ids_in(prompt)[0] == "G0":
            alike = [line.split()[0] for line in prompt.splitlines() if "limits" in line]
            return answer(group("Limits", alike, "skim"))
        if len(ids_in(prompt)) > 2:
            return Reply("", cut_off=True)
        return answer(group(next(labels), ["C0"]), group("Add limits", ["C1"], "skim"))

    plan = plan_with(with_classes(repo, 8), Scripted(script))
    assert {(each.label, each.effort): sorted(each.class_ids) for each in plan.groups} == {
        ("Limits", "close"): ["C0", "C2", "C4"],
        ("Something else", "close"): ["C6"],
        ("Add limits", "skim"): ["C1", "C3", "C5", "C7"],
    }


@pytest.mark.parametrize(
    "push",
    [{"src/part0399.py": "limit_399 = 77\n"}, {"src/part0003b.py": "extra = 1\n"}, {"src/part0003.py": None}],
    ids=["edited", "added", "withdrawn"],
)
def test_a_later_push_asks_again_only_for_the_batch_that_it_changed(repo, push):
    backend = Scripted(context_window=4000)
    plan_with(with_classes(repo, 400), backend)
    asked = len(backend.requests)
    repo.commit(push, "Answer the review")
    assert plan_with(repo, backend).generator.cache == "partial"
    # One class more or less may move a batch's end. The next batches then move too, until two ends meet again.
    assert asked > 10 and 1 <= len(backend.requests) - asked <= (1 if "src/part0399.py" in push else 3)
    assert "Commit 1: Change\nCommit 2: Answer the review\n" in backend.requests[-1].prompt
    repo.commit(message="Run the checks again")
    assert plan_with(repo, backend).generator.cache == "hit"


def test_local_groups_only_what_is_left(repo):
    backend = Scripted(lambda prompt: 1 / 0 if len(backend.requests) > 1 else one_group(prompt), context_window=2500)
    plan = plan_with(with_classes(repo, 100), backend)
    answered = len(files_in(backend.requests[0].prompt))
    assert len(placed(plan)["Everything"]) == answered and len(backend.requests) == 2
    assert plan.generator.backend == "scripted"
    assert plan.generator.degraded.endswith(f"local grouped {100 - answered} of 100 classes")
    assert not any(each.backfill for each in plan.groups)


def test_concurrency_is_used_and_bounded_and_leaves_the_order_alone(repo, service, tmp_path):
    inside, counts, together = [], [], threading.Barrier(3, timeout=20)

    def slow(call):
        inside.append(call)
        counts.append(len(inside))
        if len(counts) <= 3:
            together.wait()
        first = next(iter(files_in(call.prompt).values()))
        time.sleep(0.1 * (first == "src/part0000.py"))
        inside.remove(call)
        return 200, success("openai", answer(group(first, ids_in(call.prompt))) if first else answer())

    service.always = slow
    config = write_config(tmp_path, kind="openai", base_url=service.url, context_window=2500, concurrency=3)
    plan = plan_with(with_classes(repo, 200), None, config=config)
    assert max(counts) == 3 and len(plan.groups) > 3
    assert plan_with(repo, None, config=config).groups == plan.groups


def test_past_the_budget_local_takes_the_rest(repo, service, tmp_path):
    service.always = lambda call: (200, success("openai", one_group(call.prompt), read=1500))
    config = write_config(tmp_path, kind="openai", base_url=service.url, context_window=2500, token_budget=6000)
    generator = plan_with(with_classes(repo, 200), None, config=config).generator
    assert "reached its budget of 6,000 tokens; local grouped" in generator.degraded
    assert (generator.usage.input_tokens, generator.usage.output_tokens, len(service.calls)) == (4500, 90, 3)
    with pytest.raises(DifferentialError, match="budget"):
        plan_with(repo, None, config=config, strict=True, cache=False)


def test_a_budget_of_nothing_sends_nothing(small, service, tmp_path):
    config = write_config(tmp_path, kind="openai", base_url=service.url, token_budget=0)
    assert "budget" in plan_with(small, None, config=config).generator.degraded
    assert not service.calls
