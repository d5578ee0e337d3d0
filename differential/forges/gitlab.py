"""A merge request through GitLab's API. A review is drafts, published together, and then the summary and verdict."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from differential.errors import DifferentialError
from differential.forges.client import Client, RefusedError, as_documented
from differential.forges.request_api import (
    DraftNote,
    ForgeNote,
    Overview,
    Patch,
    PatchLine,
    RequestApi,
    RequestState,
    Thread,
    Verdict,
    head_moved,
    is_marked,
    keys_in,
)
from differential.model.kinds import CheckState
from differential.model.plan import Check

DIFFS_PER_PAGE = 20  # GitLab's default. Many releases answer 500 when asked for more than 30.
# Any other status waits or runs.
_CHECK_STATES: dict[str, CheckState] = {
    "success": "passed",
    "failed": "failed",
    "canceled": "cancelled",
    "canceling": "cancelled",
    "skipped": "skipped",
    "manual": "skipped",
}


class GitLabApi(RequestApi):
    edit_method = "PUT"

    def __init__(self, client: Client, project: str, number: int) -> None:
        super().__init__(client, project, number)
        self._url = self._url_in(quote(project, safe=""))
        self._commits: dict[str, str] = {}  # Those that every position names.
        self._asked: Any = None  # The request, as `overview` got it.

    def _comments_url(self) -> str:
        return f"{self._url}/notes"

    def _comment_url(self, id: str) -> str:
        return f"{self._url}/notes/{id}"

    @as_documented()
    def overview(self) -> Overview:
        request = self._asked = self._client.send("GET", self._url)
        commits = request["diff_refs"] or {}
        ends = commits.get("start_sha", ""), commits.get("head_sha", "")
        names = str(request["title"]), str(request["source_branch"]), str(request["target_branch"])
        return Overview(*names, ends, str(request.get("description") or ""))

    @as_documented()
    def checks(self, head: str) -> list[Check]:
        """The jobs of the request's pipeline, which is in the fork if it ran there."""
        request = self._asked or self._client.send("GET", self._url)
        pipeline = request.get("head_pipeline")
        if not pipeline or request["sha"] != head:
            return []
        if pipeline["sha"] != head and not pipeline["ref"].endswith(("/merge", "/train")):  # Those are trial merges.
            return []
        url = f"{self._client.api}/projects/{int(pipeline['project_id'])}/pipelines/{int(pipeline['id'])}/jobs"
        jobs = [_check(job["name"], job) for job in self._client.pages(url)]
        # It can fail or wait for what is no job of its own, such as a child pipeline.
        whole = _check("pipeline", pipeline)
        return jobs if any(job.state == whole.state for job in jobs) else [*jobs, whole]

    @as_documented()
    def read(self) -> RequestState:
        request = self._client.send("GET", self._url)
        self._url = self._url_in(int(request["project_id"]))  # The old path of a project that has moved takes no POST.
        if (request["diff_refs"] or {}).get("head_sha") != request["sha"]:
            raise DifferentialError("GitLab is still computing the merge request's diff.", "Try again in a moment.")
        self._commits = {name: request["diff_refs"][name] for name in ("base_sha", "start_sha", "head_sha")}
        return self._with_notes(
            RequestState(request["sha"], request["title"], request["state"] != "opened", self.login)
        )

    def patches(self) -> Iterator[Patch]:
        with as_documented():
            for file in self._client.pages(f"{self._url}/diffs", DIFFS_PER_PAGE):
                yield Patch(file["old_path"], file["new_path"], file.get("diff") or "")

    @as_documented()
    def has_verdict(self, verdict: Verdict) -> bool:
        if verdict == "request_changes":
            return self._reviewer_state() == "requested_changes"
        givers = self._client.send("GET", f"{self._url}/approvals")["approved_by"]
        return any(each["user"]["username"] == self.login for each in givers)

    @as_documented()
    def has_other_drafts(self) -> bool:
        return not all(is_marked(draft["note"]) for draft in self._drafts())

    @as_documented()
    def discard_drafts(self) -> None:
        for draft in self._drafts():
            if is_marked(draft["note"]):
                self._client.delete(f"{self._url}/draft_notes/{draft['id']}")

    @as_documented()
    def post_drafts(self, drafts: Sequence[DraftNote]) -> list[DraftNote]:
        if not [draft for draft in drafts if self._add(draft)]:
            return list(drafts)
        if (head := self._client.send("GET", self._url)["sha"]) != self._commits["head_sha"]:
            raise head_moved(self._commits["head_sha"], head)
        self._client.send("POST", f"{self._url}/draft_notes/bulk_publish", {})
        # A position is checked only now. A draft that fails is dropped or kept, by the release, and all seems well.
        arrived = self._with_notes(RequestState(head)).arrived()
        if refused := [draft for draft in drafts if keys_in(draft.body)[0] not in arrived]:
            self.discard_drafts()
        return refused

    def finish(self, body: str, verdict: Verdict | None) -> None:
        if body:
            self.add_comment(body)
        if verdict == "approve":
            self._approve()
        elif verdict:
            self._set_reviewer_state("requested_changes")
            if not self.has_verdict(verdict):
                raise DifferentialError(
                    "GitLab did not record the request for changes.",
                    "Only a reviewer of the merge request can request changes. Add yourself as one, and submit again.",
                )

    def set_resolved(self, thread: Thread, resolved: bool) -> None:
        self._client.send("PUT", f"{self._url}/discussions/{quote(thread.id, safe='')}", {"resolved": resolved})

    @as_documented()
    def conclude(self, wanted_changes: bool) -> None:
        """A draft puts the reviewer in the state "review_started", even after a request for changes."""
        # The quick action would publish any draft that the user has begun since.
        if self._reviewer_state() in ("unreviewed", "review_started") and not self._drafts():
            self._set_reviewer_state("requested_changes" if wanted_changes else "reviewed")

    def _reviewer_state(self) -> str | None:
        reviewers = self._client.pages(f"{self._url}/reviewers")
        return next((each["state"] for each in reviewers if each["user"]["username"] == self.login), None)

    def _set_reviewer_state(self, state: str) -> None:
        """REST has a field for this only from release 19.2, and the quick action is in all from 17.0."""
        self.add_comment(f"/submit_review {state}")

    def _approve(self) -> None:
        head = self._commits["head_sha"]
        try:
            self._client.send("POST", f"{self._url}/approve", {"sha": head})
        except RefusedError as error:
            if error.status == 409:
                raise head_moved(head, self.read().head) from error
            if error.status == 401:  # Even with a good token.
                hint = "The project's rules may bar its author and committers, or ask for a password in the browser."
                raise DifferentialError("GitLab does not let you approve this merge request.", hint) from error
            raise

    def _url_in(self, project: str | int) -> str:
        return f"{self._client.api}/projects/{project}/merge_requests/{self._number}"

    def _drafts(self) -> list[Any]:
        return list(self._client.pages(f"{self._url}/draft_notes"))

    def _with_notes(self, state: RequestState) -> RequestState:
        threads, bodies = [], []
        for discussion in self._client.pages(f"{self._url}/discussions"):
            said = [note for note in discussion["notes"] if not note["system"]]
            authors = [note["author"]["username"] for note in said]
            notes = tuple(
                ForgeNote(str(note["id"]), author, note["body"], author == self.login)
                for note, author in zip(said, authors, strict=True)
            )
            if discussion["individual_note"]:
                bodies += [note.body for note in notes if note.own]
            elif notes:
                thread = Thread(discussion["id"], notes, bool(said[0].get("resolved")))
                thread = thread._replace(may_be_resolved=said[0].get("resolvable", True))
                threads.append(_placed(thread, said[0].get("position"), state.head))
        return state._replace(threads=threads, bodies=bodies)

    def _add(self, draft: DraftNote) -> bool:
        if draft.thread:
            reply = {"in_reply_to_discussion_id": draft.thread.id}
            ways: list[dict[str, Any]] = [reply]
            if draft.thread.resolved:  # A plain reply reopens it, but not everyone may say that it stays resolved.
                ways.insert(0, {**reply, "resolve_discussion": True})
        else:
            ways = [{"position": self._commits | _position(draft)}]
        for way in ways:
            try:
                self._client.send("POST", f"{self._url}/draft_notes", {"note": draft.body, **way})
                return True
            except RefusedError as error:
                if error.status not in (400, 422):
                    raise
        return False


def _check(name: object, run: Any) -> Check:
    url = run.get("web_url")
    return Check(str(name), _CHECK_STATES.get(run["status"], "pending"), str(url) if url else None)


def _position(draft: DraftNote) -> dict[str, Any]:
    assert draft.patch
    position: dict[str, Any] = {"old_path": draft.patch.old_path, "new_path": draft.patch.path, "position_type": "file"}
    if draft.lines:
        first, last = draft.lines
        position |= {"position_type": "text", **_numbers(last)}
        if first != last:
            position["line_range"] = {"start": _range_end(draft.patch, first), "end": _range_end(draft.patch, last)}
    return position


def _numbers(line: PatchLine) -> dict[str, int]:
    return ({} if line.sign == "+" else {"old_line": line.old}) | ({} if line.sign == "-" else {"new_line": line.new})


def _range_end(patch: Patch, line: PatchLine) -> dict[str, Any]:
    """Without the line's numbers, which releases up to 17.7 and some later ones refuse."""
    file = hashlib.sha1(patch.path.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return {"line_code": f"{file}_{line.old}_{line.new}", "type": "new" if line.sign == "+" else "old"}


def _placed(thread: Thread, position: Any, head: str) -> Thread:
    if not position:
        return thread
    thread = thread._replace(path=position["new_path"] or position["old_path"])
    if position["position_type"] != "text":
        return thread
    number = "new_line" if position.get("new_line") else "old_line"
    thread = thread._replace(side="head" if number == "new_line" else "base")
    if position["head_sha"] != head:  # GitLab moves a position along with each push, until its line changes.
        return thread._replace(outdated=True)
    # The range can keep the numbers that it was written with, so only its length is used.
    start, end = (_number_at((position.get("line_range") or {}).get(name) or {}, number) for name in ("start", "end"))
    above = max(end - start, 0) if start and end else 0
    return thread._replace(lines=(max(position[number] - above, 1), position[number]))


def _number_at(range_end: Any, name: str) -> int | None:
    """`name` is "old_line" or "new_line". Both are always in the end's code, and only sometimes beside it."""
    found = re.fullmatch(r"\w+_(?P<old_line>\d+)_(?P<new_line>\d+)", range_end.get("line_code") or "")
    return int(found[name]) if found else None
