"""A forge on loopback, in front of a real repository. github.py and gitlab.py give it each one's rules."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from tests.ci.forge import HOMES, TITLE, TOKEN

ME = "reviewer"
PAGE = 3  # Short, so that every list has several pages.


class RefusalError(Exception):
    """A status, and the JSON that goes with it."""


class Forge(ThreadingHTTPServer):
    """Request 7 of shop/till is the branch topic, meant for main."""

    def __init__(self, project):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.project, self.title, self.author, self.target_branch = project, TITLE, "author", "main"
        self.host = f"127.0.0.1:{self.server_port}"
        self.site = f"http://{self.host}"
        self.description = None
        self.checks = []  # In the forge's own form.
        self.ids = count(1)
        self.threads = []
        self.requests = []
        self.unplaceable = set()  # Paths whose lines it refuses, although its diff has them.
        self.too_long = set()  # Paths whose diff it does not send.
        # Called with each request. It may return an answer, "fail" (nothing is done) or "lose" (the answer is).
        self.interfere = lambda request: None
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.005}, daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def push(self):
        """Take in the branch as it is now."""
        git = self.project.git
        self.head, self.target = git("rev-parse", "topic", "main").split()
        self.base = git("merge-base", "main", "topic")
        merge = git("commit-tree", "-p", self.target, "-p", self.head, "-m", "Trial merge", "topic^{tree}")
        git("update-ref", f"{HOMES[self.name]}/head", self.head)
        git("update-ref", f"{HOMES[self.name]}/merge", merge)
        names = iter(git("diff", "-M", "--name-status", "-z", self.base, self.head).strip("\0").split("\0"))
        texts = re.split(r"(?m)^diff --git .*\n", git("diff", "-M", self.base, self.head))[1:]
        self.files = []
        for text in texts:
            status, old = next(names), next(names)
            patch = text[found.start() :] if (found := re.search(r"(?m)^@@", text)) else ""
            path = next(names) if status.startswith("R") else old
            self.files.append(SimpleNamespace(old_path=old, path=path, patch=patch, lines=_lines(patch)))

    def file(self, path):
        return next((file for file in self.files if file.path == path), None)

    def add_thread(self, author, body, path=None, line=None, start=None, side="head", **more):
        thread = SimpleNamespace(id=f"{next(self.ids):040x}", path=path, line=line, start=start, side=side, notes=[])
        vars(thread).update({"resolved": False, "outdated": False, "alone": False, "locked": False} | more)
        self.threads.append(thread)
        self.add_note(thread, author, body)
        return thread

    def add_note(self, thread, author, body):
        thread.notes.append(SimpleNamespace(id=next(self.ids), author=author, body=body, pending=False))
        return thread.notes[-1]

    def visible(self):
        """Every text that others can read."""
        return [note.body for thread in self.threads for note in thread.notes if not note.pending]

    def writes(self):
        return [
            each for each in self.requests if each.method != "GET" and not each.body.get("query", "").startswith("q")
        ]

    def answer(self, request):
        if request.token != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        for method, pattern, handler in self.routes():
            if method == request.method and (found := re.fullmatch(pattern, request.path)):
                try:
                    value = handler(request.body, *found.groups())
                except RefusalError as refusal:
                    return refusal.args
                return self._page(request, value) if isinstance(value, list) else (200 if value else 204, value)
        return 404, {"message": "Not Found"}

    def _page(self, request, entries):
        page = int(request.query.get("page", [1])[0])
        link = {"Link": f'<{self.site}{request.path}?page={page + 1}>; rel="next"'}
        return 200, entries[(page - 1) * PAGE : page * PAGE], link if page * PAGE < len(entries) else {}


def _lines(patch):
    """Each line of a patch: its sign, where both sides stand, and its hunk."""
    lines = []
    for hunk, (old, new, text) in enumerate(re.findall(r"(?m)^@@ -(\d+)\S* \+(\d+).*\n((?:[-+ \\].*\n?)*)", patch)):
        signs = [line[0] for line in text.split("\n") if line and line[0] != "\\"]
        for at, sign in enumerate(signs):
            old_at, new_at = int(old) + at - signs[:at].count("+"), int(new) + at - signs[:at].count("-")
            lines.append(SimpleNamespace(sign=sign, old=old_at, new=new_at, hunk=hunk, at=len(lines)))
    return lines


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length") or 0))
        request = SimpleNamespace(method=self.command, path=url.path, query=parse_qs(url.query))
        request.token, request.body = self.headers["Authorization"], json.loads(sent or "{}")
        request.time = time.monotonic()
        self.server.requests.append(request)
        fault = self.server.interfere(request)
        if fault == "fail":
            fault = 502, {"message": "Bad gateway"}, {}
        status, value, *headers = fault if isinstance(fault, tuple) else self.server.answer(request)
        if fault == "lose":
            return
        data = b"" if value is None else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {**dict(*headers), "Content-Length": len(data)}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *arguments):
        pass
