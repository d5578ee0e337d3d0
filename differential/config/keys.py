"""The keys of `differential review`, and the `[keys]` table that changes them."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from differential.config import MOVE_UP, RULE_KEYS
from differential.config.table import Table

# Where a key works. Those of "matches" come first while a search is on, and those of "draft" while a comment is typed.
Scope = Literal["", "matches", "draft"]
Keys = Mapping[str, tuple[str, ...]]  # By action.


class Action(NamedTuple):
    keys: str  # The defaults, with spaces between them.
    does: str
    scope: Scope = ""


TOPICS: dict[str, dict[str, Action]] = {
    "Read": {
        "mark": Action("x", "Mark as seen and move on, or unmark"),
        "mark_group": Action("X", "Mark or unmark the whole group"),
        "undo": Action("u", "Undo the last mark"),
        "open": Action("o enter", "Open or close; follow a link"),
        "more_context": Action("+ =", "More context: the declaration, then the file"),
        "less_context": Action("-", "Less context"),
    },
    "Look up": {
        "definition": Action("d", "Show the definition of a name on the line"),
        "callers": Action("U", "Show what calls, uses or overrides it"),
        "tests": Action("T", "Show its tests"),
        "mentions": Action("*", "Search all of the repository; Tab offers words from the line"),
        "other_end": Action("m", "Show the other end of a move, repeat or copy"),
        "back": Action("backspace ctrl+o", "Go back a step"),
    },
    "Move": {
        "down": Action("j down", "Down a line"),
        "up": Action("k up", "Up a line"),
        "half_down": Action("ctrl+d", "Down half a screen"),
        "half_up": Action("ctrl+u", "Up half a screen"),
        "page_down": Action("space pagedown ctrl+f", "Down a screen"),
        "page_up": Action("b pageup ctrl+b", "Up a screen"),
        "top": Action("g home", "To the top"),
        "bottom": Action("G end", "To the end"),
        "next_block": Action("]", "Next block or fold"),
        "previous_block": Action("[", "Previous block or fold"),
        "next_group": Action("n", "Next group"),
        "previous_group": Action("p", "Previous group"),
        "next_unread": Action(".", "Next unread block"),
        "next_annotation": Action("}", "Next annotation"),
        "previous_annotation": Action("{", "Previous annotation"),
        "left": Action("h left", "To the old side, or the line's previous name in a look-up"),
        "right": Action("l right", "To the new side, or the line's next name in a look-up"),
    },
    "Find": {
        "search": Action("/", "Search lines, paths, labels and comments, folded ones too"),
        "next_match": Action("n", "Next match, during a search", "matches"),
        "previous_match": Action("N", "Previous match", "matches"),
        "sidebar": Action("tab shift+tab", "Switch between the sidebar and the diff"),
        "overview": Action("i", "Show the plan's overview"),
        "notices": Action("!", "List the notices"),
        "annotations": Action("a", "List the annotations"),
        "comments": Action("C", "List the comments"),
    },
    "Comment": {
        "comment": Action("c", "Comment on the line, selection, annotation, file or change"),
        "select": Action("v V", "Start or end a selection of lines"),
        "reply": Action("r", "Reply to the comment"),
        "resolve": Action("R", "Resolve the comment, or reopen it"),
        "delete": Action("D delete", "Delete the comment, or dismiss the annotation"),
        "send": Action("P", "Send your comments to a waiting agent"),
        "approve": Action("A", "Tell a waiting agent that you approve"),
    },
    "While you write": {
        "save": Action("ctrl+s", "Save the comment", "draft"),
        "suggest": Action("ctrl+r", "Suggest a replacement for the lines", "draft"),
        "all_sites": Action("ctrl+t", "Apply the comment to every repeat of the edit", "draft"),
        "write_in_editor": Action("ctrl+o", "Continue in your editor", "draft"),
    },
    "Other": {
        "edit": Action("e", "Open the line in your editor, or edit the comment"),
        "copy": Action("y", "Copy the line, selection or comment"),
        "copy_place": Action("Y", "Copy PATH:LINE"),
        "reload": Action("L ctrl+r f5", "Reload, to take in new edits and commits"),
        "file_order": Action("f", "Switch between reading order and file order"),
        "sidebar_files": Action("F", "Switch the sidebar between the tree and the files"),
        "split": Action("s", "Switch between side-by-side and unified"),
        "hide_sidebar": Action("S", "Hide or show the sidebar"),
        "theme": Action("t", "Switch between dark and light"),
        "help": Action("? f1", "Show this help"),
        "close": Action("escape", "Close a panel, or end a selection or a search"),
        "suspend": Action("ctrl+z", "Suspend to the shell"),
        "quit": Action("q ctrl+c", "Close a panel, or quit"),
    },
}
ACTIONS = {name: action for actions in TOPICS.values() for name, action in actions.items()}

_NAMED = "enter|escape|tab|space|backspace|delete|insert|home|end|pageup|pagedown|up|down|left|right|f[1-9]|f1[0-2]"
_KEY = re.compile(rf"(alt\+)?(ctrl\+)?((shift\+)?({_NAMED})|[a-z])")
_SPELLINGS = {"esc": "escape", "return": "enter", "del": "delete", "pgup": "pageup", "pgdn": "pagedown"}
# A terminal sends the same byte for each of these as for another key.
_TWINS = {"ctrl+h": "backspace", "ctrl+i": "tab", "ctrl+m": "enter"}


def keys_of(table: Table) -> Keys:
    """The actions that the table rebinds."""
    for name in table.values:
        if name in ("backend", *RULE_KEYS):
            raise table.error(name, "is not an action", MOVE_UP)
    table.allow_only(ACTIONS)
    chosen = {name: tuple(_key(table, name, text) for text in table.texts(name)) for name in table.values}
    owners: dict[tuple[Scope, str], str] = {}
    for name, keys in chosen.items():
        for key in keys:
            if (owner := owners.setdefault((ACTIONS[name].scope, key), name)) != name:
                raise table.error(name, f"uses the same key as `{owner}`: {key}", "Give each action its own keys.")
    for name in ("quit", "save"):
        if not bound(chosen)[name]:
            raise table.error(name, "is left with no key", f'Give it one, as in {name} = "ctrl+x".')
    return chosen


def bound(chosen: Keys) -> Keys:
    """Every action's keys. A key that the user gave to one action is taken from any other."""
    taken = {(ACTIONS[name].scope, key) for name, keys in chosen.items() for key in keys}
    return {
        name: chosen.get(name, tuple(key for key in action.keys.split() if (action.scope, key) not in taken))
        for name, action in ACTIONS.items()
    }


def _key(table: Table, name: str, text: str) -> str:
    if len(text) == 1 and text.isprintable():
        if ACTIONS[name].scope == "draft":
            raise table.error(name, "cannot be a key that types text", f'Write {name} = "ctrl+x".')
        return "space" if text == " " else text
    if found := re.fullmatch(r"shift[-+]([a-z])", text.strip(), re.IGNORECASE):
        return _key(table, name, found[1].upper())
    *held, last = re.split(r"[-+]", text.strip().lower())
    key = "+".join([*sorted(held), _SPELLINGS.get(last, last)])
    if not _KEY.fullmatch(key):
        raise table.error(
            name, "is not set to a valid key", 'Write a character, or a name such as "enter", "f2" or "ctrl+x".'
        )
    return _TWINS.get(key, key)
