"""The changed type or signature leads the plan."""

from tests.grouping.changes import classify, function, paths_by_label, plan


def callers(argument, number):
    text = "from zone.store import read_object\ndef job{0}(r):\n    return read_object(key{0}" + argument + ")\n"
    return {f"app/job{n}.py": text.format(n) for n in range(number)}


def change(repo, number):
    definition = "def read_object(key{}):\n    return find(key)\n"
    before = {"zone/store.py": definition.format(""), **callers("", number)}
    after = {"zone/store.py": definition.format(", repo"), **callers(", repo=r.part{0}", number)}
    return plan(classify(repo, before, after | {"app/big.py": function("unrelated", lines=80)}))


def test_a_signature_that_explains_many_edits_leads_however_small_it_is(repo):
    made = change(repo, 12)
    assert next(iter(paths_by_label(made).items())) == ("Add repo to read_object", ["zone/store.py"])
    [hunk] = (hunk for hunk in made.hunks if hunk.path == "zone/store.py")
    assert (hunk.action, hunk.listed, made.groups[0].effort) == ("read", False, "close")


def test_one_that_explains_few_keeps_its_place(repo):
    assert change(repo, 3).groups[0].label == "Add unrelated to app/big.py"


def test_a_new_field_leads_the_places_that_set_it(repo):
    def files(field, value):
        made = {
            f"opts/c{n}.go": f"package opts\n\nfunc M{n}() any {{\n\treturn Options{{Size: {n}{value.format(n)}}}\n}}\n"
            for n in range(10)
        }
        return made | {"opts/opts.go": f"package opts\n\ntype Options struct {{\n\tSize int\n{field}}}\n"}

    after = files("\tMaxRetries int\n", ", MaxRetries: limit{}()") | {"big.py": function("unrelated", lines=80)}
    assert plan(classify(repo, files("", ""), after)).groups[0].label == "Add Options.MaxRetries"
