"""The package works when installed away from the checkout. Its dependencies are borrowed, so nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

import pytest

from tests.support import ROOT, Repo
from tests.tui.tmux import Tmux

PACKAGED = ("pyproject.toml", "README.md", "LICENSE", ".gitignore")


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    succeed(sys.executable, "-m", "build", "--wheel", "--no-isolation", source.path)
    return next(source.path.glob("dist/*.whl"))


def git_url(source):
    source.commit()
    return f"git+{source.path.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_plans_and_reviews(package, repo, tmp_path):
    source = Repo.create(tmp_path / "source")
    shutil.copytree(ROOT / "differential", source.path / "differential", ignore=shutil.ignore_patterns("__pycache__"))
    source.write({name: (ROOT / name).read_bytes() for name in PACKAGED})

    home = tmp_path / "venv"
    venv.create(home, symlinks=os.name == "posix")
    places = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    # A folder named in a .pth file is searched, but its own .pth files are not, so the checkout stays out of reach.
    Path(places["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    env = {**os.environ, "PATH": places["scripts"] + os.pathsep + os.environ["PATH"], "PYTHONPATH": ""}
    python = shutil.which("python", path=places["scripts"])
    options = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile")
    succeed(python, "-m", "pip", "install", *options, package(source), cwd=tmp_path, env=env)
    shutil.rmtree(source.path / "differential")

    repo.change({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    there = {"cwd": repo.path, "env": env}
    assert Path(succeed(python, "-c", "import differential; print(differential.__file__)", **there)).is_relative_to(
        home
    )
    plan = json.loads(succeed("git", "differential", "plan", "--format", "json", **there))
    assert [hunk["path"] for hunk in plan["hunks"]] == ["a.py"]
    program = shutil.which("differential", path=places["scripts"])
    assert "a.py" in succeed(program, "plan", "--format", "html", **there)  # Which needs the package's data files.
    assert succeed(program, "skill", **there).startswith("---\nname: differential")

    with subprocess.Popen([program, "review", "--web", "--no-open"], stdout=subprocess.PIPE, **there) as server:
        try:
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor)
            assert b"a.py" in browser.open(server.stdout.readline().decode().strip()).read()
        finally:
            server.terminate()

    if os.name == "nt" or not (shutil.which("tmux") or os.environ.get("CI")):
        pytest.skip("`plan` works, but `review` needs tmux, which is not installed.")
    with Tmux(repo.path, "review", program=["env", "PYTHONPATH=", program]) as tmux:
        tmux.wait_for("Overview")
        tmux.press("Enter")
        tmux.wait_for("x = 2")
        tmux.press("q")
        tmux.wait_for("exit 0")
