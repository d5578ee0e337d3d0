"""The bytes that a hosted model is sent for each change of the corpus, beside the bytes of `git diff`.

Run it as `python -m bench.prompt_size --clones DIR [--annotate]`. Nothing is sent.
"""

import json
import statistics

from bench.corpus import classified, git, option_parser, rows, scratch_repository
from differential.cache import NO_CACHE
from differential.config import Settings
from differential.git.repository import Repository
from differential.grouping.choose import Background, Choice
from differential.grouping.gate import offered_classes
from differential.grouping.llm.annotator import Annotator
from differential.grouping.llm.describe import describe
from differential.grouping.llm.question import GROUP, pack


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--annotate", action="store_true", help="count the requests for annotations too")
    options = parser.parse_args()
    connection = Choice("openai", Settings("openai", context_window=128_000)).connect()
    prompts, schemas, diffs, tokens = [], [], [], []
    for row in rows(options):
        with scratch_repository(options.clones, row.repository) as directory:
            classification = classified(directory, row.base, row.head)
            diffs.append(len(git(directory, "diff", "-M", row.base, row.head)))
            context, entries, _ = describe(offered_classes(classification), classification)
            questions = pack(GROUP, context, entries, connection)
            if options.annotate:
                background = Background(Repository.open(directory), None, NO_CACHE)
                questions += Annotator(classification, background, connection, NO_CACHE).questions
        prompts.append(sum(len(question.request.text.encode()) for question in questions))
        schemas.append(sum(len(json.dumps(question.request.schema)) for question in questions))
        tokens.append(sum(question.tokens for question in questions))
        print(f"{row.name:<36}{len(questions):>3} requests {prompts[-1]:>9,} of {diffs[-1]:>9,} bytes", flush=True)
    print(f"Prompts: {sum(prompts):,} bytes, {sum(prompts) / sum(diffs):.1%} of the {sum(diffs):,} of `git diff`")
    print(f"With the replies' schemas: {(sum(prompts) + sum(schemas)) / sum(diffs):.1%}")
    print(f"Estimated tokens of a change: median {statistics.median(tokens):,.0f}, largest {max(tokens):,}")


if __name__ == "__main__":
    main()
