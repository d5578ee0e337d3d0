"""How much the local grouper's labels say, how evenly it parts the code, and how tall the first screen is.

    python -m bench.labels --clones DIR [--list]

Whether a label is true takes a reader. `--list` prints them all for one.
"""

import re
from collections import Counter
from dataclasses import replace
from statistics import median

from bench.corpus import classified, option_parser, planned, rows, scratch_repository
from differential.grouping.local import SITTING
from differential.model.plan import Group, Plan
from differential.views.first_screen import render_text

HEAP_SHARE = 0.8
SCREEN_ROWS = 40
_PARTIAL = re.compile(r", (with other edits|and more)$")


def what_it_names(group: Group) -> str:
    names = {entry.name.rpartition(".")[2] for entry in group.outline if entry.is_code}
    names.update(name for entry in group.outline for name in (*entry.added_parameters, *entry.removed_parameters))
    if _PARTIAL.search(group.label):
        return "a part, and says so"
    return "declarations" if names & set(re.findall(r"\w+", group.label)) else "files, packages or values"


def is_a_heap(plan: Plan) -> bool:
    """More than a sitting is to be read, and most of it is in one group of code."""
    group_of = {name: group for group in plan.groups for name in group.class_ids}
    lines: Counter[str] = Counter()
    for hunk in plan.hunks:
        if hunk.action == "read":
            lines[group_of[hunk.class_id].id] += hunk.size
    largest = max((lines[group.id] for group in plan.groups if group.role == "source"), default=0)
    return lines.total() > SITTING and largest > HEAP_SHARE * lines.total()


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.add_argument("--list", action="store_true", help="print each change's labels")
    options = parser.parse_args()
    kinds: Counter[str] = Counter()
    heights, heaps = [], 0
    for row in rows(options):
        with scratch_repository(options.clones, row.repository) as directory:
            plan = planned(classified(directory, row.base, row.head))
        plan = replace(plan, source=replace(plan.source, description="main...HEAD"))
        heights.append(len(render_text(plan, width=80, colour=False).splitlines()))
        heaps += is_a_heap(plan)
        kinds.update(what_it_names(group) for group in plan.groups if (group.effort, group.role) == ("close", "source"))
        if options.list:
            print(row.name, *(group.label for group in plan.groups), sep="\n  ")
    for kind, number in kinds.most_common():
        print(f"{number} of {kinds.total()} labels of new code name {kind}")
    print(f"{heaps} of {len(heights)} changes have a heap")
    fitting = sum(height <= SCREEN_ROWS for height in heights)
    print(f"first screen at 80 columns: median {median(heights):.0f} rows, {fitting} within {SCREEN_ROWS}")
