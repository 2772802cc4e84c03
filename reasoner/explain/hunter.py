"""Why Dempster's rule and the tight bounds differ, by the conditions of Hunter's theorem.

Daniel Hunter, "Dempster-Shafer vs. Probabilistic Logic": the two agree when all five conditions hold.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from operator import or_

from kb.ground.circuit import TRUE
from kb.ground.problem import Conditional, Independent, Problem
from kb.numbers import total
from reasoner.decomposition.junction_tree import junction_tree
from reasoner.decomposition.tables import Table
from reasoner.decomposition.triangulation import TooWide
from reasoner.linear.core import least
from reasoner.linear.theory import Theory, pose
from reasoner.modes.ds.sources import Reading, Source
from reasoner.workspace import Workspace

SAME_SETS = "the mass functions have the same focal sets"
PARTITION = "the focal sets partition the frame"
UNIFORM = "the prior over the focal sets is uniform"
INDEPENDENT = "the pieces of evidence are independent given each focal set"
POSSIBLE = "the pieces of evidence are possible together"
MOST_CELLS = 1 << 20


def conditions(problem: Problem, possible: bool, workspace: Workspace) -> dict[str, bool]:
    """Whether each condition holds. Empty if there is nothing to combine, or too much to compare."""
    reading, theory = Reading(problem), pose(problem, workspace).theory
    sources = [source for source in reading.sources if reading.rests_on_evidence(source)] or reading.sources
    if not sources:
        return {}
    statements = [statement for statement in problem.constraints if isinstance(statement, Independent)]
    priors = [each for each in problem.constraints if isinstance(each, Conditional) and each.given == TRUE]
    foci = [_foci(source) for source in sources]
    scope = [*(focus for each in foci for focus in each), *(statement.given for statement in statements)]
    try:
        strict = theory.select(theory.strict)[0].certain.values()
        tree = junction_tree(theory.circuit, strict, [scope], MOST_CELLS, workspace.deadline, pruned=True)
    except TooWide:
        return {}
    table = tree.tables[tree.home(scope)]
    families = [{table.mask(focus): focus for focus in each} for each in foci]
    cells = {mask: focus for family in families for mask, focus in family.items()}
    return {
        SAME_SETS: all(family.keys() == families[0].keys() for family in families),
        PARTITION: all(_partitions(list(family), table) for family in families),
        UNIFORM: all(_uniform(list(family.values()), priors, theory, workspace) for family in families),
        INDEPENDENT: len(sources) < 2 or cells.keys() <= _independent_given(sources, statements, table),
        POSSIBLE: possible,
    }


def _foci(source: Source) -> list[int]:
    stated = [focus for focus, mass in zip(source.foci, source.masses, strict=True) if mass]
    return stated + [TRUE] * (total(source.masses) < 1)


def _partitions(masks: list[int], table: Table) -> bool:
    return reduce(or_, masks, 0) == table.allowed and sum(map(int.bit_count, masks)) == table.allowed.bit_count()


def _uniform(foci: list[int], priors: Sequence[Conditional], theory: Theory, workspace: Workspace) -> bool:
    share = Fraction(1, len(foci))
    stated = {prior.then for prior in priors if prior.lower == prior.upper == share}
    return all(
        focus in stated
        or (least(theory.system, focus, TRUE, workspace).value, least(theory.system, -focus, TRUE, workspace).value)
        == (share, 1 - share)
        for focus in foci
    )


def _independent_given(sources: Sequence[Source], statements: Sequence[Independent], table: Table) -> set[int]:
    """The sets given which the evidence of all the sources is stated to be independent."""
    pieces = {source.given for source in sources}
    if len(pieces) < len(sources):
        return set()
    return {table.mask(statement.given) for statement in statements if pieces.issubset(statement.members)}
