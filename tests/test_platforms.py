"""What differs on Windows. These run on every system."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.git.reading import opened
from tests.support import ROOT

_IMPORT_ON_WINDOWS = """
import os, sys
sys.platform = "win32"
import differential
print(os.environ["NoDefaultCurrentDirectoryInExePath"])
"""


def test_the_library_tells_windows_not_to_look_for_programs_in_the_checkout():
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("NODEFAULT")}
    assert (
        subprocess.check_output([sys.executable, "-c", _IMPORT_ON_WINDOWS], cwd=ROOT, env=environment).strip() == b"1"
    )


def test_a_git_in_the_checkout_is_not_run(repo):
    repo.change({"a": "1\n"}, {"git.exe": "not a program\n", "git": "nor this\n"})
    assert [file["path"] for file in repo.plan()["files"]] == ["git", "git.exe"]


@pytest.mark.parametrize("name", ["a&x", "a b;c", "$(x)", "%PATH%", "it's", "*", "a^b"])
def test_a_file_name_reaches_the_editor_as_it_is(repo, name):
    repo.write({"other": ""})
    editor = f"{shlex.quote(sys.executable)} -c 'import sys; print(sys.argv[1:])' --wait"
    printed = subprocess.check_output(opened(repo).in_shell(editor, "+3", name), text=True)
    assert printed.strip() == repr(["--wait", "+3", name])
