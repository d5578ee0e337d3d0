"""The uses of some definitions, among the files that hold their names."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from differential.languages import language_of
from differential.languages.naming import shared_depth
from differential.model.plan import Reference
from differential.names.resolver import Meaning, Resolver
from differential.names.sources import BYTES_A_FILE, Sources, naming_of, runtime_at
from differential.names.terms import CONSTRUCTOR, Definition, Holder, Member, Mention
from differential.policy.roles import role_of

Key = TypeVar("Key", bound=Hashable)

ROOM_TO_FOLLOW = 1_500_000  # Bytes of the files that imports, bases and results lead to.


class Use(NamedTuple):
    path: str
    mention: Mention

    @property
    def is_in_test(self) -> bool:
        return self.mention.is_inline_test or role_of(self.path) == "test"

    @property
    def reference(self) -> Reference:
        mention = self.mention
        usage = "use" if mention.usage in ("import", "declaration") else mention.usage
        name = mention.holders[-1].name if mention.holders else ""
        return Reference(name, self.path, mention.line + 1, False, usage, self.is_in_test)


class Users(NamedTuple):
    uses: list[Use]  # One for each line, in order.
    unresolved: int


class Test(NamedTuple):
    path: str
    holder: Holder

    @property
    def is_case(self) -> bool:
        """It is no helper or fixture."""
        return self.holder.is_test_case

    def reference(self, is_changed: bool) -> Reference:
        symbol = (self.path, self.holder.scope) if is_changed else None
        return Reference(self.holder.name, self.path, self.holder.line + 1, is_changed, in_test=True, symbol=symbol)


def tests_among(uses: Iterable[Use]) -> list[Test]:
    found = []
    for use in uses:
        if use.is_in_test and (holders := use.mention.holders):
            cases = [each for each in holders if each.is_test_case]
            found.append(Test(use.path, (cases or holders)[-1]))
    return list(dict.fromkeys(found))


def word_for(definition: Definition) -> str:
    """What its users write. A constructor is called by the name of its type."""
    naming = naming_of(definition.path)
    is_constructor = naming and definition.name in (CONSTRUCTOR, naming.constructor) and len(definition.qualified) > 1
    return definition.qualified[-2 if is_constructor else -1]


def read_holders(
    sources: Sources,
    holders: Mapping[str, Collection[str]],
    targets: Sequence[Definition],
    other_words: Collection[str] = (),
    done: Collection[str] = (),
) -> Counter[str]:
    """Parses the files that could use the targets, while there is room. For each word, it counts those left over."""
    homes = defaultdict(list)
    for each in targets:
        homes[word_for(each)].append(each)
    reached = {
        word: [
            path
            for path in paths
            if naming_of(path) and path not in done
            if word in other_words or any(_can_reach(path, each) for each in homes[word])
        ]
        for word, paths in holders.items()
    }
    # A rare name is soon done, and a common one is most often meant near its home.
    places = [
        (len(paths), -max((shared_depth(path, each.path) for each in homes[word][:1]), default=0), path, word)
        for word, paths in reached.items()
        for path in paths
    ]
    places.sort()
    texts = sources.read(list(dict.fromkeys(path for _, _, path, _ in places))[: sources.room // BYTES_A_FILE])
    words: dict[str, list[str]] = defaultdict(list)
    for _, _, path, word in places:
        if word in other_words or path not in texts or any(_may_use(sources, path, each) for each in homes[word]):
            words[path].append(word)
    sources.parse(words)
    sources.room = ROOM_TO_FOLLOW
    return Counter(word for path in words.keys() - sources.files.keys() for word in words[path])


def _can_reach(path: str, target: Definition) -> bool:
    if runtime_at(path) != runtime_at(target.path) or (role_of(target.path) == "test" and role_of(path) != "test"):
        return False
    if language_of(path).folder_is_module and not target.name[:1].isupper():
        return posixpath.dirname(path) == posixpath.dirname(target.path)
    naming = naming_of(target.path)
    is_hidden = target.is_private and naming is not None and naming.module == "package"
    return path == target.path or not is_hidden


def _may_use(sources: Sources, path: str, target: Definition) -> bool:
    """By its text. Where a member needs a dot, most files that hold a name such as `new` or `drop` do not."""
    naming = naming_of(path)
    if not naming or naming.has_implicit_self or not target.is_member or word_for(target) != target.name:
        return True
    text, name = sources.read([path])[path], target.name.encode()
    if target.qualified[-2].encode() in text or re.search(rb"[.>]\s*%b\b" % re.escape(name), text):
        return True
    # What is added to a type from outside is neither inherited nor overridden.
    return not target.owner and (b"::" + name in text or sources.may_declare(path, target.name))


def find_users(sources: Sources, targets: Mapping[Key, Sequence[Definition]]) -> dict[Key, Users]:
    """Among the mentions that `sources` has read."""
    resolver = Resolver(sources)
    named: dict[str, list[tuple[Key, Definition]]] = defaultdict(list)
    keys: dict[tuple[object, ...], Key] = {}
    for key, definitions in targets.items():
        for each in definitions:
            named[word_for(each)].append((key, each))
            keys[_identity(each)] = key
    mentions = [
        Use(path, mention)
        for path in sorted(sources.files)
        for mention in sources.files[path].mentions
        if mention.word in named and mention.usage not in ("import", "declaration")
    ]

    def judge(use: Use) -> tuple[set[Key], set[Key]]:
        """The targets that it surely means, and those that it may."""
        rivals = [(key, each) for key, each in named[use.mention.word] if _can_mean(use, each)]
        if not rivals:
            return set(), set()
        meaning = resolver.meaning(use.path, use.mention)
        meant = {keys[_identity(each)] for each in meaning.definitions if _identity(each) in keys}
        if use.mention.usage == "override":
            meant |= {key for key, each in rivals if resolver.implements(use.path, use.mention, each)}
        # Which overload it is does not matter if all are one target.
        if meaning.is_sure or (
            len(meant) == 1 and all(_identity(each) in keys for each in meaning.definitions if each.kind == "function")
        ):
            return meant, {
                key for key, each in rivals if key not in meant and _may_dispatch(resolver, use, meaning, each)
            }
        return set(), meant if meaning.definitions else {key for key, each in rivals if may_mean(use, each)}

    uses: dict[Key, dict[tuple[str, int], Use]] = {key: {} for key in targets}
    doubts: Counter[Key] = Counter()
    for use, verdict in zip(mentions, sources.run(judge, mentions), strict=True):
        meant, possible = verdict or (set(), {key for key, each in named[use.mention.word] if may_mean(use, each)})
        doubts.update(possible)
        for key in meant:
            uses[key].setdefault((use.path, use.mention.line), use)
    return {key: Users(list(found.values()), doubts[key]) for key, found in uses.items()}


def _identity(definition: Definition) -> tuple[object, ...]:
    return definition.path, definition.line, definition.qualified


def _can_mean(use: Use, target: Definition) -> bool:
    naming, term = naming_of(use.path), use.mention.term
    needs_member = naming and naming.has_paths_apart and isinstance(term, Member) and not term.is_static
    return _can_reach(use.path, target) and (target.is_member or not needs_member)


def may_mean(use: Use, target: Definition) -> bool:
    """For a mention of which nothing is known but its form."""
    naming, mention = naming_of(use.path), use.mention
    if mention.usage == "override" or not naming or not _can_reach(use.path, target):
        return False
    if not target.takes(mention.arguments) and word_for(target) == target.name:
        return False
    if isinstance(mention.term, Member) or mention.term is None:
        return target.is_member and word_for(target) == target.name
    return naming.has_implicit_self or not target.is_member


def _may_dispatch(resolver: Resolver, use: Use, meaning: Meaning, target: Definition) -> bool:
    """A call of a base's method may run an override."""
    is_call_of_method = use.mention.usage == "call" and any(each.is_member for each in meaning.definitions)
    if not (is_call_of_method and target.is_member and word_for(target) == target.name) or use.mention.is_of_super:
        return False
    is_override = any(each in meaning.definitions for each in resolver.overridden_by(target))
    return is_override and resolver.may_be_called_on(use.path, use.mention, target)
