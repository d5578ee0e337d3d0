import pytest

from tests.grouping.changes import classify, function, paths_by_label, plan

POM = "<dependency>\n<artifactId>truth</artifactId>\n<version>{}</version>\n</dependency>\n"
FENCED = "# Guide\n\n## Install\n\n```sh\n# As root\n{}\n```\n"


def labels(repo, before, after):
    return list(paths_by_label(plan(classify(repo, before, after))))


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "label"),
    [
        (
            "pyproject.toml",
            '[project]\ndependencies = ["rich>=13.0", "httpx>={}"]\n',
            "0.27",
            "0.28",
            "Upgrade httpx >=0.27 → >=0.28",
        ),
        ("Cargo.toml", '[dependencies]\nbstr = "{}"\n', "0.1.2", "0.1.3", "Upgrade bstr 0.1.2 → 0.1.3"),
        ("Cargo.toml", 'version = "{}"\n', "1.0.0", "1.1.0", "Change version: 1.0.0 → 1.1.0"),
        ("pom.xml", POM, "1.1", "1.2", "1.1 → 1.2 in pom.xml"),
        ("ci.yml", "- uses: actions/cache@v{}\n", "3", "4", "Change uses: actions/cache@v3 → actions/cache@v4"),
        ("requirements.txt", "{}\n", "rich==1.0\nidna==2.0", "rich==1.1\nidna==2.4", "Upgrade idna and rich"),
        # A label that told of the version alone would hide that the package is another.
        ("requirements.txt", "{}\n", "httpx==0.27", "htpx==0.28", "Replace httpx with htpx"),
        ("rates.py", "print({})\n", "0.27", "0.28", "0.27 → 0.28 in rates.py"),
        ("guide.md", "# Guide\n\n## Retries\n\n{}\n", "None.", "Four.", "guide.md: Retries"),
        ("guide.md", "# Guide\n\nHello.\n{}", "", "\n## Retries\n\nFour.\n", "guide.md: Retries"),
        ("guide.md", "# Guide\n\nHello.\n{}", "\n## Retries\n\nFour.\n", "", "guide.md: Retries"),
        ("guide.md", FENCED, "make", "pip install .", "guide.md: Install"),
        ("guide.rst", "Guide\n=====\n\nRetries\n-------\n\n{}\n", "None.", "Four.", "guide.rst: Retries"),
        ("guide.md", "{}\n", "# A\none\n# B\ntwo", "# A\nthree\n# B\nfour", "Docs in guide.md"),
        ("CHANGELOG.md", "# 1.0\n{}", "", "- Faster.\n", "Changelog"),
        (".changeset/calm-lines.md", "{}\n", "Old.", "New.", "Changelog"),
    ],
)
def test_a_small_edit_is_named_by_what_it_is_about(repo, path, text, old, new, label):
    assert labels(repo, {path: text.format(old)}, {path: text.format(new)}) == [label]


@pytest.mark.parametrize(
    ("path", "old", "new", "label"),
    [
        (
            "src/m{}.js",
            "const map = /*#__PURE__*/ f()\nx{}\n",
            "const map = /*@__PURE__*/ f()\nx{}\n",
            "#__PURE__ → @__PURE__",
        ),
        ("src/m{}.rs", "fn f{}() {{\n    step()\n}}\n", "fn f{}() {{\n    step();\n}}\n", "Add ;"),
        ("p{}/requirements.txt", "bstr==0.1.2\nbyte\nx{}\n", "bstr==0.2.0\nbyte\nx{}\n", "Upgrade bstr 0.1.2 → 0.2.0"),
    ],
)
def test_a_sweep_whose_summary_says_little_is_put_in_words(repo, path, old, new, label):
    before, after = ({path.format(n): text.format(n) for n in range(9)} for text in (old, new))
    assert labels(repo, before, after) == [label]


def test_new_code_speaks_for_the_small_edits_that_call_it(repo):
    caller = "from policy import *\n" + function("send")
    after = {"policy.py": function("retry_policy", lines=30), "client.py": caller + "    retry_policy()\n"}
    assert labels(repo, {"client.py": caller}, after) == ["Add retry_policy"]


def test_a_label_that_does_not_account_for_all_says_so(repo):
    names = {"parse_head": 30, "render_row": 12, "count_all": 11, "close_up": 10, "wake_idle": 9}
    after = {"a.py": "x = 1\n\n\n" + "\n\n".join(function(name, lines=size) for name, size in names.items())}
    assert labels(repo, {"a.py": "x = 1\n"}, after) == ["Add parse_head and render_row, with other edits"]


def test_a_parameter_does_not_speak_for_the_new_code_below_it(repo):
    head = "from shards import *\ndef shut_down(pool{}):\n    pool.stop({})\n"
    after = {
        "pool.py": head.format(", metrics", "drain_shards(metrics)"),
        "shards.py": function("drain_shards", lines=60),
    }
    assert labels(repo, {"pool.py": head.format("", "")}, after) == ["Add drain_shards"]


def test_a_parameter_that_is_passed_along_is_named_once(repo):
    text = "def draw(row{}):\n    return paint(row{})\n\n\ndef paint(cell{}):\n    return cell{}\n"
    before, after = {"a.py": text.format(*[""] * 4)}, {"a.py": text.format(", wide=1", ", wide", ", wide", " * wide")}
    assert labels(repo, before, after) == ["Add wide to 2 functions"]


def test_a_new_file_with_several_ways_in_is_named_itself(repo):
    after = {"arrows.py": "\n\n".join(function(f"{name}_arrow", lines=9) for name in ("bind", "free", "drag", "find"))}
    assert labels(repo, {"a.py": "x = 1\n"}, after) == ["Add arrows.py"]


def test_no_label_quotes_a_secret_that_takes_the_place_of_another(repo):
    before, after = ({"a.py": f'api_key = "{value}"\n'} for value in ("Zq8vK2mXp4Lr7Tn1", "Hd3wB9cYf6Js5Qe2"))
    assert labels(repo, before, after) == ["Change api_key"]


def test_a_new_constant_does_not_speak_for_the_long_edit_that_uses_it(repo):
    rewritten = "COLOUR_COUNT = 8\n\n\n" + function("set_colours", "COLOUR_COUNT", lines=30)
    assert labels(repo, {"a.py": function("set_colours", lines=1)}, {"a.py": rewritten}) == ["Change set_colours"]


SENDER = "from policy import *\n" + function("send_order")
RETRY = {"policy.py": function("retry_policy", lines=60), "client.py": SENDER + "    retry_policy()\n"}


def test_a_label_never_leaves_out_an_edit_to_old_code_however_small(repo):
    cache = '\n\ndef cache_key():\n    return "v{}"\n'
    after = RETRY | {"client.py": RETRY["client.py"] + cache.format(5)}
    assert labels(repo, {"client.py": SENDER + cache.format(4)}, after) == ["Add retry_policy, change cache_key"]


def test_a_long_edit_is_named_beside_the_new_code_that_it_calls(repo):
    after = RETRY | {"client.py": "from policy import *\n" + function("send_order", "retry_policy", lines=25)}
    assert labels(repo, {"client.py": SENDER}, after) == ["Add retry_policy, change send_order"]


def test_a_setting_in_a_feature_s_group_is_another_edit(repo):
    before, after = {"client.py": SENDER, "policy.toml": "level = 21\n"}, RETRY | {"policy.toml": "level = 23\n"}
    assert labels(repo, before, after) == ["Add retry_policy, with other edits"]


@pytest.mark.parametrize(
    ("call", "label"), [("retry_policy", "Tests of retry_policy"), ("print", "Tests in tests/test_policy.py")]
)
def test_tests_are_of_a_declaration_only_if_each_one_uses_it(repo, call, label):
    tests = "from policy import *\n" + function("test_waits", "retry_policy") + function("test_stops", call)
    assert labels(repo, {"client.py": SENDER}, RETRY | {"tests/test_policy.py": tests})[1] == label
