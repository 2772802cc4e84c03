"""Names that mean something in Prolog or ProbLog. Each either works or is refused, unless the user has taken it."""

from __future__ import annotations

from collections.abc import Container, Iterable

from kb.errors import InputError
from kb.language.printer import show, show_predicate
from kb.language.syntax import FALSE, Atom, Clause, Op, Predicate, Rule, Var

X, Y = Var("X"), Var("Y")
TESTS = {
    ("dif", 2): Rule(Atom("dif", (X, Y)), Op("\\=", (X, Y))),
    ("fail", 0): Rule(Atom("fail"), FALSE),
    **{(name, 1): Rule(Atom(name, (X,)), Op(name, (X,))) for name in ("number", "integer", "atom")},
}
_BY_ARITY = [
    "nl halt repeat listing trace notrace",
    "var nonvar atomic compound callable float is_list ground string call once ignore write writeln print writeq"
    " write_canonical format read tab asserta assertz retractall abolish throw consult use_module ensure_loaded",
    "forall member memberchk length reverse last sort msort sum_list sumlist max_list min_list list_to_set permutation"
    " flatten succ call maplist format write clause copy_term atom_length atom_chars atom_codes atom_number"
    " atom_string number_codes char_code term_to_atom subquery nb_getval nb_setval",
    "findall bagof setof aggregate_all append select nth0 nth1 delete subtract exclude include numlist plus call"
    " maplist functor arg compare catch atom_concat atomic_list_concat format subquery",
    "findall foldl call maplist",
]
UNSUPPORTED = frozenset((name, arity) for arity, names in enumerate(_BY_ARITY) for name in names.split())
COMMANDS = frozenset([("query", 1), ("evidence", 1), ("evidence", 2)])
RESERVED = UNSUPPORTED | COMMANDS | set(TESTS)


def check_calls(clause: Clause, used: Iterable[Predicate], theirs: Container[Predicate]) -> None:
    for predicate in used:
        if predicate in UNSUPPORTED and predicate not in theirs:
            name, place = show_predicate(predicate), clause.place and clause.place.find(predicate[0])
            hint = f"if it is a predicate of your own that has no facts yet, declare `crisp {name}.`"
            raise InputError(f"Prolog's {name} is not supported", place, hint)


def check_read(fact: Clause, read: Container[Predicate]) -> None:
    """Refuse a fact that ProbLog would take as a command, unless something reads it."""
    atom = fact.statement
    if atom.predicate in COMMANDS and atom.predicate not in read:
        subject = show(atom.args[0])
        negated = "not " * (atom.args[1:] == ("false",))
        hint = f"ask with `?- {subject}.`" if atom.name == "query" else f"observe with `assert {negated}{subject}.`"
        raise InputError(f"`{show(atom)}` is only a fact here, and nothing reads it", fact.place, hint)
