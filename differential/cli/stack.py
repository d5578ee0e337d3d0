"""`differential stack`."""

from differential.cli import options
from differential.cli.output import say, write_text
from differential.cli.session import saved_review, warn_if_stale
from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.text import count
from differential.views.index import Index
from differential.views.overview import suggestion


def command(directory: options.Directory = options.HERE) -> None:
    """Write the last plan as a series of commits, for any git viewer. It prints their name, and changes no branch."""
    from differential.cli.formats import series_of, warn_of_left_out
    from differential.git.stack import write_stack
    from differential.views.patch import stack_parts

    repository = Repository.open(directory)
    review = saved_review(repository)
    if not review.plan.hunks:
        about = review.plan.source.description
        raise DifferentialError(f"The last plan, {about}, is empty.", ": ".join(suggestion(review.plan)))
    series = series_of(repository, review)
    base, commits, name = write_stack(series, list(stack_parts(Index(review.plan))))
    write_text(f"{name}\n")
    say(f"{count(commits, 'commit')}. To read: git log --reverse -p {f'{base[:10]}..' if base else ''}{name}")
    warn_of_left_out(series)
    warn_if_stale(repository, review)
