"""HTTP on loopback, for one person. A request needs the token, this server's own Host, and no other Origin."""

import json
import secrets
import socketserver
import sys
import threading
import traceback
import zlib
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

from differential.web.calls import BadCallError
from differential.web.site import Site

LARGEST_CALL = 16 * 2**20  # Bytes. Marking 100,000 hunks takes one sixteenth of it.
IDLE_SECONDS = 60  # A connection that says nothing for so long gives up its thread.
# The browser keeps preferences and unsaved text by port, so a worktree gets the same one each time if it is free.
USUAL_PORTS = range(20_000, 30_000)

_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # The rest is in the page, as it is offline.
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class ReviewServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let another program take the port meanwhile.
    request_queue_size = 32  # A browser opens six connections at once, and the default is five.

    def __init__(self, site: Site) -> None:
        self.site, self.token = site, secrets.token_urlsafe(24)
        self.tickets = {secrets.token_urlsafe(24)}
        usual = USUAL_PORTS[zlib.crc32(bytes(site.live.session.repository.git_dir)) % len(USUAL_PORTS)]
        try:
            super().__init__(("127.0.0.1", usual), _Handler)
        except OSError:
            super().__init__(("127.0.0.1", 0), _Handler)
        self.port: int = self.socket.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/{self.token}/"
        # Other users can read a browser's command line, so the address given there works only once.
        self.address_for_once = f"http://127.0.0.1:{self.port}/{next(iter(self.tickets))}/"

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), OSError):  # A closed tab is no fault.
            traceback.print_exc()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    protocol_version = "HTTP/1.1"
    timeout = IDLE_SECONDS
    disable_nagle_algorithm = True  # Headers and body are two writes, and the second would wait 40 ms.

    def do_GET(self) -> None:
        name = self._admitted()
        if name == "":
            self._send(HTTPStatus.OK, "text/html", self.server.site.page())
        elif name is not None:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if (name := self._admitted()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if (
            self.headers.get_content_type() != "application/json"
            or not length.isdecimal()
            or int(length) > LARGEST_CALL
        ):
            self._refuse(HTTPStatus.BAD_REQUEST, "A call is JSON, of a stated and moderate length.")
            return
        try:
            status, answer = HTTPStatus.OK, self.server.site.call(name, self.rfile.read(int(length)))
        except BadCallError as error:
            status, answer = HTTPStatus.BAD_REQUEST, {"error": str(error)}
        except Exception as error:
            traceback.print_exc()
            fault = f"That failed with {type(error).__name__}, which is a bug. The terminal has the details."
            status, answer = HTTPStatus.INTERNAL_SERVER_ERROR, {"error": fault}
        self._send(status, "application/json", json.dumps(answer, separators=(",", ":")))
        if self.server.site.is_over:
            threading.Thread(target=self.server.shutdown).start()

    def _admitted(self) -> str | None:
        """What follows the token in the path. None if the request has been answered already."""
        server = self.server
        token, _, name = self.path.partition("?")[0].removeprefix("/").partition("/")
        hosts = self.headers.get_all("Host", [])
        # Another name for this address is how a web site would reach it: it has its DNS answer 127.0.0.1.
        is_own_host = hosts in ([f"127.0.0.1:{server.port}"], [f"localhost:{server.port}"])
        if is_own_host and self.headers.get_all("Origin", []) in ([], [f"http://{hosts[0]}"]):
            if secrets.compare_digest(token.encode(), server.token.encode()):
                return name
            with suppress(KeyError):
                server.tickets.remove(token)
                self._send(HTTPStatus.SEE_OTHER, "text/plain", "", Location=f"/{server.token}/", Connection="close")
                return None
        self._refuse(HTTPStatus.FORBIDDEN, "Open the address that `differential review --web` printed.")
        return None

    def _refuse(self, status: HTTPStatus, words: str) -> None:
        self._send(status, "text/plain", f"{words}\n", Connection="close")  # Any body is left unread.

    def _send(self, status: HTTPStatus, kind: str, text: str, **more: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        headers = {**_HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body)), **more}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        """Each line would have the token."""
