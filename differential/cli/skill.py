"""`differential skill`."""

from importlib.resources import files

from differential.cli.output import write_document


def command() -> None:
    """Print a skill file that teaches a coding agent to group a change, check its work and act on comments."""
    write_document((files(__package__) / "SKILL.md").read_bytes())
