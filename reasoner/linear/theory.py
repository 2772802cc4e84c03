"""A Problem's statements as constraints of the linear core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from kb.ground.circuit import FALSE, TRUE, Circuit, Nodes
from kb.ground.problem import Conditional, Independent, Mass, OneOf, Problem, is_default, is_strict, literals_of
from kb.ground.problem import Constraint as Statement
from kb.numbers import Number, total
from reasoner.linear.core import feasible
from reasoner.linear.system import Constraint, ExactlyOne, System, always, between
from reasoner.workspace import Workspace

if TYPE_CHECKING:
    from typing_extensions import assert_never

Result = TypeVar("Result")


class Question(NamedTuple):
    """P(target | given) in a theory. `images` maps the Problem's nodes to those of the theory's circuit."""

    theory: Theory
    target: int
    given: int
    images: dict[int, int]


def pose(problem: Problem, workspace: Workspace) -> Question:
    """Problems that differ only in their query and evidence share one theory, and so its solved parts."""
    assert not problem.mechanisms, "choices are not linear"
    last = max(map(abs, chain.from_iterable(map(literals_of, problem.constraints))), default=TRUE)
    key = problem.nodes[: last + 1], problem.constraints
    theory = workspace.theories.get(key, lambda: Theory(*key, workspace), last)
    asked, images = Circuit(problem.nodes), _Identity(last)
    literals = [problem.target, problem.condition, *problem.evidence]
    for at, atom in enumerate(node for node in range(last + 1, len(asked.nodes)) if asked.nodes[node] is None):
        images[atom] = theory.spare_atom(at)
    target, *conditions = asked.copy_into(theory.circuit, literals, images)
    return Question(theory, target, theory.circuit.all_of(conditions), images)


class _Identity(dict[int, int]):
    """Maps each node up to `last` to itself."""

    def __init__(self, last: int) -> None:
        self._last = last

    def __contains__(self, node: object) -> bool:
        return node <= self._last or super().__contains__(node)  # type: ignore[operator]

    def __missing__(self, node: int) -> int:
        return node


class Theory:
    """`system` has every statement but `independent`, with `usually` read as 1.

    `owners` says whose each of its constraints is.
    """

    def __init__(self, nodes: Nodes, statements: Sequence[Statement], workspace: Workspace) -> None:
        self.circuit, self.statements = Circuit(nodes), statements
        self.defaults = [index for index, statement in enumerate(statements) if is_default(statement)]
        self.independent: list[int] = []
        self.overlapping: list[int] = []  # mass functions that needed a selector
        self._spare: list[int] = []
        self._analyses: dict[Any, Any] = {}
        self.strict = [index for index, statement in enumerate(statements) if is_strict(statement)]
        self.lowered: list[list[Constraint]] = [[] for _ in statements]
        for index, statement in sorted(enumerate(statements), key=lambda each: type(each[1]) is Mass):
            if isinstance(statement, Conditional):
                self.lowered[index] = between(self.circuit, *statement[:4])
            elif isinstance(statement, OneOf):
                self.lowered[index] = [ExactlyOne(statement.members)]
            elif isinstance(statement, Mass):  # last, since it reads the strict statements
                self.lowered[index] = self._lower_mass(index, statement, workspace)
            elif isinstance(statement, Independent):
                self.independent.append(index)
            elif TYPE_CHECKING:
                assert_never(statement)
        self.system, self.owners = self.select(range(len(statements)))

    def select(self, statements: Iterable[int]) -> tuple[System, list[int]]:
        """The system of just these statements, and the statement behind each of its constraints."""
        owned = [(constraint, index) for index in statements for constraint in self.lowered[index]]
        return System(self.circuit, [constraint for constraint, _ in owned]), [index for _, index in owned]

    @cached_property
    def without_defaults(self) -> System:
        return self.select(at for at, statement in enumerate(self.statements) if not is_default(statement))[0]

    def conditional(self, index: int) -> Conditional:
        statement = self.statements[index]
        assert isinstance(statement, Conditional)
        return statement

    def shared(self, analysis: Callable[[Theory, Workspace], Result], workspace: Workspace) -> Result:
        """One analysis of this theory for all its queries."""
        if analysis not in self._analyses:
            self._analyses[analysis] = analysis(self, workspace)
        return self._analyses[analysis]

    def spare_atom(self, number: int) -> int:
        """An atom that no statement speaks of."""
        while len(self._spare) <= number:
            self._spare.append(self.circuit.atom())
        return self._spare[number]

    def _lower_mass(self, index: int, mass: Mass, workspace: Workspace) -> list[Constraint]:
        """P(A | S) >= Bel(A) for every A just when each mass can be spent on worlds of its own focal set."""
        circuit, constraints = self.circuit, list[Constraint]()
        shares: dict[int, Number] = {}
        for focus, share in zip(mass.members, mass.masses, strict=True):
            if share and focus != TRUE:
                shares[focus] = shares.get(focus, 0) + share
        whole, choices = total(shares.values()), list(shares)
        if not self.exclusive(choices, workspace, mass.given):
            self.overlapping.append(index)
            choices = [circuit.atom() for _ in shares]
            constraints.append(ExactlyOne((*choices, circuit.atom())))
            constraints += [
                always(-circuit.both(k, mass.given, -focus)) for k, focus in zip(choices, shares, strict=True)
            ]
        for choice, share in zip(choices, shares.values(), strict=True):
            constraints += between(circuit, choice, mass.given, share, share if whole == 1 else 1)
        return constraints

    def exclusive(self, events: Sequence[int], workspace: Workspace, given: int = TRUE) -> bool:
        """Whether the strict statements let no two of these events hold together."""
        strict = self.select(self.strict)[0]
        distinct = set(events)
        if len(events) == len(distinct) and any(distinct.issubset(group.events) for group in strict.constraints):
            return True
        clash = self.circuit.any_of(-demand for demand in self.circuit.exactly_one(events)[:-1])
        return clash == FALSE or feasible(strict, self.circuit.both(clash, given), workspace).value is None
