import pytest

from differential import make_plan
from tests.classify.planning import Planned


def renamed(repo, untouched, sites=12):
    before = {f"app/m{n}.py": f"user = fetch_user({n})\n" for n in range(sites)}
    repo.change(before | untouched, {path: text.replace("fetch", "load") for path, text in before.items()})
    return [notice for notice in make_plan(repo.path, "main...topic").notices if notice.kind == "missed_site"]


def test_a_missed_site_is_found_in_a_file_that_did_not_change(repo):
    [notice] = renamed(repo, {"jobs/sync.py": "import db\n\ndb.fetch_user(1)\nprefetch_users()\n"})
    assert (notice.path, notice.line) == ("jobs/sync.py", 3)
    assert notice.message == "still says fetch_user, which became load_user in 12 places"


@pytest.mark.parametrize(
    "untouched",
    [
        {"CHANGELOG.md": "Add fetch_user.\n"},
        {"compat.py": "fetch_user = load_user\n", "__init__.py": "from .compat import fetch_user\n"},
        {"old.py": "def fetch_user(id):\n    warn('fetch_user is going')\n"},
        {"others.py": "fetch_user(1)\n" * 10},
    ],
)
def test_history_an_alias_and_a_name_meant_to_stay_are_no_missed_sites(repo, untouched):
    assert renamed(repo, untouched) == []


def test_suppressions_are_listed_in_one_notice():
    before = {"a.py": "f()\n", "b.ts": "g()\n", "c.py": "h(1)  # noqa\n"}
    after = {"a.py": "f()  # type: ignore\n", "b.ts": "// @ts-ignore\ng()\n", "c.py": "h(2)  # noqa\n"}
    [notice] = Planned(before, after).notices("suppression")
    assert notice.message == "adds 2 suppressions: type: ignore, @ts-ignore"
    assert [(notice.path, notice.line), *((place.path, place.line) for place in notice.also_at)] == [
        ("a.py", 1),
        ("b.ts", 1),
    ]


@pytest.mark.parametrize(
    ("path", "test", "skipped"),
    [
        ("tests/test_a.py", "def test_pay():\n    pass\n", "@pytest.mark.skip\ndef test_pay():\n    pass\n"),
        ("a.spec.ts", "it('test_pay', () => {})\n", "it.skip('test_pay', () => {})\n"),
        ("a_test.go", "func Test_pay(t *T) {\n}\n", "func Test_pay(t *T) {\n\tt.Skip()\n}\n"),
        ("a.rs", "#[test]\nfn test_pay() {}\n", "#[test]\n#[ignore]\nfn test_pay() {}\n"),
        ("PayTest.java", "@Test\nvoid pay() {}\n", "@Disabled\n@Test\nvoid pay() {}\n"),
    ],
)
def test_a_test_that_is_skipped_or_deleted_is_a_notice(path, test, skipped):
    assert [notice.kind for notice in Planned({path: test}, {path: skipped}).plan.notices] == ["skipped_test"]
    [notice] = Planned({path: test}, {}).plan.notices
    assert notice.kind == "deleted_test"
    assert notice.message.lower().endswith("pay")


def test_a_test_that_is_renamed_or_moved_is_not_deleted():
    before = {"tests/test_a.py": "def test_pay():\n    pay()\n\n\ndef test_refund():\n    refund()\n"}
    after = {
        "tests/test_a.py": "def test_paying():\n    pay()\n",
        "tests/test_b.py": "def test_refund():\n    refund()\n",
    }
    assert Planned(before, after).plan.notices == ()


@pytest.mark.parametrize("character", ["\u202e", "\u200b", "\u2066", "\u3164", "\U000e0041", "\u200d", "\x1b"])
def test_an_invisible_character_is_a_notice(character):
    [notice] = Planned({"a.py": "x = 1\n"}, {"a.py": f"x = 1\nrole = 'ad{character}min'\n"}).plan.notices
    assert (notice.kind, notice.line) == ("invisible_character", 2)
    assert f"U+{ord(character):04X}" in notice.message


def test_a_run_of_variation_selectors_is_a_notice_and_one_is_not():
    [notice] = Planned({}, {"a.js": "run(decode('|\U000e0154\U000e0160\U000e0151'))\n"}).plan.notices
    assert "VARIATION SELECTOR" in notice.message
    assert Planned({}, {"a.js": "city = '\u845b\U000e0100\u57ce'\n"}).plan.notices == ()


def test_a_byte_order_mark_and_joined_emoji_are_no_notice():
    assert Planned({}, {"a.md": "\ufeffA team: \U0001f469\u200d\U0001f4bb\r\n"}).plan.notices == ()


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("locales/he.json", '{\n"a": "\u05e9",\n"b": "x"\n}\n', '{\n"a": "\u05e9",\n"b": "\u200f{{name}}"\n}\n'),
        ("locales/he.js", "a = 1\n", "a = '\u05e9 (\u200f1)'\n"),
        ("test_a.py", "def test_a(): ...\n", "@pytest.mark.skipif(not has_redis)\ndef test_a(): ...\n"),
        ("a_test.go", "func TestA() {\n}\n", "func TestA() {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n"),
        ("a.spec.ts", "go()\n", "test.skip(isWebkit, 'slow')\ngo()\n"),
        ("a.spec.ts", "go(1)\n", "// @ts-expect-error\ngo(1)\n"),
        ("a.ts", "// @ts-ignore\ngo()\n", "// @ts-expect-error\ngo()\n"),
        (".gitattributes", "\n", "NEWS merge=union\n"),
        ("a.py", "\n", "import plugin  # noqa: F401\n"),
        ("tests/data/screen.txt", "\n", "\x1b[1m\n"),
        ("yarn.lock", "\n", 'a@1:\n  resolved "https://registry.yarnpkg.com/a.tgz"\n'),
    ],
)
def test_what_is_usual_is_no_notice(path, old, new):
    notices = Planned({path: old, "b.py": "1\n"}, {path: new, "b.py": "2\n"}).plan.notices
    assert [notice for notice in notices if notice.kind != "not_analysed"] == []


def test_a_skip_whose_condition_always_holds_and_an_override_in_a_translation_are_notices():
    after = {"test_a.py": "@pytest.mark.skipif(True)\ndef test_a(): ...\n", "he.json": '["\u05e9\u202e"]\n'}
    assert [notice.kind for notice in Planned({}, after).plan.notices] == ["invisible_character", "skipped_test"]


def test_a_notice_has_the_text_of_its_line(repo):
    [missed] = renamed(repo, {"jobs/sync.py": "if due:\n    fetch_user(1)  # " + "and so on " * 50 + "\n"})
    assert missed.text.startswith("fetch_user(1)  # and so on")
    assert len(missed.text) == 160
    before = "def test_pay():\n    pay()\n\n\ndef test_mail():\n    mail()\n"
    [deleted] = Planned({"test_a.py": before}, {"test_a.py": before[before.index("def test_mail") :]}).plan.notices
    assert deleted.text == "def test_pay():"


def test_a_lockfile_that_changes_alone_is_a_notice_unless_its_packages_are_named():
    lock = 'version = 3\n\n[[package]]\nname = "a"\nversion = "1.0.0"\nsource = "registry+x"\nchecksum = "f0"\n'
    assert Planned({"Cargo.lock": lock}, {"Cargo.lock": lock.replace("1.0.0", "1.0.1")}).plan.notices == ()
    assert Planned({"Cargo.lock": lock}, {"Cargo.lock": lock.replace("version = 3", "version = 4")}).notices(
        "generated_alone"
    )


def test_a_kotlin_test_is_named_by_its_own_line():
    [notice] = Planned({"PayTest.kt": "@Test fun pays() {\n  load()\n}\n"}, {}).plan.notices
    assert notice.message == "deletes 1 test: pays"


def test_a_test_under_another_name_in_another_file_is_known_by_its_body():
    before = {"test_a.py": "def test_last():\n    a()\n    b()\n    c()\n    d()\n"}
    assert not Planned(before, {"test_b.py": before["test_a.py"].replace("last", "newest")}).plan.notices


def test_a_test_that_is_rewritten_under_nearly_its_old_name_is_not_deleted():
    before = {"test_a.py": "def test_last_commit():\n    last()\n"}
    assert not Planned(before, {"test_b.py": "def test_client_last_commit():\n    Client().head()\n"}).plan.notices
    assert Planned(before, {"test_b.py": "def test_first_commit():\n    first()\n"}).notices("deleted_test")


@pytest.mark.parametrize(("folder", "notices"), [("site", 1), ("docs", 0)])
def test_an_odd_one_out_in_a_page_of_docs_is_read_but_is_no_notice(folder, notices):
    before = {f"{folder}/p{n}.html": f"<p>Call fetch_user {n} times, for a user.</p>\n" for n in range(12)}
    after = {path: text.replace("fetch_user", "load_user") for path, text in before.items()}
    odd = f"{folder}/p3.html"
    planned = Planned(before, after | {odd: after[odd].replace(" a ", " the ")})
    assert len(planned.notices("odd_one_out")) == notices
    assert {hunk.action for hunk in planned.plan.hunks if hunk.path == odd} == {"read"}


def test_a_notice_of_what_is_removed_is_drawn_on_the_removed_line(repo):
    kept = "def test_mail():\n    mail()\n"
    repo.change({"test_a.py": f"def test_pay():\n    pay()\n\n\n{kept}"}, {"test_a.py": kept})
    [notice] = repo.plan()["notices"]
    assert (notice["line"], notice["old_line"]) == (1, 1)
    assert "- def test_pay():\n     ! deletes 1 test: test_pay\n" in repo.run("show").stdout


def test_a_deleted_test_is_noticed_however_many_cases_it_has(repo):
    cases = "".join(f"    [InlineData({n})]\n" for n in range(300))
    test = f"    [Theory]\n{cases}    public void Pays(int sum) {{ Pay(sum); }}\n"
    repo.change({"tests/PayTests.cs": f"class PayTests {{\n{test}}}\n"}, {"tests/PayTests.cs": "class PayTests {\n}\n"})
    assert [notice["message"] for notice in repo.plan()["notices"]] == ["deletes 1 test: Pays"]
