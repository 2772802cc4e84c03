"""Which factorisation a Problem has."""

from __future__ import annotations

from kb.ground.circuit import TRUE
from kb.ground.problem import Independent, Problem, is_default
from reasoner.independence.factorising import Factorisation, factorise
from reasoner.independence.model import uncertain_atoms


def product_form(problem: Problem) -> Factorisation | None:
    """If every statement is a block's own, and every uncertain atom that is read is in a block."""
    independent = any(type(each) is Independent for each in problem.constraints)
    factors = by_outright_blocks(problem) if independent else as_one_block(problem)
    is_product = factors and not factors.others and not factors.unlisted
    return factors if is_product and not any(map(is_default, problem.constraints)) else None


def as_one_block(problem: Problem) -> Factorisation:
    linear_part = [at for at, each in enumerate(problem.constraints) if type(each) is not Independent]
    factors = factorise(problem.keeping(linear_part), [uncertain_atoms(problem)])
    assert factors
    return factors


def by_outright_blocks(problem: Problem) -> Factorisation | None:
    """By the longest `independent` statement that has no condition."""
    outright = {
        at: each for at, each in enumerate(problem.constraints) if type(each) is Independent and each.given == TRUE
    }
    longest = max(outright, key=lambda at: len(outright[at].members), default=None)
    return None if longest is None else factorise(problem, outright[longest].blocks, longest)
