"""Files that change folder together. One rename is read, and vouches for the rest."""

import posixpath

from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.model.proof import Rename
from differential.similarity.tiers import merge_equal


def claim_renames(ledger: Ledger) -> None:
    def folders(index: int) -> tuple[str, str] | None:
        file, policy = ledger.files[index], ledger.policies[index]
        old, new = file.old.path.split("/"), file.path.split("/")
        kept = len(posixpath.commonprefix([old[::-1], new[::-1]]))
        if not kept or policy.crosses_rule:
            return None
        return "/".join(old[:-kept]) or ".", "/".join(new[:-kept]) or "."

    renamed = [
        index
        for index, (file, policy) in enumerate(zip(ledger.files, ledger.policies, strict=True))
        if file.status == "renamed" and not (policy.hold or policy.generated)
    ]
    for together in merge_equal(renamed, folders):
        if together[1:] and (way := folders(together[0])):
            reason = "Each file keeps its name and its role, and changes folder as the one that is read does."
            draft = ClassDraft("move", "Move files from {}/ to {}/".format(*way), reason)
            exemplar = max(together, key=lambda index: ledger.policies[index].rank)
            for index in together:
                ledger.renames[index] = Claim(draft, None if index == exemplar else Rename(index, exemplar))
