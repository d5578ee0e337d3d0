"""Reports to order, and what a plan makes of them."""

import json
import shutil

from differential import make_plan
from tests.support import ROOT

REAL = ROOT / "fixtures/reports"


def add_shop(repo):
    """The sources of the real reports, as a new branch."""
    repo.change({"README.md": "A shop.\n"}, {})
    shutil.copytree(REAL / "shop", repo.path, dirs_exist_ok=True)
    repo.commit()
    return repo


def code(*numbers, length=12):
    """A file of statements, of which these differ from those of `code()`."""
    return "".join(f"step_{at}({'new, ' * at if at in numbers else ''})\n" for at in range(1, length + 1))


def result(uri="a.py", line=1, text="Look.", region=(), location=(), **more):
    region = {"startLine": line, **dict(region)}
    place = {"artifactLocation": {"uri": uri, **dict(location)}, "region": region}
    return {"message": {"text": text}, "locations": [{"physicalLocation": place}], **more}


def sarif(*results, driver=(), **run):
    tool = {"driver": {"name": "lint", **dict(driver)}}
    return json.dumps({"version": "2.1.0", "runs": [{"results": results, "tool": tool, **run}]})


def lcov(path, hits):
    return f"SF:{path}\n" + "".join(f"DA:{line},{count}\n" for line, count in hits.items()) + "end_of_record\n"


def cobertura(path, hits, sources=()):
    folders = "".join(f"<source>{each}</source>" for each in sources)
    lines = "".join(f'<line number="{line}" hits="{count}"/>' for line, count in hits.items())
    return f'<coverage><sources>{folders}</sources><class filename="{path}"><lines>{lines}</lines></class></coverage>'


def saved(repo, content, name="report"):
    """Beside the repository, so that its place tells nothing."""
    path = repo.path.parent / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def planned(repo, *contents):
    files = [saved(repo, each, f"report{at or ''}") for at, each in enumerate(contents)]
    return make_plan(repo.path, "main...topic", reports=files)


def findings(plan):
    return [(each.path, each.line, each.text) for each in plan.annotations if each.level != "uncovered"]


def uncovered(plan):
    lines = {}
    for each in plan.annotations:
        if each.level == "uncovered":
            lines.setdefault(each.path, []).extend(range(each.line, each.end_line + 1))
    return lines
