"""Plans with chosen cuts, classes and groups, so that these tests do not change with the classifier.

A file is a list of unchanged text and edits. The real assembler writes the plan, and the real check passes it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from differential.assemble import assemble
from differential.model.change import Change, Comparison, FileChange, Span, Version
from differential.model.classification import Classification, FilePolicy, Grouping, Ordering
from differential.model.plan import Dependency, Group, Hunk, Location, Notice, PullRequest, ShapeClass
from differential.model.proof import Format, Generated, Move, Repeat, Site, why_of
from differential.model.review import NOT_STARTED
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines
from differential.verify.plan import plan_failures
from differential.views.drawer import Drawer
from differential.views.index import Index
from differential.views.layout import Showing
from differential.views.show import render_show
from differential.views.styled import Pen

GITHUB = PullRequest(forge="github", number=7, url="https://forge.example/shop/api/pull/7")
GITLAB = PullRequest(forge="gitlab", number=7, url="https://forge.example/shop/api/-/merge_requests/7")

_SITE = Site("", "", ())
_PROOFS = {"repeat": Repeat(_SITE, ()), "move": Move("", "", ()), "format": Format(_SITE), "generated": Generated("")}
_KINDS = {"repeat": "sweep", "move": "move", "format": "format", "generated": "generated"}


@dataclass
class Edit:
    old: str | bytes = ""
    new: str | bytes = ""
    group: int = 1
    name: str = ""
    why: str | None = None
    repeats: str = ""  # The name of its exemplar.
    moved_with: str = ""
    scope: str = ""
    summary: str = ""
    kind: str = "text"
    note: str | None = None
    prose: bool = False
    listed: bool = False


def _encoded(text):
    return text.encode() if isinstance(text, str) else text


def build(files, groups=(("Everything", "close"),), notices=(), links=(), **grouping):
    """The plan and its texts."""
    edits = [edit for parts in files.values() for edit in parts if isinstance(edit, Edit)]
    ids = {edit.name: f"h{number}" for number, edit in enumerate(edits) if edit.name}
    changes, hunks = [], []
    for path, parts in files.items():
        old, new = [], []
        for part in parts:
            before, after = (part.old, part.new) if isinstance(part, Edit) else (part, part)
            old_start, new_start = len(old), len(new)
            old += split_lines(_encoded(before))
            new += split_lines(_encoded(after))
            if isinstance(part, Edit):
                span = Span(old_start, len(old), new_start, len(new))
                hunk = Hunk(f"h{len(hunks)}", part.kind, path, span, digest=canonical_hash((path, before, after)))
                hunks.append(
                    replace(
                        hunk,
                        scope=part.scope or None,
                        note=part.note,
                        listed=part.listed,
                        prose=part.prose,
                        evidence=_PROOFS.get("repeat" if part.repeats else part.why),
                        shown_by=(ids[part.repeats],) if part.repeats else (),
                        moved_with=(ids[part.moved_with],) if part.moved_with else (),
                    )
                )
        versions = (Version(path, path.encode(), 0o100644, None, b"".join(lines)) for lines in (old, new))
        changes.append(FileChange(*versions, "added" if new and not old else "modified"))

    members = defaultdict(list)
    for hunk in hunks:
        members[hunk.shown_by[0] if hunk.shown_by else hunk.id].append(hunk)
    classes, placed = {}, defaultdict(list)
    for first, same in members.items():
        edit, name = edits[int(first[1:])], f"C{len(classes)}"
        kind = _KINDS.get(next((why_of(hunk.evidence) for hunk in same if hunk.evidence), None), "unique")
        classes[name] = ShapeClass(kind, edit.summary or None, f"The reason for a {kind} class.", id=name).with_hunks(
            same
        )
        placed[edit.group].append(name)

    change = Change(Comparison("a" * 40, "b" * 40, "a" * 40, "main...HEAD"), {file.path: file for file in changes})
    classification = Classification(change, dict.fromkeys(files, FilePolicy()), tuple(hunks), classes, notices)
    made = tuple(
        Group(label, "".join(about), "".join(about), effort, tuple(placed[number]), id=f"g{number}")
        for number, (label, effort, *about) in enumerate(groups, 1)
    )
    ordered = tuple(tuple(hunk for name in group.class_ids for hunk in classes[name].hunks) for group in made)
    plan = assemble(classification, Grouping(made, **grouping), Ordering(made, ordered, links))
    assert plan_failures(plan, change) == []
    return plan, {file.path: (file.old.data, file.new.data) for file in changes}


def filler(lines, word="keep"):
    return "".join(f"{word}_{number} = {number}\n" for number in range(lines))


def shop(**grouping):
    """A feature and its user, a sweep with an odd one out, two moves, a mode change and a lockfile."""
    parse = "def parse_headers(raw):\n    return dict(raw)\n"

    def site(who, **more):
        return Edit(f"{who} = fetch_user(30)\n", f"{who} = load_user(30)\n", 3, **more)

    return build(
        {
            "api/orders.py": [
                filler(5),
                site("buyer", name="sweep", scope="checkout", summary="fetch_user → load_user"),
                filler(40, "gap"),
                site("seller", repeats="sweep"),
                Edit("admin = fetch_user(30)\n", "admin = load_user(3000)\n", 2, scope="refund"),
                filler(5, "tail"),
            ],
            "api/users.py": [
                filler(3),
                site("owner", repeats="sweep"),
                filler(20, "gap"),
                site("guest", repeats="sweep"),
            ],
            "bin/run": [Edit(kind="mode", note="mode 100644 → 100755", group=2)],
            "http/client.py": [
                Edit(parse, "", 4, "parse_from", "move", moved_with="parse_to"),
                filler(10),
                Edit("check_auth()\n", "", 4, "auth_from", "move", moved_with="auth_to", scope="get"),
                filler(10, "gap"),
                Edit("", "check_auth()\n", 2, "auth_to", moved_with="auth_from", scope="debug"),
                filler(10, "more"),
                Edit("send(request)\n", "RetryPolicy().run(send, request)\n", 2, scope="Client.send"),
            ],
            "http/retry.py": [
                Edit("", "class RetryPolicy:\n    attempts = 4\n"),
                Edit("", "# Waits double.\n", prose=True),
            ],
            "http/util.py": [filler(2), Edit("", parse, 4, "parse_to", "move", moved_with="parse_from")],
            "uv.lock": [Edit("httpx 0.27\n", "httpx 0.28\n", 5, why="generated")],
        },
        [
            ("Add RetryPolicy", "close"),
            ("Use RetryPolicy in the client", "close"),
            ("fetch_user → load_user", "skim"),
            ("Move parse_headers to http/util.py", "skim"),
            ("uv.lock", "noise"),
        ],
        notices=(
            Notice(kind="odd_one_out", message="also changes 30 → 3000", path="api/orders.py", line=48),
            Notice(
                kind="missed_site",
                message="still says fetch_user",
                path="jobs/sync.py",
                line=12,
                also_at=[Location(path="jobs/mail.py", line=3)],
            ),
        ),
        links=(Dependency("g2", "g1", ("RetryPolicy",)),),
        **grouping,
    )


def show(plan, texts, pen=None, wraps=False, state=NOT_STARTED, **showing):
    return "".join(
        render_show(Drawer(Index(plan, state), texts, pen or Pen(100, False), wraps=wraps), Showing(**showing))
    )


def without_colour(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def squeezed(text):
    """As one line, so that a test does not depend on where text wraps."""
    return " ".join(text.split())
