"""A Program that is extended in place grounds as one that is compiled whole."""

import random
from contextlib import suppress

import pytest

from kb.analysis.program import Program
from kb.datalog.facts import Facts
from kb.deadline import Deadline
from kb.errors import InputError, Source
from kb.grounding.observations import Observations
from kb.grounding.snapshot import Snapshot
from kb.language.parser import parse
from kb.language.printer import show
from kb.language.syntax import Atom
from tests.support import seeds

FORMS = [
    "0.5 :: {0}(1) | {1}(2).",
    "0.5 :: {0}(X) :- {1}(X).",
    "0.3 :: {0}(1) <- true.",
    "0.3 :: {0}(1) <- {1}(1).",
    "0.3 :: {0}(X) <- n(X), {1}(X).",
    "{0}(1) :- {1}(2), not {2}(1).",
    "{0}(X) :- {1}(X).",
    "{0}(X) :- n(X), not {1}(X).",
    "{0}(X) :- X > 1.",
    "one_of {{ {0}(1), {1}(1) }}.",
]


def clauses(text):
    return list(parse(Source("", text)))


def meaning(program, facts, atom):
    """What is relevant to an atom, by name, and the size of its circuit."""
    with suppress(InputError):
        grounded = Snapshot(program, facts, Observations(), Deadline()).ground(atom)
        statements = [each.statement for group in (grounded.instances, *grounded.choices) for each in group]
        return sorted(map(show, statements)), grounded.evidence, grounded.problem.target in (1, -1)
    return None


@pytest.mark.parametrize("seed", seeds(100))
def test_extending_is_compiling_again(seed):
    rng, facts, extended = random.Random(seed), Facts(), 0
    for fact in clauses("n(1). n(2). a(2)."):
        facts.add(fact)
    program = Program(clauses("0.5 :: u(1)."), facts.relations)
    for _ in range(12):
        before = list(program.clauses)
        (clause,) = clauses(rng.choice(FORMS).format(*rng.choices("abcdefgu", k=3)))
        try:
            whole = Program([*before, clause], facts.relations)
        except InputError:
            with suppress(InputError):
                assert not program.extend(clause, facts.relations)
            program = Program(before, facts.relations)
            continue
        if program.extend(clause, facts.relations):
            extended += 1
        else:
            assert program.clauses == before
            program = Program(whole.clauses, facts.relations)
        assert (program.kinds, program.kinds.chancy) == (whole.kinds, whole.kinds.chancy)
        assert clause in program.saying(clause.statement)
        for atom in (Atom(name, (rng.randint(1, 2),)) for name in rng.sample("abcdefgu", 3)):
            assert meaning(program, facts, atom) == meaning(whole, facts, atom)
    assert extended
