"""How much marked text has to be read again when a push alters only other files.

    python -m bench.marks --clones DIR

Each change is marked whole. Then every second file is taken out of it, which changes how the rest is cut.
"""

from dataclasses import replace

from bench.corpus import classified, option_parser, rows, scratch_repository
from differential.edits.studies import start_studies
from differential.evidence.classify import classify
from differential.git.codebase import GitCodebase
from differential.git.repository import Repository
from differential.model.change import Rules
from differential.review.last import texts_of
from differential.review.pairing import recognise
from differential.review.passages import describe_classification
from differential.syntax.workers import Workers


def main() -> None:
    options = option_parser(__doc__).parse_args()
    lines = lost = lost_by_digest = 0
    for row in rows(options):
        with scratch_repository(options.clones, row.repository) as directory:
            before = classified(directory, row.base, row.head)
            change = replace(before.change, files=before.change.files[::2])
            with Workers(change.files) as workers:
                after = classify(
                    start_studies(change, Rules(), workers), GitCodebase(Repository.open(directory), change.comparison)
                )
        marks = describe_classification(before).values()
        known = recognise(describe_classification(after), marks, texts_of(after))
        digests = {hunk.digest for hunk in before.hunks}
        lines += sum(hunk.span.size for hunk in after.hunks)
        lost += sum(hunk.span.size for hunk in after.hunks if hunk.id not in known)
        lost_by_digest += sum(hunk.span.size for hunk in after.hunks if hunk.digest not in digests)
    print(f"Of {lines:,} unchanged lines, {lost:,} lose their mark. Marks on digests would lose {lost_by_digest:,}.")


if __name__ == "__main__":
    main()
