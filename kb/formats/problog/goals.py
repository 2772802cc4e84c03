"""The body of a clause as a formula.

Prolog runs goals from left to right, and we in any order. That differs only where a goal meets a variable that has no
value yet: under `\\+` it then means "for no value", and a test of it is refused.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

from kb.errors import InputError, Place
from kb.formats.problog.arithmetic import Arithmetic
from kb.formats.problog.terms import LIST, Compound, is_a, is_number, variables_of
from kb.language.printer import show
from kb.language.syntax import (
    COMPARISONS,
    FALSE,
    TRUE,
    Atom,
    Formula,
    Op,
    Predicate,
    Rule,
    Term,
    Var,
    conjunction,
    is_op,
    negation,
    operands,
    substitute,
    variables,
)

TYPE_TESTS = (("number", 1), ("integer", 1), ("atom", 1))
UNSUPPORTED = frozenset(
    """! -> *-> | & ~ : :: :- =.. =@= \\=@= @< @=< @> @>= all all_or_none arg assert asserta assertz atom_number call
    call_nc callable clause cmd_args compare compound consult debugprint error findall float functor ground is_list
    length nl nocache nonvar numbervars once possible primitive rational retract retractall sample_uniform1 simple sort
    subquery subsumes_term try_call use_module var write writeln writenl""".split()  # noqa: SIM905
)


def constant(term: Any) -> Term:
    if type(term) is not Compound:
        return term
    if term.args:
        raise term.refusal("the function symbol", "arguments must be names, numbers or variables")
    return term.name


def atom(term: Any, place: Place) -> Atom:
    if type(term) is not Compound:
        raise InputError(f"{show(term)} cannot stand for a predicate", place.find(show(term)))
    if term.name == LIST or (term.name in UNSUPPORTED | {",", ";", "\\+"} and not term.name[0].isalpha()):
        raise term.refusal("here, the operator")
    return Atom(term.name, tuple(map(constant, term.args)))


def helper(purpose: str, place: Place, args: Iterable[Var] = ()) -> Atom:
    """An atom of a new predicate, named after the place that needs it."""
    return Atom(f"{purpose} at {place.file}:{place.line}:{place.column}", tuple(args))


class Goals:
    """Translates the goals of one clause. `helpers` are the rules that this takes."""

    def __init__(self, clause: Any, place: Place, defined: Collection[Predicate], given: Iterable[Var]) -> None:
        self.place, self.defined = place, defined
        self.given = set(given)  # the caller may have bound these
        self.bound: set[Var] = set()
        self.helpers: list[Rule] = []
        self._fresh = (each for n in count(1) if (each := Var(f"V{n}")) not in set(variables_of(clause)))

    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self._fresh.__next__)

    def formula(self, term: Any) -> Formula:
        if type(term) is not Compound:
            raise InputError(f"calling {show(term)} is not supported", self.place.find(show(term)))
        found = self._control(term) or (term.predicate not in self.defined and self._built_in(term))
        found = found or atom(term, self.place)
        if not is_op(found, "not", ",", ";"):
            self.bound.update(variables(found))
        return found

    def _control(self, term: Compound) -> Formula | None:
        name, args, place = term
        match term.predicate:
            case ",", _:
                return conjunction([leaf for arg in args for leaf in operands(self.formula(arg), ",")])
            case ";", _:
                before, after, options = self.bound, set(self.bound), []
                for arg in args:
                    self.bound = set(before)
                    options.append(self.formula(arg))
                    after |= self.bound
                self.bound = after
                return Op(";", tuple(options))
            case "\\+" | "not", 1:
                return self._negation(args[0], place)
            case "forall", 2 if term.predicate not in self.defined:
                exception = Compound(",", (args[0], Compound("\\+", args[1:], place._replace(start=place.end))), place)
                return self._negation(exception, place)
            case "call", _ if args and type(args[0]) is Compound and term.predicate not in self.defined:
                return self.formula(args[0]._replace(args=args[0].args + args[1:]))
            case "true" | "fail" | "false", 0:
                return TRUE if name == "true" else FALSE
        return None

    def _negation(self, goal: Any, place: Place) -> Formula:
        before = set(self.bound)
        inner = self.formula(goal)
        self.bound = before
        own = [each for each in variables(inner) if not self._known(each) and "#not" not in each.name]
        if not own:
            return negation(inner)
        if type(inner) is Atom and all(inner.args.count(each) == 1 for each in own) and inner.predicate in self.defined:
            return negation(substitute(inner, {each: Var(f"_#not{place.start}.{at}") for at, each in enumerate(own)}))
        head = helper("goal", place, filter(self._known, variables(inner)))
        self.helpers.append(Rule(head, inner))
        return negation(head)

    def _known(self, term: Any) -> bool:
        return type(term) is not Var or term in self.bound or term in self.given

    def _built_in(self, term: Compound) -> Formula | None:
        name, args, _ = term
        match term.predicate:
            case "=", 2:
                return Op(name, tuple(map(constant, args)))
            case "==" | "\\==" | "\\=", 2:
                return Op("==" if name == "==" else "\\=", self._tested(term))
            case "atomic", 1:
                return Op(";", tuple(Atom(test, self._tested(term)) for test in ("atom", "number")))
            case predicate if predicate in TYPE_TESTS:
                return Atom(name, self._tested(term))
            case "between", 3:
                return Op(name, tuple(map(constant, args)))
            case "is", 2:
                return self._computing(name, constant(args[0]), args[1])
            case _, 2 if name in COMPARISONS:
                return self._computing(name, *args)
            case "succ", 2:
                return self._sum(constant(args[0]), 1, constant(args[1]))
            case "plus", 3:
                return self._sum(*map(constant, args))
            case "member", 2 if is_a(args[1], LIST):
                self.bound.update(variables_of(args[0]))
                options = [Op("=", (constant(args[0]), constant(item))) for item in args[1].args]
                return options[0] if len(options) == 1 else Op(";", tuple(options))
        if name in UNSUPPORTED:
            raise term.refusal("the built-in")
        return None

    def _tested(self, term: Compound) -> tuple[Term, ...]:
        for arg in term.args:
            if not self._known(arg):
                message = f"`{term.name}` is not supported on {show(arg)}, which has no value yet"
                raise InputError(message, term.place, "put the test after the goal that gives it one")
        return tuple(map(constant, term.args))

    def _computing(self, symbol: str, *sides: Any) -> Formula:
        arithmetic = self.arithmetic()
        test = Op(symbol, tuple(map(arithmetic.expression, sides)))
        self.bound.update(variables(test))
        return conjunction([*arithmetic.steps, test])

    def _sum(self, *terms: Term) -> Formula:
        """`first + second = total`, solved for the one that is least likely to have a value."""
        first, second, total = terms
        unknown = min((total, second, first), key=lambda x: (is_number(x) or x in self.bound, self._known(x)))
        if unknown == total:
            return Op("is", (total, Op("+", (first, second))))
        return Op("is", (unknown, Op("-", (total, second if unknown == first else first))))
