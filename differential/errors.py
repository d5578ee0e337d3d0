"""Errors that a user is meant to see: a cause and a next step."""


class DifferentialError(Exception):
    """The work could not be done."""

    exit_code = 1

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message


class UsageError(DifferentialError):
    """Bad usage or config."""

    exit_code = 2


class LimitPassedError(DifferentialError):
    """A CI limit that the user asked for was passed."""

    exit_code = 3


class TimedOutError(DifferentialError):
    """The reviewer sent nothing in the time that was given."""

    exit_code = 4
