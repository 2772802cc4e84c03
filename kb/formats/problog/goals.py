"""The body of a clause as a formula.

Prolog runs goals from left to right, and we in any order. That differs only where a goal meets a variable that has no
value yet: under `\\+` it then means "for no value", and a test of it is refused. Whether a variable of the head or of
an earlier goal has a value depends on other clauses, so `bindings` decides that from the steps that are noted here.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from fractions import Fraction
from itertools import count
from math import gcd
from typing import Any

from kb.errors import InputError, Place
from kb.formats.problog.arithmetic import Arithmetic
from kb.formats.problog.bindings import FAIL, KNOWN, Either, End, Step, Test, Unify
from kb.formats.problog.order import Repairs, too_early
from kb.formats.problog.terms import INFIX, LIST, PREFIX, Compound, helper, is_a, is_number, named, variables_of
from kb.language.printer import show
from kb.language.syntax import (
    COMPARISONS,
    FALSE,
    TRUE,
    Atom,
    Formula,
    Op,
    Predicate,
    Remark,
    Rule,
    Term,
    Var,
    conjunction,
    is_op,
    negation,
    operands,
    substitute,
    subtrees,
    variables,
)

OPERATORS = frozenset(symbol for symbol in [*INFIX, *PREFIX] if not symbol.isalpha())
TYPE_TESTS = (("number", 1), ("integer", 1), ("atom", 1))
UNSUPPORTED = frozenset(
    """! -> *-> | & ~ : :: :- =.. =@= \\=@= @< @=< @> @>= all all_or_none arg assert asserta assertz atom_number call
    call_in_scope call_nc callable clause cmd_args compare compound consult create_scope dbreference error find_scope
    findall float functor ground is_list length module nocache nonvar numbervars once possible primitive rational
    retract retractall sample_uniform1 simple sort subquery subquery_in_scope subsumes_chk subsumes_term try_call
    unknown use_module var varnumbers""".split()  # noqa: SIM905
)
OUTPUT = ("write", "writeln", "writenl", "debugprint", "nl")


def constant(term: Any) -> Term:
    if type(term) is not Compound:
        return term
    if is_a(term, "/", 2) and all(type(each) is int for each in term.args):
        # In ProbLog 1/2 and 2/4 are different terms, so only one of them may be read as that number.
        if 0 < term.args[0] < term.args[1] and gcd(*term.args) == 1:
            return Fraction(*term.args)
        raise term.refusal("the function symbol", "a ratio in an argument must be below 1 and in lowest terms")
    if term.args:
        raise term.refusal("the function symbol", "arguments must be names, numbers or variables")
    return term.name


def atom(term: Any, place: Place) -> Atom:
    if type(term) is not Compound:
        raise InputError(f"{show(term)} cannot stand for a predicate", place.find(show(term)))
    if term.name == LIST or (term.name in OPERATORS and term.args):
        raise term.refusal("here, the operator")
    return Atom(term.name, tuple(map(constant, term.args)))


def from_caller(body: Formula, loose: Iterable[Var]) -> Formula:
    """A variable that no goal binds would range over its sort. With a test of it, the caller must bind it."""
    tests = [Op("==", (each, each)) for each in loose]
    return conjunction([*operands(body, ","), *tests]) if tests else body


class Goals:
    """Translates the goals of one clause. `helpers` are the rules that this takes, and warnings."""

    def __init__(
        self, clause: Any, place: Place, defined: Collection[Predicate], given: Iterable[Var], repairs: Repairs
    ) -> None:
        self.place, self.defined, self.repairs = place, defined, repairs
        self.given = set(given)  # the caller may have bound these
        self.bound: set[Var] = set()  # by the goals so far
        self.partly_bound: set[Var] = set()  # by some alternatives of a `;`
        self.helpers: list[Rule | Remark] = []
        self.steps: list[Step] = []
        self._fresh = (each for n in count(1) if (each := Var(f"V{n}")) not in set(variables_of(clause)))

    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self._fresh.__next__)

    def formula(self, term: Any) -> Formula:
        if type(term) is not Compound:
            raise InputError(f"calling {show(term)} is not supported", self.place.find(show(term)))
        found = self._control(term) or (term.predicate not in self.defined and self._built_in(term))
        if not found:
            found = atom(term, self.place)
            self.steps.append(found)
        if not is_op(found, "not", ",", ";"):
            self.bound.update(variables(found))
        return found

    def witnessed(self, body: Formula, end: End) -> Formula:
        """A variable that never gets a value ranges over its sort, which may be empty. Any one value will do for it."""
        orphans = [each for each in variables(body) if each in self.repairs.orphans.get(end, ())]
        if not orphans:
            return body
        witness = Op(";", (TRUE, conjunction([Op("=", (each, 1)) for each in orphans])))
        return substitute(conjunction([*operands(body, ","), witness]), {each: named(each) for each in orphans})

    def _aside(self, term: Any) -> tuple[Formula, list[Step]]:
        """A goal with its own steps."""
        outer, self.steps = self.steps, []
        found = self.formula(term), self.steps
        self.steps = outer
        return found

    def _control(self, term: Compound) -> Formula | None:
        name, args, place = term
        match term.predicate:
            case ",", _:
                return conjunction([leaf for arg in args for leaf in operands(self.formula(arg), ",")])
            case ";", _ if args:
                before, after, options = self.bound, [], []
                for arg in args:
                    self.bound = set(before)
                    options.append(self._aside(arg))
                    after.append(self.bound)
                self.bound = set.intersection(*after)
                self.partly_bound |= set.union(*after) - self.bound
                self.steps.append(Either([steps for _, steps in options]))
                return Op(";", tuple(option for option, _ in options))
            case "\\+" | "not", 1:
                return self._negation(term, args[0])
            case "forall", 2 if term.predicate not in self.defined:
                exception = Compound(",", (args[0], Compound("\\+", args[1:], place._replace(start=place.end))), place)
                return self._negation(term, exception)
            case "call", _ if args and type(args[0]) is Compound and term.predicate not in self.defined:
                return self.formula(args[0]._replace(args=args[0].args + args[1:]))
            case "true" | "fail" | "false", 0:
                self.steps += [FAIL] * (name != "true")
                return TRUE if name == "true" else FALSE
        return None

    def _negation(self, term: Compound, goal: Any) -> Formula:
        self._count_on(term, [each for each in variables_of(goal) if self._known(each) or each in self.partly_bound])
        before, place = (set(self.bound), set(self.partly_bound)), term.place
        inner, steps = self._aside(goal)
        self.bound, self.partly_bound = before
        end = End(place, frozenset(self.bound | self.given | self.partly_bound))
        self.steps.append(Either([[*steps, end, FAIL], []]))  # it binds nothing
        own = [each for each in variables(inner) if not self._known(each) and "#not" not in each.name]
        if not own:
            return negation(inner)
        inner = self.witnessed(inner, end)
        if type(inner) is Atom and all(inner.args.count(each) == 1 for each in own) and inner.predicate in self.defined:
            return negation(substitute(inner, {each: Var(f"_#not{place.start}.{at}") for at, each in enumerate(own)}))
        head = helper("goal", place, filter(self._known, variables(inner)))
        self.helpers.append(Rule(head, from_caller(inner, head.args if _branches(inner) else ())))
        return negation(head)

    def _known(self, term: Any) -> bool:
        return type(term) is not Var or term in self.bound or term in self.given

    def _built_in(self, term: Compound) -> Formula | None:
        name, args, _ = term
        match term.predicate:
            case "=", 2:
                self.steps.append(Unify(*map(constant, args)))
                return Op(name, tuple(map(constant, args)))
            case "\\==", 2 if term in self.repairs.idle:
                return TRUE
            case "==" | "\\==" | "\\=", 2:
                return Op("==" if name == "==" else "\\=", self._tested(term))
            case "atomic", 1:
                return Op(";", tuple(Atom(test, self._tested(term)) for test in ("atom", "number")))
            case predicate if predicate in TYPE_TESTS:
                return Atom(name, self._tested(term))
            case "between", 3:
                self._give(variables_of(term))
                return Op(name, tuple(map(constant, args)))
            case "is", 2:
                return self._computing(name, constant(args[0]), args[1])
            case _, 2 if name in COMPARISONS:
                return self._computing(name, *args)
            case "succ", 2:
                return self._sum(constant(args[0]), 1, constant(args[1]))
            case "plus", 3:
                return self._sum(*map(constant, args))
            case "memberchk", 2 if is_a(args[1], LIST):
                self._count_on(term, variables_of(term))
                return self._built_in(term._replace(name="member"))
            case "member", 2 if is_a(args[1], LIST):
                self.bound.update(variables_of(args[0]))
                options = [Op("=", (constant(args[0]), constant(item))) for item in args[1].args]
                items = dict.fromkeys(item if type(item) is Var else KNOWN for item in args[1].args)
                self.steps.append(Either([[Unify(constant(args[0]), item)] for item in items]))
                return options[0] if len(options) == 1 else Op(";", tuple(options))
        if name in OUTPUT:
            self.helpers.append(Remark(f"`{name}` is read as `true`, and prints nothing"))
            return TRUE
        if name in UNSUPPORTED:
            raise term.refusal("the built-in")
        return None

    def _tested(self, term: Compound) -> tuple[Term, ...]:
        args = tuple(map(constant, term.args))
        self._count_on(term, variables_of(term))
        return args

    def _count_on(self, test: Compound, needed: Iterable[Var]) -> None:
        self.steps.append(Test(test, needed := list(needed)))
        for variable in needed:
            if not self._known(variable):
                raise too_early(test, variable)

    def _give(self, computed: Iterable[Var]) -> None:
        """ProbLog stops with an error at arithmetic that lacks a value, so after it all have one."""
        for variable in computed:
            self.bound.add(variable)
            self.steps.append(Unify(variable, KNOWN))

    def _computing(self, symbol: str, *sides: Any) -> Formula:
        arithmetic = self.arithmetic()
        test = Op(symbol, tuple(map(arithmetic.expression, sides)))
        self._give(each for side in sides for each in variables_of(side))
        return conjunction([*arithmetic.steps, test])

    def _sum(self, *terms: Term) -> Formula:
        """`first + second = total`, solved for each one that may have no value."""
        first, second, total = terms
        solved = {total: Op("+", (first, second)), second: Op("-", (total, first)), first: Op("-", (total, second))}
        unbound = [each for each in solved if not is_number(each) and each not in self.bound]
        unknown = [each for each in unbound if not self._known(each)] or unbound or [first]
        self._give(variables(*terms))
        return conjunction([Op("is", (each, solved[each])) for each in unknown])


def _branches(formula: Formula) -> bool:
    return any(is_op(node, ";") for node in subtrees(formula))
