"""The message of an answer that has no numbers: which statements and evidence are at fault."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Conditional, Problem
from kb.grounding.relevance import Grounded
from kb.language.printer import show, show_item, show_weight
from kb.store.forms import unweighted
from reasoner.minimal import shrink
from reasoner.modes import MODES
from reasoner.outcome import IMPOSSIBLE, INCONSISTENT, Outcome
from reasoner.results.answer import Citation, abridged
from reasoner.workspace import Workspace

STEPS = 50_000  # spent on making the list short; `why` goes on to the end
MOST_NAMED = 8


def blamed(outcome: Outcome, problem: Problem, mode: str, workspace: Workspace) -> Outcome:
    """An impossible or inconsistent outcome, with few statements and little evidence that give it alone."""
    if outcome.status not in (IMPOSSIBLE, INCONSISTENT):
        return outcome
    statements = list(range(len(problem.constraints)))
    evidence = list(range(len(problem.evidence))) if outcome.status == IMPOSSIBLE else []
    solve = MODES[MODES[mode].fails_like or mode].solve

    def fails(statements: list[int], evidence: list[int]) -> bool:
        part = problem.keeping(statements)._replace(
            evidence=tuple(problem.evidence[at] for at in evidence), target=TRUE
        )
        return solve(part, workspace).status == outcome.status

    with suppress(OutOfTime, OutOfRoom), workspace.deadline.within_steps(STEPS):
        if outcome.support is not None and (outcome.status == INCONSISTENT or fails(sorted(outcome.support), evidence)):
            statements = sorted(outcome.support)
        shrink(evidence, lambda fewer: fails(statements, fewer))
        shrink(statements, lambda fewer: fails(fewer, evidence))
    return replace(outcome, noted=tuple(statements), clashing=tuple(evidence))


def message(outcome: Outcome, grounded: Grounded, mode: str) -> str:
    if not outcome.noted and (outcome.status != IMPOSSIBLE or outcome.note):
        return outcome.note
    clauses = {id(clause): clause for clause, _ in map(grounded.instances.__getitem__, outcome.noted)}
    if outcome.status == IMPOSSIBLE and grounded.choices:  # the chance rules nearest to the evidence
        problem, circuit = grounded.problem, Circuit(grounded.problem.nodes)
        given = set(circuit.conjuncts([problem.condition, *(problem.evidence[at] for at in outcome.clashing)]))
        seen_atoms = set() if any(-each in given for each in given) else set(circuit.atoms(given))
        for mechanism, rules in zip(problem.mechanisms, grounded.choices, strict=True):
            if not seen_atoms.isdisjoint(mechanism.heads):
                clauses |= {id(rule.clause): rule.clause for rule in rules}
    cited = _listed(map(Citation.of, clauses.values()), "\n")
    if outcome.status == INCONSISTENT:
        return f"no distribution satisfies these statements:\n{cited}{conflict_hint(grounded, outcome.noted)}"
    if outcome.status != IMPOSSIBLE:
        return f"{outcome.note}:\n{cited}"
    seen = _listed((abridged(show_item(grounded.evidence[at])) for at in outcome.clashing), ", ")
    if MODES[mode].combines:
        return "\n".join(
            ["these sources are in total conflict:", *filter(None, [seen and f"the evidence {seen}", cited])]
        )
    subject = f"the evidence {seen}" if seen else "the condition"
    return f"{subject} has probability 0 under:\n{cited}" if cited else f"{subject} cannot be true"


def conflict_hint(grounded: Grounded, conflict: Sequence[int]) -> str:
    """A second weight was probably meant to replace the first, and one on a condition as an observation."""
    statements = {grounded.instances[at].clause.statement for at in conflict}
    if len(statements) == 2 and len(set(map(unweighted, statements))) == 1:
        return "\na new weight does not replace the old; retract that, or use :set in the shell"
    conditionals = [each for at in conflict if isinstance(each := grounded.problem.constraints[at], Conditional)]
    conditions = {each.given for each in conditionals if each.given != TRUE}
    for then, given, lower, upper, usually in conditionals:
        if given == TRUE and len(conditions) > 1 and then in conditions and then in grounded.names and not usually:
            atom, weight = show(grounded.names[then]), show_weight(lower, upper)
            advice = f"write `observe {weight} :: {atom}.`"
            return f"\na weight is a constraint, not evidence; for an uncertain observation {advice}"
    return ""


def _listed(items: Iterable[object], separator: str) -> str:
    texts = list(dict.fromkeys(map(str, items)))
    return separator.join(texts[:MOST_NAMED] + [f"and {len(texts) - MOST_NAMED:,} more"] * (len(texts) > MOST_NAMED))
