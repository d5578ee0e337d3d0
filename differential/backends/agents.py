"""The `claude` and `codex` programs, with their tools off as far as each allows."""

import json
import shlex
import tempfile
from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from differential.backends.anthropic import tokens_used
from differential.backends.builtin import dig
from differential.backends.command import Command, Finished, succeeded
from differential.backends.protocol import Reply, Request


class Agent(Command):
    default_window = 100_000  # Leaves room for the program's own instructions.
    line: ClassVar[str]
    ending: ClassVar[tuple[str, ...]] = ()
    _schema_refused = False

    @property
    def address(self) -> tuple[str, ...]:
        return (*shlex.split(self.line), *(("--model", self.model) if self.model else ()))

    @abstractmethod
    def schema_flags(self, schema: str, folder: Path) -> tuple[str, str]: ...

    def read(self, finished: Finished) -> Reply:
        return Reply(succeeded(finished))

    def complete(self, request: Request) -> Reply:
        if not self._schema_refused:
            with tempfile.TemporaryDirectory(prefix="differential-", ignore_cleanup_errors=True) as folder:
                flags = self.schema_flags(json.dumps(request.schema, separators=(",", ":")), Path(folder))
                finished = self.run((*self.address, *flags, *self.ending), request.text)
            # An older release lacks the flag. No flag that turns a tool off is ever given up.
            if finished.status == 0 or "schema" not in finished.errors + finished.output:
                return self.read(finished)
            self._schema_refused = True
        return self.read(self.run((*self.address, *self.ending), request.text))


class Claude(Agent):
    line = (
        "claude -p --output-format json --tools '' --safe-mode --setting-sources user --strict-mcp-config"
        " --disable-slash-commands --no-session-persistence"
    )
    variables: ClassVar = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}  # Or `@path` in a diff would attach that file.

    def schema_flags(self, schema: str, folder: Path) -> tuple[str, str]:
        return "--json-schema", schema

    def read(self, finished: Finished) -> Reply:
        try:
            envelope = json.loads(finished.output)
        except (ValueError, RecursionError):
            return super().read(finished)
        result, structured = dig(envelope, "result"), dig(envelope, "structured_output")
        text = json.dumps(structured) if structured else result if isinstance(result, str) else finished.output
        status = finished.status or int(dig(envelope, "is_error") is True)
        return Reply(succeeded(Finished(status, text, "")), *tokens_used(dig(envelope, "usage")))


class Codex(Agent):
    line = (
        "codex exec --sandbox read-only --skip-git-repo-check --ephemeral --ignore-user-config --ignore-rules"
        " --disable shell_tool -c web_search=disabled --color never"
    )
    ending = ("-",)

    def schema_flags(self, schema: str, folder: Path) -> tuple[str, str]:
        (folder / "schema.json").write_text(schema, encoding="utf-8")
        return "--output-schema", str(folder / "schema.json")
