"""Reading terms and formulas, by operator precedence."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from kb import limits
from kb.errors import InputError, Place, Source
from kb.functions import FUNCTIONS
from kb.language.syntax import (
    ARITHMETIC,
    BINDING_POWER,
    BUILTINS,
    FALSE,
    FUNCTION_NAMES,
    TRUE,
    Atom,
    Constant,
    Formula,
    Member,
    Op,
    Term,
    Var,
    is_op,
    negation,
)
from kb.language.tokens import Tokens
from kb.numbers import Number, read_decimal, simplest

SPELLINGS = {"\\==": "\\=", "!=": "\\="}
INFIX = {**BINDING_POWER, **dict.fromkeys(SPELLINGS, BINDING_POWER["\\="]), "not": 0}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
TIGHTEST = max(BINDING_POWER.values()) + 1


def is_number(token: str) -> bool:
    return "0" <= token.lstrip(".")[:1] <= "9" and token[-1] != "%"


def is_variable(token: str) -> bool:
    return token.isidentifier() and (token[0].istitle() or token[0] == "_")


def is_name(token: str) -> bool:
    return token.isidentifier() and not (token[0].istitle() or token[0] == "_")


def is_quoted(token: str) -> bool:
    return len(token) > 1 and token[0] == "'"


def check_count(count: Term, place: Place | None) -> None:
    if type(count) not in (int, Var):
        raise InputError("`at_least` takes a whole number", place)


@lru_cache(maxsize=4096)
def _quotient(numerator: Number, denominator: Number) -> Number:
    return simplest(Fraction(numerator, denominator))


class FormulaReader(Tokens):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._constants: dict[str, Constant] = {}  # by token, since most come many times
        self._depth = 0
        self._last_at_least = -1

    def formula(self, loosest: str = "|", *, tests: bool = False, bars: bool = False) -> Formula:
        """A formula; `tests` allows comparisons in it and `bars` conditional events."""
        first = self.index
        tree = self._expression(BINDING_POWER[loosest])
        if self.token == "<=":
            raise self.unexpected("an operator")
        if type(tree) is not Atom:
            halves = tree.parts if loosest == "entails" and is_op(tree, "entails") else [tree]
            for half in halves:
                self._check(half, first, tests, bars)
        return tree

    def term(self) -> Term:
        token = self.token
        if token in self._constants and self.peek() not in ("(", "/"):
            self.advance()
            return self._constants[token]
        if is_name(token) or is_quoted(token):
            name = self._constants[token] = self.name()
            if self.token == "(":
                raise self._function_symbol()
            return name
        if is_variable(token):
            self.advance()
            return Var(f"_#{self.index}" if token == "_" else token)
        if token == "-" and is_number(self.peek()):
            self.advance()
            return -self.ratio()
        if is_number(token):
            return self.ratio()
        if len(token) > 1 and token[0] == '"':
            raise InputError("names take single quotes", self.place(), f"write '{token[1:-1]}'")
        raise self.unexpected("a name, a number or a variable")

    def name(self) -> str:
        if is_quoted(self.token):
            name = re.sub(r"''|\\x([0-9a-fA-F]+)\\|\\(.)", self._unescape, self.token[1:-1])
            self.advance()
            return name
        if not is_name(self.token):
            raise self.unexpected("a name")
        return self.advance()

    def number(self) -> Number:
        token = self.token
        if not is_number(token):
            raise self.unexpected("a number")
        if token not in self._constants:
            self._constants[token] = (
                int(token) if len(token) < 20 and token.isdigit() else read_decimal(token, self.place())
            )
        self.advance()
        return self._constants[token]  # type: ignore[return-value]

    def ratio(self) -> Number:
        first, numerator = self.index, self.number()
        if not self.accept("/"):
            return numerator
        if not (denominator := self.number()):
            raise InputError(f"{self.place(first).text} divides by zero", self.place(first))
        return _quotient(numerator, denominator)

    def _unescape(self, found: re.Match[str]) -> str:
        if found[1] and int(found[1], 16) <= sys.maxunicode:
            return chr(int(found[1], 16))
        if found[0][-1] in ESCAPES and not found[1]:
            return ESCAPES[found[0][-1]]
        raise InputError(f"unknown escape {found[0][:12]}", self.place(), "write \\\\ for a backslash")

    def _function_symbol(self) -> InputError:
        hints = {"query": "ask with `?- atom.`", "evidence": "observe with `assert atom.` or `assert not atom.`"}
        hint = hints.get(self.peek(-3), "") if self.index >= 3 else ""
        return InputError("an argument cannot have arguments of its own", self.place(self.index - 1), hint)

    def _expression(self, loosest: int) -> Any:
        self._depth += 1
        if self._depth > limits.NESTING.most:
            raise limits.NESTING.exceeded(self.place())
        left = self._operand()
        while (power := INFIX.get(self.token, 0)) >= loosest:
            symbol = SPELLINGS.get(self.token, self.token)
            self.advance()
            parts = [left, self._expression(power if symbol == "=>" else power + 1)]
            while symbol in ",;" and self.accept(symbol):
                parts.append(self._expression(power + 1))
            left = Op(symbol, tuple(map(_as_term, parts) if power > BINDING_POWER["not"] else parts))
        self._depth -= 1
        return left

    def _operand(self) -> Any:
        token = self.token
        if token in ("not", "\\+"):
            self.advance()
            return negation(self._expression(BINDING_POWER["not"]))
        if token == "at_least" and (is_number(self.peek()) or is_variable(self.peek())):
            return self._at_least()
        if (plain := is_name(token)) or is_quoted(token):
            name = self.advance() if plain else self.name()
            if not self.accept("("):
                return TRUE if token == "true" else FALSE if token == "false" else Atom(name)
            if token == "between":
                parts = self._terms()
                return Op(name, parts) if len(parts) == 3 else self._plain_atom(name, parts)
            if name in FUNCTION_NAMES:
                return self._function_or_atom(name)
            args = tuple(self.separated(self.term))
            self._close()
            return Atom(name, args)
        if self.accept("("):
            inner = self._expression(1)
            self._close()
            return inner
        if self.accept("-"):
            value = _as_term(self._expression(TIGHTEST))
            return -value if isinstance(value, int | Fraction) else Op("-", (0, value))
        if is_number(token):
            return self.number()
        if is_variable(token):
            if self.peek() == "(":
                hint = f"write {token[0].lower()}{token[1:]}, or quote it"
                raise InputError(f"{token} starts with a capital, so it is a variable", self.place(), hint)
            return self.term()
        raise self.unexpected("a formula")

    def members(self, read: Callable[[], Any]) -> tuple[Member, ...]:
        """A list or one comprehension, in braces."""
        self.expect("{")
        members = [Member(item) for item in self.separated(read)]
        if len(members) == 1 and self.accept(":"):
            members = [Member(members[0].formula, self.formula(tests=True))]
        self.expect("}")
        return tuple(members)

    def _at_least(self) -> Op:
        self._last_at_least = self.index
        self.advance()
        first, count = self.index, self.term()
        check_count(count, self.place(first))
        self._depth += 2  # braces take more of Python's stack than brackets do
        members = self.members(lambda: self.formula("not"))
        self._depth -= 2
        return Op("at_least", (count, *[each.formula if each.guard == TRUE else each for each in members]))

    def _terms(self) -> tuple[Any, ...]:
        self._depth += 1  # these brackets take more of Python's stack than plain ones do
        parts = tuple(map(_as_term, self.separated(self._argument)))
        self._depth -= 1
        self._close()
        return parts

    def _argument(self) -> Any:
        return self.term() if self.peek() in (",", ")") else self._expression(BINDING_POWER["+"])

    def _function_or_atom(self, name: str) -> Formula:
        """With plain arguments it reads as an atom, until an operator shows it to be a function."""
        first, parts = self.index - 2, self._terms()
        if not any(isinstance(part, Op | Atom) for part in parts):
            return Atom(name, parts)
        if (name, len(parts)) not in FUNCTIONS or Atom in map(type, parts):
            raise InputError("an argument cannot have arguments of its own", self.place(first))
        return Op(name, parts)

    def _plain_atom(self, name: str, args: tuple[Any, ...]) -> Atom:
        if any(isinstance(arg, Op | Atom) for arg in args):
            raise InputError("`between` takes a low end, a high end and a value", self.place(self.index - 1))
        return Atom(name, args)

    def _close(self) -> None:
        if not self.accept(")"):
            raise self.unexpected("`)`", ends_statement=True)

    def _check(self, tree: Any, first: int, tests: bool, bars: bool) -> None:
        """Refuse what precedence alone lets through: terms as formulas, misplaced bars, deep trees."""
        stack = [(tree, bars, False, 0)]
        while stack:
            node, bars, in_term, depth = stack.pop()
            if depth > limits.NESTING.most:
                raise limits.NESTING.exceeded(self.place(first))
            symbol = node.symbol if type(node) is Op else None
            if complaint := _complaint(node, symbol, in_term, tests, bars):
                word = symbol or getattr(node, "name", "")
                raise InputError(complaint[0], self.place(first).find(word), complaint[1])
            if symbol and symbol != "at_least":
                of_terms = symbol in BUILTINS or symbol in ARITHMETIC
                for position, part in enumerate(node.parts):
                    if of_terms or type(part) is not Atom:
                        barred = symbol in ("=>", "<=>") or (symbol == "|" and position == 1)
                        stack.append((part, bars and not barred, of_terms, depth + 1))


def _as_term(node: Any) -> Any:
    """A bare name reads as an atom until an operator shows it to be a constant."""
    if type(node) is Atom and not node.args:
        return node.name
    if type(node) is Atom and node.predicate in FUNCTIONS:
        return Op(node.name, node.args)
    if is_op(node, "/") and all(isinstance(part, int | Fraction) for part in node.parts) and node.parts[1]:
        return _quotient(*node.parts)
    if is_op(node, ",", ";") and not node.parts:
        return "true" if node == TRUE else "false"
    return node


def _complaint(node: Any, symbol: str | None, in_term: bool, tests: bool, bars: bool) -> tuple[str, str] | None:
    is_term = symbol in ARITHMETIC or not isinstance(node, Op | Atom)
    if in_term and not is_term:
        return "expected a number, a name or a variable here, found a formula", ""
    if is_term and not in_term:
        if type(node) is Var:
            return f"the variable {node.name.partition('#')[0]} is no formula", "a predicate starts in lower case"
        return "expected a formula, found a number", "a name with a hyphen needs quotes" if symbol == "-" else ""
    if symbol in BUILTINS and not tests:
        return f"`{symbol}` belongs in a rule body or a guard", "put it after `:-`"
    if symbol == "|" and not bars:
        return "a conditional `|` cannot stand here", "write `;` for or, and `a | b, c` for two conditions"
    if symbol == "entails":
        return "`entails` can only join the two halves of a query", ""
    return None
