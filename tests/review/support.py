"""The command line run inside the test's own process, which is several times quicker."""

from types import SimpleNamespace

from typer.testing import CliRunner

from differential.cli.main import build_app
from differential.cli.session import open_session
from differential.errors import DifferentialError
from differential.review.comments import Place
from tests.support import Repo


class QuickRepo(Repo):
    def run(self, command, *arguments, env=None):
        words = [command, "-C", str(self.path), *map(str, arguments)]
        result = CliRunner().invoke(build_app(words), words, env=env)
        code, stderr, error = result.exit_code, result.stderr, result.exception
        if isinstance(error, DifferentialError):
            code, stderr = error.exit_code, f"{stderr}error: {error.message}\nhint: {error.hint}\n"
        elif error and not isinstance(error, SystemExit):
            raise error
        return SimpleNamespace(returncode=code, stdout=result.stdout, stderr=stderr)

    def mark(self, *arguments):
        done = self.run("mark", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def add_comment(self, body, *place, suggestion=None, all_sites=False):
        session = open_session(self.path)
        return session.save_given(session.begin(Place(*place), all_sites=all_sites), body, suggestion).id

    def amend(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--amend", "--no-edit", "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def rebase_onto(self, files):
        """Main gains a commit, and topic is rebased on it."""
        self.git("checkout", "-q", "main")
        self.commit(files, "Meanwhile")
        self.git("checkout", "-q", "topic")
        self.git("rebase", "-q", "main")


def function(name, *statements):
    return f"def {name}():\n" + "".join(f"    {statement}\n" for statement in statements) + "\n\n"


def left(plan):
    """Where the hunks are that are still to be read."""
    return [
        (hunk["path"], hunk["new_start"]) for hunk in plan["hunks"] if hunk["action"] == "read" and not hunk["seen"]
    ]


def seen_paths(plan):
    return sorted({hunk["path"] for hunk in plan["hunks"] if hunk["seen"]})
