"""`differential init`, `backends`, `skill` and `cache`: the commands about the program itself, and no one change."""

import os
import time
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from differential.cache import DAY, LIFETIME, Cache, analysis_cache, reply_cache
from differential.cli import options
from differential.cli.output import reporting, write_document, write_lines, write_text
from differential.config import Settings, default_path, load_config
from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.grouping.audit import audit
from differential.grouping.backends.protocol import BackendError
from differential.grouping.choose import Choice, choose
from differential.grouping.llm.asking import proposal_in
from differential.grouping.llm.question import GROUP, Preamble, PromptEntry, pack
from differential.system import write_atomically
from differential.text import count

# Made up, so that a check sends nobody's code.
_SAMPLE = PromptEntry("sample", "File greet.py", ("+1 -1 in greet", '-print("Helo")', '+print("Hello")'))


def init() -> None:
    """Create your config file, with every setting explained. An existing file is kept."""
    path = default_path()
    if os.path.lexists(path):
        write_lines([f"{path} already exists, so it was not changed."])
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, (files("differential.config") / "template.toml").read_bytes())
    except OSError as error:
        raise DifferentialError(
            f"Cannot write {path}: {error.strerror}.", "Set XDG_CONFIG_HOME to a folder that you can write to."
        ) from error
    write_lines([f"Wrote {path}.", "Choose a backend in it, then run `differential backends`."])


def skill() -> None:
    """Print instructions for a coding agent, as a SKILL.md file."""
    write_document((files(__package__) / "SKILL.md").read_bytes())


def backends(
    check: Annotated[
        str | None, typer.Option("--check", metavar="NAME", help="Test this backend with a tiny, made-up change.")
    ] = None,
    model: options.ModelName = None,
    config_file: options.ConfigFile = None,
) -> None:
    """List the models and programs that can group a change."""
    config = load_config(config_file)
    if check:
        _check(choose(config, check, model))
        return
    chosen = choose(config, None, model)
    rows = [("", "NAME", "KIND", "MODEL", "STATE")]
    for name, settings in (config.choices | dict([chosen])).items():
        rows.append(("*" if name == chosen.name else "", name, settings.kind, *_state(name, settings)))
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    write_lines("  ".join(map(str.ljust, row, widths)).rstrip(" ") for row in rows)
    write_text("\n* is in use. To test one, run `differential backends --check NAME`.\n")


def _state(name: str, settings: Settings) -> tuple[str, str]:
    if settings.kind == "local":
        return "-", "ready: sends nothing"
    connection = Choice(name, settings).connect()
    obstacle = connection.obstacle()
    return connection.model or "-", obstacle.lack if obstacle else f"set up: {connection.setup}"


def _check(choice: Choice) -> None:
    if choice.settings.kind == "local":
        write_lines([f"{choice.name} works: it needs no model and no network."])
        return
    connection = choice.connect()
    [question] = pack(GROUP, Preamble(), [_SAMPLE], connection)
    started = time.monotonic()
    try:
        with reporting() as events:
            events.progress(f"Asking {choice.name}")
            audited = audit(proposal_in(connection.ask(question.request), question).groups, question.ids)
    except BackendError as error:
        hint = error.hint or "See docs/backends.md for how to set it up."
        raise DifferentialError(f"The backend {choice.name} {error.message}.", hint) from error
    finally:
        connection.close()
    if not audited.groups:
        raise DifferentialError(
            f"The backend {choice.name} answered, but did not group the sample change.", "Try a larger model."
        )
    took = f"{connection.model or 'it'} answered in {time.monotonic() - started:.1f} s"
    write_lines([f'{choice.name} works: {took}, with the label "{audited.groups[0].label}".'])


cache = typer.Typer(help="Inspect or clear the cache of model replies and analyses.", no_args_is_help=True)


@cache.command()
def info(directory: options.Directory = options.HERE) -> None:
    """Print the cache's location and size."""
    contents = _contents(directory)
    lines = [str(contents[0][0].path.parent)]
    for each, entries, size in contents:
        lines.append(f"{entries}, {size / 1024:,.0f} KiB of at most {each.most_bytes // 1_000_000} MB")
    lines.append(f"Entries unused for {LIFETIME // DAY} days are removed.")
    write_lines(lines)


@cache.command()
def clear(directory: options.Directory = options.HERE) -> None:
    """Remove every cached reply and analysis. Marks, comments and the last plan are kept."""
    contents = _contents(directory)
    for each, _, _ in contents:
        try:
            each.clear()
        except OSError as error:
            raise DifferentialError(
                f"Cannot clear {each.path.parent}: {error.strerror}.",
                "Check its permissions, and that no other run is using it.",
            ) from error
    write_lines([f"Removed {' and '.join(entries for _, entries, _ in contents)}."])


def _contents(directory: Path) -> list[tuple[Cache, str, int]]:
    """Each cache, with its entries in words and its size in bytes."""
    common_dir = Repository.open(directory).common_dir
    with reporting() as events, reply_cache(common_dir, events) as replies, analysis_cache(common_dir) as analyses:
        of_replies, of_analyses = replies.contents(), analyses.contents()
    return [
        (replies, count(of_replies.entries, "reply", "replies"), of_replies.size),
        (analyses, count(of_analyses.entries, "analysis", "analyses"), of_analyses.size),
    ]
