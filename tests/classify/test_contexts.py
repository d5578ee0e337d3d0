"""A sweep must not vouch for a site at which the same tokens do something else."""

import re

import pytest

from tests.classify.planning import Planned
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
        ("a.js", "/* global jQuery */", False),
        ("a.js", "// The global state is kept here.", True),
        ("a.py", "# This file has the encoding: latin-1", False),
        ("a.rs", "/// ```\n/// assert!(half(4) == 2);\n/// ```", False),
        ("a.rs", "//! Halves it.\n//!\n//!     half(4)", False),
        ("a.rs", "/**\n~~~\nhalf(4)\n~~~\n*/", False),
        ("a.sql", "-- +goose Down", False),
        ("a.sql", "-- name: GetUser :one", False),
        ("a.yaml", "# yaml-language-server: $schema=a.json", False),
    ],
)
def test_only_a_plain_comment_is_prose(path, comment, is_prose):
    assert [hunk.prose for hunk in Planned({}, {path: comment + "\n"}).plan.hunks] == [is_prose]


@pytest.mark.parametrize(
    ("path", "text", "is_prose"),
    [
        ("a.php", "<?php\n/**\n * Counts.\n *\n * @param %s $count\n */\nfunction f($count) {}\n", False),
        ("a.rs", "/*!\n```\nlet a = %s;\n```\n*/\n", False),
        ("a.rs", "/// Takes an %s.\n///\n/// ```\n/// f(1);\n/// ```\nfn f() {}\n", True),
        (".github/copilot-instructions.md", "Use %s.\n", False),
        (".github/workflows/triage.md", "Use %s.\n", False),
        (".claude/commands/release.md", "Use %s.\n", False),
        (".cursor/rules/style.mdc", "Use %s.\n", False),
        (".windsurf/rules/style.md", "Use %s.\n", False),
        ("docs/AGENTS.md", "Use %s.\n", False),
        ("CLAUDE.local.md", "Use %s.\n", False),
        ("GEMINI.md", "Use %s.\n", False),
        ("skills/pdf/reference.md", "Use %s.\n", False),
        ("app/prompts/triage.md", "Use %s.\n", False),
        ("app/system_prompt.md", "Use %s.\n", False),
        ("docs/agents.md", "Use %s.\n", True),
        ("docs/commands/plan.md", "Use %s.\n", True),
        ("skills/README.md", "Use %s.\n", True),
        (".github/CONTRIBUTING.md", "Use %s.\n", True),
        (".github/ISSUE_TEMPLATE/bug.md", "Use %s.\n", True),
    ],
)
def test_what_a_tool_or_an_agent_acts_on_is_no_prose(path, text, is_prose):
    planned = Planned({path: text % "int"}, {path: text % "float"})
    assert [(hunk.prose, hunk.listed) for hunk in planned.plan.hunks] == [(is_prose, is_prose)]
