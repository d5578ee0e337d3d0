"""Secrets, swallowed errors and dangling references."""

import random
import re
import string

import pytest

from differential import make_plan
from tests.classify.planning import Planned, sweep
from tests.classify.test_weakened import cases

# Made here, so that no scanner takes this file for a leak.
KEY = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))


@pytest.mark.parametrize(
    ("path", "line", "what"),
    [
        ("a.py", f'client = Client("ghp_{KEY}")', "a GitHub token"),
        ("tests/test_a.py", f'client = Client("sk-ant-api03-{KEY}")', "an API key"),
        ("README.md", f"export ID=AKIA{KEY[:16].upper()}", "an AWS access key"),
        ("a.go", f'const apiKey = "{KEY}"', "a key or token"),
        ("a.ts", f'const secret: string = "{KEY}"', "a key or token"),
        ("a.py", f'token = os.environ.get("API_TOKEN", "{KEY}")', "a key or token"),
        ("a.js", f"const token = process.env.TOKEN || '{KEY}'", "a key or token"),
        (".env", f"DB_PASSWORD={KEY[:12]}7", "a password"),
        ("a.yml", f"url: postgres://app:{KEY[:12]}7@db/app", "a password in a URL"),
        ("package-lock.json", f'"resolved": "https://ghp_{KEY}@host/a.tgz"', "a GitHub token"),
        ("deploy", f"-----BEGIN RSA PRIVATE KEY-----\n{KEY}{KEY}", "a private key"),
    ],
)
def test_a_secret_is_a_notice_that_does_not_repeat_it(path, line, what):
    planned = Planned({path: "\n"}, {path: f"\n{line}\n"})
    [notice] = planned.notices("secret")
    assert (notice.message, notice.line) == (f"adds {what}", 2)
    assert KEY[:8].lower() not in repr(planned.plan.notices).lower()


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", 'token = os.environ["API_TOKEN"]'),
        ("a.py", 'password = "your-password-1"'),
        ("a.py", "password = hash_password_v2(raw)"),
        ("a.py", 'token_url = "https://host/oauth2/token"'),
        ("a.py", 'HEADER = "-----BEGIN PRIVATE KEY-----"'),
        ("a.py", f'checksum = "{KEY}"'),
        ("a.py", 'key = "AKIAIOSFODNN7EXAMPLE"'),
        ("a.yml", "password: ${{ secrets.PASSWORD_2 }}"),
        ("tests/test_a.py", 'password = "hunter2hunter2"'),
    ],
)
def test_a_reference_or_a_placeholder_is_no_secret(path, line):
    assert Planned({}, {path: line + "\n"}).plan.notices == ()


def test_a_secret_that_moves_is_not_new():
    line = f'TOKEN = "ghp_{KEY}"\n'
    assert Planned({"a.py": line}, {"b.py": line}).plan.notices == ()


def test_no_other_notice_repeats_a_secret():
    before = {"tests/test_a.py": f'def test_a():\n    go()\n    assert token == "ghp_{KEY[::-1]}"\n'}
    after = {"tests/test_a.py": "def test_a():\n    go()\n", "a.py": f'password = "{KEY[:9]}7"  # noqa\n'}
    notices = Planned(before, after).plan.notices
    assert [(notice.kind, notice.text) for notice in notices] == [
        ("secret", 'password = "[masked]"  # noqa'),
        ("weakened_test", 'assert token == "[masked]"'),
        ("suppression", 'password = "[masked]"  # noqa'),
    ]


HANDLERS = r"""
py ¦ try:\n    go()\n@ ¦ except Exception:\n    pass  # Never mind. ¦ except KeyError:\n    pass
py ¦ try:\n    go()\n@ ¦ except:\n    result = None ¦ except Exception:\n    pass\n    raise
py ¦ @ ¦ with suppress(Exception):\n    go() ¦ note = "except: pass"
ts ¦ try { go() } @ ¦ catch (e) {\n  // Never mind.\n} ¦ catch (e) { log(e) }
js ¦ go().@ ¦ catch(() => {}) ¦ catch(report)
java ¦ class A { void f() { try { go(); } @ } } ¦ catch (Exception ignored) {} ¦ catch (IOException e) {}
kt ¦ fun f() {\ntry { go() } @\n} ¦ catch (e: Throwable) { } ¦ catch (e: Exception) { throw e }
cs ¦ class A { int F() { try { Go(); } @ } } ¦ catch { return 0; } ¦ catch (Exception e) when (e.Late) { }
cc ¦ void f() { try { go(); } @ } ¦ catch (...) {} ¦ catch (const late&) {}
php ¦ <?php\ntry { go(); } @ ¦ catch (\Throwable $e) {} ¦ catch (Late $e) {}
rb ¦ begin\n  go\n@\nend ¦ rescue => e\n  nil ¦ rescue Late
rb ¦ x = go @ ¦ rescue nil ¦ rescue report
swift ¦ do { try go() } @ ¦ catch { } ¦ catch { log(error) }
scala ¦ object A { try { go() } @ } ¦ catch { case _: Throwable => () } ¦ catch { case _: Late => () }
go ¦ package a\nfunc f() error {\n@\n} ¦ if err != nil {\nreturn nil\n} ¦ if err != nil {\nreturn err\n}
go ¦ package a\nfunc f() {\n@\n} ¦ defer func() { _ = recover() }() ¦ defer func() { log(recover()) }()
rs ¦ fn f() { match go() { Ok(a) => a, @ } } ¦ Err(_) => {} ¦ Err(_) => panic!()
"""


@pytest.mark.parametrize(("suffix", "frame", "silent", "other"), cases(HANDLERS))
def test_a_new_handler_that_discards_every_error_is_a_notice(suffix, frame, silent, other):
    path, (silent, other) = f"a.{suffix}", (frame.replace("@", each) + "\n" for each in (silent, other))
    assert [notice.kind for notice in Planned({path: other}, {path: silent}).plan.notices] == ["swallowed_error"]
    assert Planned({}, {path: other}).plan.notices == ()
    assert Planned({path: silent}, {f"b.{suffix}": silent}).plan.notices == ()


@pytest.mark.parametrize(
    ("path", "frame", "checked", "dropped"),
    [
        ("a.rs", "fn f() {\n@\n}\n", "save(a)?;", "let _ = save(a);"),
        ("a.go", "package a\nfunc f() {\n@\n}\n", "if err := save(a); err != nil {\nlog(err)\n}", "_ = save(a)"),
    ],
)
def test_a_dropped_result_is_a_notice_only_if_it_was_checked(path, frame, checked, dropped):
    after = {path: frame.replace("@", dropped)}
    [notice] = Planned({path: frame.replace("@", checked)}, after).plan.notices
    assert (notice.message, notice.text) == ("now ignores the error of 1 call", dropped)
    assert Planned({path: frame.replace("@", "save(a)")}, after).plan.notices == ()


def test_a_handler_that_loses_its_raise_is_a_notice():
    before = "try:\n    go()\nexcept Exception:\n    ok = False\n"
    assert Planned({"a.py": before + "    raise\n"}, {"a.py": before}).notices("swallowed_error")


def test_a_handler_s_word_that_the_grammar_passes_over_is_only_read():
    planned = Planned({}, {"a.kt": 'x " catch\n'})
    assert (planned.read, planned.plan.notices) == (['x " catch'], ())


def test_a_sweep_of_swallowed_errors_is_read():
    old = "try:\n    go@()\nexcept KeyError:\n    pass\n"
    planned = sweep("py", old, old.replace("KeyError", "Exception"), sites=10)
    assert planned.read == ["except Exception:"] * 10


def notices_after_renaming(repo, path, text, others):
    repo.change({path: text} | others, {path: text.replace("etch", "ind")})
    return make_plan(repo.path, "main...topic").notices


USERS = "def fetch_user(id):\n    return id\n"
DANGLING = r"""
users.py ¦ def fetch_user(): ... ¦ jobs/a.py ¦ from users import fetch_user\nfetch_user()
users.py ¦ class Db:\n    def fetch_user(self): ... ¦ jobs/a.py ¦ db.fetch_user()
users.ts ¦ export function fetchUser() {} ¦ jobs/a.js ¦ const { fetchUser } = require('../users')\nfetchUser()
users/a.go ¦ package users\nfunc FetchUser() {} ¦ users/b.go ¦ package users\nfunc f() { FetchUser() }
users.py ¦ class Db:\n    def fetch(self): ... ¦ a.py ¦ from users import Db\ndef f(store: Db): store.fetch()
db.ts ¦ export class Db {\nfetch() {}\n} ¦ a.ts ¦ import { Db } from './db'\nnew Db().fetch()
src/users.rs ¦ pub fn fetch_user() {} ¦ src/lib.rs ¦ mod users;\nfn f() { crate::users::fetch_user(); }
Db.java ¦ class Db {\nvoid fetchUser() {}\n} ¦ A.kt ¦ fun f(store: Db) { store.fetchUser() }
Db.cs ¦ class Db {\nvoid FetchUser() {}\n} ¦ A.cs ¦ class A { void F() { Db.FetchUser(); } }
Db.cs ¦ class Db {\nstatic void Fetch() {}\n} ¦ A.cs ¦ class A { void F() { Db.Fetch(); } }
users.c ¦ int fetch_user(void) { return 1; } ¦ a.c ¦ int f(void) { return fetch_user(); }
users.rb ¦ def fetch_user(id)\nend ¦ a.rb ¦ fetch_user(1)
users.php ¦ <?php\nfunction fetch_user() {} ¦ a.php ¦ <?php\nfetch_user();
Users.swift ¦ func fetchUser() {} ¦ A.swift ¦ fetchUser()
"""


@pytest.mark.parametrize(("path", "text", "user", "use"), cases(DANGLING))
def test_a_name_that_is_gone_and_still_called_is_a_notice(repo, path, text, user, use):
    [notice] = notices_after_renaming(repo, path, text + "\n", {user: use + "\n"})
    assert (notice.kind, notice.path, notice.text) == ("dangling_reference", user, use.splitlines()[-1])
    assert re.fullmatch(r"(?i)still calls fetch(_?user)?, which is gone", notice.message)


def test_a_comment_a_string_a_namesake_and_another_language_are_no_references(repo):
    others = {
        "comment.py": "import users\n# users.fetch_user()\nnote = 'users.fetch_user()'\n",
        "library.py": "from directory import fetch_user\nfetch_user()\n",
        "own.py": "def fetch_user(): ...\nfetch_user()\n",
        "parameter.py": "def run(fetch_user):\n    fetch_user()\n",
        "method.py": "client.fetch_user()\n",
        "other.rb": "fetch_user(1)\n",
    }
    assert notices_after_renaming(repo, "users.py", USERS, others) == []


@pytest.mark.parametrize("rest", ["from directory import fetch_user\n", "fetch_user = print\n"])
def test_a_name_that_its_module_still_offers_is_not_gone(repo, rest):
    repo.change({"users.py": USERS, "a.py": "from users import fetch_user\n"}, {"users.py": rest})
    assert make_plan(repo.path, "main...topic").notices == []


@pytest.mark.parametrize("base", ["Base", "library.Base"])
def test_a_method_that_a_base_may_have_is_not_gone(repo, base):
    text = f"import library\nclass Base:\n    def fetch(self): ...\nclass Db({base}):\n    size = 1\n"
    user = {"a.py": "from users import Db\nDb().fetch()\nopen('a').fetch()\n"}
    repo.change({"users.py": text + "    def fetch(self): ...\n"} | user, {"users.py": text})
    assert make_plan(repo.path, "main...topic").notices == []


def test_an_import_that_a_move_leaves_behind_is_a_notice(repo):
    before = {"users.py": USERS + "LIMIT = 1\n", "a.py": "from users import fetch_user\n"}
    repo.change(before, {"users.py": "LIMIT = 1\n", "store.py": USERS})
    [notice] = make_plan(repo.path, "main...topic").notices
    assert (notice.message, notice.path) == ("still imports fetch_user, which is gone", "a.py")


def test_a_type_that_a_library_takes_over_is_not_dangling(repo):
    own = "package shop.http;\nclass Request {\nvoid getHost() {}\n}\n"
    user = "import shop.http.Request;\nclass A { void f(Request request) { request.getHost(); } }\n"
    after = {"shop/http/Request.java": None, "A.java": user.replace("shop", "library")}
    repo.change({"shop/http/Request.java": own, "A.java": user, "B.java": user}, after)
    [notice] = make_plan(repo.path, "main...topic").notices
    assert (notice.message, notice.path) == ("still uses Request, which is gone", "B.java")
    assert {place.path for place in notice.also_at} == {"B.java"}


def test_a_dangling_reference_is_not_told_again_as_a_missed_site(repo):
    call = "import users\nusers.fetch_user(1)\n"
    before = {"users.py": USERS} | {f"m{n}.py": call for n in range(12)}
    after = {path: text.replace("fetch", "load") for path, text in before.items()}
    repo.change(before | {"sync.py": call, "guide.md": "Call fetch_user.\n"}, after)
    [notice] = make_plan(repo.path, "main...topic").notices
    assert (notice.kind, notice.path, notice.line) == ("dangling_reference", "sync.py", 2)
    assert [place.path for place in notice.also_at] == ["guide.md"]
