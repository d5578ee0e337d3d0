"""The plan as one page that works offline and loads nothing. Its template, styles and script are in page/."""

import base64
import hashlib
import json
from importlib.resources import files

import jinja2
from markupsafe import Markup

from differential.model.change import Texts
from differential.model.plan import Plan
from differential.model.review import NOT_STARTED, ReviewState
from differential.render import outline, overview, packages
from differential.render.index import Index
from differential.render.json import escape_for_logs
from differential.render.links import Links
from differential.render.page_data import page_data, shades
from differential.text import count, printable

OPEN_NOTICES = 10  # More would push the groups off the first screen, so the rest are folded.
OUTLINE_ROOM = 300  # Characters: two or three rows under a heading.

_STYLES = ("page.css", "diff.css")
_SCRIPTS = ("dom.js", "table.js", "cards.js", "ticks.js", "map.js", "search.js", "contents.js", "page.js")


def render_html(plan: Plan, texts: Texts, state: ReviewState = NOT_STARTED) -> str:
    index = Index(plan, state)
    rows = overview.group_rows(index)
    links = Links(index)
    style, script = ("\n".join(map(_asset, names)) for names in (_STYLES, _SCRIPTS))
    data = escape_for_logs(json.dumps(page_data(index, rows, texts), separators=(",", ":")).encode()).decode()

    def address(path: str, line: int | None) -> str | None:
        """On this page if it is there, or else on the forge."""
        if line and (hunk := index.hunk_at(path, line)):
            return f"#{hunk.id}:{line}"
        return f"#{index.in_file[path][0].id}" if path in index.files and not line else links.to_place(path, line)

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.from_string(_asset("page.html")).render(
        plan=plan,
        index=index,
        rows=rows,
        shades=shades(index, plan.hunks),
        overview=overview,
        outline=outline,
        packages=packages,
        outline_room=OUTLINE_ROOM,
        count=count,
        open_notices=OPEN_NOTICES,
        address=address,
        request_url=links.request,
        policy=_policy(style, script),
        style=Markup(style),
        script=Markup(script),
        data=Markup(data.replace("<", "\\u003c")),  # Only `<` can end a script element.
    )


def _asset(name: str) -> str:
    return files("differential.render").joinpath("page", name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Nothing runs or loads but the page's own style and script, and that script cannot turn text into markup."""
    style, script = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script))
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
