"""Computed facts that a reviewer should not miss: one function a kind. See spec/notices.md."""

from collections.abc import Iterable
from typing import assert_never, get_args

from differential.findings import files, lines, lockfiles
from differential.findings.finds import Find, Findings, notice_at
from differential.findings.texts import with_texts
from differential.model.kinds import NoticeKind
from differential.model.plan import Notice
from differential.similarity.tiers import merge_equal


def notices_of(findings: Findings) -> tuple[Notice, ...]:
    """The gravest first."""
    return with_texts([notice for kind in get_args(NoticeKind) for notice in _of_kind(kind, findings)], findings)


def _of_kind(kind: NoticeKind, findings: Findings) -> Iterable[Notice]:
    match kind:
        case "odd_one_out":
            return _odd_ones(findings)
        case "dangling_reference" | "missed_site":
            return [notice for notice in findings.leftovers if notice.kind == kind]
        case "suppression":
            return lines.suppressions(findings)
        case "skipped_test":
            return lines.skipped_tests(findings)
        case "deleted_test":
            return lines.deleted_tests(findings)
        case "invisible_character":
            return lines.invisible_characters(findings)
        case "rules_changed":
            return files.gathered(kind, files.rules_changed(findings))
        case "generated_claim":
            return [*files.gathered(kind, files.generated_claims(findings)), *files.new_generated_files(findings)]
        case "generated_alone":
            return files.gathered(kind, files.generated_alone(findings), most_apart=1)
        case "executable":
            return files.gathered(kind, files.executables(findings), most_apart=1)
        case "symlink":
            return files.gathered(kind, files.symlinks(findings))
        case "submodule":
            return files.gathered(kind, files.submodules(findings))
        case "package_source":
            return [notice for notice in findings.packages.notices if notice.kind == kind]
        case "download_host":
            return files.gathered(kind, lockfiles.download_hosts(findings))
        case "not_analysed":
            return [
                *files.gathered(kind, files.not_analysed(findings)),
                *files.gathered(kind, lockfiles.not_checked(findings), most_apart=1),
                *(notice for notice in findings.packages.notices if notice.kind == kind),
            ]
        case "secret" | "weakened_test" | "weakened_check" | "swallowed_error":
            return [risk.notice for risk in findings.risks if risk.notice.kind == kind]
        case _:
            assert_never(kind)


def _odd_ones(findings: Findings) -> Iterable[Notice]:
    for same in merge_equal(findings.odd_ones, lambda odd: odd[1]):
        finds = [Find("", (site.start,)) for site, _ in same]
        yield notice_at("odd_one_out", same[0][1], finds, findings.change.files)
