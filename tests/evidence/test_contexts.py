"""A sweep must not vouch for a site at which the same tokens do something else."""

import re

import pytest

from tests.evidence.planning import Planned
from tests.support import ROOT


def cases():
    """Each has the sweep's diff, with `§` for a site's number, and below a line of `~~` that of the other site."""
    text = (ROOT / "fixtures/cases/contexts.txt").read_text(encoding="utf-8")
    for title, *bodies in re.findall(r"^== (.*)\n((?:[-+ ].*\n)+)~~\n((?:[-+ ].*\n)+)", text, re.MULTILINE):
        diffs = [body.replace("⇥", "\t").split("\n")[:-1] for body in bodies]
        sides = [["".join(line[1:] + "\n" for line in diff if line[0] != sign) for sign in "+-"] for diff in diffs]
        yield pytest.param(title.split()[0], *sides, id=title)


@pytest.mark.parametrize(("path", "usual", "other"), list(cases()))
def test_the_sweep_is_skipped_and_the_other_site_is_read(path, usual, other):
    before, after = (
        {path.replace("§", str(n)): (other if n == 5 else usual)[side].replace("§", str(n)) for n in range(12)}
        for side in (0, 1)
    )
    planned = Planned(before, after)
    assert {hunk.action for hunk in planned.plan.hunks if hunk.path == path.replace("§", "5")} == {"read"}
    assert len(planned.read_paths) <= 2


@pytest.mark.parametrize(
    ("path", "comment", "is_prose"),
    [
        ("a.py", "# Waits twice as long each time.", True),
        ("a.py", "# TODO: wait longer", True),
        ("a.go", "// Package a does one thing.", True),
        ("A.java", "/**\n * Adds them.\n *\n * @param a the first\n */", True),
        ("a.rs", "/// # Errors\n/// If `a` is empty.".replace("# ", ""), True),
        ("a.js", "// https://example.invalid/why", True),
        ("a.sh", "#!/bin/sh", False),
        ("a.py", "# pylint: skip-file", False),
        ("a.py", "# nosec", False),
        ("a.rb", "# frozen_string_literal: true", False),
        ("a.go", "//go:embed static", False),
        ("a.go", "// +kubebuilder:validation:Required", False),
        ("a.ts", '/// <reference types="node" />', False),
        ("a.js", "/* istanbul ignore next */", False),
        ("a.js", "// some-new-linter off", False),
        ("a.js", "/**\n * Runs in a browser.\n * @jest-environment jsdom\n */", False),
        ("a.sql", "-- +goose Down", False),
        ("a.sql", "-- name: GetUser :one", False),
        ("a.yaml", "# yaml-language-server: $schema=a.json", False),
    ],
)
def test_only_a_plain_comment_is_prose(path, comment, is_prose):
    assert [hunk.prose for hunk in Planned({}, {path: comment + "\n"}).plan.hunks] == [is_prose]
