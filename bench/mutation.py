"""Switch off each condition in verify/ in turn, and list those that no test misses.

A mutant is killed only if it changes a verdict: it accepts a forged proof or plan, or rejects a true one. Other words
for the same verdict do not count, so a condition that another one covers survives.

The tests run once. Each time that one calls the verifier, every mutant that is still alive is given the same call.
"""

import ast
import copy
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import pytest

from differential.analyse.syntax.parsed import Parser
from differential.analyse.workers import Workers
from differential.verify import plan, proofs

ROOT = Path(__file__).resolve().parent.parent
MODULES = ("raw", "replay", "blocks", "sites", "proofs", "plan")  # Each imports only those before it.
TESTS = ("test_forged_blocks.py", "test_forged_sites.py", "test_forged_plans.py", "test_lexer_bugs.py")


class Mutant(NamedTuple):
    description: str
    modules: dict[str, ModuleType]


def mutations(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each is an expression, and what to put in its place."""
    match node:
        case ast.If(test=ast.Name("TYPE_CHECKING")):
            pass
        case ast.If(test=test) | ast.IfExp(test=test):
            yield test, ast.Constant(False)
            yield test, ast.Constant(True)
        case ast.BoolOp(op, values):
            for value in values:
                yield value, ast.Constant(isinstance(op, ast.And))
        case ast.Expr(ast.YieldFrom(value)):
            yield value, ast.Tuple([], ast.Load())
        case ast.comprehension(ifs=tests):
            for test in tests:
                yield test, ast.Constant(True)
    if isinstance(node, ast.For | ast.comprehension) and isinstance(node.iter, ast.Tuple):
        for left_out in node.iter.elts:  # As in a check of both sides.
            yield node.iter, ast.Tuple([each for each in node.iter.elts if each is not left_out], ast.Load())
    if isinstance(node, ast.Set) and len(node.elts) > 1:
        for left_out in node.elts:
            yield node, ast.Set([each for each in node.elts if each is not left_out])


def mutants() -> Iterator[Mutant]:
    trees = {name: ast.parse((ROOT / f"differential/verify/{name}.py").read_text()) for name in MODULES}
    sound = {name: compile(tree, name, "exec") for name, tree in trees.items()}
    for name, tree in trees.items():
        for old, new in (each for node in ast.walk(tree) for each in mutations(node)):
            mutated = ast.fix_missing_locations(copy.deepcopy(tree, {id(old): new}))
            description = f"{name}.py:{old.lineno}: {ast.unparse(old)} → {ast.unparse(new)}"
            yield Mutant(description, loaded(sound | {name: compile(mutated, name, "exec")}))


def loaded(codes: dict[str, Any]) -> dict[str, ModuleType]:
    """A private copy of the package."""
    package = ModuleType("differential.verify")
    modules = {name: ModuleType(f"differential.verify.{name}") for name in codes}
    vars(package).update(modules)
    with patch.dict(sys.modules, {module.__name__: module for module in (package, *modules.values())}):
        for name, code in codes.items():
            exec(code, vars(modules[name]))
    return modules


def rejects(check: Callable[..., list[Any]], *arguments: object) -> bool:
    try:
        return bool(check(*arguments))
    except Exception:  # In the product too, a check that stops has failed.
        return True


class InProcess:
    """Stands for the workers, since a mutant cannot be pickled."""

    def __init__(self, files: Any) -> None:
        self._parser = Parser(files)

    def ask(self, work: Callable[..., Any], questions: dict[str, Any]) -> dict[str, Any]:
        return {path: work(self._parser, path, question) for path, question in questions.items()}


def main() -> None:
    alive = list(mutants())
    total, killed = len(alive), Counter[str]()

    def judged(module: str, check: Callable[..., list[Any]], *arguments: object) -> list[Any]:
        failures = check(*arguments)
        for mutant in list(alive):
            if rejects(getattr(mutant.modules[module], check.__name__), *arguments) != bool(failures):
                alive.remove(mutant)
                killed["accepted a forgery" if failures else "rejected what is true"] += 1
        return failures

    check_proofs, check_plan = proofs.failed_proofs, plan.plan_failures

    def failed_proofs(classification: Any, _: Workers, *rest: object) -> list[Any]:
        return judged("proofs", check_proofs, classification, InProcess(classification.change.files), *rest)

    with (
        patch.object(proofs, "failed_proofs", failed_proofs),
        patch.object(plan, "plan_failures", lambda *arguments: judged("plan", check_plan, *arguments)),
    ):
        status = pytest.main(["-q", "--tb=short", *(str(ROOT / "tests/verify" / name) for name in TESTS)])
    for mutant in alive:
        print(mutant.description)
    print(f"{total} mutants:", *(f"{number} {how}," for how, number in killed.items()), f"{len(alive)} survived")
    raise SystemExit(1 if status or alive else 0)


if __name__ == "__main__":
    main()
