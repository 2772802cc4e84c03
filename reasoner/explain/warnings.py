"""Statements that are consistent but probably do not say what was meant."""

from collections.abc import Iterator

from kb.analysis.kinds import UNCERTAIN
from kb.ground.circuit import TRUE
from kb.ground.problem import Conditional, Independent, Problem, is_default
from kb.language.printer import show_predicate
from kb.language.syntax import Declaration, Group, Predicate, Weighted, atoms, is_op
from kb.store.base import KnowledgeBase
from reasoner.linear.bounds import limit_system
from reasoner.linear.core import feasible, possible
from reasoner.linear.theory import pose
from reasoner.results.answer import Citation
from reasoner.workspace import Workspace


def all_can_happen(problem: Problem, workspace: Workspace) -> bool:
    """True if each condition, and the evidence, can have weight. That clears most parts with a single solution."""
    if problem.mechanisms or any(type(each) is Independent or is_default(each) for each in problem.constraints):
        return False
    theory, _, evidence, _ = pose(problem, workspace)
    events = {evidence, *(each.given for each in theory.statements if isinstance(each, Conditional))} - {TRUE}
    return bool(events) and possible(theory.system, events, workspace) >= events


def idle_conditions(problem: Problem, workspace: Workspace) -> list[int]:
    """The conditionals whose condition has probability 0 in every distribution."""
    theory = pose(problem, workspace).theory
    conditions = {at: each.given for at, each in enumerate(theory.statements) if isinstance(each, Conditional)}
    doubtful = dict.fromkeys(condition for condition in conditions.values() if condition != TRUE)
    idle = doubtful.keys() - possible(theory.system, doubtful, workspace)
    if theory.defaults:  # an exception to a default is rare, not impossible
        idle = {
            each for each in idle if feasible(limit_system(theory, each, workspace)[0], each, workspace).value is None
        }
    return [index for index, condition in conditions.items() if condition in idle]


def lookalike_definitions(base: KnowledgeBase) -> Iterator[tuple[Citation, str]]:
    """Uncertain predicates that nothing but their rules can make true."""
    program = base.program
    otherwise: set[Predicate] = set(base.facts.relations)
    for statement, _, _ in program.clauses:
        if type(statement) is Declaration:
            otherwise.update(statement.predicates)
        elif type(statement) is Weighted and is_op(statement.formula, "|"):
            otherwise.update(atom.predicate for atom in atoms(statement.formula.parts[0]))  # type: ignore[union-attr]
        elif type(statement) is Group and statement.keyword == "one_of":
            otherwise.update(member.formula.predicate for member in statement.members)  # type: ignore[union-attr]
    for predicate, rules in program.rules.items():
        conditional = [rule for rule in rules if not program.kinds.crisp(rule.statement.body)]
        if program.kinds[predicate] == UNCERTAIN and predicate not in otherwise and conditional:
            name = show_predicate(predicate)
            said = f'{name} is uncertain, so its rules say "if" but not "only if"'
            yield Citation.of(conditional[0]), f"{said}; write `defined {name}.` or `uncertain {name}.` to settle it"
