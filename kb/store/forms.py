"""The forms under which statements are compared and kept."""

from dataclasses import replace
from typing import Any

from kb.language.syntax import LOCAL, TRUE, Chance, Formula, Op, Var, Weighted, negated_wildcards, substitute, subtrees


def canonical(statement: Any) -> Any:
    """The same for statements that differ only in the names of their variables."""
    if not (found := dict.fromkeys(node for node in subtrees(statement) if type(node) is Var)):
        return statement
    wild = negated_wildcards(statement)
    names = (f"{'_' * (old in wild)}{at}{LOCAL * old.name.endswith(LOCAL)}" for at, old in enumerate(found))
    return substitute(statement, dict(zip(found, map(Var, names), strict=True)))


def unweighted(statement: Any) -> Any:
    """The same for statements that differ only in their weights and the names of their variables."""
    if type(statement) is Chance:
        statement = replace(statement, heads=tuple(head._replace(lower=0, upper=0) for head in statement.heads))
    return canonical(replace(statement, lower=0, upper=0, usually=False) if type(statement) is Weighted else statement)


def tie(formula: Formula) -> Op:
    """What grounding sees of an uncertain observation: evidence that links the same atoms, but says nothing.

    It is a conjunction of one part, which no text is read as, so it is told apart from all that is asserted.
    """
    return Op(",", (Op(";", (formula, TRUE)),))
