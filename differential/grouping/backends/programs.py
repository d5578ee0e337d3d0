"""Programs that read the prompt on stdin and print the reply.

That is any command of the user's, or `claude` or `codex` with its tools off as far as it allows.
"""

import contextlib
import errno
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

from differential.config import Settings
from differential.credentials import environment_keys, mask_suspects, quotable, redact
from differential.grouping.backends.connection import LARGEST_BODY, Connection, anthropic_tokens, dig
from differential.grouping.backends.protocol import (
    OVERFLOW,
    BackendError,
    ObstacleError,
    Reply,
    Request,
    TooLongError,
    UnusableReplyError,
)
from differential.system import find_program

POLL = 0.05  # Seconds between looks at the clock and at the size of the output.
LAST_LINES = 2  # Of a failed program's output: the cause, and perhaps a line of advice.
MOST_FALSE_STARTS = 100  # Places in a program's output that look like JSON and are not. A banner has few.

# How shells, Python, Node and git say that what a script expects of its folder is not there.
_NOT_THERE = re.compile(r"no such file|no module named|can(not|'t) (open|find)|not a git repository", re.IGNORECASE)
_FOLDER_HINT = "It runs in an empty folder, not in the repository: give it full paths."

# Codex needs these to log in and to reach its service. None gives the model a tool.
_CODEX_NEEDS = ("secret_auth_storage", "respect_system_proxy", "system_proxy_fallback")
# Of the user's config, these say where a request goes and how it logs in.
_CODEX_ROUTE = ("model_provider", "openai_base_url", "chatgpt_base_url")
_CODEX_LOGIN = ("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id")
_CODEX_FEATURE = re.compile(r"^(\w[\w.-]*)[ \t]+(\S.*?)[ \t]+(?:true|false)\b", re.MULTILINE)


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


class Command(Connection):
    default_concurrency = 2  # Each may be a large program, or a local model.
    variables: Mapping[str, str] = {}  # Added to its environment.

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._words = settings.command
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    @property
    def address(self) -> tuple[str, ...]:
        return tuple(word.replace("{model}", self.model or "{model}") for word in self._words)

    @property
    def destination(self) -> str:
        return mask_suspects(redact(shlex.join(self.address), environment_keys()))

    def obstacle(self) -> ObstacleError | None:
        if not find_program(program := self.address[0]):
            if not os.path.isabs(program):
                hint = "Put it on PATH, or give its path."
            elif os.path.isfile(program):
                return ObstacleError(f"no program: {program} is not executable", "Run `chmod +x` on it.")
            else:
                hint = "Check its command: a relative path starts at the config's folder."
            return ObstacleError(f"no program: {program} was not found", hint)
        if not self.model and any("{model}" in word for word in self._words):
            return ObstacleError("no model to fill in for {model}", "Set `model` in your config, or use --model.")
        return None

    def complete(self, request: Request) -> Reply:
        finished = self.run(self.address, request.text)
        return Reply(succeeded(finished, _FOLDER_HINT if _NOT_THERE.search(finished.errors) else None))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                _kill(process)

    def run(self, words: Sequence[str], prompt: str) -> Finished:
        """In an empty folder, so that no file of the repository can configure the program or be read by it."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "OLDPWD"))}
        # Files rather than pipes: neither side can block the other, and a stray grandchild holds nothing up.
        with (
            tempfile.TemporaryDirectory(prefix="differential-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as source,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            source.write(prompt.encode("utf-8", "replace"))
            source.seek(0)
            with self._lock:
                if self._closed:
                    raise BackendError("was stopped")
                try:
                    process = subprocess.Popen(
                        [find_program(words[0]) or words[0], *words[1:]],
                        stdin=source,
                        stdout=output,
                        stderr=errors,
                        cwd=folder,
                        env={**environment, "PWD": folder, **self.variables},
                        start_new_session=True,  # So that its own children can be ended with it.
                    )
                except OSError as error:
                    script = error.errno in (errno.ENOEXEC, errno.ENOENT)  # The program itself was found.
                    hint = "Start the script with a #! line that names its interpreter." if script else None
                    raise BackendError(f"could not be started: {error.strerror}", hint) from error
                self._running.add(process)
            try:
                return Finished(self._wait(process, (output, errors)), _text(output), _text(errors))
            finally:
                with self._lock:
                    self._running.remove(process)
                    _kill(process)

    def _wait(self, process: subprocess.Popen[bytes], streams: Sequence[IO[bytes]]) -> int:
        started = time.monotonic()
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(POLL)
            if any(os.fstat(stream.fileno()).st_size > LARGEST_BODY for stream in streams):
                raise UnusableReplyError(f"printed more than {LARGEST_BODY >> 20} MiB")
            if process.returncode is not None:
                return process.returncode
            if time.monotonic() - started > self.timeout:
                raise self.timed_out()


class Agent(Command):
    default_window = 100_000  # Leaves room for the program's own instructions.
    line: ClassVar[str]
    _schema_refused = False

    @property
    def address(self) -> tuple[str, ...]:
        return (*shlex.split(self.line), *(("--model", self.model) if self.model else ()))

    @property
    def setup(self) -> str:
        return self.destination if self._words else self.address[0]

    def last_words(self) -> tuple[str, ...]:
        """What follows every other flag."""
        return ()

    @abstractmethod
    def schema_flags(self, schema: str, folder: Path) -> tuple[str, str]: ...

    def read(self, finished: Finished) -> Reply:
        return Reply(succeeded(finished))

    def complete(self, request: Request) -> Reply:
        if not self._schema_refused:
            with tempfile.TemporaryDirectory(prefix="differential-", ignore_cleanup_errors=True) as folder:
                flags = self.schema_flags(json.dumps(request.schema, separators=(",", ":")), Path(folder))
                finished = self.run((*self.address, *flags, *self.last_words()), request.text)
            # An older release lacks the flag. No flag that turns a tool off is ever given up.
            if finished.status == 0 or "schema" not in finished.errors + finished.output:
                return self.read(finished)
            self._schema_refused = True
        return self.read(self.run((*self.address, *self.last_words()), request.text))


class Claude(Agent):
    line = (
        "claude -p --output-format json --tools '' --safe-mode --setting-sources user --strict-mcp-config"
        " --disable-slash-commands --no-session-persistence"
    )

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.variables = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}  # Or `@path` in a diff would attach that file.

    def schema_flags(self, schema: str, folder: Path) -> tuple[str, str]:
        return "--json-schema", schema

    def read(self, finished: Finished) -> Reply:
        events = list(_json_objects(finished.output))
        last = next((event for event in reversed(events) if event.get("type") == "result"), None)
        if last is None:
            succeeded(finished)
            raise UnusableReplyError("printed no result")  # Any groups in its other events are a draft.
        result, structured = last.get("result"), last.get("structured_output")
        if finished.status or last.get("is_error") is True:
            reason = result or dig(last, "errors", 0) or finished.errors or last.get("subtype") or ""
            succeeded(Finished(finished.status or 1, str(reason), ""))
        text = json.dumps(structured) if structured else result if isinstance(result, str) else ""
        return Reply(text, *anthropic_tokens(last.get("usage")))


class Codex(Agent):
    line = (
        "codex exec --sandbox read-only --skip-git-repo-check --ephemeral --ignore-user-config --ignore-rules"
        " --disable shell_tool -c web_search=disabled --color never"
    )

    def __init__(self, name: str, settings: Settings) -> None:
        """The user's config can add tools, so it is ignored. But without its route, code would bypass a gateway."""
        super().__init__(name, settings)
        path = Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"), "config.toml")
        self._overrides: list[str] = []
        self._fault = None
        try:
            route, self.variables = _route_in(tomllib.loads(path.read_text("utf-8-sig")))
            self._overrides = [word for key, value in route.items() for word in ("-c", f"{key}={_as_toml(value)}")]
        except FileNotFoundError:
            pass
        except (OSError, ValueError, TypeError, AttributeError) as error:
            hint = "Correct that file. Nothing is sent until it is known which service it names."
            self._fault = ObstacleError(f"no route: {path} cannot be read: {error}", hint)

    @property
    def address(self) -> tuple[str, ...]:
        return (*super().address, *self._overrides)

    def obstacle(self) -> ObstacleError | None:
        return super().obstacle() or self._fault

    def last_words(self) -> tuple[str, ...]:
        return (*(word for feature in self._features for word in ("--disable", feature)), "-")

    @cached_property
    def _features(self) -> list[str]:
        """Every feature that this release knows, since each release turns on new ones and refuses unknown names.

        Their listed state is ignored: it follows the user's config, which the request does not.
        """
        finished = self.run((self.address[0], "features", "list"), "")
        hint = "Check that `codex features list` works. Nothing is sent until its apps and plugins can be turned off."
        stages = dict(_CODEX_FEATURE.findall(succeeded(finished, hint)))
        if stages.pop("shell_tool", None) is None:  # That one is in `line`.
            raise BackendError("did not list its features", hint)
        return [name for name, stage in stages.items() if stage != "removed" and name not in _CODEX_NEEDS]

    def schema_flags(self, schema: str, folder: Path) -> tuple[str, str]:
        (folder / "schema.json").write_text(schema, encoding="utf-8")
        return "--output-schema", str(folder / "schema.json")


def succeeded(finished: Finished, hint: str | None = None) -> str:
    """Its output, if it did."""
    if finished.status == 0:
        return finished.output
    said = finished.errors.strip() or finished.output.strip()  # The cause comes last, after any progress or trace.
    last = " ".join(filter(None, map(quotable, said.splitlines()[-LAST_LINES:])))
    message = f"exited with status {finished.status}" + (f": {last}" if last else "")
    raise TooLongError(message) if OVERFLOW.search(last) else BackendError(message, hint)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With its children. They stay in its process group even when it has exited."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:  # taskkill finds children only through a parent that is running.
        subprocess.run(
            [find_program("taskkill") or "taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True
        )
        process.kill()
    process.wait()


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return redact(stream.read(LARGEST_BODY).decode("utf-8-sig", "replace"), environment_keys())


def _route_in(config: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings to pass on, and the variables for their secrets, since anyone can list a program's arguments."""
    config = config | config.get("profiles", {}).get(config.get("profile"), {})
    route = {key: config[key] for key in _CODEX_ROUTE if key in config}
    if route and "model" in config:  # A gateway has its own names for models.
        route["model"] = config["model"]
    variables = {}
    if provider := config.get("model_providers", {}).get(config.get("model_provider")):
        if token := provider.pop("experimental_bearer_token", None):
            variables["DIFFERENTIAL_CODEX_TOKEN"] = str(token)
            provider.setdefault("env_key", "DIFFERENTIAL_CODEX_TOKEN")
        for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
            variables[f"DIFFERENTIAL_CODEX_HEADER_{number}"] = str(value)
            provider.setdefault("env_http_headers", {}).setdefault(header, f"DIFFERENTIAL_CODEX_HEADER_{number}")
        route["model_providers"] = {config["model_provider"]: provider}
    return route | {key: config[key] for key in _CODEX_LOGIN if key in config}, variables


def _as_toml(value: object) -> str:
    """On one line. Apart from tables, the values that a config holds are written as in JSON."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_toml(key)}={_as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _json_objects(output: str) -> Iterator[dict[str, object]]:
    """The outermost ones, whether alone, in an array as `verbose` prints them, or after a shell's banner."""
    decoder, start = json.JSONDecoder(), re.compile(r'\{\s*"')
    position = false_starts = 0
    while false_starts < MOST_FALSE_STARTS and (found := start.search(output, position)):
        try:
            value, position = decoder.raw_decode(output, found.start())
        except (ValueError, RecursionError):
            position, false_starts = found.end(), false_starts + 1
        else:
            yield value
