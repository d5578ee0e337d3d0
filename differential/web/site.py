"""What the server serves: the page of the present plan, answers to its calls, and news of what others change."""

import inspect
import json
import threading
from collections.abc import Callable, Sequence
from typing import Any, get_type_hints

import msgspec

from differential.config.keys import Keys
from differential.errors import DifferentialError
from differential.events import Events, KeptWarnings
from differential.review.live import LiveReview
from differential.text import printable
from differential.views.html import OFFLINE, Assets, render_page
from differential.views.page_data import Json
from differential.web.calls import CALLS, BadCallError, EditFile, ServedPlan

NEWS_SECONDS = 10  # The longest that a call waits for news. Meanwhile it holds one of the browser's six connections.

SERVED = Assets(
    [*OFFLINE.packages, "differential.web"],
    "served.html",
    [*OFFLINE.styles, "served"],
    [*OFFLINE.scripts, "client", "compose", "finish"],
)


class Site:
    """Any thread may call it. `warnings` are those of making the plan."""

    def __init__(self, live: LiveReview, keys: Keys, edit_file: EditFile, warnings: Sequence[str]) -> None:
        self.live, self.is_over = live, False
        self._keys, self._edit_file = keys, edit_file
        self._plan = ServedPlan(live.session, edit_file, warnings)
        self._greeting = ""
        self._news, self._planning = threading.Condition(), threading.Lock()
        live.watch(self._tell)

    def page(self) -> str:
        plan, greeting, self._greeting = self._plan, self._greeting, ""
        page = render_page(plan.page.index, plan.data() | {"greeting": greeting}, self._keys, SERVED)
        # Loading a lexer takes about as long as the browser needs to read the page, so the two overlap.
        threading.Thread(target=plan.rows, args=[range(min(len(plan.page.blocks), 1)), True], daemon=True).start()
        return page

    def call(self, name: str, body: bytes) -> Json:
        """What the review refuses is an answer too, with an `error`. A call that is not understood raises."""
        try:
            facts = json.loads(body)
            version, revision = facts["version"], facts["revision"]
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise BadCallError("A call is a JSON object with the page's version and revision.") from error
        plan, answer = self._plan, {}
        try:
            if name == "take_in":
                self._take_in(version)
            elif name == "quit":
                self.is_over = True
            elif name == "news":
                with self._news:
                    seconds = NEWS_SECONDS if facts.get("waits") else 0
                    self._news.wait_for(lambda: self._has_news(version, revision), seconds)
            elif name not in CALLS:
                raise BadCallError("There is no such call.")
            elif version == plan.version:
                answer = _called(getattr(plan, name), facts)
                self._tell()
        except DifferentialError as error:
            answer = {"error": printable(f"{error.message} {error.hint}")}
        if name != "take_in" and version != self._plan.version and not answer:
            # Its hunks and lines are not this plan's, so nothing was done.
            return {"error": "Another window has taken in a later version of the change.", "isReplaced": True}
        state = plan.state()
        return answer | ({"state": state} if version == plan.version and state["revision"] != revision else {})

    def _has_news(self, version: str, revision: int) -> bool:
        return version != self._plan.version or revision != self._plan.state()["revision"]

    def _tell(self) -> None:
        with self._news:
            self._news.notify_all()

    def _take_in(self, version: str) -> None:
        with self._planning:
            before = self._plan
            if version != before.version and not before.session.review.state.stale:
                return  # Another window has done it.
            events = KeptWarnings(Events(), passes_on=False)
            self._plan = ServedPlan(self.live.take_in(events), self._edit_file, events.warnings)
            self._greeting = "Nothing has changed." if self._plan.lines == before.lines else "The change is taken in."
        self._tell()


def _called(method: Callable[..., Json], facts: dict[str, Any]) -> Json:
    """Each argument is checked against its type."""
    types = get_type_hints(method, include_extras=True)
    try:
        arguments = {
            name: msgspec.convert(facts.get(name), types[name]) for name in inspect.signature(method).parameters
        }
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadCallError(f"The call has a wrong argument: {printable(str(error))}.") from error
    return method(**arguments)
