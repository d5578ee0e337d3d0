"""A project as a forge keeps it, the checkouts that runners make of it, and its comment API on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.review.support import QuickRepo

NUMBER = 7
HOMES = {"github": f"refs/pull/{NUMBER}", "gitlab": f"refs/merge-requests/{NUMBER}"}
TOKEN = "token-for-tests"
TITLE = "Raise the limit"
DESCRIPTION = "Ten is too few\r\nfor a weekend."


def github_checks(head, nodes, more=False, cursor=None):
    """The answer to the query named Checks. With no check at all, GitHub has no rollup."""
    contexts = {"nodes": nodes, "pageInfo": {"hasNextPage": more, "endCursor": cursor}}
    rollup = {"commit": {"oid": head}, "contexts": contexts} if nodes else None
    return {"data": {"repository": {"pullRequest": {"statusCheckRollup": rollup}}}}


class Project(QuickRepo):
    """Request 7 edits pay.py, and main has moved on since it forked."""

    @classmethod
    def start(cls, path, forge="github"):
        project = cls.create(path)
        project.forge = forge
        project.stale_base = project.commit({"pay.py": "limit = 10\n"}, "Start")
        project.fork_point = project.commit({"earlier.py": "import os\n"}, "Someone else's")
        project.git("branch", "topic")
        project.commit({"later.py": "import sys\n"}, "Someone else's, later")
        project.push({"pay.py": "limit = 25\n"})
        return project

    def push(self, files, *, amend=False, target="main"):
        self.git("checkout", "-q", "topic")
        self.head = self.amend(files) if amend else self.commit(files)
        self.git("checkout", "-q", "--detach", target)
        self.git("merge", "-q", "--no-ff", "-m", "Trial merge", "topic")
        self.merge = self.git("rev-parse", "HEAD")
        self.git("update-ref", f"{HOMES[self.forge]}/head", self.head)
        self.git("update-ref", f"{HOMES[self.forge]}/merge", self.merge)
        self.git("checkout", "-q", "main")

    def lengthen(self, branch, commits):
        """Add empty commits to a branch."""
        entry = f"commit refs/heads/{branch}\ncommitter test <test@example.invalid> 1767225600 +0000\ndata 2\nx\n"
        script = f"{entry}from {self.git('rev-parse', branch)}\n" + entry * (commits - 1)
        self.git("fast-import", "--quiet", stdin=script.encode())

    def checkout(self, path, commit=None, depth=1):
        """As a runner does it: one commit, detached, with no branch. Depth 0 fetches everything."""
        clone = QuickRepo.create(path)
        clone.git("remote", "add", "origin", self.path.as_uri())
        more = [f"--depth={depth}"] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
        clone.git("fetch", "-q", "origin", commit or self.merge, *more)
        clone.git("checkout", "-q", "--detach", commit or self.merge)
        return clone

    def variables(self, api="", **event):
        return self._github(api, event) if self.forge == "github" else self._gitlab(api)

    def _github(self, api, event):
        pull = {"number": NUMBER, "head": {"sha": self.head}, "base": {"sha": self.stale_base, "ref": "main"}}
        pull |= {"title": TITLE, "body": DESCRIPTION}
        (self.path.parent / "event.json").write_text(json.dumps({"pull_request": pull} | event))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(self.path.parent / "event.json"),
            "GITHUB_STEP_SUMMARY": str(self.path.parent / "summary.md"),
            "GITHUB_REPOSITORY": "shop/till",
            "GITHUB_SERVER_URL": "https://forge.example",
            "GITHUB_API_URL": api,
            "GITHUB_REF": f"refs/pull/{NUMBER}/merge",
            "GITHUB_SHA": self.merge,
            "GITHUB_BASE_REF": "main",
            "GITHUB_TOKEN": TOKEN,
        }

    def _gitlab(self, api):
        return {
            "GITLAB_CI": "true",
            "CI_API_V4_URL": api,
            "CI_COMMIT_SHA": self.head,
            "CI_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": str(NUMBER),
            "CI_MERGE_REQUEST_TITLE": TITLE,
            "CI_MERGE_REQUEST_DESCRIPTION": DESCRIPTION,
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_PROJECT_URL": "https://forge.example/shop/till",
            "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": self.fork_point,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
            "GITLAB_TOKEN": TOKEN,
        }


def written_plan(clone):
    return json.loads((clone.path / "differential-plan/plan.json").read_text())


_LISTS = {
    "github": ("/api/repos/shop/till/issues/7/comments", "/api/repositories/42/issues/7/comments"),
    "gitlab": ("/api/projects/shop%2Ftill/merge_requests/7/notes", "/api/projects/42/merge_requests/7/notes"),
}
_ONE = {"github": r"/api/repos/shop/till/issues/comments/(\d+)", "gitlab": _LISTS["gitlab"][-1] + r"/(\d+)"}


class Api(ThreadingHTTPServer):
    def __init__(self, forge):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.forge = forge
        self.url = f"http://127.0.0.1:{self.server_port}/api"
        self.next_page = self.url.removesuffix("/api") + _LISTS[forge][-1]
        self.login = "github-actions[bot]" if forge == "github" else "project_42_bot"
        self.comments = []
        self.requests = []
        self.documents = {}  # A path, to what a GET of it gives.
        self.queries = []
        # Every job asks these. They are not among `requests`, and meet no fault.
        self.about_checks = {"/api/graphql": github_checks("", []), "/api/projects/42/merge_requests/7": {}}
        self.faults = {}  # A method, to the (status, headers) that its next requests get.
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def add(self, login, body):
        who = {"user": login and {"login": login}} if self.forge == "github" else {"author": {"username": login}}
        self.comments.append({"id": max((each["id"] for each in self.comments), default=0) + 1, "body": body, **who})
        return self.comments[-1]

    def answer(self, method, url, token, body):
        if token == f"Bearer {TOKEN}" and url.path in self.about_checks:
            return 200, {}, self.about_checks[url.path]
        self.requests.append((method, url.path))
        if token != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        if self.faults.get(method):
            return *self.faults[method].pop(0), {"message": "Refused"}
        if url.path in self.documents:
            self.queries.append(parse_qs(url.query))
            return 200, {}, self.documents[url.path]
        if url.path == "/api/user":
            if self.login.endswith("[bot]"):
                return 403, {}, {"message": "Resource not accessible by integration"}
            return 200, {}, {"login" if self.forge == "github" else "username": self.login}
        if url.path in _LISTS[self.forge]:
            return (201, {}, self.add(self.login, body)) if method == "POST" else self._page(parse_qs(url.query))
        found = re.fullmatch(_ONE[self.forge], url.path)
        comment = next((each for each in self.comments if found and each["id"] == int(found[1])), None)
        if comment and method == "DELETE":
            self.comments.remove(comment)
            return 200, {}, {}
        if comment and method == ("PATCH" if self.forge == "github" else "PUT"):
            comment["body"] = body
            return 200, {}, comment
        return 404, {}, {"message": "Not Found"}

    def _page(self, query):
        """GitLab lists the newest first, and may give a short page that is not the last."""
        page, size = int(query.get("page", [1])[0]), 100 if self.forge == "github" else 60
        listed = self.comments if self.forge == "github" else self.comments[::-1]
        more = page * size < len(listed)
        link = {"Link": f'<{self.next_page}?per_page=100&page={page + 1}>; rel="next"'} if more else {}
        return 200, link, listed[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        body = json.loads(sent).get("body") if sent else None
        token = self.headers["Authorization"]
        status, headers, value = self.server.answer(self.command, urlsplit(self.path), token, body)
        data = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = respond

    def log_message(self, *arguments):
        pass
