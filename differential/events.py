"""How the engine tells its caller what is going on, without printing."""


class Events:
    """Ignores everything. The command line overrides it."""

    def progress(self, message: str) -> None:
        """What is being done now."""

    def warning(self, message: str) -> None:
        """Something went wrong that does not cost the plan."""


class KeptWarnings(Events):
    """Keeps the warnings for later. Progress is passed on, and the warnings too if `passes_on` is set."""

    def __init__(self, shown: Events, *, passes_on: bool) -> None:
        self._shown, self._passes_on = shown, passes_on
        self.warnings: list[str] = []

    def progress(self, message: str) -> None:
        self._shown.progress(message)

    def warning(self, message: str) -> None:
        self.warnings.append(message)
        if self._passes_on:
            self._shown.warning(message)
