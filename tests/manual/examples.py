"""The fenced blocks of the manual, and a reader who types the commands in them."""

import doctest
import re
import shlex
import subprocess
from typing import NamedTuple

from typer.testing import CliRunner

from differential.cli.main import build_app
from tests.support import ROOT
from tests.tui.tmux import Tmux

# commands.md is generated, and the commands in figures.md are benchmarks that need the corpus.
PAGES = ["README.md", "CONTRIBUTING.md"]
PAGES += sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md") if page.stem not in ("commands", "figures"))

FENCE = re.compile(r"^ *(`{3,}|~{3,})(.*)\n((?:.*\n)*?) *\1$", re.MULTILINE)


class Block(NamedTuple):
    page: str
    language: str
    text: str

    @property
    def name(self):
        return f"{self.page}: {self.text.splitlines()[0].partition('  #')[0].strip()}"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


BLOCKS = [Block(page, language, text) for page in PAGES for _, language, text in FENCE.findall(text_of(page))]


def blocks(*languages, page=None):
    return [block for block in BLOCKS if block.language in languages and page in (None, block.page)]


def commands_in(block):
    """Each command, with the output that the page shows for it. Only a `console` block shows any."""
    if block.language == "console":
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)
    return [(command, "...") for command in re.findall(r"^\S.*(?:\n .*)*", block.text, re.MULTILINE)]


class Reader:
    def __init__(self, clone, forge):
        self.clone, self.forge = clone, forge
        self.printed = {}  # By command.

    def follow(self, block):
        for command, shown in commands_in(block):
            printed = self.printed[command] = self._type(command).replace(self.forge.site, "https://github.com")
            is_as_shown = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
            assert is_as_shown, f"{block.page} shows other output for `{command}` than this:\n{printed}"

    def output_of(self, words):
        [printed] = [printed for command, printed in self.printed.items() if words in command]
        return printed

    def _type(self, command):
        program, *arguments = shlex.split(command, comments=True)
        if program != "differential" or {"|", ">", "--open"} & set(arguments):
            done = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", command], cwd=self.clone.path, capture_output=True, encoding="utf-8"
            )
        elif "--web" in arguments:
            return self._as_a_server(arguments)
        elif arguments[0] == "review":
            return self._in_a_terminal(arguments, "lines left", "q")
        elif arguments[0] == "submit" and "--dry-run" not in arguments:
            return self._in_a_terminal(arguments, "Post this review?", "y", "Enter")
        else:
            return self._in_this_process(arguments)
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done.stdout

    def _in_this_process(self, arguments):
        """It is several times quicker than a shell."""
        done = CliRunner().invoke(build_app(arguments), arguments, catch_exceptions=False)
        assert done.exit_code == 0, f"{arguments}\n{done.output}"
        return done.stdout

    def _as_a_server(self, arguments):
        with subprocess.Popen(["differential", *arguments], cwd=self.clone.path, stdout=subprocess.PIPE) as server:
            address = server.stdout.readline().decode()
            server.terminate()
        assert address.startswith("http://127.0.0.1:")
        return address

    def _in_a_terminal(self, arguments, question, *keys):
        with Tmux(self.clone.path, shlex.join(arguments), width=120, height=50) as tmux:
            tmux.wait_for(question)
            tmux.press(*keys)
            return tmux.wait_for("exit 0").partition("exit 0")[0]
