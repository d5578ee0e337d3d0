"""Commands run in this process, with their output as bytes."""

import json
import os
import subprocess
import tempfile

from typer.testing import CliRunner

from differential.cli.main import build_app


def call(repo, command, *arguments, stdin=b""):
    """Raises the command's error."""
    words = [command, "-C", str(repo.path), *map(str, arguments)]
    done = CliRunner().invoke(build_app(words), words, input=stdin, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def output(repo, *arguments, stdin=b""):
    return call(repo, *arguments, stdin=stdin).stdout_bytes


def plan(repo, *arguments, stdin=b""):
    return json.loads(output(repo, "plan", "--format", "json", *arguments, stdin=stdin))


def request(repo, *arguments):
    return plan(repo, "--dry-run", *arguments)


def ids_of(asked):
    return asked["schema"]["properties"]["groups"]["items"]["properties"]["classes"]["items"]["enum"]


def answer(asked, *groups, effort="skim"):
    groups = [{"label": f"Part {at}", "effort": effort, "classes": ids} for at, ids in enumerate(groups)]
    return json.dumps({"state": asked["state"], "groups": groups}, indent=1).encode()


def git_bytes(repo, *arguments, stdin=None, env=None):
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(["git", *arguments], cwd=repo.path, input=stdin, capture_output=True, env=environment)
    assert done.returncode == 0, (done.stderr, stdin)
    return done.stdout


def applied(repo, base, patch):
    """The tree that the patch makes of the base."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git_bytes(repo, "read-tree", base, env=env)
        git_bytes(repo, "apply", "--cached", stdin=patch, env=env)
        return git_bytes(repo, "write-tree", env=env).decode().strip()


def tree(repo, revision):
    return repo.git("rev-parse", f"{revision}^{{tree}}")


def sweep(repo, more=None):
    """A rename at nine sites, and new work below one of them."""
    before = {f"m{n}.py": f"def job{n}(key):\n    user = fetch_user(key)\n    return user.part{n}\n" for n in range(9)}
    before["m8.py"] += "\n\nA = 1\nB = 2\nC = 3\n"
    after = {path: text.replace("fetch_user", "load_user") for path, text in before.items()}
    after["m8.py"] += "\n\ndef retry(times):\n    return times * 2\n"
    return repo.change(before, after | (more or {}))
