"""A declaration is read in one place, and one of git's hunks is cut only where that saves rows."""

from tests.classify.planning import Planned
from tests.classify.test_lists import typed, ways


def function(name, lines=None, count=40):
    """`lines` replaces some of its lines, by number."""
    body = [(lines or {}).get(n, f"{name}_step_{n}(order)") for n in range(count)]
    return f"def {name}(order):\n" + "".join(f"    {line}\n" for line in body) + "\n\n"


WORK = {2: "if order.size > limit: raise TooLarge", 20: "total = price * order.size", 38: "return Receipt(total)"}


def classes(planned, path="a.py"):
    return [hunk.class_id for hunk in planned.plan.hunks if hunk.path == path and hunk.action == "read"]


def test_the_new_work_in_one_function_is_one_class():
    found = classes(Planned({"a.py": function("pay")}, {"a.py": function("pay", WORK)}))
    assert (len(found), len(set(found))) == (3, 1)


def test_two_functions_and_two_methods_are_two_classes():
    before, after = function("pay") + function("ship"), function("pay", WORK) + function("ship", {20: "pack(box, 3)"})
    assert len(set(classes(Planned({"a.py": before}, {"a.py": after})))) == 2
    before, after = (
        "class Shop:\n" + "".join(f"    {line}".rstrip() + "\n" for line in text.splitlines())
        for text in (before, after)
    )
    assert len(set(classes(Planned({"a.py": before}, {"a.py": after})))) == 2


def test_functions_of_one_name_in_two_files_are_two_classes():
    before = dict.fromkeys(("a.py", "b.py"), function("pay"))
    planned = Planned(before, {"a.py": function("pay", WORK), "b.py": function("pay", {20: "pack(box, 3)"})})
    assert set(classes(planned)).isdisjoint(classes(planned, "b.py"))


def with_sweep(old, new, sites=9):
    callers = {f"m{n}.py": f"fetch_user(key_{n})\n" for n in range(sites)}
    after = {path: text.replace("fetch", "load") for path, text in callers.items()}
    return Planned(callers | {"a.py": function("pay", old)}, after | {"a.py": function("pay", new)})


def test_a_repeat_within_reach_of_new_work_is_read_with_it():
    planned = with_sweep({22: "fetch_user(payer)"}, WORK | {22: "load_user(payer)"})
    assert "load_user(payer)" in planned.read
    assert len(set(classes(planned))) == 1


def test_a_repeat_out_of_reach_is_skipped():
    planned = with_sweep({11: "fetch_user(payer)"}, WORK | {11: "load_user(payer)"})
    assert "load_user(payer)" not in planned.read
    assert len(set(classes(planned))) == 1


def test_the_exemplar_of_a_sweep_is_taken_from_a_function_with_no_other_work():
    planned = with_sweep({11: "fetch_user(payer)"}, WORK | {11: "load_user(payer)"}, sites=1)
    assert "load_user(key_0)" in planned.read
    assert "load_user(payer)" not in planned.read


def test_a_repeat_between_two_new_lines_does_not_cut_their_hunk():
    planned = with_sweep({21: "fetch_user(payer)"}, {20: "lock(a, 1)", 21: "load_user(payer)", 22: "del order.cart"})
    assert [(hunk.action, hunk.new_count) for hunk in planned.plan.hunks if hunk.path == "a.py"] == [("read", 3)]


def test_a_long_run_of_repeats_between_two_new_lines_is_cut_out():
    old, new = ({n: f"{verb}_user(payer_{n})" for n in range(5, 35)} for verb in ("fetch", "load"))
    planned = with_sweep(old, new | {4: "lock(a, 1)", 35: "del order.cart"})
    assert {"lock(a, 1)", "del order.cart"} <= set(planned.read)
    assert "load_user(payer_20)" not in planned.read


def test_layout_beside_new_work_is_read_with_it():
    planned = Planned({"a.py": function("pay", {19: "a=1"})}, {"a.py": function("pay", WORK | {19: "a = 1"})})
    assert planned.whys == {None}


def test_a_look_alike_in_a_function_with_new_work_is_read_there():
    before, after = typed(5)
    changed = function("pay", WORK).replace("(order):", "(order) -> Receipt:", 1)
    planned = Planned(before | {"a.py": function("pay")}, after | {"a.py": changed})
    assert (ways(planned, "a.py"), ways(planned, "m0.py")) == ({"read"}, {"list"})
    assert len(set(classes(planned))) == 1


def test_one_group_holds_all_that_is_read_of_a_function(repo):
    repo.change({"a.py": function("pay") + function("ship")}, {"a.py": function("pay", WORK) + function("ship", WORK)})
    plan = repo.plan()
    group_of = {name: group["id"] for group in plan["groups"] for name in group["class_ids"]}
    for scope in ("pay", "ship"):
        assert len({group_of[h["class_id"]] for h in plan["hunks"] if h["scope"] == scope and not h["why"]}) == 1
