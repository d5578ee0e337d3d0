"""The plan: what every view draws from, and what `--format json` prints. See spec/plan.md.

The stages work on the same hunks, classes and groups, and `assemble` fills in what is known only at the end.
"""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from typing import Literal

from differential.model.change import Commit, DeclarationChange, Span, Status
from differential.model.edit import Rewrite
from differential.model.kinds import (
    SIGNATURE_LINES,
    Action,
    AnnotationLevel,
    CacheState,
    CheckState,
    ClassKind,
    DeclarationKind,
    Effort,
    ForgeName,
    Hold,
    HunkKind,
    NoticeKind,
    PackageChange,
    ReportFormat,
    Role,
    StepAction,
    UseKind,
    Verb,
    Why,
)
from differential.model.proof import Generated, Original, Proof, ProofSummary, summarise, why_of
from differential.model.published import derived, internal_defaults, published, record

# A changed declaration: its file, and its `DeclarationChange.scope`. Overloads share one.
Symbol = tuple[str, str]


@record
class Check:
    name: str = published("The name of the job or status.")
    state: CheckState = published("Its state when the plan was made.")
    url: str | None = published("Its web page.")


@record
class PullRequest:
    forge: ForgeName = published("The service that hosts it.")
    number: int = published("Its number on the forge.")
    url: str | None = published("Its web page.")
    title: str | None = published("Its title, if the forge gave one.", default=None)
    branch: str | None = published("The branch that it asks to merge, if that is known.", default=None)
    description: str | None = published("What its author wrote, if the forge gave it.", default=None)
    checks: Sequence[Check] = published("The checks of the planned head, if the forge gave them.", default=())


@record
class Source:
    base: str | None = published("The object id of the old version. Null for a root commit.")
    head: str | None = published("The id of the new version: a tree for a plain patch, null if uncommitted.")
    target: str | None = published("The object id of the commit that the rules were read from.")
    description: str = published("What was compared, in words.")
    paths: Sequence[str] = published("The pathspecs given with --path.")
    left_out_files: int = published("How many changed files --path left out.")
    left_out_lines: int = published("How many changed lines --path left out.")
    pull_request: PullRequest | None = published("The pull or merge request, if any.", default=None)
    commits: Sequence[Commit] = published("The newest 100 commits, without merges, oldest first.", default=())
    commit_count: int = published("How many commits the range has.", default=0)
    named_commit: str | None = None  # If the user typed one revision and no range.


@record
class Usage:
    requests: int = published("How many requests a model worked on in this run.")
    input_tokens: int = published("The tokens sent in them.")
    output_tokens: int = published("The tokens received.")
    estimated: bool = published("True if the backend did not report every count.")


@record
class Generator:
    version: str = published("The release of differential.")
    stages: Sequence[str] = published("The stages that ran, in order.")
    backend: str = published("What made the groups. It is `agent` if they were handed in with --groups.")
    model: str | None = published("The backend's model.")
    cache: CacheState = published("Whether the cache answered all requests, some or none, or was not used.")
    degraded: str | None = published("Why `local` took over from the chosen backend, if it did.")
    usage: Usage | None = published("What the run cost, if it used a model.")
    cut_short: Sequence[str] = published("A sentence for each limit that stopped some work.")
    incomplete: str | None = published("What a model's or an agent's answer does not cover, in words.", default=None)


@record
class File:
    path: str = published("The new path, or the old one if deleted. A byte that is not UTF-8 is \\xNN.")
    old_path: str | None = published("The path before a rename.")
    path_base64: str | None = published("The exact bytes of a path that is not UTF-8.")
    old_path_base64: str | None = published("The same for old_path.")
    status: Status = published("What happened to the file.")
    rename_similarity: int | None = published("The similarity of a renamed file, in percent.")
    generated: bool = published("True if the file is folded as generated.")
    binary: bool = published("True if the file is not text.")
    role: Role = published("What the file holds, judged by its path.")


@record
class Hunk:
    id: str = published("Its id in this plan.")
    kind: HunkKind = published("What changed. Only a `text` hunk has lines.")
    path: str = published("Its file.")
    span: Span

    @derived
    def old_start(self) -> int:
        """The first old line, numbered as in a unified diff."""
        start, stop, _, _ = self.span
        return start + 1 if stop > start else start  # An empty side is numbered by the line before it.

    @derived
    def old_count(self) -> int:
        """The number of old lines."""
        return self.span.old_stop - self.span.old_start

    @derived
    def new_start(self) -> int:
        """The first new line, numbered as in a unified diff."""
        _, _, start, stop = self.span
        return start + 1 if stop > start else start

    @derived
    def new_count(self) -> int:
        """The number of new lines."""
        return self.span.new_stop - self.span.new_start

    scope: str | None = published("The declaration that holds it, such as Client.send.", default=None, required=True)
    prose: bool = published("True if it changes only docs or comments.", default=False, required=True)
    note: str | None = published("What a hunk with no lines changes, in words.", default=None, required=True)
    digest: str = published("A hash of its path, scope and exact bytes, but not its line numbers.", kw_only=True)
    class_id: str = published("Its class.", default="", required=True)
    action: Action = published("What the reviewer does with it.", default="read", required=True)
    listed: bool = published("True if it is shown in a list. Its action is `read`.", default=False)
    drawn_open: bool = published("True if it is shown although its action is `fold`.", default=False)
    why: Why | None = published("Why it is skipped or folded. Null if it is read.", default=None, required=True)
    proof: ProofSummary | None = published("Null unless it is skipped.", default=None)
    shown_by: Sequence[str] = published("The hunks that are read in its place.", default=(), required=True)
    moved_with: Sequence[str] = published(
        "The hunks at the other end of its move, even if it is read.", default=(), required=True
    )
    successor: str | None = published("For rewritten code, the hunk that took its place.", default=None)
    original: Original | None = published(
        "For a copy, the lines that it equals. For a hunk that is read, the lines to draw as removed.", default=None
    )
    seen: bool = published("True if the reviewer has marked it.", default=False)

    # Only the stages have these. They go by `evidence`, from which `in_plan` sets `action`, `why` and `proof`.
    evidence: Proof | None = None  # Why it may be skipped or folded.
    defines: tuple[str, ...] = ()  # Names whose declaration starts in the new lines.
    removes: tuple[str, ...] = ()  # Names whose declaration starts in the old lines.
    uses: frozenset[str] = frozenset()  # Names in the code of the new lines.
    used: frozenset[str] = frozenset()  # Names in the code of the old lines.
    in_test: bool = False  # It is in a test file, or among the tests inside a source file.
    order: int = 0  # In a list, hunks with the same number are alike.
    declarations: tuple[DeclarationChange, ...] = ()  # Those whose signature it touches, and the one that it is in.

    @property
    def size(self) -> int:
        return self.span.size

    def in_plan(self, effort: Effort, class_id: str = "", drawn_open: bool = False) -> "Hunk":
        """As a plan has it. A tier can ask for more reading than the evidence does, never for less."""
        action: Action = "read"
        if isinstance(self.evidence, Generated):
            action = "fold"
        elif self.evidence and effort == "skim":
            action = "skip"
        evidence = None if action == "read" else self.evidence
        original = None
        if (lines := self.original) and evidence is self.evidence:  # What a proof set there goes with that proof.
            original = Original.in_texts(lines.side, lines.path, lines.first, lines.stop)
        return replace(
            self,
            class_id=class_id,
            action=action,
            drawn_open=drawn_open,
            why=why_of(evidence) if evidence else None,
            proof=summarise(evidence) if evidence else None,
            shown_by=self.shown_by if evidence else (),
            original=original,
            **internal_defaults(Hunk),
        )


@record
class ShapeClass:
    id: str = published(
        "Its id, such as C0. The same change always gives the same ids.", default="", required=True, kw_only=True
    )
    kind: ClassKind = published("What its hunks have in common.")
    hunks: tuple[Hunk, ...] = field(default=(), kw_only=True)

    @derived
    def hunk_ids(self) -> Sequence[str]:
        """Its hunks."""
        return [hunk.id for hunk in self.hunks]

    exemplar: str | None = published(
        "The hunk to read for the class. Null if none is read.", default=None, required=True, kw_only=True
    )
    summary: str | None = published("What its hunks do, in a few words.")
    reason: str = published("Why they are one class.")

    # Only the stages have these.
    hold: Hold | None = None
    family: int | None = None
    rewrites: tuple[Rewrite, ...] = ()  # What each site of a sweep does.
    is_copy: bool = False  # Its hunks are what differs in a near copy.
    is_imports: bool = False  # It is the list of imports.

    @property
    def exemplar_hunk(self) -> Hunk | None:
        return next((hunk for hunk in self.hunks if hunk.id == self.exemplar), None)

    def with_hunks(self, hunks: Iterable[Hunk]) -> "ShapeClass":
        """After some of them left it, or gained or lost their evidence. Its exemplar stays if it is still read."""
        hunks = tuple(hunks)
        read = [hunk.id for hunk in hunks if hunk.action == "read" and not hunk.evidence]
        return replace(self, hunks=hunks, exemplar=self.exemplar if self.exemplar in read else next(iter(read), None))


@record
class Reference:
    name: str = published("The declaration, such as Client.send, or a test's title. Empty outside any declaration.")
    path: str = published("Its file.")
    line: int = published("In head: the line of the use for a caller, and otherwise that of the declaration.")
    changed: bool = published("The change touches the line of a call or use, and otherwise the declaration.")
    usage: UseKind = "use"
    in_test: bool = False
    symbol: Symbol | None = None  # The innermost changed declaration that has the line.


@record
class OutlineEntry:
    change: Verb = published("What happened to the declaration. `moved` means moved to this file.")
    kind: DeclarationKind = published("What it declares.")
    name: str = published("Its name, such as Client.send.")
    path: str = published("Its file.")
    line: int = published("Its line in head, or in the base if it was removed.")
    lines: int = published("Its size if it was added or removed, and otherwise its changed lines.")
    public: bool = published("By the language's own rule, such as `pub` or `export`.")
    old_name: str | None = published("Its name before a rename.")
    old_signature: str | None = published("Null unless the signature changed in more than layout.")
    new_signature: str | None = published("The same. Both are `…` in a file that gains a secret.")
    added_parameters: Sequence[str] = published("The parameters that it gained.")
    removed_parameters: Sequence[str] = published("The parameters that it lost.")
    uses: Sequence[Reference] = published("The changed declarations that it uses.", default=())
    callers: Sequence[Reference] = published("Every resolved use of it in head, and each override.", default=())
    tests: Sequence[Reference] = published("The tests that use it, even through changed declarations.", default=())
    unresolved: int = published("How many other mentions might be uses of it.", default=0)
    end_line: int = published("Its last line, in the same version as `line`.", default=0)
    uncovered: int | None = published(
        "How many of its changed lines no test ran. Null if no coverage report measures any of them.", default=None
    )

    depth: int = published("In the tree. It is used by the last entry before it with a smaller depth.", default=0)

    @property
    def is_code(self) -> bool:
        return self.kind in ("type", "function", "variable")

    @property
    def is_field(self) -> bool:
        return self.kind == "variable" and "." in self.name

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
        lines = self.lines
        if self.old_name or self.added_parameters or self.removed_parameters:
            lines += SIGNATURE_LINES
        return lines * emphasis * (2 if self.public else 1)


@record
class Group:
    id: str = published("Its id, such as g1.", default="", required=True, kw_only=True)
    label: str = published("A short name.")
    description: str = published("What it does.")
    reason: str = published("Why it is in its tier.")
    effort: Effort = published("Its tier.")
    class_ids: Sequence[str] = published("Its classes.")
    backfill: bool = published("True if it holds the classes that the backend left out.", default=False, required=True)
    check: str | None = published("What to check, if a model or an agent made the group.", default=None)
    commit: str | None = published("The commit that wrote nine tenths of its lines.", default=None)
    role: Role = published("That of its files, or `test` for tests inside source files.", default="source")
    tests_of: Sequence[str] = published("For a group of tests, the groups that they test.", default=())
    outline: Sequence[OutlineEntry] = published("The declarations that it changes, as a tree.", default=())


@record
class Dependency:
    group: str = published("The group that uses the symbols.")
    after: str = published("The group that defines them.")
    symbols: Sequence[str] = published("The names, most used first.")


@record
class Step:
    group: str = published("The group that it belongs to.")
    action: StepAction = published("What to do. `exemplars` is the part of a skim group that is read.")
    hunk_ids: Sequence[str] = published("The hunks, in reading order.")


@record
class Location:
    path: str = published("The file.")
    line: int | None = published("The line in head.")
    old_line: int | None = published("The line in the base, for something removed.", default=None)


@record
class Notice:
    kind: NoticeKind = published("What was found.")
    message: str = published("The finding, in words.")
    path: str = published("The file.")
    line: int | None = published("The line in head. For something removed, the line that follows it.")
    old_line: int | None = published("The line in the base, for something removed.", default=None)
    also_at: Sequence[Location] = published("Other places with the same finding.", default=())
    text: str | None = published("The line, cut to 160 characters, with secrets masked.", default=None)

    @property
    def places(self) -> Sequence[Location]:
        return [Location(path=self.path, line=self.line, old_line=self.old_line), *self.also_at]


@record
class Annotation:
    source: str = published("Who says so: a backend, `agent`, a tool, or a forge's check.")
    level: AnnotationLevel = published("`uncovered` is for lines that no test ran. The others are findings.")
    path: str = published("A changed file.")
    line: int = published("Its first line in head. For something removed, the line that follows it.")
    end_line: int = published("Its last line in head.")
    text: str = published("What the source says, as plain text on one line.")
    old_line: int | None = published("The line in the base, for something removed.", default=None)

    @property
    def is_finding(self) -> bool:
        return self.level != "uncovered"


@record
class Report:
    name: str = published("The name of the file given with --report, or `checks` for a forge's own annotations.")
    format: ReportFormat | None = published("Null if it could not be read.")
    findings: int = published("How many of its findings are among the annotations.", default=0)
    left_out: int = published("How many are not: they are on other lines, or the warning says why.", default=0)
    warning: str | None = published("Why all or part of it was not used.", default=None)


@record
class Package:
    name: str = published("Normalised, with any alias resolved and without Go's /v2.")
    ecosystem: str = published("python, npm, cargo, go, ruby, php, nuget, swift, gradle or terraform.")
    change: PackageChange = published("It is `changed` if the versions have no order, as git revisions.")
    old: str | None = published("The old version in the lockfile, or else the manifest's range.")
    new: str | None = published("The new one. Either is null if the package or its version is absent.")
    direct: bool = published("True if a manifest asks for it. Always true for Swift, Gradle and Terraform.")
    major: bool = published("True if its major version changes, up or down.")
    locations: Sequence[Location] = published("The changed files that show it, manifests first.")


@record
class Audit:
    coverage: float = published("The share of the offered hunks that the backend's first answers placed.")
    missing: Sequence[str] = published("The classes that those answers left out.")
    duplicated: Sequence[str] = published("The classes that they named more than once.")
    hallucinated: Sequence[str] = published("The ids that they invented.")
    read_hunks: int = published("How many hunks are read, exemplars and lists included.")
    skipped_hunks: int = published("How many are skipped.")
    folded_hunks: int = published("How many are folded.")
    read_lines: int = published("How many changed lines are read.")
    skipped_lines: int = published("How many are skipped.")
    folded_lines: int = published("How many are folded.")
    prose_lines: int = published("How many of the lines that are read are prose.")
    listed_lines: int = published("How many of the lines that are read are listed.", default=0)
    failed_proofs: Sequence[str] = published("The hunks that are read because a check failed.", default=())
    dropped_annotations: int = published("How many of the backend's annotations the audit dropped.", default=0)
    measured_lines: int = published("How many changed lines the coverage reports measure.", default=0)
    uncovered_lines: int = published("How many of those no test ran.", default=0)


@record
class Withdrawn:
    path: str = published("The file.")
    scope: str | None = published("The declaration that held the edit.")
    old_count: int = published("How many lines it removed.")
    new_count: int = published("How many lines it added.")
    line: int | None = published("Where it would be in head.", default=None)
    old_lines: tuple[str, ...] = published("The lines that it removed.", default=())
    new_lines: tuple[str, ...] = published("The lines that it added.", default=())
    note: str | None = published("What it changed, in words, if its lines are not given.", default=None)


@record
class Since:
    head: str = published("The head of the earlier version.")
    new: Sequence[str] = published("The hunks that it did not have.")
    changed: Sequence[str] = published("The hunks that differ from it.")
    withdrawn: Sequence[Withdrawn] = published("Its edits that are no longer made.")


@record
class Plan:
    schema_version: Literal[1] = published("The version of this format.", default=1, kw_only=True)
    source: Source = published("What was compared.")
    generator: Generator = published("How the plan was made.")
    files: Sequence[File] = published("Every changed file.")
    hunks: Sequence[Hunk] = published("Every hunk.")
    classes: Sequence[ShapeClass] = published("The sets of hunks that always stay together.")
    groups: Sequence[Group] = published("The groups, in reading order.")
    dependencies: Sequence[Dependency] = published("Which groups use what other groups define.")
    cycles: Sequence[Sequence[str]] = published("Lists of groups in one tier that depend on each other.")
    reading_plan: Sequence[Step] = published("The steps of the review, in order.")
    notices: Sequence[Notice] = published("The notices, most serious first.")
    audit: Audit = published("The check of the backend's answer, and the totals.")
    packages: Sequence[Package] = published("The packages that change.", default=())
    summary: str | None = published("The backend's account of the change, in three sentences at most.", default=None)
    annotations: Sequence[Annotation] = published("What others say of its lines, by file and line.", default=())
    reports: Sequence[Report] = published("The reports of linters and coverage tools that were given.", default=())
    since: Since | None = published("The comparison asked for with --since.", default=None)
    withdrawn: Sequence[Withdrawn] = published("Edits that were marked and are no longer made.", default=())
