"""The cache of analyses: it changes no plan, does no work twice, and trusts nothing that it loads."""

import os
import pickle
import sqlite3
import stat
import sys
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from differential import checked, make_plan, pipeline, values
from differential.analyse import process, workers
from differential.git import codebase
from tests.support import Repo

BODY = "".join(f"    total_{n} = weigh(rows, {n})\n" for n in range(20))
BEFORE = {f"m{n}.py": f"def use_{n}(key):\n    return fetch_user(key, {n})\n" for n in range(9)}
BEFORE |= {
    "old.py": f"def parse(rows):\n{BODY}\n\ndef unused(rows):\n{BODY.replace('weigh', 'count')}",
    "to.py": "a = 1\n",
}
AFTER = {path: text.replace("fetch_user", "load_user") for path, text in BEFORE.items()}
AFTER |= {"old.py": "b = 1\n", "to.py": f"a = 1\n\n\ndef parse(rows):\n{BODY}"}


@pytest.fixture
def changed(repo):
    return repo.change(BEFORE, AFTER)


@pytest.fixture
def asked(monkeypatch):
    """The paths that workers were asked about, and the words that git was."""
    found = []
    start, search = process.Worker.start, codebase.search

    def noting_start(worker, requests):
        found.extend(pickle.loads(request)[1] for request in requests)
        return start(worker, requests)

    monkeypatch.setattr(workers.Worker, "start", noting_start)
    monkeypatch.setattr(codebase, "search", lambda *arguments: found.extend(arguments[2]) or search(*arguments))
    return found


def database(repo):
    return repo.path / ".git/differential/cache/analyses.db"


def test_an_unchanged_change_is_not_classified_again(changed, monkeypatch):
    first = make_plan(changed.path)
    monkeypatch.setattr(pipeline, "classify_change", None)
    changed.git("commit", "--amend", "-m", "Reworded")
    assert make_plan(changed.path).source.commits[0].subject == "Reworded"
    changed.git("reset", "--hard", first.source.commits[0].id)
    monkeypatch.setattr(checked, "checked_plan", None)
    assert make_plan(changed.path) == first


def test_after_an_edit_only_the_edited_files_are_analysed_and_nothing_is_searched_for_again(changed, asked):
    make_plan(changed.path)
    assert {"unused", "m3.py"} <= set(asked)
    asked.clear()
    changed.write({"m3.py": AFTER["m3.py"] + "done()\n", "a_first.py": "new = 1\n"})
    assert make_plan(changed.path).audit.skipped_hunks
    assert set(asked) == {"m3.py", "a_first.py"}


def test_a_new_use_in_any_file_ends_a_cached_removal(changed):
    def has_removal(**options):
        return "removal" in {hunk.why for hunk in make_plan(changed.path, **options).hunks}

    assert has_removal() and has_removal(paths=["old.py"])
    changed.write({"elsewhere.py": "unused(rows)\n"})
    assert not has_removal() and not has_removal(paths=["old.py"])


def test_other_rules_are_another_entry(changed, tmp_path):
    make_plan(changed.path)
    (config := tmp_path / "config.toml").write_text('always_close = ["*.py"]\n')
    assert make_plan(changed.path, config=config).audit.skipped_hunks == 0


EDITS = st.sampled_from(
    [
        lambda text: text.replace("load_user", "fetch_user"),
        lambda text: text.replace("(key,", "(context, key,"),
        lambda text: text.replace("7)", "70)"),
        lambda text: "import os\n\n" + text,
        lambda text: text + "unused(1)\n",
        lambda text: text + f"def again(rows):\n{BODY}",
        lambda text: text.replace(", ", ","),
        lambda text: None,
    ]
)
STEPS = st.lists(st.tuples(st.sampled_from([*AFTER, "a.py", "z.py"]), EDITS, st.booleans()), min_size=2, max_size=4)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STEPS)
def test_a_cached_plan_equals_a_cold_one(steps):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder)).change(BEFORE, AFTER)
        make_plan(repo.path)
        for path, edit, is_committed in steps:
            file = repo.path / path
            file.touch()
            repo.write({path: edit(file.read_text())})
            if is_committed:
                repo.commit()
            cold = make_plan(repo.path, cache=False)
            assert [make_plan(repo.path), make_plan(repo.path)] == [cold, cold]


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def forge(repo, value):
    """With the right checksum."""
    with closing(sqlite3.connect(database(repo))) as connection, connection:
        for (key,) in connection.execute("SELECT key FROM entries").fetchall():
            crc = zlib.crc32(value, zlib.crc32(key.encode()))
            connection.execute("UPDATE entries SET value = ?, crc = ? WHERE key = ?", (value, crc, key))


def flip_bytes(repo):
    data = bytearray(database(repo).read_bytes())
    data[8000::500] = bytes(byte ^ 1 for byte in data[8000::500])
    database(repo).write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda repo: database(repo).write_bytes(b"not a database" * 999),
        lambda repo: os.truncate(database(repo), 9000),
        lambda repo: forge(repo, values.dump(Planted(repo.path / "planted"))),
        lambda repo: forge(repo, b"of another build"),
        flip_bytes,
    ],
    ids=["garbage", "cut short", "planted", "other build", "flipped"],
)
def test_a_damaged_entry_is_a_miss(changed, damage):
    first = make_plan(changed.path)
    damage(changed)
    assert make_plan(changed.path) == first
    assert not (changed.path / "planted").exists()


def test_another_build_shares_nothing(changed, asked, monkeypatch):
    make_plan(changed.path)
    cold = sorted(asked)
    asked.clear()
    monkeypatch.setattr(values, "build_id", lambda: "another")
    monkeypatch.setattr(workers.Workers, "start_processes", lambda _: None)
    make_plan(changed.path)
    assert sorted(asked) == cold


@pytest.mark.skipif(sys.platform == "win32", reason="It reads POSIX permissions.")
def test_it_is_private_and_cache_clear_removes_it(changed):
    changed.run("plan")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (database(changed), database(changed).parent)] == [
        0o600,
        0o700,
    ]
    changed.run("cache", "clear")
    assert not database(changed).exists()


@pytest.mark.parametrize("command", [("plan", "--no-cache"), ("ci", "main...topic", "-o", "out")])
def test_ci_and_no_cache_neither_read_it_nor_write_it(changed, command):
    assert changed.run(*command).returncode == 0
    assert not database(changed).exists()
    database(changed).parent.mkdir(parents=True, exist_ok=True)
    database(changed).write_bytes(b"A run that read this would find it damaged, and empty it." * 99)
    assert changed.run(*command).returncode == 0
    assert database(changed).read_bytes().startswith(b"A run")
