"""GitLab's rules for draft notes, positions and approvals, as its documents and its source tell them."""

import hashlib
import re

from tests.ci.forge import TOKEN
from tests.submit.forge import ME, Forge, RefusalError


class GitLab(Forge):
    name = "gitlab"

    def __init__(self, project):
        super().__init__(project)
        self.variables = {"GITLAB_HOST": self.host, "GITLAB_TOKEN": TOKEN}
        self.page = f"{self.site}/shop/till/-/merge_requests/7"
        self.draft_notes = []
        self.pipeline = None  # It runs in a fork, project 43.
        self.given = []
        self.quick_actions = []
        self.is_reviewer = True
        self.reviewer = {"state": "unreviewed"}
        self.keeps_failed_drafts = False  # As recent releases do.

    def routes(self):
        request = "/api/v4/projects/(?:shop%2Ftill|42)/merge_requests/7"
        return [
            ("GET", "/api/v4/user", lambda _: {"username": ME}),
            ("GET", request, self._request),
            ("GET", "/api/v4/projects/43/pipelines/5/jobs", lambda _: self.checks),
            ("GET", f"{request}/diffs", lambda _: [self._file(file) for file in self.files]),
            ("GET", f"{request}/discussions", self._discussions),
            ("PUT", rf"{request}/discussions/(\w+)", self._resolve),
            ("GET", f"{request}/draft_notes", lambda _: self.draft_notes),
            ("POST", f"{request}/draft_notes", self._draft),
            ("DELETE", rf"{request}/draft_notes/(\d+)", self._delete),
            ("POST", f"{request}/draft_notes/bulk_publish", self._publish),
            ("POST", f"{request}/notes", self._note),
            ("GET", f"{request}/approvals", self._approvals),
            ("POST", f"{request}/approve", self._approve),
            ("GET", f"{request}/reviewers", self._reviewers),
        ]

    def answer(self, request):
        if request.path.endswith("/diffs") and int(request.query.get("per_page", [20])[0]) > 30:
            return 500, {"message": "500 Internal Server Error"}
        return super().answer(request)

    def summaries(self):
        return [thread.notes[0].body for thread in self.threads if thread.alone]

    def verdicts(self):
        return self.given

    def drafts(self):
        return self.draft_notes

    def draft_in_the_browser(self, body):
        self._draft({"note": body})

    def _commits(self):
        return {"base_sha": self.base, "start_sha": self.target, "head_sha": self.head}

    def _request(self, _):
        pipeline = {"id": 5, "project_id": 43, "sha": self.head, "ref": "topic"}
        return {
            "project_id": 42,
            "title": self.title,
            "description": self.description,
            "head_pipeline": self.pipeline and pipeline | self.pipeline,
            "source_branch": "topic",
            "target_branch": self.target_branch,
            "state": "opened",
            "sha": self.head,
            "diff_refs": self._commits(),
        }

    def _file(self, file):
        return {
            "old_path": file.old_path,
            "new_path": file.path,
            "diff": "" if file.path in self.too_long else file.patch,
        }

    def _discussions(self, _):
        pushed = {"id": 0, "system": True, "body": "added 1 commit", "author": {"username": self.author}}
        listed = [{"id": "0" * 40, "individual_note": True, "notes": [pushed]}]
        for thread in self.threads:
            shared = {"system": False, "resolved": thread.resolved, "position": self._position(thread)}
            notes = [{"id": n.id, "body": n.body, "author": {"username": n.author}, **shared} for n in thread.notes]
            listed.append({"id": thread.id, "individual_note": thread.alone, "notes": notes})
        return listed

    def _resolve(self, body, id):
        thread = next(thread for thread in self.threads if thread.id == id)
        if thread.locked:
            raise RefusalError(403, {"message": "403 Forbidden"})
        thread.resolved = body["resolved"]
        return {"id": id}

    def _position(self, thread):
        if thread.path is None:
            return None
        number = "old_line" if thread.side == "base" else "new_line"
        position = self._commits() | {"old_path": thread.path, "new_path": thread.path, "position_type": "file"}
        if thread.line:
            position |= {"position_type": "text", "old_line": None, "new_line": None, number: thread.line}
        if thread.start:
            position["line_range"] = {
                end: {"line_code": f"{'0' * 40}_{line}_1" if thread.side == "base" else f"{'0' * 40}_1_{line}"}
                for end, line in (("start", thread.start), ("end", thread.line))
            }
        return position | ({"head_sha": "1" * 40} if thread.outdated else {})

    def _draft(self, body):
        if position := body.get("position"):
            for name in ("base_sha", "start_sha", "head_sha", "position_type"):
                if name not in position:
                    raise RefusalError(400, {"error": f"position[{name}] is missing"})
            if any(set(end) - {"line_code", "type"} for end in position.get("line_range", {}).values()):
                raise RefusalError(400, {"message": {"position": ["must be a valid json schema"]}})
        if thread := body.get("in_reply_to_discussion_id"):
            if thread not in [each.id for each in self.threads]:
                raise RefusalError(400, {"message": {"base": ["Thread to reply to cannot be found"]}})
            if thread in [each.get("in_reply_to_discussion_id") for each in self.draft_notes]:
                raise RefusalError(400, {"message": {"author_id": ["has already been taken"]}})
        self.draft_notes.append({"id": next(self.ids), **body})
        if len(self.draft_notes) == 1:
            self._set_state("review_started")
        return self.draft_notes[-1]

    def _set_state(self, state):
        if self.reviewer["state"] != "approved" or state == "requested_changes":
            self.reviewer["state"] = state

    def _delete(self, _, number):
        if int(number) not in [draft["id"] for draft in self.draft_notes]:
            raise RefusalError(404, {"message": "404 Not found"})
        self.draft_notes = [draft for draft in self.draft_notes if draft["id"] != int(number)]

    def _publish(self, _):
        """A draft with a bad position becomes no note, and the answer is still a success."""
        failed = [draft for draft in self.draft_notes if not self.publish_one(draft)]
        self.draft_notes = failed if self.keeps_failed_drafts else []

    def publish_one(self, draft):
        self._run_quick_actions(draft["note"])
        if name := draft.get("in_reply_to_discussion_id"):
            thread = next(thread for thread in self.threads if thread.id == name)
            thread.resolved = draft.get("resolve_discussion", False)
            return self.add_note(thread, ME, draft["note"])
        position = draft["position"]
        file = self.file(position["new_path"])
        if not file or file.old_path != position["old_path"] or not self._commits().items() <= position.items():
            return None
        if position["position_type"] == "file":
            return self.add_thread(ME, draft["note"], file.path)
        if not (last := _find(file, position)) or file.path in self.unplaceable:
            return None
        side, number = ("base", "old") if last.sign == "-" else ("head", "new")
        start = None
        if ends := position.get("line_range"):
            first = next(line for line in file.lines if _code(file, line) == ends["start"]["line_code"])
            assert ends["end"]["line_code"] == _code(file, last)
            assert ends["start"]["type"] == ("new" if first.sign == "+" else "old")
            start = getattr(first, number)
        return self.add_thread(ME, draft["note"], file.path, getattr(last, number), start, side)

    def _note(self, body):
        if text := self._run_quick_actions(body["body"]):
            self.add_thread(ME, text, alone=True)
        return {"body": text}

    def _run_quick_actions(self, text):
        """Like its older releases, it knows no fence but one of three backticks."""
        actions = [found[1] for found in re.finditer(r"(?ms)^```.+?\n```$|^(/[a-z_]+[^\n]*)", text) if found[1]]
        self.quick_actions += actions
        if text.startswith("/submit_review ") and self.is_reviewer:
            self._set_state(text.split()[1])
            if text.endswith("requested_changes"):
                self.given.append("request_changes")
        return "" if text in actions else text

    def _approvals(self, _):
        return {"approved_by": [{"user": {"username": ME}}] * (self.given[-1:] == ["approve"])}

    def _reviewers(self, _):
        return [{"user": {"username": ME}, **self.reviewer}] * self.is_reviewer

    def _approve(self, body):
        if body.get("sha", self.head) != self.head:
            raise RefusalError(409, {"message": f"SHA does not match HEAD of source branch: {self.head}"})
        if self.author == ME or self.given[-1:] == ["approve"]:
            raise RefusalError(401, {"message": "401 Unauthorized"})
        self.given.append("approve")
        self.reviewer["state"] = "approved"
        return self._approvals(None)


def _find(file, position):
    """An added line has only a new number, a removed one only an old, and context has both."""
    numbers = position.get("old_line"), position.get("new_line")
    for line in file.lines:
        if numbers == (None if line.sign == "+" else line.old, None if line.sign == "-" else line.new):
            return line
    return None


def _code(file, line):
    return f"{hashlib.sha1(file.path.encode()).hexdigest()}_{line.old}_{line.new}"
