import json

import pytest

SITES = {f"jobs/job{n}.py": f"def job{n}(key):\n    return fetch_user(key, {n})\n" for n in range(8)}
BEFORE = {
    "client.js": "function send(request) {\n  return post(request);\n}\n",
    "legacy.py": "def purge_stale_sessions():\n    drop('sessions')\n\n\ndef other():\n    pass\n",
    "uv.lock": '[[package]]\nname = "a"\nversion = "1"\n',
    **SITES,
}
AFTER = {
    "client.js": "function send(request) {\n  request.wait = settings.retryTimeout;\n  return post(request);\n}\n",
    "legacy.py": "def other():\n    pass\n",
    "uv.lock": 'version = 1\nname = "retry-timeout"\n',
    "logo.png": b"\x89PNG\0\0",
    "evil.py": "::error::banner = '\x1b[2J\u202e'\n",
    **{path: text.replace("fetch_user", "load_user") for path, text in SITES.items()},
}


@pytest.fixture
def planned(repo):
    repo.change(BEFORE, AFTER)
    repo.made = repo.plan("main...topic")
    return repo


def hits(repo, *arguments):
    done = repo.run("find", "--format", "json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["hits"]


def test_a_question_finds_the_line_with_its_group_and_tier(planned):
    best, lock = hits(planned, "where is the retry timeout handled")
    assert (best["path"], best["side"], best["line"], best["effort"]) == ("client.js", "new", 2, "close")
    assert best["lines"] == [{"side": "new", "line": 2, "text": "  request.wait = settings.retryTimeout;"}]
    group = next(group for group in planned.made["groups"] if best["class_id"] in group["class_ids"])
    assert (best["group"], best["label"]) == (group["id"], group["label"])
    assert (lock["path"], lock["effort"], lock["action"]) == ("uv.lock", "noise", "fold")

    text = planned.run("find", "retry", "timeout", "-n", "1").stdout
    assert text.startswith("client.js:2")
    assert f"{group['id']} read closely" in text
    assert "1 of 2 hits" in text


def test_removed_lines_and_files_without_lines_are_found(planned):
    removed, logo = sorted(hits(planned, "purgeStaleSessions logo"), key=lambda hit: hit["path"])
    assert (removed["path"], removed["side"], removed["line"]) == ("legacy.py", "old", 1)
    assert (logo["path"], logo["line"], logo["lines"]) == ("logo.png", None, [])


def test_a_sweep_is_one_hit_and_the_best_site_stands_for_it(planned):
    (hit,) = hits(planned, "load_user job5")
    assert (hit["path"], len(hit["repeats"])) == ("jobs/job5.py", 7)


def test_it_searches_the_last_plan_even_if_the_files_have_changed(repo):
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"a.py": "walrus = 1\n"})
    assert [hit["path"] for hit in hits(repo, "walrus")] == ["a.py"]
    repo.write({"a.py": "narwhal = 1\n"})
    assert hits(repo, "narwhal") == []


def test_text_from_the_change_stays_text(planned):
    text = planned.run("find", "banner").stdout
    assert r"\x1b[2J\u202e" in text
    assert "\x1b" not in text
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())
    assert "\u202e" not in planned.run("find", "--format", "json", "banner").stdout
    assert "\u202e" in hits(planned, "banner")[0]["lines"][0]["text"]


def test_no_match_is_not_a_failure_but_no_word_is_bad_usage(planned):
    done = planned.run("find", "zeppelin")
    assert (done.returncode, done.stdout) == (0, "")
    assert "main...topic" in done.stderr
    done = planned.run("find", "?!")
    assert done.returncode == 2
    assert "no word" in done.stderr


def test_a_name_gives_its_declaration_before_its_many_uses(repo):
    uses = {
        f"use{n}.ts": f"import type {{ Foo }} from './shapes';\n// The type definition of Foo.\n"
        f"export function use{n}(a: Foo) {{\n  const foo: Foo = a.x{n};\n  return foo as Foo;\n}}\n"
        for n in range(70)
    }
    members = "".join(f"  field{n}: number;\n" for n in range(8))
    before = {"inside.ts": f"export interface Bar {{\n{members}}}\n", "Sender.java": "class Sender {\n}\n"}
    after = {
        "shapes.ts": f"export const sides = 4;\n\nexport interface Foo {{\n{members}}}\n",
        "inside.ts": f"export interface Bar {{\n{members}  added: string;\n}}\n",
        "bar_user.ts": "import type { Bar } from './inside';\nexport const both: [Bar, Bar] = make<Bar>();\n",
        "policy.go": "package a\n\nfunc (c *Client) RetryPolicy() int {\n\treturn 1\n}\n",
        "policy_user.go": "package a\n\nvar n = c.RetryPolicy() + d.RetryPolicy() + e.RetryPolicy()\n",
        **uses,
    }
    repo.change(before, after).plan("main...topic")
    for query, place in {
        "Foo type definition": ("shapes.ts", 3),
        "where is Foo defined": ("shapes.ts", 3),
        "Foo": ("shapes.ts", 3),
        "Bar type definition": ("inside.ts", 10),
        "retry policy function": ("policy.go", 3),
    }.items():
        first, *rest = hits(repo, query)
        assert (first["path"], first["line"]) == place, query
        assert first["score"] > rest[0]["score"]
