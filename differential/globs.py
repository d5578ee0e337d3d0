"""Gitignore-style globs, as the rules hold them."""

import re
from collections.abc import Callable, Sequence

from differential.errors import UsageError


def matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path, from the top of the repository, is named. A later `!glob` takes a path out again."""
    if not globs:
        return lambda path: False
    from pathspec import GitIgnoreSpec  # Most repositories have no globs, and need not pay for the import.

    try:
        spec = GitIgnoreSpec.from_lines(globs, backend="simple")
    except (ValueError, re.error) as error:
        raise UsageError(f"A glob in the rules is not valid: {error}.", "Write it as in .gitignore.") from error
    # The library's patterns stop at a line break, so a name that holds one could slip out from under a rule.
    return lambda path: spec.match_file(path.replace("\n", " "))
