"""Changes that were seen and are no longer made, in words and rows. Nothing here is escaped yet."""

from collections.abc import Sequence

from differential.model.plan import Withdrawn
from differential.render.overview import churn, place, some
from differential.render.rows import Line, plain_line
from differential.text import count


def title(gone: Withdrawn) -> str:
    scope = f" in {gone.scope}" if gone.scope else ""
    return f"{place(gone.path, gone.line)}{scope}: {churn(gone.old_count, gone.new_count)}"


def rows(gone: Withdrawn) -> list[Line]:
    """From the text that was seen to head: what had been added goes, and what had been removed comes back."""
    return [*(plain_line("-", text) for text in gone.new_lines), *(plain_line("+", text) for text in gone.old_lines)]


def summary(withdrawn: Sequence[Withdrawn]) -> str:
    lines = sum(gone.old_count + gone.new_count for gone in withdrawn)
    paths = list(dict.fromkeys(gone.path for gone in withdrawn))
    return f"Withdrawn since you saw {'it' if lines == 1 else 'them'}: {count(lines, 'line')} in {some(paths)}."
