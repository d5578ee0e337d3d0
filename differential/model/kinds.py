"""The kinds and sizes that a plan is made of."""

from typing import Literal

CONTEXT = 3  # Lines on each side of a hunk that is read, as in git.
LONGEST_LISTED = 3  # Lines on one side of a listed hunk, unless it is of imports.
# A run of new code this long is cut at its declarations, so that each can be grouped, ordered and marked.
LONG_RUN = 40
MOST_SHOWN_BY = 3  # A reader cannot hold more exemplars than this against one hunk.
LABEL_WIDTH = 48  # What the first screen can give a label at 80 columns.
SIGNATURE_LINES = 10  # What a new name or parameter weighs in an outline, since every user is affected.
FEWEST_EXPLAINED = 8  # Edits that follow from a signature. Fewer are read in one go with it, wherever it stands.

Effort = Literal["close", "skim", "noise"]
Action = Literal["read", "skip", "fold"]
StepAction = Literal["read", "exemplars", "skip", "fold"]
Why = Literal["repeat", "move", "format", "removal", "copy", "generated"]
CacheState = Literal["hit", "miss", "partial", "off"]
ForgeName = Literal["github", "gitlab"]
CheckState = Literal["passed", "failed", "pending", "cancelled", "skipped"]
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
    "package_source",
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
AnnotationLevel = Literal["error", "warning", "note", "uncovered"]
ReportFormat = Literal["sarif", "lcov", "cobertura", "coverprofile", "checks"]
Verb = Literal["added", "removed", "moved", "changed"]
DeclarationKind = Literal["type", "function", "variable", "key", "heading", "test", "file"]
UseKind = Literal["call", "use", "override"]
PackageChange = Literal["added", "removed", "upgraded", "downgraded", "changed"]
# Why a class is read closely whatever a backend says.
Hold = Literal["rewritten", "always_close", "rules", "odd_one_out", "notice", "major_upgrade"]
Side = Literal["base", "head"]
