"""What the target's rules make of each file: folded, held for close reading, or neither. See spec/trust.md."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from differential.findings.packages.formats import is_lockfile, try_parse
from differential.globs import matcher
from differential.model.change import (
    ABSENT,
    NEW,
    OLD,
    RULES_FILE,
    SUBMODULE,
    SYMLINK,
    Change,
    FileChange,
    Rules,
    Version,
)
from differential.model.classification import FilePolicy
from differential.model.kinds import Hold
from differential.policy.generated import banner_line, generator_glob
from differential.policy.roles import rank_of, role_of

RELOCATED_FROM = 95  # Percent. Below it a renamed file was rewritten; see adrs/0004-trust-the-target.md.
MOST_DRAWN_OPEN = 20  # Changed lines. A hand edit is usually this small, and they fit on one screen.
LONGEST_LEGIBLE = 300  # Bytes in a line, without spaces. Nobody reads a longer one in a diff.

_LOCKFILE = "a well-known lockfile"


class PathRules(NamedTuple):
    """All that the rules say of one path, whatever the file holds."""

    holds_rules: bool
    always_close: bool
    not_generated: bool
    named: str | None  # The rule that calls it generated, and is enough even for a new file.
    lockfile: bool  # By its name. Enough for a new file only if that parses as one.
    generator_glob: str | None  # Enough only for a file that the target already has there.

    @property
    def is_generated_path(self) -> bool:
        return bool(self.named or self.lockfile or self.generator_glob)


class Rulebook:
    def __init__(self, rules: Rules) -> None:
        # On a file system that ignores case, git reads `.GitAttributes` too.
        self._rule_files = {path.casefold() for path in (RULES_FILE, *rules.files)}
        self._generated = matcher(rules.generated)
        self._not_generated = matcher(rules.not_generated)
        self._always_close = matcher(rules.always_close)

    def of(self, version: Version) -> PathRules:
        path, folded = version.path, version.path.casefold()
        return PathRules(
            holds_rules=folded in self._rule_files or folded.rpartition("/")[2] == ".gitattributes",
            always_close=self._always_close(path),
            not_generated=version.generated_attribute is False or self._not_generated(path),
            named=self._named(version),
            lockfile=is_lockfile(path),
            generator_glob=generator_glob(path),
        )

    def is_ordinary(self, version: Version) -> bool:
        """Of a file outside the change: no rule holds it, and nothing says that it is generated."""
        rules = self.of(version)
        return not (rules.holds_rules or rules.always_close or _sign(version, rules))

    def sign(self, version: Version) -> str | None:
        """What says that it is generated, in words."""
        return _sign(version, self.of(version))

    def _named(self, version: Version) -> str | None:
        if version.generated_attribute:
            return "marked as generated in the target's .gitattributes"
        return "named by a generated glob" if self._generated(version.path) else None


def policies_of(change: Change, rules: Rules) -> Mapping[str, FilePolicy]:
    book = Rulebook(rules)
    return {path: _policy(file, book) for path, file in change.files.items()}


def _policy(file: FileChange, book: Rulebook) -> FilePolicy:
    new = book.of(file.new)
    old = book.of(file.old) if file.status == "renamed" else new
    rewritten = file.rename_similarity is not None and file.rename_similarity < RELOCATED_FROM
    hold: Hold | None = None
    generated = None
    if old.holds_rules or new.holds_rules:
        hold = "rules"
    elif old.always_close or new.always_close:
        hold = "always_close"
    else:
        generated = _generated(file, old, new, is_new=rewritten or file.status == "added")
        hold = "rewritten" if rewritten and not generated else None
    crosses_rule = file.status == "renamed" and (
        _in_force(old) != _in_force(new) or rank_of(file.old.path) != rank_of(file.path)
    )
    drawn_open = bool(generated) and _has_few_legible_lines(file) and _is_unexplained(file, new)
    return FilePolicy(role_of(file.path), rank_of(file.path), generated, hold, crosses_rule, drawn_open)


def _is_unexplained(file: FileChange, rules: PathRules) -> bool:
    """Only its path or its banner folds it: the target does not name it, and no list of packages stands for it."""
    if not rules.lockfile:
        return not rules.named
    old, new = try_parse(file.old), try_parse(file.new)
    if not new:
        return True
    before, after = ({(entry.name, entry.words) for entry in side.entries} if side else set() for side in (old, new))
    return before == after


def _has_few_legible_lines(file: FileChange) -> bool:
    """A bundle's one long line may change beside a line that a person added, so as many long ones are allowed."""
    lines = (
        version.lines[number].split()
        for span in file.spans
        for side, version in ((OLD, file.old), (NEW, file.new))
        for number in span.on(side)
    )
    # Blank lines and runs of spaces cost nothing to read, so padding hides nothing.
    lengths = [sum(map(len, words)) for words in islice(filter(None, lines), 2 * MOST_DRAWN_OPEN + 1)]
    legible = sum(length <= LONGEST_LEGIBLE for length in lengths)
    return 0 < legible <= MOST_DRAWN_OPEN and len(lengths) - legible <= MOST_DRAWN_OPEN


def _in_force(rules: PathRules) -> tuple[bool, ...]:
    return tuple(map(bool, rules))


def _generated(file: FileChange, old: PathRules, new: PathRules, *, is_new: bool) -> str | None:
    """A file is folded only if it was generated before the change and still is after it.

    A rewritten rename is as good as a deletion and a new file, and must pass as both.
    """
    if old.not_generated or new.not_generated or {file.old.mode, file.new.mode} & {SYMLINK, SUBMODULE}:
        return None
    was = _sign(file.old, old)
    if file.old.mode != ABSENT and not was:
        return None
    if new.lockfile and not new.named and file.new.data.strip():
        # It must parse if it is new, was empty or parsed before. One that is beyond us on both sides gets a notice.
        listing = try_parse(file.new)
        if is_new:
            return _LOCKFILE if listing and (listing.entries or listing.members) else None
        if not listing and (try_parse(file.old) or not file.old.data.strip()):
            return None
    if is_new:
        return new.named
    return was if file.new.mode == ABSENT or _sign(file.new, new) else None


def _sign(version: Version, rules: PathRules) -> str | None:
    if rules.named:
        return rules.named
    if rules.lockfile:
        return _LOCKFILE
    if rules.generator_glob:
        return f"in a well-known generator path, {rules.generator_glob}"
    return "a generator's banner in its leading comment" if banner_line(version.path, version.data) else None
