"""Small real changes, classified and planned in process."""

from bench.corpus import NoWarnings, classified, planned
from differential import pipeline
from differential.model.classification import Grouping


def classify(repo, before, after):
    repo.change(before, after)
    return classified(repo.path, "main", "topic")


def plan(classification, groups=None):
    """With the local grouper, or as if a backend had answered with these groups."""
    if groups is None:
        return planned(classification)
    return pipeline.planned(classification, Grouping(tuple(groups)), NoWarnings())


def classes_in(classification, *paths):
    return tuple(name for name, shape in classification.classes.items() if shape.hunks[0].path in paths)


def paths_by_label(made, effort=None):
    """In reading order."""
    path_of = {hunk.id: hunk.path for hunk in made.hunks}
    return {
        group.label: list(
            dict.fromkeys(
                path_of[name] for step in made.reading_plan if step.group == group.id for name in step.hunk_ids
            )
        )
        for group in made.groups
        if effort in (None, group.effort)
    }


def function(name, *calls, lines=3):
    """Python whose words are its own, so that nothing else repeats it."""
    body = [f"{name}_{n} = {name}_step{n}({name}_input)" for n in range(lines)] + [f"{call}()" for call in calls]
    return f"def {name}({name}_input):\n" + "".join(f"    {line}\n" for line in body)


def steps(name, prefix="", lines=30):
    """A function that is long enough for a copy of it to be read as its differences."""
    return f"def {name}(order):\n" + "".join(f"    {prefix}step{n}(order, {n})\n" for n in range(lines))


def sites(name, number, folder="jobs"):
    return {f"{folder}/job{n}.py": f"def job{n}(key):\n    return {name}(key, {n})\n" for n in range(number)}
