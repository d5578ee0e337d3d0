"""Computed facts that a reviewer should not miss: one function a kind. See spec/notices.md."""

from collections.abc import Iterable
from typing import assert_never, get_args

from differential.model.change import OLD
from differential.model.plan import Notice, NoticeKind
from differential.notices import files, lines
from differential.notices.findings import Findings


def notices_of(findings: Findings) -> tuple[Notice, ...]:
    return tuple(notice for kind in get_args(NoticeKind) for notice in _of_kind(kind, findings))


def _of_kind(kind: NoticeKind, findings: Findings) -> Iterable[Notice]:
    match kind:
        case "odd_one_out":
            return _odd_ones(findings)
        case "missed_site":
            return findings.missed_sites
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
            return files.gathered(kind, files.generated_claims(findings))
        case "generated_alone":
            return files.gathered(kind, files.generated_alone(findings), most_apart=1)
        case "executable":
            return files.gathered(kind, files.executables(findings))
        case "symlink":
            return files.gathered(kind, files.symlinks(findings))
        case "submodule":
            return files.gathered(kind, files.submodules(findings))
        case "download_host":
            return files.gathered(kind, files.download_hosts(findings))
        case "not_analysed":
            return [*files.gathered(kind, files.not_analysed(findings)), *findings.packages.notices]
        case "secret" | "dangling_reference" | "weakened_test" | "weakened_check" | "swallowed_error":
            return ()
        case _:
            assert_never(kind)


def _odd_ones(findings: Findings) -> Iterable[Notice]:
    for site, message in findings.odd_ones:
        side, file, line, _ = site.start
        line = site.spans[0].new_start if side == OLD and not site.move else line
        yield Notice(kind="odd_one_out", message=message, path=findings.change.files[file].path, line=line + 1)
