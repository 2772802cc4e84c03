"""What was inherited, what was overridden by what, and what the evidence ruled out."""

from collections.abc import Iterable

from kb.ground.problem import Problem
from kb.grounding.relevance import Grounded
from kb.language.printer import show
from reasoner.linear.theory import pose
from reasoner.minimal import shrink
from reasoner.modes.inherit.lexicographic import Inheritance
from reasoner.results.answer import Citation
from reasoner.results.explanation import Explanation, Overridden, RuledOut
from reasoner.workspace import Workspace


def explain(found: Explanation, grounded: Grounded, needed: Problem, workspace: Workspace) -> None:
    """The members of one best set, and the candidates that it leaves out."""
    problem = grounded.problem
    search = Inheritance(pose(problem, workspace), problem, workspace)
    chosen = search.best() or []

    def cited(indexes: Iterable[int]) -> list[Citation]:
        return [Citation.of_instance(*grounded.instances[index]) for index in indexes]

    for index in sorted(set(search.candidates) - set(chosen)):
        conflict = next(each for each in search.conflicts if set(each) - set(chosen) == {index})
        rivals = [other for other in conflict if other != index] or _objectors(grounded, index, workspace)
        tied = search.best(required=index) is not None
        found.overridden.append(Overridden(cited([index])[0], cited(rivals), tied))
    found.inherited = cited(chosen)
    for index, observed in search.ruled_out.items():
        found.ruled_out.append(RuledOut(cited([index])[0], [show(grounded.names[atom]) for atom in observed]))


def _objectors(grounded: Grounded, index: int, workspace: Workspace) -> list[int]:
    """The statements under which a candidate cannot be inherited even alone."""

    def object_to_it(others: list[int]) -> bool:
        problem = grounded.problem.keeping([index, *others])
        search = Inheritance(pose(problem, workspace), problem, workspace)
        return 0 in search.candidates and search.conflict([0]) is not None

    return shrink([other for other in range(len(grounded.instances)) if other != index], object_to_it)
