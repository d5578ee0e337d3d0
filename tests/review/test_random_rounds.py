"""Rounds of random edits, moves, rebases, marks, undos and comments, in a real repository."""

import itertools
import json
import random

import pytest

from differential.model.kinds import CONTEXT
from tests.review.test_rounds import signed

ROUNDS = 5


class Author:
    """Each line with words is one of a kind, so the test can tell it from any other."""

    def __init__(self, dice):
        self.dice, self.numbers = dice, itertools.count()

    def fresh(self, most):
        words = (
            "".join(self.dice.choices("abcdefgh", k=7)) + str(next(self.numbers))
            for _ in range(self.dice.randint(1, most))
        )
        return [self.dice.choice([word] * 4 + ["", "}"]) for word in words]

    def amended(self, lines, spare):
        dice, lines = self.dice, list(lines)
        for _ in range(dice.randint(1, 4)):
            at = dice.randint(0, len(lines))
            taken, lines[at : at + dice.randint(0, 3)] = lines[at : at + 1], []
            back = [line for line in dice.sample(spare, 1) + taken if line not in lines]
            to = dice.choice([at, at, dice.randint(0, len(lines))])
            lines[to:to] = dice.choice([self.fresh(6), self.fresh(2), [], back[:1]])
        return lines

    def rebased(self, base, head):
        """The target gains lines above one that both have."""
        brought, line = self.fresh(3), self.dice.choice([None, *worded(set(base) & set(head))])
        places = [text.index(line) if line else 0 for text in (base, head)]
        return [[*text[:at], *brought, *text[at:]] for text, at in zip((base, head), places, strict=True)]


def worded(lines):
    return sorted(line for line in lines if line.strip("}"))


def file(lines):
    return {"a.conf": "".join(f"{line}\n" for line in lines)}


def lines_of(hunks, base, head):
    """With their signs."""
    return {
        sign + line
        for hunk in hunks
        for sign, side, text in (("-", "old", base), ("+", "new", head))
        for line in text[hunk[f"{side}_start"] - 1 :][: hunk[f"{side}_count"]]
    }


@pytest.mark.parametrize("seed", range(8))
def test_no_line_is_seen_that_was_not_marked_and_no_comment_is_lost(repo, seed):
    dice = random.Random(seed)
    author = Author(dice)
    base = author.fresh(30) + author.fresh(30)
    head = author.amended(author.amended(base, base), base)
    repo.change(file(base), file(head))
    marked, standing, commented = set(), set(), []
    heads_marked = []
    for _ in range(ROUNDS):
        every_hunk = repo.plan()["hunks"]
        hunks = [hunk for hunk in every_hunk if hunk["action"] == "read"]
        seen, shown = lines_of([hunk for hunk in hunks if hunk["seen"]], base, head), signed(repo, "--list")
        assert seen <= marked

        # What is near a seen line was there when something was marked, or is itself a part of the change.
        known = set().union(*heads_marked, (line[1:] for line in lines_of(every_hunk, base, head) if line[0] == "+"))
        for at, line in enumerate(head):
            if worded([line]) and f"+{line}" in seen:
                assert set(worded(head[max(at - CONTEXT, 0) : at + CONTEXT + 1])) <= known

        assert {f"-{line}" for line in standing - set(head)} <= set(shown), "a marked line went without a word"
        standing = {line for line in standing if line in head and f"-{line}" not in shown}

        comments = json.loads(repo.run("comments", "--format", "json").stdout)
        assert sorted(each["body"] for each in comments) == sorted(commented)
        for each in comments:
            if each["body"] in head:
                assert (each["line"], each["changed"]) == (head.index(each["body"]) + 1, False)
            else:
                assert each["changed"]
        commented.append(dice.choice(worded(head)))
        repo.run("comment", f"a.conf:{head.index(commented[-1]) + 1}", "-m", commented[-1])

        if chosen := [hunk for hunk in hunks if dice.random() < 0.7]:
            repo.mark(*(hunk["id"] for hunk in chosen))
            heads_marked.append(head)
            if dice.random() < 0.2 and not seen:
                repo.mark("--undo", *(hunk["id"] for hunk in chosen))
            else:
                marks = lines_of(chosen, base, head)
                marked |= marks
                standing |= {line for line in worded(set(head) - set(base)) if f"+{line}" in marks}
        if dice.random() < 0.4:
            base, head = author.rebased(base, head)
            repo.git("checkout", "-qf", "main")
            repo.commit(file(base))
            repo.git("checkout", "-qB", "topic")
        head = author.amended(head, base)
        repo.commit(file(head))
