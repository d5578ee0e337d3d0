"""A repository, reached through the git program, which alone knows every layout that one can have."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Literal

from differential.errors import DifferentialError, UsageError
from differential.text import decode

Environment = Mapping[str, str]
UNCHANGED: Environment = {}

_GIT = (
    "git",
    *("-c", "index.sparse=false"),  # A scratch index must list every file.
    *("-c", "core.splitIndex=false"),  # A scratch index must not leave a shared half in the git directory.
)
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
# Hooks get these relative to the folder that they start in, and git is run from more than one.
_PATH_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
_PLACES = (("--git-dir",), ("--git-common-dir",), ("--git-path", "index"), ("--git-path", "objects"))
_NEEDS_GIT = "Install git 2.31 or later, and put it on the PATH."


class GitError(DifferentialError):
    """A git command failed."""

    reason = ""  # In git's own words.


@dataclass(frozen=True)
class Repository:
    directory: Path  # Where the user stands.
    git_dir: Path
    common_dir: Path
    index_file: Path
    objects_dir: Path
    work_tree: Path | None
    object_format: str  # "sha1" or "sha256".
    # What points git at scratch files in place of the user's.
    options: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()

    @classmethod
    def open(cls, directory: Path) -> "Repository":
        if not os.path.isdir(directory):
            raise UsageError(f"There is no folder {directory}.", "Give -C a folder inside a git repository.")
        try:
            directory = directory.resolve()
        except FileNotFoundError as error:  # Switching branches can delete the folder that a shell is in.
            raise UsageError("The current folder no longer exists.", "Change to a folder in the repository.") from error
        questions = [word for place in _PLACES for word in place]
        answers = _rev_parse(directory, "--show-object-format", *questions, "--show-cdup").split("\n")
        if answers[0].startswith("--"):  # An old git echoes the options that it does not know.
            raise DifferentialError("This git is too old.", _NEEDS_GIT)
        if not all(os.path.isabs(answer) for answer in answers[1:5]):  # A folder's name holds a line break.
            places = [_rev_parse(directory, *place)[:-1] for place in _PLACES]
            answers = [answers[0], *places, *_rev_parse(directory, "--show-cdup").split("\n")]
        object_format, git_dir, common_dir, index_file, objects_dir, *way_up = answers[:-1]
        top = (directory / way_up[0]).resolve() if way_up else None
        return cls(directory, Path(git_dir), Path(common_dir), Path(index_file), Path(objects_dir), top, object_format)

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").is_file()

    @property
    def is_partial(self) -> bool:
        """Whether git may have to fetch an object before it can be read."""
        return any((self.objects_dir / "pack").glob("*.promisor"))

    def run(
        self, *args: str, stdin: bytes | None = None, env: Environment = UNCHANGED, cwd: Path | None = None
    ) -> bytes:
        """Git's output. It runs at the top of the work tree unless `cwd` says otherwise."""
        done = _run((*self.options, *args), cwd or self._top, self._environment(env), stdin)
        if done.returncode:
            raise _failure(args, done.stderr)
        return done.stdout

    def attempt(self, *args: str) -> bytes | None:
        done = _run((*self.options, *args), self._top, self._environment({}), None)
        return None if done.returncode else done.stdout

    def ask(self, *args: str) -> str:
        """Git's output as text, without the space around it. Empty if git fails."""
        return decode(self.attempt(*args) or b"").strip()

    @contextmanager
    def stream(
        self, *args: str, stdin: bytes = b"", env: Environment = UNCHANGED, fine: Sequence[int] = (0,)
    ) -> Iterator[IO[bytes]]:
        """Git's output while it is being written. Read it to its end; `fine` are the exit codes of success."""
        # Files rather than pipes, so that neither process can wait on the other.
        with _naming_file_errors(), tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
            source.write(stdin)
            source.seek(0)
            command, variables = [*_GIT, *self.options, *args], _whole(self._environment(env))
            with subprocess.Popen(
                command, cwd=self._top, env=variables, stdin=source, stdout=subprocess.PIPE, stderr=errors
            ) as process:
                assert process.stdout
                yield process.stdout
            if process.returncode not in fine:
                errors.seek(0)
                raise _failure(args, errors.read())

    def program(self, variable: Literal["GIT_EDITOR", "GIT_PAGER"]) -> str:
        """The one that git would use. Empty if there is none."""
        return os.fsdecode(self.attempt("var", variable) or b"").strip()

    def in_shell(self, command: str, *arguments: str) -> list[str]:
        """What to run for git's shell to run `command`, as it does an editor or a pager. The arguments stay text.

        On Windows that shell is git's own sh, which need not be on the PATH, so git is asked to run an alias.
        """
        alias = f"alias.differential-shell=! {command}"  # Git would run a single word with no shell.
        return ["git", "-C", str(self.directory), "-c", alias, "differential-shell", *arguments]

    def blob_id(self, data: bytes) -> str:
        whole = b"blob %d\0%b" % (len(data), data)
        return hashlib.new(self.object_format, whole, usedforsecurity=False).hexdigest()

    def file_at(self, commit: str, path: str) -> bytes | None:
        """None only if the commit has no such file: one that cannot be read is an error, or its rules would lapse."""
        row = self.run("ls-tree", "-z", "--full-tree", commit, "--", path, env={"GIT_LITERAL_PATHSPECS": "1"})
        about, _, name = row.partition(b"\t")
        is_file = name == os.fsencode(path) + b"\0" and b" blob " in about
        return self.run("cat-file", "blob", about.split()[2].decode()) if is_file else None

    @contextmanager
    def scratch_index(self, *, copied: bool = False) -> Iterator["Repository"]:
        """This repository with an index that may be written: an empty one, or a copy of the user's."""
        with scratch_folder() as folder:
            index = folder / "index"
            if copied and self.index_file.exists():
                shutil.copy2(self.index_file, index)  # With its time, by which git knows the entries it cannot trust.
            yield self._aside(folder, "GIT_INDEX_FILE", index)

    def update_index(self, *options: str, stdin: bytes) -> None:
        assert "GIT_INDEX_FILE" in dict(self.variables), "Only a scratch index is ever written."
        self.run("update-index", "-z", *options, stdin=stdin)

    @contextmanager
    def scratch_store(self) -> Iterator["Repository"]:
        """This repository with an empty object store that may be written."""
        with scratch_folder() as folder:
            yield self._aside(folder, "GIT_OBJECT_DIRECTORY", folder)

    @contextmanager
    def sheltered(self) -> Iterator["Repository"]:
        """For commands that read the index: merely to read a sparse one, git writes trees."""
        if not (self.git_dir / "info" / "sparse-checkout").exists():
            yield self
            return
        with scratch_folder() as folder:
            (folder / "info").mkdir()
            (folder / "info" / "alternates").write_bytes(quoted(os.fsencode(self.objects_dir)) + b"\n")
            yield self._aside(folder, "GIT_OBJECT_DIRECTORY", folder)

    def _aside(self, folder: Path, variable: str, place: Path) -> "Repository":
        """Git leaves no trace then: no hook wakes, and what LFS would keep goes to `folder`."""
        settings = (f"core.hooksPath={folder / 'hooks'}", f"lfs.storage={folder / 'lfs'}", "core.safecrlf=false")
        options = tuple(word for setting in settings for word in ("-c", setting))
        return replace(self, options=options, variables=(*self.variables, (variable, str(place))))

    @property
    def _top(self) -> Path:
        return self.work_tree or self.directory

    def _environment(self, extra: Environment) -> Environment:
        pinned = {name: str(self.directory / os.environ[name]) for name in _PATH_VARIABLES if os.environ.get(name)}
        if "GIT_INDEX_FILE" in pinned:
            pinned["GIT_INDEX_FILE"] = str(self.index_file)
        return {**pinned, **dict(self.variables), **extra}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Where git may write, so that it never writes to the user's repository."""
    with _naming_file_errors(), tempfile.TemporaryDirectory(prefix="differential-") as folder:
        yield Path(folder)


@contextmanager
def _naming_file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DifferentialError(
            f"Cannot use {error.filename or 'a temporary file'}: {error.strerror}.",
            "Check its permissions, and that the folder for temporary files (TMPDIR) has room.",
        ) from error


def quoted(path: bytes) -> bytes:
    """As git reads, from a line, a path that may hold a line break."""
    return b'"%b"' % b"".join(b"\\%03o" % byte for byte in path)


def _run(args: Sequence[str], cwd: Path, env: Environment, stdin: bytes | None) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run([*_GIT, *args], cwd=cwd, env=_whole(env), input=stdin or b"", capture_output=True)
    except OSError as error:
        raise DifferentialError(f"Cannot run git in {cwd}: {error.strerror}.", _NEEDS_GIT) from error


def _whole(env: Environment) -> Environment:
    return {**os.environ, **_ENVIRONMENT, **env}


def _rev_parse(directory: Path, *questions: str) -> str:
    done = _run(("rev-parse", "--path-format=absolute", *questions), directory, {}, None)
    if not done.returncode:
        return os.fsdecode(done.stdout)
    reason = _reason(done.stderr)
    if reason.startswith("not a git repository (or any"):
        raise UsageError(f"{directory} is not in a git repository.", "Run this inside one, or name one with -C DIR.")
    advice = [line.strip() for line in decode(done.stderr).splitlines() if "safe.directory" in line]
    hint = f"If you trust its owner, run: {advice[-1]}" if advice else "Fix this so that `git status` works there."
    raise DifferentialError(f"Git cannot open {directory}: {reason}.", hint)


def _reason(stderr: bytes) -> str:
    lines = [line.strip() for line in decode(stderr).splitlines() if line.strip()]
    faults = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    return (faults or lines or ["it gave no reason"])[0].rstrip(".:")


def _failure(args: Sequence[str], stderr: bytes) -> GitError:
    command = next((word for word in args if not word.startswith("-") and "=" not in word), "")
    hint = "Fix the problem that git reports, and try again. `git fsck` checks for damage."
    if b"promisor" in stderr or (b"remote repository" in stderr and command not in ("fetch", "ls-remote")):
        hint = "This partial clone lacks some objects. Run this again when its remote can be reached."
    reason = _reason(stderr)
    error = GitError(f"git {command} failed: {reason}.", hint)
    error.reason = reason
    return error
