"""The first line of a saved file, and reading the files that earlier releases saved.

Format 1 is release 1.0.0's. There `_` under `not` in a weight or a group meant "for each value", a fact could have
a named variable, and Prolog's built-in names were ordinary predicates.
"""

import re
import zlib
from itertools import count
from typing import Any

from kb.analysis.prolog import COMMANDS, RESERVED
from kb.errors import InputError, Place, Source
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    TRUE,
    Atom,
    Clause,
    Declaration,
    Group,
    Rule,
    Var,
    Weighted,
    atoms,
    negated_wildcards,
    substitute,
    variables,
)

FORMAT = 2
HEADER = re.compile(r"% Saved by reasoner, format (\d{1,6}), checksum ([0-9a-f]{8})\.\n")


def header(body: str) -> str:
    """The checksum shows later whether the file has been edited."""
    return f"% Saved by reasoner, format {FORMAT}, checksum {_checksum(body)}.\n"


def is_unedited(text: str) -> bool:
    return bool((found := HEADER.match(text)) and found[2] == _checksum(text[found.end() :]))


def migrated(clauses: list[Clause], remarks: list[tuple[Clause, str]]) -> list[Clause]:
    """Clauses that mean today what these meant when they were saved."""
    old = {source for source in {each.place.source for each in clauses if each.place} if _format(source) < FORMAT}
    if not old:
        return clauses
    found, reserved = [], dict[Any, Clause]()
    for clause in clauses:
        if clause.place and clause.place.source in old:
            reserved |= {atom.predicate: clause for atom in atoms(clause.statement) if atom.predicate in RESERVED}
            if (statement := _from_format_1(clause.statement)) != clause.statement:
                if type(statement) is not Rule and not is_unedited(clause.place.source.text):
                    remarks.append((clause, f"release 1.0.0 saved this file, so this is read as {show(statement)}"))
                clause = clause._replace(statement=statement)
        found.append(clause)
    subjects = (getattr(each, "head", each) for each, _, _ in clauses)
    stated = {each.predicate for each in subjects if type(each) is Atom}
    called = {atom.predicate for each, _, _ in clauses if type(each) is Rule for atom in atoms(each.body)}
    for predicate, clause in reserved.items():
        found.append(Clause(Declaration("dynamic", (predicate,)), clause.place))
        if predicate in called - stated - COMMANDS:
            said = (
                f"release 1.0.0 saved this file, so {show_predicate(predicate)} is an ordinary predicate, not Prolog's"
            )
            remarks.append((clause, said))
    return found


def _from_format_1(statement: Any) -> Any:
    if type(statement) is Rule and statement.body == TRUE:
        lone = [arg for arg in statement.head.args if type(arg) is Var and statement.head.args.count(arg) == 1]
        return substitute(statement, {old: Var(f"_#{old.name}") for old in lone})
    if type(statement) is Weighted:
        formulas: list[Any] = [statement.formula]
    elif type(statement) is Group:
        formulas = [statement.given, *(member.formula for member in statement.members)]
    else:
        return statement
    wild, taken = negated_wildcards(statement), variables(statement)
    fresh = (variable for number in count(1) if (variable := Var(f"Each{number}")) not in taken)
    return substitute(statement, {old: next(fresh) for old in variables(*formulas) if old in wild})


def _format(source: Source) -> int:
    number = int(found[1]) if (found := HEADER.match(source.text)) else FORMAT
    if number > FORMAT:
        raise InputError(
            f"a later release saved this file, in format {number}", Place(source, 0, 0), "upgrade reasoner"
        )
    return number


def _checksum(body: str) -> str:
    return f"{zlib.crc32(body.encode(errors='surrogateescape')):08x}"
