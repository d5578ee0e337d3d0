"""The plan: what every view draws from, and what `--format json` prints. See spec/plan.md."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from differential.model.change import Span, Status
from differential.model.edit import Fact
from differential.model.kinds import (
    SIGNATURE_LINES,
    Action,
    CacheState,
    ClassKind,
    DeclarationKind,
    Effort,
    ForgeName,
    HunkKind,
    NoticeKind,
    PackageChange,
    ProofKind,
    Role,
    StepAction,
    Verb,
    Why,
)


class Model(BaseModel):
    # A validator is built on first use, to keep start-up short. Absent values are null, never omitted.
    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


class PullRequest(Model):
    forge: ForgeName = Field(description="The service that hosts it.")
    number: int = Field(description="Its number on the forge.")
    url: str | None = Field(description="Its web page.")
    title: str | None = Field(default=None, description="Its title, if the forge gave one.")
    branch: str | None = Field(default=None, description="The branch that it asks to merge, if that is known.")


class Commit(Model):
    id: str = Field(description="The object id.")
    subject: str = Field(description="The first line of the message.")


class Source(Model):
    base: str | None = Field(description="The object id of the old version. Null for a root commit.")
    head: str | None = Field(description="The id of the new version: a tree for a plain patch, null if uncommitted.")
    target: str | None = Field(description="The object id of the commit that the rules were read from.")
    description: str = Field(description="What was compared, in words.")
    paths: list[str] = Field(description="The pathspecs given with --path.")
    left_out_files: int = Field(description="How many changed files --path left out.")
    left_out_lines: int = Field(description="How many changed lines --path left out.")
    pull_request: PullRequest | None = Field(default=None, description="The pull or merge request, if any.")
    commits: list[Commit] = Field(default=[], description="The newest 100 commits, without merges, oldest first.")
    commit_count: int = Field(default=0, description="How many commits the range has.")


class Usage(Model):
    requests: int = Field(description="How many requests a model worked on in this run.")
    input_tokens: int = Field(description="The tokens sent in them.")
    output_tokens: int = Field(description="The tokens received.")
    estimated: bool = Field(description="True if the backend did not report every count.")


class Generator(Model):
    version: str = Field(description="The release of differential.")
    stages: list[str] = Field(description="The stages that ran, in order.")
    backend: str = Field(description="What made the groups. It is `agent` if they were handed in with --groups.")
    model: str | None = Field(description="The backend's model.")
    cache: CacheState = Field(description="Whether the cache answered all requests, some or none, or was not used.")
    degraded: str | None = Field(description="Why `local` took over from the chosen backend, if it did.")
    usage: Usage | None = Field(description="What the run cost, if it used a model.")
    cut_short: list[str] = Field(description="A sentence for each limit that stopped some work.")


class File(Model):
    path: str = Field(description="The new path, or the old one if deleted. A byte that is not UTF-8 is \\xNN.")
    old_path: str | None = Field(description="The path before a rename.")
    path_base64: str | None = Field(description="The exact bytes of a path that is not UTF-8.")
    old_path_base64: str | None = Field(description="The same for old_path.")
    status: Status = Field(description="What happened to the file.")
    rename_similarity: int | None = Field(description="The similarity of a renamed file, in percent.")
    generated: bool = Field(description="True if the file is folded as generated.")
    binary: bool = Field(description="True if the file is not text.")
    role: Role = Field(description="What the file holds, judged by its path.")


class ProvenEdit(Model):
    old: str = Field(description="The tokens that are removed.")
    new: str = Field(description="The tokens that are added.")
    rule: str = Field(description="The rule that applied. Its name may change in any release.")
    context: dict[Fact, str] = Field(description="What matched at the exemplar, in words that may change.")


class ProofSummary(Model):
    kind: ProofKind = Field(description="Which proof it is. `imports` is a change in the order of imports.")
    edits: list[ProvenEdit] = Field(description="The edits of a repeat.")


class Original(Model):
    side: Literal["base", "head", "seen"] = Field(description="Where the lines are. `seen` is text marked earlier.")
    path: str = Field(description="Their file.")
    start: int = Field(description="The first line, counted from 1.")
    count: int = Field(description="The number of lines.")


class Hunk(Model):
    id: str = Field(description="Its id in this plan.")
    kind: HunkKind = Field(description="What changed. Only a `text` hunk has lines.")
    path: str = Field(description="Its file.")
    old_start: int = Field(description="The first old line, numbered as in a unified diff.")
    old_count: int = Field(description="The number of old lines.")
    new_start: int = Field(description="The first new line, numbered as in a unified diff.")
    new_count: int = Field(description="The number of new lines.")
    scope: str | None = Field(description="The declaration that holds it, such as Client.send.")
    prose: bool = Field(description="True if it changes only docs or plain comments.")
    note: str | None = Field(description="What a hunk with no lines changes, in words.")
    digest: str = Field(description="A hash of its path, scope and exact bytes, but not its line numbers.")
    class_id: str = Field(description="Its class.")
    action: Action = Field(description="What the reviewer does with it.")
    listed: bool = Field(default=False, description="True if it is shown in a list. Its action is `read`.")
    drawn_open: bool = Field(default=False, description="True if it is shown although its action is `fold`.")
    why: Why | None = Field(description="Why it is skipped or folded. Null if it is read.")
    proof: ProofSummary | None = Field(default=None, description="Null unless it is skipped.")
    shown_by: list[str] = Field(description="The hunks that are read in its place.")
    moved_with: list[str] = Field(description="The hunks at the other end of its move, even if it is read.")
    successor: str | None = Field(default=None, description="For rewritten code, the hunk that took its place.")
    original: Original | None = Field(
        default=None,
        description="For a copy, the lines that it equals. For a hunk that is read, the lines to draw as removed.",
    )
    seen: bool = Field(default=False, description="True if the reviewer has marked it.")

    @property
    def size(self) -> int:
        return self.old_count + self.new_count

    @property
    def span(self) -> Span:
        """Zero-based. A unified diff numbers an empty side by the line before it."""
        old, new = self.old_start - bool(self.old_count), self.new_start - bool(self.new_count)
        return Span(old, old + self.old_count, new, new + self.new_count)


class ShapeClass(Model):
    id: str = Field(description="Its id, such as C0. The same change always gives the same ids.")
    kind: ClassKind = Field(description="What its hunks have in common.")
    hunk_ids: list[str] = Field(description="Its hunks.")
    exemplar: str | None = Field(description="The hunk to read for the class. Null if none is read.")
    summary: str | None = Field(description="What its hunks do, in a few words.")
    reason: str = Field(description="Why they are one class.")


class OutlineEntry(Model):
    change: Verb = Field(description="What happened to the declaration. `moved` means moved to this file.")
    kind: DeclarationKind = Field(description="What it declares.")
    name: str = Field(description="Its name, such as Client.send.")
    path: str = Field(description="Its file.")
    line: int = Field(description="Its line in head, or in the base if it was removed.")
    lines: int = Field(description="Its size if it was added or removed, and otherwise its changed lines.")
    public: bool = Field(description="By the language's own rule, such as `pub` or `export`.")
    old_name: str | None = Field(description="Its name before a rename.")
    old_signature: str | None = Field(description="Null unless the signature changed in more than layout.")
    new_signature: str | None = Field(description="The same. Both are `…` in a file that gains a secret.")
    added_parameters: list[str] = Field(description="The parameters that it gained.")
    removed_parameters: list[str] = Field(description="The parameters that it lost.")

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
    id: str = Field(description="Its id, such as g1.")
    label: str = Field(description="A short name.")
    description: str = Field(description="What it does.")
    reason: str = Field(description="Why it is in its tier.")
    effort: Effort = Field(description="Its tier.")
    class_ids: list[str] = Field(description="Its classes.")
    backfill: bool = Field(description="True if it holds the classes that the backend left out.")
    commit: str | None = Field(default=None, description="The commit that wrote nine tenths of its lines.")
    outline: list[OutlineEntry] = Field(default=[], description="The declarations that it touches.")


class Dependency(Model):
    group: str = Field(description="The group that uses the symbols.")
    after: str = Field(description="The group that defines them.")
    symbols: list[str] = Field(description="The names, most used first.")


class Step(Model):
    group: str = Field(description="The group that it belongs to.")
    action: StepAction = Field(description="What to do. `exemplars` is the part of a skim group that is read.")
    hunk_ids: list[str] = Field(description="The hunks, in reading order.")


class Location(Model):
    path: str = Field(description="The file.")
    line: int | None = Field(description="The line in head.")
    old_line: int | None = Field(default=None, description="The line in the base, for something removed.")


class Notice(Model):
    kind: NoticeKind = Field(description="What was found.")
    message: str = Field(description="The finding, in words.")
    path: str = Field(description="The file.")
    line: int | None = Field(description="The line in head. For something removed, the line that follows it.")
    old_line: int | None = Field(default=None, description="The line in the base, for something removed.")
    also_at: list[Location] = Field(default=[], description="Other places with the same finding.")
    text: str | None = Field(default=None, description="The line, cut to 160 characters, with secrets masked.")

    @property
    def places(self) -> list[Location]:
        return [Location(path=self.path, line=self.line, old_line=self.old_line), *self.also_at]


class Package(Model):
    name: str = Field(description="Normalised, with any alias resolved and without Go's /v2.")
    ecosystem: str = Field(description="python, npm, cargo, go, ruby, php, nuget, swift, gradle or terraform.")
    change: PackageChange = Field(description="It is `changed` if the versions have no order, as git revisions.")
    old: str | None = Field(description="The old version in the lockfile, or else the manifest's range.")
    new: str | None = Field(description="The new one. Either is null if the package or its version is absent.")
    direct: bool = Field(description="True if a manifest asks for it. Always true for Swift, Gradle and Terraform.")
    major: bool = Field(description="True if its major version changes, up or down.")
    locations: list[Location] = Field(description="The changed files that show it, manifests first.")


class Audit(Model):
    coverage: float = Field(description="The share of the offered hunks that the backend's first answers placed.")
    missing: list[str] = Field(description="The classes that those answers left out.")
    duplicated: list[str] = Field(description="The classes that they named more than once.")
    hallucinated: list[str] = Field(description="The ids that they invented.")
    read_hunks: int = Field(description="How many hunks are read, exemplars and lists included.")
    skipped_hunks: int = Field(description="How many are skipped.")
    folded_hunks: int = Field(description="How many are folded.")
    read_lines: int = Field(description="How many changed lines are read.")
    skipped_lines: int = Field(description="How many are skipped.")
    folded_lines: int = Field(description="How many are folded.")
    prose_lines: int = Field(description="How many of the lines that are read are prose.")
    listed_lines: int = Field(default=0, description="How many of the lines that are read are listed.")
    failed_proofs: list[str] = Field(default=[], description="The hunks that are read because a check failed.")


class Withdrawn(Model):
    path: str = Field(description="The file.")
    scope: str | None = Field(description="The declaration that held the edit.")
    old_count: int = Field(description="How many lines it removed.")
    new_count: int = Field(description="How many lines it added.")
    line: int | None = Field(default=None, description="Where it would be in head.")
    old_lines: list[str] = Field(default=[], description="The lines that it removed.")
    new_lines: list[str] = Field(default=[], description="The lines that it added.")
    note: str | None = Field(default=None, description="What it changed, in words, if its lines are not given.")


class Since(Model):
    head: str = Field(description="The head of the earlier version.")
    new: list[str] = Field(description="The hunks that it did not have.")
    changed: list[str] = Field(description="The hunks that differ from it.")
    withdrawn: list[Withdrawn] = Field(description="Its edits that are no longer made.")


class Plan(Model):
    schema_version: Literal[1] = Field(default=1, description="The version of this format.")
    source: Source = Field(description="What was compared.")
    generator: Generator = Field(description="How the plan was made.")
    files: list[File] = Field(description="Every changed file.")
    hunks: list[Hunk] = Field(description="Every hunk.")
    classes: list[ShapeClass] = Field(description="The sets of hunks that always stay together.")
    groups: list[Group] = Field(description="The groups, in reading order.")
    dependencies: list[Dependency] = Field(description="Which groups use what other groups define.")
    cycles: list[list[str]] = Field(description="Lists of groups in one tier that depend on each other.")
    reading_plan: list[Step] = Field(description="The steps of the review, in order.")
    notices: list[Notice] = Field(description="The notices, most serious first.")
    audit: Audit = Field(description="The check of the backend's answer, and the totals.")
    packages: list[Package] = Field(default=[], description="The packages that change.")
    since: Since | None = Field(default=None, description="The comparison asked for with --since.")
    withdrawn: list[Withdrawn] = Field(default=[], description="Edits that were marked and are no longer made.")
