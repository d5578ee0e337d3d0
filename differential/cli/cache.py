"""`differential cache`."""

from pathlib import Path

import typer

from differential.cache import DAY, LIFETIME, Cache, analysis_cache, reply_cache
from differential.cli import options
from differential.cli.output import reporting, write_text
from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.text import count, printable

command = typer.Typer(help="Inspect or clear the cache of model replies and analyses.", no_args_is_help=True)


@command.command()
def info(directory: options.Directory = options.HERE) -> None:
    """Print the cache's location and size."""
    contents = _contents(directory)
    lines = [printable(str(contents[0][0].path.parent))]
    for cache, entries, size in contents:
        lines.append(f"{entries}, {size / 1024:,.0f} KiB of at most {cache.most_bytes // 1_000_000} MB")
    lines.append(f"Entries unused for {LIFETIME // DAY} days are removed.")
    write_text("\n".join(lines) + "\n")


@command.command()
def clear(directory: options.Directory = options.HERE) -> None:
    """Remove every cached reply and analysis. Marks, comments and the last plan are kept."""
    contents = _contents(directory)
    for cache, _, _ in contents:
        try:
            cache.clear()
        except OSError as error:
            raise DifferentialError(
                f"Cannot clear {cache.path.parent}: {error.strerror}.",
                "Check its permissions, and that no other run is using it.",
            ) from error
    write_text(f"Removed {' and '.join(entries for _, entries, _ in contents)}.\n")


def _contents(directory: Path) -> list[tuple[Cache, str, int]]:
    """Each cache, with its entries in words and its size in bytes."""
    common_dir = Repository.open(directory).common_dir
    with reporting() as events, reply_cache(common_dir, events) as replies, analysis_cache(common_dir) as analyses:
        of_replies, of_analyses = replies.contents(), analyses.contents()
    return [
        (replies, count(of_replies.entries, "reply", "replies"), of_replies.size),
        (analyses, count(of_analyses.entries, "analysis", "analyses"), of_analyses.size),
    ]
