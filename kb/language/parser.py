"""Reading statements."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from kb.errors import InputError, Place, Source
from kb.language.formulas import INFIX, FormulaReader, is_name, is_number, is_quoted, is_variable
from kb.language.printer import show
from kb.language.syntax import (
    TRUE,
    Atom,
    Block,
    Chance,
    Clause,
    Declaration,
    Evidence,
    Formula,
    Group,
    Head,
    Include,
    Member,
    Observation,
    Predicate,
    Query,
    Rule,
    Statement,
    Unfitted,
    Update,
    Var,
    Weighted,
    free_variables,
    is_op,
    with_locals,
)
from kb.numbers import number_text
from kb.stages import stage

GROUPS, DECLARATIONS = ("one_of", "independent", "mass"), ("uncertain", "defined", "crisp")
OPENERS = frozenset(["assert", "retract", "observe", "include", "usually", *GROUPS, *DECLARATIONS])


def parse(source: Source) -> Iterator[Clause]:
    """The statements of a file."""
    with stage("parsing", characters=len(source.text)):
        return iter(list(_Parser(source).clauses(bare="fact")))


def parse_typed(source: Source, bare: str) -> list[Clause]:
    """Typed text, where the last full stop is optional and a bare formula is a `query` or `evidence`."""
    return list(_Parser(source).clauses(bare))


def check_weights(lower: Any, upper: Any, place: Place | None) -> None:
    for weight in (lower, upper):
        if type(weight) is str:
            raise InputError(f"the weight {show(weight)} is not a number", place)
        if type(weight) is not Var and not 0 <= weight.numerator <= weight.denominator:
            hint = f"write {number_text(Fraction(weight, 100))} for a percentage" if 2 <= weight <= 100 else ""
            raise InputError(f"the weight {number_text(weight)} is not between 0 and 1", place, hint)
    if lower is not upper and Var not in (type(lower), type(upper)) and lower > upper:
        low, high = number_text(upper), number_text(lower)
        raise InputError(f"the interval [{high}, {low}] runs backwards", place, f"write [{low}, {high}]")


class _Parser(FormulaReader):
    def clauses(self, bare: str) -> Iterator[Clause]:
        while self.token:
            first = self.index
            item = self._item(bare)
            if self._closed_mass(item) or (not self.token and bare != "fact"):
                self.accept(".")
            else:
                self._full_stop()
            yield Clause(with_locals(item) if self._last_at_least >= first else item, self.place(first))

    def _closed_mass(self, item: Any) -> bool:
        """The closing brace of a mass function ends the statement."""
        statement = item.statement if type(item) is Update else item
        return type(statement) is Group and statement.keyword == "mass" and self.peek(-1) == "}"

    def _full_stop(self) -> None:
        if not self.accept("."):
            raise self.unexpected("a full stop", ends_statement=True)

    def _item(self, bare: str) -> Statement | Query | Update | Include:
        if self.token not in OPENERS and is_name(self.token):
            return self._plain(bare)
        if self.accept("?-"):
            return self._query()
        if self.token in ("assert", "retract"):
            keyword = self.advance()
            wrapped = self._bracket_spans_statement() and self.accept("(")
            statement = self._statement("evidence")
            if wrapped:
                self.expect(")")
            return Update(keyword, statement)
        if self.token == "include" and self.peek()[:1] in ('"', "'") and len(self.peek()) > 1:
            self.advance()
            return Include(self.advance()[1:-1], self.name() if self.accept("as") else None)
        if self._at_observe():
            return Update("assert", self._statement(bare))
        return self._statement(bare)

    def _at_observe(self) -> bool:
        if self.token != "observe":
            return False
        if (following := self.peek()) != "(":
            return following not in INFIX and (self._at_keyword() or self._at_weight(1)) or following == "not"
        ahead = 2  # `observe (a, b)` is an atom, but `observe (a ; b)` cannot be one
        while self.peek(ahead) not in ("(", ")", ";", "=>", "<=>", "\\+", "") and not self._negates(ahead):
            ahead += 1
        return self.peek(ahead) != ")" and not self.touches_next()

    def _negates(self, ahead: int) -> bool:
        return self.peek(ahead) == "not" and self.peek(ahead + 1) not in (",", ")")

    def _observation(self) -> Any:
        self.advance()
        if not self._at_weight():
            return self._plain("evidence")
        start = self.index
        lower, upper = self._interval()
        if {type(lower), type(upper)} & {Var, Unfitted}:
            raise InputError("the weight of an observation must be a number", self.place(start))
        self.expect("::")
        first, formula = self.index, self.formula()
        return Observation(lower, upper, self._evidence(formula, first, stated=False).formula)

    def _directive(self) -> Declaration:
        first = self.index
        self.advance()
        if not self.accept("dynamic"):
            hint = "write `0 :: a, b.` for what never holds, or `?- a.` to ask"
            raise InputError("a statement cannot start with `:-`", self.place(first), hint)
        bracketed = self.accept("(")
        predicates = tuple(self.separated(self._predicate))
        if bracketed:
            self.expect(")")
        return Declaration("dynamic", predicates)

    def _query(self) -> Query:
        return Query(self.formula("entails", tests=True, bars=True), self._guard())

    def _bracket_spans_statement(self) -> bool:
        depth, ahead = int(self.token == "("), 1
        while depth and (token := self.peek(ahead)):
            depth += (token == "(") - (token == ")")
            ahead += 1
        return ahead > 1 and self.peek(ahead) in (".", "")

    def _statement(self, bare: str) -> Any:
        token, following = self.token, self.peek()
        if token == "usually" and following == "::":
            self.advance()
            return self._weighted(1, 1, usually=True)
        if self._at_weight():
            lower, upper = self._interval()
            return self._chance(lower, upper) if self._at_head() else self._weighted(lower, upper)
        if token == ":-":
            return self._directive()
        if self._at_observe():
            return self._observation()
        if token in GROUPS + DECLARATIONS and self._at_keyword() and (token != "crisp" or self.peek(2) == "/"):
            self.advance()
            if token in DECLARATIONS:
                return Declaration(token, tuple(self.separated(self._predicate)))
            return self._mass() if token == "mass" else self._one_of() if token == "one_of" else self._independent()
        return self._plain(bare)

    def _at_weight(self, ahead: int = 0) -> bool:
        if (token := self.peek(ahead)) == "[":
            return True
        ahead += token == "-"
        if not is_number(self.peek(ahead)):
            return (token == "?" or is_variable(token)) and self.peek(ahead + 1) == "::"
        ahead += 3 if self.peek(ahead + 1) == "/" else 1
        return INFIX.get(self.peek(ahead), 0) <= INFIX[","]

    def _at_head(self) -> bool:
        """After a weight: whether one atom follows, and then `<-` or another weight."""
        ahead = 2
        if self.peek(2) == "(":
            while self.peek(ahead) not in (")", ""):
                ahead += 1
            ahead += 1
        following = self.peek(ahead)
        return following == "<-" or (following == ";" and self._at_weight(ahead + 1))

    def _at_keyword(self) -> bool:
        following = self.peek()
        if following == "(":
            return not self.touches_next()
        return following in ("{", "\\+") or is_quoted(following) or (is_name(following) and following != "entails")

    def _plain(self, bare: str) -> Any:
        """A fact, a rule or a bare formula."""
        first = self.index
        if bare == "query":
            return self._query()
        head = self.formula(bars=True)
        if self.token == "::":
            raise InputError("expected a weight before `::`", self.place(first), "write 0.9, [0.8, 0.9] or usually")
        if type(head) is Atom:
            if self.accept(":-"):
                return Rule(head, self.formula(tests=True))
            return Rule(head, TRUE) if Var in map(type, head.args) else head
        if self.token == ":-":
            hint = "for a strict constraint write `1 :: conclusion | condition.`"
            raise InputError("the head of a rule must be one atom", self.place(first), hint)
        return self._evidence(head, first, stated=bare == "fact")

    def _evidence(self, formula: Formula, first: int, stated: bool) -> Evidence:
        place = self.place(first)
        if self.token not in (".", ")", ""):
            self._full_stop()
        if is_op(formula, "|"):
            raise InputError("a conditional needs a weight", place, f"write `0.9 :: {show(formula)}.`")
        self._check(formula, first, tests=False, bars=False)
        if loose := free_variables(with_locals(formula) if self._last_at_least >= first else formula):
            hint = f"to say it of everything, write `1 :: {show(formula)}.`"
            raise InputError(f"evidence cannot have the variable {show(loose[0])}", place.find(loose[0].name), hint)
        if stated and not (is_op(formula, "not") and type(formula.parts[0]) is Atom):  # type: ignore[union-attr]
            hint = f"write `assert {show(formula)}.` to observe it, or `1 :: {show(formula)}.` if it always holds"
            raise InputError("a formula alone is not a statement", place, hint)
        return Evidence(formula)

    def _guard(self) -> Formula:
        return self.formula(tests=True) if self.accept(":-") else TRUE

    def _weight(self) -> Any:
        if not (is_variable(self.token) or is_number(self.token) or self.token == "-"):
            raise self.unexpected("a weight")
        return self.term()

    def _interval(self) -> tuple[Any, Any]:
        first = self.index
        if self.accept("?"):
            return (unfitted := Unfitted(self.place(first).start)), unfitted
        bracketed = self.accept("[")
        weights = self.separated(self._weight)
        if len(weights) > 1 + bracketed and all(type(weight) is int for weight in weights):
            digits = [part.strip() for part in self.place(first + bracketed).text.split(",")]
            pointed = ", ".join(".".join(digits[at : at + 2]) for at in range(0, len(digits), 2))
            raise InputError("a decimal takes a point, not a comma", self.place(first), f"write {pointed}")
        if len(weights) == 1 and bracketed and self.token != "]":
            raise self.unexpected("`,`")
        if len(weights) != 1 + bracketed:
            raise InputError("an interval is written [low, high]", self.place(first))
        if bracketed:
            self.expect("]")
        check_weights(weights[0], weights[-1], self.place(first))
        return weights[0], weights[-1]

    def _weighted(self, lower: Any, upper: Any, usually: bool = False) -> Weighted:
        self.expect("::")
        formula = self.formula(bars=True)
        if self.token == "::":
            raise InputError("one statement takes one weight", self.place(), "for exclusive choices use `one_of`")
        if self.token == "<-":
            hint = "give it a number" if usually else "put the conditions after `<-`"
            raise InputError("a chance rule has a weight and one atom before `<-`", self.place(), hint)
        return Weighted(lower, upper, formula, self._guard(), usually)

    def _predicate(self) -> Predicate:
        name = self.name()
        if not self.accept("/") or not self.token.isdigit() or len(self.token) > 3:
            raise self.unexpected(f"a predicate with its number of arguments, such as {show(name)}/1")
        return name, int(self.number())

    def _head(self, lower: Any, upper: Any) -> Head:
        self.expect("::")
        first, atom = self.index, self.formula("not")
        if type(atom) is not Atom:
            raise InputError("the head of a chance rule must be an atom", self.place(first))
        return Head(atom, lower, upper)

    def _chance(self, lower: Any, upper: Any) -> Chance:
        heads = [self._head(lower, upper)]
        while self.accept(";"):
            heads.append(self._head(*self._interval()))
        return Chance(tuple(heads), self._chance_body())

    def _chance_body(self) -> Formula:
        if not self.accept("<-"):
            hint = "write `<- true` if nothing has to hold first"
            raise InputError("heads with weights of their own make a chance rule, which needs `<-`", self.place(), hint)
        return self.formula(tests=True)

    def _one_of(self) -> Group | Chance:
        first = self.index
        if self.token == "{" and self._at_weight(1):
            entries: Any = self.members(lambda: self._head(*self._interval()))
            return Chance(tuple(head._replace(guard=guard) for head, guard, _ in entries), self._chance_body(), True)
        members = self.members(lambda: self.formula("not"))
        if any(type(member.formula) is not Atom for member in members):
            raise InputError("`one_of` lists atoms, not formulas", self.place(first))
        if self.token == "<-":
            raise InputError("each head of a chance rule needs a weight", self.place(first), "write `0.5 :: head`")
        return Group("one_of", members, TRUE, self._guard())

    def _independent(self) -> Group:
        def formula() -> Formula:
            return self.formula("not")

        def item() -> Formula | Block:
            return Block(self.members(formula)) if self.token == "{" else formula()

        first = self.index
        members = self.members(item) if self.token == "{" else (Member(formula()),)
        if self.accept(","):  # then any braces so far held a block, not the list
            if any(type(member.formula) is Block for member in members):
                raise InputError("a block cannot hold another block", self.place(first))
            opening = Member(Block(members)) if self.peek(first - self.index) == "{" else members[0]
            members = (opening, *map(Member, self.separated(item)))
        if len(members) < 2 and members[0].guard is TRUE:
            raise InputError("`independent` needs two or more formulas", self.place(first))
        return Group("independent", members, self.formula("<=>") if self.accept("|") else TRUE, self._guard())

    def _mass(self) -> Group:
        given = TRUE if self.token == "{" else self.formula()
        self.expect("{")
        members = []
        while not self.accept("}"):
            first = self.index
            lower, upper = self._interval()
            if lower != upper or type(lower) is Unfitted:
                raise InputError("a mass must be one number", self.place(first))
            self.expect("::")
            members.append(Member(self.formula(), self._guard(), lower))
            if self.token != "}":
                self._full_stop()
        return Group("mass", tuple(members), given, self._guard())
