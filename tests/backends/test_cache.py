"""The reply cache: when it hits, what it keeps, and that no fault in it costs the plan."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from differential import Reply
from differential import cache as module
from differential.cache import reply_cache
from differential.events import Events
from tests.backends.support import RANGE, Program, Scripted, Warnings, one_group, plan_with, write_config
from tests.support import ROOT, Repo

DAY = 86_400


def database(repo):
    return repo.path / ".git/differential/cache/cache.db"


def entries(repo):
    return reply_cache(repo.path / ".git", Events()).contents().entries


def alter(repo, statement, *values):
    with closing(sqlite3.connect(database(repo))) as connection, connection:
        connection.execute(statement, values)


def test_a_second_run_makes_no_call_from_a_linked_worktree_or_after_a_rebase(repo, tmp_path):
    body = "def pay(total):\n    check(total)\n    send({})\n"
    repo.change({"pay.py": body.format("total")}, {"pay.py": body.format("total, now"), "new.py": "x = 1\n"})
    backend = Scripted()
    first = plan_with(repo, backend)
    repo.git("worktree", "add", "--detach", tmp_path / "linked")
    later = [plan_with(repo, backend), plan_with(Repo(tmp_path / "linked"), backend)]
    repo.git("checkout", "main")
    repo.commit({"pay.py": "import os\n\n\n" + body.format("total"), "other.py": "y = 2\n"}, "Move on")
    repo.git("rebase", "main", "topic")
    later.append(plan_with(repo, backend))
    assert later[-1].hunks[-1].new_start == first.hunks[-1].new_start + 3
    assert (first.generator.cache, len(backend.requests)) == ("miss", 1)
    assert [(plan.generator.cache, plan.generator.usage.requests) for plan in later] == [("hit", 0)] * 3
    moved = {"outline": {"__all__": {"line", "end_line"}}}  # The rebase moves each declaration down.
    groups = [[each.model_dump(exclude=moved) for each in plan.groups] for plan in (first, *later)]
    assert groups[1:] == [groups[0]] * 3


def test_two_changes_under_one_name_are_two_entries_even_where_their_prompts_are_equal(repo):
    backend = Scripted()
    repo.change({}, {"a.py": "x = (\n    1,\n    2,\n)\n"})
    plan_with(repo, backend)
    repo.commit({"a.py": "x = (\n    1,\n    3,\n)\n"})
    assert plan_with(repo, backend).generator.cache == "miss"
    assert backend.requests[0] == backend.requests[1] and entries(repo) == 2


def test_the_model_and_the_url_are_in_the_key_and_the_api_key_is_not(small, service, tmp_path, monkeypatch):
    def state(key, path="", **options):
        monkeypatch.setenv("WORK_KEY", key)
        config = write_config(tmp_path, kind="openai", base_url=service.url + path, api_key_env="WORK_KEY")
        return plan_with(small, None, config=config, **options).generator.cache

    assert [state("one"), state("two"), state(""), state("one", "/v2"), state("one", model="other")] == [
        *("miss", "hit", "hit", "miss", "miss")
    ]


@pytest.mark.parametrize("reply", ["No.", '{"groups": [{"label": "A", "cla', Reply(one_group("C0"), cut_off=True)])
def test_a_reply_that_is_unparsed_or_cut_off_is_never_cached(small, reply):
    assert plan_with(small, Scripted(lambda prompt: reply)).generator.degraded
    assert entries(small) == 0
    assert plan_with(small, Scripted()).groups[0].label == "Everything"


def test_no_cache_and_refresh(small):
    assert plan_with(small, Scripted(), cache=False).generator.cache == "off"
    assert not (small.path / ".git/differential").exists()
    plan_with(small, Scripted())
    skimming = Scripted(lambda prompt: one_group(prompt, "skim"))
    assert plan_with(small, skimming, refresh=True).generator.cache == "miss"
    assert plan_with(small, Scripted()).groups[0].effort == "skim"


def test_unused_entries_go_and_then_the_least_recently_used(tmp_path, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    cache = reply_cache(tmp_path, Events())
    cache.most_bytes = 2000

    def kept():
        cache.close()
        with closing(sqlite3.connect(cache.path)) as connection:
            return sorted(key for (key,) in connection.execute("SELECT key FROM entries"))

    for key in "ab":
        cache.put(key, b"x" * 1000)
        cache.close()
        now += 2 * DAY
    assert cache.get("a") == b"x" * 1000
    cache.put("c", b"x" * 1000)
    assert kept() == ["a", "c"]
    now += 29 * DAY
    cache.get("a")
    cache.close()
    now += 2 * DAY
    cache.put("d", b"x")
    assert kept() == ["a", "d"]


DAMAGE = {
    "garbage": lambda repo, _: database(repo).write_bytes(b"not a database" * 999),
    "cut short": lambda repo, _: os.truncate(database(repo), 5000),
    "altered reply": lambda repo, _: alter(repo, "UPDATE entries SET value = replace(value, 'close', 'skim')"),
    "wrong type": lambda repo, _: alter(repo, "UPDATE entries SET value = 7"),
    "no value": lambda repo, _: alter(repo, "UPDATE entries SET value = NULL"),
    "column": lambda repo, _: alter(repo, "ALTER TABLE entries DROP COLUMN crc"),
    "link": lambda repo, folder: (database(repo).unlink(), database(repo).symlink_to(folder / "keep")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_costs_a_warning_and_the_next_run_hits(small, tmp_path, monkeypatch, damage):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "keep").write_text("mine")
    first = plan_with(small, Scripted())
    DAMAGE[damage](small, outside)
    warnings = Warnings()
    monkeypatch.setattr("differential.api.Events", lambda: warnings)
    assert plan_with(small, Scripted(), strict=True).groups == first.groups
    assert len(warnings) == 1 and "damaged" in warnings[0]
    assert [path.read_text() for path in outside.iterdir()] == ["mine"]
    assert plan_with(small, Scripted()).generator.cache == "hit"


def test_a_locked_cache_costs_a_warning_and_is_left_alone(small, monkeypatch):
    plan_with(small, Scripted())
    warnings = Warnings()
    monkeypatch.setattr("differential.api.Events", lambda: warnings)
    monkeypatch.setattr(module, "LOCK_TIMEOUT", 0.05)
    with closing(sqlite3.connect(database(small), isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert plan_with(small, Scripted(), strict=True).generator.cache == "off"
    assert len(warnings) == 1 and "locked" in warnings[0]
    assert plan_with(small, Scripted()).generator.cache == "hit"


def test_a_cache_that_cannot_be_made_costs_a_warning(tmp_path):
    (tmp_path / "differential").write_text("in the way")
    cache = reply_cache(tmp_path, warnings := Warnings())
    cache.put("key", b"reply")
    cache.put("key", b"reply")
    assert cache.get("key") is None and len(warnings) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="It sets POSIX permissions.")
def test_a_read_only_cache_costs_a_warning():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        cache = reply_cache(Path(folder), warnings := Warnings())
        cache.put("old", b"reply")
        cache.close()
        (cache.path.parent / "cache.db").chmod(0o444)
        cache.path.parent.chmod(0o555)
        cache.path.parent.parent.chmod(0o755)
        user = os.geteuid()
        os.seteuid(user or 65534)  # Permissions do not bind root.
        try:
            cache.get("old")
            cache.put("new", b"reply")
        finally:
            os.seteuid(user)
        assert len(warnings) == 1 and "cannot be used" in warnings[0]
        assert reply_cache(Path(folder), Events()).contents().entries == 1


def test_eight_runs_at_once(small, tmp_path):
    program = Program(tmp_path / "model.py")
    config = write_config(tmp_path, kind="command", command=program.command)
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda n: small.run("plan", RANGE, "--config", config, "--model", n % 4), range(8)))
    assert [(done.returncode, done.stderr) for done in runs] == [(0, "")] * 8
    assert entries(small) == 4


# Stops for good with a row half written, inside a transaction.
WRITER = """
import pathlib, sys, time
from differential.events import Events
from differential.cache import reply_cache
cache = reply_cache(pathlib.Path(sys.argv[1]), Events())
cache.put("whole", b"kept")
with cache._open() as database:
    database.execute("INSERT INTO entries VALUES ('half', 0, 0, 0, ?)", [b"x" * 50_000_000])
    print(flush=True)
    time.sleep(100)
"""


def test_a_kill_during_a_write_loses_only_that_write(tmp_path):
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], cwd=ROOT, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline()
        writer.kill()
    cache = reply_cache(tmp_path, warnings := Warnings())
    cache.put("next", b"works")
    assert ([cache.get(key) for key in ("whole", "half", "next")], warnings) == ([b"kept", None, b"works"], [])
