"""Entries of JSON, YAML and TOML are paired by their keys."""

import json

import pytest

from differential.analyse.edits.cutting import cut
from differential.analyse.syntax.parsed import Parser
from tests.classify.planning import Planned

LOCALES = 50


def parts(path, old, new):
    """For each part of each of git's hunks, its old and its new text, without the spaces."""
    files = Planned({path: old}, {path: new}).classification.change.files
    sides = Parser(files)[path]
    found = []
    for span in files[path].spans:
        cuts = cut(*sides, span)
        for side in (0, 1):
            assert [line for part in cuts for line in part.on(side)] == list(span.on(side))
        found += [
            tuple("".join(file.lines[n].decode().strip() for n in part.on(side)) for side, file in enumerate(sides))
            for part in cuts
        ]
    return found


def as_json(**entries):
    return json.dumps(entries, indent=2) + "\n"


def test_a_manifest_pairs_each_package_with_itself():
    old = as_json(dependencies={"axios": "^1.2.0", "chalk": "^4.1.0", "lodash": "^4.1.0", "zod": "^3.0.0"})
    new = as_json(dependencies={"axios": "^4.1.0", "buffer": "^4.1.0", "lodash": "github:x/lodash#main", "zod": "4"})
    assert parts("package.json", old, new) == [
        ('"axios": "^1.2.0",', '"axios": "^4.1.0",'),
        ('"chalk": "^4.1.0",', ""),
        ("", '"buffer": "^4.1.0",'),
        ('"lodash": "^4.1.0",', '"lodash": "github:x/lodash#main",'),
        ('"zod": "^3.0.0"', '"zod": "4"'),
    ]


@pytest.mark.parametrize(("path", "head", "line"), [("a.yml", "deps:", "  {}: {}"), ("a.toml", "[deps]", "{} = {}")])
def test_other_languages_are_paired_alike(path, head, line):
    old = [line.format("log", '"0.4"'), line.format("rand", '"0.8"')]
    new = [line.format("libc", '"0.4"'), line.format("rand", '["small", "std"]')]
    assert parts(path, *("\n".join([head, *lines, ""]) for lines in (old, new))) == [
        (old[0].strip(), ""),
        ("", new[0].strip()),
        (old[1].strip(), new[1].strip()),
    ]


@pytest.mark.parametrize(("value", "is_renamed"), [("Save it", True), ("", False), (True, False), ("1.0", False)])
def test_only_a_value_with_words_shows_that_a_key_was_renamed(value, is_renamed):
    found = parts("a.json", as_json(save=value, last=1), as_json(store=value, last=1))
    assert len(found) == (1 if is_renamed else 2)


def test_the_comma_of_the_last_entry_stays_with_its_key():
    short, long = as_json(cut="Cut"), as_json(cut="Cut", copy="Cut")
    assert parts("a.json", short, long) == [('"cut": "Cut"', '"cut": "Cut",'), ("", '"copy": "Cut"')]
    assert parts("a.json", long, short) == [('"cut": "Cut",', '"cut": "Cut"'), ('"copy": "Cut"', "")]


def test_the_same_key_under_another_is_another_key():
    old, new = "open:\n  title: One\n", "close:\n  title: Two\n"
    assert parts("a.yml", old, new) == [("open:title: One", ""), ("", "close:title: Two")]


def test_the_entries_inside_a_pair_are_paired():
    old, new = "menu: &a\n  cut: One\n  copy: Two\n", "menu: &b\n  paste: Two more\n  copy: Three\n"
    assert parts("a.yml", old, new)[1:] == [("cut: One", ""), ("", "paste: Two more"), ("copy: Two", "copy: Three")]


def test_the_members_of_a_list_are_paired_by_likeness():
    old = "steps:\n  - uses: actions/cache@v3\n    id: cache-3\n"
    new = "steps:\n  - run: make\n    id: build\n  - uses: actions/cache@v4\n    id: cache-4\n"
    assert ("id: cache-3", "id: cache-4") in parts("a.yml", old, new)


def test_a_file_that_does_not_parse_is_still_covered():
    assert parts("a.json", '{\n"a": 1,\n"b": \n"c": [\n', '{\n"c": 1\n"a": {,\n')


@pytest.mark.parametrize("is_last", [False, True])
@pytest.mark.parametrize("empty_every", [2, 5, LOCALES])
def test_a_key_that_comes_to_every_locale_is_not_paired_with_one_that_goes(is_last, empty_every):
    def locale(number, key):
        text = "" if number % empty_every == 0 else f"{key[::-1]}{number} word{number}"
        others = {"copy": f"copy{number}", "cut": f"cut{number}"}
        return as_json(labels=others | {key: text} if is_last else {key: text} | others)

    planned = Planned(*({f"locales/l{n}.json": locale(n, key) for n in range(LOCALES)} for key in ("share", "zoom")))
    hunks = planned.plan.hunks
    assert not planned.notices("odd_one_out")
    assert not any(hunk.old_count and hunk.new_count for hunk in hunks)
    # A sweep of empty strings has its exemplar, and what stands beside that is read with it.
    assert len({hunk.path for hunk in hunks if hunk.action == "read" and not hunk.listed}) <= 2
    assert sum(hunk.listed for hunk in hunks if hunk.new_count) >= LOCALES - LOCALES // empty_every - 2
