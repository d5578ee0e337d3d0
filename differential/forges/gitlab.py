"""GitLab CI: what its variables say about the job, and notices as its code quality report."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from differential.forges.job import Job, Thread, Wanted, object_id
from differential.forges.request import describe_request
from differential.plan import Notice
from differential.similarity.hashing import canonical_hash
from differential.text import printable

_DEEPEN = 'Set `GIT_DEPTH: "0"` on the job, and let it fetch the target branch.'
_TOKEN = "It needs GITLAB_TOKEN, a token with the scope `api`. CI_JOB_TOKEN cannot write."


def read_job(environment: Mapping[str, str]) -> Job:
    def about(name: str) -> str:
        return environment.get(f"CI_MERGE_REQUEST_{name}", "")

    number, project = about("IID"), about("PROJECT_ID")
    if not number.isdecimal():
        return Job("gitlab", _DEEPEN)
    in_fork = bool(project) and environment.get("CI_PROJECT_ID", project) != project
    # The two branch commits are given only where the pipeline runs on a trial merge.
    head, commit = object_id(about("SOURCE_BRANCH_SHA")), object_id(environment.get("CI_COMMIT_SHA"))
    is_merge = about("EVENT_TYPE") in ("merged_result", "merge_train")
    wanted = Wanted(
        head=head or (None if is_merge else commit),
        target=object_id(about("TARGET_BRANCH_SHA")),
        branch=about("TARGET_BRANCH_NAME") or None,
        merge=commit if is_merge else None,
        once_on_target=object_id(about("DIFF_BASE_SHA")),
        target_remote=f"{about('PROJECT_URL')}.git" if in_fork else "origin",
    )
    thread = None
    if (api := environment.get("CI_API_V4_URL")) and project:
        notes = f"{api}/projects/{project}/merge_requests/{number}/notes"
        thread = Thread("gitlab", api, notes, notes, environment.get("GITLAB_TOKEN"), _TOKEN)
    return Job("gitlab", _DEEPEN, wanted, describe_request("gitlab", int(number), about("PROJECT_URL") or None), thread)


def code_quality_report(notices: Sequence[Notice], failing: Collection[str]) -> bytes:
    """GitLab shows each entry on the merge request. It knows one again by its fingerprint, which has no line."""
    alike: Counter[tuple[str, str, str]] = Counter()
    entries = []
    for notice in notices:
        what = notice.kind, notice.path, notice.message
        alike[what] += 1
        entries.append(
            {
                "check_name": notice.kind,
                "description": printable(notice.message),
                "fingerprint": canonical_hash((*what, alike[what])),
                "severity": "major" if notice.kind in failing else "minor",
                "location": {"path": notice.path, "lines": {"begin": notice.line or 1}},
            }
        )
    return json.dumps(entries, indent=2).encode() + b"\n"
