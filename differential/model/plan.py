"""The plan: what every view draws from, and what `--format json` prints. See spec/plan.md."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from differential.model.change import Span, Status
from differential.model.edit import Fact

CONTEXT = 3  # Lines on each side of a hunk that is read, as in git.
LONGEST_LISTED = 3  # Lines on one side of a listed hunk, unless it is of imports.
MOST_SHOWN_BY = 3  # A reader cannot hold more exemplars than this against one hunk.
LABEL_WIDTH = 48  # What the first screen can give a label at 80 columns.
SIGNATURE_LINES = 10  # What a new name or parameter weighs in an outline, since every user is affected.

Effort = Literal["close", "skim", "noise"]
Action = Literal["read", "skip", "fold"]
StepAction = Literal["read", "exemplars", "skip", "fold"]
Why = Literal["repeat", "move", "format", "removal", "copy", "generated"]
CacheState = Literal["hit", "miss", "partial", "off"]
ForgeName = Literal["github", "gitlab"]
Role = Literal["source", "test", "docs", "snapshot"]
HunkKind = Literal["text", "binary", "mode", "empty", "submodule", "rename", "not_analysed"]
ProofKind = Literal["format", "imports", "repeat", "copy", "move", "rename", "removal"]
ClassKind = Literal["unique", "sweep", "combination", "copy", "move", "format", "list", "removal", "generated"]
# The gravest first, which is the order of a plan's notices.
NoticeKind = Literal[
    "secret",
    "invisible_character",
    "dangling_reference",
    "weakened_test",
    "weakened_check",
    "missed_site",
    "odd_one_out",
    "swallowed_error",
    "rules_changed",
    "download_host",
    "skipped_test",
    "deleted_test",
    "generated_claim",
    "generated_alone",
    "symlink",
    "submodule",
    "executable",
    "not_analysed",
    "suppression",
]
Verb = Literal["added", "removed", "moved", "changed"]
DeclarationKind = Literal["type", "function", "variable", "key", "heading", "test", "file"]
PackageChange = Literal["added", "removed", "upgraded", "downgraded", "changed"]


class Model(BaseModel):
    # A validator is built on first use, to keep start-up short. Absent values are null, never omitted.
    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


class PullRequest(Model):
    forge: ForgeName
    number: int
    url: str | None
    title: str | None = None


class Commit(Model):
    id: str
    subject: str


class Source(Model):
    base: str | None
    head: str | None
    target: str | None
    description: str
    paths: list[str]
    left_out_files: int
    left_out_lines: int
    pull_request: PullRequest | None = None
    commits: list[Commit] = []
    commit_count: int = 0


class Usage(Model):
    requests: int
    input_tokens: int
    output_tokens: int
    estimated: bool


class Generator(Model):
    version: str
    stages: list[str]
    backend: str
    model: str | None
    cache: CacheState
    degraded: str | None
    usage: Usage | None
    cut_short: list[str]


class File(Model):
    path: str
    old_path: str | None
    path_base64: str | None
    old_path_base64: str | None
    status: Status
    rename_similarity: int | None
    generated: bool
    binary: bool
    role: Role


class ProvenEdit(Model):
    old: str
    new: str
    rule: str
    context: dict[Fact, str]


class ProofSummary(Model):
    kind: ProofKind
    edits: list[ProvenEdit]


class Original(Model):
    side: Literal["base", "head", "seen"]
    path: str
    start: int
    count: int


class Hunk(Model):
    id: str
    kind: HunkKind
    path: str
    old_start: int
    old_count: int
    new_start: int
    new_count: int
    scope: str | None
    prose: bool
    note: str | None
    digest: str
    class_id: str
    action: Action
    listed: bool = False
    why: Why | None
    proof: ProofSummary | None = None
    shown_by: list[str]
    moved_with: list[str]
    original: Original | None = None
    seen: bool = False

    @property
    def size(self) -> int:
        return self.old_count + self.new_count

    @property
    def span(self) -> Span:
        """Zero-based. A unified diff numbers an empty side by the line before it."""
        old, new = self.old_start - bool(self.old_count), self.new_start - bool(self.new_count)
        return Span(old, old + self.old_count, new, new + self.new_count)


class ShapeClass(Model):
    id: str
    kind: ClassKind
    hunk_ids: list[str]
    exemplar: str | None
    summary: str | None
    reason: str


class OutlineEntry(Model):
    change: Verb
    kind: DeclarationKind
    name: str
    path: str
    line: int
    lines: int
    public: bool
    old_name: str | None
    old_signature: str | None
    new_signature: str | None
    added_parameters: list[str]
    removed_parameters: list[str]

    @property
    def is_code(self) -> bool:
        return self.kind in ("type", "function", "variable")

    @property
    def is_of_body(self) -> bool:
        return self.change == "changed" and not (self.old_name or self.new_signature)

    @property
    def short_name(self) -> str:
        """With one type before it at most, and a constructor by its type alone."""
        return ".".join(dict.fromkeys(self.name.split(".")[-2:])) if self.is_code else self.name

    @property
    def weight(self) -> float:
        """How much it says of its group. What is added is usually why the rest was changed or removed."""
        emphasis = {"added": 2.5, "changed": 1.0, "removed": 0.8, "moved": 0.5}[self.change]
        lines = self.lines + SIGNATURE_LINES * bool(self.old_name or self.added_parameters or self.removed_parameters)
        return lines * emphasis * (1 + self.public)


class Group(Model):
    id: str
    label: str
    description: str
    reason: str
    effort: Effort
    class_ids: list[str]
    backfill: bool
    commit: str | None = None
    outline: list[OutlineEntry] = []


class Dependency(Model):
    group: str
    after: str
    symbols: list[str]


class Step(Model):
    group: str
    action: StepAction
    hunk_ids: list[str]


class Location(Model):
    path: str
    line: int | None
    old_line: int | None = None


class Notice(Model):
    kind: NoticeKind
    message: str
    path: str
    line: int | None
    old_line: int | None = None
    also_at: list[Location] = []
    text: str | None = None

    @property
    def places(self) -> list[Location]:
        return [Location(path=self.path, line=self.line, old_line=self.old_line), *self.also_at]


class Package(Model):
    name: str
    ecosystem: str
    change: PackageChange
    old: str | None
    new: str | None
    direct: bool
    major: bool
    locations: list[Location]


class Audit(Model):
    coverage: float
    missing: list[str]
    duplicated: list[str]
    hallucinated: list[str]
    read_hunks: int
    skipped_hunks: int
    folded_hunks: int
    read_lines: int
    skipped_lines: int
    folded_lines: int
    prose_lines: int
    listed_lines: int = 0
    failed_proofs: list[str] = []


class Withdrawn(Model):
    path: str
    scope: str | None
    old_count: int
    new_count: int
    line: int | None = None
    old_lines: list[str] = []
    new_lines: list[str] = []


class Since(Model):
    head: str
    new: list[str]
    changed: list[str]
    withdrawn: list[Withdrawn]


class Plan(Model):
    schema_version: Literal[1] = 1
    source: Source
    generator: Generator
    files: list[File]
    hunks: list[Hunk]
    classes: list[ShapeClass]
    groups: list[Group]
    dependencies: list[Dependency]
    cycles: list[list[str]]
    reading_plan: list[Step]
    notices: list[Notice]
    audit: Audit
    packages: list[Package] = []
    since: Since | None = None
    withdrawn: list[Withdrawn] = []
