"""The statements of the language, as immutable trees that compare by structure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

from kb.errors import Place
from kb.functions import FUNCTIONS


class Var(NamedTuple):
    """A variable. Each `_` gets a name of its own that starts with `_#`."""

    name: str


LOCAL = "#local"  # ends the name of a variable that belongs to a comprehension in `at_least`

Constant = str | int | Fraction
Term = Constant | Var
Row = tuple[Constant, ...]
Predicate = tuple[str, int]
Binding = Mapping[Var, Any]


class Atom(NamedTuple):
    name: str
    args: tuple[Any, ...] = ()

    @property
    def predicate(self) -> Predicate:
        return self.name, len(self.args)


@dataclass(frozen=True, slots=True)
class Op:
    """A connective over formulas, or a built-in test or arithmetic operator over terms.

    The parts of `at_least` are its count, and then formulas or one Member with a guard.
    """

    symbol: str
    parts: tuple[Any, ...]


Formula = Atom | Op
TRUE, FALSE = Op(",", ()), Op(";", ())

COMPARISONS = ("<", "=<", ">", ">=", "=:=", "=\\=")
BUILTINS = frozenset(["=", "==", "\\=", "is", "between", *COMPARISONS])
FUNCTION_NAMES = frozenset(name for name, _ in FUNCTIONS)
ARITHMETIC = frozenset(["+", "-", "*", "/", "mod", *FUNCTION_NAMES])
BINDING_POWER = {
    "entails": 1,
    "|": 2,
    "<=>": 3,
    "=>": 4,
    ";": 5,
    ",": 6,
    "not": 7,
    **dict.fromkeys(BUILTINS - {"between"}, 8),
    "+": 9,
    "-": 9,
    "*": 10,
    "/": 10,
    "mod": 10,
}


@dataclass(frozen=True, slots=True)
class Rule:
    head: Atom
    body: Formula


@dataclass(frozen=True, slots=True)
class Unfitted:
    """The weight `?`, as both ends of an interval. `start` is its offset in the source."""

    start: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Weighted:
    lower: Any
    upper: Any
    formula: Formula
    guard: Formula = TRUE
    usually: bool = False


class Member(NamedTuple):
    """An entry between braces. With a guard it stands for all its instances."""

    formula: Formula | Block
    guard: Formula = TRUE
    mass: Any = None


@dataclass(frozen=True, slots=True)
class Block:
    """Members of `independent` among which nothing is assumed."""

    members: tuple[Member, ...]


@dataclass(frozen=True, slots=True)
class Group:
    """A `one_of`, `independent` or `mass` statement."""

    keyword: Literal["one_of", "independent", "mass"]
    members: tuple[Member, ...]
    given: Formula = TRUE
    guard: Formula = TRUE


class Head(NamedTuple):
    """An outcome of a chance rule. With a guard it stands for all its instances."""

    atom: Atom
    lower: Any
    upper: Any
    guard: Formula = TRUE


@dataclass(frozen=True, slots=True)
class Chance:
    """A chance rule. It picks at most one head or, if `exhaustive`, exactly one."""

    heads: tuple[Head, ...]
    body: Formula = TRUE
    exhaustive: bool = False


@dataclass(frozen=True, slots=True)
class Declaration:
    """`uncertain`, `defined` or `crisp`; or `dynamic`, which only says that there may be no clauses."""

    kind: str
    predicates: tuple[Predicate, ...]


@dataclass(frozen=True, slots=True)
class Evidence:
    formula: Formula


@dataclass(frozen=True, slots=True)
class Observation:
    """Uncertain evidence: all things considered, the ground formula now has this probability."""

    lower: Any
    upper: Any
    formula: Formula


@dataclass(frozen=True, slots=True)
class Query:
    formula: Formula
    guard: Formula = TRUE


@dataclass(frozen=True, slots=True)
class Update:
    """An `assert` or a `retract`. To `observe` is to assert an Observation."""

    keyword: str
    statement: Statement


@dataclass(frozen=True, slots=True)
class Include:
    path: str
    name: str | None = None  # of the predicate that a table gives


@dataclass(frozen=True, slots=True)
class Remark:
    """In place of a statement: a reader's warning about its file."""

    message: str


Statement = Atom | Rule | Weighted | Group | Chance | Declaration | Evidence | Observation


def unreachable(node: NoReturn) -> NoReturn:
    """Ends a dispatch on kinds, so that mypy names any kind that it leaves out."""
    raise TypeError(f"unexpected {node!r}")


class Clause(NamedTuple):
    """A statement and where it was written. Rows that came as data have no place."""

    statement: Any
    place: Place | None
    asserted: bool = False


Node = TypeVar("Node")
_LEAVES = frozenset([Var, str, int, Fraction, bool, type(None), Unfitted, Declaration])


def children(node: Any) -> Sequence[Any]:
    kind = type(node)
    if kind is Op:
        return node.parts
    if kind is Atom:
        return node.args
    if kind in _LEAVES:
        return ()
    return node if isinstance(node, tuple) else [getattr(node, name) for name in getattr(node, "__match_args__", ())]


def atoms(node: Any, guards: bool = True) -> Iterator[Atom]:
    """The atoms of a formula or statement, in written order. Without `guards`, none from a comprehension's guard."""
    found, stack = [], [node]
    while stack:
        kind = type(node := stack.pop())
        if kind is Atom:
            found.append(node)
        elif kind is Op:
            stack += node.parts[::-1]
        elif kind is Member and not guards:
            stack.append(node.formula)
        elif kind not in _LEAVES:
            stack += children(node)[::-1]
    return iter(found)


def subtrees(node: Any, guards: bool = True) -> list[Any]:
    found, stack = [], [node]
    while stack:
        found.append(node := stack.pop())
        if type(node) not in _LEAVES:
            stack += children(node)[::-1] if guards or type(node) is not Member else [node.formula]
    return found


def variables(*nodes: Any) -> list[Var]:
    """The distinct variables, in written order, but for those that are local to an `at_least`."""
    return list({node: None for node in subtrees(nodes) if type(node) is Var and not node.name.endswith(LOCAL)})


def wildcards(statement: Any) -> set[Var]:
    """Variables that start with `_` and stand once. Under `not` they mean "for no value"."""
    found = [node for node in subtrees(statement) if type(node) is Var and node.name[0] == "_"]
    return {variable for variable, count in Counter(found).items() if count == 1} if found else set()


def negated_wildcards(statement: Any) -> set[Var]:
    wild = wildcards(statement)
    return wild and wild.intersection(subtrees(tuple(node for node in subtrees(statement) if is_op(node, "not"))))


def free_variables(statement: Any) -> list[Var]:
    """The variables that a statement has an instance for each value of."""
    found = variables(statement)
    hidden = negated_wildcards(statement) if found else ()
    return [variable for variable in found if variable not in hidden]


def substitute(node: Node, binding: Binding) -> Node:
    tree: Any = node
    kind = type(tree)
    if kind is Atom:
        tree = Atom(tree.name, tuple([binding.get(arg, arg) for arg in tree.args]))
    elif kind is Op:
        tree = Op(tree.symbol, tuple([substitute(part, binding) for part in tree.parts])) if tree.parts else tree
    elif kind is Var:
        tree = binding.get(tree, tree)
    elif kind is Member:  # a group may have very many
        guard = tree.guard if tree.guard is TRUE else substitute(tree.guard, binding)
        mass = binding.get(tree.mass, tree.mass) if type(tree.mass) is Var else tree.mass
        tree = Member(substitute(tree.formula, binding), guard, mass)
    elif kind not in _LEAVES:
        parts = [substitute(child, binding) for child in children(tree)]
        tree = tuple(parts) if kind is tuple else kind(*parts)
    return tree


def canonical(statement: Node) -> Node:
    """The same for statements that differ only in the names of their variables."""
    if not (found := dict.fromkeys(node for node in subtrees(statement) if type(node) is Var)):
        return statement
    wild = negated_wildcards(statement)
    names = (f"{'_' * (old in wild)}{at}{LOCAL * old.name.endswith(LOCAL)}" for at, old in enumerate(found))
    return substitute(statement, dict(zip(found, map(Var, names), strict=True)))


def with_locals(statement: Node) -> Node:
    """Mark each variable that stands only in `at_least` comprehensions whose guards have it."""
    nodes = subtrees(statement)
    outside = Counter(node for node in nodes if type(node) is Var)
    for member in (part for node in nodes if is_op(node, "at_least") for part in node.parts if type(part) is Member):
        bound = set(variables(member.guard))
        outside.subtract(node for node in subtrees(member) if type(node) is Var and node in bound)
    return substitute(statement, {variable: Var(variable.name + LOCAL) for variable, n in outside.items() if n <= 0})


def match(pattern: Atom, args: Iterable[Any]) -> dict[Var, Any] | None:
    """The binding that gives `pattern` these arguments. None among them matches anything."""
    binding: dict[Var, Any] = {}
    for term, value in zip(pattern.args, args, strict=True):
        if value is not None and value != (binding.setdefault(term, value) if type(term) is Var else term):
            return None
    return binding


def operands(formula: Formula, symbol: str) -> list[Formula]:
    """The conjuncts (for `,`) or disjuncts (for `;`) of a formula, however they are bracketed."""
    if type(formula) is Op and formula.symbol == symbol:
        return [leaf for part in formula.parts for leaf in operands(part, symbol)]
    return [formula]


def split_condition(query: Formula) -> tuple[Formula, list[Formula]]:
    """What a query asks, and the conjuncts of its written condition."""
    written = list[Formula]()
    while isinstance(query, Op) and query.symbol == "|":
        query, written = query.parts[0], operands(query.parts[1], ",") + written
    return query, written


def observed_formula(statement: Atom | Evidence) -> Formula:
    return statement.formula if isinstance(statement, Evidence) else statement


def conjunction(formulas: Iterable[Formula]) -> Formula:
    parts = tuple(formulas)
    return parts[0] if len(parts) == 1 else Op(",", parts)


def negation(formula: Formula) -> Op:
    return Op("not", (formula,))


def is_op(node: Any, *symbols: str) -> bool:
    return type(node) is Op and node.symbol in symbols


def in_row_order(rows: Collection[Row]) -> list[Row]:
    try:
        return sorted(rows)
    except TypeError:  # a name has met a number
        return sorted(rows, key=row_order)


def row_order(row: Iterable[Term]) -> list[tuple[int, Term]]:
    """A sort key that puts numbers before names, and names before variables."""
    return [(1 if type(value) is str else 2 if type(value) is Var else 0, value) for value in row]
