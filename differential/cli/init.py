"""`differential init`."""

from differential.errors import DifferentialError


def command() -> None:
    """Not built yet."""
    raise DifferentialError("This command is not built yet.", "Use `differential plan`.")
