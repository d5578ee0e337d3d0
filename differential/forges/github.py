"""A pull request through GitHub's API. To post a review, a pending one is filled, and then submitted.

Only GraphQL tells whether a thread is resolved, and only it adds a reply or a comment on a file to a review.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from differential.errors import DifferentialError
from differential.forges.client import MOST_PAGES, TRY_LATER, Client, RefusedError, as_documented, endless
from differential.forges.request_api import (
    NOTICE_TITLE,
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
    marked,
    patch_lines,
)
from differential.model.kinds import AnnotationLevel, CheckState
from differential.model.plan import Annotation, Check

_EVENTS = {None: "COMMENT", "approve": "APPROVE", "request_changes": "REQUEST_CHANGES"}
_STATES = {"approve": "APPROVED", "request_changes": "CHANGES_REQUESTED"}
# A status has a state, and a run has a conclusion once it has ended. Any other is a kind of failure.
_CHECK_STATES: dict[str | None, CheckState] = {
    "SUCCESS": "passed",
    None: "pending",
    "PENDING": "pending",
    "EXPECTED": "pending",
    "ACTION_REQUIRED": "pending",
    "CANCELLED": "cancelled",
    "STALE": "cancelled",
    "SKIPPED": "skipped",
    "NEUTRAL": "skipped",
}
_LEVELS: dict[str | None, AnnotationLevel] = {"FAILURE": "error", "NOTICE": "note"}
_NO_FILE = ".github"  # The path of what a runner says of the job itself.

_PAGE = "pageInfo { hasNextPage endCursor }"
_NOTES = _PAGE + " nodes { id body state viewerDidAuthor author { login } }"
_THREADS = """query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    title closed headRefOid viewerDidAuthor
    reviewThreads(first: 100, after: $after) { PAGE nodes {
      id path isResolved isOutdated subjectType diffSide startDiffSide line startLine originalLine originalStartLine
      viewerCanResolve viewerCanUnresolve
      start: comments(first: 1) { nodes { diffHunk } }
      comments(first: 100) { NOTES }
    } }
  } }
}""".replace("PAGE", _PAGE).replace("NOTES", _NOTES)
_MORE_NOTES = """query Notes($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { NOTES } } }
}""".replace("NOTES", _NOTES)
_ROLLUP = """($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    statusCheckRollup { commit { oid } contexts(first: 100, after: $after) { PAGE nodes { FIELDS } } }
  } }
}""".replace("PAGE", _PAGE)
_CHECKS = "query Checks" + _ROLLUP.replace(
    "FIELDS", "... on StatusContext { context state targetUrl } ... on CheckRun { name conclusion detailsUrl }"
)
_ANNOTATION_PAGE = _PAGE + " nodes { path annotationLevel title message location { start { line } end { line } } }"
_ANNOTATIONS = "query Annotations" + _ROLLUP.replace(
    "FIELDS", "... on CheckRun { id name annotations(first: 100) { ANNOTATIONS } }"
).replace("ANNOTATIONS", _ANNOTATION_PAGE)
_MORE_ANNOTATIONS = """query MoreAnnotations($id: ID!, $after: String) {
  node(id: $id) { ... on CheckRun { annotations(first: 100, after: $after) { ANNOTATIONS } } }
}""".replace("ANNOTATIONS", _ANNOTATION_PAGE)
_ADD_THREAD = """mutation AddThread($input: AddPullRequestReviewThreadInput!) {
  added: addPullRequestReviewThread(input: $input) { made: thread { id } }
}"""
_ADD_REPLY = """mutation AddReply($input: AddPullRequestReviewThreadReplyInput!) {
  added: addPullRequestReviewThreadReply(input: $input) { made: comment { id } }
}"""
_RESOLVE = "mutation Resolve($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
_REOPEN = "mutation Reopen($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { thread { id } } }"


class GitHubApi(RequestApi):
    headers: ClassVar[Mapping[str, str]] = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    edit_method = "PATCH"
    unnamed_login = "github-actions[bot]"

    def __init__(self, client: Client, project: str, number: int) -> None:
        super().__init__(client, project, number)
        self._url = f"{client.api}/repos/{project}/pulls/{number}"
        self._graphql = f"{client.api.removesuffix('/v3')}/graphql"
        owner, _, name = project.partition("/")
        self._names = {"owner": owner, "name": name, "number": number}
        self._head = self._viewer = ""
        self._reviews: list[Any] = []  # The user's own, oldest first.
        self._pending_notes: list[str] = []
        self._pending: Any = None  # The review that is being filled.

    def _comments_url(self) -> str:
        return f"{self._client.api}/repos/{self._project}/issues/{self._number}/comments"

    def _comment_url(self, id: str) -> str:
        return f"{self._client.api}/repos/{self._project}/issues/comments/{id}"

    @as_documented()
    def overview(self) -> Overview:
        pull = self._client.send("GET", self._url)
        base, head = pull["base"], pull["head"]
        ends = base["sha"], head["sha"]
        return Overview(str(pull["title"]), str(head["ref"]), str(base["ref"]), ends, str(pull.get("body") or ""))

    @as_documented()
    def checks(self, head: str) -> list[Check]:
        return list(map(_check, self._contexts(_CHECKS, head)))

    @as_documented()
    def annotations(self, head: str) -> list[Annotation]:
        """Each once, though every job of a matrix may have made it. The plan has its own notices already."""
        found: dict[tuple[str, int, str], Annotation] = {}
        for run in self._contexts(_ANNOTATIONS, head):
            for node in self._annotations_of(run):
                if node["path"] != _NO_FILE and not (node["title"] or "").startswith(NOTICE_TITLE):
                    each = _annotation(str(run["name"]), node)
                    found.setdefault((each.path, each.line, each.text), each)
        return list(found.values())

    def _contexts(self, query: str, head: str) -> list[Any]:
        def rollup_after(cursor: str | None) -> Any:
            return self._query(query, **self._names, after=cursor)["repository"]["pullRequest"]["statusCheckRollup"]

        rollup = rollup_after(None)
        if not rollup or rollup["commit"]["oid"] != head:
            return []
        return _all_nodes(rollup["contexts"], lambda cursor: rollup_after(cursor)["contexts"])

    def _annotations_of(self, run: Any) -> list[Any]:
        def page_after(cursor: str) -> Any:
            return self._query(_MORE_ANNOTATIONS, id=run["id"], after=cursor)["node"]["annotations"]

        return _all_nodes(run["annotations"], page_after) if run.get("annotations") else []  # A status has none.

    @as_documented()
    def read(self) -> RequestState:
        def threads_after(cursor: str) -> Any:
            return self._query(_THREADS, **self._names, after=cursor)["repository"]["pullRequest"]["reviewThreads"]

        data = self._query(_THREADS, **self._names, after=None)
        pull = data["repository"]["pullRequest"]
        nodes = _all_nodes(pull["reviewThreads"], threads_after)
        notes = [self._notes(node) for node in nodes]
        self._pending_notes = [note["body"] for each in notes for note in each if note["state"] == "PENDING"]
        threads = [thread for thread in map(_thread, nodes, notes) if thread.notes]
        self._head, self._viewer = pull["headRefOid"], data["viewer"]["login"]
        self._list_reviews()
        bodies = [review["body"] or "" for review in self._reviews if review["state"] != "PENDING"]
        takes_verdict = not pull["viewerDidAuthor"]
        return RequestState(self._head, pull["title"], pull["closed"], self._viewer, takes_verdict, threads, bodies)

    def patches(self) -> Iterator[Patch]:
        with as_documented():
            for file in self._client.pages(f"{self._url}/files"):
                yield Patch(
                    file.get("previous_filename") or file["filename"], file["filename"], file.get("patch") or ""
                )

    @as_documented()
    def has_verdict(self, verdict: Verdict) -> bool:
        given = [(each["state"], each["commit_id"]) for each in self._reviews if each["state"] in _STATES.values()]
        return given[-1:] == [(_STATES[verdict], self._head)]

    def has_other_drafts(self) -> bool:
        bodies = [review["body"] or "" for review in self._reviews if review["state"] == "PENDING"]
        return not all(map(is_marked, bodies + self._pending_notes))

    @as_documented()
    def discard_drafts(self) -> None:
        for review in self._reviews:
            if review["state"] == "PENDING" and not self.has_other_drafts():
                self._client.delete(f"{self._url}/reviews/{review['id']}")

    @as_documented()
    def post_drafts(self, drafts: Sequence[DraftNote]) -> list[DraftNote]:
        """Comments on lines go in one request, since GitHub throttles a burst of them."""
        on_lines = [
            {"body": draft.body, **_place(draft, "start_line", "start_side")} for draft in drafts if draft.lines
        ]
        try:
            self._begin(on_lines)
            drafts = [draft for draft in drafts if not draft.lines]
        except RefusedError as error:
            if error.status != 422 or not on_lines:
                raise
            # It does not say which comment it cannot place, and it may have left a review behind.
            self._list_reviews()
            self.discard_drafts()
            self._begin([])
        return [draft for draft in drafts if not self._add(draft)]

    @as_documented()
    def finish(self, body: str, verdict: Verdict | None) -> None:
        # GitHub takes a review of an earlier commit without a word, and counts its approval.
        if (head := self._client.send("GET", self._url)["head"]["sha"]) != self._head:
            raise head_moved(self._head, head)
        events = f"{self._url}/reviews/{self._pending['id']}/events"
        self._client.send("POST", events, {"event": _EVENTS[verdict], "body": body})

    @as_documented()
    def set_resolved(self, thread: Thread, resolved: bool) -> None:
        self._data(self._client.send("POST", self._graphql, _ask(_RESOLVE if resolved else _REOPEN, id=thread.id)))

    def conclude(self, wanted_changes: bool) -> None:
        """A review that only comments leaves an earlier verdict standing."""

    def _list_reviews(self) -> None:
        reviews = self._client.pages(f"{self._url}/reviews")
        login = self._viewer.removesuffix("[bot]")
        self._reviews = [
            each for each in reviews if each["user"] and each["user"]["login"].removesuffix("[bot]") == login
        ]

    def _notes(self, thread: Any) -> list[Any]:
        def notes_after(cursor: str) -> Any:
            return self._query(_MORE_NOTES, id=thread["id"], after=cursor)["node"]["comments"]

        return _all_nodes(thread["comments"], notes_after)

    def _query(self, query: str, **variables: object) -> Any:
        return self._data(self._client.query(self._graphql, _ask(query, **variables)))

    def _begin(self, comments: list[dict[str, Any]]) -> None:
        review = {"commit_id": self._head, "body": marked([], ""), "comments": comments}
        self._pending = self._client.send("POST", f"{self._url}/reviews", review)

    def _add(self, draft: DraftNote) -> bool:
        given = {"pullRequestReviewId": self._pending["node_id"], "body": draft.body}
        if draft.thread:
            question = _ask(_ADD_REPLY, input=given | {"pullRequestReviewThreadId": draft.thread.id})
        else:
            subject = {"subjectType": "LINE" if draft.lines else "FILE"}
            question = _ask(_ADD_THREAD, input=given | subject | _place(draft, "startLine", "startSide"))
        answer = self._client.send("POST", self._graphql, question)
        if any(error.get("type") in ("UNPROCESSABLE", "NOT_FOUND") for error in answer.get("errors") or []):
            return False
        return bool(self._data(answer)["added"]["made"])  # It can report success, and have made nothing.

    def _data(self, answer: Any) -> Any:
        """GraphQL reports a failure with the status of success."""
        if errors := answer.get("errors"):
            about_access = errors[0].get("type") in ("NOT_FOUND", "FORBIDDEN", "INSUFFICIENT_SCOPES")
            hint = self._client.token_advice if about_access else TRY_LATER
            raise DifferentialError(f"The API answered: {self._client.quotable(errors[0]['message'])}.", hint)
        return answer["data"]


def _ask(query: str, **variables: object) -> dict[str, object]:
    return {"query": query, "variables": variables}


def _all_nodes(page: Any, page_after: Callable[[str], Any]) -> list[Any]:
    nodes = []
    for _ in range(MOST_PAGES):
        nodes += page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return nodes
        page = page_after(page["pageInfo"]["endCursor"])
    raise endless()


def _check(node: Any) -> Check:
    keys = ("context", "state", "targetUrl") if "context" in node else ("name", "conclusion", "detailsUrl")
    name, outcome, url = (node[key] for key in keys)
    return Check(str(name), _CHECK_STATES.get(outcome, "failed"), str(url) if url else None)


def _annotation(source: str, node: Any) -> Annotation:
    first, last = (int(node["location"][end]["line"]) for end in ("start", "end"))
    text = ": ".join(filter(None, (node["title"], node["message"])))
    level = _LEVELS.get(node["annotationLevel"], "warning")
    return Annotation(source, level, str(node["path"]), first, max(first, last), text)


def _place(draft: DraftNote, start_line: str, start_side: str) -> dict[str, Any]:
    """REST and GraphQL spell two of the names differently."""
    assert draft.patch
    place: dict[str, Any] = {"path": draft.patch.path}
    if draft.lines:
        first, last = draft.lines
        place["line"], place["side"] = _line_and_side(last)
        if first != last:
            place[start_line], place[start_side] = _line_and_side(first)
    return place


def _line_and_side(line: PatchLine) -> tuple[int, str]:
    return (line.old, "LEFT") if line.sign == "-" else (line.new, "RIGHT")


def _thread(node: Any, notes: list[Any]) -> Thread:
    published = tuple(
        ForgeNote(note["id"], (note["author"] or {"login": "ghost"})["login"], note["body"], note["viewerDidAuthor"])
        for note in notes
        if note["state"] != "PENDING"
    )
    on_base = node["diffSide"] == "LEFT"
    thread = Thread(node["id"], published, node["isResolved"], node["path"], "base" if on_base else "head")
    thread = thread._replace(
        may_be_resolved=node.get("viewerCanUnresolve" if thread.resolved else "viewerCanResolve", True)
    )
    if node["subjectType"] == "FILE":
        return thread
    one_side = node["startDiffSide"] == node["diffSide"]  # A range may start on the other side, whose numbers differ.
    if node["line"] and not node["isOutdated"]:
        return thread._replace(lines=((one_side and node["startLine"]) or node["line"], node["line"]))
    # The comment's hunk ends at its last line.
    hunk = "".join(note["diffHunk"] for note in node["start"]["nodes"])
    lines = [line.text for line in patch_lines(hunk) if line.sign != ("+" if on_base else "-")]
    above = node["originalLine"] - node["originalStartLine"] if one_side and node["originalStartLine"] else 0
    return thread._replace(outdated=True, quote=tuple(lines[-above - 1 :]))
