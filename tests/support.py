"""Real git repositories, and the real command line run on them."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(*arguments, cwd, env=None, stdin=b""):
    """Run `differential`. The result's stdout and stderr are text."""
    done = subprocess.run(
        [sys.executable, "-m", "differential", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
        input=stdin,
        capture_output=True,
    )
    done.stdout, done.stderr = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    assert "failed, so more is read" not in done.stderr, done.stderr
    return done


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "main", *options)
        return repo

    def git(self, *arguments, stdin=None):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.path, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """Map paths to text or bytes; None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def change(self, before, after):
        """Commit `before` on main, then `after` on a new branch named topic, which stays checked out."""
        self.commit(before, "Start")
        self.git("checkout", "-q", "-b", "topic")
        self.commit(after)
        return self

    def run(self, *arguments, **options):
        return run(*arguments, cwd=self.path, **options)

    def plan(self, *arguments, **options):
        """The JSON plan, through the command line."""
        done = self.run("plan", "--format", "json", *arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


def alter(value, **changes):
    """Changes a frozen value in place, for a test that has a plan of its own."""
    vars(value).update(vars(replace(value, **changes)))
