"""`differential skill`."""

from importlib.resources import files

from differential.cli.output import write_document


def command() -> None:
    """Print instructions for a coding agent, as a SKILL.md file."""
    write_document((files(__package__) / "SKILL.md").read_bytes())
