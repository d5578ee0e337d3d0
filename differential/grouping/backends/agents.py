"""The `claude` and `codex` programs, with their tools off as far as each allows."""

import json
import os
import re
import shlex
import tempfile
import tomllib
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from differential.config import Settings
from differential.grouping.backends.anthropic import tokens_used
from differential.grouping.backends.builtin import dig
from differential.grouping.backends.command import Command, Finished, succeeded
from differential.grouping.backends.errors import BackendError, UnusableReplyError
from differential.grouping.backends.protocol import Reply, Request

MOST_FALSE_STARTS = 100  # Places in a program's output that look like JSON and are not. A banner has few.

# Codex needs these to log in and to reach its service. None gives the model a tool.
_CODEX_NEEDS = ("secret_auth_storage", "respect_system_proxy", "system_proxy_fallback")
# Of the user's config, these say where a request goes and how it logs in.
_CODEX_ROUTE = ("model_provider", "openai_base_url", "chatgpt_base_url")
_CODEX_LOGIN = ("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id")
_CODEX_FEATURE = re.compile(r"^(\w[\w.-]*)[ \t]+(\S.*?)[ \t]+(?:true|false)\b", re.MULTILINE)


class Agent(Command):
    default_window = 100_000  # Leaves room for the program's own instructions.
    line: ClassVar[str]
    _schema_refused = False

    @property
    def address(self) -> tuple[str, ...]:
        return (*shlex.split(self.line), *(("--model", self.model) if self.model else ()))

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
        return Reply(text, *tokens_used(last.get("usage")))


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
            self._fault = BackendError(f"has no route: {path} cannot be read: {error}", hint)

    @property
    def address(self) -> tuple[str, ...]:
        return (*super().address, *self._overrides)

    def obstacle(self) -> BackendError | None:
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
