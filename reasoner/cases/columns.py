"""What the cells of a table say, in the terms of a model."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from operator import getitem
from typing import Any

from kb.analysis.kinds import CRISP
from kb.errors import TYPED, InputError, Source, nearest
from kb.formats.tables.cells import Values, constant
from kb.formats.tables.frames import Table, read_table
from kb.formats.tables.sheets import Sheet
from kb.language.parser import parse_typed
from kb.language.printer import show, show_predicate
from kb.language.syntax import Atom, Constant, Formula, Predicate, negation, variables
from kb.stages import stage
from kb.store.base import KnowledgeBase
from kb.store.spelling import neighbour
from reasoner.inquiry.strays import namesake, stray

TRUTHS: dict[Constant, bool] = {"yes": True, "true": True, 1: True, "no": False, "false": False, 0: False}
GAPS = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"])
UNOBSERVED = 0


class Column(dict[Any, int]):
    """For each cell, the position in `literals` of what it says.

    It says whether `atom` holds, or which one of the `states` does. Where these are of a crisp predicate,
    `crisp` is its name, and any number is a state too.
    """

    def __init__(
        self,
        title: str,
        atom: Atom | None,
        states: list[Atom],
        read: Callable[[Any], Constant],
        crisp: str | None = None,
    ) -> None:
        self.title, self.atom, self.states, self._read = title, atom, states, read
        self.atoms, self._crisp = [atom, *states] if atom else states, crisp
        self.literals: list[Formula | None] = [None]
        self.codes: dict[Formula, int] = {}
        self._exact = {state.args[0]: state for state in states}
        self._alike = _grouped(states, lambda state: _folded(state.args[0]))

    def __missing__(self, cell: Any) -> int:
        if not isinstance(cell, str) and str(cell) in ("None", "nan", "NaN", "<NA>", "NaT"):
            return UNOBSERVED
        literal = self._literal(cell.strip() if isinstance(cell, str) else cell)
        if literal is not None and literal not in self.codes:
            self.codes[literal] = len(self.literals)
            self.literals.append(literal)
        code = self[cell] = UNOBSERVED if literal is None else self.codes[literal]
        return code

    def _literal(self, cell: Any) -> Formula | None:
        if cell in self._exact and type(cell) is not bool:
            return self._exact[cell]
        value = _folded(self._read(cell))
        for spelling in (value, _folded(str(cell))):
            if len(found := self._alike.get(spelling, [])) == 1:
                return found[0]
        if value in GAPS:
            return None
        if value in TRUTHS:
            if self.atom:
                return self.atom if TRUTHS[value] else negation(self.atom)
            synonyms = [each for word in TRUTHS if TRUTHS[word] == TRUTHS[value] for each in self._alike.get(word, ())]
            if len(synonyms) == 1 and all(key in TRUTHS for key in self._alike):
                return synonyms[0]
        if self._crisp and not isinstance(value, str):
            return Atom(self._crisp, (value,))
        known = [*(["yes", "no"] if self.atom else []), *(show(state.args[0]) for state in self.states)]
        hint = f"it knows {', '.join(known[:12])}{', ...' * (len(known) > 12)}; leave a cell empty if it is unobserved"
        raise InputError(f"the model knows no value `{cell!s:.60}` under `{self.title}`", hint=hint)


class Cases:
    """A table, read whole so that any fault shows before the first answer. `codes` has each row's, one per column."""

    def __init__(self, base: KnowledgeBase, table: Any, warn: Callable[[str], None]) -> None:
        with stage("reading cases") as sizes:
            self.table = read_table(table)
            found = _Header(base, self.table, warn).columns()
            self.columns, self.codes = list(found.values()), array("i")
            self._size = 0
            for number, cells in self.table.with_gaps():
                try:
                    self.codes.extend(map(getitem, self.columns, map(cells.__getitem__, found)))
                except InputError as error:
                    raise self.table.error(error.message, number, error.hint) from None
                except TypeError:
                    raise self.table.error("a cell is neither a string nor a number", number) from None
                self._size += 1
            sizes["rows"] = len(self)
        if isinstance(self.table, Sheet):
            for line, doubt in self.table.doubts.items():
                warn(f"{self.table.source.name}:{line}: {doubt}")

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return zip(*[iter(self.codes)] * len(self.columns), strict=True)

    def literals(self, codes: Iterable[int]) -> list[Formula]:
        said = (column.literals[code] for column, code in zip(self.columns, codes, strict=True))
        return [literal for literal in said if literal is not None]


class _Header:
    """Finds what each column is named after. Any other column, such as one of names, is no evidence."""

    def __init__(self, base: KnowledgeBase, table: Table, warn: Callable[[str], None]) -> None:
        self.base, self.table, self.warn = base, table, warn
        self._read = Values(table).__getitem__ if isinstance(table, Sheet) else _python_value
        self._predicates = base.predicates()
        self._by_name = _grouped(sorted(self._predicates), lambda predicate: _folded(predicate[0]))

    def columns(self) -> dict[int, Column]:
        """By position."""
        titles = self.table.columns
        found = {at: column for at, title in enumerate(titles) if (column := self._column(title)) is not None}
        if not found and (titles or any(self.table)):
            meant = titles and nearest(titles[0], self._by_name)
            hint = f"did you mean {meant}?" if meant else ""
            raise self.table.error("no column is named after a predicate of the model", hint=hint)
        taken: dict[Atom, Column] = {}
        for column in found.values():
            for atom in column.atoms:
                if (other := taken.setdefault(atom, column)) is not column:
                    raise self.table.error(f"the columns `{other.title}` and `{column.title}` both give {show(atom)}")
        return found

    def _column(self, title: str) -> Column | None:
        name = unicodedata.normalize("NFC", title.strip())
        alike = self._by_name.get(_folded(name)) or self._by_name.get(_folded(re.sub(r"[\s-]+", "_", name)), [])
        named = [each for each in alike if each[0] == name] or alike
        if len({each[0] for each in named}) > 1:
            raise self.table.error(f"the column `{title}` may be {' or '.join(map(show_predicate, named))}")
        if named and named[0][1] < 2:
            return self._of_predicate(title, named[0][0])
        if atom := self._atom(name):
            if said := stray(self.base, atom):
                self.warn(f"in the column `{title}`, {said}")
            return Column(title, atom, [], self._read)
        if named or _folded(name.partition("(")[0].strip()) in self._by_name:
            hint = "name it by an atom without variables, such as p(a, b), or by a predicate with one argument"
            raise self.table.error(f"the column `{title}` fits no atom of the model", hint=hint)
        atom = namesake(self.base.program, (name,)) or namesake(self.base.program, (name.lower(),))
        if meant := show(atom) if atom else neighbour(name.casefold(), self._by_name.__contains__):
            self.warn(f"the column `{title}` is not in the model, so it is left aside; did you mean {meant}?")
        return None

    def _atom(self, name: str) -> Atom | None:
        """As it is written; or in lower case, as the readers of other formats put names, if the model has that."""
        if atom := _written_atom(name, self._predicates):
            return atom
        atom = _written_atom(name.lower(), self._predicates)
        if atom is None or self.base.program.kinds[atom.predicate] == CRISP:
            return None
        with self.base.snapshot() as state:
            known = all(arg in state.sorts.constants((atom.predicate, at)) for at, arg in enumerate(atom.args))
        return atom if known else None

    def _of_predicate(self, title: str, name: str) -> Column:
        atom = Atom(name) if (name, 0) in self._predicates else None
        if (name, 1) not in self._predicates:
            return Column(title, atom, [], self._read)
        with self.base.snapshot() as state:
            states = [Atom(name, (value,)) for value in state.sorts.constants(((name, 1), 0))]
        return Column(title, atom, states, self._read, name if self.base.program.kinds[name, 1] == CRISP else None)


def _python_value(cell: Any) -> Constant:
    return int(cell) if isinstance(cell, str) and re.fullmatch("-?[0-9]{1,18}", cell) else constant(cell)


def _written_atom(title: str, predicates: Collection[Predicate]) -> Atom | None:
    try:
        clauses = parse_typed(Source(TYPED, title), bare="evidence") if title.endswith(")") else []
    except InputError:
        return None
    atom = clauses[0].statement if len(clauses) == 1 else None
    return atom if type(atom) is Atom and atom.predicate in predicates and not variables(atom) else None


def _folded(value: Constant) -> Constant:
    return value.casefold() if isinstance(value, str) else value


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
