"""How the engine tells its caller what is going on, without printing."""


class Events:
    """Ignores everything. The command line overrides it."""

    def progress(self, message: str) -> None:
        """What is being done now."""

    def warning(self, message: str) -> None:
        """Something went wrong that does not cost the plan."""
