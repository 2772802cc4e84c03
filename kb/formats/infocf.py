"""Belief bases and query lists in the format of InfOCF and CLKR.

signature
   b, p, f
conditionals
birds{ (f | b), (!f | p), (b | p) }
"""

from __future__ import annotations

import re
from collections.abc import Callable

from kb import limits
from kb.errors import Source
from kb.language.syntax import (
    FALSE,
    TRUE,
    Atom,
    Clause,
    Declaration,
    Formula,
    Op,
    Query,
    Remark,
    Weighted,
    atoms,
    negation,
)
from kb.language.tokens import Tokens

NAME = r"[^\W\d_][\w-]*"
TOKEN = re.compile(rf"\s*(?://[^\n]*|/\*.*?\*/|({NAME}|/\*.*|.)|\Z)", re.S)


def parse(source: Source) -> list[Clause]:
    """Each conditional as a default or, with no `conditionals` block, as a query."""
    return _Parser(source, TOKEN).clauses(asked=False)


def parse_queries(source: Source) -> list[Clause]:
    return _Parser(source, TOKEN).clauses(asked=True)


class _Parser(Tokens):
    def clauses(self, asked: bool) -> list[Clause]:
        found = []
        if self.accept("signature"):
            first = self.index
            names = self.separated(self._name) if self.token != "conditionals" else []
            found.append(Clause(Declaration("uncertain", tuple((name, 0) for name in names)), self.place(first)))
        asked = asked or self.token != "conditionals"
        for bar, place, _ in self._block() if self.token == "conditionals" else self._list(""):
            if asked:
                mentioned = tuple(dict.fromkeys(atom.predicate for atom in atoms(bar)))
                found += [Clause(Declaration("uncertain", mentioned), place), Clause(Query(bar), place)]
            else:
                found.append(Clause(Weighted(1, 1, bar, usually=True), place))
        while self.token:
            remark = f"the block {self.peek()} is left out: only a file's first block is read, as in InfOCF"
            found.append(Clause(Remark(remark), self.place()))
            self._block()
        return [clause for clause in found if clause.statement != Declaration("uncertain", ())]

    def _block(self) -> list[Clause]:
        self.expect("conditionals")
        self._name()
        self.expect("{")
        conditionals = self._list("}")
        self.expect("}")
        return conditionals

    def _list(self, end: str) -> list[Clause]:
        found = []
        while self.token != end:
            first = self.index
            self.expect("(")
            conclusion = self._formula(0)
            self.expect("|")
            bar = Op("|", (conclusion, self._formula(0)))
            self.expect(")")
            found.append(Clause(bar, self.place(first)))
            if not self.accept(",") and self.token not in ("(", end):
                raise self.unexpected(f"`,` or `{end}`" if end else "`,`")
        return found

    def _formula(self, depth: int) -> Formula:
        return self._joined(";", lambda: self._joined(",", lambda: self._literal(depth)))

    def _joined(self, symbol: str, read: Callable[[], Formula]) -> Formula:
        parts = [read()]
        while self.accept(symbol):
            parts.append(read())
        return parts[0] if len(parts) == 1 else Op(symbol, tuple(parts))

    def _literal(self, depth: int) -> Formula:
        limits.NESTING.check(depth, self.place())
        if self.accept("!"):
            return negation(self._literal(depth + 1))
        if self.accept("("):
            inner = self._formula(depth + 2)  # a bracket can hold both `;` and `,`
            self.expect(")")
            return inner
        name = self._name()
        return {"Top": TRUE, "Bottom": FALSE}.get(name, Atom(name))

    def _name(self) -> str:
        if not re.fullmatch(NAME, self.token):
            raise self.unexpected("a name")
        return self.advance()
