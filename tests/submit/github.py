"""GitHub's rules for reviews, as its documents and its users tell them."""

import re
from types import SimpleNamespace

from tests.ci.forge import TOKEN, github_checks
from tests.submit.forge import ME, PAGE, Forge, RefusalError

STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
SIDES = {"base": "LEFT", "head": "RIGHT"}


def unprocessable(reason):
    return RefusalError(422, {"message": "Unprocessable Entity", "errors": [reason]})


class GitHub(Forge):
    name = "github"

    def __init__(self, project):
        super().__init__(project)
        self.reviews = []
        self.variables = {"GH_HOST": self.host, "GH_ENTERPRISE_TOKEN": TOKEN}
        self.page = f"{self.site}/shop/till/pull/7"

    def routes(self):
        pull = "/api/v3/(?:repos/shop/till|repositories/42)/pulls/7"
        return [
            ("GET", pull, self._pull),
            ("GET", f"{pull}/files", lambda _: [self._file(file) for file in self.files]),
            ("GET", f"{pull}/reviews", lambda _: [self._review(review) for review in self.reviews]),
            ("POST", f"{pull}/reviews", self._create),
            ("POST", rf"{pull}/reviews/(\d+)/events", self._submit),
            ("DELETE", rf"{pull}/reviews/(\d+)", self._delete),
            ("POST", "/api/graphql", self._graphql),
        ]

    def summaries(self):
        return [review.body for review in self.reviews if review.state != "PENDING"]

    def visible(self):
        return super().visible() + self.summaries()

    def verdicts(self):
        names = {"APPROVED": "approve", "CHANGES_REQUESTED": "request_changes"}
        return [names[review.state] for review in self.reviews if review.state in names]

    def drafts(self):
        return [review for review in self.reviews if review.state == "PENDING"]

    def draft_in_the_browser(self, body):
        if not self.drafts():
            self._create({})
        self.add_thread(ME, body, self.files[0].path).notes[0].pending = True

    def _pull(self, _):
        base, head = {"sha": self.target, "ref": self.target_branch}, {"sha": self.head, "ref": "topic"}
        return {"title": self.title, "body": self.description, "base": base, "head": head}

    def _file(self, file):
        renamed = {"previous_filename": file.old_path} if file.old_path != file.path else {}
        patch = {"patch": file.patch} if file.patch and file.path not in self.too_long else {}
        return {"filename": file.path, **renamed, **patch}

    def _review(self, review):
        return {**vars(review), "node_id": f"review{review.id}", "user": {"login": ME}}

    def _create(self, body):
        if self.drafts():
            raise unprocessable("User can only have one pending review per pull request")
        commit = body.get("commit_id", self.head)
        if commit not in self.project.git("rev-list", f"{self.base}..{self.head}").split():
            raise unprocessable("The commitOID is not part of the pull request")
        review = SimpleNamespace(id=next(self.ids), state="PENDING", body=body.get("body", ""), commit_id=commit)
        self.reviews.append(review)  # Even a refusal can leave it behind.
        for each in body.get("comments", []):
            place = each["path"], each.get("line"), each.get("side"), each.get("start_line"), each.get("start_side")
            if not (each.get("line") and self._start_thread(each["body"], *place)):
                raise unprocessable("Line could not be resolved")
        return self._review(review)

    def _start_thread(self, body, path, line, side, start, start_side):
        if len(body) > 65_536:
            raise unprocessable("Body is too long (maximum is 65536 characters)")
        if not (file := self.file(path)):
            return None
        if line:
            last = _find(file, line, side)
            first = _find(file, start, start_side) if start else last
            if not (first and last) or first.hunk != last.hunk or (start and first.at >= last.at):
                return None
            if path in self.unplaceable:
                return None
        thread = self.add_thread(ME, body, path, line, start, "base" if side == "LEFT" else "head")
        thread.notes[0].pending = True
        return thread

    def _pending(self, number):
        review = next((review for review in self.reviews if review.id == int(number)), None)
        if review is None:
            raise RefusalError(404, {"message": "Not Found"})
        if review.state != "PENDING":
            raise unprocessable("The review is not pending")
        return review

    def _submit(self, body, number):
        review = self._pending(number)
        if body["event"] != "COMMENT" and self.author == ME:
            raise unprocessable("Can not approve your own pull request")
        if body["event"] != "APPROVE" and not body.get("body"):
            raise unprocessable("You need to leave a comment indicating the requested changes.")
        if len(body.get("body", "")) > 65_536:
            raise unprocessable("Body is too long (maximum is 65536 characters)")
        review.state, review.body = STATES[body["event"]], body.get("body", "")
        for note in (note for thread in self.threads for note in thread.notes):
            note.pending = False
        return self._review(review)

    def _delete(self, _, number):
        review = self._pending(number)
        self.reviews.remove(review)
        for thread in self.threads:
            thread.notes = [note for note in thread.notes if not note.pending]
        self.threads = [thread for thread in self.threads if thread.notes]
        return self._review(review)

    def _graphql(self, body):
        operation, given = re.match(r"\w+ (\w+)", body["query"])[1], body["variables"]
        if operation == "Threads":
            if (given["owner"], given["name"], given["number"]) != ("shop", "till", 7):
                return {"data": None, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a Repository"}]}
            pull = {"title": self.title, "closed": False, "headRefOid": self.head, "viewerDidAuthor": self.author == ME}
            pull["reviewThreads"] = _connection([self._thread(each) for each in self.threads], given["after"])
            return {"data": {"viewer": {"login": ME}, "repository": {"pullRequest": pull}}}
        if operation == "Checks":
            page = _connection(self.checks, given["after"])
            return github_checks(self.head, page["nodes"], *page["pageInfo"].values())
        if operation == "Annotations":
            page = _connection([_annotated(check, None) for check in self.checks], given["after"])
            return github_checks(self.head, page["nodes"], *page["pageInfo"].values())
        if operation == "MoreAnnotations":
            check = next(check for check in self.checks if check.get("name") == given["id"])
            return {"data": {"node": _annotated(check, given["after"])}}
        if operation == "Notes":
            thread = next(thread for thread in self.threads if thread.id == given["id"])
            return {"data": {"node": {"comments": _notes(thread, given["after"])}}}
        if operation in ("Resolve", "Reopen"):
            thread = next(thread for thread in self.threads if thread.id == given["id"])
            if thread.locked:
                return {"data": None, "errors": [{"type": "FORBIDDEN", "message": "Resource not accessible"}]}
            thread.resolved = "{ resolveReviewThread(" in body["query"]
            return {"data": {"thread": {"id": thread.id}}}
        given = given["input"]
        self._pending(given["pullRequestReviewId"].removeprefix("review"))
        if operation == "AddThread":
            assert ("line" in given) == (given["subjectType"] == "LINE")
            place = (given.get(name) for name in ("path", "line", "side", "startLine", "startSide"))
            thread = self._start_thread(given["body"], *place)
            return {"data": {"added": {"made": thread and {"id": thread.id}}}}  # A bad line is no error here.
        thread = next((thread for thread in self.threads if thread.id == given["pullRequestReviewThreadId"]), None)
        if thread is None:
            return {
                "data": {"added": None},
                "errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a node"}],
            }
        self.add_note(thread, ME, given["body"]).pending = True
        return {"data": {"added": {"made": {"id": "reply"}}}}

    def _thread(self, thread):
        return {
            "id": thread.id,
            "path": thread.path,
            "isResolved": thread.resolved,
            "viewerCanResolve": not (thread.resolved or thread.locked),
            "viewerCanUnresolve": thread.resolved and not thread.locked,
            "isOutdated": thread.outdated,
            "subjectType": "LINE" if thread.line else "FILE",
            "diffSide": SIDES[thread.side],
            "startDiffSide": thread.start and SIDES[thread.side],
            "line": None if thread.outdated else thread.line,
            "startLine": None if thread.outdated else thread.start,
            "originalLine": thread.line,
            "originalStartLine": thread.start,
            "start": {"nodes": [{"diffHunk": getattr(thread, "hunk", "")}]},
            "comments": _notes(thread, None),
        }


def _find(file, number, side):
    """LEFT is for removals, and RIGHT for additions and context."""
    on_side = (line for line in file.lines if (line.sign == "-") == (side == "LEFT"))
    return next((line for line in on_side if (line.old if side == "LEFT" else line.new) == number), None)


def _notes(thread, after):
    nodes = [
        {
            "id": f"note{note.id}",
            "body": note.body,
            "state": "PENDING" if note.pending else "SUBMITTED",
            "viewerDidAuthor": note.author == ME,
            "author": note.author and {"login": note.author},
        }
        for note in thread.notes
    ]
    return _connection(nodes, after)


def _connection(nodes, after):
    stop = int(after or 0) + PAGE
    return {"nodes": nodes[stop - PAGE : stop], "pageInfo": {"hasNextPage": stop < len(nodes), "endCursor": str(stop)}}


def _annotated(check, after):
    if "context" in check:
        return {}
    return {"id": check["name"], "name": check["name"], "annotations": _connection(check.get("annotations", []), after)}
