"""`differential` in a real terminal: a tmux server of its own."""

import os
import shlex
import subprocess
import sys
import tempfile
import time

from tests.support import ROOT

PATIENCE_SECONDS = 30


class Tmux:
    """When the command ends, the pane says "exit CODE" and stays."""

    def __init__(self, directory, arguments, width=80, height=24, program=(sys.executable, "-m", "differential")):
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        command = f'{shlex.join(program)} {arguments}; echo "exit $?"; read line'
        self.run("new-session", "-d", "-x", width, "-y", height, "-c", directory, "sh", "-c", command)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run("kill-server")
        self._folder.cleanup()

    def run(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{self._folder.name}/socket", *map(str, arguments)]
        env = {**os.environ, "PYTHONPATH": str(ROOT), "LC_ALL": "C.UTF-8"}
        return subprocess.run(command, env=env, check=True, capture_output=True).stdout.decode()

    def press(self, *keys):
        self.run("send-keys", *keys)

    def type(self, text):
        self.run("send-keys", "-l", "--", text)

    def screen(self, colour=False):
        return self.run("capture-pane", "-p", *["-e", "-N"] * colour).removesuffix("\n")

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in (screen := self.screen()):
            assert time.monotonic() < deadline, f"No {text!r} in:\n{screen}"
            time.sleep(0.05)
        return screen
