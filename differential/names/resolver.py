"""Evaluate terms across files. A type and its instances are one value, and a term may have several or none."""

import posixpath
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar, assert_never

from differential.languages import language_of
from differential.languages.naming import ANY, Naming, folders_above
from differential.names.homes import declared, read_extensions, visible
from differential.names.sources import NotReadYet, OutOfBounds, Sources, naming_of
from differential.names.terms import (
    CONSTRUCTOR,
    LIBRARY,
    Absolute,
    Call,
    Container,
    Definition,
    Either,
    Fixture,
    Import,
    Item,
    Key,
    Member,
    Mention,
    Module,
    Name,
    Qualified,
    Super,
    Term,
)

T = TypeVar("T")

MOST_STEPS = 1_000  # For one mention. Only modules that all pass on each other's names take more.
DEEPEST = 40  # Definitions and imports that are followed at once. Each takes some ten of Python's thousand frames.


class Items(NamedTuple):
    """The value of a container."""

    values: "Values"


class Returning(NamedTuple):
    """A method that the repository does not declare, but whose result is known."""

    name: str
    values: "Values"


Value = Definition | Absolute | Items | Returning  # `Absolute` is a module or a package here, or a name from a library.
Values = tuple[Value, ...]


class Meaning(NamedTuple):
    definitions: Sequence[Definition] = ()
    is_sure: bool = False  # With no definitions: it surely means none of the repository's.


class Resolver:
    def __init__(self, sources: Sources, removed: Iterable[Definition] = ()) -> None:
        """What is `removed` is found where nothing else is."""
        self._sources = sources
        self._removed: dict[Qualified, list[Definition]] = {}
        for each in removed:
            self._removed.setdefault(each.qualified, []).append(each)
        self._known: dict[Hashable, Values] = {}
        self._located: dict[tuple[str, str, bool], str | None] = {}
        self._following: set[Hashable] = set()
        self._cycles = self._steps = 0

    def meaning(self, path: str, mention: Mention) -> Meaning:
        """It raises what `Sources` raises."""
        self._steps = 0
        is_called = mention.usage in ("call", "override")
        values = self._values(mention.term, path, is_called, mention.arguments)
        if mention.is_static is not None:
            values = tuple(each for each in values if getattr(each, "is_static", None) in (None, mention.is_static))
        found = _definitions(values)
        if mention.usage == "override":
            return self._overridden(found, mention)
        if mention.usage == "call":
            found += [made for each in found if each.kind == "type" for made in self._constructors(each, mention)]
        functions = [each for each in found if each.kind == "function"]
        is_ambiguous = len(functions) > 1 and _naming(functions[0]).has_overloads
        return Meaning(found, bool(values) and not is_ambiguous)

    def _overridden(self, nearest: list[Definition], mention: Mention) -> Meaning:
        """With those that they override in turn."""
        inherited = (each for each in nearest if not each.is_private or _naming(each).overrides_private)
        found = [each for each in inherited if each.kind != "assigned"]
        for each in found:
            found += (above for above in self.overridden_by(each) if above not in found)
        functions = [each for each in found if each.kind == "function"]
        return Meaning(
            found, len({each.qualified for each in functions}) == len(functions) or mention.arguments is None
        )

    def overridden_by(self, member: Definition) -> list[Definition]:
        self._steps = 0
        count = member.arity[1] if member.arity else None
        bases = [base for owner in self.owners_of(member) for base in self._bases(owner)]
        return _definitions(self._each(bases, lambda base: self._member(base, member.name, member.path, count)))

    def may_be_called_on(self, path: str, mention: Mention, method: Definition) -> bool:
        """The receiver's type is the method's own, or one of its bases."""
        types = self.owners_of(method)
        for each in types:
            types += (base for base in _definitions(self._bases(each)) if base not in types)
        if isinstance(mention.term, Member):
            receivers = self._instances(self._values(mention.term.of, path))
        else:
            scope = mention.term.scope if isinstance(mention.term, Name) else ()
            receivers = self._each(range(len(scope)), lambda stop: self._selves(scope[: stop + 1], path))
        return any(each in types for each in receivers)

    def owners_of(self, member: Definition) -> list[Definition]:
        term = member.owner or Absolute(member.qualified[:-1])
        return [each for each in _definitions(self._values(term, member.path)) if each.kind == "type"]

    def implements(self, path: str, declared: Mention, wanted: Definition) -> bool:
        """Where types are structural: the type of the declared method has all the methods of `wanted`'s interface."""
        if not (_naming(wanted).is_structural and wanted.kind == "prototype"):
            return False
        self._steps, files = 0, self._sources.files
        required = [each for each in files[wanted.path].definitions if each.qualified[:-1] == wanted.qualified[:-1]]
        methods = [each for each in files[path].definitions if each.line == declared.line and each.kind == "function"]

        def has(owner: Definition, method: Definition) -> bool:
            return any(own.arity == method.arity for own in _definitions(self._member(owner, method.name, path)))

        return any(all(has(owner, each) for each in required) for own in methods for owner in self.owners_of(own))

    def may_inherit(self, member: Definition) -> bool:
        """Its type has a base from a library, which may have any member."""
        self._steps = 0
        types = self.owners_of(member) if member.is_member else []
        types += [added for each in types for added in _definitions(self._added(each, each.name, "extension"))]
        for each in types:
            for term in each.bases:
                bases = _definitions(self._values(term, each.path))
                if not bases:
                    return True
                types += (base for base in bases if base not in types)
        return False

    def _constructors(self, made: Definition, mention: Mention) -> list[Definition]:
        name = _naming(made).constructor
        if name:
            return _definitions(self._member(made, name, made.path, mention.arguments))
        return _definitions(_fitting(self._declared((*made.qualified, CONSTRUCTOR), made.path), mention.arguments))

    # Terms

    def _values(self, term: Term, path: str, is_called: bool = False, count: int | None = None) -> Values:
        """`count` is the number of arguments that it is called with."""
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise OutOfBounds
        match term:
            case None | Super():
                return ()
            case Name():
                return _preferred(self._name(term, path, count), is_called)
            case Member(Super(_, overridden), name) if name in overridden:
                return (LIBRARY,)
            case Member(Super(bases), name):
                inherited = (self._values(Member(base, name), path, is_called, count) for base in bases)
                return next(filter(_definitions, inherited), ())
            case Member(of, name):
                owners = self._instances(self._receiver(of, path, term.is_static))
                return _preferred(self._each(owners, lambda owner: self._member(owner, name, path, count)), is_called)
            case Key(callee, name):
                types = [each for each in _definitions(self._values(callee, path)) if each.kind == "type"]
                fields = _definitions(self._each(types, lambda each: self._member(each, name, path)))
                return tuple(each for each in fields if each.kind == "variable") or (LIBRARY,)
            case Call(callee, arguments):
                return self._each(self._values(callee, path, True, arguments), self._result)
            case Container(item):
                return (Items(self._instances(self._values(item, path))),)
            case Item(of, or_itself):
                held = self._instances(self._values(of, path))
                return self._each(
                    held, lambda each: each.values if isinstance(each, Items) else (each,) if or_itself else ()
                )
            case Either(terms):
                options = [self._values(each, path, is_called, count) for each in terms]
                values = tuple(dict.fromkeys(value for option in options for value in option))
                return values if all(options) else tuple(each for each in values if not isinstance(each, Absolute))
            case Absolute(qualified):
                is_type = len(qualified) > 1 or (qualified and _naming_at(path).module == "package")
                return (self._declared(qualified, path) if is_type and term != LIBRARY else ()) or (term,)
            case Module(source):
                found = self._locate(source, path)
                return (LIBRARY,) if found is None else (Absolute((found,)),)
            case Fixture():
                return self._fixture(term, path)
            case _:
                assert_never(term)

    def _receiver(self, term: Term, path: str, is_static: bool) -> Values:
        values = self._values(term, path)
        return (Absolute((term.name,)),) if not values and is_static and isinstance(term, Name) else values

    def _each(self, values: Iterable[T], find: Callable[[T], Values]) -> Values:
        """All are tried, so that one batch reads what they all need."""
        found: list[Value] = []
        is_waiting = False
        for value in values:
            try:
                found += find(value)
            except NotReadYet:
                is_waiting = True
        if is_waiting:
            raise NotReadYet
        return tuple(found if len(found) < 2 else dict.fromkeys(found))

    def _instances(self, values: Values) -> Values:
        """A variable stands for its value. So does a function whose members are asked for, as it is a getter."""

        def instance(value: Value) -> Values:
            if isinstance(value, Returning):
                return value.values
            if not isinstance(value, Definition) or value.kind == "type":
                return (value,)
            return self._once(("value", *value[:4]), lambda: self._instances(self._values(value.value, value.path)))

        return self._each(values, instance)

    def _result(self, callee: Value) -> Values:
        if isinstance(callee, Definition):
            return () if callee.kind in ("variable", "assigned") else self._instances((callee,))
        if not isinstance(callee, Absolute):
            return self._instances((callee,))
        # A library's function may return anything, but its type makes one of its own.
        return (callee,) if callee.qualified[-1][:1].isupper() else ()

    def _once(self, key: Hashable, find: Callable[[], Values], is_final: bool = False) -> Values:
        """What is needed to find itself is nothing there. What rests on that is not kept, unless it `is_final`."""
        if key in self._known:
            return self._known[key]
        if key in self._following or len(self._following) > DEEPEST:
            self._cycles += 1
            return ()
        cycles = self._cycles
        self._following.add(key)
        try:
            values = find()
        finally:
            self._following.remove(key)
        if is_final or cycles == self._cycles or not self._following:
            self._known[key] = values
        return values

    # Scopes

    def _name(self, term: Name, path: str, count: int | None) -> Values:
        return self._once(("name", path, term, count), lambda: self._find_name(term, path, count))

    def _find_name(self, term: Name, path: str, count: int | None) -> Values:
        naming, (name, scope, is_type) = _naming_at(path), term
        if name in naming.module_words:
            return (Absolute((self._locate(name, path, is_implied=True) or path,)),)
        self._sources.require([path], name)
        for stop in range(len(scope), -1, -1):
            space = scope[:stop]
            if naming.has_implicit_self and (owners := self._selves(space, path)):
                found = self._each(owners, lambda owner: self._member(owner, name, path, count, is_bare=True))
                found = found or self._imported(path, space, name)
            else:
                found = _fitting(self._in_space(space, name, path, sees_imports=True), count)
                # Only a class's own body may name its members so, and only where assignments declare them.
                if not (naming.has_implicit_self or (stop == len(scope) and language_of(path).assignment_declares)):
                    found = tuple(each for each in found if not (isinstance(each, Definition) and each.is_member))
            if is_type:  # A field may be named after its type.
                found = tuple(each for each in found if not _is_field(each))
            if found:
                return found
        for shared in (folder + each for each in naming.shared_imports for folder in folders_above(path)):
            if self._sources.has(shared):
                self._sources.require([shared], name)
                if found := self._from_wildcards(shared, (), name):
                    return found
        if implied := self._locate(name, path, is_implied=True):
            return (Absolute((implied,)),)
        # It is a library's type, unless a file is named after it. Then the build may import it.
        is_type = name[:1].isupper() and not (naming.shared_imports and self._sources.named_after(name))
        return (Absolute((name,)),) if is_type or name in naming.builtin_types else ()

    def _selves(self, scope: Qualified, path: str) -> Values:
        """The type whose members are in scope here without a dot."""

        def find() -> Values:
            own = [each for each in self._sources.parsed(path).definitions if each.qualified == scope]
            if extended := [each.owner for each in own if each.owner]:
                return self._values(extended[0], path)
            # A method that stands outside its class names it.
            is_in_file = len(scope) > len(self._sources.parsed(path).package)
            may_be_outside = is_in_file and _naming_at(path).has_outer_methods
            found = own or (_definitions(self._declared(scope, path)) if may_be_outside else [])
            return tuple(each for each in found if each.kind == "type")[:1]

        return self._once(("self", path, scope), find)

    def _in_space(self, space: Qualified, name: str, path: str, sees_imports: bool) -> Values:
        """`path` is the file whose imports count."""
        qualified = (*space, name)
        imported = self._imported(path, space, name) if sees_imports else ()
        if imported and _naming_at(path).module != "file":
            return imported
        return (
            self._declared(qualified, path) + imported
            or (self._from_wildcards(path, space, name) if sees_imports else ())
            or tuple(visible(self._removed.get(qualified, ()), path))
            or (
                (Absolute(qualified),)
                if qualified in self._sources.spaces and _naming_at(path).module == "package"
                else ()
            )
        )

    def _imported(self, path: str, scope: Qualified, name: str) -> Values:
        def follow(each: Import) -> Values:
            return self._once(("import", path, each), lambda: self._imported_values(each.term, path))

        return self._each(self._sources.imports.get((path, scope, name), ()), follow)

    def _imported_values(self, term: Term, path: str) -> Values:
        """All that have the name, since a function and a module may share one."""
        if isinstance(term, Member):
            owners = self._instances(self._receiver(term.of, path, True))
            return self._each(owners, lambda owner: self._member(owner, term.name, path))
        return self._values(term, path)

    def _from_wildcards(self, path: str, scope: Qualified, name: str) -> Values:
        def find() -> Values:
            files = {each.qualified[0]: each for each in spaces if isinstance(each, Absolute) and self._is_file(each)}
            others = [each for each in spaces if each not in files.values()]
            found: list[Definition] = []
            # An index may pass on the names of a hundred files, of which one matters.
            for choose in (self._sources.likely_to_declare, self._sources.may_pass_on):
                chosen = choose(name, files) if len(files) > 1 else list(files)
                self._sources.require(chosen, name)
                likely = [*others, *(files[each] for each in chosen)]
                if found := _definitions(self._each(likely, lambda space: self._member(space, name, path))):
                    break
            return tuple([each for each in found if not each.is_private] or found)

        imports, key = self._sources.imports.get((path, scope, ANY), ()), ("wildcards", path, scope)
        if not imports or key in self._following:  # One wildcard is not looked for through the others.
            return ()
        spaces = self._once(key, lambda: self._each(imports, lambda each: self._values(each.term, path)), is_final=True)
        return self._once(("any", path, scope, name), find)

    def _is_file(self, module: Absolute) -> bool:
        return len(module.qualified) == 1 and self._sources.has(module.qualified[0])

    def _fixture(self, term: Fixture, path: str) -> Values:
        """One may ask for the fixture that it replaces, so its own scope does not count."""
        name, scope = term
        shared = (folder + _naming_at(path).shared_fixtures for folder in folders_above(path))
        spaces = [scope[:stop] for stop in range(len(scope), 0, -1)] + [
            (each,) for each in shared if self._sources.has(each)
        ]
        for space in spaces:
            self._sources.require(space[:1], name)
            found = [
                each for each in _definitions(self._in_space(space, name, space[0], True)) if each.qualified != scope
            ]
            if found:
                return tuple(each for each in found if each.is_function and each.is_fixture) or (LIBRARY,)
        return ()

    def _locate(self, source: str, path: str, is_implied: bool = False) -> str | None:
        naming = _naming_at(path)
        # Only where modules nest does the file matter, and not just its folder.
        key = source, path if is_implied or naming.inline_modules else posixpath.dirname(path), is_implied
        if key not in self._located:
            self._located[key] = (naming.locate_implied if is_implied else naming.locate)(source, path, self._sources)
        return self._located[key]

    def _declared(self, qualified: Qualified, asker: str) -> Values:
        """What has this whole name, as one file sees it."""
        return self._once(("declared", qualified, asker), lambda: tuple(declared(self._sources, qualified, asker)))

    # Members

    def _member(self, owner: Value, name: str, path: str, count: int | None = None, is_bare: bool = False) -> Values:
        naming = _naming_at(path)
        if isinstance(owner, Items):
            if name in naming.item_methods:
                return (Returning(name, owner.values),)
            return (Returning(name, (owner,)),) if name in naming.same_methods else (LIBRARY,)
        if isinstance(owner, Returning):
            return ()
        if isinstance(owner, Absolute):
            return _fitting(self._in_module(owner, name, path), count)
        found = self._once(
            ("member", owner.path, owner.qualified, name, count), lambda: self._in_type(owner, name, count)
        )
        return found or ((Returning(name, (owner,)),) if name in naming.same_methods and not is_bare else ())

    def _in_module(self, module: Absolute, name: str, path: str) -> Values:
        naming, space = _naming_at(path), module.qualified
        if naming.module == "file" and space and naming_of(space[0]):
            if self._sources.has(space[0]):  # A package need not have a file of its own.
                self._sources.require(space[:1], name)
                if found := self._in_space(space, name, space[0], sees_imports=True):
                    return found
            implied = self._locate(name, space[0], is_implied=True)
            return (Absolute((implied,)),) if implied else ()
        is_ours = naming.module != "file" and space[:1] != LIBRARY.qualified
        found = self._in_space(space, name, path, sees_imports=False) if is_ours else ()
        return found or self._added(module, name) or (Absolute((*space, name)),)

    def _in_type(self, owner: Definition, name: str, count: int | None) -> Values:
        qualified = (*owner.qualified, name)
        own = self._declared(qualified, owner.path)
        if not own and name not in _naming(owner).same_methods:
            read_extensions(self._sources, owner, name)
        own = tuple(dict.fromkeys(own + self._added(owner, name)))
        assigned = tuple(each for each in _definitions(own) if each.kind == "assigned")
        if found := _fitting(tuple(each for each in own if each not in assigned), count):
            return found
        for base in self._bases(owner):
            if inherited := _definitions(self._member(base, name, owner.path, count)):
                # What the type assigns itself tells more of the value than what a base assigns.
                return assigned if assigned and inherited[0].kind == "assigned" else tuple(inherited)
        return assigned or _fitting(tuple(self._removed.get(qualified, ())), count)

    def _added(self, owner: Definition | Absolute, name: str, kind: str = "function") -> Values:
        """What other declarations add to a type from outside."""
        candidates = (each for each in self._sources.added_to_types.get(name, ()) if each.kind == kind)
        return tuple(each for each in candidates if owner.qualified in self._owner_names(each))

    def _owner_names(self, added: Definition) -> list[Qualified]:
        owners = self._once(("owner", *added[:4]), lambda: self._values(added.owner, added.path))
        return [each.qualified for each in owners if not isinstance(each, Items | Returning)]

    def _bases(self, owner: Definition) -> Values:
        def find() -> Values:
            parts = _definitions(
                (*self._declared(owner.qualified, owner.path), *self._added(owner, owner.name, "extension"))
            )
            found = (
                base for part in parts for term in part.bases for base in self._instances(self._values(term, part.path))
            )
            return tuple(dict.fromkeys(found))

        return self._once(("bases", owner.path, owner.qualified), find)


def _naming_at(path: str) -> Naming:
    return naming_of(path) or Naming()


def _naming(definition: Definition) -> Naming:
    return _naming_at(definition.path)


def _definitions(values: Iterable[Value]) -> list[Definition]:
    return [each for each in values if isinstance(each, Definition)]


def _is_field(value: Value) -> bool:
    return isinstance(value, Definition) and value.is_member and value.kind != "type"


def _fitting(values: Values, count: int | None) -> Values:
    """Without the overloads that take another number of arguments."""
    return tuple(each for each in values if not isinstance(each, Definition) or each.takes(count))


def _preferred(values: Values, is_called: bool) -> Values:
    """A function may share its name with a field, a module or a type."""
    alike = tuple(each for each in values if (isinstance(each, Definition) and each.is_function) == is_called)
    return alike or values
