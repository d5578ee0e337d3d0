"""The share of definition-before-use pairs that the plan honours, beside path order.

    python -m bench.order --clones DIR

A pair is two hunks that are read, of which one uses a name that the other defines. It is in a cycle if its definer
also depends on its user, through any chain of pairs; no order can honour all of those. Pairs are counted two ways:
as the plan itself resolves names, and by a plain rule that shares nothing with that (any name that exactly one hunk
defines), which takes in false pairs too.
"""

from collections import Counter, defaultdict
from statistics import mean

from bench.corpus import classified, option_parser, planned, rows, scratch_repository
from differential.grouping.graph import components
from differential.grouping.uses import uses_among
from differential.model.classification import Classification
from differential.model.plan import Hunk

Pairs = set[tuple[str, str]]  # A user and a definer.


def resolved_pairs(hunks: list[Hunk], classification: Classification) -> Pairs:
    return {(use.user.id, use.definer.id) for use in uses_among(hunks, classification)}


def plain_pairs(hunks: list[Hunk], classification: Classification) -> Pairs:
    definers = defaultdict(set)
    for hunk in hunks:
        for name in hunk.defines:
            definers[name].add(hunk.id)
    only = {name: found.pop() for name, found in definers.items() if len(found) == 1}
    return {(hunk.id, only[name]) for hunk in hunks for name in hunk.uses if only.get(name, hunk.id) != hunk.id}


def tally(classification: Classification) -> dict[str, Counter]:
    plan = planned(classification)
    reading = [name for step in plan.reading_plan if step.action in ("read", "exemplars") for name in step.hunk_ids]
    in_plan = {name: at for at, name in enumerate(reading)}
    hunks = [hunk for hunk in classification.hunks if hunk.id in in_plan]
    in_paths = {hunk.id: at for at, hunk in enumerate(hunks)}
    tallies = {}
    for rule, find in (("resolved names", resolved_pairs), ("plain rule", plain_pairs)):
        pairs = find(hunks, classification)
        needs = defaultdict(dict)
        for user, definer in pairs:
            needs[in_paths[user]][in_paths[definer]] = 1
        cycle_of = {hunks[at].id: n for n, found in enumerate(components(range(len(hunks)), needs)) for at in found}
        free = [(user, definer) for user, definer in pairs if cycle_of[user] != cycle_of[definer]]
        tallies[rule] = Counter(
            pairs=len(pairs),
            free=len(free),
            plan=sum(in_plan[definer] < in_plan[user] for user, definer in free),
            paths=sum(in_paths[definer] < in_paths[user] for user, definer in free),
        )
    return tallies


def report(tallies: list[dict[str, Counter]]) -> None:
    for rule in tallies[0]:
        counted = [found[rule] for found in tallies if found[rule]["free"]]
        total = sum(counted, Counter())
        print(f"{rule}: {total['free']:,} of {total['pairs']:,} pairs are in no cycle, in {len(counted)} changes")
        for order in ("plan", "paths") if counted else ():
            each = mean(found[order] / found["free"] for found in counted)
            print(f"  {order:6} honours {total[order] / total['free']:.1%}; the mean over changes is {each:.1%}")


if __name__ == "__main__":
    options = option_parser(__doc__).parse_args()
    tallies = []
    for row in rows(options):
        with scratch_repository(options.clones, row.repository) as directory:
            tallies.append(tally(classified(directory, row.base, row.head)))
    report(tallies)
