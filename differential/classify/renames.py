"""Files that change folder together. One rename is read, and vouches for the rest."""

import posixpath

from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.model.proof import Rename
from differential.similarity.tiers import merge_equal


def claim_renames(ledger: Ledger) -> None:
    def folders(path: str) -> tuple[str, str] | None:
        file, policy = ledger.files[path], ledger.policies[path]
        old, new = file.old.path.split("/"), file.path.split("/")
        kept = len(posixpath.commonprefix([old[::-1], new[::-1]]))
        if not kept or policy.crosses_rule:
            return None
        return "/".join(old[:-kept]) or ".", "/".join(new[:-kept]) or "."

    renamed = [
        path
        for (path, file), policy in zip(ledger.files.items(), ledger.policies.values(), strict=True)
        if file.status == "renamed" and not (policy.hold or policy.generated)
    ]
    for together in merge_equal(renamed, folders):
        if together[1:] and (way := folders(together[0])):
            reason = "Each file keeps its name and its role, and changes folder as the one that is read does."
            draft = ClassDraft("move", "Move files from {}/ to {}/".format(*way), reason)
            exemplar = max(together, key=lambda path: ledger.policies[path].rank)
            for path in together:
                ledger.renames[path] = Claim(draft, None if path == exemplar else Rename(path, exemplar))
