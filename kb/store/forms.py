"""The forms under which statements are compared and kept."""

from dataclasses import replace
from typing import Any

from kb.language.syntax import (
    TRUE,
    Chance,
    Formula,
    Op,
    Weighted,
    canonical,
)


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
