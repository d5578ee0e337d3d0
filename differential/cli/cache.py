"""`differential cache`."""

import typer

from differential.cli import options
from differential.cli.output import reporting, write_text
from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.grouping.llm.cache import LIFETIME, MOST_ENTRIES, ReplyCache
from differential.text import count, printable

command = typer.Typer(help="Inspect or clear the cache of model replies.", no_args_is_help=True)


@command.command()
def info(directory: options.Directory = options.HERE) -> None:
    """Print the cache's location and size."""
    with reporting() as events:
        cache = ReplyCache(Repository.open(directory).common_dir, events)
        contents = cache.contents()
    write_text(
        f"{printable(str(cache.folder))}\n"
        f"{count(contents.entries, 'reply', 'replies')}, {contents.size / 1024:,.0f} KiB\n"
        f"Replies unused for {LIFETIME // 86_400} days are removed, and at most {MOST_ENTRIES:,} are kept.\n"
    )


@command.command()
def clear(directory: options.Directory = options.HERE) -> None:
    """Remove every cached reply. Marks, comments and the last plan are kept."""
    with reporting() as events:
        cache = ReplyCache(Repository.open(directory).common_dir, events)
        entries = cache.contents().entries
    try:
        cache.clear()
    except OSError as error:
        raise DifferentialError(
            f"Cannot clear {cache.folder}: {error.strerror}.",
            "Check its permissions, and that no other run is using it.",
        ) from error
    write_text(f"Removed {count(entries, 'reply', 'replies')}.\n")
