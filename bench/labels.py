"""How many of the local grouper's labels are vague or malformed, and how tall the first screen is.

    python -m bench.labels --clones DIR [--list]

A label is vague unless it names something: a declaration, a file, a package, a heading, a changed word, or a folder
that is new. So a kind of edit with only a folder, such as "Imports in core/", is vague, and so is any label that says
"Small edits", "Other" or "more". It is malformed if a bracket or a quote lacks its mate, if it was cut short, or if
it has a word that is neither in the change nor one of the grouper's own.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import differential.grouping
from bench.corpus import classified, option_parser, planned, rows, scratch_repository
from differential.model.classification import Classification
from differential.model.plan import Group
from differential.views.first_screen import render_text

_WORD = re.compile(r"[A-Za-z_]\w*")
_FILLER = re.compile(r"^(Small edits|Other)|\bmore\b")
_FOLDER = re.compile(r"\S+/(?=[ ,]|$)")
_KINDS = """Formatting Imports Comments Types Annotations Versions Signatures arguments Entries fields Strings values
Test snapshots Odd one ones out Modified during move Changes review rules Lines copied Remove duplicates Move code text
Add Change tests files Edits semicolons commas braces brackets parentheses backslashes question marks quotes
the in to from within and part"""
_OWN_WORDS = {
    word
    for folder in ("grouping", "classify")
    for path in (Path(differential.grouping.__file__).parents[1] / folder).rglob("*.py")
    for text in re.findall(r'"[^"\n]*"', path.read_text())
    for word in _WORD.findall(text.lower())
} | {"x", "y", "z"}


def is_vague(label: str, classification: Classification) -> bool:
    is_new = any(
        folder.endswith(name) for name in _FOLDER.findall(label) for folder in classification.change.new_folders
    )
    names = set(re.findall(r"@?\w[\w.]*", re.sub(r"\d+ files|part \d+", "", _FOLDER.sub("", label)))) - set(
        _KINDS.split()
    )
    return bool(_FILLER.search(label)) or not (names or (is_new and label.startswith("Add ")))


def is_malformed(label: str, classification: Classification) -> bool:
    unquoted = re.sub(r"(?<=\w)'(?=\w)", "", label)
    is_paired = all(label.count(first) == label.count(last) for first, last in ("()", "[]", "{}"))
    if not is_paired or "…" in label or any(unquoted.count(quote) % 2 for quote in "\"'`"):
        return True
    texts = [
        text for f in classification.change.files.values() for v in (f.old, f.new) for text in (v.raw_path, v.data)
    ]
    words = (word for word in _WORD.findall(label) if word.lower() not in _OWN_WORDS)
    return not all(any(word.encode() in text for text in texts) for word in words)


def judged(classification: Classification, groups: list[Group]) -> Iterator[tuple[str, bool, bool]]:
    for label in (group.label for group in groups if group.effort != "noise"):
        yield label, is_vague(label, classification), is_malformed(label, classification)


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.add_argument("--list", action="store_true", help="print each label that is vague or malformed")
    options = parser.parse_args()
    labels, heights = [], []
    for row in rows(options):
        with scratch_repository(options.clones, row.repository) as directory:
            classification = classified(directory, row.base, row.head)
        plan = planned(classification)
        plan = replace(plan, source=replace(plan.source, description="main...HEAD"))
        heights.append(len(render_text(plan, width=80, colour=False).splitlines()))
        labels += judged(classification, plan.groups)
    for label, vague, malformed in labels:
        if options.list and (vague or malformed):
            print(f"{'malformed' if malformed else 'vague':10}{label}")
    vague, malformed = (sum(label[at] for label in labels) for at in (1, 2))
    print(f"{len(labels)} labels: {vague} vague ({vague / len(labels):.1%}), {malformed} malformed")
    fitting = sum(height <= 40 for height in heights)
    print(f"first screen at 80 columns: median {median(heights):.0f} rows, {fitting} of {len(heights)} within 40")
