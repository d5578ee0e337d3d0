"""What stands over the diff: the overview, the keys, the comments, and excerpts of any file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from differential.config.keys import TOPICS, Keys
from differential.model.plan import Location, Notice
from differential.review.comments import Place
from differential.review.lookup import Name, Site
from differential.tui.paint import BLANK, Painted, Paragraph, ScreenRow
from differential.tui.sections import Section
from differential.tui.viewport import Viewport
from differential.views.first_screen import first_screen
from differential.views.index import Index
from differential.views.overview import where
from differential.views.rows import comment_rows
from differential.views.styled import BOLD, CYAN, DIM, PLAIN, Pen

PEEK_REACH = 500  # Lines on each side of a place that is shown in its file. More context adds to them.
LIST_REACH = 2  # The same, where it is one of a list.


@dataclass
class Panel:
    name: str  # The action that opens it.
    title: str
    view: Viewport
    remake: Callable[[int], list[Section]] | None = None  # For a width. Without it, the sections are always the same.
    made_for: int = 0  # That width. It is 0 until the panel is first drawn.
    names: Sequence[Name] = ()  # Of a look-up, the one that it is about and then the others that it could be.
    word: str = ""  # What was looked up. It is underlined.
    is_peek: bool = False  # It leaves the top of the diff in sight.


def key_name(key: str) -> str:
    return {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}.get(key, key)


def help_rows(keys: Keys) -> list[ScreenRow]:
    names = {name: " ".join(map(key_name, each)) for name, each in keys.items()}
    column = max(map(len, names.values())) + 2
    rows: list[ScreenRow] = []
    for topic, actions in TOPICS.items():
        rows.append(Paragraph(topic, BOLD))
        for name, action in actions.items():
            rows.append(Paragraph(action.does, PLAIN, f"  {names[name]:<{column}}", CYAN, name, DIM))
        rows.append(BLANK)
    return [
        *rows,
        Paragraph("Mouse", BOLD),
        Paragraph("The wheel scrolls. A click moves the cursor or opens a fold, and a drag selects lines.", lead="  "),
        Paragraph(
            "A click picks a name, and a double click shows its definition. Hold Shift for your terminal's selection.",
            lead="  ",
        ),
        BLANK,
        Paragraph('To change a key, use the name in the right column under [keys] in your config: mark = "m".', DIM),
    ]


def overview_rows(index: Index, pen: Pen) -> list[ScreenRow]:
    rows: list[ScreenRow] = []
    for lines, target in first_screen(index, pen, height=None):
        leads_to = place_at_location(target.places[0]) if isinstance(target, Notice) else target
        rows += (Painted(line, leads_to) if line else BLANK for line in lines)
    return rows


def place_at_location(location: Location) -> Place:
    return Place(location.path, location.old_line or location.line, side="base" if location.old_line else "head")


def site_at(place: Place, note: str = "", reach: int = LIST_REACH) -> Site:
    lines = range(place.line - reach, (place.end_line or place.line) + reach + 1) if place.line else range(0)
    return Site(place, note, lines)


def in_its_file(site: Site) -> Site:
    return site_at(site.place._replace(line=site.place.line or 1), site.note, PEEK_REACH)


def notice_sites(index: Index) -> list[Site]:
    places = (place_at_location(each) for notice in index.plan.notices for each in notice.places)
    return list(map(site_at, dict.fromkeys(places)))


def annotation_sites(index: Index) -> list[Site]:
    return [site_at(Place(path, line, side=side)) for path, side, line in index.findings_at]


def comment_list(index: Index, with_resolved: bool = True) -> list[ScreenRow]:
    rows: list[ScreenRow] = []
    for thread in index.threads:
        first, is_resolved = thread[0], thread[0].state == "resolved"
        if with_resolved or not is_resolved:
            heading = Paragraph(where(first), DIM if is_resolved else BOLD, "   ", target=first)
            rows += [BLANK, heading, *comment_rows(thread)]
    return rows[1:]
