"""Bayesian networks in the Bayesian Interchange Format (BIF 0.15), as a chance rule for each row of each table.

variable Rain { type discrete [ 2 ] { yes, no }; }
probability ( Wet | Rain ) { (yes) 0.9, 0.1; default 0.2, 0.8; }
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

from kb import limits
from kb.errors import InputError, Place, Source, nearest
from kb.formats.names import constants, predicate_names
from kb.graphs import strong_components
from kb.language.syntax import TRUE, Atom, Chance, Clause, Head, conjunction
from kb.language.tokens import Tokens
from kb.numbers import Number, number_text, read_decimal, simplest, total

WORD = r'(?:[^\s,;|(){}\[\]"/]+|(?<=:)//|/(?![/*]))+'  # the // of a URL starts no comment
ENDS = r"[-+.\w]+, ?[-+.\w]+"
INTERVAL = rf"[(\[]{ENDS}\]|\[{ENDS}\)"  # the state of a variable that R or pandas has discretised
ROW = r"(?<=\) )[0-9][-+0-9.eE, ]*(?=;)"  # most of a large file; as one token it is read several times faster
TOKEN = re.compile(rf'\s*(?://[^\n]*|/\*.*?\*/|({ROW}|{INTERVAL}|{WORD}|"[^"]*"|/\*.*|.)|\Z)', re.S)
PROBABILITY = re.compile(r"(?:\+?(?:[0-9]+\.?[0-9]*|\.[0-9]+)|-0\.?0*)(?:[eE][+-]?[0-9]+)?")
PUNCTUATION = frozenset([*',;|(){}[]"', ""])
TOLERANCE = Fraction(1, 1000)

Phrases = list[list[str]]  # the words between commas


class _Entry(NamedTuple):
    """A `table`, a `default`, or the row for the states in `given`."""

    keyword: str
    given: Phrases
    numbers: tuple[str, ...]
    place: Place


class _Table(NamedTuple):
    variables: Phrases
    entries: list[_Entry]
    place: Place


def parse(source: Source) -> list[Clause]:
    parser = _Parser(source)
    parser.read()
    if not parser.states:
        raise parser.unexpected("`variable`")
    return _Network(parser.states, parser.places, parser.values).rules(parser.tables)


class _Parser(Tokens):
    def __init__(self, source: Source) -> None:
        super().__init__(source, TOKEN)
        self.states: dict[str, list[str]] = {}
        self.places: dict[str, Place] = {}
        self.tables: list[_Table] = []
        self.values: dict[str, Number] = {}  # of the probabilities, most of which come many times

    def read(self) -> None:
        while self.token:
            first = self.index
            if self.accept("variable"):
                self._variable(" ".join(self._words()), self.place(first))
            elif self.accept("probability"):
                self.expect("(")
                variables = self._phrases(")")
                place = self.place(first)
                self.tables.append(_Table(variables, [self._entry() for _ in self._attributes()], place))
            elif self.accept("network"):
                self._words()
                for _ in self._attributes():
                    raise self.unexpected("`property` or `}`")
            elif self.token.startswith("<"):
                raise InputError("XMLBIF is not supported", self.place(), "save the network as plain BIF")
            else:
                raise self.unexpected("`network`, `variable` or `probability`")

    def _attributes(self) -> Iterator[None]:
        """Stops at each attribute of a block, other than properties, which are free text."""
        self.expect("{")
        while not self.accept("}"):
            if not self.accept("property"):
                yield
                continue
            depth = 0
            while self.token not in (";", "") and (depth or self.token != "}"):
                depth += {"{": 1, "}": -1}.get(self.advance(), 0)
            self.expect(";")

    def _variable(self, name: str, place: Place) -> None:
        if not name:
            raise self.unexpected("a name")
        if name in self.places:
            raise InputError(f"the variable {name} is declared twice", place)
        self.places[name] = place
        for _ in self._attributes():
            if name in self.states:
                raise self.unexpected("`property` or `}`")
            self.states[name] = self._states()
        if name not in self.states:
            raise InputError(f"the variable {name} has no `type`", place)

    def _states(self) -> list[str]:
        first = self.index
        for word in ("type", "discrete", "["):
            self.expect(word)
        if not re.fullmatch("[1-9][0-9]{0,8}", self.token):
            raise self.unexpected("the number of states")
        count = int(self.advance())
        self.expect("]")
        self.expect("{")
        states = _names(self._phrases("}"), count)
        if len(states) != count or len(set(states)) != count:
            message = f"expected {count} different states, found {len(states)}, of which {len(set(states))} differ"
            raise InputError(message, self.place(first))
        self.accept(";")
        return states

    def _entry(self) -> _Entry:
        first = self.index
        if self.token not in ("(", "table", "default"):
            raise self.unexpected("a row, `table`, `default` or `}`")
        keyword = self.advance()
        given = self._phrases(")") if keyword == "(" else []
        numbers = []
        while self.token != ";":
            numbers += (texts := self.token.replace(",", " ").split())
            if not self.token or not all(map(PROBABILITY.fullmatch, fresh := set(texts).difference(self.values))):
                raise self.unexpected("a probability or `;`")
            for text in fresh:
                self.values[text] = read_decimal(text, self.place())
            self.advance()
        self.advance()
        return _Entry(keyword, given, tuple(numbers), self.place(first))

    def _phrases(self, end: str) -> Phrases:
        phrases = [self._words()]
        while self.token in (",", "|"):
            self.advance()
            phrases.append(self._words())
        self.expect(end)
        return [words for words in phrases if words]

    def _words(self) -> list[str]:
        words = []
        while self.token not in PUNCTUATION and not self.token.startswith("/*"):
            words.append(self.advance().strip('"'))
        return words


def _names(phrases: Phrases, count: int) -> list[str]:
    """The specification separates names by spaces, but pgmpy lets them hold spaces. The count tells which."""
    if len(phrases) == count:
        return [" ".join(words) for words in phrases]
    return [word for words in phrases for word in words]


class _Network:
    def __init__(self, states: dict[str, list[str]], places: dict[str, Place], values: dict[str, Number]) -> None:
        self.places, self.values, predicates = places, values, predicate_names(states)
        self.atoms = {
            name: {state: Atom(predicates[name], (value,)) for state, value in constants(states[name]).items()}
            for name in states
        }
        self._weights: dict[tuple[str, ...], Sequence[Number]] = {}  # many rows are alike

    def rules(self, tables: list[_Table]) -> list[Clause]:
        parents: dict[str, list[str]] = {}
        rules: list[Clause] = []
        for table in tables:
            child, *given = self._variables(table)
            if parents.setdefault(child, given) is not given:
                raise InputError(f"{child} has a second `probability` block", table.place)
            limits.TRANSLATED.check(len(rules) + prod(len(self.atoms[name]) for name in given), table.place)
            for states, numbers, place in self._rows(table, child, given):
                weights = self._distribution(numbers, place)
                heads = tuple(map(Head, self.atoms[child].values(), weights, weights))
                body = [self.atoms[name][state] for name, state in zip(given, states, strict=True)]
                rules.append(Clause(Chance(heads, conjunction(body) if body else TRUE, exhaustive=True), place))
        for name, place in self.places.items():
            if name not in parents:
                raise InputError(f"{name} has no `probability` block", place)
        for first, *others in strong_components(parents, parents.__getitem__):
            if others:
                raise InputError(f"the network has a cycle through {first} and {others[0]}", self.places[first])
        return rules

    def _variables(self, table: _Table) -> list[str]:
        names = []
        for words in table.variables:
            names += [whole] if (whole := " ".join(words)) in self.atoms else words
        for name in names:
            if name not in self.atoms:
                hint = f"did you mean {meant}?" if (meant := nearest(name, self.atoms)) else ""
                raise InputError(f"the variable {name} is not declared", table.place.find(name), hint)
        if not names or len(set(names)) < len(names):
            raise InputError("expected a variable and its parents, each once", table.place)
        return names

    def _rows(
        self, table: _Table, child: str, parents: list[str]
    ) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], Place]]:
        """For each state of the parents: its own row, or else the `table`'s, or else the `default`."""
        cases = list(product(*(self.atoms[name] for name in parents)))
        entries: dict[str | tuple[str, ...], _Entry] = {}
        for entry in table.entries:
            key = self._case(entry, parents) if entry.keyword == "(" else entry.keyword
            if entries.setdefault(key, entry) is not entry:
                raise InputError(f"line {entries[key].place.line} has given this already", entry.place)
            wanted = len(self.atoms[child]) * (len(cases) if key == "table" else 1)
            if len(entry.numbers) != wanted:
                raise InputError(f"expected {wanted} probabilities, found {len(entry.numbers)}", entry.place)
        for at, case in enumerate(cases):
            if not (found := entries.get(case) or entries.get("table") or entries.get("default")):
                raise InputError(f"{child} has no probabilities for ({', '.join(case)})", table.place)
            # A table counts through the variables as declared, so the child changes slowest.
            yield case, found.numbers[at :: len(cases)] if found.keyword == "table" else found.numbers, found.place

    def _case(self, entry: _Entry, parents: list[str]) -> tuple[str, ...]:
        states = _names(entry.given, len(parents))
        if len(states) != len(parents):
            raise InputError(f"expected a state for each of {len(parents)} parents, found {len(states)}", entry.place)
        for name, state in zip(parents, states, strict=True):
            if state not in self.atoms[name]:
                raise InputError(f"{state} is no state of {name}", entry.place.find(state))
        return tuple(states)

    def _distribution(self, numbers: tuple[str, ...], place: Place) -> Sequence[Number]:
        if numbers not in self._weights:
            weights = [self.values[text] for text in numbers]
            if abs((whole := total(weights)) - 1) > TOLERANCE:
                row = ", ".join(numbers)[:80]
                raise InputError(f"the probabilities {row} add up to {number_text(whole)}, not 1", place)
            self._weights[numbers] = weights if whole == 1 else [x and simplest(x / whole) for x in weights]
        return self._weights[numbers]
