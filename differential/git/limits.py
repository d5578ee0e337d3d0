"""How much is read. See spec/reading.md."""

from differential.errors import DifferentialError

MB = 1_000_000

# Past one of these a file is listed as not analysed.
FILE_BYTES = 16 * MB  # SQLite as one C file is 9 MB.
FILE_LINES = 500_000  # Each line costs some 50 bytes however short it is.
LINE_BYTES = 1 * MB  # Leaves room for a picture inside a notebook.
FILE_HUNKS = 100_000
TOO_LARGE = f"larger than {FILE_BYTES // MB} MB"

# Past one of these the change is refused. Three years of git's own history are 807,000 lines in 109,000 hunks.
CHANGE_FILES = 100_000
CHANGE_BYTES = 400 * MB
CHANGE_LINES = 2_500_000
CHANGE_HUNKS = 400_000

RENAME_BYTES = 100 * MB  # Of added and deleted files that are compared. Their pieces take several times that.

_NARROW = "Plan a part of it with --path FOLDER, or give a shorter range."


def refuse_past(limit: int, amount: int, unit: str, hint: str = _NARROW) -> None:
    if amount > limit:
        raise DifferentialError(f"This change is too large to plan: it has more than {limit:,} {unit}.", hint)
