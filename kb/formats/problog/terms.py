"""Prolog terms, read by operator precedence with ProbLog's operators."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from kb import limits
from kb.errors import InputError, Place, Source
from kb.language.formulas import is_name, is_variable
from kb.language.syntax import Atom, Var
from kb.language.tokens import COMMENT, NAME_PART, Tokens
from kb.numbers import Number, read_decimal

# For each operator: its priority, and the greatest priorities of its left and right operands.
INFIX = {
    symbol: (priority, priority - (kind[0] == "x"), priority - (kind[2] == "x"))
    for priority, kind, symbols in [
        (1200, "xfx", ":- <- -->"),
        (1100, "xfy", "; |"),
        (1050, "xfy", "-> *->"),
        (1000, "xfy", ", &"),
        (999, "xfx", ":: ~"),
        (700, "xfx", r"= \= == \== < =< > >= =:= =\= is as =.. =@= \=@= @< @=< @> @>="),
        (600, "xfy", ":"),
        (500, "yfx", r"+ - /\ \/ xor # ><"),
        (400, "yfx", "* / // mod rem div rdiv << >>"),
        (200, "xfy", "** ^"),
    ]
    for symbol in symbols.split()
}
PREFIX = {":-": 1199, "?-": 1199, "dynamic": 1149, "\\+": 900, "not": 900, "-": 200, "+": 200, "\\": 200}
CHAINED = (",", ";")  # these hold any number of operands, so that a long body is no deep tree
LIST = "[]"

NUMBER = r"0x[0-9a-fA-F]+|(?:[0-9]+(?:\.[0-9]+)?|(?<![\w)\]'\"])\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
QUOTED = r"'(?:[^'\\\n]|\\.|'')*'" + r'|"(?:[^"\\\n]|\\.)*"'
SYMBOL = "|".join(re.escape(each) for each in sorted([*INFIX, *PREFIX], key=len, reverse=True) if not each.isalpha())
TOKEN = re.compile(rf"\s*(?:{COMMENT}|\A#![^\n]*|({NUMBER}|{NAME_PART}+|{QUOTED}|/\*.*|{SYMBOL}|.)|\Z)", re.S)


class Compound(NamedTuple):
    """A name with arguments, perhaps none. Other terms are numbers and variables."""

    name: str
    args: tuple[Any, ...]
    place: Place

    @property
    def predicate(self) -> tuple[str, int]:
        return self.name, len(self.args)

    def refusal(self, role: str, hint: str = "") -> InputError:
        what = "a list" if self.name == LIST else f"{role} {self.name}/{len(self.args)}"
        return InputError(f"{what} is not supported", self.place, hint)


def is_a(term: Any, name: str, *arities: int) -> bool:
    return type(term) is Compound and term.name == name and (not arities or len(term.args) in arities)


def is_number(term: Any) -> bool:
    return isinstance(term, int | Fraction)


def operands(term: Any, name: str) -> list[Any]:
    return [leaf for part in term.args for leaf in operands(part, name)] if is_a(term, name) else [term]


def variables_of(term: Any) -> Iterator[Var]:
    if type(term) is Var:
        yield term
    elif type(term) is Compound:
        for arg in term.args:
            yield from variables_of(arg)


def named(variable: Var) -> Var:
    """With a name if it is `_`, so that it can be written twice."""
    return Var(variable.name.replace("#", "G"))


def helper(purpose: str, place: Place, args: Iterable[Any] = ()) -> Atom:
    """An atom of a new predicate, named after the place that needs it."""
    return Atom(f"{purpose} at {place.file}:{place.line}:{place.column}", tuple(args))


def sentences(source: Source) -> Iterator[tuple[Any, Place]]:
    """Each term that ends with a full stop."""
    parser = _Parser(source)
    while parser.token:
        first, term = parser.index, parser.term(1200, 0)
        if not parser.accept("."):
            raise parser.unexpected("a full stop", ends_statement=True)
        yield term, parser.place(first)


class _Parser(Tokens):
    def __init__(self, source: Source) -> None:
        super().__init__(source, TOKEN)
        self._numbers: dict[str, Number] = {}  # by token, since most come many times

    def term(self, loosest: int, depth: int) -> Any:
        if depth > limits.NESTING.most:
            raise limits.NESTING.exceeded(self.place())
        left, priority, symbol = self._primary(depth + 1), 0, ""
        while (operator := INFIX.get(self.token)) and operator[0] <= loosest and priority <= operator[1]:
            if symbol == "^" and operator[0] == INFIX["*"][0]:
                message = f"ProbLog takes this `{self.token}` into the exponent"
                raise InputError(message, self.place(), "add brackets, or write `**` for `^`")
            place, symbol, (priority, _, right) = self.place(), self.advance(), operator
            limits.NESTING.check(depth := depth + 1, place)
            parts = [left, self.term(right - (symbol in CHAINED), depth)]
            while symbol in CHAINED and self.accept(symbol):
                parts.append(self.term(right - 1, depth))
            left = Compound(symbol, tuple(parts), place)
        return left

    def unexpected(self, wanted: str, ends_statement: bool = False) -> InputError:
        error = super().unexpected(wanted, ends_statement)
        if error.message.startswith("expected"):
            error.hint = ""  # it would be about our own language
        return error

    def _primary(self, depth: int) -> Any:
        token = self.token
        if "a" <= token[:1] <= "z":
            return self._named(depth)
        if "0" <= token.lstrip(".")[:1] <= "9":
            return self._number()
        if is_variable(token):
            self.advance()
            return Var(f"_#{self.index}" if token == "_" else token)
        if self.accept("("):
            inner = self.term(1200, depth)
            self.expect(")")
            return inner
        if token == "[":
            place, _ = self.place(), self.advance()
            items = () if self.token == "]" else self._arguments(depth)
            if self.token == "|":
                raise InputError("a list is not supported", place)
            self.expect("]")
            return Compound(LIST, items, place)
        return self._named(depth)

    def _number(self) -> Number:
        if (token := self.token).isdigit() and len(token) < 20:
            return int(self.advance())
        if token not in self._numbers:
            limits.DIGITS.check(len(token), self.place())
            self._numbers[token] = int(token, 16) if token.startswith("0x") else read_decimal(token, self.place())
        return self._numbers[self.advance()]

    def _named(self, depth: int) -> Any:
        token, place = self.token, self.place()
        quoted, applied = len(token) > 1 and token[0] in "'\"", self.peek() == "(" and self.touches_next()
        bare = self.peek() in (",", ")", "]", ".", ":-", "<-")  # an operator is then a name
        operator = token in PREFIX or (token in INFIX and token not in CHAINED and (applied or bare))
        if not (quoted or is_name(token) or operator or token in ("!", "?")):
            raise self.unexpected("a term")
        self.advance()
        if applied and token not in (":-", "\\+"):
            self.advance()
            args = self._arguments(depth)
            self.expect(")")
        elif token in PREFIX and not bare:
            args = (self.term(PREFIX[token], depth),)
        else:
            args = ()
        if token == "-" and len(args) == 1 and is_number(args[0]):
            return -args[0]
        if quoted and token[0] == "'":  # a string keeps its quotes, since it differs from the name
            token = re.sub(r"''|\\['\\]", lambda found: found[0][1], token[1:-1])
        return Compound(token, args, place)

    def _arguments(self, depth: int) -> tuple[Any, ...]:
        args: list[Any] = []
        while not args or self.accept(","):
            args.append(self.term(999, depth + 1))
            if self.token in (";", ":-", "->"):
                raise InputError(f"`{self.token}` in an argument needs brackets around it", self.place())
        return tuple(args)
