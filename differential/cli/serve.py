"""`differential review --web`. Nothing else imports this, or web/."""

import os
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import closing, suppress

from differential.cli.output import say, warn, write_lines, write_text
from differential.cli.user_programs import Programs
from differential.config.keys import Keys, bound
from differential.errors import DifferentialError, UsageError
from differential.review.comments import Place
from differential.review.last import Review
from differential.review.live import LiveReview
from differential.views.index import Index
from differential.web.server import ReviewServer
from differential.web.site import Site


def serve(live: LiveReview, keys: Keys, warnings: Sequence[str], *, opens: bool) -> None:
    """Until the page or a signal ends it."""

    def edit_file(review: Review, place: Place, text: bytes) -> str:
        if not (_has_terminal() or "GIT_EDITOR" in os.environ):  # Most editors would wait for keys for ever.
            raise UsageError("The server has no terminal to run your editor in.", "Start it with GIT_EDITOR set.")
        return Programs(live.session.repository).edit_file(review, place, text)

    with closing(live), _listening(Site(live, bound(keys), edit_file, warnings)) as server:
        write_text(f"{server.address}\n")
        for warning in warnings:
            warn(warning)
        say("The review is at that address until you end it there, or press Ctrl-C.")
        if opens:  # Some browsers do not return until they are closed.
            threading.Thread(target=_open, args=[server.address_for_once], daemon=True).start()
        try:
            server.serve_forever()
        finally:
            live.session.check_stale()  # The last words must hold for the files as they are now.
            review = live.session.review
            write_lines(live.session.summary(Index(review.plan, review.state), len(review.state.withdrawn)))


def _listening(site: Site) -> ReviewServer:
    try:
        return ReviewServer(site)
    except OSError as error:
        hint = "A sandbox may forbid it. Run the command outside it, or without --web."
        raise DifferentialError(f"Cannot listen on 127.0.0.1: {error.strerror}.", hint) from error


def _open(address: str) -> None:
    if not webbrowser.open(address):
        warn("No browser could be started. Open the address yourself, or set BROWSER.")


def _has_terminal() -> bool:
    """A background job has none: an editor that took it would stop the server too."""
    with suppress(OSError):
        return os.isatty(0) and (os.name == "nt" or os.tcgetpgrp(0) == os.getpgrp())
    return False
